//! The library's public entry points.

#[cfg(feature = "tokio")]
pub(crate) mod asynchronous;
mod dispatch;
pub(crate) mod file_tools;
pub(crate) mod history;
pub mod host;
pub(crate) mod watcher;
pub(crate) mod workspace;
