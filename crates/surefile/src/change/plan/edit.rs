//! Planning edits of one file, each made in the result of the one before.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use surefile_text::{
    Curling, Document, Matched, Passage, Query, RangeSet, Replacement, Slip, Splices, Target, Tolerance,
    Undo, Verdict, with_lf,
};

use super::miss::{EditContext, Miss, near_matches_warning};
use super::{Outcome, Plan, require_within_limit};
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::base::request::TextEdit;
use crate::change::encoding;
use crate::change::losses;
use crate::config::settings::Settings;
use crate::store::ledger::Unchanged;

const PROSE_EXTENSIONS: [&str; 12] =
    ["adoc", "asciidoc", "markdown", "md", "mdx", "org", "qmd", "rmd", "rst", "text", "textile", "txt"];
/// A reply has room for far fewer changes than this.
const MOST_SHOWN: usize = 200;

/// A file, with the edits that have been made in it so far.
#[derive(Debug)]
pub(crate) struct Draft<'a> {
    pub(super) base: Unchanged,
    pub(super) settings: &'a Settings,
    pub(super) edits: Vec<&'a TextEdit>,
    /// The result of every edit but the last, if there are several.
    working: Option<Document>,
    /// The last edit, which is carried out only if another follows.
    outcome: Option<Outcome>,
    undos: Vec<Undo>,
    /// Under `stale = "merge"`, the file as the agent believes it to be.
    believed: Option<String>,
}

impl Unchanged {
    /// `edits` are all that are to come, so that a repeat of the last change is known before any is made.
    pub(crate) fn draft<'a>(
        self,
        edits: &[&TextEdit],
        heading: &str,
        settings: &'a Settings,
    ) -> Result<Draft<'a>, Miss> {
        if let Some(original) = self.original().filter(|_| self.own_edits().is_repeated_by(edits)) {
            let context =
                EditContext { base: &self, document: &original.document, undos: &[], settings, heading };
            return Err(context.repeated(self.own_edits().last_place()));
        }
        let believed = self.merged().map(|outside| outside.before.text().to_owned());
        Ok(Draft {
            base: self,
            settings,
            edits: Vec::new(),
            working: None,
            outcome: None,
            undos: Vec::new(),
            believed,
        })
    }
}

impl<'a> Draft<'a> {
    /// Makes one more edit. `heading` begins any refusal, to say which edit it is about.
    pub(crate) fn apply(&mut self, edit: &'a TextEdit, heading: &str) -> Result<(), Miss> {
        self.add(edit, |draft, earlier| {
            if edit.old.is_empty() {
                draft.fill(edit, heading)
            } else {
                draft.replace(edit, earlier, heading)
            }
        })
    }

    /// `make` gets the outcome of the edits so far, and `edit` stands for it when a repeat is looked for.
    pub(super) fn add(
        &mut self,
        edit: &'a TextEdit,
        make: impl FnOnce(&mut Self, Option<&Outcome>) -> Result<(Outcome, Undo), Miss>,
    ) -> Result<(), Miss> {
        let earlier = self.carry_out_last();
        let made = make(self, earlier.as_ref())?;
        self.append(&[edit], earlier, made);
        Ok(())
    }

    /// Makes the first of these edits in one pass over the file, as far as they are exact and independent, and says
    /// how many that was. Whatever is amiss with the next is for [`Draft::apply`] to tell.
    pub(crate) fn apply_together(&mut self, edits: &[&'a TextEdit]) -> usize {
        let earlier = self.carry_out_last();
        let Some((count, made)) = self.together(edits, earlier.as_ref()) else {
            self.outcome = earlier;
            return 0;
        };
        self.append(&edits[..count], earlier, made);
        count
    }

    fn append(&mut self, edits: &[&'a TextEdit], earlier: Option<Outcome>, (outcome, undo): (Outcome, Undo)) {
        self.outcome = Some(match earlier {
            Some(earlier) => earlier.followed_by(outcome, &undo),
            None => outcome,
        });
        self.undos.push(undo);
        self.edits.extend(edits);
    }

    pub(crate) fn finish(mut self) -> Result<Plan, Refusal> {
        let old = self.base.original().map(|old| &old.document);
        let encoding = old.map_or(surefile_text::Encoding::Utf8, |old| old.form().encoding);
        let mut outcome = self
            .outcome
            .unwrap_or_else(|| Outcome::new(Splices::default(), encoding, self.base.seen().clone()));
        if let Some(working) = self.working.take() {
            let result = Document::new(outcome.splices.apply(working.into_bytes()), outcome.encoding);
            outcome.passages = Passage::between(old.map_or("", Document::text), result.text());
            outcome.splices = Splices::whole(old.map_or(0, |old| old.byte_len()), result.into_bytes());
        }
        outcome.doubts.extend(losses::of_edit(&self.base, &outcome.passages, self.settings));
        outcome.own_edits = self.base.own_edits().after(&self.edits, self.undos);
        Plan::new(self.base, outcome, self.settings)
    }

    /// What the next edit is tried on.
    pub(super) fn context<'s>(&'s self, heading: &'s str) -> Result<EditContext<'s>, Refusal> {
        let document = self.document().ok_or(Problem::Deleted { path: self.base.file().path() })?;
        Ok(EditContext { base: &self.base, document, undos: &self.undos, settings: self.settings, heading })
    }

    fn document(&self) -> Option<&Document> {
        self.working.as_ref().or(self.base.original().map(|old| &old.document))
    }

    fn carry_out_last(&mut self) -> Option<Outcome> {
        let mut last = self.outcome.take()?;
        let original = || self.base.original().map(|old| old.document.bytes().to_vec()).unwrap_or_default();
        let bytes = self.working.take().map_or_else(original, Document::into_bytes);
        self.working = Some(Document::new(std::mem::take(&mut last.splices).apply(bytes), last.encoding));
        Some(last)
    }

    fn fill(&self, edit: &TextEdit, heading: &str) -> Result<(Outcome, Undo), Miss> {
        if self.document().is_some_and(|document| !document.text().is_empty()) {
            return Err(self.base.refuse(ToolProblem::EmptyOldString).headed(heading).into());
        }
        let outcome = self.base.rewritten(self.document(), &edit.new, Target::default(), self.settings);
        let undo = Undo::of("", &[Replacement { range: 0..0, text: with_lf(&edit.new) }]);
        Ok((outcome.map_err(|refusal| refusal.headed(heading))?, undo))
    }

    fn replace(
        &mut self,
        edit: &TextEdit,
        earlier: Option<&Outcome>,
        heading: &str,
    ) -> Result<(Outcome, Undo), Miss> {
        let (base, path) = (&self.base, self.base.file().path());
        let context = self.context(heading)?;
        let document = context.document;
        if self.edits.last().is_some_and(|last| *last == edit) {
            return Err(context.repeated(self.undos.last().and_then(|undo| Some(undo.0.first()?.0.clone()))));
        }
        let (old, new) = (document.as_text(&edit.old), document.as_text(&edit.new));
        let old = context.with_markers(&old);
        let query =
            Query { old: &old, new: &new, all: edit.replace_all, tolerance: tolerance(base, self.settings) };
        let matched = match query.judge(document.text()) {
            Verdict::Matched(matched) => matched,
            _ if base.merged().is_some() => return Err(context.stale()),
            verdict => return Err(context.missed(verdict, &old, &new)),
        };
        if let Some(place) = earlier_result(base, &self.edits, edit, &matched, (document.text(), &old, &new))
        {
            return Err(context.repeated(Some(place)));
        }
        let places = matched.places();
        let seen = earlier.map_or(base.seen(), |earlier| &earlier.seen);
        context.require_seen(seen, &places)?;
        // Known before anything is built, so that a huge result costs no memory.
        let [added, removed] =
            [&new, &old].map(|text| places.len().saturating_mul(document.stored_len(text)));
        require_within_limit(base, document.byte_len().saturating_add(added).saturating_sub(removed))?;
        // Someone else's change must not decide where the edit lands, or whether it does.
        let same_edit = |believed| same_edit_in(believed, query, places.len()).ok_or_else(|| context.stale());
        let believed = self.believed.as_deref().map(same_edit).transpose()?;

        let left_out =
            if matched.is_exact() { query.near_matches(document.text(), &places) } else { Vec::new() };
        let (replacements, slips) = matched.into_replacements();
        let (mut outcome, undo) = context.made(seen, &replacements, slips)?;
        outcome.places = places.len();
        if !left_out.is_empty() {
            outcome.warnings.push(near_matches_warning(path, document.text(), &left_out));
        }
        self.believed = believed;
        Ok((outcome, undo))
    }
}

impl Outcome {
    fn followed_by(mut self, mut next: Self, undo: &Undo) -> Self {
        next.changed.extend(self.changed.into_iter().map(|range| undo.forward(range)));
        next.changed.sort_by_key(|range| range.start);
        next.changed.truncate(MOST_SHOWN);
        next.slips.append(&mut self.slips);
        self.warnings.append(&mut next.warnings);
        self.doubts.append(&mut next.doubts);
        Self { places: self.places + next.places, warnings: self.warnings, doubts: self.doubts, ..next }
    }
}

impl EditContext<'_> {
    /// Text to look for, with markers where the agent spelled out a whole hidden value.
    pub(super) fn with_markers<'t>(&self, sent: &'t str) -> Cow<'t, str> {
        match self.base.original() {
            Some(original) if !original.mask.is_empty() => {
                original.mask.hide_sent(sent, self.document.text())
            }
            _ => Cow::Borrowed(sent),
        }
    }

    pub(super) fn made(
        &self,
        seen: &RangeSet,
        replacements: &[Replacement<'_>],
        slips: BTreeSet<Slip>,
    ) -> Result<(Outcome, Undo), Refusal> {
        let document = self.document;
        let unencodable = |cause| encoding::unencodable(self.base, cause).headed(self.heading);
        let splices = document.splices(replacements).map_err(unencodable)?;
        let seen = seen.after(&splices, document.byte_len());
        let outcome = Outcome {
            passages: Passage::around(document.text(), replacements),
            changed: Replacement::new_ranges(replacements).collect(),
            slips,
            ..Outcome::new(splices, document.form().encoding, seen)
        };
        Ok((outcome, Undo::of(document.text(), replacements)))
    }
}

/// Where the result of this same edit stands, if it was made lately and matching again would be a mistake: within
/// its own result, or somewhere else by way of a tolerance.
fn earlier_result(
    base: &Unchanged,
    in_this_call: &[&TextEdit],
    edit: &TextEdit,
    matched: &Matched<'_>,
    (text, old, new): (&str, &str, &str),
) -> Option<Range<usize>> {
    let was_last = made_lately(base, in_this_call, edit)?;
    let is_mistake = !matched.is_exact() || was_last && new.contains(old);
    (is_mistake && !new.trim().is_empty()).then(|| text.find(new))?.map(|at| at..at + new.len())
}

/// Whether the same edit was made lately, and if so, whether in the last change or in this one.
pub(super) fn made_lately(base: &Unchanged, in_this_call: &[&TextEdit], edit: &TextEdit) -> Option<bool> {
    let is_in_this_call = || in_this_call.iter().rev().take(256).any(|earlier| *earlier == edit);
    base.own_edits().made(edit).or_else(|| is_in_this_call().then_some(true))
}

/// The text after the edit, if that finds this many places in it.
fn same_edit_in(text: &str, query: Query<'_>, places: usize) -> Option<String> {
    let Verdict::Matched(matched) = query.judge(text) else { return None };
    (matched.places().len() == places).then(|| Replacement::apply(&matched.into_replacements().0, text))
}

pub(super) fn tolerance<'a>(base: &Unchanged, settings: &'a Settings) -> Option<Tolerance<'a>> {
    let path = base.file().path();
    let is_prose = path
        .extension()
        .is_some_and(|extension| PROSE_EXTENSIONS.iter().any(|prose| extension.eq_ignore_ascii_case(prose)));
    let curling = match settings.curl_everywhere {
        true => Curling::Always,
        false if is_prose && !path.ends_with("CMakeLists.txt") => Curling::Prose,
        false => Curling::Never,
    };
    settings.tolerant.then(|| Tolerance { aliases: &settings.aliases, curling })
}
