//! Refusals: their codes, the facts of each, and the one place where they are worded.

/// The code, what happened, and what to do next.
macro_rules! say {
    ($code:ident, $cause:literal $(, $fact:expr)* => $next:literal $(, $detail:expr)*) => {
        (Code::$code, format!($cause $(, $fact)*), format!($next $(, $detail)*))
    };
}

mod dismissed;
mod doubt;
pub(crate) mod encoding;
mod loss;
mod matching;
mod problem;
mod secrets;
mod tool_problem;
mod wording;

use std::fmt;

pub(crate) use doubt::Doubt;
pub(crate) use matching::{describe_differences, describe_slips};
pub(crate) use problem::Problem;
pub(crate) use secrets::SecretProblem;
use surefile_text::Budget;
pub(crate) use tool_problem::ToolProblem;
pub(crate) use wording::{counted, display_path, secret_warning};

/// A refusal's own words get this much of the budget, even if the host leaves an error less.
const LEAST_BYTES: usize = 1000;

/// Why a call was not carried out. A refused call has changed nothing.
///
/// It prints as the text for the model: `error[CODE]: `, what happened, and what to do next.
#[derive(Clone, Debug)]
pub struct Refusal {
    code: Code,
    text: String,
    /// Where the lines from a file go: after what happened, before what to do.
    body_at: usize,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of a [`Refusal`]. Later releases add to these.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
        }

        impl Code {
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
    /// The new content only stands for text, as "the rest is unchanged" does.
    Placeholder = "placeholder",
    /// The change is nearly always a slip. The same call goes through if it is sent again.
    Confirm = "confirm",
    /// An image or a PDF is damaged.
    Corrupt = "corrupt",
    /// A PDF needs a password.
    Encrypted = "encrypted",
    /// Another tool is the one for this file.
    WrongTool = "wrong_tool",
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
        self.code
    }

    /// The text for the model.
    pub fn text(&self) -> &str {
        &self.text
    }

    fn new((code, cause, next_step): (Code, String, String)) -> Self {
        let start = format!("error[{code}]: {cause}");
        Self { code, body_at: start.len(), text: format!("{start} {next_step}") }
    }

    /// The room that is left for lines from a file.
    pub(crate) fn room(&self, budget: Budget) -> Budget {
        budget.at_most(budget.error_bytes()).less(&self.text).less("\n")
    }

    /// Puts in lines that each end with an LF.
    pub(crate) fn with_body(mut self, mut body: String) -> Self {
        if body.pop().is_some() {
            self.text.replace_range(self.body_at..=self.body_at, &format!("\n{body}\n"));
        }
        self
    }

    /// Puts words between the code and what happened.
    pub(crate) fn headed(mut self, heading: &str) -> Self {
        let after_code = self.text.find(' ').map_or(0, |at| at + 1);
        if !self.text[after_code..].starts_with(heading) {
            self.text.insert_str(after_code, heading);
            self.body_at += heading.len();
        }
        self
    }

    pub(crate) fn masked(mut self, secrets: &[surefile_text::Secret]) -> Self {
        let (cause, rest) = self.text.split_at(self.body_at);
        let [cause, rest] = [cause, rest].map(|part| surefile_text::redact(part, secrets));
        (self.body_at, self.text) = (cause.len(), cause + &rest);
        self
    }

    /// Adds a sentence at the end.
    pub(crate) fn and(mut self, sentence: &str) -> Self {
        self.text.extend(["\n", sentence]);
        self
    }

    /// Shortens what happened, if need be, rather than what to do.
    pub(crate) fn within(mut self, budget: Budget) -> Self {
        let budget = budget.at_most(budget.error_bytes().max(LEAST_BYTES));
        if !budget.fits(&self.text) {
            let (cause, next_step) = self.text.split_at(self.body_at);
            let code_len = cause.find(' ').unwrap_or_default();
            let kept = budget.less("…").less(next_step).prefix(cause).len().max(code_len);
            self.text = budget.prefix(&format!("{}…{next_step}", &cause[..kept])).to_owned();
            self.body_at = self.text.floor_char_boundary(kept);
        }
        self
    }
}

impl From<Problem<'_>> for Refusal {
    fn from(problem: Problem<'_>) -> Self {
        Self::new(problem.words())
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Refusal {}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
