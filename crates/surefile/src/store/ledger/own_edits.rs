//! What was last done to a file, to tell an agent when a change repeats, forgets or takes back an earlier one.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use surefile_text::{Undo, with_lf};

use crate::base::fingerprint::Fingerprint;
use crate::base::request::TextEdit;

const MOST_EDITS: usize = 32;
const MOST_BYTES: usize = 32 << 10;

/// It holds only while the file is as the agent left it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "Stored", from = "Stored")]
pub(crate) struct OwnEdits {
    /// Of all the edits in the last change, and of the last one alone.
    digests: Vec<Fingerprint>,
    /// Of each recent edit, with whether it was part of the last change.
    recent: Vec<(Fingerprint, bool)>,
    /// The oldest first.
    undos: Vec<Arc<Undo>>,
    /// How many undos the last change had. They are the last of `undos`, unless they did not fit.
    last_undos: usize,
    /// The change that someone else made between the agent's last two looks, until the agent makes one of its own.
    outside: Option<Arc<Undo>>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    digests: Vec<Fingerprint>,
    recent: Vec<(Fingerprint, bool)>,
    undos: Vec<Vec<(Range<usize>, String)>>,
    #[serde(default)]
    last_undos: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outside: Option<Vec<(Range<usize>, String)>>,
}

impl OwnEdits {
    /// What is known once the agent has seen someone else's change, which `undo` would take back.
    pub(super) fn with_outside_change(self, undo: Undo) -> Self {
        let outside = (!undo.0.is_empty() && undo.size() <= MOST_BYTES).then(|| Arc::new(undo));
        Self { outside, ..self.only_recent() }
    }

    /// The undo of the file's latest change, if someone else made it.
    pub(crate) fn outside_change(&self) -> Option<&Undo> {
        self.outside.as_deref()
    }

    /// The text before the agent's last change, if that is known.
    pub(crate) fn before_last_change(&self, text: &str) -> Option<String> {
        if self.last_undos == 0 || self.last_undos > self.undos.len() {
            return None;
        }
        self.undos().rev().take(self.last_undos).try_fold(text.to_owned(), |text, undo| undo.applied_to(text))
    }

    /// Whether these edits are exactly the last change, or its last edit.
    pub(crate) fn is_repeated_by(&self, edits: &[&TextEdit]) -> bool {
        self.digests.contains(&digest(edits))
    }

    /// Whether this edit was made lately, and if so, whether in the last change.
    pub(crate) fn made(&self, edit: &TextEdit) -> Option<bool> {
        let wanted = digest(&[edit]);
        self.recent.iter().rfind(|(made, _)| *made == wanted).map(|(_, was_last)| *was_last)
    }

    /// Keeps which edits were made, but not where, nor that they stand. No more holds after someone else's change.
    pub(crate) fn only_recent(self) -> Self {
        Self { recent: self.recent, ..Self::default() }
    }

    /// Where the last edit began in the text, if that is known.
    pub(crate) fn last_place(&self) -> Option<Range<usize>> {
        Some(self.undos.last()?.0.first()?.0.clone())
    }

    pub(crate) fn undos(&self) -> impl DoubleEndedIterator<Item = &Undo> {
        self.undos.iter().map(Arc::as_ref)
    }

    /// The same after one more change. `edits` is empty for a write.
    pub(crate) fn after(&self, edits: &[&TextEdit], undos: Vec<Undo>) -> Self {
        let last_undos = undos.len();
        let all = self.undos.iter().cloned().chain(undos.into_iter().map(Arc::new));
        let mut size = 0;
        let fits = |undo: &Arc<Undo>| {
            size += undo.size();
            size <= MOST_BYTES
        };
        let mut undos: Vec<_> = all.rev().take(MOST_EDITS).take_while(fits).collect();
        undos.reverse();
        let earlier = self.recent[self.recent.len().saturating_sub(MOST_EDITS)..]
            .iter()
            .map(|(made, _)| (*made, false));
        let recent = earlier
            .chain(edits.iter().rev().take(8 * MOST_EDITS).map(|edit| (digest(&[edit]), true)))
            .collect();
        Self {
            digests: edits.last().map(|last| vec![digest(edits), digest(&[last])]).unwrap_or_default(),
            recent,
            undos,
            last_undos,
            outside: None,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.undos().chain(self.outside_change()).map(Undo::size).sum()
    }

    pub(super) fn forget_text(&mut self) {
        self.undos.clear();
        self.outside = None;
    }
}

fn digest(edits: &[&TextEdit]) -> Fingerprint {
    let texts: Vec<_> = edits.iter().flat_map(|edit| [with_lf(&edit.old), with_lf(&edit.new)]).collect();
    // No text holds this byte, so it cannot be mistaken for a part of one.
    Fingerprint::of_pieces(texts.iter().flat_map(|text| [text.as_bytes(), b"\xFF"]))
}

impl From<OwnEdits> for Stored {
    fn from(own: OwnEdits) -> Self {
        Self {
            undos: own.undos().map(|undo| undo.0.clone()).collect(),
            last_undos: own.last_undos,
            outside: own.outside_change().map(|undo| undo.0.clone()),
            digests: own.digests,
            recent: own.recent,
        }
    }
}

impl From<Stored> for OwnEdits {
    fn from(stored: Stored) -> Self {
        Self {
            digests: stored.digests,
            recent: stored.recent,
            last_undos: stored.last_undos,
            outside: stored.outside.map(|parts| Arc::new(Undo(parts))),
            undos: stored.undos.into_iter().map(|parts| Arc::new(Undo(parts))).collect(),
        }
    }
}
