//! The worker's side of documents. `surefile-documents` does the work.

use std::io::Cursor;

use surefile_documents::Error;

use crate::worker::Response;

pub(crate) fn read(bytes: &[u8], file_name: &str) -> Result<Response, Error> {
    let Some(kind) = surefile_documents::identify(Cursor::new(bytes), file_name)? else {
        return Ok(Response::NoDocument);
    };
    let mut content = surefile_documents::read(bytes, kind)?;
    Ok(Response::Document(std::mem::take(&mut content.text).into_bytes(), kind, content))
}
