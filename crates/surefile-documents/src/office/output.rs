//! Turning paragraphs and table rows into lines of text, and recording where each came from.

use super::map::{Cell, Line, Look, MAX_TOKENS, Map, PARAGRAPH_BREAK, Paragraph, Row, Shown};
use crate::{Content, Error, Heading, Limit, Result};

/// The most columns that a merged cell may add to its row. Word allows 63 columns.
const MAX_SPAN: usize = 64;

/// The text so far, and the map if one is wanted.
#[derive(Default)]
pub(super) struct Output<'a> {
    pub content: Content,
    pub map: Map<'a>,
    pub is_mapped: bool,
    /// The cell that is being read. The paragraphs of a table inside it count as its own.
    cell: Option<Cell<'a>>,
    /// The part and the place of the table that the latest row is in.
    last_table: Option<(usize, usize)>,
    /// How many tokens and paragraphs the map holds.
    size: usize,
}

impl<'a> Output<'a> {
    pub(super) fn text_only() -> Self {
        Self::default()
    }

    pub(super) fn with_map() -> Self {
        Self { is_mapped: true, ..Self::default() }
    }

    pub(super) fn is_in_cell(&self) -> bool {
        self.cell.is_some()
    }

    /// Records a paragraph that follows the sibling `previous`, and adds it to `shown`. Returns its index.
    pub(super) fn add_paragraph(
        &mut self,
        mut paragraph: Paragraph<'a>,
        previous: Option<usize>,
        shown: &mut Shown,
    ) -> Result<usize> {
        if !self.is_mapped {
            if shown.body.is_empty() {
                shown.body = paragraph.text;
            } else {
                shown.body.push_str(&paragraph.text);
            }
            return Ok(0);
        }
        // A paragraph takes about as much memory as four tokens.
        self.size += paragraph.tokens.len() + 4;
        if self.size > MAX_TOKENS {
            return Err(Error::TooLarge(Limit::Memory));
        }
        let index = self.map.paragraphs.len();
        if shown.paragraphs.is_empty() {
            shown.paragraphs.start = index;
        }
        shown.paragraphs.end = index + 1;
        shown.body.push_str(&paragraph.text);
        paragraph.previous = previous;
        if let Some(previous) = previous {
            self.map.paragraphs[previous].has_next = true;
        }
        self.map.paragraphs.push(paragraph);
        Ok(index)
    }

    /// Shows a paragraph as a line, or as a part of the current cell.
    pub(super) fn show(&mut self, mut shown: Shown) -> Result<()> {
        if let Some(cell) = &mut self.cell {
            shown.label.clear();
            if cell.shown.first().is_some_and(|first| first.body.is_empty()) && !shown.body.is_empty() {
                cell.shown.clear();
            }
            if cell.shown.is_empty() || !shown.body.is_empty() {
                cell.shown.push(shown);
            }
            return Ok(());
        }
        if shown.label.is_empty() && shown.marker.is_empty() {
            self.content.push_line(&shown.body)?;
        } else {
            let line = [shown.label.as_str(), &shown.marker, &shown.body].concat();
            match shown.look {
                Look::Title => self.add_heading(1, &line),
                Look::Heading(level) => self.add_heading(level, &line),
                _ => {}
            }
            self.content.push_line(&line)?;
        }
        self.record(Line::Text(shown));
        Ok(())
    }

    /// Shows a line that cannot be edited.
    pub(super) fn show_fixed(&mut self, line: &str) -> Result<()> {
        self.record(Line::Fixed);
        self.content.push_line(line)
    }

    /// Enters the next line in the outline, if it begins with `#`.
    pub(super) fn add_heading(&mut self, level: u8, line: &str) {
        if line.starts_with('#') {
            let title = line.trim_start_matches('#').trim().to_owned();
            let line = self.content.next_line();
            self.content.headings.push(Heading { level, title, line });
        }
    }

    pub(super) fn start_cell(&mut self) {
        let next = self.map.paragraphs.len();
        self.cell = Some(Cell { paragraphs: next..next, ..Cell::default() });
    }

    /// Adds the current cell to `row`, and then `fillers` empty ones.
    pub(super) fn end_cell(&mut self, row: &mut Row<'a>, head: &'a str, tail: &'a str, fillers: usize) {
        let cell = self.cell.take().unwrap_or_default();
        let paragraphs = cell.paragraphs.start..self.map.paragraphs.len();
        row.cells.push(Cell { head, tail, paragraphs, shown: cell.shown });
        row.add_fillers(fillers);
    }

    pub(super) fn show_row(&mut self, mut row: Row<'a>) -> Result<()> {
        row.is_first = self.last_table.replace((row.part, row.table)) != Some((row.part, row.table));
        let cells = row.cells.iter().map(|cell| {
            let texts: Vec<_> =
                cell.shown.iter().map(|shown| [&*shown.marker, &shown.body].concat()).collect();
            texts.join(PARAGRAPH_BREAK)
        });
        self.content.push_line(&(row.label.clone() + &row_text(cells)))?;
        self.record(Line::Row(row));
        Ok(())
    }

    fn record(&mut self, line: Line<'a>) {
        if self.is_mapped {
            self.map.lines.push(line);
        }
    }
}

impl Row<'_> {
    /// Adds empty cells, which keep the columns after a merged cell in line.
    pub(super) fn add_fillers(&mut self, count: usize) {
        self.cells.resize_with(self.cells.len() + count.min(MAX_SPAN), Cell::default);
    }
}

/// A table row as it is shown, such as `| a | b |`.
pub(super) fn row_text(cells: impl IntoIterator<Item = String>) -> String {
    let mut line = String::from("|");
    for cell in cells {
        line.push(' ');
        line.push_str(&cell.replace('|', "\\|"));
        line.push_str(if cell.is_empty() { "|" } else { " |" });
    }
    line
}
