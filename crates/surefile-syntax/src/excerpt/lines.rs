//! Splitting source into lines, and noting how deeply each is nested.

use std::ops::Range;

use crate::Language;
use crate::lexer::{Lexer, Token, may_start_token};

/// The bytes that must be looked at one by one. Runs of any others are skipped.
static IS_SPECIAL: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 128 {
        table[byte as usize] =
            may_start_token(byte) || matches!(byte, b'\n' | b'(' | b')' | b'[' | b']' | b'{' | b'}');
        byte += 1;
    }
    table
};

/// A line of source. A string, comment or directive that spans line breaks is part of the line where it starts.
pub(super) struct Line {
    /// Includes the line break.
    pub(super) bytes: Range<usize>,
    /// From its first to its last byte that is neither whitespace nor in a comment or directive. `None` if it has none.
    pub(super) code: Option<Range<usize>>,
    /// How many brackets are open at its start.
    pub(super) depth_before: isize,
    /// The fewest that are open anywhere in it.
    pub(super) least_depth: isize,
    /// How many are open at its end.
    pub(super) depth_after: isize,
}

/// An iterator over the lines of a text.
pub(super) struct Lines<'a> {
    text: &'a [u8],
    lexer: Lexer<'a>,
    at: usize,
    depth: isize,
}

impl<'a> Lines<'a> {
    /// `start` is the start of a line. Brackets are counted from there, so the depth may fall below 0.
    pub(super) fn from(language: Language, text: &'a str, start: usize) -> Self {
        Self { text: text.as_bytes(), lexer: Lexer::new(language, text), at: start, depth: 0 }
    }

    /// Whether as many brackets were closed as were opened, and every string and comment was closed.
    pub(super) fn is_all_closed(&self) -> bool {
        self.depth == 0 && !self.lexer.found_unclosed()
    }
}

impl Iterator for Lines<'_> {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        let (text, start, depth_before) = (self.text, self.at, self.depth);
        if start == text.len() {
            return None;
        }
        let (mut at, mut code_start, mut code, mut least_depth) = (start, start, None, depth_before);
        loop {
            at += text[at..].iter().take_while(|&&byte| !IS_SPECIAL[usize::from(byte)]).count();
            match text.get(at) {
                None | Some(b'\n') => break,
                Some(b'(' | b'[' | b'{') => self.depth += 1,
                Some(b')' | b']' | b'}') => {
                    self.depth -= 1;
                    least_depth = least_depth.min(self.depth);
                }
                Some(_) => {
                    if let Some((token, end)) = self.lexer.token_at(at) {
                        if token != Token::String {
                            extend(&mut code, text, std::mem::replace(&mut code_start, end)..at);
                        }
                        at = end;
                        continue;
                    }
                }
            }
            at += 1;
        }
        extend(&mut code, text, code_start..at);
        self.at = text.len().min(at + 1);
        Some(Line { bytes: start..self.at, code, depth_before, least_depth, depth_after: self.depth })
    }
}

/// Extends `code` over a later range, without the whitespace at its ends.
fn extend(code: &mut Option<Range<usize>>, text: &[u8], range: Range<usize>) {
    let rest = text[range.clone()].trim_ascii_start();
    if !rest.is_empty() {
        let start = range.end - rest.len();
        code.get_or_insert(start..start).end = start + rest.trim_ascii_end().len();
    }
}
