//! Detecting patterns in `deny` and `ask` rules that cannot match what their author meant.

use super::glob_syntax::unescaped_chars;

/// Why a pattern is refused.
#[derive(Debug)]
pub(crate) struct Mistake {
    /// The cause and the right form, without any of the pattern's own text.
    pub(crate) advice: &'static str,
    /// The corrected pattern, where that is certain.
    pub(crate) correction: Option<String>,
}

const QUOTES: [char; 7] = ['\'', '"', '`', '‘', '’', '“', '”'];
const LONGEST_PATTERN: usize = 4096;

impl Mistake {
    pub(crate) fn new(advice: &'static str) -> Self {
        Self { advice, correction: None }
    }

    fn corrected(advice: &'static str, correction: String) -> Self {
        Self { advice, correction: Some(correction) }
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.advice)?;
        match &self.correction {
            Some(correction) => write!(f, ", as in {correction}"),
            None => Ok(()),
        }
    }
}

/// Checks a pattern that has been trimmed and has no comment.
pub(super) fn check(pattern: &str) -> Result<(), Mistake> {
    if pattern.len() > LONGEST_PATTERN {
        return Err(Mistake::new("it is longer than any path; write one pattern on each line"));
    }
    if pattern.contains(['\u{FFFD}', '\0']) {
        return Err(Mistake::new("it is not valid UTF-8; save the file as UTF-8"));
    }
    // U+0A0D is unassigned. It appears when a one-byte CRLF is appended to a UTF-16 file.
    if pattern.contains('\u{0A0D}') {
        return Err(Mistake::new(
            "it is not in the file's encoding; save the file as UTF-8, and type it again",
        ));
    }
    check_wrapping(pattern)?;
    check_variables(pattern)?;
    check_characters(pattern)?;
    check_names(pattern)
}

/// Finds a pattern that is written in the syntax of something else.
fn check_wrapping(pattern: &str) -> Result<(), Mistake> {
    if pattern.starts_with(QUOTES) {
        let unquoted = pattern.trim_end_matches(',').trim_matches(QUOTES);
        return Err(Mistake::corrected(
            "quotes are taken as part of the name; leave them out",
            unquoted.into(),
        ));
    }
    if let Some((tool, rest)) = pattern.split_once('(')
        && matches!(tool.trim_start_matches("File"), "Read" | "Edit" | "Write")
        && let Some(inner) = rest.strip_suffix(')')
    {
        return Err(Mistake::corrected("it is a whole rule; write only the pattern", inner.into()));
    }
    let begins_a_rule = |rest: &str| {
        let rest = rest.trim_start().trim_start_matches("File");
        ["Read(", "Edit(", "Write("].iter().any(|tool| rest.starts_with(tool))
    };
    if pattern.split(')').skip(1).any(begins_a_rule) {
        return Err(Mistake::new("it is several rules; put each in quotes of its own"));
    }
    if let Some(path) = pattern.strip_prefix("file://") {
        return Err(Mistake::corrected("it is a URL; write the path", format!("/{path}")));
    }
    if pattern.starts_with('^') || pattern.ends_with('$') && pattern.contains("\\.") {
        return Err(Mistake::new("it is a regular expression; write a gitignore pattern, such as *.pem"));
    }
    Ok(())
}

fn check_variables(pattern: &str) -> Result<(), Mistake> {
    const ADVICE: &str = "variables are not expanded; write the path out, with ~/ for the home directory";
    let is_name = |name: &str| {
        name.len() > 1
            && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    };
    let (first, rest) = pattern.split_once(['/', '\\']).unwrap_or((pattern, ""));
    let homes = ["$home", "${home}", "%userprofile%", "%homepath%", "$env:userprofile", "$env:home"];
    if homes.iter().any(|home| first.eq_ignore_ascii_case(home)) {
        return Err(Mistake::corrected(ADVICE, format!("~/{}", rest.replace('\\', "/"))));
    }
    // Names such as `$RECYCLE.BIN`, `$id.tsx` and `Outer$Inner.class` are real, so `$` alone is not enough.
    let has_unix_variable =
        unescaped_chars(pattern).filter(|&(_, character)| character == '$').any(|(at, _)| {
            let after = pattern[at + 1..].split(['/', '\\']).next().unwrap_or_default();
            let word = after.split(['.', '-']).next().unwrap_or_default();
            after.starts_with(['{', '('])
                || after.starts_with("env:")
                || is_name(after)
                || matches!(word, "HOME" | "USER" | "PWD")
        });
    let has_windows_variable = pattern.split(['/', '\\']).any(|name| {
        let inner = name.strip_prefix('%').and_then(|name| name.strip_suffix('%'));
        inner.is_some_and(|inner| is_name(&inner.to_ascii_uppercase()))
    });
    let is_user =
        |name: &str| name.starts_with(char::is_alphabetic) && name.chars().all(char::is_alphanumeric);
    if has_unix_variable || has_windows_variable {
        Err(Mistake::new(ADVICE))
    } else if !rest.is_empty() && first.strip_prefix('~').is_some_and(is_user) {
        Err(Mistake::new("only ~/ is expanded; write another user's home directory out, beginning with //"))
    } else {
        Ok(())
    }
}

fn check_characters(pattern: &str) -> Result<(), Mistake> {
    const LIST: &str =
        "it is a list; give each pattern its own rule or line, or write [,] for a comma in a name";
    let mut open_braces = 0_usize;
    for (at, character) in unescaped_chars(pattern) {
        let after = &pattern[at + character.len_utf8()..];
        match character {
            '{' => open_braces += 1,
            '}' => open_braces = open_braces.saturating_sub(1),
            '[' => {
                return Err(Mistake::new(
                    "a [ is not closed; close it, or write [[] for a bracket in a name",
                ));
            }
            // `*,v` and `*,cover` are the endings of real files.
            ',' if at == 1 && pattern.starts_with('*') && after.starts_with(char::is_alphabetic) => {}
            ',' if open_braces == 0 => return Err(Mistake::new(LIST)),
            ';' | '|' => {
                return Err(Mistake::new(
                    "it is a list; give each pattern its own rule or line, or write alternatives as {a,b}",
                ));
            }
            '\\' if separates_names(after) => {
                let correction = pattern.replace("\\\\", "/").replace('\\', "/");
                return Err(Mistake::corrected("a backslash does not separate names; use /", correction));
            }
            // In a TOML string, "keys\new" holds a line break.
            _ if character.is_control() => {
                return Err(Mistake::new(
                    "it holds a control character; separate names with /, not a backslash",
                ));
            }
            _ => {}
        }
    }
    if open_braces > 0 {
        return Err(Mistake::new("a { is not closed; close it, or write [{] for a brace in a name"));
    }
    Ok(())
}

/// Whether a backslash before this text must be a path separator, since the next character needs no escape.
fn separates_names(after: &str) -> bool {
    match after.chars().next() {
        None | Some('\\') => true,
        Some(next) => next.is_alphanumeric() || cfg!(windows) && matches!(next, '*' | '?'),
    }
}

fn check_names(pattern: &str) -> Result<(), Mistake> {
    if pattern.split('/').any(|name| name == "..") {
        return Err(Mistake::new(
            "no path has .. in it; write the path from the root, or the whole path beginning with //",
        ));
    }
    if pattern.split('/').all(|name| matches!(name, "" | ".")) {
        return Err(Mistake::corrected("it names no file; use a wildcard for all of them", "**".into()));
    }
    Ok(())
}
