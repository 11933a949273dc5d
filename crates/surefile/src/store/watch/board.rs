//! What watchers keep in the state directory, and how a change finds those that are alive.
//!
//! A watcher has three files in `watchers/`: `ID.lock`, on which it holds the kernel's lock for as long as it runs;
//! `ID.json`, its [`Report`]; and `ID.feed`, to which every change appends a [`FeedLine`] for each of its files.
//! Nobody waits for anybody, so a watcher that hangs holds up no change.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::changed_file::Action;
use crate::base::names::any_path;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{Dir, if_exists};
use crate::store::state::StateDir;

pub(super) const DIR: &str = "watchers";
/// The version of a report, and of the feed beside it. The lock means the same in every version.
pub(super) const VERSION: u32 = 1;
pub(super) const LONGEST_REPORT: u64 = 64 << 20;

/// One watcher's files.
#[derive(Debug)]
pub(super) struct WatcherFiles {
    pub(super) dir: Dir,
    pub(super) id: String,
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Lock,
    Report,
    Feed,
    /// The next report or feed, until it is renamed into place.
    Draft,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) version: u32,
    pub(super) unsaved: Vec<Name>,
}

/// What happened to one file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FeedLine {
    pub(crate) id: Option<u64>,
    pub(crate) path: Name,
    pub(crate) source: Option<Name>,
    #[serde(with = "StoredAction")]
    pub(crate) action: Action,
    pub(crate) agent: String,
    pub(crate) tool: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Name(#[serde(with = "any_path")] pub(crate) PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Action", rename_all = "snake_case")]
enum StoredAction {
    Create,
    Overwrite,
    Edit,
    Move,
    Delete,
    Read,
}

/// The watchers that are running. The files of dead ones are removed on the way.
pub(super) fn live_watchers(state: &StateDir) -> Result<Vec<(WatcherFiles, Report)>, Refusal> {
    let unusable = |error| state.unusable(error);
    let Some(path) = state.path() else { return Ok(Vec::new()) };
    let Some(dir) = if_exists(Dir::at(&path.join(DIR))).map_err(unusable)? else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for (name, _) in dir.entries().map_err(unusable)? {
        let Some(id) = name.to_str().and_then(|name| name.strip_suffix(".lock")) else { continue };
        let files = WatcherFiles { dir: dir.clone(), id: id.into() };
        if files.is_alive(&name).map_err(unusable)?
            && let Some(report) = files.report(state)?
        {
            found.push((files, report));
        }
    }
    Ok(found)
}

/// Removes the files of watchers that have died.
pub(crate) fn remove_dead(state: &StateDir) {
    // A watcher from a newer release refuses a change, but does not matter here.
    if let Err(refusal) = live_watchers(state) {
        tracing::debug!(code = %refusal.code(), "could not look at every watcher");
    }
}

impl WatcherFiles {
    pub(super) fn name(&self, part: Part) -> OsString {
        let suffix = match part {
            Part::Lock => "lock",
            Part::Report => "json",
            Part::Feed => "feed",
            Part::Draft => "new",
        };
        format!("{}.{suffix}", self.id).into()
    }

    /// The lock file is removed last, so that a later call finds the others if this fails halfway.
    pub(super) fn remove(&self) {
        let parts = [Part::Report, Part::Draft, Part::Feed, Part::Lock];
        if let Err(error) = parts.into_iter().try_for_each(|part| self.dir.remove(&self.name(part))) {
            tracing::warn!(watcher = self.id, %error, "could not remove a watcher's files");
        }
    }

    fn is_alive(&self, lock: &OsStr) -> io::Result<bool> {
        let Some((lock, _)) = if_exists(self.dir.open(lock))? else { return Ok(false) };
        // The lock is shared, or two changes that check at once would each mistake the other for the watcher.
        let is_free = lock.try_lock_shared()?;
        if is_free {
            self.remove();
        }
        Ok(!is_free)
    }

    /// `None` while the watcher starts or ends.
    fn report(&self, state: &StateDir) -> Result<Option<Report>, Refusal> {
        #[derive(Deserialize)]
        struct AnyVersion {
            version: u32,
        }

        let name = self.name(Part::Report);
        let path = self.dir.path().join(&name);
        let Some(bytes) = self.dir.read(&name, LONGEST_REPORT).map_err(|error| state.unusable(error))? else {
            return Ok(None);
        };
        let damaged = |_| Refusal::from(Problem::WatcherDamaged { path: &path });
        match serde_json::from_slice::<AnyVersion>(&bytes).map_err(damaged)?.version {
            VERSION => serde_json::from_slice(&bytes).map(Some).map_err(damaged),
            found => Err(Problem::NewerFormat { path: &path, found, known: VERSION }.into()),
        }
    }
}
