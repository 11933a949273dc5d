//! `read` of a directory.

use surefile_text::names::escaped;

use crate::call::Call;
use crate::content::{Content, DirectoryEntry, Listing};
use crate::path::Location;
use crate::refusal::{Refusal, shown};
use crate::reply::Reading;
use crate::request::ReadRequest;
use crate::tools::frame::Frame;

impl Call<'_> {
    /// Entries are not numbered, because only a file's text is. `offset` and `limit` count them all the same.
    pub(super) fn list(&self, location: &Location, request: &ReadRequest) -> Result<Reading, Refusal> {
        let mut all =
            self.roots.visible_entries(location.dir()).map_err(|error| location.cannot_read(error))?;
        all.sort_unstable();
        let total = all.len() as u64;
        let first = request.first_of(total);
        let notice = |next: u64| format!("[Entries {first}-{} of {total}. Next: offset={next}]", next - 1);

        let mut frame = Frame::new(self.settings.budget(), self.workspace.take_warnings());
        let path = shown(location.path());
        let heading = match total {
            0 => format!("{path} is an empty directory."),
            _ if first > total => {
                format!("offset={first} is past the last entry, {total}, of the directory {path}.")
            }
            _ => format!("Directory {path}:"),
        };
        frame.line(frame.room().share(2).prefix(&heading));
        let mut room = frame.room().less(&notice(total + 1)).less("\n");
        let mut entries = Vec::new();
        for (name, is_directory) in all.into_iter().skip(first as usize - 1).take(request.most() as usize) {
            let row =
                format!("{}{}\n", escaped(&name.to_string_lossy(), &[]), if is_directory { "/" } else { "" });
            match room.take(&row) {
                true => frame.push(&row),
                // So that paging ends, whatever the budget.
                false if entries.is_empty() => {
                    frame.push(&format!("{}…\n", room.less("…\n").prefix(row.trim_end())))
                }
                false => break,
            }
            entries.push(DirectoryEntry { name, is_directory });
        }
        let next = first + entries.len() as u64;
        if next <= total {
            frame.line(&notice(next));
        }
        let (text, warnings) = frame.finish();
        let content = Content::Directory(Listing { entries, first_entry: first, total_entries: total });
        Ok(Reading { text, path: location.path().into(), content, pictures: Vec::new(), warnings })
    }
}
