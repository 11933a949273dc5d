//! History for a person: listing, showing and taking back what agents have changed.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::workspace::{Shared, Workspace};
use crate::access::Access;
use crate::access::approval::{Approval, Approver};
use crate::base::cancel::Cancel;
use crate::base::changed_file::ChangedFile;
use crate::base::content::PastChange;
use crate::base::refusal::Refusal;
use crate::change::entries::Actor;
use crate::change::net::Diff;
use crate::commit::Committer;
use crate::commit::undo::Undone;
use crate::reply::{Change, Replies, Reporter};
use crate::store::history::{Filter, Side};
use crate::store::ledger::Ledger;

/// A person's view of the changes that every agent has made under a workspace's roots.
///
/// `deny` rules apply here too. `ask` rules and `mode` apply only to agents.
#[derive(Clone)]
pub struct History {
    workspace: Workspace,
    approver: Option<Arc<dyn Approver>>,
}

impl Workspace {
    /// What every agent has changed under the roots, for a person to look at and take back.
    pub fn history(&self) -> History {
        History { workspace: self.clone(), approver: self.0.approver.clone() }
    }
}

impl History {
    /// Up to `most` changes, of one file or of all, the latest first.
    pub fn list(&self, path: Option<&Path>, most: usize) -> Result<Vec<PastChange>, Refusal> {
        let filter = Filter { with_partial: true, ..Filter::default() };
        self.run(|committer| committer.visible().past_changes(path, filter, most))
    }

    /// What a change did to each file. A very large change is [abridged](ChangedFile::is_abridged).
    pub fn show(&self, id: u64) -> Result<Vec<ChangedFile>, Refusal> {
        self.run(|committer| committer.visible().files(id))
    }

    /// All of a file's text just before a change, as `read` would decode it; empty if the change created it.
    ///
    /// History keeps only what differs, so this is worked back from the file as it is now, through later changes and
    /// moves. It is `stale` if another program has changed the file since.
    pub fn text_before(&self, id: u64, path: &Path) -> Result<String, Refusal> {
        self.run(|committer| committer.visible().text_around(id, path, Side::Before, committer.formats))
    }

    /// Like [`History::text_before`], but just after the change; empty if it deleted the file.
    pub fn text_after(&self, id: u64, path: &Path) -> Result<String, Refusal> {
        self.run(|committer| committer.visible().text_around(id, path, Side::After, committer.formats))
    }

    /// Takes back the latest change that still stands, of one file or of all.
    pub fn undo(&self, path: Option<&Path>) -> Result<Change, Refusal> {
        self.take_back(|committer| committer.undo(Actor::Person, path, None))
    }

    /// Takes back one change, and keeps what was done since. It is `stale` if later work touched the same lines.
    ///
    /// To undo an undo is to make its change again.
    pub fn undo_change(&self, id: u64) -> Result<Change, Refusal> {
        self.take_back(|committer| committer.undo(Actor::Person, None, Some(id)))
    }

    /// The net effect of this change and every later one, or of all of history.
    ///
    /// Changes that other programs made to other lines are not included.
    pub fn diff(&self, since: Option<u64>) -> Result<Diff, Refusal> {
        self.run(|committer| committer.diff(since))
    }

    /// One file's whole text on the two sides of [`History::diff`]: before the changes, and now.
    pub fn diff_texts(&self, since: Option<u64>, path: &Path) -> Result<(String, String), Refusal> {
        self.run(|committer| committer.diff_texts(since, path))
    }

    /// Takes back this change and every later one, as one change that can itself be undone. The workspace's
    /// approver, if it has one, is asked first.
    ///
    /// What other programs have done to other lines stays. If they changed the same lines, it is `stale`.
    pub fn rewind(&self, id: u64) -> Result<Change, Refusal> {
        self.rewind_except(id, &[])
    }

    /// Like [`History::rewind`], but leaves these files and directories as they are.
    pub fn rewind_except(&self, id: u64, skipped: &[PathBuf]) -> Result<Change, Refusal> {
        self.take_back(|committer| committer.rewind(id, skipped))
    }

    /// Like [`History::rewind`], but for one file of [`History::diff`]. It gets its old name, content and mode.
    pub fn rewind_file(&self, id: u64, path: &Path) -> Result<Change, Refusal> {
        self.take_back(|committer| committer.rewind_file(id, path))
    }

    /// The same history, whose rewinds ask this approver instead of the workspace's.
    #[must_use]
    pub fn with_approver(&self, approver: impl Approver + 'static) -> Self {
        Self { workspace: self.workspace.clone(), approver: Some(Arc::new(approver)) }
    }

    /// Erases the changes of one file or folder, or all under the roots, and says how many there were.
    ///
    /// Afterwards the state directory holds none of those files' content, under any name that they have had. That
    /// includes files which a `deny` rule hides.
    pub fn clear(&self, path: Option<&Path>) -> Result<usize, Refusal> {
        self.run(|committer| {
            let targets = match path {
                Some(path) => committer.access.roots.resolve_unchecked(path)?,
                None => committer.access.roots.paths(),
            };
            committer.erase(&targets)
        })
    }

    fn take_back(
        &self,
        work: impl FnOnce(&Committer<'_>) -> Result<Undone, Refusal>,
    ) -> Result<Change, Refusal> {
        self.run(|committer| {
            let undone = work(committer)?;
            let Committer { access, ledger, .. } = *committer;
            let pending = &*self.workspace.0;
            Ok(Reporter { replies: Replies { settings: access.settings, ledger, pending }, access }
                .undone(undone))
        })
    }

    fn run<T>(&self, work: impl FnOnce(&Committer<'_>) -> Result<T, Refusal>) -> Result<T, Refusal> {
        let workspace = &*self.workspace.0;
        let settings = &workspace.settings;
        let roots = workspace.roots();
        let cancel = &Cancel::default();
        // The read guard does not apply to a person, so a temporary ledger is enough.
        let ledger = &Ledger::in_memory(settings);
        let approval = Approval { approver: self.approver.as_deref(), grants: ledger, cancel };
        let Shared { marker_key, progress, .. } = workspace;
        let access = Access { roots: &roots, settings, marker_key, approval, cancel, progress };
        let committer = workspace.committer(access, ledger);
        roots
            .refresh()
            .and_then(|()| work(&committer))
            .map_err(|refusal| refusal.for_person().within(settings.budget()))
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}
