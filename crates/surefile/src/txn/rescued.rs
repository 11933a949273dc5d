//! Copies of a file's content that recovery keeps for the user.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use super::Context;
use super::journal::Journal;
use crate::base::fingerprint::Fingerprint;
use crate::store::database::path_bytes;

pub(super) const COPIES_DIR: &str = "rescued";
/// For each copy, a file of the same name that holds the path which the copy came from.
pub(super) const ORIGINS_DIR: &str = "rescued-from";

/// Keeps bytes of one of a journal's files until the user erases them, and returns the copy's path.
pub(super) fn rescue(
    context: &Context<'_>,
    journal: &Journal,
    index: usize,
    bytes: &[u8],
) -> io::Result<PathBuf> {
    // The name is made from the bytes, so that a second try cannot overwrite what the first kept.
    let name = format!("{}-{}", journal.lasting_name(index), String::from(Fingerprint::of(bytes)));
    let write = |part: &str, bytes: &[u8]| {
        let dir = context.state.subdir(part).map_err(io::Error::other)?;
        let file = dir.open_or_create(OsStr::new(&name))?;
        file.write_at(0, [bytes].into_iter())?;
        file.sync()?;
        dir.sync()?;
        Ok(dir.path().join(&name))
    };
    write(ORIGINS_DIR, path_bytes(&journal.files[index].path))?;
    write(COPIES_DIR, bytes)
}
