//! Checks that, unlike a grammar, never reject valid text. Each reports only the first error.

mod c_family;
pub(crate) mod json;
pub(crate) mod python;

use crate::Language;

/// A syntax error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// Its line, from 1.
    pub line: usize,
    /// What is wrong, if that is known. It quotes nothing from the file except a bracket.
    pub detail: Option<String>,
}

/// A check of one language's syntax that raises no false alarms.
pub struct Validator {
    check: fn(&str) -> Result<(), SyntaxError>,
    /// Whether it checks all of the syntax, so that any text that passes is valid.
    pub is_complete: bool,
}

impl Validator {
    /// The language's validator, if it has one.
    pub fn of(language: Language) -> Option<Self> {
        Some(match language {
            Language::C | Language::Cpp => Self { check: c_family::check_brackets, is_complete: false },
            Language::Json => Self { check: json::check, is_complete: true },
            Language::Jsonc => {
                Self { check: |text| json::check(&json::without_extensions(text)), is_complete: true }
            }
            Language::Python => Self { check: python::check_layout, is_complete: false },
            Language::Toml => Self { check: check_toml, is_complete: true },
            _ => return None,
        })
    }

    /// Returns the first error. An empty file is valid in every language.
    pub fn check(&self, text: &str) -> Result<(), SyntaxError> {
        if text.trim_start().is_empty() { Ok(()) } else { (self.check)(text) }
    }
}

impl SyntaxError {
    fn at(text: &str, offset: usize, detail: impl Into<String>) -> Self {
        let before = &text.as_bytes()[..offset.min(text.trim_end().len())];
        Self { line: memchr::memchr_iter(b'\n', before).count() + 1, detail: Some(detail.into()) }
    }
}

/// The brackets that are open, each with its offset.
#[derive(Default)]
struct Brackets(Vec<(u8, usize)>);

impl Brackets {
    /// Opens or closes a bracket if the byte at `offset` is one.
    fn feed(&mut self, text: &str, offset: usize) -> Result<(), SyntaxError> {
        let byte = text.as_bytes()[offset];
        let opener = match byte {
            b'(' | b'[' | b'{' => {
                self.0.push((byte, offset));
                return Ok(());
            }
            b')' => b'(',
            b']' => b'[',
            b'}' => b'{',
            _ => return Ok(()),
        };
        match self.0.last() {
            Some(&(last, _)) if last == opener => {
                self.0.pop();
                Ok(())
            }
            // If a `(` or `[` is open, it was probably left unclosed. If a `{` is open, this closer is probably extra.
            Some(&(last, _)) if last != b'{' => self.finish(text),
            _ => Err(SyntaxError::at(text, offset, format!("`{}` closes nothing", char::from(byte)))),
        }
    }

    fn depth(&self) -> usize {
        self.0.len()
    }

    fn finish(&self, text: &str) -> Result<(), SyntaxError> {
        let unclosed = |&(byte, offset): &(u8, usize)| {
            Err(SyntaxError::at(text, offset, format!("`{}` is not closed", char::from(byte))))
        };
        self.0.last().map_or(Ok(()), unclosed)
    }
}

fn check_toml(text: &str) -> Result<(), SyntaxError> {
    let located = |error: toml::de::Error| {
        SyntaxError::at(text, error.span().map_or(0, |span| span.start), error.message())
    };
    toml::de::DeTable::parse(text).map(drop).map_err(located)
}
