//! What the tools give back: a text for the model, and the same facts, typed, for the host.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use surefile_text::{Hunk, Passage};

use crate::refusal::Refusal;

/// The result of [`FileTools::call`](crate::FileTools::call).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reply {
    /// Something was read.
    Reading(Reading),
    /// Files were changed, or would be.
    Change(Change),
    /// The call was refused.
    Refusal(Refusal),
}

/// The result of a read.
#[derive(Clone, Debug)]
pub struct Reading {
    pub(crate) text: String,
    pub(crate) path: PathBuf,
    pub(crate) content: Content,
    pub(crate) warnings: Vec<String>,
}

/// What a read found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// Lines of a text file.
    Lines(Lines),
    /// Names in a directory.
    Directory(Listing),
    /// The same lines as an earlier read of the same content. Asking again returns them.
    Unchanged,
}

/// Lines of a text file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lines {
    /// The lines, without numbers or endings. The first and the last may be parts of longer ones.
    pub lines: Vec<String>,
    /// The number of the first, from 1.
    pub first_line: u64,
    /// How many lines the file has.
    pub total_lines: u64,
    /// The file's size.
    pub total_bytes: u64,
    /// How many of the file's bytes the lines cover.
    pub read_bytes: u64,
    /// When the file was last changed, if the system knows.
    pub modified: Option<SystemTime>,
    /// The name of the file's encoding.
    pub encoding: &'static str,
    /// The `offset` and `column` at which the file goes on, unless it ends here.
    pub next: Option<(u64, u64)>,
}

/// Names in a directory, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The entries that fit the reply.
    pub entries: Vec<DirectoryEntry>,
    /// The number of the first, from 1.
    pub first_entry: u64,
    /// How many the directory has.
    pub total_entries: u64,
}

/// A name in a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DirectoryEntry {
    /// The name.
    pub name: OsString,
    /// Whether it is a directory. A symbolic link never is.
    pub is_directory: bool,
}

/// The result of a change, or of a dry run.
#[derive(Clone, Debug)]
pub struct Change {
    pub(crate) text: String,
    pub(crate) files: Vec<ChangedFile>,
    pub(crate) is_dry_run: bool,
    pub(crate) warnings: Vec<String>,
}

/// One file of a [`Change`].
#[derive(Clone, Debug)]
pub struct ChangedFile {
    pub(crate) path: PathBuf,
    pub(crate) created: bool,
    pub(crate) passages: Vec<Passage>,
}

impl Reply {
    /// The text for the model.
    pub fn text(&self) -> &str {
        match self {
            Self::Reading(reading) => reading.text(),
            Self::Change(change) => change.text(),
            Self::Refusal(refusal) => refusal.text(),
        }
    }

    /// Whether the call was refused.
    pub fn is_error(&self) -> bool {
        matches!(self, Self::Refusal(_))
    }
}

impl Reading {
    /// The text for the model. Its numbered lines now count as seen, so pass it on whole.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The absolute path, with every link resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What was found.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// Trouble that did not stop the call. The text has it too, as far as it fits.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Change {
    /// The text for the model. Its numbered lines now count as seen, so pass it on whole.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The files. `edit` and `write` have exactly one.
    pub fn files(&self) -> &[ChangedFile] {
        &self.files
    }

    /// Whether this only tells what would change.
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// Trouble that did not stop the call. The text has it too, as far as it fits.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl ChangedFile {
    /// The absolute path, with every link resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file did not exist before.
    pub fn created(&self) -> bool {
        self.created
    }

    /// The changed lines. They are compared on each call, so a host that wants no hunks pays for none.
    pub fn hunks(&self) -> Vec<Hunk> {
        self.passages.iter().flat_map(Passage::hunks).collect()
    }
}

impl From<Result<Reading, Refusal>> for Reply {
    fn from(result: Result<Reading, Refusal>) -> Self {
        result.map_or_else(Self::Refusal, Self::Reading)
    }
}

impl From<Result<Change, Refusal>> for Reply {
    fn from(result: Result<Change, Refusal>) -> Self {
        result.map_or_else(Self::Refusal, Self::Change)
    }
}
