//! A language-server client that reports the errors that a change introduced.
//!
//! Each server has one thread that owns all its state (`supervisor`, `session`). Other threads
//! read and write its pipes (`process`), so a server can never block that thread.

mod config;
mod diagnostics;
mod documents;
mod group;
mod process;
mod session;
mod supervisor;
pub mod wire;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, OnceLock};

pub use config::ServerConfig;
use supervisor::{Input, Task};

/// A language server. It starts at the first change of a file's text, and stops when this is dropped.
pub struct LanguageServer {
    /// Alternative programs. The first one that is installed is used.
    candidates: Arc<[ServerConfig]>,
    is_disabled: Arc<AtomicBool>,
    inbox: OnceLock<Option<SyncSender<Input>>>,
}

/// One saved change.
pub struct Batch {
    /// What happened to each file, in order.
    pub changes: Vec<FileChange>,
    /// The workspace's roots.
    pub roots: Vec<PathBuf>,
    /// Receives warnings. It may be called long after the change.
    pub warn: Arc<dyn Fn(&str) + Send + Sync>,
    /// The change's reply waits until this is dropped, which happens once no more warnings are expected soon.
    pub hold: Box<dyn Send>,
}

/// What happened to a file or directory.
pub struct FileChange {
    /// Its absolute path. For a move, this is the destination.
    pub path: PathBuf,
    /// The kind of change.
    pub kind: ChangeKind,
    /// The text before and after, if both are known. For a new file the old text is empty.
    pub texts: Option<(Arc<str>, Arc<str>)>,
}

/// A kind of change.
#[derive(PartialEq, Eq)]
pub enum ChangeKind {
    /// It is new.
    Created,
    /// Its content changed.
    Changed,
    /// It is gone.
    Deleted,
    /// It was moved from this path.
    Moved(PathBuf),
}

impl LanguageServer {
    /// The server that a user has named.
    pub fn new(config: ServerConfig) -> Self {
        Self::first_of(vec![config])
    }

    /// The built-in list of servers. Those that are not installed are skipped without a warning.
    pub fn known(only_quick_starters: bool) -> Vec<Self> {
        config::known(only_quick_starters).map(Self::first_of).collect()
    }

    /// Whether changes to this file should be sent to the server.
    pub fn cares_about(&self, path: &Path) -> bool {
        !self.is_disabled.load(Ordering::Relaxed) && self.candidates[0].handles(path)
    }

    /// Queues a change for the server, and returns without waiting.
    pub fn tell(&self, batch: Batch) {
        // A move or a deletion is no reason to start the server, which will read the disk when it does start.
        if self.inbox.get().is_none() && batch.changes.iter().all(|change| change.texts.is_none()) {
            return;
        }
        let start = || {
            let (sender, inbox) = mpsc::sync_channel(64);
            let (own, candidates, is_disabled) =
                (sender.clone(), self.candidates.clone(), self.is_disabled.clone());
            let run = move || supervisor::run(&candidates, inbox, &own, &is_disabled);
            let failed =
                |error: &_| (batch.warn)(&format!("a language server could not be started: {error}"));
            process::thread(run).inspect_err(failed).ok().map(|()| sender)
        };
        if let Some(inbox) = self.inbox.get_or_init(start)
            && inbox.send(Input::Task(Task::new(batch))).is_err()
        {
            tracing::debug!(
                server = self.candidates[0].name(),
                "a change was not sent: the language server is disabled"
            );
        }
    }

    fn first_of(candidates: Vec<ServerConfig>) -> Self {
        Self { candidates: candidates.into(), is_disabled: Arc::default(), inbox: OnceLock::new() }
    }
}

impl Drop for LanguageServer {
    fn drop(&mut self) {
        if let Some(Some(inbox)) = self.inbox.get()
            && inbox.send(Input::Stop).is_err()
        {
            tracing::trace!(server = self.candidates[0].name(), "the language server had stopped already");
        }
    }
}
