//! Sending a change to a server.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::incoming::PUBLISH_GRACE;
use super::{DiagnosticMode, REQUEST_TIMEOUT, Session};
use crate::lsp::config::language_id;
use crate::lsp::documents::{Document, ReplyHold, stamp};
use crate::lsp::supervisor::{SessionEnd, Task};
use crate::lsp::wire::uri;
use crate::lsp::{Batch, ChangeKind, FileChange};

/// The files changed last stay open, so that a change which breaks one of them is noticed.
const MAX_OPEN_DOCUMENTS: usize = 16;
/// How long to wait for the old text's errors from a server that may publish nothing if there are none.
const SHORT_WAIT: Duration = Duration::from_secs(1);
const LONG_WAIT: Duration = Duration::from_secs(15);
/// After this many changes without a report, replies wait only [`SILENT_SERVER_WAIT`] for the server.
const MAX_UNANSWERED: usize = 2;
const SILENT_SERVER_WAIT: Duration = Duration::from_millis(300);

impl Session<'_> {
    pub(super) fn process_task(&mut self, Task { batch, stamps }: Task) -> Result<(), SessionEnd> {
        let Batch { changes, warn, hold, .. } = batch;
        let hold: ReplyHold = Rc::<dyn Send>::from(hold);
        // If the server fails, the reply must wait for the warning about that.
        let failed = |session: &mut Self, end| {
            session.timed_holds.push((Instant::now(), hold.clone()));
            end
        };
        self.fetch_old_errors(&changes).map_err(|end| failed(self, end))?;

        for document in &mut self.documents {
            document.set_baseline(&warn, changes.iter().any(|change| change.path == document.path));
        }
        for (change, stamp) in changes.iter().zip(stamps) {
            self.apply(change);
            if let Some(index) = self.index_of(&change.path).filter(|_| change.texts.is_some()) {
                let document = &mut self.documents[index];
                document.stamp = stamp;
                document.set_empty_baseline(&warn);
            }
        }
        self.announce(&changes);
        self.await_new_errors(&changes, &hold);
        Ok(())
    }

    pub(super) fn index_of(&self, path: &Path) -> Option<usize> {
        self.documents.iter().position(|document| document.path == path)
    }

    fn fetch_old_errors(&mut self, changes: &[FileChange]) -> Result<(), SessionEnd> {
        self.close_stale(changes);
        let mut opened = Vec::new();
        for change in changes {
            let Some((old, _)) = change.texts.as_ref().filter(|_| change.kind == ChangeKind::Changed) else {
                continue;
            };
            if self.index_of(&change.path).is_none_or(|index| self.documents[index].text != *old) {
                let index = self.set_text(&change.path, old);
                self.documents[index].baseline = None;
                opened.push(&change.path);
            }
        }
        if self.mode == DiagnosticMode::Push {
            let is_known = |session: &Self| {
                let is_unknown =
                    |document: &Document| document.errors.is_none() && opened.contains(&&document.path);
                !session.documents.iter().any(is_unknown)
            };
            let is_pointless =
                |session: &Self| session.progress_tokens.is_empty() && !session.publishes_empty_lists;
            if self.unanswered_changes < MAX_UNANSWERED && !opened.is_empty() {
                self.wait(SHORT_WAIT, true, is_known)?;
                // Work that has just ended may be followed by its results.
                if !is_known(self) && !is_pointless(self) {
                    self.wait(LONG_WAIT, true, |session| is_known(session) || is_pointless(session))?;
                    self.wait(SHORT_WAIT, true, is_known)?;
                }
                self.wait(PUBLISH_GRACE, true, |_| false)?;
            }
            return Ok(());
        }
        self.wait(REQUEST_TIMEOUT, true, |session| !session.is_loading)?;
        self.is_loading = false;
        // Refresh the errors, since other programs may have changed files. After a move or a deletion, keep the known
        // ones: the server may have seen that on the disk already.
        let is_rearranged =
            changes.iter().any(|change| matches!(change.kind, ChangeKind::Moved(_) | ChangeKind::Deleted));
        for index in 0..self.documents.len() {
            let document = &mut self.documents[index];
            if !document.is_unanswered() && (document.errors.is_none() || !is_rearranged) {
                document.baseline = None;
                self.pull_errors(index);
            }
        }
        let is_pending = |document: &Document| document.baseline.is_none() && document.pull.is_some();
        self.wait(Duration::MAX, true, |session| !session.documents.iter().any(is_pending)).map(drop)
    }

    /// A server prefers an open document to the disk, so one that someone else has changed must be closed.
    fn close_stale(&mut self, changes: &[FileChange]) {
        let queued = self.inbox.tasks.iter().flat_map(|task| &task.batch.changes);
        let ours: Vec<_> = changes
            .iter()
            .chain(queued)
            .flat_map(|change| [change.source(), &change.path])
            .map(Path::to_owned)
            .collect();
        let surplus = self.documents.len().saturating_sub(MAX_OPEN_DOCUMENTS);
        for index in (0..self.documents.len()).rev() {
            let document = &self.documents[index];
            if ours.iter().any(|path| document.path.starts_with(path)) {
                continue;
            }
            let now = stamp(&document.path);
            if now != document.stamp {
                let path = self.close(index).path;
                self.notify_watchers(vec![file_event(
                    &path,
                    if now.is_some() { &ChangeKind::Changed } else { &ChangeKind::Deleted },
                )]);
            } else if index < surplus && document.pull.is_none() {
                self.close(index);
            }
        }
    }

    fn apply(&mut self, change: &FileChange) {
        if let Some((_, new)) = &change.texts {
            self.set_text(&change.path, new);
            let mut params = json!({"textDocument": {"uri": uri(&change.path)}});
            if self.capabilities["textDocumentSync"]["save"]["includeText"] == true {
                params["text"] = Value::from(&**new);
            }
            return self.notify("textDocument/didSave", params);
        }
        for index in (0..self.documents.len()).rev() {
            let Ok(within) = self.documents[index].path.strip_prefix(change.source()) else { continue };
            let path = change.path.components().chain(within.components()).collect::<std::path::PathBuf>();
            let old = self.close(index);
            if matches!(change.kind, ChangeKind::Moved(_))
                && self.config.handles(&path)
                && stamp(&path) == old.stamp
            {
                let index = self.set_text(&path, &old.text);
                (self.documents[index].stamp, self.documents[index].baseline) = (old.stamp, old.baseline);
            }
        }
    }

    fn announce(&self, changes: &[FileChange]) {
        let mut events = Vec::new();
        for change in changes {
            let (new, old) = (uri(&change.path), uri(change.source()));
            if change.path != change.source() {
                events.push(file_event(change.source(), &ChangeKind::Deleted));
            }
            events.push(file_event(&change.path, &change.kind));
            let (operation, file) = match change.kind {
                ChangeKind::Changed => continue,
                ChangeKind::Created => ("didCreate", json!({"uri": new})),
                ChangeKind::Deleted => ("didDelete", json!({"uri": new})),
                ChangeKind::Moved(_) => ("didRename", json!({"oldUri": old, "newUri": new})),
            };
            if self.capabilities["workspace"]["fileOperations"][operation].is_object() {
                self.notify(&format!("workspace/{operation}Files"), json!({"files": [file]}));
            }
        }
        self.notify_watchers(events);
    }

    fn await_new_errors(&mut self, changes: &[FileChange], hold: &ReplyHold) {
        if self.mode != DiagnosticMode::Push {
            for index in (0..self.documents.len()).rev() {
                self.documents[index].holds.push(hold.clone());
                self.pull_errors(index);
            }
            return;
        }
        let is_worth_waiting = self.unanswered_changes < MAX_UNANSWERED;
        let is_changed = |document: &&mut Document| {
            document.errors.is_none() && changes.iter().any(|change| document.path.starts_with(&change.path))
        };
        let mut awaited: Vec<_> = self.documents.iter_mut().filter(is_changed).collect();
        self.unanswered_changes += usize::from(!awaited.is_empty());
        if is_worth_waiting && !awaited.is_empty() {
            awaited.iter_mut().for_each(|document| document.holds.push(hold.clone()));
        } else if !self.documents.is_empty() {
            self.timed_holds.push((Instant::now() + SILENT_SERVER_WAIT, hold.clone()));
        }
    }

    /// Opens or changes a document, and makes it the most recent. Returns its index.
    fn set_text(&mut self, path: &Path, text: &Arc<str>) -> usize {
        let (uri, version) = (uri(path), self.next_number());
        let document = match self.index_of(path) {
            Some(index) => {
                let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": &**text}]});
                self.notify("textDocument/didChange", params);
                Document { text: text.clone(), version, errors: None, ..self.documents.remove(index) }
            }
            None => {
                let item =
                    json!({"uri": uri, "languageId": language_id(path), "version": version, "text": &**text});
                self.notify("textDocument/didOpen", json!({"textDocument": item}));
                Document::new(path.into(), text.clone(), version)
            }
        };
        self.documents.push(document);
        self.documents.len() - 1
    }

    fn close(&mut self, index: usize) -> Document {
        let document = self.documents.remove(index);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri(&document.path)}}));
        document
    }

    fn notify_watchers(&self, events: Vec<Value>) {
        self.notify("workspace/didChangeWatchedFiles", json!({"changes": events}));
    }
}

impl FileChange {
    /// Its path before the change.
    fn source(&self) -> &Path {
        if let ChangeKind::Moved(source) = &self.kind { source } else { &self.path }
    }
}

fn file_event(path: &Path, kind: &ChangeKind) -> Value {
    let number = match kind {
        ChangeKind::Created | ChangeKind::Moved(_) => 1,
        ChangeKind::Changed => 2,
        ChangeKind::Deleted => 3,
    };
    json!({"uri": uri(path), "type": number})
}
