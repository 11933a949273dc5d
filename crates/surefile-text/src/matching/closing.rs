//! Finding the line that closes a block, in any language, without parsing it.
//!
//! Brackets in strings mislead a count, and free layout misleads indentation. So a line that closes with a bracket is
//! given only where the count and the indentation agree, and one that closes with a word such as `end` only where all
//! lines between are deeper. In any doubt there is no answer, and the caller is asked to name the end more fully.

use std::ops::Range;

use super::fold::{indent_of, is_blank};
use crate::lines::{line_end, line_start};

const CLOSING_WORDS: [&str; 6] = ["done", "esac", "fi", "loop", "next", "wend"];
/// What may follow `end` in one word, as in `endif`.
const ENDED_WORDS: [&str; 13] =
    ["", "case", "def", "do", "for", "foreach", "func", "function", "if", "macro", "module", "try", "while"];
/// Words that go on with a block at the indentation of its first line.
const MIDDLE_WORDS: [&str; 14] = [
    "after", "begin", "case", "catch", "do", "elif", "else", "elseif", "elsif", "ensure", "in", "rescue",
    "then", "when",
];

/// A line, and how many brackets of one kind are open at its end.
struct CountedLine {
    range: Range<usize>,
    depth: isize,
}

/// The line that closes what the text at `opening` opens, if `closer` is a closing line of that kind and the answer is
/// certain.
pub(super) fn closing_line(text: &str, opening: Range<usize>, closer: &str) -> Option<Range<usize>> {
    let brackets = match closer.bytes().next()? {
        b'}' => *b"{}",
        b')' => *b"()",
        b']' => *b"[]",
        _ if is_closing_word(closer) => return by_indentation(text, opening),
        _ => return None,
    };
    by_brackets(text, opening, brackets)
}

fn is_closing_word(line: &str) -> bool {
    let word = first_word(line);
    line.starts_with("</")
        || line.starts_with("\\end{")
        || CLOSING_WORDS.contains(&word.as_str())
        || word.strip_prefix("end").is_some_and(|rest| ENDED_WORDS.contains(&rest))
}

fn by_indentation(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let indent = indent_at(text, opening.start);
    let mut below = text[line_end(text, opening.end)..].split_inclusive('\n');
    let mut start = line_end(text, opening.end);
    let closing = loop {
        let line = below.next()?;
        start += line.len();
        let goes_on =
            MIDDLE_WORDS.contains(&first_word(line.trim()).as_str()) || line.trim().starts_with([')', '>']);
        if is_blank(line) || is_deeper(line, indent) || indent_of(line) == indent && goes_on {
            continue;
        }
        if indent_of(line) != indent || !is_closing_word(line.trim()) {
            return None;
        }
        break start - line.len()..start;
    };
    // A closing word in a string or a comment begins no line of code, and deeper lines may follow it.
    let mut code = count_brackets(text, opening, *b"{}");
    let is_code = code.find(|line| line.range.end > closing.start)?.range.start == closing.start;
    let is_last = below.find(|line| !is_blank(line)).is_none_or(|next| !is_deeper(next, indent));
    (is_code && is_last).then_some(closing)
}

fn by_brackets(text: &str, opening: Range<usize>, brackets: [u8; 2]) -> Option<Range<usize>> {
    let indent = indent_at(text, opening.start);
    let mut lines =
        count_brackets(text, opening.clone(), brackets).skip_while(|line| line.range.end < opening.end);
    // The bracket may open further down, below a comment or at the end of a signature of several lines.
    let mut last = lines.next()?;
    while last.depth == 0 {
        let next = lines.next()?;
        if !continues_header(&text[last.range], &text[next.range.clone()], indent) {
            return None;
        }
        last = next;
    }
    let closes =
        |line: &CountedLine| text[line.range.clone()].trim_start().as_bytes().first() == Some(&brackets[1]);
    while last.depth > 0 {
        last = lines.next()?;
        let line = &text[last.range.clone()];
        // A line such as `} else {` goes on with the block. One that only closes would end it, to judge by its layout.
        let only_closes = line.trim().chars().all(|character| "})];,".contains(character));
        if last.depth > 0 && closes(&last) && only_closes && !is_deeper(line, indent) {
            return None;
        }
    }
    if !closes(&last) || indent_at(text, last.range.start) != indent {
        return None;
    }
    // If another bracket closes at this indentation before anything opens, the first was in text that is not code.
    for next in lines {
        let line = &text[next.range];
        if is_blank(line) {
            continue;
        }
        if !line.starts_with(indent) || next.depth > last.depth && !is_deeper(line, indent) {
            break;
        }
        if next.depth < last.depth {
            return None;
        }
    }
    Some(last.range)
}

/// Whether `line` belongs to the same header of a block as the line above it.
fn continues_header(above: &str, line: &str, indent: &str) -> bool {
    let is_preamble =
        ["//", "/*", "*", "#", "@", "[", "template"].iter().any(|start| above.trim().starts_with(start));
    let goes_on = ["{", ")", ">", "where"].iter().any(|start| line.trim().starts_with(start));
    let is_statement = above.trim_end().ends_with(';') && !is_preamble;
    !is_blank(line)
        && !is_statement
        && (is_deeper(line, indent) || indent_of(line) == indent && (is_preamble || goes_on))
}

/// The lines from the one that holds `opening` on, but for those that begin inside a string or a comment: such a line
/// is given as a part of the one above. The count begins at `opening`, and stops at a string that does not end.
fn count_brackets(
    text: &str,
    opening: Range<usize>,
    [open, close]: [u8; 2],
) -> impl Iterator<Item = CountedLine> {
    let bytes = text.as_bytes();
    let mut at = line_start(text, opening.start);
    let mut depth = 0;
    std::iter::from_fn(move || {
        let start = at;
        while let Some(&byte) = bytes.get(at) {
            // The opening text may begin by closing the block before it, as `} else {` does.
            let is_counted = at >= opening.start && (byte != close || depth > 0 || at >= opening.end);
            if is_counted {
                depth += isize::from(byte == open) - isize::from(byte == close);
            }
            at += token_len(bytes, at)?;
            if byte == b'\n' {
                break;
            }
        }
        (at > start).then_some(CountedLine { range: start..at, depth })
    })
}

/// The length of the string or comment that begins at this offset, or else 1. `None` if it does not end.
fn token_len(bytes: &[u8], at: usize) -> Option<usize> {
    let rest = &bytes[at..];
    let before = if at == 0 { b'\n' } else { bytes[at - 1] };
    let line_len = || memchr::memchr(b'\n', rest).unwrap_or(rest.len());
    let through =
        |skipped: usize, end: &[u8]| Some(skipped + memchr::memmem::find(&rest[skipped..], end)? + end.len());
    match rest {
        [b'/', b'/', ..] if before != b':' => Some(line_len()),
        [b'#', b' ', ..] if before.is_ascii_whitespace() => Some(line_len()),
        [b'/', b'*', ..] if !before.is_ascii_alphanumeric() => through(2, b"*/"),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => through(3, &rest[..3]),
        [b'<', b'<', ..] if before == b' ' || before == b'(' => here_document_len(rest),
        [b'r', b'#', b'"', ..] => through(3, b"\"#"),
        [b'"' | b'`', ..] => quoted_len(rest, true),
        // An apostrophe in a word, or a lifetime in Rust, begins no string.
        [b'\'', ..] if before == b'b' || !before.is_ascii_alphanumeric() && !b"&<".contains(&before) => {
            quoted_len(rest, false).or(Some(1))
        }
        [b'\\', next, ..] if *next != b'\n' => Some(2),
        _ => Some(1),
    }
}

/// The length of a string that begins like `<<EOF` or `<<~'EOF'`, or 2 if this `<<` is an operator.
fn here_document_len(bytes: &[u8]) -> Option<usize> {
    let start = 2 + bytes[2..].iter().take(2).take_while(|byte| b"<-~'\"".contains(byte)).count();
    let len = bytes[start..].iter().take_while(|byte| byte.is_ascii_uppercase() || **byte == b'_').count();
    if len == 0 {
        return Some(2);
    }
    let mut at = 0;
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        if at > 0 && line.trim_ascii_start().starts_with(&bytes[start..start + len]) {
            return Some(at + line.len() - line.trim_ascii_start().len() + len);
        }
        at += line.len();
    }
    None
}

/// The length of the string that the first byte opens, with both quotes.
fn quoted_len(bytes: &[u8], may_span_lines: bool) -> Option<usize> {
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\n' if !may_span_lines => return None,
            b'\\' => at += 2,
            byte if byte == bytes[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn first_word(line: &str) -> String {
    line.chars()
        .take_while(|character| character.is_alphanumeric() || *character == '_')
        .collect::<String>()
        .to_lowercase()
}

fn indent_at(text: &str, offset: usize) -> &str {
    indent_of(&text[line_start(text, offset)..])
}

fn is_deeper(line: &str, indent: &str) -> bool {
    line.starts_with(indent) && indent_of(line).len() > indent.len()
}
