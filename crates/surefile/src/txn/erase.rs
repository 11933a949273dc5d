//! Erasing the copies of files' content that journals and recovery keep.

use std::io;
use std::path::Path;

use super::journal::{self, Journal};
use super::rescued::{COPIES_DIR, ORIGINS_DIR};
use super::{Context, recovery};
use crate::base::refusal::Refusal;
use crate::disk::{Dir, path_from_bytes};

const LONGEST_ORIGIN: u64 = 1 << 20;

/// Removes every copy of the covered files. An interrupted save of one is rolled back first, since it needs its copy.
pub(crate) fn erase_copies(
    context: &Context<'_>,
    is_covered: &dyn Fn(&Path) -> bool,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let unusable = |error| context.state.unusable(error);
    if let Some(dir) = context.state.existing_subdir(journal::DIR) {
        let journals = Journal::list(&dir).map_err(unusable)?;
        let named = journals.iter().flat_map(|(_, summary)| &summary.files).map(|file| file.path.as_path());
        let covered: Vec<_> = named.filter(|path| is_covered(path)).collect();
        // Locking waits for a save that is running, and rolls back one that was interrupted.
        drop(recovery::lock(context, &covered, notes)?);
        Journal::remove_stray_copies(&dir).map_err(unusable)?;
    }
    if let Some(copies) = context.state.existing_subdir(COPIES_DIR) {
        erase_rescued(&copies, &context.state.subdir(ORIGINS_DIR)?, is_covered).map_err(unusable)?;
    }
    Ok(())
}

fn erase_rescued(copies: &Dir, origins: &Dir, is_covered: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    for (name, is_dir) in copies.entries()? {
        let origin = origins.read(&name, LONGEST_ORIGIN)?.map(path_from_bytes);
        // A copy of unknown origin may be of any file, so it must go too.
        if !is_dir && origin.is_none_or(|origin| is_covered(&origin)) {
            copies.remove(&name)?;
            origins.remove(&name)?;
        }
    }
    Ok(())
}
