//! What git ignores: the one stack of ignore files that searches and skills share.
//!
//! It holds the user's global file, `info/exclude`, and each `.gitignore` from the repository's top down. Outside a
//! repository it holds the `.gitignore` files from the root down.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix_glob::pattern::Case;
use surefile_text::names::look;

use super::git_repository::{MAX_GIT_FILE_LEN, Repository, repository_top};
use super::pattern_list::{PatternList, pattern_path};
use super::text::decode;
use crate::disk::Dir;

/// The ignore rules that apply to the entries of one directory.
#[derive(Clone, Default)]
pub(crate) struct GitIgnores {
    /// A later file overrides an earlier one.
    files: Vec<Arc<IgnoreFile>>,
    repository: Option<Arc<Repository>>,
    /// Whether the directory itself is ignored, so that only its tracked entries count.
    is_inside_ignored: bool,
}

/// Whether git ignores a file or directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GitStatus {
    NotIgnored,
    /// A pattern names it, but it is tracked or has tracked files in it.
    IgnoredButTracked,
    Ignored,
}

struct IgnoreFile {
    /// Where the patterns start.
    dir: PathBuf,
    patterns: PatternList,
}

impl GitIgnores {
    /// The rules that apply to `root` from above it. Pass the root to [`GitIgnores::enter`] next.
    pub(crate) fn above(root: &Path) -> Self {
        let Some(top) = repository_top(root) else { return Self::default() };
        let mut dirs = Vec::from_iter(root.ancestors().take_while(|dir| dir.starts_with(top)));
        dirs.reverse();
        let mut ignores = Self::default();
        for pair in dirs.windows(2) {
            if let Ok(parent) = Dir::at(pair[0]) {
                ignores = ignores.enter(&parent, |_| true);
            }
            if !ignores.matches(pair[1], true) {
                continue;
            }
            if ignores.is_tracked(root, true) {
                ignores.is_inside_ignored = true;
            } else {
                // The repository ignores the root itself, perhaps by `*`. Drop those patterns, or they would hide every
                // file.
                ignores.forget_patterns_for(pair[1]);
            }
        }
        ignores
    }

    /// The rules for a subdirectory. `may_hold` returns false for a name that is known to be missing, to save a lookup.
    pub(crate) fn enter(&self, dir: &Dir, may_hold: impl Fn(&str) -> bool) -> Self {
        let is_repository =
            may_hold(".git") && dir.status(".git".as_ref()).is_ok_and(|status| status.is_some());
        // A repository inside another goes by its own files alone.
        let mut ignores = if is_repository { Self::of_repository(dir.path()) } else { self.clone() };
        // As in git, a `.gitignore` that is a link or cannot be read is left out.
        if may_hold(".gitignore")
            && let Ok(Some(bytes)) = dir.read(".gitignore".as_ref(), MAX_GIT_FILE_LEN)
        {
            ignores.add_file(dir.path(), &bytes);
        }
        ignores
    }

    /// The same rules, for a directory that is [`GitStatus::IgnoredButTracked`].
    pub(crate) fn only_tracked(&self) -> Self {
        Self { is_inside_ignored: true, ..self.clone() }
    }

    /// `path` is the absolute path of an entry of the directory.
    pub(crate) fn status(&self, path: &Path, is_dir: bool) -> GitStatus {
        if !self.is_inside_ignored && !self.matches(path, is_dir) {
            GitStatus::NotIgnored
        } else if self.is_tracked(path, is_dir) {
            GitStatus::IgnoredButTracked
        } else {
            GitStatus::Ignored
        }
    }

    /// Whether the patterns ignore this entry of the directory, tracked or not.
    pub(crate) fn matches(&self, path: &Path, is_dir: bool) -> bool {
        let verdict =
            |file: &Arc<IgnoreFile>| file.patterns.verdict(&self.relative(path, &file.dir)?, is_dir);
        self.files.iter().rev().find_map(verdict).unwrap_or(false)
    }

    fn of_repository(top: &Path) -> Self {
        let repository = Arc::new(Repository::open(top));
        let mut ignores = Self { repository: Some(repository.clone()), ..Self::default() };
        repository.exclude_files().for_each(|bytes| ignores.add_file(top, &bytes));
        ignores
    }

    fn add_file(&mut self, dir: &Path, bytes: &[u8]) {
        // PowerShell's `>` writes UTF-16. Any other file is matched as bytes, whatever its encoding.
        let patterns = match encoding_rs::Encoding::for_bom(bytes) {
            Some((encoding, _)) if encoding != encoding_rs::UTF_8 => {
                PatternList::parse(decode(bytes).as_bytes())
            }
            _ => PatternList::parse(bytes),
        };
        let case = self.repository.as_ref().map_or(Case::Sensitive, |repository| repository.case());
        if !patterns.is_empty() {
            self.files.push(Arc::new(IgnoreFile { dir: dir.into(), patterns: patterns.with_case(case) }));
        }
    }

    fn forget_patterns_for(&mut self, dir: &Path) {
        let without = |file: &Arc<IgnoreFile>| {
            let patterns = file.patterns.without_matches_of(&self.relative(dir, &file.dir)?);
            Some(Arc::new(IgnoreFile { dir: file.dir.clone(), patterns }))
        };
        self.files = self.files.iter().filter_map(without).collect();
    }

    fn is_tracked(&self, path: &Path, is_dir: bool) -> bool {
        self.repository.as_ref().is_some_and(|repository| {
            self.relative(path, &repository.top).is_some_and(|path| repository.tracks(&path, is_dir))
        })
    }

    /// The path from `dir` as git spells it.
    fn relative<'p>(&self, path: &'p Path, dir: &Path) -> Option<Cow<'p, [u8]>> {
        // Every path here was made by joining names to `dir`, so cutting bytes is enough, and faster.
        let dir_len = dir.as_os_str().len();
        let start = if dir.parent().is_none() { dir_len } else { dir_len + 1 };
        let relative = match pattern_path(path) {
            Cow::Borrowed(bytes) => Cow::Borrowed(bytes.get(start..)?),
            Cow::Owned(bytes) => Cow::Owned(bytes.get(start..)?.to_vec()),
        };
        if self.repository.as_ref().is_some_and(|repository| repository.precomposes()) && !relative.is_ascii()
        {
            return Some(look(&String::from_utf8_lossy(&relative)).into_bytes().into());
        }
        Some(relative)
    }
}
