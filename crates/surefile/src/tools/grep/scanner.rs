//! Finding the matching lines of one file, in the text that `read` would show.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use surefile_media::notebook::may_be_notebook;
use surefile_text::{Detector, Encoding, Form, Hider, Hints, Piece, Pieces};

use super::finder::{Finder, Hit};
use super::notebook::{CellText, cell_texts};
use super::pattern::Pattern;
use super::view::{Needles, View};
use crate::access::path::Location;
use crate::access::search::WalkEntry;
use crate::api::call::Call;
use crate::base::cancel::Cancel;
use crate::base::limits::{LARGEST_KEPT, LARGEST_MEDIA};
use crate::base::refusal::Code;
use crate::disk::File;
use crate::tools::request::{GrepRequest, OutputMode};

/// It stays in a core's cache.
const PIECE: usize = 64 << 10;

/// One thread's means of searching.
pub(super) struct Scanner<'p> {
    finder: Finder<'p>,
    pieces: Pieces,
    view: View,
    is_multiline: bool,
    /// If one file is searched, the names that led to it. A link named `.env` says what its target holds.
    file_names: Vec<PathBuf>,
    /// A count stops here.
    enough: u64,
}

impl<'p> Scanner<'p> {
    pub(super) fn new(
        pattern: &'p Pattern,
        needles: &Needles,
        request: &GrepRequest,
        starts: &[Location],
    ) -> Self {
        Self {
            finder: Finder::new(pattern),
            pieces: Pieces::new(PIECE),
            is_multiline: request.multiline,
            file_names: match starts {
                [file] if !file.is_directory() => file.names().all.to_vec(),
                _ => Vec::new(),
            },
            view: View::new(needles.clone()),
            enough: if request.output_mode == OutputMode::FilesWithMatches { 1 } else { u64::MAX },
        }
    }

    /// How many lines match. Only the kind of an error is of use, so its words are not made.
    pub(super) fn count(&mut self, call: &Call<'_>, entry: &WalkEntry<'_>) -> Result<u64, Code> {
        let (file, status) = entry.dir.open(entry.name).map_err(|_| Code::Io)?;
        let hider = self.hider(call, entry.path, entry.listed_path);
        let enough = self.enough..self.enough;
        self.start(hider.clone(), enough.clone());
        let head =
            self.pieces.start(status.len, |at, buffer| file.read_at(at, buffer)).map_err(|_| Code::Io)?;
        if let Some(texts) = notebook_texts(call, entry.path, head, (&file, status.len), hider.as_ref()) {
            let counts = texts.iter().map(|text| self.search_cell(text, enough.clone(), call.cancel).0);
            return Ok(counts.sum());
        }
        if !call.roots.forces_encoding(entry.path) {
            let hints = Hints { extension: extension_of(entry.path), ..Hints::default() };
            let may_be_utf8 = match Detector::new(head, hints) {
                Ok(detector) => detector.provisional() == Encoding::Utf8,
                // A log may begin with more NULs than the head holds. The survey looks further.
                Err(_) if head.len() >= PIECE && head[..PIECE / 2].iter().all(|&byte| byte == 0) => false,
                Err(_) => return Err(Code::Binary),
            };
            if may_be_utf8 && self.search_if_utf8(call.cancel, &file).map_err(|_| Code::Io)? {
                return Ok(self.finder.count());
            }
        }
        let text_scan = call.roots.locate(entry.path).and_then(|location| {
            // The agent may have named the file's encoding.
            let known = call.ledger.entry(location.path()).unwrap_or_default();
            call.text_scan(&location, &file, status, known.as_ref())
        });
        let text_scan = text_scan.map_err(|refusal| refusal.code())?;
        self.hits(call, (&file, text_scan.index.total_bytes(), text_scan.form), hider, enough)
            .map_err(|_| Code::Io)?;
        Ok(self.finder.count())
    }

    /// The matching lines with these indices.
    pub(super) fn hits(
        &mut self,
        call: &Call<'_>,
        (file, len, form): (&File, u64, Form),
        hider: Option<Hider>,
        wanted: Range<u64>,
    ) -> io::Result<Vec<Hit>> {
        let read = |at, buffer: &mut [u8]| file.read_at(at, buffer);
        self.start(hider, wanted);
        self.pieces.start(len, read)?;
        while !self.finder.is_done() && call.cancel.check().is_ok() {
            let Some(piece) = self.pieces.next(form, read)? else { break };
            search_piece(&mut self.finder, &mut self.view, piece, call.cancel)?;
        }
        Ok(self.finder.take_hits())
    }

    /// How many lines of a notebook's text match, up to the end of `wanted`, and those with the wanted indices.
    pub(super) fn search_cell(
        &mut self,
        text: &CellText,
        wanted: Range<u64>,
        cancel: &Cancel,
    ) -> (u64, Vec<Hit>) {
        self.finder.start(wanted);
        let text = text.document.text().as_bytes();
        match self.finder.search(text, true, cancel) {
            Ok(()) => (self.finder.count(), self.finder.take_hits()),
            Err(_) => (0, Vec::new()),
        }
    }

    /// `listed_path` differs from the resolved `path` if the search came through a link.
    pub(super) fn hider(&self, call: &Call<'_>, path: &Path, listed_path: &Path) -> Option<Hider> {
        if !self.file_names.is_empty() {
            call.access.hider(&self.file_names)
        } else if path.as_os_str() == listed_path.as_os_str() {
            call.access.hider(&[path])
        } else {
            call.access.hider(&[path, listed_path])
        }
    }

    fn start(&mut self, hider: Option<Hider>, wanted: Range<u64>) {
        // In a file of credentials, a value on one line makes a secret of its copy on any other.
        let is_whole = self.is_multiline || hider.as_ref().is_some_and(Hider::is_credentials);
        self.pieces.set_size(if is_whole { Pieces::LARGEST } else { PIECE });
        self.view.start(hider);
        self.finder.start(wanted);
    }

    /// Nearly every file is UTF-8, and is searched in one pass where it was read to. Returns false if it is not.
    fn search_if_utf8(&mut self, cancel: &Cancel, file: &File) -> io::Result<bool> {
        while !self.finder.is_done() && cancel.check().is_ok() {
            let Some(piece) = self.pieces.next_if_utf8(|at, buffer| file.read_at(at, buffer))? else { break };
            let Ok(piece) = piece else { return Ok(false) };
            search_piece(&mut self.finder, &mut self.view, piece, cancel)?;
        }
        Ok(true)
    }
}

/// The texts of a file that `read` would show as a notebook. `head` is the start of the file.
pub(super) fn notebook_texts(
    call: &Call<'_>,
    path: &Path,
    head: &[u8],
    (file, len): (&File, u64),
    hider: Option<&Hider>,
) -> Option<Vec<CellText>> {
    if !call.tool_names.has_cells || !may_be_notebook(head, extension_of(path), len <= LARGEST_KEPT) {
        return None;
    }
    cell_texts(file.read_all(len, LARGEST_MEDIA).ok()??, hider)
}

fn search_piece(
    finder: &mut Finder<'_>,
    view: &mut View,
    piece: Piece<'_>,
    cancel: &Cancel,
) -> io::Result<()> {
    if finder.count_if_open(&piece, |lines, end| view.pass_if_open(&piece, lines, end))? {
        return Ok(());
    }
    let Piece { text, is_last } = piece;
    let may_skip = !finder.is_joined_to_others(text, is_last);
    match view.of(piece, may_skip) {
        Some(shown) => finder.search(shown, is_last, cancel)?,
        None => finder.skip(text),
    }
    Ok(())
}

fn extension_of(path: &Path) -> &str {
    path.extension().and_then(OsStr::to_str).unwrap_or_default()
}
