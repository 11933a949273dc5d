//! An open directory on Windows.
//!
//! Win32 names files by whole paths. So a directory is kept open without `FILE_SHARE_DELETE`, and nobody can
//! rename it or put a link in its place until the handle is dropped. That includes this process, which must drop
//! its handles before it removes a directory. The paths are verbatim (`\\?\`), so that Windows rewrites no name.
//! cap-std works the same way, but drops the server's name from a UNC path.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::windows::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{attributes, file_status, is_forbidden, kind_of};
use crate::disk::{Kind, Metadata, OpenMode, Status, Unrestored, windows_names};

const FILE_SHARE_READ: u32 = 0x1;
const FILE_SHARE_WRITE: u32 = 0x2;
const FILE_SHARE_DELETE: u32 = 0x4;
const FILE_ATTRIBUTE_REPARSE_POINT: u32 = 0x400;
const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
/// Lets a directory be opened.
const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
const FILE_WRITE_DATA: u32 = 0x2;
const FILE_READ_ATTRIBUTES: u32 = 0x80;
const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
const DELETE: u32 = 0x0001_0000;

const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_LOCK_VIOLATION: i32 = 33;
const ERROR_USER_MAPPED_FILE: i32 = 1224;

#[derive(Debug)]
pub(in crate::disk) struct Handle {
    dir: File,
    path: PathBuf,
}

impl Handle {
    pub(in crate::disk) fn at(path: &Path) -> io::Result<Self> {
        Self::open_path(windows_names::verbatim(&std::path::absolute(path)?), 0)
    }

    pub(in crate::disk) fn own_status(&self) -> io::Result<Status> {
        file_status(&self.dir)
    }

    pub(in crate::disk) fn status(&self, name: &OsStr) -> io::Result<Status> {
        file_status(&self.open_entry(name, 0)?)
    }

    /// The long name for a short one, such as `.git` for `GIT~1`, and in its own letter case.
    pub(in crate::disk) fn stored_name(&self, name: &OsStr) -> io::Result<OsString> {
        // A name such as `notes.` was found exactly as it is written, but its final path may lack the dot.
        if windows_names::path_problem(&name.to_string_lossy()).is_some() {
            return Ok(name.into());
        }
        match surefile_windows::final_path(&self.open_entry(name, 0)?) {
            // A volume that is mounted on a directory has no name of its own.
            Ok(path) => Ok(path.file_name().unwrap_or(name).into()),
            // Some drivers cannot report the name. That is harmless unless this may be a short name.
            Err(_) if !name.as_encoded_bytes().contains(&b'~') => Ok(name.into()),
            Err(error) => Err(error),
        }
    }

    pub(in crate::disk) fn link_target(&self, name: &OsStr) -> io::Result<PathBuf> {
        fs::read_link(self.path_of(name)?).map(|target| windows_names::without_verbatim_prefix(&target))
    }

    pub(in crate::disk) fn kinds(&self) -> io::Result<Vec<(OsString, Kind)>> {
        let described = |entry: fs::DirEntry| Ok((entry.file_name(), kind_of(entry.file_type()?)));
        fs::read_dir(&self.path)?.map(|entry| described(entry?)).collect()
    }

    pub(in crate::disk) fn times(&self, name: Option<&OsStr>) -> io::Result<[Option<SystemTime>; 2]> {
        let metadata =
            name.map_or_else(|| self.dir.metadata(), |name| self.open_entry(name, 0)?.metadata())?;
        Ok([metadata.created().ok(), metadata.accessed().ok()])
    }

    pub(in crate::disk) fn may_write(&self, name: &OsStr) -> bool {
        // The write itself will report any other error.
        !self.open_entry(name, FILE_WRITE_DATA).is_err_and(|error| {
            matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
        })
    }

    pub(in crate::disk) fn open_dir(&self, name: &OsStr) -> io::Result<Self> {
        Self::open_path(self.path_of(name)?, FILE_FLAG_OPEN_REPARSE_POINT)
    }

    pub(in crate::disk) fn open(&self, name: &OsStr, mode: OpenMode) -> io::Result<File> {
        let path = self.path_of(name)?;
        let mut options = OpenOptions::new();
        match mode {
            OpenMode::Read => options.read(true),
            OpenMode::Update => options.read(true).write(true),
            OpenMode::Append => options.append(true),
            OpenMode::CreateNew(_) => options.write(true).create_new(true),
            OpenMode::OpenOrCreate => options.write(true).create(true).truncate(false),
        };
        let file = options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(&path).map_err(mark_if_held)?;
        if file.metadata()?.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT == 0 {
            return Ok(file);
        }
        // The content of a file in a cloud drive, or of a deduplicated one, comes through its reparse point.
        let status = file_status(&file)?;
        if status.kind == Kind::File {
            let followed = options.create(false).custom_flags(0).open(&path).map_err(mark_if_held)?;
            if file_status(&followed)?.identity == status.identity {
                return Ok(followed);
            }
        }
        Err(io::Error::other("it is no longer a regular file"))
    }

    pub(in crate::disk) fn metadata(&self, name: &OsStr) -> io::Result<Metadata> {
        attributes::read_metadata(&self.open_entry(name, 0)?)
    }

    /// A mapped drive has been resolved to its share by now.
    pub(in crate::disk) fn is_on_network(&self) -> bool {
        windows_names::is_remote(&windows_names::without_verbatim_prefix(&self.path))
    }

    pub(in crate::disk) fn create_dir(
        &self,
        name: &OsStr,
        _mode: Option<u32>,
        metadata: Option<&Metadata>,
    ) -> io::Result<Unrestored> {
        fs::create_dir(self.path_of(name)?)?;
        if let Some(metadata) = metadata {
            attributes::restore(&self.open_entry(name, FILE_WRITE_ATTRIBUTES)?, metadata)?;
        }
        Ok(Unrestored::default())
    }

    /// Windows has separate links to files and to directories. Making either needs Developer Mode or an administrator.
    pub(in crate::disk) fn create_link(
        &self,
        name: &OsStr,
        target: &Path,
        _metadata: Option<&Metadata>,
    ) -> io::Result<Unrestored> {
        let is_dir = !windows_names::is_remote(target)
            && fs::symlink_metadata(self.path.join(target))
                .is_ok_and(|found| found.is_dir() || found.file_type().is_symlink_dir());
        if is_dir {
            std::os::windows::fs::symlink_dir(target, self.path_of(name)?)?;
        } else {
            std::os::windows::fs::symlink_file(target, self.path_of(name)?)?;
        }
        Ok(Unrestored::default())
    }

    pub(in crate::disk) fn hard_link(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        fs::hard_link(self.path_of(from)?, self.path_of(to)?)
    }

    pub(in crate::disk) fn remove(&self, name: &OsStr) -> io::Result<()> {
        let path = self.path_of(name)?;
        if fs::symlink_metadata(&path)?.file_type().is_symlink_dir() {
            return self.remove_dir(name);
        }
        self.remove_even_if_read_only(name, || fs::remove_file(&path))
    }

    pub(in crate::disk) fn remove_dir(&self, name: &OsStr) -> io::Result<()> {
        self.remove_even_if_read_only(name, || fs::remove_dir(self.path_of(name)?))
    }

    /// `ReplaceFile` comes close, but leaves a moment in which there is no file.
    pub(in crate::disk) fn exchange(&self, _: &OsStr, _: &OsStr) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(in crate::disk) fn rename(&self, from: &OsStr, other: &Self, to: &OsStr) -> io::Result<()> {
        fs::rename(self.path_of(from)?, other.path_of(to)?).map_err(|error| {
            // A target that another program holds gives "access denied" too. Opening it tells the two apart.
            let held =
                other.open_entry(to, DELETE).err().filter(|why| why.kind() == io::ErrorKind::WouldBlock);
            held.filter(|_| is_forbidden(&error)).unwrap_or_else(|| mark_if_held(error))
        })
    }

    pub(in crate::disk) fn move_no_replace(&self, from: &OsStr, other: &Self, to: &OsStr) -> io::Result<()> {
        surefile_windows::move_no_replace(&self.path_of(from)?, &other.path_of(to)?).map_err(|error| {
            // Windows also denies access to a directory that this user may move, if anything in it is open.
            let is_movable_dir = || self.open_entry(from, DELETE)?.metadata().map(|found| found.is_dir());
            if error.kind() == io::ErrorKind::PermissionDenied && is_movable_dir().unwrap_or(false) {
                let cause = "another program has a file in it open, or the destination is not writable";
                return io::Error::new(io::ErrorKind::WouldBlock, cause);
            }
            mark_if_held(error)
        })
    }

    pub(in crate::disk) fn sync(&self) -> io::Result<()> {
        let writable =
            OpenOptions::new().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(&self.path);
        match writable.and_then(|dir| dir.sync_all()).map_err(mark_if_held) {
            // Flushing takes more rights than changing a name does.
            Err(error) if is_forbidden(&error) => Err(io::ErrorKind::Unsupported.into()),
            other => other,
        }
    }

    /// Unix lets a read-only entry be deleted. Windows may refuse, so the attribute is cleared for a second attempt.
    fn remove_even_if_read_only(&self, name: &OsStr, remove: impl Fn() -> io::Result<()>) -> io::Result<()> {
        let denied = match remove() {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => error,
            other => return other.map_err(mark_if_held),
        };
        let entry = self.open_entry(name, FILE_WRITE_ATTRIBUTES)?;
        if !entry.metadata()?.permissions().readonly() {
            return Err(denied);
        }
        attributes::set_read_only(&entry, false)?;
        let removed = remove().map_err(mark_if_held);
        // The entry may still be there, or the file may have other names.
        if let Err(error) = attributes::set_read_only(&entry, true) {
            tracing::debug!(%error, ?name, "could not set the read-only attribute again");
        }
        removed
    }

    fn open_path(path: PathBuf, flags: u32) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        options
            .read(true)
            .share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags);
        let dir = options.open(&path).map_err(mark_if_held)?;
        match kind_of(dir.metadata()?.file_type()) {
            Kind::Directory => Ok(Self { dir, path }),
            _ => Err(io::ErrorKind::NotADirectory.into()),
        }
    }

    /// Opens an entry of any kind, without following a link. With no `rights`, this works even if a program holds it.
    fn open_entry(&self, name: &OsStr, rights: u32) -> io::Result<File> {
        let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
        OpenOptions::new()
            .access_mode(rights | FILE_READ_ATTRIBUTES)
            .custom_flags(flags)
            .open(self.path_of(name)?)
            .map_err(mark_if_held)
    }

    /// Even in a verbatim path, a colon leads to a stream.
    fn path_of(&self, name: &OsStr) -> io::Result<PathBuf> {
        if name.as_encoded_bytes().iter().any(|byte| b":\\/".contains(byte)) || name == ".." {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        Ok(self.path.join(name))
    }
}

/// Whether any program has the file open for writing, which makes an open that does not share writing fail.
///
/// Programs in Node.js, Rust and some other languages let their files be renamed over, and would then write to a file
/// that has no name.
pub(in crate::disk) fn has_writer(_: &File, path: &Path) -> bool {
    let mut options = OpenOptions::new();
    options.read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
    let opened = options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(crate::disk::literal(path));
    opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
}

/// Gives the kind `WouldBlock` to the errors that end once another program closes the file, so that they are retried.
fn mark_if_held(error: io::Error) -> io::Error {
    match error.raw_os_error() {
        Some(ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION | ERROR_USER_MAPPED_FILE) => {
            io::Error::new(io::ErrorKind::WouldBlock, "another program has it open")
        }
        _ => error,
    }
}
