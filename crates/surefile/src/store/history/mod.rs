//! The record of past changes, from which they are shown and taken back.

mod erase;
mod record;
mod store;
mod timeline;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub(crate) use record::{Before, Done, Record, StepKind};
pub(crate) use store::{Author, Filter, Row, Store};
use surefile_text::names::from_printable;
pub(crate) use timeline::{Side, Timeline};

use crate::access::path::Roots;
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::content::PastChange;
use crate::base::refusal::{Problem, Refusal};

/// The tool that history names for an undo.
pub(crate) const UNDO: &str = "undo";
/// The same for a rewind.
pub(crate) const REWIND: &str = "rewind";

/// The part of history that lies under a caller's roots.
#[derive(Clone, Copy)]
pub(crate) struct Visible<'a> {
    pub(crate) store: &'a Store,
    pub(crate) roots: &'a Roots,
}

impl Visible<'_> {
    /// Up to `most` changes, of one file or of all, the latest first.
    pub(crate) fn list(
        &self,
        path: Option<&Path>,
        filter: Filter<'_>,
        most: usize,
    ) -> Result<Vec<Row>, Refusal> {
        let Filter { with_hidden, with_partial, .. } = filter;
        let is_visible = |paths: &[PathBuf]| self.shows(paths, with_hidden, with_partial);
        // The name of a link stands for the link, which may have been moved, and for the file that it leads to.
        let link = path.and_then(|path| self.roots.readable_link(path));
        let file = match path.map(|path| self.roots.locate(path)).transpose() {
            Err(_) if link.is_some() => None,
            file => file?,
        };
        let link = link.as_deref();
        let filter = Filter { path: file.as_ref().map(|file| file.path()).or(link), link, ..filter };
        let rows = self.store.list(&filter, most, is_visible)?;
        // A deleted file cannot be found in its directory's listing, so the escapes in its printed name are decoded.
        let gone = file.as_ref().filter(|file| rows.is_empty() && file.found().is_err());
        let Some(path) = gone.and_then(|file| Some(file.path().with_file_name(from_printable(file.name())?)))
        else {
            return Ok(self.trimmed(rows));
        };
        Ok(self.trimmed(self.store.list(&Filter { path: Some(&path), ..filter }, most, is_visible)?))
    }

    /// Like [`Visible::list`], in the form that callers of the library get. A directory stands for all that it holds.
    pub(crate) fn past_changes(
        &self,
        path: Option<&Path>,
        filter: Filter<'_>,
        most: usize,
    ) -> Result<Vec<PastChange>, Refusal> {
        let named = path.filter(|path| self.roots.readable_link(path).is_none());
        let rows = match named.map(|path| self.roots.locate(path)) {
            Some(Ok(dir)) if dir.is_directory() => {
                self.trimmed(self.store.list(&filter, most, |paths: &[PathBuf]| {
                    paths.iter().any(|path| path.starts_with(dir.path()))
                        && self.shows(paths, filter.with_hidden, filter.with_partial)
                })?)
            }
            _ => self.list(path, filter, most)?,
        };
        let steps = self.store.unusual_steps(&rows)?;
        rows.into_iter().zip(steps).map(|(row, steps)| self.past_change(row, steps)).collect()
    }

    /// What a change did to each file under the roots. A move into or out of them is a creation or a deletion.
    pub(crate) fn files(&self, id: u64) -> Result<Vec<ChangedFile>, Refusal> {
        let as_visible = |file: ChangedFile| match (
            self.roots.contains(&file.path),
            file.source().map(|source| self.roots.contains(source)),
        ) {
            (true, None | Some(true)) => Some(file),
            (true, Some(false)) => Some(ChangedFile::new(Action::Create, &file.path, Vec::new())),
            (false, Some(true)) => Some(ChangedFile::new(Action::Delete, file.source()?, Vec::new())),
            (false, _) => None,
        };
        Ok(self.store.files(self.numbered(id)?.id)?.into_iter().filter_map(as_visible).collect())
    }

    pub(crate) fn numbered(&self, id: u64) -> Result<Row, Refusal> {
        let number = i64::try_from(id).unwrap_or(i64::MAX);
        let filter =
            Filter { first_id: number, last_id: Some(number), with_partial: true, ..Filter::default() };
        let rows = self.list(None, filter, 1)?;
        rows.into_iter().next().ok_or_else(|| Problem::NoSuchChange { id }.into())
    }

    /// A change and all later ones, the latest first, with those that a rule hides or that reach outside the roots.
    pub(crate) fn since(&self, first_id: i64) -> Result<Vec<Row>, Refusal> {
        self.list(
            None,
            Filter { first_id, with_hidden: true, with_partial: true, ..Filter::default() },
            usize::MAX,
        )
    }

    fn shows(&self, paths: &[PathBuf], with_hidden: bool, with_partial: bool) -> bool {
        let within = Vec::from_iter(paths.iter().filter(|path| self.roots.contains(path)));
        let is_in_reach = within.len() == paths.len() || with_partial && !within.is_empty();
        is_in_reach && (with_hidden || !within.iter().any(|path| self.roots.hides(path, false)))
    }

    /// The rows without their names outside the roots.
    fn trimmed(&self, mut rows: Vec<Row>) -> Vec<Row> {
        for row in &mut rows {
            let count = row.paths.len();
            row.paths.retain(|path| self.roots.contains(path));
            row.is_partial = row.paths.len() < count;
        }
        rows
    }

    fn past_change(&self, row: Row, steps: Vec<Done>) -> Result<PastChange, Refusal> {
        let mut takes_back = Vec::new();
        if [UNDO, REWIND].contains(&row.tool.as_str()) {
            takes_back.extend(self.store.reverted_by(row.id)?.into_iter().map(i64::unsigned_abs));
        }
        let mut change = PastChange {
            id: row.id.unsigned_abs(),
            time: SystemTime::UNIX_EPOCH + Duration::from_secs(row.at.unsigned_abs()),
            agent: row.agent,
            tool: row.tool,
            paths: row.paths,
            moves: Vec::new(),
            directories: Vec::new(),
            links: Vec::new(),
            mode_changes: Vec::new(),
            takes_back,
            is_undone: row.is_undone,
            is_partial: row.is_partial,
        };
        for Done { path, what, .. } in steps.into_iter().filter(|done| done.is_within(self.roots)) {
            match what {
                StepKind::Moved(source, _) => change.moves.push((source, path)),
                StepKind::Directory { .. } => change.directories.push(path),
                StepKind::Link { .. } => change.links.push(path),
                StepKind::Content { new_mode: Some(_), .. } => change.mode_changes.push(path),
                StepKind::Content { .. } => {}
            }
        }
        Ok(change)
    }
}
