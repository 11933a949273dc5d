//! Internal to surefile: `_surefile.native`, the native half of the Python package.
//!
//! Names, defaults and documentation are in `python/surefile`, and this module's types in `native.pyi`. The engine is
//! only entered with the GIL released: one of its threads may be waiting for the GIL while it holds a lock.

mod calls;
mod history;
mod listeners;
mod objects;
mod replies;
mod requests;
mod threads;
mod tools;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

#[pymodule]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    surefile_cli::init_logging();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<history::History>()?;
    module.add_class::<listeners::Notice>()?;
    module.add_class::<replies::Change>()?;
    module.add_class::<replies::Reading>()?;
    module.add_class::<requests::Request>()?;
    module.add_class::<tools::Running>()?;
    module.add_class::<tools::Tools>()?;
    module.add_class::<workspace::Workspace>()?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(threads::stop_callbacks, module)?)
}

/// The `surefile` command, and its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, args: Vec<OsString>, own_command: Option<Vec<OsString>>) -> u8 {
    let status = py.detach(|| surefile_cli::run(args, own_command));
    // An `ExitCode` does not tell its number.
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
}

fn lock_anyway<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
