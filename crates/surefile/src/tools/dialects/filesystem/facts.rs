//! The tools that describe a file, and list the roots.

use std::path::Path;
use std::time::SystemTime;

use super::plain_writer;
use crate::base::content::Content;
use crate::base::refusal::{Refusal, display_path};
use crate::disk::Kind;
use crate::reply::Reading;
use crate::tools::Reader;

pub(crate) fn get_file_info(reader: &Reader<'_>, path: &Path) -> Result<Reading, Refusal> {
    let starts = reader.access.starts(Some(path))?;
    let (file, failed) = (&starts[0], |error| starts[0].cannot_read(error));
    let status = file.found().map_err(failed)?;
    let [created, accessed] =
        file.dir().times((!file.is_directory()).then(|| file.name())).map_err(failed)?;
    let facts = [
        ("size", status.len.to_string()),
        ("created", date(created)),
        ("modified", date(status.modified)),
        ("accessed", date(accessed)),
        ("isDirectory", file.is_directory().to_string()),
        ("isFile", (status.kind == Kind::File).to_string()),
        ("permissions", format!("{:03o}", status.access.mode() & 0o777)),
    ];
    let mut writer = plain_writer(reader);
    facts.iter().for_each(|(key, value)| writer.line(&format!("{key}: {value}")));
    Ok(writer.into_reading(file.path(), Content::Other))
}

pub(crate) fn list_allowed_directories(reader: &Reader<'_>) -> Reading {
    let (roots, mut writer) = (reader.access.roots.granted(), plain_writer(reader));
    writer.line("Allowed directories:");
    roots.iter().for_each(|root| writer.line(&display_path(root)));
    writer.into_reading(&roots.into_iter().next().unwrap_or_default(), Content::Other)
}

/// Formats a time as JavaScript does in UTC. A time that the system does not record is shown as the start of 1970.
fn date(time: Option<SystemTime>) -> String {
    let time = time.and_then(|time| jiff::Timestamp::try_from(time).ok()).unwrap_or_default();
    time.strftime("%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)").to_string()
}
