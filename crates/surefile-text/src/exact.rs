//! Exact matching, in time linear in the text whatever it repeats.

use memchr::memmem::Finder;

/// Where a string stands in a text.
#[derive(Debug, PartialEq, Eq)]
pub enum Found {
    /// Nowhere.
    Nothing,
    /// At these offsets, which do not overlap: one, unless every place was asked for.
    At(Vec<usize>),
    /// In more than the one place that was asked for.
    Several {
        /// How many places, overlapping ones included.
        count: usize,
        /// The first few.
        first: Vec<usize>,
    },
}

const CANDIDATES: usize = 20;

/// Finds `needle`, which must not be empty: its one place, or with `all` each place from the left.
pub fn find_exact(text: &str, needle: &str, all: bool) -> Found {
    let finder = Finder::new(needle);
    let (starts, count) = if all {
        (finder.find_iter(text.as_bytes()).collect::<Vec<_>>(), 1)
    } else {
        let mut places = overlapping(text.as_bytes(), &finder);
        let first: Vec<_> = places.by_ref().take(CANDIDATES).collect();
        let count = first.len() + places.count();
        (first, count)
    };
    match count {
        _ if starts.is_empty() => Found::Nothing,
        1 => Found::At(starts),
        _ => Found::Several { count, first: starts },
    }
}

/// Searching again from one byte on would compare all of the needle at each place in a run of equal lines.
/// The nearest that a match can follow another is the needle's period, and then only that much is new.
fn overlapping(text: &[u8], finder: &Finder<'_>) -> impl Iterator<Item = usize> {
    let needle = finder.needle();
    let mut period = None;
    std::iter::successors(finder.find(text), move |&last| {
        if let Some(period) = period
            && text[last + needle.len()..].starts_with(&needle[needle.len() - period..])
        {
            return Some(last + period);
        }
        let next = last + 1 + finder.find(&text[last + 1..])?;
        if next - last < needle.len() {
            period.get_or_insert_with(|| shortest_period(needle));
        }
        Some(next)
    })
}

/// The needle's length less its longest border, as in Knuth-Morris-Pratt.
fn shortest_period(needle: &[u8]) -> usize {
    let mut borders = vec![0; needle.len()];
    for end in 1..needle.len() {
        let mut border = borders[end - 1];
        while border > 0 && needle[end] != needle[border] {
            border = borders[border - 1];
        }
        borders[end] = border + usize::from(needle[end] == needle[border]);
    }
    needle.len() - borders[needle.len() - 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_make_a_match_ambiguous_but_are_replaced_once() {
        assert_eq!(find_exact("0,0,0", "0,0", false), Found::Several { count: 2, first: vec![0, 2] });
        assert_eq!(find_exact("0,0,0", "0,0", true), Found::At(vec![0]));
        assert_eq!(find_exact("0,0,0", "1", true), Found::Nothing);
    }

    #[test]
    fn every_overlapping_place_is_counted() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..3000 {
            let mut letters =
                |len| (0..random.usize(1..len)).map(|_| b"aab"[random.usize(..3)]).collect::<Vec<_>>();
            let (text, needle) = (letters(40), letters(7));
            let expected: Vec<_> = (0..text.len()).filter(|&at| text[at..].starts_with(&needle)).collect();
            assert_eq!(overlapping(&text, &Finder::new(&needle)).collect::<Vec<_>>(), expected);
        }
    }
}
