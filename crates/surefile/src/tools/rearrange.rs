//! `move` and `delete`, and making a directory.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use surefile_text::find_secrets;

use super::arguments::{Kind, Parameter};
use super::{Effect, Tool};
use crate::access::path::{Location, Names};
use crate::api::call::Call;
use crate::base::limits::LARGEST_KEPT;
use crate::base::permission::Act;
use crate::base::permission::ApprovalNeeded;
use crate::base::refusal::{Problem, Refusal};
use crate::change::plan::{FileStep, Step, Version};
use crate::commit::Terms;
use crate::disk::{self, Dir};
use crate::reply::{Change, Reply};
use crate::store::ledger::Purpose;

pub(super) const MOVE_TOOL: Tool = Tool {
    name: "move",
    description: "Move or rename a file or directory.",
    parameters: &[
        Parameter::required("source", Kind::Path, ""),
        Parameter::required("destination", Kind::Path, ""),
    ],
    effect: Effect::Changes,
    run: |call, mut arguments| {
        let [source, destination] = ["source", "destination"]
            .map(|name| PathBuf::from(arguments.take_text(name).unwrap_or_default()));
        call.move_entry(&source, &destination).map(Reply::Change)
    },
};

pub(super) const DELETE_TOOL: Tool = Tool {
    name: "delete",
    description: "Delete a file you read, or an empty directory.",
    parameters: &[Parameter::required("file_path", Kind::Path, "")],
    effect: Effect::Changes,
    run: |call, mut arguments| {
        call.delete(arguments.take_text("file_path").unwrap_or_default().as_ref()).map(Reply::Change)
    },
};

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
        let locks = self.lock(&[from.path(), to.path()])?;
        let (step, need) = self.plan_move(&from, &to, None)?;
        let (old, new) = (from.path(), to.path());
        let terms = Terms { tool: "move", need, confirms: false, reverts: &[] };
        Ok(self.report_steps(
            "",
            self.commit_steps(terms, &[step], locks, || self.ledger.rename(old, new, is_dir))?,
            Some(&to),
        ))
    }

    pub(crate) fn delete(&self, asked: &Path) -> Result<Change, Refusal> {
        let entry = self.roots.writable_entry(asked, None)?;
        let path = entry.path();
        let locks = self.lock(&[path])?;
        let step = self.plan_removal(&entry, asked)?;
        let terms = Terms { tool: "delete", need: entry.need().cloned(), confirms: false, reverts: &[] };
        Ok(self.report_steps(
            "",
            self.commit_steps(terms, &[step], locks, || drop(self.ledger.put(path, None)))?,
            Some(&entry),
        ))
    }

    /// Makes a directory and those above it, unless it is there. Says nothing of what it did.
    pub(super) fn make_directory(&self, asked: &Path) -> Result<Change, Refusal> {
        if self.roots.locate(asked).is_ok_and(|found| found.is_directory()) {
            return Ok(self.report_steps("", Default::default(), None));
        }
        let entry = self.roots.writable_entry(asked, Some(true))?;
        if entry.status().is_some() {
            return Err(Problem::Exists { path: entry.path() }.into());
        }
        let mut dirs = Vec::from_iter(entry.path().ancestors().take(entry.missing_dirs().len() + 1));
        dirs.reverse();
        let locks = self.lock(&dirs)?;
        let steps = Vec::from_iter(dirs.iter().map(|dir| Step::Directory {
            path: dir.into(),
            mode: None,
            metadata: None,
            is_made: true,
        }));
        let terms =
            Terms { tool: "create_directory", need: entry.need().cloned(), confirms: false, reverts: &[] };
        let (files, report) = self.commit_steps(terms, &steps, locks, || ())?;
        Ok(Change { files, ..self.report_steps("", (Vec::new(), report), Some(&entry)) })
    }

    /// `content` is what the file will hold by then, if that is not what it holds now.
    pub(super) fn plan_move(
        &self,
        from: &Location,
        to: &Location,
        content: Option<Version>,
    ) -> Result<(Step, Option<ApprovalNeeded>), Refusal> {
        let kind = from.status().ok_or_else(|| self.roots.not_found(from))?.kind;
        let within = self.clear_contents(from, to, kind == disk::Kind::Directory, false)?;
        let small_file = || {
            from.dir().read(from.name(), LARGEST_KEPT).ok().flatten().map(|bytes| Version::new(bytes, None))
        };
        let version = (kind == disk::Kind::File).then(|| content.or_else(small_file)).flatten();
        self.require_no_secret_is_shared(version.as_ref(), &from.names(), &to.names())?;
        let fingerprint = version.map(|version| version.fingerprint);
        let step = Step::Move { from: from.path().into(), to: to.path().into(), fingerprint, spare_dirs: 0 };
        Ok((step, from.need().max(to.need()).cloned().max(within)))
    }

    pub(super) fn plan_removal(&self, entry: &Location, asked: &Path) -> Result<Step, Refusal> {
        let status = entry.status().ok_or_else(|| self.roots.not_found(entry))?;
        let (path, failed) = (entry.path(), |error| entry.cannot_read(error));
        let metadata = || entry.dir().metadata(entry.name()).map_err(failed);
        Ok(match status.kind {
            disk::Kind::Symlink => Step::Link {
                path: path.into(),
                target: entry.dir().link_target(entry.name()).map_err(|error| match error.kind() {
                    // It is no longer a link.
                    ErrorKind::InvalidInput | ErrorKind::NotFound => {
                        Problem::ChangedWhileSaving { path }.into()
                    }
                    _ => failed(error),
                })?,
                metadata: metadata()?,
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
                Step::Directory {
                    path: path.into(),
                    mode: Some(status.access.mode()),
                    metadata: metadata()?,
                    is_made: false,
                }
            }
            disk::Kind::Directory => return Err(Problem::NotEmpty { path }.into()),
            _ => {
                let base = self.unchanged(self.roots.writable(asked, Act::Write)?, Purpose::Delete)?;
                let (file, old) = base.into_parts();
                let old = old.filter(|_| file.path() == path).ok_or(Problem::ChangedWhileSaving { path })?;
                let before = Version::new(old.document.into_bytes(), Some(old.status.access.mode()));
                Step::Files(vec![FileStep::new(path, Some(before.with_metadata(metadata()?)), None)])
            }
        })
    }

    /// The rules hold for everything in a directory, under its old name and its new.
    pub(super) fn clear_contents(
        &self,
        from: &Location,
        to: &Location,
        is_dir: bool,
        is_person: bool,
    ) -> Result<Option<ApprovalNeeded>, Refusal> {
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
                        dir.read(&name, LARGEST_KEPT).ok().flatten().map(|bytes| Version::new(bytes, None));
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
        let Some(file) = file.filter(|_| self.roots.is_shared(new) && !self.roots.is_shared(old)) else {
            return Ok(());
        };
        if self.roots.clear(Act::Read, old)?.is_some() {
            self.require_read(&old.all[0])?;
        }
        match file.document().and_then(|document| find_secrets(document.text(), false).into_iter().next()) {
            Some(secret) => Err(Problem::Secret { path: &new.all[0], kind: secret.kind }.into()),
            None => Ok(()),
        }
    }
}
