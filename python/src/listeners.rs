//! Calling a Python listener after a change.

use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::objects::to_python;
use crate::{lock_anyway, threads};

/// Emptied when the listener returns. The reply waits until the notice is dropped, and Python may keep this forever.
#[pyclass(frozen, module = "_surefile.native")]
pub(crate) struct Notice(Arc<Mutex<Option<surefile::Notice>>>);

#[pymethods]
impl Notice {
    fn warn(&self, py: Python<'_>, text: &str) -> PyResult<()> {
        py.detach(|| lock_anyway(&self.0).as_ref().map(|notice| notice.warn(text)))
            .ok_or_else(|| PyRuntimeError::new_err("a notice can warn only until its listener returns"))
    }
}

/// Calls `hear(events, agent, roots, notice)`, which deals with the listener's exceptions itself.
pub(crate) fn tell(hear: &Py<PyAny>, notice: surefile::Notice) {
    let (events, agent, roots) =
        (notice.events().to_vec(), notice.agent().to_owned(), notice.roots().to_vec());
    let shared = Arc::new(Mutex::new(Some(notice)));
    threads::call_back(|py| {
        to_python(py, &events)
            .and_then(|events| hear.call1(py, (events, agent, roots, Notice(shared.clone()))))
            .map(drop)
            .unwrap_or_else(|error| error.write_unraisable(py, None));
    });
    lock_anyway(&shared).take();
}
