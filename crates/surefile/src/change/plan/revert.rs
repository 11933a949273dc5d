//! Planning to take changes back. Every step is tried on a model of the files first, so that one which no longer
//! fits stops them all before anything is touched.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::simulation::{Node, OnDisk, node_after};
use super::steps::{FileStep, Step, Version};
use crate::base::refusal::{Code, Problem, Refusal};
use crate::store::history::{Done, Record, What};

/// The steps so far, and so the files as those would leave them.
pub(crate) struct Revert<'a> {
    steps: Vec<Step>,
    /// Where each path is in the last step, if that is one of files.
    in_last: HashMap<PathBuf, usize>,
    on_disk: OnDisk<'a>,
}

impl<'a> Revert<'a> {
    pub(crate) fn new(on_disk: OnDisk<'a>) -> Self {
        Self { steps: Vec::new(), in_last: HashMap::new(), on_disk }
    }

    /// Takes back one more change, which must be earlier than those so far.
    pub(crate) fn add(&mut self, record: &Record) -> Result<(), Refusal> {
        record.steps.iter().rev().try_for_each(|done| self.take_back(record, done))
    }

    /// Whether the files are as this change left them.
    pub(crate) fn could_add(&self, record: &Record) -> Result<bool, Refusal> {
        let mut trial =
            Self { steps: self.steps.clone(), in_last: self.in_last.clone(), on_disk: self.on_disk };
        match trial.add(record) {
            Err(refusal) if refusal.code() == Code::Stale => Ok(false),
            tried => tried.map(|()| true),
        }
    }

    pub(crate) fn into_steps(mut self) -> Vec<Step> {
        let fingerprint = |version: &Option<Version>| version.as_ref().map(|version| version.fingerprint);
        self.steps.retain_mut(|step| {
            let Step::Files(files) = step else { return true };
            files.retain(|file| fingerprint(&file.before) != fingerprint(&file.after));
            !files.is_empty()
        });
        self.steps
    }

    fn take_back(&mut self, record: &Record, Done { path, new_dirs, what }: &Done) -> Result<(), Refusal> {
        let stale = |path| Refusal::from(Problem::ChangedSince { path });
        let step = match (what, self.node(path)?) {
            (What::Content { old, new, undo, metadata, .. }, node) => {
                let before = match node {
                    Node::File(version) if Some(version.fingerprint) == *new => Some(version),
                    Node::Nothing if new.is_none() => None,
                    _ => return Err(stale(path)),
                };
                // An edit keeps a file's metadata, so the version before it had what the version after it has.
                let metadata = match &before {
                    Some(edited) => edited.metadata.as_deref(),
                    None => metadata.as_ref(),
                };
                let restore = |&(fingerprint, mode)| {
                    let bytes =
                        record.restore(undo, before.as_ref().map_or(&[][..], |version| &version.bytes));
                    bytes
                        .map(|bytes| Version::new(bytes, Some(mode)).with_metadata(metadata.cloned()))
                        .filter(|old| old.fingerprint == fingerprint)
                        .ok_or(Problem::RecordDamaged { path })
                };
                let after = old.as_ref().map(restore).transpose()?;
                self.add_file(FileStep { spare_dirs: *new_dirs, ..FileStep::new(path, before, after) });
                return Ok(());
            }
            (What::Moved(_, Some(moved)), Node::File(now)) if now.fingerprint != *moved => {
                return Err(stale(path));
            }
            (What::Moved(..), Node::Nothing) => return Err(stale(path)),
            (What::Moved(source, fingerprint), _) => match self.node(source)? {
                Node::Nothing => Step::Move {
                    from: path.clone(),
                    to: source.clone(),
                    fingerprint: *fingerprint,
                    spare_dirs: *new_dirs,
                },
                _ => return Err(stale(source)),
            },
            (What::Directory { mode, metadata, is_made: false }, Node::Nothing) => {
                Step::Directory { path: path.clone(), mode: *mode, metadata: metadata.clone(), is_made: true }
            }
            (What::Directory { mode, metadata, is_made: true }, Node::Directory { is_empty })
                if is_empty || !self.steps.is_empty() =>
            {
                Step::Directory {
                    path: path.clone(),
                    mode: *mode,
                    metadata: metadata.clone(),
                    is_made: false,
                }
            }
            (What::Link { target, metadata, is_made: false }, Node::Nothing) => Step::Link {
                path: path.clone(),
                target: target.clone(),
                metadata: metadata.clone(),
                is_made: true,
            },
            (What::Link { target, metadata, is_made: true }, Node::Link(now)) if now == *target => {
                Step::Link { path: path.clone(), target: now, metadata: metadata.clone(), is_made: false }
            }
            _ => return Err(stale(path)),
        };
        self.steps.push(step);
        self.in_last.clear();
        Ok(())
    }

    /// A file that is changed again joins its earlier step, so that it is saved once.
    fn add_file(&mut self, file: FileStep) {
        let earlier = self.in_last.get(&file.path).copied();
        // One name may be needed for a file and then for a directory, or the reverse.
        let is_restored = file.before.is_none() && file.after.is_some();
        let clashes = file.path.ancestors().skip(1).any(|above| self.in_last.contains_key(above))
            || is_restored && self.in_last.keys().any(|other| other.starts_with(&file.path));
        // A file that comes and goes needs no step, unless directories are to go with it.
        let leaves_dirs = file.spare_dirs > 0
            && (self.steps.len() > 1
                || file
                    .path
                    .ancestors()
                    .skip(1)
                    .take(file.spare_dirs)
                    .any(|dir| !matches!((self.on_disk)(dir), Ok(Node::Nothing))));
        // A file that is deleted and made anew may have another mode.
        let can_join = |step: &FileStep| step.after.is_some() && (step.before.is_some() || !leaves_dirs);
        match (self.steps.last_mut(), earlier) {
            (Some(Step::Files(files)), Some(index)) if can_join(&files[index]) => {
                (files[index].after, files[index].spare_dirs) = (file.after, file.spare_dirs)
            }
            (Some(Step::Files(files)), None) if !clashes => {
                self.in_last.insert(file.path.clone(), files.len());
                files.push(file);
            }
            _ => {
                self.in_last = HashMap::from([(file.path.clone(), 0)]);
                self.steps.push(Step::Files(vec![file]));
            }
        }
    }

    fn node(&self, path: &Path) -> Result<Node, Refusal> {
        node_after(self.steps.iter(), path, self.on_disk)
    }
}
