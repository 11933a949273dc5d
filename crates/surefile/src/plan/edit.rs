//! Planning to replace one string with another.

use std::ops::Range;

use surefile_text::{Document, Excerpt, Found, Passage, Replacement, find_exact, line_span, with_lf};

use super::{Outcome, Plan, require_within_limit};
use crate::ledger::Unchanged;
use crate::refusal::{Problem, Refusal};
use crate::request::EditRequest;
use crate::settings::Settings;

/// An `unseen` refusal shows this many lines itself, and asks for a read of more.
const FEW_LINES: usize = 40;

/// A refused edit, and the bytes of the file that its refusal shows.
#[derive(Debug)]
pub(crate) struct Miss {
    pub(crate) refusal: Refusal,
    pub(crate) shown: Vec<Range<usize>>,
}

impl Unchanged {
    /// `document` is this file's own, which must exist.
    pub(crate) fn replace(self, request: &EditRequest, settings: &Settings) -> Result<Plan, Miss> {
        let Some(original) = self.original() else {
            return Err(Refusal::from(Problem::Deleted { path: self.file().path() }).into());
        };
        let (document, path) = (&original.document, self.file().path());
        let (old, new) = (with_lf(&request.old), with_lf(&request.new));
        let found = find_exact(document.text(), &old, request.replace_all);
        // Someone else's change must not decide where the edit lands, or whether it does.
        if let Some(outside) = self.merged()
            && count(&find_exact(outside.before.text(), &old, request.replace_all)) != count(&found)
        {
            return Err(self.stale(settings).into());
        }
        let starts = match found {
            Found::At(starts) => starts,
            _ if self.merged().is_some() => return Err(self.stale(settings).into()),
            Found::Nothing => return Err(Refusal::from(Problem::NoMatch { path }).into()),
            Found::Several { count, first } => {
                let lines =
                    first.iter().map(|&start| *line_span(document.text(), start..start).start()).collect();
                let refusal = Refusal::from(Problem::Ambiguous { path, count, lines });
                let room = refusal.room(settings.budget()).at_most(4000);
                let excerpt =
                    Excerpt::around(document.text(), first.iter().map(|&start| start..start), 1, 24, room);
                return Err(Miss::showing(refusal, excerpt, document));
            }
        };
        self.require_seen(document, starts.iter().map(|&start| start..start + old.len()), settings)?;
        // Known before anything is built, so that a huge result costs no memory.
        let added = starts.len().saturating_mul(document.stored_len(&new));
        let removed = starts.len().saturating_mul(document.stored_len(&old));
        require_within_limit(&self, document.bytes().len().saturating_add(added).saturating_sub(removed))?;

        let replacements = Replacement::minimal(&old, &new, starts.iter().copied());
        let splices = document
            .splices(&replacements)
            .map_err(|cause| Refusal::from(Problem::Unencodable { path, cause }))?;
        let outcome = Outcome {
            encoding: document.form().encoding,
            seen: self.seen().after(&splices, document.bytes().len()),
            passages: Passage::around(document.text(), &replacements),
            changed: Replacement::new_ranges(&replacements).collect(),
            places: starts.len(),
            splices,
        };
        Ok(Plan::new(self, outcome)?)
    }

    fn require_seen(
        &self,
        document: &Document,
        places: impl Iterator<Item = Range<usize>> + Clone,
        settings: &Settings,
    ) -> Result<(), Miss> {
        let in_bytes = places.clone().zip(document.to_bytes(places));
        let (unseen, bytes): (Vec<_>, Vec<_>) =
            in_bytes.filter(|(_, bytes)| self.is_guarded() && !self.seen().covers(bytes.clone())).unzip();
        let (Some(first), Some(last)) = (bytes.first(), bytes.last()) else { return Ok(()) };
        if self.merged().is_some() {
            return Err(self.stale(settings).into());
        }
        let path = self.file().path();
        let refusal = Refusal::from(Problem::UnseenButShown { path });
        let context = if unseen.len() == 1 { 2 } else { 0 };
        let excerpt =
            Excerpt::around(document.text(), unseen, context, FEW_LINES, refusal.room(settings.budget()));
        if excerpt.complete {
            return Err(Miss::showing(refusal, excerpt, document));
        }
        let mut span = document.position_of(first.start)..document.position_of(last.end);
        if span.start.column < 2000 {
            span.start.column = 1;
        }
        Err(Refusal::from(Problem::Unseen { path, span }).into())
    }
}

impl Miss {
    fn showing(refusal: Refusal, excerpt: Excerpt, document: &Document) -> Self {
        Self {
            refusal: refusal.with_body(excerpt.numbered),
            shown: document.to_bytes(excerpt.shown).collect(),
        }
    }
}

impl From<Refusal> for Miss {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, shown: Vec::new() }
    }
}

fn count(found: &Found) -> usize {
    match found {
        Found::Nothing => 0,
        Found::At(starts) => starts.len(),
        Found::Several { count, .. } => *count,
    }
}
