//! The reply to edits, made or only tried.

use surefile_text::Excerpt;

use super::frame::Frame;
use crate::call::Call;
use crate::commit::Saved;
use crate::plan::Plan;
use crate::refusal::{counted, describe_slips, shown};
use crate::reply::{Change, ChangedFile};
use crate::save::Report;

/// With more files than this, a reply names them but shows no lines.
const MOST_FILES_SHOWN: usize = 12;
const MORE: &str = "[more changes follow]";

impl Call<'_> {
    pub(super) fn report_edits(&self, (saved, mut report): (Vec<Saved>, Report)) -> Change {
        report.warnings.extend(self.workspace.take_warnings());
        let mut frame = Frame::new(self.settings.budget(), report.warnings);
        let count = saved.len();
        if count > 1 {
            frame.line(&format!("All edits were made, in {count} files."));
        }
        let mut files = Vec::new();
        for (index, saved) in saved.into_iter().enumerate() {
            let (path, outcome) = (shown(&saved.path), saved.outcome);
            frame.line(&match outcome.places {
                _ if saved.created => format!("Created {path}"),
                0 | 1 => format!("Edited {path}"),
                places => format!("Edited {path} in {}", counted(places, "place")),
            });
            if !outcome.slips.is_empty() {
                frame.line(&format!("Matched despite: {}.", describe_slips(&outcome.slips)));
            }
            if count <= MOST_FILES_SHOWN {
                let excerpt = Excerpt::of_changes(
                    saved.document.text(),
                    outcome.changed,
                    frame.room().share(count - index + 1),
                );
                frame.push(&excerpt.numbered);
                frame.line(if excerpt.complete { "" } else { MORE });
                self.ledger.record_shown(
                    &saved.path,
                    saved.fingerprint,
                    &saved.document.to_bytes(excerpt.shown).collect::<Vec<_>>(),
                );
            }
            frame.outside_change(saved.outside_diff);
            files.push(ChangedFile {
                path: saved.path,
                created: saved.created,
                cell_id: None,
                passages: outcome.passages,
            });
        }
        report.notes.iter().for_each(|note| frame.line(note));
        let (text, warnings) = frame.finish();
        Change { text, files, is_dry_run: false, warnings }
    }

    pub(super) fn report_dry_run(&self, plans: Vec<Plan>) -> Change {
        let parts: Vec<_> = plans.into_iter().map(Plan::into_parts).collect();
        let mut frame = Frame::new(
            self.settings.budget(),
            parts.iter().flat_map(|(_, outcome)| outcome.warnings.clone()).collect(),
        );
        frame.line("Dry run: nothing was saved.");
        let (count, mut files) = (parts.len(), Vec::new());
        for (index, (base, outcome)) in parts.into_iter().enumerate() {
            let (path, created) = (base.file().path(), base.original().is_none());
            frame.line(&format!("This would {} {}", if created { "create" } else { "edit" }, shown(path)));
            if !outcome.slips.is_empty() {
                frame.line(&format!("Matched despite: {}.", describe_slips(&outcome.slips)));
            }
            let (mut diff, mut room) =
                (String::new(), frame.room().less(MORE).share(count - index).at_most(8000));
            let is_complete =
                outcome.passages.iter().all(|passage| passage.write_diff(&mut diff, 2, &mut room));
            frame.push(&diff);
            frame.line(if is_complete { "" } else { MORE });
            files.push(ChangedFile { path: path.into(), created, cell_id: None, passages: outcome.passages });
        }
        let (text, warnings) = frame.finish();
        Change { text, files, is_dry_run: true, warnings }
    }
}
