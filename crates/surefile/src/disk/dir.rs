//! An open directory, and the operations on its entries.

use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::dir_handle::DirHandle;
use super::platform::{self, Handle};
use super::{
    File, Kind, Metadata, OpenMode, Status, Step, Unrestored, default_if_unsupported, if_exists,
    is_forbidden, is_unsupported, step, with_retries,
};

/// A directory that was opened earlier. Operations reach that same directory or fail, whatever its path leads to now.
#[derive(Clone, Debug)]
pub(crate) struct Dir {
    handle: DirHandle,
    path: PathBuf,
}

/// Who may read a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Visibility {
    /// Only its owner.
    Private,
    /// Whoever the umask and the directory's default ACL allow.
    Usual,
}

impl Dir {
    /// Opens a directory by its whole path: a root, or part of the state directory.
    pub(crate) fn at(path: &Path) -> io::Result<Self> {
        step(Step::Open, path)?;
        let handle = with_retries(|| Handle::at(path))?;
        Ok(Self { handle: DirHandle::top(handle)?, path: path.into() })
    }

    /// Opens a directory, first making it and its parents for this user alone if it is missing.
    pub(crate) fn private_at(path: &Path) -> io::Result<Self> {
        if let Some(dir) = if_exists(Self::at(path))? {
            return Ok(dir);
        }
        let missing = path.ancestors().take_while(|dir| !dir.is_dir()).count();
        step(Step::CreateDir, path)?;
        platform::create_private_dirs(path)?;
        // Sync the parents, or a power cut could lose the new directory. This user may not be allowed to open them.
        match path.ancestors().skip(1).take(missing).try_for_each(|parent| Self::at(parent)?.sync()) {
            Err(error) if !is_forbidden(&error) => return Err(error),
            _ => {}
        }
        Self::at(path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn own_status(&self) -> io::Result<Status> {
        step(Step::Look, &self.path)?;
        self.handle()?.own_status()
    }

    /// The device and inode numbers. Unlike [`Dir::own_status`], this never needs the directory to be at its path.
    pub(crate) fn identity(&self) -> io::Result<(u64, u64)> {
        step(Step::Look, &self.path)?;
        self.handle.identity()
    }

    /// The status of an entry, or `None` if it does not exist.
    pub(crate) fn status(&self, name: &OsStr) -> io::Result<Option<Status>> {
        self.step(Step::Look, name)?;
        if_exists(self.handle().and_then(|handle| handle.status(name)))
    }

    /// The name as the disk stores it, where `name` may be in another letter case or a short name.
    pub(crate) fn stored_name(&self, name: &OsStr) -> io::Result<OsString> {
        Ok(if_exists(self.handle()?.stored_name(name))?.unwrap_or_else(|| name.into()))
    }

    pub(crate) fn link_target(&self, name: &OsStr) -> io::Result<PathBuf> {
        self.step(Step::Look, name)?;
        self.handle()?.link_target(name)
    }

    /// The name of each entry, and whether it is a directory.
    pub(crate) fn entries(&self) -> io::Result<Vec<(OsString, bool)>> {
        Ok(self.kinds()?.into_iter().map(|(name, kind)| (name, kind == Kind::Directory)).collect())
    }

    /// The name and kind of each entry.
    pub(crate) fn kinds(&self) -> io::Result<Vec<(OsString, Kind)>> {
        step(Step::Look, &self.path)?;
        self.handle()?.kinds()
    }

    /// The creation and access times of an entry, or of this directory if `name` is `None`.
    pub(crate) fn times(&self, name: Option<&OsStr>) -> io::Result<[Option<SystemTime>; 2]> {
        self.step(Step::Look, name.unwrap_or_default())?;
        self.handle()?.times(name)
    }

    /// What an undo needs to restore an entry, besides its content and mode. `None` if the entry is gone.
    pub(crate) fn metadata(&self, name: &OsStr) -> io::Result<Option<Metadata>> {
        self.step(Step::Look, name)?;
        if_exists(with_retries(|| self.handle()?.metadata(name)))
    }

    /// Whether other machines may share this directory's file system.
    pub(crate) fn is_on_network(&self) -> bool {
        self.handle().is_ok_and(|handle| handle.is_on_network())
    }

    /// Whether the system would let this process write the file.
    pub(crate) fn may_write(&self, name: &OsStr) -> io::Result<bool> {
        self.step(Step::Look, name)?;
        Ok(self.handle()?.may_write(name))
    }

    pub(crate) fn open_dir(&self, name: &OsStr) -> io::Result<Self> {
        let path = self.step(Step::Open, name)?;
        let handle = with_retries(|| self.handle()?.open_dir(name))?;
        Ok(Self { handle: self.handle.child(handle)?, path })
    }

    /// Opens a regular file for reading.
    pub(crate) fn open(&self, name: &OsStr) -> io::Result<(File, Status)> {
        require_regular(self.open_with(Step::Open, name, OpenMode::Read)?)
    }

    /// Opens a regular file for reading and writing, and truncates nothing.
    pub(crate) fn open_writable(&self, name: &OsStr) -> io::Result<(File, Status)> {
        require_regular(self.open_with(Step::Open, name, OpenMode::Update)?)
    }

    /// The content of a regular file, or `None` if it is missing. A file longer than `max_len` is an error.
    pub(crate) fn read(&self, name: &OsStr, max_len: u64) -> io::Result<Option<Vec<u8>>> {
        let Some((file, status)) = if_exists(self.open(name))? else { return Ok(None) };
        file.read_all(status.len, max_len)?.ok_or(io::ErrorKind::FileTooLarge.into()).map(Some)
    }

    /// Creates a file that must not exist yet.
    pub(crate) fn create(&self, name: &OsStr, visibility: Visibility) -> io::Result<File> {
        self.open_with(Step::Create, name, OpenMode::CreateNew(visibility))
    }

    /// Opens a private file, creating it if need be.
    pub(crate) fn open_or_create(&self, name: &OsStr) -> io::Result<File> {
        self.open_with(Step::Create, name, OpenMode::OpenOrCreate)
    }

    /// Adds to the end of a regular file that exists.
    pub(crate) fn append(&self, name: &OsStr, bytes: &[u8]) -> io::Result<()> {
        require_regular(self.open_with(Step::Open, name, OpenMode::Append)?)?.0.append(bytes)
    }

    /// Makes a directory, unless someone else just did, and opens it.
    pub(crate) fn create_dir(&self, name: &OsStr) -> io::Result<Self> {
        self.step(Step::CreateDir, name)?;
        match self.handle()?.create_dir(name, None, None) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => self.open_dir(name),
        }
    }

    /// Removes a file, if it is there.
    pub(crate) fn remove(&self, name: &OsStr) -> io::Result<()> {
        self.step(Step::Remove, name)?;
        if_exists(with_retries(|| self.handle()?.remove(name))).map(drop)
    }

    /// Removes a directory, if it is there and empty.
    pub(crate) fn remove_dir_if_empty(&self, name: &OsStr) -> io::Result<()> {
        self.step(Step::Remove, name)?;
        match if_exists(with_retries(|| self.handle()?.remove_dir(name))) {
            // POSIX allows either error for a directory with something in it.
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::DirectoryNotEmpty | io::ErrorKind::AlreadyExists
                ) =>
            {
                Ok(())
            }
            other => other.map(drop),
        }
    }

    /// Swaps a temporary file with a user's file atomically. Not every file system can: see [`is_unsupported`].
    pub(crate) fn exchange(&self, temp: &OsStr, name: &OsStr) -> io::Result<()> {
        self.step(Step::Exchange, name)?;
        self.handle()?.exchange(temp, name)
    }

    /// Renames, replacing whatever is there.
    pub(crate) fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        with_retries(|| self.rename_without_retry(from, to))
    }

    /// Like [`Dir::rename`], but with no retries. It is for a caller that checks the target again before each attempt.
    pub(crate) fn rename_without_retry(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        self.step(Step::Rename, to)?;
        self.handle()?.rename(from, &*self.handle()?, to)
    }

    /// Renames a file, and fails if the new name exists. The old name may remain, so remove it afterwards.
    pub(crate) fn rename_to_new(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        match self
            .step(Step::Rename, to)
            .and_then(|_| with_retries(|| self.handle()?.move_no_replace(from, &*self.handle()?, to)))
        {
            // NFS has no such rename, but making a hard link also fails if the name exists.
            Err(error) if is_unsupported(&error) => {}
            other => return other,
        }
        match self.handle()?.hard_link(from, to) {
            // FAT has no hard links either. All that is left is to check first.
            Err(error) if is_unsupported(&error) || error.kind() == io::ErrorKind::PermissionDenied => {}
            other => return other,
        }
        match self.status(to)? {
            Some(_) => Err(io::ErrorKind::AlreadyExists.into()),
            None => self.rename(from, to),
        }
    }

    /// Moves an entry of any kind, and fails if the new name exists.
    pub(crate) fn move_to(&self, from: &OsStr, other: &Self, to: &OsStr) -> io::Result<()> {
        match other
            .step(Step::Rename, to)
            .and_then(|_| with_retries(|| self.handle()?.move_no_replace(from, &*other.handle()?, to)))
        {
            // A directory cannot have a hard link, so all that is left is to check first.
            Err(error) if is_unsupported(&error) => match other.status(to)? {
                Some(_) => Err(io::ErrorKind::AlreadyExists.into()),
                None => self.handle()?.rename(from, &*other.handle()?, to),
            },
            moved => moved,
        }
    }

    /// Makes a directory that must not exist yet. With no mode it gets the usual one.
    pub(crate) fn create_dir_with_mode(
        &self,
        name: &OsStr,
        mode: Option<u32>,
        metadata: Option<&Metadata>,
    ) -> io::Result<Unrestored> {
        self.step(Step::CreateDir, name)?;
        self.handle()?.create_dir(name, mode, metadata)
    }

    pub(crate) fn remove_dir(&self, name: &OsStr) -> io::Result<()> {
        self.step(Step::Remove, name)?;
        with_retries(|| self.handle()?.remove_dir(name))
    }

    pub(crate) fn create_link(
        &self,
        name: &OsStr,
        target: &Path,
        metadata: Option<&Metadata>,
    ) -> io::Result<Unrestored> {
        self.step(Step::Create, name)?;
        self.handle()?.create_link(name, target, metadata)
    }

    /// Makes the names in the directory durable, where the file system has a way to.
    pub(crate) fn sync(&self) -> io::Result<()> {
        default_if_unsupported(step(Step::SyncDir, &self.path).and_then(|()| self.handle()?.sync()))
    }

    fn handle(&self) -> io::Result<impl Deref<Target = Handle>> {
        self.handle.get(&self.path)
    }

    fn open_with(&self, kind: Step, name: &OsStr, mode: OpenMode) -> io::Result<File> {
        let path = self.step(kind, name)?;
        Ok(File::new(with_retries(|| self.handle()?.open(name, mode))?, path))
    }

    fn step(&self, kind: Step, name: &OsStr) -> io::Result<PathBuf> {
        let path = self.path.join(name);
        step(kind, &path)?;
        Ok(path)
    }
}

fn require_regular(file: File) -> io::Result<(File, Status)> {
    let status = file.status()?;
    match status.kind {
        Kind::File => Ok((file, status)),
        _ => Err(io::Error::other("it is no longer a regular file")),
    }
}
