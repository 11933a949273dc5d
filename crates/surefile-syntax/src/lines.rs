//! Converting between byte offsets and lines.

/// The offset at which each line of a text starts.
pub(crate) struct LineStarts(Vec<usize>);

impl LineStarts {
    pub(crate) fn new(text: &str) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self(std::iter::once(0).chain(after_breaks).collect())
    }

    /// The index, from 0, of the line that contains `offset`.
    pub(crate) fn index_of(&self, offset: usize) -> usize {
        self.0.partition_point(|&start| start <= offset) - 1
    }

    /// The number, from 1, of the line that contains `offset`.
    pub(crate) fn number_of(&self, offset: usize) -> u64 {
        self.index_of(offset) as u64 + 1
    }
}

/// The start of the line that contains `offset`.
pub(crate) fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

/// The end of the line that contains `offset`, before its line break.
pub(crate) fn line_end(text: &str, offset: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |len| offset + len)
}

/// Like [`line_end`], but a line that ends in a backslash continues on the next.
pub(crate) fn continued_line_end(text: &str, offset: usize) -> usize {
    let mut breaks = memchr::memchr_iter(b'\n', &text.as_bytes()[offset..]).map(|len| offset + len);
    breaks.find(|&at| !text[..at].ends_with('\\')).unwrap_or(text.len())
}

/// The whitespace before `offset`, if there is nothing else before it on its line.
pub(crate) fn indentation_before(text: &str, offset: usize) -> Option<&str> {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with('\n')).then(|| &text[before.len()..offset])
}

/// The offset after the `quote` that closes a string whose content starts at `at`. Only a triple-quoted string may
/// contain an unescaped line break.
pub(crate) fn end_of_string(bytes: &[u8], mut at: usize, quote: &[u8]) -> Option<usize> {
    loop {
        at += memchr::memchr3(quote[0], b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'\\' => at += 2,
            b'\n' if quote.len() == 1 => return None,
            _ if bytes[at..].starts_with(quote) => return Some(at + quote.len()),
            _ => at += 1,
        }
    }
}

/// The lines that are not blank, trimmed, each with its offset and its column.
pub(crate) fn code_lines(text: &str) -> impl Iterator<Item = (usize, usize, &str)> {
    let mut next = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let column = line.len() - line.trim_start().len();
        let start = next + column;
        next += line.len();
        Some((start, column, line.trim())).filter(|(.., content)| !content.is_empty())
    })
}
