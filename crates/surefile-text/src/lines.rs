//! Lines of decoded text. A line ends with its LF, so a final LF starts no new one.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

/// The number of lines.
pub fn count_lines(text: &str) -> usize {
    count_breaks(text) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// The numbers, from 1, of the lines that a range touches. An empty range touches the line it is in.
pub fn line_span(text: &str, range: Range<usize>) -> RangeInclusive<usize> {
    let first = count_breaks(&text[..range.start]) + 1;
    first..=first + count_lines(&text[range]).saturating_sub(1)
}

/// The line with this number, from 1, with its line break. `None` if the text has fewer lines.
pub fn line_range(text: &str, number: usize) -> Option<Range<usize>> {
    let start = if number == 1 { 0 } else { lines_on(text, 0, number.checked_sub(2)?) };
    (start < text.len()).then(|| start..line_end(text, start))
}

/// The text with each CRLF made an LF.
pub fn with_lf(text: &str) -> Cow<'_, str> {
    match has_crlf(text) {
        true => Cow::Owned(text.replace("\r\n", "\n")),
        false => Cow::Borrowed(text),
    }
}

pub(crate) fn has_crlf(text: &str) -> bool {
    memchr::memchr_iter(b'\r', text.as_bytes()).any(|at| text.as_bytes().get(at + 1) == Some(&b'\n'))
}

pub(crate) fn count_breaks(text: &str) -> usize {
    bytecount::count(text.as_bytes(), b'\n')
}

/// The start of the line that holds offset `at`.
pub(crate) fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |found| found + 1)
}

/// The end, after its LF, of the line that holds offset `at`.
pub(crate) fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |found| at + found + 1)
}

pub(crate) fn is_line_start(text: &str, at: usize) -> bool {
    at == 0 || text.as_bytes()[at - 1] == b'\n'
}

/// The start of the line `count` lines above the one that holds `at`.
pub(crate) fn lines_back(text: &str, at: usize, count: usize) -> usize {
    memchr::memrchr_iter(b'\n', &text.as_bytes()[..at]).nth(count).map_or(0, |found| found + 1)
}

/// The end of the line `count` lines below the one that holds `at`.
pub(crate) fn lines_on(text: &str, at: usize, count: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[at..]).nth(count).map_or(text.len(), |found| at + found + 1)
}
