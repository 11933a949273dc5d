//! Making the view of a file in which markers stand for its secrets.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use siphasher::sip::SipHasher24;

use super::{CONTEXT, Found, Mask, find, known, marker, merged};
use crate::Encoding;

/// In a file of credentials, this many bytes around a page are searched, since copies of a secret value are hidden too.
const CREDENTIALS_CONTEXT: usize = 1 << 20;
/// Any secret except a private key can be recognized from this much text on either side.
const NEAR: usize = 2 << 10;

type LoadKey = Box<dyn FnOnce() -> [u8; 16] + Send>;

/// The user's key. A marker's ID is a keyed hash of the value, so without the key it says nothing about the value.
#[derive(Clone)]
pub struct MarkerKey(Arc<LazyLock<[u8; 16], LoadKey>>);

/// Hides the secrets of one file.
#[derive(Clone, Debug)]
pub struct Hider {
    key: MarkerKey,
    is_credentials: bool,
}

impl MarkerKey {
    /// `load` is called when the first secret is found.
    pub fn new(load: impl FnOnce() -> [u8; 16] + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(load))))
    }

    /// The bytes for a new key.
    pub fn random_bytes() -> [u8; 16] {
        // The standard library seeds its hashers from the system's random source.
        let [low, high] = [0, 1].map(|half| u128::from(RandomState::new().hash_one(half)));
        (high << 64 | low).to_le_bytes()
    }
}

impl Hider {
    /// See [`is_credentials_file`](super::is_credentials_file).
    pub fn new(key: MarkerKey, is_credentials: bool) -> Self {
        Self { key, is_credentials }
    }

    /// Whether the values of secret names are hidden too.
    pub fn is_credentials(&self) -> bool {
        self.is_credentials
    }

    /// The mask of a whole file. It is empty if the file has no secret.
    pub fn mask(&self, bytes: &[u8], encoding: Encoding) -> Mask {
        self.mask_of(bytes, encoding, self.ranges(bytes, encoding))
    }

    /// The text with markers for its secrets.
    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask(text.as_bytes(), Encoding::Utf8).hide_text(text)
    }

    /// Hides the secrets of two versions of a text. A value that is a secret in only one of them, because its name
    /// was changed or its marker was copied, is hidden in both.
    pub fn hide_both<'a>(&self, texts: [&'a str; 2]) -> [Cow<'a, str>; 2] {
        let found = texts.map(|text| find(text.as_bytes(), self.is_credentials));
        let values: [HashSet<&str>; 2] = [0, 1].map(|side| {
            HashSet::from_iter(found[side].iter().map(|found| &texts[side][found.range.clone()]))
        });
        [0, 1].map(|side| {
            let (text, mut found) = (texts[side], found[side].clone());
            let may_be_copied = |value: &&&str| value.len() >= 8 || !values[side].contains(**value);
            found.extend(whole_words(text, values[1 - side].iter().filter(may_be_copied)));
            let ranges = merged(found).into_iter().map(|found| found.range).collect();
            self.mask_of(text.as_bytes(), Encoding::Utf8, ranges).hide_text(text)
        })
    }

    /// The end of a piece of text, as far as it is needed to find the next piece's secrets. It is usually empty.
    pub fn context_after(piece: &[u8]) -> &[u8] {
        let open_line =
            memchr::memrchr(b'\n', piece).map_or(0, |at| at + 1).max(piece.len().saturating_sub(NEAR));
        &piece[known::open_key(piece).unwrap_or(open_line).min(open_line)..]
    }

    /// Whether any of `lines` may have a secret. They are whole lines picked from `text`, which begins a file or
    /// follows a piece that left no context. Only the lines of a private key depend on the text around them.
    pub fn may_hide_in(&self, lines: &[u8], text: &[u8]) -> bool {
        // Lines with NULs may be UTF-16, in which the key's label would not be found.
        self.is_credentials
            || lines.contains(&0)
            || known::has_key_label(text)
            || !find(lines, false).is_empty()
    }

    /// A piece of a UTF-8 text with markers, unless it has no secret. `context` is from [`Hider::context_after`].
    pub fn hide_piece(&self, context: &[u8], piece: &[u8]) -> Option<Vec<u8>> {
        let joined =
            if context.is_empty() { Cow::Borrowed(piece) } else { Cow::Owned([context, piece].concat()) };
        let found = self.ranges(&joined, Encoding::Utf8);
        let mask = self.mask_of(piece, Encoding::Utf8, clipped(found, context.len()..joined.len()));
        (!mask.is_empty()).then(|| mask.hide(piece))
    }

    /// Reads the view of a file from `start`: at least `len` bytes of it, unless the file ends first.
    /// The mask is of that part, with offsets from `start`.
    pub(crate) fn read_part(
        &self,
        read: &mut impl FnMut(u64, usize) -> io::Result<Vec<u8>>,
        start: u64,
        len: usize,
        encoding: Encoding,
    ) -> io::Result<(Vec<u8>, Mask)> {
        let unit = encoding.unit();
        let (back, ahead) =
            if self.is_credentials { (CREDENTIALS_CONTEXT, CREDENTIALS_CONTEXT) } else { (CONTEXT, NEAR) };
        let lead = start.min((back * unit) as u64) as usize;
        let mut wanted = len.next_multiple_of(unit);
        loop {
            let mut bytes = read(start - lead as u64, lead + wanted + ahead * unit)?;
            let lead = lead.min(bytes.len());
            let mut part = lead..bytes.len().min(lead + wanted);
            let is_last = part.len() < wanted;
            let ascii = as_ascii(&bytes, encoding);
            let from = match self.is_credentials {
                true => 0,
                false => known::open_key(&ascii[..lead / unit])
                    .unwrap_or(usize::MAX)
                    .min((lead / unit).saturating_sub(NEAR)),
            };
            let in_bytes = |found: Found| (from + found.range.start) * unit..(from + found.range.end) * unit;
            let found = Vec::from_iter(find(&ascii[from..], self.is_credentials).into_iter().map(in_bytes));
            // The part never ends inside a secret. If one reaches the end of what was read, it may go on.
            let last = found.iter().find(|range| range.start < part.end && part.end < range.end);
            let is_cut = last.is_some_and(|range| range.end == lead + wanted + ahead * unit);
            part.end = last.map_or(part.end, |range| range.end);
            let mask = self.mask_of(&bytes[part.clone()], encoding, clipped(found, part.clone()));
            if is_last || !is_cut && mask.to_shown(part.len()) >= len {
                bytes.truncate(part.end);
                bytes.drain(..part.start);
                return Ok((if mask.is_empty() { bytes } else { mask.hide(&bytes) }, mask));
            }
            wanted *= 2;
        }
    }

    fn ranges(&self, bytes: &[u8], encoding: Encoding) -> Vec<Range<usize>> {
        let (found, unit) = (find(&as_ascii(bytes, encoding), self.is_credentials), encoding.unit());
        found.into_iter().map(|found| found.range.start * unit..found.range.end * unit).collect()
    }

    fn mask_of(&self, bytes: &[u8], encoding: Encoding, ranges: Vec<Range<usize>>) -> Mask {
        let mut mask = Mask::new(encoding);
        for range in ranges {
            let value = encoding.decode(&bytes[range.clone()]).0;
            let hash = SipHasher24::new_with_key(&self.key.0).hash(value.as_bytes());
            mask.push(range, marker::with_id(hash as u32), value);
        }
        mask
    }
}

/// One byte for each code unit, so that the finders can read UTF-16 and UTF-32 too.
pub(super) fn as_ascii(bytes: &[u8], encoding: Encoding) -> Cow<'_, [u8]> {
    match encoding.unit() {
        1 => Cow::Borrowed(bytes),
        unit => bytes.chunks_exact(unit).map(|unit| encoding.value_of(unit).min(0x80) as u8).collect(),
    }
}

/// The parts of the ranges that lie within `part`, with offsets from its start.
fn clipped(ranges: Vec<Range<usize>>, part: Range<usize>) -> Vec<Range<usize>> {
    let within = |offset: usize| offset.clamp(part.start, part.end) - part.start;
    ranges
        .into_iter()
        .map(|range| within(range.start)..within(range.end))
        .filter(|range| !range.is_empty())
        .collect()
}

/// The places where one of the values stands and is not part of a longer word.
fn whole_words<'a>(text: &str, values: impl Iterator<Item = &'a &'a str>) -> Vec<Found> {
    let values = Vec::from_iter(values);
    if values.is_empty() {
        return Vec::new();
    }
    let Ok(finder) = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values) else {
        return Vec::new();
    };
    let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
    let is_whole = |range: &Range<usize>| {
        !marker::is_cut_by(text, range)
            && (range.len() >= 8 || !is_letter(range.start.wrapping_sub(1)) && !is_letter(range.end))
    };
    finder
        .find_iter(text)
        .map(|hit| hit.range())
        .filter(is_whole)
        .map(|range| Found { range, kind: "" })
        .collect()
}

impl fmt::Debug for MarkerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MarkerKey")
    }
}
