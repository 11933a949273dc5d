//! Choosing how a file is saved, and writing its new content beside it.

use std::ffi::OsStr;
use std::io;

use super::save::{Job, Method, Save, Staged};
use crate::access::path::Location;
use crate::base::refusal::{Refusal, counted, display_path};
use crate::change::OldFile;
use crate::change::step::NewMode;
use crate::config::settings::HardLinks;
use crate::disk::{self, Dir, File, Unrestored, Visibility};

/// In these folders, a hard link's other name is in a package manager's store, which all projects share.
const PACKAGE_DIRS: [&str; 2] = ["node_modules", "site-packages"];

impl Save<'_> {
    /// Returns the temporary file, if there is one. It is not synced yet.
    pub(super) fn stage(&mut self, index: usize) -> Result<Option<File>, Refusal> {
        let job = &self.jobs[index];
        let dir = make_dirs(job.file, self.context.settings.sync).map_err(|error| job.failed(error))?;
        self.staged.push(Staged { dir: dir.clone(), method: Method::InPlace, keep_temp: false });
        if job.change.after().is_none() {
            self.staged[index].method = Method::Rename;
            return Ok(None);
        }
        if job.old.is_some_and(|old| self.must_keep_inode(job, old)) {
            return Ok(None);
        }
        let temp = OsStr::new(&self.journal.files[index].temp);
        let file = match job.old {
            None => {
                let (file, unrestored) = create_new(job, &dir, temp).map_err(|error| job.failed(error))?;
                self.report.warn_of_unrestored(job.file.path(), &unrestored);
                Some(file)
            }
            Some(old) => create_like(job, old, &dir, temp, self.context.settings.sync)?,
        };
        if file.is_some() {
            self.staged[index].method = Method::Rename;
        }
        Ok(file)
    }

    fn must_keep_inode(&mut self, job: &Job<'_>, old: OldFile<'_>) -> bool {
        let settings = self.context.settings;
        let is_named = job.file.matches(&settings.in_place);
        if old.status.links <= 1 {
            return is_named;
        }
        let in_package =
            || job.file.path().iter().any(|name| PACKAGE_DIRS.iter().any(|package| name == *package));
        let keep = is_named
            || settings.hard_links == HardLinks::Keep
            || settings.hard_links == HardLinks::Auto && !in_package();
        let (path, others) = (display_path(job.file.path()), counted(old.status.links - 1, "other name"));
        self.report.notes.push(if keep {
            format!("{path} is a hard link, and was written in place: its {others} changed too.")
        } else {
            format!("{path} was a hard link, and is now detached: its {others} kept the old content.")
        });
        keep
    }
}

pub(super) fn make_dirs(file: &Location, sync: bool) -> io::Result<Dir> {
    file.missing_dirs().iter().try_fold(file.dir().clone(), |parent, name| {
        let dir = parent.create_dir(name)?;
        if sync {
            parent.sync()?;
        }
        Ok(dir)
    })
}

fn create_new(job: &Job<'_>, dir: &Dir, temp: &OsStr) -> io::Result<(File, Unrestored)> {
    let mode = job.change.mode();
    let file = dir
        .create(temp, if let NewMode::Exactly(_) = mode { Visibility::Private } else { Visibility::Usual })?;
    fill(job, &file)?;
    let mut unrestored = Unrestored::default();
    match mode {
        NewMode::Exactly(mode) => unrestored = file.restore(mode, job.change.restored_metadata())?,
        NewMode::Executable => file.set_mode(disk::with_executable(file.status()?.access.mode(), true))?,
        NewMode::Usual => {}
    }
    Ok((file, unrestored))
}

/// Gives an existing file its new mode, if it gets one.
pub(super) fn change_mode(job: &Job<'_>, file: &File) -> io::Result<()> {
    job.change.mode_change().map_or(Ok(()), |(_, new)| file.set_mode(new))
}

fn fill(job: &Job<'_>, file: &File) -> io::Result<()> {
    file.write_at(0, job.change.splices().pieces(job.change.old_bytes()))
}

/// Writes a temporary file with the old one's metadata. `None` if that cannot be done, so that it must be written in
/// place.
fn create_like(
    job: &Job<'_>,
    old: OldFile<'_>,
    dir: &Dir,
    temp: &OsStr,
    sync: bool,
) -> Result<Option<File>, Refusal> {
    let failed = |error| job.failed(error);
    let (model, _) =
        disk::if_exists(dir.open(job.file.name())).map_err(failed)?.ok_or_else(|| job.overtaken())?;
    if would_strand_writer(&model, old) {
        return Ok(None);
    }
    let file = match dir.create(temp, Visibility::Private) {
        Err(error) if disk::is_forbidden(&error) => return Ok(None),
        other => other.map_err(failed)?,
    };
    // Check this before writing content, since on Windows a new file may be readable by more people than the old one.
    let is_faithful =
        unless_forbidden(file.has_same_uncopied_metadata(&model)).map_err(failed)? == Some(true) && {
            fill(job, &file).map_err(failed)?;
            unless_forbidden(file.copy_metadata(&model, &old.status)).map_err(failed)?.is_some()
        };
    if is_faithful {
        change_mode(job, &file).map_err(failed)?;
        return Ok(Some(file));
    }
    drop(file);
    discard_temp(dir, temp, sync).map(|()| None).map_err(failed)
}

/// Removes the temporary file when a save falls back to writing in place, which would not sync the directory itself.
pub(super) fn discard_temp(dir: &Dir, temp: &OsStr, sync: bool) -> io::Result<()> {
    dir.remove(temp)?;
    if sync { dir.sync() } else { Ok(()) }
}

/// Whether a program has the old file open for writing. After a rename, it would write to a file that has no name.
pub(super) fn would_strand_writer(file: &File, old: OldFile<'_>) -> bool {
    // A hard link is only renamed over in order to detach it, and its other names keep what is written.
    old.status.links <= 1 && file.has_writer()
}

fn unless_forbidden<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if disk::is_forbidden(&error) || disk::is_unsupported(&error) => Ok(None),
        other => other.map(Some),
    }
}
