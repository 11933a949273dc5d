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
use crate::format::{SearchCost, Source, TextScan, extension_of};
use crate::tools::Reader;

/// A piece of this size stays in a core's cache.
const PIECE: usize = 64 << 10;

impl From<Refusal> for Skipped {
    fn from(refusal: Refusal) -> Self {
        match refusal.code() {
            Code::NeedsApproval => Self::NeedsApproval,
            Code::Denied => Self::Hidden,
            Code::Binary => Self::Undecodable("no readable text"),
            code @ (Code::Corrupt | Code::Encrypted | Code::TooLarge) => Self::Undecodable(code.as_str()),
            _ => Self::Unreadable,
        }
    }
}

/// The buffers and the matcher with which one thread searches file after file.
pub(super) struct Scanner<'p> {
    finder: Finder<'p>,
    pieces: Pieces,
    view: View,
    is_multiline: bool,
    /// If a single file is searched, all the paths that led to it. A link named `.env` marks its target as credentials.
    file_names: Vec<PathBuf>,
    /// Counting stops at this many lines.
    enough: u64,
    /// How many whole lines of a sequential text have been searched.
    searched_lines: u64,
}

/// Why a file was not searched.
pub(super) enum Skipped {
    /// It is an archive, or is compressed.
    Packed,
    NeedsApproval,
    /// A rule hides the file inside a compressed one.
    Hidden,
    Binary,
    /// The system refused to read it, or it is gone.
    Unreadable,
    /// Its format has text, but that could not be had for this reason.
    Undecodable(&'static str),
    /// Some of its pages have no text. The others were searched, and have this many matching lines.
    SomePages(u64),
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
            searched_lines: 0,
            enough: if request.output_mode == OutputMode::FilesWithMatches { 1 } else { u64::MAX },
        }
    }

    /// Counts a file's matching lines.
    pub(super) fn count(&mut self, reader: &Reader<'_>, entry: &WalkEntry<'_>) -> Result<u64, Skipped> {
        let Reader { access, formats, .. } = *reader;
        let (file, status) = entry.dir.open(entry.name).map_err(|_| Skipped::Unreadable)?;
        let hider = self.hider(access, entry.path, entry.listed_path);
        self.start(hider.clone(), self.enough..self.enough);
        let head = self
            .pieces
            .start(status.len, |at, buffer| file.read_at(at, buffer))
            .map_err(|_| Skipped::Unreadable)?;
        #[cfg(feature = "documents")]
        if surefile_documents::archive::may_be_packed(head) {
            return Err(Skipped::Packed);
        }
        match formats.detect(entry.path, head, status.len).search_cost() {
            SearchCost::Nothing => return Err(Skipped::Binary),
            SearchCost::Plain if !access.roots.forces_encoding(entry.path) => {
                if may_be_utf8(entry.path, head)?
                    && self
                        .search_if_utf8(access.cancel, |at, buffer| file.read_at(at, buffer))
                        .map_err(|_| Skipped::Unreadable)?
                {
                    return Ok(self.finder.count());
                }
            }
            SearchCost::Plain | SearchCost::Decode => {}
        }
        let opened = reader.open(access.roots.locate(entry.path)?.readable_or_skipped()?)?;
        self.count_decoded(&Source { hider, ..reader.source(&opened) })
    }

    /// Like [`Scanner::count`], for a file that is open already. It may be in an archive, or compressed.
    ///
    /// With `scan`, a large text's lines are indexed in the same pass.
    #[cfg(feature = "documents")]
    pub(super) fn count_source(
        &mut self,
        source: &Source<'_>,
        mut scan: Option<&mut crate::format::LargeScan<'_, '_>>,
    ) -> Result<u64, Skipped> {
        if source.format()?.search_cost() == SearchCost::Plain && source.hints(None).forced.is_none() {
            let failed = |error| source.cannot_read(error);
            let mut read = |at, buffer: &mut [u8]| match &mut scan {
                Some(scan) => scan.read_at(at, buffer),
                None => source.read_at(at, buffer),
            };
            self.start(source.hider.clone(), self.enough..self.enough);
            let head = self.pieces.start(source.status.len, &mut read).map_err(failed)?;
            if may_be_utf8(source.path(), head)?
                && self.search_if_utf8(source.formats.cancel, read).map_err(failed)?
            {
                return Ok(self.finder.count());
            }
        }
        self.count_decoded(source)
    }

    /// Counts the matching lines in the texts that the file's format finds.
    pub(super) fn count_decoded(&mut self, source: &Source<'_>) -> Result<u64, Skipped> {
        let format = source.format()?;
        let sections = match format.search(source) {
            Err(refusal) if refusal.code() == Code::Binary && format.search_cost() != SearchCost::Decode => {
                return Err(Skipped::Binary);
            }
            sections => sections?,
        };
        let has_gaps = sections.iter().any(|section| format.is_missing_text(section));
        let mut count = 0;
        for section in sections {
            self.start_text(&section.text, self.enough..self.enough)
                .and_then(|()| self.next_hits(&section.text, 0, source.formats.cancel))
                .map_err(|error| source.cannot_read(error))?;
            count += self.matching_lines();
        }
        if has_gaps { Err(Skipped::SomePages(count)) } else { Ok(count) }
    }

    /// Starts a search that counts matching lines up to the end of `wanted`, and describes those with these indices.
    pub(super) fn start_text(&mut self, text: &TextScan<'_>, wanted: Range<u64>) -> io::Result<()> {
        self.start(text.hider.clone(), wanted);
        self.searched_lines = 0;
        self.pieces.start(text.index.total_bytes(), |at, buffer| text.read_at(at, buffer)).map(drop)
    }

    /// Goes on with that search, and returns the next hits. There are none once it has ended.
    ///
    /// In a sequential text it stops soon after a hit, so that the line can be shown before it has to be decompressed
    /// again. It does not stop until the `after` lines below the last hit are known to have no other.
    pub(super) fn next_hits(
        &mut self,
        text: &TextScan<'_>,
        after: u64,
        cancel: &Cancel,
    ) -> io::Result<Vec<Hit>> {
        let stops_early = text.is_sequential() && !self.is_multiline;
        let mut hits: Vec<Hit> = Vec::new();
        while !self.finder.is_done() && cancel.check().is_ok() {
            let Some(piece) = self.pieces.next(text.form, |at, buffer| text.read_at(at, buffer))? else {
                break;
            };
            let may_stop = stops_early && piece.text.ends_with(b"\n");
            if stops_early {
                self.searched_lines += memchr::memchr_iter(b'\n', piece.text).count() as u64;
            }
            search_piece(&mut self.finder, &mut self.view, piece, cancel)?;
            if may_stop {
                hits.extend(self.finder.take_hits());
                if hits.last().is_some_and(|hit| hit.line.saturating_add(after) <= self.searched_lines) {
                    break;
                }
            }
        }
        hits.extend(self.finder.take_hits());
        Ok(hits)
    }

    /// How many matching lines the search has found so far.
    pub(super) fn matching_lines(&self) -> u64 {
        self.finder.count()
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
        // In a credentials file, a value is also hidden wherever else it occurs, so the file is searched in one piece.
        let is_whole = self.is_multiline || hider.as_ref().is_some_and(Hider::is_credentials);
        self.pieces.set_size(if is_whole { Pieces::LARGEST } else { PIECE });
        self.view.start(hider);
        self.finder.start(wanted);
    }

    /// The fast path for UTF-8, which searches each piece in the read buffer. Returns false if the file is not UTF-8.
    fn search_if_utf8(
        &mut self,
        cancel: &Cancel,
        mut read: impl FnMut(u64, &mut [u8]) -> io::Result<usize>,
    ) -> io::Result<bool> {
        while !self.finder.is_done() && cancel.check().is_ok() {
            let Some(piece) = self.pieces.next_if_utf8(&mut read)? else { break };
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
    if finder.count_if_no_secrets(&piece, |lines, end| view.skip_if_no_secrets(&piece, lines, end))? {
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
