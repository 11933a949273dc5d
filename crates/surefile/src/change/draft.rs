//! Planning edits of one file, each made in the result of those before it.
//!
//! The edits are composed in the file's text, and turned into bytes once, at the end.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use surefile_text::{
    Curling, Document, Passage, Query, Replacement, Revision, Slip, Splices, Target, Tolerance, Undo,
    Unencodable, Verdict, line_range, with_lf,
};

use super::current::CurrentFile;
use super::miss::near_matches_warning;
use super::operation::{Operation, Purpose};
use super::{Block, Miss, Outcome, TakenLines, encoding, losses, write};
use crate::base::fingerprint::Fingerprint;
use crate::base::refusal::{Code, ToolProblem};
use crate::base::request::TextEdit;

const PROSE_EXTENSIONS: [&str; 12] =
    ["adoc", "asciidoc", "markdown", "md", "mdx", "org", "qmd", "rmd", "rst", "text", "textile", "txt"];
/// Building an index takes about as long as searching this many bytes.
const LEAST_INDEXED_WORK: usize = 1 << 20;
/// How many of a call's earlier edits are compared with each, to notice one that was sent twice.
const MOST_COMPARED: usize = 256;
/// Each failure costs a search for the nearest lines, and no refusal has room for more.
const MOST_FAILURES: usize = 40;

/// A file's text, with the edits that have been made in it so far.
pub(super) struct Draft<'a> {
    pub(super) current: &'a CurrentFile<'a>,
    /// What the edits began with. It is the file's view, unless the call's first edit filled an empty file.
    pub(super) document: &'a Document,
    pub(super) text: Revision<'a>,
    /// The ranges of `document`'s text that must have been shown, each with the index of the edit that replaces it.
    pub(super) must_be_seen: Vec<(Range<usize>, usize)>,
    /// The ranges of `document`'s text that the agent quoted, and so has seen.
    pub(super) quoted: Vec<Range<usize>>,
    pub(super) places: usize,
    pub(super) slips: BTreeSet<Slip>,
    /// The lines that were cut out or moved.
    pub(super) taken: Option<TakenLines>,
    /// What a refusal calls the text that is looked for, if that is not an edit's old text.
    pub(super) argument: Option<&'static str>,
    /// Whether a search found the file, so that the agent may not have read it.
    pub(super) is_found: bool,
    warnings: Vec<String>,
    /// About how many bytes the result has.
    stored_len: usize,
    /// Two undos: one for all edits but the last, and one for the last.
    undos: [Undo; 2],
    /// Under `stale = "merge"`, the text as the agent believes it to be.
    believed: Option<String>,
}

/// Plans an operation on an existing file. `make` applies the operation's edits to the draft.
pub(super) fn plan(
    current: &CurrentFile<'_>,
    operation: Operation<'_>,
    make: impl FnOnce(&mut Draft<'_>) -> Result<(), Vec<Miss>>,
) -> Result<Outcome, Vec<Miss>> {
    let document = current.document().expect("the guard refuses a missing file");
    let mut draft = Draft::new(current, document);
    draft.argument = match operation {
        Operation::Cut(_) | Operation::Relocate { .. } => Some("`from`"),
        Operation::Paste { .. } => Some("`before`"),
        _ => None,
    };
    // The guard notices a repeated append, since the ledger may not know the file.
    if operation.purpose() != Purpose::Append && current.own_edits.is_repeated_by(operation.digest()) {
        return Err(draft.repeated(current.own_edits.last_place()).into());
    }
    let mut misses = make(&mut draft).err().unwrap_or_default();
    if misses.iter().all(|miss| miss.refusal.code() != Code::Stale) {
        misses.extend(draft.require_seen().err());
    }
    if !misses.is_empty() {
        return Err(misses);
    }
    let (outcome, undos) = draft.finish(operation)?;
    Ok(completed(current, operation, outcome, undos))
}

/// Plans replacements. If the file is missing or empty, the first may fill it.
pub(super) fn replace(current: &CurrentFile<'_>, edits: &[&TextEdit]) -> Result<Outcome, Vec<Miss>> {
    let operation = Operation::Replace(edits);
    if operation.purpose() != Purpose::Fill || !current.text().is_empty() || current.is_container() {
        return plan(current, operation, |draft| draft.replace_each(edits, 0));
    }
    let mut outcome = write::rewritten(current, &edits[0].new, Target::default())?;
    let mut text = with_lf(&edits[0].new).into_owned();
    if edits.len() > 1 {
        let old = current.document().map_or(&[][..], Document::bytes);
        let filled = Document::new(outcome.splices.apply(old.to_vec()), outcome.encoding);
        let mut draft = Draft::new(current, &filled);
        draft.replace_each(edits, 1)?;
        text = draft.text.text().to_owned();
        outcome = draft.finish(operation)?.0;
        let bytes = outcome.splices.apply(filled.into_bytes());
        outcome.seen.add_bytes(0..bytes.len());
        outcome.splices = Splices::whole(old.len(), bytes);
        outcome.passages = Passage::between("", &text);
    }
    let undo = Undo::of("", &[Replacement { range: 0..0, text: text.into() }]);
    Ok(completed(current, operation, outcome, vec![undo]))
}

fn completed(
    current: &CurrentFile<'_>,
    operation: Operation<'_>,
    mut outcome: Outcome,
    undos: Vec<Undo>,
) -> Outcome {
    outcome.doubts.extend(losses::of_edit(current, &outcome.passages));
    outcome.own_edits = current.own_edits.after(Some(operation.digest()), &operation.part_digests(), undos);
    outcome
}

impl<'a> Draft<'a> {
    pub(super) fn new(current: &'a CurrentFile<'a>, document: &'a Document) -> Self {
        Self {
            current,
            document,
            text: Revision::new(document.text()),
            must_be_seen: Vec::new(),
            quoted: Vec::new(),
            places: 0,
            slips: BTreeSet::new(),
            taken: None,
            argument: None,
            is_found: false,
            warnings: Vec::new(),
            stored_len: document.byte_len(),
            undos: Default::default(),
            believed: current.outside_change.as_ref().map(|change| change.before.text().to_owned()),
        }
    }

    /// Makes replacements in the text as it is now.
    pub(super) fn apply(&mut self, replacements: Vec<Replacement<'_>>) {
        self.undos[1] = self.text.replace(replacements);
    }

    /// Call this before the last of several edits. The ledger keeps that edit's place apart, to show it to an agent
    /// that repeats it.
    pub(super) fn begin_last_edit(&mut self) {
        self.undos[0] = self.undo_of_all();
    }

    pub(super) fn undo_of_all(&self) -> Undo {
        Undo::of(self.document.text(), &self.text.replacements())
    }

    /// Whether the draft began with the file's own text, rather than with text that this call put into an empty file.
    pub(super) fn is_of_file(&self) -> bool {
        self.current.document().is_some_and(|document| std::ptr::eq(document, self.document))
    }

    /// Text to look for, with markers where the agent spelled out a whole hidden value.
    pub(super) fn with_markers<'t>(&self, sent: &'t str) -> Cow<'t, str> {
        match self.current.view() {
            Some(view) if view.mask.values().any(|value| sent.contains(value)) => {
                view.mask.hide_sent(sent, self.text.text())
            }
            _ => Cow::Borrowed(sent),
        }
    }

    /// `None` if matching is exact.
    pub(super) fn tolerance(&self) -> Option<Tolerance<'a>> {
        let settings = self.current.settings();
        let path = self.current.file.path();
        let is_prose = self.current.is_container()
            || path.extension().is_some_and(|extension| {
                PROSE_EXTENSIONS.iter().any(|prose| extension.eq_ignore_ascii_case(prose))
            });
        let curling = if settings.curl_everywhere {
            Curling::Always
        } else if is_prose && !path.ends_with("CMakeLists.txt") {
            Curling::Prose
        } else {
            Curling::Never
        };
        settings.tolerant.then(|| Tolerance { aliases: &settings.aliases, curling })
    }

    /// Makes the edits from the index `first` on. One that fails is left out, so that the others are judged too.
    fn replace_each(&mut self, edits: &[&TextEdit], first: usize) -> Result<(), Vec<Miss>> {
        let original = self.document.text();
        if edits.len() > 1 && edits.len().saturating_mul(original.len()) >= LEAST_INDEXED_WORK {
            let indexed = edits.iter().filter(|edit| !edit.replace_all);
            let wanted = Vec::from_iter(indexed.map(|edit| self.document.as_text(&edit.old)));
            self.text = Revision::with_index(original, wanted.iter().map(AsRef::as_ref));
        }
        let digests = Operation::Replace(edits).part_digests();
        let mut made = digests[..first].to_vec();
        let mut misses = Vec::new();
        for (index, edit) in edits.iter().enumerate().skip(first) {
            self.current.formats.cancel.check()?;
            if index + 1 == edits.len() {
                self.begin_last_edit();
            }
            let result = if made.last() == Some(&digests[index]) && edits[index - 1] == *edit {
                Err(self.repeated(self.undos[1].0.first().map(|(place, _)| place.clone())))
            } else {
                self.replace_one(edit, index, self.made_lately(digests[index], &made))
            };
            match result {
                Ok(()) => made.push(digests[index]),
                Err(miss) => {
                    // Any later edit would only be told the same.
                    let is_final = miss.refusal.code() == Code::Stale || misses.len() + 1 == MOST_FAILURES;
                    misses.push(miss.of_edits(vec![index]));
                    if is_final {
                        break;
                    }
                }
            }
        }
        if misses.is_empty() { Ok(()) } else { Err(misses) }
    }

    fn replace_one(&mut self, edit: &TextEdit, index: usize, made: Option<Made>) -> Result<(), Miss> {
        let new = self.document.as_text(&edit.new);
        if edit.old.is_empty() {
            // A blank Word document still has one paragraph.
            let is_blank = self.current.is_container() && self.text.text() == "\n";
            if self.text.text_len() > 0 && !is_blank {
                return Err(self.current.refuse(ToolProblem::EmptyOldString).into());
            }
            self.apply(vec![Replacement { range: 0..0, text: new }]);
            return Ok(());
        }
        let lines = self.lines_numbered(edit.line);
        if let until @ Some(_) = edit.last_lines() {
            return self.replace_block(Block { from: &edit.old, until }, &new, &lines, index);
        }
        let old = self.document.as_text(&edit.old);
        let old = self.with_markers(&old);
        let query = Query { old: &old, new: &new, all: edit.replace_all, tolerance: self.tolerance() };
        let verdict = self.text.judge(query, &lines);
        let Verdict::Matched(matched) = verdict else { return Err(self.missed(verdict, &old, &new)) };
        let places = matched.places();
        let touches = |line: &Range<usize>| places[0].start < line.end && places[0].end > line.start;
        if edit.line > 0 && !lines.iter().any(touches) {
            self.require_sure_despite_line(query, &places[0], &lines, made)?;
        }

        // A recent edit that is sent again must not match inside its own result, or match elsewhere inexactly.
        let is_repeat = match made {
            Some(Made::Last) => !matched.is_exact() || new.contains(&*old),
            Some(Made::Earlier) => !matched.is_exact(),
            None => false,
        };
        if is_repeat
            && !new.trim().is_empty()
            && let Some(at) = self.text.text().find(&*new)
        {
            return Err(self.repeated(Some(at..at + new.len())));
        }
        // This is known before anything is built, so that a huge result costs no memory.
        let [added, removed] =
            [&new, &old].map(|text| places.len().saturating_mul(self.document.stored_len(text)));
        let stored_len = self.stored_len.saturating_add(added).saturating_sub(removed);
        self.current.require_within_limit(stored_len)?;
        // Someone else's change must not decide where the edit lands, or whether it does.
        if let Some(believed) = &self.believed {
            let edited = same_edit_in(believed, query, places.len());
            self.believed = Some(edited.ok_or_else(|| self.current.stale(Purpose::Edit))?);
        }
        if edit.replace_all && matched.is_exact() {
            let left_out = query.near_matches(self.text.text(), &places);
            if !left_out.is_empty() {
                self.warnings.push(near_matches_warning(
                    self.current.file.path(),
                    self.text.text(),
                    &left_out,
                ));
            }
        }

        let (replacements, mut slips) = matched.into_replacements();
        let replacements = replacements.into_iter().map(Replacement::into_owned).collect();
        self.stored_len = stored_len;
        self.slips.append(&mut slips);
        self.places += places.len();
        self.must_be_seen.extend(places.into_iter().map(|place| (self.text.to_original(place), index)));
        self.apply(replacements);
        Ok(())
    }

    /// Replaces every exact match, as the draft's only edit.
    pub(super) fn replace_matches(&mut self, edit: &TextEdit) -> Result<(), Miss> {
        self.is_found = true;
        let old = self.document.as_text(&edit.old);
        let query = Query { old: &old, new: "", all: true, tolerance: None };
        if !matches!(query.judge(self.document.text()), Verdict::Matched(_)) {
            return Err(self.current.refuse(ToolProblem::NothingClose).into());
        }
        self.replace_one(edit, 0, None)
    }

    /// The byte ranges that a line number may refer to. After earlier edits in the call there are two: the line in the
    /// file as it was read, and the line in the draft. There is none for 0.
    fn lines_numbered(&self, number: u64) -> Vec<Range<usize>> {
        let Ok(number @ 1..) = usize::try_from(number) else { return Vec::new() };
        let as_read = line_range(self.document.text(), number).map(|line| self.text.to_result(line));
        as_read.into_iter().chain(line_range(self.text.text(), number)).collect()
    }

    /// The only match is taken even if `line` names another line, since numbers drift. But not if that line may be what
    /// was meant: if it matches with a tolerance, or if this same edit has changed it already.
    fn require_sure_despite_line(
        &self,
        query: Query<'_>,
        place: &Range<usize>,
        lines: &[Range<usize>],
        made: Option<Made>,
    ) -> Result<(), Miss> {
        if made.is_some() {
            return Err(self.repeated(lines.first().cloned()));
        }
        let text = self.text.text();
        for line in lines {
            let count = query.old.lines().count();
            let len: usize = text[line.start..].split_inclusive('\n').take(count).map(str::len).sum();
            if let Verdict::Matched(_) = query.judge(&text[line.start..line.start + len]) {
                let mut first = vec![place.clone(), line.start..line.start + len];
                first.sort_by_key(|place| place.start);
                return Err(self.missed(
                    Verdict::Ambiguous { count: 2, or_more: false, first },
                    query.old,
                    query.new,
                ));
            }
        }
        Ok(())
    }

    /// `in_this_call` has the digests of the edits that this call has made so far.
    fn made_lately(&self, edit: Fingerprint, in_this_call: &[Fingerprint]) -> Option<Made> {
        match self.current.own_edits.was_in_last_change(edit) {
            Some(true) => Some(Made::Last),
            Some(false) => Some(Made::Earlier),
            None => {
                in_this_call.iter().rev().take(MOST_COMPARED).any(|made| *made == edit).then_some(Made::Last)
            }
        }
    }

    fn finish(self, operation: Operation<'_>) -> Result<(Outcome, Vec<Undo>), Miss> {
        let document = self.document;
        let replacements = self.text.replacements();
        let splices = document.splices(&replacements).map_err(|cause| {
            Miss::from(encoding::unencodable(self.current, cause))
                .of_edits(Vec::from_iter(edit_behind(cause, operation)))
        })?;
        let mut seen = self.current.seen.clone();
        document.to_bytes(self.quoted).for_each(|bytes| seen.add_bytes(bytes));
        let seen = seen.after(&splices, document.byte_len());
        let outcome = Outcome {
            passages: Passage::around(document.text(), &replacements),
            changed: Replacement::new_ranges(&replacements).collect(),
            places: self.places,
            slips: self.slips,
            taken: self.taken,
            warnings: self.warnings,
            ..Outcome::new(splices, document.form().encoding, seen)
        };
        Ok((outcome, self.undos.into_iter().filter(|undo| !undo.0.is_empty()).collect()))
    }
}

/// When the agent made the same edit before.
#[derive(Clone, Copy)]
enum Made {
    /// In its last change of the file, or earlier in this call.
    Last,
    Earlier,
}

/// The text after the edit, if the edit finds this many places in it.
fn same_edit_in(text: &str, query: Query<'_>, places: usize) -> Option<String> {
    let Verdict::Matched(matched) = query.judge(text) else { return None };
    (matched.places().len() == places).then(|| Replacement::apply(&matched.into_replacements().0, text))
}

/// The index of the first edit whose new text has the character that cannot be stored.
fn edit_behind(cause: Unencodable, operation: Operation<'_>) -> Option<usize> {
    let Operation::Replace(edits) = operation else { return None };
    let character = match cause {
        Unencodable::Character(character, _) => character,
        Unencodable::InvalidByte => char::REPLACEMENT_CHARACTER,
    };
    edits.iter().position(|edit| edit.new.contains(character))
}
