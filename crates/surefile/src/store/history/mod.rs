//! The record of past changes, from which they are shown and taken back.

mod erase;
mod record;
mod store;
mod timeline;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub(crate) use record::{Before, Done, Record, StepKind};
use store::Moves;
pub(crate) use store::{Author, Filter, Row, Store};
use surefile_text::names::from_printable;
pub(crate) use timeline::{Side, Timeline};

use crate::access::path::Roots;
use crate::base::content::PastChange;
use crate::base::refusal::{Problem, Refusal};

/// The tool that history names for an undo.
pub(crate) const UNDO: &str = "undo";

/// The part of history that lies wholly under a caller's roots.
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
        let with_hidden = filter.with_hidden;
        let is_visible = |paths: &[PathBuf]| self.shows(paths, with_hidden);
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
            return Ok(rows);
        };
        self.store.list(&Filter { path: Some(&path), ..filter }, most, is_visible)
    }

    /// Like [`Visible::list`], in the form that callers of the library get. A directory stands for all that it holds.
    pub(crate) fn past_changes(
        &self,
        path: Option<&Path>,
        filter: Filter<'_>,
        most: usize,
    ) -> Result<Vec<PastChange>, Refusal> {
        let past = |(row, moves): (Row, Moves)| PastChange {
            id: row.id.unsigned_abs(),
            time: SystemTime::UNIX_EPOCH + Duration::from_secs(row.at.unsigned_abs()),
            agent: row.agent,
            tool: row.tool,
            paths: row.paths,
            moves,
            is_undone: row.is_undone,
        };
        let named = path.filter(|path| self.roots.readable_link(path).is_none());
        let rows = match named.map(|path| self.roots.locate(path)) {
            Some(Ok(dir)) if dir.is_directory() => {
                self.store.list(&filter, most, |paths: &[PathBuf]| {
                    paths.iter().any(|path| path.starts_with(dir.path()))
                        && self.shows(paths, filter.with_hidden)
                })?
            }
            _ => self.list(path, filter, most)?,
        };
        let moves = self.store.moves(&rows)?;
        Ok(rows.into_iter().zip(moves).map(past).collect())
    }

    fn shows(&self, paths: &[PathBuf], with_hidden: bool) -> bool {
        paths.iter().all(|path| self.roots.contains(path) && (with_hidden || !self.roots.hides(path, false)))
    }

    pub(crate) fn numbered(&self, id: u64) -> Result<Row, Refusal> {
        let number = i64::try_from(id).unwrap_or(i64::MAX);
        let rows =
            self.list(None, Filter { first_id: number, last_id: Some(number), ..Filter::default() }, 1)?;
        rows.into_iter().next().ok_or_else(|| Problem::NoSuchChange { id }.into())
    }

    /// A change and all later ones, the latest first, including those to files that a rule hides.
    pub(crate) fn since(&self, first_id: i64) -> Result<Vec<Row>, Refusal> {
        self.list(None, Filter { first_id, with_hidden: true, ..Filter::default() }, usize::MAX)
    }
}
