//! Spotting new text that only stands for the old: an echo of `read`'s output, or "the rest is unchanged".

use std::collections::HashSet;

use crate::lines::count_breaks;
use crate::matching::mangling::split_line_number;
use crate::{Block, changed_lines};

const COMMENT_MARKS: [&str; 13] =
    ["{/*", "<!--", "/*", "//", "--", "(*", "{-", "\"\"\"", "#", ";", "%", "[", "("];

/// With an ellipsis, any of these words makes a comment a placeholder.
const AFTER_ELLIPSIS: &str = "above before below continues elided etc existing keep more omitted original other previous \
    remain remainder remaining remains rest same skipped snip truncated unchanged unmodified";
/// Without one, it takes one of these phrases,
const PHRASES: [&str; 9] = [
    "remains the same",
    "remain the same",
    "stays the same",
    "stay the same",
    "remains unchanged",
    "remain unchanged",
    "same as before",
    "for brevity",
    "no changes below",
];
/// or a start from the first of these and a noun from the second, with little else.
const OPENINGS: &str = "existing keep original other previous remainder remaining rest same unchanged";
const NOUNS: &str = "class classes code component config content contents document file function functions implementation \
    imports lines logic method methods module script settings styles tests unchanged";
const FILLERS: &str = "all and are as follows goes here is of omitted the this your";

/// Text that cannot be what its author wants in the file. `line` counts from 1, in the new text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields say what they are")]
pub enum Placeholder {
    /// The lines begin with the numbers that `read` puts there.
    LineNumbers,
    /// A line is one of `read`'s notices, or its stub.
    Notice { line: usize },
    /// A new comment stands where this many lines vanish.
    Comment { line: usize, text: String, vanished: usize },
}

/// Checks the text that is to replace `old`. What `old` has too is no placeholder.
pub fn find_placeholder(old: &str, new: &str) -> Option<Placeholder> {
    let old_lines = std::cell::LazyCell::new(|| old.lines().map(str::trim).collect::<HashSet<_>>());
    let is_new = |line: &str| !old_lines.contains(line.trim());
    if echoes_numbers(new, is_new) {
        return Some(Placeholder::LineNumbers);
    }
    if let Some(index) = new.lines().position(|line| is_notice(line) && is_new(line)) {
        return Some(Placeholder::Notice { line: index + 1 });
    }
    let is_suspect = |line: &&str| is_placeholder_comment(line) && is_new(line);
    new.lines().find(is_suspect)?;

    // A diff pairs stray braces and blank lines, which can part the comment from the lines that it replaces.
    let is_substantial = |line: &str| line.contains(char::is_alphanumeric);
    let are_one = |a: &Block, b: &Block| !is_substantial(&old[a.old.end..b.old.start]);
    let kept: HashSet<_> = new.lines().map(str::trim).collect();
    changed_lines(old, new).chunk_by(are_one).find_map(|blocks| {
        let (first, last) = blocks.first().zip(blocks.last())?;
        let (index, comment) =
            new[first.new.start..last.new.end].lines().enumerate().find(|(_, line)| is_suspect(line))?;
        let gone: Vec<_> = old[first.old.start..last.old.end]
            .lines()
            .filter(|line| is_substantial(line) && !kept.contains(line.trim()))
            .collect();
        let only_rewords_a_comment = matches!(gone[..], [line] if comment_of(line).is_some());
        let line = count_breaks(&new[..first.new.start]) + index + 1;
        (!gone.is_empty() && !only_rewords_a_comment).then(|| Placeholder::Comment {
            line,
            text: comment.trim().into(),
            vanished: gone.len(),
        })
    })
}

/// Whether many lines are a rising number, a tab, and then something that the old text had by itself.
fn echoes_numbers(text: &str, is_new: impl Fn(&str) -> bool) -> bool {
    let (mut lines, mut numbered, mut echoed, mut previous) = (0, 0, 0, 0);
    for line in text.lines().filter(|line| !line.is_empty()) {
        lines += 1;
        let is_labelled = line.trim_start_matches(' ').starts_with(|first: char| first.is_ascii_digit())
            && line.contains('\t');
        if let Some((number, rest)) =
            is_labelled.then(|| split_line_number(line)).flatten().filter(|(number, _)| *number > previous)
        {
            previous = number;
            numbered += 1;
            echoed += usize::from(is_new(line) && !rest.trim().is_empty() && !is_new(rest));
        }
    }
    echoed >= 3 || echoed > 0 && 2 * numbered >= lines
}

fn is_notice(line: &str) -> bool {
    let Some(inside) = line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return false;
    };
    let is_about_form = || {
        ["line ends", "encoding ", "BOM", "final newline", "LF and CRLF", "invalid byte"]
            .iter()
            .any(|words| inside.contains(words))
    };
    inside.contains(". Next: offset=")
        || inside.starts_with("This part of ") && inside.contains(" is unchanged since you read it")
        || inside.starts_with("File has ") && is_about_form()
        || inside.starts_with("offset=") && inside.contains(" is past the end: ")
        || inside == "The file is empty."
}

fn comment_of(line: &str) -> Option<&str> {
    let line = line.trim();
    let body = COMMENT_MARKS.iter().find_map(|mark| line.strip_prefix(mark))?;
    Some(
        body.trim_matches(|character: char| {
            character.is_whitespace() || "/*-#;%>}])([\"".contains(character)
        }),
    )
}

fn is_placeholder_comment(line: &str) -> bool {
    let has_ellipsis =
        |text: &str| ["...", "…"].iter().any(|dots| text.starts_with(dots) || text.ends_with(dots));
    // In prose it needs no mark. Python's `...` and a spread such as `...rest,` are code.
    let bare = || Some(line.trim()).filter(|line| line.starts_with("... ") || line.starts_with("… "));
    let Some(body) = (line.len() <= 160).then(|| comment_of(line).or_else(bare)).flatten() else {
        return false;
    };
    let is_bracketed = line.trim_start().starts_with(['[', '(']) && !line.trim_start().starts_with("(*");
    if is_bracketed && !body.contains(' ') || !body.chars().all(|character| !"=;{}".contains(character)) {
        return false;
    }
    let body = body.to_lowercase();
    let words: Vec<_> =
        body.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    if has_ellipsis(&body) && (words.is_empty() || words.iter().any(|word| is_in(AFTER_ELLIPSIS, word))) {
        return true;
    }
    let telling: Vec<_> = words.iter().filter(|word| !is_in(FILLERS, word)).collect();
    let is_formula = telling.first().is_some_and(|first| {
        is_in(OPENINGS, first) && (**first != "other" || telling.contains(&&"unchanged"))
    }) && telling.iter().any(|word| is_in(NOUNS, word))
        && telling.iter().all(|word| is_in(OPENINGS, word) || is_in(NOUNS, word));
    is_formula || words.len() <= 10 && PHRASES.iter().any(|phrase| body.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_that_stand_for_code_are_told_from_those_that_describe_it() {
        for line in [
            "  // ... rest of the code ...",
            "# … existing imports",
            "/* ... */",
            "<!-- rest of the file unchanged -->",
            "{/* ... other props ... */}",
            "# (the remaining methods stay the same)",
            "// Existing code goes here",
            "-- omitted for brevity",
            "[... previous content ...]",
            "... (rest of the chapter)",
        ] {
            assert!(is_placeholder_comment(line), "{line}");
        }
        for line in [
            "    ...",
            "  ...rest,",
            "[...rest]",
            "(first, ...rest) => {",
            "# The rest of the code assumes UTF-8.",
            "// Loading...",
            "# Other methods",
            "print('... rest of the code ...')",
            "// Keep the lock until the rename is done.",
        ] {
            assert!(!is_placeholder_comment(line), "{line}");
        }
    }

    #[test]
    fn a_comment_counts_only_if_it_is_new_and_lines_vanish_there() {
        let old = "fn a() {\n    one();\n}\n\nfn b() {\n    two();\n}\n";
        let lazy = "fn a() {\n    one();\n}\n\n// ... rest unchanged\n";
        assert_eq!(
            find_placeholder(old, lazy),
            Some(Placeholder::Comment { line: 5, text: "// ... rest unchanged".into(), vanished: 2 })
        );
        assert_eq!(find_placeholder(old, &format!("{old}// ... more to come\n")), None);
        assert_eq!(find_placeholder(&format!("{old}// ... rest unchanged\n"), lazy), None);
    }

    #[test]
    fn line_numbers_are_told_from_a_table() {
        assert_eq!(find_placeholder("a\nb\n", "1\ta\n2\tB\n"), Some(Placeholder::LineNumbers));
        assert_eq!(find_placeholder("1\ta\n2\tb\n", "1\t1\ta\n2\t2\tb\n"), Some(Placeholder::LineNumbers));
        assert_eq!(find_placeholder("1\ta\n2\tb\n", "1\ta\n2\tB\n3\tc\n"), None);
        assert_eq!(find_placeholder("x\n", "1\ta\n2\tb\n"), None);
    }
}
