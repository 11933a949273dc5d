//! Turns paragraphs, lists, tables and notes into lines, for the formats that are only read: OpenDocument, HTML and
//! RTF. The lines look like those of a Word document.

use crate::{Content, Error, Result};

/// How deep cells, notes and text boxes may lie inside each other. Each level copies the text inside it.
const MAX_DEPTH: usize = 100;

/// Collects text, and writes it to a [`Content`] as paragraphs end.
#[derive(Default)]
pub(crate) struct Flow {
    content: Content,
    /// The innermost place that is open.
    place: Place,
    /// The places around it, from the document's body inwards.
    outer: Vec<Place>,
    /// Notes, comments and text boxes, which follow the body's current line.
    asides: Vec<String>,
    /// How many footnotes and endnotes there were.
    footnotes: u32,
    endnotes: u32,
}

/// A finished paragraph or table row.
pub(crate) struct Line {
    pub(crate) heading: Option<u8>,
    pub(crate) text: String,
}

/// The document's body, or something inside it that has paragraphs of its own.
#[derive(Default)]
struct Place {
    paragraph: String,
    heading: Option<u8>,
    /// The paragraph's bullet or number, with its indent.
    marker: String,
    lines: Vec<Line>,
    /// The paragraphs of the current cell, where a format marks only a cell's end.
    cell: Vec<Line>,
    row: Vec<Vec<Line>>,
}

/// Several paragraphs as one line.
pub(crate) fn joined(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text.trim_start()).collect::<Vec<_>>().join(" ¶ ")
}

/// What stands for a picture.
pub(crate) fn picture(name: &str) -> String {
    match name.trim() {
        "" => "[picture]".to_owned(),
        name => format!("[picture: {name}]"),
    }
}

/// The label of a comment.
pub(crate) fn comment_by(author: &str) -> String {
    match author.trim() {
        "" => "comment".to_owned(),
        author => format!("comment by {author}"),
    }
}

impl Flow {
    pub(crate) fn push(&mut self, text: &str) {
        self.place.paragraph.push_str(text);
    }

    /// Adds text from markup, in which any run of white space means one space.
    pub(crate) fn push_collapsed(&mut self, text: &str) {
        let paragraph = &mut self.place.paragraph;
        for (index, word) in text.split([' ', '\t', '\r', '\n']).enumerate() {
            if index > 0 && !paragraph.is_empty() && !paragraph.ends_with([' ', '↵']) {
                paragraph.push(' ');
            }
            paragraph.push_str(word);
        }
    }

    /// Takes the current paragraph's text as it is.
    pub(crate) fn take_text(&mut self) -> String {
        std::mem::take(&mut self.place.paragraph)
    }

    pub(crate) fn set_heading(&mut self, level: Option<u8>) {
        self.place.heading = level;
    }

    pub(crate) fn is_in_heading(&self) -> bool {
        self.place.heading.is_some()
    }

    /// Makes the next paragraph that has text a list item. The outermost list has depth 0.
    pub(crate) fn set_marker(&mut self, depth: usize, marker: &str) {
        self.place.marker = format!("{}{marker} ", "  ".repeat(depth.min(9)));
    }

    pub(crate) fn clear_marker(&mut self) {
        self.place.marker.clear();
    }

    pub(crate) fn end_paragraph(&mut self) -> Result<()> {
        let line = self.take_paragraph();
        self.add_lines(line)
    }

    /// Ends a paragraph of the cell that [`Flow::end_cell`] will end.
    pub(crate) fn end_paragraph_in_cell(&mut self) {
        let line = self.take_paragraph();
        self.place.cell.extend(line);
    }

    pub(crate) fn end_cell(&mut self) {
        self.end_paragraph_in_cell();
        self.place.row.push(std::mem::take(&mut self.place.cell));
    }

    pub(crate) fn add_cell(&mut self, lines: Vec<Line>) {
        self.place.row.push(lines);
    }

    pub(crate) fn end_row(&mut self) -> Result<()> {
        if !self.place.cell.is_empty() {
            self.end_cell();
        }
        let row = std::mem::take(&mut self.place.row);
        if row.iter().all(Vec::is_empty) {
            return Ok(());
        }
        let cells: Vec<_> = row.iter().map(|cell| joined(cell).replace('|', "\\|")).collect();
        self.add_lines([Line { heading: None, text: format!("| {} |", cells.join(" | ")) }])
    }

    /// Like [`Flow::end_row`], but a row that only arranges a page gives its paragraphs as they are.
    pub(crate) fn end_layout_row(&mut self) -> Result<()> {
        let row = &mut self.place.row;
        let has_table = row.iter().flatten().any(|line| line.text.starts_with("| "));
        let filled: Vec<_> = row.iter().filter(|cell| !cell.is_empty()).collect();
        if row.len() == 1 || has_table || matches!(filled[..], [cell] if cell.len() > 1) {
            let lines = std::mem::take(row).into_iter().flatten();
            return self.add_lines(lines);
        }
        self.end_row()
    }

    /// Begins a cell, a note or a text box. The current paragraph goes on after [`Flow::close`].
    pub(crate) fn open(&mut self) -> Result<()> {
        if self.outer.len() == MAX_DEPTH {
            return Err(Error::corrupt("its tables or notes are nested too deeply"));
        }
        self.outer.push(std::mem::take(&mut self.place));
        Ok(())
    }

    /// Ends what [`Flow::open`] began, and gives its lines.
    pub(crate) fn close(&mut self) -> Result<Vec<Line>> {
        self.end_row()?;
        self.end_paragraph()?;
        Ok(self.outer.pop().map(|outer| std::mem::replace(&mut self.place, outer).lines).unwrap_or_default())
    }

    /// Adds `[label] text` after the current line of the body, unless there is no text.
    pub(crate) fn add_aside(&mut self, label: &str, lines: &[Line]) {
        if !lines.is_empty() {
            self.asides.push(format!("[{label}] {}", joined(lines)));
        }
    }

    /// Adds a footnote's or an endnote's mark to the paragraph, and its text after the current line.
    pub(crate) fn add_note(&mut self, is_endnote: bool, lines: &[Line]) {
        let (kind, sign, count) = if is_endnote {
            ("endnote", "e", &mut self.endnotes)
        } else {
            ("footnote", "", &mut self.footnotes)
        };
        *count += 1;
        let number = *count;
        self.push(&format!("[^{sign}{number}]"));
        self.add_aside(&format!("{kind} {number}"), lines);
    }

    /// The asides that wait for a line.
    pub(crate) fn take_asides(&mut self) -> Vec<String> {
        std::mem::take(&mut self.asides)
    }

    pub(crate) fn add_lines(&mut self, lines: impl IntoIterator<Item = Line>) -> Result<()> {
        if !self.outer.is_empty() {
            self.place.lines.extend(lines);
            return Ok(());
        }
        for line in lines {
            match line.heading {
                Some(level) => self.content.push_heading(level, line.text.trim_start())?,
                None => self.content.push_line(&line.text)?,
            }
        }
        self.asides.drain(..).try_for_each(|aside| self.content.push_line(&aside))
    }

    pub(crate) fn content(&mut self) -> &mut Content {
        &mut self.content
    }

    pub(crate) fn finish(mut self) -> Result<Content> {
        self.end_row()?;
        self.end_paragraph()?;
        Ok(self.content)
    }

    fn take_paragraph(&mut self) -> Option<Line> {
        let paragraph = self.take_text();
        let text = paragraph.trim_matches(|character: char| character.is_whitespace() || character == '↵');
        // An optional hyphen is invisible, and would hide its word from a search.
        let text = text.replace(['\u{AD}', '\0'], "");
        if text.is_empty() {
            return None;
        }
        Some(Line { heading: self.place.heading, text: std::mem::take(&mut self.place.marker) + &text })
    }
}
