//! A choice of pages, as in `1,4-6`.

use std::fmt;

use surefile_text::RangeSet;

/// Page numbers, from 1, in order and each once.
#[derive(Debug)]
pub struct PageSet(RangeSet);

impl PageSet {
    /// A range may be open at either end, and may reach past the last page. `None` if it is malformed, or a part
    /// of it holds no page.
    pub fn parse(text: &str, total: u64) -> Option<Self> {
        let range = |part: &str| {
            let number = |digits: &str, open| {
                if digits.trim().is_empty() { Some(open) } else { digits.trim().parse::<u64>().ok() }
            };
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            let (first, last) = (number(first, 1)?, number(last, total)?.min(total));
            (1..=last).contains(&first).then(|| first..last + 1)
        };
        let text = text.trim().trim_matches(['[', ']', '"']);
        let parts = if text.eq_ignore_ascii_case("all") { "-" } else { text }
            .split(',')
            .filter(|part| !part.trim().is_empty());
        parts.map(range).collect::<Option<RangeSet>>().filter(|pages| !pages.ranges().is_empty()).map(Self)
    }

    /// The pages, in order.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.0.ranges().iter().cloned().flatten()
    }

    /// The chosen pages from `first` on.
    pub fn starting_at(&self, first: u64) -> Self {
        Self(self.0.ranges().iter().map(|range| range.start.max(first)..range.end).collect())
    }
}

impl fmt::Display for PageSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |range: &std::ops::Range<u64>| match range.end - range.start {
            1 => range.start.to_string(),
            _ => format!("{}-{}", range.start, range.end - 1),
        };
        f.write_str(&self.0.ranges().iter().map(part).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_are_read_leniently_and_written_plainly() {
        let parsed = |text| PageSet::parse(text, 9).map(|pages| pages.to_string());
        for (text, plain) in [
            ("3", "3"),
            (" 4 - 6, 1,5,", "1,4-6"),
            ("7-", "7-9"),
            ("8–99", "8-9"),
            ("[1, 2]", "1-2"),
            ("all", "1-9"),
        ] {
            assert_eq!(parsed(text).as_deref(), Some(plain));
        }
        for text in ["0", "10", "1,10", "5-3", "x", ",", "1-2-3", "99999999999999999999"] {
            assert_eq!(parsed(text), None, "{text}");
        }
        assert_eq!(PageSet::parse("1,4-6", 9).unwrap().starting_at(5).to_string(), "5-6");
    }
}
