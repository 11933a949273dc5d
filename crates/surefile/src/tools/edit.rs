//! `edit` and `multi_edit`, which is the same for a list.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use surefile_text::{Hunk, Passage, find_secrets, with_lf};

use crate::access::path::{OpenDirs, Writable};
use crate::api::call::Call;
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::base::request::{MOST_EDITS, MultiEditRequest, TextEdit, heading};
use crate::change::ChangeSet;
use crate::change::plan::{Miss, Plan};
use crate::reply::Change;
use crate::store::ledger::{Purpose, Unchanged};
use crate::txn::Locks;

/// Trying to make edits together costs about as much as making this many in turn.
const EDITS_PER_TRY: usize = 256;

/// The edits of one file, each with its number in the call.
struct Group<'a> {
    file: Writable,
    edits: Vec<(usize, &'a TextEdit)>,
}

/// The files of one call, each by the name that it came under.
#[derive(Default)]
pub(super) struct Inodes(HashMap<(u64, u64), PathBuf>);

impl Call<'_> {
    pub(crate) fn edit(&self, request: &MultiEditRequest) -> Result<Change, Refusal> {
        match self.plan_edits(request)? {
            (plans, Some(locks)) => {
                let tool = if request.edits.len() == 1 { "edit" } else { "multi_edit" };
                Ok(self.report_edits(self.committer().commit(tool, ChangeSet::from_plans(plans), locks)?))
            }
            (plans, None) => self.report_dry_run(plans),
        }
    }

    /// One plan for each file, and their locks unless it is a dry run.
    pub(super) fn plan_edits(
        &self,
        request: &MultiEditRequest,
    ) -> Result<(Vec<Plan>, Option<Locks>), Refusal> {
        let count = request.edits.len();
        let groups = self.group(request.edits.iter().map(|(path, edit)| (path.as_path(), edit)))?;
        let locks = match request.dry_run {
            true => None,
            false => Some(
                self.committer().lock(&groups.iter().map(|group| group.file.path()).collect::<Vec<_>>())?,
            ),
        };
        let (mut plans, mut inodes) = (Vec::new(), Inodes::default());
        for Group { file, edits } in groups {
            let heading = heading(edits[0].0, count);
            let purpose = if edits[0].1.old.is_empty() { Purpose::Fill } else { Purpose::Edit };
            let base = self.unchanged(file, purpose).and_then(|base| inodes.admit(base));
            let base = base.map_err(|refusal| refusal.headed(&heading))?;
            let sent = edits.iter().map(|(_, edit)| *edit);
            plans.push(self.attempt(base, sent, |base| self.plan(base, &edits, count))?);
        }
        Ok((plans, locks))
    }

    /// Makes a plan. If that misses, the lines in its refusal come to count as seen, and no secret is sent back.
    pub(super) fn attempt<'e, T>(
        &self,
        base: Unchanged,
        sent: impl Iterator<Item = &'e TextEdit>,
        plan: impl FnOnce(Unchanged) -> Result<T, Miss>,
    ) -> Result<T, Refusal> {
        let known =
            base.original().map(|old| (base.file().path().to_owned(), old.fingerprint, old.mask.clone()));
        plan(base).map_err(|Miss { mut refusal, shown }| {
            if let Some((path, fingerprint, mask)) = known {
                let shown = Vec::from_iter(shown.into_iter().map(|range| mask.range_to_stored(range)));
                refusal = self.replies().refuse(refusal, &path, fingerprint, &shown);
            }
            refusal.masked(&Vec::from_iter(
                sent.flat_map(|edit| [&edit.old, &edit.new]).flat_map(|text| find_secrets(text, false)),
            ))
        })
    }

    /// For the host's eyes, so the ledger neither guards it nor hears of it.
    pub(crate) fn preview(&self, path: &Path, edits: &[TextEdit]) -> Result<Vec<Hunk>, Refusal> {
        let mut hunks = Vec::new();
        for group in self.group(edits.iter().map(|edit| (path, edit)))? {
            let hider = self.access.hider(group.file.location().names().all);
            let base = self.ledger.unguarded(group.file, self.settings, self.tool_names, hider)?;
            let plan = self.plan(base, &group.edits, edits.len()).map_err(|miss| miss.refusal)?;
            hunks.extend(plan.into_parts().1.passages.iter().flat_map(Passage::hunks));
        }
        Ok(hunks)
    }

    /// Sorts the edits by the file that they resolve to, in the order in which the files first appear.
    fn group<'a>(
        &self,
        edits: impl ExactSizeIterator<Item = (&'a Path, &'a TextEdit)>,
    ) -> Result<Vec<Group<'a>>, Refusal> {
        let count = edits.len();
        match count {
            0 => {
                return Err(Problem::BadValue { name: "edits", wanted: "a list of at least one edit" }.into());
            }
            1..=MOST_EDITS => {}
            _ => return Err(Problem::TooManyEdits { count }.into()),
        }
        let (mut groups, mut dirs) = (Vec::<Group<'_>>::new(), OpenDirs::default());
        let mut indices = HashMap::<PathBuf, usize>::new();
        for (number, (path, edit)) in edits.enumerate() {
            let headed = |refusal: Refusal| refusal.headed(&heading(number, count));
            let file = self
                .roots
                .writable(path, if edit.old.is_empty() { Act::Write } else { Act::Edit })
                .map_err(headed)?;
            if with_lf(&edit.old) == with_lf(&edit.new) {
                return Err(headed(
                    self.tool_names
                        .refuse(file.path(), ToolProblem::NoChange { but_for_endings: edit.old != edit.new }),
                ));
            }
            let index = *indices.entry(file.path().into()).or_insert(groups.len());
            if index == groups.len() {
                groups.push(Group { file: dirs.share(file), edits: Vec::new() });
            }
            groups[index].edits.push((number, edit));
        }
        require_none_above_another(&indices).map(|()| groups)
    }

    fn plan(&self, base: Unchanged, edits: &[(usize, &TextEdit)], count: usize) -> Result<Plan, Miss> {
        let first_heading = heading(edits[0].0, count);
        if base.original().is_none() && !edits[0].1.old.is_empty() {
            return Err(self.roots.not_found(base.file()).headed(&first_heading).into());
        }
        let all = Vec::from_iter(edits.iter().map(|(_, edit)| *edit));
        let mut draft = base.draft(&all, &first_heading, self.settings)?;
        let (mut done, mut next_try) = (0, 0);
        while done < all.len() {
            self.cancel.check()?;
            if done >= next_try && all.len() - done > 1 {
                next_try = done + EDITS_PER_TRY;
                done += draft.apply_together(&all[done..]);
            } else {
                draft.apply(all[done], &heading(edits[done].0, count))?;
                done += 1;
            }
        }
        Ok(draft.finish()?)
    }
}

impl Inodes {
    /// Two plans for one file would each undo the other.
    pub(super) fn admit(&mut self, base: Unchanged) -> Result<Unchanged, Refusal> {
        let path = base.file().path();
        match base.original().and_then(|old| self.0.insert(old.status.identity, path.into())) {
            Some(other) => Err(Problem::TwoNames { path, other: &other }.into()),
            None => Ok(base),
        }
    }
}

/// For files that do not exist yet. The path layer refuses a name below one that does.
pub(super) fn require_none_above_another<T>(files: &HashMap<PathBuf, T>) -> Result<(), Refusal> {
    let mut above = files.keys().flat_map(|path| path.ancestors().skip(1));
    above
        .find(|dir| files.contains_key(*dir))
        .map_or(Ok(()), |path| Err(Problem::NotADirectory { path }.into()))
}
