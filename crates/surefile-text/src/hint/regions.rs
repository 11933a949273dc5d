//! Narrowing a large text down to the parts that share something rare with a string.

use std::ops::Range;

use memchr::memmem;

use crate::RangeSet;
use crate::matching::fold::is_space;

/// Scoring is some thirty times slower than searching, so this much is scored, and the rest only searched.
const MAX_SCORED_BYTES: usize = 96 << 10;
const PROBES: usize = 20;
/// A probe that is found more often than this says little about where to look.
const MAX_HITS: usize = 48;

/// Ranges of the text, in order.
pub(super) fn worth_scoring(text: &str, wanted: &str) -> Vec<Range<usize>> {
    let allowance = MAX_SCORED_BYTES.max(4 * wanted.len());
    // The start of the text is always included, because it shows which words are common.
    let mut regions = RangeSet::default();
    regions.add_bytes(
        0..if text.len() <= allowance { text.len() } else { text.floor_char_boundary(MAX_SCORED_BYTES / 8) },
    );
    if text.len() > allowance {
        let find = |(offset, probe): (usize, &str)| {
            (offset, memmem::find_iter(text.as_bytes(), probe).take(MAX_HITS).collect::<Vec<_>>())
        };
        let mut hits: Vec<_> = probes(wanted).map(find).collect();
        hits.sort_by_key(|(_, places)| places.len());
        let slack = wanted.len() / 2 + 200;
        for (offset, at) in hits.iter().flat_map(|(offset, places)| places.iter().map(move |at| (offset, at)))
        {
            let start = text.floor_char_boundary(at.saturating_sub(offset + slack));
            regions.add_bytes(start..text.ceil_char_boundary(at + wanted.len() - offset + slack));
            if regions.ranges().iter().map(|region| region.end - region.start).sum::<u64>() > allowance as u64
            {
                break;
            }
        }
    }
    regions.ranges().iter().map(|region| region.start as usize..region.end as usize).collect()
}

/// Lines and words from all over the string, each with its offset there.
fn probes(wanted: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = wanted
        .split('\n')
        .map(|line| line.trim_matches(is_space))
        .map(|line| &line[..line.floor_char_boundary(80)]);
    let words = wanted.split(|character: char| !character.is_alphanumeric() && character != '_');
    let words = words.map(|word| &word[..word.floor_char_boundary(if word.is_ascii() { 40 } else { 12 })]);
    let probes = longest_of_each_part(lines.collect()).chain(longest_of_each_part(words.collect()));
    probes.map(|probe| (probe.as_ptr().addr() - wanted.as_ptr().addr(), probe))
}

fn longest_of_each_part(mut pieces: Vec<&str>) -> impl Iterator<Item = &str> {
    let mut seen = std::collections::HashSet::new();
    pieces.retain(|piece| piece.len() >= 3 && seen.insert(*piece));
    let parts = pieces.chunks(pieces.len().div_ceil(PROBES).max(1));
    parts
        .filter_map(|part| part.iter().copied().max_by_key(|piece| piece.len()))
        .collect::<Vec<_>>()
        .into_iter()
}
