//! The library's public entry points.

#[cfg(feature = "tokio")]
pub(crate) mod asynchronous;
pub(crate) mod call;
pub(crate) mod file_tools;
pub mod host;
pub(crate) mod workspace;
