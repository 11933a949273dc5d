//! One pass over a text of any size, after which any page of it can be shown.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use surefile_syntax::Heading;
use surefile_text::{
    Basis, CHUNK, Detected, Detector, Encoding, Form, Hider, Hints, LineIndex, Page, RangeSet, Window,
};

use super::{Landmarks, ReadAt, Snapshot, Source};
use crate::base::fingerprint::{Fingerprint, Hasher};
use crate::base::limits::LARGEST_KEPT;
use crate::base::refusal::Refusal;
use crate::disk::{File, Status, aligned_buffer};

/// Up to this size, one search of the whole text for secrets costs less than one for each of several pages.
const SMALL_TEXT: usize = 64 << 10;

/// A text whose encoding and lines are known.
pub(crate) struct TextScan<'a> {
    body: Body<'a>,
    pub(crate) index: LineIndex,
    pub(crate) form: Form,
    /// `None` if the text's secrets are shown, or if it is known to have none.
    pub(crate) hider: Option<Hider>,
    /// The headings, sheets or slides of a text that was extracted. Any other text is outlined by its language.
    pub(super) headings: Option<Vec<Heading>>,
    /// `None` if changes cannot be made to this text, so that its lines never count as seen.
    origin: Option<Origin>,
}

enum Body<'a> {
    Memory(Arc<Vec<u8>>),
    /// A file that is too large to keep, and is read again for each page.
    File(&'a File),
    /// Like `File`, for one that is in an archive or is compressed.
    Unpacked(&'a ReadAt),
}

/// The file that a text belongs to.
struct Origin {
    fingerprint: Fingerprint,
    is_encoding_named: bool,
    /// For a file that is too large to keep, a hash of its metadata, by which the next read can tell that it is
    /// unchanged.
    stamp: Option<Fingerprint>,
}

impl<'a> TextScan<'a> {
    /// Scans a text file. `requested` is the encoding that the call names.
    pub(super) fn of_file(source: &Source<'a>, requested: Option<Encoding>) -> Result<Self, Refusal> {
        let Some(content) = source.read_all(LARGEST_KEPT)? else {
            return Self::of_large_file(source, requested);
        };
        let fingerprint = Fingerprint::of(&content);
        let hints = source.hints(source.before.and_then(|before| before.encoding_of(fingerprint)));
        let Detected { encoding, basis } =
            surefile_text::detect_with_basis(&content, Hints { requested, ..hints })
                .map_err(|binary| source.binary(binary.0))?;
        let origin = Origin { fingerprint, is_encoding_named: basis == Basis::Named, stamp: None };
        Ok(Self { origin: Some(origin), ..Self::in_memory(Arc::new(content), encoding, source) })
    }

    /// Scans a text that a format has decoded from `source`, and that cannot be edited as it is.
    pub(super) fn of_text(text: String, source: &Source<'_>) -> Self {
        Self::in_memory(Arc::new(text.into_bytes()), Encoding::Utf8, source)
    }

    /// Scans a document's text. With the file's fingerprint, the lines that are shown count as seen.
    #[cfg(feature = "documents")]
    pub(super) fn of_extracted(
        extracted: &super::extracted::Extracted,
        file: Option<Fingerprint>,
        source: &Source<'_>,
    ) -> Self {
        let origin = file.map(|fingerprint| Origin { fingerprint, is_encoding_named: false, stamp: None });
        let headings = Some(extracted.headings.clone());
        Self { origin, headings, ..Self::in_memory(extracted.text.clone(), Encoding::Utf8, source) }
    }

    /// Prepares for many small pages. A small text is searched for secrets once, and not again if it has none.
    pub(crate) fn expect_many_pages(&mut self) {
        if let (Body::Memory(content), Some(hider)) = (&self.body, &self.hider)
            && content.len() <= SMALL_TEXT
            && hider.mask(content, self.form.encoding).is_empty()
        {
            self.hider = None;
        }
    }

    /// Fills `buffer` with the text's bytes from `offset` on, as far as they go, and returns how many there were.
    pub(crate) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match &self.body {
            Body::File(file) => file.read_at(offset, buffer),
            Body::Unpacked(read_at) => read_at(offset, buffer),
            Body::Memory(content) => {
                io::Read::read(&mut content.get(offset as usize..).unwrap_or_default(), buffer)
            }
        }
    }

    /// Whether reading is fast only from the start to the end, as in a large compressed file.
    pub(crate) fn is_sequential(&self) -> bool {
        matches!(self.body, Body::Unpacked(_))
    }

    /// Lays out a page. See [`Page::read`].
    ///
    /// A large file may have changed since the scan. The ledger's hash is then old, so the next change is `stale`.
    /// If the page's bytes are gone, the error is [`io::ErrorKind::UnexpectedEof`].
    pub(crate) fn page(&self, window: Window) -> io::Result<Result<Page, u64>> {
        let read = |offset: u64, len: usize| match &self.body {
            Body::Memory(content) => {
                Ok(content.get(offset as usize..offset as usize + len).unwrap_or_default().to_vec())
            }
            Body::File(_) | Body::Unpacked(_) => {
                let mut bytes = vec![0; len];
                // A page asks for nothing past the end that the scan found.
                if self.read_at(offset, &mut bytes)? < len {
                    return Err(io::Error::new(
                        io::ErrorKind::UnexpectedEof,
                        "it got shorter while it was read",
                    ));
                }
                Ok(bytes)
            }
        };
        Page::read(read, &self.index, self.form, self.hider.as_ref(), window)
    }

    /// What the ledger should record once these bytes have been shown.
    pub(crate) fn into_snapshot(self, shown: impl IntoIterator<Item = Range<u64>>) -> Option<Snapshot> {
        let Origin { fingerprint, is_encoding_named, stamp } = self.origin?;
        Some(Snapshot {
            encoding: self.form.encoding,
            is_encoding_named,
            content: match self.body {
                Body::Memory(content) if content.len() as u64 <= LARGEST_KEPT => Some(content),
                _ => None,
            },
            seen: RangeSet::from_iter(shown),
            landmarks: stamp.map(|stamp| Arc::new(Landmarks { stamp, index: self.index.to_numbers() })),
            ..Snapshot::opaque(fingerprint)
        })
    }

    fn in_memory(content: Arc<Vec<u8>>, encoding: Encoding, source: &Source<'_>) -> Self {
        let index = LineIndex::of(&content, encoding);
        let form = index.form(encoding);
        Self {
            body: Body::Memory(content),
            index,
            form,
            hider: source.hider.clone(),
            headings: None,
            origin: None,
        }
    }

    fn on_disk(source: &Source<'a>, index: LineIndex, encoding: Encoding, origin: Origin) -> Self {
        let form = index.form(encoding);
        Self {
            body: source.unpacked.map_or(Body::File(source.file), Body::Unpacked),
            index,
            form,
            hider: source.hider.clone(),
            headings: None,
            origin: Some(origin),
        }
    }

    fn of_large_file(source: &Source<'a>, requested: Option<Encoding>) -> Result<Self, Refusal> {
        let hints = Hints { requested, ..source.hints(source.before.and_then(Snapshot::named_encoding)) };
        let stamp =
            stamp_of(source.file, hints, source.hider.as_ref()).map_err(|error| source.cannot_read(error))?;
        match stamp.and_then(|stamp| Self::remembered(source, stamp, requested)) {
            Some(scan) => Ok(scan),
            None => LargeScan::start(source, requested)?.finish(),
        }
    }

    /// The scan that the ledger has kept, if the file is unchanged and the call names no other encoding.
    fn remembered(source: &Source<'a>, stamp: Fingerprint, requested: Option<Encoding>) -> Option<Self> {
        let &Snapshot { fingerprint, encoding, is_encoding_named, ref landmarks, .. } = source.before?;
        if requested.is_some_and(|named| named != encoding || !is_encoding_named && named != Encoding::Utf8) {
            return None;
        }
        let landmarks = landmarks.as_ref().filter(|landmarks| landmarks.stamp == stamp)?;
        let index = LineIndex::from_numbers(&landmarks.index, encoding)?;
        Some(Self::on_disk(
            source,
            index,
            encoding,
            Origin { fingerprint, is_encoding_named, stamp: Some(stamp) },
        ))
    }
}

/// A scan in progress, of a file that is too large to keep.
pub(crate) struct LargeScan<'s, 'a> {
    source: &'s Source<'a>,
    stamp: Option<Fingerprint>,
    /// Where the scan stops. That is where the file ended at the start, or it would never end on a busy log.
    end: u64,
    storage: Vec<u8>,
    detector: Detector<'a>,
    index: LineIndex,
    hasher: Hasher,
}

impl<'s, 'a> LargeScan<'s, 'a> {
    pub(crate) fn start(source: &'s Source<'a>, requested: Option<Encoding>) -> Result<Self, Refusal> {
        let failed = |error| source.cannot_read(error);
        let hints = Hints { requested, ..source.hints(source.before.and_then(Snapshot::named_encoding)) };
        let stamp = stamp_of(source.file, hints, source.hider.as_ref()).map_err(failed)?;
        let end = if source.unpacked.is_some() {
            source.status.len
        } else {
            source.file.status().map_err(failed)?.len
        };
        let mut storage = Vec::new();
        let buffer = aligned_buffer(&mut storage, CHUNK);
        let count = source.read_at(0, buffer).map_err(failed)?;
        let detector = Detector::new(&buffer[..count], hints).map_err(|binary| source.binary(binary.0))?;
        let index = LineIndex::new(detector.provisional());
        Ok(Self { source, stamp, end, storage, detector, index, hasher: Hasher::default() })
    }

    /// Like [`Source::read_at`], but also scans as far as it reads. A compressed file is then decompressed once for both.
    #[cfg(feature = "documents")]
    pub(crate) fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        for part in buffer.chunks_mut(CHUNK) {
            filled += self.source.read_at(offset + filled as u64, part)?;
            while self.index.total_bytes() < self.end.min(offset + filled as u64) {
                self.scan_chunk()?;
            }
        }
        Ok(filled)
    }

    /// Scans the rest of the file.
    pub(crate) fn finish(mut self) -> Result<TextScan<'a>, Refusal> {
        let source = self.source;
        while self.index.total_bytes() < self.end {
            source.formats.cancel.check()?;
            self.scan_chunk().map_err(|error| source.cannot_read(error))?;
        }
        let fingerprint = self.hasher.finish();
        let Detected { encoding, basis } =
            self.detector.finish(source.before.and_then(|before| before.encoding_of(fingerprint)));
        let origin = Origin { fingerprint, is_encoding_named: basis == Basis::Named, stamp: self.stamp };
        Ok(TextScan::on_disk(source, self.index, encoding, origin))
    }

    fn scan_chunk(&mut self) -> io::Result<()> {
        let offset = self.index.total_bytes();
        let buffer = aligned_buffer(&mut self.storage, CHUNK);
        let wanted = (self.end - offset).min(CHUNK as u64) as usize;
        let count = self.source.read_at(offset, &mut buffer[..wanted])?;
        if count < CHUNK {
            self.end = offset + count as u64;
        }
        if count > 0 {
            self.detector.feed(&buffer[..count]);
            self.index.feed(&buffer[..count]);
            self.hasher.feed(&buffer[..count]);
        }
        Ok(())
    }
}

/// A hash of everything that a line index depends on. `None` if the file changed too recently for its times to be
/// trusted.
fn stamp_of(file: &File, hints: Hints<'_>, hider: Option<&Hider>) -> io::Result<Option<Fingerprint>> {
    let Some(changed) = file.settled_change_time()? else { return Ok(None) };
    let Status { identity: (device, inode), len, .. } = file.status()?;
    let configured = hints.project.and_then(|project| project.declared_encoding());
    let [forced, configured] = [hints.forced, configured].map(|told| told.map_or("", |told| told.name()));
    // A remembered column counts the characters of markers, not of the values that they hide.
    let hidden = hider.map_or(0, |hider| 1 + u8::from(hider.is_credentials()));
    let facts = format!("{device} {inode} {len} {} {forced} {configured} {hidden}", changed.as_nanos());
    Ok(Some(Fingerprint::of(facts.as_bytes())))
}
