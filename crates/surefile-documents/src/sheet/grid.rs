//! Lays out a sheet as lines of text:
//!
//! ```text
//! # Costs
//! row|A|B|C
//! 1|Item|Price|Due
//! 3|total|8642 (=B2*2)|…K: far to the right
//! ```
//!
//! Empty rows are left out, and a long run of empty cells becomes the column of the next one.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use super::address::{Address, Letters};
use crate::{Content, Error, Limit, MAX_UNPACKED_BYTES, Note, Result};

/// The most empty cells in a row that are shown one by one.
const MAX_GAP: u32 = 5;

const OUT_OF_DATE: &str = "Results shown as ? are out of date. They are recalculated when Excel or LibreOffice next opens the file.";

/// One row of one sheet. Both numbers count from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct SheetRow {
    pub(crate) sheet: usize,
    pub(crate) row: u32,
}

/// Writes one sheet. Cells are given in reading order.
pub(crate) struct Grid<'a> {
    content: &'a mut Content,
    /// Where the line of column letters goes, once the sheet's width is known.
    top: usize,
    /// How many columns that line names.
    width: u32,
    /// The cells of the current row, without the row's number.
    line: String,
    /// The last cell in `line`.
    last: Option<Address>,
    has_jumped: bool,
    has_missing_results: bool,
}

/// Where these rows stand in a workbook's text, in the text's order. A row with nothing in it has no line.
pub fn row_lines(text: &str, rows: &[SheetRow]) -> Vec<Range<usize>> {
    let wanted: HashSet<_> = rows.iter().collect();
    let mut found = Vec::new();
    let mut sheets = 0_usize;
    let mut start = 0;
    for line in text.split_terminator('\n') {
        if line.starts_with("# ") {
            sheets += 1;
        } else if let Some(row) =
            line.split_once('|').and_then(|(digits, _)| super::address::parse_row(digits))
            && wanted.contains(&SheetRow { sheet: sheets.wrapping_sub(1), row })
        {
            found.push(start..start + line.len());
        }
        start += line.len() + 1;
    }
    found
}

/// The line for a comment on a cell.
pub(crate) fn comment_line(cell: impl std::fmt::Display, author: &str, text: &str) -> String {
    let author = author.trim();
    // Excel begins a note with its author's name.
    let text = text.strip_prefix(author).and_then(|rest| rest.strip_prefix(':')).unwrap_or(text).trim();
    let by = if author.is_empty() { "" } else { " by " };
    format!("[comment on {cell}{by}{author}] {text}")
}

impl<'a> Grid<'a> {
    pub(crate) fn new(content: &'a mut Content, name: &str, is_hidden: bool) -> Result<Self> {
        content.push_heading(1, name)?;
        if is_hidden {
            content.push_line("[hidden sheet]")?;
        }
        let top = content.text.len();
        let line = String::new();
        Ok(Self { content, top, width: 0, line, last: None, has_jumped: false, has_missing_results: false })
    }

    /// Adds a cell without a formula.
    pub(crate) fn value(&mut self, cell: Address, value: &str) -> Result<()> {
        if !value.is_empty() {
            self.move_to(cell, value.len())?;
            // This is how a spreadsheet shows that a text is no formula.
            if value.starts_with('=') {
                self.line.push('\'');
            }
            self.push_escaped(value);
        }
        Ok(())
    }

    /// Adds a cell with a formula, which has no `=`. Without a result, the file was not calculated since it changed.
    pub(crate) fn formula(&mut self, cell: Address, result: Option<&str>, formula: &str) -> Result<()> {
        self.move_to(cell, result.map_or(0, str::len) + formula.len())?;
        self.has_missing_results |= result.is_none();
        self.push_escaped(result.unwrap_or("?"));
        self.line.push_str(if result == Some("") { "(=" } else { " (=" });
        self.push_escaped(formula);
        self.line.push(')');
        Ok(())
    }

    /// Ends the current row, and shows it `count` times. Without a call, a row is shown once.
    pub(crate) fn end_row(&mut self, count: u32) -> Result<()> {
        let Some(last) = self.last.take() else { return Ok(()) };
        self.require_room((self.line.len() as u64 + 2).saturating_mul(count.into()))?;
        for row in (u64::from(last.row) + 1..).take(count as usize) {
            self.content.text.try_reserve(self.line.len() + 16)?;
            write!(self.content.text, "{row}").expect("a string takes any text");
            self.content.push_line(&self.line)?;
        }
        self.line.clear();
        self.has_jumped = false;
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.end_row(1)?;
        if self.content.text.len() > self.top {
            let letters: String =
                (0..self.width.max(1)).map(|column| format!("|{}", Letters(column))).collect();
            self.content.text.insert_str(self.top, &format!("row{letters}\n"));
        }
        if self.has_missing_results {
            self.content.note(Note::Other(OUT_OF_DATE.to_owned()));
        }
        Ok(())
    }

    fn move_to(&mut self, cell: Address, length: usize) -> Result<()> {
        if self.last.is_some_and(|last| last.row != cell.row) {
            self.end_row(1)?;
        }
        self.require_room((self.line.len() + length) as u64)?;
        self.line.try_reserve(length + 32)?;
        match cell.column.checked_sub(self.last.map_or(0, |last| last.column + 1)) {
            Some(gap @ 0..=MAX_GAP) => self.line.extend((0..=gap).map(|_| '|')),
            _ => {
                write!(self.line, "|…{}: ", Letters(cell.column)).expect("a string takes any text");
                self.has_jumped = true;
            }
        }
        if !self.has_jumped {
            self.width = self.width.max(cell.column + 1);
        }
        self.last = Some(cell);
        Ok(())
    }

    fn require_room(&self, more: u64) -> Result<()> {
        if more.saturating_add(self.content.text.len() as u64) >= MAX_UNPACKED_BYTES {
            return Err(Error::TooLarge(Limit::UnpackedBytes));
        }
        Ok(())
    }

    fn push_escaped(&mut self, text: &str) {
        if memchr::memchr3(b'|', b'\n', b'\r', text.as_bytes()).is_some() || text.contains('\0') {
            let text = text.replace('|', "\\|").replace("\r\n", "↵").replace(['\n', '\r'], "↵");
            self.line.push_str(&text.replace('\0', "\u{FFFD}"));
        } else {
            self.line.push_str(text);
        }
    }
}
