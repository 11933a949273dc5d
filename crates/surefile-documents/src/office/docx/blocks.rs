//! Word's paragraphs, tables and content controls.

use super::styles::Outline;
use super::{Place, Walk, is_on};
use crate::office::Obstacle;
use crate::office::map::{Look, Paragraph, Prompt, Row, Scope, Shown};
use crate::xml::{Element, Ns, Reader};
use crate::{Note, Result};

/// What a paragraph's properties say about how it is shown.
#[derive(Default)]
struct Style {
    id: String,
    outline: Outline,
    /// Whether a tracked change deletes its mark, and so joins it to the next paragraph.
    joins_next: bool,
}

/// A paragraph that may still be joined by the next one.
type Unfinished = Option<(Shown, Style)>;

impl<'a> Walk<'a, '_, '_> {
    /// Shows the paragraphs and tables that are left in `parent`.
    pub(super) fn blocks(
        &mut self,
        reader: &mut Reader<'a>,
        parent: &Element<'a>,
        place: Place,
    ) -> Result<()> {
        let first = reader.child(parent)?;
        self.blocks_from(first, reader, parent, place)
    }

    fn blocks_from(
        &mut self,
        mut next: Option<Element<'a>>,
        reader: &mut Reader<'a>,
        parent: &Element<'a>,
        place: Place,
    ) -> Result<()> {
        let mut previous = None;
        let mut unfinished: Unfinished = None;
        while let Some(block) = next {
            if block.is(Ns::Word, "p") {
                let (paragraph, style) = self.paragraph(reader, &block, place)?;
                let joins_next = style.joins_next;
                // What is wholly deleted leaves no trace. Otherwise the first paragraph decides the look.
                let kept = unfinished.take().filter(|(shown, _)| !shown.body.is_empty());
                let (mut shown, style) = kept.unwrap_or((Shown::default(), style));
                previous = Some(self.output.add_paragraph(paragraph, previous, &mut shown)?);
                unfinished = Some((shown, style));
                if !joins_next {
                    self.finish_paragraph(unfinished.take(), place)?;
                }
            } else if !block.is_empty {
                self.finish_paragraph(unfinished.take(), place)?;
                previous = None;
                self.other_block(reader, &block, place)?;
            } else if block.name == "altChunk" {
                self.note_embedded_file();
            }
            next = reader.child(parent)?;
        }
        self.finish_paragraph(unfinished, place)
    }

    fn other_block(&mut self, reader: &mut Reader<'a>, block: &Element<'a>, place: Place) -> Result<()> {
        match block.name {
            "tbl" => return self.rows(reader, block, block.span.start, place),
            "sectPr" => return self.section(reader, block),
            "altChunk" => self.note_embedded_file(),
            _ => {}
        }
        match self.enter(reader, block, place.scope)? {
            Some((content, scope)) => self.blocks(reader, &content, Place { scope, ..place }),
            None => Ok(()),
        }
    }

    fn note_embedded_file(&mut self) {
        self.output.content.note(Note::Other("It embeds another file, whose text is not shown.".to_owned()));
    }

    /// If `element` only wraps content, finds the element that holds that content and the scope inside it.
    pub(super) fn enter(
        &mut self,
        reader: &mut Reader<'a>,
        element: &Element<'a>,
        scope: Scope,
    ) -> Result<Option<(Element<'a>, Scope)>> {
        Ok(match (element.ns, element.name) {
            (Ns::Word, "sdt") => self.content_control(reader, element, scope)?,
            (Ns::Word, "customXml" | "smartTag" | "dir" | "bdo") => Some((element.clone(), scope)),
            (Ns::Word, "ins" | "moveTo") => {
                self.output.content.note(Note::TrackedChanges);
                Some((element.clone(), scope))
            }
            (Ns::Word, "del" | "moveFrom") => {
                self.skip_deleted(reader, element)?;
                None
            }
            (Ns::Compatibility, "AlternateContent") => {
                reader.child(element)?.map(|choice| (choice, scope.nested(Some(Obstacle::Alternatives))))
            }
            _ => None,
        })
    }

    /// Skips a tracked deletion, along with the notes that it refers to.
    fn skip_deleted(&mut self, reader: &mut Reader<'a>, deletion: &Element<'a>) -> Result<()> {
        self.output.content.note(Note::TrackedChanges);
        while let Some(element) = reader.descendant(deletion)? {
            let kind = match element.name {
                "footnoteReference" => "footnote",
                "endnoteReference" => "endnote",
                _ => continue,
            };
            self.deleted_notes.extend(element.number("id").map(|id| (kind, id)));
        }
        Ok(())
    }

    fn content_control(
        &mut self,
        reader: &mut Reader<'a>,
        control: &Element<'a>,
        outer: Scope,
    ) -> Result<Option<(Element<'a>, Scope)>> {
        let mut lock = None;
        let mut flag = None;
        let mut format = "";
        while let Some(child) = reader.child(control)? {
            if child.name == "sdtContent" {
                let mut scope = if lock.is_some() { outer.nested(lock) } else { outer };
                if let Some(flag) = flag
                    && self.output.is_mapped
                {
                    scope.prompt = u32::try_from(self.output.map.prompts.len()).ok();
                    self.output.map.prompts.push(Prompt { flag, format });
                }
                return Ok(Some((child, scope)));
            }
            while let Some(property) = reader.child(&child)? {
                let xml = property.span.start..reader.finish(&property)?.end;
                let is_locked = property.attr("val").is_some_and(|lock| lock.ends_with("ontentLocked"));
                match property.name {
                    "showingPlcHdr" if is_on(&property) => flag = Some(xml),
                    "rPr" if child.name == "sdtPr" => format = &reader.source()[xml],
                    "lock" if is_locked => lock = Some(Obstacle::LockedControl),
                    "date" if property.attr("fullDate").is_some() => lock = Some(Obstacle::BoundControl),
                    "dataBinding" | "dropDownList" | "checkbox" => lock = Some(Obstacle::BoundControl),
                    _ => {}
                }
            }
        }
        Ok(None)
    }

    fn section(&mut self, reader: &mut Reader<'a>, section: &Element<'a>) -> Result<()> {
        while let Some(child) = reader.child(section)? {
            if let (Some(id), Some(kind)) = (child.attr("id"), child.attr("type")) {
                self.page_kinds.insert(id.into_owned(), kind.into_owned());
            }
        }
        Ok(())
    }

    fn paragraph(
        &mut self,
        reader: &mut Reader<'a>,
        element: &Element<'a>,
        place: Place,
    ) -> Result<(Paragraph<'a>, Style)> {
        let source = reader.source();
        let scope = self.within_fields(place.scope);
        let mut paragraph = Paragraph::new(place.part, source, element, scope, self.output.is_mapped);
        let mut style = Style::default();
        let mut is_first = true;
        while let Some(child) = reader.child(element)? {
            if child.is(Ns::Word, "pPr") && is_first {
                self.properties(reader, &child, &mut paragraph, &mut style)?;
                paragraph.set_properties(source, reader.position());
            } else {
                self.inline(reader, &child, place.scope, &mut paragraph)?;
            }
            is_first = false;
        }
        paragraph.end(source, reader.finish(element)?);
        Ok((paragraph, style))
    }

    fn properties(
        &mut self,
        reader: &mut Reader<'a>,
        element: &Element<'a>,
        paragraph: &mut Paragraph<'a>,
        style: &mut Style,
    ) -> Result<()> {
        let source = reader.source();
        let properties = &mut paragraph.properties;
        while let Some(child) = reader.child(element)? {
            match child.name {
                "pStyle" => style.id = child.attr("val").unwrap_or_default().into_owned(),
                "sectPr" => self.section(reader, &child)?,
                "pPrChange" => self.output.content.note(Note::TrackedChanges),
                "rPr" => {
                    while let Some(mark) = reader.child(&child)? {
                        let xml = &source[mark.span.start..reader.finish(&mark)?.end];
                        match mark.name {
                            "ins" | "del" | "moveFrom" | "moveTo" => {
                                self.output.content.note(Note::TrackedChanges);
                                style.joins_next |= matches!(mark.name, "del" | "moveFrom");
                                properties.mark_revision.push_str(xml);
                            }
                            "rPrChange" => properties.mark_change = xml,
                            _ if self.output.is_mapped => properties.mark_format.push_str(xml),
                            _ => {}
                        }
                    }
                }
                _ => style.outline.read(reader, &child)?,
            }
            let xml = &source[child.span.start..reader.finish(&child)?.end];
            match child.name {
                "rPr" => {}
                "sectPr" => properties.section = xml,
                "pPrChange" => properties.change = xml,
                _ if self.output.is_mapped => properties.shared.push_str(xml),
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives a paragraph its marker, and shows it and what it refers to.
    fn finish_paragraph(&mut self, unfinished: Unfinished, place: Place) -> Result<()> {
        let Some((mut shown, style)) = unfinished else { return Ok(()) };
        if style.joins_next && shown.body.is_empty() {
            return self.show_attachments();
        }
        let outline = self.styles.resolve(&style.id, style.outline);
        let item = self.numbering.next_item(outline, &style.id);
        let is_in_body = place.label.is_empty() && !self.output.is_in_cell();
        let heading = match outline.level {
            _ if !is_in_body || shown.body.trim().is_empty() => None,
            _ if outline.is_title => Some((Look::Title, 1)),
            Some(level @ 0..9) => Some((Look::Heading(level + 1), level + 1)),
            _ => None,
        };
        if let Some((look, level)) = heading {
            let number = item.filter(|item| item.look == Look::Number).map(|item| item.text + " ");
            shown.marker = format!("{} {}", "#".repeat(level.into()), number.unwrap_or_default());
            shown.look = look;
        } else if let Some(item) = item {
            let indent = if self.output.is_in_cell() { 0 } else { item.level };
            shown.marker = format!("{}{} ", "  ".repeat(indent), item.text);
            shown.look = item.look;
        }
        if place.label.is_empty() || self.output.is_in_cell() || !shown.body.trim().is_empty() {
            place.label.clone_into(&mut shown.label);
            self.output.show(shown)?;
        }
        self.show_attachments()
    }

    fn rows(
        &mut self,
        reader: &mut Reader<'a>,
        parent: &Element<'a>,
        table: usize,
        place: Place,
    ) -> Result<()> {
        while let Some(element) = reader.child(parent)? {
            if element.is(Ns::Word, "tr") {
                let after_start = element.span.end..element.span.end;
                let mut row = Row {
                    part: place.part,
                    prefix: element.prefix,
                    label: place.label.to_owned(),
                    table,
                    head: element.span.clone(),
                    properties: after_start,
                    is_plain: parent.name == "tbl" && place.scope.lock.is_none(),
                    ..Row::default()
                };
                let is_shown = self.cells(reader, &element, &mut row, place)?;
                row.xml = element.span.start..reader.finish(&element)?.end;
                if is_shown && !self.output.is_in_cell() {
                    self.output.show_row(row)?;
                    self.show_attachments()?;
                }
            } else if let Some((content, scope)) = self.enter(reader, &element, place.scope)? {
                self.rows(reader, &content, table, Place { scope, ..place })?;
            }
        }
        Ok(())
    }

    /// Reads a row's cells. Returns false if a tracked change deletes the row.
    fn cells(
        &mut self,
        reader: &mut Reader<'a>,
        parent: &Element<'a>,
        row: &mut Row<'a>,
        place: Place,
    ) -> Result<bool> {
        while let Some(child) = reader.child(parent)? {
            match child.name {
                "tc" if self.output.is_in_cell() => self.blocks(reader, &child, place)?,
                "tc" => self.cell(reader, &child, row, place)?,
                "tblPrEx" => {
                    row.head.end = reader.finish(&child)?.end;
                    row.properties = row.head.end..row.head.end;
                }
                "trPr" => {
                    if !self.row_properties(reader, &child, row)? {
                        self.skip_deleted(reader, parent)?;
                        return Ok(false);
                    }
                }
                _ => {
                    if let Some((content, scope)) = self.enter(reader, &child, place.scope)? {
                        row.is_plain = false;
                        self.cells(reader, &content, row, Place { scope, ..place })?;
                    }
                }
            }
        }
        Ok(true)
    }

    fn row_properties(
        &mut self,
        reader: &mut Reader<'a>,
        element: &Element<'a>,
        row: &mut Row,
    ) -> Result<bool> {
        while let Some(property) = reader.child(element)? {
            let xml = &reader.source()[property.span.start..reader.finish(&property)?.end];
            match property.name {
                "del" => return Ok(false),
                "ins" | "trPrChange" => {
                    self.output.content.note(Note::TrackedChanges);
                    row.has_revision = true;
                    continue;
                }
                "gridBefore" => row.add_fillers(property.number("val").unwrap_or(0)),
                "tblHeader" => row.is_header = is_on(&property),
                _ => {}
            }
            if property.name != "tblHeader" {
                row.shared_properties.push_str(xml);
            }
        }
        row.properties = element.span.start..reader.position();
        Ok(true)
    }

    fn cell(
        &mut self,
        reader: &mut Reader<'a>,
        cell: &Element<'a>,
        row: &mut Row<'a>,
        place: Place,
    ) -> Result<()> {
        let mut place = place;
        let mut columns = 1usize;
        let mut head = cell.span.clone();
        let mut first = reader.child(cell)?;
        if let Some(properties) = first.take_if(|first| first.name == "tcPr") {
            while let Some(property) = reader.child(&properties)? {
                match property.name {
                    "gridSpan" => columns = property.number("val").unwrap_or(1),
                    "vMerge" | "hMerge" => {
                        row.is_plain = false;
                        if property.attr("val").is_none_or(|merge| merge != "restart") {
                            place.scope.lock = Some(Obstacle::MergedCell);
                        }
                    }
                    _ => {}
                }
            }
            head.end = reader.position();
            first = reader.child(cell)?;
        }
        self.output.start_cell();
        self.blocks_from(first, reader, cell, place)?;
        let source = reader.source();
        self.output.end_cell(row, &source[head], &source[reader.finish(cell)?], columns.saturating_sub(1));
        Ok(())
    }
}
