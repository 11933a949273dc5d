//! The disk operations of Linux and macOS.

mod handle;
#[cfg(target_os = "macos")]
mod macos;
mod network;
mod restore;
#[cfg(target_os = "linux")]
mod writers;

use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt as _, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cap_std::fs::{FileTypeExt, Metadata, MetadataExt};
pub(super) use handle::Handle;
pub(super) use restore::restore_metadata;
use rustix::io::Errno;
#[cfg(target_os = "linux")]
pub(super) use writers::non_appending_writer;
use xattr::FileExt;

use super::{Kind, Status, default_if_unsupported};

/// The kernel derives these from a file's content or its writer, so the old file's would be wrong for the new.
const DERIVED_ATTRIBUTES: [&str; 3] = ["security.ima", "security.evm", "com.apple.provenance"];

/// A file's mode, owner and group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileAccess {
    mode: u32,
    owner: u32,
    group: u32,
}

impl FileAccess {
    pub(crate) fn mode(self) -> u32 {
        self.mode
    }

    /// Whether someone has marked the file read-only. surefile respects that even when it runs as root.
    pub(crate) fn is_read_only(self) -> bool {
        self.mode & 0o222 == 0
    }
}

/// Whether the file system has no such operation.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    // EINVAL: Linux, for a rename flag or a sync that the file system lacks. ENOSYS: old kernels and FUSE.
    // ENOTSUP and EOPNOTSUPP are different numbers on macOS.
    error.kind() == io::ErrorKind::Unsupported
        || Errno::from_io_error(error).is_some_and(|errno| {
            [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP].contains(&errno)
        })
}

/// Whether the system forbids an operation, as opposed to having failed at it.
pub(crate) fn is_forbidden(error: &io::Error) -> bool {
    use io::ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    // EBUSY and EXDEV: renaming over a bind mount. EROFS: such a mount within a read-only directory.
    matches!(error.kind(), PermissionDenied | ResourceBusy | CrossesDevices | ReadOnlyFilesystem)
}

pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// An id that changes when another file takes this path. `None` if nothing is there.
pub(crate) fn file_id(path: &Path) -> Option<(u64, u64)> {
    std::fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Like [`file_id`], but `None` for an empty file too.
pub(crate) fn file_id_unless_empty(path: &Path) -> Option<(u64, u64)> {
    let metadata = std::fs::metadata(path).ok()?;
    (metadata.len() > 0).then(|| (metadata.dev(), metadata.ino()))
}

/// Only Linux can tell, and only on a local disk. NFS and SMB refuse a lease for other reasons too.
#[cfg(target_os = "linux")]
pub(super) fn has_writer(file: &File, _: &Path) -> bool {
    surefile_linux::probe_read_lease(file).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
        && !network::is_on_network(file)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn has_writer(_: &File, _: &Path) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub(super) fn non_appending_writer(_: &Path) -> Option<u32> {
    None
}

/// Whether the file would be gone at once if it were deleted, although it is open.
pub(super) fn vanishes_while_open(file: &File) -> bool {
    !network::is_on_network(file)
}

pub(super) fn file_status(file: &File) -> io::Result<Status> {
    Ok(status(&Metadata::from_file(file)?))
}

/// The `ctime`. Unlike the modification time, no program can set it back.
pub(super) fn change_time(file: &File) -> io::Result<Option<Duration>> {
    let metadata = file.metadata()?;
    Ok(u64::try_from(metadata.ctime()).ok().map(|whole| Duration::new(whole, metadata.ctime_nsec() as u32)))
}

fn status(metadata: &Metadata) -> Status {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Directory,
        kind if kind.is_symlink() => Kind::Symlink,
        kind if kind.is_fifo() => Kind::Special("a named pipe"),
        kind if kind.is_socket() => Kind::Special("a socket"),
        _ => Kind::Special("a device"),
    };
    Status {
        kind,
        len: metadata.len(),
        modified: metadata.modified().ok().map(cap_std::time::SystemTime::into_std),
        identity: (metadata.dev(), metadata.ino()),
        links: metadata.nlink(),
        access: FileAccess { mode: metadata.mode() & 0o7777, owner: metadata.uid(), group: metadata.gid() },
    }
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}

pub(super) fn create_private_dirs(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Restores a mode when the old owner is unknown. Set-user-id is left off, since the owner may have changed.
pub(super) fn restore_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode & !0o4000))
}

pub(super) fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On macOS `sync_all` is `F_FULLFSYNC`, which network shares do not support.
        Err(error) if cfg!(target_os = "macos") && is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        other => other,
    }
}

/// How many files this process may have open.
pub(super) fn open_file_limit() -> u64 {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// A write past the file-size limit raises SIGXFSZ, which kills the process. A library must not handle its host's
/// signals, so it checks first.
pub(super) fn check_size_limit(end: u64) -> io::Result<()> {
    match rustix::process::getrlimit(rustix::process::Resource::Fsize).current {
        Some(limit) if end > limit => Err(Errno::FBIG.into()),
        _ => Ok(()),
    }
}

/// On Linux, [`copy_metadata`] copies everything.
#[cfg(not(target_os = "macos"))]
pub(super) fn has_same_uncopied_metadata(_original: &File, _file: &File) -> io::Result<bool> {
    Ok(true)
}

#[cfg(target_os = "macos")]
pub(super) fn has_same_uncopied_metadata(original: &File, file: &File) -> io::Result<bool> {
    macos::has_same_acl_and_flags(original, file)
}

/// The order matters: a new owner clears capabilities and the set-id bits, and an ACL rewrites the mode.
pub(super) fn copy_metadata(original: &File, access: FileAccess, file: &File) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    macos::set_creation_time(file, original.metadata()?.created()?);
    let now = file.metadata()?;
    if (now.uid(), now.gid()) != (access.owner, access.group) {
        std::os::unix::fs::fchown(file, Some(access.owner), Some(access.group))?;
    }
    let wanted = attribute_names(original)?;
    // The new file may have more than the original, such as an ACL that it inherited from its directory.
    for extra in attribute_names(file)?.iter().filter(|name| !wanted.contains(name)) {
        file.remove_xattr(extra)?;
    }
    for name in &wanted {
        // Skip a value that is already right, since this user may not be allowed to set a security label.
        if let Some(value) = original.get_xattr(name)?
            && file.get_xattr(name)?.as_ref() != Some(&value)
        {
            file.set_xattr(name, &value)?;
        }
    }
    set_mode(file, access)
}

pub(super) fn set_mode(file: &File, access: FileAccess) -> io::Result<()> {
    let is_right = || Ok::<_, io::Error>(file.metadata()?.mode() & 0o7777 == access.mode);
    if is_right()? {
        return Ok(());
    }
    file.set_permissions(Permissions::from_mode(access.mode))?;
    // Linux silently drops set-group-id for a group that the caller is not in.
    if is_right()? { Ok(()) } else { Err(Errno::PERM.into()) }
}

fn attribute_names(file: &File) -> io::Result<Vec<OsString>> {
    let is_copied = |name: &OsString| !DERIVED_ATTRIBUTES.iter().any(|derived| name == derived);
    default_if_unsupported(file.list_xattr().map(|names| names.filter(is_copied).collect()))
}
