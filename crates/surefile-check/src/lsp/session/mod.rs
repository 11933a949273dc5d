//! The conversation with one running server.
//!
//! The disk already has the new text when a change arrives here. So the server is first given the old text and asked
//! for its errors. Then it gets the new text, and the two sets of errors are compared.

mod changes;
mod incoming;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::ServerConfig;
use super::documents::{Document, Pull, ReplyHold, Warn};
use super::process::Process;
use super::supervisor::{Inbox, SessionEnd};
use super::wire::uri;

/// A server that leaves a request unanswered for this long has hung.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);
const TSSERVER_REQUEST: &str = "typescript.tsserverRequest";

pub(super) struct Session<'a> {
    config: &'a ServerConfig,
    process: Process,
    inbox: &'a mut Inbox,
    roots: Vec<PathBuf>,
    /// The source of request ids and document versions, so that neither ever repeats.
    counter: i64,
    /// The answer to `initialize` or `shutdown`, with the request's id.
    response: (i64, Option<Value>),
    capabilities: Value,
    mode: DiagnosticMode,
    /// The open documents, the least recently changed first.
    documents: Vec<Document>,
    /// Replies that are held until a given time.
    timed_holds: Vec<(Instant, ReplyHold)>,
    /// The tokens of the work that the server has reported as in progress.
    progress_tokens: HashSet<String>,
    /// Whether the server is still loading the project, so that its answers would be incomplete.
    is_loading: bool,
    /// When the server last reported a file's errors.
    last_answer: Option<Instant>,
    /// The number of changes since `last_answer`.
    unanswered_changes: usize,
    /// Whether the server is known to publish an empty list for a file without errors. Only then is waiting worthwhile.
    publishes_empty_lists: bool,
}

/// How errors are obtained from the server.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DiagnosticMode {
    Push,
    Pull,
    /// typescript-language-server publishes in parts, without a version, and not at all while a file has no errors.
    /// So requests are sent through it to the `tsserver` behind it.
    Tsserver,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        config: &'a ServerConfig,
        process: Process,
        inbox: &'a mut Inbox,
        roots: Vec<PathBuf>,
    ) -> Self {
        Self {
            config,
            process,
            inbox,
            roots,
            counter: 0,
            response: (0, None),
            capabilities: Value::Null,
            mode: DiagnosticMode::Push,
            documents: Vec::new(),
            timed_holds: Vec::new(),
            progress_tokens: HashSet::new(),
            is_loading: false,
            last_answer: None,
            unanswered_changes: 0,
            publishes_empty_lists: false,
        }
    }

    /// Processes tasks. Returns `Ok` when the roots change, which needs a new session. `warn` is set to the latest
    /// task's.
    pub(super) fn serve(&mut self, dir: &Path, warn: &mut Warn) -> Result<(), SessionEnd> {
        let outcome = self.initialize(dir).and_then(|()| {
            while self.wait(Duration::MAX, false, |session| !session.inbox.tasks.is_empty())?
                && let Some(task) = self.inbox.tasks.pop_front_if(|task| task.batch.roots == self.roots)
            {
                *warn = task.batch.warn.clone();
                self.process_task(task)?;
            }
            Ok(())
        });
        if matches!(outcome, Ok(()) | Err(SessionEnd::Stopped)) && self.capabilities.is_object() {
            let has_answered = self.call("shutdown", Value::Null, SHUTDOWN_TIMEOUT).is_ok();
            self.notify("exit", Value::Null);
            // The wait fails as soon as the server closes its output.
            let has_exited = self.wait(SHUTDOWN_TIMEOUT, false, |_| false).is_err();
            tracing::debug!(
                server = self.config.name(),
                has_answered,
                has_exited,
                "shut a language server down"
            );
        }
        outcome
    }

    pub(super) fn has_answered(&self) -> bool {
        self.last_answer.is_some()
    }

    pub(super) fn exit_message(&self) -> Option<String> {
        self.process.exit_message()
    }

    fn initialize(&mut self, dir: &Path) -> Result<(), SessionEnd> {
        let params = json!({
            "processId": std::process::id(),
            "clientInfo": {"name": "surefile", "version": env!("CARGO_PKG_VERSION")},
            "rootUri": uri(dir),
            "workspaceFolders": self.folders(),
            "initializationOptions": self.config.options(),
            "capabilities": {
                "textDocument": {
                    "synchronization": {"didSave": true},
                    "publishDiagnostics": {"versionSupport": true},
                    "diagnostic": {},
                },
                "workspace": {
                    "fileOperations": {"didCreate": true, "didRename": true, "didDelete": true},
                    "diagnostics": {"refreshSupport": true},
                },
                "window": {"workDoneProgress": true},
                "experimental": {"serverStatusNotification": true},
            },
        });
        let mut response = self.call("initialize", params, REQUEST_TIMEOUT)?;
        if let Some(message) = response["error"]["message"].as_str() {
            return Err(SessionEnd::Refused(message.into()));
        }
        self.is_loading |= response["result"]["serverInfo"]["name"] == "rust-analyzer";
        self.capabilities = response.pointer_mut("/result/capabilities").map_or(json!({}), Value::take);
        let commands = self.capabilities["executeCommandProvider"]["commands"].as_array();
        self.mode = match &self.capabilities["diagnosticProvider"] {
            Value::Object(_) | Value::Bool(true) => DiagnosticMode::Pull,
            _ if commands.is_some_and(|commands| commands.contains(&TSSERVER_REQUEST.into())) => {
                DiagnosticMode::Tsserver
            }
            _ => DiagnosticMode::Push,
        };
        self.notify("initialized", json!({}));
        Ok(())
    }

    fn folders(&self) -> Value {
        let name = |root: &Path| root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.roots.iter().map(|root| json!({"uri": uri(root), "name": name(root)})).collect()
    }

    /// Handles messages until `is_done`, and returns false if `timeout` passes first.
    fn wait(
        &mut self,
        timeout: Duration,
        is_behind: bool,
        is_done: impl Fn(&Self) -> bool,
    ) -> Result<bool, SessionEnd> {
        let start = Instant::now();
        while !is_done(self) {
            let now = Instant::now();
            let Some(left) = timeout.checked_sub(now - start) else { return Ok(false) };
            self.timed_holds.retain(|(until, _)| *until > now);
            let next_retry = self.retry_pulls(now);
            let asked =
                self.documents.iter().filter_map(|document| Some(document.pull.as_ref()?.since)).min();
            if self.process.has_stopped_reading() || asked.is_some_and(|since| now - since > REQUEST_TIMEOUT)
            {
                return Err(SessionEnd::Hung);
            }
            let alarms = self
                .timed_holds
                .iter()
                .map(|(until, _)| *until)
                .chain(asked.map(|since| since + REQUEST_TIMEOUT));
            let pause = alarms.chain(next_retry).map(|alarm| alarm - now).fold(left, Duration::min);
            if let Some(message) = self.inbox.receive(pause, asked.or(is_behind.then_some(start)))? {
                self.handle(message);
            }
        }
        Ok(true)
    }

    fn call(&mut self, method: &str, params: Value, timeout: Duration) -> Result<Value, SessionEnd> {
        self.response = (self.request(method, params), None);
        self.wait(timeout, true, |session| session.response.1.is_some())?;
        self.response.1.take().ok_or(SessionEnd::Hung)
    }

    /// Requests a document's errors, if the server supports that. The answer to an earlier request will be ignored.
    fn pull_errors(&mut self, index: usize) {
        let uri = uri(&self.documents[index].path);
        let ids = match self.mode {
            DiagnosticMode::Push => return,
            DiagnosticMode::Pull => {
                let mut params = json!({"textDocument": {"uri": uri}});
                if let Some(identifier) = self.capabilities["diagnosticProvider"].get("identifier") {
                    params["identifier"] = identifier.clone();
                }
                vec![self.request("textDocument/diagnostic", params)]
            }
            DiagnosticMode::Tsserver => {
                Vec::from(["syntacticDiagnosticsSync", "semanticDiagnosticsSync"].map(|command| {
                    let params = json!({"command": TSSERVER_REQUEST, "arguments": [command, {"file": uri}]});
                    self.request("workspace/executeCommand", params)
                }))
            }
        };
        let pull = &mut self.documents[index].pull;
        let since = pull.as_ref().map_or_else(Instant::now, |earlier| earlier.since);
        let retries = pull.as_ref().map_or(0, |earlier| earlier.retries);
        *pull = Some(Pull { ids, errors: Vec::new(), since, retries, retry_at: None });
    }

    /// Repeats the requests that are due, and returns when the next one is.
    fn retry_pulls(&mut self, now: Instant) -> Option<Instant> {
        let retry_at = |document: &Document| document.pull.as_ref()?.retry_at;
        for index in 0..self.documents.len() {
            if retry_at(&self.documents[index]).is_some_and(|at| at <= now) {
                self.pull_errors(index);
            }
        }
        self.documents.iter().filter_map(retry_at).min()
    }

    fn next_number(&mut self) -> i64 {
        self.counter += 1;
        self.counter
    }

    fn request(&mut self, method: &str, params: Value) -> i64 {
        let id = self.next_number();
        self.send(json!({"id": id, "method": method}), params);
        id
    }

    fn notify(&self, method: &str, params: Value) {
        self.send(json!({"method": method}), params);
    }

    fn send(&self, mut message: Value, params: Value) {
        if !params.is_null() {
            message["params"] = params;
        }
        self.process.send(message);
    }
}
