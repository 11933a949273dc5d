//! What differs between two texts, by lines and by words.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::algorithms::IdentifyDistinct;
use similar::{Algorithm, DiffTag};

use crate::lines::{count_breaks, is_line_start, line_end, line_start};

/// After this long a diff returns a coarser result, which is still correct.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
/// Beyond this many lines, or bytes of words, comparing would take too much memory.
const MAX_LINES: usize = 1 << 20;
const MAX_WORD_DIFF_LEN: usize = 1 << 20;
/// Comparing blocks of this many bytes compiles to vector instructions.
const COMPARED_AT_ONCE: usize = 32;

/// A range of the old text, and the range of the new text that replaces it. Both are byte offsets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// What was removed.
    pub old: Range<usize>,
    /// What was added.
    pub new: Range<usize>,
}

/// The runs of whole lines that differ.
pub fn changed_lines(old: &str, new: &str) -> Vec<Block> {
    lines_until(old, new, |text| text.split_inclusive('\n').collect(), deadline())
}

/// The runs of items that differ, by their indices. After a second it settles for a coarser answer.
pub fn changed_runs<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<Block> {
    changed_items(old, new, deadline())
}

/// The smallest differences: lines first, then words within those, then characters at the words' ends.
pub(crate) fn changed_text(old: &str, new: &str) -> Vec<Block> {
    let deadline = deadline();
    let words = lines_until(old, new, split_lines_with_blanks, deadline)
        .into_iter()
        .flat_map(|lines| changed_words(old, new, lines, deadline));
    words.map(|block| trimmed(old, new, block)).collect()
}

/// The lines from the first difference to the last, or `None` for equal texts.
pub(crate) fn outer_lines(old: &str, new: &str) -> Option<Block> {
    if old == new {
        return None;
    }
    let start = line_start(old, common_prefix(old, new));
    let suffix = common_suffix(&old[start..], &new[start..]);
    let (old_end, new_end) = (old.len() - suffix, new.len() - suffix);
    let at_line_starts = is_line_start(old, old_end) && is_line_start(new, new_end);
    let rest_of_line = if at_line_starts { 0 } else { line_end(old, old_end) - old_end };
    Some(Block { old: start..old_end + rest_of_line, new: start..new_end + rest_of_line })
}

fn lines_until(old: &str, new: &str, split: fn(&str) -> Vec<&str>, deadline: Instant) -> Vec<Block> {
    match outer_lines(old, new) {
        None => Vec::new(),
        Some(outer)
            if count_breaks(&old[outer.old.clone()]) + count_breaks(&new[outer.new.clone()]) > MAX_LINES =>
        {
            vec![outer]
        }
        Some(outer) => compare(old, new, outer, split, deadline),
    }
}

/// The words that differ within a block.
pub(crate) fn changed_words(old: &str, new: &str, block: Block, deadline: Instant) -> Vec<Block> {
    if block.old.len() + block.new.len() > MAX_WORD_DIFF_LEN {
        return vec![block];
    }
    compare(old, new, block, split_words, deadline)
}

fn compare<'a>(
    old: &'a str,
    new: &'a str,
    within: Block,
    split: impl Fn(&'a str) -> Vec<&'a str>,
    deadline: Instant,
) -> Vec<Block> {
    if within.old.is_empty() || within.new.is_empty() {
        return vec![within];
    }
    let (old_parts, new_parts) = (split(&old[within.old.clone()]), split(&new[within.new.clone()]));
    // For each side, the number of parts consumed so far and the offset at which they end.
    let (mut in_old, mut in_new) = ((0, within.old.start), (0, within.new.start));
    let offset = |parts: &[&str], (passed, at): &mut (usize, usize), index: usize| {
        *at += parts[*passed..index].iter().map(|part| part.len()).sum::<usize>();
        *passed = index;
        *at
    };
    let in_offsets = |block: Block| Block {
        old: offset(&old_parts, &mut in_old, block.old.start)..offset(&old_parts, &mut in_old, block.old.end),
        new: offset(&new_parts, &mut in_new, block.new.start)..offset(&new_parts, &mut in_new, block.new.end),
    };
    changed_items(&old_parts, &new_parts, deadline).into_iter().map(in_offsets).collect()
}

/// The runs of items that differ, by their indices. Items that are unique on both sides are paired first, so that
/// a blank line or a brace cannot draw the diff away from a line that did not change.
pub(crate) fn changed_items<T: Eq + Hash>(old: &[T], new: &[T], deadline: Instant) -> Vec<Block> {
    // Most edits change one word in one line. Setting up the general algorithm would take longer than the rest of such
    // an edit.
    let mut differing = (0..old.len().min(new.len())).filter(|&at| old[at] != new[at]);
    if let (true, Some(at), None) = (old.len() == new.len(), differing.next(), differing.next()) {
        return vec![Block { old: at..at + 1, new: at..at + 1 }];
    }
    // Equal items get equal numbers. Those are quicker to compare, and the algorithm is compiled for only one type.
    changed_numbers(&IdentifyDistinct::new(old, 0..old.len(), new, 0..new.len()), deadline)
}

fn changed_numbers(numbers: &IdentifyDistinct<u32>, deadline: Instant) -> Vec<Block> {
    let operations = similar::capture_diff_deadline(
        Algorithm::Patience,
        numbers.old_lookup(),
        numbers.old_range(),
        numbers.new_lookup(),
        numbers.new_range(),
        Some(deadline),
    );
    let mut blocks: Vec<Block> = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for operation in operations {
        let (old, new) =
            (old_at..old_at + operation.old_range().len(), new_at..new_at + operation.new_range().len());
        (old_at, new_at) = (old.end, new.end);
        match blocks.last_mut() {
            _ if operation.tag() == DiffTag::Equal => {}
            Some(last) if last.old.end == old.start => (last.old.end, last.new.end) = (old.end, new.end),
            _ => blocks.push(Block { old, new }),
        }
    }
    blocks
}

/// When a diff that starts now should give up.
pub(crate) fn deadline() -> Instant {
    Instant::now() + DIFF_TIMEOUT
}

/// Splits into lines, each with the empty lines after it. A lone empty line could be paired at the expense of a line
/// with text.
fn split_lines_with_blanks(mut text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    while !text.is_empty() {
        let rest = text[line_end(text, 0)..].trim_start_matches('\n');
        lines.push(&text[..text.len() - rest.len()]);
        text = rest;
    }
    lines
}

/// Runs of ASCII letters and digits, and every other character by itself.
fn split_words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let (word, rest) = text.split_at(run.max(first.len_utf8()));
        words.push(word);
        text = rest;
    }
    words
}

fn trimmed(old: &str, new: &str, Block { old: from, new: to }: Block) -> Block {
    let prefix = common_prefix(&old[from.clone()], &new[to.clone()]);
    let suffix = common_suffix(&old[from.start + prefix..from.end], &new[to.start + prefix..to.end]);
    Block { old: from.start + prefix..from.end - suffix, new: to.start + prefix..to.end - suffix }
}

pub(crate) fn common_prefix(a: &str, b: &str) -> usize {
    let [own, other] = [a, b].map(|text| text.as_bytes().as_chunks::<COMPARED_AT_ONCE>().0);
    let at = COMPARED_AT_ONCE * own.iter().zip(other).take_while(|(a, b)| a == b).count();
    let rest = a.as_bytes()[at..].iter().zip(&b.as_bytes()[at..]);
    a.floor_char_boundary(at + rest.take_while(|(a, b)| a == b).count())
}

pub(crate) fn common_suffix(a: &str, b: &str) -> usize {
    let [own, other] = [a, b].map(|text| text.as_bytes().as_rchunks::<COMPARED_AT_ONCE>().1.iter().rev());
    let len = COMPARED_AT_ONCE * own.zip(other).take_while(|(a, b)| a == b).count();
    let rest = a.bytes().rev().skip(len).zip(b.bytes().rev().skip(len));
    a.len() - a.ceil_char_boundary(a.len() - len - rest.take_while(|(a, b)| a == b).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts<'a>(old: &'a str, new: &'a str, blocks: Vec<Block>) -> Vec<(&'a str, &'a str)> {
        blocks.into_iter().map(|block| (&old[block.old], &new[block.new])).collect()
    }

    #[test]
    fn only_what_differs_is_reported() {
        let (old, new) = ("keep\nport 80 é host a\nend", "keep\nport 81 é host b\nend\n");
        assert_eq!(parts(old, new, changed_text(old, new)), [("0", "1"), ("a", "b"), ("", "\n")]);
        assert_eq!(parts("a\nb\nc\n", "a\nc\n", changed_lines("a\nb\nc\n", "a\nc\n")), [("b\n", "")]);
    }

    #[test]
    fn the_blocks_turn_the_old_text_into_the_new() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut text =
            || (0..random.usize(..14)).map(|_| ["a", "bc", "é", "è", " ", "\n"][random.usize(..6)]).collect();
        for _ in 0..3000 {
            let (old, new): (String, String) = (text(), text());
            for blocks in [changed_lines(&old, &new), changed_text(&old, &new)] {
                let mut rebuilt = old.clone();
                blocks.into_iter().rev().for_each(|block| rebuilt.replace_range(block.old, &new[block.new]));
                assert_eq!(rebuilt, new, "from {old:?}");
            }
        }
    }
}
