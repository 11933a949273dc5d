//! Kernel locks that all of a user's surefile processes and threads share.
//!
//! A save replaces a file's inode, so its lock is keyed by its name, and lives in the state directory. Names
//! share a fixed set of lock files: none is ever deleted, and a collision only costs a short wait.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;
use std::time::{Duration, Instant};

use super::Context;
use crate::base::fingerprint::Fingerprint;
use crate::base::names::folded;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::File;

/// Releases that run side by side must agree on this, and on how a key is made.
const BUCKETS: u16 = 128;
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// Locks are taken in the order of their keys, which rules out deadlock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Name(u16),
    /// For a file with several names.
    Inode(u16),
}

/// Locks that are held until this is dropped.
#[derive(Debug)]
pub(crate) struct Locks(BTreeMap<Key, File>);

impl Key {
    pub(super) fn of_name(path: &Path) -> Self {
        Self::Name(Fingerprint::of(folded(path).as_os_str().as_encoded_bytes()).bucket(BUCKETS))
    }

    pub(super) fn of_inode((_, inode): (u64, u64)) -> Self {
        Self::Inode((inode % u64::from(BUCKETS)) as u16)
    }

    fn file_name(self) -> String {
        match self {
            Self::Name(bucket) => format!("name-{bucket}"),
            Self::Inode(bucket) => format!("inode-{bucket}"),
        }
    }
}

impl Locks {
    /// Waits for every lock. `path` is the file to name if that takes too long.
    pub(super) fn wait_for(
        context: &Context<'_>,
        keys: &BTreeSet<Key>,
        path: &Path,
    ) -> Result<Self, Refusal> {
        let deadline = Instant::now() + LOCK_TIMEOUT;
        let mut pause = Duration::from_micros(100);
        // A blocking lock could be neither cancelled nor given up.
        let taken = Self::take(context, keys, || {
            context.cancel.check()?;
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(4));
            Ok(Instant::now() < deadline)
        })?;
        taken.ok_or_else(|| Problem::Busy { path }.into())
    }

    /// Takes every lock, or none if one is held.
    pub(super) fn try_for(context: &Context<'_>, keys: &BTreeSet<Key>) -> Result<Option<Self>, Refusal> {
        Self::take(context, keys, || Ok(false))
    }

    pub(super) fn holds(&self, key: &Key) -> bool {
        self.0.contains_key(key)
    }

    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.holds(&Key::of_name(path))
    }

    fn take(
        context: &Context<'_>,
        keys: &BTreeSet<Key>,
        mut try_again: impl FnMut() -> Result<bool, Refusal>,
    ) -> Result<Option<Self>, Refusal> {
        let mut locks = Self(BTreeMap::new());
        if keys.is_empty() {
            return Ok(Some(locks));
        }
        let dir = context.state.subdir("locks")?;
        let unusable = |error| context.state.unusable(error);
        for &key in keys {
            let file = dir.open_or_create(OsStr::new(&key.file_name())).map_err(unusable)?;
            while !file.try_lock().map_err(unusable)? {
                if !try_again()? {
                    return Ok(None);
                }
            }
            locks.0.insert(key, file);
        }
        Ok(Some(locks))
    }
}
