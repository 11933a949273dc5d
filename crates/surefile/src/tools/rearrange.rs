//! `move` and `delete`, and making a directory.

use std::path::Path;

use crate::api::call::Call;
use crate::base::refusal::{Problem, Refusal};
use crate::change::entries;
use crate::commit::Committed;
use crate::disk;
use crate::reply::Change;

impl Call<'_> {
    pub(crate) fn move_entry(&self, source: &Path, destination: &Path) -> Result<Change, Refusal> {
        let from = self.roots.writable_entry(source, None)?;
        let status = from.status().ok_or_else(|| self.roots.not_found(&from))?;
        let is_dir = status.kind == disk::Kind::Directory;
        let to = self.roots.writable_entry(destination, Some(is_dir))?;
        if to.status().is_some() {
            return Err(Problem::Exists { path: to.path() }.into());
        }
        if to.path().starts_with(from.path()) {
            return Err(Problem::BadPath {
                path: destination,
                why: "is inside what is to be moved. Send one outside it",
            }
            .into());
        }
        let locks = self.committer().lock(&[from.path(), to.path()])?;
        let changes = entries::relocate(self.rules(), &from, &to, None)?;
        Ok(self.reporter().steps(self.committer().commit("move", changes, locks)?, Some(&to)))
    }

    pub(crate) fn delete(&self, asked: &Path) -> Result<Change, Refusal> {
        let entry = self.roots.writable_entry(asked, None)?;
        let locks = self.committer().lock(&[entry.path()])?;
        let changes = entries::remove(self.rules(), &entry, &self.guard())?;
        Ok(self.reporter().steps(self.committer().commit("delete", changes, locks)?, Some(&entry)))
    }

    /// Makes a directory and those above it, unless it is there. Says nothing of what it did.
    pub(super) fn make_directory(&self, asked: &Path) -> Result<Change, Refusal> {
        if self.roots.locate(asked).is_ok_and(|found| found.is_directory()) {
            return Ok(self.reporter().steps(Committed::default(), None));
        }
        let entry = self.roots.writable_entry(asked, Some(true))?;
        if entry.status().is_some() {
            return Err(Problem::Exists { path: entry.path() }.into());
        }
        let dirs = Vec::from_iter(entry.path().ancestors().take(entry.missing_dirs().len() + 1));
        let locks = self.committer().lock(&dirs)?;
        let changes = entries::make_directory(self.rules(), &entry)?;
        let mut committed = self.committer().commit("create_directory", changes, locks)?;
        let files = std::mem::take(&mut committed.others);
        Ok(Change { files, ..self.reporter().steps(committed, Some(&entry)) })
    }
}
