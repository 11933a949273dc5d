//! Reversing the steps of a change that did not finish, the last first.
//!
//! The journal records which step is being reversed, and the disk shows whether that has happened yet. So the rollback
//! can itself be interrupted and repeated.

use std::path::Path;

use super::journal::{Event, Intent, Journal, Planned};
use super::rollback_files::{
    left_alone, left_alone_with_copy, remove_durably, remove_empty_dirs, rollback_nested_saves,
};
use super::save::Role;
use super::{Context, Report, step};
use crate::access::path::{Location, if_still_there};
use crate::base::limits::LARGEST_FILE;
use crate::base::names::dirs_above;
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::change::step::{EntryKind, FileChange, Step};
use crate::change::version::Version;
use crate::disk::Kind;

/// Reverses the journal's steps unless it is committed, and removes it. The locks of its files must be held.
/// `taken` is how many steps took effect, if that is known. Messages for the user are added to `notes`.
pub(super) fn rollback_steps(
    context: &Context<'_>,
    mut journal: Journal,
    taken: Option<usize>,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let context = &Context { cancel: &Default::default(), ..*context };
    let unusable = |error| context.state.unusable(error);
    rollback_nested_saves(context, &journal, notes)?;
    let Some(last) = journal.step_under_way() else { return journal.remove().map_err(unusable) };
    for number in (0..=last).rev() {
        if number < last {
            journal.note(Event::TakingBack(number)).map_err(unusable)?;
            context.sync_journal(&journal)?;
        }
        // Do not reverse the step that failed. If it seems to have taken effect, another program did that.
        if taken.is_none_or(|taken| number < taken)
            && let Some(step) = (Reversal { context, journal: &journal, notes }).of(&journal.steps[number])?
        {
            let path = step.paths()[0];
            let mut report = Report::default();
            let dirs = step::take(context, &step, Role::OneStep, &mut report)?;
            context.sync_dirs(&dirs).map_err(|error| failed(path, error))?;
            if !report.warnings.is_empty() {
                rollback_nested_saves(context, &journal, notes)?;
            }
            if taken.is_none() {
                notes.push(format!("an interrupted change to {} was rolled back.", display_path(path)));
            }
        }
        let made = |index: usize| (journal.files[index].path.as_path(), journal.dirs_made_for(index));
        remove_empty_dirs(context, dirs_above(journal.steps[number].files().map(made)))?;
    }
    remove_durably(context, journal)
}

/// Works out from the disk what is left to reverse of one step.
struct Reversal<'a> {
    context: &'a Context<'a>,
    journal: &'a Journal,
    notes: &'a mut Vec<String>,
}

impl Reversal<'_> {
    fn of(&mut self, planned: &Planned) -> Result<Option<Step>, Refusal> {
        let path = |index: usize| self.journal.files[index].path.clone();
        let metadata = |index: usize| self.journal.files[index].old_metadata.clone();
        Ok(match *planned {
            Planned::Files { first, ref old_modes } => {
                let files =
                    (first..).zip(old_modes).filter_map(|(index, mode)| self.file(index, *mode).transpose());
                Some(files.collect::<Result<Vec<_>, _>>()?).filter(|files| !files.is_empty()).map(Step::Files)
            }
            Planned::Move { from, to } => match (self.is_taken(from)?, self.is_taken(to)?) {
                (Some(false), Some(true)) => {
                    let kind = EntryKind::Move { from: path(to), fingerprint: None, is_dir: false };
                    Some(Step::entry(&path(from), kind))
                }
                (Some(true), Some(false)) => None,
                (Some(true), Some(true)) => {
                    let (from, to) = (display_path(&path(from)), display_path(&path(to)));
                    self.notes.push(format!(
                        "{to} stays where an interrupted change may have moved it: its old name, {from}, is taken."
                    ));
                    None
                }
                _ => {
                    self.notes.push(left_alone(&path(to)));
                    None
                }
            },
            Planned::Directory { at, mode, is_made: false } => {
                (self.is_taken(at)? == Some(false)).then(|| {
                    Step::entry(
                        &path(at),
                        EntryKind::Directory { mode, metadata: metadata(at), is_made: true },
                    )
                })
            }
            Planned::Directory { at, is_made: true, .. } => {
                remove_empty_dirs(self.context, vec![&path(at)])?;
                None
            }
            Planned::Link { at, ref target, is_made } => {
                let Some(entry) = self.find(at)? else { return Ok(None) };
                let is_as_left = match entry.status() {
                    Some(status) if is_made && status.kind == Kind::Symlink => {
                        let now = entry.dir().link_target(entry.name());
                        now.map_err(|error| failed(entry.path(), error))? == *target
                    }
                    status => status.is_none() && !is_made,
                };
                let kind =
                    EntryKind::Link { target: target.clone(), metadata: metadata(at), is_made: !is_made };
                is_as_left.then(|| Step::entry(&path(at), kind))
            }
        })
    }

    fn file(&mut self, index: usize, mode: Option<u32>) -> Result<Option<FileChange>, Refusal> {
        let Intent { path, old, new, old_metadata, modes, .. } = &self.journal.files[index];
        let failed = |error| failed(path, error);
        let entry = self.find(index)?;
        // The inner `None` means that the file is missing. The outer one means that a save could not have left this
        // entry.
        let now = match entry.as_ref().map(|entry| (entry, entry.status())) {
            Some((_, None)) => Some(None),
            Some((entry, Some(status)))
                if status.kind == Kind::File
                    && status.len <= LARGEST_FILE
                    && !status.access.is_read_only() =>
            {
                let bytes = entry.dir().read(entry.name(), LARGEST_FILE).map_err(failed)?;
                Some(bytes.map(|bytes| Version::new(bytes, Some(status.access.mode()), None)))
            }
            _ => None,
        };
        let content = now.as_ref().map(|now| now.as_ref().map(|now| now.fingerprint));
        let mode_now = now.as_ref().and_then(|now| now.as_ref()?.mode);
        let has_new_mode = modes.is_some_and(|(_, new_mode)| mode_now == Some(new_mode));
        if content == Some(*old) && !(has_new_mode && old == new) {
            return Ok(None);
        }
        if content == Some(*new) {
            // A file that still exists keeps its mode, unless this change set it.
            let mode = if new.is_none() || has_new_mode { mode } else { None };
            let kept = old.map(|_| self.journal.old_bytes(index)).transpose();
            let after = kept.map_err(failed)?.map(|bytes| Version::new(bytes, mode, old_metadata.clone()));
            return Ok(Some(FileChange::between(path, now.flatten(), after, None)));
        }
        self.notes.push(left_alone_with_copy(self.context, self.journal, index).map_err(failed)?);
        Ok(None)
    }

    /// Whether anything exists at the path. `None` if a link now makes the path lead elsewhere.
    fn is_taken(&self, index: usize) -> Result<Option<bool>, Refusal> {
        Ok(self.find(index)?.map(|entry| entry.status().is_some()))
    }

    fn find(&self, index: usize) -> Result<Option<Location>, Refusal> {
        if_still_there(self.context.roots.find_entry_again(&self.journal.files[index].path))
    }
}

fn failed(path: &Path, error: std::io::Error) -> Refusal {
    Problem::Io { doing: "take back an interrupted change of", path, error }.into()
}
