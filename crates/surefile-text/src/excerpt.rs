//! A few numbered lines around places of interest.

use std::fmt::Write;
use std::ops::Range;

use crate::Budget;
use crate::lines::{count_breaks, line_end, line_start, lines_back, lines_on};

/// Bytes of a long line that are shown on each side of a place.
const MARGIN: usize = 200;
const CUT: char = '…';

/// Numbered lines, and exactly which text they show.
#[derive(Debug, Default)]
pub struct Excerpt {
    /// Each line as its number, a tab, its text and an LF. An ellipsis marks where a long line was cut.
    pub numbered: String,
    /// The ranges of the text that are shown, in order.
    pub shown: Vec<Range<usize>>,
    /// Whether everything that was requested fitted.
    pub complete: bool,
}

impl Excerpt {
    /// Shows each place, with `context` lines above and below, as far as `max_lines` and the budget allow.
    /// The places must be in order of their starts.
    pub fn around(
        text: &str,
        places: impl IntoIterator<Item = Range<usize>>,
        context: usize,
        max_lines: usize,
        mut budget: Budget,
    ) -> Self {
        let (rows, complete) = rows(text, places, context, max_lines);
        let mut excerpt = Self { complete, ..Self::default() };
        let (mut number, mut counted) = (1, 0);
        for row in rows {
            number += count_breaks(&text[counted..row.start]);
            counted = row.start;
            let start = excerpt.numbered.len();
            let content = &text[row.clone()];
            let _ = write!(excerpt.numbered, "{number}\t");
            excerpt.numbered.extend((!crate::lines::is_line_start(text, row.start)).then_some(CUT));
            excerpt.numbered.push_str(content.strip_suffix('\n').unwrap_or(content));
            excerpt.numbered.extend((!content.ends_with('\n') && row.end < text.len()).then_some(CUT));
            excerpt.numbered.push('\n');
            if !budget.take(&excerpt.numbered[start..]) {
                excerpt.numbered.truncate(start);
                excerpt.complete = false;
                break;
            }
            excerpt.shown.push(row);
        }
        excerpt
    }

    /// Shows changes briefly. Only the start and end of a long change are shown, since the agent wrote it.
    pub fn of_changes(text: &str, changes: impl IntoIterator<Item = Range<usize>>, budget: Budget) -> Self {
        const CONTEXT: usize = 2;
        let mut changes = changes.into_iter().peekable();
        let runs = std::iter::from_fn(|| {
            let mut run = changes.next()?;
            let is_close = |run: &Range<usize>, next: &Range<usize>| {
                text.get(run.end..next.start).is_none_or(|gap| gap.len() <= MARGIN && count_breaks(gap) <= 1)
            };
            while let Some(next) = changes.next_if(|next| is_close(&run, next)) {
                run.end = run.end.max(next.end);
            }
            Some(text.floor_char_boundary(run.start)..text.ceil_char_boundary(run.end))
        });
        let ends =
            runs.flat_map(|run| match run.len() > 4 * MARGIN || count_breaks(&text[run.clone()]) > 8 {
                true => [run.start..run.start, text.floor_char_boundary(run.end - 1)..run.end],
                false => [run.clone(), run],
            });
        Self::around(text, ends, CONTEXT, 30, budget)
    }
}

/// The part of each line to show, and whether all requested lines are included.
fn rows(
    text: &str,
    places: impl IntoIterator<Item = Range<usize>>,
    context: usize,
    max_lines: usize,
) -> (Vec<Range<usize>>, bool) {
    let mut rows: Vec<Range<usize>> = Vec::new();
    // The previous place's line. Reusing it avoids searching a very long line again for each place on it.
    let mut known = 0..0;
    for place in places {
        let last = place.end.saturating_sub(1).max(place.start);
        let is_known = known.contains(&place.start) && known.contains(&last);
        let (mut at, end) = match is_known {
            true => (known.start, known.end),
            false => (lines_back(text, place.start, context), lines_on(text, last, context)),
        };
        let first_line = if is_known { known.start } else { line_start(text, place.start) };
        while at < end {
            let line = at..if is_known { end } else { line_end(text, at) };
            if line.contains(&last) {
                known = line.clone();
            }
            let touched = line.start >= first_line && line.start <= last;
            let (from, to) = match touched {
                true => (place.start.saturating_sub(MARGIN), place.end + MARGIN),
                false => (line.start, line.start + MARGIN),
            };
            // Nothing is saved by hiding a few characters.
            let from = if from < line.start + 16 { line.start } else { text.floor_char_boundary(from) };
            let to = if to + 16 > line.end { line.end } else { text.floor_char_boundary(to) };
            add_row(&mut rows, from..to, &line);
            if rows.len() > max_lines {
                rows.truncate(max_lines);
                return (rows, false);
            }
            at = line.end;
        }
        // Close places on one enormous line would otherwise grow a row without end.
        if rows.last().is_some_and(|row| row.len() > place.len() + max_lines * 2 * MARGIN) {
            return (rows, false);
        }
    }
    (rows, true)
}

/// Inserts a row in order, and merges it with the rows of the same line that it touches.
fn add_row(rows: &mut Vec<Range<usize>>, row: Range<usize>, line: &Range<usize>) {
    let first = rows.partition_point(|other| other.end < row.start || other.end <= line.start);
    let end = rows.partition_point(|other| other.start <= row.end && other.start < line.end);
    let joined =
        rows[first..end].iter().fold(row, |all, other| all.start.min(other.start)..all.end.max(other.end));
    rows.splice(first..end, [joined]);
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOM: Budget = Budget::new(10_000, 10_000);

    fn place(text: &str, needle: &str) -> Range<usize> {
        text.find(needle).map(|at| at..at + needle.len()).unwrap()
    }

    #[test]
    fn neighbouring_places_share_their_lines() {
        let text = "a\nb\nc\nd\ne\nf\ng\nh";
        let excerpt = Excerpt::around(text, ["b", "c\n", "h"].map(|needle| place(text, needle)), 1, 30, ROOM);
        assert_eq!(excerpt.numbered, "1\ta\n2\tb\n3\tc\n4\td\n7\tg\n8\th\n");
        assert!(excerpt.complete);
    }

    #[test]
    fn a_long_line_is_shown_around_the_place_only() {
        let text = format!("{0}HERE{0}\n", "é".repeat(500));
        let excerpt = Excerpt::around(&text, [place(&text, "HERE")], 1, 30, ROOM);
        assert_eq!(excerpt.numbered, format!("1\t…{0}HERE{0}…\n", "é".repeat(100)));
        assert_eq!((excerpt.shown.len(), excerpt.shown[0].clone()), (1, 800..1204));
    }

    #[test]
    fn what_does_not_fit_is_not_reported_as_shown() {
        let text = "one\ntwo\nthree\n";
        let excerpt = Excerpt::around(text, [place(text, text)], 0, 30, Budget::new(13, 100));
        assert_eq!(
            (excerpt.numbered.as_str(), excerpt.shown, excerpt.complete),
            ("1\tone\n2\ttwo\n", vec![0..4, 4..8], false)
        );
    }

    #[test]
    fn a_long_change_is_shown_by_its_ends() {
        let text: String = (1..=40).map(|n| format!("<{n}>\n")).collect();
        let change = place(&text, "<10>").start..place(&text, "<30>\n").end;
        let numbered = Excerpt::of_changes(&text, [change], ROOM).numbered;
        let numbers: Vec<_> = numbered.lines().map(|line| line.split('\t').next().unwrap()).collect();
        assert_eq!(numbers, ["8", "9", "10", "11", "12", "28", "29", "30", "31", "32"]);
    }
}
