//! What was changed, and taking it back.

mod erase;
mod record;
mod store;
mod texts;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub(crate) use record::{Before, Done, Record, What};
use store::Moves;
pub(crate) use store::{Author, Filter, Row, Store};
use surefile_text::names::from_printable;
use texts::Side;

use crate::FileTools;
use crate::access::approval::Approver;
use crate::api::call::Call;
use crate::base::changed_file::ChangedFile;
use crate::base::refusal::{Problem, Refusal};
use crate::reply::Change;

/// A person's view of the changes that every agent has made under a workspace's roots.
///
/// `deny` rules hold here too, but `ask` rules and `mode` do not: those are for agents.
#[derive(Clone, Debug)]
pub struct History(pub(crate) FileTools);

/// A change in [`History`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PastChange {
    /// Its number. Later changes have higher ones.
    pub id: u64,
    /// When it was made, to the second.
    pub time: SystemTime,
    /// The name of the agent, which may be empty.
    pub agent: String,
    /// The tool that made it, or `rewind`.
    pub tool: String,
    /// The names that it touched.
    pub paths: Vec<PathBuf>,
    /// The old and the new name of each thing that it moved, in order. `paths` has these names too.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// Whether it has been taken back.
    pub is_undone: bool,
}

impl History {
    /// Up to `most` changes, of one file or of all, the latest first.
    pub fn list(&self, path: Option<&Path>, most: usize) -> Result<Vec<PastChange>, Refusal> {
        let past = |(row, moves): (Row, Moves)| PastChange {
            id: row.id.unsigned_abs(),
            time: SystemTime::UNIX_EPOCH + Duration::from_secs(row.at.unsigned_abs()),
            agent: row.agent,
            tool: row.tool,
            paths: row.paths,
            moves,
            is_undone: row.is_undone,
        };
        self.0.run(|call| {
            let rows = call.changes_of(path, Filter::default(), most)?;
            let moves = call.workspace.history.moves(&call.workspace.state, &rows)?;
            Ok(rows.into_iter().zip(moves).map(past).collect())
        })
    }

    /// What a change did to each file. A very large change is [abridged](ChangedFile::is_abridged).
    pub fn show(&self, id: u64) -> Result<Vec<ChangedFile>, Refusal> {
        self.0.run(|call| {
            Ok(call.record_of(&call.change_numbered(id)?)?.steps.iter().map(Done::to_file).collect())
        })
    }

    /// All of a file's text just before a change, as `read` would decode it; empty if the change created it.
    ///
    /// History keeps only what differs, so this is worked back from the file as it is now, through later changes and
    /// moves. It is `stale` if another program has changed the file since.
    pub fn text_before(&self, id: u64, path: &Path) -> Result<String, Refusal> {
        self.0.run(|call| call.text_around(id, path, Side::Before))
    }

    /// The same just after the change; empty if it deleted the file.
    pub fn text_after(&self, id: u64, path: &Path) -> Result<String, Refusal> {
        self.0.run(|call| call.text_around(id, path, Side::After))
    }

    /// Takes back the latest change that still stands, of one file or of all.
    pub fn undo(&self, path: Option<&Path>) -> Result<Change, Refusal> {
        self.0.run(|call| call.undo(path, true))
    }

    /// Takes back this change and every later one, as one change that can itself be undone. The workspace's
    /// approver, if it has one, is asked first.
    pub fn rewind(&self, id: u64) -> Result<Change, Refusal> {
        self.0.run(|call| call.rewind(id))
    }

    /// The same history, whose rewinds ask this approver instead of the workspace's.
    #[must_use]
    pub fn with_approver(&self, approver: impl Approver + 'static) -> Self {
        Self(self.0.with_approver(approver))
    }

    /// Erases the changes of one file or folder, or all under the roots, and says how many there were.
    ///
    /// Afterwards the state directory holds none of those files' content, under any name that they have had. That
    /// includes files which a `deny` rule hides.
    pub fn clear(&self, path: Option<&Path>) -> Result<usize, Refusal> {
        self.0.run(|call| {
            let targets = match path {
                Some(path) => call.roots.resolve_unchecked(path)?,
                None => call.roots.paths(),
            };
            let mut warnings = Vec::new();
            let erased = erase::erase(&call.save_context(), &call.workspace.history, &targets, &mut warnings);
            call.workspace.add_warnings(warnings);
            erased
        })
    }
}

impl Call<'_> {
    /// The changes that lie wholly under the roots and in sight, the latest first.
    pub(crate) fn changes_of(
        &self,
        path: Option<&Path>,
        filter: Filter<'_>,
        most: usize,
    ) -> Result<Vec<Row>, Refusal> {
        let with_hidden = filter.with_hidden;
        let is_visible = |paths: &[PathBuf]| {
            paths.iter().all(|path| self.roots.hold(path) && (with_hidden || !self.roots.hides(path, false)))
        };
        // The name of a link stands for the link, which may have been moved, and for the file that it leads to.
        let link = path.and_then(|path| self.roots.readable_link(path));
        let file = match path.map(|path| self.roots.locate(path)).transpose() {
            Err(_) if link.is_some() => None,
            file => file?,
        };
        let link = link.as_deref();
        let filter = Filter { path: file.as_ref().map(|file| file.path()).or(link), link, ..filter };
        let rows = self.workspace.history.list(&self.workspace.state, &filter, most, is_visible)?;
        // A file that is gone cannot be looked up by the escapes in its printed name, so they are simply undone.
        let gone = file.as_ref().filter(|file| rows.is_empty() && file.found().is_err());
        let Some(path) = gone.and_then(|file| Some(file.path().with_file_name(from_printable(file.name())?)))
        else {
            return Ok(rows);
        };
        self.workspace.history.list(
            &self.workspace.state,
            &Filter { path: Some(&path), ..filter },
            most,
            is_visible,
        )
    }

    pub(crate) fn change_numbered(&self, id: u64) -> Result<Row, Refusal> {
        let number = i64::try_from(id).unwrap_or(i64::MAX);
        let rows = self.changes_of(
            None,
            Filter { first_id: number, last_id: Some(number), ..Filter::default() },
            1,
        )?;
        rows.into_iter().next().ok_or_else(|| Problem::NoSuchChange { id }.into())
    }

    pub(crate) fn record_of(&self, row: &Row) -> Result<Record, Refusal> {
        self.workspace
            .history
            .load(&self.workspace.state, row.id)?
            .ok_or_else(|| Problem::NoSuchChange { id: row.id.unsigned_abs() }.into())
    }
}
