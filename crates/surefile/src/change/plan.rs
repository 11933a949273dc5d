//! The new content of one file, worked out and checked but not yet saved.

use std::collections::BTreeSet;
use std::mem::take;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use surefile_text::{Document, Encoding, Hider, Mask, Passage, RangeSet, Secret, Slip, Splices, Target};

use super::cell::ChangedCell;
use super::current::{Knowledge, Original};
use super::guard::Unchanged;
use super::{Miss, Operation, TakenLines};
use crate::access::path::Writable;
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_KEPT;
use crate::base::refusal::{Code, Doubt, display_path};
use crate::disk::Status;
use crate::store::ledger::{Entry, Ledger, Mark, OwnEdits};

/// A change to one file that the guard has let through, ready to be committed.
#[derive(Debug)]
pub(crate) struct Plan {
    file: Writable,
    original: Option<Original>,
    outcome: Outcome,
    /// The hash of the new bytes.
    fingerprint: Fingerprint,
    outside_diff: Option<String>,
    /// The ledger's name for this append, if it is one.
    append_mark: Option<PathBuf>,
}

/// A file's own bytes before a change.
#[derive(Clone, Copy)]
pub(crate) struct OldFile<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) fingerprint: Fingerprint,
    pub(crate) status: Status,
}

/// What an operation does to its file.
#[derive(Debug)]
pub(crate) struct Outcome {
    /// While the change is planned, these apply to the view. In a [`Plan`] they apply to the file's own bytes.
    pub(super) splices: Splices,
    pub(crate) encoding: Encoding,
    /// The form that the call's own arguments ask for.
    pub(super) requested: Target,
    /// Whether the agent has named `encoding`, in this call or earlier.
    pub(super) is_named: bool,
    /// What the agent will have seen of the new text's bytes.
    pub(super) seen: RangeSet,
    pub(super) own_edits: OwnEdits,
    /// See [`Entry::needs_read`].
    pub(super) needs_read: bool,
    /// False if the ledger's entry for the file is to stay as it is.
    pub(super) enters_ledger: bool,
    pub(super) taken: Option<TakenLines>,
    /// The new text of a file that is not its own text, such as a docx.
    pub(super) extracted: Option<String>,
    /// Whether it replaces all of the file, whatever that held.
    pub(super) is_whole: bool,
    /// Reasons to refuse it once.
    pub(super) doubts: Vec<Doubt>,
    /// The tokens, keys and URLs' passwords that it adds.
    pub(super) added_secrets: Vec<Secret>,
    /// The changed lines, before and after, with markers for their secrets.
    pub(crate) passages: Vec<Passage>,
    /// The ranges of the new view's text that a reply should show.
    pub(crate) changed: Vec<Range<usize>>,
    /// How many places edits replaced.
    pub(crate) places: usize,
    /// How many lines a file had that is now overwritten.
    pub(crate) old_lines: Option<usize>,
    /// How many lines were added at the end, if it is an append.
    pub(crate) appended_lines: Option<usize>,
    pub(crate) cell: Option<ChangedCell>,
    /// What matching forgave.
    pub(crate) slips: BTreeSet<Slip>,
    /// The reply's line about the file's form, such as the declarations that decided its encoding.
    pub(crate) form_note: Option<String>,
    pub(crate) warnings: Vec<String>,
    /// The hidden values that were put back into the new bytes.
    pub(crate) mask: Mask,
    /// Set if the new text spells out something that a reply must hide.
    pub(crate) hider_of_added: Option<Hider>,
}

/// A file as a commit left it.
pub(crate) struct Saved {
    pub(crate) file: ChangedFile,
    pub(crate) writable: Writable,
    /// The new text, with its secrets.
    pub(crate) document: Document,
    pub(crate) fingerprint: Fingerprint,
    /// False if the file already held the new content.
    pub(crate) is_changed: bool,
    pub(crate) outcome: Outcome,
    /// The outside change that `stale = "merge"` let through.
    pub(crate) outside_diff: Option<String>,
}

/// All of a [`Plan`] but its file, which the planning only borrows.
pub(super) struct Planned {
    original: Option<Original>,
    outcome: Outcome,
    outside_diff: Option<String>,
}

impl Planned {
    pub(super) fn new(file: Unchanged<'_>, operation: Operation<'_>) -> Result<Self, Vec<Miss>> {
        let mut current = file.into_inner();
        let mut outcome = current.outcome_of(operation)?;
        outcome.needs_read = current.knowledge == Knowledge::FromRefusal && !outcome.is_whole;
        let outside_diff = current.describe_outside_change(current.settings().budget().share(4));
        Ok(Self { original: current.original, outcome, outside_diff })
    }
}

impl Plan {
    pub(super) fn new(file: Writable, Planned { original, outcome, outside_diff }: Planned) -> Self {
        let old = original.as_ref().map_or(&[][..], Original::stored);
        let fingerprint = Fingerprint::of_pieces(outcome.splices.pieces(old));
        Self { file, original, outcome, fingerprint, outside_diff, append_mark: None }
    }

    /// For an append: doubts it if the file's latest change was the same append, and has the ledger remember this one.
    /// `digest` is that of the operation.
    pub(super) fn watch_for_repeat(&mut self, digest: Fingerprint, ledger: &Ledger) {
        let path = self.file.path();
        let mark = |content: Fingerprint| {
            let parts = [content, digest].map(String::from).concat();
            PathBuf::from(String::from(Fingerprint::of_pieces([
                path.as_os_str().as_encoded_bytes(),
                parts.as_bytes(),
            ])))
        };
        if self.original.as_ref().is_some_and(|old| ledger.has_mark(Mark::Appended, &mark(old.fingerprint))) {
            self.outcome.doubts.push(Doubt {
                code: Code::Confirm,
                loss: format!("you have just added this same text to the end of {}.", display_path(path)),
                lines: Vec::new(),
                remedy: "It is there, so it need not be sent again.".into(),
            });
        }
        self.append_mark = self.changes_anything().then(|| mark(self.fingerprint));
    }

    /// The lines that the plan cuts out or moves.
    pub(crate) fn take_lines(&mut self) -> Option<TakenLines> {
        self.outcome.taken.take()
    }

    pub(crate) fn file(&self) -> &Writable {
        &self.file
    }

    /// `None` if the file does not exist yet.
    pub(crate) fn old(&self) -> Option<OldFile<'_>> {
        let original = self.original.as_ref()?;
        Some(OldFile { bytes: original.stored(), fingerprint: original.fingerprint, status: original.status })
    }

    /// The old text as the agent is shown it. For a file with CRLF, this makes a second copy.
    pub(crate) fn old_view(&self) -> &str {
        self.original.as_ref().map_or("", |original| original.view.document.text())
    }

    /// The old text with its secrets, unless the file is new or large.
    pub(crate) fn old_text(&self) -> Option<Arc<str>> {
        let view = &self.original.as_ref()?.view;
        if view.document.byte_len() as u64 > LARGEST_KEPT {
            return None;
        }
        Some(match &view.unmasked {
            Some(bytes) => Document::new(bytes.clone(), view.document.form().encoding).text().into(),
            None => view.document.text().into(),
        })
    }

    /// The new text with its secrets, unless it is large.
    pub(crate) fn new_text(&self) -> Option<Arc<str>> {
        let bytes = match self.extracted() {
            Some(text) if text.len() as u64 <= LARGEST_KEPT => text.into(),
            Some(_) => return None,
            None => {
                let old = self.original.as_ref().map_or(&[][..], Original::stored);
                if self.splices().new_len(old.len()) as u64 > LARGEST_KEPT {
                    return None;
                }
                Vec::from_iter(self.splices().pieces(old)).concat()
            }
        };
        Some(Document::new(bytes, self.outcome.encoding).text().into())
    }

    /// The splices that turn the bytes of [`Plan::old`] into the new ones.
    pub(crate) fn splices(&self) -> &Splices {
        &self.outcome.splices
    }

    /// The hash of the new bytes.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    pub(crate) fn changes_anything(&self) -> bool {
        self.original.as_ref().is_none_or(|old| old.fingerprint != self.fingerprint)
    }

    pub(crate) fn action(&self) -> Action {
        match self.original {
            None => Action::Create,
            Some(_) if self.outcome.is_whole => Action::Overwrite,
            Some(_) => Action::Edit,
        }
    }

    pub(crate) fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The new text, if the file is a document whose bytes are not its text.
    pub(crate) fn extracted(&self) -> Option<&str> {
        self.outcome.extracted.as_deref()
    }

    pub(crate) fn passages(&self) -> &[Passage] {
        &self.outcome.passages
    }

    pub(crate) fn added_secret(&self) -> Option<&Secret> {
        self.outcome.added_secrets.first()
    }

    pub(crate) fn doubts(&self) -> &[Doubt] {
        &self.outcome.doubts
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.outcome.warnings.push(warning);
    }

    /// Call this once the plan is saved. The ledger gets the bytes that were written, since reading them back could
    /// adopt someone else's change.
    pub(crate) fn into_saved(self, ledger: &Ledger) -> Saved {
        let action = self.action();
        let is_changed = self.changes_anything();
        let Self { file, original, mut outcome, fingerprint, outside_diff, append_mark } = self;
        let bytes = match outcome.extracted.take() {
            Some(text) => text.into_bytes(),
            None => take(&mut outcome.splices).apply(original.map(Original::into_stored).unwrap_or_default()),
        };
        let content = (bytes.len() as u64 <= LARGEST_KEPT).then(|| bytes.clone());
        let mut entry = Entry::new(fingerprint, outcome.encoding, content, take(&mut outcome.seen));
        entry.own_edits = take(&mut outcome.own_edits);
        entry.is_encoding_named = outcome.is_named;
        entry.needs_read = outcome.needs_read;
        if let Some(mark) = append_mark {
            ledger.set_mark(Mark::Appended, &mark);
        }
        if outcome.enters_ledger
            && let Err(refusal) = ledger.put(file.path(), Some(entry))
        {
            outcome
                .warnings
                .push(format!("saved, but the file must be read again before the next change. {refusal}"));
        }
        Saved {
            file: ChangedFile::new(action, file.path(), take(&mut outcome.passages)),
            writable: file,
            document: Document::new(bytes, outcome.encoding),
            fingerprint,
            is_changed,
            outcome,
            outside_diff,
        }
    }
}

impl Outcome {
    pub(super) fn new(splices: Splices, encoding: Encoding, seen: RangeSet) -> Self {
        Self {
            splices,
            encoding,
            requested: Target::default(),
            is_named: false,
            seen,
            own_edits: OwnEdits::default(),
            needs_read: false,
            enters_ledger: true,
            taken: None,
            appended_lines: None,
            extracted: None,
            is_whole: false,
            doubts: Vec::new(),
            added_secrets: Vec::new(),
            passages: Vec::new(),
            changed: Vec::new(),
            places: 0,
            old_lines: None,
            cell: None,
            slips: BTreeSet::new(),
            form_note: None,
            warnings: Vec::new(),
            mask: Mask::new(encoding),
            hider_of_added: None,
        }
    }
}
