//! What macOS keeps beside a file's mode and attributes, and the spelling of a name.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::macos::fs::MetadataExt;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use rustix::fs::{Mode, OFlags};

use super::is_unsupported;
use crate::base::names::folded;

/// `UF_NODUMP` and `UF_HIDDEN`. The other flags either forbid a write or are the system's own business.
const OWNERS_FLAGS: u32 = 0x1 | 0x8000;

/// An ACL is no extended attribute here, and neither it nor the flags can be set through a descriptor.
pub(super) fn is_alike(model: &File, file: &File) -> io::Result<bool> {
    let marks = |file: &File| {
        let acl = match exacl::getfacl(path_of(file)?, None) {
            Err(error) if is_unsupported(&error) => Vec::new(),
            other => other?,
        };
        Ok::<_, io::Error>((file.metadata()?.st_flags() & OWNERS_FLAGS, acl))
    };
    Ok(marks(model)? == marks(file)?)
}

/// The ACL as text, if there is one.
pub(super) fn read_acl(file: &File) -> io::Result<Option<String>> {
    match exacl::getfacl(path_of(file)?, None) {
        Ok(entries) if entries.is_empty() => Ok(None),
        Ok(entries) => exacl::to_string(&entries).map(Some),
        Err(error) if is_unsupported(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

pub(super) fn set_acl(file: &File, acl: &str) -> io::Result<()> {
    exacl::setfacl(&[path_of(file)?], &exacl::from_str(acl)?, None)
}

pub(super) fn own_spelling(dir: impl AsFd, name: &OsStr) -> Option<OsString> {
    let flags = OFlags::RDONLY | OFlags::SYMLINK | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let path = path_of(rustix::fs::openat(dir, name, flags, Mode::empty()).ok()?).ok()?;
    // For a hard link, the system may give any of its names.
    path.file_name().filter(|own| folded(own.as_ref()) == folded(name.as_ref())).map(OsString::from)
}

fn path_of(file: impl AsFd) -> io::Result<PathBuf> {
    Ok(OsString::from_vec(rustix::fs::getpath(file)?.into_bytes()).into())
}
