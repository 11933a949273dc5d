//! A file as it is on disk now, together with what the agent knows of it. Every operation is planned on one.

use std::ops::Range;

use surefile_text::{Basis, Block, Budget, Document, Excerpt, Hider, RangeSet, Unified, changed_lines};

use super::operation::{Operation, Purpose};
use super::{Miss, Outcome, cell, draft, encoding, repack, secrets, sheet, write};
use crate::access::path::Location;
use crate::base::dialect::ToolNames;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::{LARGEST_FILE, LARGEST_KEPT};
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::config::settings::{ReadGuard, Settings};
use crate::disk::Status;
use crate::format::{Formats, View};
use crate::store::ledger::{Entry, OwnEdits};

const LONGEST_DIFF: usize = 4000;
/// If an outside change spans more lines, the agent is asked to read only its first part. Any read clears `stale`.
const LONGEST_REREAD: u64 = 100;

/// A file that is about to be changed.
pub(super) struct CurrentFile<'a> {
    pub(super) file: &'a Location,
    /// `None` if the file does not exist.
    pub(super) original: Option<Original>,
    /// `None` if this file's secrets are not hidden.
    pub(super) hider: Option<Hider>,
    /// Whether the text that an edit replaces must have been shown.
    pub(super) is_guarded: bool,
    /// The bytes of the view that were shown.
    pub(super) seen: RangeSet,
    pub(super) own_edits: OwnEdits,
    pub(super) knowledge: Knowledge,
    /// Someone else's change since the agent's last read. Operations see one only under `stale = "merge"`.
    pub(super) outside_change: Option<OutsideChange>,
    pub(super) formats: Formats<'a>,
}

/// Whether the ledger has the file's current content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Knowledge {
    /// The ledger has no entry, or its entry is for other content.
    Unknown,
    /// The ledger has this content only because a refusal showed part of it. See [`Entry::needs_read`].
    FromRefusal,
    Known,
}

/// A file's content before a change.
#[derive(Debug)]
pub(super) struct Original {
    pub(super) view: View,
    /// The hash of the file's own bytes.
    pub(super) fingerprint: Fingerprint,
    pub(super) status: Status,
}

/// What someone else did since the agent last saw the file.
pub(super) struct OutsideChange {
    /// The view that the agent saw.
    pub(super) before: Document,
    pub(super) blocks: Vec<Block>,
}

impl<'a> CurrentFile<'a> {
    /// Works out what an operation does to the file's bytes. Nothing here writes to the disk.
    pub(super) fn outcome_of(&mut self, operation: Operation<'_>) -> Result<Outcome, Vec<Miss>> {
        let mut outcome = match operation {
            Operation::Replace(edits) => draft::replace(self, edits)?,
            Operation::ReplaceMatches(edit) => {
                draft::plan(self, operation, |draft| Ok(draft.replace_matches(edit)?))?
            }
            Operation::Cut(block) => draft::plan(self, operation, |draft| Ok(draft.cut(block)?))?,
            Operation::Paste { text, before } => {
                draft::plan(self, operation, |draft| Ok(draft.paste(text, before)?))?
            }
            Operation::Relocate { block, before } => {
                draft::plan(self, operation, |draft| Ok(draft.relocate(block, before)?))?
            }
            Operation::Append { text, target } => write::append(self, text, target)?,
            Operation::Insert { after_line, text } => {
                draft::plan(self, operation, |draft| draft.insert(after_line, text))?
            }
            Operation::Patch(sections) => draft::plan(self, operation, |draft| draft.patch(sections))?,
            Operation::Cell(request) => cell::plan(self, request)?,
            // This one is planned on the file's own bytes, so it needs none of the steps below.
            Operation::Sheet(cells) => return Ok(sheet::plan(self, cells)?),
            Operation::Write { content, target } => write::plan(self, content, target)?,
        };
        secrets::check(self, &mut outcome)?;
        // A `Document` with CRLF holds either its text or its bytes, and asking for the other makes a copy. The steps
        // above use only the text, and those below only the bytes.
        if let Some(original) = &mut self.original {
            original.view.document.turn_to_bytes();
        }
        if self.is_container() {
            repack::store_in_container(self, &mut outcome)?;
        } else {
            encoding::conform(self, &mut outcome)?;
            secrets::reveal(self, &mut outcome)?;
        }
        let old_len = self.original.as_ref().map_or(0, |original| original.stored().len());
        self.require_within_limit(outcome.splices.new_len(old_len))?;
        Ok(outcome)
    }

    pub(super) fn view(&self) -> Option<&View> {
        self.original.as_ref().map(|original| &original.view)
    }

    /// Whether the file's text was extracted from it, as that of a docx is.
    pub(super) fn is_container(&self) -> bool {
        self.view().is_some_and(|view| view.container.is_some())
    }

    /// The file as the agent is shown it, with markers for its secrets.
    pub(super) fn document(&self) -> Option<&Document> {
        self.view().map(|view| &view.document)
    }

    /// The text of [`CurrentFile::document`]. It is empty if there is no file.
    pub(super) fn text(&self) -> &str {
        self.document().map_or("", Document::text)
    }

    /// How the file's encoding was determined.
    pub(super) fn basis(&self) -> Basis {
        self.view().map_or(Basis::Evident, |view| view.basis)
    }

    pub(super) fn settings(&self) -> &'a Settings {
        self.formats.settings
    }

    pub(super) fn tool_names(&self) -> ToolNames {
        self.formats.tool_names
    }

    pub(super) fn refuse(&self, problem: ToolProblem<'_>) -> Refusal {
        self.tool_names().refuse(self.file.path(), problem)
    }

    /// For a refusal that names lines to read. Those of mail and RTF are lines of the source.
    pub(super) fn refuse_unseen(&self, problem: ToolProblem<'_>) -> Refusal {
        let refusal = self.refuse(problem);
        let Some(view) = self.view().filter(|view| view.container.is_none()) else { return refusal };
        // The text will do to tell the format. Asking a CRLF document for its bytes would copy it.
        let text = view.document.text().as_bytes();
        if self.formats.detect(self.file.path(), text, text.len() as u64).is_document() {
            return refusal.and("Those are lines of its source, so read with raw=true.");
        }
        refusal
    }

    pub(super) fn require_within_limit(&self, len: usize) -> Result<(), Refusal> {
        if len as u64 > LARGEST_FILE {
            return Err(Problem::FileTooLarge { path: self.file.path() }.into());
        }
        Ok(())
    }

    pub(super) fn require_all_seen(&self) -> Result<(), Miss> {
        let Some(View { document, format, .. }) = self.view() else { return Ok(()) };
        let positions = |gap: Range<usize>| document.position_of(gap.start)..document.position_of(gap.end);
        let gaps = self.seen.gaps(document.text_bytes()).take(ToolProblem::GAPS_NAMED + 1);
        let gaps = Vec::from_iter(gaps.map(positions));
        if gaps.is_empty() {
            return Ok(());
        }
        if self.outside_change.is_some() {
            return Err(self.stale(Purpose::Write));
        }
        let in_parts = format.unseen_parts(self.file.path(), document, &self.seen);
        Err(in_parts.unwrap_or_else(|| self.refuse_unseen(ToolProblem::PartlySeen { gaps })).into())
    }

    /// The refusal for a file that changed after it was read.
    pub(super) fn stale(&self, purpose: Purpose) -> Miss {
        if purpose == Purpose::Edit
            && let Some(miss) = self.stale_but_shown()
        {
            return miss;
        }
        let Some(change) = self.outside_diff() else {
            return self.refuse(ToolProblem::Stale { lines: None }).into();
        };
        let Some(mut lines) = change.span() else { return self.refuse(ToolProblem::StaleInForm).into() };
        if purpose == Purpose::Edit && lines.end() - lines.start() > LONGEST_REREAD {
            let first = Unified { blocks: &change.blocks[..1], ..change }.span().unwrap_or(lines);
            lines = *first.start()..=(*first.end()).min(first.start() + LONGEST_REREAD);
        }
        let has_lines = self.view().is_some_and(|view| view.format.has_lines());
        let refusal = self.refuse(ToolProblem::Stale { lines: has_lines.then_some(lines) });
        let diff = self.describe_outside_change(refusal.room(self.settings().budget()).share(2));
        refusal.with_body(diff.unwrap_or_default()).into()
    }

    /// The refusal that shows every changed line, after which an edit needs no read. `None` if they do not fit.
    fn stale_but_shown(&self) -> Option<Miss> {
        let blocks = &self.outside_change.as_ref()?.blocks;
        if self.settings().read_guard == ReadGuard::Whole || !self.view()?.format.has_lines() {
            return None;
        }
        let text = self.text();
        let removals = blocks.iter().map(|block| &block.new).filter(|new| new.is_empty());
        let removals = removals.scan((0, 1), |(counted, line), new| {
            *line += text[*counted..new.start].matches('\n').count();
            *counted = new.start;
            Some(*line)
        });
        let problem =
            ToolProblem::StaleButShown { has_lines: !blocks.is_empty(), removals: removals.collect() };
        let miss = Miss::from(self.refuse(problem));
        // Where lines were removed, the two that are now neighbours are shown.
        let places = blocks.iter().map(|Block { new, .. }| {
            if new.is_empty() {
                new.start.saturating_sub(1)..text.ceil_char_boundary(new.start + 1)
            } else {
                new.clone()
            }
        });
        let room = miss.room(self);
        let excerpt = Excerpt::around(text, places, 0, room.bytes(), room);
        excerpt.complete.then(|| miss.showing(self, excerpt.numbered, excerpt.shown).catching_up(self))
    }

    /// The diff of the outside change, as far as there is room. `None` if the text is the same.
    pub(super) fn describe_outside_change(&self, room: Budget) -> Option<String> {
        const MORE: &str = "[more changes follow]\n";
        let change = self.outside_diff().filter(|change| !change.blocks.is_empty())?;
        let mut diff = String::new();
        let is_complete = change.write(&mut diff, 0, &mut room.at_most(LONGEST_DIFF).less(MORE));
        Some(if is_complete || !room.fits(MORE) { diff } else { diff + MORE })
    }

    fn outside_diff(&self) -> Option<Unified<'_>> {
        let OutsideChange { before, blocks } = self.outside_change.as_ref()?;
        Some(Unified { old: before.text(), new: self.text(), blocks, first_line: 1 })
    }
}

impl Original {
    /// The bytes of the text, with its secrets.
    pub(super) fn unmasked(&self) -> &[u8] {
        self.view.unmasked.as_deref().unwrap_or_else(|| self.view.document.bytes())
    }

    /// The file's own bytes.
    pub(super) fn stored(&self) -> &[u8] {
        self.view.container.as_deref().unwrap_or_else(|| self.unmasked())
    }

    pub(super) fn into_stored(self) -> Vec<u8> {
        let View { container, unmasked, document, .. } = self.view;
        container.or(unmasked).unwrap_or_else(|| document.into_bytes())
    }

    /// The ledger's entry for this content, with nothing seen.
    pub(super) fn to_entry(&self) -> Entry {
        let is_kept = self.view.document.byte_len() as u64 <= LARGEST_KEPT;
        let content = is_kept.then(|| self.unmasked().to_vec());
        let mut entry =
            Entry::new(self.fingerprint, self.view.document.form().encoding, content, RangeSet::default());
        entry.is_encoding_named = self.view.basis == Basis::Named;
        entry
    }
}

impl OutsideChange {
    pub(super) fn new(before: Document, now: &Document) -> Self {
        Self { blocks: changed_lines(before.text(), now.text()), before }
    }
}
