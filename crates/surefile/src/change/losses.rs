//! Looking for work that a planned change would destroy. Each finding is a reason to refuse the change once.

use std::borrow::Cow;

use surefile_media::notebook::Notebook;
use surefile_text::{Document, Loss, Passage, Placeholder};

use super::current::CurrentFile;
use crate::base::refusal::{Doubt, display_path};

/// The check for a reverted change skips larger files. No model rewrites one from memory, and comparing it is slow.
const LARGEST_COMPARED: usize = 4 << 20;

/// The text that a loss's line numbers refer to.
#[derive(Clone, Copy)]
enum Part<'a> {
    File,
    /// The notebook's cell with this id.
    Cell(&'a str),
    /// The sources of all of the notebook's cells.
    Sources,
}

/// For edits and patches, which change these passages.
pub(super) fn of_edit(current: &CurrentFile<'_>, passages: &[Passage]) -> Vec<Doubt> {
    doubts(current, Part::File, || Loss::in_edit(current.text(), passages))
}

/// For a write of `new`, with LF for its line breaks.
pub(super) fn of_write(current: &CurrentFile<'_>, new: &str) -> Vec<Doubt> {
    let old = current.text();
    let was_notebook = current.view().is_some_and(|view| !view.format.has_lines());
    let may_be_notebook = was_notebook || current.file.extension().eq_ignore_ascii_case("ipynb");
    let new_sources = if may_be_notebook && current.settings().confirm { sources_of(new) } else { None };
    let mut found = Vec::new();
    if let Some(new) = &new_sources {
        let old = sources_of(old).unwrap_or_default();
        found = doubts(current, Part::Sources, || Loss::in_rewrite(&old, new));
    }
    found.extend(doubts(current, Part::File, || {
        let mut losses = Loss::in_rewrite(old, new);
        if new_sources.is_some() {
            // The sources were judged above, and JSON needs its `\n`. Outputs can still be dropped.
            losses.retain(|loss| !matches!(loss, Loss::Flattened { .. } | Loss::Retyped { .. }));
        }
        if old.len().max(new.len()) <= LARGEST_COMPARED
            && let Some(previous) = before_latest_change(current)
        {
            losses.extend(Loss::of_latest_change(&previous, old, new));
        }
        losses
    }));
    found
}

/// For a notebook's cell. `old` is empty for a new one.
pub(super) fn of_cell(current: &CurrentFile<'_>, id: &str, old: &str, new: &str) -> Vec<Doubt> {
    doubts(current, Part::Cell(id), || Loss::in_rewrite(old, new))
}

fn doubts(current: &CurrentFile<'_>, part: Part<'_>, find: impl FnOnce() -> Vec<Loss>) -> Vec<Doubt> {
    let mut losses = if current.settings().confirm { find() } else { Vec::new() };
    if losses.is_empty() {
        return Vec::new();
    }
    // All other quotes come from the file's view, which has markers already.
    for loss in &mut losses {
        if let (Loss::Placeholder(Placeholder::Comment { text, .. }), Some(hider)) =
            (loss, current.hider.as_ref())
        {
            *text = hider.hide(text).into_owned();
        }
    }
    let path = display_path(current.file.path());
    let place = match part {
        Part::Cell(id) => format!("cell {} of {path}", display_path(id.as_ref())),
        Part::Sources => format!("the joined cell sources of {path}"),
        Part::File => path.to_string(),
    };
    losses.iter().map(|loss| Doubt::of(loss, &place, current.tool_names())).collect()
}

/// The sources of a notebook's cells as one text, so that a placeholder for several cells is seen too.
fn sources_of(text: &str) -> Option<String> {
    Some(Notebook::parse(text)?.cells.iter().flat_map(|cell| [cell.source.trim_end(), "\n"]).collect())
}

/// The file's text before its latest change, with markers for its secrets, if the ledger knows that change.
fn before_latest_change(current: &CurrentFile<'_>) -> Option<String> {
    let original = current.original.as_ref()?;
    let previous = match current.own_edits.outside_change() {
        // It was recorded from the file's own text, which has no markers.
        Some(undo) => {
            let file = Document::new(original.unmasked().to_vec(), original.view.document.form().encoding);
            undo.applied_to(file.text().to_owned())?
        }
        None => current.own_edits.before_last_change(current.text())?,
    };
    let hidden = current.hider.as_ref().map(|hider| hider.hide(&previous));
    Some(if let Some(Cow::Owned(hidden)) = hidden { hidden } else { previous })
}
