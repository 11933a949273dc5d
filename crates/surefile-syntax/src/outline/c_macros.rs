//! Hiding the macros that most often derail an outline of C or C++.

use std::ops::Range;

use super::headers::{after_brackets, identifier, is_upper_case};
use crate::Language;
use crate::lexer;
use crate::lines::code_lines;

/// Overwrites two kinds of macro with spaces: those in a header, as in `class API Shop FINAL {`, and those that stand
/// on a line of their own between definitions, as `FMT_BEGIN_NAMESPACE` does.
pub(super) fn hide(language: Language, text: &str) -> String {
    let code = lexer::mask(language, text).code;
    let mut hidden = text.to_owned();
    let mut is_between_statements = true;
    for (start, _, line) in code_lines(&code) {
        let below = &code[start + line.len()..];
        let mut macros = macros_in_header(line);
        if is_between_statements && stands_alone(line, below) {
            macros.push(0..line.len());
        } else {
            is_between_statements = line.ends_with([';', '{', '}', ':']);
        }
        for range in macros {
            // In `code`, a string may hide line breaks.
            if !text[start..][range.clone()].contains('\n') {
                hidden.replace_range(start + range.start..start + range.end, &" ".repeat(range.len()));
            }
        }
    }
    hidden
}

/// Whether the line is one macro that does not belong to the code below it, as a return type or an attribute would.
fn stands_alone(line: &str, below: &str) -> bool {
    let Some(name) = identifier(line).filter(|name| is_upper_case(name) && macro_len(line) == line.len())
    else {
        return false;
    };
    let next = below.trim_start();
    let has_blank_line = below[..below.len() - next.len()].contains("\n\n");
    !next.starts_with(['{', ','])
        && (has_blank_line || ["BEGIN", "END", "Q_OBJECT"].iter().any(|part| name.contains(part)))
}

/// The macros around the name in a line such as `class API Shop FINAL : Base {`.
fn macros_in_header(line: &str) -> Vec<Range<usize>> {
    let Some(keyword @ ("class" | "struct" | "union" | "namespace")) = identifier(line) else {
        return Vec::new();
    };
    let mut macros = Vec::new();
    let mut names = 0;
    let mut rest = line[keyword.len()..].trim_start();
    while let Some(word) = identifier(rest) {
        let start = line.len() - rest.len();
        let len = if is_upper_case(word) { macro_len(rest) } else { word.len() };
        if is_upper_case(word) {
            macros.push(start..start + len);
        } else if word != "final" {
            names += 1;
        }
        rest = rest[len..].trim_start();
    }
    // In `struct POINT origin;` the word in capitals is the type.
    let is_header = names == 1 && (rest.is_empty() || rest.starts_with(['{', ':']));
    if is_header { macros } else { Vec::new() }
}

/// The length of the macro at the start of `code`, with its arguments.
fn macro_len(code: &str) -> usize {
    let after_name = &code[identifier(code).map_or(0, str::len)..];
    code.len() - after_brackets(after_name, '(', ')').unwrap_or(after_name).len()
}
