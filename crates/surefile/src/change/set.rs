//! The one type that describes a change, whatever tool made it.

use super::office_files::doubt_about_lock;
use super::plan::Plan;
use super::step::{FileChange, Step};
use crate::access::path::Roots;
use crate::base::fingerprint::{Fingerprint, Hasher};
use crate::base::permission::ApprovalNeeded;
use crate::base::refusal::Doubt;

/// Once the files that a change creates or deletes whole have this many bytes of diff, the rest are only named.
const WHOLE_FILE_DIFFS: usize = 1 << 20;

/// A change that has passed every check, and of which nothing is on disk yet.
///
/// It can only be built from per-file plans, by [`entries`](super::entries), a [`Tree`](super::tree::Tree) or a
/// [`Revert`](super::revert::Revert).
/// Each of those records the approval that its files need, so a caller cannot leave that out.
#[derive(Debug, Default)]
pub(crate) struct ChangeSet {
    /// No batch of files is empty.
    steps: Vec<Step>,
    /// Plans whose files already hold the new content. They reach the ledger and the reply, but not the disk.
    unchanged: Vec<Plan>,
    approval: Option<ApprovalNeeded>,
    /// Reasons to refuse it once, besides those of its plans.
    doubts: Vec<Doubt>,
    /// The ids of the changes in history that this one takes back.
    reverts: Vec<i64>,
    /// Whether a person is asked even if no rule requires it, as long as there is someone to ask.
    asks_anyway: bool,
}

impl ChangeSet {
    /// Saves the planned files together.
    pub(crate) fn from_plans(plans: Vec<Plan>) -> Self {
        Self::from_planned(plans.into_iter().map(FileChange::planned))
    }

    /// Saves one planned file. If `executable` is given, that bit is set or cleared in the same step.
    pub(crate) fn from_plan(plan: Plan, executable: Option<bool>) -> Self {
        let mut file = FileChange::planned(plan);
        if let Some(executable) = executable {
            file = file.with_executable(executable);
        }
        Self::from_planned([file])
    }

    /// Adds the steps of another change after these.
    ///
    /// Its files join the first batch, so every file is saved or deleted before anything is moved. They must not
    /// depend on the steps so far.
    pub(crate) fn merge(&mut self, mut other: Self) {
        for step in other.steps {
            match (step, self.steps.first_mut()) {
                (Step::Files(files), Some(Step::Files(batch))) => batch.extend(files),
                (files @ Step::Files(_), _) => self.steps.insert(0, files),
                (entry, _) => self.steps.push(entry),
            }
        }
        self.doubts.append(&mut other.doubts);
        self.unchanged.append(&mut other.unchanged);
        self.approval = self.approval.take().max(other.approval);
    }

    /// Adds a reason to ask a person.
    pub(crate) fn require_approval(&mut self, need: ApprovalNeeded) {
        self.approval = self.approval.take().max(Some(need));
    }

    /// Asks a person to confirm the change even if no rule requires it, provided that there is an approver.
    pub(crate) fn ask_anyway(&mut self) {
        self.asks_anyway = true;
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Whether it would leave the disk as it is.
    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Every file that is created, changed or deleted, in order.
    pub(crate) fn files(&self) -> impl Iterator<Item = &FileChange> {
        self.steps.iter().flat_map(Step::files)
    }

    pub(crate) fn files_mut(&mut self) -> impl Iterator<Item = &mut FileChange> {
        self.steps.iter_mut().flat_map(|step| match step {
            Step::Files(files) => files.as_mut_slice(),
            Step::Entry(_) => &mut [],
        })
    }

    pub(crate) fn plans_mut(&mut self) -> impl Iterator<Item = &mut Plan> {
        self.files_mut().filter_map(FileChange::plan_mut)
    }

    /// Adds a doubt for each of its documents that an office program has open.
    pub(crate) fn doubt_open_documents(&mut self, roots: &Roots) {
        let changed = self.files().filter(|file| file.before().is_some()).map(FileChange::path);
        let moved = self.steps.iter().filter_map(|step| match step {
            Step::Entry(entry) => entry.source(),
            Step::Files(_) => None,
        });
        let doubts = Vec::from_iter(changed.chain(moved).filter_map(|path| doubt_about_lock(roots, path)));
        self.doubts.extend(doubts);
    }

    /// A hash of every name that it touches, and of each file's old and new content. It is the same when the call is
    /// sent again.
    pub(crate) fn identity(&self) -> String {
        let mut hasher = Hasher::default();
        for path in self.steps.iter().flat_map(Step::paths) {
            hasher.feed(path.as_os_str().as_encoded_bytes());
        }
        for file in self.files() {
            let new_text = file.plan().and_then(Plan::extracted).map(|text| Fingerprint::of(text.as_bytes()));
            for content in [file.before().map(|old| old.fingerprint), new_text.or(file.after())] {
                hasher.feed(content.map(String::from).unwrap_or_default().as_bytes());
            }
        }
        hasher.finish().into()
    }

    /// The reasons to refuse it once.
    pub(crate) fn doubts(&self) -> impl Iterator<Item = &Doubt> {
        self.files()
            .filter_map(FileChange::plan)
            .chain(&self.unchanged)
            .flat_map(Plan::doubts)
            .chain(&self.doubts)
    }

    pub(crate) fn approval(&self) -> Option<&ApprovalNeeded> {
        self.approval.as_ref()
    }

    pub(crate) fn asks_anyway(&self) -> bool {
        self.asks_anyway
    }

    pub(crate) fn reverts(&self) -> &[i64] {
        &self.reverts
    }

    /// The steps, and the plans that changed nothing.
    pub(crate) fn into_parts(self) -> (Vec<Step>, Vec<Plan>) {
        (self.steps, self.unchanged)
    }

    pub(super) fn from_steps(mut steps: Vec<Step>, approval: Option<ApprovalNeeded>) -> Self {
        steps.retain(|step| !matches!(step, Step::Files(files) if files.is_empty()));
        let mut room = WHOLE_FILE_DIFFS;
        for step in &mut steps {
            if let Step::Files(files) = step {
                files.iter_mut().for_each(|file| file.limit_diff(&mut room));
            }
        }
        Self { steps, approval, ..Self::default() }
    }

    pub(super) fn doubting(self, doubt: Doubt) -> Self {
        Self { doubts: vec![doubt], ..self }
    }

    pub(super) fn reverting(self, reverts: Vec<i64>) -> Self {
        Self { reverts, ..self }
    }

    fn from_planned(files: impl IntoIterator<Item = FileChange>) -> Self {
        let (changing, unchanged): (Vec<_>, Vec<_>) =
            files.into_iter().partition(FileChange::changes_anything);
        let needs = changing.iter().filter_map(|file| file.plan()?.file().location().need());
        let approval = needs.max().cloned();
        let unchanged = unchanged.into_iter().filter_map(FileChange::into_plan).collect();
        Self { unchanged, ..Self::from_steps(vec![Step::Files(changing)], approval) }
    }
}
