//! The paragraphs, lists, tables and frames that all OpenDocument files are made of.

use super::lists::Lists;
use crate::flow::{Flow, Line, comment_by, joined, picture};
use crate::xml::{Element, Node, Ns, Reader};
use crate::{Note, Result};

/// A count in a file repeats a space or a table's cell at most this often.
const MAX_REPEAT: usize = 64;

#[derive(Default)]
pub(crate) struct Body {
    pub(crate) flow: Flow,
    pub(super) lists: Lists,
}

impl Body {
    /// The lines of a cell, a note or a text box.
    pub(crate) fn lines(&mut self, parent: &Element, reader: &mut Reader) -> Result<Vec<Line>> {
        self.flow.open()?;
        self.blocks(parent, reader)?;
        self.flow.close()
    }

    /// A comment's author and lines.
    pub(crate) fn comment(&mut self, comment: &Element, reader: &mut Reader) -> Result<(String, Vec<Line>)> {
        let mut author = String::new();
        self.flow.open()?;
        while let Some(child) = reader.child(comment)? {
            match child.name {
                "creator" => author = reader.text(&child)?.into_owned(),
                _ => self.block(&child, reader)?,
            }
        }
        Ok((author, self.flow.close()?))
    }

    pub(crate) fn blocks(&mut self, parent: &Element, reader: &mut Reader) -> Result<()> {
        while let Some(child) = reader.child(parent)? {
            self.block(&child, reader)?;
        }
        Ok(())
    }

    /// Adds an element that stands between paragraphs.
    pub(crate) fn block(&mut self, element: &Element, reader: &mut Reader) -> Result<()> {
        match element.name {
            "p" => {
                self.inline(element, reader)?;
                self.flow.end_paragraph()?;
            }
            "h" => {
                let level = element.number("outline-level").unwrap_or(1_u8).clamp(1, 10);
                if element.attr("is-list-header").as_deref() != Some("true")
                    && let Some(number) = self.lists.next_heading(level.into())
                {
                    self.flow.set_marker(0, &number);
                }
                self.flow.set_heading(Some(level.min(9)));
                self.inline(element, reader)?;
                self.flow.end_paragraph()?;
                self.flow.set_heading(None);
                self.flow.clear_marker();
            }
            "list" => {
                self.lists.begin(element);
                self.blocks(element, reader)?;
                self.lists.end();
            }
            "list-item" => {
                let (depth, marker) = self.lists.next_item(element.number("start-value"));
                self.flow.set_marker(depth, &marker);
                self.blocks(element, reader)?;
                self.flow.clear_marker();
            }
            "table-row" => self.row(element, reader)?,
            // Until the slide is drawn, these hold only a word such as `<number>`.
            "frame" if matches!(element.attr("class").as_deref(), Some("page-number" | "date-time")) => {}
            "frame" => {
                self.frame(element, reader)?;
                self.flow.end_paragraph()?;
            }
            "annotation" => self.add_comment(element, reader)?,
            "tracked-changes" => {
                // Deleted text is kept in here, so the rest reads as if all changes were accepted.
                if reader.child(element)?.is_some() {
                    self.flow.content().note(Note::TrackedChanges);
                }
            }
            _ => self.blocks(element, reader)?,
        }
        Ok(())
    }

    /// Adds what is inside a paragraph.
    fn inline(&mut self, parent: &Element, reader: &mut Reader) -> Result<()> {
        while let Some(node) = reader.node(parent)? {
            let element = match node {
                Node::Element(element) => element,
                Node::Text(text) => {
                    self.flow.push_collapsed(&text);
                    continue;
                }
            };
            match (element.ns, element.name) {
                (_, "s") => self.flow.push(&" ".repeat(element.number("c").unwrap_or(1).min(MAX_REPEAT))),
                (_, "tab") => self.flow.push("\t"),
                (_, "line-break") => self.flow.push("↵"),
                (_, "note") => self.note(&element, reader)?,
                (_, "annotation") => self.add_comment(&element, reader)?,
                (_, "number" | "ruby-text" | "script") | (Ns::Other, "title" | "desc") => {}
                (Ns::Odf("drawing"), "a") => self.inline(&element, reader)?,
                (Ns::Odf("drawing"), _) => self.anchored_shape(&element, reader)?,
                _ => self.inline(&element, reader)?,
            }
        }
        Ok(())
    }

    /// A shape inside a paragraph. A picture is named where it stands, and a box's text follows the paragraph.
    pub(crate) fn anchored_shape(&mut self, shape: &Element, reader: &mut Reader) -> Result<()> {
        self.flow.open()?;
        self.block(shape, reader)?;
        match &self.flow.close()?[..] {
            [line] if line.text.starts_with("[picture") || line.text.starts_with("[object") => {
                self.flow.push(&line.text)
            }
            lines => self.flow.add_aside("text box", lines),
        }
        Ok(())
    }

    /// A frame holds one thing, and then other forms of it for programs that cannot show the first.
    fn frame(&mut self, frame: &Element, reader: &mut Reader) -> Result<()> {
        let mut name = frame.attr("name").unwrap_or_default().into_owned();
        let mut kind = None;
        while let Some(child) = reader.child(frame)? {
            match child.name {
                "title" | "desc" => {
                    let text = reader.text(&child)?;
                    if !text.trim().is_empty() {
                        name = text.into_owned();
                    }
                }
                _ if kind.is_none() => {
                    kind = Some(child.name);
                    self.blocks(&child, reader)?;
                }
                _ => {}
            }
        }
        match kind {
            Some("image") => self.flow.push_collapsed(&picture(&name)),
            Some("object" | "object-ole") => {
                self.flow.push_collapsed(&picture(&name).replacen("picture", "object", 1))
            }
            _ => {}
        }
        Ok(())
    }

    fn row(&mut self, row: &Element, reader: &mut Reader) -> Result<()> {
        while let Some(cell) = reader.child(row)? {
            let lines = self.lines(&cell, reader)?;
            // A copy has the text too, unless copies would multiply a long text.
            let text = joined(&lines);
            let copies = cell.number("number-columns-repeated").unwrap_or(1).min(MAX_REPEAT);
            self.flow.add_cell(lines);
            for _ in 1..copies {
                let is_copied = (1..=MAX_REPEAT).contains(&text.len());
                self.flow
                    .add_cell(Vec::from_iter(is_copied.then(|| Line { heading: None, text: text.clone() })));
            }
        }
        self.flow.end_row()
    }

    fn note(&mut self, note: &Element, reader: &mut Reader) -> Result<()> {
        let is_endnote = note.attr("note-class").as_deref() == Some("endnote");
        let lines = self.lines(note, reader)?;
        self.flow.add_note(is_endnote, &lines);
        Ok(())
    }

    fn add_comment(&mut self, comment: &Element, reader: &mut Reader) -> Result<()> {
        let (author, lines) = self.comment(comment, reader)?;
        self.flow.add_aside(&comment_by(&author), &lines);
        Ok(())
    }
}
