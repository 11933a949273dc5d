//! Saving files, so that a fault at any step leaves the old content or the new.
//!
//! Every file is first *staged*: written and synced under a temporary name beside its target. Then each is
//! *installed* by a rename. A file is overwritten in place only where a rename would lose something, and then
//! behind a synced copy of its old content. `docs/saving.md` gives the reasons and the limits.

mod install;
mod journal;
mod lock;
mod recovery;
mod rescued;
mod rollback_files;
mod rollback_steps;
mod stage;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::path::Path;

use journal::{Event, Intent, Journal};
pub(crate) use lock::Locks;
pub(crate) use recovery::{lock, recover};
pub(crate) use rescued::erase_copies;
use stage::{Method, Staged, make_dirs};
pub(crate) use steps::take_steps;
use surefile_text::Splices;

use crate::access::path::{Location, Roots};
use crate::base::cancel::Cancel;
use crate::base::fingerprint::Fingerprint;
use crate::base::names::random_name;
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::config::settings::Settings;
use crate::disk::{Dir, Metadata, Status, Unrestored};
use crate::store::state::StateDir;

/// What a save needs of its workspace and its call.
pub(crate) struct Context<'a> {
    pub(crate) roots: &'a Roots,
    pub(crate) state: &'a StateDir,
    pub(crate) settings: &'a Settings,
    pub(crate) cancel: &'a Cancel,
    /// Whether the save is one step of several, which a stray temporary file would get in the way of.
    pub(crate) is_step: bool,
}

/// One file to save.
pub(crate) struct Job<'a> {
    pub(crate) file: &'a Location,
    /// `None` to create the file.
    pub(crate) old: Option<Old<'a>>,
    pub(crate) splices: &'a Splices,
    /// Of the new bytes. `None` to delete the file.
    pub(crate) fingerprint: Option<Fingerprint>,
    /// For a file that is created, if it is not to get the usual one.
    pub(crate) mode: Option<u32>,
    /// For a deleted file that is brought back with its `mode`.
    pub(crate) metadata: Option<&'a Metadata>,
}

/// The file that a job was planned from.
#[derive(Clone, Copy)]
pub(crate) struct Old<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) fingerprint: Fingerprint,
    pub(crate) status: Status,
}

/// What a caller should know of a save that succeeded.
#[derive(Debug, Default)]
pub(crate) struct Report {
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl Report {
    fn warn_of_unrestored(&mut self, path: &Path, unrestored: &Unrestored) {
        let names = unrestored.names();
        if !names.is_empty() {
            self.warnings.push(format!(
                "{} is back, but the system would not restore its {}. Nobody has gained access to it.",
                display_path(path),
                names.join(", ")
            ));
        }
    }
}

/// Saves all of the files or none. Their locks must be held.
pub(crate) fn save(context: &Context<'_>, jobs: &[Job<'_>], _held: &Locks) -> Result<Report, Refusal> {
    let Some(first) = jobs.first() else { return Ok(Report::default()) };
    let linked = jobs.iter().filter_map(|job| job.old).filter(|old| old.status.links > 1);
    let inodes: BTreeSet<_> = linked.map(|old| lock::Key::of_inode(old.status.identity)).collect();
    let _inodes = Locks::wait_for(context, &inodes, first.file.path())?;

    let intents = jobs.iter().map(Job::intent).collect();
    let journal = Journal::begin(context.state.part(journal::DIR)?, intents)
        .map_err(|error| context.state.unusable(error))?;
    let mut save = Save { context, jobs, journal, staged: Vec::new(), report: Report::default() };
    match save.run() {
        Ok(()) => Ok(save.tidy()),
        Err(refusal) => Err(save.abandon(refusal)),
    }
}

struct Save<'a> {
    context: &'a Context<'a>,
    jobs: &'a [Job<'a>],
    journal: Journal,
    /// One for each job that has got that far.
    staged: Vec<Staged>,
    report: Report,
}

impl Save<'_> {
    fn run(&mut self) -> Result<(), Refusal> {
        let is_batch = self.journal.is_batch();
        if is_batch || self.context.is_step {
            self.sync_journal()?;
        }
        if is_batch {
            (0..self.jobs.len()).try_for_each(|index| self.keep_old(index))?;
        }
        for index in 0..self.jobs.len() {
            self.context.cancel.check()?;
            self.stage(index)?;
        }
        self.context.cancel.check()?;
        self.note(Event::Staged)?;
        if is_batch {
            self.sync_journal()?;
        }
        (0..self.jobs.len()).try_for_each(|index| self.install(index))?;
        // One rename is its own commit point. Anything more is rolled back unless the journal says otherwise.
        if is_batch {
            self.sync_dirs().map_err(|error| self.jobs[0].failed(error))?;
        }
        if is_batch || self.journal.has(Event::InPlace(0)) {
            self.note(Event::Committed)?;
            if let Err(refusal) = self.sync_journal() {
                self.report.warnings.push(format!("a power cut may undo this change. {refusal}"));
            }
        }
        Ok(())
    }

    /// After the commit point, where trouble is only a warning.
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
            // A journal that stays is harmless: recovery will find nothing to do for it.
            let _ = self.journal.remove();
        }
        self.report
    }

    fn abandon(self, refusal: Refusal) -> Refusal {
        let staged = self.staged;
        let dir_of = move |index: usize| Ok(staged.get(index).map(|staged| staged.dir.clone()));
        let mut notes = Vec::new();
        let _ = rollback_files::settle(self.context, self.journal, dir_of, &mut notes);
        notes.iter().fold(refusal, |refusal, note| refusal.and(note))
    }

    fn keep_old(&self, index: usize) -> Result<(), Refusal> {
        let Some(old) = self.jobs[index].old else { return Ok(()) };
        let kept = self.journal.keep_old(index, old.bytes, self.context.settings.sync);
        kept.map_err(|error| self.context.state.unusable(error))
    }

    fn note(&mut self, event: Event) -> Result<(), Refusal> {
        self.journal.note(event).map_err(|error| self.context.state.unusable(error))
    }

    fn sync_journal(&self) -> Result<(), Refusal> {
        if self.context.settings.sync {
            self.journal.sync().map_err(|error| self.context.state.unusable(error))
        } else {
            Ok(())
        }
    }

    fn sync_dirs(&self) -> io::Result<()> {
        let renamed =
            self.staged.iter().filter(|staged| self.context.settings.sync && staged.method == Method::Rename);
        let dirs: BTreeMap<_, _> = renamed.map(|staged| (staged.dir.path(), &staged.dir)).collect();
        dirs.into_values().try_for_each(Dir::sync)
    }
}

impl Job<'_> {
    fn intent(&self) -> Intent {
        Intent {
            path: self.file.path().into(),
            // Not made from the target's name, which may be as long as a name can be.
            temp: format!(".surefile-{}.tmp", random_name()),
            new_dirs: self.file.missing_dirs().len(),
            old: self.old.map(|old| old.fingerprint),
            inode: self.old.map(|old| old.status.identity.1),
            new: self.fingerprint,
            old_metadata: None,
        }
    }

    fn old_bytes(&self) -> &[u8] {
        self.old.map_or(&[], |old| old.bytes)
    }

    fn failed(&self, error: io::Error) -> Refusal {
        Problem::Io { doing: "save", path: self.file.path(), error }.into()
    }

    fn overtaken(&self) -> Refusal {
        Problem::ChangedWhileSaving { path: self.file.path() }.into()
    }
}
