//! Taking the roots from the client, when the command line gave none.
//!
//! Before 2026-07-28 a connection has one list of roots, and the client says when it changes. From then on a
//! connection may carry many conversations, each with roots of its own, and the server asks in a call's result.

#![expect(deprecated, reason = "2026-07-28 deprecates roots, but clients of every revision still have them")]

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{InputRequest, InputResponses, ListRootsRequest, ListRootsResult};
use rmcp::service::{Peer, RequestContext};
use surefile::Workspace;
use surefile::host::RootSet;
use url::Url;

use crate::caller::Caller;
use crate::log;

/// After this, calls go on without the answer. It still counts when it comes.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_KEY: &str = "roots";
/// A conversation that has been forgotten is asked again.
const MOST_CONVERSATIONS: usize = 256;

pub(crate) struct ClientRoots {
    workspace: Workspace,
    /// The fallback, if the workspace refused it for a fault in its rules. Calls there are told of that fault.
    faulty_fallback: Option<RootSet>,
    /// Whether the client has been asked. The lock is fair, so calls that wait for its answer keep their order.
    asked: tokio::sync::Mutex<bool>,
    state: Mutex<State>,
}

/// The roots of one call. Later calls wait until this is dropped.
pub(crate) struct Turn<'a> {
    /// `None` stands for the workspace's own roots, which are the fallback.
    pub(crate) roots: Option<RootSet>,
    _order: tokio::sync::MutexGuard<'a, bool>,
}

#[derive(Default)]
struct State {
    /// The roots of a connection that began with `initialize`.
    connection: Option<RootSet>,
    /// The roots of each conversation of a stateless client, the latest first.
    conversations: VecDeque<(String, Option<RootSet>)>,
    /// Whether any of the client's lists has named a root. If so, an empty list does not mean the fallback.
    has_named_any: bool,
    /// Whether any of the roots that it named could be opened.
    has_opened_any: bool,
    /// How often the connection has been asked, so that a late answer cannot replace a newer one.
    questions: u64,
}

impl ClientRoots {
    pub(crate) fn new(workspace: Workspace, fallback: Option<PathBuf>) -> Arc<Self> {
        let mut faulty_fallback = None;
        if let Err(error) = workspace.set_roots(&fallback) {
            log(format_args!("{error}"));
            faulty_fallback = RootSet::open(&workspace, fallback.as_slice()).ok();
        }
        log_warnings(workspace.warnings());
        Arc::new(Self { workspace, faulty_fallback, asked: false.into(), state: Mutex::default() })
    }

    /// Waits until the call's roots are known. `None` if a stateless client must first answer [`request`].
    pub(crate) async fn settled(
        self: &Arc<Self>,
        caller: &Caller,
        context: &RequestContext<RoleServer>,
        responses: Option<&InputResponses>,
    ) -> Option<Turn<'_>> {
        let mut asked = self.asked.lock().await;
        let roots = if !has_roots(context) {
            // A conversation that has named its roots keeps them, whatever a later request declares.
            self.of_conversation(caller.conversation.as_deref(), None).flatten()
        } else if caller.is_stateless {
            self.of_conversation(caller.conversation.as_deref(), responses)?
        } else {
            if !*asked {
                self.ask(context.peer.clone()).await;
                *asked = true;
            }
            self.state().connection.clone()
        };
        Some(Turn { roots: roots.or_else(|| self.faulty_fallback.clone()), _order: asked })
    }

    /// Asks a client of an earlier revision, at the start and whenever its roots change.
    pub(crate) async fn refresh(self: &Arc<Self>, peer: Peer<RoleServer>) {
        self.state().conversations.clear();
        if peer.peer_info().is_some_and(|client| client.capabilities.roots.is_some()) {
            let mut asked = self.asked.lock().await;
            self.ask(peer).await;
            *asked = true;
        }
    }

    /// Whether any root that the client named could be used.
    pub(crate) fn has_opened_any(&self) -> bool {
        self.state().has_opened_any
    }

    /// `None` if the client must be asked. A call with no conversation id always asks, since it may be anyone's.
    fn of_conversation(
        &self,
        id: Option<&str>,
        responses: Option<&InputResponses>,
    ) -> Option<Option<RootSet>> {
        let Some(answer) = responses.and_then(|responses| responses.get(REQUEST_KEY)) else {
            let state = self.state();
            let (_, roots) = state.conversations.iter().find(|(known, _)| Some(known.as_str()) == id)?;
            return Some(roots.clone());
        };
        let roots = self.open(serde_json::from_value(answer.clone()).map(paths_of).unwrap_or_default());
        if let Some(id) = id {
            let conversations = &mut self.state().conversations;
            conversations.retain(|(known, _)| known != id);
            conversations.push_front((id.into(), roots.clone()));
            conversations.truncate(MOST_CONVERSATIONS);
        }
        Some(roots)
    }

    async fn ask(self: &Arc<Self>, peer: Peer<RoleServer>) {
        // The old roots may have been withdrawn, so they do not stay if no answer comes.
        let without_answer = self.open(Vec::new());
        let question = {
            let mut state = self.state();
            state.connection = without_answer;
            state.questions += 1;
            state.questions
        };
        let this = self.clone();
        let asking = tokio::spawn(async move {
            match peer.list_roots().await {
                Ok(answer) if this.state().questions == question => {
                    let roots = this.open(paths_of(answer));
                    this.state().connection = roots;
                }
                Ok(_) => {}
                Err(error) => log(format_args!("the client did not give its roots: {error}")),
            }
        });
        if tokio::time::timeout(ANSWER_TIMEOUT, asking).await.is_err() {
            log(format_args!(
                "the client has not given its roots after {ANSWER_TIMEOUT:?}; going on without them"
            ));
        }
    }

    /// Opens a list from the client, in which `None` is a root that is not local.
    ///
    /// Returns `None`, for the fallback, only if the client has never named a root. One that has withdrawn its roots,
    /// or names only unusable ones, does not mean to grant the working directory.
    fn open(&self, named: Vec<Option<PathBuf>>) -> Option<RootSet> {
        let mut state = self.state();
        state.has_named_any |= !named.is_empty();
        if !state.has_named_any {
            return None;
        }
        let mut paths = Vec::from_iter(named.into_iter().flatten());
        let open = |paths: &[PathBuf]| RootSet::open(&self.workspace, paths);
        let roots = open(&paths).or_else(|_| {
            // A missing root must not stop the others from being used.
            paths.retain(|path| {
                open(std::slice::from_ref(path)).inspect_err(|error| log(format_args!("{error}"))).is_ok()
            });
            open(&paths)
        });
        let roots = roots.unwrap_or_else(|error| {
            log(format_args!("{error}"));
            RootSet::empty(&self.workspace)
        });
        state.has_opened_any |= !roots.is_empty();
        log_warnings(roots.warnings());
        Some(roots)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The entry of `inputRequests` that asks a stateless client for its roots.
pub(crate) fn request() -> (String, InputRequest) {
    (REQUEST_KEY.into(), InputRequest::ListRoots(ListRootsRequest::default()))
}

/// Whether the client says that it can list roots.
pub(crate) fn has_roots(context: &RequestContext<RoleServer>) -> bool {
    context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some())
}

fn log_warnings(warnings: Vec<String>) {
    warnings.iter().for_each(|warning| log(format_args!("warning: {warning}")));
}

fn paths_of(answer: ListRootsResult) -> Vec<Option<PathBuf>> {
    let local = |uri: &str| {
        let path = path_of(uri);
        if path.is_none() {
            log(format_args!("the root {uri:?} is not a local path"));
        }
        path
    };
    answer.roots.iter().map(|root| local(&root.uri)).collect()
}

fn path_of(uri: &str) -> Option<PathBuf> {
    // Some clients send a bare path, which has no escapes.
    if uri.starts_with('/') || Path::new(uri).is_absolute() {
        return Some(uri.into());
    }
    // Others put a path after `file://` without escaping it. A URL parser would cut `/home/me/#app` to `/home/me`.
    let mut escaped = uri.replace('#', "%23").replace('?', "%3F").replace(' ', "%20");
    if cfg!(windows) {
        escaped = escaped.replacen("file:////", "file://", 1);
    } else {
        escaped = escaped.replace('\\', "%5C");
    }
    let mut url = Url::parse(&escaped).ok().filter(|url| url.scheme() == "file")?;
    // A URL parser also makes a missing or relative path absolute, so that a bare `file://` would grant the whole disk.
    let is_absolute = uri.split_once(':')?.1.starts_with('/') && (url.path() != "/" || uri.ends_with("///"));
    // A bare `D:` would mean the current directory on that drive, not its top.
    if cfg!(windows) && url.path().matches('/').count() == 1 && url.host().is_none() {
        url.set_path(&format!("{}/", url.path()));
    }
    if is_absolute { url.to_file_path().ok() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(windows)]
    fn on_windows_a_uri_has_a_drive_or_a_host() {
        for uri in ["file:///c:/my app", "file://c:/my app", r"file://c:\my app", "file:///c%3A/my%20app"] {
            assert_eq!(path_of(uri), Some(r"c:\my app".into()), "{uri}");
        }
        for uri in ["file://wsl.localhost/Debian/app", "file:////wsl.localhost/Debian/app"] {
            assert_eq!(path_of(uri), Some(r"\\wsl.localhost\Debian\app".into()), "{uri}");
        }
        assert_eq!(path_of("file:///D:"), Some(r"D:\".into()));
        assert_eq!(path_of("file:///app"), None);
    }

    #[test]
    #[cfg(unix)]
    fn a_sloppy_uri_grants_no_more_than_it_names() {
        for path in ["/home/me/#app", "/home/me/?app", r"/home/me/a\..", "/home/me/app ", "/"] {
            assert_eq!(path_of(&format!("file://{path}")), Some(path.into()));
        }
        for uri in ["file:", "file://", "file://localhost", "file:.", "file:app", "file://app"] {
            assert_eq!(path_of(uri), None, "{uri}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn only_local_uris_are_roots() {
        assert_eq!(path_of("file:///my%20app/caf%C3%A9"), Some("/my app/café".into()));
        assert_eq!(path_of("file://localhost/app"), Some("/app".into()));
        assert_eq!(path_of("FILE://LocalHost/App"), Some("/App".into()));
        assert_eq!(path_of("/100%25"), Some("/100%25".into()));
        assert_eq!(path_of("file://server/share"), None);
        assert_eq!(path_of("vscode-remote://box/app"), None);
    }
}
