//! From a path as it was typed to an absolute one, without touching the disk.

use std::path::{Component, Path, PathBuf};

use surefile_text::names::from_printable_windows;

use super::Roots;
use crate::base::names::folded;
use crate::base::refusal::{Problem, Refusal};
use crate::config::settings::Settings;
use crate::disk::{self, windows_names};

/// Linux's PATH_MAX. A file any deeper could be made through handles, but few programs could open it.
const LONGEST_PATH: usize = 4096;

pub(super) fn absolute(roots: &Roots, asked: &Path, settings: &Settings) -> Result<PathBuf, Refusal> {
    let bad = |why| Err(Problem::BadPath { path: asked, why }.into());
    // On Windows the backslash of an escape would part a name in two, so this cannot wait for the walk.
    let unescaped = if cfg!(windows) { asked.to_str().map(from_printable_windows) } else { None };
    let asked = &disk::plain(unescaped.as_deref().map_or(asked, Path::new));
    let bytes = asked.as_os_str().as_encoded_bytes();
    match bytes {
        [] => return bad("is empty. Name a file"),
        _ if bytes.contains(&0) => return bad("holds a NUL, which no name can. Send it without"),
        _ if bytes.len() > LONGEST_PATH => return bad("is longer than 4096 bytes. Send only the path"),
        _ if bytes.starts_with(b"file://") => return bad("is a URL. Send the plain path"),
        _ if is_foreign(roots, asked) => return Err(roots.outside(asked)),
        // Elsewhere, this would become a file with a very odd name.
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() && !asked.is_absolute() => {
            return Err(roots.outside(asked));
        }
        _ => {}
    }
    if cfg!(windows) {
        // The user chose the root, whatever its names are.
        let below = roots.roots.iter().find_map(|root| asked.strip_prefix(&root.path).ok());
        if let Some(why) = windows_names::flaw(&below.unwrap_or(asked).to_string_lossy()) {
            return bad(why);
        }
    }
    if settings.absolute_paths
        && (!asked.is_absolute() || asked.components().any(|part| part == Component::ParentDir))
    {
        return bad("must be absolute here, with no ~ and no \"..\". Send it in full");
    }
    let working = roots.roots.first().ok_or_else(|| roots.outside(asked))?;
    Ok(working.path.join(with_home(asked)))
}

/// Whether it names a device, or a host and share that no root is on. Such a path must not reach the system.
pub(super) fn is_foreign(roots: &Roots, path: &Path) -> bool {
    let is_known = || match path.components().next() {
        Some(Component::Prefix(share)) => {
            roots.roots.iter().any(|root| folded(&root.path).starts_with(folded(share.as_os_str().as_ref())))
        }
        _ => roots.hold(path),
    };
    windows_names::is_remote(path) && !is_known()
}

/// Only `~` by itself is the home directory: `~$report.docx` is a name.
pub(super) fn with_home(path: &Path) -> PathBuf {
    let expanded = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    expanded.unwrap_or_else(|| path.into())
}

pub(super) fn names_a_directory(asked: &Path) -> bool {
    let bytes = asked.as_os_str().as_encoded_bytes();
    let last = bytes.rsplit(|&byte| std::path::is_separator(byte.into())).next();
    matches!(last, Some(b"" | b"." | b".."))
}
