//! Anthropic's text editor tool.

use std::path::Path;

use crate::access::path::Location;
use crate::base::content::Content;
use crate::base::refusal::{Refusal, display_path};
use crate::base::request::ReadRequest;
use crate::reply::Reading;
use crate::tools::Reader;
use crate::tools::listing::row_for;

/// A native read, except that a directory is listed two levels deep.
pub(crate) fn view(reader: &Reader<'_>, request: &ReadRequest) -> Result<Reading, Refusal> {
    match reader.access.roots.locate(&request.path) {
        Ok(location) if location.is_directory() => {
            list_two_levels(reader, reader.access.approve_read(location)?.location(), request)
        }
        // A path that is not on disk may lead into an archive.
        _ => reader.read(request),
    }
}

fn list_two_levels(reader: &Reader<'_>, dir: &Location, request: &ReadRequest) -> Result<Reading, Refusal> {
    let unhidden = |dir: &Location| {
        let entries = reader.access.roots.entries_of(dir)?.into_iter();
        Ok::<_, Refusal>(entries.filter(|(name, _)| !name.as_encoded_bytes().starts_with(b".")))
    };
    let row = |path: &Path, is_dir| row_for(reader.access.roots, path) + if is_dir { "/" } else { "" };
    let mut rows = Vec::new();
    for (name, is_dir) in unhidden(dir)? {
        reader.access.cancel.check()?;
        let path = dir.path().join(&name);
        rows.push(row(&path, is_dir));
        let inner = is_dir.then(|| reader.access.roots.locate(&request.path.join(&name)).ok()).flatten();
        let entries = inner.filter(|inner| !inner.asks_to_read).and_then(|inner| unhidden(&inner).ok());
        rows.extend(entries.into_iter().flatten().map(|(name, is_dir)| row(&path.join(name), is_dir)));
    }
    let mut writer = reader.replies.writer();
    let heading = format!("In {}, two levels deep and without hidden entries:", display_path(dir.path()));
    writer.line(writer.room().share(2).prefix(if rows.is_empty() {
        "The directory has no entries but hidden ones, if any."
    } else {
        &heading
    }));
    writer.entries(rows.len(), rows.into_iter(), request, reader.formats.tool_names);
    Ok(writer.into_reading(dir.path(), Content::Other))
}
