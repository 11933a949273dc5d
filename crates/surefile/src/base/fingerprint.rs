//! A hash that stands for a file's content.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

/// XXH3-128. It detects accidental changes, not forgeries: whoever could forge one can write the file anyway.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Fingerprint(u128);

/// Makes a [`Fingerprint`] from pieces.
#[derive(Default)]
pub(crate) struct Hasher(XxHash3_128);

impl Fingerprint {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(XxHash3_128::oneshot(bytes))
    }

    pub(crate) fn of_pieces<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Hasher::default();
        pieces.into_iter().for_each(|piece| hasher.feed(piece));
        hasher.finish()
    }

    /// A number below `count`, the same in every process and release.
    pub(crate) fn bucket(self, count: u16) -> u16 {
        (self.0 % u128::from(count)) as u16
    }
}

impl Hasher {
    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    pub(crate) fn finish(&self) -> Fingerprint {
        Fingerprint(self.0.finish_128())
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        format!("{:032x}", fingerprint.0)
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&digits, 16).map(Self)
    }
}
