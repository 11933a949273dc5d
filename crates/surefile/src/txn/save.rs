//! Saving a batch of files, so that a fault at any moment leaves the old content or the new.
//!
//! Every file is first *staged*: written and synced under a temporary name beside its target. Then each is
//! *installed* by a rename. A file is overwritten in place only where a rename would lose something, and only after
//! a copy of its old content has been synced.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;

use super::journal::{self, Event, Intent, Journal};
use super::lock::{Key, Locks};
use super::rollback_files::rollback_files;
use super::{Context, Report, SYNCED_TOGETHER};
use crate::access::path::Location;
use crate::base::names::random_name;
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::change::OldFile;
use crate::change::step::FileChange;
use crate::disk::{BackgroundClose, Dir, File};

/// One file to save.
pub(super) struct Job<'a> {
    pub(super) change: &'a FileChange,
    pub(super) file: &'a Location,
    /// `None` to create the file.
    pub(super) old: Option<OldFile<'a>>,
}

/// Whether a save is a whole change, or one step of a sequence.
pub(super) enum Role<'a> {
    /// The callback runs while the disk is busy with the temporary files, before any of them is put in place.
    WholeChange(&'a mut dyn FnMut() -> Result<(), Refusal>),
    /// A later step may move or remove its directory, so even after a power cut no temporary file may be left there.
    OneStep,
}

/// A save in progress. `stage.rs` and `install.rs` hold its two phases.
pub(super) struct Save<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) jobs: &'a [Job<'a>],
    pub(super) journal: Journal,
    /// One for each job that has been staged so far.
    pub(super) staged: Vec<Staged>,
    /// Whether the replaced file's space is freed on another thread.
    pub(super) frees_in_background: bool,
    /// If so, the replaced file. While it is open, removing its name frees no space, and so does not wait for the disk.
    pub(super) displaced: Option<BackgroundClose>,
    pub(super) report: Report,
}

pub(super) struct Staged {
    /// The file's directory.
    pub(super) dir: Dir,
    pub(super) method: Method,
    /// Whether the temporary name may hold someone else's work.
    pub(super) keep_temp: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Rename,
    InPlace,
}

/// Saves all of the files or none. Their locks must be held.
pub(super) fn save(context: &Context<'_>, jobs: &[Job<'_>], role: Role<'_>) -> Result<Report, Refusal> {
    let Some(first) = jobs.first() else { return Ok(Report::default()) };
    let linked = jobs.iter().filter_map(|job| job.old).filter(|old| old.status.links > 1);
    let inodes: BTreeSet<_> = linked.map(|old| Key::of_inode(old.status.identity)).collect();
    let _inodes = Locks::wait_for(context, &inodes, first.file.path())?;

    let intents = jobs.iter().map(Job::intent).collect();
    let journal = Journal::begin(context.state.subdir(journal::DIR)?, intents, Vec::new())
        .map_err(|error| context.state.unusable(error))?;
    // The old file's space is freed in the background only if the change replaces one file. A batch could run out of
    // descriptors, and a later step, or the call after a deletion, may need the space. Without syncs, a recently saved
    // file has no blocks to free.
    let frees_in_background = matches!((jobs, &role), ([only], Role::WholeChange(_)) if only.change.after().is_some())
        && context.settings.sync;
    let mut save = Save {
        context,
        jobs,
        journal,
        staged: Vec::new(),
        frees_in_background,
        displaced: None,
        report: Report::default(),
    };
    match save.run(role) {
        Ok(()) => Ok(save.tidy()),
        Err(refusal) => Err(save.abandon(refusal)),
    }
}

impl Save<'_> {
    fn run(&mut self, role: Role<'_>) -> Result<(), Refusal> {
        let is_batch = self.journal.is_batch();
        if is_batch || matches!(role, Role::OneStep) {
            self.context.sync_journal(&self.journal)?;
        }
        if is_batch {
            // A sequence has its own copy of what a step deletes, and this save only renames such a file until it commits.
            let needs_copy = |job: &Job<'_>| job.change.after().is_some() || !matches!(role, Role::OneStep);
            let copied = self.jobs.iter().enumerate().filter(|(_, job)| needs_copy(job));
            let copies = Vec::from_iter(copied.filter_map(|(index, job)| Some((index, job.old?.bytes))));
            self.context.keep_copies(&self.journal, &copies)?;
        }
        self.stage_all(role)?;
        self.context.cancel.check()?;
        self.note(Event::Staged)?;
        if is_batch {
            self.context.sync_journal(&self.journal)?;
        }
        for index in self.context.progress.track("Saving", 0..self.jobs.len()) {
            self.install(index)?;
            tracing::debug!(path = ?self.jobs[index].file.path(), method = ?self.staged[index].method, "installed");
        }
        // A single rename is atomic. Any other save is rolled back after a crash, unless the journal says `Committed`.
        if is_batch {
            self.sync_dirs().map_err(|error| self.jobs[0].failed(error))?;
        }
        if is_batch || self.journal.has(Event::InPlace(0)) {
            self.note(Event::Committed)?;
            if let Err(refusal) = self.context.sync_journal(&self.journal) {
                self.report.warnings.push(format!("a power cut may undo this change. {refusal}"));
            }
        }
        Ok(())
    }

    fn stage_all(&mut self, mut role: Role<'_>) -> Result<(), Refusal> {
        let (context, jobs) = (self.context, self.jobs);
        let (mut owners, mut unsynced) = (Vec::new(), Vec::new());
        for index in context.progress.track("Writing", 0..jobs.len()) {
            context.cancel.check()?;
            if let Some(file) = self.stage(index)? {
                owners.push(&jobs[index]);
                unsynced.push(file);
            }
            let is_last = index + 1 == jobs.len();
            if is_last && let Role::WholeChange(before_change) = &mut role {
                unsynced.iter().filter(|_| context.settings.sync).for_each(File::start_sync);
                before_change()?;
            }
            if is_last || unsynced.len() == SYNCED_TOGETHER {
                context.sync_files(&unsynced).map_err(|(position, error)| owners[position].failed(error))?;
                owners.clear();
                unsynced.clear();
            }
        }
        Ok(())
    }

    /// Runs after the commit point, so any trouble here is only a warning.
    fn tidy(mut self) -> Report {
        let mut is_tidy = true;
        for (staged, intent) in self.staged.iter().zip(&self.journal.files) {
            if staged.keep_temp {
                is_tidy = false;
            } else if let Err(error) = staged.dir.remove(OsStr::new(&intent.temp)) {
                let temp = display_path(&staged.dir.path().join(&intent.temp));
                self.report
                    .warnings
                    .push(format!("could not remove {temp} ({error}); the next change will try again."));
                is_tidy = false;
            }
        }
        if let Err(error) = self.sync_dirs() {
            self.report
                .warnings
                .push(format!("saved, but a power cut may undo it: its directory did not sync ({error})."));
        }
        if is_tidy {
            self.journal.discard();
        }
        self.report
    }

    fn abandon(self, refusal: Refusal) -> Refusal {
        let staged = self.staged;
        let dir_of = move |index: usize| Ok(staged.get(index).map(|staged| staged.dir.clone()));
        let mut notes = Vec::new();
        if let Err(also) = rollback_files(self.context, self.journal, dir_of, &mut notes) {
            tracing::warn!(code = %also.code(), "a failed save was not fully rolled back");
        }
        notes.iter().fold(refusal, |refusal, note| refusal.and(note))
    }

    pub(super) fn note(&mut self, event: Event) -> Result<(), Refusal> {
        self.journal.note(event).map_err(|error| self.context.state.unusable(error))
    }

    fn sync_dirs(&self) -> io::Result<()> {
        let renamed = self.staged.iter().filter(|staged| staged.method == Method::Rename);
        let dirs: BTreeMap<_, _> = renamed.map(|staged| (staged.dir.path(), &staged.dir)).collect();
        self.context.sync_dirs(dirs.into_values())
    }
}

impl Job<'_> {
    fn intent(&self) -> Intent {
        Intent {
            path: self.file.path().into(),
            // The target's name is not used, since it may already have the greatest length allowed.
            temp: format!(".surefile-{}.tmp", random_name()),
            new_dirs: self.file.missing_dirs().len(),
            old: self.old.map(|old| old.fingerprint),
            inode: self.old.map(|old| old.status.identity.1),
            new: self.change.after(),
            old_metadata: None,
            modes: self.change.mode_change(),
        }
    }

    pub(super) fn failed(&self, error: io::Error) -> Refusal {
        Problem::Io { doing: "save", path: self.file.path(), error }.into()
    }

    pub(super) fn overtaken(&self) -> Refusal {
        Problem::ChangedWhileSaving { path: self.file.path() }.into()
    }
}
