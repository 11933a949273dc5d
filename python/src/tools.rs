//! One agent's tools.

use std::path::PathBuf;
use std::pin::Pin;

use pyo3::prelude::*;
use surefile::{AsyncFileTools, CancelToken, FileTools, Reply, TextEdit};

use crate::calls::{Host, Owner};
use crate::objects::{Object, to_python};
use crate::requests::{Request, Work};
use crate::{replies, threads};

#[pyclass(frozen, module = "_surefile.native")]
pub(crate) struct Tools {
    pub(crate) tools: FileTools,
    pub(crate) owner: Owner,
}

/// A call in the background.
#[pyclass(frozen, module = "_surefile.native")]
pub(crate) struct Running(CancelToken);

#[pymethods]
impl Tools {
    /// The reply, which may be a refusal. Only the host's own exceptions are raised.
    fn run<'py>(
        &self,
        py: Python<'py>,
        request: &Request,
        approver: Option<Py<PyAny>>,
        is_cancelled: Option<Py<PyAny>>,
    ) -> PyResult<Object<'py>> {
        self.owner.check()?;
        let (work, host) = (request.take()?, Host::blocking(approver, is_cancelled));
        let reply = self.owner.detach(py, || {
            let tools = host.attach_to(&self.tools);
            match work {
                Work::Typed(request) => tools.execute(request),
                Work::Json(tool, arguments) => tools.call(&tool, arguments),
            }
        });
        host.finish()?;
        match reply {
            Ok(reply) => replies::reply(py, reply),
            Err(panicked) => Ok(panicked.into_value(py).into_bound(py).into_any()),
        }
    }

    /// Calls `done` on another thread, with the reply or with the host's own exception, and `True` for a reply.
    fn start(
        &self,
        py: Python<'_>,
        request: &Request,
        approver: Option<Py<PyAny>>,
        is_cancelled: Option<Py<PyAny>>,
        done: Py<PyAny>,
    ) -> PyResult<Running> {
        let (work, host) = (request.take()?, Host::in_background(approver, is_cancelled));
        let running = Running(host.stop.clone());
        let runtime = threads::runtime()?;
        self.owner.detach(py, || {
            let _inside = runtime.enter();
            let tools = AsyncFileTools::new(host.attach_to(&self.tools));
            let pending: Pin<Box<dyn Future<Output = Reply> + Send>> = match work {
                Work::Typed(request) => Box::pin(tools.execute(request)),
                Work::Json(tool, arguments) => Box::pin(tools.call(&tool, arguments)),
            };
            runtime.spawn(async move {
                let reply = pending.await;
                threads::call_back(move |py| {
                    let told = match host.finish().and_then(|()| replies::reply(py, reply)) {
                        Ok(reply) => done.call1(py, (reply, true)),
                        Err(error) => done.call1(py, (error.into_value(py), false)),
                    };
                    told.map(drop).unwrap_or_else(|error| error.write_unraisable(py, None));
                });
            });
        })?;
        Ok(running)
    }

    fn preview<'py>(
        &self,
        py: Python<'py>,
        file_path: PathBuf,
        edits: Vec<(String, String, bool)>,
        approver: Option<Py<PyAny>>,
        is_cancelled: Option<Py<PyAny>>,
    ) -> PyResult<Object<'py>> {
        let edits =
            Vec::from_iter(edits.into_iter().map(|(old, new, all)| TextEdit::new(old, new).replace_all(all)));
        let host = Host::blocking(approver, is_cancelled);
        let hunks = self.owner.attempt(py, || host.attach_to(&self.tools).preview(file_path, &edits));
        host.finish()?;
        to_python(py, &hunks?)
    }

    fn fork(&self, py: Python<'_>) -> PyResult<Self> {
        Ok(Self { tools: self.owner.detach(py, || self.tools.fork())?, owner: self.owner })
    }

    fn agent(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        Ok(Self { tools: self.owner.detach(py, || self.tools.agent(name))?, owner: self.owner })
    }

    fn conversation(&self, py: Python<'_>, id: &str) -> PyResult<Self> {
        Ok(Self { tools: self.owner.detach(py, || self.tools.conversation(id))?, owner: self.owner })
    }

    fn for_any_conversation(&self) -> Self {
        Self { tools: self.tools.for_any_conversation(), owner: self.owner }
    }

    fn clear_ledger(&self, py: Python<'_>) -> PyResult<()> {
        self.owner.attempt(py, || self.tools.clear_ledger())
    }

    fn clear_dedup(&self, py: Python<'_>) -> PyResult<()> {
        self.owner.attempt(py, || self.tools.clear_dedup())
    }
}

#[pymethods]
impl Running {
    fn cancel(&self) {
        self.0.cancel();
    }
}
