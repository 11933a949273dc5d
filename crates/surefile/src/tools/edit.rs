//! `edit` and `multi_edit`, which is the same for a list.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use surefile_text::{Hunk, Passage, find_secrets, with_lf};

use super::Tool;
use super::arguments::{Arguments, Kind, Parameter};
use crate::call::Call;
use crate::ledger::{Purpose, Unchanged};
use crate::path::{OpenDirs, Permitted};
use crate::plan::{Miss, Plan};
use crate::refusal::{Problem, Refusal};
use crate::reply::{Change, Reply};
use crate::request::{MultiEditRequest, TextEdit};
use crate::rules::Act;

pub(super) const TOOL: Tool = Tool {
    name: "edit",
    description: "Replace text in a file, among lines that you have been shown. old_string must match in exactly one \
        place: copy it from the file without line numbers, and make it just long enough to be unique. \
        The file keeps its encoding and line endings. The reply shows the result, so there is no need to read it again.",
    parameters: &[FILE, OLD, NEW, REPLACE_ALL, DRY_RUN],
    is_read_only: false,
    run: |call, mut arguments| {
        let request =
            MultiEditRequest { edits: vec![edit_of(&mut arguments)], dry_run: arguments.flag("dry_run") };
        call.edit(&request).map(Reply::Change)
    },
};

pub(super) const MULTI_TOOL: Tool = Tool {
    name: "multi_edit",
    description: "Make several edits, in any files, all or none. Each works as edit does, on the result of those before it.",
    parameters: &[
        Parameter::required("edits", Kind::List(&[FILE, OLD, NEW, REPLACE_ALL]), "The edits, in order."),
        DRY_RUN,
    ],
    is_read_only: false,
    run: |call, mut arguments| {
        let request = MultiEditRequest {
            edits: arguments.items.iter_mut().map(edit_of).collect(),
            dry_run: arguments.flag("dry_run"),
        };
        call.edit(&request).map(Reply::Change)
    },
};

const FILE: Parameter = Parameter::required("file_path", Kind::Path, super::PATH);
const OLD: Parameter = Parameter::required("old_string", Kind::Text, "The text to replace.");
const NEW: Parameter =
    Parameter::required("new_string", Kind::Text, "The text to put there, taken literally.");
const REPLACE_ALL: Parameter = Parameter::optional("replace_all", Kind::Flag, "Replace every match.");
const DRY_RUN: Parameter = Parameter::optional("dry_run", Kind::Flag, "Show the diff and save nothing.");

pub(super) const MOST_EDITS: usize = 10_000;

/// The edits of one file, each with its number in the call.
struct Group<'a> {
    file: Permitted,
    edits: Vec<(usize, &'a TextEdit)>,
}

impl Call<'_> {
    pub(crate) fn edit(&self, request: &MultiEditRequest) -> Result<Change, Refusal> {
        let count = request.edits.len();
        let groups = self.group(request.edits.iter().map(|(path, edit)| (path.as_path(), edit)))?;
        let locks = match request.dry_run {
            true => None,
            false => Some(self.lock(&groups.iter().map(|group| group.file.path()).collect::<Vec<_>>())?),
        };
        let mut plans: Vec<Plan> = Vec::new();
        let mut inodes = HashMap::new();
        for Group { file, edits } in groups {
            let heading = heading(edits[0].0, count);
            let purpose = if edits[0].1.old.is_empty() { Purpose::Fill } else { Purpose::Edit };
            let base = self
                .ledger
                .unchanged(file, purpose, self.settings)
                .map_err(|refusal| refusal.headed(&heading))?;
            let (path, original) = (
                base.file().path().to_owned(),
                base.original().map(|old| (old.fingerprint, old.status.identity)),
            );
            if let Some(other) = original.and_then(|(_, identity)| inodes.insert(identity, path.clone())) {
                return Err(Refusal::from(Problem::TwoNames { path: &path, other: &other }).headed(&heading));
            }
            plans.push(self.plan(base, &edits, count).map_err(|Miss { refusal, shown }| {
                original
                    .into_iter()
                    .for_each(|(fingerprint, _)| self.ledger.record_shown(&path, fingerprint, &shown));
                let sent = edits.iter().flat_map(|(_, edit)| [&edit.old, &edit.new]);
                refusal.masked(&sent.flat_map(|text| find_secrets(text)).collect::<Vec<_>>())
            })?);
        }
        match locks {
            Some(locks) => Ok(self.report_edits(self.commit(
                if count == 1 { "edit" } else { "multi_edit" },
                plans,
                locks,
            )?)),
            None => self.report_dry_run(plans),
        }
    }

    /// For the host's eyes, so the ledger neither guards it nor hears of it.
    pub(crate) fn preview(&self, path: &Path, edits: &[TextEdit]) -> Result<Vec<Hunk>, Refusal> {
        let mut hunks = Vec::new();
        for group in self.group(edits.iter().map(|edit| (path, edit)))? {
            let plan = self
                .plan(self.ledger.unguarded(group.file, self.settings)?, &group.edits, edits.len())
                .map_err(|miss| miss.refusal)?;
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
                .permit_change(path, if edit.old.is_empty() { Act::Write } else { Act::Edit })
                .map_err(headed)?;
            if with_lf(&edit.old) == with_lf(&edit.new) {
                return Err(headed(Problem::NoChange { but_for_endings: edit.old != edit.new }.into()));
            }
            let index = *indices.entry(file.path().into()).or_insert(groups.len());
            if index == groups.len() {
                groups.push(Group { file: dirs.share(file), edits: Vec::new() });
            }
            groups[index].edits.push((number, edit));
        }
        // Neither exists yet, or the path layer would have refused one.
        if let Some(file) = indices
            .keys()
            .flat_map(|path| path.ancestors().skip(1))
            .find(|above| indices.contains_key(*above))
        {
            return Err(Problem::NotADirectory { path: file }.into());
        }
        Ok(groups)
    }

    fn plan(&self, base: Unchanged, edits: &[(usize, &TextEdit)], count: usize) -> Result<Plan, Miss> {
        let first_heading = heading(edits[0].0, count);
        if base.original().is_none() && !edits[0].1.old.is_empty() {
            return Err(self.roots.not_found(base.file()).headed(&first_heading).into());
        }
        let mut draft = base.draft(
            &edits.iter().map(|(_, edit)| *edit).collect::<Vec<_>>(),
            &first_heading,
            self.settings,
        )?;
        for (number, edit) in edits {
            self.cancel.check()?;
            draft.apply(edit, &heading(*number, count))?;
        }
        Ok(draft.finish()?)
    }
}

fn edit_of(arguments: &mut Arguments) -> (PathBuf, TextEdit) {
    let [path, old, new] =
        ["file_path", "old_string", "new_string"].map(|name| arguments.take_text(name).unwrap_or_default());
    (path.into(), TextEdit::new(old, new).replace_all(arguments.flag("replace_all")))
}

/// What a refusal begins with, when there are several edits that it could be about.
pub(super) fn heading(index: usize, count: usize) -> String {
    if count > 1 {
        format!("edit {} of {count} failed, so none was made: ", index + 1)
    } else {
        String::new()
    }
}
