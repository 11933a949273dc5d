//! Recognizing the first line of a definition without a grammar.
//!
//! `code` is always masked code from the start of a line's content, so it has no comments and its strings are all `"`.

use super::Kind::{self, Function, Namespace, Type, Variable};
use crate::Language;
use crate::lines::line_end;

/// The words that may stand before a definition's keyword, in any of the languages.
const MODIFIERS: [&str; 18] = [
    "abstract",
    "async",
    "const",
    "declare",
    "default",
    "export",
    "extern",
    "final",
    "inline",
    "private",
    "protected",
    "pub",
    "public",
    "sealed",
    "static",
    "strictfp",
    "typedef",
    "unsafe",
];
/// These words start statements that have the shape of a function's header.
const STATEMENT_KEYWORDS: [&str; 16] = [
    "case",
    "do",
    "else",
    "for",
    "if",
    "new",
    "noexcept",
    "requires",
    "return",
    "sizeof",
    "static_assert",
    "switch",
    "throw",
    "try",
    "using",
    "while",
];

/// The name and kind of the definition that starts `code`, if one does.
///
/// `text` is the same part of the file without masking, and `outer` is the kind of the definition around it.
pub(super) fn parse(
    language: Language,
    code: &str,
    text: &str,
    outer: Option<Kind>,
) -> Option<(String, Kind)> {
    let line = &code[..line_end(code, 0)];
    let is_global = matches!(outer, None | Some(Namespace));
    if let Some((keyword, kind, rest)) = split_keyword(language, line) {
        let rest_of_code = &code[line.len() - rest.len()..];
        if let Some(found) = after_keyword(language, keyword, kind, rest_of_code) {
            return Some(found);
        }
    }
    match language {
        Language::Python if is_global => {
            let name = identifier(line)?;
            let rest = line[name.len()..].trim_start();
            let is_assignment = rest.starts_with('=') && !rest.starts_with("==")
                || rest.starts_with(':') && rest.contains('=');
            is_assignment.then(|| (name.into(), Variable))
        }
        Language::Shell => {
            let (name, rest) = line.split_once(['(', '='])?;
            let is_name = !name.is_empty() && !name.trim_end().contains([' ', '"', '$']);
            if line[name.len()..].starts_with('=') {
                (is_name && is_global && is_upper_case(name)).then(|| (name.into(), Variable))
            } else {
                (is_name && rest.trim_start().starts_with(')')).then(|| (name.trim_end().into(), Function))
            }
        }
        _ if language.is_javascript_family() => javascript_function(line, text).or_else(|| {
            if matches!(outer, Some(Type | Variable)) {
                c_style_function(language, code, outer)
            } else {
                None
            }
        }),
        Language::C | Language::Cpp | Language::Java if is_global || outer == Some(Type) => {
            c_style_function(language, code, outer)
        }
        _ => None,
    }
}

/// Whether the line starts with a keyword such as `def` or `pub fn`.
pub(crate) fn starts_with_keyword(language: Language, line: &str) -> bool {
    match split_keyword(language, line) {
        Some((_, kind, rest)) => kind != Variable && rest.trim_end().ends_with([':', '{', '(']),
        None => language == Language::Shell && line.ends_with("() {"),
    }
}

/// A name as outlines have it: with dots for `::`, and without generic arguments.
pub(super) fn dotted(written: &str) -> String {
    let (path, operator) = written.split_at(written.find("operator").unwrap_or(written.len()));
    let mut name = String::new();
    let mut depth = 0_usize;
    for character in path.chars() {
        match character {
            '<' | '[' => depth += 1,
            '>' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && !character.is_whitespace() => name.push(character),
            _ => {}
        }
    }
    name.replace("::", ".").trim_start_matches('.').to_owned() + operator.trim_end()
}

/// The name of the type in a Rust `impl` or a Go receiver: `Shop` for `&'a mut store::Shop<T>` or `s *Shop[T]`.
pub(super) fn type_name(written: &str) -> String {
    let plain = &written[..written.find(['<', '[', '+']).unwrap_or(written.len())];
    let last_word = plain.rsplit(|character| !is_name_character(character)).find(|word| !word.is_empty());
    last_word.unwrap_or(written).into()
}

/// The name that a JavaScript assignment defines: `Shop.open` for `Shop.prototype.open`, and `open` for `exports.open`.
pub(super) fn assigned_name(target: &str) -> String {
    let name = ["module.exports.", "exports.", "this."].iter().find_map(|prefix| target.strip_prefix(prefix));
    name.unwrap_or(target).replace(".prototype", "")
}

/// The name of a function that a macro defines: `Suite.Name` for `TEST(Suite, Name)`.
pub(super) fn macro_call_name(arguments: &str) -> String {
    let words = arguments.split(|character| !is_name_character(character)).filter(|word| !word.is_empty());
    Vec::from_iter(words.take(2)).join(".")
}

pub(super) fn is_upper_case(name: &str) -> bool {
    name.len() > 1
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

fn kind_of_keyword(language: Language, word: &str) -> Option<Kind> {
    Some(match (language, word) {
        (Language::Python, "def") | (Language::Rust, "fn" | "macro_rules") => Function,
        (Language::Go, "func") | (Language::Shell, "function") => Function,
        (Language::Python, "class") | (Language::Go, "type") => Type,
        (Language::Rust, "struct" | "enum" | "union" | "trait" | "type" | "impl") => Type,
        (Language::Java, "class" | "interface" | "enum" | "record") => Type,
        (Language::C | Language::Cpp, "struct" | "union" | "enum" | "class") => Type,
        (Language::Rust, "mod") | (Language::Cpp, "namespace") => Namespace,
        (Language::Rust, "const" | "static") | (Language::Go, "const" | "var") => Variable,
        _ if !language.is_javascript_family() => return None,
        (_, "function") => Function,
        (_, "class" | "interface" | "enum" | "type") => Type,
        (_, "namespace" | "module") => Namespace,
        (_, "const" | "let" | "var") => Variable,
        _ => return None,
    })
}

/// Skips modifiers, and returns the keyword, its kind and the rest of the line.
fn split_keyword(language: Language, mut line: &str) -> Option<(&str, Kind, &str)> {
    loop {
        let word = identifier(line)?;
        let rest = line[word.len()..].trim_start();
        let starts_header =
            |next: &str| kind_of_keyword(language, next).is_some() || MODIFIERS.contains(&next);
        match kind_of_keyword(language, word) {
            // `const` is a modifier in `const fn` and `const enum`.
            Some(Variable) if identifier(rest).is_some_and(starts_header) => {}
            Some(kind) => return Some((word, kind, rest)),
            None if !MODIFIERS.contains(&word) => return None,
            None => {}
        }
        line = match word {
            "pub" if rest.starts_with('(') => rest.split_once(')')?.1.trim_start(),
            _ => rest.trim_start_matches(['"', ' ', '@']),
        };
    }
}

/// The definition that a keyword introduces. `rest` is the code after the keyword.
fn after_keyword(language: Language, keyword: &str, kind: Kind, rest: &str) -> Option<(String, Kind)> {
    let line = &rest[..line_end(rest, 0)];
    match (language, keyword) {
        (Language::Rust, "impl") => {
            let header = &rest[..rest.find(['{', ';']).unwrap_or(line.len())];
            let header = if header.contains("fn ") { line } else { header };
            let header = after_brackets(header, '<', '>').unwrap_or(header).replace('\n', " ");
            let header = header.split(" where ").next()?;
            Some((type_name(header.rsplit(" for ").next()?), Type))
        }
        (Language::Rust, "mod") if line.trim_end().ends_with(';') => None,
        (Language::Go, "func") if line.starts_with('(') => {
            let (receiver, method) = line.split_once(')')?;
            let name = identifier(method.trim_start())?;
            method.trim_start()[name.len()..]
                .starts_with('(')
                .then(|| (format!("{}.{name}", type_name(receiver)), Function))
        }
        (Language::C | Language::Cpp, _) => {
            // Macros may stand before the name, as in `class API Shop final : Base {`.
            let header =
                &rest[..rest.find(['{', ';', '(', '=', '*']).filter(|&at| rest[at..].starts_with('{'))?];
            let header = dotted(&header.replace(char::is_whitespace, ","));
            let mut names = header.split(':').next()?.split(',');
            let name = names.rfind(|word| !["", "final", "class", "struct"].contains(word))?;
            Some((name.into(), kind))
        }
        (Language::Shell, _) => Some((line.split(['(', ' ', '{']).next()?.into(), Function)),
        _ => {
            let line = line.trim_start_matches(['!', '*', ' ']);
            let line = line.strip_prefix("mut ").or_else(|| line.strip_prefix("r#")).unwrap_or(line);
            let name = identifier(line)?;
            if kind == Variable && language.is_javascript_family() {
                let value = line.split_once('=').map_or("", |(_, value)| value.trim_start());
                if value.starts_with("require(") {
                    return None;
                } else if starts_function(value) {
                    return Some((name.into(), Function));
                }
            }
            Some((name.into(), kind))
        }
    }
}

/// `Shop.prototype.open = function () {`, `open: () => {`, or a call such as `it("opens", () => {`.
fn javascript_function(line: &str, text: &str) -> Option<(String, Kind)> {
    let target_len =
        line.find(|character| !is_name_character(character) && character != '.').filter(|&len| len > 0)?;
    let (target, rest) = line.split_at(target_len);
    if let Some(arguments) = rest.strip_prefix('(').filter(|arguments| arguments.starts_with('"')) {
        let after_title = arguments.trim_start_matches('"');
        let title = text.get(target_len + 2..line.len() - after_title.len() - 1)?;
        return starts_function(after_title.strip_prefix(',')?.trim_start())
            .then(|| (title.into(), Function));
    }
    let value = rest.trim_start().strip_prefix(['=', ':'])?.trim_start();
    (starts_function(value) && !line.trim_end().ends_with(';')).then(|| (assigned_name(target), Function))
}

/// Whether a JavaScript expression is a function, as far as its first line shows.
fn starts_function(value: &str) -> bool {
    let value = value.strip_prefix("async").map_or(value, str::trim_start);
    match identifier(value) {
        Some("function") => true,
        Some(parameter) => value[parameter.len()..].trim_start().starts_with("=>"),
        None => match after_brackets(after_brackets(value, '<', '>').unwrap_or(value), '(', ')') {
            Some(rest) => rest.trim_start().starts_with(['=', ':']),
            None => value.starts_with("({") && value.trim_end().ends_with('{'),
        },
    }
}

/// A function that has no keyword: `int Shop::open(int door) const {`, or the prototype of one.
fn c_style_function(language: Language, code: &str, outer: Option<Kind>) -> Option<(String, Kind)> {
    let line = &code[..line_end(code, 0)];
    let paren = line.find("operator()").map_or_else(|| line.find('('), |at| Some(at + "operator()".len()))?;
    let (before, from_paren) = code.split_at(paren);
    let (path, operator) = before.split_at(before.find("operator").unwrap_or(before.len()));
    let is_statement = STATEMENT_KEYWORDS.contains(&identifier(path).unwrap_or_default())
        || path.starts_with([':', ',', '@', '.']);
    let is_property = language.is_javascript_family() && path.contains(':');
    if is_statement || is_property || path.contains(['=', '"', '{', '}', ')']) || from_paren.starts_with("(*")
    {
        return None;
    }
    let words = dotted(&path.replace([' ', '\t', '*', '&'], ","));
    let words = if operator.is_empty() { words.trim_end_matches(',') } else { &words };
    let (return_type, name) = words.rsplit_once(',').unwrap_or(("", words));
    let name = format!("{}{}", name.trim_end_matches('?'), operator.trim_end());
    identifier(name.trim_start_matches(['~', '#']))?;

    let Some(tail) = after_brackets(from_paren, '(', ')') else {
        return line.trim_end().ends_with('{').then_some((name, Function));
    };
    let (between, terminator) = tail.split_at(tail.find(['{', ';', '}'])?);
    if is_upper_case(&name) && return_type.is_empty() && language.is_c_family() {
        let arguments = &from_paren[..from_paren.len() - tail.len()];
        return (between.trim().is_empty() && terminator.starts_with('{'))
            .then(|| (macro_call_name(arguments), Function));
    }
    let is_prototype = terminator.starts_with(';')
        && (!return_type.is_empty() || outer == Some(Type) && language != Language::Java);
    let is_separate = between.contains("\n\n") || between.trim_start().starts_with([',', '.', ')']);
    (!is_separate && (terminator.starts_with('{') || is_prototype)).then_some((name, Function))
}

/// The code after the bracket that closes the one at its start.
pub(super) fn after_brackets(code: &str, opener: char, closer: char) -> Option<&str> {
    let mut depth = 1;
    for (at, bracket) in code.strip_prefix(opener)?.match_indices([opener, closer]) {
        if bracket.starts_with(opener) {
            depth += 1;
        } else if closer != '>' || !code[..=at].ends_with(['-', '=']) {
            depth -= 1;
        }
        if depth == 0 {
            return Some(&code[at + 2..]);
        }
    }
    None
}

/// The identifier at the start of `code`.
pub(super) fn identifier(code: &str) -> Option<&str> {
    let len = code.find(|character| !is_name_character(character)).unwrap_or(code.len());
    Some(&code[..len]).filter(|word| word.starts_with(|first: char| !first.is_numeric()))
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}
