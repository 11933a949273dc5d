//! An agent's latest edits of a file, kept in order to notice a change that repeats, overlooks or reverts one of them.
//!
//! An operation is known by its digest, which is a hash of what was sent.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use surefile_text::Undo;

use crate::base::fingerprint::Fingerprint;

/// How many undos are kept, and how many digests of edits before the last change.
const MOST_EDITS: usize = 32;
/// How many digests of the last change's own edits are kept.
const MOST_LAST_EDITS: usize = 256;
const MOST_BYTES: usize = 32 << 10;

/// The agent's recent changes to one file. Most of this is valid only until someone else changes the file.
///
/// The fields' names are part of the stored format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct OwnEdits {
    /// The digests of the whole last change, and of its last edit alone.
    digests: Vec<Fingerprint>,
    /// The digest of each recent edit, with whether it was part of the last change.
    recent: Vec<(Fingerprint, bool)>,
    /// What undoes each recent edit in the text, the oldest first.
    undos: Vec<SharedUndo>,
    /// How many undos the last change had. They are the last of `undos`, unless they did not fit.
    #[serde(default)]
    last_undos: usize,
    /// The change that someone else made between the agent's last two reads, until the agent makes one of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outside: Option<SharedUndo>,
    /// Whether the last change deleted a notebook's cell that was named by its position.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    deleted_by_position: bool,
    /// The cells that were inserted without naming a place. This outlasts other people's changes, because Jupyter
    /// saves a notebook whenever a cell runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unplaced_cells: Vec<Fingerprint>,
}

/// An [`Undo`] that is cheap to clone, and can be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "StoredUndo", from = "StoredUndo")]
struct SharedUndo(Arc<Undo>);

type StoredUndo = Vec<(Range<usize>, String)>;

impl OwnEdits {
    /// Whether this is the digest of the last change, or of its last edit.
    pub(crate) fn is_repeated_by(&self, digest: Fingerprint) -> bool {
        self.digests.contains(&digest)
    }

    /// Whether this recent edit was part of the last change. `None` if it is not among the recent edits.
    pub(crate) fn was_in_last_change(&self, edit: Fingerprint) -> Option<bool> {
        self.recent.iter().rfind(|(made, _)| *made == edit).map(|(_, was_last)| *was_last)
    }

    pub(crate) fn is_unplaced(&self, cell: Fingerprint) -> bool {
        self.unplaced_cells.contains(&cell)
    }

    /// The undo of the file's latest change, if someone else made it.
    pub(crate) fn outside_change(&self) -> Option<&Undo> {
        self.outside.as_ref().map(|undo| &*undo.0)
    }

    /// The text before the agent's last change, if that is known.
    pub(crate) fn before_last_change(&self, text: &str) -> Option<String> {
        if self.last_undos == 0 || self.last_undos > self.undos.len() {
            return None;
        }
        self.undos().rev().take(self.last_undos).try_fold(text.to_owned(), |text, undo| undo.applied_to(text))
    }

    /// Where the last edit began in the text, if that is known.
    pub(crate) fn last_place(&self) -> Option<Range<usize>> {
        Some(self.undos().next_back()?.0.first()?.0.clone())
    }

    /// What undoes each recent edit in the text, the oldest first.
    pub(crate) fn undos(&self) -> impl DoubleEndedIterator<Item = &Undo> {
        self.undos.iter().map(|undo| &*undo.0)
    }

    /// What is known after one more change of the text. A write has no `digest` and no `edits`, since it does no harm
    /// when it is repeated.
    pub(crate) fn after(&self, digest: Option<Fingerprint>, edits: &[Fingerprint], undos: Vec<Undo>) -> Self {
        let last_undos = undos.len();
        let all = self.undos.iter().cloned().chain(undos.into_iter().map(|undo| SharedUndo(undo.into())));
        let mut size = 0;
        let fits = |undo: &SharedUndo| {
            size += undo.0.size();
            size <= MOST_BYTES
        };
        let mut undos = Vec::from_iter(all.rev().take(MOST_EDITS).take_while(fits));
        undos.reverse();
        let earlier = last(&self.recent, MOST_EDITS).iter().map(|(edit, _)| (*edit, false));
        Self {
            digests: digest.iter().chain(edits.last()).copied().collect(),
            recent: earlier.chain(last(edits, MOST_LAST_EDITS).iter().map(|edit| (*edit, true))).collect(),
            undos,
            last_undos,
            unplaced_cells: self.unplaced_cells.clone(),
            ..Self::default()
        }
    }

    /// What is known after a change of a notebook's cell. It has a `digest` if a repeat would land twice.
    pub(crate) fn after_cell(
        &self,
        digest: Option<Fingerprint>,
        deleted_by_position: bool,
        unplaced: Option<Fingerprint>,
    ) -> Self {
        Self {
            digests: Vec::from_iter(digest),
            deleted_by_position,
            unplaced_cells: last(&self.unplaced_cells, MOST_EDITS).iter().copied().chain(unplaced).collect(),
            ..Self::default()
        }
    }

    /// Keeps which edits were made, but not where, since someone else's change has invalidated the offsets.
    pub(crate) fn only_recent(self) -> Self {
        Self { recent: self.recent, unplaced_cells: self.unplaced_cells, ..Self::default() }
    }

    pub(crate) fn forget_text(&mut self) {
        self.undos.clear();
        self.outside = None;
    }

    /// What is known once the agent has seen someone else's change. `undo` takes that back, if it is known.
    pub(super) fn after_outside_change(&self, undo: Undo) -> Self {
        let is_kept = !undo.0.is_empty() && undo.size() <= MOST_BYTES;
        let outside = is_kept.then(|| SharedUndo(undo.into()));
        Self { outside, unplaced_cells: self.unplaced_cells.clone(), ..Self::default() }
    }

    /// Once the agent has read the cells' new positions, deleting the same position again is no accidental repeat.
    pub(super) fn note_read(&mut self) {
        if std::mem::take(&mut self.deleted_by_position) {
            self.digests.clear();
        }
    }

    pub(super) fn size(&self) -> usize {
        self.undos().chain(self.outside_change()).map(Undo::size).sum()
    }
}

fn last<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

impl From<SharedUndo> for StoredUndo {
    fn from(undo: SharedUndo) -> Self {
        Arc::unwrap_or_clone(undo.0).0
    }
}

impl From<StoredUndo> for SharedUndo {
    fn from(parts: StoredUndo) -> Self {
        Self(Arc::new(Undo(parts)))
    }
}
