//! Any file as its bytes, for callers that pass sound and other media on.

use std::ffi::OsStr;
use std::path::Path;

use surefile_media::{Media, sniff};
use surefile_text::Encoding;

use super::PICTURE_BYTES;
use crate::access::secrets::mask_of;
use crate::api::call::Call;
use crate::base::refusal::{Problem, Refusal, counted};
use crate::reply::Reading;
use crate::reply::content::{Blob, Content};
use crate::tools::request::ReadRequest;

const MEDIA_TYPES: [(&str, &str); 5] = [
    ("flac", "audio/flac"),
    ("mp3", "audio/mpeg"),
    ("ogg", "audio/ogg"),
    ("svg", "image/svg+xml"),
    ("wav", "audio/wav"),
];

impl Call<'_> {
    /// An image goes the way of `read`, since a bad one would break the rest of a conversation.
    pub(in crate::tools) fn read_media(&self, asked: &Path) -> Result<Reading, Refusal> {
        let readable = self.access.readable(asked)?;
        let location = readable.location();
        let (path, failed) = (location.path(), |error| location.cannot_read(error));
        let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
        let (file, status) = self.open(&readable)?;
        let mut head = [0; 1024];
        let len = file.read_at(0, &mut head).map_err(failed)?;
        if sniff(&head[..len], extension) == Some(Media::Image) {
            return self.read_approved(&readable, &ReadRequest::new(asked));
        }
        let data = file
            .read_all(status.len, PICTURE_BYTES as u64)
            .map_err(failed)?
            .ok_or(Problem::BlobTooLarge { path })?;
        let encoding =
            surefile_text::detect(&data, location.hints(self.settings, None)).unwrap_or(Encoding::Utf8);
        let mask = mask_of(&data, encoding, self.access.hider(location.names().all).as_ref());
        let (data, remark) =
            if mask.is_empty() { (data, "") } else { (mask.hide(&data), ", with its secrets hidden") };
        let known = MEDIA_TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension));
        let media_type = known.map_or("application/octet-stream", |(_, media_type)| media_type).to_owned();
        let text = format!("[{media_type}, {}{remark}]", counted(data.len(), "byte"));
        let content = Content::Blob(Blob { media_type, data });
        Ok(Reading { text, path: path.into(), content, pictures: Vec::new(), warnings: Vec::new() })
    }
}
