//! Deciding whether a macro could explain a grammar's errors in C or C++.

use std::collections::HashSet;
use std::ops::Range;

use surefile_syntax::ParseError;

use crate::line_map::LineMap;

/// Parts of the names of well-known macros that are written in lower case.
const MACRO_PARTS: [&str; 8] = ["each", "va_arg", "offsetof", "_entry", "_of", "asm", "typeof", "complex"];

/// Whether the errors are real: either the change adds no macro, or there is no macro near them.
pub(super) fn cannot_explain(errors: &[ParseError], old: &str, new: &str, map: &LineMap) -> bool {
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let defined: HashSet<_> = new.iter().copied().filter_map(defined_in).collect();
    let adds_no_macro = map.changes().iter().all(|(before, after)| {
        let known: HashSet<_> = macros_in(&old, before.clone(), &defined).collect();
        macros_in(&new, after.clone(), &defined).all(|word| known.contains(word))
    });
    let has_no_macro_nearby = |error: &ParseError| {
        macros_in(&new, error.lines.start.saturating_sub(2)..error.lines.end + 1, &defined).next().is_none()
    };
    // One error that a macro causes may lead to others further on.
    errors.iter().all(|error| adds_no_macro && error.lines.len() <= 3 || has_no_macro_nearby(error))
}

/// The directives in a range of lines, and the words there that look like macros or compiler extensions.
fn macros_in<'a>(
    lines: &'a [&'a str],
    range: Range<usize>,
    defined: &'a HashSet<&'a str>,
) -> impl Iterator<Item = &'a str> {
    let is_macro = move |word: &&str| {
        let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
        let is_upper_case =
            |part: &str| part.len() > 1 && !part.bytes().any(|byte| byte.is_ascii_lowercase());
        *word != "NULL" && (capitals > 1 && word.split('_').any(is_upper_case))
            || word.starts_with('_')
            || defined.contains(word)
            || MACRO_PARTS.iter().any(|part| word.contains(part))
    };
    lines[range.start.min(lines.len())..range.end.min(lines.len())].iter().flat_map(move |&line| {
        let is_directive =
            line.trim_start().starts_with('#') && !line.contains("include") || line.ends_with('\\');
        let words = line.split(|character: char| !character.is_alphanumeric() && character != '_');
        words.filter(is_macro).chain(is_directive.then_some(line))
    })
}

/// The name that a `#define` line defines.
fn defined_in(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")?.trim_start();
    Some(&rest[..rest.bytes().take_while(|&byte| is_word(byte)).count()]).filter(|name| !name.is_empty())
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
