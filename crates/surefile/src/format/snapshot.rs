//! What a read learns about a file, in the form in which the ledger records it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use surefile_text::{Encoding, RangeSet, Remembered};

use crate::base::fingerprint::Fingerprint;

/// A file at one moment, and what an agent was shown of it.
///
/// The fingerprint is always of the file. The other fields describe its text, which is the file itself unless the
/// text was extracted from a container such as a ZIP.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) encoding: Encoding,
    /// Whether the agent named the encoding, so that it is not a guess.
    pub(crate) is_encoding_named: bool,
    /// The text's bytes, with its secrets, unless it is too large to keep.
    pub(crate) content: Option<Arc<Vec<u8>>>,
    /// The ranges of those bytes that were shown.
    pub(crate) seen: RangeSet,
    pub(crate) landmarks: Option<Arc<Landmarks>>,
}

/// Where the lines are in a file that is too large to keep, so that the next page needs no pass over all of it.
/// Only reads trust this. A change always checks the file's content.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Landmarks {
    /// A hash of the file's metadata and of the settings that decide its encoding.
    pub(crate) stamp: Fingerprint,
    pub(crate) index: Vec<[u64; 3]>,
}

impl Snapshot {
    /// The snapshot of a file without editable text, such as an image. It is enough to notice a repeated read.
    pub(super) fn opaque(fingerprint: Fingerprint) -> Self {
        Self {
            fingerprint,
            encoding: Encoding::Utf8,
            is_encoding_named: false,
            content: None,
            seen: RangeSet::default(),
            landmarks: None,
        }
    }

    /// The encoding in which this content was shown, or else the one that the agent named for the file.
    pub(crate) fn encoding_of(&self, fingerprint: Fingerprint) -> Option<Remembered> {
        let is_text = self.content.is_some() || !self.seen.ranges().is_empty();
        if is_text && self.fingerprint == fingerprint {
            let is_named = self.is_encoding_named;
            return Some(Remembered { encoding: self.encoding, is_same_content: true, is_named });
        }
        self.named_encoding()
    }

    /// The encoding that the agent named, for content that may have changed since.
    pub(crate) fn named_encoding(&self) -> Option<Remembered> {
        let named = Remembered { encoding: self.encoding, is_same_content: false, is_named: true };
        self.is_encoding_named.then_some(named)
    }
}
