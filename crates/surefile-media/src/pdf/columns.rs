//! Reading order: finding the gutters between columns, and telling columns from the cells of a table.

use std::collections::BTreeMap;
use std::ops::Range;

use hayro::kurbo::Line;

use super::cells::Rule;
use super::glyphs::{Glyph, axis_of};
use super::rows::{self, Run};

/// The narrowest gutter, in ems.
const GUTTER: f64 = 0.6;
/// How many of the commonest left edges are tried as the start of a column.
const EDGES: usize = 12;
const MAX_COLUMN_DEPTH: usize = 24;

/// The page's text. What is written in the commonest direction comes first.
pub(super) fn text_of(glyphs: Vec<Glyph>, lines: &[Line]) -> String {
    let mut by_direction = BTreeMap::<i32, Vec<Glyph>>::new();
    glyphs.into_iter().for_each(|glyph| by_direction.entry(glyph.direction).or_default().push(glyph));
    let mut groups = Vec::from_iter(by_direction.into_values());
    groups.sort_by_key(|glyphs| std::cmp::Reverse(glyphs.len()));
    let mut text = String::new();
    for glyphs in groups {
        let mut runs = rows::runs(&glyphs);
        runs.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
        write(runs, &rules_across(glyphs[0].direction, lines), MAX_COLUMN_DEPTH, &mut text);
    }
    text
}

/// The lines that stand at right angles to a direction of writing, from left to right.
fn rules_across(direction: i32, lines: &[Line]) -> Vec<Rule> {
    let axis = axis_of(direction);
    let mut rules = Vec::new();
    for line in lines {
        let [(x, y), (end_x, end_y)] =
            [line.p0, line.p1].map(|end| (end.to_vec2().dot(axis), axis.cross(end.to_vec2())));
        if (x - end_x).abs() < 0.01 * (y - end_y).abs() {
            rules.push(Rule { x, top: y.min(end_y), bottom: y.max(end_y) });
        }
    }
    rules.sort_by(|a, b| a.x.total_cmp(&b.x));
    rules
}

/// Writes what is above a pair of columns, the left column, the right column, and what is below, each recursively.
fn write(mut runs: Vec<Run>, rules: &[Rule], depth: usize, text: &mut String) {
    let Some((edge, span)) = (depth > 0).then(|| tallest_columns(&runs)).flatten() else {
        return rows::write(runs, rules, text);
    };
    let below = runs.split_off(span.end);
    let (left, right) = runs.split_off(span.start).into_iter().partition(|run| run.right <= edge);
    [runs, left, right, below].into_iter().for_each(|part| write(part, rules, depth - 1, text));
}

/// Where the right column begins, and which of the runs, sorted by their baselines, are in either.
fn tallest_columns(runs: &[Run]) -> Option<(f64, Range<usize>)> {
    let em = median(runs.iter().map(|run| run.size))?;
    let mut starts = BTreeMap::<i64, usize>::new();
    runs.iter().for_each(|run| *starts.entry((run.left / (0.25 * em)).floor() as i64).or_default() += 1);
    let mut starts = Vec::from_iter(starts.into_iter().filter(|&(_, count)| count >= 2));
    starts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));

    let mut found = Vec::new();
    for edge in starts.into_iter().take(EDGES).map(|(step, _)| (step as f64 - 0.5) * 0.25 * em) {
        let crosses = |run: &Run| run.left < edge && run.right > edge - (GUTTER - 0.375) * em;
        let mut start = 0;
        for clear in runs.split(crosses) {
            found.extend(are_columns(clear, edge, em).then_some((edge, start..start + clear.len())));
            start += clear.len() + 1;
        }
    }
    found.into_iter().max_by_key(|(_, span)| span.len())
}

/// Most programs draw one column after the other, and a table row by row. Where the two sides are drawn in turn,
/// they are columns only if both read as prose.
fn are_columns(runs: &[Run], edge: f64, em: f64) -> bool {
    let (left, right): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.right <= edge);
    let lines = |side: &[&Run]| side.chunk_by(|a, b| b.baseline - a.baseline < 0.5 * em).count();
    let height = lines(&left).min(lines(&right));
    let (Some(left_ends), Some(right_ends)) =
        (left.first().zip(left.last()), right.first().zip(right.last()))
    else {
        return false;
    };
    let are_side_by_side =
        left_ends.0.baseline.max(right_ends.0.baseline) < left_ends.1.baseline.min(right_ends.1.baseline);
    if height < 2 || !are_side_by_side {
        return false;
    }
    // Some programs draw a table column by column. Its numbers would lose their labels.
    let is_numbers = |side: &[&Run]| 3 * side.iter().filter(|run| run.is_number()).count() >= 2 * side.len();
    if is_numbers(&right) {
        return false;
    }
    let mut drawn: Vec<_> = runs.iter().map(|run| (run.order, run.right <= edge)).collect();
    drawn.sort_unstable();
    let changes_of_side = drawn.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let typical_words = |side: &[&Run]| median(side.iter().map(|run| run.words() as f64)).unwrap_or_default();
    let words = typical_words(&left).min(typical_words(&right));
    // A table's cells start with a capital or a digit, and have more space around them than lines of prose.
    let runs_on = runs.iter().filter(|run| !run.starts_sentence()).count() * 2 >= runs.len();
    let step = median(
        left.windows(2).map(|pair| pair[1].baseline - pair[0].baseline).filter(|step| *step > 0.5 * em),
    );
    let is_listing = runs.iter().all(Run::is_fixed_width);
    let is_prose =
        !is_listing && height >= 3 && words >= 3.0 && (runs_on || step.is_some_and(|step| step < 1.55 * em));
    let is_drawn_in_turn = changes_of_side > 1 + height / 3;
    if is_drawn_in_turn { is_prose } else { changes_of_side == 1 || words >= 2.0 }
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
