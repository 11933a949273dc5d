//! A unified diff in the standard form, for callers that expect one that `patch` could read.

use crate::hunk::groups::{Run, groups};
use crate::lines::{count_breaks, count_lines, lines_on};
use crate::{Passage, changed_lines};

/// The hunks that `passages` make in `old`, with `context` unchanged lines around each change. The diff stops
/// with the line that takes it past `max_bytes` bytes.
pub fn git_diff(old: &str, passages: &[Passage], context: usize, max_bytes: usize) -> String {
    let new = apply(old, passages);
    let mut diff = String::new();
    // The header gives the first line and the count. For an empty range it gives the line before.
    let header_range = |lines_before: u64, text: &str| {
        format!("{},{}", lines_before + u64::from(!text.is_empty()), count_lines(text))
    };
    for group in groups(old, &new, &changed_lines(old, &new), context) {
        let old_range = header_range(group.old_lines_before, &old[group.old.clone()]);
        let new_range = header_range(group.new_lines_before, &new[group.new.clone()]);
        diff += &format!("@@ -{old_range} +{new_range} @@\n");
        let signed_lines = |run| match run {
            Run::Unchanged(range) => [(" ", &old[range]), ("", "")],
            Run::Changed(block) => [("-", &old[block.old.clone()]), ("+", &new[block.new.clone()])],
        };
        for (sign, lines) in group.runs().flat_map(signed_lines) {
            for line in lines.split_inclusive('\n') {
                let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                diff.extend([sign, line, ending]);
                if diff.len() > max_bytes {
                    return diff;
                }
            }
        }
    }
    diff
}

/// The text with each passage's new side in place of its old one.
fn apply(old: &str, passages: &[Passage]) -> String {
    let (mut new, mut at, mut line) = (String::with_capacity(old.len()), 0, 1);
    for (first_line, _, before, after) in passages.iter().map(Passage::parts) {
        let skipped = (first_line - line) as usize;
        let start = skipped.checked_sub(1).map_or(at, |more| lines_on(old, at, more));
        new.extend([&old[at..start], after]);
        (at, line) = (start + before.len(), first_line + count_breaks(before) as u64);
    }
    new + &old[at..]
}
