//! The shapes of one slide or page of notes.

use super::bullets::{self, Bullet, Bullets, LEVELS, Layout, Placeholder};
use crate::Result;
use crate::office::map::{EMPTY_PLACEHOLDER, LINE_BREAK, Look, Paragraph, Row, Scope, Shown, TokenKind};
use crate::office::{Obstacle, Output, Part, graphics};
use crate::package::PackageInMemory;
use crate::xml::{Element, Ns, Reader};

/// The state of one walk through a slide.
pub(super) struct Walk<'a, 'w, 'b> {
    package: &'w mut PackageInMemory<'b>,
    output: &'w mut Output<'a>,
    part: &'a Part,
    index: usize,
    layout: &'w Layout,
    label: &'static str,
    /// Where the title's shape starts. It is shown first, wherever it lies.
    title: Option<usize>,
    /// What the title's first line begins with, until that line has been shown.
    heading: Option<String>,
}

impl<'a, 'w, 'b> Walk<'a, 'w, 'b> {
    pub(super) fn new(
        package: &'w mut PackageInMemory<'b>,
        output: &'w mut Output<'a>,
        parts: &'a [Part],
        index: usize,
        layout: &'w Layout,
    ) -> Self {
        Self { package, output, part: &parts[index], index, layout, label: "", title: None, heading: None }
    }

    pub(super) fn show_slide(mut self, number: usize) -> Result<()> {
        let mut reader = Reader::new(&self.part.xml);
        let root = reader.root()?;
        let is_hidden = root.attr("show").is_some_and(|show| show == "0" || show == "false");
        self.heading = Some(format!("# Slide {number}{}", if is_hidden { " (hidden)" } else { "" }));
        self.show_title(reader.clone(), &root)?;
        if let Some(heading) = self.heading.take() {
            self.output.add_heading(1, &heading);
            self.output.show_fixed(&heading)?;
        }
        self.shapes(&mut reader, &root, Scope::default())
    }

    pub(super) fn show_notes(mut self) -> Result<()> {
        self.label = "[notes] ";
        let mut reader = Reader::new(&self.part.xml);
        let root = reader.root()?;
        self.shapes(&mut reader, &root, Scope::default())
    }

    fn show_title(&mut self, mut reader: Reader<'a>, root: &Element<'a>) -> Result<()> {
        let mut shape = None;
        while let Some(element) = reader.descendant(root)? {
            match element.name {
                "AlternateContent" | "graphicFrame" | "pic" => {
                    reader.finish(&element)?;
                }
                "sp" => shape = Some((reader.clone(), element)),
                "ph" if Placeholder::of(&element).is_title() => {
                    let Some((mut reader, shape)) = shape else { break };
                    self.title = Some(shape.span.start);
                    return self.shape(&mut reader, &shape, Scope::default());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn shapes(&mut self, reader: &mut Reader<'a>, parent: &Element<'a>, scope: Scope) -> Result<()> {
        while let Some(child) = reader.child(parent)? {
            match child.name {
                "cSld" | "spTree" | "grpSp" => self.shapes(reader, &child, scope)?,
                "sp" if self.title != Some(child.span.start) => self.shape(reader, &child, scope)?,
                "pic" | "graphicFrame" => self.graphic(reader, &child, scope)?,
                "AlternateContent" => {
                    if let Some(choice) = reader.child(&child)? {
                        self.shapes(reader, &choice, scope.nested(Some(Obstacle::Alternatives)))?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn shape(&mut self, reader: &mut Reader<'a>, shape: &Element<'a>, scope: Scope) -> Result<()> {
        let mut placeholder = None;
        while let Some(element) = reader.descendant(shape)? {
            if element.is(Ns::Slides, "ph") {
                placeholder = Some(Placeholder::of(&element));
            } else if element.is(Ns::Slides, "txBody") {
                let is_page_furniture =
                    placeholder.as_ref().is_some_and(|placeholder| !placeholder.is_body());
                if self.label.is_empty() || !is_page_furniture {
                    self.text_body(reader, &element, placeholder.as_ref(), scope)?;
                }
            }
        }
        Ok(())
    }

    fn graphic(&mut self, reader: &mut Reader<'a>, graphic: &Element<'a>, scope: Scope) -> Result<()> {
        let mut properties = None;
        while let Some(element) = reader.descendant(graphic)? {
            match element.name {
                "cNvPr" if properties.is_none() => properties = Some(element),
                "blip" => {
                    return self
                        .output
                        .show_fixed(&(self.label.to_owned() + &graphics::picture(properties.as_ref())));
                }
                "tbl" => self.table(reader, &element, scope)?,
                "chart" | "relIds" => {
                    let id = element.attr("id").or_else(|| element.attr("dm")).unwrap_or_default();
                    if let Some(name) = self.part.target(&id) {
                        graphics::show_part(self.package, name, self.output)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn table(&mut self, reader: &mut Reader<'a>, table: &Element<'a>, scope: Scope) -> Result<()> {
        while let Some(element) = reader.child(table)? {
            if element.name != "tr" {
                continue;
            }
            let mut row = Row {
                part: self.index,
                prefix: element.prefix,
                label: self.label.to_owned(),
                table: table.span.start,
                head: element.span.clone(),
                is_plain: scope.lock.is_none(),
                ..Row::default()
            };
            while let Some(cell) = reader.child(&element)? {
                if cell.name == "tc" {
                    self.cell(reader, &cell, &mut row, scope)?;
                }
            }
            row.xml = element.span.start..reader.position();
            self.output.show_row(row)?;
        }
        Ok(())
    }

    fn cell(
        &mut self,
        reader: &mut Reader<'a>,
        cell: &Element<'a>,
        row: &mut Row<'a>,
        scope: Scope,
    ) -> Result<()> {
        let is_set = |name| cell.attr(name).is_some_and(|value| value == "1" || value == "true");
        let is_covered = is_set("hMerge") || is_set("vMerge");
        row.is_plain &= !is_set("vMerge") && cell.number("rowSpan").unwrap_or(1) == 1;
        let scope = Scope { lock: scope.lock.or(is_covered.then_some(Obstacle::MergedCell)), ..scope };
        let first = self.output.map.paragraphs.len();
        self.output.start_cell();
        while let Some(child) = reader.child(cell)? {
            if child.name == "txBody" {
                self.text_body(reader, &child, None, scope)?;
            }
        }
        let end = reader.position();
        let paragraphs = &self.output.map.paragraphs[first..];
        let head = cell.span.start..paragraphs.first().map_or(end, |first| first.xml.start);
        let tail = paragraphs.last().map_or(end, |last| last.xml.end)..end;
        self.output.end_cell(row, &reader.source()[head], &reader.source()[tail], 0);
        Ok(())
    }

    fn text_body(
        &mut self,
        reader: &mut Reader<'a>,
        body: &Element<'a>,
        placeholder: Option<&Placeholder>,
        scope: Scope,
    ) -> Result<()> {
        let mut bullets =
            placeholder.map_or_else(Bullets::default, |placeholder| self.layout.bullets(placeholder));
        let mut numbers: [Option<(Bullet, u32)>; LEVELS] = Default::default();
        let mut previous = None;
        let mut first_empty = None;
        let mut has_text = false;
        while let Some(element) = reader.child(body)? {
            if element.name == "lstStyle" {
                bullets = bullets::inherit(bullets::read_levels(reader, &element)?, &bullets);
            }
            if element.name != "p" {
                continue;
            }
            let (paragraph, level, own_bullet) = self.paragraph(reader, &element, scope)?;
            let mut shown = Shown { label: self.label.to_owned(), ..Shown::default() };
            previous = Some(self.output.add_paragraph(paragraph, previous, &mut shown)?);
            if shown.body.is_empty() {
                first_empty.get_or_insert(shown);
                continue;
            }
            has_text = true;
            let bullet = own_bullet.or_else(|| bullets[level].clone()).unwrap_or(Bullet::None);
            let last = numbers[level].take().filter(|(last, _)| *last == bullet);
            numbers[level..].fill(None);
            let indent = "  ".repeat(if self.output.is_in_cell() { 0 } else { level });
            match &bullet {
                Bullet::None => {}
                Bullet::Sign => (shown.look, shown.marker) = (Look::Bullet, format!("{indent}- ")),
                Bullet::Number(scheme, start) => {
                    let number = last.map_or(*start, |(_, last)| last.saturating_add(1));
                    shown.look = Look::Number;
                    shown.marker = format!("{indent}{} ", bullets::numeral(scheme, number));
                    numbers[level] = Some((bullet, number));
                }
            }
            self.show(shown)?;
        }
        let Some(mut empty) = first_empty.filter(|_| !has_text) else { return Ok(()) };
        if placeholder.is_some_and(|placeholder| placeholder.is_title() || placeholder.is_body()) {
            empty.look = Look::Empty;
            EMPTY_PLACEHOLDER.clone_into(&mut empty.marker);
            self.show(empty)?;
        } else if self.output.is_in_cell() {
            self.show(empty)?;
        }
        Ok(())
    }

    fn show(&mut self, mut shown: Shown) -> Result<()> {
        if let Some(heading) = self.heading.take() {
            shown.label = format!("{heading}: ");
            let title = if shown.body.is_empty() {
                heading
            } else {
                shown.label.clone() + &shown.marker + &shown.body
            };
            self.output.add_heading(1, &title);
        }
        self.output.show(shown)
    }

    /// Reads a paragraph, its level, and the bullet that it gives itself.
    fn paragraph(
        &mut self,
        reader: &mut Reader<'a>,
        element: &Element<'a>,
        scope: Scope,
    ) -> Result<(Paragraph<'a>, usize, Option<Bullet>)> {
        let source = reader.source();
        let mut paragraph = Paragraph::new(self.index, source, element, scope, self.output.is_mapped);
        let mut level = 0;
        let mut bullet = None;
        let mut tail_start = None;
        while let Some(child) = reader.child(element)? {
            tail_start = None;
            let (kind, text) = match child.name {
                "pPr" if paragraph.tokens.is_empty() => {
                    level = child.number("lvl").unwrap_or(0).min(LEVELS - 1);
                    bullet = bullets::read_bullet(reader, &child)?;
                    paragraph.set_properties(source, reader.position());
                    paragraph.properties.xml.clone_into(&mut paragraph.properties.shared);
                    continue;
                }
                "endParaRPr" => {
                    tail_start = Some(child.span.start);
                    let xml = &source[child.span.start..reader.finish(&child)?.end];
                    paragraph.properties.mark_format = xml.replace("endParaRPr", "rPr");
                    continue;
                }
                "r" => {
                    run(reader, &child, scope, &mut paragraph)?;
                    continue;
                }
                "br" => (TokenKind::Character, LINE_BREAK.to_owned()),
                "fld" => (TokenKind::FieldCode, graphics::plain_text(reader, &child)?),
                _ => (TokenKind::Object(Obstacle::Equation), graphics::equation(reader, &child)?),
            };
            paragraph.push(kind, child.span.start..reader.finish(&child)?.end, &text, scope)?;
        }
        let end_tag = reader.finish(element)?;
        paragraph.end(source, tail_start.unwrap_or(end_tag.start)..end_tag.end);
        Ok((paragraph, level, bullet))
    }
}

fn run<'a>(
    reader: &mut Reader<'a>,
    run: &Element<'a>,
    scope: Scope,
    paragraph: &mut Paragraph<'a>,
) -> Result<()> {
    let source = reader.source();
    let mut inner = scope;
    paragraph.start_run(source, run);
    while let Some(child) = reader.child(run)? {
        if child.name == "t" {
            let text = reader.text(&child)?;
            paragraph.push_in_run(TokenKind::Text, child.span.start..reader.position(), &text, inner)?;
        } else if child.name == "rPr" {
            while let Some(property) = reader.child(&child)? {
                if property.name == "hlinkClick" {
                    inner = scope.nested(None);
                }
            }
            paragraph.set_run_properties(&source[child.span.start..reader.position()]);
        }
    }
    let end = reader.position();
    paragraph.end_run(end);
    // A link is a property of the run, so an empty token marks the place after it, which is outside the link.
    if inner != scope {
        paragraph.push(TokenKind::Marker, end..end, "", scope)?;
    }
    Ok(())
}
