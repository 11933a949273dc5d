//! What still counts as seen after someone else has changed a file.

use crate::lines::{line_end, line_start};
use crate::{Block, Document, RangeSet};

/// The bytes of `new` that hold what `seen` held of `old`, given the lines that changed between them.
///
/// The two neighbours of a deletion are left out: they were never seen next to each other.
pub fn carry_over(seen: &RangeSet, old: &Document, new: &Document, changes: &[Block]) -> RangeSet {
    let text = old.text();
    let (mut old_cursor, mut new_cursor) = (old.cursor(), new.cursor());
    let mut carried = RangeSet::default();
    let (mut old_at, mut new_at, mut after_deletion) = (0, 0, false);
    let end = Block { old: text.len()..text.len(), new: new.text().len()..new.text().len() };
    for change in changes.iter().chain([&end]) {
        let is_deletion = change.new.is_empty() && !change.old.is_empty();
        let start = if after_deletion { line_end(text, old_at) } else { old_at };
        let stop =
            if is_deletion { line_start(text, change.old.start.saturating_sub(1)) } else { change.old.start };
        let mut at = start;
        for line in text.get(start..stop).unwrap_or_default().split_inclusive('\n') {
            let to = at - old_at + new_at;
            let before = old_cursor.advance(at)..old_cursor.advance(at + line.len());
            let after = new_cursor.advance(to)..new_cursor.advance(to + line.len());
            if seen.covers(before.clone()) {
                carried.add_bytes(after);
            } else if old.bytes()[before.clone()] == new.bytes()[after.clone()] {
                carried.add_moved(seen, before, after.start);
            }
            at += line.len();
        }
        (old_at, new_at, after_deletion) = (change.old.end, change.new.end, is_deletion);
    }
    carried
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Encoding, changed_lines};

    fn still_seen(old: &str, seen: std::ops::Range<u64>, new: &str) -> Vec<String> {
        let [before, after] = [old, new].map(|text| Document::new(text.into(), Encoding::Utf8));
        let changes = changed_lines(before.text(), after.text());
        let carried = carry_over(&RangeSet::from_iter([seen]), &before, &after, &changes);
        carried
            .ranges()
            .iter()
            .map(|range| new[range.start as usize..range.end as usize].to_owned())
            .collect()
    }

    #[test]
    fn unchanged_lines_stay_seen_wherever_they_move() {
        assert_eq!(still_seen("a\nb\nc\nd\n", 0..6, "new\na\nB\nc\nd\n"), ["a\n", "c\n"]);
        assert_eq!(still_seen("a\nb\n", 0..4, "a\r\nb\r\n"), ["a\r\nb\r\n"]);
        assert_eq!(still_seen("a long line\n", 0..6, "x\na long line\n"), ["a long"]);
    }

    #[test]
    fn the_neighbours_of_a_deletion_do_not() {
        assert_eq!(still_seen("a\nb\nc\nd\ne\n", 0..10, "a\nb\nd\ne\n"), ["a\n", "e\n"]);
        assert_eq!(still_seen("a\nb\nc\n", 0..6, "b\nc\n"), ["c\n"]);
        assert_eq!(still_seen("a\nb\nc\n", 0..6, "a\nb\n"), ["a\n"]);
    }
}
