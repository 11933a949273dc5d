//! Office documents, books, mail and archives for surefile: bytes in, text or new bytes out.
//!
//! **This crate is internal.** It changes without notice; depend on `surefile` instead.
//!
//! [`identify`] tells a document's [`Kind`] by its content, and [`read`] gives its [`Content`]: plain text with one
//! paragraph or table row on each line. [`edit`] turns replacements in that text into a new docx or pptx.
//!
//! Nothing here opens a file, follows a link or expands an XML entity, and nothing knows of settings or budgets.

pub mod archive;
mod content;
mod epub;
mod error;
mod flow;
mod html;
mod kind;
mod mail;
mod numerals;
mod odf;
mod office;
pub mod package;
mod rtf;
mod sheet;
mod template;
pub mod xml;

pub use content::{Content, Heading, Note};
pub use error::{Error, Limit, Result};
pub use kind::{Kind, identify, may_be_document};
pub use office::{EditError, Obstacle, Reviser, edit, place_to_append};
pub use sheet::{CellChange, CellError, CellValue, CellsSet, SheetRow, row_lines, set_cells};
pub use surefile_text::Replacement;
pub use template::retyped;

/// The most bytes that a document, or one member of an archive, may unpack to.
pub const MAX_UNPACKED_BYTES: u64 = 1 << 30;

/// The most members that a document or an archive may have.
pub const MAX_MEMBERS: usize = 100_000;

/// How deep archives may lie inside each other.
pub const MAX_ARCHIVE_DEPTH: usize = 3;

/// Reads a document as text. `kind` comes from [`identify`].
pub fn read(bytes: &[u8], kind: Kind) -> Result<Content> {
    match kind {
        Kind::Xlsx => sheet::xlsx::read(bytes),
        Kind::Xls => sheet::xls::read(bytes),
        Kind::Ods => sheet::ods::read(bytes),
        Kind::Odt | Kind::Odp => odf::read(bytes),
        Kind::Epub => epub::read(bytes),
        Kind::Rtf => rtf::read(bytes),
        Kind::Eml => mail::read(bytes),
        Kind::Docx | Kind::Pptx => office::read(bytes, kind),
    }
}
