//! A diff for a reply. Its lines are never numbered as `read`'s are, since they do not count as seen.

use std::ops::RangeInclusive;

use crate::diff::common_prefix;
use crate::lines::{count_breaks, count_lines, lines_back, lines_on};
use crate::{Block, Budget};

const LONGEST_LINE: usize = 300;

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
        let (mut number, mut counted) = (self.first_line, 0);
        for group in
            self.blocks.chunk_by(|a, b| count_breaks(&self.old[a.old.end..b.old.start]) <= 2 * context)
        {
            let mut at = lines_back(self.old, group[0].old.start, context);
            let in_new = group[0].new.start - (group[0].old.start - at);
            number += count_breaks(&self.new[std::mem::replace(&mut counted, in_new)..in_new]) as u64;
            if !push(format!("@@ line {number}\n")) {
                return false;
            }
            for Block { old, new } in group {
                let (removed, added) = (&self.old[old.clone()], &self.new[new.clone()]);
                let changed = rows('-', removed, added).chain(rows('+', added, removed));
                if !rows(' ', &self.old[at..old.start], "").chain(changed).all(&mut push) {
                    return false;
                }
                at = old.end;
            }
            let end = context.checked_sub(1).map_or(at, |more| lines_on(self.old, at, more));
            if !rows(' ', &self.old[at..end], "").all(&mut push) {
                return false;
            }
        }
        true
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

/// A long line is shown where it first differs from its counterpart among `others`.
fn rows<'a>(sign: char, lines: &'a str, others: &'a str) -> impl Iterator<Item = String> {
    let others = others.split_inclusive('\n').chain(std::iter::repeat(""));
    lines.split_inclusive('\n').zip(others).map(move |(line, other)| {
        let text = line.strip_suffix('\n').unwrap_or(line);
        let start = if text.len() > LONGEST_LINE {
            common_prefix(text, other).saturating_sub(LONGEST_LINE / 3)
        } else {
            0
        };
        let (start, end) = (text.floor_char_boundary(start), text.floor_char_boundary(start + LONGEST_LINE));
        let cut = |is_cut| if is_cut { "…" } else { "" };
        let note = if text == line && other.ends_with('\n') { "\\ no final newline\n" } else { "" };
        format!("{sign}{}{}{}\n{note}", cut(start > 0), &text[start..end], cut(end < text.len()))
    })
}
