//! The tools of the official MCP filesystem server. Programs parse its results, so their words are kept.

mod changes;
mod directories;
mod facts;
mod texts;
mod tree;

use std::path::{Path, PathBuf};

use crate::reply::Reply;
use crate::tools::arguments::{Arguments, Kind, Parameter};
use crate::tools::request::ReadRequest;
use crate::tools::{self, Effect, Tool};

pub(in crate::tools) const TOOLS: &[Tool] = &[
    READ_TEXT_FILE,
    Tool { name: "read_file", description: "The older name of read_text_file.", ..READ_TEXT_FILE },
    READ_MEDIA_FILE,
    Tool {
        name: "read_multiple_files",
        description: "Show several text files, each under its path. One that fails does not stop the others. \
            Go on in a file that is cut short with read_text_file.",
        parameters: &[Parameter::required("paths", Kind::Paths, "The files.")],
        effect: Effect::Reads,
        run: texts::read_multiple_files,
    },
    Tool {
        name: "write_file",
        description: "Create a file, along with any missing directories, or replace the whole of one that you have read in full.",
        parameters: &[PATH, Parameter::required("content", Kind::Text, "The complete text.")],
        effect: Effect::Changes,
        run: changes::write_file,
    },
    Tool {
        name: "edit_file",
        description: "Replace text in a file that you have read, and get the diff. The edits are made in order, all or none.",
        parameters: &[
            PATH,
            Parameter::required(
                "edits",
                Kind::List(&[
                    Parameter::required(
                        "oldText",
                        Kind::Text,
                        "The text to replace, which must match in one place.",
                    ),
                    Parameter::required("newText", Kind::Text, "The text to put there, taken literally."),
                ]),
                "The edits.",
            ),
            Parameter::optional("dryRun", Kind::Flag, "Show the diff and save nothing."),
        ],
        effect: Effect::Changes,
        run: changes::edit_file,
    },
    Tool {
        name: "create_directory",
        description: "Make a directory and any that are missing above it. One that exists is left as it is.",
        parameters: &[PATH],
        effect: Effect::Adds,
        run: changes::create_directory,
    },
    Tool {
        name: "list_directory",
        description: "List a directory, each name after [FILE] or [DIR].",
        parameters: &[PATH, FIRST_ENTRY, MOST_ENTRIES],
        effect: Effect::Reads,
        run: directories::list_directory,
    },
    Tool {
        name: "list_directory_with_sizes",
        description: "List a directory with the size of each file, and the totals.",
        parameters: &[
            PATH,
            Parameter::optional("sortBy", Kind::Choice(&["name", "size"]), "Default name."),
            FIRST_ENTRY,
            MOST_ENTRIES,
        ],
        effect: Effect::Reads,
        run: directories::list_directory_with_sizes,
    },
    Tool {
        name: "directory_tree",
        description: "Show all that is below a directory as JSON, with name, type and children. In a large tree the \
            deeper directories are marked truncated: ask for those by themselves.",
        parameters: &[PATH, EXCLUDE],
        effect: Effect::Reads,
        run: tree::directory_tree,
    },
    Tool {
        name: "move_file",
        description: "Move or rename a file or directory. Nothing is ever overwritten.",
        parameters: &[
            Parameter::required("source", Kind::Path, tools::PATH),
            Parameter::required("destination", Kind::Path, "The complete new path."),
        ],
        effect: Effect::Changes,
        run: changes::move_file,
    },
    Tool {
        name: "search_files",
        description: "Find files and directories below a directory by their paths.",
        parameters: &[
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
        effect: Effect::Reads,
        run: directories::search_files,
    },
    Tool {
        name: "get_file_info",
        description: "Show the size, times, kind and permissions of a file or directory.",
        parameters: &[PATH],
        effect: Effect::Reads,
        run: facts::get_file_info,
    },
    Tool {
        name: "list_allowed_directories",
        description: "List the roots: the directories within which these tools work.",
        parameters: &[],
        effect: Effect::Reads,
        run: facts::list_allowed_directories,
    },
];

pub(in crate::tools) const READ_MEDIA_FILE: Tool = Tool {
    name: "read_media_file",
    description: "Show an image, or send a sound or another file as it is.",
    parameters: &[PATH],
    effect: Effect::Reads,
    run: |call, arguments| call.reader().read_media(path_of(&arguments)).map(Reply::Reading),
};

const READ_TEXT_FILE: Tool = Tool {
    name: "read_text_file",
    description: "Show a text file. A reply that stops early ends with the arguments to go on from. Read a file before you change it.",
    parameters: &[
        PATH,
        Parameter::optional("head", Kind::Count, "Only this many lines from the top."),
        Parameter::optional("tail", Kind::Count, "Only this many lines from the end."),
        Parameter::optional("offset", Kind::Integer, "First line to show, from 1."),
        Parameter::optional("limit", Kind::Count, "Most lines to show."),
        Parameter::unlisted("column", Kind::Count),
        Parameter::unlisted("encoding", Kind::Name),
    ],
    effect: Effect::Reads,
    run: texts::read_text_file,
};

const PATH: Parameter = Parameter::required("path", Kind::Path, tools::PATH);
const EXCLUDE: Parameter =
    Parameter::optional("excludePatterns", Kind::Names, "Globs for paths to leave out.");
const FIRST_ENTRY: Parameter = Parameter::optional("offset", Kind::Count, "First entry to show, from 1.");
const MOST_ENTRIES: Parameter = Parameter::optional("limit", Kind::Count, "Most entries to show.");

fn path_of(arguments: &Arguments) -> &Path {
    arguments.text("path").unwrap_or_default().as_ref()
}

fn request_of(arguments: &Arguments) -> ReadRequest {
    ReadRequest::new(PathBuf::from(path_of(arguments)))
        .offset(arguments.integer("offset"))
        .limit(arguments.count("limit"))
}
