//! Refusing an edit with the lines that the next call needs.

use std::ops::Range;
use std::path::Path;

use surefile_text::{Document, Excerpt, Hint, RangeSet, Undo, Verdict, hint, line_span};

use crate::base::refusal::{
    Code, Problem, Refusal, ToolProblem, counted, describe_differences, display_path,
};
use crate::config::settings::Settings;
use crate::store::ledger::{Purpose, Unchanged};

/// A refusal shows up to this many lines. For more, it asks for a read or picks those that matter.
const FEW_LINES: usize = 40;
const MOST_BYTES: usize = 5000;
/// A warning names the lines of this many places.
const MOST_NEAR_MATCHES: usize = 6;

/// A refused edit, and the bytes of the file that its refusal shows.
#[derive(Debug)]
pub(crate) struct Miss {
    pub(crate) refusal: Refusal,
    pub(crate) shown: Vec<Range<usize>>,
}

/// What an edit was tried on.
#[derive(Clone, Copy)]
pub(super) struct EditContext<'a> {
    pub(super) base: &'a Unchanged,
    pub(super) document: &'a Document,
    /// The earlier edits of this call, which lead from the file to `document`.
    pub(super) undos: &'a [Undo],
    pub(super) settings: &'a Settings,
    pub(super) heading: &'a str,
}

impl EditContext<'_> {
    pub(super) fn missed(&self, verdict: Verdict<'_>, old: &str, new: &str) -> Miss {
        let text = self.document.text();
        match verdict {
            Verdict::Ambiguous { count, or_more, first } => {
                let lines =
                    first.iter().map(|place| *line_span(text, place.start..place.start).start()).collect();
                // What tells the candidates apart lies just outside them.
                let mut edges: Vec<_> = first
                    .iter()
                    .flat_map(|place| [place.start, text.floor_char_boundary(place.end - 1)])
                    .collect();
                edges.sort_unstable();
                let context = if count <= 3 { 2 } else { 1 };
                self.showing(
                    ToolProblem::Ambiguous { count, or_more, lines },
                    edges.into_iter().map(|at| at..at).collect(),
                    context,
                )
            }
            Verdict::AlreadyApplied(place) => self.showing(
                ToolProblem::AlreadyApplied { lines: line_span(text, place.clone()) },
                self.outline(place),
                0,
            ),
            Verdict::Obstructed(place, obstacle) => {
                self.showing(ToolProblem::Unshiftable(obstacle), self.outline(place), 0)
            }
            Verdict::TooLarge => Refusal::from(Problem::FileTooLarge { path: self.base.file().path() })
                .headed(self.heading)
                .into(),
            Verdict::Nothing | Verdict::Matched(_) => self.not_found(old, new),
        }
    }

    pub(super) fn repeated(&self, place: Option<Range<usize>>) -> Miss {
        let place = place.filter(|place| self.document.text().get(place.clone()).is_some());
        self.showing(ToolProblem::Repeated, place.map(|place| self.outline(place)).unwrap_or_default(), 1)
    }

    pub(super) fn stale(&self) -> Miss {
        self.base.stale(Purpose::Edit, self.settings).headed(self.heading).into()
    }

    /// `seen` is of this document's bytes. The refusal speaks of the file itself, since that is what can be read.
    pub(super) fn require_seen(&self, seen: &RangeSet, places: &[Range<usize>]) -> Result<(), Miss> {
        let Some(original) = self.base.original().filter(|_| self.base.is_guarded()) else { return Ok(()) };
        let in_bytes = places.iter().zip(self.document.to_bytes(places.iter().cloned()));
        let unseen: Vec<_> = in_bytes
            .filter(|(_, bytes)| !seen.covers(bytes.clone()))
            .map(|(place, _)| place.clone())
            .collect();
        let (Some(first), Some(last)) = (unseen.first(), unseen.last()) else { return Ok(()) };
        if self.base.merged().is_some() {
            return Err(self.stale());
        }
        let (path, file) = (self.base.file().path(), &original.document);
        let refusal = Refusal::from(Problem::UnseenButShown { path }).headed(self.heading);
        let context = if unseen.len() == 1 { 2 } else { 0 };
        let places = unseen.iter().map(|place| self.in_file(place.clone()));
        let excerpt =
            Excerpt::around(file.text(), places, context, FEW_LINES, refusal.room(self.settings.budget()));
        if excerpt.complete {
            return Err(Miss {
                refusal: refusal.with_body(excerpt.numbered),
                shown: file.to_bytes(excerpt.shown).collect(),
            });
        }
        let bytes = file.to_bytes([self.in_file(first.start..last.end)]).next().unwrap_or_default();
        let mut span = file.position_of(bytes.start)..file.position_of(bytes.end);
        // A column is worth naming only far into a line.
        if span.start.column < 2000 {
            span.start.column = 1;
        }
        Err(self.base.refuse(ToolProblem::Unseen { span }).headed(self.heading).into())
    }

    fn not_found(&self, old: &str, new: &str) -> Miss {
        let text = self.document.text();
        if let Some(place) = Undo::find_earlier(self.base.own_edits().undos().chain(self.undos), text, old) {
            return self.showing(ToolProblem::MatchedEarlier, self.outline(place), 1);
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
            places.extend(self.outline(nearest.clone()).into_iter().filter(Range::is_empty));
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
        let tool_problem = match differences.is_empty() {
            true => ToolProblem::WeakMatch { lines, runner_up },
            false => {
                // An edit that only removes text leaves no proof of having been made, but it may have been.
                let (kept, differences) =
                    (new.trim(), describe_differences(text, &differences, self.settings.budget().share(4)));
                let may_be_done = !kept.is_empty() && old.contains(kept) && text[nearest].contains(kept);
                ToolProblem::NoMatch { lines, differences, runner_up, may_be_done }
            }
        };
        self.showing(tool_problem, places, 1)
    }

    /// A place, or only its two ends if it is long.
    pub(super) fn outline(&self, place: Range<usize>) -> Vec<Range<usize>> {
        let text = self.document.text();
        if place.len() < MOST_BYTES / 3 && line_span(text, place.clone()).count() <= FEW_LINES / 2 {
            return vec![place];
        }
        [place.start, text.floor_char_boundary(place.end - 1)].map(|at| at..at).into()
    }

    pub(super) fn showing(
        &self,
        tool_problem: ToolProblem<'_>,
        places: Vec<Range<usize>>,
        context: usize,
    ) -> Miss {
        let mut refusal = self.base.refuse(tool_problem).headed(self.heading);
        if refusal.code() == Code::AlreadyApplied && !self.heading.is_empty() {
            refusal = refusal.and("If the call has edits that are still to be made, send only those.");
        }
        if !self.undos.is_empty() && !places.is_empty() {
            refusal = refusal.and("(These lines are as this call's earlier edits would have left them.)");
        }
        let room = refusal.room(self.settings.budget()).at_most(MOST_BYTES);
        let excerpt = Excerpt::around(self.document.text(), places, context, FEW_LINES + 12, room);
        Miss { refusal: refusal.with_body(excerpt.numbered), shown: self.bytes_of_file(excerpt.shown) }
    }

    fn in_file(&self, range: Range<usize>) -> Range<usize> {
        self.undos.iter().rev().fold(range, |range, undo| undo.back(range))
    }

    /// What an earlier edit replaced had been seen already, so a range may grow over that.
    fn bytes_of_file(&self, shown: Vec<Range<usize>>) -> Vec<Range<usize>> {
        let mut in_text = RangeSet::default();
        shown.into_iter().for_each(|range| in_text.add_bytes(self.in_file(range)));
        let ranges = in_text.ranges().iter().map(|range| range.start as usize..range.end as usize);
        self.base.original().map(|original| original.document.to_bytes(ranges).collect()).unwrap_or_default()
    }
}

/// Tells of the places, in order, that an exact `replace_all` left because they only look like the text that was sent.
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

impl From<Refusal> for Miss {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, shown: Vec::new() }
    }
}
