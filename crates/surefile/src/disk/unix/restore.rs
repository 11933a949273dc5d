//! Reads the owner, ACL and extended attributes of an entry that is deleted, and restores them in an undo.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

use xattr::FileExt;

use super::{attribute_names, is_forbidden, is_unsupported};
use crate::disk::{Metadata, Unrestored};

const SET_USER_ID: u32 = 0o4000;
const SET_GROUP_ID: u32 = 0o2000;
const GROUP_AND_OTHERS: u32 = 0o077;

pub(super) fn read_metadata(file: &File) -> io::Result<Metadata> {
    let mut attributes = Vec::new();
    for name in attribute_names(file)? {
        if let Some(value) = file.get_xattr(&name)? {
            attributes.push((name.into_vec(), value));
        }
    }
    // ACLs go last, since one can take away the owner's right to set the other attributes.
    attributes.sort_by_key(|(name, _)| is_acl(name));
    let status = file.metadata()?;
    Ok(Metadata {
        owner: status.uid(),
        group: status.gid(),
        attributes,
        #[cfg(target_os = "macos")]
        acl: super::macos::read_acl(file)?,
        #[cfg(target_os = "macos")]
        created: status.created()?.duration_since(std::time::UNIX_EPOCH).ok(),
        ..Metadata::default()
    })
}

/// Gives a new, private file or directory as much of `metadata` as the system allows, and then its mode.
///
/// Without its group or its ACL, the old mode could admit people who had no access. The mode is then narrowed.
pub(in crate::disk) fn restore_metadata(
    file: &File,
    metadata: &Metadata,
    mode: u32,
) -> io::Result<Unrestored> {
    #[cfg(target_os = "macos")]
    if let Some(created) = metadata.creation_time() {
        super::macos::set_creation_time(file, created);
    }
    // The owner goes first, because a new owner clears capabilities and the set-id bits.
    let now = file.metadata()?;
    let mut lost = Unrestored {
        owner: now.uid() != metadata.owner && !is_allowed(fchown(file, Some(metadata.owner), None))?,
        group: now.gid() != metadata.group && !is_allowed(fchown(file, None, Some(metadata.group)))?,
        ..Unrestored::default()
    };

    for name in attribute_names(file)? {
        let is_wanted = metadata.attributes.iter().any(|(wanted, _)| wanted == name.as_bytes());
        let is_inherited_acl = is_acl(name.as_bytes()) && (!is_wanted || lost.group);
        if is_inherited_acl && !is_allowed(file.remove_xattr(&name))? {
            lost.acl = true;
        }
    }
    for (name, value) in &metadata.attributes {
        let set = || {
            let name = OsStr::from_bytes(name);
            // Skip a value that is already right, since this user may not be allowed to set a security label.
            if file.get_xattr(name)?.as_ref() == Some(value) { Ok(()) } else { file.set_xattr(name, value) }
        };
        if is_acl(name) {
            // An ACL gives rights to the file's group, which must be the same one.
            lost.acl |= lost.group || !is_allowed(set())?;
        } else {
            lost.attributes |= !is_allowed(set())?;
        }
    }
    #[cfg(target_os = "macos")]
    if let Some(acl) = &metadata.acl {
        lost.acl |= !is_allowed(super::macos::set_acl(file, acl))?;
    }
    file.set_permissions(Permissions::from_mode(safe_mode(mode, &lost)))?;
    Ok(lost)
}

/// False if the system forbids the operation or lacks it. Any other failure stays an error.
pub(super) fn is_allowed(result: io::Result<()>) -> io::Result<bool> {
    match result {
        Err(error) if is_forbidden(&error) || is_unsupported(&error) => Ok(false),
        other => other.map(|()| true),
    }
}

fn is_acl(name: &[u8]) -> bool {
    matches!(name, b"system.posix_acl_access" | b"system.posix_acl_default" | b"system.nfs4_acl")
}

fn safe_mode(mut mode: u32, lost: &Unrestored) -> u32 {
    if lost.owner {
        mode &= !SET_USER_ID;
    }
    if lost.group {
        // Anyone may now count as the group or as others, so both get only the rights that both had.
        let shared = mode & (mode >> 3) & 0o7;
        mode = (mode & !SET_GROUP_ID & !GROUP_AND_OTHERS) | (shared << 3) | shared;
    }
    if lost.acl {
        mode &= !GROUP_AND_OTHERS;
    }
    mode
}
