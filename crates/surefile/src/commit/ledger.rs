//! Bringing an agent's ledger up to date with the change that it has just made.
//!
//! The ledger gets the bytes that were written. Reading them back could adopt someone else's change.

use surefile_text::{Basis, RangeSet, detect_with_basis};

use super::{Committed, documents};
use crate::access::Access;
use crate::base::limits::LARGEST_KEPT;
use crate::change::step::{FileChange, Step};
use crate::change::{ChangeSet, Plan};
use crate::format::Formats;
use crate::store::ledger::{Entry, Ledger, or_logged};

/// If a step creates more files than this, they stay out of the ledger, where they would push out what was read.
const MOST_REMEMBERED: usize = 100;

/// Updates the ledger step by step, and lists each file in `committed`.
pub(super) fn record(
    ledger: &Ledger,
    access: Access<'_>,
    formats: Formats<'_>,
    changes: ChangeSet,
    committed: &mut Committed,
) {
    let (steps, unchanged) = changes.into_parts();
    for step in steps {
        match step {
            Step::Files(files) => {
                let is_bulk = files.len() > MOST_REMEMBERED;
                for file in files {
                    let executable = file.executable();
                    if file.plan().is_none() {
                        let entry = if is_bulk && file.before().is_none() {
                            None
                        } else {
                            entry_after(ledger, access, formats, &file)
                        };
                        // If this fails, the agent only has to read the file again.
                        or_logged(ledger.put(file.path(), entry), file.path());
                        committed.others.push(file.shown());
                    } else if let Some(plan) = file.into_plan() {
                        record_plan(ledger, plan, executable, committed);
                    }
                }
            }
            Step::Entry(entry) => {
                if let Some(source) = entry.source() {
                    ledger.rename(source, &entry.path, entry.is_dir());
                }
                committed.others.push(entry.shown());
            }
        }
    }
    for plan in unchanged {
        record_plan(ledger, plan, None, committed);
    }
}

fn record_plan(ledger: &Ledger, plan: Plan, executable: Option<bool>, committed: &mut Committed) {
    let mut saved = plan.into_saved(ledger);
    saved.file.executable = executable;
    saved.is_changed |= executable.is_some();
    committed.warnings.append(&mut saved.outcome.warnings);
    committed.saved.push(saved);
}

/// What the agent knows of a file that was copied, or put back by an undo. `None` if it must read the file first.
fn entry_after(
    ledger: &Ledger,
    access: Access<'_>,
    formats: Formats<'_>,
    file: &FileChange,
) -> Option<Entry> {
    let fingerprint = file.after()?;
    let entry = or_logged(ledger.entry(file.original().unwrap_or(file.path())).map(Some), file.path())?;
    let splices = file.splices();
    let seen = match (&entry, file.before()) {
        (Some(entry), _) if entry.fingerprint == fingerprint => return Some(entry.clone().inherited()),
        _ if file.original().is_some() => return documents::entry_of_copy(file, entry.as_ref()?, formats),
        // An undo is no read: a file that was stale or unread stays so.
        (Some(entry), Some(before)) if entry.fingerprint != before.fingerprint => return Some(entry.clone()),
        (None, Some(_)) => return None,
        (None, None) if !access.roots.locate(file.path()).is_ok_and(|found| !found.asks_to_read) => {
            return None;
        }
        // The agent had seen what it replaced. A coarse diff may cover more than that, so each range is checked.
        (Some(entry), Some(before)) if splices.iter().all(|(replaced, _)| entry.seen.covers(replaced)) => {
            entry.seen.after(splices, before.bytes.len())
        }
        _ => RangeSet::default(),
    };
    if let Some(entry) = documents::entry_after(file, entry.as_ref(), formats) {
        return Some(entry);
    }
    let location = access.roots.find_again(file.path()).ok()??;
    let hints =
        location.hints(access.settings, entry.as_ref().and_then(|entry| entry.snapshot().named_encoding()));
    let bytes = file.new_bytes(u64::MAX)?;
    let Ok(detected) = detect_with_basis(&bytes, hints) else { return Some(Entry::opaque(&bytes)) };
    let content = (bytes.len() as u64 <= LARGEST_KEPT).then_some(bytes);
    let mut entry = Entry::new(fingerprint, detected.encoding, content, seen);
    entry.is_encoding_named = detected.basis == Basis::Named;
    Some(entry)
}
