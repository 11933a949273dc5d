//! Escaping file names and file text that could be mistaken for a reply's own headings and notices.
//!
//! A text file's lines are safe, because each begins with its number. Listed names, a notebook's cells and a PDF's
//! pages have no numbers, so they are escaped where necessary.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::OsStr;

use surefile_text::names::printable;

/// Explains what [`escaped_lines`] did.
pub(crate) const ESCAPE_REMARK: &str = "A \\ was put before text that looks like a heading.";

/// The characters that a reader may take for the end of a line.
const LINE_BREAKS: [char; 7] = ['\n', '\r', '\u{B}', '\u{C}', '\u{85}', '\u{2028}', '\u{2029}'];

/// The starts of the lines that a reply itself puts among cells and pages. `#` stands for a number.
const OWN_LINES: [&str; 18] = [
    "[Notebook, #",
    "[Cell #,",
    "[Page # of #",
    "[Next: ",
    "[stdout]",
    "[stderr]",
    "[picture #]",
    "[image, not shown",
    "[image, with no room",
    "[image that cannot",
    "[… # characters cut",
    "[# output",
    "[# more output",
    "[Lines #-#",
    "[Line # of #",
    "[This part of ",
    "[Skill ",
    "[Secrets are hidden",
];

/// The text with a backslash before each line that looks like one of a reply's own. A line that has backslashes
/// there already gets one more, so that taking one off always gives the file's text.
pub(crate) fn escaped_lines(text: &str) -> Cow<'_, str> {
    if !has_lookalike(text) {
        return text.into();
    }
    let lines = text.split_inclusive(LINE_BREAKS);
    lines.flat_map(|line| [if is_lookalike(line) { "\\" } else { "" }, line]).collect()
}

pub(crate) fn has_lookalike(text: &str) -> bool {
    text.split(LINE_BREAKS).any(is_lookalike)
}

/// Removes the escaping backslashes from text that a caller copied from a reply. `stored` is the file's own text.
pub(crate) fn unescaped_lines<'a, 's>(sent: &'a str, stored: impl Iterator<Item = &'s str>) -> Cow<'a, str> {
    if !has_lookalike(sent) {
        return sent.into();
    }
    let stored: HashSet<_> =
        stored.flat_map(|text| text.split(LINE_BREAKS)).filter(|line| is_lookalike(line)).collect();
    let unescaped = |line: &'a str| {
        let Some(rest) = line.strip_prefix('\\').filter(|rest| is_lookalike(rest)) else { return line };
        let is_stored = |line: &str| stored.contains(line.trim_end_matches(LINE_BREAKS));
        // A line that the file has neither with nor without the backslash is probably an escaped line that was edited.
        if is_stored(rest) || !is_stored(line) && !stored.is_empty() { rest } else { line }
    };
    sent.split_inclusive(LINE_BREAKS).map(unescaped).collect()
}

/// A name or relative path, ready to be a row of a list. If it could be mistaken for a notice or for the home
/// directory, it gets `./` in front.
pub(crate) fn listed_name(path: &OsStr) -> String {
    let name = printable(path);
    let visible = name.trim_start_matches(is_blank);
    let is_notice = visible.starts_with('[') && visible.contains(is_blank)
        || visible.starts_with("warning:")
        || visible.starts_with("error[");
    if is_notice || name == "~" { format!("./{name}") } else { name.into_owned() }
}

fn is_lookalike(line: &str) -> bool {
    let line = line.trim_start_matches('\\').trim_end_matches(is_blank);
    // Code has lines such as these too, but indented.
    let unindented =
        line.trim_start_matches(|character: char| is_blank(character) && !character.is_whitespace());
    if ["[result]", "[error]"].contains(&unindented) || unindented.starts_with("warning: ") {
        return true;
    }
    let line = line.trim_start_matches(is_blank);
    line.starts_with('[')
        && (OWN_LINES.iter().any(|shape| begins_like(line, shape)) || line.ends_with(" output, not shown]"))
}

fn begins_like(mut line: &str, shape: &str) -> bool {
    for (index, words) in shape.split('#').enumerate() {
        let after_number = line.trim_start_matches(|character: char| character.is_ascii_digit());
        let has_number = index == 0 || after_number.len() < line.len();
        match after_number.strip_prefix(words) {
            Some(rest) if has_number => line = rest,
            _ => return false,
        }
    }
    true
}

/// Whether a character is whitespace or invisible.
fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}')
}
