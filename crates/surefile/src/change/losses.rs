//! Looking for work that a planned change would destroy. Each finding is a reason to refuse the change once.

use std::borrow::Cow;

use surefile_media::notebook::Notebook;
use surefile_text::{Document, Loss, Passage, Placeholder};

use crate::base::refusal::{Doubt, display_path};
use crate::config::settings::Settings;
use crate::store::ledger::Unchanged;

/// No model keeps a copy of a larger file, and comparing three versions of one would be slow.
const LARGEST_COMPARED: usize = 4 << 20;

/// The text in which a loss counts its lines.
#[derive(Clone, Copy)]
enum Part<'a> {
    File,
    /// The notebook's cell with this id.
    Cell(&'a str),
    /// The sources of all of the notebook's cells.
    Sources,
}

/// For edits and patches, which change these passages.
pub(crate) fn of_edit(base: &Unchanged, passages: &[Passage], settings: &Settings) -> Vec<Doubt> {
    doubts(base, Part::File, settings, || Loss::in_edit(text_of(base), passages))
}

/// For a write of `new`, with LF for its line breaks.
pub(crate) fn of_write(base: &Unchanged, new: &str, settings: &Settings) -> Vec<Doubt> {
    let old = text_of(base);
    let was_notebook = base.original().is_some_and(|original| original.is_notebook);
    let may_be_notebook = was_notebook || base.file().extension().eq_ignore_ascii_case("ipynb");
    let new_sources = if may_be_notebook && settings.confirm { sources_of(new) } else { None };
    let mut found = Vec::new();
    if let Some(new) = &new_sources {
        let old = sources_of(old).unwrap_or_default();
        found = doubts(base, Part::Sources, settings, || Loss::in_rewrite(&old, new));
    }
    found.extend(doubts(base, Part::File, settings, || {
        let mut losses = Loss::in_rewrite(old, new);
        if new_sources.is_some() {
            // The sources were judged above, and JSON needs its `\n`. Outputs can still be dropped.
            losses.retain(|loss| !matches!(loss, Loss::Flattened { .. } | Loss::Retyped { .. }));
        }
        if old.len().max(new.len()) <= LARGEST_COMPARED
            && let Some(previous) = before_latest_change(base)
        {
            losses.extend(Loss::of_latest_change(&previous, old, new));
        }
        losses
    }));
    found
}

/// For a notebook's cell. `old` is empty for a new one.
pub(crate) fn of_cell(base: &Unchanged, id: &str, old: &str, new: &str, settings: &Settings) -> Vec<Doubt> {
    doubts(base, Part::Cell(id), settings, || Loss::in_rewrite(old, new))
}

fn doubts(
    base: &Unchanged,
    part: Part<'_>,
    settings: &Settings,
    find: impl FnOnce() -> Vec<Loss>,
) -> Vec<Doubt> {
    let mut losses = if settings.confirm { find() } else { Vec::new() };
    if losses.is_empty() {
        return Vec::new();
    }
    // All other quotes come from the file's view, which has markers already.
    for loss in &mut losses {
        if let (Loss::Placeholder(Placeholder::Comment { text, .. }), Some(hider)) = (loss, base.hider()) {
            *text = hider.hide(text).into_owned();
        }
    }
    let path = display_path(base.file().path());
    let place = match part {
        Part::Cell(id) => format!("cell {} of {path}", display_path(id.as_ref())),
        Part::Sources => format!("the joined cell sources of {path}"),
        Part::File => path.to_string(),
    };
    losses.iter().map(|loss| Doubt::of(loss, &place, base.tool_names)).collect()
}

/// The sources of a notebook's cells as one text, so that a placeholder for several cells is seen too.
fn sources_of(text: &str) -> Option<String> {
    Some(Notebook::parse(text)?.cells.iter().flat_map(|cell| [cell.source.trim_end(), "\n"]).collect())
}

fn text_of(base: &Unchanged) -> &str {
    base.original().map_or("", |original| original.view().text())
}

/// The file's text before its latest change, with markers for its secrets, if the ledger knows that change.
fn before_latest_change(base: &Unchanged) -> Option<String> {
    let original = base.original()?;
    let previous = match base.own_edits().outside_change() {
        // It was recorded from the file's own text, which has no markers.
        Some(undo) => {
            let file = Document::new(original.stored().to_vec(), original.view().form().encoding);
            undo.applied_to(file.text().to_owned())?
        }
        None => base.own_edits().before_last_change(original.view().text())?,
    };
    let hidden = base.hider().map(|hider| hider.hide(&previous));
    Some(if let Some(Cow::Owned(hidden)) = hidden { hidden } else { previous })
}
