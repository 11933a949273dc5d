//! The wording of each [`Problem`]. A model acts on it, so it says what happened and then which call to make.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use surefile_media::Fault;
use surefile_text::names::{escaped, printable};
use surefile_text::patch::{Flaw, Malformed};

use super::{Code, Problem, Refusal};
use crate::base::STATE_VARIABLE;
use crate::base::permission::{Act, ApprovalReason};

const LONGEST_QUOTE: usize = 400;

impl Refusal {
    /// For a path that cannot name a file. `cause` completes the sentence "The path …".
    pub(crate) fn bad_path(path: &Path, cause: &str, next_step: &str) -> Self {
        Self::new(say!(BadArguments, "the path \"{}\" {cause}.", display_path(path) => "{next_step}."))
    }
}

impl Problem<'_> {
    /// The code, what happened, and what to do next.
    pub(super) fn words(self) -> (Code, String, String) {
        match self {
            Self::UnknownTool { name, known } => say!(BadArguments,
                "there is no tool `{}`.", quoted(name) => "Use one of: {}.", known.join(", ")),
            Self::NotUnicode => say!(BadArguments,
                "a string is not valid Unicode, as with half of a surrogate pair." => "Send whole characters."),
            Self::JsonTooDeep => say!(TooLarge,
                "the JSON reaches the limit of 128 levels." => "Send plain arguments."),
            Self::NotJson { cause } => say!(BadArguments,
                "the arguments are not JSON: {cause}." => "Send one JSON object."),
            Self::NotAnObject { tool } => say!(BadArguments,
                "the arguments of {tool} are not a JSON object." => "Send them by name, as in {{\"name\": \"value\"}}."),
            Self::UnknownArgument { tool, name, near: Some(near), .. } => say!(BadArguments,
                "{tool} has no argument `{}`.", quoted(name) => "Did you mean `{near}`?"),
            Self::UnknownArgument { tool, name, known, .. } => say!(BadArguments,
                "{tool} has no argument `{}`.", quoted(name) => "It takes: {}.", known.join(", ")),
            Self::MissingArgument { tool, name } => say!(BadArguments,
                "{tool} needs `{name}`." => "Repeat the call with it."),
            Self::BadValue { name, wanted } => say!(BadArguments,
                "`{name}` must be {wanted}." => "Repeat the call with that."),
            Self::TooManyEdits { count } => say!(TooLarge,
                "there are {count} edits, and the limit for a call is 10,000." => "Split them over several calls."),
            Self::LineBreakInPattern => say!(BadArguments,
                "`pattern` holds a line break." => "Repeat the call with multiline=true."),
            Self::BadPattern { name, cause, literal } => say!(BadArguments,
                "`{name}` cannot be used: {}.", quoted(cause) => "Mend it, or to find that very text, send: {}", quoted(literal)),
            Self::UnknownFileType { name, near } if near.is_empty() => say!(BadArguments,
                "there is no file type `{}`.", quoted(name) => "Use `glob` instead, as in *.{}", quoted(name)),
            Self::UnknownFileType { name, near } => say!(BadArguments,
                "there is no file type `{}`.", quoted(name) => "Did you mean: {}? Or use `glob`.", near.join(", ")),
            Self::MalformedPatch(Malformed { line, text, flaw }) => {
                let wanted = match flaw {
                    Flaw::NoBegin => "A patch starts with the line *** Begin Patch",
                    Flaw::NoEnd => {
                        "A patch ends with the line *** End Patch, so this one may have been cut off"
                    }
                    Flaw::Empty => "A patch needs at least one file",
                    Flaw::NoSection => {
                        "It should be *** Add File: PATH, *** Update File: PATH or *** Delete File: PATH"
                    }
                    Flaw::NoPath => "A path must follow the colon",
                    Flaw::NotAdded => "Each line of a new file begins with +",
                    Flaw::NoSign => "Each line of a chunk begins with a space, - or +",
                    Flaw::NoLines => "Lines that begin with a space, - or + must follow it",
                };
                say!(BadArguments, "the patch is malformed at line {line}, `{}`; nothing was changed.", quoted(&text)
                    => "{wanted}. Send all of it again.")
            }
            Self::NamedTwice { path } => say!(BadArguments,
                "the patch does two things to {} that do not go together.", display_path(path) => "Send them as two patches."),
            Self::Cancelled => say!(Cancelled,
                "the call was cancelled; nothing was written." => "Repeat it if it is still wanted."),
            Self::Panicked => say!(Io,
                "surefile failed inside this call, which is a bug in surefile."
                => "Read the file to see how it stands, and tell the user."),

            Self::OutsideRoots { path, roots } if roots.is_empty() => say!(OutsideRoots,
                "{} cannot be used, because no directory has been made a root.", display_path(path)
                => "Ask the user to name the project's directory, as in `surefile serve DIR`."),
            Self::OutsideRoots { path, roots } => say!(OutsideRoots,
                "{} leads outside the roots.", display_path(path) => "Use a path under: {}", listed(&roots)),
            Self::StateDenied => say!(Denied,
                "that path is in surefile's own state directory, which no tool may use." => "Use another path."),
            Self::NotFound { path, missing_dir, near, within } => {
                let also =
                    missing_dir.map(|dir| format!(", nor does {}", display_path(&dir))).unwrap_or_default();
                if near.is_empty() {
                    say!(NotFound, "{} does not exist{also}.", display_path(path) => "List {} to see what does.", display_path(within))
                } else {
                    say!(NotFound, "{} does not exist{also}.", display_path(path) => "Did you mean: {}", listed(&near))
                }
            }
            Self::NotADirectory { path } if is_named_as_archive(path) => say!(NotFound,
                "{} is not a directory. The files in an archive can only be read and searched.", display_path(path)
                => "To change or copy one, write its text to a path outside the archive."),
            Self::NotADirectory { path } => say!(NotFound,
                "{} is not a directory, so nothing is inside it.", display_path(path) => "End the path there, or use another."),
            Self::NotRegular { path, what } => say!(NotRegular,
                "{} is {what}, not a regular file.", display_path(path) => "Name a regular file."),
            Self::Binary { path, what, len: crate::base::limits::UNKNOWN_LEN } => say!(Binary,
                "{} is {what}, not text.", display_path(path) => "Decompress it with a shell command to look at it."),
            Self::Binary { path, what: what @ ("a gzip archive" | "a ZIP archive" | "a PDF"), len } => {
                say!(Binary,
                "{} is {what} ({}), not text.", display_path(path), counted(len, "byte")
                => "Use a shell command to change or convert it.")
            }
            Self::Binary { path, what, len } => say!(Binary,
                "{} is {what} ({}), not text.", display_path(path), counted(len, "byte")
                => "Use a shell command on it instead, such as `file` or `xxd`."),
            Self::ReadOnlyMode => say!(ReadOnly,
                "surefile is in read-only mode." => "Describe the change to the user instead, or ask them to set `mode`."),
            Self::ReadOnlyFile { path } => say!(ReadOnly,
                "{} is read-only.", display_path(path) => "If it should change, ask the user to make it writable."),

            Self::Deleted { path } => say!(Stale,
                "{} was deleted after you read it; nothing was written.", display_path(path) => "To create it anew, repeat the call."),
            Self::UnseenButShown { path } => say!(Unseen,
                "you had not been shown the lines of {} that this edit touches. Here they are:", display_path(path)
                => "If it is still right, repeat the same call."),
            Self::TwoNames { path, other } => say!(BadArguments,
                "{} is a hard link to {}, which this call also edits.", display_path(path), display_path(other) => "Use one name for both."),
            Self::FileTooLarge { path } => say!(TooLarge,
                "{} is or would be over 1 GiB, the limit for a file that is changed.", display_path(path)
                => "Use a shell command such as `sed`, or split the file."),

            Self::MediaTooLarge { path } => say!(TooLarge,
                "{} is over 512 MiB, the limit for an image, a PDF or a notebook.", display_path(path) => "Use a shell command to split or shrink it."),
            Self::BlobTooLarge { path } => say!(TooLarge,
                "{} is over 700 KB, the limit for a file that is sent as it is.", display_path(path)
                => "If it is text, use read_text_file; otherwise use a shell command on it."),
            Self::Undecodable { path, fault } => match fault {
                Fault::Corrupt(cause) => say!(Corrupt,
                    "{} is damaged: {}.", display_path(path), quoted(cause.trim_end_matches('.')) => "Get or make the file again."),
                Fault::Encrypted => say!(Encrypted,
                    "{} is encrypted, and needs a password.", display_path(path) => "Ask the user for a copy without one."),
                Fault::Unsupported(cause) => say!(Binary,
                    "{} cannot be shown: {}.", display_path(path), quoted(&cause) => "Convert it with a shell command first, as with `magick FILE out.png`."),
                Fault::TooManyPixels(width, height) => say!(TooLarge,
                    "{} is {width}x{height}, over the limit of 250 megapixels.", display_path(path) => "Crop or shrink it with a shell command first."),
                Fault::OutOfMemory => say!(TooLarge,
                    "there is not enough memory to decode {}.", display_path(path) => "Shrink it with a shell command first."),
            },
            Self::RendererDied { path } => say!(Corrupt,
                "{} could not be decoded: it is damaged, or needs too much memory.", display_path(path) => "Get the file again, or convert it with a shell command."),
            Self::RenderingTooSlow { path } => say!(TooLarge,
                "decoding {} passed the limit of 30 seconds.", display_path(path) => "Convert it with a shell command first."),
            Self::WrongRenderer => say!(Io,
                "the program that draws images and PDF is not this release of surefile." => "Ask the user to restart surefile, or to install a matching one."),
            Self::BadRegion { path, width, height } => say!(BadArguments,
                "that is not a region of {}, which is {width}x{height}.", display_path(path)
                => "Send x,y,width,height in pixels from the top left, such as 0,0,{},{}.", width.div_ceil(2), height.div_ceil(2)),
            Self::UnsupportedImage { path, format } => say!(Binary,
                "{} is an image in {format} format, which cannot be shown.", display_path(path)
                => "Convert it to PNG or JPEG, and read that: `magick FILE out.png`, or on macOS `sips -s format png FILE --out out.png`."),
            Self::BadPages { path, total } => say!(BadArguments,
                "that does not name pages of {}, which has {}.", display_path(path), counted(total, "page") => "Send pages such as 1 or 1-{total}."),
            Self::TextAsDocument { path } => say!(WrongTool,
                "{} must be an Office file or a PDF, and plain text stored there would not open as one.", display_path(path)
                => "Change a docx or pptx with edit, and an xlsx with sheet_edit. For a new one, copy an existing one first. \
                    Or write a .md, .html or .csv file, and convert it with another program."),
            Self::IsANotebook { path } => say!(WrongTool,
                "{} is a notebook, and read shows its cells rather than its JSON.", display_path(path) => "Change a cell with notebook_edit."),
            Self::NotAWorkbook { path } => say!(WrongTool,
                "{} is not an xlsx workbook.", display_path(path)
                => "Change a text file, such as a CSV, with edit. Convert an xls or ods first: soffice --headless --convert-to xlsx FILE"),
            Self::NotANotebook { path } => say!(WrongTool,
                "{} does not parse as a notebook.", display_path(path) => "Read it as text, and change it with edit."),
            Self::OldNotebook { path } => say!(WrongTool,
                "{} is in nbformat 3, which can only be read.", display_path(path) => "Convert it first: jupyter nbconvert --to notebook --inplace FILE"),
            Self::NoSuchCell { path, id, known } if known.is_empty() => say!(NotFound,
                "{} has no cell `{}`, nor any other.", display_path(path), quoted(id) => "Insert one, with no cell_id."),
            Self::NoSuchCell { path, id, known } => say!(NotFound,
                "in {}, no cell or more than one has the id `{}`.", display_path(path), quoted(id) => "Its ids are: {}", quoted(&known.join(", "))),
            Self::UnseenCellButShown { path } => say!(Unseen,
                "you had not been shown that cell of {}. Here is its source:", display_path(path) => "If it is still right, repeat the same call."),
            Self::UnseenCells { path, cells } => say!(Unseen,
                "this would replace cells of {} that you have not been shown.", display_path(path)
                => "Read them (offset={}, limit={}), then repeat the call.", cells.start(), cells.end() - cells.start() + 1),
            Self::SameSource => say!(NoChange,
                "the cell has that source already." => "Put the source that you want in new_source."),
            Self::RepeatedInsert { path } => say!(AlreadyApplied,
                "this repeats your last insertion into {}, which was made.", display_path(path) => "For a second such cell, insert it after the new one."),
            Self::RepeatedDelete { path } => say!(AlreadyApplied,
                "this repeats your last deletion from {}, which was made.", display_path(path) => "To delete the cell that now has that id, send its first line as new_source too, or read the notebook again."),

            Self::Denied { path, rule, act } => say!(Denied,
                "the user's rules ({}) do not let you {} {}.", quoted(rule), if act == Act::Read { "read" } else { "change" }, display_path(path)
                => "Do not try another way; go on without it, or ask the user."),
            Self::DeniedWithin { path } => say!(Denied,
                "the user's rules cover something in {}, or the place that it would go to.", display_path(path)
                => "Name the files that you need one by one, or ask the user."),
            Self::BadRules { cause } => say!(Denied,
                "the project's rules cannot be used: {cause}." => "Ask the user to mend that file."),
            Self::NeedsApproval { path, why: Some(ApprovalReason::Mode(rule)) } => say!(NeedsApproval,
                "a change to {} needs the user's approval, and there is no way to ask.", display_path(path)
                => "Ask the user to add \"{}\" to `allow`, or to set `mode` to \"allow\".", quoted(rule)),
            Self::NeedsApproval { path, why: Some(ApprovalReason::Protected(rule)) } => say!(NeedsApproval,
                "{} holds settings, so a change needs the user's approval, and there is no way to ask.", display_path(path)
                => "Ask the user to make the change, or to add \"{}\" to `allow`.", quoted(rule)),
            Self::NeedsApproval { path, why: Some(ApprovalReason::Unkept) } => say!(NeedsApproval,
                "what {} holds would be lost unread, so the user must approve, and there is no way to ask.", display_path(path)
                => "Ask the user to do this, or to set `history` to true."),
            Self::NeedsApproval { path, why: Some(ApprovalReason::Rule(rule)) } => say!(NeedsApproval,
                "an `ask` rule ({}) covers {}, and there is no way to ask.", quoted(rule), display_path(path)
                => "Ask the user to do this, or to remove the rule."),
            Self::NeedsApproval { path, why: None } => say!(NeedsApproval,
                "a change to {} needs the user's approval, and there is no way to ask.", display_path(path) => "Ask the user to do this."),
            Self::Rejected { path, reason } => say!(Rejected,
                "the user said no, for {}{}", display_path(path), reason.map_or(".".into(), |reason| format!(": \"{}\".", quoted(reason)))
                => "Do not repeat the call; {}.", if reason.is_some() { "follow what they said" } else { "ask what they want instead" }),
            Self::Secret { path, kind } => say!(Secret,
                "this would put what looks like {kind} into {}, which is shared.", display_path(path)
                => "Leave it out, or name an environment variable instead."),
            Self::Exists { path } => say!(Exists,
                "{} exists, and this never overwrites.", display_path(path) => "Send a free path that ends in the new name."),
            Self::NotEmpty { path } => say!(NotRegular,
                "{} is a directory that is not empty.", display_path(path) => "To delete it with all that it holds, use the delete tool with recursive=true."),
            Self::RecordDamaged { path } => say!(Io,
                "the old content of {} is damaged in history.", display_path(path) => "Read the file, and edit it instead."),
            Self::HistoryUnusable { path, cause } => say!(Io,
                "the history in {} cannot be used: {}.", display_path(path), quoted(&cause)
                => "Ask the user to move that file away, which starts a new history, or to set {STATE_VARIABLE} to a writable directory, or `history` to false."),
            Self::NotInChange { path, id } => say!(NotFound,
                "change {id} did not change the content of {}.", display_path(path) => "`surefile show {id}` tells what it did."),
            Self::TextGone { path, id } => say!(Stale,
                "another program has changed {} since change {id}, so its whole text of that time is not known.", display_path(path)
                => "`surefile show {id}` still has the changed lines."),
            Self::NoSuchChange { id } => say!(NothingToUndo,
                "there is no change {id} under these roots." => "`surefile history` lists those that there are."),
            Self::NothingToUndo { is_kept: false, .. } => say!(NothingToUndo,
                "`history` is turned off." => "Edit the file instead."),
            Self::NothingToUndo { is_person: true, has_path, .. } => say!(NothingToUndo,
                "no change {} is left to undo.", if has_path { "to that file" } else { "under these roots" }
                => "`surefile history` lists what was done."),
            Self::NothingToUndo { has_path: true, .. } => say!(NothingToUndo,
                "no change of yours to that file is left to undo." => "Edit it instead."),
            Self::NothingToUndo { .. } => say!(NothingToUndo,
                "no recent change of yours is left to undo." => "To reach an older one, name its file."),
            Self::NothingToRewind { id } => say!(NothingToUndo,
                "the files are already as they were before change {id}." => "Nothing needs to be done."),
            Self::ChangedWhileSaving { path } => say!(Stale,
                "another program changed {} just as it was being saved; its version was kept.", display_path(path)
                => "Read it, then repeat the call."),
            Self::Unsaved { path } => say!(Unsaved,
                "{} has unsaved changes in the user's editor; nothing was written.", display_path(path)
                => "Ask the user to save or revert it, then read it again and repeat the call."),
            Self::WatcherDamaged { path } => say!(Io,
                "{} is damaged, so the files that are unsaved in the user's editor are not known.", display_path(path)
                => "Ask the user to delete it. The editor then writes it anew."),
            Self::Busy { path } => say!(Io,
                "another surefile process has kept {} locked for a minute.", display_path(path)
                => "Repeat the call later; if that fails too, tell the user that a surefile process is stuck."),
            Self::Unrecovered { path, journal } => say!(Io,
                "an interrupted change to {} and other files cannot be rolled back from within these roots.", display_path(path)
                => "Ask the user to start surefile once with roots that hold every file named in {}.", display_path(&journal)),
            Self::Io { error, .. } | Self::StateUnusable { error, .. } if is_too_many_open_files(&error) => {
                say!(Io,
                "this process has as many files open as the system allows."
                => "Repeat the call with fewer files, or ask the user to raise the limit with `ulimit -n`.")
            }
            Self::Io { doing, path, error } => {
                let next_step = match error.kind() {
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                        "Free some disk space, then repeat the call."
                    }
                    ErrorKind::FileTooLarge => "Write less, or ask the user to raise the file-size limit.",
                    ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                        "Ask the user for access, or use another path."
                    }
                    ErrorKind::WouldBlock => {
                        "Repeat the call once; if it fails again, ask the user to close it there."
                    }
                    ErrorKind::InvalidFilename => "Use a shorter or plainer name.",
                    _ => "Repeat the call once; if it fails again, tell the user.",
                };
                say!(Io, "could not {doing} {}: {error}.", display_path(path) => "{next_step}")
            }
            Self::StateUnusable { dir, error } => {
                let dir = dir.map(|dir| format!(" {}", display_path(dir))).unwrap_or_default();
                say!(Io, "changes need surefile's state directory{dir}, which cannot be written: {error}."
                    => "Ask the user to mend that, or to set {STATE_VARIABLE} to a writable directory.")
            }
            Self::LedgerUnusable { path, cause } => say!(Io,
                "the record of what was read, {}, cannot be used: {cause}.", display_path(path)
                => "Ask the user to delete it, which only means reading files again, or to set {STATE_VARIABLE} to a writable directory."),
            Self::NewerFormat { path, found, known } => say!(Io,
                "{} is from a newer surefile (format {found}; this one knows {known}).", display_path(path)
                => "Ask the user to upgrade surefile, or to set {STATE_VARIABLE} to another directory."),
        }
    }
}

/// A path that is safe to put in a reply.
pub(crate) fn display_path(path: &Path) -> String {
    quoted(&printable(path.as_os_str()))
}

/// Such as "1 line" or "2 lines".
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

pub(crate) fn secret_warning(path: &Path, kind: &str) -> String {
    format!(
        "this adds what looks like {kind} to {}. If it is real, keep it out of version control.",
        display_path(path)
    )
}

pub(super) fn quoted(text: &str) -> String {
    if text.len() <= LONGEST_QUOTE {
        return escaped(text, &[]).into_owned();
    }
    let start = &text[..text.floor_char_boundary(LONGEST_QUOTE / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - LONGEST_QUOTE / 2)..];
    format!("{}…{}", escaped(start, &[]), escaped(end, &[]))
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| display_path(path)).collect::<Vec<_>>().join(", ")
}

/// `ENFILE` and `EMFILE`, for which the standard library has no `ErrorKind`.
fn is_too_many_open_files(error: &std::io::Error) -> bool {
    cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24))
}

fn is_named_as_archive(path: &std::path::Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["zip", "jar", "whl", "tar", "tgz", "gz", "bz2", "xz", "zst"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
