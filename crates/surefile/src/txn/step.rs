//! Taking one step of a change.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::save::{Job, Role, save};
use super::stage::make_dirs;
use super::{Context, Report};
use crate::access::path::{Location, OpenDirs};
use crate::base::refusal::{Problem, Refusal};
use crate::change::OldFile;
use crate::change::step::{EntryChange, EntryKind, FileChange, Step};
use crate::disk::{Dir, Kind, Status, Unrestored};

/// Takes the step, and returns the directories that are still to be synced.
pub(super) fn take(
    context: &Context<'_>,
    step: &Step,
    role: Role<'_>,
    report: &mut Report,
) -> Result<Vec<Dir>, Refusal> {
    match step {
        Step::Files(files) => {
            let mut saved = save_files(context, files, role)?;
            report.notes.append(&mut saved.notes);
            report.warnings.append(&mut saved.warnings);
            Ok(Vec::new())
        }
        Step::Entry(entry) => {
            if let Role::WholeChange(before_change) = role {
                before_change()?;
            }
            change_entry(context, entry, report)
        }
    }
}

/// Whether a crash leaves all of the step or none, without the journal of a sequence.
pub(super) fn is_atomic(context: &Context<'_>, step: &Step) -> Result<bool, Refusal> {
    Ok(match step {
        _ if !step.pruned().is_empty() => false,
        Step::Files(_) => true,
        // Creating a directory and setting its mode are two operations.
        Step::Entry(EntryChange {
            kind: EntryKind::Directory { mode: Some(_), is_made: true, .. }, ..
        }) => false,
        Step::Entry(entry) => find(context, &entry.path)?.missing_dirs().is_empty(),
    })
}

/// Looks a resolved path up again, since an earlier step may have changed its directories.
pub(super) fn find(context: &Context<'_>, path: &Path) -> Result<Location, Refusal> {
    context.roots.find_entry_again(path)?.ok_or_else(|| Problem::ChangedWhileSaving { path }.into())
}

fn change_entry(
    context: &Context<'_>,
    entry: &EntryChange,
    report: &mut Report,
) -> Result<Vec<Dir>, Refusal> {
    let EntryChange { path, kind, .. } = entry;
    let source = entry.source().map(|source| find(context, source)).transpose()?;
    let target = find(context, path)?;
    let name = target.name();
    let act = |dir: &Dir| -> io::Result<Unrestored> {
        match (kind, &source) {
            (_, Some(source)) if source.missing_dirs().is_empty() => {
                source.dir().move_to(source.name(), dir, name)?
            }
            (EntryKind::Directory { mode, metadata, is_made: true }, _) => {
                return dir.create_dir_with_mode(name, *mode, metadata.as_ref());
            }
            (EntryKind::Link { target, metadata, is_made: true }, _) => {
                return dir.create_link(name, target, metadata.as_ref());
            }
            (EntryKind::Directory { .. }, _) => dir.remove_dir(name)?,
            (EntryKind::Link { target, .. }, _) if dir.link_target(name)? == *target => dir.remove(name)?,
            _ => return Err(ErrorKind::NotFound.into()),
        }
        Ok(Unrestored::default())
    };
    let acted = make_dirs(&target, context.settings.sync).and_then(|dir| Ok((act(&dir)?, dir)));
    let (unrestored, dir) = acted.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists
        | ErrorKind::DirectoryNotEmpty
        | ErrorKind::NotADirectory
        | ErrorKind::NotFound => Problem::ChangedWhileSaving { path },
        // The link has been replaced by something else.
        ErrorKind::InvalidInput if matches!(kind, EntryKind::Link { .. }) => {
            Problem::ChangedWhileSaving { path }
        }
        _ => Problem::Io { doing: if source.is_some() { "move a file to" } else { "change" }, path, error },
    })?;
    report.warn_of_unrestored(path, &unrestored);
    let left = source.map(|source| source.dir().clone()).filter(|left| left.path() != dir.path());
    Ok(left.into_iter().chain([dir]).collect())
}

fn save_files(context: &Context<'_>, files: &[FileChange], role: Role<'_>) -> Result<Report, Refusal> {
    // A plan has its directory open already. Any other file must be looked up.
    let mut open_dirs = OpenDirs::default();
    let mut found = Vec::new();
    for change in files.iter().filter(|change| change.plan().is_none()) {
        let location = open_dirs.share_location(find(context, change.path())?);
        found.push((require_as_planned(context, change, &location)?, location));
    }
    let mut found = found.iter();
    let mut jobs = Vec::new();
    for change in files {
        if let Some(plan) = change.plan() {
            jobs.push(Job { change, file: plan.file().location(), old: plan.old() });
        } else if let Some((status, file)) = found.next() {
            let old = change.before().zip(*status);
            let old =
                old.map(|(old, status)| OldFile { bytes: old.bytes, fingerprint: old.fingerprint, status });
            jobs.push(Job { change, file, old });
        }
    }
    save(context, &jobs, role)
}

/// Checks that a file holds what its change starts from, and returns its status if it exists.
fn require_as_planned(
    context: &Context<'_>,
    change: &FileChange,
    location: &Location,
) -> Result<Option<Status>, Refusal> {
    let path = change.path();
    let opened = location.open_without_approval().or_else(|refusal| match find(context, path)?.status() {
        Some(status) if status.kind != Kind::File => Err(Problem::ChangedWhileSaving { path }.into()),
        _ => Err(refusal),
    })?;
    let now = opened.as_ref().map(|(handle, status)| handle.fingerprint(status.len)).transpose();
    if now.map_err(|error| location.cannot_read(error))? != change.before().map(|before| before.fingerprint) {
        return Err(Problem::ChangedWhileSaving { path }.into());
    }
    match opened {
        Some((_, status)) if status.access.is_read_only() => Err(Problem::ReadOnlyFile { path }.into()),
        opened => Ok(opened.map(|(_, status)| status)),
    }
}
