//! What one call of a tool has to work with.

use std::path::Path;

use crate::access::Access;
use crate::access::path::{Roots, Writable};
use crate::api::workspace::AgentView;
use crate::base::cancel::Cancel;
use crate::base::dialect::{Dialect, ToolNames};
use crate::base::refusal::{Refusal, ToolProblem};
use crate::change::entries::{Actor, Rules};
use crate::commit::Committer;
use crate::config::settings::Settings;
use crate::store::ledger::{Ledger, Purpose, Unchanged};

pub(crate) struct Call<'a> {
    pub(crate) workspace: AgentView<'a>,
    pub(crate) settings: &'a Settings,
    /// As they were when the call began.
    pub(crate) roots: &'a Roots,
    pub(crate) access: Access<'a>,
    pub(crate) ledger: &'a Ledger,
    pub(crate) tool_names: ToolNames,
    pub(crate) cancel: &'a Cancel,
}

impl Call<'_> {
    pub(crate) fn unchanged(&self, file: Writable, purpose: Purpose) -> Result<Unchanged, Refusal> {
        // A patch asks to read the file first, since its caller may have no tool for that.
        let has_asked = purpose == Purpose::Patch
            || self.tool_names.dialect == Dialect::Patch && self.tool_names.reader.is_none();
        if file.location().asks_to_read
            && !has_asked
            && file.location().status().is_some_and(|status| status.len > 0)
        {
            self.require_read(file.path())?;
        }
        let hider = self.access.hider(file.location().names().all);
        self.ledger.unchanged(file, purpose, self.settings, self.tool_names, hider)
    }

    /// Refuses, without looking at its content, a file that the agent has not read.
    ///
    /// Under an `ask` rule this comes first. Any other refusal could tell something of the content unasked.
    pub(crate) fn require_read(&self, path: &Path) -> Result<(), Refusal> {
        match self.ledger.entry(path)? {
            Some(_) => Ok(()),
            None => Err(self.tool_names.refuse(path, ToolProblem::NotRead)),
        }
    }

    pub(crate) fn committer(&self) -> Committer<'_> {
        Committer {
            access: self.access,
            ledger: self.ledger,
            state: &self.workspace.state,
            history: &self.workspace.history,
            listeners: &self.workspace.listeners,
        }
    }

    pub(crate) fn rules(&self) -> Rules<'_> {
        Rules {
            access: self.access,
            actor: Actor::Agent { ledger: self.ledger, tool_names: self.tool_names },
        }
    }
}

impl Call<'_> {
    pub(crate) fn formats(&self) -> crate::format::Formats<'_> {
        crate::format::Formats {
            settings: self.settings,
            tool_names: self.tool_names,
            cancel: self.cancel,
            renderer: self.workspace.renderer.as_ref(),
            texts: &self.workspace.texts,
        }
    }

    pub(crate) fn replies(&self) -> crate::reply::Replies<'_> {
        crate::reply::Replies { settings: self.settings, ledger: self.ledger, pending: &self.workspace }
    }

    pub(crate) fn reader(&self) -> crate::tools::Reader<'_> {
        crate::tools::Reader { access: self.access, formats: self.formats(), replies: self.replies() }
    }
}

impl crate::reply::PendingWarnings for AgentView<'_> {
    fn take(&self) -> Vec<String> {
        self.take_warnings()
    }

    fn put_back(&self, warnings: Vec<String>) {
        self.add_warnings(warnings);
    }
}
