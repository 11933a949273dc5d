//! Anthropic's text editor tool.

use std::path::PathBuf;

use super::{DialectRequest, PATH};
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::{
    Arguments, EditRequest, Effect, FromArguments, Kind, Parameter, ReadRequest, Request, Tool, UndoRequest,
    WriteRequest,
};

pub(crate) const TOOL: Tool = Tool::new(
    "str_replace_based_edit_tool",
    Effect::Changes,
    "Look at and change files. view shows a file, each line after its number and a tab, or lists a \
        directory two levels deep. create writes a whole file. str_replace replaces old_str, which must match in one \
        place. insert adds lines. undo_edit takes back your latest change of the file. View a file before you change it.",
    &[
        Parameter::required(
            "command",
            Kind::Choice(&["view", "create", "str_replace", "insert", "undo_edit"]),
            "What to do.",
        ),
        PATH,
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
    parse,
);

/// The tool's name before Claude 4.
pub(crate) const OLDER_TOOL: Tool = Tool { name: "str_replace_editor", ..TOOL };

fn parse(arguments: &mut Arguments) -> Result<Request, Refusal> {
    let command: String = arguments.take("command");
    let path: PathBuf = arguments.take("path");
    let [file_text, old_str, new_str, insert_text] =
        ["file_text", "old_str", "new_str", "insert_text"].map(|name| arguments.take::<Option<String>>(name));
    let missing = |name| Problem::MissingArgument { tool: &command, name };
    Ok(match command.as_str() {
        "view" => DialectRequest::View(view(path, arguments)?).into(),
        "create" => WriteRequest::new(path, file_text.ok_or(missing("file_text"))?).into(),
        "str_replace" => {
            let old = old_str.ok_or(missing("old_str"))?;
            // If the new text is in the wrong argument, a missing `new_str` does not mean "delete".
            if new_str.is_none() && [insert_text, file_text].iter().flatten().any(|text| !text.is_empty()) {
                return Err(missing("new_str").into());
            }
            EditRequest::new(path, old, new_str.unwrap_or_default()).into()
        }
        "insert" => {
            let line = arguments.take::<Option<u64>>("insert_line").ok_or(missing("insert_line"))?;
            let text = [insert_text, new_str].into_iter().flatten().min_by_key(String::is_empty);
            let text = text.ok_or(missing("insert_text"))?;
            DialectRequest::Insert { path, line: usize::try_from(line).unwrap_or(usize::MAX), text }.into()
        }
        _ => UndoRequest::new().path(path).into(),
    })
}

fn view(path: PathBuf, arguments: &mut Arguments) -> Result<ReadRequest, Refusal> {
    let (first, count) = match arguments.take::<Vec<i64>>("view_range")[..] {
        [] => (1, 0),
        [first @ (0..), -1] => (first.max(1), 0),
        [first @ (0..), last] if last >= first.max(1) => (first.max(1), last - first.max(1) + 1),
        _ => {
            let wanted =
                "[first, last], with lines counted from 1 and last no less than first, or -1 for the end";
            return Err(Problem::BadValue { name: "view_range", wanted }.into());
        }
    };
    Ok(ReadRequest { path, ..ReadRequest::from_arguments(arguments) }
        .offset(first)
        .limit(count.unsigned_abs()))
}
