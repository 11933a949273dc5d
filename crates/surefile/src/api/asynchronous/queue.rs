//! Keeps calls that touch the same file in their order of arrival.
//!
//! A call waits for one earlier call at a time, and holds no thread meanwhile. When that one ends, it looks for the next.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};

use super::claims::Claims;
use super::spawner::{Job, Spawner};
use crate::base::lock_ignoring_poison;
use crate::base::request::Claim;

#[derive(Default)]
pub(crate) struct Queue(Mutex<State>);

/// The unfinished calls, by their numbers. Each is either in `unresolved` or in `claims`.
#[derive(Default)]
struct State {
    next_number: u64,
    unresolved: BTreeMap<u64, Arc<LazyClaim>>,
    claims: Claims,
    /// The calls that wait for each call.
    waiting: BTreeMap<u64, Vec<Waiter>>,
}

/// Resolving a claim's paths touches the disk, so it is left until there is another call to compare with.
type LazyClaim = LazyLock<Arc<Claim>, Box<dyn FnOnce() -> Arc<Claim> + Send>>;

struct Waiter {
    number: u64,
    start: Job,
}

/// A place in the queue, given up when dropped.
pub(super) struct Ticket {
    queue: Arc<Queue>,
    number: u64,
}

impl Queue {
    pub(super) fn join(self: &Arc<Self>, resolve: impl FnOnce() -> Claim + Send + 'static) -> Ticket {
        let mut state = lock_ignoring_poison(&self.0);
        let number = state.next_number;
        state.next_number += 1;
        state.unresolved.insert(number, Arc::new(LazyClaim::new(Box::new(|| Arc::new(resolve())))));
        Ticket { queue: self.clone(), number }
    }

    /// Resolves the claims of this call and of those before it, unless it is the earliest.
    fn resolve_up_to(&self, last: u64) {
        let mut state = lock_ignoring_poison(&self.0);
        while let Some((&number, claim)) = state.unresolved.range(..=last).next() {
            if number == last && !state.claims.has_any_before(last) {
                return;
            }
            let claim = claim.clone();
            // No disk access may happen under the lock.
            drop(state);
            let claim = LazyLock::force(&claim).clone();
            state = lock_ignoring_poison(&self.0);
            if state.unresolved.remove(&number).is_some() {
                state.claims.insert(number, claim);
            }
        }
    }
}

impl Ticket {
    /// Has the work done through `spawner`, once no earlier call is in the way.
    pub(super) fn start(self, spawner: Spawner, work: impl FnOnce() + Send + 'static) {
        spawner.clone().spawn(move || self.run_or_wait(spawner, work));
    }

    fn run_or_wait(self, spawner: Spawner, work: impl FnOnce() + Send + 'static) {
        let (queue, number) = (self.queue.clone(), self.number);
        let work = move || {
            let _until_done = self;
            work();
        };
        queue.resolve_up_to(number);
        let mut state = lock_ignoring_poison(&queue.0);
        let Some(earlier) = state.claims.latest_in_the_way_of(number) else {
            drop(state);
            return work();
        };
        let start = Box::new(move || spawner.spawn(work));
        state.waiting.entry(earlier).or_default().push(Waiter { number, start });
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = lock_ignoring_poison(&self.queue.0);
        state.unresolved.remove(&self.number);
        state.claims.remove(self.number);
        let mut ready = Vec::new();
        for waiter in state.waiting.remove(&self.number).unwrap_or_default() {
            match state.claims.latest_in_the_way_of(waiter.number) {
                Some(earlier) => state.waiting.entry(earlier).or_default().push(waiter),
                None => ready.push(waiter),
            }
        }
        drop(state);
        ready.into_iter().for_each(|waiter| (waiter.start)());
    }
}
