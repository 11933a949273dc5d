//! Taking back one change of a file that has been changed again since.
//!
//! The functions return `None` for a conflict: a later change touched the same lines, or their place is uncertain.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::lines::{line_end, line_start};
use crate::{Document, Passage, Replacement, changed_lines, marker};

/// How many unchanged lines a passage has on each side of a change, unless the file ends there.
const CONTEXT: usize = 3;
/// Stands for the start or the end of a file in a list of lines. No real line is empty.
const EDGE: &str = "";

/// Takes the change from `old` to `new` out of `current`, which descends from `new`. This is a three-way merge.
///
/// It compares bytes, so restored lines come back exactly as they were, in any encoding.
pub fn revert_lines(old: &[u8], new: &[u8], current: &[u8]) -> Option<Vec<u8>> {
    let [old, new, current] = [old, new, current].map(bytes_as_text);
    let mut later_blocks = changed_lines(&new, &current).into_iter().peekable();
    // The end of the last later block that was passed, in `new` and in `current`.
    let (mut in_new, mut in_current) = (0, 0);
    let mut replacements = Vec::new();
    for block in changed_lines(&new, &old) {
        let lines = block.old;
        while let Some(later) =
            later_blocks.next_if(|later| later.old.end <= lines.start && later.old != lines)
        {
            (in_new, in_current) = (later.old.end, later.new.end);
        }
        let restored = &old[block.new];
        if let Some(later) = later_blocks.next_if(|later| later.old == lines) {
            // A later change may have put these very lines back.
            if current[later.new.clone()] != *restored {
                return None;
            }
            (in_new, in_current) = (later.old.end, later.new.end);
        } else if later_blocks.peek().is_some_and(|later| later.old.start < lines.end) {
            return None;
        } else {
            let start = lines.start - in_new + in_current;
            replacements.push(Replacement { range: start..start + lines.len(), text: restored.into() });
        }
    }
    if replacements.iter().any(|replacement| joins_lines(&current, replacement)) {
        return None;
    }
    Some(text_as_bytes(&Replacement::apply(&replacements, &current)))
}

/// Like [`revert_lines`], when only the passages of the change are known. Their lines are found by their context.
pub fn revert_passages(passages: &[Passage], current: &Document) -> Option<Vec<u8>> {
    let file = FileLines::new(current.text());
    let mut replacements = Vec::new();
    for passage in passages {
        let (_, first_line, old, new) = passage.parts();
        for block in changed_lines(old, new) {
            let changed = Place::of(new, block.new.clone(), first_line == 1);
            let restored = Place::of(old, block.old.clone(), first_line == 1);
            // The lines may be back as they were already, and a sure sign of that beats a likely sign of the change.
            let start = match file.find_exactly(&changed) {
                Some(start) => start,
                None if file.find_exactly(&restored).is_some() => continue,
                None => match file.find_nearly(&changed) {
                    Some(start) => start,
                    None if file.find_nearly(&restored).is_some() => continue,
                    None => return None,
                },
            };
            let old_lines = &old[block.old];
            if is_incomplete(old_lines) {
                return None;
            }
            let whole = Replacement { range: start..start + block.new.len(), text: old_lines.into() };
            if joins_lines(current.text(), &whole) {
                return None;
            }
            replacements.extend(Replacement::minimal(&new[block.new], old_lines, [start]));
        }
    }
    if passages.is_empty() { None } else { replaced(current, &replacements) }
}

/// Like [`revert_passages`], after a formatter has run. Each passage must stand once in the file, layout aside.
///
/// The formatter's work within the passages is lost, so the result is fit for a diff but must not be saved.
pub fn revert_reformatted(passages: &[Passage], current: &Document) -> Option<Vec<u8>> {
    let text = current.text();
    let (bare, offsets) = without_layout(text);
    let mut replacements = Vec::new();
    for passage in passages {
        let (_, _, old, new) = passage.parts();
        let (wanted, wanted_offsets) = without_layout(new);
        // Lines of mere layout at the two ends cannot be located, so they are left as they are now.
        let own = line_start(new, *wanted_offsets.first()?)..line_end(new, *wanted_offsets.last()?);
        let old = old.strip_prefix(&new[..own.start])?;
        let old = old.strip_suffix(&new[own.end..])?;

        let finder = Finder::new(&wanted);
        let first = finder.find(bare.as_bytes())?;
        let lines = line_start(text, offsets[first])..line_end(text, offsets[first + wanted.len() - 1]);
        let is_unique = finder.find(&bare.as_bytes()[first + 1..]).is_none();
        if !is_unique || without_layout(&text[lines.clone()]).0 != wanted || is_incomplete(old) {
            return None;
        }
        let whole = Replacement { range: lines.clone(), text: old.into() };
        if joins_lines(text, &whole) {
            return None;
        }
        replacements.extend(Replacement::minimal(&text[lines.clone()], old, [lines.start]));
    }
    if passages.is_empty() { None } else { replaced(current, &replacements) }
}

/// Gives each byte the character of the same number, so that any content can be compared as lines of text.
pub fn bytes_as_text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// The reverse of [`bytes_as_text`].
pub fn text_as_bytes(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

/// The document's bytes after the replacements, unless they overlap or are out of order.
fn replaced(document: &Document, replacements: &[Replacement<'_>]) -> Option<Vec<u8>> {
    if replacements.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
        return None;
    }
    let splices = document.splices(replacements).ok()?;
    Some(Vec::from_iter(splices.pieces(document.bytes())).concat())
}

/// A passage has no record of hidden secrets or of bytes that did not decode, so it cannot restore those.
fn is_incomplete(lines: &str) -> bool {
    lines.contains(char::REPLACEMENT_CHARACTER) || marker::look_alikes(lines, false).next().is_some()
}

/// The text without the characters that formatters add and remove. For each byte that is left, it also gives the offset
/// of its character in `text`.
fn without_layout(text: &str) -> (String, Vec<usize>) {
    let (mut bare, mut offsets) = (String::new(), Vec::new());
    for (offset, character) in text.char_indices() {
        if !character.is_whitespace() && !matches!(character, ',' | ';' | '"' | '\'' | '(' | ')') {
            bare.push(character);
            offsets.resize(bare.len(), offset);
        }
    }
    (bare, offsets)
}

/// Whether a replacement of whole lines would run two lines together, because a last line has no line break.
fn joins_lines(text: &str, Replacement { range, text: lines }: &Replacement<'_>) -> bool {
    let is_open = |lines: &str| !lines.is_empty() && !lines.ends_with('\n');
    is_open(lines) && range.end < text.len() || !lines.is_empty() && is_open(&text[..range.start])
}

/// Some lines of a passage, with their neighbours.
struct Place<'a> {
    /// The context above, the lines themselves, and the context below.
    lines: Vec<&'a str>,
    own: Range<usize>,
}

impl<'a> Place<'a> {
    fn of(passage: &'a str, range: Range<usize>, starts_file: bool) -> Self {
        let mut lines = Vec::from_iter(passage[..range.start].split_inclusive('\n').rev().take(CONTEXT));
        if lines.len() < CONTEXT && starts_file {
            lines.push(EDGE);
        }
        lines.reverse();
        let start = lines.len();
        lines.extend(passage[range.clone()].split_inclusive('\n'));
        let own = start..lines.len();
        lines.extend(passage[range.end..].split_inclusive('\n').chain([EDGE]).take(CONTEXT));
        Self { lines, own }
    }
}

/// The lines of a file, between two [`EDGE`]s.
struct FileLines<'a> {
    lines: Vec<&'a str>,
    offsets: Vec<usize>,
    positions: HashMap<&'a str, Vec<usize>>,
}

impl<'a> FileLines<'a> {
    fn new(text: &'a str) -> Self {
        let lines = Vec::from_iter([EDGE].into_iter().chain(text.split_inclusive('\n')).chain([EDGE]));
        let mut offsets = Vec::new();
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        let mut offset = 0;
        for (position, line) in lines.iter().enumerate() {
            offsets.push(offset);
            offset += line.len();
            positions.entry(*line).or_default().push(position);
        }
        Self { lines, offsets, positions }
    }

    /// The offset of the place, if it stands once in the file with all of its context.
    fn find_exactly(&self, place: &Place<'_>) -> Option<usize> {
        self.offsets.get(self.only_match(&place.lines)? + place.own.start).copied()
    }

    /// The offset of the place, if its own lines stand once in the file and half of its context is near them.
    fn find_nearly(&self, Place { lines, own }: &Place<'_>) -> Option<usize> {
        // A gap has no lines of its own, so it is known by the two lines around it.
        let core = if own.is_empty() { own.start.checked_sub(1)?..own.end + 1 } else { own.clone() };
        let start = self.only_match(lines.get(core.clone())?)? + own.start - core.start;
        let end = start + own.len();
        let above = &self.lines[start.saturating_sub(2 * CONTEXT)..start];
        let below = &self.lines[end..self.lines.len().min(end + 2 * CONTEXT)];
        let (mut telling, mut found) = (0, 0);
        for (context, near) in [(&lines[..own.start], above), (&lines[own.end..], below)] {
            // Blank lines and closing brackets are everywhere, and prove nothing.
            for line in context.iter().filter(|line| **line == EDGE || line.contains(char::is_alphanumeric)) {
                telling += 1;
                found += usize::from(near.contains(line));
            }
        }
        (found > 0 && 2 * found >= telling).then_some(self.offsets[start])
    }

    /// The position of these lines, if they stand in the file exactly once.
    fn only_match(&self, wanted: &[&str]) -> Option<usize> {
        let positions = |line: &str| self.positions.get(line).map_or(&[][..], Vec::as_slice);
        let (index, rarest) = wanted.iter().enumerate().min_by_key(|(_, line)| positions(line).len())?;
        let starts = positions(rarest).iter().filter_map(|position| position.checked_sub(index));
        let mut matches = starts.filter(|&start| self.lines[start..].starts_with(wanted));
        let first = matches.next()?;
        if matches.next().is_some() { None } else { Some(first) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Encoding;

    fn both_ways(old: &str, new: &str, current: &str) -> [Option<String>; 2] {
        let document = Document::new(current.into(), Encoding::Utf8);
        let merged = revert_lines(old.as_bytes(), new.as_bytes(), current.as_bytes());
        [merged, revert_passages(&Passage::between(old, new), &document)]
            .map(|bytes| String::from_utf8(bytes?).ok())
    }

    #[test]
    fn a_change_to_other_lines_stays_and_one_to_the_same_lines_is_a_conflict() {
        for (old, new, current, expected) in [
            ("a\nb\nc\n", "a\nB\nc\n", "top\na\nB\nC\n", Some("top\na\nb\nC\n")),
            ("a\nb\nc\n", "a\nc\n", "a\nc\nd\n", Some("a\nb\nc\nd\n")),
            ("a\nc\n", "a\nb\nc\n", "A\nb\nc\n", Some("A\nc\n")),
            ("a\nb\nc\nd\n", "a\nB\nc\nd\n", "a\nb\nc\nD\n", Some("a\nb\nc\nD\n")),
            ("a\nb\nc\n", "a\nB\nc\n", "a\nB!\nc\n", None),
            ("a\nb\nc\n", "a\nc\n", "a\nother\nc\n", None),
            ("a\nb", "a\nb\n", "a\nb\nc\n", None),
        ] {
            let expected = expected.map(String::from);
            assert_eq!(both_ways(old, new, current), [expected.clone(), expected], "{current:?}");
        }
    }

    #[test]
    fn a_twin_of_the_changed_line_is_not_taken_for_it() {
        let file = |first: &str| {
            format!(
                "fn a() {{\n{first}\n}}\n\nfn b() {{\n1;\n2;\n3;\n4;\n5;\n6;\n7;\nup()\n}}\n\nfn c() {{\n"
            )
        };
        assert_eq!(both_ways(&file("down()"), &file("up()"), &file("mine()")), [None, None]);
    }

    #[test]
    fn a_result_is_always_the_later_change_alone() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut merged = [0, 0];
        for _ in 0..2000 {
            let count = random.usize(2..14);
            let first = random.usize(..count);
            let second = (first + random.usize(1..count)) % count;
            let ways = [random.usize(..3), random.usize(..3)];
            let text = |changed: &[usize]| -> String {
                let line = |at: usize| match changed.contains(&at).then(|| ways[usize::from(at == second)]) {
                    None => format!("line {at}\n"),
                    Some(0) => String::new(),
                    Some(1) => format!("changed {at}\n"),
                    Some(_) => format!("line {at}\nadded {at}\n"),
                };
                (0..count).map(line).collect()
            };
            for (way, result) in
                both_ways(&text(&[]), &text(&[first]), &text(&[first, second])).iter().enumerate()
            {
                assert!(result.is_some() || first.abs_diff(second) == 1, "{count} {first} {second} {ways:?}");
                assert!(result.as_ref().is_none_or(|result| *result == text(&[second])), "{result:?}");
                merged[way] += usize::from(result.is_some());
            }
        }
        assert!(merged.iter().all(|count| *count > 1500), "{merged:?}");
    }
}
