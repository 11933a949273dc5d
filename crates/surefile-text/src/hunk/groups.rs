//! Grouping changed lines into hunks. Every form of diff is written from these groups.

use std::ops::Range;

use crate::Block;
use crate::lines::{count_breaks, lines_back, lines_on};

/// Changed blocks that are close enough to share their context, together with that context.
pub(crate) struct Group<'a> {
    /// Its range in the old text.
    pub(crate) old: Range<usize>,
    /// Its range in the new text.
    pub(crate) new: Range<usize>,
    /// How many lines come before it in the old text.
    pub(crate) old_lines_before: u64,
    /// How many lines come before it in the new text.
    pub(crate) new_lines_before: u64,
    blocks: &'a [Block],
}

/// A run of whole lines in a [`Group`].
pub(crate) enum Run<'a> {
    /// Context, as a range of the old text. It may be empty.
    Unchanged(Range<usize>),
    Changed(&'a Block),
}

/// Groups the blocks that differ between two texts, with up to `context` unchanged lines around each.
pub(crate) fn groups<'a>(
    old: &'a str,
    new: &'a str,
    blocks: &'a [Block],
    context: usize,
) -> impl Iterator<Item = Group<'a>> {
    let are_close = move |a: &Block, b: &Block| count_breaks(&old[a.old.end..b.old.start]) <= 2 * context;
    let mut lines_before_old = line_counter(old);
    let mut lines_before_new = line_counter(new);
    blocks.chunk_by(are_close).map(move |blocks| {
        let first = &blocks[0];
        let last = &blocks[blocks.len() - 1];
        let start = lines_back(old, first.old.start, context);
        let end = if context == 0 { last.old.end } else { lines_on(old, last.old.end, context - 1) };
        let new_start = first.new.start - (first.old.start - start);
        Group {
            old: start..end,
            new: new_start..last.new.end + (end - last.old.end),
            old_lines_before: lines_before_old(start),
            new_lines_before: lines_before_new(new_start),
            blocks,
        }
    })
}

impl<'a> Group<'a> {
    /// Its context and its changes, in order.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'a>> {
        let mut at = self.old.start;
        let below = self.blocks[self.blocks.len() - 1].old.end..self.old.end;
        let with_context_above = move |block: &'a Block| {
            let above = std::mem::replace(&mut at, block.old.end)..block.old.start;
            [Run::Unchanged(above), Run::Changed(block)]
        };
        self.blocks.iter().flat_map(with_context_above).chain([Run::Unchanged(below)])
    }
}

/// Returns a function that counts the line breaks before each of a rising series of offsets.
fn line_counter(text: &str) -> impl FnMut(usize) -> u64 {
    let mut counted = 0;
    let mut breaks = 0;
    move |offset| {
        breaks += count_breaks(&text[std::mem::replace(&mut counted, offset)..offset]) as u64;
        breaks
    }
}
