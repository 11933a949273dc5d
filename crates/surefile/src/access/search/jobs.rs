//! Work that threads share, and that makes more work.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::base::cancel::Cancel;
use crate::base::lock_ignoring_poison;

const CANCEL_POLL: Duration = Duration::from_millis(50);

/// The latest job goes first, which keeps a walk deep rather than wide, and so its memory small.
pub(super) struct Jobs<J> {
    state: Mutex<State<J>>,
    changed: Condvar,
}

struct State<J> {
    waiting: Vec<J>,
    running: usize,
    idle: usize,
}

/// Ends a job even if it panics, or the other threads would wait for good.
struct Running<'a, J>(&'a Jobs<J>);

impl<J> Jobs<J> {
    pub(super) fn add(&self, job: J) {
        let mut state = lock_ignoring_poison(&self.state);
        state.waiting.push(job);
        if state.idle > 0 {
            self.changed.notify_one();
        }
    }

    /// Does jobs until none is waiting and none is running.
    pub(super) fn work(&self, cancel: &Cancel, mut run: impl FnMut(J)) {
        while let Some(job) = self.take(cancel) {
            let _running = Running(self);
            run(job);
        }
    }

    fn take(&self, cancel: &Cancel) -> Option<J> {
        let mut state = lock_ignoring_poison(&self.state);
        while state.waiting.is_empty() && state.running > 0 {
            state.idle += 1;
            state = self.changed.wait_timeout(state, CANCEL_POLL).unwrap_or_else(PoisonError::into_inner).0;
            state.idle -= 1;
            drop(state);
            // A token's condition may hold on this thread alone, and must then stop the busy ones.
            let _ = cancel.check();
            state = lock_ignoring_poison(&self.state);
        }
        state.waiting.pop().inspect(|_| state.running += 1)
    }
}

impl<J> Default for Jobs<J> {
    fn default() -> Self {
        Self {
            state: Mutex::new(State { waiting: Vec::new(), running: 0, idle: 0 }),
            changed: Condvar::new(),
        }
    }
}

impl<J> Drop for Running<'_, J> {
    fn drop(&mut self) {
        let mut state = lock_ignoring_poison(&self.0.state);
        state.running -= 1;
        if state.running == 0 && state.idle > 0 {
            self.0.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use super::*;
    use crate::CancelToken;

    #[test]
    fn a_condition_that_holds_only_on_an_idle_thread_stops_a_busy_one() {
        let idle = thread::current().id();
        let cancel = Cancel(vec![CancelToken::when(move || thread::current().id() == idle)]);
        let (jobs, (busy, is_busy)) = (Jobs::default(), mpsc::channel());
        jobs.add(());
        thread::scope(|scope| {
            scope.spawn(|| {
                jobs.work(&cancel, |()| {
                    busy.send(()).unwrap();
                    let mut waits = (0..60_000).map(|_| thread::sleep(Duration::from_millis(1)));
                    assert!(waits.any(|()| cancel.check().is_err()));
                });
            });
            is_busy.recv().unwrap();
            jobs.work(&cancel, |()| unreachable!());
        });
    }
}
