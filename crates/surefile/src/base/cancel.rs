//! Stopping a call from another thread.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::refusal::{Problem, Refusal};

/// A flag that stops the calls which were given it. See [`FileTools::with_cancel`](crate::FileTools::with_cancel).
///
/// A stopped call is refused with [`Code::Cancelled`](crate::Code::Cancelled) and has changed nothing. A call
/// that has begun to save finishes, and reports its success. Clones share the flag.
#[derive(Clone, Default)]
pub struct CancelToken {
    flag: Arc<AtomicBool>,
    condition: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl CancelToken {
    /// A token that is not cancelled yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A token that also cancels itself once `condition` holds, such as a deadline or a pending signal.
    ///
    /// The condition is tested often, so it must be quick. That happens on the thread of the call, also while it
    /// waits or holds a file's lock, and on the other threads of a search.
    ///
    /// ```
    /// # use std::time::{Duration, Instant};
    /// let deadline = Instant::now() + Duration::from_secs(60);
    /// let token = surefile::CancelToken::when(move || Instant::now() > deadline);
    /// # assert!(!token.is_cancelled());
    /// ```
    pub fn when(condition: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { condition: Some(Arc::new(condition)), ..Self::default() }
    }

    /// Cancels the token. This cannot be undone.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Whether [`CancelToken::cancel`] was called, or the token's condition has ever been true.
    pub fn is_cancelled(&self) -> bool {
        if !self.flag.load(Ordering::Relaxed) && self.condition.as_ref().is_some_and(|holds| holds()) {
            self.cancel();
        }
        self.flag.load(Ordering::Relaxed)
    }
}

impl fmt::Debug for CancelToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CancelToken").field(&self.flag).finish()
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
