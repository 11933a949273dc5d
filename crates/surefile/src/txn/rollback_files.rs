//! Rolling back a save that did not finish, either in the process that failed or in a later one.
//!
//! Each step looks at what is on disk before it acts, so all of it can be interrupted and repeated.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::Context;
use super::journal::{self, Event, Intent, Journal};
use super::rescued::rescue;
use crate::access::path::Ascent;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_FILE;
use crate::base::names::dirs_above;
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::disk::{Dir, Kind, Status, Visibility};

/// Restores the journal's files unless it is committed, removes the temporary files, and then removes the journal.
/// `dir_of` gives a file's directory if that exists. Messages for the user are added to `notes`.
pub(super) fn rollback_files(
    context: &Context<'_>,
    journal: Journal,
    dir_of: impl Fn(usize) -> Result<Option<Dir>, Refusal>,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let mut outcome = Ok(());
    for (index, intent) in journal.files.iter().enumerate().rev() {
        let failed = |error| {
            Refusal::from(Problem::Io { doing: "clear up an interrupted save of", path: &intent.path, error })
        };
        let cleared = dir_of(index).and_then(|dir| match dir {
            Some(dir) => {
                Leftovers { context, journal: &journal, index, intent, dir }.clear_up(notes).map_err(failed)
            }
            None => Ok(()),
        });
        if cleared.is_err() && intent.old.is_some() && may_roll_back(&journal, index) {
            let renamed = intent.new.is_none().then(|| intent.path.with_file_name(&intent.temp));
            let copy = renamed.unwrap_or_else(|| journal.copy_path(index));
            let (path, copy) = (display_path(&intent.path), display_path(&copy));
            notes.push(format!("{path} may not have its old content back yet. That is kept in {copy}, and the next change restores it."));
        }
        outcome = outcome.and(cleared);
    }
    outcome?;
    // Windows removes no directory that is held open.
    drop(dir_of);
    if !journal.has(Event::Committed) {
        let made = journal.files.iter().map(|intent| (intent.path.as_path(), intent.new_dirs));
        remove_empty_dirs(context, dirs_above(made))?;
    }
    if (0..journal.files.len()).any(|index| may_roll_back(&journal, index)) {
        return remove_durably(context, journal);
    }
    journal.remove().map_err(|error| context.state.unusable(error))
}

/// Like [`rollback_files`], for a journal that was read from the disk.
pub(super) fn rollback_loaded_save(
    context: &Context<'_>,
    journal: Journal,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let paths = Vec::from_iter(journal.files.iter().map(|intent| intent.path.clone()));
    let dir_of =
        |index: usize| paths[index].parent().map_or(Ok(None), |dir| context.roots.find_dir_again(dir));
    rollback_files(context, journal, dir_of, notes)
}

/// Rolls back the unfinished saves inside a sequence. They touch only its files, so its locks cover them.
pub(super) fn rollback_nested_saves(
    context: &Context<'_>,
    sequence: &Journal,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let unusable = |error| context.state.unusable(error);
    let dir = context.state.subdir(journal::DIR)?;
    let paths: BTreeSet<_> = sequence.files.iter().map(|intent| &intent.path).collect();
    for (id, summary) in Journal::list(&dir).map_err(unusable)? {
        if summary.version <= journal::VERSION
            && summary.files.iter().all(|file| paths.contains(&file.path))
            && let Some(save) =
                Journal::load(&dir, &id).map_err(unusable)?.filter(|found| !found.is_sequence())
        {
            rollback_loaded_save(context, save, notes)?;
        }
    }
    Ok(())
}

/// Whether a file may need restoring. A single file that is saved by a rename never does, since a rename is atomic.
fn may_roll_back(journal: &Journal, index: usize) -> bool {
    let is_touched = journal.is_batch() && journal.has(Event::Staged) || journal.has(Event::InPlace(index));
    is_touched && !journal.has(Event::Committed)
}

/// Removes a journal and syncs its directory. If it came back after a power cut, it could roll back a later change.
pub(super) fn remove_durably(context: &Context<'_>, journal: Journal) -> Result<(), Refusal> {
    let unusable = |error| context.state.unusable(error);
    journal.remove().map_err(unusable)?;
    if context.settings.sync { context.state.subdir(journal::DIR)?.sync().map_err(unusable) } else { Ok(()) }
}

/// Removes those of the directories that are empty when their turn comes.
pub(super) fn remove_empty_dirs(context: &Context<'_>, dirs: Vec<&Path>) -> Result<(), Refusal> {
    let mut ascent = Ascent::new(context.roots);
    for path in dirs {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else { continue };
        let Some(parent) = ascent.find(parent)? else { continue };
        match parent.remove_dir_if_empty(name) {
            // Either error means that the directory was never created.
            Err(error) if matches!(error.kind(), ErrorKind::NotADirectory | ErrorKind::InvalidFilename) => {}
            Err(error) if crate::disk::is_forbidden(&error) => {}
            removed => removed.and_then(|()| context.sync_dirs([parent])).map_err(|error| Problem::Io {
                doing: "remove the unused directory",
                path,
                error,
            })?,
        }
    }
    Ok(())
}

/// The note about a file that a rollback did not touch.
pub(super) fn left_alone(path: &Path) -> String {
    format!(
        "{} was part of an interrupted change, and was left alone: someone has changed it since.",
        display_path(path)
    )
}

/// Like [`left_alone`], but also saves the file's old content in `rescued/`.
pub(super) fn left_alone_with_copy(
    context: &Context<'_>,
    journal: &Journal,
    index: usize,
) -> io::Result<String> {
    let note = left_alone(&journal.files[index].path);
    // A new file has no copy. Nor has any file if an earlier attempt had begun to remove the journal.
    let Ok(bytes) = journal.old_bytes(index) else { return Ok(note) };
    Ok(format!(
        "{note} What it held before is kept in {}.",
        display_path(&rescue(context, journal, index, &bytes)?)
    ))
}

/// One file of an interrupted save, with its temporary file.
struct Leftovers<'a> {
    context: &'a Context<'a>,
    journal: &'a Journal,
    index: usize,
    intent: &'a Intent,
    dir: Dir,
}

/// What is at a path. Only a regular file has a fingerprint.
#[derive(Clone, Copy)]
struct Held {
    status: Status,
    fingerprint: Option<Fingerprint>,
}

impl Leftovers<'_> {
    fn clear_up(&self, notes: &mut Vec<String>) -> io::Result<()> {
        if may_roll_back(self.journal, self.index) {
            self.restore(notes)?;
            self.restore_mode()?;
        }
        self.remove_temp(notes)?;
        // Without a sync, a power cut could bring the temporary file back after its journal is gone.
        self.context.sync_dirs([&self.dir])
    }

    fn restore(&self, notes: &mut Vec<String>) -> io::Result<()> {
        let Intent { path, old, new, inode, .. } = self.intent;
        let now = self.held(self.name())?;
        let content = now.and_then(|now| now.fingerprint);
        if content == *old {
            return Ok(());
        }
        if self.journal.has(Event::InPlace(self.index))
            && now.is_some_and(|now| Some(now.status.identity.1) == *inode)
        {
            return self.restore_in_place(content == *new, notes);
        }
        let temp = self.held(self.temp())?;
        let is_still_staged = temp.is_some_and(|temp| {
            temp.fingerprint == *new && now.is_none_or(|now| now.status.identity != temp.status.identity)
        });
        if is_still_staged {
            return Ok(());
        }
        if content != *new || now.is_some() != new.is_some() {
            // On FAT and the like, inode numbers change on a restart, so this may be the half-written file after all.
            let may_be_torn = self.journal.has(Event::InPlace(self.index));
            notes.push(if may_be_torn {
                left_alone_with_copy(self.context, self.journal, self.index)?
            } else {
                left_alone(path)
            });
            return Ok(());
        }
        if new.is_none() && temp.is_none() {
            // The file was renamed in order to be deleted, and someone has removed it under that name.
            notes.push(left_alone_with_copy(self.context, self.journal, self.index)?);
            return Ok(());
        }
        match old {
            None => self.dir.remove(self.name())?,
            // If the temporary file is not the old content, it is a newer version from another program, which is right
            // too.
            Some(_) if temp.is_some() => self.dir.rename(self.temp(), self.name())?,
            Some(_) => self.restore_by_rename()?,
        }
        if !self.journal.is_live() {
            // The old file has its old time, and a build made from the new content meanwhile would seem up to date.
            // Only the owner may set the time, and the rollback stands without it.
            if let Err(error) = self.dir.open(self.name()).and_then(|(file, _)| file.touch()) {
                tracing::debug!(?path, %error, "could not set the time of a restored file");
            }
            notes.push(format!("an interrupted change to {} was rolled back.", display_path(path)));
        }
        Ok(())
    }

    /// Takes back a change of mode, once the file has its old content.
    fn restore_mode(&self) -> io::Result<()> {
        let Some((old_mode, new_mode)) = self.intent.modes else { return Ok(()) };
        let Some(now) = self.held(self.name())? else { return Ok(()) };
        if now.fingerprint != self.intent.old || now.status.access.mode() != new_mode {
            return Ok(());
        }
        let (file, _) = self.dir.open(self.name())?;
        file.set_mode(old_mode)?;
        file.sync()
    }

    fn restore_in_place(&self, is_new: bool, notes: &mut Vec<String>) -> io::Result<()> {
        let old = self.journal.old_bytes(self.index)?;
        let (file, status) = self.dir.open_writable(self.name())?;
        let mut note =
            format!("an interrupted change to {} was rolled back.", display_path(&self.intent.path));
        // The file is either half-written or someone's later work. Nothing tells which, so keep a copy.
        if !is_new && !self.journal.is_live() {
            let bytes = file.read_all(status.len, 2 * LARGEST_FILE)?.ok_or(io::ErrorKind::FileTooLarge)?;
            let copy = rescue(self.context, self.journal, self.index, &bytes)?;
            note += &format!(" What the file held is kept in {}.", display_path(&copy));
        }
        file.write_at(0, [old.as_slice()].into_iter())?;
        file.set_len(old.len() as u64)?;
        file.sync()?;
        if !self.journal.is_live() {
            notes.push(note);
        }
        Ok(())
    }

    /// For a file system that cannot swap names, where the old file is gone.
    fn restore_by_rename(&self) -> io::Result<()> {
        let name = format!("{}.old", self.intent.temp);
        let name = OsStr::new(&name);
        let restore = || {
            let (model, status) = self.dir.open(self.name())?;
            let file = self.dir.create(name, Visibility::Private)?;
            file.write_at(0, [self.journal.old_bytes(self.index)?.as_slice()].into_iter())?;
            file.copy_metadata(&model, &status)?;
            // Windows may refuse to rename over a file that is open.
            drop(model);
            file.sync()?;
            self.dir.rename(name, self.name())
        };
        self.dir.remove(name)?;
        restore().inspect_err(|_| {
            if let Err(error) = self.dir.remove(name) {
                tracing::warn!(path = ?self.dir.path().join(name), %error, "could not remove a temporary file");
            }
        })
    }

    /// Removes the temporary file if it is provably ours, or holds only what the save replaced.
    fn remove_temp(&self, notes: &mut Vec<String>) -> io::Result<()> {
        let Some(temp) = self.held(self.temp())? else { return Ok(()) };
        let is_known = temp
            .fingerprint
            .is_some_and(|content| Some(content) == self.intent.new || Some(content) == self.intent.old);
        if is_known || !self.journal.has(Event::Staged) {
            return self.dir.remove(self.temp());
        }
        let (temp, path) =
            (display_path(&self.dir.path().join(self.temp())), display_path(&self.intent.path));
        notes.push(format!("{temp} holds a version of {path} that another program wrote during a save. Compare the two, then delete it."));
        Ok(())
    }

    fn held(&self, name: &OsStr) -> io::Result<Option<Held>> {
        let Some(status) = self.dir.status(name)? else { return Ok(None) };
        let is_needed = status.kind == Kind::File && self.journal.has(Event::Staged);
        let fingerprint =
            if is_needed { Some(self.dir.open(name)?.0.fingerprint(status.len)?) } else { None };
        Ok(Some(Held { status, fingerprint }))
    }

    fn name(&self) -> &OsStr {
        Path::file_name(&self.intent.path).unwrap_or_default()
    }

    fn temp(&self) -> &OsStr {
        OsStr::new(&self.intent.temp)
    }
}
