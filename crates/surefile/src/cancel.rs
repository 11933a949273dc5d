//! Stopping a call from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::refusal::{Problem, Refusal};

/// A flag that stops the calls that watch it; see [`FileTools::with_cancel`](crate::FileTools::with_cancel).
///
/// A stopped call is refused with [`Code::Cancelled`](crate::Code::Cancelled) and has changed nothing. A call
/// that has begun to save finishes, and reports its success. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// A token that is not cancelled yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels, for good.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`CancelToken::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The tokens that a call watches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cancel(pub(crate) Vec<CancelToken>);

impl Cancel {
    pub(crate) fn check(&self) -> Result<(), Refusal> {
        if self.0.iter().any(CancelToken::is_cancelled) { Err(Problem::Cancelled.into()) } else { Ok(()) }
    }
}
