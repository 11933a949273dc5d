//! The typed results of reads and searches, which the host gets beside the text for the model.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;

use super::serialize;

/// What a read found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Content {
    /// Lines of a text file.
    Lines(Lines),
    /// Definitions or headings, from a read with `outline` or `symbol`.
    Outline(Outline),
    /// Names in a directory.
    Directory(Listing),
    /// An image. Its picture is in [`Reading::pictures`](crate::Reading::pictures).
    Image(ImageInfo),
    /// Pages of a PDF.
    Pages(Pages),
    /// Cells of a notebook.
    Cells(Cells),
    /// Files that `glob` or `grep` found.
    Found(Found),
    /// The agent's changes, from `history`.
    History(PastChanges),
    /// The raw bytes of a file, from `read_media_file`.
    Blob(Blob),
    /// The result is only the reply's text, in the format of a dialect's tool.
    Other,
    /// The same as an earlier read of the same content. Asking again returns it, unless `dedup` is `always`.
    Unchanged,
}

/// Lines of a text file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Lines {
    /// The lines, without numbers, and with LF for any ending. The first and the last may be parts of longer ones.
    #[serde(rename = "lines", serialize_with = "serialize::lines")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub text: String,
    /// The number of the first line, from 1.
    pub first_line: u64,
    /// How many lines the file has.
    pub total_lines: u64,
    /// The file's size.
    pub total_bytes: u64,
    /// How many of the file's bytes the lines cover.
    pub read_bytes: u64,
    /// When the file was last changed, if the system knows.
    #[serde(serialize_with = "serialize::optional_time")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    pub modified: Option<SystemTime>,
    /// The name of the file's encoding.
    pub encoding: &'static str,
    /// The arguments that read on, or `None` at the end of the file.
    pub next: Option<Next>,
}

/// Definitions or headings of a file, in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outline {
    /// For `outline`, those that fit the reply. For `symbol` alone, all that have the name.
    pub definitions: Vec<Definition>,
    /// How many lines the file has.
    pub total_lines: u64,
    /// The arguments that read on, if the outline or a definition was cut short.
    pub next: Option<Next>,
}

/// A definition in code, a key in a data file, or a heading with its section.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Definition {
    /// Its name, qualified by the definitions that enclose it, such as `Shop.open`.
    pub name: String,
    /// Its header, on one line.
    pub signature: String,
    /// How many definitions enclose it.
    pub depth: usize,
    /// From 1. Its comments and decorators are included.
    pub first_line: u64,
    /// From 1.
    pub last_line: u64,
    /// As much of its text as the reply shows, without line numbers. It is empty in an outline.
    pub text: String,
}

/// The arguments that ask for the next page. Those that the tool does not take are `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Next {
    /// For lines, cells and searches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// For lines, cells and pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u64>,
    /// For a PDF.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<String>,
    /// For a tall image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

/// Names in a directory, in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Listing {
    /// The entries that fit the reply.
    pub entries: Vec<DirectoryEntry>,
    /// The number of the first entry, from 1.
    pub first_entry: u64,
    /// How many the directory has.
    pub total_entries: u64,
}

/// A name in a directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DirectoryEntry {
    /// The name.
    #[serde(serialize_with = "serialize::name")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub name: OsString,
    /// Whether it is a directory. A symbolic link never is.
    pub is_directory: bool,
    /// A file's size in bytes. `None` for anything else, and for a file that needs approval to be read.
    pub size: Option<u64>,
}

/// A page of what a search found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Found {
    /// The files that fit the reply, in its order.
    pub files: Vec<FoundFile>,
    /// How many files were found in all.
    pub total_files: u64,
    /// How many lines match in all, if they were counted.
    pub total_lines: Option<u64>,
    /// The next page, unless this is the last.
    pub next: Option<Next>,
}

/// A file that a search found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FoundFile {
    /// Its absolute path.
    #[serde(serialize_with = "serialize::path")]
    pub path: PathBuf,
    /// How many of its lines match, if they were counted.
    pub count: Option<u64>,
    /// The lines that the reply shows, context included.
    pub lines: Vec<FoundLine>,
}

/// A line that a search shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FoundLine {
    /// From 1.
    pub number: u64,
    /// The line without its ending. For a long line, only the parts that are shown.
    pub text: String,
    /// The name of the definition or section that holds it.
    pub definition: Option<String>,
}

/// The changes that the `history` tool lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PastChanges {
    /// The changes that fit the reply, the latest first.
    pub changes: Vec<PastChange>,
    /// Whether there are earlier ones.
    pub has_earlier: bool,
}

/// A change in [`History`](crate::History).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PastChange {
    /// Its number. Later changes have higher ones.
    pub id: u64,
    /// When it was made, to the second.
    #[serde(serialize_with = "serialize::time")]
    #[cfg_attr(feature = "schema", schemars(with = "f64"))]
    pub time: SystemTime,
    /// The name of the agent, which may be empty.
    pub agent: String,
    /// The tool that made it, or `rewind`.
    pub tool: String,
    /// The names that it touched.
    #[serde(serialize_with = "serialize::paths")]
    pub paths: Vec<PathBuf>,
    /// The old and the new name of each thing that it moved, in order. `paths` has these names too.
    #[serde(serialize_with = "serialize::moves")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<serialize::Move<'static>>"))]
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// Those of `paths` that are directories which it made or removed.
    #[serde(serialize_with = "serialize::paths")]
    pub directories: Vec<PathBuf>,
    /// Those of `paths` that are symbolic links which it made or removed.
    #[serde(serialize_with = "serialize::paths")]
    pub links: Vec<PathBuf>,
    /// Those of `paths` whose executable bits it set or cleared.
    #[serde(serialize_with = "serialize::paths")]
    pub mode_changes: Vec<PathBuf>,
    /// For an undo or a rewind, the changes that it took back.
    pub takes_back: Vec<u64>,
    /// Whether it has been taken back.
    pub is_undone: bool,
    /// Whether it also touched names outside the roots, which are left out here.
    pub is_partial: bool,
}

/// The bytes of a file that is neither text nor a picture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Blob {
    /// By the file's extension, such as `audio/wav`.
    pub media_type: String,
    /// All of the file.
    #[serde(serialize_with = "serialize::bytes")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub data: Vec<u8>,
}

/// The properties of an image file. The picture that is shown may be smaller.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ImageInfo {
    /// The name of its format, such as `PNG`.
    pub format: String,
    /// In pixels, upright.
    pub width: u32,
    /// In pixels, upright.
    pub height: u32,
    /// Whether it has more frames than the one that is shown.
    pub is_animated: bool,
    /// The rest of a tall image, if its strips did not all fit.
    pub next: Option<Next>,
}

/// Pages of a PDF.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Pages {
    /// The pages that fit the reply.
    pub pages: Vec<PdfPage>,
    /// How many the document has.
    pub total_pages: u64,
    /// The arguments that read on through `pages`, or through the document if no `pages` were given.
    pub next: Option<Next>,
}

/// A page of a PDF.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PdfPage {
    /// Its number, from 1.
    pub number: u64,
    /// Its text in reading order, or as much as fits.
    pub text: String,
    /// The index of its picture among the reply's.
    pub picture_index: Option<usize>,
}

/// Cells of a notebook.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cells {
    /// The cells that fit the reply.
    pub cells: Vec<NotebookCell>,
    /// The number of the first cell, from 1.
    pub first_cell: u64,
    /// How many the notebook has.
    pub total_cells: u64,
    /// The arguments that read on, or `None` at the end of the notebook.
    pub next: Option<Next>,
}

/// A cell of a notebook.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NotebookCell {
    /// Its id, or `cell-N` by its index if it has none.
    pub id: String,
    /// Its type as the file names it, such as `code`.
    pub cell_type: String,
    /// Its source, or as much as fits.
    pub source: String,
    /// Its outputs, as the reply's text shows them.
    pub outputs: String,
    /// The indices of its pictures among the reply's.
    #[serde(serialize_with = "serialize::numbers")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<usize>"))]
    pub picture_indices: Range<usize>,
}

/// An image for the model. It has been fully decoded once, so it is known to be valid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Picture {
    /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: String,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// The encoded image.
    #[serde(serialize_with = "serialize::bytes")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub data: Vec<u8>,
}

impl Lines {
    /// Each line, without its ending.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator('\n')
    }
}

impl PastChange {
    pub(crate) fn touches(&self, path: &std::path::Path) -> bool {
        // `paths` is sorted by bytes, not by components.
        self.paths
            .binary_search_by_key(&path.as_os_str().as_encoded_bytes(), |own| {
                own.as_os_str().as_encoded_bytes()
            })
            .is_ok()
    }
}

impl Next {
    pub(crate) fn at((offset, column): (u64, u64)) -> Self {
        Self { column: Some(column), ..Self::after(offset) }
    }

    /// The next page of a search, which skips `offset` results.
    pub(crate) fn after(offset: u64) -> Self {
        Self { offset: Some(offset), column: None, pages: None, region: None }
    }
}

impl Picture {
    pub(crate) fn new(picture: surefile_media::Picture) -> Self {
        let surefile_media::Picture { media_type, width, height, data } = picture;
        Self { media_type, width, height, data }
    }
}
