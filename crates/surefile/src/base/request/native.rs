//! The native tools and their requests.
//!
//! The doc comment of a field is also what a model, `--help` and Python say about that argument. A model pays for each
//! word in every turn, so keep it short, and say when the argument is the cheap way to do something.

use std::path::{Path, PathBuf};

#[cfg(feature = "tokio")]
use super::Claim;
use super::dialects::DialectRequest;
use super::{Arguments, Effect, FromArguments, Kind, Parameter, Tool, shapes};
use crate::base::refusal::{Problem, Refusal};

macro_rules! requests {
    ($($variant:ident($request:ident),)*) => {
        /// Anything that [`FileTools::execute`](crate::FileTools::execute) can be asked. Each request converts into this.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum Request {
            $(
                #[doc = concat!("See [`", stringify!($request), "`].")]
                $variant($request),
            )*
            /// Something that only a dialect asks.
            #[doc(hidden)]
            Dialect(DialectRequest),
        }

        $(impl From<$request> for Request {
            fn from(request: $request) -> Self {
                Self::$variant(request)
            }
        })*
    };
}

requests! {
    Read(ReadRequest),
    Edit(EditRequest),
    MultiEdit(MultiEditRequest),
    Write(WriteRequest),
    NotebookEdit(NotebookEditRequest),
    SheetEdit(SheetEditRequest),
    Glob(GlobRequest),
    Grep(GrepRequest),
    Move(MoveRequest),
    Copy(CopyRequest),
    Delete(DeleteRequest),
    History(HistoryRequest),
    Undo(UndoRequest),
}

/// The native tools, in the order in which they are listed. `read` must come first.
pub(super) const TOOLS: &[Tool] = &[
    READ,
    EDIT,
    WRITE,
    MULTI_EDIT,
    NOTEBOOK_EDIT,
    SHEET_EDIT,
    GLOB,
    GREP,
    MOVE,
    COPY,
    DELETE,
    HISTORY,
    UNDO,
];

#[cfg(feature = "tokio")]
impl Request {
    pub(crate) fn claim(&self) -> Claim {
        match self {
            Self::Read(request) => Claim::to_read([&request.path]),
            Self::Edit(request) if request.glob.is_some() => Claim::ANY_CHANGE,
            Self::Edit(request) => Claim::to_change([&request.path]),
            Self::MultiEdit(request) => Claim::to_change(request.edits.iter().map(|(path, _)| path)),
            Self::Write(request) => Claim::to_change([&request.path]),
            Self::NotebookEdit(request) => Claim::to_change([&request.path]),
            Self::SheetEdit(request) => Claim::to_change([&request.path]),
            Self::Glob(_) | Self::Grep(_) | Self::History(_) => Claim::ANY_READ,
            Self::Move(request) => Claim::to_change([&request.source, &request.destination]),
            Self::Copy(request) => Claim::to_change([&request.source, &request.destination]),
            Self::Delete(request) => Claim::to_change([&request.path]),
            Self::Undo(_) => Claim::ANY_CHANGE,
            Self::Dialect(request) => request.claim(),
        }
    }
}

const READ: Tool = Tool::new(
    "read",
    Effect::Reads,
    "Show a file, each line after its number and a tab. Also images, PDF, Office files, mail, notebooks, \
     directories, and archives (a.zip lists, a.zip/x.md reads a member).",
    &[
        Parameter::all_of::<ReadRequest>(),
        Parameter::unlisted("start_line", Kind::Integer),
        Parameter::unlisted("end_line", Kind::Integer),
    ],
    |arguments| Ok(shapes::line_range(ReadRequest::from_arguments(arguments), arguments)?.into()),
);

request! {
    /// Reads a file or lists a directory. Zero, for any number, is the same as leaving it out.
    pub struct ReadRequest {
        required path as "file_path": PathBuf,
        /// Read only this function, class, method (Shop.open), heading or sheet. Far cheaper than the file, and needs no grep.
        optional symbol: String,
        /// Only list the definitions or headings, with their lines. Use it first on a big file.
        optional outline: bool,
        /// First line, from 1. Negative counts from the end.
        optional offset: i64,
        /// Most lines to show.
        optional limit: u64,
        /// First character, to go on in a long line.
        optional column: u64,
        /// Pages of a PDF, such as 1,4-6.
        optional pages: String,
        /// Part of an image, for a closer look: x,y,width,height in its own pixels.
        optional region: String,
        /// Leave out pictures and cell outputs.
        optional text_only: bool,
        /// Only if the text is garbled, such as cp1250.
        optional encoding: String,
        /// Show the source of mail or RTF.
        optional raw: bool,
    }
}

impl ReadRequest {
    /// Reads from the top: up to 2,000 lines, as far as the budget allows.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::blank() }
    }
}

const EDIT: Tool = Tool::of::<EditRequest>(
    "edit",
    Effect::Changes,
    "Replace text in lines you have seen, also in docx and pptx. Shows the result, so do not reread.",
);

request! {
    /// Replaces text in a file.
    pub struct EditRequest {
        required path as "file_path": PathBuf,
        flattened edit: TextEdit,
        /// To rename across files in one call: such as `*.go`, with replace_all and a directory as file_path. Also matches inside words. Needs no read or grep.
        optional glob: Option<String>,
        /// Show the diff and save nothing.
        optional dry_run: bool,
    }
}

request! {
    /// One replacement of text, in a file that is named elsewhere.
    #[derive(PartialEq, Eq)]
    pub struct TextEdit {
        /// Text to replace, without line numbers. Just enough to match once.
        required old as "old_string": String = Text,
        /// Text to put there.
        required new as "new_string": String = Text,
        /// Replace every match.
        optional replace_all: bool,
        /// To replace a long block without quoting it, send its first line as old_string and its last line here. A } means the one that closes the block.
        optional until: Option<String> = Text,
        /// Line number that picks one of equal matches.
        optional line: u64,
    }
}

impl EditRequest {
    /// See [`TextEdit::new`].
    pub fn new(path: impl Into<PathBuf>, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { path: path.into(), edit: TextEdit::new(old, new), ..Self::blank() }
    }

    /// See [`TextEdit::replace_all`].
    pub fn replace_all(self, replace_all: bool) -> Self {
        Self { edit: self.edit.replace_all(replace_all), ..self }
    }

    /// See [`TextEdit::until`].
    pub fn until(self, until: impl Into<String>) -> Self {
        Self { edit: self.edit.until(until), ..self }
    }

    /// See [`TextEdit::line`].
    pub fn line(self, line: u64) -> Self {
        Self { edit: self.edit.line(line), ..self }
    }

    pub(crate) fn into_list(self) -> MultiEditRequest {
        MultiEditRequest::new().edit(self.path, self.edit).dry_run(self.dry_run)
    }
}

impl TextEdit {
    /// Replaces the one place where `old` stands. An empty `old` only creates a file, or fills an empty one.
    pub fn new(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { old: old.into(), new: new.into(), ..Self::blank() }
    }

    /// An empty `until` is the same as none.
    pub(crate) fn last_lines(&self) -> Option<&str> {
        non_empty(&self.until)
    }
}

const MULTI_EDIT: Tool = Tool {
    reshape: shapes::shared_path,
    describes_items: false,
    ..Tool::of::<MultiEditRequest>(
        "multi_edit",
        Effect::Changes,
        "Several edits in any files, all or none. old_string, new_string, replace_all, until and line are as for edit.",
    )
};

request! {
    /// Makes edits in any number of files: all of them, or none.
    #[derive(Default)]
    pub struct MultiEditRequest {
        /// Made in order.
        required edits: Vec<(PathBuf, TextEdit)>,
        /// Show the diff and save nothing.
        optional dry_run: bool,
    }
}

impl MultiEditRequest {
    /// No edits yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an edit, to be made in the result of those before it.
    pub fn edit(mut self, path: impl Into<PathBuf>, edit: TextEdit) -> Self {
        self.edits.push((path.into(), edit));
        self
    }
}

impl FromArguments for (PathBuf, TextEdit) {
    const PARAMETERS: &'static [Parameter] =
        &[Parameter::required("file_path", Kind::Path, ""), Parameter::all_of::<TextEdit>()];

    fn from_arguments(arguments: &mut Arguments) -> Self {
        (arguments.take("file_path"), TextEdit::from_arguments(arguments))
    }
}

const WRITE: Tool = Tool {
    reshape: shapes::write_content,
    ..Tool::of::<WriteRequest>(
        "write",
        Effect::Changes,
        "Create a file and its directories, or replace one you read in full; for a part, use edit. A path that ends in / \
     makes a directory.",
    )
};

request! {
    /// Creates a file, or replaces all of one.
    pub struct WriteRequest {
        required path as "file_path": PathBuf,
        /// The text, or empty for a directory.
        required content: String = Text,
        /// Add at the end instead. Needs no read.
        optional append: bool,
        /// Only to convert the file's line endings.
        optional line_ending: Option<LineEnding>,
        /// Only to convert the file, such as to utf-8.
        optional encoding: Option<String>,
        /// Set or clear the executable bit. For that alone, send append and an empty content.
        optional executable: Option<bool>,
    }
}

impl WriteRequest {
    /// A new file holds exactly `content`. An existing one keeps its encoding and line endings.
    pub fn new(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Self { path: path.into(), content: content.into(), ..Self::blank() }
    }
}

/// How lines end in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LineEnding {
    /// `\n`
    Lf,
    /// `\r\n`
    Crlf,
}

choice!(LineEnding { "lf" => Lf, "crlf" => Crlf });

pub(super) const NOTEBOOK_EDIT: Tool = Tool {
    parse: |arguments| {
        let has_source = arguments.has("new_source");
        let request = NotebookEditRequest::from_arguments(arguments);
        if !has_source && request.change != CellChange::Delete {
            return Err(Problem::MissingArgument { tool: "notebook_edit", name: "new_source" }.into());
        }
        Ok(request.into())
    },
    ..Tool::of::<NotebookEditRequest>(
        "notebook_edit",
        Effect::Changes,
        "Change a cell of a Jupyter notebook.",
    )
};

request! {
    /// Replaces, inserts or deletes a cell of a notebook.
    pub struct NotebookEditRequest {
        required path as "notebook_path": PathBuf,
        /// The cell's whole source.
        without_setter source as "new_source": String = Text,
        /// The cell, or for insert the one to follow.
        without_setter cell_id: Option<String>,
        /// Only to set or change it.
        optional cell_type: Option<CellType>,
        /// Default: replace.
        without_setter change as "edit_mode": CellChange,
    }
}

impl NotebookEditRequest {
    /// Gives a cell a new source, and clears its outputs.
    pub fn replace(path: impl Into<PathBuf>, cell_id: impl Into<String>, source: impl Into<String>) -> Self {
        Self { change: CellChange::Replace, ..Self::insert(path, Some(&cell_id.into()), source) }
    }

    /// Adds a code cell after the one with this id, or at the top for `"top"`. With `None` it follows the agent's last
    /// insertion that also had `None`, or goes at the top if there was none.
    pub fn insert(path: impl Into<PathBuf>, after: Option<&str>, source: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            change: CellChange::Insert,
            cell_id: after.map(Into::into),
            source: source.into(),
            cell_type: None,
        }
    }

    /// Removes a cell.
    pub fn delete(path: impl Into<PathBuf>, cell_id: impl Into<String>) -> Self {
        Self { change: CellChange::Delete, ..Self::replace(path, cell_id, "") }
    }

    /// Sets the source. For a deletion, send any part of the cell's source, to show that deleting the same `cell-N`
    /// again is meant and is no accidental repeat.
    pub fn source(self, source: impl Into<String>) -> Self {
        Self { source: source.into(), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CellChange {
    #[default]
    Replace,
    Insert,
    Delete,
}

choice!(CellChange { "replace" => Replace, "insert" => Insert, "delete" => Delete });

/// The type of a notebook's cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CellType {
    /// Code, which has outputs.
    Code,
    /// Markdown.
    Markdown,
    /// Text that is passed on as it is.
    Raw,
}

choice!(CellType { "code" => Code, "markdown" => Markdown, "raw" => Raw });

impl CellType {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Markdown => "markdown",
            Self::Raw => "raw",
        }
    }
}

const SHEET_EDIT: Tool = Tool::of::<SheetEditRequest>(
    "sheet_edit",
    Effect::Changes,
    "Set cells of an xlsx that you read. Their styles stay.",
);

request! {
    /// Sets cells of an Excel workbook: all of them, or none.
    pub struct SheetEditRequest {
        required path as "file_path": PathBuf,
        /// Each with one value, or with none to clear it.
        required cells: Vec<CellEdit>,
    }
}

impl SheetEditRequest {
    /// A cell that holds something must have been shown.
    pub fn new(path: impl Into<PathBuf>, cells: impl IntoIterator<Item = CellEdit>) -> Self {
        Self { path: path.into(), cells: cells.into_iter().collect() }
    }
}

request! {
    /// A cell of a workbook, and what to put in it.
    pub struct CellEdit {
        /// Such as B2 or Costs!B2.
        required cell: String,
        /// Stays text, even =1+1.
        optional text: Option<String>,
        /// Also a date's serial number.
        optional number: Option<f64>,
        /// Such as =SUM(A1:A9).
        optional formula: Option<String>,
    }
}

impl CellEdit {
    /// Clears the cell, unless it is then given a text, a number or a formula.
    pub fn new(cell: impl Into<String>) -> Self {
        Self { cell: cell.into(), ..Self::blank() }
    }

    /// The strings that it would store.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.text.iter().chain(&self.formula).map(String::as_str)
    }
}

const GLOB: Tool = Tool::of::<GlobRequest>("glob", Effect::Reads, "Find files by name, newest first.");

request! {
    /// Finds files by name.
    pub struct GlobRequest {
        /// Such as `src/**/*.ts`.
        required pattern: String,
        /// Directory to search, if not all roots.
        optional path: Option<PathBuf>,
        /// Also search what git ignores.
        optional include_ignored: bool,
        /// Files to skip.
        optional offset: u64,
    }
}

impl GlobRequest {
    /// Finds the files whose paths match. `*` stays within a directory, and `**` crosses any number.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), ..Self::blank() }
    }
}

const GREP: Tool = Tool::new(
    "grep",
    Effect::Reads,
    "Search files, also PDF and Office files. Lines shown can be edited without a read.",
    &[
        Parameter::all_of::<GrepRequest>(),
        Parameter::optional("context", Kind::Count, "Lines to show around each match."),
        Parameter::unlisted("-C", Kind::Count),
        Parameter::unlisted("-i", Kind::Flag),
        Parameter::unlisted("-n", Kind::Flag),
    ],
    parse_grep,
);

request! {
    /// Finds text in files.
    pub struct GrepRequest {
        /// A regular expression, as for ripgrep.
        required pattern: String = Text,
        /// File or directory to search, if not all roots.
        optional path: Option<PathBuf>,
        /// Only files like `*.{ts,tsx}`, or with ! first, all others.
        optional glob: Option<String>,
        /// Only files of this ripgrep type, such as rust.
        optional file_type as "type": Option<String>,
        /// Use content to see the matching lines.
        optional output_mode: OutputMode,
        /// Ignore letter case.
        optional ignore_case: bool,
        /// Let a match span lines.
        optional multiline: bool,
        /// Also search what git ignores.
        optional include_ignored: bool,
        /// Most files or matching lines to show.
        optional head_limit: u64,
        /// Files or matching lines to skip.
        optional offset: u64,
        unlisted before as "-B": u64 = Place,
        unlisted after as "-A": u64 = Place,
    }
}

impl GrepRequest {
    /// Finds the files that hold a regular expression, in ripgrep's syntax.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), ..Self::blank() }
    }

    /// Shows this many lines above and below each match. If any are wanted, the default mode becomes
    /// [`OutputMode::Content`].
    pub fn context(mut self, before: u64, after: u64) -> Self {
        if self.output_mode == OutputMode::default() && (before > 0 || after > 0) {
            self.output_mode = OutputMode::Content;
        }
        Self { before, after, ..self }
    }
}

/// Also takes the names of ripgrep's flags, which models know from other tools.
fn parse_grep(arguments: &mut Arguments) -> Result<Request, Refusal> {
    let context = arguments.take::<u64>("context").max(arguments.take("-C"));
    let before = arguments.take::<Option<u64>>("-B").unwrap_or(context);
    let after = arguments.take::<Option<u64>>("-A").unwrap_or(context);
    let chosen_mode: Option<OutputMode> = arguments.take("output_mode");
    let mut request = GrepRequest::from_arguments(arguments).context(before, after);
    request.output_mode = chosen_mode.unwrap_or(request.output_mode);
    request.ignore_case |= arguments.take::<bool>("-i");
    Ok(request.into())
}

/// What `grep` shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputMode {
    /// The names of the files. This is the default.
    #[default]
    FilesWithMatches,
    /// The matching lines, under their files' names.
    Content,
    /// How many lines match in each file.
    Count,
}

choice!(OutputMode { "files_with_matches" => FilesWithMatches, "content" => Content, "count" => Count });

const MOVE: Tool = Tool::of::<MoveRequest>(
    "move",
    Effect::Changes,
    "Move or rename a file or directory, or move lines within or between files.",
);

request! {
    /// Moves or renames a file or directory, and never overwrites.
    pub struct MoveRequest {
        /// The file or directory.
        required source: PathBuf,
        /// Its new path, or a directory to put it in.
        required destination: PathBuf,
        /// To move lines you have seen, such as a function, without retyping them: the text of the first line.
        optional from: Option<String> = Text,
        /// The text of the last line. A } means the one that closes the block.
        optional until: Option<String> = Text,
        /// Text of the line in destination to put them above. Default: its end.
        optional before: Option<String> = Text,
    }
}

impl MoveRequest {
    /// Missing directories above `destination` are made.
    pub fn new(source: impl Into<PathBuf>, destination: impl Into<PathBuf>) -> Self {
        Self { source: source.into(), destination: destination.into(), ..Self::blank() }
    }

    /// `None` if the whole file is meant.
    pub(crate) fn lines(&self) -> Option<LinesRequest<'_>> {
        LinesRequest::new(&self.source, &self.destination, [&self.from, &self.until, &self.before])
    }
}

/// A move or a copy of lines.
#[derive(Clone, Copy)]
pub(crate) struct LinesRequest<'a> {
    pub(crate) source: &'a Path,
    pub(crate) destination: &'a Path,
    pub(crate) from: Option<&'a str>,
    pub(crate) until: Option<&'a str>,
    pub(crate) before: Option<&'a str>,
}

impl<'a> LinesRequest<'a> {
    fn new(source: &'a Path, destination: &'a Path, texts: [&'a Option<String>; 3]) -> Option<Self> {
        let [from, until, before] = texts.map(non_empty);
        from.or(until).or(before).map(|_| Self { source, destination, from, until, before })
    }
}

fn non_empty(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

const COPY: Tool = Tool::of::<CopyRequest>(
    "copy",
    Effect::Changes,
    "Copy a file of any kind, or a directory. Needs no read.",
);

request! {
    /// Copies a file of any kind or a directory, and never overwrites.
    pub struct CopyRequest {
        /// The file or directory.
        required source: PathBuf,
        /// The copy's path, or a directory to put it in.
        required destination: PathBuf,
        /// To copy only lines: the text of the first line.
        optional from: Option<String> = Text,
        /// The text of the last line. A } means the one that closes the block.
        optional until: Option<String> = Text,
        /// Text of the line in destination to put them above. Default: its end.
        optional before: Option<String> = Text,
    }
}

impl CopyRequest {
    /// Missing directories above `destination` are made. A link is followed, but links in a directory stay links.
    pub fn new(source: impl Into<PathBuf>, destination: impl Into<PathBuf>) -> Self {
        Self { source: source.into(), destination: destination.into(), ..Self::blank() }
    }

    /// `None` if the whole file is meant.
    pub(crate) fn lines(&self) -> Option<LinesRequest<'_>> {
        LinesRequest::new(&self.source, &self.destination, [&self.from, &self.until, &self.before])
    }
}

const DELETE: Tool = Tool::of::<DeleteRequest>(
    "delete",
    Effect::Changes,
    "Delete a file you read, a binary file or a directory.",
);

request! {
    /// Deletes a file, a directory or a symbolic link. What the agent has not been shown is refused once as `confirm`.
    pub struct DeleteRequest {
        required path as "file_path": PathBuf,
        /// Delete a directory with all that it holds.
        optional recursive: bool,
    }
}

impl DeleteRequest {
    /// A link is deleted itself, and its target stays.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::blank() }
    }
}

const HISTORY: Tool = Tool::of::<HistoryRequest>(
    "history",
    Effect::Reads,
    "List your changes, latest first, with ids for undo.",
);

request! {
    /// Lists the agent's own changes, the latest first.
    #[derive(Default)]
    pub struct HistoryRequest {
        /// Only this file's.
        optional path as "file_path": Option<PathBuf>,
        /// Most to list, by default 20.
        optional limit: u64,
    }
}

impl HistoryRequest {
    /// The latest changes of any file.
    pub fn new() -> Self {
        Self::default()
    }
}

const UNDO: Tool = Tool {
    reshape: shapes::listed_id,
    ..Tool::of::<UndoRequest>("undo", Effect::Changes, "Take back your latest change.")
};

request! {
    /// Takes back one of the agent's changes.
    #[derive(Default)]
    pub struct UndoRequest {
        /// The latest change of this file instead.
        optional path as "file_path": Option<PathBuf>,
        /// This change from history instead. Later ones stay.
        optional id: Option<u64>,
    }
}

impl UndoRequest {
    /// Takes back the latest change that still stands.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes back the latest change of one file, or of any.
    pub(crate) fn latest(path: Option<PathBuf>) -> Self {
        Self { path, id: None }
    }
}
