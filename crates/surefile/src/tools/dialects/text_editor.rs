//! Anthropic's text editor tool.

use std::path::Path;

use crate::access::path::Location;
use crate::api::call::Call;
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::reply::content::Content;
use crate::reply::{Reading, Reply};
use crate::tools::arguments::{Arguments, Kind, Parameter};
use crate::tools::request::{EditRequest, ReadRequest, WriteRequest};
use crate::tools::{Effect, PATH, Tool};

pub(in crate::tools) const TOOL: Tool = Tool {
    name: "str_replace_based_edit_tool",
    description: "Look at and change files. view shows a file, each line after its number and a tab, or lists a \
        directory two levels deep. create writes a whole file. str_replace replaces old_str, which must match in one \
        place. insert adds lines. undo_edit takes back your latest change of the file. View a file before you change it.",
    parameters: &[
        Parameter::required(
            "command",
            Kind::Choice(&["view", "create", "str_replace", "insert", "undo_edit"]),
            "What to do.",
        ),
        Parameter::required("path", Kind::Path, PATH),
        Parameter::optional(
            "view_range",
            Kind::Integers,
            "For view: the first and last line, from 1. A last of -1 is the end.",
        ),
        Parameter::optional("file_text", Kind::Text, "For create: the complete text."),
        Parameter::optional(
            "old_str",
            Kind::Text,
            "For str_replace: the text to replace, without line numbers.",
        ),
        Parameter::optional(
            "new_str",
            Kind::Text,
            "For str_replace: the text to put there. Leave it out to delete.",
        ),
        Parameter::optional(
            "insert_line",
            Kind::Place,
            "For insert: the line to insert after, or 0 for the top.",
        ),
        Parameter::optional("insert_text", Kind::Text, "For insert: the lines to add."),
        Parameter::unlisted("column", Kind::Count),
        Parameter::unlisted("pages", Kind::Name),
        Parameter::unlisted("encoding", Kind::Name),
    ],
    effect: Effect::Changes,
    run,
};

/// Its name before Claude 4.
pub(in crate::tools) const OLDER_TOOL: Tool = Tool { name: "str_replace_editor", ..TOOL };

#[cfg(feature = "tokio")]
pub(in crate::tools) fn is_undo(arguments: &Arguments) -> bool {
    arguments.text("command") == Some("undo_edit")
}

fn run(call: &Call<'_>, mut arguments: Arguments) -> Result<Reply, Refusal> {
    let [command, path] = ["command", "path"].map(|name| arguments.take_text(name).unwrap_or_default());
    let missing = |name| Problem::MissingArgument { tool: &command, name };
    let change = match command.as_str() {
        "view" => return view(call, path.as_ref(), &arguments).map(Reply::Reading),
        "create" => call
            .write(&WriteRequest::new(path, arguments.take_text("file_text").ok_or(missing("file_text"))?)),
        "str_replace" => {
            let old = arguments.take_text("old_str").ok_or(missing("old_str"))?;
            // With text in the wrong argument, this would delete what it was meant to replace.
            let is_misplaced = ["insert_text", "file_text"]
                .iter()
                .any(|name| arguments.text(name).is_some_and(|text| !text.is_empty()));
            let new = arguments
                .take_text("new_str")
                .or((!is_misplaced).then(String::new))
                .ok_or(missing("new_str"))?;
            call.edit(&EditRequest::new(path, old, new).into_list())
        }
        "insert" => {
            let line = arguments
                .has("insert_line")
                .then(|| arguments.count("insert_line"))
                .ok_or(missing("insert_line"))?;
            let texts = ["insert_text", "new_str"].map(|name| arguments.take_text(name));
            let text =
                texts.into_iter().flatten().min_by_key(String::is_empty).ok_or(missing("insert_text"))?;
            call.insert(path.as_ref(), usize::try_from(line).unwrap_or(usize::MAX), text)
        }
        _ => call.undo(Some(path.as_ref())),
    };
    change.map(Reply::Change)
}

fn view(call: &Call<'_>, path: &Path, arguments: &Arguments) -> Result<Reading, Refusal> {
    let (first, count) = match arguments.integers("view_range")[..] {
        [] => (1, 0),
        [first @ (0..), -1] => (first.max(1), 0),
        [first @ (0..), last] if last >= first.max(1) => (first.max(1), last - first.max(1) + 1),
        _ => {
            let wanted =
                "[first, last], with lines counted from 1 and last no less than first, or -1 for the end";
            return Err(Problem::BadValue { name: "view_range", wanted }.into());
        }
    };
    let request = ReadRequest::new(path)
        .offset(first)
        .limit(count.unsigned_abs())
        .encoding(arguments.text("encoding").unwrap_or_default());
    match call.roots.locate(path)? {
        dir if dir.is_directory() => {
            list_two_levels(call, call.access.approve_read(dir)?.location(), &request)
        }
        _ => call.reader().read(
            &request.column(arguments.count("column")).pages(arguments.text("pages").unwrap_or_default()),
        ),
    }
}

fn list_two_levels(call: &Call<'_>, dir: &Location, request: &ReadRequest) -> Result<Reading, Refusal> {
    let unhidden = |dir: &Location| {
        let entries = call.roots.entries_of(dir)?.into_iter();
        Ok::<_, Refusal>(entries.filter(|(name, _)| !name.as_encoded_bytes().starts_with(b".")))
    };
    let row = |path: &Path, is_dir| {
        crate::tools::listing::row_for(call.roots, path) + if is_dir { "/" } else { "" }
    };
    let mut rows = Vec::new();
    for (name, is_dir) in unhidden(dir)? {
        call.cancel.check()?;
        let path = dir.path().join(&name);
        rows.push(row(&path, is_dir));
        let inner = is_dir.then(|| call.roots.locate(&request.path.join(&name)).ok()).flatten();
        let entries = inner.filter(|inner| !inner.asks_to_read).and_then(|inner| unhidden(&inner).ok());
        rows.extend(entries.into_iter().flatten().map(|(name, is_dir)| row(&path.join(name), is_dir)));
    }
    let mut frame = call.replies().writer();
    let heading = format!("In {}, two levels deep and without hidden entries:", display_path(dir.path()));
    frame.line(frame.room().share(2).prefix(if rows.is_empty() {
        "The directory has no entries but hidden ones, if any."
    } else {
        &heading
    }));
    frame.entries(rows.len(), rows.into_iter(), request, call.tool_names);
    Ok(frame.into_reading(dir.path(), Content::Other))
}
