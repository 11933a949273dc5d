//! Following a file from a past change to the present, and reconstructing its earlier content from what it holds now.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use surefile_text::{Binary, Document};

use super::{Done, Filter, Record, Row, StepKind, UNDO, Visible};
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_FILE;
use crate::base::names::moved_path;
use crate::base::refusal::{Problem, Refusal};
use crate::format::Formats;

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Before,
    After,
}

/// A change and all later ones, the earliest first. Each record is loaded when it is first needed.
pub(crate) struct Timeline<'a> {
    history: Visible<'a>,
    changes: Vec<(Row, OnceCell<Record>)>,
    first_has_moves: bool,
}

/// What has become of a file since some moment.
struct Trail<'a> {
    /// The steps that changed its content, the earliest first.
    steps: Vec<(&'a Record, &'a Done)>,
    /// Its name now, or `None` if the last of those steps deleted it.
    name: Option<PathBuf>,
}

impl<'a> Visible<'a> {
    /// The timeline that begins with this change.
    pub(crate) fn timeline(self, first_id: i64) -> Result<Timeline<'a>, Refusal> {
        self.timeline_of(Filter { first_id, ..Filter::default() })
    }

    fn timeline_of(self, filter: Filter<'_>) -> Result<Timeline<'a>, Refusal> {
        let rows = self.list(None, filter, usize::MAX)?;
        let first = &rows[rows.len().saturating_sub(1)..];
        let first_has_moves = self.store.moves(first)?.iter().any(|moves| !moves.is_empty());
        Ok(Timeline {
            first_has_moves,
            history: self,
            changes: rows.into_iter().rev().map(|row| (row, OnceCell::new())).collect(),
        })
    }

    /// A file's text just before or after a change. It is empty where there was no file.
    pub(crate) fn text_around(
        self,
        id: u64,
        asked: &Path,
        side: Side,
        formats: Formats<'_>,
    ) -> Result<String, Refusal> {
        let row = self.numbered(id)?;
        let record = self.store.load(row.id)?;
        let location = self.roots.locate(asked)?;
        let path = location.path();
        // A rewind can touch one name several times.
        let mut touches = record.steps.iter().enumerate().filter_map(|(index, done)| match &done.what {
            StepKind::Content { old, new, .. } if done.path == path => Some((index, *old, *new)),
            _ => None,
        });
        let (next_step, wanted) = match side {
            Side::Before => touches.next().map(|(index, old, _)| (index, old.map(|old| old.0))),
            Side::After => touches.next_back().map(|(index, _, new)| (index + 1, new)),
        }
        .ok_or(Problem::NotInChange { path, id })?;
        let Some(wanted) = wanted else { return Ok(String::new()) };
        let timeline =
            self.timeline_of(Filter { first_id: row.id, with_partial: true, ..Filter::default() })?;
        let bytes = timeline.content(path, next_step, wanted)?.ok_or(Problem::TextGone { path, id })?;
        if let Some(text) = formats.document_text(path, &bytes)? {
            return Ok(text);
        }
        let encoding = surefile_text::detect(&bytes, location.hints(formats.settings, None))
            .map_err(|Binary(what)| Problem::Binary { path, what, len: bytes.len() as u64 })?;
        Ok(Document::new(bytes, encoding).text().into())
    }
}

impl Timeline<'_> {
    /// The changes after the first.
    pub(crate) fn later(&self) -> impl Iterator<Item = &Row> {
        self.changes.iter().skip(1).map(|(row, _)| row)
    }

    /// Whether a later change that still stands, other than an undo, has touched the files of the first.
    pub(crate) fn has_later_work(&self) -> bool {
        let names = || {
            self.changes.iter().take(1).flat_map(|(first, _)| &first.paths).flat_map(|path| path.ancestors())
        };
        let mut standing = self.later().filter(|later| later.tool != UNDO && !later.is_undone);
        standing.any(|later| names().any(|name| later.touches(name)))
    }

    /// The current path of the file that a step of the first change edited. For any other step, the step's own path.
    pub(crate) fn name_now(&self, done: &Done) -> Result<PathBuf, Refusal> {
        let is_edit = matches!(done.what, StepKind::Content { old: Some(_), new: Some(_), .. });
        // If the change itself moved files, taking it back brings them to their old names first.
        let moved = if is_edit && !self.first_has_moves { self.trail(&done.path, 1, 0)?.name } else { None };
        Ok(moved.unwrap_or_else(|| done.path.clone()))
    }

    /// Reconstructs what a file held just before a step of the first change. `wanted` is the hash of that content.
    ///
    /// Returns `None` if the result has another hash, which means that another program has changed the file.
    pub(crate) fn content(
        &self,
        path: &Path,
        step: usize,
        wanted: Fingerprint,
    ) -> Result<Option<Vec<u8>>, Refusal> {
        let trail = self.trail(path, 0, step)?;
        let mut bytes = trail.name.as_deref().and_then(|name| self.bytes_now(name)).unwrap_or_default();
        let mut fingerprint = Fingerprint::of(&bytes);
        for (record, done) in trail.steps.into_iter().rev() {
            if fingerprint == wanted {
                break;
            }
            // A step that did not leave these bytes was never saved, or a person has reverted it.
            if let StepKind::Content { new, undo, .. } = &done.what
                && new.is_none_or(|new| new == fingerprint)
                && let Some(earlier) = record.restore(undo, &bytes)
            {
                fingerprint = Fingerprint::of(&earlier);
                bytes = earlier;
            }
        }
        Ok((fingerprint == wanted).then_some(bytes))
    }

    /// Follows a file from a step of one of the changes.
    fn trail(&self, path: &Path, first_change: usize, first_step: usize) -> Result<Trail<'_>, Refusal> {
        let mut name = path.to_owned();
        let mut steps = Vec::new();
        for (number, (row, loaded)) in self.changes.iter().skip(first_change).enumerate() {
            if !name.ancestors().any(|above| row.touches(above)) {
                continue;
            }
            let record = match loaded.get() {
                Some(record) => record,
                None => {
                    let record = self.history.store.load(row.id)?;
                    loaded.get_or_init(|| record)
                }
            };
            for done in record.steps.iter().skip(if number == 0 { first_step } else { 0 }) {
                match &done.what {
                    // Both are resolved paths, whose bytes are much quicker to compare than their components.
                    StepKind::Content { new, .. } if done.path.as_os_str() == name.as_os_str() => {
                        steps.push((record, done));
                        if new.is_none() {
                            return Ok(Trail { steps, name: None });
                        }
                    }
                    StepKind::Moved(source, _) if let Some(moved) = moved_path(&name, source, &done.path) => {
                        name = moved
                    }
                    _ => {}
                }
            }
        }
        Ok(Trail { steps, name: Some(name) })
    }

    fn bytes_now(&self, path: &Path) -> Option<Vec<u8>> {
        let (file, status) = self.history.roots.find_again(path).ok()??.open_without_approval().ok()??;
        file.read_all(status.len, LARGEST_FILE).ok()?
    }
}
