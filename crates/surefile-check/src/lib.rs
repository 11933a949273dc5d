//! The listeners that come with surefile: language servers, and a syntax check.
//!
//! **This crate is internal.** It changes without notice; `surefile` starts both from its settings.
//!
//! Both are given a file's text before and after a change, and report only what the change broke.

mod line_map;
mod lsp;
#[cfg(feature = "syntax")]
mod syntax;

#[doc(hidden)]
pub use lsp::wire;
pub use lsp::{Batch, ChangeKind, FileChange, LanguageServer, ServerConfig};
#[cfg(feature = "syntax")]
pub use syntax::SyntaxCheck;
