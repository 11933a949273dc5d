//! Replies. Their typed facts become Python objects only when they are asked for.

use std::path::Path;

use pyo3::exceptions::PyNotImplementedError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use surefile::{Content, Reply};

use crate::objects::{Object, class, to_python, variant_to_python};

const MODULE: &str = "surefile._replies";

#[pyclass(frozen, module = "_surefile.native")]
pub(crate) struct Reading(surefile::Reading);

#[pyclass(frozen, module = "_surefile.native")]
pub(crate) struct Change(surefile::Change);

#[pymethods]
impl Reading {
    fn path(&self) -> &Path {
        self.0.path()
    }

    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    fn pictures<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        to_python(py, self.0.pictures())
    }

    fn content<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        match self.0.content() {
            Content::Other => Ok(None),
            Content::Unchanged => class(py, "Unchanged")?.call0().map(Some),
            content => variant_to_python(py, content, "kind").map(Some),
        }
    }
}

#[pymethods]
impl Change {
    fn is_dry_run(&self) -> bool {
        self.0.is_dry_run()
    }

    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    fn files<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        to_python(py, self.0.files())
    }
}

pub(crate) fn reply(py: Python<'_>, reply: Reply) -> PyResult<Object<'_>> {
    static READING: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static CHANGE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let text = reply.text().into_pyobject(py)?;
    match reply {
        Reply::Reading(reading) => READING.import(py, MODULE, "Reading")?.call1((text, Reading(reading))),
        Reply::Change(change) => CHANGE.import(py, MODULE, "Change")?.call1((text, Change(change))),
        Reply::Refusal(refused) => refusal(py, refused.code().as_str(), refused.text()),
        _ => Err(PyNotImplementedError::new_err("a kind of reply that the package does not know")),
    }
}

pub(crate) fn raised(py: Python<'_>, code: &str, text: &str) -> PyErr {
    refusal(py, code, text).map_or_else(|error| error, PyErr::from_value)
}

fn refusal<'py>(py: Python<'py>, code: &str, text: &str) -> PyResult<Object<'py>> {
    static REFUSAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    REFUSAL.import(py, MODULE, "Refusal")?.call1((code, text))
}
