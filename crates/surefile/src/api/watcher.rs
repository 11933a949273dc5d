//! Editor integration. An editor is told of every process's changes, and its unsaved files are not changed.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::workspace::Workspace;
use crate::access::path::Roots;
use crate::base::changed_file::Action;
use crate::base::refusal::Refusal;
use crate::base::serialize;
use crate::store::watch::{FeedLine, Name, Registration, remove_dead};

/// An editor's link to every process that uses the same state directory. See [`Workspace::watch`].
///
/// Its unsaved files are protected until it is dropped, or its process ends in any way.
#[derive(Debug)]
pub struct Watcher {
    workspace: Workspace,
    registration: Registration,
    unsaved: Vec<Name>,
}

/// What a change did to one file, as a [`Watcher`] hears of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct WatchedChange {
    /// The change's number in [`History`](crate::History), which its files share. `None` if it was not recorded.
    pub id: Option<u64>,
    /// The absolute path, with every link resolved.
    #[serde(serialize_with = "serialize::displayed_path")]
    pub path: PathBuf,
    /// What happened to it. A move from or to a path that the watcher may not see is a creation or a deletion.
    #[serde(rename = "kind")]
    pub action: Action,
    /// For a move, where it was.
    #[serde(serialize_with = "serialize::optional_displayed_path")]
    pub source: Option<PathBuf>,
    /// The name of the agent, which may be empty.
    pub agent: String,
    /// The tool that made it, or `rewind`.
    pub tool: String,
}

impl Workspace {
    /// Starts to collect the changes that any process makes under the roots from now on.
    pub fn watch(&self) -> Result<Watcher, Refusal> {
        remove_dead(&self.0.state);
        Ok(Watcher {
            registration: Registration::new(&self.0.state, &[])?,
            workspace: self.clone(),
            unsaved: Vec::new(),
        })
    }
}

impl Watcher {
    /// Replaces the list of files that have unsaved changes. Once this returns, any change to one of them is refused
    /// as `unsaved`, in every process. They need not exist or lie under the roots. Relative paths start at the first.
    pub fn set_unsaved(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Refusal> {
        let base = self.workspace.roots().into_iter().next().unwrap_or_default();
        let unsaved: Vec<_> = paths.into_iter().map(|path| Name(base.join(path))).collect();
        self.renew()?;
        self.registration.publish(&unsaved).map_err(|error| self.workspace.0.state.unusable(error))?;
        self.unsaved = unsaved;
        Ok(())
    }

    /// The changes since the last call, the earliest first. It does not wait, and is cheap enough to call many times
    /// a second. Files that a rule hides are left out.
    pub fn take_changes(&mut self) -> Result<Vec<WatchedChange>, Refusal> {
        self.renew()?;
        let events =
            self.registration.take_events().map_err(|error| self.workspace.0.state.unusable(error))?;
        let roots = self.workspace.0.roots();
        if !events.is_empty() {
            roots.refresh()?;
        }
        Ok(events.into_iter().filter_map(|event| as_visible(event, &roots)).collect())
    }

    /// How many changes history holds, under any root. Erasing and expiry are not announced, but they show here.
    pub fn history_count(&self) -> Result<u64, Refusal> {
        self.workspace.0.history.count()
    }

    fn renew(&mut self) -> Result<(), Refusal> {
        if !self.registration.is_intact().unwrap_or(false) {
            self.registration = Registration::new(&self.workspace.0.state, &self.unsaved)?;
        }
        Ok(())
    }
}

/// The event as far as the roots and rules let this watcher see it.
fn as_visible(
    FeedLine { id, path, source, action, agent, tool }: FeedLine,
    roots: &Roots,
) -> Option<WatchedChange> {
    let visible = |Name(path)| (roots.contains(&path) && !roots.hides(&path, false)).then_some(path);
    let (path, action, source) = match (visible(path), source.map(visible)) {
        (Some(path), Some(None)) => (path, Action::Create, None),
        (Some(path), source) => (path, action, source.flatten()),
        (None, source) => (source.flatten()?, Action::Delete, None),
    };
    Some(WatchedChange { id, path, action, source, agent, tool })
}
