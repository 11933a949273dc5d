//! The tools that read text.

use std::path::PathBuf;

use surefile_text::Budget;

use crate::base::content::Content;
use crate::base::refusal::{Code, Problem, Refusal, display_path};
use crate::base::request::ReadRequest;
use crate::reply::Reading;
use crate::tools::Reader;

const SEPARATOR: &str = "\n---\n";
/// The least room for one file. Less would not even hold the notice of how to read on.
const LEAST_ROOM: usize = 250;
const LEAST_TOKENS: u64 = 80;

pub(crate) fn read_text_file(
    reader: &Reader<'_>,
    request: &ReadRequest,
    is_head: bool,
) -> Result<Reading, Refusal> {
    read(reader, request, is_head, reader.access.settings.budget())
}

pub(crate) fn read_multiple_files(reader: &Reader<'_>, paths: &[PathBuf]) -> Result<Reading, Refusal> {
    let first =
        paths.first().ok_or(Problem::BadValue { name: "paths", wanted: "a list of at least one path" })?;
    let left_out =
        |count: usize| format!("[No room for the last {count} of the paths. Ask for those again.]");
    let len_of = |path: &PathBuf| {
        let status = reader.access.roots.locate(path).ok().and_then(|file| file.status());
        (status.map_or(LEAST_ROOM as u64, |status| status.len).min(u32::MAX.into()) as usize)
            + path.as_os_str().len()
            + 2 * SEPARATOR.len()
    };
    let lens = Vec::from_iter(paths.iter().map(len_of));
    let (mut parts, mut room) =
        (Vec::new(), reader.access.settings.budget().less(&left_out(paths.len())).less(SEPARATOR));
    for (index, path) in paths.iter().enumerate() {
        reader.access.cancel.check()?;
        let name = display_path(path);
        let free = room.less(&name).less(":\n\n").less(SEPARATOR);
        if index > 0 && (free.bytes() < LEAST_ROOM.min(lens[index]) || free.tokens() < LEAST_TOKENS) {
            parts.push(left_out(paths.len() - index));
            break;
        }
        // A large file leaves half of the room to those after it, if they can use it.
        let later = lens[index + 1..]
            .iter()
            .fold(0, |sum: usize, len| sum.saturating_add(*len))
            .min(free.bytes() / 2);
        let own = if lens[index] <= free.bytes() {
            free
        } else {
            free.at_most((free.bytes() - later).max(LEAST_ROOM))
        };
        let part = match read(reader, &ReadRequest::new(path), false, own) {
            Ok(reading) => format!("{name}:\n{}\n", reading.text),
            Err(refusal) => format!("{name}: Error - {}", refusal.within(own.less("Error - "))),
        };
        room = room.less(&part).less(SEPARATOR);
        parts.push(part);
    }
    let text = reader.access.settings.budget().prefix(&parts.join(SEPARATOR)).to_owned();
    let path = reader.access.roots.locate(first).map_or_else(|_| first.into(), |file| file.path().into());
    Ok(Reading { text, path, content: Content::Other, pictures: Vec::new(), warnings: Vec::new() })
}

fn read(reader: &Reader<'_>, request: &ReadRequest, is_head: bool, room: Budget) -> Result<Reading, Refusal> {
    reader.read_plain(request, is_head, room).map_err(|refusal| match refusal.code() {
        Code::Binary => refusal.and("For an image or a sound, use read_media_file."),
        Code::NotRegular => refusal.and("For a directory, use list_directory."),
        _ => refusal,
    })
}
