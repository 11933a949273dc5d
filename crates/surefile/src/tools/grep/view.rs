//! The text that a search sees: the file with markers for its secrets.
//!
//! Whether a search matches must never depend on a hidden value, or repeated searches would spell it out. Looking for
//! secrets in all the text would slow the search, so it is avoided in two ways, for two kinds of pattern:
//!
//! - If a pattern cannot tell a marker from other text ([`ignores_markers`]), hiding can only take matches away. The
//!   text is then searched as it is stored, and only the matching lines are checked for secrets.
//! - If every match needs some literal text ([`Needles`]), a piece without that text is skipped.

use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use regex_syntax::hir::{Class, Hir, HirKind};
use surefile_text::{Hider, Piece, marker};

/// Literal texts, one of which is in every match, and none of which can overlap a marker. A piece that has none of
/// them cannot match, with its secrets hidden or not. `None` if the pattern has no such texts.
#[derive(Clone)]
pub(super) struct Needles(Option<Prefilter>);

/// Hides the secrets in one file's pieces, which must come in order.
pub(super) struct View {
    needles: Needles,
    hider: Option<Hider>,
    /// The end of the earlier pieces, if a secret may reach from there into the next.
    context: Vec<u8>,
    hidden: Vec<u8>,
}

impl Needles {
    pub(super) fn of(parsed: &Hir) -> Self {
        let literals_at = |end: ExtractKind| {
            let mut literals = Extractor::new().kind(end.clone()).extract(parsed);
            let whole = literals.clone();
            match end {
                ExtractKind::Prefix => literals.optimize_for_prefix_by_preference(),
                _ => literals.optimize_for_suffix_by_preference(),
            }
            // Shorter texts are faster to find, but more likely to fit into a marker.
            [literals, whole].into_iter().find_map(|set| {
                let set = set
                    .literals()
                    .filter(|set| !set.iter().any(|literal| marker::may_overlap(literal.as_bytes())))?;
                Prefilter::new(MatchKind::LeftmostFirst, set).filter(Prefilter::is_fast)
            })
        };
        Self(literals_at(ExtractKind::Prefix).or_else(|| literals_at(ExtractKind::Suffix)))
    }
}

impl View {
    pub(super) fn new(needles: Needles) -> Self {
        Self { needles, hider: None, context: Vec::new(), hidden: Vec::new() }
    }

    /// Begins a file.
    pub(super) fn start(&mut self, hider: Option<Hider>) {
        self.hider = hider;
        self.context.clear();
    }

    /// Passes over the next piece if none of `lines` can have a secret, and says whether it did. They are some of the
    /// piece's lines, of which the last ends at `end`.
    pub(super) fn skip_if_no_secrets(&mut self, piece: &Piece<'_>, lines: &[u8], end: usize) -> bool {
        let Some(hider) = &self.hider else { return true };
        let has_no_secrets =
            lines.is_empty() || self.context.is_empty() && !hider.may_hide_in(lines, &piece.text[..end]);
        if has_no_secrets && !piece.is_last {
            self.context = Hider::context_after(piece.text).to_vec();
        }
        has_no_secrets
    }

    /// The next piece with its secrets hidden, or `None` if nothing in it can match and `may_skip` is set.
    pub(super) fn of<'a>(
        &'a mut self,
        Piece { text: piece, is_last }: Piece<'a>,
        may_skip: bool,
    ) -> Option<&'a [u8]> {
        let Some(hider) = &self.hider else { return Some(piece) };
        let all = Span::from(0..piece.len());
        let may_match =
            !may_skip || self.needles.0.as_ref().is_none_or(|needles| needles.find(piece, all).is_some());
        let hidden = if may_match { hider.hide_piece(&self.context, piece) } else { None };
        if !is_last {
            self.context = Hider::context_after(piece).to_vec();
        }
        match hidden {
            Some(hidden) => {
                self.hidden = hidden;
                Some(&self.hidden)
            }
            None => may_match.then_some(piece),
        }
    }
}

/// Whether no match can overlap a marker, or depend on what stands beside it.
pub(super) fn ignores_markers(pattern: &Hir) -> bool {
    !pattern.properties().look_set().contains_word()
        && !may_match_a_bracket(pattern)
        && !may_fit_inside(pattern)
}

fn may_match_a_bracket(pattern: &Hir) -> bool {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'[') || literal.0.contains(&b']'),
        HirKind::Class(class) => has_any(class, b"[]"),
        other => other.subs().iter().any(may_match_a_bracket),
    }
}

/// Whether a match could consist of only the characters between a marker's brackets.
fn may_fit_inside(pattern: &Hir) -> bool {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.iter().all(|byte| marker::INNER.contains(byte)),
        HirKind::Class(class) => has_any(class, marker::INNER),
        HirKind::Repetition(repetition) if repetition.min == 0 => true,
        HirKind::Alternation(choices) => choices.iter().any(may_fit_inside),
        other => other.subs().iter().all(may_fit_inside),
    }
}

fn has_any(class: &Class, ascii: &[u8]) -> bool {
    ascii.iter().any(|&byte| match class {
        Class::Unicode(class) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&char::from(byte)))
        }
        Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_that_could_tell_a_marker_from_a_value_is_known() {
        let ignores = |pattern: &str| ignores_markers(&regex_syntax::parse(pattern).unwrap());
        for pattern in ["return", "(?i)error", r"fn \w+_mut\(", r"[A-Z]{12}\d", "^KEY=$"] {
            assert!(ignores(pattern), "{pattern}");
        }
        for pattern in [r"KEY=(ab|\[)", "KEY=.", "KEY=[^a]", r"KEY=\b", "secret", "xyz|80", r"\d+", "x*"] {
            assert!(!ignores(pattern), "{pattern}");
        }
    }
}
