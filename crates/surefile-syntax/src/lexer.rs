//! Finding comments and strings without a grammar, in text that may be broken.

use std::ops::Range;

use crate::Language;
use crate::lines::{continued_line_end, end_of_string, indentation_before, line_end};
use crate::outline::starts_with_keyword;

/// A file's code, with everything overwritten that could be mistaken for code.
pub(crate) struct Masked {
    /// It has the same length as the text. Comments and preprocessor directives are spaces. Every byte of a string is
    /// a `"`, so a string of several lines becomes part of one line.
    pub(crate) code: String,
    /// The ranges of the preprocessor directives, in C and C++.
    pub(crate) directives: Vec<Range<usize>>,
}

pub(crate) fn mask(language: Language, text: &str) -> Masked {
    let mut lexer = Lexer::new(language, text);
    let mut tokens = Vec::from_iter(&mut lexer);
    if lexer.found_unclosed_string {
        // One missing quote swaps the strings and the code in all the rest of the file.
        tokens = Lexer { distrusts_long_strings: true, ..Lexer::new(language, text) }.collect();
    }
    let directives =
        tokens.iter().filter(|(token, _)| *token == Token::Directive).map(|(_, range)| range.clone());
    Masked { directives: directives.collect(), code: overwrite(text, tokens) }
}

/// The text with spaces in place of its comments.
pub(crate) fn without_comments(language: Language, text: &str) -> String {
    overwrite(text, Lexer::new(language, text).filter(|(token, _)| *token == Token::Comment))
}

fn overwrite(text: &str, tokens: impl IntoIterator<Item = (Token, Range<usize>)>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for (token, range) in tokens {
        match token {
            Token::String => bytes[range].fill(b'"'),
            _ => bytes[range].iter_mut().for_each(|byte| *byte = if *byte == b'\n' { b'\n' } else { b' ' }),
        }
    }
    String::from_utf8(bytes).expect("tokens start and end at ASCII characters")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Token {
    Comment,
    Directive,
    String,
}

/// An iterator over the comments, directives and strings of a text.
pub(crate) struct Lexer<'a> {
    language: Language,
    text: &'a str,
    at: usize,
    /// Whether a string of several lines is taken to be unclosed if one of them looks like a definition.
    distrusts_long_strings: bool,
    found_unclosed_string: bool,
    /// The closing delimiters that do not occur in the rest of the text. Searching for them again would be quadratic.
    absent_closers: Vec<String>,
}

impl Iterator for Lexer<'_> {
    type Item = (Token, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let mut rest = self.text.as_bytes()[self.at..].iter();
            let start = self.at + rest.position(|&byte| may_start_token(byte))?;
            self.at = start + 1;
            if let Some((token, end)) = self.token_at(start) {
                self.at = end;
                return Some((token, start..end));
            }
        }
    }
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(language: Language, text: &'a str) -> Self {
        Self {
            language,
            text,
            at: 0,
            distrusts_long_strings: false,
            found_unclosed_string: false,
            absent_closers: Vec::new(),
        }
    }

    /// Whether a string or comment so far has lacked its end, and was taken to end with its line.
    pub(crate) fn found_unclosed(&self) -> bool {
        !self.absent_closers.is_empty()
    }

    /// The token that starts at `start`, and its end.
    pub(crate) fn token_at(&mut self, start: usize) -> Option<(Token, usize)> {
        let (language, text) = (self.language, self.text);
        let before = &text[..start];
        let end = match (&text.as_bytes()[start..], language) {
            ([b'#', ..], Language::Shell) if before.ends_with(|last: char| !last.is_whitespace()) => {
                return None;
            }
            ([b'#', ..], _) if language.has_hash_comments() => {
                return Some((Token::Comment, line_end(text, start)));
            }
            ([b'#', ..], Language::C | Language::Cpp) => {
                indentation_before(text, start)?;
                return Some((Token::Directive, end_of_directive(text, start)));
            }
            ([b'/', ..], _) if language.has_hash_comments() => return None,
            ([b'/', b'/', ..], _) => return Some((Token::Comment, line_end(text, start))),
            ([b'/', b'*', ..], _) => {
                let end = self.find_closer(start + 2, "*/", false).unwrap_or_else(|| line_end(text, start));
                return Some((Token::Comment, end));
            }
            ([b'/', ..], _) if language.is_javascript_family() => end_of_regex(text, start)?,
            ([b'<', b'<', ..], Language::Shell) => self.end_of_here_document(start)?,
            ([b'`', ..], Language::Go) => self.end_of_long_string(start + 1, "`", false),
            ([b'`', ..], _) if language.is_javascript_family() => {
                self.end_of_long_string(start + 1, "`", true)
            }
            (
                [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..],
                Language::Python | Language::Java | Language::Toml,
            ) => self.end_of_long_string(start + 3, &text[start..start + 3], true),
            ([b'"' | b'\'', ..], Language::Shell) if before.ends_with('\\') => return None,
            ([quote @ (b'"' | b'\''), ..], Language::Shell) => self.end_of_long_string(
                start + 1,
                &text[start..=start],
                *quote == b'"' || before.ends_with('$'),
            ),
            ([b'"', ..], Language::Rust) => match before.trim_end_matches('#').strip_suffix('r') {
                Some(prefix) => {
                    self.end_of_long_string(start + 1, &format!("\"{}", &before[prefix.len() + 1..]), false)
                }
                None => self.end_of_long_string(start + 1, "\"", true),
            },
            // A lifetime has no closing quote.
            ([b'\'', next, ..], Language::Rust)
                if *next != b'\\' && text[start..].chars().nth(2) != Some('\'') =>
            {
                return None;
            }
            ([b'"', ..], Language::Cpp)
                if before.ends_with('R')
                    && let Some(closer) = raw_string_closer(&text[start + 1..]) =>
            {
                self.end_of_long_string(start + 1, &closer, false)
            }
            // An apostrophe without a partner is likely a digit separator or JSX text.
            ([b'\'', ..], _) => end_of_string(text.as_bytes(), start + 1, b"'")?,
            ([b'"', ..], _) => {
                end_of_string(text.as_bytes(), start + 1, b"\"").unwrap_or_else(|| line_end(text, start))
            }
            _ => return None,
        };
        Some((Token::String, end))
    }

    /// The end of a string that may have several lines. An unclosed one ends with its first line.
    fn end_of_long_string(&mut self, content_start: usize, closer: &str, has_escapes: bool) -> usize {
        let end = self.find_closer(content_start, closer, has_escapes);
        self.found_unclosed_string |= end.is_none();
        let contains_definition = |end: usize| {
            self.text[content_start..end]
                .lines()
                .skip(1)
                .any(|line| starts_with_keyword(self.language, line.trim_start()))
        };
        match end {
            Some(end) if !self.distrusts_long_strings || !contains_definition(end) => end,
            _ => line_end(self.text, content_start),
        }
    }

    /// The offset after the next `closer`.
    fn find_closer(&mut self, from: usize, closer: &str, has_escapes: bool) -> Option<usize> {
        if self.absent_closers.len() > 16 || self.absent_closers.iter().any(|absent| absent == closer) {
            return None;
        }
        let bytes = self.text.as_bytes();
        let is_escaped =
            |at: usize| bytes[from..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
        let found = memchr::memchr_iter(closer.as_bytes()[0], &bytes[from..])
            .map(|len| from + len)
            .find(|&at| bytes[at..].starts_with(closer.as_bytes()) && !(has_escapes && is_escaped(at)));
        if found.is_none() {
            self.absent_closers.push(closer.to_owned());
        }
        found.map(|at| at + closer.len())
    }

    /// The end of a shell's `<<WORD`, the rest of its line, and the lines up to `WORD`.
    fn end_of_here_document(&mut self, start: usize) -> Option<usize> {
        let rest = self.text[start + 2..].trim_start_matches(['-', ' ', '\\', '\'', '"']);
        let word = rest.split(|character: char| !character.is_alphanumeric() && character != '_').next()?;
        if self.text[..start].ends_with('<') || !word.starts_with(|first: char| !first.is_numeric()) {
            return None;
        }
        let mut end = line_end(self.text, start);
        loop {
            end = self.find_closer(end, word, false)?;
            if indentation_before(self.text, end - word.len()).is_some() && line_end(self.text, end) == end {
                return Some(end);
            }
        }
    }
}

pub(crate) const fn may_start_token(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`' | b'/' | b'#' | b'<')
}

/// A directive ends with its line, or where a comment starts that goes on below it.
fn end_of_directive(text: &str, start: usize) -> usize {
    let directive = &text[start..continued_line_end(text, start)];
    let open_comment = directive
        .rfind("/*")
        .filter(|&at| !directive[at..].contains(['"', '>']) && !directive[at..].contains("*/"));
    start + open_comment.unwrap_or(directive.len())
}

/// For the C++ raw string `R"name(`, given the text after its quote, returns `)name"`.
fn raw_string_closer(rest: &str) -> Option<String> {
    let len = rest.bytes().take(17).position(|byte| byte == b'(')?;
    Some(format!("){}\"", &rest[..len]))
}

/// The end of a JavaScript regular expression, if the slash at `start` opens one and is not a division.
fn end_of_regex(text: &str, start: usize) -> Option<usize> {
    let before = text[..start].trim_end();
    if !before.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', '{', ';'])
        && !before.ends_with("return")
    {
        return None;
    }
    let mut is_in_class = false;
    let mut bytes = text.bytes().enumerate().skip(start + 1).take(1000);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' => is_in_class = true,
            b']' => is_in_class = false,
            b'/' if !is_in_class => return Some(at + 1),
            b'\n' => break,
            _ => {}
        }
    }
    None
}
