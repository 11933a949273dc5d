//! `move` and `delete`.

use std::path::{Path, PathBuf};

use surefile_text::find_secrets;

use super::Tool;
use super::arguments::{Kind, Parameter};
use crate::call::Call;
use crate::commit::Terms;
use crate::disk::{self, Dir};
use crate::ledger::{LARGEST_KEPT, Purpose};
use crate::path::{Location, Names, Need};
use crate::plan::{FileStep, Step, Version};
use crate::refusal::{Problem, Refusal};
use crate::reply::{Change, Reply};
use crate::rules::Act;

pub(super) const MOVE_TOOL: Tool = Tool {
    name: "move",
    description: "Move or rename a file or directory. Missing directories are made, and nothing is ever overwritten.",
    parameters: &[
        Parameter::required("source", Kind::Path, super::PATH),
        Parameter::required("destination", Kind::Path, "The complete new path."),
    ],
    is_read_only: false,
    run: |call, mut arguments| {
        let [source, destination] = ["source", "destination"]
            .map(|name| PathBuf::from(arguments.take_text(name).unwrap_or_default()));
        call.move_entry(&source, &destination).map(Reply::Change)
    },
};

pub(super) const DELETE_TOOL: Tool = Tool {
    name: "delete",
    description: "Delete a file that you have read, an empty directory, or a symbolic link itself.",
    parameters: &[Parameter::required("file_path", Kind::Path, super::PATH)],
    is_read_only: false,
    run: |call, mut arguments| {
        call.delete(arguments.take_text("file_path").unwrap_or_default().as_ref()).map(Reply::Change)
    },
};

impl Call<'_> {
    pub(crate) fn move_entry(&self, source: &Path, destination: &Path) -> Result<Change, Refusal> {
        let from = self.roots.permit_entry(source, None)?;
        let status = from.status().ok_or_else(|| self.roots.not_found(&from))?;
        let is_dir = status.kind == disk::Kind::Directory;
        let to = self.roots.permit_entry(destination, Some(is_dir))?;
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
        let locks = self.lock(&[from.path(), to.path()])?;
        let need = from.need().max(to.need()).cloned().max(self.clear_contents(&from, &to, is_dir, false)?);
        let small_file = (status.kind == disk::Kind::File)
            .then(|| from.dir().read(from.name(), LARGEST_KEPT).ok().flatten())
            .flatten();
        let version = small_file.map(|bytes| Version::new(bytes, 0));
        self.require_no_secret_is_shared(version.as_ref(), &from.names(), &to.names())?;

        let (old, new) = (from.path(), to.path());
        let step = Step::Move {
            from: old.into(),
            to: new.into(),
            fingerprint: version.map(|version| version.fingerprint),
            spare_dirs: 0,
        };
        let terms = Terms { tool: "move", need, confirms: false, reverts: &[] };
        Ok(self.report_steps(
            "",
            self.commit_steps(terms, &[step], locks, || self.ledger.rename(old, new, is_dir))?,
            Some(&to),
        ))
    }

    pub(crate) fn delete(&self, asked: &Path) -> Result<Change, Refusal> {
        let entry = self.roots.permit_entry(asked, None)?;
        let status = entry.status().ok_or_else(|| self.roots.not_found(&entry))?;
        let (path, failed) = (entry.path(), |error| entry.cannot_read(error));
        let locks = self.lock(&[path])?;
        let step = match status.kind {
            disk::Kind::Symlink => Step::Link {
                path: path.into(),
                target: entry.dir().link_target(entry.name()).map_err(failed)?,
                is_made: false,
            },
            disk::Kind::Directory
                if entry
                    .dir()
                    .open_dir(entry.name())
                    .and_then(|dir| dir.entries())
                    .map_err(failed)?
                    .is_empty() =>
            {
                Step::Directory { path: path.into(), mode: status.access.mode(), is_made: false }
            }
            disk::Kind::Directory => return Err(Problem::NotEmpty { path }.into()),
            _ => {
                let base = self.ledger.unchanged(
                    self.roots.permit_change(asked, Act::Write)?,
                    Purpose::Delete,
                    self.settings,
                )?;
                let (file, old) = base.into_parts();
                let old = old.filter(|_| file.path() == path).ok_or(Problem::ChangedWhileSaving { path })?;
                let before = Some(Version::new(old.document.into_bytes(), old.status.access.mode()));
                Step::Files(vec![FileStep { path: path.into(), before, after: None, spare_dirs: 0 }])
            }
        };
        let terms = Terms { tool: "delete", need: entry.need().cloned(), confirms: false, reverts: &[] };
        Ok(self.report_steps(
            "",
            self.commit_steps(terms, &[step], locks, || drop(self.ledger.put(path, None)))?,
            Some(&entry),
        ))
    }

    /// The rules hold for everything in a directory, under its old name and its new.
    pub(super) fn clear_contents(
        &self,
        from: &Location,
        to: &Location,
        is_dir: bool,
        is_person: bool,
    ) -> Result<Option<Need>, Refusal> {
        let failed = |error| from.cannot_read(error);
        let mut need = None;
        let mut ahead: Vec<(Dir, PathBuf)> =
            Vec::from_iter(is_dir.then(|| (from.dir().clone(), PathBuf::new())));
        while let Some((parent, within)) = ahead.pop() {
            self.cancel.check()?;
            let dir = parent.open_dir(within.file_name().unwrap_or(from.name())).map_err(failed)?;
            for (name, is_dir) in dir.entries().map_err(failed)? {
                let within = within.join(&name);
                let [old, new] = [from, to]
                    .map(|place| place.names().all.iter().map(|name| name.join(&within)).collect::<Vec<_>>());
                let (old, new) = (Names { all: &old, is_dir }, Names { all: &new, is_dir });
                // The refusal must not name what is hidden.
                let cleared = self
                    .clear_for(is_person, Act::Write, &old)
                    .and_then(|first| Ok(first.max(self.clear_for(is_person, Act::Write, &new)?)));
                need = need.max(cleared.map_err(|_| Problem::DeniedWithin { path: from.path() })?);
                if is_dir {
                    ahead.push((dir.clone(), within));
                } else if self.roots.is_shared(&new) {
                    let version =
                        dir.read(&name, LARGEST_KEPT).ok().flatten().map(|bytes| Version::new(bytes, 0));
                    self.require_no_secret_is_shared(version.as_ref(), &old, &new)?;
                }
            }
        }
        Ok(need)
    }

    fn require_no_secret_is_shared(
        &self,
        file: Option<&Version>,
        old: &Names<'_>,
        new: &Names<'_>,
    ) -> Result<(), Refusal> {
        let document = file
            .filter(|_| self.roots.is_shared(new) && !self.roots.is_shared(old))
            .and_then(Version::document);
        match document.and_then(|document| find_secrets(document.text()).into_iter().next()) {
            Some(secret) => Err(Problem::Secret { path: &new.all[0], kind: secret.kind }.into()),
            None => Ok(()),
        }
    }
}
