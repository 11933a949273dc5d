//! The worker's side of documents. `surefile-documents` does the work.

use std::io::Cursor;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use surefile_documents::{EditError, Error, Kind, Replacement, Reviser};

use crate::worker::Response;

/// An edit of a docx or a pptx.
#[derive(Debug, Serialize, Deserialize)]
pub struct DocumentEdit {
    /// The document's kind.
    pub kind: Kind,
    /// New text for ranges of the document's text, in order.
    pub replacements: Vec<(Range<usize>, String)>,
    /// The time that a tracked change records, such as `2026-03-01T09:30:00Z`.
    pub time: String,
}

impl DocumentEdit {
    pub(crate) fn apply(self, bytes: &[u8]) -> Result<Vec<u8>, EditError> {
        let replacements =
            self.replacements.into_iter().map(|(range, text)| Replacement { range, text: text.into() });
        let reviser = Reviser { name: "surefile", time: &self.time };
        surefile_documents::edit(bytes, self.kind, &Vec::from_iter(replacements), reviser)
    }
}

pub(crate) fn read(bytes: &[u8], file_name: &str) -> Result<Response, Error> {
    let Some(kind) = surefile_documents::identify(Cursor::new(bytes), file_name)? else {
        return Ok(Response::NoDocument);
    };
    let mut content = surefile_documents::read(bytes, kind)?;
    Ok(Response::Document(std::mem::take(&mut content.text).into_bytes(), kind, content))
}
