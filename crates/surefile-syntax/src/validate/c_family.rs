//! Checks the brackets of C and C++. Their grammars reject most real headers, because they cannot expand macros.

use super::{Brackets, SyntaxError};
use crate::lines::{continued_line_end, end_of_string};

/// Brackets, strings and comments must be closed. Only the first branch of an `#if` is checked, or the next after `#if 0`.
pub(super) fn check_brackets(text: &str) -> Result<(), SyntaxError> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut brackets, mut conditions) = (Brackets::default(), Conditions::default());
    let (mut in_directive, mut is_line_start) = (false, true);
    while let Some(&byte) = bytes.get(at) {
        let is_code = !in_directive && conditions.is_active();
        let end = match &bytes[at..] {
            [b'\\', b'\n', ..] => at + 2,
            [b'\n', ..] => {
                (in_directive, is_line_start) = (false, true);
                at + 1
            }
            [b'/', b'/', ..] => continued_line_end(text, at),
            [b'/', b'*', ..] => {
                let len = text[at + 2..].find("*/");
                at + 4 + len.ok_or_else(|| SyntaxError::at(text, at, "a comment is not closed"))?
            }
            [b'#', ..] if is_line_start && !in_directive => {
                in_directive = true;
                conditions.feed(text, at)?;
                at + 1
            }
            [b'"' | b'\'', ..] => match end_of_literal(text, at) {
                None if is_code => return Err(SyntaxError::at(text, at, "a string is not closed")),
                end => end.unwrap_or(at + 1),
            },
            [b'0'..=b'9', ..] if !bytes[..at].last().is_some_and(|&before| is_word(before)) => {
                at + bytes[at..].iter().take_while(|&&byte| is_word(byte) || byte == b'\'').count()
            }
            _ if is_code => brackets.feed(text, at).map(|()| at + 1)?,
            _ => at + 1,
        };
        is_line_start &= byte.is_ascii_whitespace() || byte == b'/';
        at = end;
    }
    match conditions.0.last() {
        Some(open) => Err(SyntaxError::at(text, open.offset, "`#if` has no `#endif`")),
        None => brackets.finish(text),
    }
}

/// The `#if` directives that are open, the innermost last.
#[derive(Default)]
struct Conditions(Vec<Condition>);

struct Condition {
    offset: usize,
    is_active: bool,
    /// Whether a branch was chosen already, so that the later ones are skipped.
    is_branch_taken: bool,
}

impl Conditions {
    fn is_active(&self) -> bool {
        self.0.last().is_none_or(|condition| condition.is_active)
    }

    fn feed(&mut self, text: &str, offset: usize) -> Result<(), SyntaxError> {
        let line = text[offset + 1..continued_line_end(text, offset)].trim_start();
        let (name, rest) = line.split_at(line.bytes().take_while(|&byte| is_word(byte)).count());
        let may_be_true = rest.split_whitespace().next() != Some("0");
        let stray = || SyntaxError::at(text, offset, format!("`#{name}` has no `#if`"));
        match name {
            "if" | "ifdef" | "ifndef" => {
                let is_reached = self.is_active();
                self.0.push(Condition {
                    offset,
                    is_active: is_reached && may_be_true,
                    is_branch_taken: !is_reached || may_be_true,
                });
            }
            "else" | "elif" | "elifdef" | "elifndef" => {
                let condition = self.0.last_mut().ok_or_else(stray)?;
                condition.is_active = !condition.is_branch_taken && may_be_true;
                condition.is_branch_taken |= may_be_true;
            }
            "endif" => self.0.pop().map(drop).ok_or_else(stray)?,
            _ => {}
        }
        Ok(())
    }
}

fn end_of_literal(text: &str, at: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let prefix = &text[at - bytes[..at].iter().rev().take(4).take_while(|&&byte| is_word(byte)).count()..at];
    if bytes[at] == b'"' && ["R", "LR", "uR", "UR", "u8R"].contains(&prefix) {
        let name = &text[at + 1..][..bytes[at + 1..].iter().take(17).position(|&byte| byte == b'(')?];
        return text[at..].find(&format!("){name}\"")).map(|end| at + end + name.len() + 2);
    }
    end_of_string(bytes, at + 1, &bytes[at..=at])
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
