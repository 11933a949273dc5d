//! Office documents, books, RTF and mail, which are shown and searched as the numbered lines of their text.
//!
//! Most are containers, whose view is that text. RTF and mail are text files themselves, and their view is their source.

use std::path::Path;
use std::sync::Arc;

use surefile_documents::{EditError, Kind, may_be_document};
use surefile_media::worker::{DocumentEdit, Request, Response};
use surefile_syntax::Heading;
use surefile_text::{Basis, Budget, Detected, Encoding, Replacement};

use super::extracted::Extracted;
use super::renderer::Renderer;
use super::text::Text;
use super::view::Stored;
use super::{
    ChangeKind, ChangedCells, Contents, Format, Formats, Probe, ReadRequest, Repacked, Section, Shown,
    Snapshot, Source, TextScan, View, lines, workbook,
};
use crate::base::dialect::Dialect;
use crate::base::fingerprint::Fingerprint;
use crate::base::refusal::documents::DocumentProblem;
use crate::base::refusal::{Code, Problem, Refusal};
use crate::base::request::CellEdit;

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

/// Prefixes of the extensions of documents that are ZIP or compound files.
const EXTENSIONS: [&str; 14] =
    ["doc", "dot", "xls", "xlt", "ppt", "pot", "pps", "odt", "ods", "odp", "ott", "ots", "otp", "epub"];

/// How the name of a document's first member begins.
const FIRST_MEMBERS: [&str; 7] =
    ["[Content_Types]", "mimetype", "_rels/", "docProps/", "word/", "xl/", "ppt/"];

/// Only this much of a file's start decides, so that `read` and `grep` agree on what it is.
const HEAD_BYTES: usize = 1024;

/// Installers and databases are compound files too. A larger one is opened only if it is named as a document.
const LARGEST_UNNAMED: u64 = 16 << 20;

const HAS_SOURCE: &str = "This is its decoded text. To change it, read its source with raw=true.";

/// The variants differ in how the file can be changed, which is known once its text is extracted.
#[derive(Clone, Copy, Debug)]
pub(super) enum Document {
    /// It cannot be changed. This variant also stands for a file that has not been opened yet.
    ReadOnly,
    /// An xlsx, whose cells can be set.
    Workbook,
    /// A docx or a pptx, whose text can be edited.
    Editable(Kind),
}

impl Format for Document {
    fn recognises(&self, probe: &Probe<'_>) -> bool {
        let head = &probe.head[..probe.head.len().min(HEAD_BYTES)];
        let is_named =
            || EXTENSIONS.iter().any(|known| probe.extension.to_ascii_lowercase().starts_with(known));
        if head.starts_with(ZIP) {
            // Opening every jar and every file of model weights would slow down a search of code.
            let first_member = head.get(30..).unwrap_or_default();
            let is_likely = FIRST_MEMBERS.iter().any(|name| first_member.starts_with(name.as_bytes()));
            is_named() || is_likely && !probe.extension.eq_ignore_ascii_case("zip")
        } else if head.starts_with(COMPOUND_FILE) {
            is_named() || probe.len <= LARGEST_UNNAMED
        } else {
            // Without `raw`, which only the native `read` has, a caller could not see the source that its edits must
            // quote.
            probe.tool_names.reader == Some(Dialect::Native) && may_be_document(head, probe.name)
        }
    }

    fn read(&self, source: &Source<'_>, request: &ReadRequest, room: Budget) -> Result<Shown, Refusal> {
        let Stored { bytes, fingerprint } = source.whole()?;
        let has_source = !is_container(&bytes);
        if has_source && request.raw {
            return read_source(source, request, room);
        }
        let extracted = match source.formats.extract(source.path(), bytes, fingerprint) {
            Ok(Some(extracted)) => extracted,
            Ok(None) => return source.format_other_than_document()?.read(source, request, room),
            Err(refusal) if has_source && refusal.code() == Code::Corrupt => {
                return Err(refusal.and("To see its source, read it with raw=true."));
            }
            Err(refusal) => return Err(refusal),
        };
        let mut notes: Vec<_> = extracted.notes.iter().map(String::as_str).collect();
        if has_source {
            notes.push(HAS_SOURCE);
        }
        let mut notice = if notes.is_empty() { String::new() } else { format!("[{}]\n", notes.join(" ")) };
        if !room.share(2).fits(&notice) {
            notice.clear();
        }
        let scan = || Ok(TextScan::of_extracted(&extracted, (!has_source).then_some(fingerprint), source));
        let request = ReadRequest { encoding: String::new(), ..request.clone() };
        let mut shown = lines::read(source, scan, &request, room.less(&notice))?;
        shown.text.insert_str(0, &notice);
        if has_source && !request.outline {
            // No line of the source was shown, but the file has been read.
            shown.snapshot = Some(Snapshot::opaque(fingerprint));
        }
        Ok(shown)
    }

    fn search<'a>(&self, source: &Source<'a>) -> Result<Vec<Section<'a>>, Refusal> {
        let Stored { bytes, fingerprint } = source.whole()?;
        let origin = is_container(&bytes).then_some(fingerprint);
        match source.formats.extract(source.path(), bytes, fingerprint)? {
            Some(extracted) => {
                Ok(vec![Section { label: None, text: TextScan::of_extracted(&extracted, origin, source) }])
            }
            None => source.format_other_than_document()?.search(source),
        }
    }

    fn view(&self, source: &Source<'_>, stored: Stored) -> Result<Contents, Refusal> {
        if !is_container(&stored.bytes) {
            return Text.view(source, stored);
        }
        match source.formats.extract(source.path(), stored.bytes.clone(), stored.fingerprint) {
            Ok(Some(extracted)) => {
                let detected = Detected { encoding: Encoding::Utf8, basis: Basis::Evident };
                let view =
                    View::new(extracted.format, extracted.text.to_vec(), detected, source.hider.as_ref());
                Ok(Contents::Text(View { container: Some(stored.bytes), ..view }))
            }
            Ok(None) => source.format_other_than_document()?.view(source, stored),
            Err(refusal) if matches!(refusal.code(), Code::Cancelled | Code::Io) => Err(refusal),
            // It can still be moved or deleted.
            Err(refusal) => Ok(Contents::Unreadable { bytes: stored.bytes, refusal }),
        }
    }

    fn allows(&self, path: &Path, change: ChangeKind) -> Result<(), Refusal> {
        let problem = match (self, change) {
            (Self::Workbook, ChangeKind::Sheet) => return Ok(()),
            (Self::Workbook, _) => DocumentProblem::IsAWorkbook,
            (_, ChangeKind::Sheet) => return Err(Problem::NotAWorkbook { path }.into()),
            (Self::Editable(_), _) => return Text.allows(path, change),
            (Self::ReadOnly, _) => DocumentProblem::ReadOnly,
        };
        Err(Refusal::of_document(path, problem))
    }

    fn set_cells(
        &self,
        formats: &Formats<'_>,
        path: &Path,
        container: &[u8],
        text: &str,
        cells: &[CellEdit],
    ) -> Result<ChangedCells, Refusal> {
        workbook::set_cells(formats, path, container, text, cells)
    }

    fn repack(
        &self,
        formats: &Formats<'_>,
        path: &Path,
        container: &[u8],
        replacements: &[Replacement<'_>],
    ) -> Result<Repacked, Refusal> {
        let refuse = |problem| Refusal::of_document(path, problem);
        let Self::Editable(kind) = *self else { return Err(refuse(DocumentProblem::ReadOnly)) };
        let edit = DocumentEdit {
            kind,
            replacements: replacements.iter().map(|new| (new.range.clone(), new.text.to_string())).collect(),
            time: format!("{:.3}", jiff::Timestamp::now()),
        };
        let mut renderer = Renderer::start_for(*formats, path)?;
        let bytes = match renderer.ask(Request::EditDocument(container.to_vec(), edit))? {
            Response::EditedDocument(bytes) => bytes,
            Response::BadEdit(EditError::Unreadable(error)) => {
                return Err(refuse(DocumentProblem::Unreadable(error)));
            }
            Response::BadEdit(EditError::Refused { line, obstacle }) => {
                return Err(refuse(DocumentProblem::UnsafeEdit { line, obstacle }));
            }
            _ => return Err(renderer.died()),
        };
        let text = formats.document_text(path, &bytes)?.ok_or_else(|| renderer.died())?;
        Ok(Repacked { bytes, text })
    }

    fn place_to_append(&self, text: &str, new: &str) -> usize {
        surefile_documents::place_to_append(text, new)
    }

    fn is_document(&self) -> bool {
        true
    }
}

impl Formats<'_> {
    /// The text of a version of a file, if that is a document whose bytes are not text.
    pub(crate) fn document_text(&self, path: &Path, bytes: &[u8]) -> Result<Option<String>, Refusal> {
        if !is_container(bytes) || !self.detect(path, bytes, bytes.len() as u64).is_document() {
            return Ok(None);
        }
        let extracted = self.extract(path, bytes.to_vec(), Fingerprint::of(bytes))?;
        Ok(extracted.map(|extracted| String::from_utf8_lossy(&extracted.text).into_owned()))
    }

    /// The text of the document that has these bytes, or `None` if they are no document.
    pub(crate) fn extract(
        &self,
        path: &Path,
        bytes: Vec<u8>,
        fingerprint: Fingerprint,
    ) -> Result<Option<Arc<Extracted>>, Refusal> {
        if let Some(extracted) = self.texts.get(fingerprint) {
            return Ok(Some(extracted));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut renderer = Renderer::start_for(*self, path)?;
        let (text, kind, content) = match renderer.ask(Request::Document(bytes, name))? {
            Response::Document(text, kind, content) => (text, kind, content),
            Response::NoDocument => return Ok(None),
            Response::BadDocument(error) => {
                return Err(Refusal::of_document(path, DocumentProblem::Unreadable(error)));
            }
            _ => return Err(renderer.died()),
        };
        tracing::debug!(?path, ?kind, len = text.len(), "extracted a document's text");
        let format = match kind {
            Kind::Xlsx => &Document::Workbook,
            Kind::Docx => &Document::Editable(Kind::Docx),
            Kind::Pptx => &Document::Editable(Kind::Pptx),
            _ => &Document::ReadOnly,
        };
        let headings = content.headings.into_iter();
        let extracted = Extracted {
            format,
            text: Arc::new(text),
            headings: headings
                .map(|heading| Heading {
                    level: heading.level.into(),
                    title: heading.title,
                    line: heading.line,
                })
                .collect(),
            notes: content.notes.iter().map(ToString::to_string).collect(),
        };
        Ok(Some(self.texts.put(fingerprint, extracted)))
    }
}

pub(super) fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

/// Shows mail or RTF as the text file that it is. The next call must ask for the source again.
fn read_source(source: &Source<'_>, request: &ReadRequest, room: Budget) -> Result<Shown, Refusal> {
    const RAW: &str = ", raw=true";
    let mut shown = Text.read(source, request, room.less(RAW))?;
    let last_line = shown.text.lines().next_back().unwrap_or_default();
    if last_line.starts_with('[') && last_line.contains("Next: ") {
        shown.text.insert_str(shown.text.len() - "]\n".len(), RAW);
    }
    Ok(shown)
}
