//! The async face: the blocking tools on Tokio's blocking pool, in order.

mod queue;

use std::path::PathBuf;

pub(crate) use queue::{Claim, Queue};
use serde_json::Value;

use crate::base::names::folded;
use crate::base::refusal::{Problem, Refusal};
use crate::tools::Invocation;
use crate::{
    CancelToken, Change, EditRequest, FileTools, GlobRequest, GrepRequest, MultiEditRequest,
    NotebookEditRequest, ReadRequest, Reading, Reply, WriteRequest,
};

/// [`FileTools`] for async code. It needs the `tokio` feature.
///
/// A call starts when its method is called, not when its future is first polled. Calls of one workspace that
/// touch the same file run in that order, and others side by side. Dropping a future cancels its call, as
/// [`CancelToken`] does.
///
/// # Panics
///
/// The calls panic outside a Tokio runtime.
#[derive(Clone, Debug)]
pub struct AsyncFileTools(FileTools);

impl AsyncFileTools {
    /// The same agent as `tools`.
    pub fn new(tools: FileTools) -> Self {
        Self(tools)
    }

    /// The same agent's blocking tools, to fork them or clear the ledger.
    pub fn blocking(&self) -> &FileTools {
        &self.0
    }

    /// See [`FileTools::read`].
    pub fn read(
        &self,
        request: ReadRequest,
    ) -> impl Future<Output = Result<Reading, Refusal>> + Send + use<> {
        self.start(Claim::to_read([request.path.clone()]), move |tools| tools.read(request))
    }

    /// See [`FileTools::edit`].
    pub fn edit(&self, request: EditRequest) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.multi_edit(request.into_list())
    }

    /// See [`FileTools::multi_edit`].
    pub fn multi_edit(
        &self,
        request: MultiEditRequest,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        let claim = Claim::to_change(request.edits.iter().map(|(path, _)| path.clone()));
        self.start(claim, move |tools| tools.multi_edit(request))
    }

    /// See [`FileTools::write`].
    pub fn write(
        &self,
        request: WriteRequest,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start(Claim::to_change([request.path.clone()]), move |tools| tools.write(request))
    }

    /// See [`FileTools::notebook_edit`].
    pub fn notebook_edit(
        &self,
        request: NotebookEditRequest,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start(Claim::to_change([request.path.clone()]), move |tools| tools.notebook_edit(request))
    }

    /// See [`FileTools::glob`].
    pub fn glob(
        &self,
        request: GlobRequest,
    ) -> impl Future<Output = Result<Reading, Refusal>> + Send + use<> {
        self.start(Claim::SEARCH, move |tools| tools.glob(request))
    }

    /// See [`FileTools::grep`].
    pub fn grep(
        &self,
        request: GrepRequest,
    ) -> impl Future<Output = Result<Reading, Refusal>> + Send + use<> {
        self.start(Claim::SEARCH, move |tools| tools.grep(request))
    }

    /// See [`FileTools::move_path`].
    pub fn move_path(
        &self,
        source: PathBuf,
        destination: PathBuf,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start(Claim::to_change([source.clone(), destination.clone()]), move |tools| {
            tools.move_path(source, destination)
        })
    }

    /// See [`FileTools::delete`].
    pub fn delete(&self, path: PathBuf) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start(Claim::to_change([path.clone()]), move |tools| tools.delete(path))
    }

    /// See [`FileTools::undo`].
    pub fn undo(
        &self,
        path: Option<PathBuf>,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start(Claim::ANY_CHANGE, move |tools| tools.undo(path.as_deref()))
    }

    /// See [`FileTools::call`].
    pub fn call(&self, tool: &str, arguments: Value) -> impl Future<Output = Reply> + Send + use<> {
        let invocation = Invocation::new(tool, arguments, &self.0.workspace.0.settings);
        let claim = invocation.as_ref().map_or_else(|_| Claim::to_read([]), Invocation::claim);
        let running = self.start(claim, move |tools| Ok(tools.invoke(invocation)));
        async { running.await.unwrap_or_else(Reply::Refusal) }
    }

    fn start<T, W>(
        &self,
        claim: Claim,
        work: W,
    ) -> impl Future<Output = Result<T, Refusal>> + Send + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&FileTools) -> Result<T, Refusal> + Send + 'static,
    {
        let cancel = CancelOnDrop(CancelToken::new());
        let tools = self.0.with_cancel(cancel.0.clone());
        let roots = self.0.roots();
        let ticket = self.0.workspace.0.queue.join(move || {
            // A path that is refused needs no turn.
            let resolve = |path: &PathBuf| Some(folded(roots.locate(path).ok()?.path()));
            Claim { paths: claim.paths.map(|paths| paths.iter().filter_map(resolve).collect()), ..claim }
        });
        let (sender, result) = tokio::sync::oneshot::channel();
        tokio::task::spawn_blocking(move || ticket.run(move || drop(sender.send(work(&tools)))));
        async move {
            let _cancel = cancel;
            result.await.unwrap_or_else(|_| Err(Problem::Panicked.into()))
        }
    }
}

struct CancelOnDrop(CancelToken);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Code, Workspace};

    #[tokio::test]
    async fn a_panic_is_a_refusal_and_holds_nobody_up() {
        let dir = tempfile::tempdir().unwrap();
        let tools = AsyncFileTools::new(
            Workspace::builder([dir.path()]).state_dir(dir.path().join("state")).build().unwrap().tools(),
        );
        let claim = Claim::to_change([dir.path().into()]);
        let failed = tools.start(claim, |_| -> Result<(), Refusal> { panic!("on purpose") });
        let next = tools.read(ReadRequest::new(dir.path()));
        assert_eq!(failed.await.unwrap_err().code(), Code::Io);
        assert!(next.await.is_ok());
    }
}
