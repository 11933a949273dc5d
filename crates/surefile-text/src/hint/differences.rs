//! Aligning a string with the part of a text that is most similar to it.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::{Duration, Instant};

use super::score::MAX_ROW_LEN;
use crate::Block;
use crate::diff::{changed_items, changed_words};
use crate::lines::{line_end, line_start, lines_back, lines_on};
use crate::matching::fold::{indent_of, is_blank, is_space};

/// A hint must not delay the reply. After this long, the diff returns a coarser result.
const DIFF_TIMEOUT: Duration = Duration::from_millis(50);
const MAX_DIFFERENCES: usize = 50;
/// A line shorter than this, such as a lone brace, is equal to another by chance.
const MIN_LANDMARK_LEN: usize = 10;

/// One way in which a string differs from a text. `at` is an offset into the text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields say what they are")]
pub enum Difference {
    /// Within a line. Either side may be empty.
    Words { at: usize, in_file: String, sent: String },
    /// The string leaves these lines out.
    Omitted { at: usize, lines: usize },
    /// The string has lines here that the text does not.
    Invented { at: usize, lines: usize, first: String },
    /// The lines are equal but for their indentation.
    Indentation { at: usize, in_file: String, sent: String },
    /// Only blank lines or trailing whitespace differ.
    Layout { at: usize },
}

impl Difference {
    /// Its offset into the text.
    pub fn at(&self) -> usize {
        let (Self::Words { at, .. }
        | Self::Omitted { at, .. }
        | Self::Invented { at, .. }
        | Self::Indentation { at, .. }
        | Self::Layout { at }) = self;
        *at
    }
}

/// A line that is not blank.
struct Line<'a> {
    /// Where `ink` starts.
    at: usize,
    indent: &'a str,
    ink: &'a str,
}

/// The lines near `window` that correspond to `wanted`, and how it differs from them.
pub(super) fn align(text: &str, window: Range<usize>, wanted: &str) -> (Range<usize>, Vec<Difference>) {
    let deadline = Instant::now() + DIFF_TIMEOUT;
    let sent = lines(wanted, 0..wanted.len());
    let found = fitting_lines(text, window.clone(), &sent, wanted, deadline);
    let (Some(first), Some(last)) = (found.first(), found.last()) else { return (window, Vec::new()) };
    let nearest = first.at - first.indent.len()..last.at + last.ink.len();
    // The string may begin and end within a line.
    let is_open = |edge: Option<&str>| edge.is_some_and(|line| !is_blank(line));
    let open_start = is_open(wanted.split('\n').next()).then_some(first.at);
    let open_end = is_open(wanted.rsplit('\n').next()).then_some(nearest.end);

    let (mut differences, mut equal_pairs) = (Vec::new(), Vec::new());
    let (mut found_at, mut sent_at) = (0, 0);
    let end = Block { old: found.len()..found.len(), new: sent.len()..sent.len() };
    for block in
        changed_items(&inks(&found), &inks(&sent), deadline).into_iter().chain([end]).take(MAX_DIFFERENCES)
    {
        equal_pairs.extend(found[found_at..block.old.start].iter().zip(&sent[sent_at..]));
        (found_at, sent_at) = (block.old.end, block.new.end);
        let after = found.get(block.old.end).map_or(nearest.end, |line| line.at);
        for (line, sent) in pair_up(&found[block.old], &sent[block.new]) {
            match (line, sent, differences.last_mut()) {
                (Some(line), Some(sent), _) => {
                    differences.extend(in_words(line, sent.ink, open_start, open_end, deadline))
                }
                (Some(_), None, Some(Difference::Omitted { at, lines }))
                    if is_run(&found, *at, *lines, line) =>
                {
                    *lines += 1
                }
                (Some(line), None, _) => differences.push(Difference::Omitted { at: line.at, lines: 1 }),
                (None, Some(_), Some(Difference::Invented { at, lines, .. })) if *at == after => *lines += 1,
                (None, Some(sent), _) => {
                    differences.push(Difference::Invented { at: after, lines: 1, first: sent.ink.into() })
                }
                (None, None, _) => {}
            }
        }
    }
    let is_whole_lines = |difference: &Difference| {
        matches!(difference, Difference::Omitted { .. } | Difference::Invented { .. })
    };
    if equal_pairs.is_empty() && differences.len() > 1 && differences.iter().all(is_whole_lines) {
        return (nearest, Vec::new());
    }
    if differences.is_empty() {
        let is_off = |(line, sent): &&(&Line<'_>, &Line<'_>)| {
            line.indent != sent.indent && !(open_start == Some(line.at) && line.indent.ends_with(sent.indent))
        };
        let describe = |(line, sent): &(&Line<'_>, &Line<'_>)| Difference::Indentation {
            at: line.at,
            in_file: line.indent.into(),
            sent: sent.indent.into(),
        };
        differences.extend(equal_pairs.iter().filter(is_off).take(MAX_DIFFERENCES).map(describe));
    }
    if differences.is_empty() {
        differences.push(Difference::Layout { at: first.at });
    }
    differences.sort_by_key(Difference::at);
    (nearest, differences)
}

/// Whether `next` is the line after a run of `count` lines that starts at `at`.
fn is_run(found: &[Line<'_>], at: usize, count: usize, next: Option<&Line<'_>>) -> bool {
    let start = found.partition_point(|line| line.at < at);
    found.get(start + count).map(|line| line.at) == next.map(|line| line.at)
}

/// A window is only as tall as the string, which may have left lines out or made some up. So its ends are moved to
/// where the string's first and last recognisable lines put them.
fn fitting_lines<'a>(
    text: &'a str,
    window: Range<usize>,
    sent: &[Line<'_>],
    wanted: &str,
    deadline: Instant,
) -> Vec<Line<'a>> {
    let last = window.end.saturating_sub(1).max(window.start);
    let is_within_long_line = window.start - line_start(text, window.start) > MAX_ROW_LEN
        || line_end(text, last) - last > MAX_ROW_LEN;
    if is_within_long_line {
        return lines(text, aligned_within_line(text, window, wanted));
    }
    let reach = sent.len() + 10;
    let mut around = lines(text, lines_back(text, window.start, reach)..lines_on(text, last, reach));
    let inside = around.partition_point(|line| line.at + line.ink.len() <= window.start)
        ..around.partition_point(|line| line.at < window.end);

    // Lines in the window are paired first, or a look-alike nearby could claim them.
    let pairs = equal_lines(&around, inside.clone(), sent, 0..sent.len(), deadline);
    let span = match pairs.first().zip(pairs.last()) {
        None => inside,
        Some((&(first, first_sent), &(last, last_sent))) => {
            let above = equal_lines(&around, 0..first, sent, 0..first_sent, deadline);
            let below =
                equal_lines(&around, last + 1..around.len(), sent, last_sent + 1..sent.len(), deadline);
            let ((first, first_sent), (last, last_sent)) = (
                above.first().copied().unwrap_or((first, first_sent)),
                below.last().copied().unwrap_or((last, last_sent)),
            );
            // Beyond the paired lines, the string's remaining lines may correspond to the rest of the window.
            let start =
                if first_sent > 0 { first.saturating_sub(first_sent).min(inside.start) } else { first };
            let end = if last_sent + 1 < sent.len() {
                (last + sent.len() - last_sent).max(inside.end)
            } else {
                last + 1
            };
            start..around.len().min(end)
        }
    };
    around.truncate(span.end);
    around.split_off(span.start)
}

/// Within one long line, each short piece of the string votes for where the whole string starts.
fn aligned_within_line(text: &str, window: Range<usize>, wanted: &str) -> Range<usize> {
    const PIECE: usize = 4;
    let offsets: HashMap<_, _> = wanted.as_bytes().windows(PIECE).zip(0..).collect();
    let near = window.start.saturating_sub(wanted.len())..text.len().min(window.end + wanted.len());
    let pieces = text.as_bytes()[near.clone()].windows(PIECE).zip(near.start..);
    let starts: Vec<_> =
        pieces.filter_map(|(piece, at)| Some(at.saturating_sub(*offsets.get(piece)?))).collect();
    let mut votes = BTreeMap::<usize, usize>::new();
    starts.iter().for_each(|&start| *votes.entry(start).or_default() += 1);
    let best = votes.into_iter().max_by_key(|(_, count)| *count).map_or(window.start, |(start, _)| start);
    // The text may be a little longer or shorter than the string, so its two ends can disagree.
    let mut agreeing = starts.into_iter().filter(|start| start.abs_diff(best) <= wanted.len() / 4 + 2);
    let start = agreeing.next().unwrap_or(best);
    let end = text.ceil_char_boundary(agreeing.next_back().unwrap_or(start) + wanted.len());
    let rest_of_word = text[end..].bytes().take(40).take_while(u8::is_ascii_alphanumeric).count();
    text.floor_char_boundary(start.min(end))..end + rest_of_word
}

/// The indices of the lines that a diff pairs, but for the short ones.
fn equal_lines(
    found: &[Line<'_>],
    among: Range<usize>,
    sent: &[Line<'_>],
    of: Range<usize>,
    deadline: Instant,
) -> Vec<(usize, usize)> {
    let end = Block { old: among.len()..among.len(), new: of.len()..of.len() };
    let (mut pairs, mut found_at, mut sent_at) = (Vec::new(), among.start, of.start);
    for block in changed_items(&inks(&found[among.clone()]), &inks(&sent[of.clone()]), deadline)
        .into_iter()
        .chain([end])
    {
        pairs.extend(
            (found_at..among.start + block.old.start)
                .zip(sent_at..)
                .filter(|&(at, _)| found[at].ink.len() >= MIN_LANDMARK_LEN),
        );
        (found_at, sent_at) = (among.start + block.old.end, of.start + block.new.end);
    }
    pairs
}

/// Pairs the lines of a changed run that resemble each other, in order, and leaves the others single.
fn pair_up<'l, 'a, 'b>(
    found: &'l [Line<'a>],
    sent: &'l [Line<'b>],
) -> Vec<(Option<&'l Line<'a>>, Option<&'l Line<'b>>)> {
    if let ([line], [sent]) = (found, sent) {
        return vec![(Some(line), Some(sent))];
    }
    let start = |ink: &str| ink[..ink.floor_char_boundary(MAX_ROW_LEN)].to_owned();
    let (mut pairs, mut rest) = (Vec::new(), found);
    for (index, sent) in sent.iter().enumerate() {
        let likeness =
            |line: &Line<'_>| match line.ink.contains(sent.ink) && sent.ink.len() >= MIN_LANDMARK_LEN {
                true => 1.0,
                false => strsim::sorensen_dice(&start(line.ink), &start(sent.ink)),
            };
        let candidates =
            rest.iter().take(if index < MAX_DIFFERENCES { 12 } else { 0 }).map(likeness).enumerate().rev();
        match candidates.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, likeness)| *likeness >= 0.4) {
            Some((at, _)) => {
                pairs.extend(rest[..at].iter().map(|line| (Some(line), None)));
                pairs.push((Some(&rest[at]), Some(sent)));
                rest = &rest[at + 1..];
            }
            None => pairs.push((None, Some(sent))),
        }
    }
    pairs.extend(rest.iter().map(|line| (Some(line), None)));
    pairs
}

/// The stretch of a line from its first differing word to its last.
fn in_words(
    line: &Line<'_>,
    sent: &str,
    open_start: Option<usize>,
    open_end: Option<usize>,
    deadline: Instant,
) -> Option<Difference> {
    let mut blocks =
        changed_words(line.ink, sent, Block { old: 0..line.ink.len(), new: 0..sent.len() }, deadline);
    blocks.retain(|block| {
        let is_before = open_start == Some(line.at) && block.old.start == 0 && block.new.end == 0;
        let is_after = open_end == Some(line.at + block.old.end) && block.new.start == sent.len();
        !is_before && !is_after
    });
    let (first, last) = blocks.first().zip(blocks.last())?;
    let (in_file, sent) =
        (line.ink[first.old.start..last.old.end].into(), sent[first.new.start..last.new.end].into());
    Some(Difference::Words { at: line.at + first.old.start, in_file, sent })
}

fn lines(text: &str, within: Range<usize>) -> Vec<Line<'_>> {
    let mut start = within.start;
    let all = text[within].split('\n').map(|line| {
        let indent = indent_of(line);
        let at = start + indent.len();
        start += line.len() + 1;
        Line { at, indent, ink: line[indent.len()..].trim_end_matches(is_space) }
    });
    all.filter(|line| !line.ink.is_empty()).collect()
}

fn inks<'a>(lines: &[Line<'a>]) -> Vec<&'a str> {
    lines.iter().map(|line| line.ink).collect()
}
