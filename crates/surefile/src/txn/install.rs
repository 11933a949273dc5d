//! Putting a file's new content in place, unless another program has changed the file first.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};

use super::journal::Event;
use super::save::{Job, Method, Save};
use super::stage::{change_mode, discard_temp, would_strand_writer};
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::change::OldFile;
use crate::disk::{self, Dir, File, Kind, Status};

/// Limits how long a save follows a program that keeps appending.
const MAX_CATCH_UP_ROUNDS: usize = 1000;

enum Replaced {
    /// The old file is now under the temporary name.
    Swapped,
    /// The old file is gone.
    Renamed,
    /// Nothing was done, because the file is no longer what it was.
    Overtaken,
}

/// How thoroughly to check whether a file has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    /// Trust an equal size and time, because the content is checked later.
    Quick,
    Thorough,
}

impl Save<'_> {
    pub(super) fn install(&mut self, index: usize) -> Result<(), Refusal> {
        let job = &self.jobs[index];
        let (dir, temp) = (self.staged[index].dir.clone(), self.journal.files[index].temp.clone());
        let temp = OsStr::new(&temp);
        let Some(old) = job.old else {
            return dir.rename_to_new(temp, job.file.name()).map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => job.overtaken(),
                _ => job.failed(error),
            });
        };
        if job.change.after().is_none() {
            // Rename it first and check it afterwards, so that the file that is checked is the one that is deleted.
            if !is_unchanged(&dir, job.file.name(), old, Look::Quick).map_err(|error| job.failed(error))? {
                return Err(job.overtaken());
            }
            dir.rename(job.file.name(), temp).map_err(|error| job.failed(error))?;
            return self.check_displaced(index, temp, old);
        }
        if self.staged[index].method == Method::Rename {
            match disk::with_retries(|| replace(&dir, temp, job.file.name(), old)) {
                Ok(Replaced::Swapped) => return self.check_displaced(index, temp, old),
                Ok(Replaced::Renamed) => return Ok(()),
                Ok(Replaced::Overtaken) => return Err(job.overtaken()),
                Err(error) if error.kind() == ErrorKind::NotFound => return Err(job.overtaken()),
                // A bind mount, a sticky directory, or on Windows a program that keeps the file open.
                Err(error) if disk::is_forbidden(&error) => {
                    discard_temp(&dir, temp, self.context.settings.sync).map_err(|error| job.failed(error))?
                }
                Err(error) => return Err(job.failed(error)),
            }
            self.staged[index].method = Method::InPlace;
        }
        self.write_in_place(index, old)
    }

    /// Checks the old file after it was swapped out. If another program changed or opened it just before, it is put
    /// back.
    fn check_displaced(&mut self, index: usize, temp: &OsStr, old: OldFile<'_>) -> Result<(), Refusal> {
        let (job, staged) = (&self.jobs[index], &mut self.staged[index]);
        let is_replaced = job.change.after().is_some();
        let put_back = if is_replaced { Dir::exchange } else { Dir::rename_to_new };
        let open_if_untouched = || {
            let Some(file) = open_if_alike(&staged.dir, temp, old)? else { return Ok(None) };
            // The content is checked last. That catches a writer that closed the file just before we looked for one.
            let has_writer = is_replaced && would_strand_writer(&file, old);
            io::Result::Ok((!has_writer && is_as_it_was(&file, old)?).then_some(file))
        };
        let trouble = match open_if_untouched() {
            Ok(Some(file)) => {
                if self.frees_in_background {
                    self.displaced = file.into_background_close();
                }
                return Ok(());
            }
            Ok(None) => match put_back(&staged.dir, temp, job.file.name()) {
                Ok(()) => return Err(job.overtaken()),
                Err(error) => format!(
                    "another program changed it at the same moment, and could not be given way ({error})"
                ),
            },
            Err(error) => format!(
                "whether another program changed it at the same moment could not be checked ({error})"
            ),
        };
        staged.keep_temp = true;
        let (path, temp) = (display_path(job.file.path()), display_path(&staged.dir.path().join(temp)));
        self.report
            .warnings
            .push(format!("{path} was saved, but {trouble}. The version that it replaced is in {temp}."));
        Ok(())
    }

    fn write_in_place(&mut self, index: usize, old: OldFile<'_>) -> Result<(), Refusal> {
        let job = &self.jobs[index];
        let dir = self.staged[index].dir.clone();
        // This must be asked first, since our own handle would count as a writer.
        let has_writer = dir.open(job.file.name()).is_ok_and(|(file, _)| file.has_writer());
        let (file, status) = dir.open_writable(job.file.name()).map_err(|error| match error.kind() {
            ErrorKind::NotFound => job.overtaken(),
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                Problem::ReadOnlyFile { path: job.file.path() }.into()
            }
            _ => job.failed(error),
        })?;
        if status.identity != old.status.identity {
            return Err(job.overtaken());
        }
        if !self.journal.is_batch() {
            self.context.keep_copies(&self.journal, &[(index, old.bytes)])?;
        }
        self.note(Event::InPlace(index))?;
        let is_still_old = || {
            let is_same_file =
                dir.status(job.file.name())?.is_some_and(|now| now.identity == status.identity);
            Ok(is_same_file && is_unchanged(&dir, job.file.name(), old, Look::Thorough)?)
        };
        let ready = self
            .context
            .sync_journal(&self.journal)
            .and_then(|()| is_still_old().map_err(|error| job.failed(error)));
        if !matches!(ready, Ok(true)) {
            // This save has not written to the file, so a rollback must leave it alone.
            self.journal.forget(Event::InPlace(index));
            return Err(ready.err().unwrap_or_else(|| job.overtaken()));
        }
        let written = if has_writer { overwrite_keeping_appended(job, &file) } else { overwrite(job, &file) };
        written
            .and_then(|()| change_mode(job, &file))
            .and_then(|()| if self.context.settings.sync { file.sync() } else { Ok(()) })
            .map_err(|error| job.failed(error))?;
        if job.change.mode_change().is_none()
            && let Err(error) = file.keep_mode(&old.status)
        {
            self.report.warnings.push(format!(
                "{} was saved, but may have lost a set-id bit ({error}).",
                display_path(job.file.path())
            ));
        }
        Ok(())
    }
}

fn replace(dir: &Dir, temp: &OsStr, name: &OsStr, old: OldFile<'_>) -> io::Result<Replaced> {
    if !is_unchanged(dir, name, old, Look::Quick)? {
        return Ok(Replaced::Overtaken);
    }
    match dir.exchange(temp, name) {
        Err(error) if disk::is_unsupported(&error) => {}
        other => return other.map(|()| Replaced::Swapped),
    }
    if !is_unchanged(dir, name, old, Look::Thorough)? {
        return Ok(Replaced::Overtaken);
    }
    dir.rename_without_retry(temp, name).map(|()| Replaced::Renamed)
}

fn is_unchanged(dir: &Dir, name: &OsStr, old: OldFile<'_>, look: Look) -> io::Result<bool> {
    if look == Look::Quick && dir.status(name)? == Some(old.status) {
        return Ok(true);
    }
    open_if_alike(dir, name, old)?.map_or(Ok(false), |file| is_as_it_was(&file, old))
}

/// Opens the file, unless its status shows that it has changed. So a pipe or a device in its place is not opened.
fn open_if_alike(dir: &Dir, name: &OsStr, old: OldFile<'_>) -> io::Result<Option<File>> {
    match dir.status(name)? {
        Some(now) if is_alike(now, old) => Ok(Some(dir.open(name)?.0)),
        _ => Ok(None),
    }
}

fn is_as_it_was(file: &File, old: OldFile<'_>) -> io::Result<bool> {
    Ok(is_alike(file.status()?, old) && file.fingerprint(old.status.len)? == old.fingerprint)
}

/// A new mode, owner or link counts as a change, since the staged file would undo it. A `touch` does not.
fn is_alike(now: Status, old: OldFile<'_>) -> bool {
    (now.kind, now.len, now.access) == (Kind::File, old.status.len, old.status.access)
        && now.links <= old.status.links
}

/// Writes the new content over the old, and sets the length last.
fn overwrite(job: &Job<'_>, file: &File) -> io::Result<()> {
    write_from_first_change(job, file)?;
    file.set_len(job.change.splices().new_len(job.change.old_bytes().len()) as u64)
}

/// Like [`overwrite`], but keeps what another program appends meanwhile, after the new content. Only what it appends
/// between the last check of the length and the truncation is lost. No system call can close that gap.
fn overwrite_keeping_appended(job: &Job<'_>, file: &File) -> io::Result<()> {
    let old_len = job.change.old_bytes().len();
    let (old_len, new_len) = (old_len as u64, job.change.splices().new_len(old_len) as u64);
    let mut appended = Vec::new();
    if new_len > old_len {
        // Make room first, so that further lines land beyond what is about to be written.
        let appended_len = file.status()?.len.saturating_sub(old_len);
        file.set_len(new_len + appended_len)?;
        file.read_into(old_len, appended_len, &mut appended)?;
        write_from_first_change(job, file)?;
        return file.write_at(new_len, [appended.as_slice()].into_iter());
    }
    write_from_first_change(job, file)?;
    if new_len == old_len {
        return Ok(());
    }
    let mut moved = 0;
    for _ in 0..MAX_CATCH_UP_ROUNDS {
        let appended_len = file.status()?.len.saturating_sub(old_len + moved);
        if appended_len == 0 {
            break;
        }
        appended.clear();
        file.read_into(old_len + moved, appended_len, &mut appended)?;
        file.write_at(new_len + moved, [appended.as_slice()].into_iter())?;
        moved += appended.len() as u64;
    }
    file.set_len(new_len + moved)
}

fn write_from_first_change(job: &Job<'_>, file: &File) -> io::Result<()> {
    let start = job.change.splices().iter().next().map_or(0, |(range, _)| range.start);
    file.write_at(
        start as u64,
        job.change.splices().pieces(job.change.old_bytes()).skip(usize::from(start > 0)),
    )
}
