//! Detecting a rewrite that was made from an old copy of the file, and so reverts the latest change.

use std::collections::HashMap;
use std::ops::Range;

use super::{Loss, LostLines, MAX_FINDINGS, is_substantial, resembles};
use crate::lines::{count_breaks, count_lines, line_end, line_start};
use crate::{Block, changed_lines};

/// Comparing every line of one block with every line of another would take quadratic time.
const MAX_COMPARED: usize = 20;

/// The latest change led from `previous` to `old`, and `new` is to replace `old`.
///
/// A rewrite from an old copy leaves no part of that change standing, and has most parts exactly as they were before.
/// A rewrite that only reverts the change is a deliberate undo.
pub(super) fn find(previous: &str, old: &str, new: &str) -> Vec<Loss> {
    // Whether the last line has a line break says nothing about which copy was used.
    let [previous, old, new] = [previous, old, new].map(|text| format!("{}\n", text.trim_end()));
    if previous == new || !is_substantial(&previous) {
        return Vec::new();
    }
    let mut latest = changed_lines(&previous, &old);
    latest.retain(|part| {
        !previous[part.old.clone()].trim().is_empty() || !old[part.new.clone()].trim().is_empty()
    });
    let rewritten = changed_lines(&old, &new);
    let is_standing = |part: &Block| near(&rewritten, &with_filler(&old, part.new.clone())).next().is_none();
    if latest.is_empty() || latest.iter().any(is_standing) {
        return Vec::new();
    }

    let since_previous = changed_lines(&previous, &new);
    // Text that shares less than a third of the old version's lines is no copy of it.
    let changed: usize = since_previous.iter().map(|block| count_lines(&previous[block.old.clone()])).sum();
    if 3 * changed > 2 * count_lines(&previous) {
        return Vec::new();
    }
    let (in_previous, in_old, in_new) = (line_counts(&previous), line_counts(&old), line_counts(&new));
    let moves_back = |line: &str| {
        let [before, now, after] = [&in_previous, &in_old, &in_new].map(|counts| counts.get(line).copied());
        !is_substantial(line) || before == now || before.cmp(&now) == after.cmp(&now)
    };
    let is_taken_back = |part: &&Block| {
        // Where the change only added lines, similar lines there now are a further edit of them. Dissimilar lines come
        // from
        // someone who added to the same list without knowing of them.
        let is_as_before = if part.old.is_empty() {
            near(&since_previous, &with_filler(&previous, part.old.clone())).all(|other| {
                count_lines(&new[other.new.clone()]) <= count_lines(&previous[other.old.clone()])
                    || other.old.is_empty()
                        && !has_like_lines(&old[part.new.clone()], &new[other.new.clone()])
            })
        } else {
            near(&since_previous, &part.old)
                .all(|other| other.old.end <= part.old.start || part.old.end <= other.old.start)
        };
        is_as_before
            && previous[part.old.clone()].lines().chain(old[part.new.clone()].lines()).all(moves_back)
    };
    let taken_back = Vec::from_iter(latest.iter().filter(is_taken_back));
    if 2 * taken_back.len() < latest.len() {
        return Vec::new();
    }
    let describe = |part: &Block| Loss::Reverted {
        made: LostLines::of(&old[part.new.clone()], count_breaks(&old[..part.new.start]) + 1),
        restored: LostLines::of(&previous[part.old.clone()], 1).map(|lines| lines.first_text),
    };
    taken_back.into_iter().take(MAX_FINDINGS).map(describe).collect()
}

/// Whether one of the first lines of `new` is the changed form of one of the first lines of `old`.
fn has_like_lines(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| {
        Vec::from_iter(text.lines().map(str::trim).filter(|line| is_substantial(line)).take(MAX_COMPARED))
    });
    old.iter().any(|old| new.iter().any(|new| resembles(old, new)))
}

/// The blocks whose old lines overlap or touch a range.
fn near<'a>(blocks: &'a [Block], range: &Range<usize>) -> impl Iterator<Item = &'a Block> {
    let end = range.end;
    let first = blocks.partition_point(|block| block.old.end < range.start);
    blocks[first..].iter().take_while(move |block| block.old.start <= end)
}

/// Whole lines, with the few blank lines and braces around them, among which a diff may place a change anywhere.
fn with_filler(text: &str, mut lines: Range<usize>) -> Range<usize> {
    for _ in 0..4 {
        let above = line_start(text, lines.start.saturating_sub(1));
        if !is_substantial(&text[above..lines.start]) {
            lines.start = above;
        }
        let below = line_end(text, lines.end);
        if !is_substantial(&text[lines.end..below]) {
            lines.end = below;
        }
    }
    lines
}

fn line_counts(text: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    text.lines().for_each(|line| *counts.entry(line).or_default() += 1);
    counts
}
