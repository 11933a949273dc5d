//! An open file. It is never mapped into memory, because the process would crash if a mapped file shrank.

use std::fs::TryLockError;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use surefile_text::CHUNK;

use super::{BackgroundClose, Metadata, Status, Step, Unrestored, default_if_unsupported, platform, step};
use crate::base::fingerprint::{Fingerprint, Hasher};

#[derive(Debug)]
pub(crate) struct File {
    handle: std::fs::File,
    path: PathBuf,
}

impl File {
    /// Hashes a file that was `len` bytes long a moment ago, in fixed memory. If it has grown, the hash differs.
    pub(crate) fn fingerprint(&self, len: u64) -> io::Result<Fingerprint> {
        let mut storage = Vec::new();
        let buffer = super::aligned_buffer(&mut storage, len.saturating_add(1).min(CHUNK as u64) as usize);
        let mut hasher = Hasher::default();
        let mut offset = 0;
        loop {
            let count = self.read_at(offset, buffer)?;
            hasher.feed(&buffer[..count]);
            offset += count as u64;
            if count < buffer.len() || offset > len {
                return Ok(hasher.finish());
            }
        }
    }

    pub(super) fn new(handle: std::fs::File, path: PathBuf) -> Self {
        Self { handle, path }
    }

    /// Gives a new, private file the mode of one that was deleted, and its other metadata if that was kept.
    pub(crate) fn restore(&self, mode: u32, metadata: Option<&Metadata>) -> io::Result<Unrestored> {
        step(Step::SetMetadata, &self.path)?;
        match metadata {
            Some(metadata) => platform::restore_metadata(&self.handle, metadata, mode),
            None => platform::restore_mode(&self.handle, mode).map(|()| Unrestored::default()),
        }
    }

    /// Whether any program has the file open for writing, as far as the system can tell. This handle must be read-only.
    pub(crate) fn has_writer(&self) -> bool {
        platform::has_writer(&self.handle, &self.path)
    }

    /// The id of a process that would go on writing at its own offset if the file's length changed.
    /// This handle must be read-only.
    pub(crate) fn non_appending_writer(&self) -> Option<u32> {
        if self.has_writer() { platform::non_appending_writer(&self.path) } else { None }
    }

    /// Sets the permission bits. Windows has none that tell whether a file can be run, so nothing happens there.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub(crate) fn set_mode(&self, mode: u32) -> io::Result<()> {
        step(Step::SetMetadata, &self.path)?;
        #[cfg(unix)]
        self.handle.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
        Ok(())
    }

    /// Sets the modification time to now.
    pub(crate) fn touch(&self) -> io::Result<()> {
        step(Step::SetMetadata, &self.path)?;
        self.handle.set_modified(SystemTime::now())
    }

    pub(crate) fn status(&self) -> io::Result<Status> {
        step(Step::Look, &self.path)?;
        platform::file_status(&self.handle)
    }

    /// When the file last changed in any way, as time since 1970. `None` if that was so recent that another change
    /// could get the same timestamp: a disk's clock ticks every few milliseconds, or every two seconds on FAT.
    pub(crate) fn settled_change_time(&self) -> io::Result<Option<Duration>> {
        step(Step::Look, &self.path)?;
        let is_settled = |time: &Duration| {
            let tick = Duration::from_millis(if time.subsec_nanos() == 0 { 2100 } else { 30 });
            UNIX_EPOCH.elapsed().is_ok_and(|now| now.saturating_sub(*time) > tick)
        };
        Ok(platform::change_time(&self.handle)?.filter(is_settled))
    }

    /// The whole content, or `None` if it is longer than `max_len`. `expected` is only a hint: files grow.
    pub(crate) fn read_all(&self, expected: u64, max_len: u64) -> io::Result<Option<Vec<u8>>> {
        if expected > max_len {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        // The spare capacity lets a small edit be made without reallocating.
        bytes.try_reserve_exact(expected as usize + 256).map_err(|_| io::ErrorKind::OutOfMemory)?;
        self.read_into(0, max_len.saturating_add(1), &mut bytes)?;
        Ok((bytes.len() as u64 <= max_len).then_some(bytes))
    }

    /// Appends the bytes at `offset`: `len` of them, or fewer where the file ends.
    pub(crate) fn read_into(&self, offset: u64, len: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
        step(Step::Read, &self.path)?;
        (&self.handle).seek(SeekFrom::Start(offset))?;
        (&self.handle).take(len).read_to_end(bytes).map(drop)
    }

    /// Fills `buffer` from `offset`, or up to the end of the file. Returns the number of bytes read.
    pub(crate) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        step(Step::Read, &self.path)?;
        let mut filled = 0;
        while filled < buffer.len() {
            match platform::read_at(&self.handle, &mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    /// Writes the pieces one after another, from `offset`.
    pub(crate) fn write_at<'a>(
        &self,
        offset: u64,
        pieces: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> io::Result<()> {
        let len: usize = pieces.clone().map(<[u8]>::len).sum();
        platform::check_size_limit(offset + len as u64)?;
        (&self.handle).seek(SeekFrom::Start(offset))?;
        let mut writer = io::BufWriter::with_capacity(len.min(1 << 16), &self.handle);
        for piece in pieces {
            step(Step::Write, &self.path)?;
            writer.write_all(piece)?;
        }
        writer.flush()
    }

    pub(crate) fn set_len(&self, len: u64) -> io::Result<()> {
        step(Step::Write, &self.path)?;
        self.handle.set_len(len)
    }

    /// Whether this new file already equals `original` in the metadata that [`File::copy_metadata`] cannot copy.
    pub(crate) fn has_same_uncopied_metadata(&self, original: &Self) -> io::Result<bool> {
        step(Step::Look, &self.path)?;
        platform::has_same_uncopied_metadata(&original.handle, &self.handle)
    }

    /// Gives this file the owner, attributes, ACL and mode of `original`, and its creation time where that can be set.
    pub(crate) fn copy_metadata(&self, original: &Self, status: &Status) -> io::Result<()> {
        step(Step::SetMetadata, &self.path)?;
        platform::copy_metadata(&original.handle, status.access, &self.handle)
    }

    /// Sets the mode again if writing cleared a part of it.
    pub(crate) fn keep_mode(&self, status: &Status) -> io::Result<()> {
        step(Step::SetMetadata, &self.path)?;
        platform::set_mode(&self.handle, status.access)
    }

    /// Makes the content durable, where the file system has a way to.
    pub(crate) fn sync(&self) -> io::Result<()> {
        default_if_unsupported(step(Step::Sync, &self.path).and_then(|()| platform::sync(&self.handle)))
    }

    /// Lets the disk get to work on a sync that is to come, where the system has a way to. Only that sync reports errors.
    pub(crate) fn start_sync(&self) {
        #[cfg(target_os = "linux")]
        if let Err(error) = surefile_linux::start_writeback(&self.handle) {
            tracing::debug!(path = ?self.path, %error, "could not start a sync early");
        }
    }

    /// Syncs the files side by side, which lets the file system join them into a few commits. An error comes with the
    /// position of its file.
    pub(crate) fn sync_together(files: &[Self]) -> Result<(), (usize, io::Error)> {
        if let [only] = files {
            return only.sync().map_err(|error| (0, error));
        }
        std::thread::scope(|scope| {
            let running = Vec::from_iter(files.iter().map(|file| {
                let thread = std::thread::Builder::new().name("surefile sync".into());
                step(Step::Sync, &file.path)
                    .map(|()| thread.spawn_scoped(scope, || platform::sync(&file.handle)))
            }));
            for (position, (file, started)) in files.iter().zip(running).enumerate() {
                let synced = started.and_then(|thread| match thread {
                    Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                    // The process may be at its limit of threads.
                    Err(_) => platform::sync(&file.handle),
                });
                default_if_unsupported(synced).map_err(|error| (position, error))?;
            }
            Ok(())
        })
    }

    /// For a file that is about to be deleted. It stays open until the result is dropped. See [`BackgroundClose::new`].
    pub(crate) fn into_background_close(self) -> Option<BackgroundClose> {
        BackgroundClose::new(self.handle)
    }

    /// Takes the kernel's lock on the file, if it is free. It lasts until the file is dropped.
    pub(crate) fn try_lock(&self) -> io::Result<bool> {
        step(Step::Lock, &self.path)?;
        is_taken(self.handle.try_lock())
    }

    /// Takes a shared lock, unless someone holds the exclusive one.
    pub(crate) fn try_lock_shared(&self) -> io::Result<bool> {
        step(Step::Lock, &self.path)?;
        is_taken(self.handle.try_lock_shared())
    }

    /// Appends with a single write, so that the output of two processes does not mix. The file must be in append mode.
    pub(super) fn append(&self, bytes: &[u8]) -> io::Result<()> {
        platform::check_size_limit(self.status()?.len + bytes.len() as u64)?;
        step(Step::Write, &self.path)?;
        (&self.handle).write_all(bytes)
    }
}

fn is_taken(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
