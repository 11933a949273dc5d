//! Planning a change to one cell of a notebook.

use std::ops::Range;

use surefile_media::notebook::{Cell, Notebook};
use surefile_text::{Passage, Replacement, with_lf};

use super::cell_memory::{is_unplaced, request_as_edits, unplaced_cell};
use super::{Miss, Outcome, Plan};
use crate::base::fingerprint::Fingerprint;
use crate::base::lookalikes::{escaped_lines, unescaped_lines};
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::{CellChange, CellType, NotebookEditRequest};
use crate::change::encoding;
use crate::change::losses;
use crate::config::settings::Settings;
use crate::store::ledger::{Purpose, Unchanged};

/// An `unseen` refusal shows a source of up to this many bytes itself.
const SHORT_SOURCE: usize = 2000;
/// The `cell_id` that puts a new cell first.
const TOP: &str = "top";

/// The cell that a plan replaces, inserts or deletes.
#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) id: String,
    pub(crate) index: usize,
    pub(crate) had_outputs: bool,
    /// Whether other cells are known by their positions, which have now changed.
    pub(crate) renumbers: bool,
    /// Whether it names no place, and so goes after the last cell that the agent inserted in the same way.
    pub(crate) follows_last_insert: bool,
}

impl Unchanged {
    pub(crate) fn change_cell(
        self,
        request: &NotebookEditRequest,
        settings: &Settings,
    ) -> Result<(Plan, Target), Miss> {
        let path = self.file().path();
        let parsed =
            self.original().and_then(|old| Some((&old.document, Notebook::parse(old.document.text())?)));
        let (document, notebook) = parsed.ok_or_else(|| Refusal::from(Problem::NotANotebook { path }))?;
        if notebook.major < 4 {
            return Err(Refusal::from(Problem::OldNotebook { path }).into());
        }
        let is_at_top = request.change == CellChange::Insert
            && request.cell_id.as_deref().is_some_and(|id| id.trim() == TOP && !notebook.stores_id(TOP));
        let index = match request.cell_id.as_deref() {
            Some(id) if !is_at_top => Some(self.find_cell(&notebook, id, settings)?),
            _ => None,
        };
        let sent = with_lf(&request.source);
        let source = unescaped_lines(&sent, notebook.cells.iter().map(|cell| cell.source.as_str()));
        // These would land twice if they were sent twice: after a deletion, the next cell takes a position's id.
        let may_land_twice = match request.change {
            CellChange::Insert => true,
            CellChange::Delete => index.is_some_and(|index| !notebook.cells[index].has_own_id),
            CellChange::Replace => false,
        };
        let as_edits = if may_land_twice { request_as_edits(request, &sent) } else { Vec::new() };
        if may_land_twice && self.own_edits().is_repeated_by(&Vec::from_iter(&as_edits)) {
            return Err(Refusal::from(match request.change {
                CellChange::Insert => Problem::RepeatedInsert { path },
                _ => Problem::RepeatedDelete { path },
            })
            .into());
        }
        let mut doubts = Vec::new();
        let mut unplaced = None;
        let (changes, target) = match (request.change, index) {
            (CellChange::Insert, _) => {
                // Several inserts that name no place come out in the order that they were sent.
                let followed = match request.cell_id {
                    None => (0..notebook.cells.len())
                        .rfind(|&index| is_unplaced(self.own_edits(), &notebook, index)),
                    Some(_) => None,
                };
                let index = index.or(followed).map_or(0, |above| above + 1);
                let own_id = notebook.has_ids().then(|| new_id(&notebook, document.bytes(), &source));
                if request.cell_id.is_none() {
                    unplaced = Some(unplaced_cell(own_id.as_deref(), index, &source));
                }
                let id = own_id.unwrap_or_else(|| notebook.id_by_position(index));
                doubts = losses::of_cell(&self, &id, "", &source, settings);
                let kind = request.cell_type.unwrap_or(CellType::Code).name();
                let renumbers = notebook.cells[index..].iter().any(|cell| !cell.has_own_id);
                (
                    vec![notebook.insert(index, &source, kind, &id)],
                    Target {
                        id,
                        index,
                        had_outputs: false,
                        renumbers,
                        follows_last_insert: followed.is_some(),
                    },
                )
            }
            (_, None) => {
                return Err(Refusal::from(Problem::MissingArgument {
                    tool: "notebook_edit",
                    name: "cell_id",
                })
                .into());
            }
            (change, Some(index)) => {
                let cell = &notebook.cells[index];
                self.require_cell_seen(cell, index, settings)?;
                let kind = request.cell_type.map_or(cell.kind.as_str(), |kind| kind.name());
                let is_deleted = change == CellChange::Delete;
                if !is_deleted && (source.as_ref(), kind) == (cell.source.as_str(), cell.kind.as_str()) {
                    return Err(Refusal::from(Problem::SameSource).into());
                }
                if !is_deleted {
                    doubts = losses::of_cell(&self, &cell.id, &cell.source, &source, settings);
                }
                let changes = if is_deleted {
                    vec![notebook.delete(index)]
                } else {
                    notebook.replace(index, &source, kind)
                };
                if !is_deleted && !cell.has_own_id && is_unplaced(self.own_edits(), &notebook, index) {
                    unplaced = Some(unplaced_cell(None, index, &source));
                }
                let renumbers = is_deleted && notebook.cells[index + 1..].iter().any(|cell| !cell.has_own_id);
                (
                    changes,
                    Target {
                        id: cell.id.clone(),
                        index,
                        had_outputs: cell.kind == "code" && !cell.outputs().is_empty(),
                        renumbers,
                        follows_last_insert: false,
                    },
                )
            }
        };

        let minimal = |(range, text): &'_ (Range<usize>, String)| -> Vec<Replacement<'static>> {
            let parts = Replacement::minimal(&document.text()[range.clone()], text, [range.start]);
            parts.into_iter().map(Replacement::into_owned).collect()
        };
        let replacements: Vec<_> = changes.iter().flat_map(minimal).collect();
        let splices = document.splices(&replacements).map_err(|cause| encoding::unencodable(&self, cause))?;
        let seen = self.seen().after(&splices, document.byte_len());
        let outcome = Outcome {
            passages: Passage::around(document.text(), &replacements),
            own_edits: self
                .own_edits()
                .clone()
                .only_recent()
                .after(&Vec::from_iter(unplaced.iter().chain(&as_edits)), Vec::new()),
            doubts,
            ..Outcome::new(splices, document.form().encoding, seen)
        };
        Ok((Plan::new(self, outcome, settings)?, target))
    }

    fn find_cell(&self, notebook: &Notebook<'_>, id: &str, settings: &Settings) -> Result<usize, Refusal> {
        let mut named = notebook.cells.iter().enumerate().filter(|(_, cell)| cell.id == id.trim());
        match (named.next(), named.next()) {
            // After someone else's change, a position may mean another cell.
            (Some((index, cell)), None) if cell.has_own_id || self.merged().is_none() => Ok(index),
            _ if self.merged().is_some() => Err(self.stale(Purpose::Cell, settings)),
            _ => Err(Problem::NoSuchCell {
                path: self.file().path(),
                id,
                known: notebook.cells.iter().map(|cell| cell.id.as_str()).collect(),
            }
            .into()),
        }
    }

    /// Only its source must have been shown: outputs are cleared anyway, and change with every run.
    fn require_cell_seen(&self, cell: &Cell<'_>, index: usize, settings: &Settings) -> Result<(), Miss> {
        let bytes: Vec<_> = self
            .original()
            .iter()
            .flat_map(|old| old.document.to_bytes([cell.source_span.clone()]))
            .collect();
        if !self.is_guarded() || bytes.iter().all(|range| self.seen().covers(range.clone())) {
            return Ok(());
        }
        if self.merged().is_some() {
            return Err(self.stale(Purpose::Cell, settings).into());
        }
        let path = self.file().path();
        let (refusal, source) = (
            Refusal::from(Problem::UnseenCellButShown { path }),
            format!("{}\n", escaped_lines(&cell.source)),
        );
        if refusal.room(settings.budget()).at_most(SHORT_SOURCE).fits(&source) {
            return Err(Miss { refusal: refusal.with_body(source), shown: bytes });
        }
        Err(Refusal::from(Problem::UnseenCells { path, cells: index + 1..=index + 1 }).into())
    }
}

/// Eight hex digits, as Jupyter's are. They come from the content, so that planning stays pure. The new source is
/// part of that, or a cell that is inserted after another was deleted could get that one's id.
fn new_id(notebook: &Notebook<'_>, bytes: &[u8], source: &str) -> String {
    let first = String::from(Fingerprint::of_pieces([bytes, source.as_bytes()]));
    let hashes = std::iter::successors(Some(first), |last| Some(Fingerprint::of(last.as_bytes()).into()));
    hashes.map(|hash| hash[..8].to_owned()).find(|id| !notebook.stores_id(id)).unwrap_or_default()
}
