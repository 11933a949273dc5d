//! The thread that runs one listener, and its queue.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::notice::{Delivery, Hold};
use super::{Event, Notice};
use crate::base::lock_ignoring_poison;

/// A listener that is this far behind is no longer waited for.
const OVERDUE: Duration = Duration::from_secs(5);
/// Limits on the queue of a listener that hangs.
const MOST_QUEUED_BYTES: usize = 64 << 20;
const MOST_QUEUED: usize = 4096;

pub(crate) type Callback = dyn Fn(Notice) + Send + Sync;

/// Runs one listener. Its thread starts with the first notice, and ends once this is dropped and the queue is empty.
pub(super) struct Worker {
    callback: Arc<Callback>,
    thread: Mutex<Option<(Sender<Job>, ThreadId)>>,
    backlog: Arc<Mutex<Backlog>>,
}

/// A notice, and a second hold. That one survives a panic of the listener, so that the reply can report the panic.
type Job = (Notice, Hold);

#[derive(Default)]
struct Backlog {
    /// The time and size of each notice that the listener has not finished with.
    sent: VecDeque<(Instant, usize)>,
    bytes: usize,
    is_dropping: bool,
}

impl Worker {
    pub(super) fn new(callback: Arc<Callback>) -> Self {
        Self { callback, thread: Mutex::default(), backlog: Arc::default() }
    }

    pub(super) fn send(&self, events: Vec<Event>, delivery: &Arc<Delivery>) {
        let mut running = lock_ignoring_poison(&self.thread);
        let (sender, id) = match &*running {
            Some(running) => running,
            None => match self.start() {
                Ok(started) => running.insert(started),
                Err(error) => {
                    return delivery.warn_in_own_words(format!("a listener could not be started: {error}"));
                }
            },
        };
        let mut backlog = lock_ignoring_poison(&self.backlog);
        if backlog.bytes > MOST_QUEUED_BYTES || backlog.sent.len() >= MOST_QUEUED {
            if !std::mem::replace(&mut backlog.is_dropping, true) {
                delivery.warn_in_own_words(
                    "a listener is far behind, and misses changes until it catches up".into(),
                );
            }
            return;
        }
        let is_overdue = backlog.sent.front().is_some_and(|(since, _)| since.elapsed() > OVERDUE);
        // A listener that makes a change of its own would wait for itself.
        let is_awaited = !is_overdue && *id != thread::current().id();
        backlog.sent.push_back((Instant::now(), delivery.size()));
        backlog.bytes += delivery.size();
        let job = (Notice::new(events, delivery.hold(is_awaited)), delivery.hold(is_awaited));
        if sender.send(job).is_err() {
            tracing::warn!("a listener's thread has ended, so it misses this change");
        }
    }

    fn start(&self) -> std::io::Result<(Sender<Job>, ThreadId)> {
        let (sender, jobs) = mpsc::channel();
        let (callback, backlog) = (self.callback.clone(), self.backlog.clone());
        let builder = thread::Builder::new().name("surefile listener".into());
        Ok((sender, builder.spawn(move || run(&*callback, jobs, &backlog))?.thread().id()))
    }
}

fn run(callback: &Callback, jobs: Receiver<Job>, backlog: &Mutex<Backlog>) {
    let mut has_panicked = false;
    for (notice, hold) in jobs {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| callback(notice)))
            && !std::mem::replace(&mut has_panicked, true)
        {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            hold.delivery
                .warn(&format!("the change is saved, but a listener failed: {}", cause.unwrap_or("a panic")));
        }
        let mut backlog = lock_ignoring_poison(backlog);
        backlog.bytes -= backlog.sent.pop_front().map_or(0, |(_, size)| size);
        backlog.is_dropping &= !backlog.sent.is_empty();
    }
}
