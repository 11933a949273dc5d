//! Finding the journals of saves that died, at start and before each change.

use std::collections::BTreeSet;
use std::path::Path;

use super::journal::{self, Journal, Outline};
use super::lock::{Key, Locks};
use super::{Context, roll_back};
use crate::disk::Dir;
use crate::refusal::{Code, Problem, Refusal};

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

fn settle(context: &Context<'_>, dir: &Dir, id: &str, notes: &mut Vec<String>) -> Result<(), Refusal> {
    let Some(journal) = Journal::load(dir, id).map_err(|error| context.state.unusable(error))? else {
        return Ok(());
    };
    let parents: Vec<_> =
        journal.files.iter().map(|intent| intent.path.parent().map(Path::to_path_buf)).collect();
    let dir_of = |index: usize| match parents[index].as_deref().map(|parent| context.roots.find_again(parent))
    {
        Some(Ok(found)) => {
            Ok(found.filter(|parent| parent.is_directory()).map(|parent| parent.dir().clone()))
        }
        Some(Err(refusal)) if refusal.code() == Code::Io => Err(refusal),
        // The directory has given way to a file or a link, and what was in it is gone.
        _ => Ok(None),
    };
    roll_back::settle(context, journal, dir_of, notes)
}

fn keys_of(outline: &Outline) -> impl Iterator<Item = Key> {
    outline.files.iter().map(|file| Key::of_name(&file.path))
}

fn is_within_roots(context: &Context<'_>, outline: &Outline) -> bool {
    outline.files.iter().all(|file| context.roots.hold(&file.path))
}
