//! An open file, as the formats get it.

use std::io;
use std::path::Path;

use surefile_text::{Hider, Hints, Remembered};

use super::view::Stored;
use super::{Format, Formats, Snapshot};
use crate::access::path::Location;
use crate::base::limits::{LARGEST_MEDIA, UNKNOWN_LEN};
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{File, Status};

/// Fills a buffer from an offset and returns the count, which is less than the buffer's length only at the end.
pub(crate) type ReadAt = dyn Fn(u64, &mut [u8]) -> io::Result<usize>;

/// A file that is open for reading, with what is needed to show it.
pub(crate) struct Source<'a> {
    pub(crate) formats: Formats<'a>,
    pub(crate) location: &'a Location,
    /// The file on disk, which may be an archive that contains this one.
    pub(crate) file: &'a File,
    /// Reads the content, if it is in an archive or is compressed.
    pub(crate) unpacked: Option<&'a ReadAt>,
    pub(crate) status: Status,
    /// `None` if the file's secrets are shown.
    pub(crate) hider: Option<Hider>,
    /// What the agent last saw of the file.
    pub(crate) before: Option<&'a Snapshot>,
}

impl<'a> Source<'a> {
    pub(crate) fn format(&self) -> Result<&'static dyn Format, Refusal> {
        let mut head = [0; 1024];
        let len = self.read_at(0, &mut head).map_err(|error| self.cannot_read(error))?;
        let format = self.formats.detect(self.path(), &head[..len], self.status.len);
        tracing::debug!(path = ?self.path(), len = self.status.len, ?format, "detected the format");
        Ok(format)
    }

    /// The format of a file that looked like a document, but is none.
    #[cfg(feature = "documents")]
    pub(super) fn format_other_than_document(&self) -> Result<&'static dyn Format, Refusal> {
        let mut head = [0; 1024];
        let len = self.read_at(0, &mut head).map_err(|error| self.cannot_read(error))?;
        let mut candidates = self.formats.candidates(self.path(), &head[..len], self.status.len);
        Ok(candidates.find(|format| !format.is_document()).unwrap_or(&super::text::Text))
    }

    pub(crate) fn path(&self) -> &'a Path {
        self.location.path()
    }

    /// Fills `buffer` from `offset`, as far as the content goes, and returns the count.
    pub(crate) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match self.unpacked {
            Some(read_at) => read_at(offset, buffer),
            None => self.file.read_at(offset, buffer),
        }
    }

    pub(crate) fn cannot_read(&self, error: io::Error) -> Refusal {
        if let Err(cancelled) = self.formats.cancel.check() {
            return cancelled;
        }
        #[cfg(feature = "documents")]
        let error = match error.downcast() {
            Ok(damage) => return Refusal::of_archive(self.path(), damage),
            Err(error) => error,
        };
        self.location.cannot_read(error)
    }

    /// All the bytes, for a format that cannot be decoded in pieces.
    pub(super) fn whole(&self) -> Result<Stored, Refusal> {
        let bytes = self.read_all(LARGEST_MEDIA)?;
        Ok(Stored::new(bytes.ok_or(Problem::MediaTooLarge { path: self.path() })?))
    }

    /// `None` if there are more than `limit` bytes.
    pub(crate) fn read_all(&self, limit: u64) -> Result<Option<Vec<u8>>, Refusal> {
        let len = self.status.len;
        let outcome = match self.unpacked {
            Some(_) if len > limit && len != UNKNOWN_LEN => Ok(None),
            Some(read_at) => read_unpacked(read_at, len, limit),
            None => self.file.read_all(len, limit),
        };
        outcome.map_err(|error| self.cannot_read(error))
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

/// Memory is taken as the content arrives, since an archive may state any length.
fn read_unpacked(read_at: &ReadAt, len: u64, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let step = len.saturating_add(1).min(1 << 20) as usize;
    let mut bytes = Vec::new();
    while bytes.len() as u64 <= limit {
        let filled = bytes.len();
        bytes.try_reserve(step).map_err(|_| io::ErrorKind::OutOfMemory)?;
        bytes.resize(filled + step, 0);
        let count = read_at(filled as u64, &mut bytes[filled..])?;
        bytes.truncate(filled + count);
        if count < step {
            return Ok((bytes.len() as u64 <= limit).then_some(bytes));
        }
    }
    Ok(None)
}
