//! A set of byte ranges that can be updated to follow a change.

use std::ops::Range;

use crate::Splices;

/// Ranges in order, none empty and no two touching.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeSet(Vec<Range<u64>>);

impl RangeSet {
    /// The ranges.
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.0
    }

    /// Adds a range.
    pub fn add(&mut self, range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let first = self.0.partition_point(|held| held.end < range.start);
        let end = self.0.partition_point(|held| held.start <= range.end);
        let joined = self.0[first..end]
            .iter()
            .fold(range, |all, held| all.start.min(held.start)..all.end.max(held.end));
        self.0.splice(first..end, [joined]);
    }

    /// Adds a range of a file that is in memory.
    pub fn add_bytes(&mut self, range: Range<usize>) {
        self.add(widen(range));
    }

    /// Whether the set holds all of `range`.
    pub fn covers(&self, range: Range<usize>) -> bool {
        range.is_empty() || self.within(range.clone()).next() == Some(range)
    }

    /// The parts of `range` that the set lacks.
    pub fn gaps(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let held = self.within(range.clone()).chain(std::iter::once(range.end..range.end));
        held.scan(range.start, |at, held| Some(std::mem::replace(at, held.end)..held.start))
            .filter(|gap| !gap.is_empty())
    }

    /// The set after the splices: the same bytes at their new offsets, plus all inserted bytes.
    pub fn after(&self, splices: &Splices, old_len: usize) -> Self {
        let (mut moved, mut old_at, mut new_at) = (Self::default(), 0, 0);
        for (replaced, inserted) in splices.iter().chain([(old_len..old_len, &[][..])]) {
            moved.add_moved(self, old_at..replaced.start, new_at);
            new_at += replaced.start - old_at;
            moved.add_bytes(new_at..new_at + inserted.len());
            (old_at, new_at) = (replaced.end, new_at + inserted.len());
        }
        moved
    }

    /// Adds the parts of `source` that lie in a range, shifted so that the range starts at `to`.
    pub(crate) fn add_moved(&mut self, source: &Self, stretch: Range<usize>, to: usize) {
        let moved = |at: usize| at - stretch.start + to;
        source.within(stretch.clone()).for_each(|held| self.add_bytes(moved(held.start)..moved(held.end)));
    }

    fn within(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let Range { start, end } = widen(range);
        let touching = self.0[self.0.partition_point(|held| held.end <= start)..].iter();
        let clipped = move |held: &Range<u64>| held.start.max(start) as usize..held.end.min(end) as usize;
        touching.take_while(move |held| held.start < end).map(clipped)
    }
}

impl FromIterator<Range<u64>> for RangeSet {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut set = Self::default();
        ranges.into_iter().for_each(|range| set.add(range));
        set
    }
}

fn widen(range: Range<usize>) -> Range<u64> {
    range.start as u64..range.end as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_join_and_leave_gaps() {
        let set = RangeSet::from_iter([10..20, 30..40, 20..25, 0..0, 28..31]);
        assert_eq!(set.ranges(), [10..25, 28..40]);
        assert!(set.covers(12..25) && !set.covers(12..26) && !set.covers(9..11));
        assert_eq!(set.gaps(5..45).collect::<Vec<_>>(), [5..10, 25..28, 40..45]);
    }

    #[test]
    fn ranges_follow_their_bytes() {
        let mut splices = Splices::default();
        splices.push(2..4, b"12345");
        splices.push(12..16, b"");
        assert_eq!(
            RangeSet::from_iter([10..14, 18..20]).after(&splices, 20).ranges(),
            [2..7, 13..15, 17..19]
        );
    }
}
