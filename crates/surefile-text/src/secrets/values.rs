//! Finding where a value ends, in the notations that files of credentials use.
//!
//! Each function adds the value's parts to `values` and gives the offset after it. No part spans a line break, so
//! that line numbers stay.

use std::ops::Range;

use super::{CONTEXT, is_line_break, marker, run_len};

/// A value that begins on a line, whose rest is `rest`. Without quotes of its own, it stops where `ends` says.
/// `open_quote` is a quote around both the name and the value.
pub(super) fn scalar(
    bytes: &[u8],
    rest: Range<usize>,
    open_quote: Option<u8>,
    ends: impl Fn(u8) -> bool,
    values: &mut Vec<Range<usize>>,
) -> usize {
    let (start, text) = (rest.start, &bytes[rest.clone()]);
    let in_quotes = match text {
        [b'\\', b'"', inner @ ..] => inner.windows(2).position(|two| two == b"\\\"").map(|len| {
            values.push(start + 2..start + 2 + len);
            start + len + 4
        }),
        [quote, ..] if is_quote(*quote) && open_quote != Some(*quote) => quoted(bytes, start, values),
        _ => None,
    };
    let mut end = in_quotes.unwrap_or_else(|| {
        let end = start + without_comment(&text[..run_len(text, |byte| !ends(byte))]).len();
        values.push(start..end);
        end
    });
    // A shell joins the next line to one that ends in a backslash.
    while in_quotes.is_none()
        && bytes[start..end].ends_with(b"\\")
        && end == line_end(bytes, end)
        && let Some(next) = lines_after(bytes, end).next().filter(|next| is_bare(&bytes[next.text.clone()]))
    {
        end = next.text.end;
        values.push(next.text);
    }
    let after = bytes.get(end..rest.end).unwrap_or_default();
    if after.trim_ascii_start().starts_with(b"#") { comment(bytes, end..rest.end, values) } else { end }
}

/// The value in quotes that opens at `start`. `None` if the quotes do not close or the value goes on after them, as
/// in `'it'\''s'`.
fn quoted(bytes: &[u8], start: usize, values: &mut Vec<Range<usize>>) -> Option<usize> {
    let quote = &bytes[start..start + if bytes[start..].starts_with(&[bytes[start]; 3]) { 3 } else { 1 }];
    let first = start + quote.len();
    let close = closing_quote(bytes, first, quote)?;
    let end = close + quote.len();
    let may_follow = |byte: &u8| byte.is_ascii_whitespace() || b",;)}]#".contains(byte);
    let closes_outer_quote = |byte: &u8| {
        is_quote(*byte) && *byte != quote[0] && bytes.get(end + 1).is_none_or(u8::is_ascii_whitespace)
    };
    if !bytes.get(end).is_none_or(|byte| may_follow(byte) || closes_outer_quote(byte)) {
        return None;
    }
    let mut at = first;
    while at < close {
        let stop = line_end(&bytes[..close], at);
        if !is_key_frame(&bytes[at..stop]) {
            values.push(at..stop);
        }
        at = stop + 1;
    }
    Some(end)
}

fn closing_quote(bytes: &[u8], mut at: usize, quote: &[u8]) -> Option<usize> {
    let limit = bytes.len().min(at + CONTEXT);
    while !bytes.get(at..limit).filter(|rest| !rest.is_empty())?.starts_with(quote) {
        at += if bytes[at] == b'\\' && quote[0] == b'"' { 2 } else { 1 };
    }
    Some(at)
}

/// The items of the list or table that opens at `start`, but not the names in it.
pub(super) fn list(bytes: &[u8], start: usize, values: &mut Vec<Range<usize>>) -> usize {
    let (mut at, mut depth) = (start + 1, 1);
    while depth > 0 && at < bytes.len().min(start + CONTEXT) {
        let before = values.len();
        at = match bytes[at] {
            _ if marker::starts(&bytes[at..]) => at + marker::LEN,
            b'[' | b'{' | b'(' => {
                depth += 1;
                at + 1
            }
            b']' | b'}' | b')' => {
                depth -= 1;
                at + 1
            }
            b'#' => comment(bytes, at..line_end(bytes, at), values),
            quote if is_quote(quote) => {
                let name_end = || closing_quote(bytes, at + 1, &[quote]).map(|close| close + 1);
                let is_name = |end: &usize| matches!(bytes.get(*end), Some(b':' | b'='));
                quoted(bytes, at, values).or_else(|| name_end().filter(is_name)).unwrap_or(at + 1)
            }
            byte if byte.is_ascii_whitespace() || b",:=".contains(&byte) => at + 1,
            _ => {
                let len =
                    run_len(&bytes[at..], |byte| !byte.is_ascii_whitespace() && !b",[]{})".contains(&byte));
                if !bytes[at..at + len].ends_with(b":") {
                    values.push(at..at + len);
                }
                at + len
            }
        };
        if matches!(bytes[at + run_len(&bytes[at..], is_blank)..], [b':', ..] | [b'=', b' ', ..]) {
            values.truncate(before);
        }
    }
    at
}

/// The lines of a shell's or Terraform's `<<END`, if that is what the rest of the name's line opens.
pub(super) fn here_document(
    bytes: &[u8],
    rest: Range<usize>,
    values: &mut Vec<Range<usize>>,
) -> Option<usize> {
    let text = &bytes[rest.clone()];
    let opening =
        ["<<", "$(cat <<", "\"$(cat <<"].iter().find_map(|form| text.strip_prefix(form.as_bytes()))?;
    let opening = &opening[run_len(opening, |byte| b"-~ '\"".contains(&byte))..];
    let last_word = &opening[..run_len(opening, is_name_byte)];
    if !opening[last_word.len()..].iter().all(|byte| is_quote(*byte) || is_blank(*byte)) {
        return None;
    }
    // Stopping at the next opening keeps many unclosed ones from taking quadratic time.
    let mut lines = lines_after(bytes, rest.end).map(|line| line.text);
    let is_last = |text: &Range<usize>| bytes[text.clone()] == *last_word;
    let opens_another = |text: &Range<usize>| bytes[text.clone()].windows(2).any(|two| two == b"<<");
    let last = lines.find(|text| is_last(text) || opens_another(text)).filter(is_last)?;
    let body = lines_after(bytes, rest.end).map(|line| line.text).take_while(|text| text.start < last.start);
    values.extend(body.filter(|text| !is_key_frame(&bytes[text.clone()])));
    Some(last.end)
}

/// Whether this is YAML's `|` or `>`, with or without indicators and a comment.
pub(super) fn is_block_header(rest: &[u8]) -> bool {
    let [b'|' | b'>', more @ ..] = rest else { return false };
    matches!(more[run_len(more, |byte| b"+-123456789".contains(&byte))..].trim_ascii_start(), [] | [b'#', ..])
}

/// The lines of a block in YAML, which are indented more than the line of its name.
pub(super) fn yaml_block(bytes: &[u8], name_line: Range<usize>, values: &mut Vec<Range<usize>>) -> usize {
    let (indent, mut end) = (run_len(&bytes[name_line.clone()], is_blank), name_line.end);
    for line in lines_after(bytes, end).take_while(|line| line.indent > indent) {
        end = line.text.end;
        values.push(line.text);
    }
    end
}

/// The values in YAML below a name at `column`, whose line ends at `end` without a value.
pub(super) fn yaml_children(
    bytes: &[u8],
    mut end: usize,
    column: usize,
    values: &mut Vec<Range<usize>>,
) -> usize {
    for Line { indent, text } in lines_after(bytes, end) {
        let line = &bytes[text.clone()];
        let dash = if line.starts_with(b"- ") { 2 } else { 0 };
        if indent < column || indent == column && dash == 0 {
            break;
        }
        let name_end = dash + run_len(&line[dash..], |byte| is_name_byte(byte) || is_quote(byte));
        let skipped = if matches!(line[name_end..], [b':'] | [b':', b' ', ..]) { name_end + 1 } else { dash };
        let rest = text.start + skipped + run_len(&line[skipped..], is_blank)..text.end;
        if line.starts_with(b"#") {
            comment(bytes, rest, values);
        } else if !is_block_header(&bytes[rest.clone()]) {
            scalar(bytes, rest, None, |_| false, values);
        }
        end = text.end;
    }
    end
}

/// The lines that an INI file indents below a name at `column`, whose line ends at `end` without a value.
pub(super) fn ini_continuation(
    bytes: &[u8],
    mut end: usize,
    column: usize,
    values: &mut Vec<Range<usize>>,
) -> usize {
    for line in
        lines_after(bytes, end).take_while(|line| line.indent > column && is_bare(&bytes[line.text.clone()]))
    {
        end = line.text.end;
        values.push(line.text);
    }
    end
}

/// The random words of a comment beside a secret, which is where people keep its earlier value.
fn comment(bytes: &[u8], range: Range<usize>, values: &mut Vec<Range<usize>>) -> usize {
    let mut at = range.start;
    for word in bytes[range.clone()].split(|byte| is_blank(*byte) || is_quote(*byte) || *byte == b'#') {
        if looks_random(word) && !word.starts_with(b"http") {
            values.push(at..at + word.len());
        }
        at += word.len() + 1;
    }
    range.end
}

pub(super) fn looks_random(word: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| word.iter().any(class);
    word.iter().filter(|byte| byte.is_ascii_alphanumeric()).count() >= 8
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic)
}

struct Line {
    indent: usize,
    /// Without the blanks around it.
    text: Range<usize>,
}

/// The lines that are not blank after the one that ends at `end`, as far as a value can reach.
fn lines_after(bytes: &[u8], mut end: usize) -> impl Iterator<Item = Line> {
    let limit = bytes.len().min(end + CONTEXT);
    std::iter::from_fn(move || {
        let gap = &bytes[end..end + run_len(&bytes[end..], |byte| is_blank(byte) || is_line_break(byte))];
        let (start, indent) = (end + gap.len(), gap.iter().rev().take_while(|byte| is_blank(**byte)).count());
        end = line_end(bytes, start);
        (start < limit)
            .then(|| Line { indent, text: start..start + bytes[start..end].trim_ascii_end().len() })
    })
}

/// Whether a line is one word, and no assignment or comment. Base64 may end in `=`.
fn is_bare(line: &[u8]) -> bool {
    let word = run_len(line, |byte| byte != b'=' && !is_blank(byte));
    let is_empty_assignment = word < line.len() && !line.iter().any(u8::is_ascii_lowercase);
    line[word..].iter().all(|byte| *byte == b'=') && !is_empty_assignment && !line.starts_with(b"#")
}

/// The BEGIN and END lines of a key are not secret.
fn is_key_frame(line: &[u8]) -> bool {
    line.starts_with(b"-----") && line.ends_with(b"-----") && line.len() < 48
}

fn without_comment(value: &[u8]) -> &[u8] {
    // Without the space after it, a `#` may well be part of a password.
    let comment = value.windows(3).position(|three| is_blank(three[0]) && &three[1..] == b"# ");
    if value.starts_with(b"# ") { &[] } else { value[..comment.unwrap_or(value.len())].trim_ascii_end() }
}

pub(super) fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |len| at + len)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | 0x80..)
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}
