//! `read`, `edit` and `write` for an AI agent: a caller that is imprecise, has little room in its context, and
//! works in files that a person cares about.
//!
//! A [`Workspace`] holds the roots and settings, and gives each agent its [`FileTools`]. Those keep a ledger of
//! what the agent has been shown, so that it changes only text that it has seen and that has not changed since.
//! Every result has a text for the model, which fits the budget, beside typed facts for the host. Every
//! [`Refusal`] changes nothing and says what to do next.
//!
//! ```
//! use surefile::{Code, EditRequest, Mode, ReadRequest, Settings, Workspace};
//!
//! # let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let project = project.path();
//! std::fs::write(project.join("app.toml"), "port = 80\r\n")?;
//! let workspace = Workspace::builder([project])
//!     .settings(Settings::new().with_mode(Mode::Allow))
//! #   .state_dir(state.path())
//!     .build()?;
//! let tools = workspace.tools();
//!
//! let edit = EditRequest::new("app.toml", "80", "8080");
//! assert_eq!(tools.edit(edit.clone()).unwrap_err().code(), Code::NotRead);
//! tools.read(ReadRequest::new("app.toml"))?;
//! tools.edit(edit)?;
//! assert_eq!(std::fs::read(project.join("app.toml"))?, b"port = 8080\r\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To put the tools before a model, send it [`Workspace::tool_definitions`], pass its calls to
//! [`FileTools::call`], and send back [`Reply::text`] and [`Reply::pictures`].
//! The calls block; the `tokio` feature adds `AsyncFileTools`.

// Each of these imports only from those above it. ARCHITECTURE.md says what they do.
mod base;

mod disk;

mod config;

mod access;

mod format;

mod store;

mod change;

mod txn;

mod commit;

mod reply;

mod tools;

mod api;

#[cfg(test)]
mod tests;

pub use access::approval::{Answer, Approver, Question};
#[cfg(feature = "tokio")]
pub use api::asynchronous::AsyncFileTools;
pub use api::file_tools::FileTools;
pub use api::history::History;
#[doc(hidden)]
pub use api::host;
pub use api::watcher::{WatchedChange, Watcher};
pub use api::workspace::{Workspace, WorkspaceBuilder};
pub use base::cancel::CancelToken;
pub use base::changed_file::{Action, ChangedFile};
pub use base::content::{
    Blob, Cells, Content, Definition, DirectoryEntry, Found, FoundFile, FoundLine, ImageInfo, Lines, Listing,
    Next, NotebookCell, Outline, Pages, PastChange, PastChanges, PdfPage, Picture,
};
pub use base::refusal::{Code, Refusal};
pub use base::request::ToolDefinition;
pub use base::request::native::*;
pub use change::net::{Diff, FileDiff};
pub use commit::listen::{Event, Notice};
pub use config::settings::{Mode, Settings, SetupError};
pub use reply::{Change, Reading, Reply};
pub use surefile_text::{Hunk, HunkLine, LineKind};
