//! What lies inside a Word paragraph: runs, links, fields and drawings.

use std::borrow::Cow;

use super::{Attachment, Story, Walk, is_on};
use crate::office::map::{LINE_BREAK, Mirror, Paragraph, Scope, TokenKind, Wrapper};
use crate::office::{Obstacle, graphics};
use crate::xml::{Element, Ns, Reader};
use crate::{Note, Result};

/// A field that is written as a sequence of runs: its start, its code, a separator, its result and its end.
pub(super) struct Field {
    code: String,
    is_in_result: bool,
    /// Whether a field around this one makes its text part of a code, which is not shown.
    is_in_outer_code: bool,
    /// Whether a field around this one is computed.
    is_in_computed: bool,
}

impl Field {
    fn is_computed(&self) -> bool {
        self.is_in_computed || !self.is_in_result || !has_typed_result(&self.code)
    }
}

/// Word computes a field's result anew, except for a link's text and what was typed into a form.
fn has_typed_result(code: &str) -> bool {
    let name = code.split_whitespace().next().unwrap_or_default();
    name.eq_ignore_ascii_case("HYPERLINK") || name.eq_ignore_ascii_case("FORMTEXT")
}

impl<'a> Walk<'a, '_, '_> {
    /// `scope`, with the open fields added.
    pub(super) fn within_fields(&self, scope: Scope) -> Scope {
        let Some(field) = self.fields.last() else { return scope };
        Scope {
            depth: scope.depth.saturating_add(self.fields.len().try_into().unwrap_or(u16::MAX)),
            lock: scope.lock.or(field.is_computed().then_some(Obstacle::Field)),
            is_unbreakable: true,
            ..scope
        }
    }

    /// Reads a child of a paragraph, or of a wrapper in one.
    pub(super) fn inline(
        &mut self,
        reader: &mut Reader<'a>,
        element: &Element<'a>,
        scope: Scope,
        paragraph: &mut Paragraph<'a>,
    ) -> Result<()> {
        let entered = match (element.ns, element.name) {
            (Ns::Word, "r") => return self.run(reader, element, scope, paragraph),
            (Ns::Word, "hyperlink") => Some((element.clone(), scope.nested(None))),
            (Ns::Word, "fldSimple") => {
                let is_typed = has_typed_result(&element.attr("instr").unwrap_or_default());
                Some((element.clone(), scope.nested((!is_typed).then_some(Obstacle::Field))))
            }
            _ => self.enter(reader, element, scope)?,
        };
        let Some((content, mut inner)) = entered.filter(|(content, _)| !content.is_empty) else {
            let text =
                if element.ns == Ns::Math { graphics::equation(reader, element)? } else { String::new() };
            let xml = element.span.start..reader.finish(element)?.end;
            let kind = match element.name {
                _ if element.ns == Ns::Math => TokenKind::Object(Obstacle::Equation),
                name if name == "proofErr" || name.ends_with("Start") || name.ends_with("End") => {
                    TokenKind::Marker
                }
                _ => TokenKind::Object(Obstacle::Hidden),
            };
            return paragraph.push(kind, xml, &text, self.within_fields(scope));
        };
        let wrapper = match element.name {
            "ins" | "moveTo" => Wrapper::Insertion,
            "hyperlink" | "dir" | "bdo" | "smartTag" => Wrapper::Link,
            _ => Wrapper::Whole,
        };
        inner.is_unbreakable |= wrapper == Wrapper::Whole;
        let mut open = element.span.start..content.span.end;
        let mut next = reader.child(&content)?;
        if let Some(properties) = next.take_if(|first| first.name.ends_with("Pr") || first.name == "fldData")
        {
            open.end = reader.finish(&properties)?.end;
            next = reader.child(&content)?;
        }
        paragraph.push(TokenKind::Open(wrapper), open, "", self.within_fields(inner))?;
        while let Some(child) = next {
            self.inline(reader, &child, inner, paragraph)?;
            next = reader.child(&content)?;
        }
        let close = reader.finish(&content)?.start..reader.finish(element)?.end;
        paragraph.push(TokenKind::Close, close, "", self.within_fields(scope))
    }

    fn run(
        &mut self,
        reader: &mut Reader<'a>,
        run: &Element<'a>,
        scope: Scope,
        paragraph: &mut Paragraph<'a>,
    ) -> Result<()> {
        let source = reader.source();
        let mut is_hidden = false;
        paragraph.start_run(source, run);
        while let Some(child) = reader.child(run)? {
            if child.name == "rPr" {
                while let Some(property) = reader.child(&child)? {
                    match property.name {
                        "vanish" => is_hidden = is_on(&property),
                        "rPrChange" => self.output.content.note(Note::TrackedChanges),
                        _ => {}
                    }
                }
                paragraph.set_run_properties(&source[child.span.start..reader.position()]);
                continue;
            }
            let (mut kind, mut text) = self.run_content(reader, &child, paragraph)?;
            if is_hidden && kind == TokenKind::Text && !text.trim().is_empty() {
                self.output.content.note(Note::Other("It has hidden text, which is not shown.".to_owned()));
            }
            if !text.is_empty() && self.fields.last().is_some_and(|field| field.is_in_outer_code) {
                (kind, text) = (TokenKind::FieldCode, "".into());
            } else if is_hidden && !text.is_empty() {
                (kind, text) = (TokenKind::Object(Obstacle::Hidden), "".into());
            }
            let xml = child.span.start..reader.finish(&child)?.end;
            paragraph.push_in_run(kind, xml, &text, self.within_fields(scope))?;
        }
        paragraph.end_run(reader.position());
        Ok(())
    }

    /// What a child of a run is, and what it shows.
    fn run_content(
        &mut self,
        reader: &mut Reader<'a>,
        element: &Element<'a>,
        paragraph: &Paragraph,
    ) -> Result<(TokenKind, Cow<'a, str>)> {
        let character = |text: &'static str| (TokenKind::Character, text.into());
        let hidden = (TokenKind::Object(Obstacle::Hidden), "".into());
        Ok(match element.name {
            "t" => {
                let text = reader.text(element)?;
                let trimmed = text.trim_ascii();
                // Word drops white space at the ends unless it is told to keep it.
                let is_kept =
                    trimmed.len() == text.len() || element.attr("space").is_some_and(|is| is == "preserve");
                (TokenKind::Text, if is_kept { text } else { trimmed.to_owned().into() })
            }
            "tab" | "ptab" => character("\t"),
            "noBreakHyphen" => character("-"),
            "softHyphen" | "lastRenderedPageBreak" => character(""),
            "br" if element.attr("type").is_some_and(|kind| kind != "textWrapping") => {
                let text = if paragraph.text.is_empty() { "" } else { LINE_BREAK };
                (TokenKind::Object(Obstacle::PageBreak), text.into())
            }
            "br" | "cr" => character(LINE_BREAK),
            "sym" => {
                let code = element.attr("char").and_then(|code| u32::from_str_radix(&code, 16).ok());
                (TokenKind::Character, code.and_then(char::from_u32).unwrap_or('\u{FFFD}').to_string().into())
            }
            "fldChar" | "instrText" => (TokenKind::FieldCode, self.field_code(reader, element)?.into()),
            "footnoteReference" | "endnoteReference" => {
                let (kind, sign) =
                    if element.name.starts_with('f') { ("footnote", "") } else { ("endnote", "e") };
                let number = self.note_number(kind, element.number("id").unwrap_or(0));
                (TokenKind::Object(Obstacle::NoteMark), format!("[^{sign}{number}]").into())
            }
            "commentReference" => {
                let comment = element.number("id").and_then(|id| self.comments.remove(&id));
                self.attachments.extend(comment.map(|story| Attachment::Story(Box::new(story))));
                hidden
            }
            "ruby" => {
                let mut text = String::new();
                while let Some(child) = reader.child(element)? {
                    if child.name == "rubyBase" {
                        text = graphics::plain_text(reader, &child)?;
                    }
                }
                (TokenKind::Object(Obstacle::Alternatives), text.into())
            }
            "drawing" | "pict" | "object" | "AlternateContent" => {
                (TokenKind::Object(Obstacle::Picture), self.drawing(reader, element, paragraph.part)?.into())
            }
            _ => hidden,
        })
    }

    /// Follows the start, the code, the separator or the end of a field. Only a check box shows anything.
    fn field_code(&mut self, reader: &mut Reader<'a>, element: &Element<'a>) -> Result<&'static str> {
        let outer = self.fields.last_mut();
        match (element.attr("fldCharType").as_deref(), outer) {
            (Some("begin"), outer) => {
                let outer = outer.as_deref();
                let field = Field {
                    code: String::new(),
                    is_in_result: false,
                    is_in_outer_code: outer
                        .is_some_and(|outer| outer.is_in_outer_code || !outer.is_in_result),
                    is_in_computed: outer.is_some_and(Field::is_computed),
                };
                self.fields.push(field);
                let mut check_box = "";
                while let Some(data) = reader.descendant(element)? {
                    match data.name {
                        "checkBox" => check_box = "☐",
                        "default" | "checked" if !check_box.is_empty() => {
                            check_box = if is_on(&data) { "☒" } else { "☐" };
                        }
                        _ => {}
                    }
                }
                return Ok(check_box);
            }
            (Some("separate"), Some(field)) => field.is_in_result = true,
            (Some("end"), _) => drop(self.fields.pop()),
            // Only the first word of the code matters.
            (None, Some(field)) if field.code.len() < 16 => {
                field.code.push_str(reader.text(element)?.trim_start())
            }
            _ => {}
        }
        Ok("")
    }

    /// What a drawing shows in its line. Its text boxes, charts and diagrams become attachments.
    fn drawing(&mut self, reader: &mut Reader<'a>, drawing: &Element<'a>, part: usize) -> Result<String> {
        let mut text = String::new();
        let mut properties = None;
        let mut boxes = Vec::new();
        let mut copies = Vec::new();
        let mut is_in_fallback = false;
        let attached = self.attachments.len();
        while let Some(element) = reader.descendant(drawing)? {
            match element.name {
                "Fallback" if boxes.is_empty() && text.is_empty() && attached == self.attachments.len() => {}
                "Fallback" => is_in_fallback = true,
                "txbxContent" => {
                    if !is_in_fallback {
                        let label = "[text box] ".to_owned();
                        let story = Story { part, label, reader: reader.clone(), root: element.clone() };
                        self.attachments.push(Attachment::Story(Box::new(story)));
                    }
                    let inside = element.span.end..reader.finish(&element)?.start;
                    if is_in_fallback { &mut copies } else { &mut boxes }.push(inside);
                }
                _ if is_in_fallback => {}
                "docPr" | "shape" => properties = Some(element),
                "blip" | "imagedata" if text.is_empty() => text = graphics::picture(properties.as_ref()),
                // Word stores an emoji as an extension, with the character itself as the fallback.
                "t" => text.push_str(&reader.text(&element)?),
                "textpath" => {
                    let words = element.attr("string").filter(|words| !words.is_empty());
                    self.attachments
                        .extend(words.map(|words| Attachment::Line(format!("[WordArt] {words}"))));
                }
                "chart" | "relIds" => {
                    let id = element.attr("id").or_else(|| element.attr("dm")).unwrap_or_default();
                    self.attachments.extend(self.parts[part].target(&id).map(Attachment::Graphic));
                }
                _ => {}
            }
        }
        if self.output.is_mapped && boxes.len() == copies.len() {
            let mirrors =
                boxes.into_iter().zip(copies).map(|(original, copy)| Mirror { part, original, copy });
            self.output.map.mirrors.extend(mirrors);
        }
        Ok(text)
    }
}
