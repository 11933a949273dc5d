//! JSON, with and without comments.

use serde::de::IgnoredAny;

use super::SyntaxError;
use crate::lines::end_of_string;

pub(super) fn check(text: &str) -> Result<(), SyntaxError> {
    if text.trim_start().is_empty() {
        return Ok(());
    }
    serde_json::from_str::<IgnoredAny>(text).map(drop).map_err(|error| {
        let message = error.to_string();
        let detail = message.split(" at line ").next().map(str::to_owned);
        SyntaxError { line: error.line().min(text.lines().count()).max(1), detail }
    })
}

/// Overwrites comments and trailing commas with spaces.
pub(crate) fn without_extensions(text: &str) -> String {
    let (mut bytes, mut at, mut comma) = (text.as_bytes().to_vec(), 0, None);
    while let Some(&byte) = bytes.get(at) {
        let comment_len = match &bytes[at..] {
            [b'/', b'/', ..] => Some(text[at..].find('\n').unwrap_or(text.len() - at)),
            [b'/', b'*', ..] => text[at + 2..].find("*/").map(|end| end + 4),
            _ => None,
        };
        if let Some(len) = comment_len {
            bytes[at..at + len].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        } else if !byte.is_ascii_whitespace() {
            if let (Some(comma), b'}' | b']') = (comma, byte) {
                bytes[comma] = b' ';
            }
            comma = (byte == b',').then_some(at);
            if byte == b'"' {
                at = end_of_string(&bytes, at + 1, b"\"").map_or(at, |end| end - 1);
            }
        }
        at += 1;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
