//! Keeps a Windows file's attributes and creation time across a save, and across a deletion and its undo.

use std::fs::{File, FileTimes};
use std::io;
use std::os::windows::fs::{FileTimesExt, MetadataExt};
use std::time::{SystemTime, UNIX_EPOCH};

use super::{FileAccess, file_status};
use crate::disk::{Metadata, Unrestored, default_if_unsupported};

pub(super) const READ_ONLY: u32 = 0x1;
const HIDDEN: u32 = 0x2;
const SYSTEM: u32 = 0x4;
/// Set by every write, and cleared by backups.
pub(super) const ARCHIVE: u32 = 0x20;
/// Means that no other attribute is set.
pub(super) const NORMAL: u32 = 0x80;
const NOT_CONTENT_INDEXED: u32 = 0x2000;

/// The attributes that are copied to a new file. Others, such as "compressed" or "encrypted", cannot just be set.
const COPIED: u32 = HIDDEN | SYSTEM | NOT_CONTENT_INDEXED;

/// Whether a new file has inherited the original's owner, ACL and other attributes, and the original has no further
/// streams. That is the usual case.
pub(in crate::disk) fn has_same_uncopied_metadata(original: &File, file: &File) -> io::Result<bool> {
    let uncopied = |file: &File| {
        let security = default_if_unsupported(surefile_windows::security_descriptor(file))?;
        let has_streams = default_if_unsupported(surefile_windows::has_other_streams(file))?;
        Ok::<_, io::Error>((file_status(file)?.access.attributes & !COPIED, security, has_streams))
    };
    Ok(uncopied(original)? == uncopied(file)?)
}

pub(in crate::disk) fn copy_metadata(original: &File, access: FileAccess, file: &File) -> io::Result<()> {
    set_creation_time(file, original.metadata()?.created()?);
    set_attributes(file, COPIED, access.attributes)?;
    // A share may ignore the change. Samba, for one, calls every name with a leading dot hidden.
    if file_status(file)?.access == access { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}

pub(super) fn read_metadata(entry: &File) -> io::Result<Metadata> {
    let found = entry.metadata()?;
    Ok(Metadata {
        created: found.created()?.duration_since(UNIX_EPOCH).ok(),
        windows_attributes: Some(found.file_attributes() & (COPIED | READ_ONLY)),
        ..Metadata::default()
    })
}

/// The ACL is not restored: the new file inherits its directory's.
pub(in crate::disk) fn restore_metadata(
    file: &File,
    metadata: &Metadata,
    mode: u32,
) -> io::Result<Unrestored> {
    restore(file, metadata)?;
    restore_mode(file, mode).map(|()| Unrestored::default())
}

pub(in crate::disk) fn restore_mode(file: &File, mode: u32) -> io::Result<()> {
    set_read_only(file, mode & 0o222 == 0)
}

/// Gives a new file or directory the attributes and creation time of one that was deleted.
pub(super) fn restore(entry: &File, metadata: &Metadata) -> io::Result<()> {
    if let Some(created) = metadata.creation_time() {
        set_creation_time(entry, created);
    }
    let Some(attributes) = metadata.windows_attributes else { return Ok(()) };
    default_if_unsupported(set_attributes(entry, COPIED | READ_ONLY, attributes))
}

pub(super) fn set_read_only(entry: &File, is_read_only: bool) -> io::Result<()> {
    set_attributes(entry, READ_ONLY, if is_read_only { READ_ONLY } else { 0 })
}

/// Gives the attributes in `mask` the values that they have in `wanted`, and leaves the others.
fn set_attributes(entry: &File, mask: u32, wanted: u32) -> io::Result<()> {
    let now = entry.metadata()?.file_attributes();
    if now & mask == wanted & mask {
        return Ok(());
    }
    let attributes = (now & !mask & !NORMAL) | (wanted & mask);
    // To this call, zero means "change nothing".
    surefile_windows::set_attributes(entry, if attributes == 0 { NORMAL } else { attributes })
}

/// A volume that cannot store a creation time is no reason to fail a save.
fn set_creation_time(entry: &File, created: SystemTime) {
    if let Err(error) = entry.set_times(FileTimes::new().set_created(created)) {
        tracing::debug!(%error, "could not keep a file's creation time");
    }
}
