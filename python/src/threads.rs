//! Calling Python from the engine's threads, and the runtime of the async face.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use tokio::runtime::{Builder, Handle};

use crate::lock_anyway;

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static CALLBACKS: AtomicUsize = AtomicUsize::new(0);

/// Runs Python code on a thread that Python did not start, unless the interpreter is exiting.
pub(crate) fn call_back<T>(callback: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    let _counted = Counted::new();
    (!IS_EXITING.load(SeqCst)).then(|| Python::try_attach(callback)).flatten()
}

/// For `atexit`: stops new callbacks from starting, and waits this long for the running ones.
#[pyfunction]
pub(crate) fn stop_callbacks(py: Python<'_>, seconds: f64) {
    IS_EXITING.store(true, SeqCst);
    let deadline = Instant::now() + Duration::from_secs_f64(seconds);
    py.detach(|| {
        while CALLBACKS.load(SeqCst) > 0 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
}

/// Started at its first use, and again in a forked process, which inherits no threads.
pub(crate) fn runtime() -> io::Result<Handle> {
    static STARTED: Mutex<Option<(u32, Handle)>> = Mutex::new(None);
    let (mut started, process) = (lock_anyway(&STARTED), std::process::id());
    if let Some((_, handle)) = started.as_ref().filter(|(owner, _)| *owner == process) {
        return Ok(handle.clone());
    }
    let runtime = Builder::new_current_thread().thread_name("surefile call").build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new()
        .name("surefile async".into())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    *started = Some((process, handle.clone()));
    Ok(handle)
}

struct Counted;

impl Counted {
    fn new() -> Self {
        CALLBACKS.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        CALLBACKS.fetch_sub(1, SeqCst);
    }
}
