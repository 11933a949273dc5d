//! Planning changes to a block of lines that the caller names by its two ends: replacing it, cutting it out, and
//! putting lines elsewhere.

use std::ops::Range;

use surefile_text::{Anchor, EndMiss, Endings, Replacement, line_span};

use super::Miss;
use super::draft::Draft;
use super::operation::Purpose;
use crate::base::refusal::{ToolProblem, encoding};

/// The lines from the one that holds `from` through those that `until` names. Without `until`, they are the lines of
/// `from` alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block<'a> {
    pub(crate) from: &'a str,
    pub(crate) until: Option<&'a str>,
}

/// Whole lines that were taken from a file, to be put into another.
#[derive(Debug)]
pub(crate) struct TakenLines {
    /// It has markers for the file's secrets, and ends with a line break. That is CRLF if it is in the file, so that a
    /// new file gets the same.
    pub(crate) text: String,
    /// Their numbers in the file that they were taken from.
    pub(crate) numbers: std::ops::RangeInclusive<usize>,
}

impl Draft<'_> {
    /// Replaces the text from the start of `old` through the lines that `until` names. `lines` pick among several
    /// matches of `old`.
    pub(super) fn replace_block(
        &mut self,
        Block { from: old, until }: Block<'_>,
        new: &str,
        lines: &[Range<usize>],
        index: usize,
    ) -> Result<(), Miss> {
        // Someone else's change may have added lines to the block.
        if self.current.outside_change.is_some() {
            return Err(self.current.stale(Purpose::Edit));
        }
        let anchor = self.find_anchor(old, lines, None)?;
        let end = self.find_end(&anchor, until)?;
        let replacements = anchor.replace_through(self.text.text(), end, new);
        if replacements.is_empty() {
            return Err(self.showing(ToolProblem::BlockIsSame, self.ends_of(anchor.place.start..end), 0));
        }
        self.must_be_seen.push((self.text.to_original(anchor.place.start..end), index));
        self.slips.extend(anchor.slips);
        self.places += 1;
        self.apply(replacements);
        Ok(())
    }

    /// The lines of a block, for a copy.
    pub(super) fn take(&mut self, block: Block<'_>) -> Result<(Range<usize>, TakenLines), Miss> {
        let anchor = self.find_anchor(block.from, &[], Some("`from`"))?;
        let text = self.document.text();
        let range = anchor.lines(text).start..self.find_end(&anchor, block.until)?;
        self.slips.extend(anchor.slips);
        let mut lines = text[range.clone()].to_owned();
        if self.document.invalid() > 0 && lines.contains(char::REPLACEMENT_CHARACTER) {
            return Err(encoding::invalid_byte(self.current.file.path()).into());
        }
        if !lines.ends_with('\n') {
            lines.push('\n');
        }
        if self.document.endings() == Endings::Crlf && !lines.contains('\r') {
            lines = lines.replace('\n', "\r\n");
        }
        Ok((range.clone(), TakenLines { text: lines, numbers: line_span(text, range) }))
    }

    /// Removes a block, and keeps its lines for another file.
    pub(super) fn cut(&mut self, block: Block<'_>) -> Result<(), Miss> {
        let (range, lines) = self.take(block)?;
        self.must_be_seen.push((range.clone(), 0));
        self.apply(vec![Replacement { range, text: "".into() }]);
        self.taken = Some(lines);
        Ok(())
    }

    /// Adds whole lines above the line that holds `before`.
    pub(super) fn paste(&mut self, lines: &str, before: &str) -> Result<(), Miss> {
        let at = self.find_before(before)?;
        self.apply(vec![Replacement { range: at..at, text: self.document.as_text(lines) }]);
        Ok(())
    }

    /// Moves a block within its file: above the line that holds `before`, or else to the end.
    pub(super) fn relocate(&mut self, block: Block<'_>, before: Option<&str>) -> Result<(), Miss> {
        let (range, lines) = self.take(block)?;
        let text = self.document.text();
        let at = match before {
            Some(before) => self.find_before(before)?,
            None => self.place_to_append(&lines.text),
        };
        if at >= range.start && at <= range.end {
            let problem = ToolProblem::BlockStays { is_inside: at > range.start && at < range.end };
            return Err(self.showing(problem, self.ends_of(range), 1));
        }
        let line_break = if at == text.len() && !text.ends_with('\n') { "\n" } else { "" };
        let moved = format!("{line_break}{}", self.document.as_text(&lines.text));
        let mut replacements = vec![
            Replacement { range: range.clone(), text: "".into() },
            Replacement { range: at..at, text: moved.into() },
        ];
        replacements.sort_by_key(|replacement| replacement.range.start);
        self.must_be_seen.push((range, 0));
        self.apply(replacements);
        self.taken = Some(lines);
        Ok(())
    }

    /// The start of the line that holds `before`, which must have been shown.
    fn find_before(&mut self, before: &str) -> Result<usize, Miss> {
        let anchor = self.find_anchor(before, &[], Some("`before`"))?;
        let at = anchor.lines(self.document.text()).start;
        self.must_be_seen.push((anchor.place, 0));
        self.slips.extend(anchor.slips);
        Ok(at)
    }

    /// `argument` is what a refusal calls the text, if it is not an edit's old text.
    fn find_anchor(
        &mut self,
        sent: &str,
        lines: &[Range<usize>],
        argument: Option<&'static str>,
    ) -> Result<Anchor, Miss> {
        self.argument = argument;
        let wanted = self.document.as_text(sent);
        let wanted = self.with_markers(&wanted);
        Anchor::find(self.text.text(), &wanted, self.tolerance(), lines)
            .map_err(|verdict| self.missed(verdict, &wanted, ""))
    }

    fn find_end(&self, anchor: &Anchor, until: Option<&str>) -> Result<usize, Miss> {
        let text = self.text.text();
        let Some(until) = until else { return Ok(anchor.lines(text).end) };
        let until = self.document.as_text(until);
        let until = self.with_markers(&until);
        let line = *line_span(text, anchor.lines(text)).end();
        anchor.end_at(text, &until, self.tolerance().is_some()).map_err(|miss| match miss {
            EndMiss::Missing => {
                // The likeliest slip is to send only a part of the line.
                let below = anchor.lines(text).end;
                let part = until.trim().lines().next().unwrap_or_default();
                let holding = text[below..]
                    .match_indices(part)
                    .take(3)
                    .map(|(at, _)| below + at..below + at + part.len());
                let places = Vec::from_iter(holding);
                self.showing(ToolProblem::NoEnd { line, has_near: !places.is_empty() }, places, 0)
            }
            EndMiss::Ambiguous { count, first } => {
                self.showing_candidates(ToolProblem::AmbiguousEnd { line, count }, &first)
            }
        })
    }
}
