//! What differs on macOS: ACLs, file flags, the creation time, swapping names, and the letter case of a name.

use std::ffi::{OsStr, OsString};
use std::fs::{File, FileTimes};
use std::io;
use std::os::fd::AsFd;
use std::os::macos::fs::{FileTimesExt, MetadataExt};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::SystemTime;

use rustix::fs::{Mode, OFlags};

use crate::base::names::folded;
use crate::disk::default_if_unsupported;

/// `UF_NODUMP` and `UF_HIDDEN`. The other flags either forbid a write or are managed by the system.
const USER_FLAGS: u32 = 0x1 | 0x8000;

/// Whether two files have the same ACL and flags. Neither is an extended attribute here, so neither is copied.
pub(super) fn has_same_acl_and_flags(original: &File, file: &File) -> io::Result<bool> {
    let flags = |file: &File| file.metadata().map(|metadata| metadata.st_flags() & USER_FLAGS);
    Ok(flags(original)? == flags(file)? && read_acl(original)? == read_acl(file)?)
}

/// The ACL as text. `None` if the file has none, or its volume has no ACLs.
pub(super) fn read_acl(file: &File) -> io::Result<Option<String>> {
    // `exacl` drops the error number, so its `ENOTSUP` could not be told from a real failure.
    if !default_if_unsupported(surefile_macos::has_acl(file))? {
        return Ok(None);
    }
    let entries = exacl::getfacl(path_of(file)?, None)?;
    if entries.is_empty() { Ok(None) } else { exacl::to_string(&entries).map(Some) }
}

pub(super) fn set_acl(file: &File, acl: &str) -> io::Result<()> {
    // On a volume with no ACLs, this fails with an error that callers can recognize.
    surefile_macos::has_acl(file)?;
    exacl::setfacl(&[path_of(file)?], &exacl::from_str(acl)?, None)
}

/// Sets the creation time. A volume that cannot store one is no reason to fail a save.
pub(super) fn set_creation_time(file: &File, created: SystemTime) {
    if let Err(error) = file.set_times(FileTimes::new().set_created(created)) {
        tracing::debug!(%error, "could not keep a file's creation time");
    }
}

/// Fails as "unsupported" unless the volume declares that it can swap two names.
///
/// The swap cannot simply be tried. The FAT driver is reported to do a plain rename, which destroys one of the files.
pub(super) fn require_swap_support(dir: impl AsFd) -> io::Result<()> {
    let can_swap = surefile_macos::volume_can_swap(dir)
        .inspect_err(|error| tracing::debug!(%error, "could not read a volume's capabilities"));
    if can_swap.unwrap_or(false) { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}

/// The name as the disk stores it.
pub(super) fn stored_name(dir: impl AsFd, name: &OsStr) -> Option<OsString> {
    let flags = OFlags::RDONLY | OFlags::SYMLINK | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let path = rustix::fs::openat(dir, name, flags, Mode::empty()).map_err(io::Error::from).and_then(path_of);
    let path =
        path.inspect_err(|error| tracing::debug!(%error, ?name, "could not read a stored name")).ok()?;
    // For a hard link, the system may give any of its names.
    path.file_name().filter(|own| folded(own.as_ref()) == folded(name.as_ref())).map(OsString::from)
}

fn path_of(file: impl AsFd) -> io::Result<PathBuf> {
    Ok(OsString::from_vec(rustix::fs::getpath(file)?.into_bytes()).into())
}
