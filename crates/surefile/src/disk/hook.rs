//! Lets a test intercept each disk operation. The hook is per thread, since a blocking call runs on its caller's thread.

use std::cell::{Cell, RefCell};
use std::io;
use std::path::Path;

use super::Step;

type Hook = Box<dyn FnMut(Step, &Path) -> io::Result<()>>;

thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
    static CLOSES_DIRECTORIES: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` with `hook` called before each step. An error from the hook is the step's result.
pub(crate) fn with<T>(
    hook: impl FnMut(Step, &Path) -> io::Result<()> + 'static,
    work: impl FnOnce() -> T,
) -> T {
    HOOK.set(Some(Box::new(hook)));
    let result = work();
    HOOK.set(None);
    result
}

/// Runs `work` as if the process had so many files open that no directory may stay open.
pub(crate) fn with_closed_directories<T>(work: impl FnOnce() -> T) -> T {
    CLOSES_DIRECTORIES.set(true);
    let result = work();
    CLOSES_DIRECTORIES.set(false);
    result
}

pub(super) fn closes_directories() -> bool {
    CLOSES_DIRECTORIES.get()
}

pub(super) fn step(step: Step, path: &Path) -> io::Result<()> {
    // The hook is removed while it runs, so that it can call surefile itself.
    let Some(mut hook) = HOOK.take() else { return Ok(()) };
    let result = hook(step, path);
    HOOK.set(Some(hook));
    result
}
