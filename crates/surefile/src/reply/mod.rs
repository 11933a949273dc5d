//! What the tools give back: a text for the model, and the same facts, typed, for the host.

mod changes;
mod entries;
mod misses;
pub(crate) mod skills;
mod writer;

pub(crate) use changes::{Edited, Reporter};
pub(crate) use entries::Rearranged;
pub(crate) use misses::join_misses;
pub(crate) use writer::{PendingWarnings, Replies, Writer};

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use crate::base::changed_file::ChangedFile;
use crate::base::content::{Content, Picture};
use crate::base::refusal::Refusal;
use crate::base::serialize;

/// The result of [`FileTools::call`](crate::FileTools::call). It serializes as the command line's `--json` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reply {
    /// Something was read.
    Reading(Reading),
    /// Files were changed, or would be.
    Change(Change),
    /// The call was refused.
    Refusal(Refusal),
}

/// The result of a read.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reading {
    pub(crate) text: String,
    #[serde(serialize_with = "serialize::path")]
    pub(crate) path: PathBuf,
    #[serde(flatten)]
    pub(crate) content: Content,
    pub(crate) pictures: Vec<Picture>,
    pub(crate) warnings: Vec<String>,
}

/// The result of a change, or of a dry run.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename = "change")]
pub struct Change {
    pub(crate) text: String,
    pub(crate) files: Vec<ChangedFile>,
    pub(crate) is_dry_run: bool,
    pub(crate) warnings: Vec<String>,
}

impl Reply {
    /// The text for the model.
    pub fn text(&self) -> &str {
        match self {
            Self::Reading(reading) => reading.text(),
            Self::Change(change) => change.text(),
            Self::Refusal(refusal) => refusal.text(),
        }
    }

    /// The pictures that go with the text.
    pub fn pictures(&self) -> &[Picture] {
        if let Self::Reading(reading) = self { reading.pictures() } else { &[] }
    }

    /// Whether the call was refused.
    pub fn is_error(&self) -> bool {
        matches!(self, Self::Refusal(_))
    }

    /// The result of a request that only reads.
    pub(crate) fn into_reading(self) -> Result<Reading, Refusal> {
        match self {
            Self::Reading(reading) => Ok(reading),
            Self::Refusal(refusal) => Err(refusal),
            Self::Change(_) => unreachable!("a read gave a change"),
        }
    }

    /// The result of a request for a change.
    pub(crate) fn into_change(self) -> Result<Change, Refusal> {
        match self {
            Self::Change(change) => Ok(change),
            Self::Refusal(refusal) => Err(refusal),
            Self::Reading(_) => unreachable!("a change gave a reading"),
        }
    }
}

impl Reading {
    /// The text for the model. Its numbered lines now count as seen, so pass it on whole.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The absolute path, with every link resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The pictures that go with the text, which numbers them from 1.
    pub fn pictures(&self) -> &[Picture] {
        &self.pictures
    }

    /// What was found.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// Trouble that did not stop the call. The text has it too, as far as it fits.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Change {
    /// The text for the model. Its numbered lines now count as seen, so pass it on whole.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The files. An `edit`, a `write` and a `notebook_edit` have exactly one.
    pub fn files(&self) -> &[ChangedFile] {
        &self.files
    }

    /// Whether this only tells what would change.
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// Trouble that did not stop the call. The text has it too, as far as it fits.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Flagged<T> {
            is_error: bool,
            #[serde(flatten)]
            result: T,
        }
        match self {
            Self::Reading(result) => Flagged { is_error: false, result }.serialize(serializer),
            Self::Change(result) => Flagged { is_error: false, result }.serialize(serializer),
            Self::Refusal(result) => Flagged { is_error: true, result }.serialize(serializer),
        }
    }
}

impl From<Reading> for Reply {
    fn from(reading: Reading) -> Self {
        Self::Reading(reading)
    }
}

impl From<Change> for Reply {
    fn from(change: Change) -> Self {
        Self::Change(change)
    }
}

impl From<Result<Reading, Refusal>> for Reply {
    fn from(result: Result<Reading, Refusal>) -> Self {
        result.map_or_else(Self::Refusal, Self::Reading)
    }
}

impl From<Result<Change, Refusal>> for Reply {
    fn from(result: Result<Change, Refusal>) -> Self {
        result.map_or_else(Self::Refusal, Self::Change)
    }
}
