//! Starting a server, restarting it after a crash, and disabling it when it keeps failing.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::documents::{FileStamp, Warn, stamp};
use super::process::Process;
use super::session::Session;
use super::wire::ReadError;
use super::{Batch, ServerConfig};

const MAX_RESTARTS: usize = 3;
/// When a server is this far behind, replies no longer wait for it.
const MAX_LAG: Duration = Duration::from_secs(5);

pub(super) enum Input {
    Task(Task),
    /// A message, and the number of the process that sent it. Messages from an earlier process may still arrive.
    Message(usize, Result<Value, ReadError>),
    Stop,
}

pub(super) struct Task {
    pub(super) batch: Batch,
    /// The stamp of each changed file, taken right after the save.
    pub(super) stamps: Vec<FileStamp>,
}

/// Why a session ended.
pub(super) enum SessionEnd {
    Stopped,
    Crashed,
    Malformed,
    Hung,
    Refused(String),
}

pub(super) struct Inbox {
    receiver: Receiver<Input>,
    pub(super) tasks: VecDeque<Task>,
    process_number: usize,
}

pub(super) fn run(
    candidates: &[ServerConfig],
    receiver: Receiver<Input>,
    sender: &SyncSender<Input>,
    is_disabled: &AtomicBool,
) {
    let mut inbox = Inbox { receiver, tasks: VecDeque::new(), process_number: 0 };
    let mut restarts = 0;
    while let Some(task) = inbox.next_start() {
        let (roots, mut warn) = (task.batch.roots.clone(), task.batch.warn.clone());
        let first = &task.batch.changes[0].path;
        let Some(dir) = roots.iter().find(|root| first.starts_with(root)).cloned() else { continue };
        inbox.tasks.push_front(task);
        inbox.process_number += 1;
        let Some((config, process)) = launch(candidates, &dir, sender, inbox.process_number, &warn) else {
            break;
        };

        let mut session = Session::new(config, process, &mut inbox, roots);
        let Err(end) = session.serve(&dir, &mut warn) else { continue };
        let cause = match &end {
            SessionEnd::Stopped => return,
            SessionEnd::Crashed => {
                session.exit_message().map_or("ended".into(), |words| format!("ended ({words})"))
            }
            SessionEnd::Malformed => "sent something that is not LSP".into(),
            SessionEnd::Hung => "does not answer".into(),
            SessionEnd::Refused(message) => format!("refused to start ({message})"),
        };
        let name = config.name();
        // The cause is not logged, since a server's message may quote a file.
        tracing::warn!(server = name, restarts, "a language server failed");
        if !matches!(end, SessionEnd::Crashed) || !session.has_answered() && restarts == 0 {
            warn(&format!("the language server {name} is no longer used, as it {cause}"));
            is_disabled.store(true, Ordering::Relaxed);
            break;
        }
        if restarts == 0 {
            warn(&format!(
                "the language server {name} will be restarted, up to {MAX_RESTARTS} times, as it {cause}"
            ));
        }
        restarts += 1;
        if restarts > MAX_RESTARTS {
            break;
        }
    }
    is_disabled.store(true, Ordering::Relaxed);
}

impl Task {
    pub(super) fn new(batch: Batch) -> Self {
        Self { stamps: batch.changes.iter().map(|change| stamp(&change.path)).collect(), batch }
    }
}

impl Inbox {
    /// Waits for one input, and returns it if it is a message. `busy_since` is when the server fell behind, if it has.
    pub(super) fn receive(
        &mut self,
        timeout: Duration,
        busy_since: Option<Instant>,
    ) -> Result<Option<Value>, SessionEnd> {
        match self.receiver.recv_timeout(timeout) {
            Ok(Input::Stop) => return Err(SessionEnd::Stopped),
            Ok(Input::Task(mut task)) => {
                if busy_since.is_some_and(|since| since.elapsed() > MAX_LAG) {
                    task.batch.hold = Box::new(());
                }
                self.tasks.push_back(task);
            }
            Ok(Input::Message(number, message)) if number == self.process_number => {
                return message.map(Some).map_err(|end| {
                    if end == ReadError::Closed { SessionEnd::Crashed } else { SessionEnd::Malformed }
                });
            }
            Ok(Input::Message(..)) | Err(_) => {}
        }
        Ok(None)
    }

    /// Waits for the next task that changes a file's text. Only those are worth starting a server for.
    fn next_start(&mut self) -> Option<Task> {
        loop {
            match self.tasks.pop_front().map(Input::Task).or_else(|| self.receiver.recv().ok())? {
                Input::Task(task) if task.batch.changes.iter().any(|change| change.texts.is_some()) => {
                    return Some(task);
                }
                Input::Stop => return None,
                _ => {}
            }
        }
    }
}

fn launch<'a>(
    candidates: &'a [ServerConfig],
    dir: &std::path::Path,
    sender: &SyncSender<Input>,
    number: usize,
    warn: &Warn,
) -> Option<(&'a ServerConfig, Process)> {
    candidates.iter().find_map(|config| {
        let sender = sender.clone();
        let started =
            Process::start(config, dir, move |message| sender.send(Input::Message(number, message)).is_ok());
        let complain = |error: &std::io::Error| {
            tracing::debug!(program = config.program, %error, "a language server could not be started");
            if !config.is_optional || error.kind() != ErrorKind::NotFound {
                let name = &config.program;
                warn(&format!(
                    "the language server {name} could not be started: {error}; see the setting `lsp`"
                ));
            }
        };
        Some((config, started.inspect_err(complain).ok()?))
    })
}
