//! What can be asked of `glob` and `grep`.

use std::path::PathBuf;

/// A request for [`FileTools::glob`](crate::FileTools::glob).
#[derive(Clone, Debug)]
#[must_use]
pub struct GlobRequest {
    pub(crate) pattern: String,
    pub(crate) path: Option<PathBuf>,
    pub(crate) include_ignored: bool,
    pub(crate) offset: u64,
}

/// A request for [`FileTools::grep`](crate::FileTools::grep).
#[derive(Clone, Debug)]
#[must_use]
pub struct GrepRequest {
    pub(crate) pattern: String,
    pub(crate) path: Option<PathBuf>,
    pub(crate) include_ignored: bool,
    pub(crate) offset: u64,
    pub(crate) glob: Option<String>,
    pub(crate) file_type: Option<String>,
    pub(crate) output_mode: OutputMode,
    pub(crate) ignore_case: bool,
    pub(crate) before: u64,
    pub(crate) after: u64,
    pub(crate) multiline: bool,
    pub(crate) head_limit: u64,
}

/// What `grep` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputMode {
    /// The names of the files. This is the default.
    FilesWithMatches,
    /// The matching lines, under their files' names.
    Content,
    /// How many lines match in each file.
    Count,
}

impl GlobRequest {
    /// Finds the files whose paths match. `*` stays within a directory, and `**` crosses any number.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), path: None, include_ignored: false, offset: 0 }
    }

    /// Searches this directory or file, not every root.
    pub fn path(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// Also searches what git ignores.
    pub fn include_ignored(self, include_ignored: bool) -> Self {
        Self { include_ignored, ..self }
    }

    /// Skips this many files.
    pub fn offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }
}

impl GrepRequest {
    /// Finds the files that hold a regular expression, in ripgrep's syntax.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self {
            pattern: pattern.into(),
            path: None,
            include_ignored: false,
            offset: 0,
            glob: None,
            file_type: None,
            output_mode: OutputMode::FilesWithMatches,
            ignore_case: false,
            before: 0,
            after: 0,
            multiline: false,
            head_limit: 0,
        }
    }

    /// Searches this directory or file, not every root.
    pub fn path(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// Also searches what git ignores.
    pub fn include_ignored(self, include_ignored: bool) -> Self {
        Self { include_ignored, ..self }
    }

    /// Searches only the files that match, such as `*.{ts,tsx}`, or with `!` before it, all others.
    pub fn glob(self, glob: impl Into<String>) -> Self {
        Self { glob: Some(glob.into()), ..self }
    }

    /// Searches only the files of one of ripgrep's types, such as `rust`.
    pub fn file_type(self, file_type: impl Into<String>) -> Self {
        Self { file_type: Some(file_type.into()), ..self }
    }

    /// Chooses what is shown.
    pub fn output_mode(self, output_mode: OutputMode) -> Self {
        Self { output_mode, ..self }
    }

    /// Takes capital and small letters for the same.
    pub fn ignore_case(self, ignore_case: bool) -> Self {
        Self { ignore_case, ..self }
    }

    /// Shows this many lines above and below each match, in [`OutputMode::Content`].
    pub fn context(self, before: u64, after: u64) -> Self {
        Self { before, after, ..self }
    }

    /// Lets a match run over several lines, and `.` match a line break.
    pub fn multiline(self, multiline: bool) -> Self {
        Self { multiline, ..self }
    }

    /// Shows at most this many files, or matching lines. Zero is the same as leaving it out.
    pub fn head_limit(self, head_limit: u64) -> Self {
        Self { head_limit, ..self }
    }

    /// Skips this many files, or matching lines.
    pub fn offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }
}
