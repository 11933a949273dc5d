//! The third layer: working out a file's new bytes. Nothing here touches the disk.

mod cell;
pub(crate) mod cell_memory;
mod edit;
mod lines;
mod miss;
mod together;
mod write;

use std::collections::BTreeSet;
use std::ops::Range;

pub(crate) use lines::UNCHANGED;
pub(crate) use miss::Miss;
use surefile_text::{Encoding, Hider, Mask, Passage, RangeSet, Secret, Slip, Splices, Target};

use crate::access::path::Writable;
use crate::base::changed_file::Action;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_FILE;
use crate::base::refusal::{Doubt, Problem, Refusal};
use crate::change::encoding;
use crate::change::secrets;
use crate::config::settings::Settings;
use crate::disk::Status;
use crate::store::ledger::{OwnEdits, Unchanged};

/// A change that has passed every check, ready to be committed.
#[derive(Debug)]
pub(crate) struct Plan {
    base: Unchanged,
    result: Outcome,
    fingerprint: Fingerprint,
}

/// The file that a change was planned from.
#[derive(Clone, Copy)]
pub(crate) struct OldFile<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) fingerprint: Fingerprint,
    pub(crate) status: Status,
}

/// What a plan does to its file.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) splices: Splices,
    pub(crate) encoding: Encoding,
    /// The form that the call's own arguments ask for.
    pub(crate) requested: Target,
    /// Whether the agent has named `encoding`, in this call or earlier.
    pub(crate) is_named: bool,
    /// The reply's line about the declarations that decided the encoding or the line endings.
    pub(crate) form_note: Option<String>,
    /// What the agent will have seen of the new bytes.
    pub(crate) seen: RangeSet,
    pub(crate) passages: Vec<Passage>,
    /// The ranges of the new text that a reply should show.
    pub(crate) changed: Vec<Range<usize>>,
    /// Whether it stands for all of the file, whatever that held.
    pub(crate) is_whole: bool,
    /// How many places edits replaced.
    pub(crate) places: usize,
    /// What matching forgave.
    pub(crate) slips: BTreeSet<Slip>,
    pub(crate) warnings: Vec<String>,
    /// Reasons to refuse it once.
    pub(crate) doubts: Vec<Doubt>,
    pub(crate) own_edits: OwnEdits,
    /// The hidden values that were put back into the new bytes.
    pub(crate) mask: Mask,
    /// The tokens, keys and URLs' passwords that it adds.
    pub(crate) added_secrets: Vec<Secret>,
    /// Set if the new text spells out something that a reply must hide.
    pub(crate) hider_of_added: Option<Hider>,
}

impl Outcome {
    fn new(splices: Splices, encoding: Encoding, seen: RangeSet) -> Self {
        let (passages, changed, slips, warnings, own_edits) = Default::default();
        Self {
            splices,
            encoding,
            requested: Target::default(),
            is_named: false,
            form_note: None,
            seen,
            passages,
            changed,
            is_whole: false,
            places: 0,
            slips,
            warnings,
            doubts: Vec::new(),
            own_edits,
            mask: Mask::new(encoding),
            added_secrets: Vec::new(),
            hider_of_added: None,
        }
    }
}

impl Plan {
    pub(crate) fn base(&self) -> &Unchanged {
        &self.base
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Whether the bytes on disk would differ afterwards.
    pub(crate) fn changes_anything(&self) -> bool {
        self.base.original().is_none_or(|old| old.fingerprint != self.fingerprint)
    }

    pub(crate) fn file(&self) -> &Writable {
        self.base.writable()
    }

    /// `None` if the file is created.
    pub(crate) fn old(&self) -> Option<OldFile<'_>> {
        let old = self.base.original()?;
        Some(OldFile { bytes: old.document.bytes(), fingerprint: old.fingerprint, status: old.status })
    }

    pub(crate) fn old_text(&self) -> Option<&str> {
        Some(self.base.original()?.document.text())
    }

    pub(crate) fn splices(&self) -> &Splices {
        &self.result.splices
    }

    pub(crate) fn action(&self) -> Action {
        match self.base.original() {
            None => Action::Create,
            Some(_) if self.result.is_whole => Action::Overwrite,
            Some(_) => Action::Edit,
        }
    }

    pub(crate) fn passages(&self) -> &[Passage] {
        &self.result.passages
    }

    pub(crate) fn added_secret(&self) -> Option<&Secret> {
        self.result.added_secrets.first()
    }

    pub(crate) fn doubts(&self) -> &[Doubt] {
        &self.result.doubts
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.result.warnings.push(warning);
    }

    pub(crate) fn into_parts(self) -> (Unchanged, Outcome) {
        (self.base, self.result)
    }

    fn new(mut base: Unchanged, mut result: Outcome, settings: &Settings) -> Result<Self, Refusal> {
        encoding::conform(&base, &mut result, settings)?;
        secrets::reveal(&base, &mut result, settings)?;
        base.turn_to_bytes();
        let old = base.original().map_or(&[][..], |old| old.document.bytes());
        require_within_limit(&base, result.splices.new_len(old.len()))?;
        let fingerprint = Fingerprint::of_pieces(result.splices.pieces(old));
        Ok(Self { base, result, fingerprint })
    }
}

fn require_within_limit(base: &Unchanged, len: usize) -> Result<(), Refusal> {
    if len as u64 > LARGEST_FILE {
        Err(Problem::FileTooLarge { path: base.file().path() }.into())
    } else {
        Ok(())
    }
}
