//! Guessing the encoding of text that declares none, and finding the other encodings that it may be in.
//!
//! `chardetng` names one encoding. It does not say how sure it is, and knows no DOS code page but 866. So the text is
//! decoded in every candidate encoding, and each reading gets a cost in bits: how unlikely its characters are, in
//! the language that suits it best. `chardetng`'s choice gets a discount. The cheapest reading is the guess, and
//! those that cost little more are plausible too.

mod candidates;
mod cost;

use std::collections::BTreeSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use self::candidates::{CANDIDATES, Candidate, UTF8};
use crate::Encoding;
use crate::detect::sample_of;

/// Readings are compared on the text up to this many non-ASCII bytes.
const MAX_COMPARED: usize = 1024;
/// A reading is plausible if it costs at most this many bits more than the best.
const MARGIN: f32 = 12.0;
/// A guess from fewer non-ASCII characters than this is unreliable.
const RELIABLE_CHARACTERS: usize = 32;
/// More text cannot tell apart two encodings that read it alike. After ample text, the rarer of the two stays
/// plausible only within this margin, or every `€` in a Windows-1252 file would raise a question about ISO-8859-15.
const MARGIN_FOR_SAME_READING: f32 = 2.5;
/// The discount for an encoding that the text mentions.
const MENTION_DISCOUNT: f32 = 8.0;
const DOS_EXTENSIONS: [&str; 5] = ["bat", "cmd", "nfo", "diz", "ans"];

/// The evidence for a guess, apart from the text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clues<'a> {
    pub(crate) extension: &'a str,
    pub(crate) mentioned: Option<Encoding>,
}

/// The encodings that a file may be in besides the one that it was read in.
#[derive(Debug)]
pub struct Alternatives {
    current: Encoding,
    /// The likeliest first.
    others: Vec<Alternative>,
    is_thin: bool,
}

#[derive(Debug)]
struct Alternative {
    encoding: Encoding,
    /// Whether it reads the file as the current encoding does.
    reads_alike: bool,
    /// Whether it matters only for characters that the current encoding lacks.
    is_remote: bool,
}

struct Reading {
    encoding: Encoding,
    text: String,
    cost: f32,
}

impl Alternatives {
    /// `current` is the encoding that `bytes` were guessed to be in.
    pub fn of(bytes: &[u8], extension: &str, current: Encoding) -> Self {
        let sample = sample_of(bytes);
        let clues = Clues { extension, mentioned: crate::declaration::mentioned_encoding(bytes) };
        let readings = rank(&sample, clues, current == Encoding::Utf8);
        let (own_text, _) = current.decode(compared_part(&sample));
        let is_thin =
            own_text.chars().filter(|character| !character.is_ascii()).count() < RELIABLE_CHARACTERS;
        let best = readings.first().map_or(0.0, |reading| reading.cost);
        let plausible = readings.iter().filter(|reading| !sample.is_empty() && reading.cost <= best + MARGIN);
        let others = plausible.filter(|reading| reading.encoding != current).map(|reading| {
            let reads_alike = reading.text == own_text;
            let is_remote = reads_alike && !is_thin && reading.cost > best + MARGIN_FOR_SAME_READING;
            Alternative { encoding: reading.encoding, reads_alike, is_remote }
        });
        Self { current, others: others.collect(), is_thin: is_thin && !sample.is_empty() }
    }

    /// Adds an encoding that other evidence suggests.
    pub fn include(&mut self, encoding: Encoding) {
        if encoding != self.current && self.others.iter().all(|other| other.encoding != encoding) {
            self.others.insert(0, Alternative { encoding, reads_alike: false, is_remote: false });
        }
    }

    /// Whether the guess rests on only a few characters.
    pub fn is_thin(&self) -> bool {
        self.is_thin
    }

    /// The alternatives that would decode the file differently.
    pub fn reading_differently(&self) -> Vec<Encoding> {
        self.others.iter().filter(|other| !other.reads_alike).map(|other| other.encoding).collect()
    }

    /// The alternatives that can encode all of these characters.
    pub fn holding(&self, characters: &BTreeSet<char>) -> Vec<Encoding> {
        let holds_all = |encoding: &Encoding| characters.iter().all(|&c| encoding.bytes_of(c).is_some());
        self.others.iter().map(|other| other.encoding).filter(holds_all).collect()
    }

    /// The alternatives that would store these new characters differently from the current encoding.
    pub fn storing_differently(&self, added: &BTreeSet<char>) -> Vec<Encoding> {
        let differs = |other: &&Alternative| {
            added.iter().any(|&character| {
                match (self.current.bytes_of(character), other.encoding.bytes_of(character)) {
                    (None, theirs) => theirs.is_some(),
                    // Nothing in the file suggests this other encoding, and the new text is evidence against it.
                    (Some(_), None) => !other.reads_alike,
                    (Some(ours), Some(theirs)) => ours != theirs && !other.is_remote,
                }
            })
        };
        self.others.iter().filter(differs).map(|other| other.encoding).collect()
    }
}

/// The likeliest legacy encoding of a sample that is not UTF-8.
pub(crate) fn guess(sample: &[u8], clues: Clues<'_>) -> Encoding {
    rank(sample, clues, false).first().map_or(Encoding::Latin1, |reading| reading.encoding)
}

/// Every reading of the sample, the cheapest first.
fn rank(sample: &[u8], clues: Clues<'_>, with_utf8: bool) -> Vec<Reading> {
    let part = compared_part(sample);
    let is_dos_file = DOS_EXTENSIONS.iter().any(|dos| dos.eq_ignore_ascii_case(clues.extension));
    let detected = chardetng_guess(sample).decode(part).0;
    let discount = 2.0 + part.iter().filter(|byte| !byte.is_ascii()).count() as f32 / 8.0;
    let read = |candidate: &Candidate| {
        let encoding = widened(Encoding::for_label(candidate.label)?.0, sample);
        let text = encoding.decode(part).0;
        let mut cost = candidate.prior(is_dos_file) + cost::of_reading(&text, encoding, candidate.languages);
        if text == detected && !is_dos_file && !with_utf8 {
            cost -= discount;
        }
        if clues.mentioned.is_some_and(|mentioned| mentioned.for_reading() == encoding) {
            cost -= MENTION_DISCOUNT;
        }
        Some(Reading { encoding, text, cost })
    };
    let mut readings = Vec::from_iter(CANDIDATES.iter().filter_map(read));
    if with_utf8 {
        readings.extend(read(&UTF8));
    }
    readings.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    readings
}

fn compared_part(sample: &[u8]) -> &[u8] {
    let mut positions = (0..sample.len()).filter(|&at| !sample[at].is_ascii());
    &sample[..positions.nth(MAX_COMPARED).unwrap_or(sample.len())]
}

fn chardetng_guess(sample: &[u8]) -> Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // A long sample may end within a character.
    detector.feed(sample, sample.len() < MAX_COMPARED);
    Encoding::from_web(detector.guess(None, Utf8Detection::Deny))
}

/// GB18030 is read as GBK is, but GBK's encoder lacks its four-byte characters.
fn widened(encoding: Encoding, sample: &[u8]) -> Encoding {
    let four_byte = |bytes: &[u8]| {
        bytes[0] > 0x80 && bytes[1].is_ascii_digit() && bytes[2] > 0x80 && bytes[3].is_ascii_digit()
    };
    if encoding == Encoding::Legacy(encoding_rs::GBK) && sample.windows(4).any(four_byte) {
        return Encoding::Legacy(encoding_rs::GB18030);
    }
    encoding
}
