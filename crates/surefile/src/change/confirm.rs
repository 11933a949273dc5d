//! Refusing once: a change that is probably a mistake is refused, and goes through when it is sent again.
//!
//! A warning would come after the damage, and a flat refusal would leave no way to make the change when it is meant.

use std::cmp::Ordering;
use std::path::PathBuf;

use crate::base::refusal::{Code, Doubt, Refusal, display_path};
use crate::change::step::FileChange;
use crate::change::{ChangeSet, Plan};
use crate::config::settings::Settings;
use crate::store::ledger::{Ledger, Mark};

/// A change that was refused once and has now been sent again.
pub(crate) struct Confirmed {
    /// The ledger's name for the change.
    key: PathBuf,
}

/// Refuses a change that has doubts, unless this agent was refused the same change of the same content before.
pub(crate) fn require_confirmed(
    changes: &ChangeSet,
    ledger: &Ledger,
    settings: &Settings,
) -> Result<Option<Confirmed>, Refusal> {
    let about_writers: Vec<Doubt> =
        changes.files().filter_map(FileChange::plan).filter_map(doubt_about_writer).collect();
    let doubts: Vec<&Doubt> = changes.doubts().chain(&about_writers).collect();
    if doubts.is_empty() || !settings.confirm {
        return Ok(None);
    }
    let key = PathBuf::from(changes.identity());
    if ledger.has_mark(Mark::RefusedOnce, &key) {
        return Ok(Some(Confirmed { key }));
    }
    ledger.set_mark(Mark::RefusedOnce, &key);
    Err(Refusal::once(&doubts, settings.budget()))
}

impl Confirmed {
    /// Call this once the change is saved, so that the same slip is caught again later. Until then the
    /// confirmation must last, because a host may repeat the call to deliver a person's approval.
    pub(crate) fn use_up(self, ledger: &Ledger) {
        ledger.remove_mark(Mark::RefusedOnce, &self.key);
    }
}

/// A program that writes to a file without appending keeps its own offset. If the file's length changes, its next
/// output overwrites text or leaves a gap of NULs.
fn doubt_about_writer(plan: &Plan) -> Option<Doubt> {
    let file = plan.file().location();
    let old_len = plan.old()?.bytes.len();
    let harm = match plan.splices().new_len(old_len).cmp(&old_len) {
        Ordering::Equal => return None,
        Ordering::Greater => "overwrite some of the text",
        Ordering::Less => "leave a gap of NULs",
    };
    let process = file.dir().open(file.name()).ok()?.0.non_appending_writer()?;
    Some(Doubt {
        code: Code::Confirm,
        loss: format!(
            "process {process} is writing to {} without appending, so after this change its next output would {harm}.",
            display_path(file.path())
        ),
        lines: Vec::new(),
        remedy: "Wait until it ends, or restart it with >> instead of >.".into(),
    })
}
