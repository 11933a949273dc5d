//! A server's process and its pipes.

use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::process::ChildStderr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde_json::Value;

use super::ServerConfig;
use super::group::{self, Group, KillHandle};
use super::wire::{self, ReadError};

/// A server that leaves this much of its input unread has hung.
const MAX_UNREAD_BYTES: usize = 128 << 20;
const STDERR_TAIL_BYTES: usize = 8 << 10;
const STDERR_TIMEOUT: Duration = Duration::from_millis(200);

/// Dropping it ends the server and its children.
pub(super) struct Process {
    kill_switch: KillSwitch,
    outbox: Sender<Vec<u8>>,
    unread: Arc<AtomicUsize>,
    /// Receives the last part of its standard error when that closes.
    log: Receiver<Vec<u8>>,
}

/// Lets any of the threads kill the server and its children.
#[derive(Clone)]
struct KillSwitch(Arc<Mutex<Option<KillHandle>>>);

impl Process {
    /// Starts the server. `deliver` is called with each message and finally with an error, until it returns false.
    pub(super) fn start(
        config: &ServerConfig,
        dir: &Path,
        deliver: impl Fn(Result<Value, ReadError>) -> bool + Send + 'static,
    ) -> io::Result<Self> {
        let Group { mut server, kill_handle, guard } = group::start(config, dir)?;
        tracing::debug!(server = config.name(), pid = server.id(), ?dir, "started a language server");
        let (Some(mut input), Some(output), Some(errors)) =
            (server.stdin.take(), server.stdout.take(), server.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let ((outbox, frames), (logger, log)) = (mpsc::channel(), mpsc::channel());
        let kill_switch = KillSwitch(Arc::new(Mutex::new(kill_handle)));
        let process = Self { kill_switch: kill_switch.clone(), outbox, unread: Arc::default(), log };

        // Kill a crashed server's children, since they would keep its pipes open.
        thread(move || {
            let status = server.wait();
            tracing::debug!(pid = server.id(), ?status, "a language server exited");
            kill_switch.trigger();
            if let Some(Err(error)) = guard.map(|mut guard| guard.wait()) {
                tracing::warn!(%error, "could not wait for a language server's guard process");
            }
        })?;
        let unread = process.unread.clone();
        thread(move || {
            while let Ok(frame) = frames.recv()
                && input.write_all(&frame).is_ok()
            {
                unread.fetch_sub(frame.len(), Ordering::Relaxed);
            }
        })?;
        thread(move || {
            let mut output = BufReader::new(output);
            loop {
                let message = wire::read(&mut output);
                let is_last = message.is_err();
                if !deliver(message) || is_last {
                    break;
                }
            }
        })?;
        thread(move || {
            if logger.send(tail_of(errors)).is_err() {
                tracing::trace!("a language server's standard error closed after its session");
            }
        })?;
        Ok(process)
    }

    pub(super) fn send(&self, message: Value) {
        let frame = wire::frame(message);
        self.unread.fetch_add(frame.len(), Ordering::Relaxed);
        if self.outbox.send(frame).is_err() {
            tracing::debug!("a message was not sent: the language server's input is closed");
        }
    }

    pub(super) fn has_stopped_reading(&self) -> bool {
        self.unread.load(Ordering::Relaxed) > MAX_UNREAD_BYTES
    }

    /// After the server has exited, the line of its standard error that most likely gives the cause.
    pub(super) fn exit_message(&self) -> Option<String> {
        let log = String::from_utf8_lossy(&self.log.recv_timeout(STDERR_TIMEOUT).ok()?).into_owned();
        let lines = || log.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_complaint = |line: &&str| ["error:", "Error:", "panic"].iter().any(|word| line.contains(word));
        lines().rfind(is_complaint).or_else(|| lines().next_back()).map(str::to_owned)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill_switch.trigger();
    }
}

impl KillSwitch {
    fn trigger(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

pub(super) fn thread(run: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name("surefile lsp".into()).spawn(run).map(drop)
}

fn tail_of(mut pipe: ChildStderr) -> Vec<u8> {
    let (mut tail, mut chunk) = (Vec::new(), [0; 4096]);
    while let Ok(len @ 1..) = pipe.read(&mut chunk) {
        tail.extend(&chunk[..len]);
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    tail
}
