//! `read` of a directory.

use std::ffi::OsStr;
use std::path::Path;

use super::Reader;
use crate::access::path::Location;
use crate::base::content::{Content, DirectoryEntry, Listing};
use crate::base::lookalikes::listed_name;
use crate::base::refusal::{Refusal, display_path};
use crate::base::request::ReadRequest;
use crate::disk::Kind;
use crate::reply::Reading;

impl Reader<'_> {
    /// Entries are not numbered, because only a file's text is. `offset` and `limit` count them all the same.
    pub(super) fn list(&self, location: &Location, request: &ReadRequest) -> Result<Reading, Refusal> {
        let names = self.access.roots.entries_of(location)?;
        let entries =
            names.into_iter().map(|(name, is_directory)| DirectoryEntry { name, is_directory, size: None });
        let add_size = |entry: &mut DirectoryEntry| entry.size = self.size_of(location, &entry.name);
        Ok(self.show_listing(location.path(), entries.collect(), request, add_size))
    }

    /// Shows a page of entries. `complete` is called only for the files on it.
    pub(super) fn show_listing(
        &self,
        path: &Path,
        mut entries: Vec<DirectoryEntry>,
        request: &ReadRequest,
        complete: impl Fn(&mut DirectoryEntry),
    ) -> Reading {
        let total = entries.len();
        let first_entry = request.first_of(total as u64);
        let skipped = total.min(first_entry as usize - 1);
        let mut writer = self.replies.writer();
        let name = display_path(path);
        let heading =
            if total == 0 { format!("{name} is an empty directory.") } else { format!("Directory {name}:") };
        writer.line(writer.room().share(2).prefix(&heading));
        let rows = entries.iter_mut().enumerate().map(|(index, entry)| {
            if index >= skipped && !entry.is_directory {
                complete(entry);
            }
            row(entry)
        });
        let count =
            writer.entries(total, rows, &request.clone().limit(request.most()), self.formats.tool_names);
        let entries = entries.drain(skipped..skipped + count).collect();
        writer.into_reading(
            path,
            Content::Directory(Listing { entries, first_entry, total_entries: total as u64 }),
        )
    }

    /// A link has the size of the file that it leads to. A size says something about the content, so a file that needs
    /// approval has none.
    fn size_of(&self, dir: &Location, name: &OsStr) -> Option<u64> {
        let file = self.access.roots.locate(&dir.path().join(name)).ok()?.readable_without_asking()?;
        file.location().status().filter(|status| status.kind == Kind::File).map(|status| status.len)
    }
}

fn row(entry: &DirectoryEntry) -> String {
    let name = listed_name(&entry.name);
    match entry.size {
        _ if entry.is_directory => name + "/",
        Some(size) => format!("{name} ({})", rounded_size(size)),
        None => name,
    }
}

/// A size in decimal units, with two or three digits: `999 B`, `1.0 KB`, `12 MB`.
fn rounded_size(bytes: u64) -> String {
    let mut size = bytes as f64;
    let mut unit = "B";
    for larger in ["KB", "MB", "GB", "TB"] {
        if size >= 999.5 {
            size /= 1000.0;
            unit = larger;
        }
    }
    let decimals = usize::from(unit != "B" && size < 9.95);
    format!("{size:.decimals$} {unit}")
}
