//! What the ledger remembers of an agent's changes to a notebook's cells.
//!
//! [`OwnEdits`] keeps hashes of text edits. So each fact here is an edit whose old text starts with a NUL.

use surefile_media::notebook::Notebook;

use crate::base::request::{CellChange, NotebookEditRequest, TextEdit};
use crate::store::ledger::OwnEdits;

/// The edits that stand for a request, by which a repeat of it is noticed.
pub(super) fn request_as_edits(request: &NotebookEditRequest, source: &str) -> Vec<TextEdit> {
    let call = format!("\0{} {:?} {:?}", request.change as u8, request.cell_id, request.cell_type);
    let mut edits = vec![TextEdit::new(call, source)];
    if request.change == CellChange::Delete {
        edits.push(deletion());
    }
    edits
}

/// Whether the agent's last change deleted a cell that was named by its position.
pub(crate) fn ends_in_deletion(own_edits: &OwnEdits) -> bool {
    own_edits.is_repeated_by(&[&deletion()])
}

/// Says that the agent inserted this cell without naming a place. A cell without an id is known by its position
/// and its source.
pub(super) fn unplaced_cell(own_id: Option<&str>, index: usize, source: &str) -> TextEdit {
    match own_id {
        Some(id) => TextEdit::new("\0unplaced", id),
        None => TextEdit::new(format!("\0unplaced at {index}"), source),
    }
}

pub(super) fn is_unplaced(own_edits: &OwnEdits, notebook: &Notebook<'_>, index: usize) -> bool {
    let cell = &notebook.cells[index];
    own_edits.made(&unplaced_cell(cell.has_own_id.then_some(&cell.id), index, &cell.source)).is_some()
}

fn deletion() -> TextEdit {
    TextEdit::new("\0deletion", "")
}
