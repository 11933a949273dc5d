//! The three ways to make a call.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use surefile::{FileTools, Mode, Settings, Workspace};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Face {
    Library,
    CommandLine,
    Mcp,
}

pub(crate) enum Driver {
    Library(FileTools),
    CommandLine { root: PathBuf, settings: Vec<String> },
    Mcp { server: Child, answers: BufReader<ChildStdout> },
}

impl Driver {
    pub(crate) fn start(face: Face, root: &Path, settings: &[String]) -> Self {
        match face {
            Face::Library => {
                let pairs = settings.iter().map(|setting| setting.split_once('=').unwrap());
                let settings = pairs.fold(Settings::new().with_mode(Mode::Allow), |all, (key, value)| {
                    all.set(key, value).unwrap()
                });
                Self::Library(
                    Workspace::builder([root])
                        .settings(settings)
                        .state_dir(state_dir(root))
                        .build()
                        .unwrap()
                        .tools(),
                )
            }
            Face::CommandLine => Self::CommandLine { root: root.into(), settings: settings.into() },
            Face::Mcp => {
                let mut server = surefile(root, settings).arg("serve").arg(root).spawn().unwrap();
                let answers = BufReader::new(server.stdout.take().unwrap());
                let mut driver = Self::Mcp { server, answers };
                let client = json!({"name": "scenarios", "version": "1"});
                driver.request(
                    "initialize",
                    json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
                );
                driver
            }
        }
    }

    /// Whether the call was refused, and its text.
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> (bool, String) {
        match self {
            Self::Library(tools) => {
                let reply = tools.call(tool, arguments);
                (reply.is_error(), reply.text().into())
            }
            Self::CommandLine { root, settings } => {
                let mut child =
                    surefile(root, settings).args(["call", tool]).stderr(Stdio::piped()).spawn().unwrap();
                write!(child.stdin.take().unwrap(), "{}", arguments.to_string().as_str()).unwrap();
                let output = child.wait_with_output().unwrap();
                let is_refused = output.status.code() == Some(1);
                assert!(is_refused || output.status.success(), "{output:?}");
                let text = String::from_utf8(if is_refused { output.stderr } else { output.stdout }).unwrap();
                (is_refused, text.strip_suffix('\n').unwrap().into())
            }
            Self::Mcp { .. } => {
                let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
                (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().into())
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let Self::Mcp { server, answers } = self else { unreachable!() };
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
        let mut line = String::new();
        answers.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Self::Mcp { server, .. } = self {
            drop(server.stdin.take());
            server.wait().unwrap();
        }
    }
}

/// Beside the root.
pub(crate) fn state_dir(root: &Path) -> PathBuf {
    root.with_file_name("state")
}

fn surefile(root: &Path, settings: &[String]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_surefile"));
    command
        .current_dir(root)
        .env("SUREFILE_STATE_DIR", state_dir(root))
        .env("XDG_CONFIG_HOME", state_dir(root));
    command.env_remove("SUREFILE_AGENT").args(settings.iter().flat_map(|setting| ["--set", setting]));
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}
