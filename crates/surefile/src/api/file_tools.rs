//! One agent's handle on a workspace.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use surefile_text::Hunk;

use crate::access::Access;
use crate::access::approval::{Approval, Approver};
use crate::access::path::Roots;
use crate::api::dispatch::dispatch;
use crate::api::workspace::{Shared, Workspace};
use crate::base::cancel::{Cancel, CancelToken};
use crate::base::dialect::Dialect;
use crate::base::refusal::Refusal;
use crate::base::request::{
    DeleteRequest, EditRequest, GlobRequest, GrepRequest, Invocation, MoveRequest, MultiEditRequest,
    NotebookEditRequest, ReadRequest, Request, TextEdit, UndoRequest, WriteRequest,
};
use crate::change::Guard;
use crate::config::settings::Settings;
use crate::reply::{Change, Reading, Replies, Reply};
use crate::store::ledger::Ledger;
use crate::tools::{Editor, Reader};

/// The tools of one agent, with the ledger of what it has been shown.
///
/// Calls block, and may run on several threads at once. A clone is the same agent; [`FileTools::fork`] and
/// [`FileTools::agent`] give another.
#[derive(Clone)]
pub struct FileTools {
    pub(crate) workspace: Workspace,
    pub(crate) ledger: Ledger,
    cancel: Cancel,
    approver: Option<Arc<dyn Approver>>,
    /// The workspace's settings as a host's terms have changed them.
    pub(crate) own_settings: Option<Arc<Settings>>,
    /// Roots that replace the workspace's, for one connection or conversation.
    pub(crate) own_roots: Option<Arc<Roots>>,
}

impl FileTools {
    /// Carries out any request. The methods below are shortcuts for the common ones, with narrower results.
    pub fn execute(&self, request: impl Into<Request>) -> Reply {
        self.invoke(Ok(request.into().into()))
    }

    /// Reads text, an image, a PDF or a notebook, or lists a directory.
    pub fn read(&self, request: ReadRequest) -> Result<Reading, Refusal> {
        self.execute(request).into_reading()
    }

    /// Replaces text in a file.
    pub fn edit(&self, request: EditRequest) -> Result<Change, Refusal> {
        self.execute(request).into_change()
    }

    /// Makes edits in any number of files: all of them, or none.
    pub fn multi_edit(&self, request: MultiEditRequest) -> Result<Change, Refusal> {
        self.execute(request).into_change()
    }

    /// The hunks that these edits would give, for a host to draw its own diff. Nothing is saved. The agent does not see
    /// the hunks, so the file need not have been read, and no line counts as seen afterwards.
    pub fn preview(&self, path: impl AsRef<Path>, edits: &[TextEdit]) -> Result<Vec<Hunk>, Refusal> {
        self.with_layers(Dialect::Native, |_, editor| editor.preview(path.as_ref(), edits))
    }

    /// Creates a file, or replaces all of one.
    pub fn write(&self, request: WriteRequest) -> Result<Change, Refusal> {
        self.execute(request).into_change()
    }

    /// Replaces, inserts or deletes a cell of a notebook.
    pub fn notebook_edit(&self, request: NotebookEditRequest) -> Result<Change, Refusal> {
        self.execute(request).into_change()
    }

    /// Finds files by name, the latest changed first.
    pub fn glob(&self, request: GlobRequest) -> Result<Reading, Refusal> {
        self.execute(request).into_reading()
    }

    /// Finds text in files. The lines that it shows count as read.
    pub fn grep(&self, request: GrepRequest) -> Result<Reading, Refusal> {
        self.execute(request).into_reading()
    }

    /// Moves or renames a file or directory, or moves it into an existing directory. It never overwrites.
    pub fn move_path(
        &self,
        source: impl AsRef<Path>,
        destination: impl AsRef<Path>,
    ) -> Result<Change, Refusal> {
        self.execute(MoveRequest::new(source.as_ref(), destination.as_ref())).into_change()
    }

    /// Deletes a file that was read, an empty directory or a symbolic link. For more, see [`DeleteRequest`].
    pub fn delete(&self, path: impl AsRef<Path>) -> Result<Change, Refusal> {
        self.execute(DeleteRequest::new(path.as_ref())).into_change()
    }

    /// Takes back this agent's latest change that still stands, of one file or of all.
    pub fn undo(&self, path: Option<&Path>) -> Result<Change, Refusal> {
        self.execute(UndoRequest::latest(path.map(Into::into))).into_change()
    }

    /// Runs a tool as a model called it: by name, with arguments in JSON.
    ///
    /// If the `tools` setting is set, only its tools answer; otherwise those of every set do.
    /// The arguments are read leniently. If they include `agent`, the call is made as [`FileTools::agent`] of that name.
    pub fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.invoke(self.parse(tool, arguments))
    }

    /// The tools for a sub-agent, which starts out knowing what this agent knows now.
    /// After that, the two ledgers are independent.
    #[must_use]
    pub fn fork(&self) -> Self {
        Self { ledger: self.ledger.fork(), ..self.clone() }
    }

    /// The tools of the agent with this name, among those that come from the same [`Workspace::tools`] or
    /// state directory, and are in the same [conversation](FileTools::conversation). At its first use, `a/b`
    /// starts as a fork of `a`, and any other name starts empty.
    #[must_use]
    pub fn agent(&self, name: &str) -> Self {
        Self { ledger: self.ledger.named(name), ..self.clone() }
    }

    /// The tools for one of a host's conversations. Its agents are separate from those of other conversations, and no
    /// `agent` argument can reach those.
    #[must_use]
    pub fn conversation(&self, id: &str) -> Self {
        Self { ledger: self.ledger.in_conversation(id), ..self.clone() }
    }

    /// The same tools, for a host that cannot tell its conversations apart. Earlier calls may belong to another
    /// conversation. So a repeated read gets a stub for only two minutes, and an undo with no path reaches back ten
    /// minutes.
    #[must_use]
    pub fn for_any_conversation(&self) -> Self {
        let mut tools = self.clone();
        tools.ledger.shared = true;
        tools
    }

    /// The same tools, whose calls also stop when `token` is cancelled.
    #[must_use]
    pub fn with_cancel(&self, token: CancelToken) -> Self {
        let mut tools = self.clone();
        tools.cancel.0.push(token);
        tools
    }

    /// The same tools, whose questions go to this approver instead of the workspace's.
    #[must_use]
    pub fn with_approver(&self, approver: impl Approver + 'static) -> Self {
        Self { approver: Some(Arc::new(approver)), ..self.clone() }
    }

    /// Forgets all that the agent was shown. This can fail only for a stored ledger.
    pub fn clear_ledger(&self) -> Result<(), Refusal> {
        self.ledger.clear()
    }

    /// Makes the next read of anything return its text, never a stub. Call it after compacting the agent's context.
    pub fn clear_dedup(&self) -> Result<(), Refusal> {
        self.ledger.forget_reads()
    }

    pub(crate) fn new(workspace: Workspace, ledger: Ledger) -> Self {
        Self {
            approver: workspace.0.approver.clone(),
            workspace,
            ledger,
            cancel: Cancel::default(),
            own_settings: None,
            own_roots: None,
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        self.own_settings.as_deref().unwrap_or(&self.workspace.0.settings)
    }

    pub(crate) fn roots(&self) -> Arc<Roots> {
        self.own_roots.clone().unwrap_or_else(|| self.workspace.0.roots())
    }

    pub(crate) fn parse(&self, tool: &str, arguments: Value) -> Result<Invocation, Refusal> {
        Invocation::parse(&self.workspace.0.settings.tools, tool, arguments)
    }

    pub(crate) fn invoke(&self, invocation: Result<Invocation, Refusal>) -> Reply {
        let reply = invocation.and_then(|Invocation { request, dialect, agent }| {
            let named = agent.map(|name| self.agent(&name));
            named
                .as_ref()
                .unwrap_or(self)
                .with_layers(dialect, |reader, editor| dispatch(reader, editor, dialect, request))
        });
        reply.unwrap_or_else(|refusal| Reply::Refusal(refusal.within(self.settings().budget())))
    }

    /// Puts together the layers for one call, which keeps the roots that it began with.
    fn with_layers<T>(
        &self,
        dialect: Dialect,
        work: impl FnOnce(&Reader<'_>, &Editor<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let Self { ledger, cancel, .. } = self;
        let shared = &*self.workspace.0;
        let settings = self.settings();
        let roots = &self.roots();
        let approval = Approval { approver: self.approver.as_deref(), grants: ledger, cancel };
        let Shared { marker_key, progress, .. } = shared;
        let access = Access { roots, settings, marker_key, approval, cancel, progress };
        let formats = shared.formats(dialect, access);
        let replies = Replies { settings, ledger, pending: shared };
        let reader = Reader { access, formats, replies };
        let guard = Guard::new(access, ledger, formats);
        let editor = Editor { access, guard, committer: shared.committer(access, ledger), replies };
        let outcome = cancel.check().and_then(|()| roots.refresh()).and_then(|()| work(&reader, &editor));
        tracing::debug!(
            ?dialect,
            refusal = outcome.as_ref().err().map(|refusal| refusal.code().as_str()),
            "a call ended"
        );
        outcome.map_err(|refusal| refusal.within(settings.budget()))
    }
}

impl fmt::Debug for FileTools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileTools").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}
