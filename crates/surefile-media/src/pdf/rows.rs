//! From glyphs to runs of words, and from runs to lines of text. Distances are in ems.

use unicode_normalization::UnicodeNormalization;

use super::cells::{Gap, RowGaps, Rule, separates_cells};
use super::glyphs::{Glyph, UNKNOWN};

/// A wider gap between two glyphs is a space.
const SPACE: f64 = 0.15;
/// A wider gap ends a run, since it may be the gutter between two columns.
const RUN_BREAK: f64 = 0.8;
/// A greater step from one line to the next begins a paragraph.
const PARAGRAPH: f64 = 1.7;
/// In characters. No listing is indented further.
const MAX_INDENT: f64 = 120.0;

/// Glyphs that were drawn one after another along a line.
#[derive(Debug)]
pub(super) struct Run {
    /// From left to right, whatever the script.
    pieces: Vec<String>,
    gaps: Vec<Gap>,
    /// The width of its glyphs, if they all have the same.
    pitch: Option<f64>,
    /// Its place in the order of drawing.
    pub(super) order: usize,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) baseline: f64,
    pub(super) size: f64,
}

/// One line of a column.
struct Row<'a> {
    /// From left to right, whatever the script.
    pieces: Vec<&'a str>,
    left: f64,
    size: f64,
    /// The width of its glyphs, if they all have the same.
    pitch: Option<f64>,
}

impl Run {
    pub(super) fn starts_sentence(&self) -> bool {
        self.pieces[0].starts_with(|first: char| first.is_uppercase() || first.is_numeric())
    }

    /// Whether it is in a fixed-width font, or all digits. CJK characters, which are an em wide, do not count.
    pub(super) fn is_fixed_width(&self) -> bool {
        self.pitch.is_some_and(|pitch| pitch < 0.8 * self.size)
    }

    pub(super) fn is_number(&self) -> bool {
        let has = |kind: fn(char) -> bool| self.pieces.iter().any(|piece| piece.contains(kind));
        has(char::is_numeric) && !has(char::is_alphabetic)
    }

    pub(super) fn words(&self) -> usize {
        let text = self.pieces.concat();
        text.split(' ')
            .count()
            .max(text.chars().filter(|&character| super::fonts::is_cjk(character)).count() / 2)
    }
}

/// The glyphs must share a direction.
pub(super) fn runs(glyphs: &[Glyph]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let (mut after_space, mut was_raised) = (false, false);
    for Glyph { text, left, right, baseline, size, .. } in glyphs {
        if text.trim().is_empty() {
            after_space = true;
            continue;
        }
        let follows = |run: &&mut Run| {
            let em = run.size.max(*size);
            (baseline - run.baseline).abs() < 0.5 * em
                && *left >= run.left
                && (-em..RUN_BREAK * em).contains(&(left - run.right))
        };
        match runs.last_mut().filter(follows) {
            Some(run) => {
                let gap = (left - run.right) / run.size.min(*size);
                run.pitch = run.pitch.filter(|&pitch| is_same_width(pitch, right - left));
                if gap > SPACE || after_space && gap > SPACE / 3.0 {
                    run.gaps.push(Gap {
                        piece: run.pieces.len(),
                        left: run.right,
                        right: *left,
                        size: *size,
                        is_typed: after_space
                            || run.pitch.is_some_and(|pitch| is_same_width(pitch, left - run.right)),
                        between: sides(run.pieces.last().map(String::as_str), text),
                    });
                    run.pieces.push(" ".into());
                }
                // An exponent or a footnote's mark must not become the number's last digit.
                let is_raised = run.baseline - baseline > 0.15 * run.size && *size < 0.9 * run.size;
                let follows_digit =
                    run.pieces.last().is_some_and(|last| last.ends_with(|last: char| last.is_ascii_digit()));
                run.pieces.extend((is_raised && !was_raised && follows_digit).then(|| "^".to_owned()));
                was_raised = is_raised;
                push_piece(&mut run.pieces, text, gap < -0.2);
                run.right = run.right.max(*right);
                // A run that begins with a footnote's mark still lies on the line of its words.
                if *size > run.size {
                    (run.size, run.baseline) = (*size, *baseline);
                }
            }
            None => runs.push(Run {
                pieces: vec![text.clone()],
                gaps: Vec::new(),
                pitch: Some(right - left),
                order: runs.len(),
                left: *left,
                right: *right,
                baseline: *baseline,
                size: *size,
            }),
        }
        after_space = false;
    }
    runs
}

/// Appends the runs of one column, which must be sorted by their baselines, line by line.
pub(super) fn write(mut runs: Vec<Run>, rules: &[Rule], text: &mut String) {
    let (mut rows, mut gaps) = (Vec::new(), Vec::new());
    let mut rest = runs.as_mut_slice();
    while let Some(&Run { baseline, size, .. }) = rest.first() {
        let len =
            rest.iter().take_while(|run| run.baseline - baseline < 0.5 * size.max(run.size)).count().max(1);
        let (runs, below) = rest.split_at_mut(len);
        runs.sort_by(|a, b| a.left.total_cmp(&b.left));
        let (row, row_gaps) = join(runs, baseline, size);
        if row.pieces.iter().any(|piece| ![" ", "^", UNKNOWN].contains(piece)) {
            rows.push(row);
            gaps.push(row_gaps);
        }
        rest = below;
    }

    let indents = indents(&rows);
    for (index, (mut row, indent)) in rows.into_iter().zip(indents).enumerate() {
        let step = index.checked_sub(1).map(|above| gaps[index].baseline - gaps[above].baseline);
        if !text.is_empty() && step.is_none_or(|step| step > PARAGRAPH * row.size) {
            text.push('\n');
        }
        for (gap_index, gap) in gaps[index].gaps.iter().enumerate() {
            if separates_cells(&gaps, index, gap_index, rules) {
                row.pieces[gap.piece] = "  ";
            }
        }
        into_reading_order(&mut row.pieces);
        text.extend(std::iter::repeat_n(' ', indent).chain(row.pieces.concat().nfc()).chain(['\n']));
    }
}

/// Makes a row of runs that are sorted from left to right.
fn join(runs: &[Run], baseline: f64, size: f64) -> (Row<'_>, RowGaps) {
    let (mut pieces, mut gaps) = (Vec::new(), Vec::new());
    let (mut right, mut baseline_before) = (f64::INFINITY, baseline);
    for run in runs {
        let gap = (run.left - right) / run.size;
        // Runs that lie over each other are different things, such as a form's value and its blank.
        let is_apart = gap > SPACE || gap.is_finite() && gap < -1.0;
        if gap > SPACE {
            gaps.push(Gap {
                piece: pieces.len(),
                left: right,
                right: run.left,
                size: run.size,
                is_typed: false,
                between: sides(pieces.last().copied(), &run.pieces[0]),
            });
        }
        if is_apart {
            pieces.push(" ");
        } else if baseline_before - run.baseline > 0.15 * run.size && gap.is_finite() {
            pieces.push("^");
        }
        gaps.extend(run.gaps.iter().map(|gap| Gap { piece: pieces.len() + gap.piece, ..*gap }));
        pieces.extend(run.pieces.iter().map(String::as_str));
        (right, baseline_before) = (run.right, run.baseline);
    }
    let has_pitch =
        |pitch: &f64| runs.iter().all(|run| run.pitch.is_some_and(|own| is_same_width(*pitch, own)));
    let row = Row { pieces, left: runs[0].left, size, pitch: runs[0].pitch.filter(has_pitch) };
    (row, RowGaps::new(gaps, baseline, right))
}

/// The spaces to put before each row. Only listings get any, because there indentation can carry meaning.
fn indents(rows: &[Row<'_>]) -> Vec<usize> {
    let mut indents = Vec::new();
    for block in rows.chunk_by(|a, b| a.pitch.zip(b.pitch).is_some_and(|(a, b)| is_same_width(a, b))) {
        // Digits and CJK characters have one width in any font, but these letters only in a fixed-width one.
        let has = |letters: [&str; 3]| {
            block.iter().flat_map(|row| &row.pieces).any(|piece| letters.contains(piece))
        };
        let pitch = block[0].pitch.filter(|_| has(["i", "l", "t"]) && has(["a", "e", "n"]));
        let margin = block.iter().map(|row| row.left).fold(f64::INFINITY, f64::min);
        let indent = |row: &Row<'_>| pitch.map_or(0.0, |pitch| ((row.left - margin) / pitch).round());
        indents.extend(block.iter().map(|row| indent(row).min(MAX_INDENT) as usize));
    }
    indents
}

fn is_same_width(a: f64, b: f64) -> bool {
    (a - b).abs() < 0.02 * a
}

/// The two characters on either side of the gap between two pieces.
fn sides(before: Option<&str>, after: &str) -> [char; 2] {
    [before.and_then(|before| before.chars().next_back()), after.chars().next()]
        .map(|side| side.unwrap_or(' '))
}

/// TeX draws an accent by itself, and then its letter underneath.
fn push_piece(pieces: &mut Vec<String>, text: &str, overlaps: bool) {
    const ACCENTS: [(&str, char); 8] = [
        ("`", '\u{300}'),
        ("´", '\u{301}'),
        ("ˆ", '\u{302}'),
        ("˜", '\u{303}'),
        ("¨", '\u{308}'),
        ("˚", '\u{30A}'),
        ("ˇ", '\u{30C}'),
        ("¸", '\u{327}'),
    ];
    let mark_of =
        |text: &str| ACCENTS.iter().find(|(accent, _)| overlaps && *accent == text).map(|(_, mark)| *mark);
    match pieces.last_mut() {
        Some(last) if let Some(mark) = mark_of(last) => {
            *last = format!("{}{mark}", if text == "ı" { "i" } else { text })
        }
        Some(last) if let Some(mark) = mark_of(text) => last.push(mark),
        Some(last) if last == UNKNOWN && text == UNKNOWN => {}
        _ => pieces.push(text.into()),
    }
}

/// Hebrew and Arabic are drawn from left to right like everything else, so their runs are reversed.
fn into_reading_order(pieces: &mut [&str]) {
    let is_ltr =
        |piece: &&str| piece.starts_with(|first: char| first.is_alphanumeric() && !is_right_to_left(first));
    let is_rtl = |piece: &&str| piece.starts_with(is_right_to_left);
    let is_mostly_rtl = pieces.iter().filter(|piece| is_rtl(piece)).count()
        > pieces.iter().filter(|piece| is_ltr(piece)).count();
    let [inner, outer]: [fn(&&str) -> bool; 2] =
        if is_mostly_rtl { [is_ltr, is_rtl] } else { [is_rtl, is_ltr] };
    if is_mostly_rtl {
        pieces.reverse();
    }
    for stretch in pieces.split_mut(outer) {
        if let Some((first, last)) = stretch.iter().position(inner).zip(stretch.iter().rposition(inner)) {
            stretch[first..=last].reverse();
        }
    }
}

fn is_right_to_left(character: char) -> bool {
    ('\u{590}'..='\u{8FF}').contains(&character) && !character.is_numeric()
}
