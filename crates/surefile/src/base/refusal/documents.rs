//! The words of refusals about Office documents, books, mail and archives.

use std::path::Path;

use surefile_documents::{CellError, Error, Obstacle};

use super::wording::quoted;
use super::{Code, Refusal, display_path};

pub(crate) enum DocumentProblem {
    Unreadable(Error),
    /// No tool changes this kind of document.
    ReadOnly,
    IsAWorkbook,
    Cell(CellError),
    /// Every cell holds its new value already.
    SameCells,
    /// An edit of a docx or a pptx cannot be made safely.
    UnsafeEdit {
        line: Option<u64>,
        obstacle: Obstacle,
    },
}

impl Refusal {
    /// For an archive, a member of one, or a compressed file that cannot be unpacked.
    pub(crate) fn of_archive(path: &Path, error: Error) -> Self {
        let cause = match &error {
            Error::TooLarge(limit) => say!(TooLarge,
                "{} is too large to read: {limit}.", display_path(path) => "Unpack what you need with a shell command."),
            Error::Unsupported(form) => say!(Binary,
                "{} is in a form that cannot be read: {}.", display_path(path), quoted(form) => "Unpack it with a shell command."),
            Error::Corrupt(cause) => say!(Corrupt,
                "{} is damaged: {}.", display_path(path), quoted(cause.trim_end_matches('.'))
                => "Get the file again, or recover its start with a shell command such as `zcat`."),
            Error::Encrypted => {
                return Self::of_document(path, DocumentProblem::Unreadable(error));
            }
        };
        Self::new(cause)
    }

    pub(crate) fn of_document(path: &Path, problem: DocumentProblem) -> Self {
        if let DocumentProblem::Cell(CellError::Document(error)) = problem {
            return Self::of_document(path, DocumentProblem::Unreadable(error));
        }
        let path = display_path(path);
        Self::new(match problem {
            DocumentProblem::Unreadable(Error::Corrupt(cause)) => say!(Corrupt,
                "{path} is damaged: {}.", quoted(cause.trim_end_matches('.')) => "Get or make the file again."),
            DocumentProblem::Unreadable(Error::TooLarge(limit)) => say!(TooLarge,
                "{path} is too large to read: {limit}." => "Split or convert it with another program first."),
            DocumentProblem::Unreadable(Error::Encrypted) => say!(Encrypted,
                "{path} is encrypted, and needs a password." => "Ask the user for a copy without one."),
            DocumentProblem::Unreadable(Error::Unsupported(form)) => say!(Binary,
                "{path} is in a form that cannot be read: {}.", quoted(&form)
                => "Convert it to docx, xlsx or pptx first, as with: soffice --headless --convert-to docx FILE"),
            DocumentProblem::IsAWorkbook => say!(WrongTool,
                "{path} is a workbook, and read shows its cells rather than its content." => "Set cells with sheet_edit."),
            DocumentProblem::Cell(error @ CellError::Unsafe(_)) => say!(UnsafeEdit,
                "no cell of {path} was set." => "{}", quoted(&error.to_string())),
            DocumentProblem::Cell(error) => say!(BadArguments,
                "no cell of {path} was set." => "{}", quoted(&error.to_string())),
            DocumentProblem::SameCells => say!(NoChange,
                "those cells of {path} hold those values already." => "Go on with the next step."),
            DocumentProblem::UnsafeEdit { line: Some(line), obstacle } => say!(UnsafeEdit,
                "{path} cannot be changed that way at line {line}." => "{obstacle}"),
            DocumentProblem::UnsafeEdit { line: None, obstacle } => say!(UnsafeEdit,
                "{path} cannot be changed that way." => "{obstacle}"),
            DocumentProblem::ReadOnly => say!(WrongTool,
                "{path} is a kind of document that can be read, but not changed."
                => "Convert it to docx, xlsx or pptx first, as with: soffice --headless --convert-to docx FILE"),
        })
    }
}
