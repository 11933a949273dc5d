//! Collecting definitions from a syntax tree.
//!
//! The walk enters only the nodes that can contain a definition, so it costs a small part of what parsing does.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use tree_sitter::{Node, TreeCursor};

use super::layout::Layout;
use super::rules::{self, Found, Step};
use super::{Item, Kind, signature};
use crate::lines::{indentation_before, line_start};
use crate::{Language, Tree};

/// After this long, the outline is made from the layout instead.
const PARSE_TIMEOUT: Duration = Duration::from_secs(3);
/// Deeper nodes are not entered, which bounds the recursion.
const MAX_NODE_DEPTH: u32 = 100;

/// The file's definitions, or `None` if it cannot be parsed at all.
pub(super) fn items(language: Language, text: &str) -> Option<Vec<Item>> {
    let tree = Tree::parse(language, text, Instant::now() + PARSE_TIMEOUT)?;
    let mut walker = Walker {
        language,
        text,
        has_error: tree.has_error(),
        items: Vec::new(),
        suspects: Vec::new(),
        opaque: Vec::new(),
    };
    walker.visit_children(&mut tree.root().walk(), None, None, 0);
    Some(walker.finish())
}

struct Walker<'a> {
    language: Language,
    text: &'a str,
    has_error: bool,
    /// The definitions that the grammar parsed correctly, in order.
    items: Vec<Item>,
    /// The definitions that contain an error, or whose end may be wrong because of one.
    suspects: Vec<Item>,
    /// The parts that the grammar accepts but does not parse as definitions, such as the bodies of macro calls.
    opaque: Vec<Range<usize>>,
}

impl Walker<'_> {
    /// `outer` is the kind of the definition around these nodes. `wrapper` is a node such as `export …`, whose start
    /// and end count as those of the definition in it.
    fn visit_children(
        &mut self,
        cursor: &mut TreeCursor<'_>,
        outer: Option<Kind>,
        wrapper: Option<Extent>,
        depth: u32,
    ) {
        if depth == MAX_NODE_DEPTH || !cursor.goto_first_child() {
            return;
        }
        // Rust's attributes and the decorators of TypeScript's methods are siblings of what they apply to.
        let mut decorators_start = None;
        loop {
            let node = cursor.node();
            if node.is_named() {
                let kind = node.kind();
                if rules::is_decorator(kind) {
                    decorators_start.get_or_insert(node.start_byte());
                } else if !kind.ends_with("comment") {
                    let start = decorators_start.take();
                    let step = if node.is_error() {
                        Step::Enter
                    } else {
                        rules::step(self.language, node, kind, self.text, outer)
                    };
                    self.take_step(step, cursor, outer, wrapper, start, depth + 1);
                }
            }
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }

    fn take_step(
        &mut self,
        step: Step<'_>,
        cursor: &mut TreeCursor<'_>,
        outer: Option<Kind>,
        wrapper: Option<Extent>,
        decorators_start: Option<usize>,
        depth: u32,
    ) {
        let node = cursor.node();
        let own_start = decorators_start.unwrap_or(node.start_byte());
        let extent = || {
            let Extent { start, header, end } =
                wrapper.unwrap_or(Extent { start: own_start, header: None, end: node.end_byte() });
            Extent { start, header: header.or_else(|| rules::header_start(node)), end }
        };
        match step {
            Step::Skip => {}
            Step::Enter => self.visit_children(cursor, outer, None, depth),
            Step::EnterLocal => self.visit_children(cursor, Some(Kind::Function), None, depth),
            Step::Wrap => self.visit_children(cursor, outer, Some(extent()), depth),
            Step::Opaque => self.opaque.push(node.byte_range()),
            Step::Define(found) => {
                let (kind, body) = (found.kind, found.body);
                self.add(node, found, extent());
                if let Some(body) = body {
                    self.visit_children(&mut body.walk(), Some(kind), None, depth);
                }
            }
        }
    }

    fn add(&mut self, node: Node<'_>, found: Found<'_>, extent: Extent) {
        let text = self.text;
        // The tree may include a line break that was added after the text.
        let clamp = |offset: usize| text.floor_char_boundary(offset);
        let header = clamp(extent.header.unwrap_or(node.start_byte()));
        let signature = match found.signature {
            Some(signature) => signature,
            None => signature(self.language, &text[header..clamp(found.header_end).max(header)]),
        };
        let range = clamp(extent.start)..clamp(extent.end);
        let item = Item { name: found.name, signature, kind: found.kind, range, header };
        // In Python, an error just below a definition can end it early without being inside it.
        let is_python = self.language == Language::Python;
        if self.has_error && (node.has_error() || is_python || self.is_closer_misplaced(&item)) {
            self.suspects.push(item);
        } else if !item.name.is_empty() {
            self.items.push(item);
        }
    }

    /// Whether the definition ends at a `}` whose indentation shows that it closes something else.
    fn is_closer_misplaced(&self, item: &Item) -> bool {
        let Some(header_indentation) = indentation_before(self.text, item.header) else { return false };
        let last_line = &self.text[line_start(self.text, item.range.end)..item.range.end];
        let code = last_line.trim_start();
        code.starts_with('}') && last_line.len() - code.len() != header_indentation.len()
    }

    /// Adds what the layout finds where the grammar failed.
    fn finish(self) -> Vec<Item> {
        let Self { language, text, has_error, mut items, suspects, opaque } = self;
        if !has_error && opaque.is_empty() {
            return items;
        }
        let layout = Layout::new(language, text);
        let mut by_layout = layout.items();
        items.retain(|item| !has_error || !is_misparsed(item));
        let mut well_parsed = Vec::from_iter(items.iter().map(|item| item.range.clone()));
        well_parsed.dedup_by(|inner, outer| inner.end <= outer.end);
        by_layout.retain(|item| {
            contains(&opaque, item.header) || has_error && !contains(&well_parsed, item.header)
        });
        let mut known = KnownItems::default();
        items.iter().for_each(|item| known.insert(item));
        by_layout.retain(|item| !known.contains(item));
        by_layout.iter().for_each(|item| known.insert(item));
        items.extend(by_layout);
        for mut item in suspects {
            if !known.contains(&item)
                && !is_misparsed(&item)
                && indentation_before(text, item.header).is_some()
            {
                item.range.end = layout.end_of(item.header, item.kind);
                items.push(item);
            }
        }
        items
    }
}

/// Whether one of the ranges, which are sorted and disjoint, contains an offset.
fn contains(ranges: &[Range<usize>], offset: usize) -> bool {
    ranges
        .get(ranges.partition_point(|range| range.end <= offset))
        .is_some_and(|range| range.contains(&offset))
}

/// After a stray `}`, a grammar can take `if (open) {` for a method. After a macro, it can take a class for a header.
fn is_misparsed(item: &Item) -> bool {
    let is_statement = ["for", "if", "switch", "while", "noexcept"].contains(&item.name.as_str());
    item.name.is_empty() || is_statement || item.signature.contains(" { ") && item.signature.ends_with('…')
}

/// The definitions that were found already. The two methods may disagree on where one starts or ends.
#[derive(Default)]
struct KnownItems {
    headers: HashSet<usize>,
    /// The end of each definition, by its name, its kind and its start.
    ends: BTreeMap<(String, Kind, usize), usize>,
}

impl KnownItems {
    fn insert(&mut self, item: &Item) {
        self.headers.insert(item.header);
        self.ends.insert((item.name.clone(), item.kind, item.range.start), item.range.end);
    }

    /// Whether a known definition has the same header, or overlaps this one and has the same name and kind.
    fn contains(&self, item: &Item) -> bool {
        let key = |offset| (item.name.clone(), item.kind, offset);
        let last_namesake = self.ends.range(key(0)..key(item.range.end)).next_back();
        self.headers.contains(&item.header) || last_namesake.is_some_and(|(_, &end)| end > item.range.start)
    }
}

/// The extent of a definition together with the nodes that wrap it.
#[derive(Clone, Copy)]
struct Extent {
    start: usize,
    /// Where the signature starts. `None` if the wrapper adds only decorators.
    header: Option<usize>,
    end: usize,
}
