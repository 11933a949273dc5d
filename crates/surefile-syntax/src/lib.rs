//! Grammars, syntax trees and outlines for surefile: text in, structure out.
//!
//! **This crate is internal.** It changes without notice; depend on `surefile` instead.
//!
//! All text is UTF-8 with LF line endings and no byte-order mark, and every offset is a byte offset into that text.

mod excerpt;
mod language;
mod lexer;
mod lines;
mod outline;
#[cfg(feature = "grammars")]
mod tree;
#[cfg(feature = "grammars")]
mod validate;

pub use excerpt::{Detail, Excerpt};
pub use language::Language;
pub use outline::{Definition, Heading, Outline, has_outline, outline, quick_outline};
#[cfg(feature = "grammars")]
pub use tree::{MAX_PARSED_BYTES, ParseError, Tree};
#[cfg(feature = "grammars")]
pub use validate::{SyntaxError, Validator};
