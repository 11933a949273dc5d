//! Building the steps of a change while trying each on a simulation of the files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::net::Past;
use super::simulation::{Node, Simulation};
use super::step::{EntryChange, EntryKind, FileChange, Parents, Step};
use super::version::Version;
use crate::access::Access;
use crate::base::names::dirs_above;
use crate::base::refusal::Refusal;

/// The steps so far, and the files as those would leave them.
pub(super) struct Rehearsal<'a> {
    access: Access<'a>,
    pub(super) past: Past<'a>,
    pub(super) steps: Vec<Step>,
    /// The batch of files that will follow `steps`. If a file is changed again, its entry is updated, so it is saved
    /// once.
    batch: BTreeMap<PathBuf, Restoration>,
}

/// What a batch does to one file. `None` stands for no file.
#[derive(Clone)]
struct Restoration {
    before: Option<Version>,
    after: Option<Version>,
    /// How many directories above it were made for it, and are removed if it is deleted.
    pruned: usize,
}

impl<'a> Rehearsal<'a> {
    pub(super) fn new(access: Access<'a>) -> Self {
        let past = Past { files: Simulation::new(access.roots), moves: Vec::new() };
        Self { access, past, steps: Vec::new(), batch: BTreeMap::new() }
    }

    /// A rehearsal that starts from the files as they are in this one, for a trial that is thrown away.
    pub(super) fn fork(&self) -> Self {
        Self { past: self.past.clone(), batch: self.batch.clone(), ..Self::new(self.access) }
    }

    /// What is at a path after the steps so far. Call this before [`Rehearsal::push_file`], since it may close the
    /// batch.
    pub(super) fn node(&mut self, path: &Path) -> Result<Node, Refusal> {
        if !self.can_join_batch(path) {
            self.close_batch()?;
        }
        match self.batch.get(path) {
            Some(file) => Ok(file.after.clone().map_or(Node::Nothing, Node::File)),
            None => self.past.files.node(path),
        }
    }

    /// Replaces, creates or deletes a file. `pruned` counts the directories that go with a deleted one.
    pub(super) fn push_file(
        &mut self,
        path: &Path,
        before: Option<Version>,
        after: Option<Version>,
        pruned: usize,
    ) {
        let file = self.batch.entry(path.into()).or_insert(Restoration { before, after: None, pruned: 0 });
        file.after = after;
        file.pruned = pruned;
    }

    /// Adds a step. The batch must be closed. `pruned` counts the directories to remove above the path that it vacates.
    pub(super) fn push_entry(&mut self, path: &Path, kind: EntryKind, pruned: usize) -> Result<(), Refusal> {
        let mut parents = Parents { made: self.past.files.missing_parents(path)?, pruned: 0 };
        self.past.files.make_parents(path, parents.made);
        let freed = match &kind {
            EntryKind::Move { from, .. } => {
                self.past.files.rename(from, path);
                self.past.moves.push((from.clone(), path.into()));
                Some(from.as_path())
            }
            EntryKind::Directory { mode, metadata, is_made: true } => {
                self.past.files.set(path, Node::Directory { mode: *mode, metadata: metadata.clone() });
                None
            }
            EntryKind::Link { target, is_made: true, .. } => {
                self.past.files.set(path, Node::Link(target.clone()));
                None
            }
            EntryKind::Directory { .. } | EntryKind::Link { .. } => {
                self.past.files.set(path, Node::Nothing);
                Some(path)
            }
        };
        if let Some(freed) = freed {
            parents.pruned = pruned;
            self.past.files.prune(dirs_above([(freed, pruned)]))?;
        }
        self.steps.push(Step::Entry(EntryChange { path: path.into(), kind, parents }));
        Ok(())
    }

    /// One batch cannot use a name both for a file and for a directory. Nor can it delete a file and make it anew,
    /// since the new one may have another mode and owner.
    fn can_join_batch(&self, path: &Path) -> bool {
        let is_below_member = path.ancestors().skip(1).any(|above| self.batch.contains_key(above));
        let clashes = match self.batch.range(path.to_owned()..).next() {
            Some((member, file)) if member == path => file.after.is_none(),
            Some((member, _)) => member.starts_with(path),
            None => false,
        };
        !is_below_member && !clashes
    }

    /// Turns the open batch into a step, and applies that to the simulation.
    pub(super) fn close_batch(&mut self) -> Result<(), Refusal> {
        let state =
            |version: &Option<Version>| version.as_ref().map(|version| (version.fingerprint, version.mode));
        let mut files = Vec::new();
        // A file that was created and deleted again needs no step, but its directories must still be removed.
        let mut vanished = Vec::new();
        for (path, Restoration { before, after, pruned }) in std::mem::take(&mut self.batch) {
            if state(&before) == state(&after) {
                if after.is_none() {
                    vanished.push((path, pruned));
                }
                continue;
            }
            let made = if before.is_none() { self.past.files.missing_parents(&path)? } else { 0 };
            let parents = Parents { made, pruned: if after.is_none() { pruned } else { 0 } };
            self.past.files.set(&path, after.clone().map_or(Node::Nothing, Node::File));
            let hider = self.access.hider(&[&path]);
            files.push(FileChange::between(&path, before, after, hider.as_ref()).with_parents(parents));
        }
        for file in &files {
            self.past.files.make_parents(file.path(), file.parents().made);
        }
        let step = Step::Files(files);
        self.past.files.prune(step.pruned())?;
        if !step.files().is_empty() {
            self.steps.push(step);
        }
        let vanished = vanished.iter().map(|(path, count)| (path.as_path(), *count));
        for (dir, node) in self.past.files.prune(dirs_above(vanished))? {
            if let Node::Directory { mode, metadata } = node {
                let kind = EntryKind::Directory { mode, metadata, is_made: false };
                self.steps.push(Step::entry(dir, kind));
            }
        }
        Ok(())
    }
}
