//! A diff for a reply. Its lines are never numbered as `read`'s are, since they do not count as seen.

use std::ops::RangeInclusive;

use crate::diff::common_prefix;
use crate::hunk::groups::{Run, groups};
use crate::lines::count_lines;
use crate::{Block, Budget};

const MAX_LINE_LEN: usize = 300;

/// Two texts and their changed lines. Only what fits a budget is ever written out.
#[derive(Clone, Copy, Debug)]
pub struct Unified<'a> {
    /// The old text.
    pub old: &'a str,
    /// The new text.
    pub new: &'a str,
    /// From [`changed_lines`](crate::changed_lines).
    pub blocks: &'a [Block],
    /// The number of the new text's first line.
    pub first_line: u64,
}

impl Unified<'_> {
    /// Appends the diff, with up to `context` unchanged lines around each change, and says whether all of it fitted.
    pub fn write(self, out: &mut String, context: usize, room: &mut Budget) -> bool {
        let mut push = |row: String| room.take(&row).then(|| *out += &row).is_some();
        groups(self.old, self.new, self.blocks, context).all(|group| {
            push(format!("@@ line {}\n", self.first_line + group.new_lines_before))
                && group.runs().all(|run| match run {
                    Run::Unchanged(range) => rows(' ', &self.old[range], "").all(&mut push),
                    Run::Changed(Block { old, new }) => {
                        let (removed, added) = (&self.old[old.clone()], &self.new[new.clone()]);
                        rows('-', removed, added).chain(rows('+', added, removed)).all(&mut push)
                    }
                })
        })
    }

    /// The new text's lines from the first change to the last, with the neighbours of a deletion.
    pub fn span(self) -> Option<RangeInclusive<u64>> {
        let (first, last) = self.blocks.first().zip(self.blocks.last())?;
        let start = count_lines(&self.new[..first.new.start]) + usize::from(!first.new.is_empty());
        let end = count_lines(&self.new[..last.new.end])
            + usize::from(last.new.is_empty() && last.new.end < self.new.len());
        Some(start.max(1) as u64..=end.max(1) as u64)
    }
}

/// The rows for some lines. A long line is cut to the part where it first differs from its counterpart in `others`.
fn rows<'a>(sign: char, lines: &'a str, others: &'a str) -> impl Iterator<Item = String> {
    let others = others.split_inclusive('\n').chain(std::iter::repeat(""));
    lines.split_inclusive('\n').zip(others).map(move |(line, other)| {
        let text = line.strip_suffix('\n').unwrap_or(line);
        let start = if text.len() > MAX_LINE_LEN {
            common_prefix(text, other).saturating_sub(MAX_LINE_LEN / 3)
        } else {
            0
        };
        let (start, end) = (text.floor_char_boundary(start), text.floor_char_boundary(start + MAX_LINE_LEN));
        let cut = |is_cut| if is_cut { "…" } else { "" };
        let note = if text == line && other.ends_with('\n') { "\\ no final newline\n" } else { "" };
        format!("{sign}{}{}{}\n{note}", cut(start > 0), &text[start..end], cut(end < text.len()))
    })
}
