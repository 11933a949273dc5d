//! All file operations go through this module.
//!
//! Each one first reports a [`Step`] to the test hook, so that a test can make it fail, or act as another program just
//! before it. A [`Dir`] takes single names and never follows a link, so an operation cannot leave that directory.

#![allow(clippy::disallowed_methods, reason = "this is the one module that may use them")]

mod background_close;
mod dir;
mod dir_handle;
mod file;
#[cfg(test)]
pub(crate) mod hook;
mod metadata;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
pub(crate) mod windows_names;

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

pub(crate) use background_close::BackgroundClose;
pub(crate) use dir::{Dir, Visibility};
pub(crate) use file::File;
pub(crate) use metadata::{Metadata, Unrestored, is_executable, with_executable};
pub(crate) use platform::{
    FileAccess, file_id, file_id_unless_empty, is_forbidden, is_unsupported, path_from_bytes,
};

/// Whether this system's default file system ignores letter case, and can tell how a name is stored.
pub(crate) const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// How long to retry while another program, such as a virus scanner, holds a file.
const RETRY_TIMEOUT: Duration = Duration::from_secs(1);

/// An operation on the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Reading a status or other metadata, or listing a directory.
    Look,
    Open,
    Read,
    Create,
    CreateDir,
    Write,
    SetMetadata,
    Sync,
    SyncDir,
    Exchange,
    Rename,
    Remove,
    Lock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Directory,
    Symlink,
    /// Anything else, with its description for messages, such as "a socket".
    #[cfg_attr(windows, allow(dead_code))]
    Special(&'static str),
}

/// The result of `stat`. A file can change and keep an equal status, because timestamps are coarse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Status {
    pub(crate) kind: Kind,
    pub(crate) len: u64,
    pub(crate) modified: Option<SystemTime>,
    /// The device and inode numbers.
    pub(crate) identity: (u64, u64),
    pub(crate) links: u64,
    pub(crate) access: FileAccess,
}

#[derive(Clone, Copy)]
enum OpenMode {
    Read,
    /// Read and write, without truncating.
    Update,
    Append,
    /// Create a file that must not exist yet.
    CreateNew(#[cfg_attr(windows, allow(dead_code))] Visibility),
    /// Write a private file, which is created if it is missing.
    OpenOrCreate,
}

/// Resolves every link in the part of the path that exists, and appends the rest unchanged.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    step(Step::Look, path)?;
    let path = std::path::absolute(path)?;
    let resolved = path.ancestors().find_map(|start| {
        let mut real = without_verbatim_prefix(&start.canonicalize().ok()?);
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    });
    Ok(resolved.unwrap_or(path))
}

/// The target of a link outside the roots. Every failure is `None`, so a caller cannot learn what else exists there.
pub(crate) fn link_target(path: &Path) -> Option<PathBuf> {
    std::fs::read_link(path).ok().map(|target| without_verbatim_prefix(&target))
}

/// The status of the entry at a path, without following a final link. Every failure is `None`.
pub(crate) fn status_at(path: &Path) -> Option<Status> {
    Dir::at(path.parent()?).ok()?.status(path.file_name()?).ok()?
}

/// The kind of entry at a path, without following a final link. This finds rule files and `.git`, also above the roots.
pub(crate) fn kind_at(path: &Path) -> io::Result<Kind> {
    let kind = std::fs::symlink_metadata(literal(path))?.file_type();
    Ok(match kind {
        _ if kind.is_symlink() => Kind::Symlink,
        _ if kind.is_dir() => Kind::Directory,
        _ if kind.is_file() => Kind::File,
        _ => Kind::Special("a special file"),
    })
}

/// Removes the `\\?\` prefix that Windows puts on resolved paths.
pub(crate) fn without_verbatim_prefix(path: &Path) -> PathBuf {
    if cfg!(windows) { windows_names::without_verbatim_prefix(path) } else { path.into() }
}

/// Retries for up to a second while another program holds the file, which is common on Windows.
pub(crate) fn with_retries<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut deadline = None;
    loop {
        match attempt() {
            Err(error)
                if error.kind() == io::ErrorKind::WouldBlock
                    && Instant::now() < *deadline.get_or_insert_with(|| Instant::now() + RETRY_TIMEOUT) =>
            {
                std::thread::sleep(RETRY_TIMEOUT / 50)
            }
            other => return other,
        }
    }
}

/// Reads one of the user's settings files, which may be a pipe from the shell.
pub(crate) fn read_settings(path: &Path, max_len: u64) -> io::Result<Vec<u8>> {
    step(Step::Read, path)?;
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut io::Read::take(std::fs::File::open(path)?, max_len + 1), &mut bytes)?;
    if bytes.len() as u64 > max_len { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

/// `len` bytes of `storage` that begin on a cache line. The allocator puts a large buffer 16 bytes into a page, and
/// on some AMD processors the kernel copies to such an address four times more slowly.
pub(crate) fn aligned_buffer(storage: &mut Vec<u8>, len: usize) -> &mut [u8] {
    const CACHE_LINE: usize = 64;
    storage.resize(len + CACHE_LINE, 0);
    let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE;
    &mut storage[start..start + len]
}

/// Reads a project's settings or ignore file. Anything but a regular file is `None`, since a pipe could block forever.
pub(crate) fn read_if_regular(path: &Path, max_len: u64) -> io::Result<Option<Vec<u8>>> {
    let path = &*literal(path);
    let is_regular = if_exists(std::fs::metadata(path))?.is_some_and(|metadata| metadata.is_file());
    if is_regular { if_exists(read_settings(path, max_len)) } else { Ok(None) }
}

/// Turns a "not found" error into `None`.
pub(crate) fn if_exists<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Turns an "unsupported" error into the default value.
fn default_if_unsupported<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if is_unsupported(&error) => Ok(T::default()),
        other => other,
    }
}

/// The path in a form that the system does not rewrite. Windows would take `C:\a.\b` for `C:\a\b`.
fn literal(path: &Path) -> Cow<'_, Path> {
    if !cfg!(windows) || !path.is_absolute() {
        return path.into();
    }
    // A push onto a verbatim path resolves `.` and `..`.
    let mut components = path.components();
    let mut literal = windows_names::verbatim(&PathBuf::from_iter(components.by_ref().take(2)));
    literal.extend(components);
    literal.into()
}

#[cfg(test)]
use hook::step;

#[cfg(not(test))]
#[inline(always)]
fn step(_: Step, _: &Path) -> io::Result<()> {
    Ok(())
}
