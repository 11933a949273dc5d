//! Writing changed paragraphs as XML, and putting that into the parts.

use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::runs::RunWriter;
use super::{Change, Editor, NewParagraph, Reviser};
use crate::office::Part;
use crate::office::map::{Paragraph, TokenKind};
use crate::xml::escape;

const WORD_NAMESPACE: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";

/// New XML for ranges of the parts, by part, start and end. One that lies inside another counts only where the outer
/// one was built with [`Splices::copy`].
#[derive(Default)]
pub(super) struct Splices(BTreeMap<(usize, usize, usize), String>);

/// Makes the attributes of tracked changes.
pub(super) struct Revisions<'a> {
    reviser: Reviser<'a>,
    parts: &'a [Part],
    /// The IDs that the document uses, which are looked up only if a new one is needed.
    taken: OnceCell<HashSet<u32>>,
    last_id: Cell<u32>,
}

/// One of the paragraphs that an old one becomes.
struct Piece<'p> {
    /// `None` keeps the old paragraph's properties.
    style: Option<&'p str>,
    mark_format: &'p str,
    content: String,
}

/// An empty element of Word's. Its attributes need a prefix even where elements have none.
pub(super) fn word_element(prefix: &str, name: &str, attributes: &[(&str, &str)]) -> String {
    let mut xml = format!("<{prefix}{name}");
    if prefix.is_empty() {
        xml.push_str(&format!(r#" xmlns:w="{WORD_NAMESPACE}""#));
    }
    for (name, value) in attributes {
        xml.push_str(&format!(
            r#" {}{name}="{}""#,
            if prefix.is_empty() { "w:" } else { prefix },
            escape(value)
        ));
    }
    xml + "/>"
}

impl Splices {
    pub(super) fn replace(&mut self, part: usize, range: Range<usize>, xml: &str) {
        self.0.insert((part, range.start, range.end), xml.to_owned());
    }

    /// Adds `xml` after whatever was inserted at `offset` before.
    pub(super) fn insert(&mut self, part: usize, offset: usize, xml: &str) {
        self.0.entry((part, offset, offset)).or_default().push_str(xml);
    }

    /// A range of a part's XML, with the splices inside it made.
    pub(super) fn copy(&self, parts: &[Part], part: usize, range: Range<usize>) -> String {
        let source = &parts[part].xml;
        let mut xml = String::with_capacity(range.len());
        let mut copied = range.start;
        for (&(_, start, end), new) in self.0.range((part, range.start, 0)..(part, range.end, 0)) {
            if start >= copied && end <= range.end {
                xml.push_str(&source[copied..start]);
                xml.push_str(new);
                copied = end;
            }
        }
        xml + &source[copied..range.end]
    }
}

impl<'a> Revisions<'a> {
    pub(super) fn new(reviser: Reviser<'a>, parts: &'a [Part]) -> Self {
        Self { reviser, parts, taken: OnceCell::new(), last_id: Cell::new(0) }
    }

    /// An empty element such as `<w:ins .../>`.
    pub(super) fn mark(&self, prefix: &str, name: &str) -> String {
        let id = self.new_id().to_string();
        word_element(prefix, name, &[("id", &id), ("author", self.reviser.name), ("date", self.reviser.time)])
    }

    /// `content` inside such an element.
    pub(super) fn around(&self, prefix: &str, name: &str, content: &str) -> String {
        format!("{}>{content}</{prefix}{name}>", self.mark(prefix, name).trim_end_matches("/>"))
    }

    /// Whether `xml` has the start of an insertion by this reviser. Changing that again needs no tracking, as in Word.
    pub(super) fn is_own(&self, xml: &str) -> bool {
        let author = format!(r#"author="{}""#, escape(self.reviser.name));
        xml.split('<').any(|tag| {
            tag.split(' ').next().is_some_and(|name| name.ends_with("ins")) && tag.contains(&author)
        })
    }

    /// A copy of some XML whose tracked changes have IDs of their own.
    pub(super) fn renumbered(&self, xml: &str) -> String {
        let mut pieces = xml.split(":id=\"");
        let mut copy = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|digit: char| digit.is_ascii_digit());
            let is_number = rest.len() < piece.len() && rest.starts_with('"');
            copy.push_str(":id=\"");
            copy.push_str(&if is_number { format!("{}{rest}", self.new_id()) } else { piece.to_owned() });
        }
        copy
    }

    fn new_id(&self) -> u32 {
        let taken = self.taken.get_or_init(|| {
            let values = self.parts.iter().flat_map(|part| part.xml.split(":id=").skip(1));
            values.filter_map(|value| value.split(['"', '\'']).nth(1)?.parse().ok()).collect()
        });
        let mut id = self.last_id.get() + 1;
        while taken.contains(&id) {
            id += 1;
        }
        self.last_id.set(id);
        id
    }
}

impl Editor<'_> {
    /// The new XML of each part that changes.
    pub(super) fn write(mut self, vanishing: &HashSet<usize>) -> Vec<(usize, String)> {
        enum Step {
            Paragraph(usize),
            Mirror(usize),
        }
        // A text box lies inside a paragraph, which copies it. So what starts later is written first.
        let paragraphs =
            self.changes.keys().map(|&index| (self.map.paragraphs[index].xml.start, Step::Paragraph(index)));
        let mirrors =
            self.map.mirrors.iter().enumerate().map(|(index, at)| (at.original.start, Step::Mirror(index)));
        let mut steps: Vec<_> = paragraphs.chain(mirrors).collect();
        steps.sort_by_key(|&(start, _)| Reverse(start));
        for (_, step) in steps {
            match step {
                Step::Paragraph(index) => {
                    let paragraph = &self.map.paragraphs[index];
                    let xml = self.paragraph(paragraph, &self.changes[&index], vanishing.contains(&index));
                    self.splices.replace(paragraph.part, paragraph.xml.clone(), &xml);
                }
                Step::Mirror(index) => {
                    let mirror = &self.map.mirrors[index];
                    let xml = self.splices.copy(self.parts, mirror.part, mirror.original.clone());
                    if xml != self.parts[mirror.part].xml[mirror.original.clone()] {
                        self.splices.replace(mirror.part, mirror.copy.clone(), &xml);
                    }
                }
            }
        }
        let mut touched: Vec<usize> = self.splices.0.keys().map(|&(part, ..)| part).collect();
        touched.dedup();
        let new = touched
            .into_iter()
            .map(|part| (part, self.splices.copy(self.parts, part, 0..self.parts[part].xml.len())));
        new.filter(|(part, xml)| *xml != self.parts[*part].xml).collect()
    }

    /// Decides how each removed paragraph goes. Returns those that leave the XML. The others stay as a tracked deletion,
    /// or as an empty paragraph if they hold something else or are the last one that their parent has.
    pub(super) fn settle_removals(&mut self) -> HashSet<usize> {
        let removed: Vec<usize> =
            self.changes.iter().filter(|(_, change)| change.is_removed).map(|(&at, _)| at).collect();
        let mut vanishing = HashSet::new();
        for index in removed {
            let paragraph = &self.map.paragraphs[index];
            if !paragraph.properties.section.is_empty() {
                continue;
            }
            let is_kept = |index: usize| {
                self.changes.get(&index).is_none_or(|change| {
                    let is_gone = vanishing.contains(&index) || (change.is_removed && change.joins_next);
                    !is_gone || !change.before.is_empty() || !change.after.is_empty()
                })
            };
            let mut earlier =
                std::iter::successors(paragraph.previous, |&index| self.map.paragraphs[index].previous);
            let survivor = if paragraph.has_next { None } else { earlier.find(|&index| is_kept(index)) };
            let change = &self.changes[&index];
            let has_sibling = paragraph.has_next
                || survivor.is_some()
                || !change.before.is_empty()
                || !change.after.is_empty();
            let holds_objects =
                paragraph.tokens.iter().any(|token| matches!(token.kind, TokenKind::Object(_)));
            let needs_tracking = self.map.is_tracking
                && !(self.revisions.is_own(&paragraph.properties.mark_revision)
                    && self.is_all_own(paragraph));
            if !needs_tracking {
                if has_sibling && !holds_objects {
                    vanishing.insert(index);
                }
            } else if paragraph.has_next {
                self.change(index).joins_next = true;
            } else if let Some(survivor) = survivor {
                // The last mark in a parent cannot be deleted, so the one before goes and leaves its properties to it.
                let properties = &self.map.paragraphs[survivor].properties;
                let earlier_change = self.changes.get(&survivor);
                if properties.section.is_empty()
                    && earlier_change.is_none_or(|change| change.after.is_empty())
                {
                    let style = earlier_change
                        .and_then(|change| change.style.clone())
                        .unwrap_or(properties.shared.clone());
                    self.change(index).style = Some(style);
                    self.change(survivor).joins_next = true;
                }
            }
        }
        vanishing
    }

    /// Whether nothing of a deleted paragraph's content would stay as a tracked deletion.
    fn is_all_own(&self, paragraph: &Paragraph) -> bool {
        let pieces = RunWriter::new(self, paragraph.prefix).write(paragraph);
        pieces.iter().all(|(_, content)| *content == self.markers(paragraph))
    }

    /// The bookmarks and the like in a Word paragraph. They outlive it, since their other ends may lie elsewhere.
    pub(super) fn markers(&self, paragraph: &Paragraph) -> String {
        self.each_marker(paragraph).collect()
    }

    pub(super) fn each_marker(&self, paragraph: &Paragraph) -> impl Iterator<Item = &str> {
        let source = &self.parts[paragraph.part].xml;
        let markers =
            paragraph.tokens.iter().filter(|token| token.kind == TokenKind::Marker && self.is_word());
        let xml = markers.map(|token| &source[token.xml.clone()]);
        // What lies between tokens can be an empty run, which cannot stand outside a paragraph.
        xml.filter(|xml| xml.matches('<').count() == 1 && xml.contains(":id="))
    }

    fn paragraph(&self, paragraph: &Paragraph, change: &Change, vanishes: bool) -> String {
        let prefix = paragraph.prefix;
        let mut xml: String = change.before.iter().map(|new| self.new_paragraph(prefix, new)).collect();
        if vanishes {
            if !change.moves_markers {
                xml.push_str(&self.markers(paragraph));
            }
            xml.extend(change.after.iter().map(|new| self.new_paragraph(prefix, new)));
            return xml;
        }
        let mark_format = &paragraph.properties.mark_format;
        let own = RunWriter::new(self, prefix).write(paragraph).into_iter();
        let mut pieces: Vec<Piece> =
            own.map(|(style, content)| Piece { style, mark_format, content }).collect();
        pieces[0].style = change.style.as_deref();

        // The old paragraph's mark ends its last piece. It must come after the new paragraphs too if it ends a
        // section, or if it is the last in its parent, which cannot be a tracked insertion.
        let must_come_last =
            !paragraph.properties.section.is_empty() || (self.map.is_tracking && !paragraph.has_next);
        let (inside, outside) = change.after.split_at(if must_come_last { change.after.len() } else { 0 });
        pieces.extend(inside.iter().map(|new| Piece {
            style: Some(&new.style),
            mark_format: &new.mark_format,
            content: RunWriter::new(self, prefix).write_new(new),
        }));

        let joins = |change: &Change| change.joins_next && !self.map.is_tracking;
        let is_joined = paragraph.previous.and_then(|index| self.changes.get(&index)).is_some_and(joins);
        let end_tag = format!("</{prefix}p>");
        for (position, piece) in pieces.iter().enumerate() {
            let is_last = position + 1 == pieces.len();
            if position > 0 || !is_joined {
                xml.push_str(&start_tag(paragraph, position == 0));
                if is_last {
                    xml.push_str(&self.old_properties(paragraph, piece.style, change.joins_next));
                } else {
                    let style = piece.style.unwrap_or(&paragraph.properties.shared);
                    xml.push_str(&self.new_properties(prefix, style, piece.mark_format));
                }
            }
            xml.push_str(&piece.content);
            if !is_last || !joins(change) {
                xml.push_str(if is_last && !paragraph.tail.is_empty() { paragraph.tail } else { &end_tag });
            }
        }
        xml.extend(outside.iter().map(|new| self.new_paragraph(prefix, new)));
        xml
    }

    pub(super) fn new_paragraph(&self, prefix: &str, new: &NewParagraph) -> String {
        if let Some(xml) = &new.moved {
            return xml.clone();
        }
        let properties = self.new_properties(prefix, &new.style, &new.mark_format);
        let mut content = RunWriter::new(self, prefix).write_new(new);
        if !self.is_word() && new.text.is_empty() {
            content = new.run_properties.replace(&format!("{prefix}rPr"), &format!("{prefix}endParaRPr"));
        }
        format!("<{prefix}p>{properties}{content}</{prefix}p>")
    }

    /// The properties of a paragraph whose mark is new.
    fn new_properties(&self, prefix: &str, style: &str, mark_format: &str) -> String {
        if !self.is_word() {
            return style.to_owned();
        }
        let insertion = if self.map.is_tracking { self.revisions.mark(prefix, "ins") } else { String::new() };
        let mark = unless_empty(prefix, "rPr", &(insertion + mark_format));
        unless_empty(prefix, "pPr", &[style, &mark].concat())
    }

    /// The properties of the paragraph that has the old mark.
    fn old_properties(&self, paragraph: &Paragraph, style: Option<&str>, is_mark_deleted: bool) -> String {
        let old = &paragraph.properties;
        let prefix = paragraph.prefix;
        let style = style.filter(|&style| style != old.shared);
        let is_deleted_already =
            ["del ", "moveFrom "].iter().any(|name| old.mark_revision.contains(&format!("<{prefix}{name}")));
        let deletes_mark = is_mark_deleted && self.map.is_tracking && !is_deleted_already;
        if !self.is_word() || (style.is_none() && !deletes_mark) {
            return style.unwrap_or(old.xml).to_owned();
        }
        let deletion = if deletes_mark { self.revisions.mark(prefix, "del") } else { String::new() };
        let mark = unless_empty(
            prefix,
            "rPr",
            &[&*old.mark_revision, &deletion, &old.mark_format, old.mark_change].concat(),
        );
        let change = if style.is_some() && self.map.is_tracking && old.change.is_empty() {
            self.revisions.around(prefix, "pPrChange", &format!("<{prefix}pPr>{}</{prefix}pPr>", old.shared))
        } else {
            old.change.to_owned()
        };
        unless_empty(prefix, "pPr", &[style.unwrap_or(&old.shared), &mark, old.section, &change].concat())
    }
}

/// Only the first piece of a paragraph keeps its attributes, since they include its ID. Each needs its namespaces.
fn start_tag(paragraph: &Paragraph, is_first: bool) -> String {
    let inside = paragraph.start_tag.trim_end_matches(['/', '>']);
    if is_first {
        return format!("{inside}>");
    }
    let namespaces = inside.split_whitespace().filter(|attribute| attribute.starts_with("xmlns"));
    format!(
        "<{}p{}>",
        paragraph.prefix,
        namespaces.flat_map(|attribute| [" ", attribute]).collect::<String>()
    )
}

fn unless_empty(prefix: &str, name: &str, content: &str) -> String {
    if content.is_empty() { String::new() } else { format!("<{prefix}{name}>{content}</{prefix}{name}>") }
}
