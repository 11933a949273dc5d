//! Notifying listeners of saved changes. No listener can fail a change, or delay its reply for long.

mod built_in;
mod event;
mod notice;
mod worker;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use event::Event;
use lru::LruCache;
pub use notice::Notice;
use notice::{Delivery, Warnings};
pub(crate) use worker::Callback;
use worker::Worker;

use crate::access::path::Roots;
use crate::base::cancel::Cancel;
use crate::base::lock_ignoring_poison;
use crate::change::ChangeSet;
use crate::config::patterns::Patterns;
use crate::store::ledger::Ledger;

/// How long a reply waits, for all listeners together.
const REPLY_TIMEOUT: Duration = Duration::from_millis(1500);
/// Agents never say that they have left, so the number with waiting warnings must be bounded.
const MOST_AGENTS: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// The listeners of a workspace.
pub(crate) struct Listeners {
    all: Vec<Listener>,
    is_one_shot: bool,
    pub(crate) late: Arc<Mailboxes>,
}

/// The warnings that arrived too late for their reply, kept for each agent's next one.
pub(crate) struct Mailboxes(Mutex<LruCache<String, Warnings>>);

/// A change on its way to the listeners.
pub(crate) struct Announcement {
    events: Vec<Event>,
    delivery: Arc<Delivery>,
}

/// When a listener hears of a change.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    /// For one that only looks at the texts, so that no harm is done if the save then fails.
    #[cfg_attr(not(feature = "syntax"), allow(dead_code))]
    DuringSave,
    AfterSave,
}

struct Listener {
    moment: Moment,
    /// This runs while files are locked, so it must never be a host's code.
    cares_about: Box<Filter>,
    worker: Worker,
}

/// Takes a file's absolute path, and the roots.
type Filter = dyn Fn(&Path, &[PathBuf]) -> bool + Send + Sync;

impl Listeners {
    pub(crate) fn new(is_one_shot: bool) -> Self {
        Self {
            all: Vec::new(),
            is_one_shot,
            late: Arc::new(Mailboxes(Mutex::new(LruCache::sparse(MOST_AGENTS)))),
        }
    }

    pub(crate) fn add_for_patterns(&mut self, patterns: Patterns, callback: Arc<Callback>) {
        let cares_about = move |path: &Path, roots: &[PathBuf]| {
            roots.iter().filter_map(|root| path.strip_prefix(root).ok()).any(|path| patterns.matches(path))
        };
        self.add(Moment::AfterSave, cares_about, callback);
    }

    /// Builds the events of a change that is about to be saved, and starts the checks that can run beside the save. If
    /// the save fails, drop the result, and no warning reaches the agent.
    pub(crate) fn prepare(
        &self,
        changes: &ChangeSet,
        roots: &Roots,
        ledger: &Ledger,
    ) -> Option<Announcement> {
        let roots = roots.paths();
        let events = Some(self.events_of(changes, &roots)).filter(|events| !events.is_empty())?;
        let delivery = Delivery::new(&events, roots, ledger, self.late.clone());
        let announcement = Announcement { events, delivery };
        self.send(&announcement, Moment::DuringSave);
        Some(announcement)
    }

    /// Tells the other listeners, and returns the warnings that arrive in time.
    ///
    /// Call it once the change is saved and its locks are released.
    pub(crate) fn tell(&self, announcement: Option<Announcement>, cancel: &Cancel) -> Vec<String> {
        let Some(announcement) = announcement else { return Vec::new() };
        let deadline = Instant::now() + REPLY_TIMEOUT;
        self.send(&announcement, Moment::AfterSave);
        let (mut warnings, is_complete) = announcement.delivery.wait(deadline, cancel);
        if self.is_one_shot && !is_complete {
            warnings.push("this is saved, but not all of its checks ended within 1.5 s".into());
        }
        warnings
    }

    fn send(&self, Announcement { events, delivery }: &Announcement, moment: Moment) {
        for listener in self.all.iter().filter(|listener| listener.moment == moment) {
            let cares = |event: &&Event| {
                event.is_directory()
                    || event.paths().any(|path| (listener.cares_about)(path, &delivery.roots))
            };
            let own: Vec<_> = events.iter().filter(cares).cloned().collect();
            if !own.is_empty() {
                listener.worker.send(own, delivery);
            }
        }
    }

    fn add(
        &mut self,
        moment: Moment,
        cares_about: impl Fn(&Path, &[PathBuf]) -> bool + Send + Sync + 'static,
        callback: Arc<Callback>,
    ) {
        self.all.push(Listener { moment, cares_about: Box::new(cares_about), worker: Worker::new(callback) });
    }

    fn any_cares_about(&self, path: &Path, roots: &[PathBuf]) -> bool {
        self.all.iter().any(|listener| (listener.cares_about)(path, roots))
    }
}

impl Mailboxes {
    pub(crate) fn take(&self, agent: &str) -> Vec<String> {
        lock_ignoring_poison(&self.0).pop(agent).map(Warnings::into_lines).unwrap_or_default()
    }

    pub(crate) fn add(&self, agent: &str, warning: String) {
        lock_ignoring_poison(&self.0).get_or_insert_mut_ref(agent, Warnings::default).add(warning);
    }
}
