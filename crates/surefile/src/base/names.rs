//! Comparing, generating and storing file names.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use surefile_text::names::look;

/// The path with its letter case and Unicode normal form folded, as case-insensitive disks compare names.
pub(crate) fn folded(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    if text.is_ascii() { text.to_ascii_lowercase().into() } else { look(&text).to_lowercase().into() }
}

/// Where `path` is after `from` has been moved to `to`, or `None` if the move does not concern it.
pub(crate) fn moved_path(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    // `join` would end the path with a separator if nothing is left of it.
    Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
}

/// The directories up to `count` levels above each name. Each comes once, and before those above it.
pub(crate) fn dirs_above<'p>(names: impl IntoIterator<Item = (&'p Path, usize)>) -> Vec<&'p Path> {
    let parents = names.into_iter().flat_map(|(path, count)| path.ancestors().skip(1).take(count));
    // Bytes compare far more quickly than the components of a `Path` do, and a directory still sorts before its entries.
    BTreeSet::from_iter(parents.map(Path::as_os_str)).into_iter().rev().map(Path::new).collect()
}

/// Sixteen random hex digits, for a name that must be unique among threads and processes.
pub(crate) fn random_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

/// Stores a path as a JSON string, or as the platform's raw bytes or code units if it is not Unicode.
pub(crate) mod any_path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Text(String),
        Units(OsString),
    }

    pub(crate) fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => text.serialize(serializer),
            None => path.as_os_str().serialize(serializer),
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(match Stored::deserialize(deserializer)? {
            Stored::Text(text) => text.into(),
            Stored::Units(units) => units.into(),
        })
    }
}
