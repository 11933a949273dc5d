//! Finding the journals of saves that died, at start and before each change.

use std::collections::BTreeSet;
use std::path::Path;

use super::journal::{self, Journal, Outline};
use super::lock::{Key, Locks};
use super::rollback_steps::rollback_steps;
use super::{Context, rollback_files};
use crate::base::refusal::{Problem, Refusal};
use crate::disk::Dir;

/// Locks the files, and clears up any interrupted save of them. What a person should know goes in `notes`.
pub(crate) fn lock(
    context: &Context<'_>,
    paths: &[&Path],
    notes: &mut Vec<String>,
) -> Result<Locks, Refusal> {
    let Some(first) = paths.first() else { return Ok(Locks::default()) };
    let mut keys: BTreeSet<_> = paths.iter().copied().map(Key::of_name).collect();
    let wanted: BTreeSet<_> = paths.iter().copied().collect();
    loop {
        let locks = Locks::wait_for(context, &keys, first)?;
        let dir = context.state.part(journal::DIR)?;
        let journals = Journal::list(&dir).map_err(|error| context.state.unusable(error))?;
        let named = |outline: &Outline| {
            outline.files.iter().find_map(|file| wanted.get(file.path.as_path()).copied())
        };
        let (ours, others): (Vec<_>, Vec<_>) =
            journals.into_iter().partition(|(_, outline)| named(outline).is_some());

        // Those that name a locked file are dead. Their other files must be locked too, and in order.
        let held = keys.len();
        keys.extend(ours.iter().flat_map(|(_, outline)| keys_of(outline)));
        if keys.len() > held {
            continue;
        }
        for (id, outline) in &ours {
            let journal = Journal::path_of(&dir, id);
            if outline.version > journal::VERSION {
                return Err(Problem::NewerFormat {
                    path: &journal,
                    found: outline.version,
                    known: journal::VERSION,
                }
                .into());
            }
            if !is_within_roots(context, outline) {
                return Err(Problem::Unrecovered { path: named(outline).unwrap_or(first), journal }.into());
            }
            settle(context, &dir, id, notes)?;
        }
        settle_abandoned(context, &dir, others, &locks, notes);
        return Ok(locks);
    }
}

/// Clears up every interrupted save under the roots. It waits for nothing and creates no state directory.
pub(crate) fn recover(context: &Context<'_>, notes: &mut Vec<String>) {
    if let Some(dir) = context.state.existing_part(journal::DIR) {
        settle_abandoned(context, &dir, Journal::list(&dir).unwrap_or_default(), &Locks::default(), notes);
    }
}

/// A failure here stops nothing. It is met again, and reported, by a change to one of that journal's files.
fn settle_abandoned(
    context: &Context<'_>,
    dir: &Dir,
    journals: Vec<(String, Outline)>,
    held: &Locks,
    notes: &mut Vec<String>,
) {
    for (id, outline) in journals {
        if outline.version <= journal::VERSION
            && is_within_roots(context, &outline)
            && let Ok(Some(_won)) =
                Locks::try_for(context, &keys_of(&outline).filter(|key| !held.holds(key)).collect())
        {
            let _ = settle(context, dir, &id, notes);
        }
    }
}

/// Clears up what the saves among a change's steps have left. They hold only its files, so its locks cover them.
pub(super) fn settle_saves_of(
    context: &Context<'_>,
    change: &Journal,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let unusable = |error| context.state.unusable(error);
    let dir = context.state.part(journal::DIR)?;
    let paths: BTreeSet<_> = change.files.iter().map(|intent| &intent.path).collect();
    for (id, outline) in Journal::list(&dir).map_err(unusable)? {
        if outline.version <= journal::VERSION
            && outline.files.iter().all(|file| paths.contains(&file.path))
            && let Some(save) =
                Journal::load(&dir, &id).map_err(unusable)?.filter(|found| found.steps.is_empty())
        {
            settle_save(context, save, notes)?;
        }
    }
    Ok(())
}

fn settle(context: &Context<'_>, dir: &Dir, id: &str, notes: &mut Vec<String>) -> Result<(), Refusal> {
    let unusable = |error| context.state.unusable(error);
    match Journal::load(dir, id).map_err(unusable)? {
        None => Ok(()),
        Some(save) if save.steps.is_empty() => settle_save(context, save, notes),
        Some(mut change) => {
            change.resume().map_err(unusable)?;
            rollback_steps(context, change, None, notes)
        }
    }
}

fn settle_save(context: &Context<'_>, journal: Journal, notes: &mut Vec<String>) -> Result<(), Refusal> {
    let paths = Vec::from_iter(journal.files.iter().map(|intent| intent.path.clone()));
    let dir_of =
        |index: usize| paths[index].parent().map_or(Ok(None), |dir| context.roots.find_dir_again(dir));
    rollback_files::settle(context, journal, dir_of, notes)
}

fn keys_of(outline: &Outline) -> impl Iterator<Item = Key> {
    outline.files.iter().map(|file| Key::of_name(&file.path))
}

fn is_within_roots(context: &Context<'_>, outline: &Outline) -> bool {
    outline.files.iter().all(|file| context.roots.hold(&file.path))
}
