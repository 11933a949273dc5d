//! Converting between the ledger's entries and the snapshots that formats use.

use super::Entry;
use crate::format::Snapshot;

impl Entry {
    pub(crate) fn snapshot(&self) -> Snapshot {
        Snapshot {
            fingerprint: self.fingerprint,
            encoding: self.encoding,
            is_encoding_named: self.is_encoding_named,
            content: self.content.clone(),
            seen: self.seen.clone(),
            landmarks: self.landmarks.clone(),
        }
    }
}

impl From<Snapshot> for Entry {
    fn from(
        Snapshot { fingerprint, encoding, is_encoding_named, content, seen, landmarks }: Snapshot,
    ) -> Self {
        Self { is_encoding_named, content, landmarks, ..Self::new(fingerprint, encoding, None, seen) }
    }
}
