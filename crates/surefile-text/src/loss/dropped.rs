//! Detecting a truncated rewrite: a long run of lines is missing, and nothing replaces it.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::shape::has_ellipsis;
use super::{LostLines, MAX_FINDINGS, Region, is_substantial, resembles};
use crate::lines::count_lines;

/// A shorter run is an ordinary deletion.
const MIN_DROPPED_LINES: usize = 50;
/// If both ends of a file change, this many other lines must stay for it to be the same file.
const MIN_KEPT_LINES: usize = 10;
/// How many lines at each edge of a run may be changed or cut off without counting as its replacement.
const EDGE: usize = 2;
/// Hosts use these words where they cut a reply short.
const CUT_WORDS: [&str; 4] = ["clipped", "elided", "omitted", "truncated"];

/// How often a line stands in the two texts, and where it last stands in the new one.
#[derive(Default)]
struct Occurrences {
    in_old: usize,
    in_new: usize,
    new_index: usize,
}

/// `region` is the part that differs between the whole texts `old` and `new`.
///
/// Lines that occur once on each side are landmarks, and each run between two of them is judged separately. That needs
/// no diff, and a block that only moves consists of landmarks.
pub(super) fn find(region: Region<'_>, old: &str, new: &str) -> Vec<LostLines> {
    if count_lines(region.old) < MIN_DROPPED_LINES {
        return Vec::new();
    }
    let old_lines = Vec::from_iter(region.old.lines().map(str::trim));
    let new_lines = Vec::from_iter(region.new.lines().map(str::trim));
    let mut counts = HashMap::<&str, Occurrences>::new();
    for line in &old_lines {
        counts.entry(line).or_default().in_old += 1;
    }
    for (index, line) in new_lines.iter().enumerate() {
        let count = counts.entry(line).or_default();
        count.in_new += 1;
        count.new_index = index;
    }
    let is_landmark =
        |line: &str| is_substantial(line) && (counts[line].in_old, counts[line].in_new) == (1, 1);
    let landmarks = Vec::from_iter((0..old_lines.len()).filter(|&at| is_landmark(old_lines[at])));
    let keeps_an_end = region.old.len() < old.len() || is_substantial(new) && old.starts_with(new);
    if !keeps_an_end && landmarks.len() < MIN_KEPT_LINES {
        return Vec::new();
    }

    let anywhere = LazyCell::new(|| HashSet::<&str>::from_iter(new.lines().map(str::trim)));
    let starts = [0].into_iter().chain(landmarks.iter().map(|at| at + 1));
    let ends = landmarks.iter().copied().chain([old_lines.len()]);
    let mut found = Vec::new();
    for (start, end) in starts.zip(ends).filter(|(start, end)| end - start >= MIN_DROPPED_LINES) {
        let run = &old_lines[start..end];
        let below = if start == 0 { 0 } else { counts[old_lines[start - 1]].new_index + 1 };
        let in_place = new_lines[below..].split(|line| is_landmark(line)).next().unwrap_or_default();
        let is_replaced = in_place.iter().enumerate().any(|(at, line)| {
            is_substantial(line)
                && counts[line].in_old == 0
                && !is_edge_of(run, line, at, in_place.len())
                && !marks_a_cut(line)
        });
        if is_replaced || run.len() < in_place.len() + MIN_DROPPED_LINES {
            continue;
        }
        // Common lines such as `return None` stand elsewhere by chance, so it is enough that most do not. Each counts
        // once, or the repeated fields of records would outweigh the lines that tell the records apart.
        let distinct = HashSet::<&str>::from_iter(run.iter().copied().filter(|line| is_substantial(line)));
        if 2 * distinct.difference(&anywhere).count() > distinct.len() {
            found.extend(LostLines::of(&run.join("\n"), region.old_start + start));
        }
        if found.len() == MAX_FINDINGS {
            break;
        }
    }
    found
}

/// Whether a new line only says that text is missing, as `…4021 tokens truncated…` does.
fn marks_a_cut(line: &str) -> bool {
    let is_set_apart = has_ellipsis(line) || line.contains(['[', '(', '<']);
    is_set_apart && CUT_WORDS.iter().any(|word| line.to_ascii_lowercase().contains(word))
}

/// Whether a new line, at `index` among `count`, is only the cut or changed form of a line at an edge of the run.
fn is_edge_of(run: &[&str], line: &str, index: usize, count: usize) -> bool {
    let from_end = count - index;
    let is_last_and_cut = from_end == 1 && run.get(index).is_some_and(|old| old.starts_with(line));
    is_last_and_cut
        || index < EDGE && resembles(run[index], line)
        || from_end <= EDGE && resembles(run[run.len() - from_end], line)
}
