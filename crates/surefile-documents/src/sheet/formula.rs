//! Splits a formula into tokens, which is enough to move it, to show it and to see what it refers to.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::address::{Address, Area, COLUMNS, Letters, ROWS, parse_column, parse_row};

const ERRORS: [&str; 10] = [
    "#REF!",
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#GETTING_DATA",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token {
    /// A string, a number or an error value.
    Literal,
    /// `Costs!`, `'Q1 costs'!` or `Jan:Dec!`.
    Sheet,
    Cells(Reference),
    /// A function's name, without its parenthesis.
    Function,
    /// A defined name, a table's name, `TRUE` or `FALSE`.
    Name,
    /// A table's columns, or the number of another workbook, with the square brackets.
    Brackets,
    Symbol(char),
    Space,
    /// The rest of the formula, after a quote or a bracket that is never closed.
    Unclosed,
}

/// `A1`, `$A$1:B2`, `A:C` or `1:3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reference {
    first: Corner,
    last: Option<Corner>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Corner {
    column: Option<Coordinate>,
    row: Option<Coordinate>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Coordinate {
    index: u32,
    /// It has a `$`, so it stays as it is when the formula is copied.
    fixed: bool,
}

/// The tokens of `formula`, each with its text. The texts add up to the formula.
pub(crate) fn tokens(formula: &str) -> impl Iterator<Item = (Token, &str)> {
    let mut rest = formula;
    std::iter::from_fn(move || {
        let (token, length) = next_token(rest)?;
        let text;
        (text, rest) = rest.split_at(length);
        Some((token, text))
    })
}

/// What `formula` becomes when it is copied from one cell to another.
pub(crate) fn copied(formula: &str, from: Address, to: Address) -> String {
    let mut result = String::with_capacity(formula.len() + 4);
    for (token, text) in tokens(formula) {
        match token {
            Token::Cells(Reference { first, last }) => {
                write!(result, "{}", first.copied(from, to)).expect("a string takes any text");
                if let Some(last) = last {
                    write!(result, ":{}", last.copied(from, to)).expect("a string takes any text");
                }
            }
            _ => result.push_str(text),
        }
    }
    result
}

/// The formula as Excel shows it: without the prefixes that files put before newer functions.
pub(crate) fn shown(formula: &str) -> Cow<'_, str> {
    if !formula.contains("_xl") {
        return formula.into();
    }
    let pieces = tokens(formula).map(|(token, text)| match token {
        Token::Function | Token::Name => without_prefix(text),
        _ => text,
    });
    pieces.collect::<String>().into()
}

pub(crate) fn without_prefix(name: &str) -> &str {
    name.trim_start_matches("_xlfn.").trim_start_matches("_xlws.").trim_start_matches("_xlpm.")
}

/// The name in a sheet's prefix, without its quotes and its `!`.
pub(crate) fn sheet_name(prefix: &str) -> Cow<'_, str> {
    let name = prefix.strip_suffix('!').unwrap_or(prefix);
    match name.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')) {
        Some(quoted) => quoted.replace("''", "'").into(),
        None => name.into(),
    }
}

fn next_token(rest: &str) -> Option<(Token, usize)> {
    let unclosed = (Token::Unclosed, rest.len());
    Some(match rest.chars().next()? {
        '"' => quoted_length(rest, b'"').map_or(unclosed, |length| (Token::Literal, length)),
        '\'' => match quoted_length(rest, b'\'') {
            Some(length) if rest[length..].starts_with('!') => (Token::Sheet, length + 1),
            _ => unclosed,
        },
        '[' => bracketed_length(rest).map_or(unclosed, |length| (Token::Brackets, length)),
        '#' => match ERRORS.iter().find(|error| rest.starts_with(**error)) {
            Some(error) => (Token::Literal, error.len()),
            None => (Token::Symbol('#'), 1),
        },
        ' ' | '\t' | '\r' | '\n' => (Token::Space, 1),
        first if is_word_character(first) => word_token(rest),
        other => (Token::Symbol(other), other.len_utf8()),
    })
}

fn word_token(rest: &str) -> (Token, usize) {
    let (word, after) = split_word(rest);
    match after.bytes().next() {
        Some(b'!') => return (Token::Sheet, word.len() + 1),
        Some(b'(') => return (Token::Function, word.len()),
        Some(b'[') => return (Token::Name, word.len()),
        _ => {}
    }
    let corner = Corner::parse(word);
    let cell = corner.filter(|corner| corner.column.is_some() && corner.row.is_some());
    if let Some((second, after)) = after.strip_prefix(':').map(split_word) {
        let length = word.len() + 1 + second.len();
        if after.starts_with('!') && cell.is_none() {
            return (Token::Sheet, length + 1);
        }
        if let (Some(first), Some(last)) = (corner, Corner::parse(second))
            && first.column.is_some() == last.column.is_some()
            && first.row.is_some() == last.row.is_some()
            && !after.starts_with(['(', '!'])
        {
            return (Token::Cells(Reference { first, last: Some(last) }), length);
        }
    }
    let token = match cell {
        Some(first) => Token::Cells(Reference { first, last: None }),
        None if word.starts_with(|first: char| first.is_ascii_digit() || first == '.') => Token::Literal,
        None => Token::Name,
    };
    (token, word.len())
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || matches!(character, '_' | '\\' | '.' | '$' | '?')
        || !character.is_ascii()
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_word_character(character)).unwrap_or(text.len()))
}

/// The length of the quoted text at the start. Inside it, a doubled quote stands for one.
fn quoted_length(text: &str, quote: u8) -> Option<usize> {
    let mut end = 0;
    while text.as_bytes().get(end) == Some(&quote) {
        end += 2 + memchr::memchr(quote, &text.as_bytes()[end + 1..])?;
    }
    Some(end)
}

/// The length of the nested brackets at the start. Inside them, `'` escapes the next character.
fn bracketed_length(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let mut bytes = text.bytes().enumerate();
    loop {
        match bytes.next()? {
            (_, b'\'') => _ = bytes.next(),
            (_, b'[') => depth += 1,
            (at, b']') if depth == 1 => return Some(at + 1),
            (_, b']') => depth -= 1,
            _ => {}
        }
    }
}

impl Reference {
    pub(crate) fn area(self) -> Area {
        let address = |corner: Corner, row, column| Address {
            row: corner.row.map_or(row, |coordinate| coordinate.index),
            column: corner.column.map_or(column, |coordinate| coordinate.index),
        };
        let last = self.last.unwrap_or(self.first);
        Area::from(address(self.first, 0, 0)).including(address(last, ROWS - 1, COLUMNS - 1))
    }

    /// Whether it means the same cells wherever it is used.
    pub(crate) fn is_fixed(self) -> bool {
        let last = self.last.unwrap_or(self.first);
        [self.first.column, self.first.row, last.column, last.row].iter().flatten().all(|part| part.fixed)
    }
}

impl Corner {
    fn parse(word: &str) -> Option<Self> {
        let row_start = match word.bytes().position(|byte| byte.is_ascii_digit()) {
            Some(digit) => word[..digit].strip_suffix('$').map_or(digit, str::len),
            None => word.len(),
        };
        let coordinate = |text: &str, parse: fn(&str) -> Option<u32>| match text.strip_prefix('$') {
            _ if text.is_empty() => Some(None),
            Some(bare) => Some(Some(Coordinate { index: parse(bare)?, fixed: true })),
            None => Some(Some(Coordinate { index: parse(text)?, fixed: false })),
        };
        let column = coordinate(&word[..row_start], parse_column)?;
        let row = coordinate(&word[row_start..], parse_row)?;
        (!word.is_empty()).then_some(Self { column, row })
    }

    fn copied(self, from: Address, to: Address) -> Self {
        // As in Excel, a reference that leaves the sheet on one side comes back on the other.
        let moved = |mut part: Coordinate, from: u32, to: u32, count: u32| {
            if !part.fixed {
                part.index = part.index.wrapping_add(to).wrapping_sub(from) % count;
            }
            part
        };
        Self {
            column: self.column.map(|column| moved(column, from.column, to.column, COLUMNS)),
            row: self.row.map(|row| moved(row, from.row, to.row, ROWS)),
        }
    }
}

impl fmt::Display for Corner {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollar = |part: Coordinate| if part.fixed { "$" } else { "" };
        if let Some(column) = self.column {
            write!(out, "{}{}", dollar(column), Letters(column.index))?;
        }
        if let Some(row) = self.row {
            write!(out, "{}{}", dollar(row), row.index + 1)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_moves_relative_references_and_nothing_else() {
        let (from, to) = (Address::parse("B2").unwrap(), Address::parse("C5").unwrap());
        for (formula, expected) in [
            ("A1+$A1+A$1+$A$1", "B4+$A4+B$1+$A$1"),
            ("SUM(A1:B2,A:A,$1:2)", "SUM(B4:C5,B:B,$1:5)"),
            (r#"LOG10(A1)&"A1 ""B2"""&A1"#, r#"LOG10(B4)&"A1 ""B2"""&B4"#),
            ("'Q1 A1''s'!A1+Jan:Dec!A1", "'Q1 A1''s'!B4+Jan:Dec!B4"),
            ("Tab1[[#This Row],[A1]]*Größe1*1E5", "Tab1[[#This Row],[A1]]*Größe1*1E5"),
            ("IF(A1=#N/A,#REF!,A1:INDEX(A:A,2))", "IF(B4=#N/A,#REF!,B4:INDEX(B:B,2))"),
        ] {
            assert_eq!(copied(formula, from, to), expected);
        }
    }

    #[test]
    fn prefixes_of_newer_functions_are_not_shown() {
        assert_eq!(shown(r#"_xlfn._xlws.SORT(A:A)&"_xlfn.x""#), r#"SORT(A:A)&"_xlfn.x""#);
    }
}
