//! A whole file in memory, as the text that changes are planned on.

use surefile_text::{Basis, Detected, Document, Hider, Mask};

use super::{Format, Formats, Snapshot, Source};
use crate::access::path::Location;
use crate::access::secrets::mask_of;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::{LARGEST_FILE, LARGEST_MEDIA};
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{File, Status};

/// A file that was loaded in order to change it.
#[derive(Debug)]
pub(crate) struct Loaded {
    /// The hash of the file's own bytes.
    pub(crate) fingerprint: Fingerprint,
    pub(crate) contents: Contents,
}

#[derive(Debug)]
pub(crate) enum Contents {
    Text(View),
    /// A file with no text that could be changed.
    Opaque {
        bytes: Vec<u8>,
        /// What it is, such as "an image".
        what: &'static str,
        /// Whether `read` can show it all the same.
        can_be_read: bool,
    },
    /// A document that is damaged, locked or too large, with the refusal that says so.
    #[cfg_attr(not(feature = "documents"), expect(dead_code))]
    Unreadable {
        bytes: Vec<u8>,
        refusal: Refusal,
    },
}

/// A file's text as an agent is shown it.
#[derive(Debug)]
pub(crate) struct View {
    pub(crate) format: &'static dyn Format,
    /// The text, with markers for its secrets.
    pub(crate) document: Document,
    pub(crate) mask: Mask,
    /// How the encoding was determined.
    pub(crate) basis: Basis,
    /// The text's bytes with their secrets, if `document` hides any.
    pub(crate) unmasked: Option<Vec<u8>>,
    /// The file's bytes, if the text was extracted from them. Otherwise the text's bytes are the file.
    pub(crate) container: Option<Vec<u8>>,
}

/// A container after a change of its text.
pub(crate) struct Repacked {
    pub(crate) bytes: Vec<u8>,
    /// The text that is extracted from those bytes.
    pub(crate) text: String,
}

/// What a change replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChangeKind {
    /// Text that the agent quotes from a read.
    Text,
    /// A cell of a notebook.
    Cell,
    /// Cells of a workbook.
    Sheet,
    /// The whole file, or lines of it as it is stored.
    Whole,
}

/// A workbook after some of its cells were set.
pub(crate) struct ChangedCells {
    pub(crate) bytes: Vec<u8>,
    /// The text that those bytes have.
    pub(crate) text: String,
    /// The lines of the old text in which a cell lost what it held, in order.
    pub(crate) overwritten: Vec<std::ops::Range<usize>>,
    /// What a read would say about the new text.
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// All of a file's own bytes.
pub(crate) struct Stored {
    pub(super) bytes: Vec<u8>,
    pub(super) fingerprint: Fingerprint,
}

impl Formats<'_> {
    /// Reads a whole file and makes its view. `before` is what the agent last saw of it.
    pub(crate) fn load(
        &self,
        location: &Location,
        file: &File,
        status: Status,
        before: Option<&Snapshot>,
        hider: Option<&Hider>,
    ) -> Result<Loaded, Refusal> {
        let source =
            Source { formats: *self, location, file, unpacked: None, status, hider: hider.cloned(), before };
        let path = source.path();
        if status.len > LARGEST_MEDIA && !source.format()?.has_lines() {
            return Err(Problem::MediaTooLarge { path }.into());
        }
        let stored = Stored::new(source.read_all(LARGEST_FILE)?.ok_or(Problem::FileTooLarge { path })?);
        let fingerprint = stored.fingerprint;
        let format = self.detect(path, &stored.bytes, status.len);
        Ok(Loaded { fingerprint, contents: format.view(&source, stored)? })
    }
}

impl View {
    /// Decodes `bytes` and hides their secrets.
    pub(super) fn new(
        format: &'static dyn Format,
        bytes: Vec<u8>,
        Detected { encoding, basis }: Detected,
        hider: Option<&Hider>,
    ) -> Self {
        let mask = mask_of(&bytes, encoding, hider);
        let (shown, unmasked) =
            if mask.is_empty() { (bytes, None) } else { (mask.hide(&bytes), Some(bytes)) };
        Self { format, document: Document::new(shown, encoding), mask, basis, unmasked, container: None }
    }
}

impl Stored {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        Self { fingerprint: Fingerprint::of(&bytes), bytes }
    }
}
