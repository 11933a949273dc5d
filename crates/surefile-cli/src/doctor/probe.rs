//! Running a host's command: as a server, with a read and an edit, and as `surefile config`.

#![allow(
    clippy::disallowed_methods,
    reason = "the scratch file must be made and checked from outside the server"
)]

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde_json::{Value, json};

use crate::install::{Launch, Outcome, real_path};

/// The longest wait for one line of a program's output.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
const SCRATCH_FILE: &str = "surefile-doctor";

/// A program, and the conditions in which a host starts it.
pub(super) struct Program {
    pub(super) words: Vec<String>,
    pub(super) dir: PathBuf,
    pub(super) variables: Vec<(String, String)>,
}

/// How a read and an edit went.
pub(super) enum Trial {
    /// Holds the size of the read's reply. The file is larger than any host's limit, so this shows the budget.
    Works { reply_bytes: usize },
    /// The user's own rules cover the scratch file. Holds the refusal.
    Forbidden(String),
}

/// A running program. It is ended when this is dropped.
struct Running {
    child: Child,
    lines: Receiver<String>,
    errors: std::fs::File,
}

impl Program {
    /// What `surefile config --json` says with these flags.
    pub(super) fn settings(&self, flags: &[String]) -> Outcome<Value> {
        let mut running = self.start(&[&["config".into(), "--json".into()], flags].concat())?;
        running.receive(|_| true)
    }

    /// Starts the server with the entry's arguments and a scratch folder, and has it read and edit a file there.
    pub(super) fn try_server(&self, launch: &Launch, client_name: &str) -> Outcome<Trial> {
        let no_scratch = |error: io::Error| format!("cannot use a scratch folder: {error}");
        let scratch = tempfile::Builder::new().prefix("surefile-").tempdir().map_err(no_scratch)?;
        let dir = real_path(scratch.path());
        let file = dir.join(SCRATCH_FILE);
        let filler = "a line of plain words, which is here to fill the reply\r\n".repeat(1_900);
        std::fs::write(&file, format!("before\r\n{filler}")).map_err(no_scratch)?;

        // The entry may serve other tools, or ask before each change. Neither is a fault.
        let allow = format!("allow=FileWrite({SCRATCH_FILE})");
        let more =
            ["--root", &dir.to_string_lossy(), "--tools", "read,edit", "--set", &allow].map(String::from);
        let mut launch = launch.clone();
        launch.push_flags(more);
        let mut server = self.start(&launch.arguments)?;
        let client = json!({"name": client_name, "version": "0"});
        server.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        )?;
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));

        let path = file.to_string_lossy();
        let edit = json!({"file_path": path, "old_string": "before", "new_string": "after"});
        let mut reply_bytes = 0;
        for (tool, arguments) in [("read", json!({"file_path": path})), ("edit", edit)] {
            let result = server.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
            let text = result["content"][0]["text"].as_str().unwrap_or_default();
            if text.starts_with("error[denied]") || text.starts_with("error[needs_approval]") {
                return Ok(Trial::Forbidden(text.into()));
            }
            if result["isError"] == true {
                return Err(format!("its `{tool}` was refused: {text}"));
            }
            reply_bytes = reply_bytes.max(text.len());
        }
        if std::fs::read(&file).map_err(no_scratch)? != format!("after\r\n{filler}").as_bytes() {
            return Err("its edit did not leave the right bytes in the file".into());
        }
        Ok(Trial::Works { reply_bytes })
    }

    fn start(&self, arguments: &[String]) -> Outcome<Running> {
        let failed = |error: io::Error| format!("cannot start {}: {error}", self.words[0]);
        let errors = tempfile::tempfile().map_err(|error| format!("cannot use a scratch file: {error}"))?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).args(arguments).current_dir(&self.dir);
        // Some hosts strip these, and a host that is started from the desktop never had them.
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("XDG_") || name.starts_with("SUREFILE_")) {
                command.env_remove(name);
            }
        }
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone().map_err(failed)?);
        let mut child = command.spawn().map_err(failed)?;

        let (sender, lines) = mpsc::sync_channel(1);
        if let Some(stdout) = child.stdout.take() {
            // The limit ends a program that prints without end.
            let mut output = BufReader::new(stdout.take(16 << 20)).lines().map_while(Result::ok);
            std::thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        }
        Ok(Running { child, lines, errors })
    }
}

impl Running {
    fn request(&mut self, method: &str, params: Value) -> Outcome<Value> {
        self.send(&json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
        let mut answer = self.receive(|message| message["id"] == method)?;
        match answer["error"]["message"].as_str() {
            Some(message) => Err(format!("it refused `{method}`: {message}")),
            None => Ok(answer["result"].take()),
        }
    }

    /// If the program has ended, the next `receive` tells why.
    fn send(&mut self, message: &Value) {
        if let Some(stdin) = &mut self.child.stdin
            && let Err(error) = stdin.write_all(format!("{message}\n").as_bytes())
        {
            tracing::debug!(%error, "could not write to the server");
        }
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Outcome<Value> {
        loop {
            let line = match self.lines.recv_timeout(ANSWER_TIMEOUT) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => {
                    return Err(format!("it did not answer in {} seconds", ANSWER_TIMEOUT.as_secs()));
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.last_words()),
            };
            let message =
                serde_json::from_str(&line).map_err(|_| format!("it printed {line:.200}, not JSON"))?;
            if is_wanted(&message) {
                return Ok(message);
            }
        }
    }

    fn last_words(&mut self) -> String {
        let mut said = Vec::new();
        if let Err(error) =
            self.errors.rewind().and_then(|()| (&self.errors).take(2_000).read_to_end(&mut said))
        {
            tracing::warn!(%error, "could not read the server's standard error");
        }
        match String::from_utf8_lossy(&said).trim() {
            "" => "it ended without an answer".into(),
            said => format!("it ended with: {said}"),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        // A server exits when its input closes. Give it a moment to clean up.
        if self.lines.recv_timeout(Duration::from_secs(2)) == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
        {
            tracing::warn!("the server did not exit when its input ended");
        }
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            tracing::warn!(%error, "could not kill the server");
        }
    }
}
