//! Cutting a source file down to the statements around a change, so that only those need be parsed.
//!
//! What stays is the changed statements, the ones next to them, and the first and last lines of the blocks around them.
//! Only whole statements are left out, which are unchanged and whose brackets match. Statements are told apart by
//! layout, which can be wrong. So an error that shows with [`Detail::Statements`] proves nothing, and must be confirmed
//! with [`Detail::Definitions`] or in the whole file.

mod lines;
mod statements;

use std::ops::Range;

use self::lines::{Line, Lines};
use self::statements::{CodeLine, Cutter};
use crate::Language;

/// A run of lines that differs: its bytes in the old text, and in the new.
type Change = (Range<usize>, Range<usize>);

/// How finely a text is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Statements are left out of every block.
    Statements,
    /// Only whole definitions at the top level are left out, and one more stays on each side. No cut is then near enough
    /// to the change to affect it.
    Definitions,
}

/// A text before and after a change, without the parts that the change has no bearing on. Those become blank lines, so
/// that every line keeps its number.
pub struct Excerpt<'a> {
    old: &'a str,
    new: &'a str,
    changes: &'a [Change],
    /// Ranges of `new`, in order.
    left_out: Vec<Range<usize>>,
}

impl<'a> Excerpt<'a> {
    /// `changes` are the runs of lines that differ, in order, each as its bytes in `old` and in `new`.
    ///
    /// `None` if the whole texts must be parsed: for a language that is not made of statements, if a bracket, string or
    /// comment is not closed, or if the change touches an `#if` or makes other lines part of a string or comment.
    pub fn around(
        language: Language,
        old: &'a str,
        new: &'a str,
        changes: &'a [Change],
        detail: Detail,
    ) -> Option<Self> {
        let has_statements =
            matches!(language, Language::Go | Language::Java | Language::Python | Language::Rust);
        if !(has_statements || language.is_c_family() || language.is_javascript_family()) {
            return None;
        }
        let changes_condition = |(in_old, in_new): &Change| {
            has_condition(&old[in_old.clone()]) || has_condition(&new[in_new.clone()])
        };
        if language.is_c_family() && changes.iter().any(changes_condition) {
            return None;
        }
        let mut splitter = Lines::from(language, new, 0);
        let mut lines = Vec::with_capacity(memchr::memchr_iter(b'\n', new.as_bytes()).count() + 1);
        lines.extend(&mut splitter);
        if !splitter.is_all_closed() {
            return None;
        }
        let old_lines = old_lines_if_alike(language, old, &lines, changes)?;

        let mut is_kept = vec![false; lines.len()];
        let mut code = Vec::with_capacity(lines.len());
        code.extend(lines.iter().enumerate().filter_map(|(index, line)| CodeLine::of(index, line, new)));
        for (_, in_new) in changes {
            let changed = overlapping(&lines, in_new);
            is_kept[changed.clone()].fill(true);
            let [first, end] =
                [changed.start, changed.end].map(|index| code.partition_point(|line| line.index < index));
            code[first..end].iter_mut().for_each(|line| line.is_changed = true);
            code.iter_mut()
                .take(end + 1)
                .skip(first.saturating_sub(1))
                .for_each(|line| line.is_needed = true);
        }
        let moves_blocks = changes.iter().any(|(in_old, in_new)| {
            closes_outer_bracket(&old_lines, in_old) || closes_outer_bracket(&lines, in_new)
        });
        Cutter { language, detail, moves_blocks, is_kept: &mut is_kept }.keep_block(&code, false, 0);

        let mut left_out: Vec<Range<usize>> = Vec::new();
        for (line, _) in lines.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
            match left_out.last_mut() {
                // A range may not span the place of a deletion, since it would not be one range in the old text.
                Some(last) if last.end == line.bytes.start && !is_start_of_change(changes, last.end) => {
                    last.end = line.bytes.end
                }
                _ => left_out.push(line.bytes.clone()),
            }
        }
        Some(Self { old, new, changes, left_out })
    }

    /// The excerpt of the text before the change.
    pub fn old_text(&self) -> String {
        let in_old = |range: &Range<usize>| {
            let before =
                self.changes[..self.changes.partition_point(|(_, new)| new.end <= range.start)].last();
            let start = before.map_or(range.start, |(old, new)| old.end + (range.start - new.end));
            start..start + range.len()
        };
        with_blank_lines(self.old, self.left_out.iter().map(in_old))
    }

    /// The excerpt of the text after the change.
    pub fn new_text(&self) -> String {
        with_blank_lines(self.new, self.left_out.iter().cloned())
    }
}

/// The old text's lines from the first change to the last. `None` unless the unchanged text is split into the same lines
/// as in the new text, which shows that the same parts of it are strings and comments.
fn old_lines_if_alike(
    language: Language,
    old: &str,
    new_lines: &[Line],
    changes: &[Change],
) -> Option<Vec<Line>> {
    let ((first, _), (last, _)) = changes.first().zip(changes.last())?;
    let start = new_lines[..new_lines.partition_point(|line| line.bytes.start <= first.start)].last();
    let from_start = Lines::from(language, old, start.map_or(0, |line| line.bytes.start));
    let mut old_lines = Vec::new();
    // From a line that starts in the same place after the last change, both texts are split alike.
    for line in from_start {
        let is_past_changes = line.bytes.start >= last.end;
        old_lines.push(line);
        if is_past_changes {
            break;
        }
    }
    let is_alike = changes.iter().enumerate().all(|(index, (in_old, in_new))| {
        let next = changes.get(index + 1);
        let (old_end, new_end) = next.map_or((usize::MAX, usize::MAX), |(old, new)| (old.start, new.start));
        let count = if next.is_some() { usize::MAX } else { 1 };
        starts(&old_lines, in_old.end..old_end)
            .take(count)
            .eq(starts(new_lines, in_new.end..new_end).take(count))
    });
    is_alike.then_some(old_lines)
}

/// Where lines start within a range, as offsets from the start of the range.
fn starts(lines: &[Line], within: Range<usize>) -> impl Iterator<Item = usize> {
    let first = lines.partition_point(|line| line.bytes.start < within.start);
    let starts = lines[first..].iter().map(|line| line.bytes.start);
    starts.take_while(move |&start| start < within.end).map(move |start| start - within.start)
}

/// The positions of the lines that overlap these bytes.
fn overlapping(lines: &[Line], bytes: &Range<usize>) -> Range<usize> {
    lines.partition_point(|line| line.bytes.end <= bytes.start)
        ..lines.partition_point(|line| line.bytes.start < bytes.end)
}

fn is_start_of_change(changes: &[Change], offset_in_new: usize) -> bool {
    changes.binary_search_by_key(&offset_in_new, |(_, new)| new.start).is_ok()
}

/// Whether these bytes close a bracket that was opened before them.
fn closes_outer_bracket(lines: &[Line], bytes: &Range<usize>) -> bool {
    let lines = &lines[overlapping(lines, bytes)];
    lines.iter().any(|line| line.least_depth < lines[0].depth_before)
}

/// Whether these lines of C have an `#if`, `#else`, `#endif` or the like.
fn has_condition(lines: &str) -> bool {
    let mut directives = lines.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    directives.any(|name| ["if", "el", "endif"].iter().any(|start| name.trim_start().starts_with(start)))
}

/// The text with only the line breaks of these ranges.
fn with_blank_lines(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> String {
    let (mut result, mut at) = (String::new(), 0);
    for range in ranges {
        result += &text[at..range.start];
        at = range.end;
        result += &"\n".repeat(memchr::memchr_iter(b'\n', text[range].as_bytes()).count());
    }
    result + &text[at..]
}
