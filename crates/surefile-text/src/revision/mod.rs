//! A text with edits made in it, kept as the original and the parts that differ.
//!
//! Each edit is made in the result of those before it, and is merged into one list of replacements in the original.
//! The result is built only when someone asks for all of it. So with an index of the texts that will be looked for, a
//! batch of exact edits costs one pass over the original, however many edits it has.

mod index;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use index::Index;
use memchr::memmem::Finder;

use crate::matching::exact::overlapping;
use crate::{Query, Replacement, Undo, Verdict, marker};

/// A text and the replacements that were made in it so far. Offsets are those of the result, unless a method says
/// that they are the original's.
#[derive(Debug)]
pub struct Revision<'a> {
    original: &'a str,
    /// In order, without overlap.
    parts: Vec<Part>,
    /// The whole result, once it has been asked for.
    text: OnceCell<String>,
    index: Option<Index>,
}

/// A range of the original, and the text that stands there now.
#[derive(Clone, Debug)]
struct Part {
    replaced: Range<usize>,
    text: String,
    /// Where `text` begins in the result.
    start: usize,
}

impl<'a> Revision<'a> {
    /// The text with no edit made yet.
    pub fn new(original: &'a str) -> Self {
        Self { original, parts: Vec::new(), text: OnceCell::new(), index: None }
    }

    /// Like [`Revision::new`], and indexes the texts that [`Revision::judge`] will look for.
    pub fn with_index<'n>(original: &'a str, wanted: impl IntoIterator<Item = &'n str>) -> Self {
        Self { index: Index::new(original, wanted), ..Self::new(original) }
    }

    /// Whether any replacement was made.
    pub fn is_edited(&self) -> bool {
        !self.parts.is_empty()
    }

    /// The length of the result.
    pub fn text_len(&self) -> usize {
        self.parts
            .last()
            .map_or(self.original.len(), |last| last.end() + self.original.len() - last.replaced.end)
    }

    /// The whole result. After each edit, the first call copies it.
    pub fn text(&self) -> &str {
        if self.is_edited() {
            self.text.get_or_init(|| self.slice(0..self.text_len()))
        } else {
            self.original
        }
    }

    /// Looks for an edit's place in the result, as [`Query::judge_on`] does.
    pub fn judge<'s>(&'s self, query: Query<'s>, lines: &[Range<usize>]) -> Verdict<'s> {
        match self.only_match(query.old) {
            Some(place) => query.matched_at(vec![place.start]),
            None => query.judge_on(self.text(), lines),
        }
    }

    /// Makes replacements, which must be in order and must not overlap, and returns the undo of these alone.
    pub fn replace(&mut self, replacements: Vec<Replacement<'_>>) -> Undo {
        let new_ranges = Vec::from_iter(Replacement::new_ranges(&replacements));
        let replaced = replacements.iter().map(|replacement| self.slice(replacement.range.clone()));
        let undo = Undo(new_ranges.iter().cloned().zip(replaced).collect());
        let Some((first, last)) = replacements.first().zip(replacements.last()) else { return undo };

        let touched = self.parts.partition_point(|part| part.end() < first.range.start)
            ..self.parts.partition_point(|part| part.start <= last.range.end);
        let merged = self.merge(touched.clone(), replacements);
        self.parts.splice(touched.clone(), merged);
        self.renumber(touched.start);
        self.text.take();
        self.index = self.index.take().and_then(|index| index.updated(self, &new_ranges));
        undo
    }

    /// All edits so far, as replacements in the original.
    pub fn replacements(&self) -> Vec<Replacement<'_>> {
        let changes = self.parts.iter().filter(|part| part.text != self.original[part.replaced.clone()]);
        changes
            .map(|part| Replacement { range: part.replaced.clone(), text: Cow::Borrowed(&part.text) })
            .collect()
    }

    /// The range of the original that a range of the result stands for. An end inside new text moves out to the edge
    /// of what that text replaced.
    pub fn to_original(&self, range: Range<usize>) -> Range<usize> {
        let passed = self.parts.partition_point(|part| part.end() <= range.start);
        let start = match self.parts.get(passed) {
            Some(part) if part.start <= range.start => part.replaced.start,
            _ => self.original_offset(passed, range.start),
        };
        let begun = self.parts.partition_point(|part| part.start < range.end);
        start..self.original_offset(begun, range.end).max(start)
    }

    /// The range of the result that stands for a range of the original, with all new text that touches it.
    pub fn to_result(&self, range: Range<usize>) -> Range<usize> {
        let offset_after = |count: usize, offset: usize| {
            self.parts[..count]
                .last()
                .map_or(offset, |part| part.end() + offset.saturating_sub(part.replaced.end))
        };
        let passed = self.parts.partition_point(|part| part.replaced.end < range.start);
        let start = match self.parts.get(passed) {
            Some(part) if part.replaced.start <= range.start => part.start,
            _ => offset_after(passed, range.start),
        };
        start..offset_after(self.parts.partition_point(|part| part.replaced.start <= range.end), range.end)
    }

    /// The place of `wanted`, if the index shows that it is in the result exactly once. `None` says nothing.
    fn only_match(&self, wanted: &str) -> Option<Range<usize>> {
        let finder = Finder::new(wanted);
        let mut starts = Vec::new();
        for candidate in self.index.as_ref()?.candidates(wanted)? {
            let region = self.to_result(candidate.clone());
            let bytes = self.bytes(region.start..self.text_len().min(region.end + wanted.len()));
            starts.extend(overlapping(&bytes, &finder).take(2).map(|at| region.start + at));
        }
        let start = *starts.first()?;
        let place = start..start + wanted.len();
        (starts.iter().all(|&other| other == start) && !self.cuts_marker(&place)).then_some(place)
    }

    /// The parts that take the place of the `touched` ones. A replacement and the parts that it overlaps or adjoins
    /// become one part.
    fn merge(&self, touched: Range<usize>, replacements: Vec<Replacement<'_>>) -> Vec<Part> {
        let part_at = |index: usize| self.parts[..touched.end].get(index);
        let mut merged = Vec::with_capacity(replacements.len());
        let mut next = touched.start;
        let mut replacements = replacements.into_iter().peekable();
        while let Some(first) = replacements.peek().map(|replacement| replacement.range.start) {
            while let Some(part) = part_at(next).filter(|part| part.end() < first) {
                merged.push(part.clone());
                next += 1;
            }
            let start = part_at(next).map_or(first, |part| part.start.min(first));
            let replaced_start = self.original_offset(next, start);
            let mut text = String::new();
            let mut copied = start;
            let mut end = first;
            // Replacements that only adjoin each other stay apart, since each takes the line ending of its own line.
            let mut joins_until = first;
            loop {
                if let Some(part) = part_at(next).filter(|part| part.start <= end) {
                    end = end.max(part.end());
                    joins_until = joins_until.max(part.end());
                    next += 1;
                } else if let Some(replacement) =
                    replacements.next_if(|other| other.range.start <= joins_until)
                {
                    text.extend([&*self.slice(copied..replacement.range.start), &replacement.text]);
                    copied = replacement.range.end;
                    end = end.max(copied);
                } else {
                    break;
                }
            }
            text += &self.slice(copied..end);
            merged.push(Part { replaced: replaced_start..self.original_offset(next, end), text, start });
        }
        merged
    }

    /// Corrects the start of each part from this one on.
    fn renumber(&mut self, first: usize) {
        let (before, after) = self.parts.split_at_mut(first);
        let (mut old_end, mut new_end) = before.last().map_or((0, 0), |part| (part.replaced.end, part.end()));
        for part in after {
            part.start = new_end + part.replaced.start - old_end;
            old_end = part.replaced.end;
            new_end = part.end();
        }
    }

    /// The original's offset for an offset that lies in the last of the first `count` parts, or between it and the next.
    fn original_offset(&self, count: usize, offset: usize) -> usize {
        self.parts[..count]
            .last()
            .map_or(offset, |part| part.replaced.end + offset.saturating_sub(part.end()))
    }

    fn cuts_marker(&self, place: &Range<usize>) -> bool {
        [place.start, place.end].into_iter().any(|at| {
            let before = self.bytes(at.saturating_sub(marker::LEN)..at);
            let after = self.bytes(at..self.text_len().min(at + marker::LEN));
            let (before, after) = (String::from_utf8_lossy(&before), String::from_utf8_lossy(&after));
            marker::around(&format!("{before}{after}"), before.len()).is_some()
        })
    }

    /// A range of the result whose ends are boundaries of characters.
    fn slice(&self, range: Range<usize>) -> String {
        String::from_utf8(self.bytes(range)).expect("edits replace whole characters")
    }

    fn bytes(&self, range: Range<usize>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(range.len());
        let mut next =
            if range.is_empty() { 0 } else { self.parts.partition_point(|part| part.end() <= range.start) };
        while bytes.len() < range.len() {
            let at = range.start + bytes.len();
            let piece = match self.parts.get(next) {
                Some(part) if part.start <= at => {
                    next += 1;
                    &part.text.as_bytes()[at - part.start..]
                }
                part => {
                    let end = part.map_or(self.original.len(), |part| part.replaced.start);
                    &self.original.as_bytes()[self.original_offset(next, at)..end]
                }
            };
            bytes.extend_from_slice(&piece[..piece.len().min(range.end - at)]);
        }
        bytes
    }
}

impl Part {
    fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn word(random: &mut fastrand::Rng, len: Range<usize>) -> String {
        (0..random.usize(len)).map(|_| ['a', 'b', 'c', 'é', '\n'][random.usize(..5)]).collect()
    }

    #[test]
    fn composed_edits_give_what_edits_in_turn_give() {
        let mut random = fastrand::Rng::with_seed(12);
        let mut found_by_index = 0;
        for _ in 0..3000 {
            let original = word(&mut random, 0..40);
            let edits = Vec::from_iter((0..8).map(|_| (word(&mut random, 1..4), word(&mut random, 0..4))));
            let mut revision = Revision::with_index(&original, edits.iter().map(|(old, _)| old.as_str()));
            let mut in_turn = original.clone();
            for (old, new) in &edits {
                let starts = Vec::from_iter(overlapping(in_turn.as_bytes(), &Finder::new(old)));
                if let Some(place) = revision.only_match(old) {
                    assert_eq!(starts, [place.start], "{original:?} {edits:?}");
                    found_by_index += usize::from(revision.is_edited());
                }
                let places = in_turn.match_indices(old).map(|(at, _)| at);
                let undo = revision.replace(Replacement::minimal(old, new, places));
                let expected = in_turn.replace(old, new);
                assert_eq!(revision.text(), expected, "{original:?} {edits:?}");
                assert_eq!(undo.applied_to(expected.clone()), Some(in_turn));
                in_turn = expected;
            }
            assert_eq!(Replacement::apply(&revision.replacements(), &original), in_turn);
        }
        assert!(found_by_index > 1000, "{found_by_index}");
    }

    #[test]
    fn a_batch_of_exact_edits_never_builds_the_whole_text() {
        let original = String::from_iter((0..2000).map(|n| format!("<{n}> of the table\n")));
        let mut edits = Vec::from_iter((0..2000).map(|n| (format!("<{n}> "), format!("[{n}]: "))));
        // These match only what the edits before them made.
        edits.extend((0..2000).map(|n| (format!("[{n}]: of"), format!("{n} in"))));
        let mut revision = Revision::with_index(&original, edits.iter().map(|(old, _)| old.as_str()));
        for (old, new) in &edits {
            let place = revision.only_match(old).unwrap();
            revision.replace(Replacement::minimal(old, new, [place.start]));
            assert!(revision.text.get().is_none());
        }
        assert_eq!(revision.text(), String::from_iter((0..2000).map(|n| format!("{n} in the table\n"))));
    }

    #[test]
    fn ranges_map_both_ways() {
        let mut revision = Revision::new("one two three");
        revision.replace(vec![Replacement { range: 4..7, text: "2".into() }]);
        revision.replace(vec![Replacement { range: 0..0, text: "zero ".into() }]);
        assert_eq!(revision.text(), "zero one 2 three");
        assert_eq!([11..16, 9..10, 1..3].map(|range| revision.to_original(range)), [8..13, 4..7, 0..0]);
        assert_eq!([8..13, 5..6].map(|range| revision.to_result(range)), [11..16, 9..10]);
    }

    #[test]
    fn the_index_matches_no_part_of_a_marker() {
        let revision = Revision::with_index("é = [secret:0123abcd]", ["0123", "= "]);
        assert_eq!((revision.only_match("0123"), revision.only_match("= ")), (None, Some(3..5)));
    }
}
