//! What a call asks to do, and why it may need approval. Both the rules and the refusals use these.

use std::path::PathBuf;

/// What a call would do to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Act {
    Read,
    /// Change part of a file.
    Edit,
    /// Create, overwrite, move or delete a file.
    Write,
}

/// A path that needs approval, and the reason. If several apply, the highest is reported.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ApprovalNeeded {
    pub(crate) why: ApprovalReason,
    pub(crate) path: PathBuf,
}

/// Why a call needs approval, from the least important reason to the most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ApprovalReason {
    /// `mode` is `ask`. Holds the rule that would allow the call.
    Mode(String),
    /// This `ask` rule matches the path.
    Rule(String),
    /// The call would replace or remove content that was not read, and that history will not keep.
    Unkept,
    /// The path is a settings file. Holds the rule that would allow the call.
    Protected(String),
}
