//! Finding the matching lines of one file, in the text that `read` would show.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use surefile_text::{Detector, Encoding, Hider, Hints, Piece, Pieces};

use super::finder::{Finder, Hit};
use super::pattern::Pattern;
use super::view::{Needles, View};
use crate::access::Access;
use crate::access::path::Location;
use crate::access::search::WalkEntry;
use crate::base::cancel::Cancel;
use crate::base::refusal::{Code, Refusal};
use crate::base::request::{GrepRequest, OutputMode};
use crate::disk::File;
use crate::format::{SearchCost, Source, TextScan, extension_of};
use crate::tools::Reader;

/// A piece of this size stays in a core's cache.
const PIECE: usize = 64 << 10;

/// The buffers and the matcher with which one thread searches file after file.
pub(super) struct Scanner<'p> {
    finder: Finder<'p>,
    pieces: Pieces,
    view: View,
    is_multiline: bool,
    /// If one file is searched, the names that led to it. A link named `.env` says what its target holds.
    file_names: Vec<PathBuf>,
    /// Counting stops at this many lines.
    enough: u64,
}

/// Why a file was not searched.
pub(super) enum Skipped {
    Binary,
    /// The system refused to read it, or it is gone.
    Unreadable,
    /// Its format has text, but that could not be had for this reason.
    Undecodable(&'static str),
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

    /// Counts a file's matching lines.
    pub(super) fn count(&mut self, reader: &Reader<'_>, entry: &WalkEntry<'_>) -> Result<u64, Skipped> {
        let Reader { access, formats, .. } = *reader;
        let (file, status) = entry.dir.open(entry.name).map_err(|_| Skipped::Unreadable)?;
        let hider = self.hider(access, entry.path, entry.listed_path);
        let enough = self.enough..self.enough;
        self.start(hider.clone(), enough.clone());
        let head = self
            .pieces
            .start(status.len, |at, buffer| file.read_at(at, buffer))
            .map_err(|_| Skipped::Unreadable)?;
        let cost = formats.detect(entry.path, head, status.len).search_cost();
        match cost {
            SearchCost::Nothing => return Err(Skipped::Binary),
            SearchCost::Plain if !access.roots.forces_encoding(entry.path) => {
                if may_be_utf8(entry.path, head)?
                    && self.search_if_utf8(access.cancel, &file).map_err(|_| Skipped::Unreadable)?
                {
                    return Ok(self.finder.count());
                }
            }
            SearchCost::Plain | SearchCost::Decode => {}
        }
        let skipped = |refusal: Refusal| match refusal.code() {
            Code::Binary if cost == SearchCost::Plain => Skipped::Binary,
            Code::Binary => Skipped::Undecodable("no readable text"),
            code @ (Code::Corrupt | Code::Encrypted | Code::TooLarge) => Skipped::Undecodable(code.as_str()),
            _ => Skipped::Unreadable,
        };
        let opened = reader.open_found(entry.path).map_err(skipped)?.ok_or(Skipped::Unreadable)?;
        let source = Source { hider, ..reader.source(&opened) };
        let sections = source.format().and_then(|format| format.search(&source));
        let mut count = 0;
        for section in sections.map_err(skipped)? {
            count +=
                self.search(&section.text, enough.clone(), access.cancel).map_err(|_| Skipped::Unreadable)?.0;
        }
        Ok(count)
    }

    /// Counts a text's matching lines up to the end of `wanted`, and describes those with the wanted indices.
    pub(super) fn search(
        &mut self,
        text: &TextScan<'_>,
        wanted: Range<u64>,
        cancel: &Cancel,
    ) -> io::Result<(u64, Vec<Hit>)> {
        let read = |at, buffer: &mut [u8]| text.read_at(at, buffer);
        self.start(text.hider.clone(), wanted);
        self.pieces.start(text.index.total_bytes(), read)?;
        while !self.finder.is_done() && cancel.check().is_ok() {
            let Some(piece) = self.pieces.next(text.form, read)? else { break };
            search_piece(&mut self.finder, &mut self.view, piece, cancel)?;
        }
        Ok((self.finder.count(), self.finder.take_hits()))
    }

    /// `listed_path` differs from the resolved `path` if the search came through a link.
    pub(super) fn hider(&self, access: Access<'_>, path: &Path, listed_path: &Path) -> Option<Hider> {
        if !self.file_names.is_empty() {
            access.hider(&self.file_names)
        } else if path.as_os_str() == listed_path.as_os_str() {
            access.hider(&[path])
        } else {
            access.hider(&[path, listed_path])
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

/// Whether the start of a file allows for UTF-8. It is an error if the file is plainly binary.
fn may_be_utf8(path: &Path, head: &[u8]) -> Result<bool, Skipped> {
    match Detector::new(head, Hints { extension: extension_of(path), ..Hints::default() }) {
        Ok(detector) => Ok(detector.provisional() == Encoding::Utf8),
        // A log may begin with more NULs than the head holds. A scan of the file looks further.
        Err(_) if head.len() >= PIECE && head[..PIECE / 2].iter().all(|&byte| byte == 0) => Ok(false),
        Err(_) => Err(Skipped::Binary),
    }
}

/// Searches a piece with its secrets hidden. The `view` module explains the two ways around looking for them.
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
