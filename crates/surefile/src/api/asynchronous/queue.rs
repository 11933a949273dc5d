//! Keeps calls that touch the same file in their order of arrival. A waiting call holds no thread.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};

use tokio::runtime::Handle;

use crate::base::lock_ignoring_poison;
use crate::base::request::Claim;

#[derive(Default)]
pub(crate) struct Queue {
    /// Every unfinished call, by its number.
    calls: Mutex<BTreeMap<u64, Slot>>,
}

struct Slot {
    claim: Arc<Resolved>,
    /// Starts the call, if it is waiting for its turn.
    start: Option<Box<dyn FnOnce() + Send>>,
}

/// Resolving a claim's paths touches the disk, so it is left until there is another call to compare with.
type Resolved = LazyLock<Claim, Box<dyn FnOnce() -> Claim + Send>>;

/// A place in the queue, given up when dropped.
pub(super) struct Ticket {
    queue: Arc<Queue>,
    number: u64,
}

impl Queue {
    pub(super) fn join(self: &Arc<Self>, resolve: impl FnOnce() -> Claim + Send + 'static) -> Ticket {
        let mut calls = lock_ignoring_poison(&self.calls);
        let number = calls.last_key_value().map_or(0, |(last, _)| last + 1);
        calls.insert(number, Slot { claim: Arc::new(Resolved::new(Box::new(resolve))), start: None });
        Ticket { queue: self.clone(), number }
    }

    /// Starts the waiting calls that no longer conflict with an earlier one.
    fn advance(&self) {
        let mut calls = lock_ignoring_poison(&self.calls);
        let waiting = calls.iter().filter(|(_, slot)| slot.start.is_some()).map(|(number, _)| *number);
        let ready: Vec<_> = waiting.filter(|&number| is_clear(&calls, number)).collect();
        let starts: Vec<_> = ready.iter().filter_map(|number| calls.get_mut(number)?.start.take()).collect();
        drop(calls);
        starts.into_iter().for_each(|start| start());
    }
}

impl Ticket {
    /// Does the work on this thread if no earlier call is in the way, and otherwise later, on the blocking pool.
    pub(super) fn run(self, work: impl FnOnce() + Send + 'static) {
        let (queue, number) = (self.queue.clone(), self.number);
        let work = move || {
            let _until_done = self;
            work();
        };
        let claims = Vec::from_iter(
            lock_ignoring_poison(&queue.calls).range(..=number).map(|(_, slot)| slot.claim.clone()),
        );
        if claims.len() > 1 {
            // Resolve the claims now, so that no disk access happens under the lock.
            claims.iter().for_each(|claim| _ = LazyLock::force(claim));
        }
        let mut calls = lock_ignoring_poison(&queue.calls);
        if is_clear(&calls, number) {
            drop((calls, claims));
            return work();
        }
        let runtime = Handle::current();
        calls
            .entry(number)
            .and_modify(|slot| slot.start = Some(Box::new(move || drop(runtime.spawn_blocking(work)))));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        lock_ignoring_poison(&self.queue.calls).remove(&self.number);
        self.queue.advance();
    }
}

fn is_clear(calls: &BTreeMap<u64, Slot>, number: u64) -> bool {
    calls.range(..number).rev().all(|(_, earlier)| !earlier.claim.conflicts_with(&calls[&number].claim))
}

impl Claim {
    /// Even two reads of one file keep their order, since the second may get a stub.
    fn conflicts_with(&self, other: &Self) -> bool {
        match (self.paths.as_ref().zip(other.paths.as_ref()), self.is_read_only && other.is_read_only) {
            (Some((own, others)), true) => !own.is_disjoint(others),
            (Some((own, others)), false) => holds_any(own, others) || holds_any(others, own),
            (None, only_reads) => !only_reads,
        }
    }
}

fn holds_any(outer: &BTreeSet<PathBuf>, inner: &BTreeSet<PathBuf>) -> bool {
    let first_from = |path| inner.range::<PathBuf, _>((Bound::Included(path), Bound::Unbounded)).next();
    outer.iter().any(|path| first_from(path).is_some_and(|inner| inner.starts_with(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_on_one_file_or_a_directory_above_it_wait_for_each_other() {
        let claim = |path: &str, is_read_only| Claim { paths: Some([path.into()].into()), is_read_only };
        assert!(claim("/r/a", true).conflicts_with(&claim("/r/a", true)));
        assert!(claim("/r", true).conflicts_with(&claim("/r/a", false)));
        assert!(claim("/r/a", false).conflicts_with(&claim("/r", true)));
        assert!(!claim("/r", true).conflicts_with(&claim("/r/a", true)));
        assert!(!claim("/r/a", false).conflicts_with(&claim("/r/ab", false)));
        assert!(Claim::ANY_READ.conflicts_with(&claim(r"c:\r", false)));
        assert!(Claim::ANY_CHANGE.conflicts_with(&claim(r"c:\r", true)));
        assert!(!Claim::ANY_READ.conflicts_with(&Claim::ANY_READ));
    }
}
