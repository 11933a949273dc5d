//! Patterns for files, in gitignore syntax.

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

    /// Whether a file, or a directory above it, matches. The path is relative to a root.
    pub(crate) fn matches(&self, file: &Path) -> bool {
        self.0.matched_path_or_any_parents(file, false).is_ignore()
    }
}

impl Default for Patterns {
    fn default() -> Self {
        Self(Gitignore::empty())
    }
}
