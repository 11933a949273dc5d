//! Finding definitions by keywords and indentation.
//!
//! A grammar that meets a missing bracket may misread all the rest of the file, while the indentation still shows what
//! the author meant. This method is also many times faster than parsing, but it misses code in unusual layouts.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use super::{Item, Kind, MAX_DEPTH, headers, signature};
use crate::Language;
use crate::lexer;
use crate::lines::code_lines;

/// A header is looked for in at most this many bytes from the start of its line.
const MAX_HEADER_BYTES: usize = 1500;
/// How many lines of decorators and the like are looked for above a header.
const MAX_DECORATOR_LINES: usize = 100;

pub(super) struct Layout<'a> {
    language: Language,
    text: &'a str,
    masked: lexer::Masked,
    /// The lines that contain code.
    lines: Vec<Line>,
    /// For the offset of each `{`, the offset of its `}`.
    brace_pairs: OnceCell<HashMap<usize, usize>>,
}

struct Line {
    /// The range of its content, without the whitespace around it.
    range: Range<usize>,
    /// The width of its indentation.
    indent: usize,
}

impl<'a> Layout<'a> {
    pub(super) fn new(language: Language, text: &'a str) -> Self {
        let masked = lexer::mask(language, text);
        let line = |(start, column, content): (usize, usize, &str)| {
            let tabs = masked.code[start - column..start].bytes().filter(|&byte| byte == b'\t').count();
            Line { range: start..start + content.len(), indent: column + 7 * tabs }
        };
        let lines = code_lines(&masked.code).map(line).collect();
        Self { language, text, masked, lines, brace_pairs: OnceCell::new() }
    }

    /// The definitions in the whole file.
    pub(super) fn items(&self) -> Vec<Item> {
        let mut items: Vec<Item> =
            self.masked.directives.iter().filter_map(|range| self.macro_item(range)).collect();
        // The end and kind of each definition around the current line.
        let mut open: Vec<(usize, Kind)> = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let start = line.range.start;
            while open.pop_if(|(end, _)| *end <= start).is_some() {}
            let outer = open.last().map(|&(_, kind)| kind);
            let window = start..self.text.floor_char_boundary(start + MAX_HEADER_BYTES);
            let (code, text) = (&self.masked.code[window.clone()], &self.text[window]);
            let Some((name, kind)) = headers::parse(self.language, code, text, outer) else { continue };
            // An indented variable outside any definition is in a block, or is a keyword argument.
            let is_local =
                matches!(outer, Some(Kind::Function | Kind::Variable)) || outer.is_none() && line.indent > 0;
            if kind == Kind::Variable && is_local || open.len() == MAX_DEPTH {
                continue;
            }
            let end = self.end_of(start, kind);
            let first = self.first_header_line(index);
            let header = self.lines[first].range.start;
            let header_end = start + header_len(self.language, kind, &code[..code.len().min(end - start)]);
            let signature =
                signature(self.language, &self.text[header..self.text.floor_char_boundary(header_end)]);
            items.push(Item { name, signature, kind, range: self.start_of_decorators(first)..end, header });
            open.push((end, kind));
        }
        items
    }

    /// The end of the definition whose header is on the line that contains `header`.
    pub(super) fn end_of(&self, header: usize, kind: Kind) -> usize {
        let index = self.lines.partition_point(|line| line.range.end <= header);
        let Some(first) = self.lines.get(index) else { return self.text.len() };
        let mut last = first;
        for line in &self.lines[index + 1..] {
            if self.language != Language::Python && last.indent == first.indent {
                if self.code(last).ends_with([';', '}']) && !self.is_label(self.code(last)) {
                    break;
                }
                // If a namespace's content is not indented, only the braces tell where it ends.
                if kind == Kind::Namespace && self.code(last).ends_with('{') && line.indent <= first.indent {
                    return self.closing_brace(last.range.end - 1).map_or(self.text.len(), |at| at + 1);
                }
            }
            let code = self.code(line);
            // Inside brackets, Python allows any indentation.
            let is_in_brackets = self.language == Language::Python
                && self.code(last).ends_with([',', '\\', '(', '[', '{'])
                && !headers::starts_with_keyword(self.language, code)
                && !code.starts_with('@');
            let continues = is_in_brackets || line.indent == first.indent && continues_definition(code);
            if line.indent <= first.indent && !continues && !self.is_label(code) {
                break;
            }
            last = line;
        }
        last.range.end
    }

    fn code(&self, line: &Line) -> &str {
        &self.masked.code[line.range.clone()]
    }

    /// Labels such as `public:` and `cleanup:` are often indented less than the code around them.
    fn is_label(&self, code: &str) -> bool {
        let is_words =
            |label: &str| label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_ ".contains(&byte));
        (self.language.is_c_family() || self.language == Language::Go)
            && code.trim_end_matches([';', ' ']).strip_suffix(':').is_some_and(is_words)
    }

    /// In C and C++, a return type or `template <…>` may stand on the lines above the name.
    fn first_header_line(&self, mut index: usize) -> usize {
        for _ in 0..3 {
            let Some(above) = self.lines[..index].last().filter(|_| self.language.is_c_family()) else {
                break;
            };
            let gap = &self.text[above.range.end..self.lines[index].range.start];
            let is_adjacent = gap.matches('\n').count() == 1;
            let is_aligned =
                above.indent == self.lines[index].indent || self.code(above).starts_with("template");
            if !is_adjacent || !is_aligned || self.code(above).ends_with([';', '{', '}', ':', ')', ',']) {
                break;
            }
            index -= 1;
        }
        index
    }

    /// The start of the decorators, annotations or attributes above a line.
    fn start_of_decorators(&self, index: usize) -> usize {
        let header = &self.lines[index];
        let mut start = header.range.start;
        for line in self.lines[..index].iter().rev().take(MAX_DECORATOR_LINES) {
            let code = self.code(line);
            if line.indent > header.indent
                || line.indent == header.indent && code.starts_with([')', ']'])
                || code == "})"
            {
                continue;
            }
            let is_decorator = code.starts_with('@') || code.starts_with("#[");
            if line.indent < header.indent || !is_decorator || code.ends_with([';', '}']) {
                break;
            }
            start = line.range.start;
        }
        start
    }

    /// The macro that a directive defines. One without a value, such as an include guard, is left out.
    fn macro_item(&self, range: &Range<usize>) -> Option<Item> {
        let rest = self.text[range.start + 1..range.end].trim_start().strip_prefix("define")?.trim_start();
        let name_len = rest.find(|character: char| !character.is_alphanumeric() && character != '_')?;
        let header_len = if rest[name_len..].starts_with('(') { rest.find(')')? + 1 } else { name_len };
        (!rest[name_len..].trim().is_empty()).then(|| Item {
            name: rest[..name_len].into(),
            signature: signature(self.language, &format!("#define {}", &rest[..header_len])),
            kind: Kind::Variable,
            range: range.clone(),
            header: range.start,
        })
    }

    fn closing_brace(&self, opener: usize) -> Option<usize> {
        let pair_braces = || {
            let mut pairs = HashMap::new();
            let mut open = Vec::new();
            for (at, brace) in self.masked.code.match_indices(['{', '}']) {
                if brace == "{" {
                    open.push(at);
                } else if let Some(opener) = open.pop() {
                    pairs.insert(opener, at);
                }
            }
            pairs
        };
        self.brace_pairs.get_or_init(pair_braces).get(&opener).copied()
    }
}

/// Whether a line with the same indentation as a header belongs to that definition.
fn continues_definition(code: &str) -> bool {
    code.starts_with(['{', '}', ')', ']', '>']) || code == "where" || code.starts_with("where ")
}

/// The length of the signature at the start of a definition's code.
fn header_len(language: Language, kind: Kind, code: &str) -> usize {
    let mut depth = 0_usize;
    for (at, byte) in code.bytes().enumerate() {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b'=' if depth == 0 && kind == Kind::Variable => return at,
            b':' if depth == 0 && kind != Kind::Variable && language == Language::Python => return at,
            b'{' | b';' if depth == 0 => return at,
            // The parenthesis is never closed, or it holds a callback.
            b'{' | b':' if code[at + 1..].starts_with('\n') && !code[..at].ends_with('(') => return at,
            _ => {}
        }
    }
    code.len()
}
