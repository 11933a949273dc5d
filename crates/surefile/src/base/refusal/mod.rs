//! Refusals: their codes, the facts of each, and the one place where they are worded.

/// Builds the code, what happened (before `=>`) and what to do next (after it). Both texts are format strings.
macro_rules! say {
    ($code:ident, $cause:literal $(, $fact:expr)* => $next:literal $(, $detail:expr)*) => {
        (Code::$code, format!($cause $(, $fact)*), format!($next $(, $detail)*))
    };
}

mod dismissed;
#[cfg(feature = "documents")]
pub(crate) mod documents;
mod doubt;
pub(crate) mod encoding;
mod loss;
mod matching;
mod outline;
mod person;
mod problem;
mod secrets;
mod tool_problem;
mod tree;
mod wording;

use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

pub(crate) use doubt::Doubt;
pub(crate) use matching::{describe_differences, describe_slips};
pub(crate) use problem::Problem;
pub(crate) use secrets::SecretProblem;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use surefile_text::Budget;
pub(crate) use tool_problem::ToolProblem;
pub(crate) use tree::{TreeProblem, UndoProblem};
pub(crate) use wording::{counted, display_path, secret_warning};

/// A refusal may use this many bytes, even if the host allows an error fewer.
const MIN_BYTES: usize = 1000;

/// Why a call was not carried out. A refused call has changed nothing.
///
/// It prints as the text for the model: `error[CODE]: `, what happened, and what to do next.
#[derive(Clone, Debug)]
pub struct Refusal(Box<Parts>);

/// The parts stay separate while the layers add to them, and are joined only when the text is asked for.
#[derive(Clone, Debug)]
struct Parts {
    code: Code,
    /// Says which part of the call failed, such as "edit 2 of 3 failed: ".
    heading: String,
    /// What happened.
    cause: String,
    /// Lines from a file, without the last line break.
    body: String,
    /// What to do next.
    next_step: String,
    /// What a person is told instead of the cause and the next step.
    for_person: Option<person::PersonWords>,
    conflicts: Vec<PathBuf>,
    text: OnceLock<String>,
}

macro_rules! codes {
    ($($(#[doc = $doc:literal])* $variant:ident = $name:literal,)*) => {
        /// The kind of a [`Refusal`]. Later releases add to these.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[doc = $doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code, with what it means. The manual's reference is written from this.
            #[doc(hidden)]
            pub const ALL: &[(Self, &str)] = &[$((Self::$variant, concat!($($doc),*).trim_ascii_start()),)*];

            /// The code as it stands in a reply, such as `not_read`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    /// An argument is missing, unknown or unusable.
    BadArguments = "bad_arguments",
    /// There is no such file.
    NotFound = "not_found",
    /// The path leads outside the roots.
    OutsideRoots = "outside_roots",
    /// The path may not be used.
    Denied = "denied",
    /// The file, or the whole workspace, is read-only.
    ReadOnly = "read_only",
    /// A person must approve the change, and there is nobody to ask.
    NeedsApproval = "needs_approval",
    /// The agent has not read the file.
    NotRead = "not_read",
    /// The agent was not shown the text that it would replace.
    Unseen = "unseen",
    /// The file changed after the agent read it.
    Stale = "stale",
    /// The file has unsaved changes in a person's editor.
    Unsaved = "unsaved",
    /// The text to replace is not in the file.
    NoMatch = "no_match",
    /// The edit was made before.
    AlreadyApplied = "already_applied",
    /// The text to replace is in the file more than once.
    Ambiguous = "ambiguous",
    /// The new text equals the old.
    NoChange = "no_change",
    /// The file is not text.
    Binary = "binary",
    /// The path names a directory, a device, a pipe or a socket.
    NotRegular = "not_regular",
    /// A limit is exceeded.
    TooLarge = "too_large",
    /// The file's encoding cannot hold the new text.
    Unencodable = "unencodable",
    /// The file's encoding is a guess, and the change depends on it.
    UncertainEncoding = "uncertain_encoding",
    /// The new content has a placeholder, such as "the rest is unchanged", in place of real text.
    Placeholder = "placeholder",
    /// The change is probably a mistake. The same call goes through if it is sent again.
    Confirm = "confirm",
    /// An image, a PDF or a document is damaged.
    Corrupt = "corrupt",
    /// A PDF or a document needs a password.
    Encrypted = "encrypted",
    /// Another tool is the one for this file.
    WrongTool = "wrong_tool",
    /// The change would damage a document, or the document is protected against it.
    UnsafeEdit = "unsafe_edit",
    /// The destination of a move is taken.
    Exists = "exists",
    /// The person who was asked said no.
    Rejected = "rejected",
    /// The change would put a secret into a shared file, or store a marker that stands for one.
    Secret = "secret",
    /// History holds no such change.
    NothingToUndo = "nothing_to_undo",
    /// The call was cancelled.
    Cancelled = "cancelled",
    /// The system failed, or forbade an operation.
    Io = "io",
}

impl Refusal {
    /// The kind of refusal.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The text for the model.
    pub fn text(&self) -> &str {
        self.0.text.get_or_init(|| self.0.join())
    }

    /// The files that stand in the way of a rewind. It is empty for any other refusal.
    pub fn conflicts(&self) -> &[PathBuf] {
        &self.0.conflicts
    }

    fn new((code, cause, next_step): (Code, String, String)) -> Self {
        Self(Box::new(Parts {
            code,
            heading: String::new(),
            cause,
            body: String::new(),
            next_step,
            for_person: None,
            conflicts: Vec::new(),
            text: OnceLock::new(),
        }))
    }

    /// The room that is left for lines from a file.
    pub(crate) fn room(&self, budget: Budget) -> Budget {
        budget.at_most(budget.error_bytes()).less(self.text()).less("\n")
    }

    /// Adds lines from a file, which each end with an LF.
    pub(crate) fn with_body(mut self, mut body: String) -> Self {
        body.pop();
        self.parts_mut().body = body;
        self
    }

    /// Says which part of the call failed.
    pub(crate) fn headed(mut self, heading: &str) -> Self {
        if !self.0.heading.starts_with(heading) && !self.0.cause.starts_with(heading) {
            self.parts_mut().heading.insert_str(0, heading);
        }
        self
    }

    /// Hides these secrets, which the caller sent and the refusal may quote.
    pub(crate) fn masked(mut self, secrets: &[surefile_text::Secret]) -> Self {
        let Parts { cause, body, next_step, .. } = self.parts_mut();
        for part in [cause, body, next_step] {
            *part = surefile_text::redact(part, secrets);
        }
        self
    }

    /// Adds a sentence at the end, on a line of its own.
    pub(crate) fn and(mut self, sentence: &str) -> Self {
        self.parts_mut().next_step.extend(["\n", sentence]);
        self
    }

    /// Shortens the text to fit the budget. The cause is cut first, since the next step matters more.
    pub(crate) fn within(mut self, budget: Budget) -> Self {
        let budget = budget.at_most(budget.error_bytes().max(MIN_BYTES));
        if !budget.fits(self.text()) {
            let parts = self.parts_mut();
            parts.cause.insert_str(0, &std::mem::take(&mut parts.heading));
            let cause = std::mem::take(&mut parts.cause);
            parts.cause = budget.less("…").less(&parts.join()).prefix(&cause).to_owned() + "…";
            parts.text = budget.prefix(&parts.join()).to_owned().into();
        }
        self
    }

    fn parts_mut(&mut self) -> &mut Parts {
        self.0.text.take();
        &mut self.0
    }
}

impl Parts {
    fn join(&self) -> String {
        let Self { code, heading, cause, body, next_step, .. } = self;
        if body.is_empty() {
            format!("error[{code}]: {heading}{cause} {next_step}")
        } else {
            format!("error[{code}]: {heading}{cause}\n{body}\n{next_step}")
        }
    }
}

impl From<Problem<'_>> for Refusal {
    fn from(problem: Problem<'_>) -> Self {
        let for_person = problem.person_words();
        Self::new(problem.words()).with_person_words(for_person)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl Serialize for Refusal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Refusal", 3)?;
        fields.serialize_field("kind", "refusal")?;
        fields.serialize_field("code", &self.code())?;
        fields.serialize_field("text", self.text())?;
        fields.end()
    }
}

impl std::error::Error for Refusal {}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
