//! Where the blocking part of an async call runs.

use std::fmt;
use std::sync::Arc;

/// Work that blocks its thread.
pub type Job = Box<dyn FnOnce() + Send>;

/// Has each job run on some thread, without waiting for it.
#[derive(Clone)]
pub struct Spawner(Arc<dyn Fn(Job) + Send + Sync>);

impl Spawner {
    /// A spawner that gives its jobs to `spawn`, which must only queue them.
    pub fn new(spawn: impl Fn(Job) + Send + Sync + 'static) -> Self {
        Self(Arc::new(spawn))
    }

    /// The blocking pool of the current Tokio runtime.
    pub(super) fn blocking_pool() -> Self {
        let runtime = tokio::runtime::Handle::current();
        Self::new(move |job| drop(runtime.spawn_blocking(job)))
    }

    pub(super) fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        (self.0)(Box::new(job));
    }
}

impl fmt::Debug for Spawner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawner").finish_non_exhaustive()
    }
}
