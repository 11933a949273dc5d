//! Choosing changes from history, and committing the steps that take them back.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Committed, Committer};
use crate::base::refusal::{Problem, Refusal, UndoProblem, counted};
use crate::change::ChangeSet;
use crate::change::entries::{Actor, Rules};
use crate::change::net::Diff;
use crate::change::revert::{Revert, Reverted, Tolerance};
use crate::change::step::Step;
use crate::store::history::{Filter, REWIND, Row, Timeline, UNDO, Visible};
use crate::txn::Locks;

/// In a shared ledger, an undo without a path reaches back this far. An older change may be another conversation's.
const SHARED_REACH_SECONDS: i64 = 600;

/// An undo or a rewind that was made.
pub(crate) struct Undone {
    /// The first line of its reply, such as "Undid the edit:".
    pub(crate) heading: String,
    pub(crate) committed: Committed,
}

impl Committer<'_> {
    /// Takes back the change with this `id`, or else the latest that still stands. `path` narrows the choice to the
    /// changes of one file. An agent reaches only its own changes.
    ///
    /// Only a change that is named by its id is taken out of a file that someone else has changed since.
    pub(crate) fn undo(
        &self,
        actor: Actor<'_>,
        path: Option<&Path>,
        id: Option<u64>,
    ) -> Result<Undone, Refusal> {
        let rules = Rules { access: self.access, actor };
        let mut locks = self.lock(&[])?;
        loop {
            let row = self.choose(actor, path, id)?;
            if row.is_partial {
                return Err(UndoProblem::Partial { id: row.id }.into());
            }
            let record = self.history.load(row.id)?;
            let timeline = self.visible().timeline(row.id)?;
            let mut names = row.paths.clone();
            if id.is_some() {
                for done in &record.steps {
                    names.push(timeline.name_now(done)?);
                }
            }
            // Start over under the locks. Until then, another process may still be making this change, or undoing it.
            if !names.iter().all(|name| locks.covers(name)) {
                drop(locks);
                locks = self.lock(&Vec::from_iter(names.iter().map(AsRef::as_ref)))?;
                continue;
            }
            // After a crash only the files can tell whether it happened.
            if !row.is_saved && !Revert::new(rules, Tolerance::None).fits(&record)? {
                self.history.retract(row.id)?;
                continue;
            }
            if self.confirm_undo_of(rules, &row, &timeline)? {
                continue;
            }
            let mut revert = match id {
                Some(_) => Revert::new(rules, Tolerance::OtherLines),
                None if timeline.has_later_work() => Revert::new(rules, Tolerance::None),
                // An earlier change of the file may have been undone by its id, which must not block this one.
                None => Revert::new(rules, Tolerance::Recorded),
            };
            revert.add(row.id, &record, Some(&timeline))?;
            let mut changes = match revert.finish()? {
                Reverted::Planned(changes) => changes,
                Reverted::Conflicts(paths) => {
                    let path = &paths[0];
                    if matches!(actor, Actor::Person) {
                        self.refuse_if_moved(row.id + 1, |source, _| path.starts_with(source))?;
                    }
                    return Err(match id {
                        Some(_) => UndoProblem::Conflict { path, id: row.id }.into(),
                        None => UndoProblem::ChangedSince { path, id: row.id }.into(),
                    });
                }
            };
            if changes.is_empty() {
                // Keep the record if later changes build on it, since undoing those would need it.
                if id.is_none() || !timeline.has_later_work() {
                    self.history.retract(row.id)?;
                }
                let heading = format!(
                    "The files are already as they were before the {}, so nothing was changed.",
                    row.tool
                );
                return Ok(Undone { heading, committed: Committed::default() });
            }
            drop((record, timeline));
            if matches!(actor, Actor::Agent { .. }) {
                changes.doubt_open_documents(self.access.roots);
            }
            return Ok(Undone {
                heading: format!("Undid the {}:", row.tool),
                committed: self.commit(UNDO, changes, locks)?,
            });
        }
    }

    /// Takes back a change and every later one, for a person. The files and directories in `skipped` stay as they are.
    pub(crate) fn rewind(&self, id: u64, skip: &[PathBuf]) -> Result<Undone, Refusal> {
        let rows = self.visible().since(self.visible().numbered(id)?.id)?;
        let mut skipped = Vec::new();
        for asked in skip {
            // A typo in the name would otherwise rewind the very file that was to stay.
            let is_touched = |name: &PathBuf| {
                rows.iter()
                    .flat_map(|row| &row.paths)
                    .any(|path| path.starts_with(name) || name.starts_with(path))
            };
            let name = self.access.roots.resolve_unchecked(asked)?.into_iter().find(is_touched);
            skipped.push(name.ok_or(UndoProblem::NotRewound { path: asked, id })?);
        }
        let locks = self.lock(&Vec::from_iter(rows.iter().flat_map(|row| &row.paths).map(AsRef::as_ref)))?;
        let mut undone = match self.revert_all(&rows, Tolerance::OtherLines, skipped)?.finish()? {
            Reverted::Planned(changes) if changes.is_empty() => {
                return Err(Problem::NothingToRewind { id }.into());
            }
            Reverted::Planned(changes) => self.commit_rewind(&rows, changes, locks)?,
            Reverted::Conflicts(paths) => return Err(UndoProblem::RewindConflicts { paths: &paths }.into()),
        };
        for row in rows.iter().filter(|row| row.is_partial && !row.is_undone && row.tool != UNDO) {
            let warning = format!("what change {} did outside these folders was not taken back.", row.id);
            undone.committed.warnings.push(warning);
        }
        Ok(undone)
    }

    /// Takes back what a change and the later ones did to one file, for a person.
    pub(crate) fn rewind_file(&self, id: u64, path: &Path) -> Result<Undone, Refusal> {
        let rows = self.visible().since(self.visible().numbered(id)?.id)?;
        let names = self.access.roots.resolve_unchecked(path)?;
        let plan = || match self
            .revert_all(&rows, Tolerance::OtherLines, Vec::new())?
            .narrowed(&names, &rows)?
            .finish()?
        {
            Reverted::Planned(changes) if changes.is_empty() => {
                Err(Refusal::from(UndoProblem::NoNetChange { path: &names[0], id }))
            }
            Reverted::Planned(changes) => Ok(changes),
            Reverted::Conflicts(paths) => Err(UndoProblem::FileConflict { path: &paths[0] }.into()),
        };
        // A file that moved with its folder has names that no row lists, so only the plan tells which to lock.
        let mut locks = self.lock(&[])?;
        loop {
            let changes = plan()?;
            let touched = Vec::from_iter(changes.steps().iter().flat_map(Step::paths));
            if touched.iter().all(|name| locks.covers(name)) {
                return self.commit_rewind(&rows, changes, locks);
            }
            drop(locks);
            locks = self.lock(&touched)?;
        }
    }

    fn commit_rewind(&self, rows: &[Row], mut changes: ChangeSet, locks: Locks) -> Result<Undone, Refusal> {
        changes.ask_anyway();
        // Changes that were already undone, and their undos, are not counted. `reverts` is sorted.
        let is_reverted = |row: &&Row| changes.reverts().binary_search(&row.id).is_ok();
        let heading =
            match rows.iter().filter(is_reverted).filter(|row| !row.is_undone && row.tool != UNDO).count() {
                0 => "Rewound:".into(),
                count => format!("Rewound {}:", counted(count, "change")),
            };
        Ok(Undone { heading, committed: self.commit(REWIND, changes, locks)? })
    }

    /// The net effect of a change and every later one, or of all changes.
    pub(crate) fn diff(&self, id: Option<u64>) -> Result<Diff, Refusal> {
        self.report(id)?.into_diff(self.formats)
    }

    /// The two sides of one file in [`Committer::diff`].
    pub(crate) fn diff_texts(&self, id: Option<u64>, path: &Path) -> Result<(String, String), Refusal> {
        let names = self.access.roots.resolve_unchecked(path)?;
        self.report(id)?.into_texts(&names, id.unwrap_or(1), self.formats)
    }

    fn report(&self, id: Option<u64>) -> Result<Revert<'_>, Refusal> {
        let first_id = match id {
            Some(id) => self.visible().numbered(id)?.id,
            None => 0,
        };
        self.revert_all(&self.visible().since(first_id)?, Tolerance::Report, Vec::new())
    }

    pub(crate) fn visible(&self) -> Visible<'_> {
        Visible { store: self.history, roots: self.access.roots }
    }

    fn choose(&self, actor: Actor<'_>, path: Option<&Path>, id: Option<u64>) -> Result<Row, Refusal> {
        let is_person = matches!(actor, Actor::Person);
        let owner = if is_person { None } else { Some(self.ledger.owner()) };
        let mut filter = Filter {
            owner: owner.as_deref(),
            only_undoable: id.is_none(),
            with_hidden: true,
            with_partial: is_person,
            ..Filter::default()
        };
        if let Some(id) = id {
            filter.first_id = i64::try_from(id).unwrap_or(i64::MAX);
            filter.last_id = Some(filter.first_id);
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64);
        let is_kept = self.access.settings.history;
        let row = self.visible().list(path, filter, 1)?.pop();
        // The changes of a file whose folder has moved are listed under its old name.
        if let (None, Some(path), true) = (&row, path, is_person) {
            let file = self.access.roots.locate(path)?;
            self.refuse_if_moved(0, |_, destination| file.path().starts_with(destination))?;
        }
        Err(match (row, id) {
            (Some(row), Some(id)) if row.is_undone => UndoProblem::AlreadyUndone { id }.into(),
            (Some(row), Some(_)) => return Ok(row),
            (Some(row), None)
                if path.is_some() || !self.ledger.shared || now - row.at <= SHARED_REACH_SECONDS =>
            {
                return Ok(row);
            }
            (None, Some(id)) if is_person => Problem::NoSuchChange { id }.into(),
            (None, Some(id)) if is_kept => UndoProblem::NotYours { id, has_path: path.is_some() }.into(),
            _ => Problem::NothingToUndo { is_person, has_path: path.is_some(), is_kept }.into(),
        })
    }

    /// Points to the latest move from `first_id` on that still stands, and whose old and new name `is_in_the_way` accepts.
    fn refuse_if_moved(
        &self,
        first_id: i64,
        is_in_the_way: impl Fn(&Path, &Path) -> bool,
    ) -> Result<(), Refusal> {
        let filter = Filter { first_id, only_undoable: true, ..Filter::default() };
        for change in self.visible().past_changes(None, filter, usize::MAX)? {
            if let Some((source, destination)) =
                change.moves.iter().find(|(from, to)| is_in_the_way(from, to))
            {
                return Err(UndoProblem::MovedSince { source, destination, id: change.id }.into());
            }
        }
        Ok(())
    }

    /// `rows` has the latest change first.
    fn revert_all(
        &self,
        rows: &[Row],
        tolerance: Tolerance,
        skipped: Vec<PathBuf>,
    ) -> Result<Revert<'_>, Refusal> {
        let mut revert =
            Revert::new(Rules { access: self.access, actor: Actor::Person }, tolerance).skipping(skipped);
        for row in self.access.progress.track("Reading history", self.without_undone_pairs(rows)?.into_iter())
        {
            let record = self.history.load(row.id)?;
            if row.is_saved || revert.fits(&record)? {
                revert.add(row.id, &record, None)?;
            }
        }
        Ok(revert)
    }

    /// Leaves out each change that was undone right away, and its undo. Together they did nothing.
    fn without_undone_pairs<'r>(&self, rows: &'r [Row]) -> Result<Vec<&'r Row>, Refusal> {
        let mut kept: Vec<&Row> = Vec::new();
        for row in rows.iter().rev() {
            match kept.last() {
                Some(last)
                    if row.tool == UNDO
                        && row.is_saved
                        && last.is_saved
                        && self.history.reverted_by(row.id)? == [last.id].into() =>
                {
                    kept.pop();
                }
                _ => kept.push(row),
            }
        }
        kept.reverse();
        Ok(kept)
    }

    /// Finds an undo of this change that took effect but crashed before confirming it, and confirms it. Returns whether
    /// it did.
    fn confirm_undo_of(&self, rules: Rules<'_>, row: &Row, timeline: &Timeline<'_>) -> Result<bool, Refusal> {
        for later in timeline.later().filter(|later| !later.is_saved) {
            if self.history.reverted_by(later.id)?.contains(&row.id)
                && Revert::new(rules, Tolerance::None).fits(&self.history.load(later.id)?)?
            {
                self.history.confirm(later.id)?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
