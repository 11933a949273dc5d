//! Cutting a large diff down to what a person would read: its first changes, and of a long line the parts that differ.

use std::ops::Range;

use super::CONTEXT;
use crate::diff::{common_prefix, outer_lines};
use crate::lines::{count_breaks, line_end, lines_back, lines_on};
use crate::{Block, Passage, changed_lines};

/// A longer line is clipped.
const MAX_LINE_LEN: usize = 2000;
/// The bytes of a clipped line that are kept on each side of a difference.
const MARGIN: usize = 100;
/// Stands for the part of a line that is left out.
const ELLIPSIS: &str = "…";
/// How much text must be equal on both sides for it to count as the same place.
const ANCHOR_LEN: usize = 128;

impl Passage {
    /// The same changes without the unchanged text between them, in about `room` bytes. Also says whether some
    /// changed lines, or parts of lines, had to be left out.
    pub fn abridge(passages: &[Self], room: usize) -> (Vec<Self>, bool) {
        let mut writer = Writer { room, ..Writer::default() };
        let all_fit = passages.iter().all(|passage| writer.add(passage));
        (writer.passages, writer.has_clipped || !all_fit)
    }
}

#[derive(Default)]
struct Writer {
    /// One for each group of changed lines.
    passages: Vec<Passage>,
    /// Whether a part of a line has been left out.
    has_clipped: bool,
    /// The two sides of the passage that is being written.
    old: String,
    new: String,
    room: usize,
}

impl Writer {
    /// Returns false if the size limit was reached.
    fn add(&mut self, passage: &Passage) -> bool {
        let (mut old_line, mut new_line, old, new) = passage.parts();
        // Each region is compared only when its turn comes, so what does not fit costs little.
        let regions = differing_regions(old, new, Unit::Lines);
        let mut blocks = regions.flat_map(|region| blocks_in(old, new, region)).peekable();
        let (mut old_counted, mut new_counted) = (0, 0);
        while let Some(mut block) = blocks.next() {
            let old_start = lines_back(old, block.old.start, CONTEXT);
            let new_start = block.new.start - (block.old.start - old_start);
            old_line += count_breaks(&old[old_counted..old_start]) as u64;
            new_line += count_breaks(&new[new_counted..new_start]) as u64;
            (old_counted, new_counted) = (old_start, new_start);

            let mut at = old_start;
            let fits = loop {
                self.push_unchanged(&old[at..block.old.start]);
                if !self.push_changed(&old[block.old.clone()], &new[block.new]) {
                    break false;
                }
                at = block.old.end;
                let reach = lines_on(old, at, 2 * CONTEXT - 1);
                match blocks.next_if(|next| next.old.start <= reach) {
                    Some(next) => block = next,
                    None => {
                        self.push_unchanged(&old[at..lines_on(old, at, CONTEXT - 1)]);
                        break true;
                    }
                }
            };
            let (old, new) = (std::mem::take(&mut self.old), std::mem::take(&mut self.new));
            if old != new {
                self.passages.push(Passage::from_parts(old_line, new_line, old, new));
            }
            if !fits {
                return false;
            }
        }
        true
    }

    fn push_unchanged(&mut self, lines: &str) {
        for line in lines.split_inclusive('\n') {
            if line.len() > MAX_LINE_LEN {
                let start = self.clipped(line, std::iter::once(0..MARGIN));
                self.push(&start, &start);
            } else {
                self.push(line, line);
            }
        }
    }

    /// Adds old and new lines in pairs, so that both sides are shown even if the size limit is reached. Returns false
    /// if it is.
    fn push_changed(&mut self, removed: &str, added: &str) -> bool {
        let mut removed = removed.split_inclusive('\n');
        let mut added = added.split_inclusive('\n');
        loop {
            let old = removed.next().unwrap_or_default();
            let new = added.next().unwrap_or_default();
            if old.is_empty() && new.is_empty() {
                return true;
            }
            if self.room == 0 {
                return false;
            }
            if old.len().max(new.len()) <= MAX_LINE_LEN {
                self.push(old, new);
                continue;
            }
            let most = 1 + self.room / MAX_LINE_LEN;
            let regions: Vec<_> = differing_regions(old, new, Unit::Characters).take(most).collect();
            let old = self.clipped(old, regions.iter().map(|region| region.old.clone()));
            let new = self.clipped(new, regions.iter().map(|region| region.new.clone()));
            self.push(&old, &new);
        }
    }

    fn push(&mut self, old: &str, new: &str) {
        self.old += old;
        self.new += new;
        self.room = self.room.saturating_sub(old.len() + new.len());
    }

    /// The start of each of these parts of a line, with a margin around it.
    fn clipped(&mut self, line: &str, parts: impl Iterator<Item = Range<usize>>) -> String {
        let text = line.strip_suffix('\n').unwrap_or(line);
        let (mut kept, mut at) = (String::new(), 0);
        for part in parts {
            let start = text.floor_char_boundary(part.start.saturating_sub(MARGIN)).max(at);
            let end =
                text.floor_char_boundary(part.end.min(part.start + MAX_LINE_LEN / 2) + MARGIN).max(start);
            self.push_ellipsis_if(start > at, &mut kept);
            kept += &text[start..end];
            at = end;
        }
        self.push_ellipsis_if(at < text.len(), &mut kept);
        kept + &line[text.len()..]
    }

    fn push_ellipsis_if(&mut self, is_cut: bool, line: &mut String) {
        if is_cut {
            *line += ELLIPSIS;
            self.has_clipped = true;
        }
    }
}

/// The unit at whose boundaries a region starts and ends.
#[derive(Clone, Copy)]
enum Unit {
    Lines,
    Characters,
}

/// The regions outside of which two texts are equal, in order.
///
/// A diff of millions of lines would take too much memory. So a large region is split at a place that both texts
/// have, and the equal ends of each half are trimmed, until the regions are small or have no such place.
fn differing_regions(old: &str, new: &str, unit: Unit) -> impl Iterator<Item = Block> {
    let small_enough = match unit {
        Unit::Lines => 16 << 10,
        Unit::Characters => 4 * MARGIN,
    };
    let mut ahead = vec![Block { old: 0..old.len(), new: 0..new.len() }];
    std::iter::from_fn(move || {
        loop {
            let whole = ahead.pop()?;
            let Some(differing) = trim(&old[whole.old.clone()], &new[whole.new.clone()], unit) else {
                continue;
            };
            let region = within(&whole, differing);
            let len = region.old.len();
            if len <= small_enough {
                return Some(region);
            }
            // The middle itself may have changed.
            let anchor_near = |at| find_anchor(&old[region.old.clone()], &new[region.new.clone()], at, unit);
            let Some((in_old, in_new)) = [len / 2, len / 3, len / 3 * 2].into_iter().find_map(anchor_near)
            else {
                return Some(region);
            };
            let (old_split, new_split) = (region.old.start + in_old, region.new.start + in_new);
            ahead.push(Block { old: old_split..region.old.end, new: new_split..region.new.end });
            ahead.push(Block { old: region.old.start..old_split, new: region.new.start..new_split });
        }
    })
}

/// The region that is left after removing the common prefix and suffix. `None` if the texts are equal.
fn trim(old: &str, new: &str, unit: Unit) -> Option<Block> {
    match unit {
        Unit::Lines => outer_lines(old, new),
        Unit::Characters if old == new => None,
        Unit::Characters => {
            let start = common_prefix(old, new);
            let equal_ends =
                old[start..].chars().rev().zip(new[start..].chars().rev()).take_while(|(a, b)| a == b);
            let end: usize = equal_ends.map(|(character, _)| character.len_utf8()).sum();
            Some(Block { old: start..old.len() - end, new: start..new.len() - end })
        }
    }
}

/// A place in `old` close to `near`, and a place in `new` at which the same text follows.
fn find_anchor(old: &str, new: &str, near: usize, unit: Unit) -> Option<(usize, usize)> {
    // For lines the anchor begins with the line break before the place, so that it is only found at a line's start.
    let (start, lead) = match unit {
        Unit::Lines => (line_end(old, near) - 1, 1),
        Unit::Characters => (old.floor_char_boundary(near), 0),
    };
    if start + ANCHOR_LEN > old.len() {
        return None;
    }
    let anchor = &old[start..old.floor_char_boundary(start + ANCHOR_LEN)];
    // In text that repeats itself, the right occurrence is likeliest at the same distance from the start or the end.
    let expected = [Some(start), new.len().checked_sub(old.len() - start)];
    let is_at = |at: &usize| new.get(*at..).is_some_and(|rest| rest.starts_with(anchor));
    let nearest = || {
        let from = new.floor_char_boundary(start);
        let after = new[from..].find(anchor).map(|at| from + at);
        let before = new[..new.floor_char_boundary(from + anchor.len())].rfind(anchor);
        after.into_iter().chain(before).min_by_key(|at| at.abs_diff(start))
    };
    let found = expected.into_iter().flatten().find(is_at).or_else(nearest)?;
    Some((start + lead, found + lead))
}

fn blocks_in(old: &str, new: &str, region: Block) -> impl Iterator<Item = Block> {
    let blocks = changed_lines(&old[region.old.clone()], &new[region.new.clone()]);
    blocks.into_iter().map(move |block| within(&region, block))
}

/// Turns offsets in a region into offsets in the whole texts.
fn within(region: &Block, block: Block) -> Block {
    let shifted = |range: Range<usize>, by: usize| range.start + by..range.end + by;
    Block { old: shifted(block.old, region.old.start), new: shifted(block.new, region.new.start) }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Abridged {
        passages: Vec<Passage>,
        is_cut: bool,
    }

    fn abridged(old: &str, new: &str, room: usize) -> Abridged {
        let (passages, is_cut) = Passage::abridge(&Passage::between(old, new), room);
        Abridged { passages, is_cut }
    }

    /// Puts each passage's new side in place of its old one.
    fn applied(old: &str, passages: &[Passage]) -> String {
        let (mut result, mut rest, mut line) = (String::new(), old, 1);
        for (old_start, new_start, removed, added) in passages.iter().map(Passage::parts) {
            let skipped = rest.split_inclusive('\n').take((old_start - line) as usize).map(str::len).sum();
            result += &rest[..skipped];
            assert_eq!(count_breaks(&result) as u64 + 1, new_start);
            rest = rest[skipped..].strip_prefix(removed).unwrap();
            result += added;
            line = old_start + count_breaks(removed) as u64;
        }
        result + rest
    }

    #[test]
    fn with_enough_room_the_passages_rebuild_the_new_text() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut line = move || ["a\n", "é\n", "\n", "b\n", "x"][random.usize(..5)];
        for round in 0..2000 {
            let old: Vec<_> = (0..round % 70).map(|_| line()).collect();
            let changed = old.iter().map(|kept| {
                if line() == "x" && line() != "x" { line().repeat(round % 3) } else { kept.to_string() }
            });
            let (new, old) = (changed.collect::<String>(), old.concat());
            let result = abridged(&old, &new, usize::MAX);
            assert_eq!((applied(&old, &result.passages), result.is_cut), (new, false));
        }
    }

    #[test]
    fn changes_far_apart_in_a_large_text_take_little_room() {
        let distinct: String = (0..30_000).map(|number| format!("é {number}\n")).collect();
        for body in [distinct, "the same\n".repeat(30_000)] {
            let old = format!("first\n{body}middle\n{body}last\n");
            let new = format!("1\n2\n{body}{body}end");
            let result = abridged(&old, &new, 1000);
            assert!(!result.is_cut && applied(&old, &result.passages) == new);
        }
    }

    #[test]
    fn a_long_line_keeps_each_place_that_differs() {
        let filler: String = (0..5000).map(|number| format!("é{number},")).collect();
        let old = format!("{filler}\n[{filler}one{filler}two{filler}]\n");
        let result = abridged(&old, &old.replace("one", "first").replace("two", "second"), 100_000);
        let [passage] = &result.passages[..] else { panic!("there is one changed line") };
        let (_, _, old, new) = passage.parts();
        assert_eq!(old.replace("one", "first").replace("two", "second"), new);
        assert!(result.is_cut && new.contains("first") && new.contains("second") && new.len() < 1000);
        assert_eq!((count_breaks(new), new.matches(ELLIPSIS).count()), (2, 4));
    }

    #[test]
    fn a_change_that_does_not_fit_keeps_the_start_of_both_sides() {
        let result = abridged(&"old\n".repeat(1000), &"new\n".repeat(2000), 80);
        let expected = (1, 1, &*"old\n".repeat(10), &*"new\n".repeat(10));
        assert_eq!((result.passages[0].parts(), result.is_cut), (expected, true));
    }
}
