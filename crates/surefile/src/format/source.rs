//! An open file, as the formats get it.

use std::io;
use std::path::Path;

use surefile_text::{Hider, Hints, Remembered};

use super::view::Stored;
use super::{Format, Formats, Snapshot};
use crate::access::path::Location;
use crate::base::limits::LARGEST_MEDIA;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{File, Status};

/// A file that is open for reading, with what is needed to show it.
pub(crate) struct Source<'a> {
    pub(crate) formats: Formats<'a>,
    pub(crate) location: &'a Location,
    pub(crate) file: &'a File,
    pub(crate) status: Status,
    /// `None` if the file's secrets are shown.
    pub(crate) hider: Option<Hider>,
    /// What the agent last saw of the file.
    pub(crate) before: Option<&'a Snapshot>,
}

impl<'a> Source<'a> {
    pub(crate) fn format(&self) -> Result<&'static dyn Format, Refusal> {
        let mut head = [0; 1024];
        let len = self.file.read_at(0, &mut head).map_err(|error| self.cannot_read(error))?;
        let format = self.formats.detect(self.path(), &head[..len], self.status.len);
        tracing::debug!(path = ?self.path(), len = self.status.len, ?format, "detected the format");
        Ok(format)
    }

    /// The format of a file that looked like a document, but is none.
    #[cfg(feature = "documents")]
    pub(super) fn format_other_than_document(&self) -> Result<&'static dyn Format, Refusal> {
        let mut head = [0; 1024];
        let len = self.file.read_at(0, &mut head).map_err(|error| self.cannot_read(error))?;
        let mut candidates = self.formats.candidates(self.path(), &head[..len], self.status.len);
        Ok(candidates.find(|format| !format.is_document()).unwrap_or(&super::text::Text))
    }

    pub(crate) fn path(&self) -> &'a Path {
        self.location.path()
    }

    pub(crate) fn cannot_read(&self, error: io::Error) -> Refusal {
        self.location.cannot_read(error)
    }

    /// All the bytes, for a format that cannot be decoded in pieces.
    pub(super) fn whole(&self) -> Result<Stored, Refusal> {
        let bytes = self.read_all(LARGEST_MEDIA)?;
        Ok(Stored::new(bytes.ok_or(Problem::MediaTooLarge { path: self.path() })?))
    }

    /// `None` if there are more than `limit` bytes.
    pub(crate) fn read_all(&self, limit: u64) -> Result<Option<Vec<u8>>, Refusal> {
        self.file.read_all(self.status.len, limit).map_err(|error| self.cannot_read(error))
    }

    /// What helps to tell the file's encoding.
    pub(crate) fn hints(&self, remembered: Option<Remembered>) -> Hints<'a> {
        self.location.hints(self.formats.settings, remembered)
    }

    /// The refusal for a file that is not text. `what` is what it is instead, such as "an image".
    pub(super) fn binary(&self, what: &'static str) -> Refusal {
        Problem::Binary { path: self.path(), what, len: self.status.len }.into()
    }
}
