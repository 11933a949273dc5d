//! A person's view of the changes.

use std::path::PathBuf;

use pyo3::prelude::*;
use surefile::Reply;

use crate::calls::{Host, Owner};
use crate::objects::{Object, to_python};
use crate::replies;
use crate::requests::count;

#[pyclass(frozen, module = "_surefile.native")]
pub(crate) struct History {
    pub(crate) history: surefile::History,
    pub(crate) owner: Owner,
}

#[pymethods]
impl History {
    fn changes<'py>(&self, py: Python<'py>, file_path: Option<PathBuf>, limit: i64) -> PyResult<Object<'py>> {
        let most = count("limit", limit)?.try_into().unwrap_or(usize::MAX);
        let changes = self.owner.attempt(py, || self.history.list(file_path.as_deref(), most))?;
        to_python(py, &changes)
    }

    fn show<'py>(&self, py: Python<'py>, id: i64) -> PyResult<Object<'py>> {
        let id = count("id", id)?;
        to_python(py, &self.owner.attempt(py, || self.history.show(id))?)
    }

    fn text_before(&self, py: Python<'_>, id: i64, file_path: PathBuf) -> PyResult<String> {
        let id = count("id", id)?;
        self.owner.attempt(py, || self.history.text_before(id, &file_path))
    }

    fn text_after(&self, py: Python<'_>, id: i64, file_path: PathBuf) -> PyResult<String> {
        let id = count("id", id)?;
        self.owner.attempt(py, || self.history.text_after(id, &file_path))
    }

    fn diff<'py>(&self, py: Python<'py>, since: Option<i64>) -> PyResult<Object<'py>> {
        let since = since.map(|id| count("since", id)).transpose()?;
        to_python(py, &self.owner.attempt(py, || self.history.diff(since))?)
    }

    fn undo<'py>(&self, py: Python<'py>, file_path: Option<PathBuf>) -> PyResult<Object<'py>> {
        replies::reply(py, Reply::Change(self.owner.attempt(py, || self.history.undo(file_path.as_deref()))?))
    }

    fn undo_change<'py>(&self, py: Python<'py>, id: i64) -> PyResult<Object<'py>> {
        let id = count("id", id)?;
        replies::reply(py, Reply::Change(self.owner.attempt(py, || self.history.undo_change(id))?))
    }

    fn rewind<'py>(
        &self,
        py: Python<'py>,
        id: i64,
        skip: Vec<PathBuf>,
        approver: Option<Py<PyAny>>,
    ) -> PyResult<Object<'py>> {
        let (id, host) = (count("id", id)?, Host::blocking(approver, None));
        let change = self.owner.attempt(py, || match host.approver() {
            Some(approver) => self.history.with_approver(approver).rewind_except(id, &skip),
            None => self.history.rewind_except(id, &skip),
        });
        host.finish()?;
        replies::reply(py, Reply::Change(change?))
    }

    fn clear(&self, py: Python<'_>, file_path: Option<PathBuf>) -> PyResult<usize> {
        self.owner.attempt(py, || self.history.clear(file_path.as_deref()))
    }
}
