//! `read` of a directory.

use std::ffi::OsString;

use super::Reader;
use crate::access::path::Location;
use crate::base::content::{Content, DirectoryEntry, Listing};
use crate::base::lookalikes::listed_name;
use crate::base::refusal::{Refusal, display_path};
use crate::base::request::ReadRequest;
use crate::reply::Reading;

impl Reader<'_> {
    /// Entries are not numbered, because only a file's text is. `offset` and `limit` count them all the same.
    pub(super) fn list(&self, location: &Location, request: &ReadRequest) -> Result<Reading, Refusal> {
        let all = self.access.roots.entries_of(location)?;
        let (total, first) = (all.len() as u64, request.first_of(all.len() as u64));
        let mut writer = self.replies.writer();
        let path = display_path(location.path());
        let heading =
            if total == 0 { format!("{path} is an empty directory.") } else { format!("Directory {path}:") };
        writer.line(writer.room().share(2).prefix(&heading));
        let row = |(name, is_dir): &(OsString, bool)| {
            format!("{}{}", listed_name(name), if *is_dir { "/" } else { "" })
        };
        let count = writer.entries(
            all.len(),
            all.iter().map(row),
            &request.clone().limit(request.most()),
            self.formats.tool_names,
        );
        let entries = all.into_iter().skip(first as usize - 1).take(count);
        let entries = entries.map(|(name, is_directory)| DirectoryEntry { name, is_directory }).collect();
        let listing = Listing { entries, first_entry: first, total_entries: total };
        Ok(writer.into_reading(location.path(), Content::Directory(listing)))
    }
}
