//! Planning a change to one cell of a notebook.

use std::ops::Range;

use surefile_media::notebook::{Cell, Notebook};
use surefile_text::{Passage, Replacement, with_lf};

use super::current::CurrentFile;
use super::operation::{Digest, Operation, Purpose};
use super::{Miss, Outcome, encoding, losses};
use crate::base::fingerprint::Fingerprint;
use crate::base::lookalikes::{escaped_lines, unescaped_lines};
use crate::base::refusal::{Doubt, Problem};
use crate::base::request::{CellChange, CellType, NotebookEditRequest};

/// An `unseen` refusal shows a source of up to this many bytes.
const SHORT_SOURCE: usize = 2000;
/// The `cell_id` that puts a new cell first.
const TOP: &str = "top";

/// The cell that a plan replaces, inserts or deletes.
#[derive(Debug)]
pub(crate) struct ChangedCell {
    pub(crate) id: String,
    pub(crate) index: usize,
    pub(crate) had_outputs: bool,
    /// Whether later cells are known by their positions, which have now changed.
    pub(crate) renumbers: bool,
    /// Whether it names no place, and so goes after the last cell that the agent inserted in the same way.
    pub(crate) follows_last_insert: bool,
}

/// The result of planning an insertion, a replacement or a deletion.
struct CellEdit {
    /// Ranges of the notebook's JSON, and their new text.
    changes: Vec<(Range<usize>, String)>,
    cell: ChangedCell,
    doubts: Vec<Doubt>,
    /// Set if the next insertion that names no place should follow this cell.
    unplaced: Option<Fingerprint>,
}

pub(super) fn plan(current: &CurrentFile<'_>, request: &NotebookEditRequest) -> Result<Outcome, Miss> {
    let path = current.file.path();
    let parsed = current.document().zip(Notebook::parse(current.text()));
    let (document, notebook) = parsed.ok_or(Problem::NotANotebook { path })?;
    if notebook.major < 4 {
        return Err(Problem::OldNotebook { path }.into());
    }
    let is_insertion = request.change == CellChange::Insert;
    let index = match request.cell_id.as_deref() {
        Some(id) if is_insertion && id.trim() == TOP && !notebook.stores_id(TOP) => None,
        Some(id) => Some(find_cell(current, &notebook, id)?),
        None => None,
    };
    // These would take effect twice if they were sent twice. After a deletion, the next cell gets the same `cell-N` id.
    let deletes_by_position =
        request.change == CellChange::Delete && index.is_some_and(|index| !notebook.cells[index].has_own_id);
    let digest = (is_insertion || deletes_by_position).then(|| Operation::Cell(request).digest());
    if digest.is_some_and(|digest| current.own_edits.is_repeated_by(digest)) {
        let problem =
            if is_insertion { Problem::RepeatedInsert { path } } else { Problem::RepeatedDelete { path } };
        return Err(problem.into());
    }

    let sent = with_lf(&request.source);
    let source = unescaped_lines(&sent, notebook.cells.iter().map(|cell| cell.source.as_str()));
    let edit = match (request.change, index) {
        (CellChange::Insert, _) => insert(current, &notebook, request, index, &source),
        (CellChange::Replace, Some(index)) => replace(current, &notebook, request, index, &source)?,
        (CellChange::Delete, Some(index)) => delete(current, &notebook, index)?,
        (_, None) => return Err(Problem::MissingArgument { tool: "notebook_edit", name: "cell_id" }.into()),
    };
    let mut replacements = Vec::new();
    for (range, text) in &edit.changes {
        replacements.extend(Replacement::minimal(&document.text()[range.clone()], text, [range.start]));
    }
    let splices = document.splices(&replacements).map_err(|cause| encoding::unencodable(current, cause))?;
    let seen = current.seen.after(&splices, document.byte_len());
    Ok(Outcome {
        passages: Passage::around(document.text(), &replacements),
        own_edits: current.own_edits.after_cell(digest, deletes_by_position, edit.unplaced),
        doubts: edit.doubts,
        cell: Some(edit.cell),
        ..Outcome::new(splices, document.form().encoding, seen)
    })
}

fn insert(
    current: &CurrentFile<'_>,
    notebook: &Notebook<'_>,
    request: &NotebookEditRequest,
    above: Option<usize>,
    source: &str,
) -> CellEdit {
    // Several insertions that name no place come out in the order in which they were sent.
    let names_no_place = request.cell_id.is_none();
    let mut followed = None;
    if names_no_place {
        followed = (0..notebook.cells.len()).rfind(|&index| is_unplaced(current, notebook, index));
    }
    let index = above.or(followed).map_or(0, |above| above + 1);
    let own_id = notebook.has_ids().then(|| new_id(notebook, current.text(), source));
    let unplaced = names_no_place.then(|| cell_digest(own_id.as_deref(), index, source));
    let id = own_id.unwrap_or_else(|| notebook.id_by_position(index));
    CellEdit {
        changes: vec![notebook.insert(
            index,
            source,
            request.cell_type.unwrap_or(CellType::Code).name(),
            &id,
        )],
        doubts: losses::of_cell(current, &id, "", source),
        unplaced,
        cell: ChangedCell {
            id,
            index,
            had_outputs: false,
            renumbers: notebook.cells[index..].iter().any(|cell| !cell.has_own_id),
            follows_last_insert: followed.is_some(),
        },
    }
}

fn replace(
    current: &CurrentFile<'_>,
    notebook: &Notebook<'_>,
    request: &NotebookEditRequest,
    index: usize,
    source: &str,
) -> Result<CellEdit, Miss> {
    let cell = &notebook.cells[index];
    require_seen(current, cell, index)?;
    let kind = request.cell_type.map_or(cell.kind.as_str(), |kind| kind.name());
    if source == cell.source && kind == cell.kind {
        return Err(Problem::SameSource.into());
    }
    let stays_unplaced = !cell.has_own_id && is_unplaced(current, notebook, index);
    Ok(CellEdit {
        changes: notebook.replace(index, source, kind),
        cell: ChangedCell::existing(cell, index),
        doubts: losses::of_cell(current, &cell.id, &cell.source, source),
        unplaced: stays_unplaced.then(|| cell_digest(None, index, source)),
    })
}

fn delete(current: &CurrentFile<'_>, notebook: &Notebook<'_>, index: usize) -> Result<CellEdit, Miss> {
    let cell = &notebook.cells[index];
    require_seen(current, cell, index)?;
    let renumbers = notebook.cells[index + 1..].iter().any(|cell| !cell.has_own_id);
    Ok(CellEdit {
        changes: vec![notebook.delete(index)],
        cell: ChangedCell { renumbers, ..ChangedCell::existing(cell, index) },
        doubts: Vec::new(),
        unplaced: None,
    })
}

impl ChangedCell {
    fn existing(cell: &Cell<'_>, index: usize) -> Self {
        let had_outputs = cell.kind == "code" && !cell.outputs().is_empty();
        Self { id: cell.id.clone(), index, had_outputs, renumbers: false, follows_last_insert: false }
    }
}

fn find_cell(current: &CurrentFile<'_>, notebook: &Notebook<'_>, id: &str) -> Result<usize, Miss> {
    let is_merged = current.outside_change.is_some();
    let mut named = notebook.cells.iter().enumerate().filter(|(_, cell)| cell.id == id.trim());
    match (named.next(), named.next()) {
        // After someone else's change, a position may mean another cell.
        (Some((index, cell)), None) if cell.has_own_id || !is_merged => Ok(index),
        _ if is_merged => Err(current.stale(Purpose::Cell)),
        _ => {
            let known = notebook.cells.iter().map(|cell| cell.id.as_str()).collect();
            Err(Problem::NoSuchCell { path: current.file.path(), id, known }.into())
        }
    }
}

/// Only the cell's source must have been shown. Its outputs are cleared anyway, and change with every run.
fn require_seen(current: &CurrentFile<'_>, cell: &Cell<'_>, index: usize) -> Result<(), Miss> {
    let bytes = current.document().and_then(|document| document.to_bytes([cell.source_span.clone()]).next());
    if !current.is_guarded || bytes.is_some_and(|bytes| current.seen.covers(bytes)) {
        return Ok(());
    }
    if current.outside_change.is_some() {
        return Err(current.stale(Purpose::Cell));
    }
    let path = current.file.path();
    let miss = Miss::from(Problem::UnseenCellButShown { path });
    let source = format!("{}\n", escaped_lines(&cell.source));
    if miss.room(current).at_most(SHORT_SOURCE).fits(&source) {
        return Err(miss.showing(current, source, vec![cell.source_span.clone()]));
    }
    Err(Problem::UnseenCells { path, cells: index + 1..=index + 1 }.into())
}

/// Whether the agent inserted this cell lately without naming a place.
fn is_unplaced(current: &CurrentFile<'_>, notebook: &Notebook<'_>, index: usize) -> bool {
    let cell = &notebook.cells[index];
    current.own_edits.is_unplaced(cell_digest(cell.has_own_id.then_some(&cell.id), index, &cell.source))
}

/// How the ledger identifies a cell: by its id, or else by its position and source.
fn cell_digest(own_id: Option<&str>, index: usize, source: &str) -> Fingerprint {
    match own_id {
        Some(id) => Digest::default().text(id).finish(),
        None => Digest::default().number(index).text(source).finish(),
    }
}

/// Eight hex digits, like Jupyter's ids. They are a hash of the notebook, so that a repeated call makes the same plan.
/// The new source is hashed too, so that a new cell does not get the id of one that was just deleted.
fn new_id(notebook: &Notebook<'_>, text: &str, source: &str) -> String {
    let first = String::from(Fingerprint::of_pieces([text.as_bytes(), source.as_bytes()]));
    let hashes = std::iter::successors(Some(first), |last| Some(Fingerprint::of(last.as_bytes()).into()));
    hashes.map(|hash| hash[..8].to_owned()).find(|id| !notebook.stores_id(id)).unwrap_or_default()
}
