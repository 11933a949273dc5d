//! A test's hold on the seam. It is per thread, as a blocking call stays on its caller's.

use std::cell::RefCell;
use std::io;
use std::path::Path;

use super::Step;

type Hook = Box<dyn FnMut(Step, &Path) -> io::Result<()>>;

thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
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

pub(super) fn step(step: Step, path: &Path) -> io::Result<()> {
    // Taken out meanwhile, so that the hook may itself use surefile.
    let Some(mut hook) = HOOK.take() else { return Ok(()) };
    let result = hook(step, path);
    HOOK.set(Some(hook));
    result
}
