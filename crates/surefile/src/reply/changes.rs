//! The replies to changes and to dry runs.

use std::ops::Range;

use surefile_text::names::escaped;
use surefile_text::{Budget, Document, Encoding, Excerpt, Mask, count_lines};

use super::skills::{Skill, skills_near};
use super::{Change, Replies, Writer};
use crate::access::Access;
use crate::access::path::Location;
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::refusal::{counted, describe_slips, display_path};
use crate::base::request::CellChange;
use crate::change::{Outcome, Plan, Saved};
use crate::commit::Committed;
use crate::format::{describe_encoding, describe_endings};

/// With more files than this, a reply names them but shows no lines.
pub(super) const MOST_FILES_SHOWN: usize = 12;
pub(super) const MORE: &str = "[more changes follow]";

/// Writes the replies to one agent's changes.
#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    pub(crate) replies: Replies<'a>,
    /// For finding the skills near a file.
    pub(crate) access: Access<'a>,
}

/// The result of edits that were not refused.
pub(crate) enum Edited {
    Saved(Committed),
    DryRun(Vec<Plan>),
}

impl Reporter<'_> {
    /// Shows the changed lines of each file.
    pub(crate) fn edits(&self, edited: Edited) -> Change {
        match edited {
            Edited::Saved(committed) => {
                let count = committed.saved.len();
                let heading =
                    if count > 1 { format!("All edits were made, in {count} files.") } else { String::new() };
                self.lines(&heading, committed)
            }
            Edited::DryRun(plans) => self.dry_run(plans),
        }
    }

    /// Like [`Reporter::edits`], under a heading of the caller's, and with any files that were moved or deleted.
    pub(crate) fn lines(&self, heading: &str, committed: Committed) -> Change {
        self.change(committed, |writer, saved, mut others| {
            writer.line(heading);
            let count = saved.len();
            let is_edited =
                |other: &ChangedFile| saved.iter().any(|saved| other.source() == Some(&saved.file.path));
            writer.expect_files(count + others.iter().filter(|other| !is_edited(other)).count());
            let mut files = Vec::new();
            for (index, mut saved) in saved.into_iter().enumerate() {
                if let Some(at) = others.iter().position(|other| other.source() == Some(&saved.file.path)) {
                    saved.file = ChangedFile { passages: saved.file.passages, ..others.remove(at) };
                }
                writer.file_line(&what_was_done(&saved));
                describe_outcome(writer, &saved.outcome);
                if count <= MOST_FILES_SHOWN {
                    let room = writer.room().share(count - index + 1);
                    let (excerpt, bytes) = excerpt_of(&saved.document, &saved.outcome, room);
                    writer.numbered(&saved.file.path, saved.fingerprint, &excerpt.numbered, &bytes);
                    writer.line(if excerpt.complete { "" } else { MORE });
                }
                writer.outside_change(saved.outside_diff);
                writer.skills(&self.skills_near(saved.writable.location()), writer.room().share(2));
                files.push(saved.file);
            }
            name_steps(writer, &others);
            files.append(&mut others);
            files
        })
    }

    /// The reply to a write. It shows no lines, since the agent has just sent them.
    pub(crate) fn write(&self, committed: Committed) -> Change {
        self.each_file(committed, |writer, Saved { file, document, outcome, is_changed, .. }| {
            let path = display_path(&file.path);
            if let Some(lines) = outcome.appended_lines.filter(|_| file.action != Action::Create) {
                return writer.line(&format!("Appended {} to {path}", counted(lines, "line")));
            }
            if !*is_changed {
                return writer.line(&format!("{path} already holds this content, so it was left as it is."));
            }
            let mut facts = vec![counted(count_lines(document.text()), "line")];
            facts.extend(outcome.old_lines.map(|lines| format!("was {lines}")));
            facts.extend(describe_encoding(document.form()));
            facts.extend(describe_endings(document.endings()).map(str::to_owned));
            facts.extend(file.mode_note().map(str::to_owned));
            let verb = if file.action == Action::Create { "Created" } else { "Overwrote" };
            writer.line(&format!("{verb} {path} ({})", facts.join(", ")));
        })
    }

    pub(crate) fn cell(&self, committed: Committed, change: CellChange) -> Change {
        self.each_file(committed, |writer, saved| {
            let Some(cell) = &saved.outcome.cell else { return };
            saved.file.cell_id = Some(cell.id.clone());
            let id = escaped(&cell.id, &[]);
            let path = display_path(&saved.file.path);
            writer.line(&match change {
                CellChange::Replace if cell.had_outputs => {
                    format!("Replaced cell {id} and cleared its outputs, in {path}")
                }
                CellChange::Replace => format!("Replaced cell {id} in {path}"),
                CellChange::Insert => {
                    format!("Inserted cell {}, with the id {id}, in {path}", cell.index + 1)
                }
                CellChange::Delete => format!("Deleted cell {id} from {path}"),
            });
            if cell.follows_last_insert {
                writer.line("It follows your last insert. cell_id=\"top\" would put a cell first.");
            }
            if cell.renumbers {
                let way = if change == CellChange::Insert { "higher" } else { "lower" };
                writer.line(&format!(
                    "The later cells' ids are their positions, so each cell-N is now one {way}."
                ));
            }
        })
    }

    /// A reply that shows no lines. `tell` says what was done to each file.
    pub(crate) fn each_file(
        &self,
        committed: Committed,
        mut tell: impl FnMut(&mut Writer<'_>, &mut Saved),
    ) -> Change {
        self.change(committed, |writer, saved, _| {
            let one = |mut saved: Saved| {
                tell(writer, &mut saved);
                describe_outcome(writer, &saved.outcome);
                writer.outside_change(saved.outside_diff);
                writer.skills(&self.skills_near(saved.writable.location()), writer.room());
                saved.file
            };
            saved.into_iter().map(one).collect()
        })
    }

    /// The reply to a dry run. `tell` writes all of it but the warnings.
    pub(crate) fn dry_run_with(&self, plans: &[Plan], tell: impl FnOnce(&mut Writer<'_>)) -> Change {
        let warnings = plans.iter().flat_map(|plan| plan.outcome().warnings.clone()).collect();
        let mut writer = self.replies.bare_writer(self.replies.settings.budget(), warnings);
        tell(&mut writer);
        let (text, warnings) = writer.finish();
        let file =
            |plan: &Plan| ChangedFile::new(plan.action(), plan.file().path(), plan.passages().to_vec());
        Change { text, files: plans.iter().map(file).collect(), is_dry_run: true, warnings }
    }

    fn dry_run(&self, plans: Vec<Plan>) -> Change {
        self.dry_run_with(&plans, |writer| {
            writer.line("Dry run: nothing was saved.");
            writer.expect_files(plans.len());
            for (index, plan) in plans.iter().enumerate() {
                let verb = if plan.action() == Action::Create { "create" } else { "edit" };
                writer.file_line(&format!("This would {verb} {}", display_path(plan.file().path())));
                describe_outcome(writer, plan.outcome());
                let mut diff = String::new();
                let mut room = writer.room().less(MORE).less("\n").share(plans.len() - index).at_most(8000);
                let is_complete =
                    plan.passages().iter().all(|passage| passage.write_diff(&mut diff, 2, &mut room));
                writer.push(&diff);
                writer.line(if is_complete { "" } else { MORE });
            }
        })
    }

    /// The reply to any change that was made. `tell` writes what is particular to it, and returns its files.
    pub(super) fn change(
        &self,
        committed: Committed,
        tell: impl FnOnce(&mut Writer<'_>, Vec<Saved>, Vec<ChangedFile>) -> Vec<ChangedFile>,
    ) -> Change {
        let Committed { saved, others, notes, warnings } = committed;
        let mut writer = self.replies.writer_with(warnings);
        let files = tell(&mut writer, saved, others);
        notes.iter().for_each(|note| writer.line(note));
        let (text, warnings) = writer.finish();
        Change { text, files, is_dry_run: false, warnings }
    }

    pub(super) fn skills_near(&self, location: &Location) -> Vec<Skill> {
        skills_near(self.access, self.replies.ledger, location)
    }
}

fn what_was_done(Saved { file, outcome, .. }: &Saved) -> String {
    let path = display_path(&file.path);
    match (file.source(), file.action, outcome.places) {
        (Some(source), ..) => format!("Edited {} and moved it to {path}", display_path(source)),
        (_, Action::Overwrite, _) => format!("Overwrote {path}"),
        (_, Action::Create, _) => format!("Created {path}"),
        (_, _, 0 | 1) => format!("Edited {path}"),
        (_, _, places) => format!("Edited {path} in {}", counted(places, "place")),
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

/// The line about a file that was moved, deleted or restored.
pub(super) fn name_step(file: &ChangedFile) -> String {
    let path = display_path(&file.path);
    match file.source() {
        Some(source) => format!("Moved {} to {path}", display_path(source)),
        None if file.action == Action::Delete => format!("Deleted {path}"),
        None => format!(
            "Restored {path}{}",
            file.mode_note().map(|note| format!(" ({note})")).unwrap_or_default()
        ),
    }
}

fn name_steps(writer: &mut Writer<'_>, files: &[ChangedFile]) {
    let names = files.iter().take(MOST_FILES_SHOWN).map(name_step);
    let shown = writer.rows(names, &format!("[and {} more]", files.len()));
    if shown < files.len() {
        writer.line(&format!("[and {} more]", files.len() - shown));
    }
}

/// Says which declarations were followed, and what matching forgave.
fn describe_outcome(writer: &mut Writer<'_>, outcome: &Outcome) {
    if let Some(note) = &outcome.form_note {
        writer.line(note);
    }
    if !outcome.slips.is_empty() {
        writer.line(&format!("Matched despite: {}.", describe_slips(&outcome.slips)));
    }
}
