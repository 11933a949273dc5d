//! Recognising a placeholder in any natural language by its shape: an ellipsis, or brackets around all of it.

const ELLIPSES: [&str; 9] = ["...", "…", "‥", "⋯", "⋮", ". . .", "。。。", "···", "・・・"];
const BRACKETS: [(char, char); 7] =
    [('(', ')'), ('[', ']'), ('<', '>'), ('（', '）'), ('【', '】'), ('［', '］'), ('〔', '〕')];

/// How comments open and close. Where one mark starts with another, the longer comes first.
const COMMENTS: [(&str, &str); 31] = [
    ("{{/*", "*/}}"),
    ("{{!--", "--}}"),
    ("{{!", "}}"),
    ("{/*", "*/}"),
    ("{#", "#}"),
    ("{-", "-}"),
    ("<!--", "-->"),
    ("<%--", "--%>"),
    ("<%#", "%>"),
    ("<#", "#>"),
    ("@*", "*@"),
    ("/*", "*/"),
    ("(*", "*)"),
    ("--[[", "]]"),
    ("\"\"\"", "\"\"\""),
    ("'''", "'''"),
    ("//", ""),
    ("--", ""),
    ("#", ""),
    (";", ""),
    ("%", ""),
    ("* ", ""),
    ("*> ", ""),
    (":: ", ""),
    (".. ", ""),
    ("! ", ""),
    ("' ", ""),
    ("\" ", ""),
    ("REM ", ""),
    ("Rem ", ""),
    ("rem ", ""),
];

/// What a line that may be a placeholder looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A comment that starts with an ellipsis, which ordinary comments hardly ever do.
    Elided,
    /// An ellipsis elsewhere, or brackets. Ordinary comments and some code have those too.
    Suggestive,
}

pub(crate) fn shape_of(line: &str) -> Option<Shape> {
    let line = line.trim();
    if let Some(body) = comment_body(line) {
        return if opens_with_ellipsis(body) {
            Some(Shape::Elided)
        } else {
            let is_bracketed = within_brackets(body.trim_end_matches(['.', ':', '。'])).is_some();
            (has_free_ellipsis(body) || is_bracketed).then_some(Shape::Suggestive)
        };
    }
    let after_code = [" # ", " // ", " /* ", " -- ", "<!--", "{/*"].iter().find_map(|mark| {
        let (code, comment) = line.split_at(line.find(mark)?);
        comment_body(comment.trim_start()).filter(|_| code.matches(['"', '\'']).count() % 2 == 0)
    });
    let is_suggestive = after_code.is_some_and(opens_with_ellipsis) || has_elided_body(line) || is_bare(line);
    is_suggestive.then_some(Shape::Suggestive)
}

/// The text of a line that is a comment, without its marks.
pub(crate) fn comment_body(line: &str) -> Option<&str> {
    let (body, close) = COMMENTS.iter().find_map(|(open, close)| Some((line.strip_prefix(open)?, close)))?;
    let body = if close.is_empty() { body } else { body.split(close).next()? };
    Some(body.trim_matches(|character: char| character.is_whitespace() || "/*-#;%!=~".contains(character)))
}

pub(super) fn has_ellipsis(text: &str) -> bool {
    ELLIPSES.iter().any(|dots| text.contains(dots))
}

fn opens_with_ellipsis(text: &str) -> bool {
    let text = text
        .trim_start_matches(|character| character == ' ' || BRACKETS.iter().any(|pair| pair.0 == character));
    ELLIPSES.iter().any(|dots| text.starts_with(dots))
}

/// Whether text has an ellipsis that is not part of a call, as in `run(...)`.
fn has_free_ellipsis(text: &str) -> bool {
    has_ellipsis(text) && !text.contains(['=', '`', '"']) && !text.contains("...)")
        || within_brackets(text).is_some_and(|inner| ELLIPSES.iter().any(|dots| inner.ends_with(dots)))
}

/// Whether a definition has an ellipsis for its body, as in `fn a() { ... }`.
fn has_elided_body(line: &str) -> bool {
    let before_brace = line.trim_end_matches([';', ',', ')']).strip_suffix('}').map(str::trim_end);
    let (text, opener) = before_brace.map_or((line, ':'), |text| (text, '{'));
    ELLIPSES.iter().any(|dots| text.strip_suffix(dots).is_some_and(|head| head.trim_end().ends_with(opener)))
}

/// Whether a line with no comment mark is an ellipsis, words after one, or a sentence in brackets.
fn is_bare(line: &str) -> bool {
    if !line.contains(char::is_alphanumeric) {
        return has_ellipsis(line);
    }
    let line = line.trim_matches(['*', '_', '"', ',']).trim_start_matches("- ");
    let inner = within_brackets(line);
    let text = inner.unwrap_or(line);
    let words = text.trim_matches(|character: char| character == ' ' || ".…⋯⋮。·・".contains(character));
    let words = within_brackets(words).unwrap_or(words);
    let is_prose = words.chars().all(|character| {
        !character.is_ascii()
            || character.is_ascii_alphanumeric()
            || matches!(character, ' ' | '\'' | '-' | ',' | '.')
    });
    let is_sentence = !words.is_ascii() || words.split(' ').count() >= 3 && !words.contains([',', '.']);
    // `...rest` is a spread.
    let is_spread =
        words.is_ascii() && !words.contains(' ') && text.starts_with("...") && text.ends_with(words);
    let ends_with_ellipsis = ELLIPSES.iter().any(|dots| text.ends_with(dots));
    is_prose
        && (opens_with_ellipsis(text) && !is_spread || inner.is_some() && (is_sentence || ends_with_ellipsis))
}

/// What lies between a pair of brackets that encloses all of the text.
fn within_brackets(text: &str) -> Option<&str> {
    BRACKETS.iter().find_map(|&(open, close)| {
        let inner = text.strip_prefix(open)?.strip_suffix(close)?;
        (!inner.contains(close)).then(|| inner.trim())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_have_their_shape_in_any_language() {
        for line in [
            "// (...no changes in these methods)",
            "# … 其余代码保持不变",
            "    // ……既存のコード",
            "<!-- ... le reste -->",
            "{# ... Rest wie gehabt #}",
            "' ... resto del código",
            "REM ... остальное",
            "-- [...]",
            ";; . . .",
        ] {
            assert_eq!(shape_of(line), Some(Shape::Elided), "{line}");
        }
        for line in [
            "// [métodos anteriores]",
            "/* (wie zuvor) */",
            "# （同上）",
            "// <autres méthodes>",
            "// diğer yöntemler...",
            "pass  # ... как раньше",
            "fn parse(text: &str) { ... }",
            "def parse(text): ...",
            "    ...",
            "\"...\": \"...\",",
            "...其余内容...",
            "[le reste du chapitre]",
            "*(… siehe oben)*",
        ] {
            assert_eq!(shape_of(line), Some(Shape::Suggestive), "{line}");
        }
        for line in [
            "...rest,",
            "[...items]",
            "...this.state,",
            "(first, second, third)",
            "[dependencies]",
            "[the manual](manual.md)",
            "// Calls run(...) twice.",
            "// (a) first, then (b)",
            "print(\"a # ... b\")",
            "Loading...",
            "<div class=\"a b c\">",
        ] {
            assert_eq!(shape_of(line), None, "{line}");
        }
    }
}
