//! Carrying out steps in order, as one change.
//!
//! Each step is atomic. Unless that is enough, a journal says which one is under way, so that `rollback_steps` can
//! reverse those before it: at once after a failure, or in a later process after a crash.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::journal::{self, Event, Intent, Journal, Planned};
use super::rollback_files::remove_dirs_above;
use super::rollback_steps::rollback_steps;
use super::{Context, Job, Locks, Old, Report, make_dirs, recovery, save};
use crate::access::path::Location;
use crate::base::refusal::{Problem, Refusal};
use crate::change::plan::{FileStep, Step, Version};
use crate::disk::{Dir, Kind, Unrestored};

/// Takes all of the steps or none. The locks of their paths must be held.
pub(crate) fn take_steps(context: &Context<'_>, steps: &[Step], locks: &Locks) -> Result<Report, Refusal> {
    let steps = Vec::from_iter(steps.iter().filter(|step| !step.paths().is_empty()));
    let mut report = Report::default();
    match steps[..] {
        [] => return Ok(report),
        [step] if is_atomic(context, step)? => {
            if let Err(error) = sync(context, take(context, step, locks, &mut report)?) {
                let warning =
                    format!("done, but a power cut may undo it: a directory did not sync ({error}).");
                report.warnings.push(warning);
            }
            return Ok(report);
        }
        _ => {}
    }
    let (files, planned) = outline(&steps);
    let journal = Journal::begin_steps(context.state.part(journal::DIR)?, files, planned)
        .map_err(|error| context.state.unusable(error))?;
    let context = &Context { is_step: true, ..*context };
    let mut sequence = Sequence { context, locks, journal, taken: 0, report };
    match sequence.run(&steps) {
        Ok(()) => {
            // A journal that stays is harmless: recovery will find nothing to do for it.
            let _ = sequence.journal.remove();
            Ok(sequence.report)
        }
        Err(refusal) => {
            let mut notes = Vec::new();
            if let Err(also) = rollback_steps(context, sequence.journal, Some(sequence.taken), &mut notes) {
                notes.push(format!(
                    "What was done so far may still stand; the next change takes it back. {also}"
                ));
            }
            Err(notes.iter().fold(refusal, |refusal, note| refusal.and(note)))
        }
    }
}

/// Takes one step, and returns the directories that are still to be synced.
pub(super) fn take(
    context: &Context<'_>,
    step: &Step,
    locks: &Locks,
    report: &mut Report,
) -> Result<Vec<Dir>, Refusal> {
    let (path, source) = match step {
        Step::Files(files) => return save_files(context, files, locks, report).map(|()| Vec::new()),
        Step::Move { from, to, .. } => (to, Some(find(context, from)?)),
        Step::Directory { path, .. } | Step::Link { path, .. } => (path, None),
    };
    let target = find(context, path)?;
    let name = target.name();
    let nothing_lost = |()| Unrestored::default();
    let act = |dir: &Dir| match (step, &source) {
        (_, Some(source)) if !source.missing_dirs().is_empty() => Err(ErrorKind::NotFound.into()),
        (_, Some(source)) => source.dir().move_to(source.name(), dir, name).map(nothing_lost),
        (Step::Directory { mode, metadata, is_made: true, .. }, _) => {
            dir.create_dir_with_mode(name, *mode, metadata.as_ref())
        }
        (Step::Directory { .. }, _) => dir.remove_dir(name).map(nothing_lost),
        (Step::Link { target, metadata, is_made: true, .. }, _) => {
            dir.create_link(name, target, metadata.as_ref())
        }
        (Step::Link { target, .. }, _) if dir.link_target(name)? == *target => {
            dir.remove(name).map(nothing_lost)
        }
        _ => Err(ErrorKind::NotFound.into()),
    };
    let acted = make_dirs(&target, context.settings.sync).and_then(|dir| Ok((act(&dir)?, dir)));
    let (unrestored, dir) = acted.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists
        | ErrorKind::DirectoryNotEmpty
        | ErrorKind::NotADirectory
        | ErrorKind::NotFound => Problem::ChangedWhileSaving { path },
        // Reading a link that has given way to something else.
        ErrorKind::InvalidInput if matches!(step, Step::Link { .. }) => Problem::ChangedWhileSaving { path },
        _ => Problem::Io { doing: if source.is_some() { "move a file to" } else { "change" }, path, error },
    })?;
    report.warn_of_unrestored(path, &unrestored);
    let left = source.map(|source| source.dir().clone()).filter(|left| left.path() != dir.path());
    Ok(left.into_iter().chain([dir]).collect())
}

pub(super) fn sync(context: &Context<'_>, dirs: Vec<Dir>) -> io::Result<()> {
    dirs.iter().filter(|_| context.settings.sync).try_for_each(Dir::sync)
}

struct Sequence<'a> {
    context: &'a Context<'a>,
    locks: &'a Locks,
    journal: Journal,
    /// How many steps have had their effect.
    taken: usize,
    report: Report,
}

impl Sequence<'_> {
    fn run(&mut self, steps: &[&Step]) -> Result<(), Refusal> {
        let context = self.context;
        let unusable = |error| context.state.unusable(error);
        for (number, step) in steps.iter().enumerate() {
            self.announce(number, step)?;
            let warnings = self.report.warnings.len();
            let dirs = take(context, step, self.locks, &mut self.report)?;
            self.taken += 1;
            sync(context, dirs).map_err(|error| Problem::Io {
                doing: "save",
                path: step.paths()[0],
                error,
            })?;
            // What a save could not tidy must go now: the next step may move or remove its directory.
            if self.report.warnings.len() > warnings {
                recovery::settle_saves_of(context, &self.journal, &mut self.report.warnings)?;
            }
            step.spare_dirs()
                .into_iter()
                .try_for_each(|(path, count)| remove_dirs_above(context, path, count))?;
        }
        self.journal.note(Event::Committed).map_err(unusable)?;
        if let Err(refusal) = self.sync_journal() {
            self.report.warnings.push(format!("a power cut may undo this change. {refusal}"));
        }
        Ok(())
    }

    /// Makes durable all that it takes to reverse this step.
    fn announce(&mut self, number: usize, step: &Step) -> Result<(), Refusal> {
        let context = self.context;
        let unusable = |error| context.state.unusable(error);
        for (offset, index) in self.journal.steps[number].files().enumerate() {
            if let Step::Files(files) = step
                && let Some(old) = &files[offset].before
            {
                self.journal.keep_old(index, &old.bytes, context.settings.sync).map_err(unusable)?;
                continue;
            }
            let count = find(context, &self.journal.files[index].path)?.missing_dirs().len();
            if count > 0 {
                self.journal.note(Event::MakingDirs(index, count)).map_err(unusable)?;
            }
        }
        self.journal.note(Event::Taking(number)).map_err(unusable)?;
        self.sync_journal()
    }

    fn sync_journal(&self) -> Result<(), Refusal> {
        let synced = if self.context.settings.sync { self.journal.sync() } else { Ok(()) };
        synced.map_err(|error| self.context.state.unusable(error))
    }
}

/// Whether a crash leaves all of it or nothing, with no more of a journal than a save has.
fn is_atomic(context: &Context<'_>, step: &Step) -> Result<bool, Refusal> {
    Ok(match step {
        _ if !step.spare_dirs().is_empty() => false,
        Step::Files(_) => true,
        // It is made first, and then given its mode.
        Step::Directory { mode: Some(_), is_made: true, .. } => false,
        Step::Move { to: path, .. } | Step::Directory { path, .. } | Step::Link { path, .. } => {
            find(context, path)?.missing_dirs().is_empty()
        }
    })
}

/// The steps as a journal has them.
fn outline(steps: &[&Step]) -> (Vec<Intent>, Vec<Planned>) {
    let (mut intents, mut planned) = (Vec::new(), Vec::new());
    let fingerprint = |version: &Option<Version>| version.as_ref().map(|version| version.fingerprint);
    for &step in steps {
        let first = intents.len();
        intents
            .extend(step.paths().into_iter().map(|path| Intent { path: path.into(), ..Intent::default() }));
        planned.push(match step {
            Step::Files(files) => {
                for (intent, file) in intents[first..].iter_mut().zip(files) {
                    (intent.old, intent.new) = (fingerprint(&file.before), fingerprint(&file.after));
                    intent.old_metadata = file.deleted_metadata().cloned();
                }
                let old_modes = files.iter().map(|file| file.before.as_ref()?.mode).collect();
                Planned::Files { first, old_modes }
            }
            Step::Move { .. } => Planned::Move { from: first, to: first + 1 },
            Step::Directory { mode, metadata, is_made, .. } => {
                intents[first].old_metadata = metadata.clone();
                Planned::Directory { at: first, mode: *mode, is_made: *is_made }
            }
            Step::Link { target, metadata, is_made, .. } => {
                intents[first].old_metadata = metadata.clone();
                Planned::Link { at: first, target: target.clone(), is_made: *is_made }
            }
        });
    }
    (intents, planned)
}

fn save_files(
    context: &Context<'_>,
    files: &[FileStep],
    locks: &Locks,
    report: &mut Report,
) -> Result<(), Refusal> {
    let mut open_dirs = crate::access::path::OpenDirs::default();
    let prepare = |file: &FileStep| {
        let location = open_dirs.share_location(find(context, &file.path)?);
        let opened =
            location.open_unasked().or_else(|refusal| match find(context, &file.path)?.status() {
                Some(status) if status.kind != Kind::File => {
                    Err(Problem::ChangedWhileSaving { path: &file.path }.into())
                }
                _ => Err(refusal),
            })?;
        let now = opened
            .as_ref()
            .map(|(handle, status)| handle.fingerprint(status.len))
            .transpose()
            .map_err(|error| location.cannot_read(error))?;
        match opened.map(|(_, status)| status) {
            _ if now != file.before.as_ref().map(|before| before.fingerprint) => {
                Err(Problem::ChangedWhileSaving { path: &file.path }.into())
            }
            Some(status) if status.access.is_read_only() => {
                Err(Problem::ReadOnlyFile { path: &file.path }.into())
            }
            status => Ok((location, status, file.splices())),
        }
    };
    let prepared = files.iter().map(prepare).collect::<Result<Vec<_>, Refusal>>()?;
    let jobs = files.iter().zip(&prepared).map(|(file, (location, status, splices))| Job {
        file: location,
        old: file.before.as_ref().zip(*status).map(|(old, status)| Old {
            bytes: &old.bytes,
            fingerprint: old.fingerprint,
            status,
        }),
        splices,
        fingerprint: file.after.as_ref().map(|new| new.fingerprint),
        mode: file.after.as_ref().and_then(|new| new.mode),
        metadata: file.after.as_ref().and_then(|new| new.metadata.as_deref()),
    });
    let mut saved = save(context, &jobs.collect::<Vec<_>>(), locks)?;
    report.notes.append(&mut saved.notes);
    report.warnings.append(&mut saved.warnings);
    Ok(())
}

fn find(context: &Context<'_>, path: &Path) -> Result<Location, Refusal> {
    context.roots.find_entry_again(path)?.ok_or_else(|| Problem::ChangedWhileSaving { path }.into())
}
