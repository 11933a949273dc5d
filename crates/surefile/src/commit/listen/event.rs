//! The event that a listener gets for one file, and how events are built from a commit.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::Listeners;
use crate::base::changed_file::Action;
use crate::base::limits::LARGEST_KEPT;
use crate::base::serialize;
use crate::change::ChangeSet;
use crate::change::step::{FileChange, Step};
use crate::change::version::decode;

/// What happened to one file or directory. An undo comes as the edits, moves and so on that it made.
///
/// Texts are as an agent sees them: UTF-8, with LF. A move, a link, a binary file and a file over 8 MiB have none.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    action: Action,
    #[serde(serialize_with = "serialize::path")]
    path: PathBuf,
    #[serde(serialize_with = "serialize::optional_path")]
    source: Option<PathBuf>,
    is_directory: bool,
    #[serde(serialize_with = "serialize::shared_text")]
    pub(super) old_text: Option<Arc<str>>,
    #[serde(serialize_with = "serialize::shared_text")]
    pub(super) new_text: Option<Arc<str>>,
}

impl Event {
    /// What happened.
    pub fn action(&self) -> Action {
        self.action
    }

    /// The absolute path. For a move, the new one.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a move, where it was.
    pub fn source(&self) -> Option<&Path> {
        self.source.as_deref()
    }

    /// Whether it is a directory. The files in a moved directory get no events of their own.
    pub fn is_directory(&self) -> bool {
        self.is_directory
    }

    /// The text before the change.
    pub fn old_text(&self) -> Option<&str> {
        self.old_text.as_deref()
    }

    /// The text after the change.
    pub fn new_text(&self) -> Option<&str> {
        self.new_text.as_deref()
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.source().into_iter().chain([self.path()])
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &Arc<str>> {
        self.old_text.iter().chain(&self.new_text)
    }

    fn new(action: Action, path: &Path) -> Self {
        Self { action, path: path.into(), source: None, is_directory: false, old_text: None, new_text: None }
    }

    fn of_file(file: &FileChange) -> Self {
        let mut event = Self::new(file.action(), file.path());
        let before = file.before().filter(|before| before.bytes.len() as u64 <= LARGEST_KEPT);
        match file.plan() {
            Some(plan) => (event.old_text, event.new_text) = (plan.old_text(), plan.new_text()),
            None => {
                event.old_text = before.and_then(|before| decode(before.bytes)).map(Into::into);
                event.new_text = file.new_bytes(LARGEST_KEPT).as_deref().and_then(decode).map(Into::into);
            }
        }
        event
    }
}

impl Listeners {
    /// A file that no listener cares about gets no event, so that its text is not copied.
    pub(super) fn events_of(&self, changes: &ChangeSet, roots: &[PathBuf]) -> Vec<Event> {
        let mut events = Vec::new();
        for step in changes.steps() {
            let wanted = step.files().iter().filter(|file| self.any_cares_about(file.path(), roots));
            events.extend(wanted.map(Event::of_file));
            if let Step::Entry(entry) = step {
                let source = entry.source().map(Into::into);
                events.push(Event {
                    source,
                    is_directory: entry.is_dir(),
                    ..Event::new(entry.action(), &entry.path)
                });
            }
        }
        events
    }
}
