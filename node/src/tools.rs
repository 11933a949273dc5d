//! One agent's tools. Each call runs on a thread of the engine, and reports to a callback.

use std::pin::Pin;
use std::sync::{Arc, LazyLock, Mutex};
use std::task::{Context, Wake, Waker};

use napi::Result;
use napi_derive::napi;
use serde_json::Value;
use surefile::host::{Tool, parse_json};
use surefile::{AsyncFileTools, CancelToken, FileTools};
use tokio::runtime::{Builder, Runtime};

use crate::arguments;
use crate::host::{self, Callback, misuse};

/// Only its pool of blocking threads is used. Node's own pool has four threads, which a few open questions would fill.
pub(crate) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().build().expect("a runtime without drivers needs nothing"));

#[napi]
pub(crate) struct Tools(pub(crate) FileTools);

/// Stops a call.
#[napi]
pub(crate) struct Running(CancelToken);

#[napi]
impl Running {
    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

#[napi]
impl Tools {
    /// Starts a tool as a model called it.
    #[napi]
    pub fn call(&self, tool: String, json: String, has_approver: bool, callback: Callback) -> Running {
        // The engine words the refusal for a text that is no JSON object.
        let arguments = parse_json(json.as_bytes()).unwrap_or(Value::String(json));
        self.start(has_approver, callback, |tools| tools.call(&tool, arguments))
    }

    /// Starts a native tool for a typed method.
    #[napi]
    pub fn execute(
        &self,
        tool: String,
        json: String,
        has_approver: bool,
        callback: Callback,
    ) -> Result<Running> {
        let tool = Tool::named(&tool).ok_or_else(|| misuse("no such tool"))?;
        let object = parse_json(json.as_bytes()).map_err(|_| misuse("a string is not valid Unicode"))?;
        let request = tool.request(arguments::read(&tool.parameters(), object).map_err(misuse)?);
        Ok(match request {
            Ok(request) => self.start(has_approver, callback, |tools| tools.execute(request)),
            Err(refusal) => {
                self.start(has_approver, callback, |_| async { surefile::Reply::Refusal(refusal) })
            }
        })
    }

    /// Starts a preview of edits, which are pairs of old and new text with `replace_all`.
    #[napi]
    pub fn preview(
        &self,
        path: String,
        json: String,
        has_approver: bool,
        callback: Callback,
    ) -> Result<Running> {
        let edits: Vec<(String, String, bool)> = serde_json::from_str(&json).map_err(misuse)?;
        let edit = |(old, new, is_all)| surefile::TextEdit::new(old, new).replace_all(is_all);
        let edits = Vec::from_iter(edits.into_iter().map(edit));
        let (tools, callback, running) = self.prepare(has_approver, callback);
        RUNTIME.spawn_blocking(move || host::tell(&callback, &tools.preview(path, &edits)));
        Ok(running)
    }

    #[napi]
    pub fn fork(&self) -> Self {
        Self(self.0.fork())
    }

    #[napi]
    pub fn agent(&self, name: String) -> Self {
        Self(self.0.agent(&name))
    }

    #[napi]
    pub fn conversation(&self, id: String) -> Self {
        Self(self.0.conversation(&id))
    }

    /// Forgets what was read, or only which reads would be repeats.
    #[napi]
    pub fn clear(&self, is_only_dedup: bool, callback: Callback) {
        let tools = self.0.clone();
        RUNTIME.spawn_blocking(move || {
            host::tell(&callback, &if is_only_dedup { tools.clear_dedup() } else { tools.clear_ledger() });
        });
    }

    fn prepare(&self, has_approver: bool, callback: Callback) -> (FileTools, Arc<Callback>, Running) {
        let token = CancelToken::new();
        let callback = Arc::new(callback);
        let mut tools = self.0.with_cancel(token.clone());
        if has_approver {
            tools = tools.with_approver(host::approver(callback.clone()));
        }
        (tools, callback, Running(token))
    }

    fn start<F>(
        &self,
        has_approver: bool,
        callback: Callback,
        call: impl FnOnce(&AsyncFileTools) -> F,
    ) -> Running
    where
        F: Future<Output = surefile::Reply> + Send + 'static,
    {
        let (tools, callback, running) = self.prepare(has_approver, callback);
        let _in_runtime = RUNTIME.enter();
        let reply = call(&AsyncFileTools::new(tools));
        let task = async move { host::tell(&callback, &reply.await) };
        Arc::new(InlineTask(Mutex::new(Some(Box::pin(task))))).wake();
        running
    }
}

/// A future that is polled by whichever thread wakes it. The thread that made a reply thus hands it straight to
/// JavaScript, with no executor's thread in between.
struct InlineTask(Mutex<Option<Pin<Box<dyn Future<Output = ()> + Send>>>>);

impl Wake for InlineTask {
    fn wake(self: Arc<Self>) {
        let waker = Waker::from(self.clone());
        let Ok(mut slot) = self.0.lock() else { return };
        slot.take_if(|task| task.as_mut().poll(&mut Context::from_waker(&waker)).is_ready());
    }
}
