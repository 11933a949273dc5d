//! What surrounds one call: the GIL, panics, Ctrl-C, and the host's approver.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use surefile::{Answer, Approver, CancelToken, FileTools, Question, Refusal};

use crate::objects::to_python;
use crate::{lock_anyway, replies, threads};

/// Taking the GIL can cost 5 ms, so a call asks Python no more often than this whether to stop.
const POLL: Duration = Duration::from_millis(50);

const PANICKED: &str = "error[io]: surefile failed inside this call, which is a bug in surefile. \
    Read the file to see how it stands, and tell the user.";

/// The process that made a workspace. A forked one has none of its threads, and must not use its database.
#[derive(Clone, Copy)]
pub(crate) struct Owner(u32);

/// The Python side of one call. The first exception in it stops the call, which then raises that.
pub(crate) struct Host {
    /// The thread that waits for the call, if one does.
    caller: Option<ThreadId>,
    approver: Option<Py<PyAny>>,
    is_cancelled: Option<Py<PyAny>>,
    next_signal_poll: Mutex<Instant>,
    next_cancel_poll: Mutex<Instant>,
    error: Mutex<Option<PyErr>>,
    pub(crate) stop: CancelToken,
}

impl Owner {
    pub(crate) fn this_process() -> Self {
        Self(std::process::id())
    }

    pub(crate) fn check(self) -> PyResult<()> {
        let message = "this Workspace was made before the process forked; make one in each process";
        if self.0 == std::process::id() { Ok(()) } else { Err(PyRuntimeError::new_err(message)) }
    }

    /// Does the work without the GIL. PyO3 would raise a panic past every `except Exception`.
    pub(crate) fn detach<T: Send>(self, py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
        self.check()?;
        py.detach(|| catch_unwind(AssertUnwindSafe(work))).map_err(|_| replies::raised(py, "io", PANICKED))
    }

    /// The same, and a refusal is raised.
    pub(crate) fn attempt<T: Send>(
        self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T, Refusal> + Send,
    ) -> PyResult<T> {
        self.detach(py, work)?.map_err(|refusal| replies::raised(py, refusal.code().as_str(), refusal.text()))
    }
}

impl Host {
    pub(crate) fn blocking(approver: Option<Py<PyAny>>, is_cancelled: Option<Py<PyAny>>) -> Arc<Self> {
        Self::new(Some(thread::current().id()), approver, is_cancelled)
    }

    pub(crate) fn in_background(approver: Option<Py<PyAny>>, is_cancelled: Option<Py<PyAny>>) -> Arc<Self> {
        Self::new(None, approver, is_cancelled)
    }

    pub(crate) fn attach_to(self: &Arc<Self>, tools: &FileTools) -> FileTools {
        let host = self.clone();
        let tools = tools.with_cancel(CancelToken::when(move || host.should_stop()));
        self.approver().map(|approver| tools.with_approver(approver)).unwrap_or(tools)
    }

    pub(crate) fn approver(self: &Arc<Self>) -> Option<impl Approver + use<>> {
        let host = self.clone();
        self.approver.is_some().then_some(move |question: &Question| host.ask(question))
    }

    pub(crate) fn finish(&self) -> PyResult<()> {
        lock_anyway(&self.error).take().map_or(Ok(()), Err)
    }

    fn new(
        caller: Option<ThreadId>,
        approver: Option<Py<PyAny>>,
        is_cancelled: Option<Py<PyAny>>,
    ) -> Arc<Self> {
        let now = Instant::now();
        Arc::new(Self {
            caller,
            approver,
            is_cancelled,
            next_signal_poll: Mutex::new(now + POLL),
            next_cancel_poll: Mutex::new(now),
            error: Mutex::default(),
            stop: CancelToken::new(),
        })
    }

    fn should_stop(&self) -> bool {
        if self.is_on_caller() && is_due(&self.next_signal_poll) {
            self.in_python(|py| py.check_signals());
        }
        if let Some(is_cancelled) = &self.is_cancelled
            && is_due(&self.next_cancel_poll)
            && self.in_python(|py| is_cancelled.call0(py)?.is_truthy(py)) == Some(true)
        {
            self.stop.cancel();
        }
        self.stop.is_cancelled()
    }

    fn ask(&self, question: &Question) -> Answer {
        let answer = self.approver.as_ref().and_then(|approver| {
            self.in_python(|py| approver.call1(py, (to_python(py, question)?,))?.extract(py))
        });
        // A cancellation that came just before the answer must not be missed.
        *lock_anyway(&self.next_cancel_poll) = Instant::now();
        match answer {
            Some::<(String, Option<String>)>((word, _)) if word == "once" => Answer::Once,
            Some((word, _)) if word == "always" => Answer::Always,
            Some((word, _)) if word == "dismissed" => Answer::Dismissed,
            other => Answer::No(other.and_then(|(_, reason)| reason)),
        }
    }

    /// `None` means that the call is stopped.
    fn in_python<T>(&self, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
        let result = if self.is_on_caller() { Python::try_attach(work) } else { threads::call_back(work) };
        match result {
            Some(Ok(value)) => return Some(value),
            Some(Err(error)) => _ = lock_anyway(&self.error).get_or_insert(error),
            None => {}
        }
        self.stop.cancel();
        None
    }

    fn is_on_caller(&self) -> bool {
        self.caller == Some(thread::current().id())
    }
}

fn is_due(next: &Mutex<Instant>) -> bool {
    let (mut next, now) = (lock_anyway(next), Instant::now());
    let is_due = now >= *next;
    if is_due {
        *next = now + POLL;
    }
    is_due
}
