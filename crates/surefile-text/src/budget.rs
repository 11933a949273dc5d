//! How much more text a reply may contain.

use crate::tokens::{self, PARTS};

const UNLIMITED: usize = usize::MAX;

/// A limit on text, in bytes, estimated tokens and lines.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    bytes: usize,
    token_parts: u64,
    /// How many LFs the text may have.
    lines: usize,
    /// A lower limit on bytes, which applies only if the reply turns out to be an error.
    error_bytes: usize,
    /// Whether text costs the bytes that it takes inside a JSON string.
    counts_escapes: bool,
}

impl Budget {
    /// A budget of this many bytes and tokens, with no limit on lines.
    pub const fn new(bytes: usize, tokens: u64) -> Self {
        Self {
            bytes,
            token_parts: tokens.saturating_mul(PARTS),
            lines: UNLIMITED,
            error_bytes: UNLIMITED,
            counts_escapes: false,
        }
    }

    /// Also limits the number of lines.
    pub fn with_lines(self, lines: Option<usize>) -> Self {
        Self { lines: lines.unwrap_or(UNLIMITED), ..self }
    }

    /// Sets the limit that [`Budget::error_bytes`] returns.
    pub fn with_error_bytes(self, error_bytes: usize) -> Self {
        Self { error_bytes, ..self }
    }

    /// Chooses whether text costs its own bytes, or those that it takes when escaped as a JSON string.
    pub fn counting_escapes(self, counts_escapes: bool) -> Self {
        Self { counts_escapes, ..self }
    }

    /// The bytes that are left.
    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// The most bytes that a whole reply may have if it is an error.
    pub fn error_bytes(self) -> usize {
        self.error_bytes
    }

    /// The tokens that are left.
    pub fn tokens(self) -> u64 {
        self.token_parts / PARTS
    }

    /// What is left after something that costs tokens but no bytes of text.
    pub fn less_tokens(self, tokens: u64) -> Self {
        Self { token_parts: self.token_parts.saturating_sub(tokens.saturating_mul(PARTS)), ..self }
    }

    /// This budget, limited to at most this many bytes.
    pub fn at_most(self, bytes: usize) -> Self {
        Self { bytes: self.bytes.min(bytes), ..self }
    }

    /// One of `count` equal parts of this budget.
    pub fn share(self, count: usize) -> Self {
        Self {
            bytes: self.bytes / count,
            token_parts: self.token_parts / count as u64,
            lines: if self.lines == UNLIMITED { UNLIMITED } else { self.lines / count },
            ..self
        }
    }

    /// What is left after setting aside `part`, which came from [`Budget::share`].
    pub fn less_share(self, part: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(part.bytes),
            token_parts: self.token_parts.saturating_sub(part.token_parts),
            lines: if self.lines == UNLIMITED { UNLIMITED } else { self.lines.saturating_sub(part.lines) },
            ..self
        }
    }

    /// What is left after `text`. The result is empty if `text` does not fit.
    pub fn less(self, text: &str) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(self.bytes_in(text)),
            token_parts: self.token_parts.saturating_sub(tokens::cost(text)),
            lines: self.lines.saturating_sub(self.lines_in(text)),
            ..self
        }
    }

    /// Whether `text` fits.
    pub fn fits(mut self, text: &str) -> bool {
        self.take(text)
    }

    /// Subtracts `text` if it fits, and returns whether it did.
    pub fn take(&mut self, text: &str) -> bool {
        let Some(left) = self.checked_less(text) else { return false };
        *self = left;
        true
    }

    /// The longest prefix of `text` that fits.
    pub fn prefix(self, text: &str) -> &str {
        let text = &text[..text.floor_char_boundary(self.bytes)];
        let (mut bytes, mut token_parts, mut lines) = (0, 0, 0);
        let over = text.bytes().zip(tokens::costs(text)).position(|(byte, cost)| {
            bytes += if self.counts_escapes { escaped_len(byte) } else { 1 };
            token_parts += u64::from(cost);
            lines += usize::from(byte == b'\n');
            bytes > self.bytes || token_parts > self.token_parts || lines > self.lines
        });
        &text[..text.floor_char_boundary(over.unwrap_or(text.len()))]
    }

    fn checked_less(self, text: &str) -> Option<Self> {
        // Escapes only add bytes, so a text that is too long need not be looked at.
        if text.len() > self.bytes {
            return None;
        }
        Some(Self {
            bytes: self.bytes.checked_sub(self.bytes_in(text))?,
            token_parts: self.token_parts.checked_sub(tokens::cost(text))?,
            lines: self.lines.checked_sub(self.lines_in(text))?,
            ..self
        })
    }

    fn bytes_in(self, text: &str) -> usize {
        if self.counts_escapes { text.bytes().map(escaped_len).sum() } else { text.len() }
    }

    /// Lines cost nothing, and are not counted, unless they are limited.
    fn lines_in(self, text: &str) -> usize {
        if self.lines == UNLIMITED { 0 } else { memchr::memchr_iter(b'\n', text.as_bytes()).count() }
    }
}

/// How many bytes this byte takes inside a JSON string.
fn escaped_len(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0C => 2,
        0x00..=0x1F => 6,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_counted_only_on_request() {
        let (text, plain) = ("a\"\u{1}é\n", Budget::new(12, 100));
        assert_eq!(plain.less(text).bytes(), 6);
        let escaped = plain.counting_escapes(true);
        assert!(!escaped.fits(text));
        assert_eq!(escaped.prefix(text), "a\"\u{1}é");
        assert_eq!(escaped.at_most(10).prefix(text), "a\"\u{1}");
    }

    #[test]
    fn lines_run_out_before_bytes() {
        let mut room = Budget::new(100, 100).with_lines(Some(4));
        assert_eq!(room.share(2).prefix("a\nb\nc\n"), "a\nb\nc");
        assert!(room.take("a\nb\nc\n"));
        assert!(!room.take("d\ne\n"));
        assert!(room.take("d\n"));
    }
}
