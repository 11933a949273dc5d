//! Keeps the number of open directories well under the process's limit on open files.
//!
//! A change of many files needs all of their directories until it ends, and macOS allows only 256 open files by
//! default. The limit belongs to the host program, so the library does not raise it. Instead, once an eighth of it is
//! in use, each further directory is closed at once, and is opened again for every operation.

use std::io;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::platform::{self, Handle};
use super::with_retries;

/// Up to this many, the limit is not even looked up.
const ALWAYS_ALLOWED: u64 = 16;
/// Directories may use one in this many of the open files. The locks of a large change take 128 more.
const SHARE_OF_LIMIT: u64 = 8;

static OPEN_COUNT: AtomicU64 = AtomicU64::new(0);

/// A directory's handle, or what is needed to get it back.
#[derive(Clone, Debug)]
pub(super) struct DirHandle {
    state: State,
    /// How many names lie between this directory and the top one, which was opened by its whole path.
    depth: usize,
}

#[derive(Clone, Debug)]
enum State {
    Open(Arc<CountedHandle>),
    Closed { identity: (u64, u64) },
}

/// A handle that is included in [`OPEN_COUNT`] until it is dropped.
#[derive(Debug)]
struct CountedHandle(Handle);

/// A handle that stays open for one operation.
enum InUse<'a> {
    Kept(&'a Handle),
    Reopened(Handle),
}

impl DirHandle {
    /// For a directory that was opened by its whole path.
    pub(super) fn top(handle: Handle) -> io::Result<Self> {
        Self::new(handle, 0)
    }

    /// For a directory that was opened from this one.
    pub(super) fn child(&self, handle: Handle) -> io::Result<Self> {
        Self::new(handle, self.depth + 1)
    }

    /// The open handle of the directory, which was found at `path`.
    ///
    /// The error is "not found" if the directory was closed and has been moved or replaced since.
    pub(super) fn get(&self, path: &Path) -> io::Result<impl Deref<Target = Handle> + use<'_>> {
        match self.state {
            State::Open(ref counted) => Ok(InUse::Kept(&counted.0)),
            State::Closed { identity } => {
                let handle = with_retries(|| open_below_top(path, self.depth))?;
                if handle.own_status()?.identity != identity {
                    return Err(io::Error::new(io::ErrorKind::NotFound, "its directory has been replaced"));
                }
                Ok(InUse::Reopened(handle))
            }
        }
    }

    pub(super) fn identity(&self) -> io::Result<(u64, u64)> {
        match self.state {
            State::Open(ref counted) => Ok(counted.0.own_status()?.identity),
            State::Closed { identity } => Ok(identity),
        }
    }

    fn new(handle: Handle, depth: usize) -> io::Result<Self> {
        let count = OPEN_COUNT.fetch_add(1, Ordering::Relaxed);
        let counted = CountedHandle(handle);
        let state = if has_room(count) {
            State::Open(Arc::new(counted))
        } else {
            State::Closed { identity: counted.0.own_status()?.identity }
        };
        Ok(Self { state, depth })
    }
}

impl Drop for CountedHandle {
    fn drop(&mut self) {
        OPEN_COUNT.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Deref for InUse<'_> {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        match self {
            Self::Kept(handle) => handle,
            Self::Reopened(handle) => handle,
        }
    }
}

fn has_room(open_count: u64) -> bool {
    #[cfg(test)]
    if super::hook::closes_directories() {
        return false;
    }
    open_count < ALWAYS_ALLOWED || open_count < platform::open_file_limit() / SHARE_OF_LIMIT
}

/// Opens the last `depth` names of `path` one at a time, so that no link among them is followed.
fn open_below_top(path: &Path, depth: usize) -> io::Result<Handle> {
    let top = path.ancestors().nth(depth).ok_or(io::ErrorKind::NotFound)?;
    let mut names = path.strip_prefix(top).map_err(io::Error::other)?.iter();
    names.try_fold(Handle::at(top)?, |parent, name| parent.open_dir(name))
}
