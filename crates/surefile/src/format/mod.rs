//! The kinds of file, and how each is shown, searched and changed.
//!
//! [`Formats::detect`] is the only place that decides a file's kind. To add a format, implement [`Format`] in a new
//! file and list it in [`FORMATS`].

#[cfg(feature = "documents")]
mod damaged;
#[cfg(feature = "documents")]
mod document;
mod extracted;
mod image;
mod layout;
mod lines;
mod notebook;
mod outline;
pub(crate) mod page_set;
mod pdf;
mod region;
mod renderer;
mod request;
mod scan;
mod snapshot;
mod source;
mod text;
mod view;
#[cfg(feature = "documents")]
mod workbook;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub(crate) use extracted::TextCache;
pub(crate) use layout::PICTURE_BYTES;
pub(crate) use lines::{describe_encoding, describe_endings, read_plain};
pub(crate) use request::encoding_named;
#[cfg(feature = "documents")]
pub(crate) use scan::LargeScan;
pub(crate) use scan::TextScan;
pub(crate) use snapshot::{Landmarks, Snapshot};
pub(crate) use source::{ReadAt, Source};
use surefile_text::{Budget, Document, RangeSet, Replacement};
pub(crate) use view::{ChangeKind, ChangedCells, Contents, Loaded, Repacked, View};

use crate::base::cancel::Cancel;
use crate::base::content::{Content, Picture};
use crate::base::dialect::ToolNames;
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::{CellEdit, ReadRequest};
use crate::config::settings::Settings;

/// The first format that recognises a file gets it. Any other file is text, or is refused as binary.
const FORMATS: &[&dyn Format] = &[
    &pdf::Pdf,
    &image::Image,
    &notebook::Notebook,
    #[cfg(feature = "documents")]
    &document::Document::ReadOnly,
    #[cfg(feature = "documents")]
    &damaged::Damaged,
];

/// One kind of file.
pub(crate) trait Format: std::fmt::Debug + Sync {
    /// Whether the file looks like this kind. A search asks this about every file, so it must be quick. If a closer
    /// look shows that the file is something else, the other methods pass it on to the text format.
    fn recognises(&self, probe: &Probe<'_>) -> bool;

    /// Lays out the part of the file that `request` asks for, within `room`.
    fn read(&self, source: &Source<'_>, request: &ReadRequest, room: Budget) -> Result<Shown, Refusal>;

    /// The texts that `grep` searches. They hold what `read` shows.
    fn search<'a>(&self, source: &Source<'a>) -> Result<Vec<Section<'a>>, Refusal>;

    /// Turns the whole file into the text that changes are planned on.
    fn view(&self, source: &Source<'_>, loaded: view::Stored) -> Result<Contents, Refusal>;

    /// How much work `grep` has with a file of this format.
    fn search_cost(&self) -> SearchCost {
        SearchCost::Decode
    }

    /// Whether a person may see words in this section that its text lacks, as on a scanned page.
    fn is_missing_text(&self, _section: &Section<'_>) -> bool {
        false
    }

    /// Refuses a kind of change that is meant for another kind of file.
    fn allows(&self, path: &Path, change: ChangeKind) -> Result<(), Refusal> {
        match change {
            ChangeKind::Cell => Err(Problem::NotANotebook { path }.into()),
            ChangeKind::Sheet => Err(Problem::NotAWorkbook { path }.into()),
            ChangeKind::Text | ChangeKind::Whole => Ok(()),
        }
    }

    /// Applies replacements in a view's text to the container that the text was extracted from, such as a docx. The
    /// replacements are sorted and minimal. This is called only for a view that has a container.
    fn repack(
        &self,
        _formats: &Formats<'_>,
        path: &Path,
        container: &[u8],
        _replacements: &[Replacement<'_>],
    ) -> Result<Repacked, Refusal> {
        Err(Problem::Binary { path, what: "a document", len: container.len() as u64 }.into())
    }

    /// Sets cells of the workbook that has these bytes and this text.
    fn set_cells(
        &self,
        _formats: &Formats<'_>,
        path: &Path,
        _container: &[u8],
        _text: &str,
        _cells: &[CellEdit],
    ) -> Result<ChangedCells, Refusal> {
        Err(Problem::NotAWorkbook { path }.into())
    }

    /// The offset in a view's `text` at which `new` goes if it is added to the end of the file.
    fn place_to_append(&self, text: &str, _new: &str) -> usize {
        text.len()
    }

    /// Whether `read` shows the view's lines with their numbers, so that a refusal can refer to them.
    fn has_lines(&self) -> bool {
        true
    }

    /// For a format without lines, the refusal that names the parts of the view that are not in `seen`.
    fn unseen_parts(&self, _path: &Path, _view: &Document, _seen: &RangeSet) -> Option<Refusal> {
        None
    }

    /// Whether it is one of the kinds whose text [`Formats::extract`] gives.
    fn is_document(&self) -> bool {
        false
    }

    /// Whether `read` shows the file only as a picture.
    fn is_picture(&self) -> bool {
        false
    }
}

/// What the formats need for one call.
#[derive(Clone, Copy)]
pub(crate) struct Formats<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) tool_names: ToolNames,
    pub(crate) cancel: &'a Cancel,
    /// The program and arguments that start a worker process. Without them, decoding happens on a thread.
    pub(crate) renderer: Option<&'a (PathBuf, Vec<OsString>)>,
    pub(crate) texts: &'a TextCache,
}

/// What is known about a file when its format is detected.
pub(crate) struct Probe<'a> {
    /// The first kilobyte or more, or all of a shorter file.
    head: &'a [u8],
    #[cfg_attr(
        not(feature = "documents"),
        expect(dead_code, reason = "only documents are told by their names")
    )]
    name: &'a str,
    extension: &'a str,
    len: u64,
    tool_names: ToolNames,
}

/// How much work it takes to search a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SearchCost {
    /// Its bytes are its text, so they can be searched as they are read.
    Plain,
    /// [`Format::search`] must find the text first.
    Decode,
    /// It has no text.
    Nothing,
}

/// What a read shows of a file.
pub(crate) struct Shown {
    /// Lines that fit the room and each end with an LF.
    pub(crate) text: String,
    pub(crate) content: Content,
    pub(crate) pictures: Vec<Picture>,
    /// The file as it is now, and the part of it that `text` shows. `None` if the file does not count as read.
    pub(crate) snapshot: Option<Snapshot>,
}

/// One of a file's searchable texts. Most files have only one.
pub(crate) struct Section<'a> {
    /// `None` if the text is the whole file.
    pub(crate) label: Option<Label>,
    pub(crate) text: TextScan<'a>,
}

/// Says which part of a file a [`Section`] is.
pub(crate) struct Label {
    /// The `offset` at which `read` shows this part.
    pub(crate) offset: u64,
    /// A line such as `[Cell 2, id a1, stdout]`.
    pub(crate) heading: String,
}

impl<'a> Formats<'a> {
    /// Decides the format from the file's first bytes, its name and its length.
    pub(crate) fn detect(&self, path: &Path, head: &[u8], len: u64) -> &'static dyn Format {
        self.candidates(path, head, len).next().unwrap_or(&text::Text)
    }

    /// The formats that recognise the file, in order.
    fn candidates<'p>(
        self,
        path: &'p Path,
        head: &'p [u8],
        len: u64,
    ) -> impl Iterator<Item = &'static dyn Format> + use<'p> {
        let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
        let probe = Probe { head, name, extension: extension_of(path), len, tool_names: self.tool_names };
        FORMATS.iter().copied().filter(move |format| format.recognises(&probe))
    }

    /// This build reads no documents.
    #[cfg(not(feature = "documents"))]
    pub(crate) fn document_text(&self, _path: &Path, _bytes: &[u8]) -> Result<Option<String>, Refusal> {
        Ok(None)
    }

    /// Like [`Formats::document_text`], but a document that cannot be read has no text.
    pub(crate) fn readable_document_text(&self, path: &Path, bytes: &[u8]) -> Option<String> {
        self.document_text(path, bytes).unwrap_or_else(|refusal| {
            tracing::debug!(?path, code = %refusal.code(), "a document has no text to show");
            None
        })
    }

    /// Treats notebooks as cells, even for a caller whose other tools show them as JSON.
    pub(crate) fn with_cells(self) -> Self {
        Self { tool_names: ToolNames { has_cells: true, ..self.tool_names }, ..self }
    }
}

/// Whether a file with this extension must be a ZIP package, as those of Office and OpenDocument are.
pub(crate) fn names_a_package(extension: &str) -> bool {
    const PACKAGES: [&str; 21] = [
        "docx", "docm", "dotx", "dotm", "xlsx", "xlsm", "xlsb", "xltx", "xltm", "pptx", "pptm", "ppsx",
        "potx", "potm", "odt", "ods", "odp", "ott", "ots", "otp", "epub",
    ];
    PACKAGES.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub(crate) fn extension_of(path: &Path) -> &str {
    path.extension().and_then(OsStr::to_str).unwrap_or_default()
}
