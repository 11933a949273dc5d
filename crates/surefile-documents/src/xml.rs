//! A pull reader for the XML in documents, which knows where each element lies in the source.
//!
//! Names are resolved by namespace, so any prefix works, and Strict OOXML reads like Transitional. Only character
//! references and XML's five own entities are decoded. Any other entity stays as it is written.

use std::borrow::Cow;
use std::ops::Range;

use quick_xml::events::Event as RawEvent;
use quick_xml::events::attributes::Attributes;

use crate::{Error, Result};

/// Parsers recurse into elements, so this bounds their use of the stack.
const MAX_DEPTH: usize = 200;

/// Resolving a prefix scans the bindings in scope, so this bounds its cost.
const MAX_BINDINGS: usize = 512;

/// A namespace that some parser knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ns {
    /// WordprocessingML, usually `w:`.
    Word,
    /// SpreadsheetML.
    Sheet,
    /// PresentationML, usually `p:`.
    Slides,
    /// DrawingML, usually `a:`.
    Drawing,
    /// DrawingML's charts, usually `c:`.
    Chart,
    /// Office's equations, usually `m:`.
    Math,
    /// Attributes that name a relationship, usually `r:`.
    Relationship,
    /// Markup compatibility, usually `mc:`.
    Compatibility,
    /// One of OpenDocument's, by the middle of its name: `office`, `text`, `table`, `drawing`, `presentation`, `style`.
    Odf(&'static str),
    /// Any other, or none.
    Other,
}

/// An element's start tag.
#[derive(Clone, Debug)]
pub struct Element<'a> {
    /// Its namespace.
    pub ns: Ns,
    /// Its name, without the prefix.
    pub name: &'a str,
    /// Its prefix with the colon, such as `w:`, or nothing.
    pub prefix: &'a str,
    /// Where the start tag lies in the source.
    pub span: Range<usize>,
    /// Whether it is written as `<name/>`.
    pub is_empty: bool,
    attributes: &'a str,
    depth: usize,
}

/// What an element holds.
#[derive(Debug)]
pub enum Node<'a> {
    /// A child.
    Element(Element<'a>),
    /// Some decoded text. One stretch of text may come in several pieces.
    Text(Cow<'a, str>),
}

/// Reads XML from start to end. Asking for an element's next child skips what is left of the previous one.
#[derive(Clone)]
pub struct Reader<'a> {
    inner: quick_xml::Reader<&'a [u8]>,
    source: &'a str,
    /// The length of the byte-order mark, which `inner` does not see.
    base: usize,
    /// How many elements are open.
    depth: usize,
    /// The prefixes in scope, each with the depth of the element that binds it.
    bindings: Vec<(&'a str, Ns, usize)>,
    /// The prefix that was resolved last. Most elements have the same one.
    last_resolved: Option<(&'a str, Ns)>,
    /// Where the latest end tag starts.
    end_tag: usize,
}

/// Escapes text for an element's content or a quoted attribute.
pub fn escape(text: &str) -> Cow<'_, str> {
    quick_xml::escape::escape(text)
}

/// Whether XML can hold this character at all.
pub fn is_allowed(character: char) -> bool {
    !matches!(character, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}')
}

impl<'a> Reader<'a> {
    /// Starts at the top of `source`.
    pub fn new(source: &'a str) -> Self {
        let body = source.trim_start_matches('\u{FEFF}');
        Self {
            inner: quick_xml::Reader::from_str(body),
            source,
            base: source.len() - body.len(),
            depth: 0,
            bindings: Vec::new(),
            last_resolved: None,
            end_tag: 0,
        }
    }

    /// The whole XML.
    pub fn source(&self) -> &'a str {
        self.source
    }

    /// The offset just after what was read last.
    pub fn position(&self) -> usize {
        self.base + self.inner.buffer_position() as usize
    }

    /// The root element. Call this first.
    pub fn root(&mut self) -> Result<Element<'a>> {
        loop {
            if let Some(Node::Element(root)) = self.step()? {
                return Ok(root);
            }
        }
    }

    /// The next child or text directly inside `parent`. After `None`, do not ask about `parent` again once a later
    /// element has been read.
    pub fn node(&mut self, parent: &Element) -> Result<Option<Node<'a>>> {
        while !parent.is_empty && self.depth >= parent.depth {
            let is_direct = self.depth == parent.depth;
            if let Some(node) = self.step()?
                && is_direct
            {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// The next element directly inside `parent`.
    pub fn child(&mut self, parent: &Element) -> Result<Option<Element<'a>>> {
        while let Some(node) = self.node(parent)? {
            if let Node::Element(child) = node {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// The next element at any depth inside `parent`.
    pub fn descendant(&mut self, parent: &Element) -> Result<Option<Element<'a>>> {
        while !parent.is_empty && self.depth >= parent.depth {
            if let Some(Node::Element(element)) = self.step()? {
                return Ok(Some(element));
            }
        }
        Ok(None)
    }

    /// All the text that is left inside `element`, at any depth.
    pub fn text(&mut self, element: &Element) -> Result<Cow<'a, str>> {
        let mut text = Cow::Borrowed("");
        while !element.is_empty && self.depth >= element.depth {
            match self.step()? {
                Some(Node::Text(piece)) if text.is_empty() => text = piece,
                Some(Node::Text(piece)) => text.to_mut().push_str(&piece),
                _ => {}
            }
        }
        Ok(text)
    }

    /// Skips what is left of `element`, and gives its end tag's place. For `<name/>` that is the empty range after it.
    pub fn finish(&mut self, element: &Element) -> Result<Range<usize>> {
        if element.is_empty {
            return Ok(element.span.end..element.span.end);
        }
        while self.depth >= element.depth {
            self.step()?;
        }
        Ok(self.end_tag..self.position())
    }

    /// An attribute in a given namespace, such as `r:id`. Ask before reading past `element`.
    pub fn attr(&self, element: &Element<'a>, ns: Ns, name: &str) -> Option<Cow<'a, str>> {
        let mut attributes = element.attributes();
        let found = attributes
            .find(|(prefix, local, _)| *local == name && !prefix.is_empty() && self.resolve(prefix) == ns);
        found.map(|(_, _, value)| unescape(value))
    }

    /// Reads one event. End tags, comments and the like give `None`.
    fn step(&mut self) -> Result<Option<Node<'a>>> {
        let start = self.position();
        let event = self.inner.read_event().map_err(|_| self.malformed())?;
        Ok(match event {
            RawEvent::Start(tag) => Some(Node::Element(self.open(start, tag.name().0.len(), false)?)),
            RawEvent::Empty(tag) => Some(Node::Element(self.open(start, tag.name().0.len(), true)?)),
            RawEvent::End(_) => {
                self.depth = self.depth.checked_sub(1).ok_or_else(|| self.malformed())?;
                self.end_tag = start;
                None
            }
            RawEvent::Text(text) => Some(Node::Text(text.xml10_content())),
            RawEvent::CData(text) => Some(Node::Text(text.xml10_content())),
            RawEvent::GeneralRef(_) => {
                Some(Node::Text(unescape(Cow::Borrowed(&self.source[start..self.position()]))))
            }
            RawEvent::Eof => return Err(Error::corrupt("its XML ends too early")),
            RawEvent::Comment(_) | RawEvent::Decl(_) | RawEvent::PI(_) | RawEvent::DocType(_) => None,
        })
    }

    fn open(&mut self, start: usize, name_length: usize, is_empty: bool) -> Result<Element<'a>> {
        let span = start..self.position();
        let inside = self.source.get(start + 1..span.end - 1 - usize::from(is_empty));
        let (full_name, attributes) =
            inside.and_then(|inside| inside.split_at_checked(name_length)).ok_or_else(|| self.malformed())?;
        let (prefix, name) = split_name(full_name);
        let depth = self.depth + 1;
        let mut element = Element { ns: Ns::Other, name, prefix, span, is_empty, attributes, depth };

        // Bindings are dropped here and not at the end tag, so that those of `<name/>` still hold for `attr`.
        while self.bindings.pop_if(|(_, _, bound_at)| *bound_at >= depth).is_some() {
            self.last_resolved = None;
        }
        if attributes.contains("xmlns") {
            for (prefix, name, uri) in element.attributes() {
                match (prefix, name) {
                    ("xmlns:", bound) => self.bindings.push((bound, Ns::of(&uri), depth)),
                    ("", "xmlns") => self.bindings.push(("", Ns::of(&uri), depth)),
                    _ => {}
                }
            }
            self.last_resolved = None;
        }
        if depth > MAX_DEPTH || self.bindings.len() > MAX_BINDINGS {
            return Err(Error::corrupt("its XML is nested too deeply"));
        }
        element.ns = match self.last_resolved {
            Some((last, ns)) if last == prefix => ns,
            _ => self.resolve(prefix),
        };
        self.last_resolved = Some((prefix, element.ns));
        if !is_empty {
            self.depth = depth;
        }
        Ok(element)
    }

    fn resolve(&self, prefix: &str) -> Ns {
        let prefix = prefix.strip_suffix(':').unwrap_or(prefix);
        self.bindings.iter().rfind(|(bound, ..)| *bound == prefix).map_or(Ns::Other, |&(_, ns, _)| ns)
    }

    /// The library's own message is left out, because it can quote the document.
    fn malformed(&self) -> Error {
        Error::corrupt(format_args!("its XML is malformed near byte {}", self.position()))
    }
}

impl<'a> Element<'a> {
    /// Whether it has this namespace and name.
    pub fn is(&self, ns: Ns, name: &str) -> bool {
        self.name == name && self.ns == ns
    }

    /// An attribute by its name without a prefix. If several have that name, one with no prefix wins.
    pub fn attr(&self, name: &str) -> Option<Cow<'a, str>> {
        let mut found = None;
        for (prefix, local, value) in self.attributes() {
            if local == name && prefix.is_empty() {
                return Some(unescape(value));
            }
            if local == name && prefix != "xmlns:" && found.is_none() {
                found = Some(value);
            }
        }
        found.map(unescape)
    }

    /// An attribute as a number. `None` if it is missing or is no such number.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.attr(name)?.trim().parse().ok()
    }

    /// Each attribute's prefix with its colon, its name, and its value as written.
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str, Cow<'a, str>)> + use<'a> {
        let mut attributes = Attributes::new(self.attributes, 0);
        attributes.with_checks(false);
        attributes.map_while(Result::ok).map(|attribute| {
            let (prefix, name) = split_name(attribute.key.0);
            (prefix, name, attribute.value)
        })
    }
}

impl Ns {
    fn of(uri: &str) -> Self {
        if let Some(name) = uri.strip_prefix("urn:oasis:names:tc:opendocument:xmlns:") {
            let known = ["office", "text", "table", "drawing", "presentation", "style"];
            let found = known.into_iter().find(|known| name.split(':').next() == Some(known));
            return found.map_or(Self::Other, Self::Odf);
        }
        let transitional = uri.strip_prefix("http://schemas.openxmlformats.org/");
        let Some(name) = transitional.or_else(|| uri.strip_prefix("http://purl.oclc.org/ooxml/")) else {
            return Self::Other;
        };
        match name.replace("/2006", "").as_str() {
            "wordprocessingml/main" => Self::Word,
            "spreadsheetml/main" => Self::Sheet,
            "presentationml/main" => Self::Slides,
            "drawingml/main" => Self::Drawing,
            "drawingml/chart" => Self::Chart,
            "officeDocument/math" => Self::Math,
            "officeDocument/relationships" => Self::Relationship,
            "markup-compatibility" => Self::Compatibility,
            _ => Self::Other,
        }
    }
}

fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.bytes().position(|byte| byte == b':').map_or(0, |colon| colon + 1))
}

/// Decodes references. Text with an unknown entity stays as it is written.
fn unescape(text: Cow<'_, str>) -> Cow<'_, str> {
    match quick_xml::escape::unescape(&text) {
        Ok(Cow::Owned(decoded)) => Cow::Owned(decoded),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_prefix_of_either_standard_is_resolved_and_no_entity_is_expanded() {
        let xml = "\u{FEFF}<!DOCTYPE d [<!ENTITY e 'no'>]><x:d xmlns:x='http://purl.oclc.org/ooxml/wordprocessingml/main'>\
                   <x:p xmlns:x='other'><x:skipped/></x:p><x:t x:val='a&amp;b'>1 &lt; &#50; &e;</x:t></x:d>";
        let mut reader = Reader::new(xml);
        let root = reader.root().unwrap();
        assert!(root.is(Ns::Word, "d"));
        assert!(reader.child(&root).unwrap().unwrap().is(Ns::Other, "p"));
        let text = reader.child(&root).unwrap().unwrap();
        assert!(text.is(Ns::Word, "t"));
        assert_eq!(&xml[text.span.clone()], "<x:t x:val='a&amp;b'>");
        assert_eq!(text.attr("val").unwrap(), "a&b");
        assert_eq!(reader.text(&text).unwrap(), "1 < 2 &e;");
        assert_eq!(&xml[reader.finish(&text).unwrap()], "</x:t>");
        assert!(reader.child(&root).unwrap().is_none());
    }

    #[test]
    fn cut_mismatched_and_endless_xml_is_corrupt() {
        for xml in ["", "<a><b>", "<a><b></a>", &"<a>".repeat(MAX_DEPTH + 1)] {
            let mut reader = Reader::new(xml);
            let result = reader.root().and_then(|root| reader.finish(&root));
            assert!(matches!(result, Err(Error::Corrupt(_))), "{xml}");
        }
    }
}
