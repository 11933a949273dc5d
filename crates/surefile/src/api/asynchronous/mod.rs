//! The async interface, which runs the blocking tools on Tokio's blocking pool or a front end's own threads.

mod claims;
mod queue;
mod spawner;

use std::path::PathBuf;

pub(crate) use queue::Queue;
use serde_json::Value;
pub use spawner::{Job, Spawner};

use super::file_tools::FileTools;
use crate::base::cancel::CancelToken;
use crate::base::names::folded;
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::{
    Claim, DeleteRequest, EditRequest, GlobRequest, GrepRequest, MoveRequest, MultiEditRequest,
    NotebookEditRequest, ReadRequest, Request, UndoRequest, WriteRequest,
};
use crate::reply::{Change, Reading, Reply};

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
pub struct AsyncFileTools {
    tools: FileTools,
    /// `None` for the blocking pool of the runtime in which each call starts.
    spawner: Option<Spawner>,
}

impl AsyncFileTools {
    /// The same agent as `tools`.
    pub fn new(tools: FileTools) -> Self {
        Self { tools, spawner: None }
    }

    /// Like [`AsyncFileTools::new`], for a front end that has threads of its own. It may change in any release.
    #[doc(hidden)]
    pub fn with_spawner(tools: FileTools, spawner: Spawner) -> Self {
        Self { tools, spawner: Some(spawner) }
    }

    /// The same agent's blocking tools, to fork them or clear the ledger.
    pub fn blocking(&self) -> &FileTools {
        &self.tools
    }

    /// See [`FileTools::execute`].
    pub fn execute<R: Into<Request>>(&self, request: R) -> impl Future<Output = Reply> + Send + use<R> {
        self.start_request(request.into(), std::convert::identity)
    }

    /// See [`FileTools::read`].
    pub fn read(
        &self,
        request: ReadRequest,
    ) -> impl Future<Output = Result<Reading, Refusal>> + Send + use<> {
        self.start_request(request.into(), Reply::into_reading)
    }

    /// See [`FileTools::edit`].
    pub fn edit(&self, request: EditRequest) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start_request(request.into(), Reply::into_change)
    }

    /// See [`FileTools::multi_edit`].
    pub fn multi_edit(
        &self,
        request: MultiEditRequest,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start_request(request.into(), Reply::into_change)
    }

    /// See [`FileTools::write`].
    pub fn write(
        &self,
        request: WriteRequest,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start_request(request.into(), Reply::into_change)
    }

    /// See [`FileTools::notebook_edit`].
    pub fn notebook_edit(
        &self,
        request: NotebookEditRequest,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start_request(request.into(), Reply::into_change)
    }

    /// See [`FileTools::glob`].
    pub fn glob(
        &self,
        request: GlobRequest,
    ) -> impl Future<Output = Result<Reading, Refusal>> + Send + use<> {
        self.start_request(request.into(), Reply::into_reading)
    }

    /// See [`FileTools::grep`].
    pub fn grep(
        &self,
        request: GrepRequest,
    ) -> impl Future<Output = Result<Reading, Refusal>> + Send + use<> {
        self.start_request(request.into(), Reply::into_reading)
    }

    /// See [`FileTools::move_path`].
    pub fn move_path(
        &self,
        source: PathBuf,
        destination: PathBuf,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start_request(MoveRequest::new(source, destination).into(), Reply::into_change)
    }

    /// See [`FileTools::delete`].
    pub fn delete(&self, path: PathBuf) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start_request(DeleteRequest::new(path).into(), Reply::into_change)
    }

    /// See [`FileTools::undo`].
    pub fn undo(
        &self,
        path: Option<PathBuf>,
    ) -> impl Future<Output = Result<Change, Refusal>> + Send + use<> {
        self.start_request(UndoRequest::latest(path).into(), Reply::into_change)
    }

    /// See [`FileTools::call`].
    pub fn call(&self, tool: &str, arguments: Value) -> impl Future<Output = Reply> + Send + use<> {
        let invocation = self.tools.parse(tool, arguments);
        let claim = invocation.as_ref().map_or(Claim::to_read([]), |invocation| invocation.request.claim());
        self.start(claim, move |tools| tools.invoke(invocation))
    }

    fn start_request<T>(
        &self,
        request: Request,
        narrow: fn(Reply) -> T,
    ) -> impl Future<Output = T> + Send + use<T> {
        let running = self.start(request.claim(), move |tools| tools.execute(request));
        async move { narrow(running.await) }
    }

    fn start<W>(&self, claim: Claim, work: W) -> impl Future<Output = Reply> + Send + use<W>
    where
        W: FnOnce(&FileTools) -> Reply + Send + 'static,
    {
        let cancel = CancelOnDrop(CancelToken::new());
        let tools = self.tools.with_cancel(cancel.0.clone());
        let roots = self.tools.roots();
        let ticket = self.tools.workspace.0.queue.join(move || {
            // A path that will be refused conflicts with no other call.
            let resolve = |path: &PathBuf| Some(folded(roots.locate(path).ok()?.path()));
            Claim { paths: claim.paths.map(|paths| paths.iter().filter_map(resolve).collect()), ..claim }
        });
        let (sender, result) = tokio::sync::oneshot::channel();
        let spawner = self.spawner.clone().unwrap_or_else(Spawner::blocking_pool);
        ticket.start(spawner, move || drop(sender.send(work(&tools))));
        async move {
            let _cancel = cancel;
            result.await.unwrap_or_else(|_| Reply::Refusal(Problem::Panicked.into()))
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
    use crate::api::workspace::Workspace;
    use crate::base::refusal::Code;

    #[tokio::test]
    async fn a_panic_is_a_refusal_and_holds_nobody_up() {
        let dir = tempfile::tempdir().unwrap();
        let tools = AsyncFileTools::new(
            Workspace::builder([dir.path()]).state_dir(dir.path().join("state")).build().unwrap().tools(),
        );
        let claim = Claim::to_change([&dir.path().into()]);
        let failed = tools.start(claim, |_| panic!("on purpose"));
        let next = tools.read(ReadRequest::new(dir.path()));
        assert_eq!(failed.await.into_change().unwrap_err().code(), Code::Io);
        assert!(next.await.is_ok());
    }
}
