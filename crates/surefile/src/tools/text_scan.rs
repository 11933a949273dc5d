//! One pass over a text file of any size, after which any page of it can be shown.

use std::io;
use std::sync::Arc;

use surefile_text::{
    Basis, CHUNK, Detected, Detector, Encoding, Form, Hider, Hints, LineIndex, Page, RangeSet, Window,
};

use crate::access::path::Location;
use crate::api::call::Call;
use crate::base::fingerprint::{Fingerprint, Hasher};
use crate::base::limits::LARGEST_KEPT;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{File, Status, aligned_buffer};
use crate::store::ledger::{Entry, Landmarks};

const SMALL_FILE: usize = 64 << 10;

/// What one pass over a file finds.
pub(super) struct TextScan {
    fingerprint: Fingerprint,
    pub(super) index: LineIndex,
    pub(super) form: Form,
    /// Whether the agent named the encoding.
    is_named: bool,
    /// The content, unless the file is too large to keep.
    content: Option<Vec<u8>>,
    /// For such a file, what will show that it is still the same.
    stamp: Option<Fingerprint>,
    /// `None` if the file's secrets are shown, or it is known to have none.
    pub(super) hider: Option<Hider>,
}

impl Call<'_> {
    /// `before` is what the ledger had of it.
    pub(super) fn text_scan(
        &self,
        location: &Location,
        file: &File,
        status: Status,
        before: Option<&Entry>,
    ) -> Result<TextScan, Refusal> {
        self.text_scan_as(location, file, status, before, None)
    }

    /// Like [`Call::survey`], for a call that may name the encoding.
    pub(super) fn text_scan_as(
        &self,
        location: &Location,
        file: &File,
        status: Status,
        before: Option<&Entry>,
        requested: Option<Encoding>,
    ) -> Result<TextScan, Refusal> {
        let failed = |error| location.cannot_read(error);
        let binary = |binary: surefile_text::Binary| Problem::Binary {
            path: location.path(),
            what: binary.0,
            len: status.len,
        };
        let hider = self.access.hider(location.names().all);
        if let Some(content) = file.read_all(status.len, LARGEST_KEPT).map_err(failed)? {
            let fingerprint = Fingerprint::of(&content);
            let hints = location.hints(self.settings, Entry::encoding_of(before, fingerprint));
            let Detected { encoding, basis } =
                surefile_text::detect_with_basis(&content, Hints { requested, ..hints }).map_err(binary)?;
            let is_named = basis == Basis::Named;
            let index = LineIndex::of(&content, encoding);
            let form = index.form(encoding);
            // One look at a small file is cheaper than one for each page of it.
            let hider = hider
                .filter(|hider| content.len() > SMALL_FILE || !hider.mask(&content, encoding).is_empty());
            return Ok(TextScan {
                fingerprint,
                form,
                is_named,
                index,
                content: Some(content),
                stamp: None,
                hider,
            });
        }
        let hints =
            Hints { requested, ..location.hints(self.settings, before.and_then(Entry::named_encoding)) };
        let stamp = stamp_of(file, hints, hider.as_ref()).map_err(failed)?;
        let names_nothing_new = |before: &&Entry| match requested {
            Some(named) => named == before.encoding && (before.is_encoding_named || named == Encoding::Utf8),
            None => true,
        };
        if let Some(text_scan) = before
            .filter(names_nothing_new)
            .zip(stamp)
            .and_then(|(before, stamp)| TextScan::remembered(before, stamp))
        {
            return Ok(TextScan { hider, ..text_scan });
        }
        // Only as far as the file reached at the start, or a busy log would never end.
        let end = file.status().map_err(failed)?.len;
        let mut storage = Vec::new();
        let buffer = aligned_buffer(&mut storage, CHUNK);
        let mut count = file.read_at(0, buffer).map_err(failed)?;
        let mut detector = Detector::new(&buffer[..count], hints).map_err(binary)?;
        let (mut index, mut hasher) = (LineIndex::new(detector.provisional()), Hasher::default());
        while count > 0 {
            self.cancel.check()?;
            let chunk = &buffer[..count];
            detector.feed(chunk);
            index.feed(chunk);
            hasher.feed(chunk);
            let left =
                if count < CHUNK { 0 } else { end.saturating_sub(index.total_bytes()).min(CHUNK as u64) };
            count = file.read_at(index.total_bytes(), &mut buffer[..left as usize]).map_err(failed)?;
        }
        let fingerprint = hasher.finish();
        let Detected { encoding, basis } = detector.finish(Entry::encoding_of(before, fingerprint));
        let (form, is_named) = (index.form(encoding), basis == Basis::Named);
        Ok(TextScan { fingerprint, index, form, is_named, content: None, stamp, hider })
    }
}

/// Surveys a file and lays out a page of it. If it shrinks in between, as a log does when it is rotated, both are
/// done again.
pub(super) fn survey_and_lay_out<T>(
    location: &Location,
    text_scan: impl Fn() -> Result<TextScan, Refusal>,
    lay_out: impl Fn(&TextScan) -> io::Result<T>,
) -> Result<(TextScan, T), Refusal> {
    let mut tries_left = 3;
    loop {
        let text_scan = text_scan()?;
        tries_left -= 1;
        match lay_out(&text_scan) {
            Ok(laid_out) => return Ok((text_scan, laid_out)),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && tries_left > 0 => {}
            Err(error) => return Err(location.cannot_read(error)),
        }
    }
}

impl TextScan {
    /// A large file may change between the survey and this. Then the ledger's hash is old, and a change is `stale`.
    /// If the page's bytes are gone, the error is [`io::ErrorKind::UnexpectedEof`].
    pub(super) fn page(&self, file: &File, window: Window) -> io::Result<Result<Page, u64>> {
        let read = |offset: u64, len: usize| match &self.content {
            Some(content) => {
                Ok(content.get(offset as usize..offset as usize + len).unwrap_or_default().to_vec())
            }
            None => {
                let mut bytes = Vec::with_capacity(len);
                file.read_into(offset, len as u64, &mut bytes)?;
                // A page asks for nothing past the end that the survey found.
                if bytes.len() < len {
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

    pub(super) fn into_entry(self, seen: RangeSet) -> Entry {
        let mut entry = Entry::new(self.fingerprint, self.form.encoding, self.content, seen);
        entry.is_encoding_named = self.is_named;
        entry.landmarks =
            self.stamp.map(|stamp| Arc::new(Landmarks { stamp, index: self.index.to_numbers() }));
        entry
    }

    /// The same for a read of one page, which the next is likely to follow.
    pub(super) fn into_entry_after(mut self, page: Option<&Page>) -> Entry {
        page.inspect(|page| self.index.mark_end_of(page));
        self.into_entry(RangeSet::from_iter(page.map(|page| page.bytes.clone())))
    }

    fn remembered(entry: &Entry, stamp: Fingerprint) -> Option<Self> {
        let landmarks = entry.landmarks.as_ref().filter(|landmarks| landmarks.stamp == stamp)?;
        let index = LineIndex::from_numbers(&landmarks.index, entry.encoding)?;
        let form = index.form(entry.encoding);
        Some(Self {
            fingerprint: entry.fingerprint,
            form,
            is_named: entry.is_encoding_named,
            index,
            content: None,
            stamp: Some(stamp),
            hider: None,
        })
    }
}

fn stamp_of(file: &File, hints: Hints<'_>, hider: Option<&Hider>) -> io::Result<Option<Fingerprint>> {
    let Some(changed) = file.settled_change_time()? else { return Ok(None) };
    let Status { identity: (device, inode), len, .. } = file.status()?;
    let configured = hints.project.and_then(|project| project.declared_encoding());
    let [forced, configured] = [hints.forced, configured].map(|told| told.map_or("", |told| told.name()));
    // A remembered column counts markers' characters, not the values'.
    let hidden = hider.map_or(0, |hider| 1 + u8::from(hider.is_credentials()));
    let facts = format!("{device} {inode} {len} {} {forced} {configured} {hidden}", changed.as_nanos());
    Ok(Some(Fingerprint::of(facts.as_bytes())))
}
