//! Sliding a window over a text, to find where it holds most of a string's words, word pairs and lines.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;

use crate::matching::fold::{fold, is_blank};

/// A longer line is scored in rows of this many bytes, so that a place within it can be found.
pub(super) const MAX_ROW_LEN: usize = 400;
/// The share of a string's weight that a window must have. It is low: a weak hint is better than none.
const MIN_SHARE: f64 = 0.05;
/// The share of its letter pairs that a window must have. It is higher, since any two texts share some.
const MIN_SHARE_OF_LETTERS: f64 = 0.45;
const RUNNER_UP_SHARE: f64 = 0.85;

/// Calls back with a hash for each feature of a row.
type Features = fn(&str, &mut dyn FnMut(u64));

/// The best window, and another if it is nearly as good.
pub(super) fn best_windows(
    text: &str,
    regions: &[Range<usize>],
    wanted: &str,
) -> Option<(Range<usize>, Option<Range<usize>>)> {
    let by_words = best_by(text, regions, wanted, words_and_line, MIN_SHARE);
    // A string of one misspelt word shares no word with anything.
    by_words.or_else(|| {
        (wanted.len() <= MAX_ROW_LEN)
            .then(|| best_by(text, regions, wanted, letter_pairs, MIN_SHARE_OF_LETTERS))?
    })
}

fn best_by(
    text: &str,
    regions: &[Range<usize>],
    wanted: &str,
    features: Features,
    least_share: f64,
) -> Option<(Range<usize>, Option<Range<usize>>)> {
    let mut ids: HashMap<u64, usize, BuildHasherDefault<Prehashed>> = HashMap::default();
    let mut needed: Vec<u32> = Vec::new();
    let mut height = 0;
    for row in rows(wanted, 0..wanted.len()) {
        height += 1;
        features(&wanted[row], &mut |feature| {
            let id = *ids.entry(feature).or_insert(needed.len());
            needed.resize(needed.len().max(id + 1), 0);
            needed[id] += 1;
        });
    }

    // Each row of the text, with its region and its part of `hits`.
    let (mut table, mut hits, mut occurrences) = (Vec::new(), Vec::new(), vec![0_u32; needed.len()]);
    for (region, range) in regions.iter().enumerate() {
        for row in rows(text, range.clone()) {
            let start = hits.len();
            features(&text[row.clone()], &mut |feature| hits.extend(ids.get(&feature).copied()));
            table.push((row, region, start..hits.len()));
        }
    }
    hits.iter().for_each(|&id| occurrences[id] += 1);
    // In whole numbers, so that equal windows have equal scores however they were reached.
    let weight = |&count: &u32| (1000.0 * (1.0 + table.len() as f64 / f64::from(count.max(1))).ln()) as u64;
    let weights: Vec<_> = occurrences.iter().map(weight).collect();
    let whole: u64 = weights.iter().zip(&needed).map(|(weight, &count)| weight * u64::from(count)).sum();

    // The window has more rows than the string, which may have left a line out.
    let most_rows = if height > 1 { height + (height / 4).max(1) } else { 1 };
    let tally = || Tally { needed: &needed, weights: &weights, held: vec![0; needed.len()], score: 0 };
    let hits_of = |row: usize| &hits[table[row].2.clone()];
    let (mut windows, mut sliding, mut first) = (Vec::with_capacity(table.len()), tally(), 0);
    for last in 0..table.len() {
        while last - first >= most_rows || table[first].1 != table[last].1 {
            sliding.remove(hits_of(first));
            first += 1;
        }
        sliding.add(hits_of(last));
        windows.push((sliding.score, first..last + 1));
    }
    // Drop the extra rows again, unless they contribute a fair part of the score.
    let tightened = |(score, mut rows): (u64, Range<usize>)| {
        let mut tally = tally();
        rows.clone().for_each(|row| tally.add(hits_of(row)));
        while rows.len() > height {
            let [top, bottom] = [rows.start, rows.end - 1].map(|row| tally.loss_without(hits_of(row)));
            if top.min(bottom) * 4 * height as u64 > score {
                break;
            }
            tally.remove(hits_of(if top < bottom { rows.next() } else { rows.next_back() }?));
        }
        Some(table[rows.start].0.start..table[rows.end - 1].0.end)
    };
    let best_form = |is_allowed: &dyn Fn(&Range<usize>) -> bool| {
        windows.iter().rev().filter(|(_, rows)| is_allowed(rows)).max_by_key(|(score, _)| *score).cloned()
    };
    let (score, best) = best_form(&|_| true)
        .filter(|(score, _)| *score > 0 && *score as f64 >= least_share * whole as f64)?;
    let other = best_form(&|rows| rows.end <= best.start || rows.start >= best.end);
    let other = other.filter(|(second, _)| *second as f64 >= RUNNER_UP_SHARE * score as f64);
    Some((tightened((score, best))?, other.and_then(tightened)))
}

/// The features in a window. Each scores as often as the string has it, and no more.
struct Tally<'a> {
    needed: &'a [u32],
    weights: &'a [u64],
    held: Vec<u32>,
    score: u64,
}

impl Tally<'_> {
    fn add(&mut self, ids: &[usize]) {
        for &id in ids {
            self.held[id] += 1;
            self.score += if self.held[id] <= self.needed[id] { self.weights[id] } else { 0 };
        }
    }

    fn remove(&mut self, ids: &[usize]) {
        for &id in ids {
            self.score -= if self.held[id] <= self.needed[id] { self.weights[id] } else { 0 };
            self.held[id] -= 1;
        }
    }

    fn loss_without(&mut self, ids: &[usize]) -> u64 {
        self.remove(ids);
        let without = self.score;
        self.add(ids);
        self.score - without
    }
}

/// The lines that are not blank, without their LF, the long ones in pieces.
fn rows(text: &str, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut at = within.start;
    let pieces = std::iter::from_fn(move || {
        let reach = text.floor_char_boundary(within.end.min(at + MAX_ROW_LEN));
        let end = memchr::memchr(b'\n', text.as_bytes().get(at..reach).filter(|rest| !rest.is_empty())?)
            .map(|len| at + len);
        Some(std::mem::replace(&mut at, end.map_or(reach, |end| end + 1))..end.unwrap_or(reach))
    });
    pieces.filter(|row| !is_blank(&text[row.clone()]))
}

/// Letter case and whitespace are ignored. Outside ASCII each letter counts as a word, since some scripts have no
/// spaces.
fn words_and_line(row: &str, found: &mut dyn FnMut(u64)) {
    let (mut line, mut word, mut previous) = (1, 0, 0);
    let mut end_word = |word: &mut u64| {
        if *word != 0 {
            found(*word);
            if previous != 0 {
                found(mix(mix(2, previous), *word));
            }
            previous = std::mem::take(word);
        }
    };
    for character in fold(row).chars() {
        let value = u64::from(character.to_ascii_lowercase());
        if !character.is_ascii_alphanumeric() {
            end_word(&mut word);
        }
        if character.is_alphanumeric() {
            word = mix(word, value);
        }
        if !character.is_ascii() {
            end_word(&mut word);
        }
        if !character.is_whitespace() {
            line = mix(line, value);
        }
    }
    end_word(&mut word);
    found(line);
}

fn letter_pairs(row: &str, found: &mut dyn FnMut(u64)) {
    for pair in row.trim().as_bytes().windows(2) {
        found(pair.iter().fold(0, |hash, byte| mix(hash, byte.to_ascii_lowercase().into())));
    }
}

fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// For keys that are hashes already.
#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| mix(hash, byte.into()));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}
