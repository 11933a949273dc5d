//! The words of refusals about whole directories, and about taking changes back.

use std::path::{Path, PathBuf};

use super::person::PersonWords;
use super::{Code, Doubt, Refusal, counted, display_path};
use crate::base::limits::MOST_TREE_ENTRIES;

/// A refusal has room for no more names than this.
const MOST_NAMED: usize = 200;

pub(crate) enum TreeProblem<'a> {
    TooManyEntries { path: &'a Path },
    TooLargeToDelete { path: &'a Path, bytes: u64, limit: u64 },
    TooLargeToCopy { path: &'a Path, bytes: u64, limit: u64 },
    IntoItself { path: &'a Path, doing: &'static str },
    UncoversSecret { source: &'a Path, copy: &'a Path },
}

pub(crate) enum UndoProblem<'a> {
    /// The file has changed since, so only an undo by id, which merges lines, can take the change back.
    ChangedSince {
        path: &'a Path,
        id: i64,
    },
    Conflict {
        path: &'a Path,
        id: i64,
    },
    /// The change `id` has moved a file of the change that is to be undone, or a folder above it.
    MovedSince {
        source: &'a Path,
        destination: &'a Path,
        id: u64,
    },
    /// Only a part of the change lies under the roots.
    Partial {
        id: i64,
    },
    /// The one file that is to be rewound has later work in it, or its old name is taken.
    FileConflict {
        path: &'a Path,
    },
    NoNetChange {
        path: &'a Path,
        id: u64,
    },
    RewindConflicts {
        paths: &'a [PathBuf],
    },
    NotRewound {
        path: &'a Path,
        id: u64,
    },
    AlreadyUndone {
        id: u64,
    },
    NotYours {
        id: u64,
        has_path: bool,
    },
}

impl From<TreeProblem<'_>> for Refusal {
    fn from(problem: TreeProblem<'_>) -> Self {
        Self::new(match problem {
            TreeProblem::TooManyEntries { path } => say!(TooLarge,
                "{} holds over {MOST_TREE_ENTRIES} files and directories, the limit for one call.", display_path(path)
                => "Do it in parts, or ask the user."),
            TreeProblem::TooLargeToDelete { path, bytes, limit } => say!(TooLarge,
                "{} holds {}, and history can keep only {} for an undo.", display_path(path), counted(bytes, "byte"), counted(limit, "byte")
                => "Ask the user to delete it."),
            TreeProblem::TooLargeToCopy { path, bytes, limit } => say!(TooLarge,
                "{} holds {}, and one call can copy only {}.", display_path(path), counted(bytes, "byte"), counted(limit, "byte")
                => "Do it in parts, or ask the user."),
            TreeProblem::IntoItself { path, doing } => say!(BadArguments,
                "the path \"{}\" is inside what is to be {doing}.", display_path(path) => "Send one outside it."),
            TreeProblem::UncoversSecret { source, copy } => say!(Secret,
                "nothing was copied: {} holds secrets that would not be hidden in {}.", display_path(source), display_path(copy)
                => "Use a name of the same kind, such as .env.backup for .env. For a template, write a new file without the values."),
        })
    }
}

impl From<UndoProblem<'_>> for Refusal {
    fn from(problem: UndoProblem<'_>) -> Self {
        match problem {
            UndoProblem::ChangedSince { path, id } => Self::new(say!(Stale,
                "{} has been changed or removed since, so nothing was taken back.", display_path(path)
                => "To take back only that change and keep the later work, undo with id={id}; to undo another file's change, name that file."))
            .with_person_words(Some(PersonWords(
                format!("there is later work in {}, so nothing was taken back. `surefile undo {id}` keeps such work.", display_path(path)),
                "To undo another file's change, name that file.",
            ))),
            UndoProblem::Conflict { path, id } => Self::new(say!(Stale,
                "what change {id} did to {} has been changed again since, so nothing was taken back.", display_path(path)
                => "Undo the later change first, or edit the file instead."))
            .with_person_words(Some(PersonWords(
                format!("later work overlaps change {id} in {}.", display_path(path)),
                "Undo that work first, or change the file back by hand.",
            ))),
            UndoProblem::MovedSince { source, destination, id } => Self::new(say!(Stale,
                "change {id} has since moved {} to {}.", display_path(source), display_path(destination)
                => "Undo that move first.")),
            UndoProblem::Partial { id } => Self::new(say!(OutsideRoots,
                "a part of change {id} lies outside these folders, and an undo takes back all of it."
                => "Add its other folder as a root, or rewind, which takes back the part that is here.")),
            UndoProblem::FileConflict { path } => Self::new(say!(Stale,
                "that would lose other work in {}, so nothing was taken back.", display_path(path) => "Change the file back by hand.")),
            UndoProblem::NoNetChange { path, id } => Self::new(say!(NothingToUndo,
                "no change from {id} on is left to take back in {}.", display_path(path) => "`surefile diff {id} --stat` lists the files that differ.")),
            UndoProblem::RewindConflicts { paths } => {
                let names = paths.iter().take(MOST_NAMED).map(|path| format!("{}\n", display_path(path)));
                let mut refusal = Self::new(say!(Stale,
                    "nothing was taken back, since that would lose what another program has done to {}:", counted(paths.len(), "file")
                    => "To leave a file as it is and rewind the rest, add `--skip FILE` for each."))
                .with_body(names.collect());
                refusal.parts_mut().conflicts = paths.to_vec();
                refusal
            }
            UndoProblem::NotRewound { path, id } => Self::new(say!(NotFound,
                "no change from {id} on has touched {}, so it cannot be skipped.", display_path(path) => "Check its name in `surefile history`.")),
            UndoProblem::AlreadyUndone { id } => Self::new(say!(NothingToUndo,
                "change {id} has been undone already." => "To bring it back, undo that undo by its id.")),
            UndoProblem::NotYours { id, has_path } => Self::new(say!(NothingToUndo,
                "#{id} is not a change of yours{}.", if has_path { " to that file" } else { "" } => "The history tool lists yours.")),
        }
    }
}

impl Doubt {
    /// The doubt about deleting what the agent has not been shown. `size` counts the files and their bytes, and
    /// `members` has each path within a directory, with whether it is a directory itself.
    pub(crate) fn unseen_deletion<'a>(
        path: &Path,
        is_dir: bool,
        (files, bytes): (usize, u64),
        members: impl Iterator<Item = (&'a Path, bool)>,
        is_kept: bool,
    ) -> Self {
        let (path, size) = (display_path(path), counted(bytes, "byte"));
        let loss = if is_dir {
            format!("this would delete {path} with {} ({size}):", counted(files, "file"))
        } else {
            format!("this would delete {path} ({size}), which you have not been shown.")
        };
        // The names nearest the top tell most about a directory that is too large to list.
        let mut members = Vec::from_iter(members);
        members.sort_by_key(|(within, _)| within.iter().count());
        let line = |(within, is_dir): (&Path, bool)| display_path(within) + if is_dir { "/" } else { "" };
        let remedy =
            if is_kept { "Undo can bring it back." } else { "History is off, so it cannot be undone." };
        Self {
            code: Code::Confirm,
            loss,
            lines: members.into_iter().map(line).collect(),
            remedy: remedy.into(),
        }
    }
}
