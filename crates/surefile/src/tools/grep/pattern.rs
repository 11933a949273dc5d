//! Compiling the pattern of a search.

use std::convert::Infallible;
use std::ops::Range;

use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use regex_syntax::ast::{self, Ast, ClassSet, ClassSetItem, LiteralKind};
use regex_syntax::hir::{Hir, HirKind};
use surefile_text::names::{composed, decomposed};

use crate::base::refusal::{Problem, Refusal};
use crate::base::request::GrepRequest;

pub(super) const REGEX_MEMORY: usize = 32 << 20;
/// A regex engine cannot be interrupted, so one call of it gets at most this many bytes times states.
/// At worst that takes about a tenth of a second.
const WORK_PER_STEP: usize = 16 << 20;
const SMALLEST_STEP: usize = 1024;

pub(super) struct Pattern {
    pub(super) matcher: RegexMatcher,
    /// The regular expression that is searched for, which has its letters in both Unicode normal forms.
    pub(super) hir: Hir,
    pub(super) is_multiline: bool,
    /// Whether hiding a line's secrets can only take matches away, and never add one.
    pub(super) ignores_markers: bool,
    /// How many bytes may be searched between two checks for a cancellation.
    pub(super) step: usize,
}

impl Pattern {
    pub(super) fn new(request: &GrepRequest) -> Result<Self, Refusal> {
        // An error must be about the pattern as it was sent.
        in_both_forms(&request.pattern)
            .and_then(|text| Self::compile(&text, request).ok())
            .map_or_else(|| Self::compile(&request.pattern, request), Ok)
    }

    fn compile(text: &str, request: &GrepRequest) -> Result<Self, Refusal> {
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(request.ignore_case)
            .multi_line(true)
            .dot_matches_new_line(request.multiline)
            .line_terminator((!request.multiline).then_some(b'\n'))
            .size_limit(REGEX_MEMORY)
            .dfa_size_limit(REGEX_MEMORY)
            .build(text)
            .map_err(|error| match error.kind() {
                ErrorKind::NotAllowed(_) => Problem::LineBreakInPattern.into(),
                _ => bad_pattern(text, &error),
            })?;
        let hir = regex_syntax::ParserBuilder::new()
            .utf8(false)
            .case_insensitive(request.ignore_case)
            .multi_line(true)
            .dot_matches_new_line(request.multiline)
            .build()
            .parse(text)
            .map_err(|error| bad_pattern(text, &error))?;
        let step = (WORK_PER_STEP / states_of(&hir).max(1)).max(SMALLEST_STEP);
        let ignores_markers = !request.multiline && super::view::ignores_markers(&hir);
        Ok(Self { matcher, hir, is_multiline: request.multiline, ignores_markers, step })
    }
}

fn bad_pattern(pattern: &str, error: &dyn std::error::Error) -> Refusal {
    let words = error.to_string();
    // The message repeats the pattern before the cause, so keep only the cause.
    let cause = words.rsplit_once("error: ").map_or(words.as_str(), |(_, cause)| cause);
    let escape =
        |character| r"\.+*?()|[]{}^$".contains(character).then_some('\\').into_iter().chain([character]);
    let literal = String::from_iter(pattern.chars().flat_map(escape));
    Problem::BadPattern { name: "pattern", cause: cause.trim_end_matches('.'), literal: &literal }.into()
}

/// About how many states of the pattern can be active at once, which is what one byte costs at worst.
fn states_of(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(capture) => states_of(&capture.sub),
        HirKind::Repetition(repetition) => states_of(&repetition.sub)
            .saturating_mul(repetition.max.unwrap_or(repetition.min).max(1) as usize),
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(states_of).fold(0, usize::saturating_add)
        }
    }
}

/// The pattern with each letter such as `é` also in its decomposed form, which macOS and some input methods write.
/// An escape such as `\x{E9}` stays exact. `None` if there is nothing to add.
fn in_both_forms(pattern: &str) -> Option<String> {
    if pattern.is_ascii() {
        return None;
    }
    let source = composed(pattern);
    let parsed = ast::parse::Parser::new().parse(&source).ok()?;
    let Ok(letters) = ast::visit(&parsed, Letters::default());
    let mut both = String::new();
    let mut copied = 0;
    for (span, others) in letters {
        both += &format!("{}(?:{}|{})", &source[copied..span.start], &source[span.clone()], others.join("|"));
        copied = span.end;
    }
    both += &source[copied..];
    if source != pattern {
        both = format!("(?:{both})|(?:{pattern})");
    }
    (both != pattern).then_some(both)
}

/// Collects the letters and classes of a pattern that have decomposed forms, each with those forms.
#[derive(Default)]
struct Letters(Vec<(Range<usize>, Vec<String>)>);

impl ast::Visitor for Letters {
    type Output = Vec<(Range<usize>, Vec<String>)>;
    type Err = Infallible;

    fn finish(self) -> Result<Self::Output, Infallible> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), Infallible> {
        let of_item = |item: &ClassSetItem| match item {
            ClassSetItem::Literal(literal) => other_form(literal),
            _ => None,
        };
        let others = match node {
            Ast::Literal(literal) => Vec::from_iter(other_form(literal)),
            Ast::ClassBracketed(class) if !class.negated => match &class.kind {
                ClassSet::Item(ClassSetItem::Union(union)) => {
                    union.items.iter().filter_map(of_item).collect()
                }
                ClassSet::Item(item) => Vec::from_iter(of_item(item)),
                ClassSet::BinaryOp(_) => Vec::new(),
            },
            _ => Vec::new(),
        };
        if !others.is_empty() {
            self.0.push((node.span().start.offset..node.span().end.offset, others));
        }
        Ok(())
    }
}

fn other_form(literal: &ast::Literal) -> Option<String> {
    let letter = literal.c.to_string();
    let other = decomposed(&letter);
    (literal.kind == LiteralKind::Verbatim && other != letter).then(|| regex_syntax::escape(&other))
}
