//! `edit`, and `multi_edit`, which is the same for a list.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use surefile_text::{Hunk, Passage, with_lf};

use super::editor::{Editor, Inodes, require_none_above_another, require_visible};
use crate::access::path::{OpenDirs, Writable};
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::base::request::{MOST_EDITS, MultiEditRequest, TextEdit};
use crate::change::{ChangeSet, Miss, Operation, Plan};
use crate::commit::screen_for_secrets;
use crate::reply::{Edited, join_misses};
use crate::txn::Locks;

/// Edits that are planned, but not yet saved.
pub(crate) struct PlannedEdits {
    pub(super) tool: &'static str,
    /// One for each file.
    pub(crate) plans: Vec<Plan>,
    /// `None` for a dry run.
    pub(super) locks: Option<Locks>,
}

/// The edits of one file.
struct Group<'a> {
    file: Writable,
    edits: Vec<&'a TextEdit>,
    /// The index of each edit in the call.
    indices: Vec<usize>,
}

impl Editor<'_> {
    pub(crate) fn edit(&self, request: &MultiEditRequest) -> Result<Edited, Refusal> {
        self.save(self.plan_edits(request)?)
    }

    /// Judges every edit, even after one has failed, so that one repeat of the call is enough.
    pub(crate) fn plan_edits(&self, request: &MultiEditRequest) -> Result<PlannedEdits, Refusal> {
        let count = request.edits.len();
        let (groups, mut misses) =
            self.group(request.edits.iter().map(|(path, edit)| (path.as_path(), edit)))?;
        let paths = Vec::from_iter(groups.iter().map(|group| group.file.path()));
        let will_save = !request.dry_run && misses.is_empty();
        let locks = if will_save { Some(self.committer.lock(&paths)?) } else { None };
        let mut plans = Vec::new();
        let mut inodes = Inodes::default();
        for Group { file, edits, indices } in self.access.progress.track("Matching", groups.into_iter()) {
            self.access.cancel.check()?;
            match self.guard.plan(file, Operation::Replace(&edits)).and_then(|plan| Ok(inodes.admit(plan)?)) {
                Ok(plan) => plans.push(plan),
                Err(failed) => misses.extend(in_call(failed, &indices)),
            }
        }
        if !misses.is_empty() {
            self.access.cancel.check()?;
            return Err(self.replies.refuse(misses, count));
        }
        Ok(PlannedEdits { tool: if count == 1 { "edit" } else { "multi_edit" }, plans, locks })
    }

    /// Commits planned edits. A dry run makes a commit's checks instead, and warns of what would be refused once.
    pub(crate) fn save(
        &self,
        PlannedEdits { tool, mut plans, locks }: PlannedEdits,
    ) -> Result<Edited, Refusal> {
        if let Some(locks) = locks {
            return self.committer.commit(tool, ChangeSet::from_plans(plans), locks).map(Edited::Saved);
        }
        screen_for_secrets(self.access.roots, &mut plans)?;
        if self.access.settings.confirm {
            for plan in &mut plans {
                let losses = Vec::from_iter(plan.doubts().iter().map(|doubt| doubt.loss.clone()));
                losses.into_iter().for_each(|loss| plan.warn(loss));
            }
        }
        Ok(Edited::DryRun(plans))
    }

    /// The hunks that edits would give. They go to the host, not the agent, so the ledger is not checked or updated.
    pub(crate) fn preview(&self, path: &Path, edits: &[TextEdit]) -> Result<Vec<Hunk>, Refusal> {
        let (groups, mut misses) = self.group(edits.iter().map(|edit| (path, edit)))?;
        let mut hunks = Vec::new();
        for Group { file, edits, indices } in groups {
            match self.guard.preview(file, Operation::Replace(&edits)) {
                Ok(passages) => hunks.extend(passages.iter().flat_map(Passage::hunks)),
                Err(failed) => misses.extend(in_call(failed, &indices)),
            }
        }
        if misses.is_empty() {
            Ok(hunks)
        } else {
            Err(join_misses(misses, edits.len(), self.access.settings.budget()).0)
        }
    }

    /// Sorts the edits by the file that they resolve to, in the order in which the files first appear. Those that
    /// cannot be made in any file are set apart.
    fn group<'e>(
        &self,
        edits: impl ExactSizeIterator<Item = (&'e Path, &'e TextEdit)>,
    ) -> Result<(Vec<Group<'e>>, Vec<Miss>), Refusal> {
        match edits.len() {
            0 => {
                return Err(Problem::BadValue { name: "edits", wanted: "a list of at least one edit" }.into());
            }
            1..=MOST_EDITS => {}
            count => return Err(Problem::TooManyEdits { count }.into()),
        }
        let mut groups = Vec::<Group<'_>>::new();
        let mut misses = Vec::new();
        let mut dirs = OpenDirs::default();
        let mut positions = HashMap::<PathBuf, usize>::new();
        for (index, (path, edit)) in edits.enumerate() {
            let act = if edit.old.is_empty() { Act::Write } else { Act::Edit };
            let resolved = self.access.roots.writable(path, act);
            let file = match resolved.and_then(|file| self.require_usable(file.path(), edit).map(|()| file)) {
                Ok(file) => file,
                Err(refusal) => {
                    misses.push(Miss::from(refusal).of_edits(vec![index]));
                    continue;
                }
            };
            let position = *positions.entry(file.path().into()).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Group { file: dirs.share(file), edits: Vec::new(), indices: Vec::new() });
            }
            groups[position].edits.push(edit);
            groups[position].indices.push(index);
        }
        require_none_above_another(&positions)?;
        Ok((groups, misses))
    }

    /// Refuses an edit that could not be made whatever the file holds.
    pub(super) fn require_usable(&self, path: &Path, edit: &TextEdit) -> Result<(), Refusal> {
        let until = edit.last_lines();
        require_visible("until", until)?;
        if until.is_some() {
            require_visible("old_string", Some(&edit.old))?;
        }
        if edit.replace_all && (until.is_some() || edit.line > 0) {
            return Err(Problem::BadValue {
                name: "replace_all",
                wanted: "left out if until or line is sent",
            }
            .into());
        }
        if until.is_none() && with_lf(&edit.old) == with_lf(&edit.new) {
            let problem = ToolProblem::NoChange { but_for_endings: edit.old != edit.new };
            return Err(self.guard.tool_names().refuse(path, problem));
        }
        Ok(())
    }
}

/// Renumbers one file's misses by their edits' positions in the call. A miss of the whole file applies to every edit.
fn in_call(misses: Vec<Miss>, indices: &[usize]) -> impl Iterator<Item = Miss> {
    misses.into_iter().map(|miss| {
        let edits = Vec::from_iter(miss.edits.iter().map(|&index| indices[index]));
        miss.of_edits(if edits.is_empty() { indices.to_vec() } else { edits })
    })
}
