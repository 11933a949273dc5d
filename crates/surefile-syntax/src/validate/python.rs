//! Checks Python's indentation and brackets. The grammar accepts nearly any indentation.

use std::ops::Range;

use super::{Brackets, SyntaxError};
use crate::lines::{end_of_string, line_end};

const BLOCK_KEYWORDS: &str = "async class def elif else except finally for if try while with";

/// The bytes that `logical_line` must look at one by one. It skips runs of any others.
static IS_SPECIAL: [bool; 256] = {
    let (mut table, mut rest) = ([false; 256], b"\n\r#\\\"'()[]{}".as_slice());
    while let [byte, others @ ..] = rest {
        (table[*byte as usize], rest) = (true, others);
    }
    table
};

pub(super) fn check_layout(text: &str) -> Result<(), SyntaxError> {
    let mut levels = vec![Indent::default()];
    let mut at = 0;
    // The colon that ends the previous statement, if that opens a block.
    let mut header = None;
    let mut previous = 0..0;
    while at < text.len() {
        let (indent, start) = Indent::at(text.as_bytes(), at);
        let Some(line) = logical_line(text, start, &mut Vec::new())? else { return Ok(()) };
        at = line.end;
        let Some(last) = line.last_code else { continue };
        let current = levels[levels.len() - 1];
        match (header.take(), indent.columns > current.columns) {
            (Some(_), true) => levels.push(indent),
            (Some(colon), false) => {
                return Err(SyntaxError::at(text, colon, "an indented block must follow"));
            }
            (None, true) if previous.end > 0 && opens_block(&text[previous.start..]) => {
                return Err(SyntaxError::at(text, previous.end, "`:` is missing"));
            }
            (None, true) => return Err(SyntaxError::at(text, start, "unexpected indent")),
            (None, false) => {
                levels.truncate(levels.partition_point(|level| level.columns <= indent.columns));
                if levels.last() != Some(&indent) {
                    return Err(SyntaxError::at(text, start, "the indentation matches no outer level"));
                }
            }
        }
        header = (text.as_bytes()[last] == b':').then_some(last);
        previous = start..last + 1;
    }
    header.map_or(Ok(()), |colon| Err(SyntaxError::at(text, colon, "an indented block must follow")))
}

fn opens_block(line: &str) -> bool {
    let word = line.split(|character: char| !character.is_alphanumeric() && character != '_').next();
    word.is_some_and(|word| BLOCK_KEYWORDS.split(' ').any(|known| known == word))
}

/// Overwrites comments, and line breaks inside brackets, with spaces.
///
/// If either is followed by less indentation than the block has, the grammar wrongly ends the block there.
pub(crate) fn with_lines_joined(text: &str) -> String {
    let mut joined = String::with_capacity(text.len() + 1);
    let mut ignored = Vec::new();
    let mut at = 0;
    while at < text.len()
        && let Ok(Some(line)) = logical_line(text, at, &mut ignored)
    {
        for range in ignored.drain(..) {
            joined += &text[joined.len()..range.start];
            joined.extend(std::iter::repeat_n(' ', range.len()));
        }
        at = line.end;
    }
    joined += &text[joined.len()..];
    joined
}

/// A statement's line, which continues over line breaks that are escaped or inside brackets.
struct LogicalLine {
    /// The offset after its line break.
    end: usize,
    /// The offset of its last byte of code. `None` for a blank line or a comment.
    last_code: Option<usize>,
}

/// A line's indentation. Python treats two as equal only if they are equal for any tab width.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Indent {
    columns: usize,
    characters: usize,
}

impl Indent {
    /// The indentation that starts at `at`, and the offset of its end.
    fn at(bytes: &[u8], mut at: usize) -> (Self, usize) {
        let mut indent = Self::default();
        loop {
            let characters = indent.characters + 1;
            indent = match bytes.get(at) {
                Some(b' ') => Self { columns: indent.columns + 1, characters },
                Some(b'\t') => Self { columns: (indent.columns / 8 + 1) * 8, characters },
                Some(b'\x0C') => Self::default(),
                _ => return (indent, at),
            };
            at += 1;
        }
    }
}

/// Scans the logical line that starts at `at`. Returns `None` for rare syntax that only the grammar can judge.
///
/// The ranges of its comments, and of its line breaks inside brackets, are added to `ignored`.
fn logical_line(
    text: &str,
    mut at: usize,
    ignored: &mut Vec<Range<usize>>,
) -> Result<Option<LogicalLine>, SyntaxError> {
    let (bytes, mut brackets, mut last) = (text.as_bytes(), Brackets::default(), None);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' if brackets.depth() == 0 => return Ok(Some(LogicalLine { end: at + 1, last_code: last })),
            b'#' | b'\n' => {
                let end = line_end(text, at) + usize::from(brackets.depth() > 0);
                ignored.push(at..end);
                at = end;
            }
            b'\\' if last.is_none() => return Ok(None),
            b'\\' => at += 2,
            b'\r' => return Ok(None),
            b' ' | b'\t' | b'\x0C' => at += 1,
            b'"' | b'\'' => {
                let quote = &bytes[at..at + if bytes[at..].starts_with(&[byte; 3]) { 3 } else { 1 }];
                let end = end_of_string(bytes, at + quote.len(), quote);
                if ends_inside_braces(bytes, at, end) {
                    return Ok(None);
                }
                last = Some(at);
                at = end.ok_or_else(|| SyntaxError::at(text, at, "a string is not closed"))?;
            }
            b'(' | b')' | b'[' | b']' | b'{' | b'}' => {
                brackets.feed(text, at)?;
                (last, at) = (Some(at), at + 1);
            }
            _ => {
                let len = bytes[at..].iter().take_while(|&&byte| !IS_SPECIAL[usize::from(byte)]).count();
                last = Some(at + bytes[at..at + len].trim_ascii_end().len() - 1);
                at += len;
            }
        }
    }
    brackets.finish(text).map(|()| Some(LogicalLine { end: at, last_code: last }))
}

/// Whether an f-string seems to end inside its braces. Since Python 3.12 they may contain its own quote or a line break.
fn ends_inside_braces(bytes: &[u8], start: usize, end: Option<usize>) -> bool {
    let mut prefix = bytes[..start].iter().rev().take(2).take_while(|byte| byte.is_ascii_alphabetic());
    if !prefix.any(|byte| b"fFtT".contains(byte)) {
        return false;
    }
    let line_end = || memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |len| start + len);
    let mut rest = bytes[start..end.unwrap_or_else(line_end)].iter().peekable();
    let mut depth = 0_usize;
    while let Some(byte) = rest.next() {
        match byte {
            b'{' if depth == 0 && rest.next_if_eq(&&b'{').is_some() => {}
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    depth > 0
}
