//! Handling the requests, notifications and responses that a server sends.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{DiagnosticMode, Session};
use crate::lsp::diagnostics::{Diagnostic, errors_in, tsserver_errors_in};
use crate::lsp::wire;

/// After a server publishes for one file, more often follows within this time.
pub(super) const PUBLISH_GRACE: Duration = Duration::from_millis(60);
/// `ContentModified` and `ServerCancelled`.
const TRY_AGAIN: [i64; 2] = [-32801, -32802];
/// The pause before asking again doubles from the first of these to the second.
const MIN_RETRY_PAUSE: Duration = Duration::from_millis(10);
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(2);
const METHOD_NOT_FOUND: i64 = -32601;
const MAX_PROGRESS_TOKENS: usize = 1000;

impl Session<'_> {
    pub(super) fn handle(&mut self, message: Value) {
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => self.handle_request(method, id, &message["params"]),
            (Some(method), None) => self.handle_notification(method, &message["params"]),
            (None, Some(id)) if *id == self.response.0 => self.response.1 = Some(message),
            (None, id) => {
                id.and_then(Value::as_i64).into_iter().for_each(|id| self.handle_response(id, &message))
            }
        }
    }

    /// Some servers block on these requests, although the client did not declare support for them.
    fn handle_request(&mut self, method: &str, id: &Value, params: &Value) {
        let result = match method {
            "workspace/configuration" => {
                vec![Value::Null; params["items"].as_array().map_or(0, Vec::len)].into()
            }
            "workspace/workspaceFolders" => self.folders(),
            "workspace/applyEdit" => json!({"applied": false}),
            "client/registerCapability"
            | "client/unregisterCapability"
            | "window/showMessageRequest"
            | "window/workDoneProgress/create" => Value::Null,
            // A server that declined an earlier request sends this when it is ready.
            "workspace/diagnostic/refresh" => {
                for index in 0..self.documents.len() {
                    if self.documents[index].errors.is_none() && self.documents[index].pull.is_none() {
                        self.pull_errors(index);
                    }
                }
                Value::Null
            }
            _ => {
                let error = json!({"code": METHOD_NOT_FOUND, "message": "not supported"});
                return self.process.send(json!({"id": id, "error": error}));
            }
        };
        self.process.send(json!({"id": id, "result": result}));
    }

    fn handle_notification(&mut self, method: &str, params: &Value) {
        match method {
            "textDocument/publishDiagnostics" if self.mode == DiagnosticMode::Push => {
                let Some(index) = wire::path(&params["uri"]).and_then(|path| self.index_of(&path)) else {
                    return;
                };
                let (document, errors) = (&mut self.documents[index], errors_in(&params["diagnostics"]));
                self.publishes_empty_lists |=
                    document.baseline.is_none() && params["diagnostics"] == json!([]);
                match params["version"].as_i64() {
                    Some(version) if version != document.version => {
                        document.record_earlier_errors(version, errors)
                    }
                    _ => {
                        let until = Instant::now() + PUBLISH_GRACE;
                        self.timed_holds.extend(document.holds.drain(..).map(|hold| (until, hold)));
                        self.record_errors(index, errors);
                    }
                }
            }
            "$/progress"
                if params["value"]["kind"] == "begin" && self.progress_tokens.len() < MAX_PROGRESS_TOKENS =>
            {
                self.progress_tokens.insert(params["token"].to_string());
            }
            "$/progress" if params["value"]["kind"] == "end" => {
                self.progress_tokens.remove(&params["token"].to_string());
            }
            "experimental/serverStatus" => self.is_loading = params["quiescent"] == false,
            _ => {}
        }
    }

    fn handle_response(&mut self, id: i64, response: &Value) {
        // Even an answer that is out of date shows that the server has not hung.
        if response.get("result").is_some() {
            let pulls = self.documents.iter_mut().filter_map(|document| document.pull.as_mut());
            pulls.for_each(|pull| pull.since = Instant::now());
        }
        let found = self.documents.iter_mut().enumerate().find_map(|(index, document)| {
            Some((index, document.pull.take_if(|pull| pull.ids.contains(&id))?))
        });
        let Some((index, mut pull)) = found else { return };
        pull.ids.retain(|&other| other != id);
        pull.errors.extend(match self.mode {
            DiagnosticMode::Tsserver => tsserver_errors_in(&response["result"]["body"]),
            _ => errors_in(&response["result"]["items"]),
        });
        let may_retry = response["error"]["data"]["retriggerRequest"] != false;
        match response["error"]["code"].as_i64() {
            Some(code) if TRY_AGAIN.contains(&code) && may_retry => {
                let pause = MIN_RETRY_PAUSE.saturating_mul(2_u32.saturating_pow(pull.retries));
                pull.retry_at = Some(Instant::now() + pause.min(MAX_RETRY_PAUSE));
                pull.retries += 1;
                pull.ids.clear();
                self.documents[index].pull = Some(pull);
            }
            // The request failed, so the last known errors stay.
            Some(_) => self.documents[index].holds.clear(),
            None if pull.ids.is_empty() => {
                self.record_errors(index, pull.errors);
                self.documents[index].holds.clear();
            }
            None => self.documents[index].pull = Some(pull),
        }
    }

    fn record_errors(&mut self, index: usize, errors: Vec<Diagnostic>) {
        (self.last_answer, self.unanswered_changes) = (Some(Instant::now()), 0);
        let (server, document) = (self.config.name(), &mut self.documents[index]);
        tracing::debug!(server, path = ?document.path, errors = errors.len(), "a language server reported");
        document.record_errors(errors, server);
    }
}
