//! How results serialize the values that JSON has no type for. Use these with `#[serde(serialize_with)]`.
//!
//! A format that is not human-readable, such as that of a language binding, gets paths and bytes without loss.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};
use surefile_text::Passage;
use surefile_text::names::printable;

/// A path, which a binding can tell from other text by the name of its type.
#[derive(Serialize)]
#[serde(rename = "Path")]
pub(crate) struct AsPath<'a>(#[serde(serialize_with = "name")] pub(crate) &'a Path);

pub(crate) fn path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    AsPath(path).serialize(serializer)
}

pub(crate) fn optional_path<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(AsPath).serialize(serializer)
}

pub(crate) fn paths<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| AsPath(path)))
}

/// A path as an editor displays it. For a name that is not UTF-8, that lossy form is all that the editor knows.
pub(crate) fn displayed_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub(crate) fn optional_displayed_path<S: Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}

pub(crate) fn shared_text<S: Serializer>(text: &Option<Arc<str>>, serializer: S) -> Result<S::Ok, S::Error> {
    text.as_deref().serialize(serializer)
}

/// Pairs of an old and a new path.
pub(crate) fn moves<S: Serializer>(moves: &[(PathBuf, PathBuf)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(moves.iter().map(|(source, destination)| Move { source, destination }))
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Move<'a> {
    #[serde(serialize_with = "path")]
    source: &'a Path,
    #[serde(serialize_with = "path")]
    destination: &'a Path,
}

/// A file's name. In JSON, one that is not UTF-8 is spelled as in replies, so that it can be sent back.
pub(crate) fn name<S: Serializer>(name: &impl AsRef<OsStr>, serializer: S) -> Result<S::Ok, S::Error> {
    let name = name.as_ref();
    match name.to_str() {
        Some(text) => serializer.serialize_str(text),
        None if serializer.is_human_readable() => serializer.serialize_str(&printable(name)),
        None => serializer.serialize_newtype_struct("OsString", &Bytes(name.as_encoded_bytes())),
    }
}

/// In JSON, base64.
pub(crate) fn bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    } else {
        serializer.serialize_bytes(bytes)
    }
}

/// Unix seconds.
pub(crate) fn time<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(since) => since.as_secs_f64(),
        Err(before) => -before.duration().as_secs_f64(),
    })
}

pub(crate) fn optional_time<S: Serializer>(
    value: &Option<SystemTime>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => time(value, serializer),
        None => serializer.serialize_none(),
    }
}

/// A text as the list of its lines, without their endings.
pub(crate) fn lines<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(text.split_terminator('\n'))
}

/// Passages as their hunks.
pub(crate) fn hunks<S: Serializer>(passages: &[Passage], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(passages.iter().flat_map(Passage::hunks))
}

/// A range as the list of its numbers.
pub(crate) fn numbers<S: Serializer>(
    range: &std::ops::Range<usize>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(range.clone())
}

#[derive(Serialize)]
#[serde(transparent)]
struct Bytes<'a>(#[serde(serialize_with = "bytes")] &'a [u8]);
