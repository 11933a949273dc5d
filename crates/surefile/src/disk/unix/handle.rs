//! A directory's descriptor. Every name is looked up relative to it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, DirEntry, OpenOptions, OpenOptionsExt};
use rustix::fs::{AtFlags, Gid, Mode, OFlags, RenameFlags, Uid};
use rustix::io::Errno;

use super::restore::{is_allowed, read_metadata};
use super::{network, restore_metadata, restore_mode, status};
use crate::disk::{Kind, Metadata, OpenMode, Status, Unrestored, Visibility};

#[derive(Debug)]
pub(in crate::disk) struct Handle(Dir);

impl Handle {
    pub(in crate::disk) fn at(path: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(path, cap_std::ambient_authority()).map(Self)
    }

    pub(in crate::disk) fn own_status(&self) -> io::Result<Status> {
        Ok(status(&self.0.dir_metadata()?))
    }

    pub(in crate::disk) fn status(&self, name: &OsStr) -> io::Result<Status> {
        Ok(status(&self.0.symlink_metadata(name)?))
    }

    /// Only macOS reports the stored name. On Linux, a file system that ignores case is rare.
    pub(in crate::disk) fn stored_name(&self, name: &OsStr) -> io::Result<OsString> {
        #[cfg(target_os = "macos")]
        if let Some(spelled) = super::macos::stored_name(&self.0, name) {
            return Ok(spelled);
        }
        Ok(name.into())
    }

    pub(in crate::disk) fn link_target(&self, name: &OsStr) -> io::Result<PathBuf> {
        self.0.read_link_contents(name)
    }

    pub(in crate::disk) fn kinds(&self) -> io::Result<Vec<(OsString, Kind)>> {
        let described = |entry: DirEntry| {
            let kind = match entry.file_type() {
                Ok(kind) if kind.is_file() => Kind::File,
                Ok(kind) if kind.is_dir() => Kind::Directory,
                Ok(kind) if kind.is_symlink() => Kind::Symlink,
                // Some file systems leave the kind out of a listing, so it takes a `stat`.
                _ => entry.metadata().map_or(Kind::Special("gone"), |found| status(&found).kind),
            };
            (entry.file_name(), kind)
        };
        self.0.entries()?.map(|entry| entry.map(described)).collect()
    }

    pub(in crate::disk) fn times(&self, name: Option<&OsStr>) -> io::Result<[Option<SystemTime>; 2]> {
        let metadata = name.map_or_else(|| self.0.dir_metadata(), |name| self.0.symlink_metadata(name))?;
        Ok([metadata.created(), metadata.accessed()]
            .map(|time| time.ok().map(cap_std::time::SystemTime::into_std)))
    }

    pub(in crate::disk) fn metadata(&self, name: &OsStr) -> io::Result<Metadata> {
        let Status { kind, access, .. } = self.status(name)?;
        match kind {
            Kind::File => read_metadata(&self.open(name, OpenMode::Read)?),
            Kind::Directory => read_metadata(&self.open_dir_for_reading(name)?),
            Kind::Symlink | Kind::Special(_) => {
                Ok(Metadata { owner: access.owner, group: access.group, ..Metadata::default() })
            }
        }
    }

    pub(in crate::disk) fn is_on_network(&self) -> bool {
        network::is_on_network(&self.0)
    }

    pub(in crate::disk) fn may_write(&self, name: &OsStr) -> bool {
        // The write itself will report any other error.
        let answer = rustix::fs::accessat(&self.0, name, rustix::fs::Access::WRITE_OK, AtFlags::EACCESS);
        !matches!(answer, Err(Errno::ACCESS | Errno::PERM | Errno::ROFS))
    }

    pub(in crate::disk) fn open_dir(&self, name: &OsStr) -> io::Result<Self> {
        self.0.open_dir_nofollow(name).map(Self)
    }

    pub(in crate::disk) fn open(&self, name: &OsStr, mode: OpenMode) -> io::Result<File> {
        let mut options = OpenOptions::new();
        match mode {
            OpenMode::Read => options.read(true),
            OpenMode::Update => options.read(true).write(true),
            OpenMode::Append => options.append(true),
            OpenMode::CreateNew(Visibility::Private) => options.write(true).create_new(true).mode(0o600),
            OpenMode::CreateNew(Visibility::Usual) => options.write(true).create_new(true).mode(0o666),
            OpenMode::OpenOrCreate => options.write(true).create(true).mode(0o600),
        };
        // Without `nonblock`, a FIFO put in a file's place would block the open forever.
        Ok(self.0.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?.into_std())
    }

    pub(in crate::disk) fn create_dir(
        &self,
        name: &OsStr,
        mode: Option<u32>,
        metadata: Option<&Metadata>,
    ) -> io::Result<Unrestored> {
        let Some(mode) = mode else { return self.0.create_dir(name).map(|()| Unrestored::default()) };
        rustix::fs::mkdirat(&self.0, name, Mode::RWXU)?;
        let dir = self.open_dir_for_reading(name)?;
        match metadata {
            Some(metadata) => restore_metadata(&dir, metadata, mode),
            None => restore_mode(&dir, mode).map(|()| Unrestored::default()),
        }
    }

    pub(in crate::disk) fn create_link(
        &self,
        name: &OsStr,
        target: &Path,
        metadata: Option<&Metadata>,
    ) -> io::Result<Unrestored> {
        rustix::fs::symlinkat(target, &self.0, name)?;
        let Some(&Metadata { owner, group, .. }) = metadata else { return Ok(Unrestored::default()) };
        let chown = |owner, group| {
            let changed = rustix::fs::chownat(&self.0, name, owner, group, AtFlags::SYMLINK_NOFOLLOW);
            is_allowed(changed.map_err(Into::into))
        };
        let now = self.status(name)?.access;
        Ok(Unrestored {
            owner: now.owner != owner && !chown(Some(Uid::from_raw_unchecked(owner)), None)?,
            group: now.group != group && !chown(None, Some(Gid::from_raw_unchecked(group)))?,
            ..Unrestored::default()
        })
    }

    pub(in crate::disk) fn hard_link(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        self.0.hard_link(from, &self.0, to)
    }

    pub(in crate::disk) fn remove(&self, name: &OsStr) -> io::Result<()> {
        self.0.remove_file(name)
    }

    pub(in crate::disk) fn remove_dir(&self, name: &OsStr) -> io::Result<()> {
        self.0.remove_dir(name)
    }

    pub(in crate::disk) fn exchange(&self, temp: &OsStr, name: &OsStr) -> io::Result<()> {
        #[cfg(target_os = "macos")]
        super::macos::require_swap_support(&self.0)?;
        // The order matters to file watchers. inotify reports a move from the first name to the second, and then one
        // back. If `name` came second, it would seem to have appeared and gone, and an editor would not reload it.
        Ok(rustix::fs::renameat_with(&self.0, name, &self.0, temp, RenameFlags::EXCHANGE)?)
    }

    pub(in crate::disk) fn rename(&self, from: &OsStr, other: &Self, to: &OsStr) -> io::Result<()> {
        self.0.rename(from, &other.0, to)
    }

    pub(in crate::disk) fn move_no_replace(&self, from: &OsStr, other: &Self, to: &OsStr) -> io::Result<()> {
        Ok(rustix::fs::renameat_with(&self.0, from, &other.0, to, RenameFlags::NOREPLACE)?)
    }

    pub(in crate::disk) fn sync(&self) -> io::Result<()> {
        // On Linux the handle is an O_PATH one, which cannot be synced.
        super::sync(&self.open_dir_for_reading(".".as_ref())?)
    }

    fn open_dir_for_reading(&self, dir: &OsStr) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.0, dir, flags, Mode::empty())?.into())
    }
}
