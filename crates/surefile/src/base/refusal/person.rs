//! The words of refusals for a person who takes changes back.
//!
//! The reason comes before the path, because an editor's notification shows only the start.

use super::wording::quoted;
use super::{Problem, Refusal, display_path};
use crate::base::permission::Act;

/// How a next step begins that an agent cannot take by itself.
const ASK_THE_USER: &str = "Ask the user to ";

/// What happened, and what the person can do next.
#[derive(Clone, Debug)]
pub(super) struct PersonWords(pub(super) String, pub(super) &'static str);

impl Refusal {
    /// The same refusal, without the advice that is meant for an agent.
    pub(crate) fn for_person(mut self) -> Self {
        let parts = self.parts_mut();
        if let Some(PersonWords(cause, next_step)) = parts.for_person.take() {
            parts.cause = cause;
            parts.next_step = next_step.into();
        } else if let Some(step) = parts.next_step.strip_prefix(ASK_THE_USER) {
            parts.next_step = format!("You need to {step}");
        } else if parts.next_step.contains("the user") {
            parts.next_step = "Try again once that is put right.".into();
        }
        self
    }

    pub(super) fn with_person_words(mut self, words: Option<PersonWords>) -> Self {
        self.parts_mut().for_person = words;
        self
    }
}

impl Problem<'_> {
    /// `None` if what an agent is told suits a person too.
    pub(super) fn person_words(&self) -> Option<PersonWords> {
        const CHANGE_RULE: &str =
            "To allow it, change that rule in surefile's settings or in the ignore file.";
        Some(match self {
            Self::Denied { path, rule, act } => {
                let doing = if *act == Act::Read { "reading" } else { "changing" };
                PersonWords(
                    format!("a rule ({}) forbids {doing} {}.", quoted(rule), display_path(path)),
                    CHANGE_RULE,
                )
            }
            Self::DeniedWithin { path } => PersonWords(
                format!(
                    "a rule covers something in {}, or the place that it would go to.",
                    display_path(path)
                ),
                CHANGE_RULE,
            ),
            Self::ReadOnlyFile { path } => PersonWords(
                format!("a file is read-only: {}.", display_path(path)),
                "Make it writable, then try again.",
            ),
            Self::Unsaved { path } => PersonWords(
                format!("there are unsaved changes in {}.", display_path(path)),
                "Save or revert it, then try again.",
            ),
            Self::ChangedWhileSaving { path } => PersonWords(
                format!("another program has just changed {}, and its version was kept.", display_path(path)),
                "Try again.",
            ),
            Self::RecordDamaged { path } => PersonWords(
                format!("history has only a damaged copy of {}.", display_path(path)),
                "Change the file back by hand.",
            ),
            Self::Rejected { reason, .. } => PersonWords(
                format!("{}.", reason.map_or("the answer was no".into(), quoted)),
                "Nothing was taken back.",
            ),
            _ => return None,
        })
    }
}
