//! What the tools that change a file's content have in common.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::access::Access;
use crate::access::path::Writable;
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::{LineEnding, NotebookEditRequest, SheetEditRequest, WriteRequest};
use crate::change::{ChangeSet, Guard, Operation, Plan};
use crate::commit::{Committed, Committer};
use crate::format::encoding_named;
use crate::reply::Replies;
use crate::txn::Locks;

/// Changes the content of files for one agent. Each tool resolves and locks its files, has the guard plan the change,
/// and commits it.
#[derive(Clone, Copy)]
pub(crate) struct Editor<'a> {
    pub(crate) access: Access<'a>,
    pub(crate) guard: Guard<'a>,
    pub(crate) committer: Committer<'a>,
    /// For refusals that quote lines, which then count as seen.
    pub(crate) replies: Replies<'a>,
}

/// The inodes that one call changes, each with the path that named it.
#[derive(Default)]
pub(super) struct Inodes(HashMap<(u64, u64), PathBuf>);

impl Editor<'_> {
    pub(crate) fn write(&self, request: &WriteRequest) -> Result<Committed, Refusal> {
        let target = surefile_text::Target {
            encoding: request.encoding.as_deref().map(encoding_named).transpose()?,
            crlf: request.line_ending.map(|ending| ending == LineEnding::Crlf),
        };
        let file = self.access.roots.writable(&request.path, Act::Write)?;
        let text = &request.content;
        let operation = if request.append {
            Operation::Append { text, target }
        } else {
            Operation::Write { content: text, target }
        };
        let (plan, locks) = self.plan_one(file, operation)?;
        self.committer.commit("write", ChangeSet::from_plan(plan, request.executable), locks)
    }

    /// Line 0 stands for the top.
    pub(crate) fn insert(&self, path: &Path, after_line: usize, text: &str) -> Result<Committed, Refusal> {
        let file = self.access.roots.writable(path, Act::Edit)?;
        self.change_one("insert", file, Operation::Insert { after_line, text })
    }

    pub(crate) fn notebook_edit(&self, request: &NotebookEditRequest) -> Result<Committed, Refusal> {
        let file = self.access.roots.writable(&request.path, Act::Edit)?;
        self.change_one("notebook_edit", file, Operation::Cell(request))
    }

    pub(crate) fn sheet_edit(&self, request: &SheetEditRequest) -> Result<Committed, Refusal> {
        if request.cells.is_empty() {
            return Err(Problem::BadValue { name: "cells", wanted: "a list of at least one cell" }.into());
        }
        let file = self.access.roots.writable(&request.path, Act::Edit)?;
        self.change_one("sheet_edit", file, Operation::Sheet(&request.cells))
    }

    /// Makes a change to a single file. History records it under the name `tool`.
    pub(super) fn change_one(
        &self,
        tool: &str,
        file: Writable,
        operation: Operation<'_>,
    ) -> Result<Committed, Refusal> {
        let (plan, locks) = self.plan_one(file, operation)?;
        self.committer.commit(tool, ChangeSet::from_plan(plan, None), locks)
    }

    fn plan_one(&self, mut file: Writable, operation: Operation<'_>) -> Result<(Plan, Locks), Refusal> {
        self.guard.approve_reading(&mut file, operation)?;
        let locks = self.committer.lock(&[file.path()])?;
        let plan = self.guard.plan(file, operation).map_err(|misses| self.replies.refuse(misses, 1))?;
        Ok((plan, locks))
    }
}

impl Inodes {
    /// Refuses a second plan for one file under another name, since each would undo the other.
    pub(super) fn admit(&mut self, plan: Plan) -> Result<Plan, Refusal> {
        let path = plan.file().path();
        match plan.old().and_then(|old| self.0.insert(old.status.identity, path.into())) {
            Some(other) => Err(Problem::TwoNames { path, other: &other }.into()),
            None => Ok(plan),
        }
    }
}

/// Refuses an argument that should quote a line but is only whitespace.
pub(super) fn require_visible(name: &'static str, text: Option<&str>) -> Result<(), Refusal> {
    if text.is_some_and(|text| text.trim().is_empty()) {
        return Err(Problem::BadValue { name, wanted: "the text of a line that is not blank" }.into());
    }
    Ok(())
}

/// Refuses a new file below another new file. A name below an existing file is refused when it is resolved.
pub(super) fn require_none_above_another<T>(files: &HashMap<PathBuf, T>) -> Result<(), Refusal> {
    let mut above = files.keys().flat_map(|path| path.ancestors().skip(1));
    match above.find(|dir| files.contains_key(*dir)) {
        Some(path) => Err(Problem::NotADirectory { path }.into()),
        None => Ok(()),
    }
}
