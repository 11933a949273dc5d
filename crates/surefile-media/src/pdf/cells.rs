//! Telling the gap between two cells of a table from a space between two words. Distances are in ems.

/// A wider gap always separates two cells.
const WIDE: f64 = 1.5;
/// A wider gap is seldom a space, even in justified text.
const SUSPECT: f64 = 0.8;
/// A narrower gap is a space unless a ruling line runs through it.
const NARROW: f64 = 0.4;
/// [`NARROW`] for a gap between two digits. The space that groups a number's digits is narrower still.
const NARROW_BETWEEN_DIGITS: f64 = 0.25;
/// Edges that differ by less are aligned.
const ALIGNED: f64 = 0.03;
/// How many rows above and below are compared. A cell of several lines puts rows between those of its neighbours.
const NEARBY_ROWS: usize = 3;

/// The space between two words of a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    /// The index of the piece of text that stands for it.
    pub(super) piece: usize,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) size: f64,
    /// Whether a space was drawn in it, or it is exactly one character of a fixed-width font.
    pub(super) is_typed: bool,
    /// The characters on its two sides.
    pub(super) between: [char; 2],
}

/// The gaps of one row of text, from left to right.
pub(super) struct RowGaps {
    pub(super) gaps: Vec<Gap>,
    pub(super) baseline: f64,
    /// Where the row's text ends.
    right: f64,
    /// The width of its spaces, if it reads as prose. Justified text has wide ones, but they are all alike.
    word_space: Option<f64>,
}

/// A drawn line that crosses the direction of writing, in the coordinates of the glyphs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub(super) x: f64,
    pub(super) top: f64,
    pub(super) bottom: f64,
}

/// Whether a gap of the row at `row_index` separates two cells: it is wide, a ruling line runs through it, or it lines
/// up with gaps in the rows around it. `rules` must be sorted by `x`.
pub(super) fn separates_cells(rows: &[RowGaps], row_index: usize, gap_index: usize, rules: &[Rule]) -> bool {
    let row = &rows[row_index];
    let gap = row.gaps[gap_index];
    if gap.width() > WIDE || is_ruled(gap, row.baseline, rules) {
        return true;
    }
    if !gap.may_separate_cells() {
        return false;
    }
    let nearby = row_index.saturating_sub(NEARBY_ROWS)..rows.len().min(row_index + NEARBY_ROWS + 1);
    let agreeing =
        nearby.filter(|&other| other != row_index && lines_up(row, gap_index, &rows[other])).count();
    if row.has_as_word_space(gap) {
        agreeing >= 3
    } else if gap.width() > SUSPECT || gap.is_between_digits() {
        agreeing >= 1
    } else {
        agreeing >= 2
    }
}

impl Gap {
    fn width(self) -> f64 {
        (self.right - self.left) / self.size
    }

    fn is_between_digits(self) -> bool {
        self.between.iter().all(|side| side.is_numeric())
    }

    fn may_separate_cells(self) -> bool {
        let narrow = if self.is_between_digits() { NARROW_BETWEEN_DIGITS } else { NARROW };
        self.width() > SUSPECT || !self.is_typed && self.width() > narrow
    }
}

impl RowGaps {
    pub(super) fn new(gaps: Vec<Gap>, baseline: f64, right: f64) -> Self {
        let between_words = gaps.iter().filter(|gap| gap.between.iter().all(|side| side.is_alphabetic()));
        let mut widths = Vec::from_iter(between_words.map(|gap| gap.width()));
        widths.sort_by(f64::total_cmp);
        let word_space = widths.windows(2).find(|pair| pair[1] - pair[0] < ALIGNED).map(|pair| pair[1]);
        Self { gaps, baseline, right, word_space }
    }

    fn has_as_word_space(&self, gap: Gap) -> bool {
        // TeX stretches a space after punctuation up to three times as much.
        let stretch = if ".,:;?!".contains(gap.between[0]) { 3.0 } else { 1.0 };
        self.word_space.is_some_and(|space| gap.width() < stretch * space + ALIGNED)
    }

    /// Where the word after a gap ends.
    fn end_of_word_after(&self, gap_index: usize) -> f64 {
        self.gaps.get(gap_index + 1).map_or(self.right, |next| next.left)
    }
}

fn is_ruled(gap: Gap, baseline: f64, rules: &[Rule]) -> bool {
    let from_gap = &rules[rules.partition_point(|rule| rule.x < gap.left)..];
    let mut within = from_gap.iter().take_while(|rule| rule.x <= gap.right);
    within.any(|rule| rule.top < baseline - 0.6 * gap.size && rule.bottom > baseline)
}

/// Whether the other row has a gap at the same place, as it would between the same two columns.
fn lines_up(row: &RowGaps, gap_index: usize, other_row: &RowGaps) -> bool {
    let gap = row.gaps[gap_index];
    let is_aligned = |a: f64, b: f64| (a - b).abs() < ALIGNED * gap.size;
    let first = other_row.gaps.partition_point(|other| other.right <= gap.left);
    let overlapping =
        other_row.gaps.iter().enumerate().skip(first).take_while(|(_, other)| other.left < gap.right);
    overlapping.filter(|(_, other)| other.may_separate_cells()).any(|(other_index, other)| {
        if is_aligned(gap.left, other.left) || is_aligned(gap.right, other.right) {
            return true;
        }
        // The last words of justified lines end together, too.
        !other_row.has_as_word_space(*other)
            && (other.width() > WIDE
                || gap.is_between_digits()
                || is_aligned(row.end_of_word_after(gap_index), other_row.end_of_word_after(other_index)))
    })
}
