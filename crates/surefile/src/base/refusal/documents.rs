//! The words of refusals about Office documents, books and mail.

use std::path::Path;

use surefile_documents::Error;

use super::wording::quoted;
use super::{Code, Refusal, display_path};

pub(crate) enum DocumentProblem {
    Unreadable(Error),
    /// No tool changes this kind of document.
    ReadOnly,
}

impl Refusal {
    pub(crate) fn of_document(path: &Path, problem: DocumentProblem) -> Self {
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
            DocumentProblem::ReadOnly => say!(WrongTool,
                "{path} is a kind of document that can be read, but not changed."
                => "Convert it to docx, xlsx or pptx first, as with: soffice --headless --convert-to docx FILE"),
        })
    }
}
