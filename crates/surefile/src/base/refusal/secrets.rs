//! The words of refusals about hidden secrets.

use std::path::Path;

use super::wording::quoted;
use super::{Code, Doubt, Refusal, counted, display_path};

/// Why a marker cannot be turned back into its value. Each holds the marker.
pub(crate) enum SecretProblem<'a> {
    UnknownMarker(&'a str),
    DamagedMarker(&'a str),
    Ambiguous(&'a str),
    Unencodable(&'a str),
}

impl Refusal {
    pub(crate) fn of_secret(path: &Path, problem: SecretProblem<'_>) -> Self {
        let path = display_path(path);
        Self::new(match problem {
            SecretProblem::UnknownMarker(marker) => say!(Secret,
                "nothing was changed: {} stands for no value of {path}, and a marker is never stored.", quoted(marker)
                => "Copy this file's markers exactly. If you removed the value, undo that. To bring in a secret from another file, ask the user."),
            SecretProblem::DamagedMarker(marker) => say!(Secret,
                "nothing was changed: only a part of the marker {marker} would be left in {path}."
                => "Keep a marker whole, or leave all of it out."),
            SecretProblem::Ambiguous(marker) => say!(Secret,
                "nothing was changed: {marker} stands for two different things in {path}."
                => "Edit around it and leave it where it is, or ask the user."),
            SecretProblem::Unencodable(marker) => say!(Unencodable,
                "the new encoding of {path} cannot hold the value behind {marker}." => "Keep the file's encoding."),
        })
    }
}

impl Doubt {
    pub(crate) fn lost_secrets(path: &Path, count: usize, lines: Vec<String>) -> Self {
        Self {
            code: Code::Confirm,
            loss: format!("{} would lose {}:", display_path(path), counted(count, "hidden value")),
            lines,
            remedy: "To keep a value, put its marker in the content.".into(),
        }
    }
}
