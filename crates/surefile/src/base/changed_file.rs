//! What a change does to one file, as results, questions and history show it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use surefile_text::{Hunk, Passage};

use crate::base::refusal::display_path;
use crate::base::serialize;

/// One file of a [`Change`](crate::Change).
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ChangedFile {
    #[serde(serialize_with = "serialize::path")]
    pub(crate) path: PathBuf,
    pub(crate) action: Action,
    #[serde(serialize_with = "serialize::optional_path")]
    pub(crate) source: Option<PathBuf>,
    pub(crate) cell_id: Option<String>,
    #[serde(rename = "hunks", serialize_with = "serialize::hunks")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<Hunk>"))]
    pub(crate) passages: Vec<Passage>,
    pub(crate) is_abridged: bool,
    pub(crate) executable: Option<bool>,
}

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// It did not exist before.
    Create,
    /// All of it is replaced.
    Overwrite,
    /// A part of it is replaced.
    Edit,
    /// It comes from [`ChangedFile::source`].
    Move,
    /// It is removed.
    Delete,
    /// The file is only read. Only a [`Question`](crate::Question) has this action.
    Read,
}

impl Action {
    /// Its name in JSON, such as `create`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Overwrite => "overwrite",
            Self::Edit => "edit",
            Self::Move => "move",
            Self::Delete => "delete",
            Self::Read => "read",
        }
    }
}

impl ChangedFile {
    /// The absolute path, with every link resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What happens to it.
    pub fn action(&self) -> Action {
        self.action
    }

    /// For a move, where it was.
    pub fn source(&self) -> Option<&Path> {
        self.source.as_deref()
    }

    /// One line for a person, such as "Edit /app/a.txt", with control characters escaped.
    pub fn headline(&self) -> String {
        let source = self.source().map(|source| format!("{} to ", display_path(source))).unwrap_or_default();
        let mode = self.mode_note().map(|note| format!(" ({note})")).unwrap_or_default();
        format!("{:?} {source}{}{mode}", self.action, display_path(&self.path))
    }

    /// Whether the file can be run afterwards, if the change sets or clears its executable bits.
    pub fn executable(&self) -> Option<bool> {
        self.executable
    }

    pub(crate) fn mode_note(&self) -> Option<&'static str> {
        self.executable.map(|is_executable| if is_executable { "executable" } else { "no longer executable" })
    }

    pub(crate) fn new(action: Action, path: &Path, passages: Vec<Passage>) -> Self {
        Self {
            path: path.into(),
            action,
            source: None,
            cell_id: None,
            passages,
            is_abridged: false,
            executable: None,
        }
    }

    /// For `notebook_edit`, the id of the cell that was replaced, inserted or deleted.
    pub fn cell_id(&self) -> Option<&str> {
        self.cell_id.as_deref()
    }

    /// The changed lines. They are compared on each call, so a host that wants no hunks pays for none.
    pub fn hunks(&self) -> Vec<Hunk> {
        self.passages.iter().flat_map(Passage::hunks).collect()
    }

    /// Whether the change is so large that [`ChangedFile::hunks`] has only its start, or has `…` for parts of long
    /// lines. That happens in history, and for a huge file in a patch, a deletion or an undo.
    pub fn is_abridged(&self) -> bool {
        self.is_abridged
    }

    /// A copy whose diff is cut to about `room` bytes.
    pub(crate) fn abridged(&self, room: usize) -> Self {
        let (passages, is_cut) = Passage::abridge(&self.passages, room);
        Self {
            source: self.source.clone(),
            cell_id: self.cell_id.clone(),
            executable: self.executable,
            is_abridged: self.is_abridged || is_cut,
            ..Self::new(self.action, &self.path, passages)
        }
    }

    /// The size of its passages in bytes, including their unchanged context.
    pub(crate) fn passages_len(&self) -> usize {
        self.passages.iter().map(Passage::parts).map(|(_, _, old, new)| old.len() + new.len()).sum()
    }
}
