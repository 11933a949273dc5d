//! `undo`, for an agent or a person, and a person's `rewind`.

use std::path::Path;
use std::time::SystemTime;

use surefile_text::{Basis, detect_with_basis};

use super::arguments::{Kind, Parameter};
use super::{Effect, Tool};
use crate::access::path::Names;
use crate::api::call::Call;
use crate::base::limits::{LARGEST_FILE, LARGEST_KEPT};
use crate::base::permission::Act;
use crate::base::permission::ApprovalNeeded;
use crate::base::refusal::{Code, Problem, Refusal, counted};
use crate::change::plan::{FileStep, Node, Revert, Step, Version};
use crate::commit::Terms;
use crate::disk;
use crate::reply::{Change, Reply};
use crate::store::history::{Filter, Row};
use crate::store::ledger::Entry;

pub(super) const TOOL: Tool = Tool {
    name: "undo",
    description: "Take back your latest change, or that file's.",
    parameters: &[Parameter::optional("file_path", Kind::Path, "")],
    effect: Effect::Changes,
    run: |call, mut arguments| {
        call.undo(arguments.take_text("file_path").as_deref().map(Path::new), false).map(Reply::Change)
    },
};

/// In a ledger that several conversations may share, an older change was likely another's.
const SHARED_REACH_SECONDS: i64 = 600;

impl Call<'_> {
    /// A person's undo reaches every agent's changes, and needs nobody's approval.
    pub(crate) fn undo(&self, path: Option<&Path>, is_person: bool) -> Result<Change, Refusal> {
        let owner = self.ledger.owner();
        let latest = || {
            let filter = Filter {
                owner: (!is_person).then_some(&owner),
                only_undoable: true,
                with_hidden: true,
                ..Filter::default()
            };
            let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64);
            let is_in_reach = |row: &Row| {
                is_person || path.is_some() || !self.ledger.shared || now - row.at <= SHARED_REACH_SECONDS
            };
            let row = self.changes_of(path, filter, 1)?.pop().filter(is_in_reach);
            row.ok_or_else(|| {
                Refusal::from(Problem::NothingToUndo {
                    is_person,
                    has_path: path.is_some(),
                    is_kept: self.settings.history,
                })
            })
        };
        loop {
            let row = latest()?;
            let locks = self.lock(&row.paths.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
            // Only under the lock is it sure that no other process is still making it, or has just undone it.
            let row = match latest()? {
                again if again.id == row.id => again,
                _ => continue,
            };
            let (steps, reverts) = match self.plan_revert(std::slice::from_ref(&row)) {
                Err(refusal) if refusal.code() == Code::Stale && self.confirm_undo_of(&row)? => continue,
                planned => planned?,
            };
            // It never happened, or was a rewind whose steps cancel out.
            if steps.is_empty() {
                self.workspace.history.retract(&self.workspace.state, row.id)?;
            }
            if reverts.is_empty() {
                continue;
            }
            let need = self.clear_steps(&steps, is_person)?;
            let terms = Terms { tool: "undo", need, confirms: false, reverts: &reverts };
            let update_ledger =
                || steps.iter().filter(|_| !is_person).for_each(|step| self.follow_in_ledger(step));
            return Ok(self.report_steps(
                &format!("Undid the {}:", row.tool),
                self.commit_steps(terms, &steps, locks, update_ledger)?,
                None,
            ));
        }
    }

    pub(crate) fn rewind(&self, id: u64) -> Result<Change, Refusal> {
        let first_id = self.change_numbered(id)?.id;
        let rows =
            self.changes_of(None, Filter { first_id, with_hidden: true, ..Filter::default() }, usize::MAX)?;
        let locks =
            self.lock(&rows.iter().flat_map(|row| &row.paths).map(AsRef::as_ref).collect::<Vec<_>>())?;
        let (steps, reverts) = self.plan_revert(&rows)?;
        if steps.is_empty() {
            return Err(Problem::NothingToRewind { id }.into());
        }
        let terms = Terms {
            tool: "rewind",
            need: self.clear_steps(&steps, true)?,
            confirms: true,
            reverts: &reverts,
        };
        Ok(self.report_steps(
            &format!("Rewound {}:", counted(reverts.len(), "change")),
            self.commit_steps(terms, &steps, locks, || ())?,
            None,
        ))
    }

    /// The steps that take back these changes, the latest first, and the ids of those that really happened.
    fn plan_revert(&self, rows: &[Row]) -> Result<(Vec<Step>, Vec<i64>), Refusal> {
        let on_disk = |path: &Path| self.node_at(path);
        let (mut revert, mut ids) = (Revert::new(&on_disk), Vec::new());
        for row in rows {
            self.cancel.check()?;
            let record = self.record_of(row)?;
            // After a crash only the files can tell whether it happened.
            if row.is_saved || revert.could_add(&record)? {
                revert.add(&record)?;
                ids.push(row.id);
            }
        }
        Ok((revert.into_steps(), ids))
    }

    /// Whether an undo of this change took effect and died before it could say so. History then learns of it.
    fn confirm_undo_of(&self, row: &Row) -> Result<bool, Refusal> {
        let later = Filter { first_id: row.id + 1, with_hidden: true, ..Filter::default() };
        let on_disk = |path: &Path| self.node_at(path);
        for undo in self.changes_of(None, later, usize::MAX)? {
            if undo.tool == TOOL.name
                && !undo.is_saved
                && undo.paths == row.paths
                && Revert::new(&on_disk).could_add(&self.record_of(&undo)?)?
            {
                return self
                    .workspace
                    .history
                    .confirm(&self.workspace.state, undo.id, &[row.id])
                    .map(|()| true);
            }
        }
        Ok(false)
    }

    fn node_at(&self, path: &Path) -> Result<Node, Refusal> {
        let entry = match self.roots.find_entry_again(path) {
            Ok(Some(entry)) => entry,
            // A file stands where a directory above it should.
            Err(refusal) if refusal.code() == Code::NotFound => return Ok(Node::Nothing),
            other => return other.map(|_| Node::Other),
        };
        let Some(status) = entry.status() else { return Ok(Node::Nothing) };
        let (dir, name) = (entry.dir(), entry.name());
        let node = match status.kind {
            disk::Kind::File if status.len <= LARGEST_FILE => {
                dir.read(name, LARGEST_FILE).and_then(|bytes| {
                    let Some(bytes) = bytes else { return Ok(Node::Nothing) };
                    Ok(Node::File(
                        Version::new(bytes, Some(status.access.mode())).with_metadata(dir.metadata(name)?),
                    ))
                })
            }
            disk::Kind::Directory => dir
                .open_dir(name)
                .and_then(|dir| dir.entries())
                .map(|entries| Node::Directory { is_empty: entries.is_empty() }),
            disk::Kind::Symlink => dir.link_target(name).map(Node::Link),
            _ => Ok(Node::Other),
        };
        node.map_err(|error| entry.cannot_read(error))
    }

    /// The rules as they are now decide, not those of the time of the change.
    fn clear_steps(&self, steps: &[Step], is_person: bool) -> Result<Option<ApprovalNeeded>, Refusal> {
        let mut need = None;
        for step in steps {
            let is_edit = matches!(step, Step::Files(files) if files.iter().all(|file| file.before.is_some() && file.after.is_some()));
            for path in step.paths() {
                need = need.max(self.clear_for(
                    is_person,
                    if is_edit { Act::Edit } else { Act::Write },
                    &Names { all: &[path.into()], is_dir: false },
                )?);
            }
            if let Step::Move { from, to, .. } = step
                && let Some((from, to)) =
                    self.roots.find_entry_again(from)?.zip(self.roots.find_entry_again(to)?)
            {
                need = need.max(self.clear_contents(
                    &from,
                    &to,
                    from.status().is_some_and(|status| status.kind == disk::Kind::Directory),
                    is_person,
                )?);
            }
        }
        Ok(need.filter(|_| !is_person))
    }

    /// `mode` is for agents.
    pub(super) fn clear_for(
        &self,
        is_person: bool,
        act: Act,
        names: &Names<'_>,
    ) -> Result<Option<ApprovalNeeded>, Refusal> {
        match self.roots.clear(act, names) {
            Err(refusal) if is_person && refusal.code() == Code::ReadOnly => Ok(None),
            cleared => cleared,
        }
    }

    fn restored_entry(&self, file: &FileStep) -> Option<Entry> {
        let (after, splices) = (file.after.as_ref()?, file.splices());
        let entry = self.ledger.entry(&file.path).ok()?;
        let named = entry.as_ref().and_then(Entry::named_encoding);
        let known = entry.zip(file.before.as_ref());
        // The agent had seen what it replaced. But a coarse diff takes in more than that, which it may not have.
        let seen = known
            .filter(|(entry, before)| entry.fingerprint == before.fingerprint)
            .filter(|(entry, _)| splices.iter().all(|(replaced, _)| entry.seen.covers(replaced)))
            .map(|(entry, before)| entry.seen.after(&splices, before.bytes.len()));
        let location = self.roots.find_again(&file.path).ok()??;
        let Ok(detected) = detect_with_basis(&after.bytes, location.hints(self.settings, named)) else {
            return Some(Entry::opaque(&after.bytes));
        };
        let content = (after.bytes.len() as u64 <= LARGEST_KEPT).then(|| after.bytes.to_vec());
        let mut entry = Entry::new(after.fingerprint, detected.encoding, content, seen.unwrap_or_default());
        entry.is_encoding_named = detected.basis == Basis::Named;
        Some(entry)
    }

    fn follow_in_ledger(&self, step: &Step) {
        match step {
            // Without an entry the agent only has to read again.
            Step::Files(files) => {
                files.iter().for_each(|file| drop(self.ledger.put(&file.path, self.restored_entry(file))))
            }
            Step::Move { from, to, fingerprint, .. } => self.ledger.rename(from, to, fingerprint.is_none()),
            Step::Directory { .. } | Step::Link { .. } => {}
        }
    }
}
