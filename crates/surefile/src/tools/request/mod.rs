//! What can be asked of the tools.

mod search;

use std::path::PathBuf;

pub use search::{GlobRequest, GrepRequest, OutputMode};

/// A request for [`FileTools::read`](crate::FileTools::read). Zero, for any number, is the same as leaving it out.
#[derive(Clone, Debug)]
#[must_use]
pub struct ReadRequest {
    pub(crate) path: PathBuf,
    pub(crate) offset: i64,
    pub(crate) limit: u64,
    pub(crate) column: u64,
    pub(crate) pages: String,
    pub(crate) text_only: bool,
    pub(crate) encoding: String,
}

/// A request for [`FileTools::edit`](crate::FileTools::edit).
#[derive(Clone, Debug)]
#[must_use]
pub struct EditRequest {
    path: PathBuf,
    edit: TextEdit,
    dry_run: bool,
}

/// A request for [`FileTools::multi_edit`](crate::FileTools::multi_edit).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MultiEditRequest {
    pub(crate) edits: Vec<(PathBuf, TextEdit)>,
    pub(crate) dry_run: bool,
}

/// One replacement of text, in a file that is named elsewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct TextEdit {
    pub(crate) old: String,
    pub(crate) new: String,
    pub(crate) replace_all: bool,
}

/// A request for [`FileTools::write`](crate::FileTools::write).
#[derive(Clone, Debug)]
#[must_use]
pub struct WriteRequest {
    pub(crate) path: PathBuf,
    pub(crate) content: String,
    pub(crate) line_ending: Option<LineEnding>,
    pub(crate) encoding: Option<String>,
}

/// A request for [`FileTools::notebook_edit`](crate::FileTools::notebook_edit).
#[derive(Clone, Debug)]
#[must_use]
pub struct NotebookEditRequest {
    pub(crate) path: PathBuf,
    pub(crate) change: CellChange,
    pub(crate) cell_id: Option<String>,
    pub(crate) source: String,
    pub(crate) cell_type: Option<CellType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CellChange {
    Replace,
    Insert,
    Delete,
}

/// The type of a notebook's cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CellType {
    /// Code, which has outputs.
    Code,
    /// Markdown.
    Markdown,
    /// Text that is passed on as it is.
    Raw,
}

/// How lines end in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LineEnding {
    /// `\n`
    Lf,
    /// `\r\n`
    Crlf,
}

impl ReadRequest {
    /// Reads from the top: up to 2,000 lines, as far as the budget allows.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            offset: 0,
            limit: 0,
            column: 0,
            pages: String::new(),
            text_only: false,
            encoding: String::new(),
        }
    }

    /// Starts at this line or cell, counted from 1, or from the end if it is negative.
    pub fn offset(self, offset: i64) -> Self {
        Self { offset, ..self }
    }

    /// Reads at most this many lines or cells.
    pub fn limit(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Starts at this character of the first line, cell or page, counted from 1.
    pub fn column(self, column: u64) -> Self {
        Self { column, ..self }
    }

    /// Reads these pages of a PDF, such as `3`, `1-5` or `1,4-6`.
    pub fn pages(self, pages: impl Into<String>) -> Self {
        Self { pages: pages.into(), ..self }
    }

    /// Leaves out pictures, and a notebook's outputs.
    pub fn text_only(self, text_only: bool) -> Self {
        Self { text_only, ..self }
    }

    /// Reads text in this encoding, such as `windows-1250`, and settles that for this agent's later calls on the file.
    pub fn encoding(self, encoding: impl Into<String>) -> Self {
        Self { encoding: encoding.into(), ..self }
    }
}

impl EditRequest {
    /// See [`TextEdit::new`].
    pub fn new(path: impl Into<PathBuf>, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { path: path.into(), edit: TextEdit::new(old, new), dry_run: false }
    }

    /// Replaces every place instead.
    pub fn replace_all(self, replace_all: bool) -> Self {
        Self { edit: self.edit.replace_all(replace_all), ..self }
    }

    /// Makes every check and reports the change, but saves nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    pub(crate) fn into_list(self) -> MultiEditRequest {
        MultiEditRequest::new().edit(self.path, self.edit).dry_run(self.dry_run)
    }
}

impl MultiEditRequest {
    /// No edits yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an edit, to be made in the result of those before it.
    pub fn edit(mut self, path: impl Into<PathBuf>, edit: TextEdit) -> Self {
        self.edits.push((path.into(), edit));
        self
    }

    /// Makes every check and reports the change, but saves nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

impl TextEdit {
    /// Replaces the one place where `old` stands. An empty `old` only creates a file, or fills an empty one.
    pub fn new(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { old: old.into(), new: new.into(), replace_all: false }
    }

    /// Replaces every place instead.
    pub fn replace_all(self, replace_all: bool) -> Self {
        Self { replace_all, ..self }
    }
}

impl WriteRequest {
    /// A new file holds exactly `content`. An existing one keeps its encoding and line endings.
    pub fn new(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Self { path: path.into(), content: content.into(), line_ending: None, encoding: None }
    }

    /// Ends every line this way instead.
    pub fn line_ending(self, line_ending: LineEnding) -> Self {
        Self { line_ending: Some(line_ending), ..self }
    }

    /// Uses this encoding instead: a name such as `utf-8`, `utf-8-bom`, `utf-16le`, `gbk` or `windows-1252`.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }
}

impl NotebookEditRequest {
    /// Gives a cell a new source, and clears its outputs.
    pub fn replace(path: impl Into<PathBuf>, cell_id: impl Into<String>, source: impl Into<String>) -> Self {
        Self { change: CellChange::Replace, ..Self::insert(path, Some(&cell_id.into()), source) }
    }

    /// Adds a code cell after the one with this id, or first if that is `"top"`. With `None` it goes first too, unless
    /// the agent has lately inserted a cell in the same way: then it follows that one.
    pub fn insert(path: impl Into<PathBuf>, after: Option<&str>, source: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            change: CellChange::Insert,
            cell_id: after.map(Into::into),
            source: source.into(),
            cell_type: None,
        }
    }

    /// Removes a cell.
    pub fn delete(path: impl Into<PathBuf>, cell_id: impl Into<String>) -> Self {
        Self { change: CellChange::Delete, ..Self::replace(path, cell_id, "") }
    }

    /// Sets the source. For a deletion, any part of the cell's source will do: it tells a second deletion of the same
    /// `cell-N` from a repeat of the first.
    pub fn source(self, source: impl Into<String>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// Makes the replaced or new cell one of this type.
    pub fn cell_type(self, cell_type: CellType) -> Self {
        Self { cell_type: Some(cell_type), ..self }
    }
}

impl CellType {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Markdown => "markdown",
            Self::Raw => "raw",
        }
    }
}
