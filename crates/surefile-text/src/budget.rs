//! The room that is left in a reply.

use crate::tokens::{self, PARTS};

/// Room for text, in bytes and in estimated tokens.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    bytes: usize,
    token_parts: u64,
}

impl Budget {
    /// Room for this many bytes and this many tokens.
    pub const fn new(bytes: usize, tokens: u64) -> Self {
        Self { bytes, token_parts: tokens.saturating_mul(PARTS) }
    }

    /// The bytes that are left.
    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// The tokens that are left.
    pub fn tokens(self) -> u64 {
        self.token_parts / PARTS
    }

    /// What is left after something that costs tokens but no bytes of text.
    pub fn less_tokens(self, tokens: u64) -> Self {
        Self { token_parts: self.token_parts.saturating_sub(tokens.saturating_mul(PARTS)), ..self }
    }

    /// The same, but of at most this many bytes.
    pub fn at_most(self, bytes: usize) -> Self {
        Self { bytes: self.bytes.min(bytes), ..self }
    }

    /// One of `count` equal parts of it.
    pub fn share(self, count: usize) -> Self {
        Self { bytes: self.bytes / count, token_parts: self.token_parts / count as u64 }
    }

    /// What is left after `text`, which may be nothing.
    pub fn less(self, text: &str) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(text.len()),
            token_parts: self.token_parts.saturating_sub(tokens::cost(text)),
        }
    }

    /// Whether there is room for `text`.
    pub fn fits(mut self, text: &str) -> bool {
        self.take(text)
    }

    /// Uses up the room for `text`, if there is enough.
    pub fn take(&mut self, text: &str) -> bool {
        let left =
            || Some((self.bytes.checked_sub(text.len())?, self.token_parts.checked_sub(tokens::cost(text))?));
        left().map(|left| (self.bytes, self.token_parts) = left).is_some()
    }

    /// The longest start of `text` that fits.
    pub fn prefix(self, text: &str) -> &str {
        let text = &text[..text.floor_char_boundary(self.bytes)];
        let mut spent = 0;
        let over = tokens::costs(text).position(|cost| {
            spent += u64::from(cost);
            spent > self.token_parts
        });
        &text[..text.floor_char_boundary(over.unwrap_or(text.len()))]
    }
}
