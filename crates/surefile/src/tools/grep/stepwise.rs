//! A slow regex search that can be interrupted. It is Pike's algorithm without capture groups.
//!
//! It handles the one case that `long_search` cannot: text that is not ASCII, and a pattern that has `\b` and whose
//! matches can have any length.

use std::ops::Range;

use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::primitives::StateID;

use crate::base::cancel::Cancel;

/// The matches that are in progress at one offset, the preferred one first.
struct Attempts {
    /// The state that each has reached, and the offset at which it started.
    list: Vec<(StateID, usize)>,
    /// For each state, the last offset at which an attempt reached it.
    reached_at: Vec<usize>,
    pending: Vec<StateID>,
}

/// The first match in `span` that starts by `last_start`. `None` also if the search was cancelled.
pub(super) fn find(
    nfa: &NFA,
    text: &[u8],
    span: Range<usize>,
    last_start: usize,
    cancel: &Cancel,
) -> Option<Range<usize>> {
    let mut attempts =
        Attempts { list: Vec::new(), reached_at: vec![usize::MAX; nfa.states().len()], pending: Vec::new() };
    let (mut current, mut found) = (Vec::new(), None);
    for at in span.start..=span.end {
        cancel.check().ok()?;
        if found.is_none() && at <= last_start {
            attempts.add(nfa, text, at, (nfa.start_anchored(), at));
        } else if attempts.list.is_empty() {
            break;
        }
        std::mem::swap(&mut current, &mut attempts.list);
        for (state, start) in current.drain(..) {
            let next = match nfa.state(state) {
                State::Match { .. } => {
                    // The attempts after this one are less preferred, and end here.
                    found = Some(start..at);
                    break;
                }
                _ if at == span.end => None,
                State::ByteRange { trans } => trans.matches_byte(text[at]).then_some(trans.next),
                State::Sparse(transitions) => transitions.matches_byte(text[at]),
                State::Dense(transitions) => transitions.matches_byte(text[at]),
                _ => None,
            };
            if let Some(next) = next {
                attempts.add(nfa, text, at + 1, (next, start));
            }
        }
    }
    found
}

impl Attempts {
    /// Adds each state that `first` leads to without taking a byte, unless a preferred attempt is there already.
    fn add(&mut self, nfa: &NFA, text: &[u8], at: usize, (first, start): (StateID, usize)) {
        self.pending.push(first);
        while let Some(state) = self.pending.pop() {
            if std::mem::replace(&mut self.reached_at[state.as_usize()], at) == at {
                continue;
            }
            match nfa.state(state) {
                State::Look { look, next } => {
                    self.pending.extend(nfa.look_matcher().matches(*look, text, at).then_some(next));
                }
                State::Union { alternates } => self.pending.extend(alternates.iter().rev()),
                State::BinaryUnion { alt1, alt2 } => self.pending.extend([alt2, alt1]),
                State::Capture { next, .. } => self.pending.push(*next),
                _ => self.list.push((state, start)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use regex_automata::{Input, meta};

    use super::*;

    #[test]
    fn it_finds_what_the_regex_engine_finds() {
        let mut random = fastrand::Rng::with_seed(15);
        for pattern in [r"\ba+\b", r"\bé.*?b", r"a.*\Bb", r"\b(a|ab|é)+", r"(?:\b|b)a* é$", r"^\w+\b ?"] {
            let (nfa, regex) = (NFA::new(pattern).unwrap(), meta::Regex::new(pattern).unwrap());
            for _ in 0..300 {
                let letters = (0..random.usize(..12)).map(|_| ['a', 'b', 'é', ' '][random.usize(..4)]);
                let text = String::from_iter(letters);
                let span = text.floor_char_boundary(random.usize(..4))..text.len();
                let expected = regex.find(Input::new(&text).span(span.clone())).map(|found| found.range());
                let found = find(&nfa, text.as_bytes(), span, text.len(), &Cancel::default());
                assert_eq!(found, expected, "{pattern} in {text:?}");
            }
        }
    }

    #[test]
    fn it_stops_when_it_is_cancelled() {
        let cancel = Cancel(vec![crate::base::cancel::CancelToken::when(|| true)]);
        assert_eq!(find(&NFA::new(r"\bé+").unwrap(), "é".as_bytes(), 0..2, 2, &cancel), None);
    }
}
