//! The tools of the official MCP filesystem server.

use std::path::PathBuf;

use super::{DialectRequest, PATH, PATH_DESCRIPTION};
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::{
    Arguments, Effect, FromArguments, Kind, MoveRequest, MultiEditRequest, Parameter, ReadRequest, Request,
    TextEdit, Tool, WriteRequest,
};

pub(crate) const TOOLS: &[Tool] = &[
    READ_TEXT_FILE,
    Tool { name: "read_file", description: "The older name of read_text_file.", ..READ_TEXT_FILE },
    Tool::new(
        "read_media_file",
        Effect::ReadsMedia,
        "Show an image, or send a sound or another file as it is.",
        &[PATH],
        |arguments| Ok(DialectRequest::ReadMedia(arguments.take("path")).into()),
    ),
    Tool::new(
        "read_multiple_files",
        Effect::Reads,
        "Show several text files, each under its path. One that fails does not stop the others. \
            Go on in a file that is cut short with read_text_file.",
        &[Parameter::required("paths", Kind::Paths, "The files.")],
        |arguments| Ok(DialectRequest::ReadMany(arguments.take("paths")).into()),
    ),
    Tool::new(
        "write_file",
        Effect::Changes,
        "Create a file, along with any missing directories, or replace the whole of one that you have read in full.",
        &[PATH, Parameter::required("content", Kind::Text, "The complete text.")],
        |arguments| {
            Ok(WriteRequest { path: arguments.take("path"), ..WriteRequest::from_arguments(arguments) }
                .into())
        },
    ),
    Tool::new(
        "edit_file",
        Effect::Changes,
        "Replace text in a file that you have read, and get the diff. The edits are made in order, all or none.",
        &[
            PATH,
            Parameter::required("edits", Kind::List(Edit::PARAMETERS), "The edits."),
            Parameter::optional("dryRun", Kind::Flag, "Show the diff and save nothing."),
        ],
        |arguments| {
            let path: PathBuf = arguments.take("path");
            let edits =
                arguments.take::<Vec<Edit>>("edits").into_iter().map(|Edit(edit)| (path.clone(), edit));
            Ok(MultiEditRequest { edits: edits.collect(), dry_run: arguments.take("dryRun") }.into())
        },
    ),
    Tool::new(
        "create_directory",
        Effect::Adds,
        "Make a directory and any that are missing above it. One that exists is left as it is.",
        &[PATH],
        |arguments| Ok(DialectRequest::MakeDirectory(arguments.take("path")).into()),
    ),
    Tool::new(
        "list_directory",
        Effect::Reads,
        "List a directory, each name after [FILE] or [DIR].",
        &[PATH, FIRST_ENTRY, MOST_ENTRIES],
        |arguments| Ok(DialectRequest::List(read_request(arguments)).into()),
    ),
    Tool::new(
        "list_directory_with_sizes",
        Effect::Reads,
        "List a directory with the size of each file, and the totals.",
        &[
            PATH,
            Parameter::optional("sortBy", Kind::Choice(&["name", "size"]), "Default name."),
            FIRST_ENTRY,
            MOST_ENTRIES,
        ],
        |arguments| {
            let by_size = arguments.take::<String>("sortBy") == "size";
            Ok(DialectRequest::ListSizes { request: read_request(arguments), by_size }.into())
        },
    ),
    Tool::new(
        "directory_tree",
        Effect::Reads,
        "Show all that is below a directory as JSON, with name, type and children. In a large tree the \
            deeper directories are marked truncated: ask for those by themselves.",
        &[PATH, EXCLUDE],
        |arguments| {
            Ok(DialectRequest::Tree { path: arguments.take("path"), excluded: arguments.take(EXCLUDE.name) }
                .into())
        },
    ),
    Tool::new(
        "move_file",
        Effect::Changes,
        "Move or rename a file or directory. Nothing is ever overwritten.",
        &[
            Parameter::required("source", Kind::Path, PATH_DESCRIPTION),
            Parameter::required("destination", Kind::Path, "The complete new path."),
        ],
        |arguments| Ok(MoveRequest::from_arguments(arguments).into()),
    ),
    Tool::new(
        "search_files",
        Effect::Reads,
        "Find files and directories below a directory by their paths.",
        &[
            PATH,
            Parameter::required(
                "pattern",
                Kind::Name,
                "A glob such as **/*.rs. Only ** crosses directories.",
            ),
            EXCLUDE,
            FIRST_ENTRY,
            MOST_ENTRIES,
        ],
        |arguments| {
            let request = read_request(arguments);
            let excluded = arguments.take(EXCLUDE.name);
            Ok(DialectRequest::Find { request, pattern: arguments.take("pattern"), excluded }.into())
        },
    ),
    Tool::new(
        "get_file_info",
        Effect::Reads,
        "Show the size, times, kind and permissions of a file or directory.",
        &[PATH],
        |arguments| Ok(DialectRequest::Status(arguments.take("path")).into()),
    ),
    Tool::new(
        "list_allowed_directories",
        Effect::Reads,
        "List the roots: the directories within which these tools work.",
        &[],
        |_| Ok(DialectRequest::Roots.into()),
    ),
];

const READ_TEXT_FILE: Tool = Tool::new(
    "read_text_file",
    Effect::Reads,
    "Show a text file. A reply that stops early ends with the arguments to go on from. Read a file before you change it.",
    &[
        PATH,
        Parameter::optional("head", Kind::Count, "Only this many lines from the top."),
        Parameter::optional("tail", Kind::Count, "Only this many lines from the end."),
        Parameter::optional("offset", Kind::Integer, "First line to show, from 1."),
        Parameter::optional("limit", Kind::Count, "Most lines to show."),
        Parameter::unlisted("column", Kind::Count),
        Parameter::unlisted("encoding", Kind::Name),
    ],
    parse_read_text_file,
);

const EXCLUDE: Parameter =
    Parameter::optional("excludePatterns", Kind::Names, "Globs for paths to leave out.");
const FIRST_ENTRY: Parameter = Parameter::optional("offset", Kind::Count, "First entry to show, from 1.");
const MOST_ENTRIES: Parameter = Parameter::optional("limit", Kind::Count, "Most entries to show.");

/// An item of `edit_file`'s list.
struct Edit(TextEdit);

impl FromArguments for Edit {
    const PARAMETERS: &'static [Parameter] = &[
        Parameter::required("oldText", Kind::Text, "The text to replace, which must match in one place."),
        Parameter::required("newText", Kind::Text, "The text to put there, taken literally."),
    ];

    fn from_arguments(arguments: &mut Arguments) -> Self {
        Self(TextEdit::new(arguments.take::<String>("oldText"), arguments.take::<String>("newText")))
    }
}

fn parse_read_text_file(arguments: &mut Arguments) -> Result<Request, Refusal> {
    let request = read_request(arguments);
    let head: u64 = arguments.take("head");
    let tail: i64 = arguments.take("tail");
    let request = match (head, tail) {
        (0, 0) => request,
        (_, 0) if request.limit == 0 => request.limit(head),
        (0, _) if request.offset == 0 => request.offset(-tail),
        (_, 0) => return Err(Problem::BadValue { name: "head", wanted: "left out if limit is sent" }.into()),
        _ => {
            return Err(
                Problem::BadValue { name: "tail", wanted: "left out if head or offset is sent" }.into()
            );
        }
    };
    Ok(DialectRequest::ReadPlain { request, is_head: head > 0 }.into())
}

/// Apart from `path`, these tools use the native names of `read`'s arguments.
fn read_request(arguments: &mut Arguments) -> ReadRequest {
    ReadRequest { path: arguments.take("path"), ..ReadRequest::from_arguments(arguments) }
}
