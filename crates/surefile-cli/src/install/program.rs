//! The path by which a host starts this program, which must still exist tomorrow.
//!
//! `npx`, `pnpm dlx`, `yarn dlx`, `bunx` and `uvx` run a program from a cache that they may empty at any time.

#![allow(clippy::disallowed_methods, reason = "it copies the program, which is no user's file")]

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::{Outcome, files, record};
use crate::render;

/// The words that start this program. For a binary in a runner's cache, they name the copy that [`keep`] makes.
pub(super) fn lasting_command() -> Outcome<Vec<OsString>> {
    if let Some(command) = render::OWN_COMMAND.get() {
        return Ok(command.clone());
    }
    let running = running_binary()?;
    Ok(vec![if is_in_runner_cache(&running) { copy_path()? } else { running }.into()])
}

/// Refuses an interpreter that runs from uv's cache. Unlike a binary, it cannot be copied by itself.
pub(super) fn require_lasting() -> Outcome<()> {
    let is_uv_cache = |dir: &Path| {
        dir.file_name().is_some_and(|name| name.to_string_lossy().starts_with("archive-v"))
            && dir.with_file_name("CACHEDIR.TAG").exists()
    };
    if render::OWN_COMMAND
        .get()
        .into_iter()
        .flatten()
        .any(|word| Path::new(word).ancestors().any(is_uv_cache))
    {
        return Err("this surefile runs from uv's cache, which may be emptied at any time. Install it with \
                    `uv tool install`, and run `surefile install` from there."
            .into());
    }
    Ok(())
}

/// Copies a binary that runs from a runner's cache to its lasting path. Returns that path if it made a copy.
pub(super) fn keep() -> Outcome<Option<PathBuf>> {
    let running = running_binary()?;
    if render::OWN_COMMAND.get().is_some() || !is_in_runner_cache(&running) {
        return Ok(None);
    }
    let copy = copy_path()?;
    match copy_if_different(&running, &copy) {
        Ok(is_copied) => Ok(is_copied.then_some(copy)),
        Err(error) => Err(format!(
            "cannot copy the program to {}: {error}. If a host is running it, quit the host and try again.",
            copy.display()
        )),
    }
}

fn copy_if_different(from: &Path, to: &Path) -> io::Result<bool> {
    let bytes = std::fs::read(from)?;
    if std::fs::read(to).is_ok_and(|existing| existing == bytes) {
        return Ok(false);
    }
    let dir = to.parent().unwrap_or(to);
    std::fs::create_dir_all(dir)?;
    // A rename replaces the old copy even while a server runs it, and never leaves half of a program.
    let staged = tempfile::NamedTempFile::new_in(dir)?;
    std::fs::copy(from, staged.path())?;
    staged.as_file().sync_all()?;
    staged.into_temp_path().persist(to)?;
    Ok(true)
}

fn running_binary() -> Outcome<PathBuf> {
    let path =
        std::env::current_exe().map_err(|error| format!("cannot find this program's path: {error}."))?;
    Ok(files::real_path(&path))
}

fn copy_path() -> Outcome<PathBuf> {
    Ok(record::directory()?.join("bin").join(format!("surefile{}", std::env::consts::EXE_SUFFIX)))
}

fn is_in_runner_cache(program: &Path) -> bool {
    let mut names = program.iter().map(|name| name.to_string_lossy());
    let is_cache =
        |name: &str| name == "_npx" || name == "dlx" || name.starts_with("dlx-") || name.starts_with("bunx-");
    names.any(|name| is_cache(&name)) && names.any(|name| name == "node_modules")
}
