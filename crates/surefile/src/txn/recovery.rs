//! Finding the journals of saves that died, at start and before each change.

use std::collections::BTreeSet;
use std::path::Path;

use super::Context;
use super::journal::{self, Journal, Summary};
use super::lock::{Key, Locks};
use super::rollback_files::rollback_loaded_save;
use super::rollback_steps::rollback_steps;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::Dir;

/// Locks the files, and rolls back any interrupted save of them. Messages for the user are added to `notes`.
pub(crate) fn lock(
    context: &Context<'_>,
    paths: &[&Path],
    notes: &mut Vec<String>,
) -> Result<Locks, Refusal> {
    let mut keys: BTreeSet<_> = paths.iter().copied().map(Key::of_name).collect();
    let Some(first) = paths.first() else { return Locks::wait_for(context, &keys, Path::new("")) };
    let wanted: BTreeSet<_> = paths.iter().copied().collect();
    loop {
        let locks = Locks::wait_for(context, &keys, first)?;
        let dir = context.state.subdir(journal::DIR)?;
        let journals = Journal::list(&dir).map_err(|error| context.state.unusable(error))?;
        let named = |summary: &Summary| {
            summary.files.iter().find_map(|file| wanted.get(file.path.as_path()).copied())
        };
        let (ours, others): (Vec<_>, Vec<_>) =
            journals.into_iter().partition(|(_, summary)| named(summary).is_some());

        // A journal that names a file which we have locked is dead. Lock its other files too, starting over to keep the
        // order.
        let held = keys.len();
        keys.extend(ours.iter().flat_map(|(_, summary)| keys_of(summary)));
        if keys.len() > held {
            continue;
        }
        for (id, summary) in &ours {
            let journal = Journal::path_of(&dir, id);
            if summary.version > journal::VERSION {
                return Err(Problem::NewerFormat {
                    path: &journal,
                    found: summary.version,
                    known: journal::VERSION,
                }
                .into());
            }
            if !is_within_roots(context, summary) {
                return Err(Problem::Unrecovered { path: named(summary).unwrap_or(first), journal }.into());
            }
            recover_journal(context, &dir, id, notes)?;
        }
        recover_abandoned(context, &dir, others, Some(&locks), notes);
        return Ok(locks);
    }
}

/// Rolls back every interrupted save under the roots. It waits for no lock and creates no state directory.
pub(crate) fn recover(context: &Context<'_>, notes: &mut Vec<String>) {
    let Some(dir) = context.state.existing_subdir(journal::DIR) else { return };
    match Journal::list(&dir) {
        Ok(journals) => recover_abandoned(context, &dir, journals, None, notes),
        Err(error) => tracing::warn!(%error, "could not list the journals"),
    }
}

/// Recovers the journals whose locks are free. A failure stops nothing here: the next change to one of that journal's
/// files meets it again, and reports it.
fn recover_abandoned(
    context: &Context<'_>,
    dir: &Dir,
    journals: Vec<(String, Summary)>,
    held: Option<&Locks>,
    notes: &mut Vec<String>,
) {
    for (id, summary) in journals {
        if summary.version > journal::VERSION || !is_within_roots(context, &summary) {
            continue;
        }
        let missing = keys_of(&summary).filter(|key| held.is_none_or(|held| !held.holds(key))).collect();
        if let Ok(Some(_won)) = Locks::try_for(context, &missing)
            && let Err(refusal) = recover_journal(context, dir, &id, notes)
        {
            tracing::warn!(journal = id, code = %refusal.code(), "could not recover an interrupted change");
        }
    }
}

fn recover_journal(
    context: &Context<'_>,
    dir: &Dir,
    id: &str,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let unusable = |error| context.state.unusable(error);
    let Some(mut journal) = Journal::load(dir, id).map_err(unusable)? else { return Ok(()) };
    tracing::debug!(journal = id, files = journal.files.len(), "recovering an interrupted change");
    if journal.is_sequence() {
        journal.resume().map_err(unusable)?;
        rollback_steps(context, journal, None, notes)
    } else {
        rollback_loaded_save(context, journal, notes)
    }
}

fn keys_of(summary: &Summary) -> impl Iterator<Item = Key> {
    summary.files.iter().map(|file| Key::of_name(&file.path))
}

fn is_within_roots(context: &Context<'_>, summary: &Summary) -> bool {
    summary.files.iter().all(|file| context.roots.contains(&file.path))
}
