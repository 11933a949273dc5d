//! Finding the matching lines in a text that comes in pieces.

use std::io;
use std::ops::Range;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use surefile_text::{Piece, Position};

use super::long_search::{Haystack, LOOK_AROUND, LongSearch};
use super::pattern::Pattern;
use crate::base::cancel::Cancel;

/// A line of more bytes than this is shown in parts around its matches. The first part has this many bytes.
pub(super) const LONGEST_ROW: usize = 500;
/// The bytes of each further part.
pub(super) const FURTHER_PART: usize = 150;
const MAX_PARTS: usize = 10;
/// How much of one piece's end is searched again with the next, if a match may cross from one to the other.
const OVERLAP: usize = 1 << 20;

/// A line that matches.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Hit {
    pub(super) line: u64,
    /// The columns at which the parts to show begin.
    pub(super) columns: Vec<u64>,
    /// The column of the first part for which there is no room.
    pub(super) more_at: Option<u64>,
}

/// One thread's search of one file after another.
pub(super) struct Finder<'p> {
    pattern: &'p Pattern,
    /// A clone, so that the threads share no cache.
    matcher: RegexMatcher,
    searcher: Searcher,
    /// It is built when it is first needed.
    long_search: Option<LongSearch>,
    unfinished: Option<Unfinished>,
    found: Found,
    overlap: usize,
    /// A buffer that is kept so that its memory can be used again.
    matching_lines: Vec<u8>,
}

/// The end of a line that continues in the next piece. With `multiline`, the end of the text so far.
struct Unfinished {
    tail: Vec<u8>,
    /// Where in it the next match may start.
    from: usize,
}

/// The lines that have been found, and where the search stands.
struct Found {
    /// The indices of the matching lines to describe. The search stops at the end of this range.
    wanted: Range<u64>,
    count: u64,
    hits: Vec<Hit>,
    /// An offset in the text that is being searched, and its position. The column is kept only for hits.
    cursor: usize,
    position: Position,
    /// The last line that matched, and the offset up to which its parts show it.
    last_line: u64,
    shown_to: usize,
}

struct EachLine<F>(F);

impl<'p> Finder<'p> {
    pub(super) fn new(pattern: &'p Pattern) -> Self {
        let searcher = SearcherBuilder::new()
            .line_number(false)
            .bom_sniffing(false)
            .multi_line(pattern.is_multiline)
            .build();
        Self {
            pattern,
            matcher: pattern.matcher.clone(),
            searcher,
            long_search: None,
            unfinished: None,
            found: Found::new(0..0),
            overlap: OVERLAP,
            matching_lines: Vec::new(),
        }
    }

    /// Begins a text. It counts matching lines up to `wanted.end`, and describes those from `wanted.start` on.
    pub(super) fn start(&mut self, wanted: Range<u64>) {
        self.found = Found::new(wanted);
        self.unfinished = None;
    }

    pub(super) fn is_done(&self) -> bool {
        // A line that is cut in two may have further matches to show.
        self.found.count >= self.found.wanted.end && !(self.unfinished.is_some() && self.found.takes_parts())
    }

    pub(super) fn count(&self) -> u64 {
        self.found.count
    }

    pub(super) fn take_hits(&mut self) -> Vec<Hit> {
        std::mem::take(&mut self.found.hits)
    }

    /// Whether a match may lie partly in this piece and partly in another, so that it cannot be judged alone.
    pub(super) fn is_joined_to_others(&self, piece: &[u8], is_last: bool) -> bool {
        self.unfinished.is_some() || !is_last && (self.pattern.is_multiline || !piece.ends_with(b"\n"))
    }

    /// Counts the matching lines of a piece as it is stored, unless one of them may hold a secret.
    ///
    /// `have_no_secrets` gets those lines and the offset at which the last one ends, and says whether they are free of
    /// secrets. If this returns false, the piece must still be searched with its secrets hidden.
    pub(super) fn count_if_no_secrets(
        &mut self,
        piece: &Piece<'_>,
        have_no_secrets: impl FnOnce(&[u8], usize) -> bool,
    ) -> io::Result<bool> {
        let is_short =
            piece.text.len() <= self.pattern.step && !self.is_joined_to_others(piece.text, piece.is_last);
        if !self.pattern.ignores_markers || !is_short || self.found.describes() {
            return Ok(false);
        }
        let Self { matcher, searcher, found, matching_lines, .. } = self;
        let (mut count, mut end) = (found.count, 0);
        matching_lines.clear();
        let collect = EachLine(|line: Range<usize>| {
            end = line.end;
            matching_lines.extend_from_slice(&piece.text[line]);
            count += 1;
            count < found.wanted.end
        });
        searcher.search_slice(&*matcher, piece.text, collect)?;
        let is_counted = have_no_secrets(matching_lines, end);
        if is_counted {
            found.count = count;
        }
        Ok(is_counted)
    }

    /// Passes over a piece that is known to have no match.
    pub(super) fn skip(&mut self, piece: &[u8]) {
        if self.found.describes() {
            self.found.pass_all(piece);
        }
    }

    pub(super) fn search(&mut self, mut piece: &[u8], is_last: bool, cancel: &Cancel) -> io::Result<()> {
        let step = self.pattern.step;
        if self.pattern.is_multiline {
            let is_short = self.unfinished.is_none() && is_last && piece.len() <= step;
            // Only the long search tells where in its line a match over several lines starts.
            return if is_short && !self.found.describes() {
                self.search_lines(piece)
            } else {
                self.search_long(piece, is_last, cancel)
            };
        }
        while !piece.is_empty() && !self.is_done() && cancel.check().is_ok() {
            let short_len = match self.unfinished {
                Some(_) => 0,
                None if is_last && piece.len() <= step => piece.len(),
                None => memchr::memrchr(b'\n', &piece[..piece.len().min(step)]).map_or(0, |at| at + 1),
            };
            if short_len > 0 {
                self.search_lines(&piece[..short_len])?;
                piece = &piece[short_len..];
            } else if let Some(end) = memchr::memchr(b'\n', piece) {
                self.search_long(&piece[..end], true, cancel)?;
                self.found.pass_all(b"\n");
                piece = &piece[end + 1..];
            } else {
                return self.search_long(piece, is_last, cancel);
            }
        }
        Ok(())
    }

    /// Searches whole lines in one call of the regex engine.
    fn search_lines(&mut self, lines: &[u8]) -> io::Result<()> {
        let Self { matcher, searcher, found, .. } = self;
        if !found.describes() {
            // No line is counted twice here, so there is no need for their numbers.
            let count = EachLine(|_: Range<usize>| {
                found.count += 1;
                found.count < found.wanted.end
            });
            return searcher.search_slice(&*matcher, lines, count);
        }
        let describe = EachLine(|line: Range<usize>| {
            if line.len() > LONGEST_ROW && found.count >= found.wanted.start {
                let text = &lines[line.clone()];
                // This cannot fail: the error type is `NoError`.
                let _ = matcher.find_iter(text.strip_suffix(b"\n").unwrap_or(text), |at| {
                    found.add(lines, line.start + at.start()..line.start + at.end());
                    found.takes_parts()
                });
            } else {
                found.add(lines, line.start..line.start);
            }
            found.count < found.wanted.end
        });
        searcher.search_slice(&*matcher, lines, describe)?;
        found.pass_all(lines);
        Ok(())
    }

    /// Searches one long line without its ending, or with `multiline` a long text, or a part of either.
    fn search_long(&mut self, part: &[u8], is_complete: bool, cancel: &Cancel) -> io::Result<()> {
        if self.long_search.is_none() {
            self.long_search = LongSearch::new(self.pattern);
        }
        let search = self.long_search.as_mut().ok_or(io::ErrorKind::OutOfMemory)?;
        let found = &mut self.found;
        let joined;
        let (text, repeated, mut from) = match self.unfinished.take() {
            Some(Unfinished { tail, from }) => {
                joined = [&tail, part].concat();
                (joined.as_slice(), tail.len(), from)
            }
            None => {
                search.reset();
                (part, 0, 0)
            }
        };
        let haystack = Haystack { text, repeated, is_complete, overlap: self.overlap };
        let is_multiline = self.pattern.is_multiline;
        while from <= text.len() {
            let is_line_settled = found.last_line == found.position.line && !found.takes_parts();
            if is_line_settled && !is_multiline || found.count >= found.wanted.end && !found.takes_parts() {
                break;
            }
            let Some(at) = search.find(haystack, from, cancel) else { break };
            // The end of a text that ends in a line break is on no line.
            if at.start == text.len() && text.last().is_none_or(|&byte| byte == b'\n') && is_multiline {
                break;
            }
            found.add(text, at.clone());
            let line_starts = memchr::memchr_iter(b'\n', &text[at.clone()]).map(|end| at.start + end + 1);
            for start in line_starts.filter(|&start| start < at.end) {
                found.add(text, start..start);
            }
            from = at.end + usize::from(at.is_empty());
        }
        if is_complete {
            found.pass_all(text);
            return Ok(());
        }
        let tail_start = text.len().saturating_sub(self.overlap + LOOK_AROUND);
        let from = if tail_start > 0 { from.max(tail_start + LOOK_AROUND) } else { from };
        found.drop_before(text, tail_start);
        self.unfinished = Some(Unfinished { tail: text[tail_start..].to_vec(), from: from - tail_start });
        Ok(())
    }
}

impl Found {
    fn new(wanted: Range<u64>) -> Self {
        let position = Position { line: 1, column: 1 };
        Self { wanted, count: 0, hits: Vec::new(), cursor: 0, position, last_line: 0, shown_to: 0 }
    }

    /// Whether lines are described, and not only counted.
    fn describes(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Whether the last matching line has room to show another match.
    fn takes_parts(&self) -> bool {
        self.hits.last().is_some_and(|hit| hit.line == self.position.line && hit.more_at.is_none())
    }

    /// Notes a match. Matches must come in order.
    fn add(&mut self, text: &[u8], at: Range<usize>) {
        self.move_to(text, at.start);
        let line = self.position.line;
        let is_first = line != self.last_line;
        if is_first {
            if self.count >= self.wanted.end {
                return;
            }
            self.last_line = line;
            self.count += 1;
            if self.count > self.wanted.start {
                self.hits.push(Hit { line, columns: Vec::new(), more_at: None });
            }
        }
        // A long match counts as shown if its start is.
        let is_shown = !is_first && at.end.min(at.start + FURTHER_PART / 2) <= self.shown_to;
        if is_shown || !self.takes_parts() {
            return;
        }
        let len = if is_first { LONGEST_ROW } else { FURTHER_PART };
        let start = part_start(text, at.start, len / 5);
        let column = self.position.column.saturating_sub(count_chars(&text[start..at.start])).max(1);
        self.shown_to = start + len;
        match self.hits.last_mut() {
            Some(hit) if hit.columns.len() < MAX_PARTS => hit.columns.push(column),
            Some(hit) => hit.more_at = Some(column),
            None => {}
        }
    }

    fn move_to(&mut self, text: &[u8], offset: usize) {
        let mut passed = text.get(self.cursor..offset).unwrap_or_default();
        self.cursor = self.cursor.max(offset);
        if let Some(last_break) = memchr::memrchr(b'\n', passed) {
            let lines = memchr::memchr_iter(b'\n', passed).count() as u64;
            self.position = Position { line: self.position.line + lines, column: 1 };
            passed = &passed[last_break + 1..];
        }
        if self.describes() {
            self.position.column += count_chars(passed);
        }
    }

    /// Shifts the offsets, because the text before `offset` is about to be dropped.
    fn drop_before(&mut self, text: &[u8], offset: usize) {
        self.move_to(text, offset);
        self.cursor -= offset;
        self.shown_to = self.shown_to.saturating_sub(offset);
    }

    fn pass_all(&mut self, text: &[u8]) {
        self.drop_before(text, text.len());
    }
}

/// Where to begin showing the line that has a match at `at`: at its start if it is short, or else `lead_in` bytes earlier.
fn part_start(text: &[u8], at: usize, lead_in: usize) -> usize {
    let near = at.saturating_sub(LONGEST_ROW);
    let line_start = memchr::memrchr(b'\n', &text[near..at]).map_or(near, |found| near + found + 1);
    let reach = &text[line_start..text.len().min(line_start + LONGEST_ROW + 1)];
    if reach.len() <= LONGEST_ROW || reach.contains(&b'\n') {
        return line_start;
    }
    // A log that was rotated by truncation begins with NULs, which are not worth showing.
    let is_start = |&start: &usize| text[start] != 0 && !is_continuation(text[start]);
    (line_start.max(at.saturating_sub(lead_in))..at).find(is_start).unwrap_or(at)
}

fn count_chars(text: &[u8]) -> u64 {
    text.iter().filter(|&&byte| !is_continuation(byte)).count() as u64
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

impl<F: FnMut(Range<usize>) -> bool> Sink for EachLine<F> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let mut end = found.absolute_byte_offset() as usize;
        Ok(found.lines().all(|line| {
            end += line.len();
            self.0(end - line.len()..end)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::cancel::CancelToken;
    use crate::base::request::GrepRequest;

    fn compiled(text: &str, multiline: bool) -> Pattern {
        Pattern::new(&GrepRequest { multiline, ..GrepRequest::new(text) }).unwrap()
    }

    #[test]
    fn a_text_that_is_cut_anywhere_has_the_matching_lines_of_the_whole() {
        let patterns =
            ["ab", "^a", "b$", "^$", r"\bab\b", "a+é", "a.*?b", "^[^b]+$", r"\bé\w+", "a{3}", "x*", r"b\s+a"];
        let mut random = fastrand::Rng::with_seed(15);
        for (text, multiline) in patterns.into_iter().flat_map(|text| [(text, false), (text, true)]) {
            let whole = compiled(text, multiline);
            let stepwise = Pattern { step: 16, ..compiled(text, multiline) };
            let mut finder = Finder { overlap: 48, ..Finder::new(&stepwise) };
            for _ in 0..150 {
                let units = ["a", "a", "a", "b", "b", "é", " ", "c", "\n"];
                let haystack = String::from_iter((0..random.usize(1..200)).map(|_| units[random.usize(..9)]));
                let mut expected = Vec::new();
                let each = EachLine(|line: Range<usize>| {
                    expected.push(haystack[..line.start].matches('\n').count() as u64 + 1);
                    true
                });
                Finder::new(&whole).searcher.search_slice(&whole.matcher, haystack.as_bytes(), each).unwrap();

                for wanted in [0..u64::MAX, u64::MAX..u64::MAX] {
                    finder.start(wanted.clone());
                    let mut rest = haystack.as_str();
                    while !rest.is_empty() {
                        let (piece, after) = rest.split_at(rest.ceil_char_boundary(random.usize(1..90)));
                        finder.search(piece.as_bytes(), after.is_empty(), &Cancel::default()).unwrap();
                        rest = after;
                    }
                    let context = format!("{text} in {haystack:?}, multiline={multiline}");
                    assert_eq!(finder.count(), expected.len() as u64, "{context}");
                    if !wanted.is_empty() {
                        assert_eq!(
                            Vec::from_iter(finder.take_hits().iter().map(|hit| hit.line)),
                            expected,
                            "{context}"
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn a_slow_pattern_is_stopped_within_one_line() {
        let mut random = fastrand::Rng::with_seed(1);
        let line = Vec::from_iter((0..4_000_000).map(|_| random.lowercase() as u8));
        for (text, multiline) in
            [("[a-m].{2000}[A-Z]", false), ("[a-m].{2000}[A-Z]+", true), ("[a-m].{30}[A-Z]", false)]
        {
            let checks = std::sync::atomic::AtomicU32::new(0);
            let token =
                CancelToken::when(move || checks.fetch_add(1, std::sync::atomic::Ordering::Relaxed) >= 3);
            let mut pattern = compiled(text, multiline);
            pattern.step = pattern.step.min(4096);
            let mut finder = Finder::new(&pattern);
            finder.start(1..1);
            finder.search(&line, true, &Cancel(vec![token.clone()])).unwrap();
            assert!(token.is_cancelled(), "{text} was never checked");
        }
    }
}
