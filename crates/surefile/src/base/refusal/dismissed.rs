//! The refusals for a question that the host dismissed, and for a change in a read-only sandbox with nobody to ask.

use std::path::Path;

use super::wording::quoted;
use super::{Code, Refusal, display_path};
use crate::base::permission::ApprovalReason;

const LIFT_SANDBOX: &str = "change the sandbox from read-only to workspace-write";

impl Refusal {
    pub(crate) fn read_only_sandbox(path: &Path) -> Self {
        Self::new(say!(NeedsApproval,
            "the host's sandbox is read-only, so a change to {} needs the user's approval, and there is no way to ask.", display_path(path)
            => "Describe the change to the user; to allow it, they can {LIFT_SANDBOX}."))
    }

    /// A headless host dismisses every question, so the words do not claim that the user said no.
    pub(crate) fn dismissed(path: &Path, why: Option<&ApprovalReason>, is_sandboxed: bool) -> Self {
        let way_out = match why {
            _ if is_sandboxed => LIFT_SANDBOX.into(),
            Some(ApprovalReason::Mode(rule) | ApprovalReason::Protected(rule)) => {
                format!("add \"{}\" to `allow`", quoted(rule))
            }
            Some(ApprovalReason::Rule(rule)) => format!("remove the `ask` rule ({})", quoted(rule)),
            Some(ApprovalReason::Unkept) => "set `history` to true".into(),
            None => "make the change themselves".into(),
        };
        Self::new(say!(Rejected,
            "the question about {} was declined or cancelled. The user may never have been shown it.", display_path(path)
            => "Do not repeat the call. Ask the user; to allow it, they can {way_out}."))
    }
}
