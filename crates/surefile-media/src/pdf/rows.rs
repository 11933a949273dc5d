//! From glyphs to runs of words, and from runs to lines of text. Distances are in ems.

use unicode_normalization::UnicodeNormalization;

use super::glyphs::Glyph;

/// A wider gap between two glyphs is a space.
const SPACE: f64 = 0.15;
/// A wider one ends a run, as it may be the gutter between two columns.
const RUN_BREAK: f64 = 0.8;
/// A wider one between two runs parts the cells of a table.
const CELL_GAP: f64 = 1.5;
/// A greater step from one line to the next begins a paragraph.
const PARAGRAPH: f64 = 1.7;

/// Glyphs that were drawn one after another along a line.
#[derive(Debug)]
pub(super) struct Run {
    /// From left to right, whatever the script.
    pieces: Vec<String>,
    /// Its place in the order of drawing.
    pub(super) order: usize,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) baseline: f64,
    pub(super) size: f64,
}

impl Run {
    pub(super) fn begins_anew(&self) -> bool {
        self.pieces[0].starts_with(|first: char| first.is_uppercase() || first.is_numeric())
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
                run.pieces.extend((gap > SPACE || after_space && gap > SPACE / 3.0).then(|| " ".to_owned()));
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
pub(super) fn write(mut runs: Vec<Run>, text: &mut String) {
    let (mut rest, mut above) = (runs.as_mut_slice(), None);
    while let Some(&Run { baseline, size, .. }) = rest.first() {
        let len =
            rest.iter().take_while(|run| run.baseline - baseline < 0.5 * size.max(run.size)).count().max(1);
        let (row, below) = rest.split_at_mut(len);
        if !text.is_empty() && above.is_none_or(|above: f64| baseline - above > PARAGRAPH * size) {
            text.push('\n');
        }
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
        let (mut pieces, mut right, mut baseline_before) = (Vec::new(), f64::INFINITY, baseline);
        for run in row.iter() {
            let gap = (run.left - right) / run.size;
            // Runs that lie over each other are different things, such as a form's value and its blank.
            let is_apart = gap > SPACE || gap.is_finite() && gap < -1.0;
            let is_raised = baseline_before - run.baseline > 0.15 * run.size && !is_apart && gap.is_finite();
            pieces.extend(is_raised.then_some("^"));
            baseline_before = run.baseline;
            pieces.extend(is_apart.then_some(if gap > CELL_GAP { "  " } else { " " }));
            pieces.extend(run.pieces.iter().map(String::as_str));
            right = run.right;
        }
        into_reading_order(&mut pieces);
        text.extend(pieces.concat().nfc().chain(['\n']));
        (rest, above) = (below, Some(baseline));
    }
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
        _ => pieces.push(text.into()),
    }
}

/// Hebrew and Arabic are drawn from the left like everything else, so their stretches are turned round.
fn into_reading_order(pieces: &mut [&str]) {
    let is_rightward =
        |piece: &&str| piece.starts_with(|first: char| first.is_alphanumeric() && !is_leftward_letter(first));
    let is_leftward = |piece: &&str| piece.starts_with(is_leftward_letter);
    let is_mostly_leftward = pieces.iter().filter(|piece| is_leftward(piece)).count()
        > pieces.iter().filter(|piece| is_rightward(piece)).count();
    let [inner, outer]: [fn(&&str) -> bool; 2] =
        if is_mostly_leftward { [is_rightward, is_leftward] } else { [is_leftward, is_rightward] };
    if is_mostly_leftward {
        pieces.reverse();
    }
    for stretch in pieces.split_mut(outer) {
        if let Some((first, last)) = stretch.iter().position(inner).zip(stretch.iter().rposition(inner)) {
            stretch[first..=last].reverse();
        }
    }
}

fn is_leftward_letter(character: char) -> bool {
    ('\u{590}'..='\u{8FF}').contains(&character) && !character.is_numeric()
}
