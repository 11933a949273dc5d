//! Choices of a PDF's pages. The input is a choice, and a text whose length is the number of pages.

use std::collections::BTreeSet;

use surefile::host::PageSet;

use crate::texts;

/// Whether it chose several ranges, in the plain spelling.
pub fn check(input: &[u8]) -> bool {
    let [text, pages] = texts(input);
    let total = pages.len() as u64;
    let parsed = PageSet::parse(&text, total);
    let numbers = parsed.as_ref().map(|set| Vec::from_iter(set.numbers()));
    if let Some((set, numbers)) = parsed.zip(numbers.as_ref()) {
        assert!(numbers[0] >= 1 && numbers.is_sorted_by(|a, b| a < b) && numbers[numbers.len() - 1] <= total);
        // What a reply gives as the next call must choose just the pages that are left.
        for skipped in [0, numbers.len() / 2, numbers.len() - 1] {
            let next = set.starting_at(numbers[skipped]).to_string();
            assert_eq!(Vec::from_iter(PageSet::parse(&next, total).unwrap().numbers()), numbers[skipped..]);
        }
    }
    let Some(ranges) = text.split(',').map(plain_range).collect::<Option<Vec<_>>>() else { return false };
    let is_sound = ranges.iter().all(|&(first, last)| 1 <= first && first <= last && first <= total);
    let chosen = || BTreeSet::from_iter(ranges.iter().flat_map(|&(first, last)| first..=last.min(total)));
    assert_eq!(numbers, is_sound.then(|| Vec::from_iter(chosen())));
    is_sound && ranges.len() > 1
}

fn plain_range(text: &str) -> Option<(u64, u64)> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    first.parse().ok().zip(last.parse().ok())
}
