//! The metadata of a deleted file, directory or link, which is kept so that an undo can restore it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// History and journals store this as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Metadata {
    pub(super) owner: u32,
    pub(super) group: u32,
    /// The name and value of each extended attribute. On Linux the ACL is one of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) attributes: Vec<(Vec<u8>, Vec<u8>)>,
    /// On macOS, the ACL as text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) acl: Option<String>,
    /// On Windows and macOS, the creation time, as time since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) created: Option<Duration>,
    /// On Windows, attributes such as "hidden".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) windows_attributes: Option<u32>,
}

#[cfg(any(windows, target_os = "macos"))]
impl Metadata {
    pub(super) fn creation_time(&self) -> Option<std::time::SystemTime> {
        std::time::UNIX_EPOCH.checked_add(self.created?)
    }
}

/// The parts of a [`Metadata`] that the system did not let this user restore.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Unrestored {
    pub(super) owner: bool,
    pub(super) group: bool,
    pub(super) acl: bool,
    pub(super) attributes: bool,
}

impl Unrestored {
    /// The names of those parts, for a warning.
    pub(crate) fn names(&self) -> Vec<&'static str> {
        let parts = [
            (self.owner, "owner"),
            (self.group, "group"),
            (self.acl, "ACL"),
            (self.attributes, "extended attributes"),
        ];
        parts.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, name)| name).collect()
    }
}

/// Whether a mode lets the file's owner run it.
pub(crate) fn is_executable(mode: u32) -> bool {
    mode & 0o100 != 0
}

/// Adds the executable bit for everyone who may read the file, or removes it for all.
pub(crate) fn with_executable(mode: u32, is_executable: bool) -> u32 {
    if is_executable { mode | 0o100 | ((mode & 0o044) >> 2) } else { mode & !0o111 }
}
