//! The secrets in a planned change: the hidden values go back in, and no marker is ever stored.

use std::collections::HashSet;

use surefile_text::{Mask, Passage, RevealError, Secret, Splices, find_secrets, marker};

use super::Outcome;
use super::current::CurrentFile;
use crate::base::refusal::{Doubt, Refusal, SecretProblem};
use crate::format::View;

/// Refuses unknown markers. Also records the secrets that the change adds, and hides them in its diff.
pub(super) fn check(current: &CurrentFile<'_>, outcome: &mut Outcome) -> Result<(), Refusal> {
    if current.settings().hide_secrets {
        require_known_markers(current, &outcome.passages)
            .map_err(|problem| Refusal::of_secret(current.file.path(), problem))?;
    }
    outcome.added_secrets = added_secrets(current, &outcome.passages);
    if let Some(hider) = current.hider.as_ref() {
        for passage in &mut outcome.passages {
            if passage.hide_new_text(hider) {
                outcome.hider_of_added = Some(hider.clone());
            }
        }
    }
    Ok(())
}

/// Turns an outcome that was planned in the file's view into one for the text with its secrets.
pub(super) fn reveal(current: &CurrentFile<'_>, outcome: &mut Outcome) -> Result<(), Refusal> {
    let refuse = |problem: SecretProblem<'_>| Refusal::of_secret(current.file.path(), problem);
    let Some(View { document, mask, unmasked: Some(stored), .. }) = current.view() else { return Ok(()) };
    let (bytes, mask) = match mask.reveal(stored, document.bytes(), &outcome.splices, outcome.encoding) {
        Ok(revealed) => revealed,
        Err(RevealError::Ambiguous(marker)) => return Err(refuse(SecretProblem::Ambiguous(&marker))),
        Err(RevealError::Unencodable(marker)) => return Err(refuse(SecretProblem::Unencodable(&marker))),
    };
    outcome.splices = Splices::whole(stored.len(), bytes);
    outcome.seen = mask.set_to_stored(std::mem::take(&mut outcome.seen));
    outcome.mask = mask;
    Ok(())
}

/// The doubt about replacing a whole file with text that lacks some of its hidden values. The agent could not bring
/// them back, since it has never seen them.
pub(super) fn lost_values(current: &CurrentFile<'_>, new_text: &str) -> Option<Doubt> {
    let view = current.view().filter(|view| !view.mask.is_empty())?;
    let new_view = current.hider.as_ref()?.hide(new_text);
    let kept: HashSet<&str> = marker::look_alikes(&new_view, false).collect();
    let lost: HashSet<&str> = view.mask.markers().filter(|marker| !kept.contains(marker)).collect();
    if lost.is_empty() {
        return None;
    }
    let mut lines = Vec::new();
    for (index, line) in current.text().lines().enumerate() {
        if let Some(marker) = marker::look_alikes(line, false).find(|marker| lost.contains(marker)) {
            lines.push(format!("{}\t{}", index + 1, if line.len() <= 200 { line } else { marker }));
        }
    }
    Some(Doubt::lost_secrets(current.file.path(), lost.len(), lines))
}

/// New text may have only the markers that the file's view has: its own, and any that it holds as plain text.
fn require_known_markers<'a>(
    current: &'a CurrentFile<'_>,
    passages: &'a [Passage],
) -> Result<(), SecretProblem<'a>> {
    let is_credentials = current.hider.as_ref().is_some_and(|hider| hider.is_credentials());
    let mask = current.view().map(|view| &view.mask).filter(|mask| !mask.is_empty());
    let view = current.text();
    let mut known: Option<HashSet<&str>> = None;
    for passage in passages {
        let (_, _, old, new) = passage.parts();
        // Next to a real marker, even a malformed one such as `[secret:...]` is treated as a marker.
        let is_near_a_value = mask.is_some() && marker::look_alikes(old, false).next().is_some();
        for sent in marker::look_alikes(new, is_credentials || is_near_a_value) {
            if !known.get_or_insert_with(|| marker::look_alikes(view, true).collect()).contains(sent) {
                return Err(SecretProblem::UnknownMarker(sent));
            }
        }
        if let Some(mask) = mask.filter(|_| is_near_a_value)
            && let Some(marker) = mask.damaged_marker(new).filter(|_| mask.damaged_marker(old).is_none())
        {
            return Err(SecretProblem::DamagedMarker(marker));
        }
    }
    Ok(())
}

/// The tokens, keys and URLs' passwords that the file did not have before.
fn added_secrets(current: &CurrentFile<'_>, passages: &[Passage]) -> Vec<Secret> {
    let mut added = Vec::new();
    for (_, _, old, new) in passages.iter().map(Passage::parts) {
        let found = find_secrets(new, false);
        if !found.is_empty() {
            let before: HashSet<Secret> = find_secrets(old, false).into_iter().collect();
            added.extend(found.into_iter().filter(|secret| !before.contains(secret)));
        }
    }
    if !added.is_empty() {
        let hidden: HashSet<&str> =
            current.view().map(|view| &view.mask).into_iter().flat_map(Mask::values).collect();
        added.retain(|secret| !hidden.contains(secret.value.as_str()));
    }
    added
}
