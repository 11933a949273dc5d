//! The pure half of surefile: bytes and text in, bytes and text out.
//!
//! **This crate is internal.** It changes without notice; depend on `surefile` instead.
//!
//! A file has two sets of coordinates. Its *bytes* are what the disk holds. Its *text* is what an
//! agent sees: UTF-8, with LF and no byte-order mark. A [`Document`] holds both and maps one to the
//! other. Searching and diffing happen in the text; a change comes out as [`Splices`] into the bytes,
//! because decoding a file and encoding it again does not always give it back.
//!
//! Nothing here opens a file, and nothing here words a reply.

mod binary;
mod budget;
mod carry;
mod code_page;
mod crlf;
mod declaration;
mod detect;
mod diff;
mod document;
mod encoding;
mod excerpt;
mod git_diff;
mod guess;
mod hint;
mod hunk;
mod line_index;
mod lines;
mod loss;
mod matching;
mod moved;
pub mod names;
mod page;
pub mod patch;
mod pieces;
mod placeholder;
mod pretty;
mod ranges;
mod readings;
mod recode;
mod replace;
mod revert;
mod revision;
mod rewrite;
mod secrets;
mod splice;
mod tokens;
mod undo;
mod unified;

pub use budget::Budget;
pub use carry::carry_over;
pub use declaration::{DECLARATION_REACH, Declaration, find_ascii_declaration, find_declaration};
pub use detect::{Basis, Binary, Detected, Detector, Hints, Project, Remembered, detect, detect_with_basis};
pub use diff::{Block, changed_lines, changed_runs};
pub use document::{Document, Endings, Form};
pub use encoding::{Encoding, Unencodable};
pub use excerpt::Excerpt;
pub use git_diff::git_diff;
pub use guess::Alternatives;
pub use hint::{Difference, Hint, hint};
pub use hunk::{Hunk, HunkLine, LineKind, Passage};
pub use line_index::{CHUNK, LineIndex};
pub use lines::{count_lines, line_range, line_span, with_lf};
pub use loss::{Loss, LostLines};
pub use matching::{Anchor, Curling, EndMiss, Matched, Obstacle, Query, Slip, Tolerance, Verdict};
pub use page::{Page, Position, Window};
pub use pieces::{Piece, Pieces};
pub use placeholder::Placeholder;
pub use pretty::{Style, pretty};
pub use ranges::RangeSet;
pub use readings::Readings;
pub use recode::recode;
pub use replace::Replacement;
pub use revert::{bytes_as_text, revert_lines, revert_passages, revert_reformatted, text_as_bytes};
pub use revision::Revision;
pub use rewrite::{Target, encode_new};
pub use secrets::{
    Hider, MarkerKey, Mask, RevealError, Secret, find_secrets, is_credentials_file, marker, redact,
};
pub use splice::Splices;
pub use tokens::estimate_tokens;
pub use undo::Undo;
pub use unified::Unified;
