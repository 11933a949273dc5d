//! Planning to take changes back.
//!
//! Every step is first tried on a simulation of the files, so one that no longer fits stops them all before anything
//! is touched. Only the net change counts: a file that is back as it was needs no step.

mod one_file;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_KEPT;
use crate::base::names::moved_path;
use crate::base::permission::{Act, ApprovalNeeded};
use crate::base::refusal::{Problem, Refusal};
use crate::change::ChangeSet;
use crate::change::entries::Rules;
use crate::change::merge::{self, Known, Mismatch};
use crate::change::net::Diff;
use crate::change::rehearsal::Rehearsal;
use crate::change::simulation::Node;
use crate::change::step::{EntryKind, Step};
use crate::change::version::Version;
use crate::format::Formats;
use crate::store::history::{Done, Record, StepKind, Timeline};

/// How much a file may differ from what a change left, and still be reverted. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tolerance {
    /// It must be exactly as the change left it.
    None,
    /// Later changes in history may have touched other lines, or someone may have put it back as it was.
    Recorded,
    /// Anyone may have touched other lines, and later changes may have moved it.
    OtherLines,
    /// A created file counts as new whatever it holds now, and a formatter may have laid out the changed lines anew.
    /// This is for a diff, which changes nothing.
    Report,
}

/// The steps that take back some changes, the latest change first.
pub(crate) struct Revert<'a> {
    rules: Rules<'a>,
    tolerance: Tolerance,
    /// Whether a file that already has its old state counts as reverted by hand. It does not if a later change in
    /// history may explain that state, as when a created file has been moved away.
    may_be_restored: bool,
    rehearsal: Rehearsal<'a>,
    /// The changes that did not match their file. They wait to be merged, since an earlier one may cancel them.
    mismatches: BTreeMap<PathBuf, Vec<Mismatch>>,
    /// The files and directories that are left as they are, under each name that they have had.
    skipped: BTreeSet<PathBuf>,
    /// The names on disk of the files that could not be taken back.
    conflicts: Vec<PathBuf>,
    /// The changes that are taken back whole.
    ids: BTreeSet<i64>,
}

/// How a revert turned out.
pub(crate) enum Reverted {
    Planned(ChangeSet),
    /// These files stand in the way. There is at least one.
    Conflicts(Vec<PathBuf>),
}

/// One step of a change in history.
#[derive(Clone, Copy)]
struct PastStep<'a> {
    id: i64,
    record: &'a Record,
    index: usize,
    /// The changes after it, if those are to stay.
    timeline: Option<&'a Timeline<'a>>,
}

impl<'a> Revert<'a> {
    pub(crate) fn new(rules: Rules<'a>, tolerance: Tolerance) -> Self {
        Self {
            rules,
            tolerance,
            may_be_restored: false,
            rehearsal: Rehearsal::new(rules.access),
            mismatches: BTreeMap::new(),
            skipped: BTreeSet::new(),
            conflicts: Vec::new(),
            ids: BTreeSet::new(),
        }
    }

    /// Leaves these files and directories as they are.
    pub(crate) fn skipping(self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { skipped: paths.into_iter().collect(), ..self }
    }

    /// Takes back one more change, which must be earlier than those so far. With a `timeline` that begins at the
    /// change, the later changes are kept.
    pub(crate) fn add(
        &mut self,
        id: i64,
        record: &Record,
        timeline: Option<&Timeline<'_>>,
    ) -> Result<(), Refusal> {
        self.ids.insert(id);
        self.may_be_restored =
            self.tolerance > Tolerance::None && !timeline.is_some_and(Timeline::has_later_work);
        for (index, done) in
            self.rules.access.progress.track("Checking", record.steps.iter().enumerate().rev())
        {
            self.rules.access.cancel.check()?;
            if !done.is_within(self.rules.access.roots) {
                self.skip(id, done);
                continue;
            }
            let path = match timeline {
                Some(timeline) if self.tolerance >= Tolerance::OtherLines => timeline.name_now(done)?,
                _ => done.path.clone(),
            };
            let is_content = matches!(done.what, StepKind::Content { .. });
            self.merge_around(&path, !is_content)?;
            if path.ancestors().any(|above| self.skipped.contains(above)) {
                self.skip(id, done);
            } else if is_content {
                self.revert_content(&path, PastStep { id, record, index, timeline })?;
            } else {
                self.revert_entry(id, done)?;
            }
        }
        Ok(())
    }

    /// Whether the files are exactly as this change left them.
    pub(crate) fn fits(&self, record: &Record) -> Result<bool, Refusal> {
        let mut trial = Self { rehearsal: self.rehearsal.fork(), ..Self::new(self.rules, Tolerance::None) };
        trial.add(0, record, None)?;
        Ok(trial.conflicts.is_empty())
    }

    /// Checks the steps against the rules as they are now, not as they were at the time of the changes.
    pub(crate) fn finish(mut self) -> Result<Reverted, Refusal> {
        self.merge_the_rest()?;
        for path in &self.conflicts {
            // A file that a rule hides by now must not be named.
            self.rules.authorize_path(Act::Read, path, false)?;
        }
        if !self.conflicts.is_empty() {
            return Ok(Reverted::Conflicts(self.conflicts));
        }
        let steps = self.rehearsal.steps;
        let mut approval = None;
        for step in &steps {
            approval = approval.max(authorize(self.rules, step)?);
        }
        Ok(Reverted::Planned(
            ChangeSet::from_steps(steps, approval).reverting(self.ids.into_iter().collect()),
        ))
    }

    /// The net effect of the changes, instead of the steps that take them back.
    pub(crate) fn into_diff(mut self, formats: Formats<'_>) -> Result<Diff, Refusal> {
        self.merge_the_rest()?;
        self.rehearsal.past.diff(self.rules.access.roots, formats, self.conflicts)
    }

    fn revert_content(&mut self, path: &Path, step: PastStep<'_>) -> Result<(), Refusal> {
        let done = &step.record.steps[step.index];
        let StepKind::Content { old, new, undo, metadata, new_mode, .. } = &done.what else { return Ok(()) };
        let before = match self.rehearsal.node(path)? {
            Node::File(version) => Some(version),
            Node::Nothing => None,
            _ => return self.conflict(step.id, done, path),
        };
        let now = before.as_ref().map(|version| version.fingerprint);
        let old_content = old.map(|(fingerprint, _)| fingerprint);
        if self.tolerance == Tolerance::None
            && new_mode.is_some()
            && before.as_ref().and_then(|now| now.mode) != *new_mode
        {
            return self.conflict(step.id, done, path);
        }

        let mut after = before.clone();
        let mut pruned = 0;
        if now == *new {
            self.mismatches.remove(path);
            pruned = done.new_dirs;
            after = None;
            if let Some((fingerprint, mode)) = *old {
                let bytes = step.record.restore(undo, before.as_ref().map_or(&[], |version| &version.bytes));
                let restored = bytes.map(|bytes| match &before {
                    Some(edited) => edited.with_bytes(bytes),
                    None => Version::new(bytes, Some(mode), metadata.clone()),
                });
                let intact = restored.filter(|version| version.fingerprint == fingerprint);
                after = Some(intact.ok_or(Problem::RecordDamaged { path })?);
            }
        } else if now == old_content && self.may_be_restored {
            self.mismatches.remove(path);
        } else if self.tolerance < Tolerance::Recorded {
            return self.conflict(step.id, done, path);
        } else if old_content != *new {
            let mismatch = Mismatch { old: old_content, new: *new, known: self.known_of(step)? };
            merge::add(self.mismatches.entry(path.into()).or_default(), mismatch);
        }

        // Only the bits that the change set or cleared go back, so a later `chmod` of others stays.
        if let (Some(Version { mode: Some(mode), .. }), Some((_, old_mode)), Some(new_mode)) =
            (&mut after, old, new_mode)
        {
            let changed = old_mode ^ new_mode;
            *mode = (*mode & !changed) | (old_mode & changed);
        }
        self.rehearsal.push_file(path, before, after, pruned);
        Ok(())
    }

    fn known_of(&self, step: PastStep<'_>) -> Result<Known, Refusal> {
        let done = &step.record.steps[step.index];
        let StepKind::Content { old: Some((old_content, _)), new: Some(new_content), undo, .. } = &done.what
        else {
            return Ok(Known::Nothing);
        };
        if let Some(timeline) = step.timeline
            && let Some(new) = timeline.content(&done.path, step.index + 1, *new_content)?
        {
            let old = step.record.restore(undo, &new).filter(|old| Fingerprint::of(old) == *old_content);
            return Ok(Known::Versions { old: old.ok_or(Problem::RecordDamaged { path: &done.path })?, new });
        }
        let shown = done.to_file();
        if self.tolerance < Tolerance::OtherLines || shown.is_abridged {
            return Ok(Known::Nothing);
        }
        Ok(Known::Passages(shown.passages))
    }

    fn revert_entry(&mut self, id: i64, done: &Done) -> Result<(), Refusal> {
        let Done { path, new_dirs, what } = done;
        if let Some(source) = done.source() {
            self.merge_around(source, true)?;
        }
        self.rehearsal.close_batch()?;
        let files = &self.rehearsal.past.files;
        let may_be_restored = self.may_be_restored;
        let kind = match (what, files.node(path)?) {
            (StepKind::Moved(source, fingerprint), node) => {
                return self.revert_move(id, done, source, *fingerprint, &node);
            }
            (StepKind::Directory { mode, metadata, is_made: false }, Node::Nothing) => {
                EntryKind::Directory { mode: *mode, metadata: metadata.clone(), is_made: true }
            }
            (StepKind::Directory { is_made: true, .. }, Node::Directory { mode, metadata })
                if files.children(path)?.is_empty() =>
            {
                EntryKind::Directory { mode, metadata, is_made: false }
            }
            (StepKind::Link { target, metadata, is_made: false }, Node::Nothing) => {
                EntryKind::Link { target: target.clone(), metadata: metadata.clone(), is_made: true }
            }
            (StepKind::Link { target, metadata, is_made: true }, Node::Link(now)) if now == *target => {
                EntryKind::Link { target: now, metadata: metadata.clone(), is_made: false }
            }
            (_, Node::Nothing) | (StepKind::Directory { is_made: false, .. }, Node::Directory { .. })
                if may_be_restored =>
            {
                return Ok(());
            }
            (StepKind::Link { target, is_made: false, .. }, Node::Link(now))
                if now == *target && may_be_restored =>
            {
                return Ok(());
            }
            // The directory is kept, because a file in it is kept.
            (StepKind::Directory { .. }, Node::Directory { .. })
                if self.tolerance == Tolerance::Report || !self.skipped_within(path).is_empty() =>
            {
                self.ids.remove(&id);
                return Ok(());
            }
            _ => return self.conflict(id, done, path),
        };
        self.rehearsal.push_entry(path, kind, *new_dirs)
    }

    /// `moved` is the hash that a small file had when it was moved, and `node` is what has its new name now.
    fn revert_move(
        &mut self,
        id: i64,
        done: &Done,
        source: &Path,
        moved: Option<Fingerprint>,
        node: &Node,
    ) -> Result<(), Refusal> {
        let path = &done.path;
        let is_source_free = matches!(self.rehearsal.past.files.node(source)?, Node::Nothing);
        let mut fingerprint = None;
        match node {
            Node::Nothing if !is_source_free && self.may_be_restored => return Ok(()),
            Node::Nothing => return self.conflict(id, done, path),
            _ if !is_source_free => return self.conflict(id, done, source),
            Node::File(now)
                if moved.is_some_and(|moved| moved != now.fingerprint)
                    && self.tolerance < Tolerance::OtherLines =>
            {
                return self.conflict(id, done, path);
            }
            Node::File(now) if now.bytes.len() as u64 <= LARGEST_KEPT => {
                self.rules.require_no_secret_moves(&now.bytes, path, source)?;
                fingerprint = Some(now.fingerprint);
            }
            _ => {}
        }
        if self.skipped.contains(source) {
            self.skip(id, done);
            return Ok(());
        }
        let earlier_names =
            self.skipped_within(path).into_iter().filter_map(|name| moved_path(&name, path, source));
        self.skipped.extend(earlier_names);
        let kind = EntryKind::Move {
            from: path.clone(),
            fingerprint,
            is_dir: matches!(node, Node::Directory { .. }),
        };
        self.rehearsal.push_entry(source, kind, done.new_dirs)
    }

    /// Merges the pending mismatches of the paths above and below this one, since the next step depends on them.
    fn merge_around(&mut self, path: &Path, with_itself: bool) -> Result<(), Refusal> {
        let above = path.ancestors().skip(1).filter(|above| self.mismatches.contains_key(*above));
        let below = self.mismatches.range(path.to_owned()..).map(|(name, _)| name.as_path());
        let below =
            below.take_while(|name| name.starts_with(path)).filter(|name| with_itself || *name != path);
        for name in Vec::from_iter(above.chain(below).map(Path::to_owned)) {
            let mismatches = self.mismatches.remove(&name).unwrap_or_default();
            self.merge(&name, &mismatches)?;
        }
        Ok(())
    }

    fn merge_the_rest(&mut self) -> Result<(), Refusal> {
        for (path, mismatches) in std::mem::take(&mut self.mismatches) {
            self.merge(&path, &mismatches)?;
        }
        self.rehearsal.close_batch()
    }

    fn merge(&mut self, path: &Path, mismatches: &[Mismatch]) -> Result<(), Refusal> {
        let Some(earliest) = mismatches.last() else { return Ok(()) };
        if let Node::File(before) = self.rehearsal.node(path)? {
            let is_for_diff = self.tolerance == Tolerance::Report;
            if earliest.old.is_none() && is_for_diff {
                self.rehearsal.push_file(path, Some(before), None, 0);
                return Ok(());
            }
            if let Some(after) = mismatches
                .iter()
                .try_fold(before.clone(), |now, change| merge::revert(&now, change, is_for_diff))
            {
                self.rehearsal.push_file(path, Some(before), Some(after), 0);
                return Ok(());
            }
        }
        self.note_conflict(path);
        Ok(())
    }

    /// Notes that `path` keeps a step from being taken back. Planning goes on, so that every conflict is found.
    fn conflict(&mut self, id: i64, done: &Done, path: &Path) -> Result<(), Refusal> {
        self.note_conflict(path);
        self.skip(id, done);
        Ok(())
    }

    fn note_conflict(&mut self, path: &Path) {
        if self.skipped.insert(path.into()) {
            self.conflicts.push(self.rehearsal.past.name_now(path));
        }
    }

    /// Leaves a step as it is, and so also the earlier steps of the same file.
    fn skip(&mut self, id: i64, done: &Done) {
        self.ids.remove(&id);
        self.skipped.extend(done.source().into_iter().chain([done.path.as_path()]).map(Path::to_owned));
    }

    fn skipped_within(&self, dir: &Path) -> Vec<PathBuf> {
        self.skipped.range(dir.to_owned()..).take_while(|path| path.starts_with(dir)).cloned().collect()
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
