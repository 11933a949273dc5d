//! Outlines: a file's definitions or headings, with their names, signatures and lines.
//!
//! Each source of definitions returns a flat list of [`Item`]s. Nesting and dotted names then follow from which item
//! contains which. The sources are:
//!
//! - `walk`, for code that a grammar can parse, with the `rules` of each language;
//! - `layout`, which needs only keywords and indentation, for code that is broken or too large to parse;
//! - `data`, for JSON, TOML and YAML;
//! - `markdown`.

mod c_macros;
mod data;
mod headers;
mod layout;
mod lookup;
mod markdown;
#[cfg(feature = "grammars")]
mod rules;
#[cfg(feature = "grammars")]
mod walk;

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

pub(crate) use self::headers::starts_with_keyword;
use crate::lines::{LineStarts, indentation_before, line_start};
use crate::{Language, lexer};

/// Longer names and signatures are cut to this many bytes.
const MAX_LABEL_BYTES: usize = 200;
/// Definitions that are nested deeper are left out. This also bounds the length of dotted names.
const MAX_DEPTH: usize = 12;

/// The definitions or headings of one file.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    definitions: Vec<Definition>,
}

/// A definition in code, a key in a data file, or a heading with its section.
///
/// It displays as its row in an outline, such as `  40-88 def open(self)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// Its name, after those of the definitions that it belongs to, joined by dots: `Shop.open`.
    pub name: String,
    /// Its header on one line, without comments and decorators.
    pub signature: String,
    /// How many definitions contain it.
    pub depth: usize,
    /// Its lines, from 1, including the comments and decorators directly above it.
    pub lines: RangeInclusive<u64>,
    /// The line on which its signature starts.
    pub line: u64,
    /// The offset in `name` after the names of the definitions that contain it.
    own_name_start: usize,
    /// The index of the definition that directly contains it.
    parent: Option<usize>,
}

/// A heading of a document, or the title of a sheet or slide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    /// 1 for the highest level.
    pub level: usize,
    /// Its text, without markup.
    pub title: String,
    /// Its line, from 1.
    pub line: u64,
}

/// Whether the file's name indicates a language that [`outline`] supports.
pub fn has_outline(path: &Path) -> bool {
    Language::of(path).is_some()
}

/// Outlines a file. Returns `None` only if [`has_outline`] is false: a file with syntax errors gets an outline too.
pub fn outline(path: &Path, text: &str) -> Option<Outline> {
    outline_with(path, text, code_items)
}

/// Like [`outline`], but code is read by its keywords and indentation instead of being parsed. That is many times
/// faster, and misses definitions in unusual layouts. `text` may be only the start of a file.
pub fn quick_outline(path: &Path, text: &str) -> Option<Outline> {
    outline_with(path, text, |language, text| layout::Layout::new(language, text).items())
}

fn outline_with(path: &Path, text: &str, code_items: fn(Language, &str) -> Vec<Item>) -> Option<Outline> {
    let language = Language::of(path)?;
    let items = match language {
        Language::Markdown => return Some(markdown::outline(text)),
        Language::Json | Language::Jsonc => data::json_items(text),
        Language::Toml => data::toml_items(text),
        Language::Yaml => data::yaml_items(text),
        Language::C | Language::Cpp => code_items(language, &c_macros::hide(language, text)),
        _ => code_items(language, text),
    };
    Some(Outline::from_items(items, language, text))
}

impl Outline {
    /// The outline of a document whose headings are given in order. A section ends before the next heading of the same
    /// or a higher level, or at `last_line`.
    pub fn from_headings(headings: impl IntoIterator<Item = Heading>, last_line: u64) -> Self {
        let mut outline = Self::default();
        // The level and index of each section that has not ended yet.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for Heading { level, title, line } in headings {
            while let Some((_, index)) = open.pop_if(|(open_level, _)| *open_level >= level) {
                let section = &mut outline.definitions[index];
                section.lines = section.line..=line.saturating_sub(1).max(section.line);
            }
            let title = one_line(&title);
            let signature = format!("{} {title}", "#".repeat(level.min(MAX_DEPTH)));
            let parent = open.last().map(|&(_, index)| index);
            open.push((level, outline.definitions.len()));
            outline.push(&title, signature, line..=last_line.max(line), line, parent);
        }
        outline
    }

    /// All definitions, in the order of the file. Each comes before those that it contains.
    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// The innermost definition that contains a line.
    pub fn enclosing(&self, line: u64) -> Option<&Definition> {
        let started = self.definitions.partition_point(|definition| *definition.lines.start() <= line);
        let last = self.definitions[..started].last();
        std::iter::successors(last, |inner| self.parent_of(inner)).find(|outer| outer.lines.contains(&line))
    }

    /// The innermost definition that has a line in its body, which is the part below its signature's first line.
    pub fn holder(&self, line: u64) -> Option<&Definition> {
        std::iter::successors(self.enclosing(line), |inner| self.parent_of(inner))
            .find(|outer| outer.line < line)
    }

    fn parent_of(&self, definition: &Definition) -> Option<&Definition> {
        definition.parent.map(|index| &self.definitions[index])
    }

    fn from_items(mut items: Vec<Item>, language: Language, text: &str) -> Self {
        items.sort_by_key(|item| item.header);
        let lines = LineStarts::new(text);
        let mut outline = Self::default();
        // The items that contain the current one, each with the index of its definition.
        let mut open: Vec<(Item, usize)> = Vec::new();
        for mut item in items {
            while open.pop_if(|(outer, _)| outer.range.end <= item.header).is_some() {}
            // An error above a local variable can make it look like a global one.
            let is_local = open.last().is_some_and(|(outer, _)| outer.kind == Kind::Function);
            if open.len() == MAX_DEPTH || is_local && item.kind == Kind::Variable {
                continue;
            }
            let mut first = lines.number_of(start_of_comments(language, text, item.range.start));
            if let Some(previous) = outline.definitions.last() {
                first = first.max(previous.line);
            }
            if let Some((outer, _)) = open.last() {
                item.range.end = item.range.end.min(outer.range.end);
            }
            let line = lines.number_of(item.header);
            let last = lines.number_of(text[..item.range.end].trim_end().len().saturating_sub(1)).max(line);
            let index = outline.definitions.len();
            let parent = open.last().map(|&(_, index)| index);
            outline.push(
                &one_line(&item.name),
                std::mem::take(&mut item.signature),
                first..=last,
                line,
                parent,
            );
            open.push((item, index));
        }
        outline
    }

    fn push(
        &mut self,
        own_name: &str,
        signature: String,
        lines: RangeInclusive<u64>,
        line: u64,
        parent: Option<usize>,
    ) {
        let (name, depth) = match parent.map(|index| &self.definitions[index]) {
            Some(outer) => (format!("{}.{own_name}", outer.name), outer.depth + 1),
            None => (own_name.to_owned(), 0),
        };
        let own_name_start = name.len() - own_name.len();
        self.definitions.push(Definition { name, signature, depth, lines, line, own_name_start, parent });
    }
}

impl fmt::Display for Definition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:indent$}{}", "", self.lines.start(), indent = 2 * self.depth)?;
        if self.lines.end() > self.lines.start() {
            write!(out, "-{}", self.lines.end())?;
        }
        write!(out, " {}", self.signature)
    }
}

/// A definition as it is first found: with byte offsets, and without its place among the others.
struct Item {
    /// It has dots if the definition names its own owner, as a Go method does.
    name: String,
    signature: String,
    kind: Kind,
    /// From its first decorator to its end.
    range: Range<usize>,
    /// The offset at which its signature starts.
    header: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A namespace or module. Its content may not be indented.
    Namespace,
    /// A class, struct, interface or the like, or a key in a data file.
    Type,
    Function,
    /// A global variable, constant or macro.
    Variable,
}

fn code_items(language: Language, text: &str) -> Vec<Item> {
    #[cfg(feature = "grammars")]
    if let Some(items) = walk::items(language, text) {
        return items;
    }
    layout::Layout::new(language, text).items()
}

/// Where the comments start that stand directly above `start`, with no blank line between.
fn start_of_comments(language: Language, text: &str, mut start: usize) -> usize {
    while let Some(indentation) = indentation_before(text, start)
        && let Some(above) = text[..start - indentation.len()].strip_suffix('\n')
    {
        let line = above[line_start(above, above.len())..].trim_start_matches([' ', '\t']);
        let marker = if language.has_hash_comments() { "#" } else { "//" };
        start = match line.strip_prefix(marker) {
            // `#!` and `//!` describe the whole file.
            Some(comment) if comment.starts_with('!') && !language.is_c_family() => break,
            Some(_) => above.len() - line.len(),
            None if marker == "//" && line.trim_end().ends_with("*/") => {
                let inside = &above[..above.trim_end().len() - 2];
                let after_previous = inside.rfind("*/").unwrap_or(0);
                let mut openers =
                    inside[after_previous..].match_indices("/*").map(|(at, _)| after_previous + at);
                match openers.next().filter(|&at| indentation_before(text, at).is_some()) {
                    Some(at) => at,
                    None => break,
                }
            }
            None => break,
        };
    }
    start
}

/// A definition's header on one line, without comments and without the punctuation that opens its body.
fn signature(language: Language, header: &str) -> String {
    // A header can be most of a minified file, so only its start is looked at.
    let header = &header[..header.floor_char_boundary(10 * MAX_LABEL_BYTES)];
    if !header.contains(['\n', '#', '/']) {
        return one_line(header.trim_end_matches([' ', '{', ':', '=', ';']));
    }
    let code = lexer::without_comments(language, header);
    let mut joined = String::new();
    for line in code.lines().map(|line| line.trim().trim_end_matches('\\')).filter(|line| !line.is_empty()) {
        if line.starts_with([')', ']', '>']) {
            joined.truncate(joined.trim_end_matches(',').len());
        } else if !joined.is_empty() && !joined.ends_with(['(', '[', '<']) {
            joined.push(' ');
        }
        joined += line;
    }
    one_line(joined.trim_end_matches([' ', '{', ':', '=', ';', ',']))
}

/// The text with each run of whitespace as one space, cut to [`MAX_LABEL_BYTES`].
fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len().min(MAX_LABEL_BYTES));
    for word in text.split(|character: char| character.is_whitespace() || character.is_control()) {
        if !line.is_empty() && !word.is_empty() {
            line.push(' ');
        }
        line += word;
        if line.len() > MAX_LABEL_BYTES {
            line.truncate(line.floor_char_boundary(MAX_LABEL_BYTES));
            line.push('…');
            break;
        }
    }
    line
}
