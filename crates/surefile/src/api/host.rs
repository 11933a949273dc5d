//! What surefile's own front ends need beyond the public interface: the tools' parameters, and an MCP host's limits.
//!
//! This module is for them alone, and may change in any release.

use std::path::PathBuf;
use std::sync::Arc;

#[cfg(feature = "tokio")]
#[doc(hidden)]
pub use super::asynchronous::{Job, Spawner};
use super::file_tools::FileTools;
use super::workspace::{Workspace, WorkspaceBuilder};
use crate::access::path::Roots;
use crate::base::dialect::Dialect;
use crate::base::progress::Progress;
#[doc(hidden)]
pub use crate::base::progress::Stage;
pub use crate::base::request::{
    Argument, Arguments, JsonError, Kind, Parameter, Tool, is_patch_tool, parse_json, set_names,
};
pub use crate::config::host_terms::HostTerms;
use crate::config::settings::{Dedup, Settings, SetupError};
#[doc(hidden)]
pub use crate::format::page_set::PageSet;

/// The limits in force for a reply, from the host's terms and the user's settings together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplyLimits {
    /// The most bytes.
    pub bytes: usize,
    /// The most estimated tokens.
    pub tokens: u64,
    /// The most lines, if those are limited.
    pub lines: Option<usize>,
    /// Whether pictures are sent.
    pub has_pictures: bool,
    /// Whether `bytes` is the user's own `max_bytes`.
    pub is_set_by_user: bool,
}

/// Roots that have been opened for one connection or conversation.
#[derive(Clone, Debug)]
pub struct RootSet(pub(crate) Arc<Roots>);

/// Whether the settings choose any tool of the official filesystem server.
pub fn serves_filesystem_tools(settings: &Settings) -> bool {
    settings.tools.has(Dialect::Filesystem)
}

impl RootSet {
    /// Opens the roots, which are directories or single files, and clears up any save under them that was interrupted.
    pub fn open(workspace: &Workspace, paths: &[PathBuf]) -> Result<Self, SetupError> {
        let roots = Roots::open_with_files(paths, workspace.0.state.path(), &workspace.0.settings)?;
        // The rules are read now only for their warnings. If they are invalid, each call is refused with the cause.
        if let Err(refusal) = roots.refresh() {
            tracing::warn!(code = %refusal.code(), "the rules of the roots cannot be used");
        }
        workspace.0.recover_under(&roots);
        Ok(Self(Arc::new(roots)))
    }

    /// No roots at all.
    pub fn empty(workspace: &Workspace) -> Self {
        Self::open(workspace, &[]).expect("only a root can fail to open")
    }

    /// Whether there is no root, so that every path is refused.
    pub fn is_empty(&self) -> bool {
        self.0.paths().is_empty()
    }

    /// Warnings about keys in the projects' settings files that are ignored.
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }
}

impl WorkspaceBuilder {
    /// Tells `observer` how far each long stage of a call has come, and `None` when the stage ends.
    #[doc(hidden)]
    pub fn progress(mut self, observer: impl Fn(Option<Stage>) + Send + Sync + 'static) -> Self {
        self.progress = Progress::to(observer);
        self
    }
}

impl FileTools {
    /// The same agent's tools, whose calls follow these terms. This copies the settings, so keep the result.
    #[must_use]
    #[doc(hidden)]
    pub fn with_host_terms(&self, terms: HostTerms) -> Self {
        let mut settings = self.workspace.0.settings.clone();
        if let Some(max_bytes) = terms.max_bytes
            && !settings.is_set("max_bytes")
        {
            settings.max_bytes = max_bytes;
        }
        if terms.drops_pictures && !settings.is_set("images") {
            settings.images = false;
        }
        if terms.may_hide_reply {
            settings.dedup = Dedup::Off;
        }
        settings.host = terms;
        let mut tools = self.clone();
        tools.own_settings = Some(Arc::new(settings));
        tools
    }

    /// The same agent's tools, which use these roots instead of the workspace's.
    #[must_use]
    #[doc(hidden)]
    pub fn with_root_set(mut self, roots: RootSet) -> Self {
        self.own_roots = Some(roots.0);
        self
    }

    /// The limits on these tools' replies.
    #[doc(hidden)]
    pub fn reply_limits(&self) -> ReplyLimits {
        let settings = self.settings();
        ReplyLimits {
            bytes: settings.max_bytes,
            tokens: settings.max_tokens,
            lines: settings.host.max_lines,
            has_pictures: settings.images,
            is_set_by_user: settings.is_set("max_bytes"),
        }
    }
}
