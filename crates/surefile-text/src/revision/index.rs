//! Where each of many texts may be in a [`Revision`], found in one pass and kept up to date through its edits.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::Revision;

/// Only this many bytes from the start of each text are indexed, which bounds the automaton's memory.
const LONGEST_KEY: usize = 256;
/// A text with more places than this is left to a search of the whole result.
const MOST_CANDIDATES: usize = 16;

#[derive(Debug)]
pub(super) struct Index {
    automaton: AhoCorasick,
    /// The automaton's number for each key.
    numbers: HashMap<Vec<u8>, usize>,
    /// For each key, ranges of the original. Wherever the key is in the result, it is in what stands for one of them.
    candidates: Vec<Vec<Range<usize>>>,
    /// How many more matches are worth going through. Keys such as `a` and `aa` can match many times at every byte.
    matches_left: usize,
}

impl Index {
    /// `None` if the texts match so often that an index would not save time.
    pub(super) fn new<'n>(original: &str, wanted: impl IntoIterator<Item = &'n str>) -> Option<Self> {
        let mut keys = Vec::from_iter(wanted.into_iter().map(key_of).filter(|key| !key.is_empty()));
        keys.sort_unstable();
        keys.dedup();
        let automaton = AhoCorasick::new(&keys).ok()?;
        let mut matches_left = 4 * MOST_CANDIDATES * keys.len() + original.len() / 8;
        let mut candidates = vec![Vec::new(); keys.len()];
        for found in automaton.find_overlapping_iter(original) {
            matches_left = matches_left.checked_sub(1)?;
            add(&mut candidates[found.pattern()], found.range());
        }
        let numbers = keys.into_iter().map(<[u8]>::to_vec).zip(0..).collect();
        Some(Self { automaton, numbers, candidates, matches_left })
    }

    /// `None` if the text was not indexed, or has too many places.
    pub(super) fn candidates(&self, wanted: &str) -> Option<&[Range<usize>]> {
        let candidates = &self.candidates[*self.numbers.get(key_of(wanted))?];
        (candidates.len() <= MOST_CANDIDATES).then_some(candidates)
    }

    /// The index with the matches that an edit has made. `new_ranges` are where its new text stands in `revision`.
    pub(super) fn updated(mut self, revision: &Revision<'_>, new_ranges: &[Range<usize>]) -> Option<Self> {
        let reach = self.automaton.max_pattern_len();
        for group in new_ranges.chunk_by(|before, after| after.start - before.end <= 2 * reach) {
            let start = group[0].start.saturating_sub(reach);
            let end = revision.text_len().min(group[group.len() - 1].end + reach);
            for found in self.automaton.find_overlapping_iter(&revision.bytes(start..end)) {
                self.matches_left = self.matches_left.checked_sub(1)?;
                let place = start + found.start()..start + found.end();
                let next = group.get(group.partition_point(|new| new.end <= place.start));
                if next.is_some_and(|new| new.start < place.end) {
                    add(&mut self.candidates[found.pattern()], revision.to_original(place));
                }
            }
        }
        Some(self)
    }
}

fn key_of(text: &str) -> &[u8] {
    &text.as_bytes()[..text.len().min(LONGEST_KEY)]
}

/// The list grows to one more than [`MOST_CANDIDATES`], which marks it as incomplete.
fn add(candidates: &mut Vec<Range<usize>>, range: Range<usize>) {
    if candidates.len() <= MOST_CANDIDATES && !candidates.contains(&range) {
        candidates.push(range);
    }
}
