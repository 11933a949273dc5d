//! The order of arrival, kept for calls that touch the same file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::lock_anyway;

#[derive(Debug, Default)]
pub(crate) struct Queue {
    /// The number of the next ticket.
    entrance: Mutex<u64>,
    /// Every unfinished call. Its claim is `None` until its paths are resolved.
    calls: Mutex<BTreeMap<u64, Option<Claim>>>,
    changed: Condvar,
}

/// The files and directories that a call touches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Claim {
    pub(crate) paths: BTreeSet<PathBuf>,
    pub(crate) is_read_only: bool,
}

/// A place in the queue, given up when dropped.
pub(super) struct Ticket {
    queue: Arc<Queue>,
    number: u64,
}

impl Queue {
    /// Tasks must reach the pool in the order of their tickets, or later ones could fill it while they wait.
    pub(super) fn join<T>(self: &Arc<Self>, spawn: impl FnOnce(Ticket) -> T) -> T {
        let mut next = lock_anyway(&self.entrance);
        *next += 1;
        lock_anyway(&self.calls).insert(*next, None);
        spawn(Ticket { queue: self.clone(), number: *next })
    }
}

impl Ticket {
    /// Blocks until no earlier call is in the way.
    pub(super) fn wait_for_turn(&self, claim: Claim) {
        let mut calls = lock_anyway(&self.queue.calls);
        calls.insert(self.number, Some(claim.clone()));
        self.queue.changed.notify_all();
        let is_blocked = |calls: &mut BTreeMap<u64, Option<Claim>>| {
            calls
                .range(..self.number)
                .rev()
                .any(|(_, earlier)| earlier.as_ref().is_none_or(|earlier| earlier.conflicts_with(&claim)))
        };
        drop(self.queue.changed.wait_while(calls, is_blocked).unwrap_or_else(PoisonError::into_inner));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        lock_anyway(&self.queue.calls).remove(&self.number);
        self.queue.changed.notify_all();
    }
}

impl Claim {
    /// Even two reads of one file keep their order, since the second may get a stub.
    fn conflicts_with(&self, other: &Self) -> bool {
        if self.is_read_only && other.is_read_only {
            return !self.paths.is_disjoint(&other.paths);
        }
        self.holds_any_of(other) || other.holds_any_of(self)
    }

    fn holds_any_of(&self, other: &Self) -> bool {
        let first_from =
            |path| other.paths.range::<PathBuf, _>((Bound::Included(path), Bound::Unbounded)).next();
        self.paths.iter().any(|path| first_from(path).is_some_and(|inner| inner.starts_with(path)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_on_one_file_or_a_directory_above_it_wait_for_each_other() {
        let claim = |path: &str, is_read_only| Claim { paths: [path.into()].into(), is_read_only };
        assert!(claim("/r/a", true).conflicts_with(&claim("/r/a", true)));
        assert!(claim("/r", true).conflicts_with(&claim("/r/a", false)));
        assert!(claim("/r/a", false).conflicts_with(&claim("/r", true)));
        assert!(!claim("/r", true).conflicts_with(&claim("/r/a", true)));
        assert!(!claim("/r/a", false).conflicts_with(&claim("/r/ab", false)));
    }
}
