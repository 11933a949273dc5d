//! The ways to make a call.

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
    Python,
    Node,
}

pub(crate) enum Driver {
    Library(FileTools),
    CommandLine {
        root: PathBuf,
        settings: Vec<String>,
    },
    Mcp(Server),
    /// A script that makes the calls through a package's typed methods.
    Package(Server),
}

/// A process that answers each line of JSON with another.
pub(crate) struct Server {
    process: Child,
    answers: BufReader<ChildStdout>,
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
                let mut server = Server::start(surefile(root, settings).arg("serve").arg(root));
                let client = json!({"name": "scenarios", "version": "1"});
                server.request(
                    "initialize",
                    json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
                );
                Self::Mcp(server)
            }
            Face::Python => {
                let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
                let mut python = Command::new(checkout.join("target/venv/bin/python"));
                python
                    .arg(checkout.join("python/tests/scenario_driver.py"))
                    .env("PYTHONPATH", checkout.join("python"));
                python.arg(root).arg(state_dir(root)).args(settings).env("XDG_CONFIG_HOME", state_dir(root));
                Self::Package(Server::start(&mut python))
            }
            Face::Node => {
                let mut node = Command::new("node");
                node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../node/test/scenario-driver.mjs"));
                node.arg(root).arg(state_dir(root)).args(settings).env("XDG_CONFIG_HOME", state_dir(root));
                Self::Package(Server::start(&mut node))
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
            Self::Mcp(server) => {
                let result = server.request("tools/call", json!({"name": tool, "arguments": arguments}));
                (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().into())
            }
            Self::Package(server) => {
                serde_json::from_value(server.exchange(json!([tool, arguments]))).unwrap()
            }
        }
    }
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.exchange(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))["result"].take()
    }

    fn exchange(&mut self, message: Value) -> Value {
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("no answer to {:.300}", message.to_string()))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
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
