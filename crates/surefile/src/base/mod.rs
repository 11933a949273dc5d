//! What every layer uses: limits, hashes, cancelling, progress, requests, results and refusals.

pub(crate) mod cancel;
pub(crate) mod changed_file;
pub(crate) mod content;
pub(crate) mod dialect;
pub(crate) mod fingerprint;
pub(crate) mod limits;
pub(crate) mod lookalikes;
pub(crate) mod names;
pub(crate) mod permission;
pub(crate) mod progress;
pub(crate) mod refusal;
pub(crate) mod request;
pub(crate) mod serialize;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The environment variable that names the state directory.
pub(crate) const STATE_VARIABLE: &str = "SUREFILE_STATE_DIR";

/// Locks a mutex even if a panic poisoned it, so that one failed call does not break all later ones.
/// At worst it loses a ledger entry, which only costs a read.
pub(crate) fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
