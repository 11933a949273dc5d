//! Finding a git repository, and reading from it what is excluded and what is tracked. Git itself is never run.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix_glob::pattern::Case;
use gix_index::hash::Kind as HashKind;

use super::git_config::GitConfig;
use super::text::decode;
use crate::disk::{self, Kind, windows_names};

/// Git refuses a larger ignore file.
pub(super) const MAX_GIT_FILE_LEN: u64 = 100 << 20;
const MAX_INDEX_LEN: u64 = 1 << 30;

/// A work tree and its git directory.
pub(super) struct Repository {
    pub(super) top: PathBuf,
    /// `.git`, or the directory that a `.git` file points to. It holds the index.
    git_dir: PathBuf,
    /// What all linked work trees share, such as `config` and `info/exclude`.
    common_dir: PathBuf,
    config: GitConfig,
    /// Read only once something is ignored. `None` if it is missing or damaged.
    index: OnceLock<Option<gix_index::State>>,
}

/// The nearest directory at or above `dir` that has a `.git`.
pub(crate) fn repository_top(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| git_entry(dir).is_some())
}

/// Like [`repository_top`], but from a submodule it goes on to the repository that holds it.
pub(crate) fn superproject_top(dir: &Path) -> Option<&Path> {
    let mut top = None;
    for dir in dir.ancestors() {
        let Some(kind) = git_entry(dir) else { continue };
        top = Some(dir);
        if kind != Kind::File || !git_dir_of(dir).iter().any(|name| name == "modules") {
            break;
        }
    }
    top
}

impl Repository {
    /// `top` is a directory that has a `.git`.
    pub(super) fn open(top: &Path) -> Self {
        let git_dir = git_dir_of(top);
        let common_dir = path_in_file(&git_dir, "commondir", "").unwrap_or_else(|| git_dir.clone());
        let config = GitConfig::load(&git_dir, &common_dir);
        Self { top: top.into(), git_dir, common_dir, config, index: OnceLock::new() }
    }

    pub(super) fn case(&self) -> Case {
        if self.config.ignore_case { Case::Fold } else { Case::Sensitive }
    }

    /// Whether git composes the Unicode of names before it compares them.
    pub(super) fn precomposes(&self) -> bool {
        self.config.precompose
    }

    /// The contents of the user's global ignore file and of `info/exclude`, which overrides it.
    pub(super) fn exclude_files(&self) -> impl Iterator<Item = Vec<u8>> {
        let global = self.config.excludes_file.as_ref().map(|file| self.top.join(file));
        global
            .into_iter()
            .chain([self.common_dir.join("info/exclude")])
            .filter_map(|file| read_git_file(&file))
    }

    /// Whether the index holds this path from the top, or anything below it.
    pub(super) fn tracks(&self, path: &[u8], is_dir: bool) -> bool {
        let Some(index) = self.index.get_or_init(|| {
            let index = self.read_index();
            tracing::debug!(top = ?self.top, is_usable = index.is_some(), "read git's index");
            index
        }) else {
            return false;
        };
        let first_from = |start: &[u8]| {
            let entries = index.entries();
            let position = entries.partition_point(|entry| entry.path(index) < start);
            entries.get(position).map(|entry| &**entry.path(index))
        };
        // A submodule is a directory with an entry of its own.
        if first_from(path) == Some(path) {
            return true;
        }
        let inside = [path, b"/"].concat();
        is_dir && first_from(&inside).is_some_and(|entry| entry.starts_with(&inside))
    }

    fn read_index(&self) -> Option<gix_index::State> {
        let path = self.git_dir.join("index");
        let bytes = disk::read_if_regular(&path, MAX_INDEX_LEN).ok()??;
        let hash = if self.config.is_sha256 { HashKind::Sha256 } else { HashKind::Sha1 };
        let options = gix_index::decode::Options { thread_limit: Some(1), ..Default::default() };
        let time = gix_index::State::new(hash).timestamp();
        let (index, _) = gix_index::State::from_bytes(&bytes, time, hash, options).ok()?;
        if index.link().is_none() {
            return Some(index);
        }
        // A split index has most of its entries in a second file, which only the library's own loader merges.
        gix_index::File::at(path, hash, true, options).ok().map(Into::into)
    }
}

/// Reads one of git's files. As in git, one that cannot be read counts as missing.
pub(super) fn read_git_file(path: &Path) -> Option<Vec<u8>> {
    disk::read_if_regular(path, MAX_GIT_FILE_LEN)
        .inspect_err(|error| tracing::debug!(?path, %error, "could not read a file of git's"))
        .ok()?
}

fn git_entry(dir: &Path) -> Option<Kind> {
    disk::kind_at(&dir.join(".git")).ok()
}

/// In a linked work tree or a submodule, `.git` is a file that says where the git directory is.
fn git_dir_of(top: &Path) -> PathBuf {
    path_in_file(top, ".git", "gitdir:").unwrap_or_else(|| top.join(".git"))
}

fn path_in_file(dir: &Path, name: &str, prefix: &str) -> Option<PathBuf> {
    let bytes = read_git_file(&dir.join(name))?;
    let path = PathBuf::from(decode(&bytes).strip_prefix(prefix)?.trim());
    // On Windows, merely opening a path on another host sends the user's credentials there.
    if cfg!(windows) && windows_names::is_remote(&path) && !windows_names::is_remote(dir) {
        return None;
    }
    Some(dir.join(path))
}
