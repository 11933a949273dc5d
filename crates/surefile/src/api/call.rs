//! What one call of a tool has to work with.

use crate::access::Access;
use crate::access::path::Roots;
use crate::api::workspace::AgentView;
use crate::base::cancel::Cancel;
use crate::base::dialect::ToolNames;
use crate::change::Guard;
use crate::commit::Committer;
use crate::config::settings::Settings;
use crate::reply::Reporter;
use crate::store::ledger::Ledger;
use crate::tools::Editor;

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
    pub(crate) fn guard(&self) -> Guard<'_> {
        Guard::new(self.access, self.ledger, self.formats())
    }

    pub(crate) fn editor(&self) -> Editor<'_> {
        Editor {
            access: self.access,
            guard: self.guard(),
            committer: self.committer(),
            replies: self.replies(),
        }
    }

    pub(crate) fn reporter(&self) -> Reporter<'_> {
        Reporter { replies: self.replies(), access: self.access }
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
