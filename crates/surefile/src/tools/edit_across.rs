//! `edit` with `glob`: one replacement in many files, as one change.

use super::Reader;
use super::edit::PlannedEdits;
use super::editor::{Editor, Inodes};
use super::listing::row_for;
use crate::access::path::OpenDirs;
use crate::base::permission::Act;
use crate::base::refusal::{Code, Problem, Refusal, ToolProblem, counted};
use crate::base::request::{EditRequest, MOST_EDITS};
use crate::change::Operation;
use crate::reply::Edited;

/// A warning names this many of the files that an edit cannot change.
const MOST_NAMED: usize = 5;

impl Editor<'_> {
    /// An edit without `glob`. If it was meant for a whole directory, the refusal says what is missing.
    pub(crate) fn edit_file(&self, request: EditRequest) -> Result<Edited, Refusal> {
        let is_directory = || self.access.roots.locate(&request.path).is_ok_and(|found| found.is_directory());
        if request.edit.replace_all && is_directory() {
            let wanted = "sent, such as `*.go` or `*`, to replace in the files of a directory";
            return Err(Problem::BadValue { name: "glob", wanted }.into());
        }
        self.edit(&request.into_list())
    }

    /// Replaces every exact match in the files under the request's path that `glob` names. `reader` finds them.
    pub(crate) fn edit_across(
        &self,
        reader: &Reader<'_>,
        request: &EditRequest,
        glob: &str,
    ) -> Result<Edited, Refusal> {
        let roots = self.access.roots;
        let edit = &request.edit;
        if !edit.replace_all {
            return Err(Problem::BadValue { name: "replace_all", wanted: "true if glob is sent" }.into());
        }
        if edit.old.is_empty() {
            return Err(
                Problem::BadValue { name: "old_string", wanted: "the text to replace in each file" }.into()
            );
        }
        self.require_usable(&request.path, edit)?;
        let holding = reader.files_holding(&edit.old, &request.path, glob)?;
        if holding.files.len() > MOST_EDITS {
            return Err(Problem::TooManyEdits { count: holding.files.len() }.into());
        }
        let mut dirs = OpenDirs::default();
        let resolved = holding.files.iter().map(|path| Ok(dirs.share(roots.writable(path, Act::Edit)?)));
        let files = resolved.collect::<Result<Vec<_>, Refusal>>()?;
        let paths = Vec::from_iter(files.iter().map(|file| file.path()));
        let locks = if request.dry_run { None } else { Some(self.committer.lock(&paths)?) };

        let (mut plans, mut misses, mut not_text) = (Vec::new(), Vec::new(), Vec::new());
        let mut inodes = Inodes::default();
        for file in files {
            self.access.cancel.check()?;
            let name = row_for(roots, file.path());
            match self.guard.plan(file, Operation::ReplaceMatches(edit)) {
                Ok(plan) => plans.push(inodes.admit(plan)?),
                Err(mut failed) => match failed[0].refusal.code() {
                    // A search also finds the text in another normal form, and the file may have changed since.
                    Code::NoMatch => {}
                    Code::WrongTool | Code::Binary => not_text.push(name),
                    _ => misses.push((name, failed.swap_remove(0))),
                },
            }
        }
        if !misses.is_empty() {
            return Err(self.replies.refuse_across(misses, self.guard.tool_names()));
        }
        let mut warnings = holding.warnings;
        if !not_text.is_empty() {
            let more = if not_text.len() > MOST_NAMED { ", …" } else { "" };
            let names = not_text[..not_text.len().min(MOST_NAMED)].join(", ");
            let count = counted(not_text.len(), "file");
            warnings.push(format!("the text is also in {count} that edit cannot change: {names}{more}"));
        }
        let Some(first) = plans.first_mut() else {
            let refusal = self.guard.tool_names().refuse(&request.path, ToolProblem::InNoFile { glob });
            return Err(warnings
                .iter()
                .fold(refusal, |refusal, warning| refusal.and(&format!("Note: {warning}"))));
        };
        warnings.into_iter().for_each(|warning| first.warn(warning));
        self.save(PlannedEdits { tool: "edit", plans, locks })
    }
}
