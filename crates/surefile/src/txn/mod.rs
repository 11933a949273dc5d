//! Applying a change to the disk, so that a fault at any moment leaves all of it or none.
//!
//! | module | job |
//! |---|---|
//! | `save`, `stage`, `install` | Saves one batch of files. `rollback_files` reverses a save that did not finish |
//! | `step` | Takes one step: a batch of files, a move, or making or removing a directory or link |
//! | `sequence` | Takes several steps as one change. `rollback_steps` reverses those that were taken |
//! | `recovery` | Finds the journals of processes that died, and runs the right rollback for each |
//!
//! `docs/saving.md` gives the reasons and the limits.

mod erase;
mod install;
mod journal;
mod lock;
mod recovery;
mod rescued;
mod rollback_files;
mod rollback_steps;
mod save;
mod sequence;
mod stage;
mod step;

use std::io;
use std::path::Path;

pub(crate) use erase::erase_copies;
pub(crate) use lock::Locks;
pub(crate) use recovery::{lock, recover};

use crate::access::path::Roots;
use crate::base::cancel::Cancel;
use crate::base::progress::Progress;
use crate::base::refusal::{Refusal, display_path};
use crate::change::ChangeSet;
use crate::change::step::Step;
use crate::config::settings::Settings;
use crate::disk::{Dir, File, Unrestored};
use crate::store::state::StateDir;

/// How many files are held open to be synced at once. macOS allows a process only 256 open files.
const SYNCED_TOGETHER: usize = 16;

/// What a transaction needs of its workspace and its call.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) roots: &'a Roots,
    pub(crate) state: &'a StateDir,
    pub(crate) settings: &'a Settings,
    pub(crate) cancel: &'a Cancel,
    pub(crate) progress: &'a Progress,
}

/// What a caller should know of a change that succeeded.
#[derive(Debug, Default)]
pub(crate) struct Report {
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// Makes all of the change or none of it. `locks` must cover every name that it touches.
///
/// `before_change` runs once, before any file is replaced, moved or removed, though new directories may have been made. If it
/// fails, the change is not made.
pub(crate) fn apply(
    context: &Context<'_>,
    changes: &ChangeSet,
    locks: &Locks,
    before_change: &mut dyn FnMut() -> Result<(), Refusal>,
) -> Result<Report, Refusal> {
    debug_assert!(changes.steps().iter().flat_map(Step::paths).all(|path| locks.covers(path)));
    let mut report = Report::default();
    match changes.steps() {
        [] => {}
        [only] if step::is_atomic(context, only)? => {
            let dirs = step::take(context, only, save::Role::WholeChange(before_change), &mut report)?;
            if let Err(error) = context.sync_dirs(&dirs) {
                report
                    .warnings
                    .push(format!("done, but a power cut may undo it: a directory did not sync ({error})."));
            }
        }
        steps => {
            before_change()?;
            sequence::take_all(context, steps, &mut report)?;
        }
    }
    Ok(report)
}

impl Context<'_> {
    fn sync_dirs<'d>(&self, dirs: impl IntoIterator<Item = &'d Dir>) -> io::Result<()> {
        if self.settings.sync { dirs.into_iter().try_for_each(Dir::sync) } else { Ok(()) }
    }

    /// Syncs the files side by side. An error comes with the position of its file.
    fn sync_files(&self, files: &[File]) -> Result<(), (usize, io::Error)> {
        if self.settings.sync { File::sync_together(files) } else { Ok(()) }
    }

    /// Keeps a synced copy of the old bytes of each of these files of the journal.
    fn keep_copies(&self, journal: &journal::Journal, files: &[(usize, &[u8])]) -> Result<(), Refusal> {
        let mut files = self.progress.track("Keeping copies", files.iter());
        loop {
            let group =
                files.by_ref().take(SYNCED_TOGETHER).map(|&(index, bytes)| journal.keep_old(index, bytes));
            let copies = group.collect::<io::Result<Vec<_>>>().map_err(|error| self.state.unusable(error))?;
            if copies.is_empty() {
                return Ok(());
            }
            self.sync_files(&copies).map_err(|(_, error)| self.state.unusable(error))?;
        }
    }

    fn sync_journal(&self, journal: &journal::Journal) -> Result<(), Refusal> {
        if self.settings.sync { journal.sync().map_err(|error| self.state.unusable(error)) } else { Ok(()) }
    }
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
