//! The tools that read text.

use surefile_text::Budget;

use super::request_of;
use crate::api::call::Call;
use crate::base::refusal::{Code, Problem, Refusal, display_path};
use crate::reply::content::Content;
use crate::reply::{Reading, Reply};
use crate::tools::arguments::Arguments;
use crate::tools::request::ReadRequest;

const PARTING: &str = "\n---\n";
/// With less, a file's part could not even say how to go on.
const LEAST_ROOM: usize = 250;
const LEAST_TOKENS: u64 = 80;

pub(super) fn read_text_file(call: &Call<'_>, arguments: Arguments) -> Result<Reply, Refusal> {
    let request = request_of(&arguments)
        .column(arguments.count("column"))
        .encoding(arguments.text("encoding").unwrap_or_default());
    let request = match (arguments.integer("head"), arguments.integer("tail")) {
        (0, 0) => request,
        (head, 0) if request.limit == 0 => request.limit(head.unsigned_abs()),
        (0, tail) if request.offset == 0 => request.offset(-tail),
        (_, 0) => return Err(Problem::BadValue { name: "head", wanted: "left out if limit is sent" }.into()),
        _ => {
            return Err(
                Problem::BadValue { name: "tail", wanted: "left out if head or offset is sent" }.into()
            );
        }
    };
    read(call, &request, arguments.integer("head") > 0, call.settings.budget()).map(Reply::Reading)
}

pub(super) fn read_multiple_files(call: &Call<'_>, arguments: Arguments) -> Result<Reply, Refusal> {
    let paths = arguments.texts("paths");
    let first =
        paths.first().ok_or(Problem::BadValue { name: "paths", wanted: "a list of at least one path" })?;
    let left_out =
        |count: usize| format!("[No room for the last {count} of the paths. Ask for those again.]");
    let len_of = |path: &&str| {
        let status = call.roots.locate(path.as_ref()).ok().and_then(|file| file.status());
        (status.map_or(LEAST_ROOM as u64, |status| status.len).min(u32::MAX.into()) as usize)
            + path.len()
            + 2 * PARTING.len()
    };
    let lens = Vec::from_iter(paths.iter().map(len_of));
    let (mut parts, mut room) =
        (Vec::new(), call.settings.budget().less(&left_out(paths.len())).less(PARTING));
    for (index, path) in paths.iter().enumerate() {
        call.cancel.check()?;
        let name = display_path(path.as_ref());
        let free = room.less(&name).less(":\n\n").less(PARTING);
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
        let part = match read(call, &ReadRequest::new(path), false, own) {
            Ok(reading) => format!("{name}:\n{}\n", reading.text),
            Err(refusal) => format!("{name}: Error - {}", refusal.within(own.less("Error - "))),
        };
        room = room.less(&part).less(PARTING);
        parts.push(part);
    }
    let text = call.settings.budget().prefix(&parts.join(PARTING)).to_owned();
    let path = call.roots.locate(first.as_ref()).map_or_else(|_| first.into(), |file| file.path().into());
    Ok(Reply::Reading(Reading {
        text,
        path,
        content: Content::Other,
        pictures: Vec::new(),
        warnings: Vec::new(),
    }))
}

fn read(call: &Call<'_>, request: &ReadRequest, is_head: bool, room: Budget) -> Result<Reading, Refusal> {
    call.reader().read_plain(request, is_head, room).map_err(|refusal| match refusal.code() {
        Code::Binary => refusal.and("For an image or a sound, use read_media_file."),
        Code::NotRegular => refusal.and("For a directory, use list_directory."),
        _ => refusal,
    })
}
