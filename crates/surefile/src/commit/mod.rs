//! The only way from a [`ChangeSet`] to the disk.

mod documents;
mod ledger;
pub(crate) mod listen;
pub(crate) mod undo;

use std::path::Path;

use listen::Listeners;

use crate::access::Access;
use crate::access::approval::Question;
use crate::access::path::Roots;
use crate::base::changed_file::ChangedFile;
use crate::base::refusal::{Problem, Refusal, secret_warning};
use crate::change::confirm::require_confirmed;
use crate::change::step::{EntryKind, FileChange, Step};
use crate::change::{ChangeSet, Plan, Saved};
use crate::format::Formats;
use crate::store::history::{self, Author, Done, Record, StepKind};
use crate::store::ledger::Ledger;
use crate::store::state::StateDir;
use crate::store::watch;
use crate::txn::{self, Locks};

/// Commits the changes of one caller.
#[derive(Clone, Copy)]
pub(crate) struct Committer<'a> {
    pub(crate) access: Access<'a>,
    pub(crate) formats: Formats<'a>,
    pub(crate) ledger: &'a Ledger,
    pub(crate) state: &'a StateDir,
    pub(crate) history: &'a history::Store,
    pub(crate) listeners: &'a Listeners,
}

/// A change that was made.
#[derive(Default)]
pub(crate) struct Committed {
    /// The files that were edited or written.
    pub(crate) saved: Vec<Saved>,
    /// What was moved, deleted or restored.
    pub(crate) others: Vec<ChangedFile>,
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl Committer<'_> {
    /// Locks the files, so that a change can be planned from what they hold.
    pub(crate) fn lock(&self, paths: &[&Path]) -> Result<Locks, Refusal> {
        let mut notes = Vec::new();
        let locks = txn::lock(&self.txn_context(), paths, &mut notes);
        self.warn_in_next_reply(notes);
        locks
    }

    /// Makes the change, which history records under the name of `tool`.
    ///
    /// A refusal changes nothing. Trouble after the files are saved is a warning, or the agent would try again.
    pub(crate) fn commit(
        &self,
        tool: &str,
        mut changes: ChangeSet,
        locks: Locks,
    ) -> Result<Committed, Refusal> {
        let settings = self.access.settings;
        screen_for_secrets(self.access.roots, changes.plans_mut())?;
        // `undo` adds this doubt itself, and only for agents, since a person's undo cannot be confirmed by repeating
        // it.
        if changes.reverts().is_empty() {
            changes.doubt_open_documents(self.access.roots);
        }
        let confirmed = require_confirmed(&changes, self.ledger, settings)?;
        documents::describe(&mut changes, self.formats, self.access);

        let shown = Vec::from_iter(changes.steps().iter().flat_map(Step::shown));
        watch::require_saved(self.state, self.access.roots, &shown)?;
        // An undo is recorded even with history off, or the change that it reverted would still count as not undone.
        let is_recorded = !changes.is_empty() && (settings.history || !changes.reverts().is_empty());
        let locks = if self.must_ask(&changes) { self.approve(&changes, &shown, locks)? } else { locks };

        let announcement = self.listeners.prepare(&changes, self.access.roots, self.ledger);
        let mut id = None;
        // The save calls this while it waits for the disk.
        let mut before_change = || {
            if is_recorded {
                id = Some(self.begin_history(tool, changes.reverts(), &record_of(&changes, &shown))?);
            }
            Ok(())
        };
        let report = txn::apply(&self.txn_context(), &changes, &locks, &mut before_change)
            .inspect_err(|_| self.cancel_history(id))?;
        tracing::debug!(tool, id, steps = changes.steps().len(), files = shown.len(), "committed");
        let mut warnings = report.warnings;
        if let Some(id) = id
            && let Err(refusal) = self.history.confirm(id)
        {
            warnings.push(format!("this was saved, but history is in trouble. {refusal}"));
        }
        if let Some(confirmed) = confirmed {
            confirmed.use_up(self.ledger);
        }
        // Watchers are told while the files are locked, so that one file's changes arrive in order.
        if let Err(refusal) = watch::announce(self.state, id, &self.ledger.display_name(), tool, &shown) {
            warnings.push(format!("this was saved, but the user's editor was not told. {refusal}"));
        }

        let mut committed = Committed { notes: report.notes, warnings, ..Committed::default() };
        ledger::record(self.ledger, self.access, self.formats, changes, &mut committed);
        drop(locks);
        committed.warnings.extend(self.listeners.tell(announcement, self.access.cancel));
        Ok(committed)
    }

    /// Erases all that the state directory holds of these files and folders, under every name that they have had.
    /// Returns the number of changes that left history.
    ///
    /// The rules are not checked, since a file that is now denied is the most likely one to need erasing.
    pub(crate) fn erase(&self, targets: &[std::path::PathBuf]) -> Result<usize, Refusal> {
        let reach = self.history.reach(targets)?;
        let is_covered = |path: &Path| reach.covers(path);
        let mut notes = Vec::new();
        let erased = txn::erase_copies(&self.txn_context(), &is_covered, &mut notes);
        self.warn_in_next_reply(notes);
        erased?;
        crate::store::ledger::erase_text(self.state, &is_covered)?;
        // History goes last. It alone knows the other names, which a second try after a failure would need.
        self.history.erase(&reach.changes)?;
        Ok(reach.changes.len())
    }

    fn must_ask(&self, changes: &ChangeSet) -> bool {
        let has_reason = changes.approval().is_some()
            || self.access.settings.host.is_read_only
            || changes.asks_anyway() && self.access.approval.approver.is_some();
        has_reason && !changes.is_empty()
    }

    /// Asks a person, unless they have answered "always" before. The locks are released while waiting for the answer.
    fn approve(&self, changes: &ChangeSet, shown: &[ChangedFile], locks: Locks) -> Result<Locks, Refusal> {
        let Access { roots, settings, approval, .. } = self.access;
        let record = record_of(changes, shown);
        let question = Question {
            files: shown.to_vec(),
            // A tracked change records its time, so a document's bytes differ when a host repeats the call.
            id: if changes.files().any(FileChange::is_repacked) { changes.identity() } else { record.id() },
            need: changes.approval().cloned(),
            is_sandboxed: settings.host.is_read_only,
        };
        if approval.is_granted(&question) {
            return Ok(locks);
        }
        drop(locks);
        approval.ask(&question)?;
        let locks = self.lock(&Vec::from_iter(record.paths()))?;
        watch::require_saved(self.state, roots, shown)?;
        // The save notices a file that has changed meanwhile, but not a directory that has moved with its open handle.
        for plan in changes.files().filter_map(FileChange::plan) {
            if !roots.is_in_place(plan.file().location())? {
                return Err(Problem::ChangedWhileSaving { path: plan.file().path() }.into());
            }
        }
        Ok(locks)
    }

    fn begin_history(&self, tool: &str, reverts: &[i64], record: &Record) -> Result<i64, Refusal> {
        let author = Author {
            agent: &self.ledger.display_name(),
            owner: &self.ledger.owner(),
            tool,
            roots: &self.access.roots.paths(),
            reverts,
        };
        let mut warnings = Vec::new();
        let id = self.history.begin(self.access.settings, &author, record, &mut warnings);
        self.warn_in_next_reply(warnings);
        id
    }

    /// If this fails, the row stays unconfirmed, and an undo finds out from the files that it did not happen.
    fn cancel_history(&self, id: Option<i64>) {
        if let Some(id) = id
            && let Err(refusal) = self.history.retract(id)
        {
            tracing::warn!(id, code = %refusal.code(), "could not remove a failed change from history");
        }
    }

    fn warn_in_next_reply(&self, warnings: Vec<String>) {
        for warning in warnings {
            self.listeners.late.add(&self.ledger.owner(), warning);
        }
    }

    fn txn_context(&self) -> txn::Context<'_> {
        let Access { roots, settings, cancel, progress, .. } = self.access;
        txn::Context { roots, state: self.state, settings, cancel, progress }
    }
}

/// Refuses a new secret in a shared file, and warns of one elsewhere.
pub(crate) fn screen_for_secrets<'p>(
    roots: &Roots,
    plans: impl IntoIterator<Item = &'p mut Plan>,
) -> Result<(), Refusal> {
    for plan in plans {
        let Some(secret) = plan.added_secret() else { continue };
        let file = plan.file().location();
        if roots.is_shared(&file.names()) {
            return Err(Problem::Secret { path: file.path(), kind: secret.kind }.into());
        }
        plan.warn(secret_warning(file.path(), secret.kind));
    }
    Ok(())
}

/// The change as history stores it. `shown` has one item for each file and each entry, in order.
fn record_of(changes: &ChangeSet, shown: &[ChangedFile]) -> Record {
    let mut record = Record::default();
    for step in changes.steps() {
        for file in step.files() {
            let new = file.after().map(|fingerprint| (file.splices(), fingerprint));
            let shown = &shown[record.steps.len()];
            let new_mode = file.mode_change().map(|(_, new)| new);
            record.add_content(
                shown,
                file.parents().made,
                file.before(),
                new,
                file.deleted_metadata(),
                new_mode,
            );
        }
        if let Step::Entry(entry) = step {
            let what = match entry.kind.clone() {
                EntryKind::Move { from, fingerprint, .. } => StepKind::Moved(from, fingerprint),
                EntryKind::Directory { mode, metadata, is_made } => {
                    StepKind::Directory { mode, metadata, is_made }
                }
                EntryKind::Link { target, metadata, is_made } => StepKind::Link { target, metadata, is_made },
            };
            record.steps.push(Done { path: entry.path.clone(), new_dirs: entry.parents.made, what });
        }
    }
    record
}
