//! Any file as its bytes, for callers that pass sound and other media on.

use std::path::Path;

use surefile_text::Encoding;

use super::Reader;
use crate::access::secrets::mask_of;
use crate::base::content::{Blob, Content};
use crate::base::refusal::{Problem, Refusal, counted};
use crate::base::request::ReadRequest;
use crate::config::settings::Dedup;
use crate::format::{PICTURE_BYTES, extension_of};
use crate::reply::Reading;

const MEDIA_TYPES: [(&str, &str); 5] = [
    ("flac", "audio/flac"),
    ("mp3", "audio/mpeg"),
    ("ogg", "audio/ogg"),
    ("svg", "image/svg+xml"),
    ("wav", "audio/wav"),
];

impl Reader<'_> {
    /// Reads any file as bytes. An image is decoded first, since a model's API rejects a conversation with a bad one.
    pub(crate) fn read_media(&self, asked: &Path) -> Result<Reading, Refusal> {
        let opened = self.open(self.access.readable(asked)?)?;
        let source = self.source(&opened);
        let path = source.path();
        let mut writer = self.replies.bare_writer(self.access.settings.budget(), Vec::new());
        let format = source.format()?;
        if format.is_picture() {
            let shown = format.read(&source, &ReadRequest::new(asked), writer.room())?;
            return Ok(writer.finish_read(path, shown, Dedup::Off, &[]));
        }
        let data = source.read_all(PICTURE_BYTES as u64)?.ok_or(Problem::BlobTooLarge { path })?;
        let encoding = surefile_text::detect(&data, source.hints(None)).unwrap_or(Encoding::Utf8);
        let mask = mask_of(&data, encoding, source.hider.as_ref());
        let (data, remark) =
            if mask.is_empty() { (data, "") } else { (mask.hide(&data), ", with its secrets hidden") };
        let known = MEDIA_TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension_of(path)));
        let media_type = known.map_or("application/octet-stream", |(_, media_type)| media_type).to_owned();
        writer.line(&format!("[{media_type}, {}{remark}]", counted(data.len(), "byte")));
        Ok(writer.into_reading(path, Content::Blob(Blob { media_type, data })))
    }
}
