//! Patterns that select files, in gitignore syntax with braces as alternatives.
//!
//! `deny` and `ask` rules use `restriction_patterns` instead.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Clone, Debug)]
pub(crate) struct Patterns(Gitignore);

impl Patterns {
    pub(crate) fn new<'a>(lines: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for line in lines {
            builder.add_line(None, line).map_err(|error| error.to_string())?;
        }
        builder.build().map(Self).map_err(|error| error.to_string())
    }

    pub(crate) fn matches_entry(&self, path: &Path, is_dir: bool) -> bool {
        self.verdict(path, is_dir) == Some(true)
    }

    /// `Some(false)` if the deciding pattern begins with `!`, and `None` if no pattern matches.
    fn verdict(&self, path: &Path, is_dir: bool) -> Option<bool> {
        self.own_verdict(path, is_dir).or_else(|| above(path).find_map(|dir| self.own_verdict(dir, true)))
    }

    /// Like [`Patterns::verdict`], but ignores the directories above the path.
    pub(crate) fn own_verdict(&self, path: &Path, is_dir: bool) -> Option<bool> {
        let found = self.0.matched(path, is_dir);
        (!found.is_none()).then(|| found.is_ignore())
    }

    /// Whether a file, or a directory above it, matches. The path is relative to a root.
    pub(crate) fn matches(&self, file: &Path) -> bool {
        self.matches_entry(file, false)
    }
}

/// The path's parents, without the root.
/// `Gitignore::matched_path_or_any_parents` tries that too, so that `*/` would match every file.
fn above(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|dir| dir.file_name().is_some())
}

impl Default for Patterns {
    fn default() -> Self {
        Self(Gitignore::empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_for_directories_matches_no_file_in_the_root() {
        let directories = Patterns::new(["*/"]).unwrap();
        assert!(!directories.matches(Path::new("a.txt")) && directories.matches(Path::new("dir/a.txt")));
    }
}
