//! Finding the one place of each chunk. Chunks match whole lines, and each is sought below the one before.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use memchr::memmem::{self, Finder};

use super::moved::with_moved_lines;
use super::{Chunk, Malformed};
use crate::lines::{count_breaks, is_line_start, line_end, line_start, lines_back};
use crate::matching::exact::overlapping;
use crate::matching::fold::{fold, indent_of, is_blank};
use crate::matching::{CANDIDATES, Query, Slip, Tolerance, Verdict};
use crate::{Document, Endings, Replacement};

/// How many later chunks may rule out a second place for one. Without a bound the work would be cubic.
const LOOKAHEAD: usize = 16;

/// The chunks of one file, in their places.
#[derive(Debug, Default)]
pub struct Placed {
    /// The least that must change, in order.
    pub replacements: Vec<Replacement<'static>>,
    /// The text that the chunks matched.
    pub places: Vec<Range<usize>>,
    /// What matching forgave.
    pub slips: BTreeSet<Slip>,
}

/// Why a chunk has no one place.
#[derive(Debug)]
pub enum Misfit {
    /// What an edit would be told.
    Judged(Verdict<'static>),
    /// This anchor of it is not there.
    NoAnchor(String),
    /// It fits only here, above where it was sought.
    OutOfOrder(Range<usize>),
    /// It fits only here, and not at the end.
    NotAtEnd(Range<usize>),
    /// This line of it has no sign, and cannot be context.
    Unsigned(Malformed),
}

/// A text that ends with a line break, and how to search it.
struct Seeker<'a> {
    document: &'a Document,
    text: &'a str,
    tolerance: Option<Tolerance<'a>>,
}

/// How far the chunks so far have come.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The end of the last one.
    end: usize,
    /// Its last anchor, or else its start. Two chunks in one function may both name that function.
    heading: usize,
    /// Its first anchor, if it has several. The next chunk may name that class again.
    outer: Option<usize>,
}

/// Where a chunk's anchors lead.
#[derive(Clone, Copy)]
struct Lead {
    /// The start of the last anchor's line.
    heading: usize,
    /// The start of the first anchor's line.
    outer: usize,
    /// Where the search for the chunk begins.
    from: usize,
    /// Whether the chunk before ends below the anchor.
    is_passed: bool,
}

struct Fit {
    place: Range<usize>,
    replacements: Vec<Replacement<'static>>,
    slips: BTreeSet<Slip>,
}

/// Places all of the chunks, or gives the index of the first that has no one place.
/// `text` is the document's, or what earlier sections of the patch have made of it.
pub fn place(
    document: &Document,
    text: &str,
    chunks: &[Chunk],
    tolerance: Option<Tolerance<'_>>,
) -> Result<Placed, (usize, Misfit)> {
    let placed = place_as_sent(document, text, chunks, tolerance)?;
    if placed.slips.is_empty() {
        return Ok(placed);
    }
    match with_moved_lines(chunks, text, &placed.places) {
        Some(chunks) => place_as_sent(document, text, &chunks, tolerance),
        None => Ok(placed),
    }
}

fn place_as_sent(
    document: &Document,
    real: &str,
    chunks: &[Chunk],
    tolerance: Option<Tolerance<'_>>,
) -> Result<Placed, (usize, Misfit)> {
    let text: Cow<'_, str> =
        if is_line_start(real, real.len()) { real.into() } else { format!("{real}\n").into() };
    let seeker = Seeker { document, text: &text, tolerance };
    let (mut placed, mut progress, mut appended) = (Placed::default(), Progress::default(), Vec::new());
    for (index, chunk) in chunks.iter().enumerate() {
        let (fit, next) = seeker
            .one_place(chunk, &chunks[index + 1..], progress)
            .map_err(|misfit| (index, misfit.clamped(real.len())))?;
        placed.slips.extend(fit.slips);
        placed.places.push(fit.place.start.min(real.len())..fit.place.end.min(real.len()));
        if chunk.is_appendix() { &mut appended } else { &mut placed.replacements }.extend(fit.replacements);
        progress = next;
    }
    placed.replacements.append(&mut appended);
    placed.places.sort_by_key(|place| place.start);
    if text.len() > real.len() {
        keep_unended(&mut placed.replacements, real, &text);
    }
    Ok(placed)
}

/// Turns replacements in `ended` into those of `real`, which lacks the last line break and goes on lacking it.
fn keep_unended(replacements: &mut Vec<Replacement<'static>>, real: &str, ended: &str) {
    let (mut start, mut tail) = (ended.len(), Vec::new());
    while let Some(last) = replacements.pop_if(|last| last.range.end >= start) {
        start = ended.floor_char_boundary(last.range.start.saturating_sub(1));
        tail.push(last);
    }
    if !tail.is_empty() {
        tail.reverse();
        let result = Replacement::apply(&tail, ended);
        let new = result[start..].strip_suffix('\n').unwrap_or(&result[start..]);
        replacements.extend(owned(Replacement::minimal(&real[start..], new, [start])));
    }
}

impl Seeker<'_> {
    fn one_place(
        &self,
        chunk: &Chunk,
        later: &[Chunk],
        progress: Progress,
    ) -> Result<(Fit, Progress), Misfit> {
        let (fit, next) =
            self.first_place(chunk, progress, true).map_err(|misfit| self.blame_sign(chunk, misfit))?;
        // An anchor that stands twice is no guide, unless the rest of the patch leaves only one choice.
        let rival =
            self.leads(chunk, progress).filter_map(Result::ok).find(|lead| lead.from > fit.place.start);
        let rival = rival.filter(|_| !chunk.is_at_end).and_then(|lead| self.fit_from(chunk, lead).ok());
        let leaves_room = |(_, next): &(Fit, Progress)| {
            let follow = |progress, chunk| Some(self.first_place(chunk, progress, false).ok()?.1);
            later.iter().take(LOOKAHEAD).try_fold(*next, follow).is_some()
        };
        match rival.filter(|(other, _)| other.place != fit.place).filter(leaves_room) {
            Some((other, _)) => {
                // Additions alone have no text of their own to show, so their anchors stand for them.
                let shown = |place: Range<usize>| place.start.min(place.end.saturating_sub(1))..place.end;
                let first = vec![shown(fit.place), shown(other.place)];
                Err(Misfit::Judged(Verdict::Ambiguous { count: 2, or_more: true, first }))
            }
            None => Ok((fit, next)),
        }
    }

    /// With `alone`, a chunk with no anchor must not fit anywhere else.
    fn first_place(&self, chunk: &Chunk, progress: Progress, alone: bool) -> Result<(Fit, Progress), Misfit> {
        if chunk.is_appendix() {
            return Ok((self.fit(chunk, self.text.len(), false)?, progress));
        }
        let Some(first) = chunk.anchors.first() else {
            let fit = self.fit(chunk, progress.end, alone).map_err(|misfit| self.explained(chunk, misfit))?;
            let next = Progress { end: fit.place.end, heading: fit.place.start, outer: None };
            return Ok((fit, next));
        };
        let lead =
            self.leads(chunk, progress).next().unwrap_or_else(|| Err(Misfit::NoAnchor(first.clone())))?;
        self.fit_from(chunk, lead).map_err(|misfit| self.explained(chunk, misfit))
    }

    fn fit_from(&self, chunk: &Chunk, lead: Lead) -> Result<(Fit, Progress), Misfit> {
        // A chunk may begin by repeating its anchor. One that changes that line means it only if nothing below fits.
        let may_repeat = !lead.is_passed
            && chunk
                .old
                .lines()
                .next()
                .is_some_and(|line| line.trim() == self.text[lead.heading..lead.from].trim());
        let at_anchor = || self.fit(chunk, lead.heading, false);
        let fit = match may_repeat {
            true if chunk.old.lines().next() == chunk.new.lines().next() => at_anchor(),
            true => self.fit(chunk, lead.from, false).or_else(|_| at_anchor()),
            false => self.fit(chunk, lead.from, false),
        }?;
        if let Some(nearer) = self.loose_rival(chunk, lead, &fit) {
            let first = vec![nearer.place, fit.place];
            return Err(Misfit::Judged(Verdict::Ambiguous { count: 2, or_more: true, first }));
        }
        let outer = (lead.outer < lead.heading).then_some(lead.outer);
        let next = Progress { end: fit.place.end, heading: lead.heading, outer };
        Ok((fit, next))
    }

    /// Exact lines beyond the block that an anchor opens are no surer than lines in it that differ by a slip.
    fn loose_rival(&self, chunk: &Chunk, lead: Lead, fit: &Fit) -> Option<Fit> {
        let depth = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let block = depth(&self.text[lead.heading..]);
        let passed =
            self.text.get(lead.from..fit.place.start).filter(|_| fit.slips.is_empty() && !chunk.is_at_end)?;
        passed.lines().find(|line| !is_blank(line) && depth(line) <= block)?;
        let [old, new] = [&chunk.old, &chunk.new].map(|text| self.as_text(text));
        self.fit_loosely(&old, &new, lead.from..fit.place.start, false).ok()
    }

    /// Where the anchors lead, from each line that the first of them may mean.
    fn leads(&self, chunk: &Chunk, progress: Progress) -> impl Iterator<Item = Result<Lead, Misfit>> {
        let (passed, ahead) = self.first_anchors(chunk, progress);
        let follow = move |start| {
            let heading = chunk.anchors[1..].iter().try_fold(start, |above, anchor| {
                let below = self.lines_like(anchor, line_end(self.text, above), true);
                let inner = below.first().copied().filter(|&inner| !self.passes_sibling(above, inner));
                inner.ok_or_else(|| Misfit::NoAnchor(anchor.clone()))
            })?;
            Ok(Lead {
                heading,
                outer: start,
                from: line_end(self.text, heading),
                is_passed: heading < progress.end,
            })
        };
        // From a class that the patch has entered, the inner anchors must not lead back above the chunk before.
        let again = passed.map(follow).filter(|lead| match lead {
            Ok(lead) => lead.heading >= progress.heading || chunk.anchors.len() == 1,
            Err(_) => ahead.is_empty(),
        });
        let leads = again.into_iter().chain(ahead.into_iter().map(follow));
        // Additions cannot follow an anchor that is passed.
        let is_usable = move |lead: &Lead| lead.from >= progress.end || !chunk.old.is_empty();
        leads
            .filter(move |lead| lead.as_ref().map_or(true, is_usable))
            .map(move |lead| lead.map(|lead| Lead { from: lead.from.max(progress.end), ..lead }))
    }

    /// Whether the way from an anchor's line to a deeper one below passes another definition like it, as from
    /// `class A:` past `class B:`. The deeper line then belongs to that other one.
    fn passes_sibling(&self, outer: usize, inner: usize) -> bool {
        let heading = self.text[outer..line_end(self.text, outer)].trim_end();
        let (indent, keyword) = (indent_of(heading), heading.split_whitespace().next());
        let is_sibling = |line: &str| {
            indent_of(line) == indent
                && line.split_whitespace().next() == keyword
                && line.trim_end() != heading
        };
        // Only the nearest counts, since a type may be opened again, as with `impl` in Rust.
        let mut above = self.text[outer..inner].lines().rev();
        let nearest = above.find(|line| line.trim_end() == heading || is_sibling(line));
        indent_of(&self.text[inner..]).len() > indent.len() && nearest.is_some_and(is_sibling)
    }

    /// The lines that a chunk's first anchor may mean: one that the patch has passed, as when two chunks name one class
    /// and then a method each, and those still ahead.
    fn first_anchors(&self, chunk: &Chunk, progress: Progress) -> (Option<usize>, Vec<usize>) {
        let Some(first) = chunk.anchors.first() else { return (None, Vec::new()) };
        let is_stacked = chunk.anchors.len() > 1;
        let from = if is_stacked { 0 } else { progress.outer.unwrap_or(progress.heading) };
        let mut starts = self.lines_like(first, from, false);
        let mut ahead = starts.split_off(starts.partition_point(|&start| start < progress.heading));
        let passed =
            if is_stacked { starts.pop() } else { progress.outer.filter(|outer| starts.contains(outer)) };
        // Closer matches above must not hide the lines ahead that hold only a part of the anchor.
        if ahead.is_empty() && passed.is_none() && from < progress.heading {
            ahead = self.lines_like(first, progress.heading, false);
        }
        (passed, ahead)
    }

    /// The starts of the lines that are the anchor; else of those that are but for indentation; else that hold it.
    /// An anchor that `is_inner` lies within another, so if it has no indentation, that was left out.
    fn lines_like(&self, anchor: &str, from: usize, is_inner: bool) -> Vec<usize> {
        let (wanted, mut passed) = (anchor.trim(), from);
        let mut holding = Vec::new();
        while let Some(found) = memmem::find(&self.text.as_bytes()[passed..], wanted.as_bytes())
            .filter(|_| passed < self.text.len())
        {
            holding.push(line_start(self.text, passed + found));
            passed = line_end(self.text, passed + found);
        }
        let line = |start: &usize| self.text[*start..line_end(self.text, *start)].trim_end();
        let exact: Vec<_> = holding.iter().copied().filter(|start| line(start) == anchor).collect();
        if !exact.is_empty() && (!is_inner || anchor != wanted)
            || self.tolerance.is_none() && holding.is_empty()
        {
            return exact;
        }
        let trimmed: Vec<_> =
            holding.iter().copied().filter(|start| line(start).trim_start() == wanted).collect();
        [trimmed, holding].into_iter().find(|starts| !starts.is_empty()).unwrap_or_else(|| {
            let wanted = fold(wanted);
            let starts = self.text[from..]
                .split_inclusive('\n')
                .scan(from, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
            starts.filter(|(_, line)| fold(line).contains(&*wanted)).map(|(start, _)| start).collect()
        })
    }

    /// The first place from the line that begins at `from`.
    fn fit(&self, chunk: &Chunk, from: usize, alone: bool) -> Result<Fit, Misfit> {
        let Some(unsigned) = chunk.unsigned.first() else { return self.fit_lines(chunk, from, alone, true) };
        if self.tolerance.is_none() {
            return Err(Misfit::Unsigned(unsigned.clone()));
        }
        // The line may have lost a `+` instead, so an anchor is not enough: no other place may fit.
        let mut fit = self.fit_lines(chunk, from, true, true)?;
        fit.slips.insert(Slip::LostSign);
        Ok(fit)
    }

    fn fit_lines(
        &self,
        chunk: &Chunk,
        mut from: usize,
        alone: bool,
        may_repair: bool,
    ) -> Result<Fit, Misfit> {
        let [old, new] = [&chunk.old, &chunk.new].map(|text| self.as_text(text));
        let exactly = |start: usize| Fit {
            place: start..start + old.len(),
            replacements: chunk
                .replacements(&old, &new, start)
                .unwrap_or_else(|| owned(Replacement::minimal(&old, &new, [start])).collect()),
            slips: BTreeSet::new(),
        };
        if old.is_empty() {
            return Ok(exactly(if chunk.is_at_end { self.text.len() } else { from }));
        }
        if chunk.is_at_end {
            let start = self.text.strip_suffix(&*old).map(str::len);
            if let Some(start) = start.filter(|&start| start >= from && is_line_start(self.text, start)) {
                return Ok(exactly(start));
            }
            // Blank lines at the end are easily overlooked.
            let last = self.text.trim_end().len();
            from = from.max(lines_back(self.text, last, count_breaks(old.trim_end())));
        }
        let finder = Finder::new(old.as_bytes());
        let starts = overlapping(&self.text.as_bytes()[from..], &finder).map(|at| from + at);
        let mut starts = starts.filter(|&start| is_line_start(self.text, start));
        let first: Vec<_> = starts.by_ref().take(if alone { CANDIDATES } else { 1 }).collect();
        let fit = match first[..] {
            [] if may_repair && let Some(repaired) = self.fit_repaired(chunk, from, alone) => repaired?,
            [] => self.by_signs(chunk, self.fit_loosely(&old, &new, from..self.text.len(), alone)?),
            [start] => exactly(start),
            _ => {
                let count = first.len() + starts.count();
                let first = first.iter().map(|&start| start..start + old.len()).collect();
                return Err(Misfit::Judged(Verdict::Ambiguous { count, or_more: false, first }));
            }
        };
        match chunk.is_at_end && !self.text[fit.place.end..].lines().all(is_blank) {
            true => Err(Misfit::NotAtEnd(fit.place)),
            false => Ok(fit),
        }
    }

    /// The place of a chunk whose indented context lines lost their sign, or `None` if that is not what happened.
    fn fit_repaired(&self, chunk: &Chunk, from: usize, alone: bool) -> Option<Result<Fit, Misfit>> {
        self.tolerance?;
        match self.fit_lines(&chunk.with_lost_spaces(self.text)?, from, alone, false) {
            Ok(mut fit) if !fit.slips.contains(&Slip::Indentation) => {
                fit.slips.insert(Slip::LostSign);
                Some(Ok(fit))
            }
            Err(misfit @ Misfit::Judged(Verdict::Ambiguous { .. })) => Some(Err(misfit)),
            _ => None,
        }
    }

    /// A tolerant fit whose replacements leave the context lines alone. That matters only if their endings differ.
    fn by_signs(&self, chunk: &Chunk, mut fit: Fit) -> Fit {
        if self.document.endings() == Endings::Mixed {
            let (start, found) = (fit.place.start, &self.text[fit.place.clone()]);
            let within = |part: &Replacement<'static>| Replacement {
                range: part.range.start - start..part.range.end - start,
                text: part.text.clone(),
            };
            let result = Replacement::apply(&Vec::from_iter(fit.replacements.iter().map(within)), found);
            if result.is_empty() || result.ends_with('\n') {
                fit.replacements = chunk.replacements(found, &result, start).unwrap_or(fit.replacements);
            }
        }
        fit
    }

    /// A line without a sign that is nowhere in the file explains a miss better than the nearest lines would.
    fn blame_sign(&self, chunk: &Chunk, misfit: Misfit) -> Misfit {
        if chunk.unsigned.is_empty() {
            return misfit;
        }
        let lines = HashSet::<&str>::from_iter(self.text.lines().map(str::trim));
        let stray = chunk.unsigned.iter().find(|line| !lines.contains(line.text.trim()));
        stray.map_or(misfit, |line| Misfit::Unsigned(line.clone()))
    }

    fn fit_loosely(&self, old: &str, new: &str, within: Range<usize>, alone: bool) -> Result<Fit, Misfit> {
        // To an edit, a break at its start is the end of the line above. Here it is a blank line.
        let shared = old.bytes().zip(new.bytes()).take_while(|pair| *pair == (b'\n', b'\n')).count();
        let (old, new) = (&old[shared..], &new[shared..]);
        let Some(tolerance) = self.tolerance.filter(|_| !old.is_empty()) else {
            return Err(Misfit::Judged(Verdict::Nothing));
        };
        let moved = |range: Range<usize>| within.start + range.start..within.start + range.end;
        let query = Query { old, new, all: false, tolerance: Some(tolerance) };
        Err(Misfit::Judged(match query.judge_lines(&self.text[within.clone()], tolerance) {
            Verdict::Matched(matched) => {
                let place = moved(matched.places().pop().unwrap_or_default());
                let (replacements, slips) = matched.into_replacements();
                let replacements =
                    owned(replacements).map(|part| Replacement { range: moved(part.range), ..part });
                if is_line_start(self.text, place.start) {
                    return Ok(Fit { place, replacements: replacements.collect(), slips });
                }
                Verdict::Nothing
            }
            Verdict::Ambiguous { first, .. }
                if !alone && line_end(self.text, moved(first[0].clone()).end) < within.end =>
            {
                let end = line_end(self.text, moved(first[0].clone()).end);
                return self.fit_loosely(old, new, within.start..end, true);
            }
            Verdict::Ambiguous { count, or_more, first } => {
                Verdict::Ambiguous { count, or_more, first: first.into_iter().map(moved).collect() }
            }
            Verdict::AlreadyApplied(place) => Verdict::AlreadyApplied(moved(place)),
            Verdict::Obstructed(place, obstacle) => Verdict::Obstructed(moved(place), obstacle),
            Verdict::TooLarge => Verdict::TooLarge,
            Verdict::Nothing => Verdict::Nothing,
        }))
    }

    /// A chunk that is in the file, only not where it was sought, needs other advice than one that is nowhere.
    fn explained(&self, chunk: &Chunk, misfit: Misfit) -> Misfit {
        let Misfit::Judged(Verdict::Nothing) = misfit else { return misfit };
        let anywhere = Chunk { is_at_end: false, ..chunk.clone() };
        match self.fit(&anywhere, 0, false) {
            Ok(Fit { place, .. }) if chunk.is_at_end && place.end < self.text.len() => {
                Misfit::NotAtEnd(place)
            }
            Ok(Fit { place, .. }) => Misfit::OutOfOrder(place),
            Err(_) => misfit,
        }
    }

    /// A diff of a file's first line has the byte-order mark in it.
    fn as_text<'t>(&self, lines: &'t str) -> Cow<'t, str> {
        let has_mark = self.document.form().bom_len > 0;
        self.document.as_text(lines.strip_prefix('\u{FEFF}').filter(|_| has_mark).unwrap_or(lines))
    }
}

impl Chunk {
    /// Whether it only adds lines, at the end. The chunks after it may be about earlier lines.
    fn is_appendix(&self) -> bool {
        self.old.is_empty() && self.anchors.is_empty()
    }
}

impl Misfit {
    /// Without the line break that the search put after a last line that has none.
    fn clamped(mut self, len: usize) -> Self {
        let places = match &mut self {
            Self::Judged(Verdict::Ambiguous { first, .. }) => first.as_mut_slice(),
            Self::Judged(Verdict::AlreadyApplied(place) | Verdict::Obstructed(place, _))
            | Self::OutOfOrder(place)
            | Self::NotAtEnd(place) => std::slice::from_mut(place),
            _ => &mut [],
        };
        places.iter_mut().for_each(|place| *place = place.start.min(len)..place.end.min(len));
        self
    }
}

fn owned(replacements: Vec<Replacement<'_>>) -> impl Iterator<Item = Replacement<'static>> {
    replacements.into_iter().map(Replacement::into_owned)
}
