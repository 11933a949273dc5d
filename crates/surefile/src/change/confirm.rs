//! Refusing once: a change that is nearly always a slip is refused, and goes through when it is sent again.
//!
//! A warning would come after the damage, and a flat refusal would leave no way to make the change when it is meant.

use std::cmp::Ordering;
use std::path::PathBuf;

use crate::base::fingerprint::{Fingerprint, Hasher};
use crate::base::refusal::{Code, Doubt, Refusal, display_path};
use crate::change::plan::Plan;
use crate::config::settings::Settings;
use crate::store::ledger::{Ledger, Mark};

/// A change that was refused once and has now been sent again.
pub(crate) struct Confirmed {
    /// The ledger's name for the change.
    key: PathBuf,
}

/// Refuses plans that have doubts, unless this agent was refused the same change of the same content before.
pub(crate) fn require_confirmed(
    plans: &[Plan],
    ledger: &Ledger,
    settings: &Settings,
) -> Result<Option<Confirmed>, Refusal> {
    let about_writers: Vec<Doubt> = plans.iter().filter_map(doubt_about_writer).collect();
    let doubts: Vec<&Doubt> = plans.iter().flat_map(Plan::doubts).chain(&about_writers).collect();
    if doubts.is_empty() || !settings.confirm {
        return Ok(None);
    }
    let key = key_of(plans);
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
    let job = plan.job();
    let old_len = job.old?.bytes.len();
    let harm = match job.splices.new_len(old_len).cmp(&old_len) {
        Ordering::Equal => return None,
        Ordering::Greater => "overwrite some of the text",
        Ordering::Less => "leave a gap of NULs",
    };
    let process = job.file.dir().open(job.file.name()).ok()?.0.non_appending_writer()?;
    Some(Doubt {
        code: Code::Confirm,
        loss: format!(
            "process {process} is writing to {} without appending, so after this change its next output would {harm}.",
            display_path(job.file.path())
        ),
        lines: Vec::new(),
        remedy: "Wait until it ends, or restart it with >> instead of >.".into(),
    })
}

/// A hash of each file's name, old content and new content.
fn key_of(plans: &[Plan]) -> PathBuf {
    let mut hasher = Hasher::default();
    for plan in plans {
        let old = plan.base().original().map(|old| old.fingerprint);
        hasher.feed(plan.base().file().path().as_os_str().as_encoded_bytes());
        for content in [old.unwrap_or(Fingerprint::of(b"")), plan.fingerprint()] {
            hasher.feed(String::from(content).as_bytes());
        }
    }
    String::from(hasher.finish()).into()
}
