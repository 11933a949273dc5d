//! Parsing with tree-sitter, within a time limit.
//!
//! Some grammars are given an altered copy of the text: see [`grammar_input`]. The copy has every token at the same
//! byte offset, but may have fewer line breaks. So lines are always computed from offsets, never from a node's `Point`.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};
use std::time::Instant;

use tree_sitter::{InputEdit, Node, ParseOptions, ParseState, Parser, Point};

use crate::Language;
use crate::lines::LineStarts;
use crate::validate::{json, python};

/// Larger files are not parsed. They would delay a reply, and a tree takes about 30 times the memory of its text.
pub const MAX_PARSED_BYTES: usize = 1 << 20;

/// A syntax tree whose byte offsets are those of the file's text. Cloning it is cheap.
#[derive(Clone)]
pub struct Tree {
    language: Language,
    tree: tree_sitter::Tree,
}

/// A place where the grammar failed.
#[derive(Debug)]
pub struct ParseError {
    /// The lines that it covers, from 0. The range is never empty.
    pub lines: Range<usize>,
    /// The line among them that is most likely at fault.
    pub likely_line: usize,
    /// What is wrong, if that is known.
    pub detail: Option<String>,
}

impl Tree {
    /// Whether the language has a grammar, and the text is small enough and safe to give to it.
    pub fn can_parse(language: Language, text: &str) -> bool {
        if text.len() > MAX_PARSED_BYTES {
            return false;
        }
        // The Python and YAML scanners overflow their buffer when blocks nest a few hundred deep, which aborts the
        // process. The YAML scanner also counts lines and columns in 16 bits.
        match language {
            Language::Markdown => false,
            Language::Python => !is_indented_beyond(300, text, b" \t\x0C\\"),
            Language::Yaml => {
                !is_indented_beyond(120, text, b" \t-?:")
                    && text.lines().enumerate().all(|(row, line)| row.max(line.len()) < 32_000)
            }
            _ => true,
        }
    }

    /// Parses a text. Returns `None` if [`Tree::can_parse`] is false or the deadline passes.
    pub fn parse(language: Language, text: &str, deadline: Instant) -> Option<Self> {
        if !Self::can_parse(language, text) {
            return None;
        }
        run_parser(language, &grammar_input(language, text), None, deadline)
    }

    /// Like [`Tree::parse`] for `new`, but reuses the unchanged parts of this tree, which was parsed from `old`.
    pub fn reparse(&self, old: &str, new: &str, deadline: Instant) -> Option<Self> {
        if !Self::can_parse(self.language, new) {
            return None;
        }
        let input = grammar_input(self.language, new);
        // Error recovery depends on which nodes were reused, so a tree with errors is always parsed from scratch.
        if !self.has_error() {
            let mut edited = self.tree.clone();
            edited.edit(&edit_between(grammar_input(self.language, old).as_bytes(), input.as_bytes()));
            let tree = run_parser(self.language, &input, Some(&edited), deadline)?;
            if !tree.has_error() {
                return Some(tree);
            }
        }
        run_parser(self.language, &input, None, deadline)
    }

    /// Whether the grammar failed anywhere.
    pub fn has_error(&self) -> bool {
        self.root().has_error()
    }

    /// The outermost errors, in order. `text` is the text that was parsed.
    pub fn errors(&self, text: &str) -> Vec<ParseError> {
        let lines = LineStarts::new(text.trim_end());
        let mut errors = Vec::new();
        let mut pending = vec![self.root()];
        while let Some(node) = pending.pop().filter(Node::has_error) {
            let faulty_children: Vec<_> = node.children(&mut node.walk()).filter(Node::has_error).collect();
            // A node can have an error and no faulty child, if the missing token is hidden in the tree.
            if node.is_error() || faulty_children.is_empty() {
                let last_byte = node.end_byte().saturating_sub(1).max(node.start_byte());
                let is_missing_token = node.is_missing() && !node.is_named();
                errors.push(ParseError {
                    lines: lines.index_of(node.start_byte())..lines.index_of(last_byte) + 1,
                    likely_line: lines.index_of(likely_fault(node).start_byte()),
                    detail: is_missing_token.then(|| format!("`{}` is missing", node.kind())),
                });
            } else {
                pending.extend(faulty_children.into_iter().rev());
            }
        }
        errors
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }
}

fn run_parser(
    language: Language,
    input: &str,
    previous: Option<&tree_sitter::Tree>,
    deadline: Instant,
) -> Option<Tree> {
    let mut parser = Parser::new();
    if let Err(error) = parser.set_language(&grammar(language)?) {
        tracing::warn!(?language, %error, "the grammar could not be loaded");
        return None;
    }
    let mut check_deadline = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut check_deadline);
    let mut read = |offset: usize, _| input.as_bytes().get(offset..).unwrap_or_default();
    let Some(tree) = parser.parse_with_options(&mut read, previous, Some(options)) else {
        tracing::debug!(?language, bytes = input.len(), "parsing timed out");
        return None;
    };
    Some(Tree { language, tree })
}

fn grammar(language: Language) -> Option<tree_sitter::Language> {
    Some(tree_sitter::Language::new(match language {
        Language::C => tree_sitter_c::LANGUAGE,
        Language::Cpp => tree_sitter_cpp::LANGUAGE,
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::Java => tree_sitter_java::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::Json | Language::Jsonc => tree_sitter_json::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::Shell => tree_sitter_bash::LANGUAGE,
        Language::Toml => tree_sitter_toml_ng::LANGUAGE,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Yaml => tree_sitter_yaml::LANGUAGE,
        Language::Markdown => return None,
    }))
}

/// The text with whatever the grammar handles badly overwritten, byte for byte. A line break may be added at the end.
fn grammar_input(language: Language, text: &str) -> Cow<'_, str> {
    let mut input: Cow<'_, str> = match language {
        Language::Json | Language::Jsonc => json::without_extensions(text).into(),
        Language::Python => python::with_lines_joined(text).into(),
        // The Bash scanner uses a character as an index into a table of 256 entries.
        Language::Shell if !text.is_ascii() => {
            text.bytes().map(|byte| if byte.is_ascii() { char::from(byte) } else { 'x' }).collect()
        }
        _ => text.into(),
    };
    debug_assert_eq!(input.len(), text.len());
    // Several grammars require a line break after the last line.
    if !input.ends_with('\n') {
        input.to_mut().push('\n');
    }
    input
}

/// An error node also contains the valid code before the fault. The fault is in the innermost error, at the first
/// token that did not become part of a larger node.
fn likely_fault(mut node: Node<'_>) -> Node<'_> {
    while let Some(inner) = node.children(&mut node.walk()).find(Node::has_error) {
        node = inner;
    }
    node.children(&mut node.walk()).find(|child| !child.is_named()).unwrap_or(node)
}

fn edit_between(old: &[u8], new: &[u8]) -> InputEdit {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let point = |before: &[u8]| {
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        Point::new(memchr::memchr_iter(b'\n', before).count(), before.len() - line_start)
    };
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point(&old[..start]),
        old_end_position: point(&old[..old_end]),
        new_end_position: point(&new[..new_end]),
    }
}

/// Whether any line of code starts with more than `max_width` columns of the `indentation` characters.
fn is_indented_beyond(max_width: usize, text: &str, indentation: &[u8]) -> bool {
    let (mut width, mut next) = (0, 0);
    memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]).any(|end| {
        let line = &text[std::mem::replace(&mut next, end + 1)..end];
        let start = line.bytes().take_while(|byte| indentation.contains(byte));
        let len = start.map(|byte| width += if byte == b'\t' { 8 } else { 1 }).count();
        let is_beyond = width > max_width && len < line.len() && !line[len..].starts_with('#');
        if len < line.len() || !line.ends_with('\\') {
            width = 0;
        }
        is_beyond
    })
}
