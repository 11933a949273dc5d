//! The map from a document's shown text to its XML.
//!
//! A paragraph is a flat list of tokens that together cover all its XML. An edit marks tokens as deleted and adds new
//! ones, and the rest are written back byte for byte.

use std::ops::Range;

use super::Obstacle;
use crate::xml::Element;
use crate::{Error, Limit, Result};

/// How a line break inside a paragraph is shown.
pub(super) const LINE_BREAK: &str = "↵";

/// What stands between the paragraphs of a table cell.
pub(super) const PARAGRAPH_BREAK: &str = " ¶ ";

/// What a slide's empty placeholder shows, so that it can be filled.
pub(super) const EMPTY_PLACEHOLDER: &str = "[empty placeholder]";

/// The most tokens and paragraphs that a map may hold, which bounds the memory of an edit. A page has a few hundred.
pub(super) const MAX_TOKENS: usize = 4_000_000;

/// Where each line of the text comes from.
#[derive(Default)]
pub(super) struct Map<'a> {
    pub lines: Vec<Line<'a>>,
    pub paragraphs: Vec<Paragraph<'a>>,
    pub prompts: Vec<Prompt<'a>>,
    pub mirrors: Vec<Mirror>,
    /// The ID of Word's style for each level of heading.
    pub heading_styles: Vec<(u8, String)>,
    /// Whether an edit must be a tracked change.
    pub is_tracking: bool,
    /// What forbids every edit.
    pub protection: Option<Obstacle>,
}

/// A line of the text.
pub(super) enum Line<'a> {
    /// Text that is only a description, such as a chart's data.
    Fixed,
    Text(Shown),
    Row(Row<'a>),
}

/// A paragraph as it is shown: `label`, `marker` and `body`, in that order.
#[derive(Clone, Default)]
pub(super) struct Shown {
    /// Indexes into [`Map::paragraphs`]. There are several where a tracked change has joined them.
    pub paragraphs: Range<usize>,
    /// Where it stands, such as `[footnote 1] `.
    pub label: String,
    /// What its style adds, such as `## ` or `3. `.
    pub marker: String,
    pub look: Look,
    /// Its own text.
    pub body: String,
}

/// What kind of paragraph a marker shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Look {
    #[default]
    Plain,
    /// The document's title. It is shown like a heading of level 1, but new headings do not copy it.
    Title,
    Heading(u8),
    Bullet,
    Number,
    /// A slide's empty placeholder.
    Empty,
}

/// A row of a table.
#[derive(Default)]
pub(super) struct Row<'a> {
    pub part: usize,
    pub xml: Range<usize>,
    pub prefix: &'a str,
    pub label: String,
    /// Where its table starts, which tells tables apart.
    pub table: usize,
    /// The start tag, and for Word the exceptions to the table's properties.
    pub head: Range<usize>,
    /// Word's `trPr` element, or the empty range where it would be.
    pub properties: Range<usize>,
    /// The children of `trPr` that a new row can share.
    pub shared_properties: String,
    /// Whether `trPr` records a tracked change.
    pub has_revision: bool,
    pub is_first: bool,
    /// Whether it is repeated at the top of each page.
    pub is_header: bool,
    /// Whether it can be copied or removed without harm to other rows or to a content control.
    pub is_plain: bool,
    pub cells: Vec<Cell<'a>>,
}

/// A cell of a table. One that only fills a column under a merged cell has no paragraphs.
#[derive(Default)]
pub(super) struct Cell<'a> {
    /// Its XML before its first paragraph, and after its last.
    pub head: &'a str,
    pub tail: &'a str,
    /// Its paragraphs that have text, or else its first.
    pub shown: Vec<Shown>,
    /// All its paragraphs, as indexes into [`Map::paragraphs`].
    pub paragraphs: Range<usize>,
}

/// A content control that still shows its prompt, such as "Click here to enter text".
pub(super) struct Prompt<'a> {
    /// The element that says so.
    pub flag: Range<usize>,
    /// The run properties of real text in it.
    pub format: &'a str,
}

/// Word stores a text box twice, the second time for older programs. These are the insides of both.
pub(super) struct Mirror {
    pub part: usize,
    pub original: Range<usize>,
    pub copy: Range<usize>,
}

/// A `w:p` or an `a:p`.
#[derive(Default)]
pub(super) struct Paragraph<'a> {
    pub part: usize,
    pub xml: Range<usize>,
    pub prefix: &'a str,
    pub start_tag: &'a str,
    pub properties: Properties<'a>,
    /// The end tag, and on a slide the properties that come before it.
    pub tail: &'a str,
    pub text: String,
    pub tokens: Vec<Token>,
    pub runs: Vec<Run<'a>>,
    /// What it starts inside of.
    pub scope: Scope,
    /// The paragraph just before it in the same parent, with no table between them.
    pub previous: Option<usize>,
    pub has_next: bool,
    /// Whether tokens are recorded. Reading needs only the text.
    is_mapped: bool,
    /// How much of the XML the tokens cover so far.
    covered: usize,
}

/// A paragraph's properties. Only Word's are taken apart.
#[derive(Clone, Default)]
pub(super) struct Properties<'a> {
    /// The whole element, as it is written.
    pub xml: &'a str,
    /// What a paragraph of the same look would have. On a slide that is the whole element.
    pub shared: String,
    /// The children of the run properties of the paragraph's mark. On a slide, a whole `rPr` element.
    pub mark_format: String,
    /// The tracked insertion or deletion of the mark, and the tracked change of its format.
    pub mark_revision: String,
    pub mark_change: &'a str,
    /// The section that ends here.
    pub section: &'a str,
    /// The tracked change of these properties.
    pub change: &'a str,
}

/// A `w:r` or an `a:r`.
pub(super) struct Run<'a> {
    pub xml: Range<usize>,
    pub start_tag: &'a str,
    pub properties: &'a str,
    /// Whether an edit has changed it, so that it must be written anew.
    pub is_changed: bool,
}

/// A piece of a paragraph.
#[derive(Clone)]
pub(super) struct Token {
    pub kind: TokenKind,
    pub xml: Range<usize>,
    /// What it shows, as a range of [`Paragraph::text`].
    pub text: Range<usize>,
    /// An index into [`Paragraph::runs`].
    pub run: Option<usize>,
    /// What the place just after it is inside of.
    pub scope: Scope,
    pub is_deleted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// Text, which can be split.
    Text,
    /// An element that stands for one character, such as a tab.
    Character,
    /// Something that an edit never removes. It may show a description, or nothing.
    Object(Obstacle),
    /// A part of a field's code.
    FieldCode,
    /// XML that shows nothing and may also stand between paragraphs, such as a bookmark.
    Marker,
    Open(Wrapper),
    Close,
    /// Text that an edit adds. Its token's run gives its format.
    Inserted(String),
    /// A paragraph break that an edit adds, with the properties of the paragraph after it if they differ.
    Break(Option<String>),
}

/// An element around runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wrapper {
    /// A link or the like, which can be closed and opened again.
    Link,
    /// A tracked insertion.
    Insertion,
    /// A field or a content control, which must stay in one piece.
    Whole,
}

/// What a place in the text is inside of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Scope {
    /// How many links, fields and locked controls. New text at their edge goes outside them.
    pub depth: u16,
    /// Why text here cannot change.
    pub lock: Option<Obstacle>,
    /// Whether the paragraph cannot be split here.
    pub is_unbreakable: bool,
    /// An index into [`Map::prompts`].
    pub prompt: Option<u32>,
}

impl Shown {
    /// Whether its label is a slide's heading, such as `# Slide 3: `.
    pub(super) fn is_slide_title(&self) -> bool {
        self.label.starts_with('#')
    }
}

impl Scope {
    /// The scope inside a link or a field that starts here.
    pub(super) fn nested(self, lock: Option<Obstacle>) -> Self {
        Self { depth: self.depth.saturating_add(1), lock: self.lock.or(lock), ..self }
    }
}

impl<'a> Paragraph<'a> {
    pub(super) fn new(
        part: usize,
        source: &'a str,
        element: &Element<'a>,
        scope: Scope,
        is_mapped: bool,
    ) -> Self {
        Self {
            part,
            xml: element.span.clone(),
            prefix: element.prefix,
            start_tag: &source[element.span.clone()],
            scope,
            is_mapped,
            covered: element.span.end,
            ..Self::default()
        }
    }

    /// Records the properties' element, which ends at `end`.
    pub(super) fn set_properties(&mut self, source: &'a str, end: usize) {
        self.properties.xml = &source[self.covered..end];
        self.covered = end;
    }

    /// Adds a token that is not inside a run.
    pub(super) fn push(
        &mut self,
        kind: TokenKind,
        xml: Range<usize>,
        text: &str,
        scope: Scope,
    ) -> Result<()> {
        self.cover_to(xml.start);
        self.covered = xml.end;
        self.push_token(kind, xml, text, scope, None)
    }

    /// Starts a run. A run that gets no tokens is kept like any other XML between tokens.
    pub(super) fn start_run(&mut self, source: &'a str, element: &Element) {
        if self.is_mapped {
            let start_tag = &source[element.span.clone()];
            self.runs.push(Run { xml: element.span.clone(), start_tag, properties: "", is_changed: false });
        }
    }

    pub(super) fn set_run_properties(&mut self, properties: &'a str) {
        if let Some(run) = self.runs.last_mut() {
            run.properties = properties;
        }
    }

    /// Adds a token inside the latest run.
    pub(super) fn push_in_run(
        &mut self,
        kind: TokenKind,
        xml: Range<usize>,
        text: &str,
        scope: Scope,
    ) -> Result<()> {
        if let Some(run) = self.runs.last() {
            self.cover_to(run.xml.start);
        }
        self.push_token(kind, xml, text, scope, self.runs.len().checked_sub(1))
    }

    pub(super) fn end_run(&mut self, end: usize) {
        let Some(last) = self.runs.len().checked_sub(1) else { return };
        if self.tokens.last().is_some_and(|token| token.run == Some(last)) {
            self.runs[last].xml.end = end;
            self.covered = end;
        } else {
            self.runs.pop();
        }
    }

    /// Ends the paragraph with the XML in `tail`.
    pub(super) fn end(&mut self, source: &'a str, tail: Range<usize>) {
        self.cover_to(tail.start);
        self.xml.end = tail.end;
        self.tail = &source[tail];
    }

    /// The scope of the place before the token at `index`.
    pub(super) fn scope_before(&self, index: usize) -> Scope {
        index.checked_sub(1).map_or(self.scope, |previous| self.tokens[previous].scope)
    }

    /// Keeps the XML between tokens, such as white space, comments and bookmarks.
    fn cover_to(&mut self, offset: usize) {
        if self.is_mapped && self.covered < offset {
            self.tokens.push(Token {
                kind: TokenKind::Marker,
                xml: self.covered..offset,
                text: self.text.len()..self.text.len(),
                run: None,
                scope: self.scope_before(self.tokens.len()),
                is_deleted: false,
            });
            self.covered = offset;
        }
    }

    fn push_token(
        &mut self,
        kind: TokenKind,
        xml: Range<usize>,
        text: &str,
        scope: Scope,
        run: Option<usize>,
    ) -> Result<()> {
        let start = self.text.len();
        self.text.try_reserve(text.len())?;
        // Office programs draw a raw line ending in the XML as a space.
        if memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some() {
            self.text.push_str(&text.replace(['\n', '\r'], " "));
        } else {
            self.text.push_str(text);
        }
        if self.tokens.len() >= MAX_TOKENS {
            return Err(Error::TooLarge(Limit::Memory));
        }
        if self.is_mapped {
            self.tokens.push(Token {
                kind,
                xml,
                text: start..self.text.len(),
                run,
                scope,
                is_deleted: false,
            });
        }
        Ok(())
    }
}
