//! Storing a change in a file whose text was extracted from a container, as that of a docx is from a ZIP.

use surefile_text::{Document, Encoding, Replacement, Splices, Undo, carry_over, changed_lines};

use super::current::CurrentFile;
use super::version::passages_between;
use super::{Outcome, secrets};
use crate::access::secrets::mask_of;
use crate::base::refusal::Refusal;
use crate::format::Repacked;

/// Turns an outcome that was planned on the extracted text, which is UTF-8 with LF, into one for the file's bytes.
pub(super) fn store_in_container(current: &CurrentFile<'_>, outcome: &mut Outcome) -> Result<(), Refusal> {
    let Some(original) = &current.original else { return Ok(()) };
    let planned = Document::new(result_of(&outcome.splices, original.view.document.bytes()), Encoding::Utf8);
    let mut seen = outcome.seen.clone();
    secrets::reveal(current, outcome)?;

    let old_text = String::from_utf8_lossy(original.unmasked());
    let mut replacements = Vec::new();
    for (range, bytes) in outcome.splices.iter() {
        // Putting the hidden values back replaces the whole text, so each splice is narrowed to what differs.
        let new_text = String::from_utf8_lossy(bytes);
        let narrowed = Replacement::minimal(&old_text[range.clone()], &new_text, [range.start]);
        replacements.extend(narrowed.into_iter().map(Replacement::into_owned));
    }
    let path = current.file.path();
    let Repacked { bytes, text } =
        original.view.format.repack(&current.formats, path, original.stored(), &replacements)?;

    // The new text can differ from the planned one, for example in the numbers of a list.
    let mask = mask_of(text.as_bytes(), Encoding::Utf8, current.hider.as_ref());
    let view = Document::new(mask.hide(text.as_bytes()), Encoding::Utf8);
    let differences = changed_lines(planned.text(), view.text());
    if !differences.is_empty() {
        let moves = Undo::of_blocks(planned.text(), &differences);
        seen = carry_over(&seen, &planned, &view, &differences);
        outcome.changed = outcome.changed.iter().map(|range| moves.forward(range.clone())).collect();
        outcome.own_edits.forget_text();
        outcome.passages = passages_between(original.view.document.text(), view.text());
    }
    outcome.seen = mask.set_to_stored(seen);
    outcome.mask = mask;
    outcome.hider_of_added = None;
    outcome.splices = Splices::between(original.stored(), &bytes);
    outcome.extracted = Some(text);
    Ok(())
}

fn result_of(splices: &Splices, old: &[u8]) -> Vec<u8> {
    Vec::from_iter(splices.pieces(old)).concat()
}
