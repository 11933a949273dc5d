//! Taking several steps in order, as one change.
//!
//! Each step is atomic. A journal says which one is under way, so that `rollback_steps` can reverse those before it:
//! at once after a failure, or in a later process after a crash.

use super::journal::{self, Event, Intent, Journal, Planned};
use super::rollback_files::{remove_empty_dirs, rollback_nested_saves};
use super::rollback_steps::rollback_steps;
use super::save::Role;
use super::{Context, Report, step};
use crate::base::refusal::{Problem, Refusal};
use crate::change::step::{EntryKind, Step};

/// Takes all of the steps or none. The locks of their paths must be held.
pub(super) fn take_all(context: &Context<'_>, steps: &[Step], report: &mut Report) -> Result<(), Refusal> {
    let (files, planned) = summary(steps);
    let journal = Journal::begin(context.state.subdir(journal::DIR)?, files, planned)
        .map_err(|error| context.state.unusable(error))?;
    let mut sequence = Sequence { context, journal, taken: 0 };
    let Err(refusal) = sequence.run(steps, report) else {
        sequence.journal.discard();
        return Ok(());
    };
    let mut notes = Vec::new();
    if let Err(also) = rollback_steps(context, sequence.journal, Some(sequence.taken), &mut notes) {
        notes.push(format!("What was done so far may still stand; the next change takes it back. {also}"));
    }
    Err(notes.iter().fold(refusal, |refusal, note| refusal.and(note)))
}

struct Sequence<'a> {
    context: &'a Context<'a>,
    journal: Journal,
    /// How many steps have had their effect.
    taken: usize,
}

impl Sequence<'_> {
    fn run(&mut self, steps: &[Step], report: &mut Report) -> Result<(), Refusal> {
        let context = self.context;
        for (number, step) in context.progress.track("Saving", steps.iter().enumerate()) {
            context.cancel.check()?;
            self.announce(number, step)?;
            let warnings = report.warnings.len();
            let dirs = step::take(context, step, Role::OneStep, report)?;
            self.taken += 1;
            context.sync_dirs(&dirs).map_err(|error| Problem::Io {
                doing: "save",
                path: step.paths()[0],
                error,
            })?;
            // Windows removes no directory that is held open.
            drop(dirs);
            // Remove any temporary files that the save left now, since the next step may move or remove their
            // directory.
            if report.warnings.len() > warnings {
                rollback_nested_saves(context, &self.journal, &mut report.warnings)?;
            }
            remove_empty_dirs(context, step.pruned())?;
        }
        self.journal.note(Event::Committed).map_err(|error| context.state.unusable(error))?;
        if let Err(refusal) = context.sync_journal(&self.journal) {
            report.warnings.push(format!("a power cut may undo this change. {refusal}"));
        }
        Ok(())
    }

    /// Writes and syncs all that is needed to reverse this step.
    fn announce(&mut self, number: usize, step: &Step) -> Result<(), Refusal> {
        let context = self.context;
        let unusable = |error| context.state.unusable(error);
        let mut copies = Vec::new();
        for (offset, index) in self.journal.steps[number].files().enumerate() {
            if let Some(old) = step.files().get(offset).and_then(|file| file.before()) {
                copies.push((index, old.bytes));
                continue;
            }
            let count = step::find(context, &self.journal.files[index].path)?.missing_dirs().len();
            if count > 0 {
                self.journal.note(Event::MakingDirs(index, count)).map_err(unusable)?;
            }
        }
        context.keep_copies(&self.journal, &copies)?;
        self.journal.note(Event::Taking(number)).map_err(unusable)?;
        context.sync_journal(&self.journal)
    }
}

/// The steps as a journal stores them.
fn summary(steps: &[Step]) -> (Vec<Intent>, Vec<Planned>) {
    let mut intents = Vec::new();
    let mut planned = Vec::new();
    for step in steps {
        let first = intents.len();
        intents
            .extend(step.paths().into_iter().map(|path| Intent { path: path.into(), ..Intent::default() }));
        planned.push(match step {
            Step::Files(files) => {
                for (intent, file) in intents[first..].iter_mut().zip(files) {
                    intent.old = file.before().map(|old| old.fingerprint);
                    intent.new = file.after();
                    intent.modes = file.mode_change();
                    intent.old_metadata = file.deleted_metadata().cloned();
                }
                let old_modes = files.iter().map(|file| Some(file.before()?.mode)).collect();
                Planned::Files { first, old_modes }
            }
            Step::Entry(entry) => match &entry.kind {
                EntryKind::Move { .. } => Planned::Move { from: first, to: first + 1 },
                EntryKind::Directory { mode, metadata, is_made } => {
                    intents[first].old_metadata = metadata.clone();
                    Planned::Directory { at: first, mode: *mode, is_made: *is_made }
                }
                EntryKind::Link { target, metadata, is_made } => {
                    intents[first].old_metadata = metadata.clone();
                    Planned::Link { at: first, target: target.clone(), is_made: *is_made }
                }
            },
        });
    }
    (intents, planned)
}
