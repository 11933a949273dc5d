//! Where the lines of an old text are in a new one. Lines count from 0.

use std::ops::Range;

use surefile_text::{Block, changed_lines};

/// A diff of two texts, by line numbers.
pub(crate) struct LineMap(Vec<(Range<usize>, Range<usize>)>);

impl LineMap {
    pub(crate) fn new(old: &str, new: &str) -> Self {
        Self::of_changes(old, new, &changed_lines(old, new))
    }

    /// For a caller that has the [`changed_lines`] already.
    pub(crate) fn of_changes(old: &str, new: &str, changes: &[Block]) -> Self {
        let (mut in_old, mut in_new) = (counter(old), counter(new));
        Self(changes.iter().map(|block| (in_old(block.old.clone()), in_new(block.new.clone()))).collect())
    }

    /// The runs of lines that differ, in order: each as its range in the old text and in the new.
    pub(crate) fn changes(&self) -> &[(Range<usize>, Range<usize>)] {
        &self.0
    }

    /// Where an old line is now. A replaced line maps to the same position in its replacement, or to the last line of it.
    pub(crate) fn follow(&self, old_line: usize) -> usize {
        match self.0[..self.0.partition_point(|(old, _)| old.start <= old_line)].last() {
            None => old_line,
            Some((old, new)) if old_line >= old.end => new.end + (old_line - old.end),
            Some((old, new)) => new.start + (old_line - old.start).min(new.len().saturating_sub(1)),
        }
    }

    pub(crate) fn is_new(&self, new_line: usize) -> bool {
        let next = self.0.get(self.0.partition_point(|(_, new)| new.end <= new_line));
        next.is_some_and(|(_, new)| new.contains(&new_line))
    }
}

/// Returns a function that converts byte ranges of whole lines, given in order, to ranges of line numbers.
fn counter(text: &str) -> impl FnMut(Range<usize>) -> Range<usize> {
    let (mut offset, mut line) = (0, 0);
    move |range| {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[offset..range.start]).count();
        offset = range.start;
        line..line + text[range].split_inclusive('\n').count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_follow_insertions_replacements_and_deletions() {
        let map = LineMap::new("a\nb\nc\nd\ne\nf", "new\na\nB\nc\ne\nF");
        assert_eq!([0, 1, 2, 3, 4, 5].map(|line| map.follow(line)), [1, 2, 3, 4, 4, 5]);
        assert_eq!(Vec::from_iter((0..7).filter(|&line| map.is_new(line))), [0, 2, 5]);
    }
}
