//! Finding a block of lines by its two ends, so that the caller need not send the middle.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem::Finder;

use super::closing::closing_line;
use super::fold::{fold, indent_of, is_blank, is_space};
use super::{CANDIDATES, Slip, Tolerance, Verdict, exact, pick, tolerant};
use crate::lines::{is_line_start, line_end, line_start};
use crate::{Replacement, marker};

/// The one place of a text that marks where a block begins, or where lines are to go.
#[derive(Debug)]
pub struct Anchor {
    /// The text that was matched.
    pub place: Range<usize>,
    /// What matching forgave.
    pub slips: BTreeSet<Slip>,
}

/// Why the last lines of a block have no one place.
#[derive(Debug, PartialEq, Eq)]
pub enum EndMiss {
    /// They are not below the anchor as whole lines.
    Missing,
    /// They could end the block at several places, or at one that does not close it.
    Ambiguous {
        /// How many places they match.
        count: usize,
        /// The first few.
        first: Vec<Range<usize>>,
    },
}

impl Anchor {
    /// Finds `wanted`, which must not be empty. Among several matches, `lines` pick one as in [`Query::judge_on`].
    ///
    /// Only look-alikes and whitespace are forgiven. The other slips would have to be undone in the new text too.
    ///
    /// [`Query::judge_on`]: super::Query::judge_on
    pub fn find(
        text: &str,
        wanted: &str,
        tolerance: Option<Tolerance<'_>>,
        lines: &[Range<usize>],
    ) -> Result<Self, Verdict<'static>> {
        let finder = Finder::new(wanted);
        let matches = exact::overlapping(text.as_bytes(), &finder).map(|at| at..at + wanted.len());
        let mut places = Vec::from_iter(matches);
        let is_exact = !places.is_empty();
        if !is_exact && tolerance.is_some() {
            places = tolerant::look_alikes(text, wanted);
        }
        places.retain(|place| !marker::is_cut_by(text, place));
        let place = match places.len() {
            0 => return Err(Verdict::Nothing),
            1 => places.remove(0),
            count => match pick(text, places.iter().cloned(), lines) {
                Some(place) => place,
                None => {
                    places.truncate(CANDIDATES);
                    return Err(Verdict::Ambiguous { count, or_more: false, first: places });
                }
            },
        };
        let mut slips = BTreeSet::new();
        if !is_exact {
            super::merge::merge(text, place.clone(), wanted, wanted, &mut slips);
        }
        Ok(Self { place, slips })
    }

    /// The whole lines that hold the anchor's visible text.
    pub fn lines(&self, text: &str) -> Range<usize> {
        let visible = visible_part(text, self.place.clone());
        line_start(text, visible.start)..line_end(text, visible.end.saturating_sub(1).max(visible.start))
    }

    /// The end, after its line break, of the lines below the anchor that `until` names. It must not be blank.
    ///
    /// The lines must stand there once. If the last is a closing line such as `}`, they may recur, and the ones that
    /// close what the anchor opens are meant. With `is_tolerant`, look-alikes and indentation that was left out are
    /// forgiven.
    pub fn end_at(&self, text: &str, until: &str, is_tolerant: bool) -> Result<usize, EndMiss> {
        let visible = visible_part(until, 0..until.len());
        let wanted = &until[line_start(until, visible.start)..line_end(until, visible.end)];
        let last_line = wanted.lines().next_back().unwrap_or_default();
        let below = self.lines(text).end;

        let mut places =
            whole_lines(text, below, wanted, |line| line.strip_suffix('\n').unwrap_or(line).into());
        // Indentation that was sent is a part of what is meant. Where none was sent, it may have been left out.
        let has_indent = wanted.lines().any(|line| !indent_of(line).is_empty());
        if is_tolerant && (places.is_empty() || !has_indent) {
            let is_indented_alike = |place: &Range<usize>| {
                let mut pairs = text[place.clone()].lines().zip(wanted.lines());
                pairs.all(|(found, sent)| is_blank(sent) || fold(indent_of(found)) == fold(indent_of(sent)))
            };
            places = whole_lines(text, below, wanted, |line| fold(line.trim_matches(is_layout)));
            if has_indent && places.iter().any(is_indented_alike) {
                places.retain(is_indented_alike);
            }
        }

        let closing = closing_line(text, visible_part(text, self.place.clone()), last_line.trim());
        let is_closing = |place: &&Range<usize>| closing.as_ref().is_some_and(|line| line.end == place.end);
        // Where the block ends in `};`, a lone `}` elsewhere belongs to another block.
        let is_misspelled = closing.as_ref().is_some_and(|line| {
            let found = &text[line.clone()];
            found.trim().starts_with(last_line.trim())
                && (!has_indent || indent_of(found) == indent_of(last_line))
        });
        let end = match (places.iter().find(is_closing), places.as_slice()) {
            (Some(place), _) => place.end,
            (None, []) => return Err(EndMiss::Missing),
            (None, [only]) if !is_misspelled => only.end,
            (None, _) => {
                let count = places.len();
                places.truncate(CANDIDATES);
                places.extend(closing);
                places.sort_by_key(|place| place.start);
                return Err(EndMiss::Ambiguous { count, first: places });
            }
        };
        let blank_lines_sent = until[line_end(until, visible.end)..].matches('\n').count();
        let blank_lines =
            text[end..].split_inclusive('\n').take(blank_lines_sent).take_while(|line| is_blank(line));
        Ok(end + blank_lines.map(str::len).sum::<usize>())
    }

    /// The least that puts `new` in the place of the text from the anchor to `end`, which ends a line.
    ///
    /// The line below stays a line of its own whether or not `new` ends with a line break. If `new` is empty and the
    /// anchor begins its line, no blank line is left.
    pub fn replace_through<'a>(&self, text: &str, end: usize, new: &'a str) -> Vec<Replacement<'a>> {
        let mut span = self.place.start..end;
        let line = line_start(text, span.start);
        if new.is_empty() && is_blank(&text[line..span.start]) && !text[span.start..].starts_with('\n') {
            span.start = line;
        }
        let leaves_whole_lines = new.ends_with('\n') || new.is_empty() && is_line_start(text, span.start);
        if !leaves_whole_lines && text[..end].ends_with('\n') {
            span.end -= 1;
        }
        Replacement::minimal(&text[span.clone()], new, [span.start])
    }
}

fn is_layout(character: char) -> bool {
    character == '\n' || is_space(character)
}

/// A range without the whitespace at its ends. Whitespace alone gives the empty range at its start.
pub(super) fn visible_part(text: &str, range: Range<usize>) -> Range<usize> {
    let kept = text[range.clone()].trim_end_matches(is_layout);
    range.start + kept.len() - kept.trim_start_matches(is_layout).len()..range.start + kept.len()
}

/// Each run of lines from the offset `from` on that equals the lines of `wanted`, once both are put in a common form.
fn whole_lines(text: &str, from: usize, wanted: &str, form: fn(&str) -> Cow<'_, str>) -> Vec<Range<usize>> {
    // Both are joined again, so that one linear search does however many lines are wanted.
    let mut joined = String::from("\n");
    let mut starts = vec![(0, from)];
    for line in text[from..].split_inclusive('\n') {
        joined.extend([&form(line), "\n"]);
        starts.push((joined.len() - 1, starts[starts.len() - 1].1 + line.len()));
    }
    let mut needle = String::from("\n");
    wanted.split_inclusive('\n').for_each(|line| needle.extend([&form(line), "\n"]));
    let in_text = |at: usize| starts[starts.partition_point(|(joined, _)| *joined < at)].1;
    let finder = Finder::new(&needle);
    exact::overlapping(joined.as_bytes(), &finder)
        .map(|at| in_text(at)..in_text(at + needle.len() - 1))
        .collect()
}
