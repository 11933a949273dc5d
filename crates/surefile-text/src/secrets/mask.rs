//! The map between a file's bytes and its view with markers, and the way back from a changed view.
//!
//! The view is a file of its own, in the same encoding. A change is planned in it, so nothing that matches, hints or
//! compares ever has a value. Only the last step, [`Mask::reveal`], puts the values back.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

use super::credentials::MIN_COPY_LEN;
use super::hide::as_ascii;
use super::marker;
use crate::{Encoding, RangeSet, Splices};

/// The hidden values of a file, in order.
#[derive(Clone)]
pub struct Mask {
    encoding: Encoding,
    hidden: Vec<Hidden>,
}

/// Why the hidden values cannot be restored. Each variant holds the marker.
#[derive(Debug, PartialEq, Eq)]
pub enum RevealError {
    /// The marker is ambiguous in this file.
    Ambiguous(String),
    /// The file's new encoding cannot hold the value.
    Unencodable(String),
}

#[derive(Clone)]
struct Hidden {
    /// The value's place in the file.
    stored: Range<usize>,
    /// The marker's place in the view.
    shown: Range<usize>,
    marker: String,
    value: String,
}

impl Mask {
    /// A mask that hides nothing.
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, hidden: Vec::new() }
    }

    /// Whether the view is the file itself.
    pub fn is_empty(&self) -> bool {
        self.hidden.is_empty()
    }

    /// The view of the bytes that this mask was made from.
    pub fn hide(&self, stored: &[u8]) -> Vec<u8> {
        let (mut view, mut at) = (Vec::with_capacity(self.to_shown(stored.len())), 0);
        for hidden in &self.hidden {
            view.extend_from_slice(&stored[at..hidden.stored.start]);
            self.encoding.encode(&hidden.marker, &mut view).expect("every encoding holds ASCII");
            at = hidden.stored.end;
        }
        view.extend_from_slice(&stored[at..]);
        view
    }

    /// The view of the UTF-8 text that this mask was made from.
    pub fn hide_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.is_empty() {
            true => Cow::Borrowed(text),
            false => Cow::Owned(String::from_utf8_lossy(&self.hide(text.as_bytes())).into_owned()),
        }
    }

    /// The offset in the view for one in the file. An offset inside a value gives its marker's start.
    pub fn to_shown(&self, offset: usize) -> usize {
        self.translate(offset, |hidden| (&hidden.stored, &hidden.shown))
    }

    /// The offset in the file for one in the view. An offset inside a marker gives its value's start.
    pub fn to_stored(&self, offset: usize) -> usize {
        self.translate(offset, |hidden| (&hidden.shown, &hidden.stored))
    }

    /// [`Mask::to_stored`] for both ends of a range.
    pub fn range_to_stored(&self, range: Range<usize>) -> Range<usize> {
        self.to_stored(range.start)..self.to_stored(range.end)
    }

    /// [`Mask::to_shown`] for a set of ranges.
    pub fn set_to_shown(&self, set: RangeSet) -> RangeSet {
        self.translate_set(set, Self::to_shown)
    }

    /// [`Mask::to_stored`] for a set of ranges.
    pub fn set_to_stored(&self, set: RangeSet) -> RangeSet {
        self.translate_set(set, Self::to_stored)
    }

    /// Text to search `view` for, with markers where it spells out whole hidden values. A line that is in the view
    /// as it was sent is left alone, because a value such as `admin` may also occur unhidden.
    pub fn hide_sent<'a>(&self, sent: &'a str, view: &str) -> Cow<'a, str> {
        let present = Vec::from_iter(self.hidden.iter().filter(|hidden| sent.contains(&hidden.value)));
        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(present.iter().map(|hidden| &hidden.value));
        let (Ok(finder), false) = (finder, present.is_empty()) else { return Cow::Borrowed(sent) };
        let mut result = String::new();
        for line in sent.split_inclusive('\n') {
            let is_in_view = |line: &str| view.contains(line.trim());
            let hits =
                Vec::from_iter(finder.find_iter(line).filter(|hit| !marker::is_cut_by(line, &hit.range())));
            let with_markers = |hits: &[aho_corasick::Match]| {
                let mut line = line.to_owned();
                hits.iter()
                    .rev()
                    .for_each(|hit| line.replace_range(hit.range(), &present[hit.pattern()].marker));
                line
            };
            if hits.is_empty() || is_in_view(line) {
                result += line;
                continue;
            }
            // In `admin_password=admin`, only the last is the value.
            let readings = [&hits[hits.len() - 1..], &hits].map(with_markers);
            // A short value may occur in other text by chance, and a hint that showed a marker there would reveal it.
            let long_hits = Vec::from_iter(hits.iter().copied().filter(|hit| hit.len() >= MIN_COPY_LEN));
            result += &readings
                .into_iter()
                .find(|line| is_in_view(line))
                .unwrap_or_else(|| with_markers(&long_hits));
        }
        Cow::Owned(result)
    }

    /// The marker whose ID is in this text without the rest of the marker around it, if any.
    pub fn damaged_marker(&self, text: &str) -> Option<&str> {
        let finder = AhoCorasick::new(self.hidden.iter().map(|hidden| marker::id_of(&hidden.marker))).ok()?;
        let damaged = finder.find_iter(text).find(|hit| marker::around(text, hit.start()).is_none())?;
        Some(&self.hidden[damaged.pattern()].marker)
    }

    /// The marker of each hidden value.
    pub fn markers(&self) -> impl Iterator<Item = &str> {
        self.hidden.iter().map(|hidden| hidden.marker.as_str())
    }

    /// The hidden values.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.hidden.iter().map(|hidden| hidden.value.as_str())
    }

    /// The file's new bytes after `splices` changed its view, and the mask between those and the changed view.
    /// `encoding` is the one that the changed view is in.
    pub fn reveal(
        &self,
        stored: &[u8],
        view: &[u8],
        splices: &Splices,
        encoding: Encoding,
    ) -> Result<(Vec<u8>, Self), RevealError> {
        let narrowed = splices.narrowed(view).filter(|_| encoding == self.encoding);
        let splices = narrowed.as_ref().unwrap_or(splices);
        let changed = Vec::from_iter(splices.pieces(view)).concat();
        let (meanings, kept) = (self.meanings(stored), kept_stretches(splices, view.len()));
        let (ascii, unit) = (as_ascii(&changed, encoding), encoding.unit());

        let (mut bytes, mut mask, mut at) = (Vec::with_capacity(changed.len()), Self::new(encoding), 0);
        for start in marker::find_all(&ascii) {
            let text = String::from_utf8_lossy(&ascii[start..start + marker::LEN]);
            let place = start * unit..(start + marker::LEN) * unit;
            let (stretch, old_start) =
                &kept[kept.partition_point(|(stretch, _)| stretch.start <= place.start) - 1];
            // A marker that the change left alone means what it meant, even if it is only text of the file.
            let hidden = match (place.end <= stretch.end, meanings.get(&*text)) {
                (true, _) => self.shown_at(old_start + place.start - stretch.start),
                (false, Some(None)) => return Err(RevealError::Ambiguous(text.into())),
                (false, meaning) => meaning.copied().flatten(),
            };
            let Some(hidden) = hidden else { continue };
            bytes.extend_from_slice(&changed[at..place.start]);
            let (value_start, old_bytes) = (bytes.len(), &stored[hidden.stored.clone()]);
            if encoding == self.encoding {
                bytes.extend_from_slice(old_bytes);
            } else if self.encoding.decode(old_bytes).1 > 0
                || encoding.encode(&hidden.value, &mut bytes).is_err()
            {
                return Err(RevealError::Unencodable(text.into()));
            }
            mask.push(value_start..bytes.len(), text.into(), hidden.value.clone());
            at = place.end;
        }
        bytes.extend_from_slice(&changed[at..]);
        Ok((bytes, mask))
    }

    /// Adds a value that lies after those so far.
    pub(super) fn push(&mut self, stored: Range<usize>, marker: String, value: String) {
        let start = self.to_shown(stored.start);
        let shown = start..start + marker::LEN * self.encoding.unit();
        self.hidden.push(Hidden { stored, shown, marker, value });
    }

    /// The place of the marker that begins before this offset into the view and ends after it.
    pub(crate) fn marker_around(&self, offset: usize) -> Option<Range<usize>> {
        let next = self.hidden.get(self.hidden.partition_point(|hidden| hidden.shown.end <= offset))?;
        (next.shown.start < offset).then(|| next.shown.clone())
    }

    /// How many markers lie before this offset into the view.
    pub(crate) fn count_before(&self, offset: usize) -> usize {
        self.hidden.partition_point(|hidden| hidden.shown.end <= offset)
    }

    fn shown_at(&self, offset: usize) -> Option<&Hidden> {
        self.hidden.get(self.count_before(offset)).filter(|hidden| hidden.shown.start == offset)
    }

    /// What each marker stands for. `None` if two values share it by chance, or the file also has it as plain text.
    fn meanings(&self, stored: &[u8]) -> HashMap<&str, Option<&Hidden>> {
        let mut meanings = HashMap::<&str, Option<&Hidden>>::new();
        for hidden in &self.hidden {
            let meaning = meanings.entry(&hidden.marker).or_insert(Some(hidden));
            *meaning = meaning.filter(|first| stored[first.stored.clone()] == stored[hidden.stored.clone()]);
        }
        let ascii = as_ascii(stored, self.encoding);
        for at in marker::find_all(&ascii) {
            if let Some(meaning) = meanings.get_mut(&*String::from_utf8_lossy(&ascii[at..at + marker::LEN])) {
                *meaning = None;
            }
        }
        meanings
    }

    fn translate(&self, offset: usize, sides: fn(&Hidden) -> (&Range<usize>, &Range<usize>)) -> usize {
        let before = self.hidden.partition_point(|hidden| sides(hidden).0.start < offset);
        match self.hidden[..before].last().map(sides) {
            None => offset,
            Some((from, to)) if offset < from.end => to.start,
            Some((from, to)) => to.end + offset - from.end,
        }
    }

    fn translate_set(&self, set: RangeSet, translate: fn(&Self, usize) -> usize) -> RangeSet {
        if self.is_empty() {
            return set;
        }
        let moved = |offset: u64| translate(self, offset as usize) as u64;
        set.ranges().iter().map(|range| moved(range.start)..moved(range.end)).collect()
    }
}

/// The stretches of the result that the splices leave as they were, each with its old start. The first begins at 0.
fn kept_stretches(splices: &Splices, old_len: usize) -> Vec<(Range<usize>, usize)> {
    let (mut stretches, mut old_at, mut new_at) = (Vec::new(), 0, 0);
    for (replaced, inserted) in splices.iter().chain([(old_len..old_len, &[][..])]) {
        let len = replaced.start - old_at;
        stretches.push((new_at..new_at + len, old_at));
        (old_at, new_at) = (replaced.end, new_at + len + inserted.len());
    }
    stretches
}

/// The values are omitted, so that they cannot end up in a log.
impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.hidden.iter().map(|hidden| &hidden.marker)).finish()
    }
}
