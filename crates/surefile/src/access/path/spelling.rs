//! Turns a path as the caller typed it into an absolute one, and refuses paths that cannot name a file.

use std::path::{Component, Path, PathBuf};

use surefile_text::names::from_printable_windows;

use super::{Roots, walk};
use crate::base::names::folded;
use crate::base::refusal::Refusal;
use crate::config::settings::Settings;
use crate::disk::{self, windows_names};

/// Linux's PATH_MAX. A file any deeper could be made through handles, but few programs could open it.
const MAX_PATH_LEN: usize = 4096;

/// The absolute form of `asked`, with no link resolved yet.
pub(super) fn absolute(roots: &Roots, asked: &Path, settings: &Settings) -> Result<PathBuf, Refusal> {
    let bad = |cause, next_step| Err(Refusal::bad_path(asked, cause, next_step));
    let path = &native_form(roots, asked);
    let bytes = path.as_os_str().as_encoded_bytes();
    match bytes {
        [] => return bad("is empty", "Name a file"),
        _ if bytes.contains(&0) => return bad("holds a NUL, which no name can", "Send it without"),
        _ if bytes.len() > MAX_PATH_LEN => return bad("is longer than 4096 bytes", "Send only the path"),
        _ if bytes.starts_with(b"file://") => return bad("is a URL", "Send the plain path"),
        _ if is_foreign(roots, path) => return Err(roots.outside(path)),
        // On Unix, `C:\a` would become a file with that whole text as its name.
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() && !path.is_absolute() => {
            return Err(roots.outside(path));
        }
        _ => {}
    }
    if let Some((cause, next_step)) = windows_problem(roots, path)
        && !is_listed_exactly(roots, path, settings)
    {
        return bad(cause, next_step);
    }
    if settings.absolute_paths
        && (!path.is_absolute() || path.components().any(|part| part == Component::ParentDir))
    {
        return bad("must be absolute here, with no ~ and no \"..\"", "Send it in full");
    }
    let working = roots.roots.first().ok_or_else(|| roots.outside(path))?;
    Ok(working.path.join(with_home(path)))
}

/// Whether a path names a device, or a network share that no root is on. Such a path must not reach the system.
pub(super) fn is_foreign(roots: &Roots, path: &Path) -> bool {
    let is_known = || match path.components().next() {
        Some(Component::Prefix(share)) => {
            roots.roots.iter().any(|root| folded(&root.path).starts_with(folded(share.as_os_str().as_ref())))
        }
        _ => roots.contains(path),
    };
    windows_names::is_remote(path) && !is_known()
}

/// The path of a root as the user gave it. On Windows, `/c/app` is `C:\app`, unless a folder `\c\app` exists.
pub(super) fn root_path(given: &Path) -> PathBuf {
    match given.to_str().and_then(windows_names::from_unix_shell) {
        Some(with_drive) if cfg!(windows) && disk::kind_at(given).is_err() => with_drive.into(),
        _ => with_home(given),
    }
}

/// Expands a leading `~`. Only `~` by itself is the home directory: `~$report.docx` is a name.
fn with_home(path: &Path) -> PathBuf {
    let expanded = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    expanded.unwrap_or_else(|| path.into())
}

/// Whether a path ends in a separator, `.` or `..`.
pub(crate) fn names_a_directory(asked: &Path) -> bool {
    let bytes = asked.as_os_str().as_encoded_bytes();
    let last = bytes.rsplit(|&byte| std::path::is_separator(byte.into())).next();
    matches!(last, Some(b"" | b"." | b".."))
}

/// Rewrites the ways in which other programs on a Windows machine spell a path.
///
/// An agent's shell may be Git Bash or WSL while surefile runs on Windows, or surefile may run in WSL for a Windows host.
fn native_form(roots: &Roots, asked: &Path) -> PathBuf {
    let Some(text) = asked.to_str() else { return asked.into() };
    if !cfg!(windows) {
        let in_wsl = windows_names::in_wsl(text).map(PathBuf::from);
        return in_wsl.filter(|path| roots.contains(path)).unwrap_or_else(|| asked.into());
    }
    // Escapes are undone before the walk, which would take their backslashes for separators.
    let text = from_printable_windows(text);
    // To Windows, `/c/app` is the folder `\c\app` on the current drive. That is meant only if a root is in `\c`.
    let is_literal = || {
        let mut folders = roots.roots.iter().filter(|root| root.path.parent().is_some());
        folders.any(|root| folded(&root.path.join(&text)).starts_with(folded(&root.path)))
    };
    match windows_names::from_unix_shell(&text) {
        Some(with_drive) if !is_literal() => with_drive.into(),
        _ => disk::without_verbatim_prefix(text.as_ref()),
    }
}

/// Why Windows would misread a name in the path. The names of a root itself are the user's choice, and are not checked.
fn windows_problem(roots: &Roots, path: &Path) -> Option<(&'static str, &'static str)> {
    if !cfg!(windows) {
        return None;
    }
    let below_root = roots.roots.iter().find_map(|root| path.strip_prefix(&root.path).ok());
    windows_names::path_problem(&below_root.unwrap_or(path).to_string_lossy())
}

/// Whether the path's directory has an entry with exactly this name.
///
/// Git Bash and WSL can make files such as `nul` or `notes.`, and an agent must be able to read and remove those.
fn is_listed_exactly(roots: &Roots, path: &Path, settings: &Settings) -> bool {
    let Some((parent, name)) = path.parent().zip(path.file_name()) else { return false };
    let parent = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
    // Only the last name in the path may be one that Windows would misread.
    if windows_problem(roots, parent).is_some() {
        return false;
    }
    let found = absolute(roots, parent, settings)
        .and_then(|parent| walk::resolve(roots, path, &parent, walk::Lookup::Alike));
    let Some(dir) = found.ok().filter(|found| found.is_directory()) else { return false };
    roots.visible_entries(dir.dir()).is_ok_and(|entries| entries.iter().any(|(entry, _)| entry == name))
}
