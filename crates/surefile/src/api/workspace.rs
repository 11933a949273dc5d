//! The directories that agents work in, and all that they share.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use surefile_text::MarkerKey;

use super::file_tools::FileTools;
use crate::access::approval::Approver;
use crate::access::path::Roots;
use crate::access::{Access, secrets};
use crate::base::cancel::Cancel;
use crate::base::dialect::Dialect;
use crate::base::lock_ignoring_poison;
use crate::base::progress::Progress;
use crate::base::request::ToolDefinition;
use crate::commit::Committer;
use crate::commit::listen::{Callback, Listeners, Notice};
use crate::config::patterns::Patterns;
use crate::config::settings::{Settings, SetupError};
use crate::format::{Formats, TextCache};
use crate::reply::PendingWarnings;
use crate::store::history;
use crate::store::ledger::Ledger;
use crate::store::state::StateDir;
use crate::txn;

/// Roots and settings, from which each agent gets its [`FileTools`]. Clones are cheap and share everything.
#[derive(Clone)]
pub struct Workspace(pub(crate) Arc<Shared>);

/// Makes a [`Workspace`].
#[derive(Clone)]
#[must_use]
pub struct WorkspaceBuilder {
    roots: Vec<PathBuf>,
    settings: Settings,
    state_dir: Option<PathBuf>,
    approver: Option<Arc<dyn Approver>>,
    renderer: Option<(PathBuf, Vec<OsString>)>,
    listeners: Vec<(Vec<String>, Arc<Callback>)>,
    is_one_shot: bool,
    pub(super) progress: Progress,
}

pub(crate) struct Shared {
    pub(crate) settings: Settings,
    pub(crate) state: StateDir,
    pub(crate) marker_key: MarkerKey,
    pub(crate) approver: Option<Arc<dyn Approver>>,
    pub(crate) history: history::Store,
    pub(crate) listeners: Listeners,
    pub(crate) renderer: Option<(PathBuf, Vec<OsString>)>,
    pub(crate) texts: TextCache,
    pub(crate) progress: Progress,
    roots: Mutex<Arc<Roots>>,
    /// What recovery found, until a reply can carry it.
    warnings: Mutex<Vec<String>>,
    #[cfg(feature = "tokio")]
    pub(crate) queue: Arc<crate::api::asynchronous::Queue>,
}

impl Workspace {
    /// Begins a workspace on these directories. Relative paths in calls start from the first.
    ///
    /// With no root, every path is refused until [`Workspace::set_roots`] gives one.
    pub fn builder(roots: impl IntoIterator<Item = impl Into<PathBuf>>) -> WorkspaceBuilder {
        WorkspaceBuilder {
            roots: roots.into_iter().map(Into::into).collect(),
            settings: Settings::new(),
            state_dir: None,
            approver: None,
            renderer: None,
            listeners: Vec::new(),
            is_one_shot: false,
            progress: Progress::default(),
        }
    }

    /// The tools for one agent, who has read nothing yet. Its ledger lives in memory.
    pub fn tools(&self) -> FileTools {
        FileTools::new(self.clone(), Ledger::in_memory(&self.0.settings))
    }

    /// The tools for the agent of this name, whose ledger lives in the state directory and outlasts the process.
    pub fn stored_tools(&self, agent: &str) -> FileTools {
        FileTools::new(self.clone(), Ledger::stored(&self.0.settings, &self.0.state, agent))
    }

    /// Warnings about keys in the projects' settings files that are ignored. Show them to the user.
    pub fn warnings(&self) -> Vec<String> {
        self.0.roots().warnings()
    }

    /// What `surefile config --json` prints. It is here for that command alone, and may change in any release.
    #[doc(hidden)]
    pub fn settings_report(&self) -> serde_json::Value {
        let texts = |paths: Vec<PathBuf>| Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        let (from_projects, ignore_files) = self.0.roots().project_settings();
        serde_json::json!({
            "settings": self.0.settings.report(&from_projects),
            "roots": texts(self.roots()),
            "state_dir": self.0.state.path().map(|path| path.display().to_string()),
            "user_file": crate::config::settings::user_file().map(|path| path.display().to_string()),
            "ignore_files": texts(ignore_files),
        })
    }

    /// The tools that the `tools` setting chooses, described for a model.
    pub fn tool_definitions(&self) -> Vec<ToolDefinition> {
        self.0.settings.tools.definitions(self.0.settings.agent_argument)
    }

    /// The roots, as absolute paths with every link resolved.
    pub fn roots(&self) -> Vec<PathBuf> {
        self.0.roots().paths()
    }

    /// Replaces the roots for every later call. Ledgers are kept.
    pub fn set_roots(&self, roots: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<(), SetupError> {
        let paths = Vec::from_iter(roots.into_iter().map(Into::into));
        let roots = Roots::open(&paths, self.0.state.path(), &self.0.settings)?;
        self.0.recover_under(&roots);
        *lock_ignoring_poison(&self.0.roots) = Arc::new(roots);
        Ok(())
    }
}

impl WorkspaceBuilder {
    /// Uses these settings instead of the defaults.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Keeps locks, journals, history and stored ledgers here, not in `$SUREFILE_STATE_DIR` or the platform's place.
    ///
    /// Processes lock files against each other only if they use the same directory.
    pub fn state_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { state_dir: Some(dir.into()), ..self }
    }

    /// Decodes images and PDF in a child process of this program, a `surefile` binary of the same release.
    /// `args` are empty unless the program is an interpreter or a wrapper, which needs them to start `surefile`.
    ///
    /// Otherwise that happens on a thread. A panic there is caught, but a document that exhausts the stack or the
    /// memory ends the process, and one that takes too long keeps its thread busy after the call is refused.
    pub fn renderer(self, program: impl Into<PathBuf>, args: &[OsString]) -> Self {
        Self { renderer: Some((program.into(), args.into())), ..self }
    }

    /// Who is asked when a call needs approval. Without one, such a call is refused as `needs_approval`.
    pub fn approver(self, approver: impl Approver + 'static) -> Self {
        Self { approver: Some(Arc::new(approver)), ..self }
    }

    /// Adds a listener, which hears of each saved change to the files that match `patterns`, and to any directory.
    /// The patterns are in gitignore syntax, from a root; `["*"]` is every file.
    ///
    /// It is called on a thread of its own, for one change at a time, with no lock held. It cannot stop a change,
    /// even by a panic. A reply waits 1.5 s at most for all listeners together.
    ///
    /// ```
    /// # use surefile::{Mode, Settings, Workspace, WriteRequest};
    /// # let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// let workspace = Workspace::builder([project.path()])
    /// #   .settings(Settings::new().with_mode(Mode::Allow))
    /// #   .state_dir(state.path())
    ///     .listener(["*.rs"], |notice| {
    ///         for event in notice.events() {
    ///             if event.new_text().is_some_and(|text| text.contains("dbg!")) {
    ///                 notice.warn(format!("{} has a dbg! in it", event.path().display()));
    ///             }
    ///         }
    ///     })
    ///     .build()?;
    /// let change = workspace.tools().write(WriteRequest::new("a.rs", "fn f() { dbg!(1); }"))?;
    /// assert!(change.text().ends_with("a.rs has a dbg! in it"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn listener(
        mut self,
        patterns: impl IntoIterator<Item = impl Into<String>>,
        listener: impl Fn(Notice) + Send + Sync + 'static,
    ) -> Self {
        self.listeners.push((patterns.into_iter().map(Into::into).collect(), Arc::new(listener)));
        self
    }

    /// Says that the process ends after one call, so that no later reply can carry a listener's warnings.
    ///
    /// A reply then warns if a listener had not finished, and `lsp = "auto"` uses only servers that start at once.
    pub fn one_shot(self, is_one_shot: bool) -> Self {
        Self { is_one_shot, ..self }
    }

    /// Opens the roots, and clears up any save under them that was interrupted.
    pub fn build(self) -> Result<Workspace, SetupError> {
        let mut listeners = Listeners::new(self.is_one_shot);
        listeners.add_built_in(&self.settings);
        for (lines, callback) in self.listeners {
            let patterns = Patterns::new(lines.iter().map(String::as_str))
                .map_err(|cause| SetupError(format!("a listener has a bad pattern: {cause}")))?;
            listeners.add_for_patterns(patterns, callback);
        }
        let state = StateDir::new(self.state_dir);
        let workspace = Workspace(Arc::new(Shared {
            roots: Mutex::new(Arc::new(Roots::open(&[], None, &self.settings)?)),
            settings: self.settings,
            marker_key: secrets::marker_key(state.path()),
            history: history::Store::new(&state),
            state,
            listeners,
            approver: self.approver,
            renderer: self.renderer,
            texts: TextCache::default(),
            progress: self.progress,
            warnings: Mutex::default(),
            #[cfg(feature = "tokio")]
            queue: Arc::default(),
        }));
        workspace.set_roots(self.roots)?;
        Ok(workspace)
    }
}

impl Shared {
    pub(crate) fn roots(&self) -> Arc<Roots> {
        lock_ignoring_poison(&self.roots).clone()
    }

    /// Clears up any save under these roots that was interrupted.
    pub(crate) fn recover_under(&self, roots: &Roots) {
        let Shared { settings, state, progress, .. } = self;
        let mut notes = Vec::new();
        txn::recover(
            &txn::Context { roots, state, settings, cancel: &Cancel::default(), progress },
            &mut notes,
        );
        self.warn_next_caller(notes);
    }

    pub(crate) fn formats<'a>(&'a self, dialect: Dialect, access: Access<'a>) -> Formats<'a> {
        // These are the call's settings, which differ from the workspace's under a host's terms.
        let Access { settings, cancel, .. } = access;
        let tool_names = settings.tools.tool_names(dialect);
        Formats { settings, tool_names, cancel, renderer: self.renderer.as_ref(), texts: &self.texts }
    }

    pub(crate) fn committer<'a>(&'a self, access: Access<'a>, ledger: &'a Ledger) -> Committer<'a> {
        let formats = self.formats(Dialect::Native, access);
        Committer {
            access,
            formats,
            ledger,
            state: &self.state,
            history: &self.history,
            listeners: &self.listeners,
        }
    }

    fn warn_next_caller(&self, warnings: Vec<String>) {
        let mut waiting = lock_ignoring_poison(&self.warnings);
        for warning in warnings {
            if !waiting.contains(&warning) {
                waiting.push(warning);
            }
        }
    }
}

/// Recovery's warnings go to whoever calls next, and a listener's only to the agent that made the change.
impl PendingWarnings for Shared {
    fn take(&self, agent: &Ledger) -> Vec<String> {
        let mut warnings = std::mem::take(&mut *lock_ignoring_poison(&self.warnings));
        warnings.extend(self.listeners.late.take(&agent.owner()));
        warnings
    }

    fn put_back(&self, agent: &Ledger, warnings: Vec<String>) {
        warnings.into_iter().for_each(|warning| self.listeners.late.add(&agent.owner(), warning));
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workspace").field("roots", &self.roots()).finish_non_exhaustive()
    }
}

impl fmt::Debug for WorkspaceBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorkspaceBuilder").field("roots", &self.roots).finish_non_exhaustive()
    }
}
