//! Detecting placeholders in new text: a copy of `read`'s output, or a comment such as "the rest is unchanged".

use std::collections::HashSet;

use crate::loss::shape::{Shape, comment_body, shape_of};
use crate::loss::{MAX_FINDINGS, Region, is_substantial, resembles};
use crate::matching::mangling::split_line_number;
use crate::{Block, LostLines, changed_lines};

const COMMENT_MARKS: [&str; 14] =
    ["{/*", "<!--", "/*", "//", "--", "(*", "{-", "\"\"\"", "#", ";", "%", "[", "(", "* "];

/// With an ellipsis, any of these words makes a comment a placeholder.
const AFTER_ELLIPSIS: &str = "above before below continues elided etc existing keep more omitted original other previous \
    remain remainder remaining remains rest same skipped snip truncated unchanged unmodified";
/// Without an ellipsis, any of these phrases makes a comment a placeholder.
const PHRASES: [&str; 9] = [
    "remains the same",
    "remain the same",
    "stays the same",
    "stay the same",
    "remains unchanged",
    "remain unchanged",
    "as before",
    "for brevity",
    "no changes",
];
/// Any of these words makes a comment of a few words a placeholder.
const ALONE: &str = "omitted snip truncated unchanged";
/// A comment is also a placeholder if it starts with one of these, has one of [`NOUNS`], and has little else.
const OPENINGS: &str = "existing keep original other previous remainder remaining rest same unchanged";
const NOUNS: &str = "class classes code component config content contents document file function functions implementation \
    imports lines logic method methods module script settings styles tests unchanged";
const FILLERS: &str = "all and are as follows goes here identical is of omitted the this your";

/// Words for "unchanged", "omitted" and "the rest" in other languages, for comments that have no telling shape.
const OTHER_LANGUAGES: &str = "不变|不變|省略|其余|其餘|変更なし|既存のコード|생략|변경 없음|기존 코드|unverändert|inchangé|\
    sin cambios|resto del código|inalterad|restante do código|invariat|ongewijzigd|bez zmian|без изменений|остальной код";
/// A longer line, in bytes, is no placeholder.
const MAX_LINE_LEN: usize = 240;

/// Text that cannot be what its author wants in the file. `line` counts from 1, in the new text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields say what they are")]
pub enum Placeholder {
    /// The lines begin with the numbers that `read` puts there.
    LineNumbers,
    /// A line is one of `read`'s notices, or its stub.
    Notice { line: usize },
    /// A new comment stands where lines vanish.
    Comment { line: usize, text: String, vanished: LostLines },
}

/// A line that may be a placeholder, by its words or by its shape.
#[derive(Clone, Copy)]
struct Suspect {
    by_words: Option<Certainty>,
    shape: Option<Shape>,
}

/// Checks the text that is to replace the old. What the old text has too is no placeholder.
pub(crate) fn find_placeholders(region: Region<'_>) -> Vec<Placeholder> {
    let Region { old, new, .. } = region;
    let old_lines = std::cell::LazyCell::new(|| old.lines().map(str::trim).collect::<HashSet<_>>());
    let is_new = |line: &str| !old_lines.contains(line.trim());
    if echoes_numbers(new, is_new) {
        return vec![Placeholder::LineNumbers];
    }
    let notice = new.lines().position(|line| is_notice(line) && is_new(line));
    let mut found =
        Vec::from_iter(notice.map(|index| Placeholder::Notice { line: region.new_start + index }));

    // A comment is a placeholder only where lines vanish.
    if !is_substantial(old) {
        return found;
    }
    let suspects = |text: &str| text.lines().filter_map(Suspect::of).count();
    let count = suspects(new);
    if count == 0 {
        return found;
    }
    let has_more = count > suspects(old);
    let suspect = |line: &str| Suspect::of(line).filter(|_| (has_more || is_new(line)) && !is_notice(line));
    if !new.lines().any(|line| suspect(line).is_some()) {
        return found;
    }
    // A diff pairs stray braces and blank lines, which can part the comment from the lines that it replaces.
    let are_one = |a: &Block, b: &Block| !is_substantial(&old[a.old.end..b.old.start]);
    let kept: HashSet<_> = new.lines().map(str::trim).collect();
    let blocks = changed_lines(old, new);
    let comments = blocks.chunk_by(are_one).filter_map(|blocks| {
        let (first, last) = blocks.first().zip(blocks.last())?;
        let removed = first.old.start..last.old.end;
        let gone =
            old[removed.clone()].lines().filter(|line| is_substantial(line) && !kept.contains(line.trim()));
        let added = Vec::from_iter(new[first.new.start..last.new.end].lines());
        let exchange = Exchange::new(gone.clone(), &added);
        // The line below a placeholder is often the changed form of one of the last lines that go.
        let last_gone = Vec::from_iter(gone.rev().take(3));
        let is_new_code = |line: &&str| {
            is_substantial(line) && !last_gone.iter().any(|old| resembles(old.trim(), line.trim()))
        };
        let index = (0..added.len()).find(|&at| {
            suspect(added[at]).is_some_and(|suspect| {
                suspect.stands_in(exchange, added.get(at + 1).is_some_and(is_new_code))
            })
        })?;
        Some(Placeholder::Comment {
            line: region.new_line(first.new.start) + index,
            text: added[index].trim().into(),
            vanished: region.lost_lines(removed)?,
        })
    });
    found.extend(comments.take(MAX_FINDINGS));
    found
}

/// How many lines with a letter or digit are removed and added at one place.
#[derive(Clone, Copy)]
struct Exchange {
    gone: usize,
    /// Those of them that are not comments.
    gone_code: usize,
    added: usize,
    /// Those of them that are not just a possible placeholder.
    added_other: usize,
}

impl Exchange {
    fn new<'a>(gone: impl Iterator<Item = &'a str> + Clone, added: &[&str]) -> Self {
        let is_comment = |line: &str| comment_body(line.trim()).is_some();
        let added = added.iter().filter(|line| is_substantial(line));
        // A line such as `def f(): ...` has code of its own.
        let is_only_suspect = |line: &str| {
            Suspect::of(line).is_some()
                && (is_comment(line) || !line.trim().starts_with(char::is_alphanumeric))
        };
        Self {
            gone: gone.clone().count(),
            gone_code: gone.filter(|line| !is_comment(line)).count(),
            added: added.clone().count(),
            added_other: added.filter(|line| !is_only_suspect(line)).count(),
        }
    }
}

impl Suspect {
    fn of(line: &str) -> Option<Self> {
        let line = line.trim();
        if line.len() > MAX_LINE_LEN || is_plain_code(line) {
            return None;
        }
        let suspect = Self { by_words: by_words(line), shape: shape_of(line) };
        (suspect.by_words.is_some() || suspect.shape.is_some()).then_some(suspect)
    }

    /// Whether it is a placeholder for the removed lines. An ordinary comment `introduces_code`: a new line directly
    /// below it.
    fn stands_in(self, exchange: Exchange, introduces_code: bool) -> bool {
        let Exchange { gone, gone_code, added, added_other } = exchange;
        let by_words = match self.by_words {
            // Unless it only rewords a comment.
            Some(Certainty::Sure) => gone_code > 0 || gone > 1,
            Some(Certainty::Likely) => gone > added,
            None => false,
        };
        let by_shape = match self.shape {
            Some(Shape::Elided) => gone >= added_other + 2 || gone_code >= 2 && !introduces_code,
            Some(Shape::Suggestive) if introduces_code => false,
            // A short comment may be reworded, but a long one does not shrink to a few words in brackets.
            Some(Shape::Suggestive) => gone_code >= added_other + 2 || added_other == 0 && gone >= 5,
            None => false,
        };
        by_words || by_shape
    }
}

/// A quick test that spares most lines the slow ones: it starts as code does, and has no comment mark and no ellipsis.
fn is_plain_code(line: &str) -> bool {
    let bytes = line.as_bytes();
    let is_mark = |pair: &[u8]| matches!(pair, b"//" | b"/*" | b"--" | b"# " | b".." | b". ");
    line.is_ascii()
        && bytes.first().is_none_or(|first| first.is_ascii_alphanumeric() || *first == b'}')
        && !bytes.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b"rem "))
        && !bytes.windows(2).any(is_mark)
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
        || inside.contains(". Next: view_range=")
        || inside.starts_with("This part of ") && inside.contains(" is unchanged since you read it")
        || inside.starts_with("File has ") && is_about_form()
        || ["offset=", "column=", "view_range="].iter().any(|name| inside.starts_with(name))
            && inside.contains(" is past the end: ")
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Certainty {
    /// An ordinary comment could say the same, so it counts only if fewer lines are added than removed.
    Likely,
    Sure,
}

/// What a line's English words say about it, if it is a comment or ends in one.
fn by_words(line: &str) -> Option<Certainty> {
    // In prose it needs no mark. Python's `...` and a spread such as `...rest,` are code.
    let bare = || Some(line).filter(|line| line.starts_with("... ") || line.starts_with("… "));
    let after_code = || {
        let at = [" # ", " // ", " /* "].iter().find_map(|mark| line.find(mark))?;
        comment_of(line[at..].split("*/").next()?)
            .filter(|body| body.contains(char::is_alphabetic) && !line[..at].contains(['"', '\'']))
    };
    let body = comment_of(line).or_else(bare).or_else(after_code)?;
    let is_bracketed = line.starts_with(['[', '(']) && !line.starts_with("(*");
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    if is_bracketed && !body.contains(' ') && !is_in(ALONE, body) || body.contains(['=', ';', '{', '}']) {
        return None;
    }
    let body = body.to_lowercase();
    let words: Vec<_> =
        body.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let (opens_with_dots, ends_with_dots) =
        (body.starts_with("...") || body.starts_with('…'), body.ends_with("...") || body.ends_with('…'));
    let has_keyword = words.iter().any(|word| is_in(AFTER_ELLIPSIS, word));

    let telling: Vec<_> = words.iter().copied().filter(|word| !is_in(FILLERS, word)).collect();
    let opens_formula =
        matches!(telling[..], [first, second, ..] if is_in(OPENINGS, first) && is_in(NOUNS, second));
    let is_formula = opens_formula && telling.iter().all(|word| is_in(OPENINGS, word) || is_in(NOUNS, word));
    let has_phrase = words.len() <= 10 && PHRASES.iter().any(|phrase| body.contains(phrase));
    let speaks_of_the_rest = words.iter().any(|word| is_in("brevity remaining rest unchanged", word));
    if opens_with_dots && (words.is_empty() || has_keyword)
        || (is_formula || has_phrase || ends_with_dots) && speaks_of_the_rest
        || is_formula && ends_with_dots
    {
        return Some(Certainty::Sure);
    }
    (is_formula
        || has_phrase
        || words.len() <= 4 && words.iter().any(|word| is_in(ALONE, word))
        || !is_bracketed
            && words.len() <= 8
            && OTHER_LANGUAGES.split('|').any(|phrase| body.contains(phrase))
        || ends_with_dots && has_keyword
        || opens_formula && telling[0] == "existing" && words.len() <= 5)
        .then_some(Certainty::Likely)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_placeholder(old: &str, new: &str) -> Option<Placeholder> {
        find_placeholders(Region { old, new, old_start: 1, new_start: 1 }).pop()
    }

    #[test]
    fn comments_that_stand_for_code_are_told_from_those_that_describe_it() {
        for line in [
            "  // ... rest of the code ...",
            "# … existing imports",
            "/* ... */",
            "function a() { /* ... existing code ... */ }",
            "pass  # ... existing code ...",
            " * ... rest of the code ...",
            "# Rest of the file is identical",
            "# existing code for two()",
            "<!-- rest of the file unchanged -->",
            "{/* ... other props ... */}",
            "# (the remaining methods stay the same)",
            "// Existing code goes here",
            "-- omitted for brevity",
            "[... previous content ...]",
            "... (rest of the chapter)",
        ] {
            assert!(by_words(line.trim()).is_some(), "{line}");
        }
        for line in [
            "    ...",
            "  ...rest,",
            "[...rest]",
            "(first, ...rest) => {",
            "# The rest of the code assumes UTF-8.",
            "// Loading...",
            "print('... rest of the code ...')",
            "// Keep the lock until the rename is done.",
        ] {
            assert!(by_words(line.trim()).is_none(), "{line}");
        }
    }

    #[test]
    fn a_comment_counts_only_if_it_is_new_and_lines_vanish_there() {
        let old = "fn a() {\n    one();\n}\n\nfn b() {\n    two();\n}\n";
        let lazy = "fn a() {\n    one();\n}\n\n// ... rest unchanged\n";
        assert_eq!(
            find_placeholder(old, lazy),
            Some(Placeholder::Comment {
                line: 5,
                text: "// ... rest unchanged".into(),
                vanished: LostLines::of("fn b() {\n    two();\n}", 5).unwrap()
            })
        );
        assert_eq!(
            find_placeholder(old, &old.replace("two();", "// Length stays the same\n    three();")),
            None
        );
        assert!(find_placeholder(old, "fn a() {\n    one();\n}\n// Other methods\n").is_some());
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
