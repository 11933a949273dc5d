//! What a read's arguments mean to the formats.

use surefile_text::Encoding;

use crate::base::refusal::{Problem, Refusal};
use crate::base::request::ReadRequest;

const DEFAULT_LIMIT: u64 = 2000;

impl ReadRequest {
    pub(super) fn requested_encoding(&self) -> Result<Option<Encoding>, Refusal> {
        if self.encoding.is_empty() {
            return Ok(None);
        }
        Ok(Some(encoding_named(&self.encoding)?.0))
    }

    /// The number of the first line, cell or entry to show.
    pub(crate) fn first_of(&self, total: u64) -> u64 {
        if self.offset < 0 {
            (total + 1).saturating_sub(self.offset.unsigned_abs()).max(1)
        } else {
            self.offset.unsigned_abs().max(1)
        }
    }

    /// The most lines, cells or entries to show.
    pub(crate) fn most(&self) -> u64 {
        if self.limit == 0 { DEFAULT_LIMIT } else { self.limit }
    }

    /// Whether it asks for an outline or a symbol, rather than for lines.
    pub(super) fn uses_outline(&self) -> bool {
        self.outline || self.has_symbol()
    }

    pub(super) fn has_symbol(&self) -> bool {
        !self.symbol.trim().is_empty()
    }

    /// Whether it asks for a certain part of the file.
    pub(super) fn names_a_range(&self) -> bool {
        !(0..=1).contains(&self.offset) || self.limit > 0 || self.column > 1
    }

    /// The text from `column` on.
    pub(super) fn past_column<'a>(&self, text: &'a str) -> &'a str {
        let skipped = usize::try_from(self.column.saturating_sub(1)).unwrap_or(usize::MAX);
        &text[text.char_indices().nth(skipped).map_or(text.len(), |(at, _)| at)..]
    }
}

/// The encoding that an `encoding` argument names, and whether that name asks for a byte-order mark.
pub(crate) fn encoding_named(label: &str) -> Result<(Encoding, bool), Refusal> {
    let wanted = "the name of an encoding, such as utf-8, utf-8-bom, utf-16le, gbk, windows-1252 or cp437";
    Ok(Encoding::for_label(label).ok_or(Problem::BadValue { name: "encoding", wanted })?)
}
