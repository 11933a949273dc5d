//! What `install` did to each file, kept so that `uninstall` can take out just that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::Outcome;
use super::draft::{Change, Draft};
use super::files::{self, Original, Saver};
use super::hosts::Host;
use super::layout::{self, Repair};

const VERSION: u64 = 1;

/// The records of one host. They are not in the state directory, which may differ between commands.
pub(super) struct Records {
    path: PathBuf,
    original: Option<Original>,
    files: BTreeMap<PathBuf, Record>,
}

/// All that has been done to one file since it was last without surefile.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) created_file: bool,
    /// The deepest first.
    pub(super) created_dirs: Vec<PathBuf>,
    pub(super) changes: Vec<Change>,
    /// The repairs that restore the file's original layout after the changes are undone.
    pub(super) repairs: Vec<Repair>,
}

#[derive(Serialize, Deserialize)]
struct Stored<Files> {
    version: u64,
    files: Files,
}

/// Where `install` keeps its own files.
pub(super) fn directory() -> Outcome<PathBuf> {
    let platform = etcetera::choose_base_strategy().map_err(|error| format!("{error}. Set HOME."))?;
    Ok(platform.data_dir().join("surefile-install"))
}

impl Records {
    pub(super) fn load(host: Host) -> Outcome<Self> {
        let path = directory()?.join(format!("{}.json", host.name()));
        let Some(original) = files::read(&path)? else {
            return Ok(Self { path, original: None, files: BTreeMap::new() });
        };
        let damaged = |error: serde_json::Error| {
            format!("{} is damaged: {error}. Delete it, and try again.", path.display())
        };
        let stored: Stored<serde_json::Value> = serde_json::from_str(&original.text).map_err(damaged)?;
        if stored.version > VERSION {
            return Err(format!("{} is from a newer surefile. Use that one, or upgrade.", path.display()));
        }
        let files = serde_json::from_value(stored.files).map_err(damaged)?;
        Ok(Self { path, original: Some(original), files })
    }

    pub(super) fn take(&mut self, file: &Path) -> Option<Record> {
        self.files.remove(file)
    }

    /// Adds what has been done between `before` and `after`, which are drafts of one file.
    pub(super) fn add(&mut self, before: &Draft, after: &Draft, entry: &[&str]) -> Outcome<()> {
        let mut record = match (&before.original, self.take(&before.path)) {
            (Some(_), earlier) => earlier.unwrap_or_default(),
            (None, _) => Record {
                created_file: true,
                created_dirs: files::missing_dirs(&before.path),
                ..Record::default()
            },
        };
        let mut first = before.clone();
        record.undo(&mut first, entry)?;

        // A trial run of `uninstall` shows what it would leave behind.
        record.changes.extend(after.changes.iter().cloned());
        let mut undone = after.clone();
        undone.undo(&record.changes, entry)?;
        record.repairs = layout::repairs(&undone.text, &first.text);
        self.files.insert(before.path.clone(), record);
        Ok(())
    }

    pub(super) fn save(&self, state_dir: Option<PathBuf>) -> Outcome<()> {
        let saver = Saver { state_dir, is_private: true, keeps_history: false };
        if self.files.is_empty() {
            return self
                .original
                .iter()
                .try_for_each(|original| saver.save(&self.path, Some(original), None));
        }
        let text = serde_json::to_string_pretty(&Stored { version: VERSION, files: &self.files })
            .map_err(|error| format!("cannot keep a record of the change: {error}."))?;
        saver.save(&self.path, self.original.as_ref(), Some(&format!("{text}\n")))
    }
}

impl Record {
    pub(super) fn undo(&self, draft: &mut Draft, entry: &[&str]) -> Outcome<()> {
        draft.undo(&self.changes, entry)?;
        draft.repair(&self.repairs);
        Ok(())
    }
}
