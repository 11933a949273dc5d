//! Choosing changes from history, and committing the steps that take them back.

use std::path::Path;
use std::time::SystemTime;

use super::{Committed, Committer};
use crate::base::refusal::{Code, Problem, Refusal, counted};
use crate::change::ChangeSet;
use crate::change::entries::{Actor, Rules};
use crate::change::revert::Revert;
use crate::store::history::{Filter, Row, Visible};
use crate::txn::Locks;

/// The tool that history names for an undo.
const UNDO: &str = "undo";
/// In a ledger that several conversations may share, an older change was likely another's.
const SHARED_REACH_SECONDS: i64 = 600;

/// An undo or a rewind that was made.
pub(crate) struct Undone {
    /// The first line of its reply, such as "Undid the edit:".
    pub(crate) heading: String,
    pub(crate) committed: Committed,
}

impl Committer<'_> {
    /// Takes back the latest change that still stands, of one file or of all. An agent reaches only its own changes.
    pub(crate) fn undo(&self, actor: Actor<'_>, path: Option<&Path>) -> Result<Undone, Refusal> {
        let rules = Rules { access: self.access, actor };
        loop {
            let chosen = self.latest(actor, path)?;
            let locks = self.lock_rows(std::slice::from_ref(&chosen))?;
            // Only under the lock is it sure that no other process is still making it, or has just undone it.
            let row = self.latest(actor, path)?;
            if row.id != chosen.id {
                continue;
            }
            let changes = match self.plan_revert(rules, std::slice::from_ref(&row)) {
                Err(refusal) if refusal.code() == Code::Stale && self.confirm_undo_of(rules, &row)? => {
                    continue;
                }
                planned => planned?,
            };
            // It never happened, or it was a rewind whose steps cancel out.
            if changes.is_empty() {
                self.history.retract(row.id)?;
            }
            if !changes.reverts().is_empty() {
                let committed = self.commit(UNDO, changes, locks)?;
                return Ok(Undone { heading: format!("Undid the {}:", row.tool), committed });
            }
        }
    }

    /// Takes back a change and every later one, for a person.
    pub(crate) fn rewind(&self, id: u64) -> Result<Undone, Refusal> {
        let rows = self.visible().since(self.visible().numbered(id)?.id)?;
        let locks = self.lock_rows(&rows)?;
        let mut changes = self.plan_revert(Rules { access: self.access, actor: Actor::Person }, &rows)?;
        if changes.is_empty() {
            return Err(Problem::NothingToRewind { id }.into());
        }
        changes.ask_anyway();
        let heading = format!("Rewound {}:", counted(changes.reverts().len(), "change"));
        Ok(Undone { heading, committed: self.commit("rewind", changes, locks)? })
    }

    pub(crate) fn visible(&self) -> Visible<'_> {
        Visible { store: self.history, roots: self.access.roots }
    }

    fn latest(&self, actor: Actor<'_>, path: Option<&Path>) -> Result<Row, Refusal> {
        let is_person = matches!(actor, Actor::Person);
        let owner = if is_person { None } else { Some(self.ledger.owner()) };
        let filter =
            Filter { owner: owner.as_deref(), only_undoable: true, with_hidden: true, ..Filter::default() };
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64);
        match self.visible().list(path, filter, 1)?.pop() {
            Some(row) if path.is_some() || !self.ledger.shared || now - row.at <= SHARED_REACH_SECONDS => {
                Ok(row)
            }
            _ => {
                let is_kept = self.access.settings.history;
                Err(Problem::NothingToUndo { is_person, has_path: path.is_some(), is_kept }.into())
            }
        }
    }

    fn lock_rows(&self, rows: &[Row]) -> Result<Locks, Refusal> {
        self.lock(&Vec::from_iter(rows.iter().flat_map(|row| &row.paths).map(AsRef::as_ref)))
    }

    /// `rows` has the latest change first.
    fn plan_revert(&self, rules: Rules<'_>, rows: &[Row]) -> Result<ChangeSet, Refusal> {
        let mut revert = Revert::new(rules);
        for row in rows {
            let record = self.history.load(row.id)?;
            // After a crash only the files can tell whether it happened.
            if row.is_saved || revert.fits(&record)? {
                revert.add(row.id, &record)?;
            }
        }
        revert.finish()
    }

    /// Whether an undo of this change took effect and died before it could say so. If so, history learns of it now.
    fn confirm_undo_of(&self, rules: Rules<'_>, row: &Row) -> Result<bool, Refusal> {
        for later in self.visible().since(row.id + 1)? {
            let may_be_its_undo = later.tool == UNDO && !later.is_saved && later.paths == row.paths;
            if may_be_its_undo && Revert::new(rules).fits(&self.history.load(later.id)?)? {
                self.history.confirm(later.id, &[row.id])?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
