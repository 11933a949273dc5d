//! Searching a text that is too long for one call of the regex engine, such as a minified file.
//!
//! The search can be cancelled at any point, and goes on from one part of the text to the next. A pattern whose
//! matches are short is tried on overlapping windows. Any other is run as an automaton, one byte at a time.

use std::ops::Range;

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input, MatchKind, meta};

use super::pattern::{Pattern, REGEX_MEMORY};
use super::stepwise;
use crate::base::cancel::Cancel;

/// An assertion such as `\b` looks at one character on either side.
pub(super) const LOOK_AROUND: usize = 4;
/// The automaton checks for a cancellation after this many bytes.
const CHECK_INTERVAL: usize = 128;
/// Text that cannot be cut into windows goes to the regex engine whole if it is at most this many steps long.
const MAX_STEPS_AT_ONCE: usize = 8;

pub(super) struct LongSearch {
    regex: meta::Regex,
    automaton: Option<Automaton>,
    step: usize,
    longest_match: Option<usize>,
}

/// A text, or the part of it that is in memory.
#[derive(Clone, Copy)]
pub(super) struct Haystack<'a> {
    pub(super) text: &'a [u8],
    /// How much of it repeats the end of the previous part.
    pub(super) repeated: usize,
    /// Whether the whole text ends here.
    pub(super) is_complete: bool,
    /// How much of its end the next part will repeat, at least.
    pub(super) overlap: usize,
}

struct Automaton {
    forward: DFA,
    forward_cache: Cache,
    reverse: DFA,
    reverse_cache: Cache,
    /// The state at the end of the previous part, if no match had ended by then.
    carried: Option<LazyStateID>,
    /// Set once the automaton has met a letter outside ASCII, next to which it cannot test `\b`.
    has_given_up: bool,
}

/// The automaton cannot search this text.
struct GaveUp;

impl LongSearch {
    /// `None` only if the pattern is too large, which compiling it has ruled out.
    pub(super) fn new(pattern: &Pattern) -> Option<Self> {
        let config = meta::Regex::config().utf8_empty(false).nfa_size_limit(None);
        let config = config.which_captures(WhichCaptures::Implicit).hybrid_cache_capacity(REGEX_MEMORY);
        let regex = meta::Regex::builder().configure(config).build_from_hir(&pattern.hir).ok()?;
        let longest_match = pattern.hir.properties().maximum_len();
        let fits_windows = longest_match.is_some_and(|len| len <= pattern.step / 4);
        let automaton = if fits_windows { None } else { Automaton::new(pattern) };
        Some(Self { regex, automaton, step: pattern.step, longest_match })
    }

    /// Begins another text.
    pub(super) fn reset(&mut self) {
        if let Some(automaton) = &mut self.automaton {
            automaton.carried = None;
            automaton.has_given_up = false;
        }
    }

    /// The first match from `from` on. `None` if there is none yet, or the search was cancelled.
    pub(super) fn find(
        &mut self,
        haystack: Haystack<'_>,
        from: usize,
        cancel: &Cancel,
    ) -> Option<Range<usize>> {
        if let Some(automaton) = self.automaton.as_mut().filter(|automaton| !automaton.has_given_up) {
            match automaton.find(haystack, from, cancel) {
                Ok(found) => return found,
                Err(GaveUp) => automaton.has_given_up = true,
            }
        }
        self.find_in_windows(haystack, from, cancel)
    }

    fn find_in_windows(
        &self,
        haystack: Haystack<'_>,
        mut from: usize,
        cancel: &Cancel,
    ) -> Option<Range<usize>> {
        let Haystack { text, is_complete, overlap, .. } = haystack;
        let end = if is_complete { text.len() } else { text.len().saturating_sub(LOOK_AROUND) };
        // A match that starts later is left to the next part, which has more of its text.
        let last_start = if is_complete { end } else { text.len().saturating_sub(overlap) };
        if self.longest_match.is_none()
            && end.saturating_sub(from) > MAX_STEPS_AT_ONCE * self.step
            && let Some(automaton) = &self.automaton
        {
            return stepwise::find(automaton.forward.get_nfa(), text, from..end, last_start, cancel);
        }
        while from <= last_start && cancel.check().is_ok() {
            let (starts_end, window_end) = match self.longest_match {
                Some(longest) => {
                    let starts_end = from.saturating_add(self.step.max(longest)).min(last_start);
                    (starts_end, starts_end.saturating_add(longest).min(end))
                }
                None => (last_start, end),
            };
            match self.regex.find(Input::new(text).span(from..window_end)) {
                Some(found) if found.start() <= starts_end => return Some(found.range()),
                _ => from = starts_end + 1,
            }
        }
        None
    }
}

impl Automaton {
    fn new(pattern: &Pattern) -> Option<Self> {
        let build = |is_reverse: bool, kind: MatchKind| {
            let config =
                thompson::Config::new().utf8(false).which_captures(WhichCaptures::None).reverse(is_reverse);
            let nfa = thompson::Compiler::new().configure(config).build_from_hir(&pattern.hir).ok()?;
            let config = DFA::config().match_kind(kind).unicode_word_boundary(true);
            let config = config.cache_capacity(REGEX_MEMORY).skip_cache_capacity_check(true);
            DFA::builder().configure(config).build_from_nfa(nfa).ok()
        };
        let forward = build(false, MatchKind::LeftmostFirst)?;
        let reverse = build(true, MatchKind::All)?;
        Some(Self {
            forward_cache: forward.create_cache(),
            reverse_cache: reverse.create_cache(),
            forward,
            reverse,
            carried: None,
            has_given_up: false,
        })
    }

    fn find(
        &mut self,
        haystack: Haystack<'_>,
        from: usize,
        cancel: &Cancel,
    ) -> Result<Option<Range<usize>>, GaveUp> {
        let Some(end) = self.find_end(haystack, from, cancel)? else { return Ok(None) };
        Ok(Some(self.find_start(haystack.text, from..end, cancel)?..end))
    }

    /// Finds where the next match ends. The automaton reports a match one byte late, since the next byte can decide it.
    fn find_end(
        &mut self,
        haystack: Haystack<'_>,
        from: usize,
        cancel: &Cancel,
    ) -> Result<Option<usize>, GaveUp> {
        let (dfa, cache, text) = (&self.forward, &mut self.forward_cache, haystack.text);
        let (mut state, first) = match self.carried.take() {
            Some(state) => (state, haystack.repeated),
            None => (dfa.start_state_forward(cache, &Input::new(text).range(from..)).or(Err(GaveUp))?, from),
        };
        let mut end = None;
        for (at, &byte) in text.iter().enumerate().skip(first) {
            if at % CHECK_INTERVAL == 0 && cancel.check().is_err() {
                return Ok(None);
            }
            state = dfa.next_state(cache, state, byte).or(Err(GaveUp))?;
            if !state.is_tagged() {
                continue;
            }
            if state.is_match() {
                end = Some(at);
            } else if state.is_dead() {
                self.carried = (end.is_none() && !haystack.is_complete).then_some(state);
                return Ok(end);
            } else if state.is_quit() {
                return Err(GaveUp);
            }
        }
        if !haystack.is_complete {
            // A match that could still grow is reported as it is, since its text will be gone.
            self.carried = end.is_none().then_some(state);
        } else if dfa.next_eoi_state(cache, state).or(Err(GaveUp))?.is_match() {
            end = Some(text.len());
        }
        Ok(end)
    }

    /// Where the match that ends the range starts. If that is no longer in memory, the start of the range.
    fn find_start(&mut self, text: &[u8], range: Range<usize>, cancel: &Cancel) -> Result<usize, GaveUp> {
        let (dfa, cache) = (&self.reverse, &mut self.reverse_cache);
        let input = Input::new(text).range(range.clone()).anchored(Anchored::Yes);
        let mut state = dfa.start_state_reverse(cache, &input).or(Err(GaveUp))?;
        let mut start = range.start;
        for at in (range.start.saturating_sub(1)..range.end).rev() {
            state = dfa.next_state(cache, state, text[at]).or(Err(GaveUp))?;
            if state.is_match() {
                start = at + 1;
            } else if state.is_quit() {
                return Err(GaveUp);
            }
            if state.is_dead() || at % CHECK_INTERVAL == 0 && cancel.check().is_err() {
                return Ok(start);
            }
        }
        if range.start == 0 && dfa.next_eoi_state(cache, state).or(Err(GaveUp))?.is_match() {
            start = 0;
        }
        Ok(start)
    }
}
