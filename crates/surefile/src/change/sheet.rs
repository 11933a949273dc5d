//! Planning to set cells of a workbook. The cells are changed in the file, and its new view is read from the result.

use std::collections::HashMap;
use std::ops::Range;

use surefile_text::{Document, Encoding, Mask, Passage, Splices, carry_over, changed_lines, marker};

use super::current::{CurrentFile, Original};
use super::{Miss, Outcome, secrets};
use crate::access::secrets::mask_of;
use crate::base::refusal::{Problem, Refusal, SecretProblem};
use crate::base::request::CellEdit;
use crate::format::ChangedCells;

pub(super) fn plan(current: &CurrentFile<'_>, cells: &[CellEdit]) -> Result<Outcome, Miss> {
    let path = current.file.path();
    let original = current.original.as_ref().ok_or(Problem::NotAWorkbook { path })?;
    let Original { view, .. } = original;
    let mut outcome = Outcome::new(Splices::default(), Encoding::Utf8, current.seen.clone());

    // The new view hides every secret, so they are looked for in what was sent.
    let sent = cells.iter().flat_map(CellEdit::texts).collect::<Vec<_>>().join("\n");
    let markers = view.mask.markers().collect::<Vec<_>>().join("\n");
    outcome.passages = vec![Passage::from_parts(1, 1, markers, sent)];
    secrets::check(current, &mut outcome)?;
    let cells = with_hidden_values(cells, &view.mask).map_err(|problem| Refusal::of_secret(path, problem))?;

    let old_text = String::from_utf8_lossy(original.unmasked());
    let ChangedCells { bytes, text, overwritten, notes, warnings } =
        view.format.set_cells(&current.formats, path, original.stored(), &old_text, &cells)?;
    let in_view = |row: Range<usize>| view.mask.to_shown(row.start)..view.mask.to_shown(row.end);
    let unseen: Vec<_> =
        overwritten.into_iter().map(in_view).filter(|row| !current.seen.covers(row.clone())).collect();
    if current.is_guarded && !unseen.is_empty() {
        let count = unseen.len();
        return Err(current.unseen(unseen, count));
    }

    let mask = mask_of(text.as_bytes(), Encoding::Utf8, current.hider.as_ref());
    let new_view = Document::new(mask.hide(text.as_bytes()), Encoding::Utf8);
    let blocks = changed_lines(view.document.text(), new_view.text());
    let mut seen = carry_over(&current.seen, &view.document, &new_view, &blocks);
    // A row that the agent knew is still known, even if the reply has no room to show it again.
    for block in blocks.iter().filter(|block| current.seen.covers(block.old.clone())) {
        seen.add_bytes(block.new.clone());
    }
    Ok(Outcome {
        splices: Splices::between(original.stored(), &bytes),
        seen: mask.set_to_stored(seen),
        passages: Passage::between(view.document.text(), new_view.text()),
        changed: blocks.into_iter().map(|block| block.new).collect(),
        places: cells.len(),
        form_note: (!notes.is_empty()).then(|| format!("[{}]", notes.join(" "))),
        warnings,
        mask,
        hider_of_added: None,
        extracted: Some(text),
        ..outcome
    })
}

/// The cells with each of the file's markers replaced by the value that it stands for.
fn with_hidden_values<'a>(cells: &'a [CellEdit], mask: &Mask) -> Result<Vec<CellEdit>, SecretProblem<'a>> {
    let values: HashMap<_, _> = mask.markers().zip(mask.values()).collect();
    let reveal = |sent: &'a Option<String>| {
        let Some(sent) = sent else { return Ok(None) };
        let mut text = sent.clone();
        for marker in marker::look_alikes(sent, false) {
            match values.get(marker) {
                // The view escapes these characters, so the hidden value may differ from the cell's, or span two cells.
                Some(value) if value.contains(['|', '↵']) => return Err(SecretProblem::Ambiguous(marker)),
                Some(value) => text = text.replace(marker, value),
                None => {}
            }
        }
        Ok(Some(text))
    };
    let each = cells.iter().map(|cell| {
        Ok(CellEdit { text: reveal(&cell.text)?, formula: reveal(&cell.formula)?, ..cell.clone() })
    });
    each.collect()
}
