//! The refusals of edits, which quote the lines that the agent needs for its next call.

use std::ops::Range;
use std::path::{Path, PathBuf};

use surefile_text::{Budget, Excerpt, Hint, RangeSet, Undo, Verdict, hint, line_span};

use super::current::{CurrentFile, Knowledge, Original};
use super::draft::Draft;
use super::operation::{Operation, Purpose};
use crate::base::fingerprint::Fingerprint;
use crate::base::refusal::{Problem, Refusal, ToolProblem, counted, describe_differences, display_path};
use crate::store::ledger::Entry;

/// A refusal shows up to this many lines for an edit. For more, it asks for a read or picks those that matter.
const FEW_LINES: usize = 40;
const MOST_BYTES: usize = 5000;
/// A warning names the lines of this many places.
const MOST_NEAR_MATCHES: usize = 6;
/// Room is kept for the words that say which edit of a call failed. This is about as long as they get.
const LONGEST_HEADING: &str = "edits 10000, 10000, 10000, 10000 and 10000 more of 10000 failed, so none was made: \
    \nIf the call has edits that are still to be made, send only those.\n";

/// A refused operation, or a refused edit of one.
#[derive(Debug)]
pub(crate) struct Miss {
    pub(crate) refusal: Refusal,
    /// The indices of the operation's edits that it is about, in order. It is empty if it is about the whole file.
    pub(crate) edits: Vec<usize>,
    /// What comes to count as seen if the agent gets this refusal.
    pub(crate) shown: Option<Box<ShownLines>>,
}

/// The part of a file that a refusal quotes.
#[derive(Debug)]
pub(crate) struct ShownLines {
    pub(crate) path: PathBuf,
    pub(crate) fingerprint: Fingerprint,
    /// Ranges of the bytes of the file's text.
    pub(crate) bytes: Vec<Range<usize>>,
    /// The lines as they are quoted.
    pub(crate) numbered: String,
    /// False if they are only the first of the matches that were not shown before.
    pub(crate) is_complete: bool,
    /// The file's current content, if the ledger lacks it. It is recorded when these lines are shown.
    pub(crate) entry: Option<Entry>,
}

impl Miss {
    pub(crate) fn headed(self, heading: &str) -> Self {
        Self { refusal: self.refusal.headed(heading), ..self }
    }

    pub(crate) fn of_edits(self, edits: Vec<usize>) -> Self {
        Self { edits, ..self }
    }

    /// Hides the secrets that the operation spelled out, since a hint may quote what was sent.
    pub(super) fn without_secrets(misses: Vec<Self>, operation: Operation<'_>) -> Vec<Self> {
        let secrets = operation.secrets();
        misses.into_iter().map(|miss| Self { refusal: miss.refusal.masked(&secrets), ..miss }).collect()
    }

    /// The room that is left for lines of the file.
    pub(super) fn room(&self, current: &CurrentFile<'_>) -> Budget {
        self.refusal.room(current.settings().budget()).less(LONGEST_HEADING)
    }

    /// Adds lines, which show these ranges of the view's text. The ranges must be in order.
    pub(super) fn showing(self, current: &CurrentFile<'_>, lines: String, ranges: Vec<Range<usize>>) -> Self {
        let shown = current.original.as_ref().map(|original| {
            let in_view = original.view.document.to_bytes(ranges);
            let bytes = in_view.map(|range| original.view.mask.range_to_stored(range)).collect();
            Box::new(ShownLines {
                path: current.file.path().into(),
                fingerprint: original.fingerprint,
                bytes,
                numbered: lines.clone(),
                is_complete: true,
                entry: None,
            })
        });
        Self { refusal: self.refusal.with_body(lines), shown, ..self }
    }

    /// Lets the lines that it shows count, although the ledger has no entry for the file's present content.
    pub(super) fn catching_up(mut self, current: &CurrentFile<'_>) -> Self {
        if let Some(shown) = &mut self.shown {
            shown.entry = current.original.as_ref().map(Original::to_entry);
        }
        self
    }
}

impl<T: Into<Refusal>> From<T> for Miss {
    fn from(refusal: T) -> Self {
        Self { refusal: refusal.into(), edits: Vec::new(), shown: None }
    }
}

impl From<Miss> for Vec<Miss> {
    fn from(miss: Miss) -> Self {
        vec![miss]
    }
}

impl From<Refusal> for Vec<Miss> {
    fn from(refusal: Refusal) -> Self {
        vec![refusal.into()]
    }
}

impl CurrentFile<'_> {
    /// The refusal for `edits` changes that would replace these places of the view, which were not shown.
    pub(super) fn unseen(&self, places: Vec<Range<usize>>, edits: usize) -> Miss {
        let Some(document) = self.document() else { return self.refuse(ToolProblem::NotRead).into() };
        if self.outside_change.is_some() {
            return self.stale(Purpose::Edit);
        }
        let all = places[0].start..places[places.len() - 1].end;
        let miss = Miss::from(Problem::UnseenButShown { path: self.file.path() });
        let context = if places.len() == 1 { 2 } else { 0 };
        let excerpt = Excerpt::around(document.text(), places, context, edits * FEW_LINES, miss.room(self));
        if excerpt.complete {
            return miss.showing(self, excerpt.numbered, excerpt.shown);
        }
        let bytes = document.to_bytes([all]).next().unwrap_or_default();
        let mut span = document.position_of(bytes.start)..document.position_of(bytes.end);
        // A column is worth naming only far into a line.
        if span.start.column < 2000 {
            span.start.column = 1;
        }
        self.refuse_unseen(ToolProblem::Unseen { span }).into()
    }
}

impl Draft<'_> {
    /// The refusal for an edit that does not match in exactly one place.
    pub(super) fn missed(&self, verdict: Verdict<'_>, old: &str, new: &str) -> Miss {
        if self.current.outside_change.is_some() {
            return self.current.stale(Purpose::Edit);
        }
        let text = self.text.text();
        match verdict {
            Verdict::Ambiguous { count, or_more, first } => {
                let lines =
                    first.iter().map(|place| *line_span(text, place.start..place.start).start()).collect();
                self.showing_candidates(ToolProblem::Ambiguous { count, or_more, lines }, &first)
            }
            Verdict::AlreadyApplied(place) => {
                let lines = line_span(text, place.clone());
                self.showing(ToolProblem::AlreadyApplied { lines }, self.ends_of(place), 0)
            }
            Verdict::Obstructed(place, obstacle) => {
                self.showing(ToolProblem::Unshiftable(obstacle), self.ends_of(place), 0)
            }
            Verdict::TooLarge => Problem::FileTooLarge { path: self.current.file.path() }.into(),
            Verdict::Nothing | Verdict::Matched(_) => self.not_found(old, new),
        }
    }

    /// The refusal for an edit that was made before. `place` is where its result stands, if that is known.
    pub(super) fn repeated(&self, place: Option<Range<usize>>) -> Miss {
        let place = place.filter(|place| self.text.text().get(place.clone()).is_some());
        self.showing(ToolProblem::Repeated, place.map(|place| self.ends_of(place)).unwrap_or_default(), 1)
    }

    /// Refuses the edits that replace text which was not shown. The refusal quotes the file itself, not the draft,
    /// since that is what can be read.
    pub(super) fn require_seen(&mut self) -> Result<(), Miss> {
        let Self { current, document, .. } = *self;
        if !current.is_guarded || current.seen.covers(document.text_bytes()) {
            return Ok(());
        }
        let mut places = std::mem::take(&mut self.must_be_seen);
        places.sort_by_key(|(place, _)| place.start);
        // Where an edit builds on an earlier one, their places overlap. The overlap needs only one check.
        let mut checked = 0;
        for (place, _) in &mut places {
            *place = place.start.max(checked)..place.end.max(checked);
            checked = place.end;
        }
        let in_bytes = document.to_bytes(places.iter().map(|(place, _)| place.clone()));
        let unseen = places.iter().zip(in_bytes).filter(|(_, bytes)| !current.seen.covers(bytes.clone()));
        let (unseen, mut edits): (Vec<_>, Vec<_>) = unseen.map(|(place, _)| place.clone()).unzip();
        edits.sort_unstable();
        edits.dedup();
        if edits.is_empty() {
            return Ok(());
        }
        if self.is_found
            && let Some(miss) = self.unseen_matches(&unseen)
        {
            return Err(miss);
        }
        Err(current.unseen(unseen, edits.len()).of_edits(edits))
    }

    /// Shows as many of the matches as fit, in a file that a search found. `None` if not even the first does.
    fn unseen_matches(&self, places: &[Range<usize>]) -> Option<Miss> {
        let Self { current, document, .. } = *self;
        let miss = Miss::from(Problem::UnseenButShown { path: current.file.path() });
        let room = miss.room(current);
        let excerpt = Excerpt::around(document.text(), places.iter().cloned(), 0, room.bytes(), room);
        if excerpt.shown.last()?.end < places[0].end {
            return None;
        }
        let mut miss = miss.showing(current, excerpt.numbered, excerpt.shown);
        miss.shown.as_mut()?.is_complete = excerpt.complete;
        Some(if current.knowledge == Knowledge::Unknown { miss.catching_up(current) } else { miss })
    }

    fn not_found(&self, old: &str, new: &str) -> Miss {
        let text = self.text.text();
        let in_this_call = self.undo_of_all();
        let undos = self.current.own_edits.undos().chain([&in_this_call]).filter(|undo| !undo.0.is_empty());
        if let Some(place) = Undo::find_earlier(undos, text, old) {
            return self.showing(ToolProblem::MatchedEarlier, self.ends_of(place), 1);
        }
        let Some(Hint { nearest, differences, runner_up }) = hint(text, old) else {
            return self.showing(ToolProblem::NothingClose, Vec::new(), 0);
        };
        let is_few =
            nearest.len() < MOST_BYTES / 2 && line_span(text, nearest.clone()).count() + 2 <= FEW_LINES;
        let mut places = vec![nearest.clone()];
        if !is_few {
            places = differences
                .iter()
                .map(|difference| difference.at()..difference.at())
                .take(FEW_LINES / 6)
                .collect();
            places.extend(self.ends_of(nearest.clone()).into_iter().filter(Range::is_empty));
        }
        let other = runner_up.map(|place| (line_span(text, place.clone()), place));
        if let Some((lines, place)) = &other {
            places.push(if is_few && lines.clone().count() <= 8 {
                place.clone()
            } else {
                place.start..place.start
            });
        }
        places.sort_by_key(|place| place.start);
        let (lines, runner_up) = (line_span(text, nearest.clone()), other.map(|(lines, _)| lines));
        let problem = if differences.is_empty() {
            ToolProblem::WeakMatch { lines, runner_up }
        } else {
            // An edit that only removes text leaves no proof of having been made, but it may have been.
            let kept = new.trim();
            let may_be_done = !kept.is_empty() && old.contains(kept) && text[nearest].contains(kept);
            let differences =
                describe_differences(text, &differences, self.current.settings().budget().share(4));
            ToolProblem::NoMatch { lines, differences, runner_up, may_be_done }
        };
        self.showing(problem, places, 1)
    }

    /// A place, or only its two ends if it is long.
    pub(super) fn ends_of(&self, place: Range<usize>) -> Vec<Range<usize>> {
        let text = self.text.text();
        if place.len() < MOST_BYTES / 3 && line_span(text, place.clone()).count() <= FEW_LINES / 2 {
            return vec![place];
        }
        [place.start, text.floor_char_boundary(place.end - 1)].map(|at| at..at).into()
    }

    /// A refusal that shows the ends of each place with context, since the context is what tells the places apart.
    pub(super) fn showing_candidates(&self, problem: ToolProblem<'_>, places: &[Range<usize>]) -> Miss {
        let text = self.text.text();
        let ends = places.iter().flat_map(|place| [place.start, text.floor_char_boundary(place.end - 1)]);
        let mut ends = Vec::from_iter(ends.map(|at| at..at));
        ends.sort_by_key(|end| end.start);
        self.showing(problem, ends, if places.len() <= 3 { 2 } else { 1 })
    }

    /// A refusal that shows places of the draft, with `context` lines around each.
    pub(super) fn showing(
        &self,
        problem: ToolProblem<'_>,
        places: Vec<Range<usize>>,
        context: usize,
    ) -> Miss {
        let mut refusal =
            self.current.tool_names().refuse_about(self.current.file.path(), problem, self.argument);
        if (self.text.is_edited() || !self.is_of_file()) && !places.is_empty() {
            refusal = refusal.and("(These lines are as this call's earlier edits would have left them.)");
        }
        let miss = Miss::from(refusal);
        let room = miss.room(self.current).at_most(MOST_BYTES);
        let excerpt = Excerpt::around(self.text.text(), places, context, FEW_LINES + 12, room);
        // A shown range that touches an earlier edit also covers the text which that edit replaced. The agent quoted
        // it.
        let mut shown = RangeSet::default();
        if self.is_of_file() {
            excerpt.shown.into_iter().for_each(|range| shown.add_bytes(self.text.to_original(range)));
        }
        let ranges = shown.ranges().iter().map(|range| range.start as usize..range.end as usize);
        miss.showing(self.current, excerpt.numbered, ranges.collect())
    }
}

/// Names the places that an exact `replace_all` left alone because they only look like the text that was sent.
pub(super) fn near_matches_warning(path: &Path, text: &str, places: &[Range<usize>]) -> String {
    let mut lines = Vec::from_iter(
        places
            .iter()
            .take(MOST_NEAR_MATCHES)
            .map(|place| line_span(text, place.start..place.start).start().to_string()),
    );
    lines.dedup();
    format!(
        "{} in {} with other whitespace or look-alike characters did not change (from {} {}{}, as numbered before this \
         edit). To change those too, copy their text exactly.",
        counted(places.len(), "more place"),
        display_path(path),
        if lines.len() == 1 { "line" } else { "lines" },
        lines.join(", "),
        if places.len() > MOST_NEAR_MATCHES { ", …" } else { "" },
    )
}
