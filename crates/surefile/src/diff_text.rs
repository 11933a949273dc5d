//! A diff in a reply. Its lines are never numbered as `read`'s are, since they do not count as seen.

use std::borrow::Borrow;
use std::ops::RangeInclusive;

use surefile_text::{Budget, Hunk, HunkLine, LineKind};

const LONGEST_DIFF: usize = 4000;
const LONGEST_LINE: usize = 300;
const MORE: &str = "[more changes follow]\n";

/// The hunks as a unified diff with up to `context` unchanged lines, as far as there is room.
pub(crate) fn render(
    hunks: impl IntoIterator<Item = impl Borrow<Hunk>>,
    context: usize,
    room: Budget,
) -> String {
    let mut left = room.at_most(LONGEST_DIFF).less(MORE);
    let mut text = String::new();
    for hunk in hunks {
        let Hunk { lines, new_start, .. } = hunk.borrow();
        let (mut number, mut in_run) = (*new_start, false);
        for (index, line) in lines.iter().enumerate() {
            let near = &lines[index.saturating_sub(context)..lines.len().min(index + context + 1)];
            let is_shown = near.iter().any(|line| line.kind != LineKind::Unchanged);
            if is_shown {
                let header = if in_run { String::new() } else { format!("@@ line {number}\n") };
                let row = header + &row(line);
                if !left.take(&row) {
                    return if room.fits(MORE) { text + MORE } else { text };
                }
                text += &row;
            }
            in_run = is_shown;
            number += u64::from(line.new_number.is_some());
        }
    }
    text
}

/// The lines of the new text from the first change to the last, with the neighbours of a deletion.
pub(crate) fn lines_to_read(hunks: &[Hunk]) -> Option<RangeInclusive<u64>> {
    let mut span: Option<RangeInclusive<u64>> = None;
    let mut add = |number: u64| span = Some(span.as_ref().map_or(number, |span| *span.start())..=number);
    for hunk in hunks {
        let runs: Vec<_> = hunk
            .lines
            .chunk_by(|a, b| (a.kind == LineKind::Unchanged) == (b.kind == LineKind::Unchanged))
            .collect();
        for (index, run) in runs.iter().enumerate().filter(|(_, run)| run[0].kind != LineKind::Unchanged) {
            if run.iter().any(|line| line.kind == LineKind::Added) {
                run.iter().filter_map(|line| line.new_number).for_each(&mut add);
            } else {
                let above = index.checked_sub(1).and_then(|index| runs[index].last());
                let below = runs.get(index + 1).and_then(|run| run.first());
                above.into_iter().chain(below).filter_map(|line| line.new_number).for_each(&mut add);
            }
        }
    }
    // A file that was emptied has no line to name, but must still be read.
    span.or((!hunks.is_empty()).then_some(1..=1))
}

fn row(line: &HunkLine) -> String {
    let sign = match line.kind {
        LineKind::Unchanged => ' ',
        LineKind::Removed => '-',
        LineKind::Added => '+',
    };
    let text = line.text.strip_suffix('\n').unwrap_or(&line.text);
    if text.len() <= LONGEST_LINE {
        return format!("{sign}{text}\n");
    }
    let start = text.floor_char_boundary(
        line.changed_words.first().map_or(0, |word| word.start.saturating_sub(LONGEST_LINE / 3)),
    );
    let end = text.floor_char_boundary(start + LONGEST_LINE);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    format!("{sign}{}{}{}\n", cut(start > 0), &text[start..end], cut(end < text.len()))
}
