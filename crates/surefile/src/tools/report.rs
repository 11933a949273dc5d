//! The reply to a change, made or only tried.

use std::ops::Range;

use surefile_text::{Budget, Document, Encoding, Excerpt, Mask};

use crate::access::path::Location;
use crate::api::call::Call;
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::dialect::Dialect;
use crate::base::refusal::{Refusal, counted, describe_slips, display_path};
use crate::change::plan::{Outcome, Plan};
use crate::commit::{Committed, Saved, screen_for_secrets};
use crate::reply::Change;
use crate::reply::Writer;
use crate::reply::skills::skills_near;

/// With more files than this, a reply names them but shows no lines.
const MOST_FILES_SHOWN: usize = 12;
const MORE: &str = "[more changes follow]";

impl Call<'_> {
    /// The reply to any change that was made. `tell` writes what is particular to it, and gives its files.
    fn report_change(
        &self,
        committed: Committed,
        tell: impl FnOnce(&mut Writer<'_>, Vec<Saved>, Vec<ChangedFile>) -> Vec<ChangedFile>,
    ) -> Change {
        let Committed { saved, others, notes, warnings } = committed;
        let mut frame = self.replies().writer_with(warnings);
        let files = tell(&mut frame, saved, others);
        notes.iter().for_each(|note| frame.line(note));
        let (text, warnings) = frame.finish();
        Change { text, files, is_dry_run: false, warnings }
    }

    /// The same where a reply shows no lines: `tell` says what was done to each file.
    pub(super) fn report_each(
        &self,
        committed: Committed,
        mut tell: impl FnMut(&mut Writer<'_>, &mut Saved),
    ) -> Change {
        self.report_change(committed, |frame, saved, _| {
            let one = |mut saved: Saved| {
                tell(frame, &mut saved);
                describe_outcome(frame, &saved.outcome);
                frame.outside_change(saved.outside_diff);
                frame.skills(&skills_near(self.access, self.ledger, saved.place.location()), frame.room());
                saved.file
            };
            saved.into_iter().map(one).collect()
        })
    }

    pub(super) fn report_edits(&self, committed: Committed) -> Change {
        self.report_change(committed, |frame, saved, others| self.show_edits(frame, saved, others))
    }

    fn show_edits(
        &self,
        frame: &mut Writer<'_>,
        saved: Vec<Saved>,
        mut others: Vec<ChangedFile>,
    ) -> Vec<ChangedFile> {
        let count = saved.len();
        match self.tool_names.dialect {
            Dialect::Patch => frame.line("Success."),
            _ if count > 1 => frame.line(&format!("All edits were made, in {count} files.")),
            _ => {}
        }
        let is_edited =
            |other: &ChangedFile| saved.iter().any(|saved| other.source() == Some(&saved.file.path));
        frame.expect_files(count + others.iter().filter(|other| !is_edited(other)).count());
        let mut files = Vec::new();
        for (index, mut saved) in saved.into_iter().enumerate() {
            if let Some(at) = others.iter().position(|other| other.source() == Some(&saved.file.path)) {
                saved.file = ChangedFile { passages: saved.file.passages, ..others.remove(at) };
            }
            let (path, outcome) = (display_path(&saved.file.path), saved.outcome);
            frame.file_line(&match outcome.places {
                _ if let Some(source) = saved.file.source() => {
                    format!("Edited {} and moved it to {path}", display_path(source))
                }
                _ if saved.file.action == Action::Overwrite => format!("Overwrote {path}"),
                _ if saved.file.created() => format!("Created {path}"),
                0 | 1 => format!("Edited {path}"),
                places => format!("Edited {path} in {}", counted(places, "place")),
            });
            describe_outcome(frame, &outcome);
            if count <= MOST_FILES_SHOWN {
                let (excerpt, bytes) =
                    excerpt_of(&saved.document, &outcome, frame.room().share(count - index + 1));
                frame.numbered(&saved.file.path, saved.fingerprint, &excerpt.numbered, &bytes);
                frame.line(if excerpt.complete { "" } else { MORE });
            }
            frame.outside_change(saved.outside_diff);
            frame.skills(
                &skills_near(self.access, self.ledger, saved.place.location()),
                frame.room().share(2),
            );
            files.push(saved.file);
        }
        name_steps(frame, &others);
        files.append(&mut others);
        files
    }

    pub(super) fn report_dry_run(&self, mut plans: Vec<Plan>) -> Result<Change, Refusal> {
        screen_for_secrets(self.roots, &mut plans)?;
        for plan in plans.iter_mut().filter(|_| self.settings.confirm) {
            let losses = Vec::from_iter(plan.doubts().iter().map(|doubt| doubt.loss.clone()));
            losses.into_iter().for_each(|loss| plan.warn(loss));
        }
        let parts: Vec<_> = plans.into_iter().map(Plan::into_parts).collect();
        let mut frame = self.replies().bare_writer(
            self.settings.budget(),
            parts.iter().flat_map(|(_, outcome)| outcome.warnings.clone()).collect(),
        );
        frame.line("Dry run: nothing was saved.");
        let (count, mut files) = (parts.len(), Vec::new());
        frame.expect_files(count);
        for (index, (base, outcome)) in parts.into_iter().enumerate() {
            let (path, created) = (base.file().path(), base.original().is_none());
            frame.file_line(&format!(
                "This would {} {}",
                if created { "create" } else { "edit" },
                display_path(path)
            ));
            describe_outcome(&mut frame, &outcome);
            let (mut diff, mut room) =
                (String::new(), frame.room().less(MORE).less("\n").share(count - index).at_most(8000));
            let is_complete =
                outcome.passages.iter().all(|passage| passage.write_diff(&mut diff, 2, &mut room));
            frame.push(&diff);
            frame.line(if is_complete { "" } else { MORE });
            files.push(ChangedFile::new(
                if created { Action::Create } else { Action::Edit },
                path,
                outcome.passages,
            ));
        }
        let (text, warnings) = frame.finish();
        Ok(Change { text, files, is_dry_run: true, warnings })
    }

    /// For a move or a deletion. `near` is where to look for skills.
    pub(super) fn report_steps(&self, committed: Committed, near: Option<&Location>) -> Change {
        self.report_change(committed, |frame, _, files| {
            name_steps(frame, &files);
            let skills =
                near.map(|location| skills_near(self.access, self.ledger, location)).unwrap_or_default();
            frame.skills(&skills, frame.room());
            files
        })
    }
}

/// The changed lines of a saved file, with its secrets hidden, and the bytes of the file that they show.
fn excerpt_of(file: &Document, outcome: &Outcome, room: Budget) -> (Excerpt, Vec<Range<usize>>) {
    let masked =
        (!outcome.mask.is_empty()).then(|| Document::new(outcome.mask.hide(file.bytes()), outcome.encoding));
    let view = masked.as_ref().unwrap_or(file);
    // The view still spells out the secrets that this change added.
    let added = match &outcome.hider_of_added {
        Some(hider) => hider.mask(view.text().as_bytes(), Encoding::Utf8),
        None => Mask::new(Encoding::Utf8),
    };
    let changed = outcome.changed.iter().map(|range| added.to_shown(range.start)..added.to_shown(range.end));
    let excerpt = Excerpt::of_changes(&added.hide_text(view.text()), changed, room);
    let in_view = view.to_bytes(excerpt.shown.iter().map(|range| added.range_to_stored(range.clone())));
    let bytes = in_view.map(|range| outcome.mask.range_to_stored(range)).collect();
    (excerpt, bytes)
}

pub(super) fn name_steps(frame: &mut Writer<'_>, files: &[ChangedFile]) {
    for file in files.iter().take(MOST_FILES_SHOWN) {
        let path = display_path(&file.path);
        frame.line(&match file.source() {
            Some(source) => format!("Moved {} to {path}", display_path(source)),
            None if file.action == Action::Delete => format!("Deleted {path}"),
            None => format!("Restored {path}"),
        });
    }
    if files.len() > MOST_FILES_SHOWN {
        frame.line(&format!("[and {} more]", files.len() - MOST_FILES_SHOWN));
    }
}

/// Says which declarations were followed, and what matching forgave.
fn describe_outcome(frame: &mut Writer<'_>, outcome: &Outcome) {
    if let Some(note) = &outcome.form_note {
        frame.line(note);
    }
    if !outcome.slips.is_empty() {
        frame.line(&format!("Matched despite: {}.", describe_slips(&outcome.slips)));
    }
}
