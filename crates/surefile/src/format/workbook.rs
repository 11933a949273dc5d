//! Setting cells of an xlsx, which the worker does.

use std::path::Path;

use surefile_documents::{CellChange, CellError, CellValue, row_lines};
use surefile_media::worker::{Request, Response};

use super::renderer::Renderer;
use super::{ChangedCells, Formats};
use crate::base::fingerprint::Fingerprint;
use crate::base::refusal::documents::DocumentProblem;
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::CellEdit;

/// See [`Format::set_cells`](super::Format::set_cells).
pub(super) fn set_cells(
    formats: &Formats<'_>,
    path: &Path,
    container: &[u8],
    old_text: &str,
    cells: &[CellEdit],
) -> Result<ChangedCells, Refusal> {
    let refuse = |problem| Refusal::of_document(path, problem);
    let changes = cells
        .iter()
        .map(change_of)
        .collect::<Result<_, _>>()
        .map_err(|error| refuse(DocumentProblem::Cell(error)))?;
    let mut renderer = Renderer::start_for(*formats, path)?;
    let (bytes, set) = match renderer.ask(Request::SetCells(container.to_vec(), changes))? {
        Response::CellsSet(bytes, set) => (bytes, set),
        Response::BadCell(error) => return Err(refuse(DocumentProblem::Cell(error))),
        _ => return Err(renderer.died()),
    };
    drop(renderer);
    if bytes == container {
        return Err(refuse(DocumentProblem::SameCells));
    }
    // Reading the result proves that it is sound, and leaves its text in the cache for the next call.
    let extracted = formats.extract(path, bytes.clone(), Fingerprint::of(&bytes))?;
    let extracted = extracted.ok_or(Problem::NotAWorkbook { path })?;
    Ok(ChangedCells {
        bytes,
        text: String::from_utf8_lossy(&extracted.text).into_owned(),
        overwritten: row_lines(old_text, &set.overwritten),
        notes: extracted.notes.clone(),
        warnings: set.warnings,
    })
}

fn change_of(edit: &CellEdit) -> Result<CellChange, CellError> {
    let filled = |text: &Option<String>| {
        text.as_ref().filter(|text| !text.is_empty()).map(|text| text.replace('↵', "\n"))
    };
    // Some APIs make a model send every field, and it then fills the unused number with 0.
    let value = match (filled(&edit.text), edit.number, filled(&edit.formula)) {
        (None, None, None) => CellValue::Empty,
        (None, Some(number), None) => CellValue::Number(number),
        (Some(text), None | Some(0.0), None) => CellValue::Text(text),
        (None, None | Some(0.0), Some(formula)) => CellValue::Formula(formula),
        _ => {
            return Err(CellError::Invalid(format!(
                "{} has several values. Send only one of text, number and formula.",
                edit.cell
            )));
        }
    };
    Ok(CellChange { cell: edit.cell.clone(), value })
}
