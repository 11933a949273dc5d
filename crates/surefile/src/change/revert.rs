//! Planning to take changes back.
//!
//! Every step is first tried on a simulation of the files, so one that no longer fits stops them all before anything
//! is touched.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::ChangeSet;
use super::entries::Rules;
use super::simulation::{Node, Simulation};
use super::step::{EntryChange, EntryKind, FileChange, Parents, Step};
use super::version::Version;
use crate::base::permission::{Act, ApprovalNeeded};
use crate::base::refusal::{Code, Problem, Refusal};
use crate::store::history::{Done, Record, What};

/// The steps that take back some changes, the latest change first.
pub(crate) struct Revert<'a> {
    rules: Rules<'a>,
    /// The files as `steps` leave them.
    files: Simulation<'a>,
    steps: Vec<Step>,
    /// The batch after `steps`, which is still growing. A file that is changed again joins it, and is saved once.
    batch: BTreeMap<PathBuf, Restoration>,
    ids: Vec<i64>,
}

/// What a batch does to one file. `None` stands for no file.
#[derive(Clone)]
struct Restoration {
    before: Option<Version>,
    after: Option<Version>,
    /// How many directories above it were made for it, and so go when it goes.
    pruned: usize,
}

impl<'a> Revert<'a> {
    pub(crate) fn new(rules: Rules<'a>) -> Self {
        let files = Simulation::new(rules.access.roots);
        Self { rules, files, steps: Vec::new(), batch: BTreeMap::new(), ids: Vec::new() }
    }

    /// Takes back one more change, which must be earlier than those so far.
    pub(crate) fn add(&mut self, id: i64, record: &Record) -> Result<(), Refusal> {
        self.ids.push(id);
        for done in record.steps.iter().rev() {
            self.rules.access.cancel.check()?;
            match &done.what {
                What::Content { .. } => self.revert_content(record, done)?,
                _ => self.revert_entry(done)?,
            }
        }
        Ok(())
    }

    /// Whether the files are exactly as this change left them.
    pub(crate) fn fits(&self, record: &Record) -> Result<bool, Refusal> {
        let mut trial =
            Self { files: self.files.clone(), batch: self.batch.clone(), ..Self::new(self.rules) };
        match trial.add(0, record) {
            Err(refusal) if refusal.code() == Code::Stale => Ok(false),
            tried => tried.map(|()| true),
        }
    }

    /// Checks the steps against the rules as they are now, not as they were at the time of the changes.
    pub(crate) fn finish(mut self) -> Result<ChangeSet, Refusal> {
        self.close_batch()?;
        // The simulation shares the files' bytes, and is no longer needed.
        drop(self.files);
        let mut approval = None;
        for step in &self.steps {
            approval = approval.max(authorize(self.rules, step)?);
        }
        Ok(ChangeSet::from_steps(self.steps, approval).reverting(self.ids))
    }

    fn revert_content(&mut self, record: &Record, done: &Done) -> Result<(), Refusal> {
        let Done { path, new_dirs, what: What::Content { old, new, undo, metadata, .. } } = done else {
            return Ok(());
        };
        if !self.can_join_batch(path) {
            self.close_batch()?;
        }
        let before = match (self.node(path)?, new) {
            (Node::File(version), Some(new)) if version.fingerprint == *new => Some(version),
            (Node::Nothing, None) => None,
            _ => return Err(Problem::ChangedSince { path }.into()),
        };
        let mut after = None;
        if let Some((fingerprint, mode)) = *old {
            // An edit keeps a file's metadata, so the version before it had what the version after it has.
            let (new_bytes, metadata) = match &before {
                Some(edited) => (edited.bytes.as_slice(), edited.metadata.as_deref()),
                None => (&[][..], metadata.as_ref()),
            };
            let restored = record.restore(undo, new_bytes);
            let restored = restored.map(|bytes| Version::new(bytes, Some(mode), metadata.cloned()));
            let intact = restored.filter(|version| version.fingerprint == fingerprint);
            after = Some(intact.ok_or(Problem::RecordDamaged { path })?);
        }
        let file = self.batch.entry(path.clone()).or_insert(Restoration { before, after: None, pruned: 0 });
        file.after = after;
        file.pruned = *new_dirs;
        Ok(())
    }

    fn revert_entry(&mut self, Done { path, new_dirs, what }: &Done) -> Result<(), Refusal> {
        self.close_batch()?;
        let stale = |path| Refusal::from(Problem::ChangedSince { path });
        let (target, kind) = match (what, self.files.node(path)?) {
            (What::Moved(..), Node::Nothing) => return Err(stale(path)),
            (What::Moved(_, Some(moved)), Node::File(now)) if now.fingerprint != *moved => {
                return Err(stale(path));
            }
            (What::Moved(source, fingerprint), node) => {
                if !matches!(self.files.node(source)?, Node::Nothing) {
                    return Err(stale(source));
                }
                let is_dir = matches!(node, Node::Directory { .. });
                (source, EntryKind::Move { from: path.clone(), fingerprint: *fingerprint, is_dir })
            }
            (What::Directory { mode, metadata, is_made: false }, Node::Nothing) => {
                (path, EntryKind::Directory { mode: *mode, metadata: metadata.clone(), is_made: true })
            }
            (What::Directory { is_made: true, .. }, Node::Directory { mode, metadata })
                if self.files.children(path)?.is_empty() =>
            {
                (path, EntryKind::Directory { mode, metadata, is_made: false })
            }
            (What::Link { target, metadata, is_made: false }, Node::Nothing) => {
                (path, EntryKind::Link { target: target.clone(), metadata: metadata.clone(), is_made: true })
            }
            (What::Link { target, metadata, is_made: true }, Node::Link(now)) if now == *target => {
                (path, EntryKind::Link { target: now, metadata: metadata.clone(), is_made: false })
            }
            _ => return Err(stale(path)),
        };
        self.push_entry(target, kind, *new_dirs)
    }

    /// Adds a step, and takes it in the simulation. `pruned` counts the directories that go with the name it frees.
    fn push_entry(&mut self, path: &Path, kind: EntryKind, pruned: usize) -> Result<(), Refusal> {
        let mut parents = Parents { made: self.files.missing_parents(path)?, pruned: 0 };
        self.files.make_parents(path, parents.made);
        let freed = match &kind {
            EntryKind::Move { from, .. } => {
                self.files.rename(from, path);
                Some(from.as_path())
            }
            EntryKind::Directory { mode, metadata, is_made: true } => {
                self.files.set(path, Node::Directory { mode: *mode, metadata: metadata.clone() });
                None
            }
            EntryKind::Link { target, is_made: true, .. } => {
                self.files.set(path, Node::Link(target.clone()));
                None
            }
            EntryKind::Directory { .. } | EntryKind::Link { .. } => {
                self.files.set(path, Node::Nothing);
                Some(path)
            }
        };
        if let Some(freed) = freed {
            parents.pruned = pruned;
            self.files.prune_parents([(freed, pruned)])?;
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

    /// Turns the growing batch into a step, and takes it in the simulation.
    fn close_batch(&mut self) -> Result<(), Refusal> {
        let fingerprint = |version: &Option<Version>| version.as_ref().map(|version| version.fingerprint);
        let mut files = Vec::new();
        // Files that came and went need no step, but their directories are still to be removed.
        let mut vanished = Vec::new();
        for (path, Restoration { before, after, pruned }) in std::mem::take(&mut self.batch) {
            if fingerprint(&before) == fingerprint(&after) {
                if after.is_none() {
                    vanished.push((path, pruned));
                }
                continue;
            }
            let made = if before.is_none() { self.files.missing_parents(&path)? } else { 0 };
            let parents = Parents { made, pruned: if after.is_none() { pruned } else { 0 } };
            self.files.set(&path, after.clone().map_or(Node::Nothing, Node::File));
            let hider = self.rules.access.hider(&[&path]);
            files.push(FileChange::between(&path, before, after, hider.as_ref()).with_parents(parents));
        }
        for file in &files {
            self.files.make_parents(file.path(), file.parents().made);
        }
        let step = Step::Files(files);
        self.files.prune_parents(step.pruned())?;
        if !step.files().is_empty() {
            self.steps.push(step);
        }
        let vanished = vanished.iter().map(|(path, count)| (path.as_path(), *count));
        for (dir, node) in self.files.prune_parents(vanished)? {
            if let Node::Directory { mode, metadata } = node {
                let kind = EntryKind::Directory { mode, metadata, is_made: false };
                self.steps.push(Step::entry(dir, kind));
            }
        }
        Ok(())
    }

    fn node(&self, path: &Path) -> Result<Node, Refusal> {
        match self.batch.get(path) {
            Some(file) => Ok(file.after.clone().map_or(Node::Nothing, Node::File)),
            None => self.files.node(path),
        }
    }
}

fn authorize(rules: Rules<'_>, step: &Step) -> Result<Option<ApprovalNeeded>, Refusal> {
    let mut need = None;
    match step {
        Step::Files(files) => {
            for file in files {
                let is_edit = file.before().is_some() && file.after().is_some();
                need = need.max(rules.authorize_path(
                    if is_edit { Act::Edit } else { Act::Write },
                    file.path(),
                    false,
                )?);
            }
        }
        Step::Entry(entry) => {
            for path in step.paths() {
                need = need.max(rules.authorize_path(Act::Write, path, entry.is_dir())?);
            }
            let roots = rules.access.roots;
            if let Some(source) = entry.source()
                && let Some(from) = roots.find_entry_again(source)?
                && let Some(to) = roots.find_entry_again(&entry.path)?
            {
                need = need.max(rules.authorize_contents(&from, &to)?);
            }
        }
    }
    Ok(need)
}
