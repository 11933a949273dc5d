//! Counting a file's lines in fixed memory, and finding one again without starting from the top.

use crate::{Encoding, Form, Page, Position};

/// The size of every chunk of a file but the last. It is a whole number of code units in any encoding.
pub const CHUNK: usize = 1 << 17;
const MAX_MARKS: usize = 4096;

/// The line breaks of a file, counted from its chunks in order.
#[derive(Clone, Debug)]
pub struct LineIndex {
    encoding: Encoding,
    marks: Vec<Mark>,
    /// Bytes between marks. It doubles whenever there are too many.
    stride: u64,
    end: Mark,
    bom_len: usize,
    ends_with_lf: bool,
    ends_with_cr: bool,
    /// Where a page last stopped within a line, and that place's offset.
    bookmark: Option<(Position, u64)>,
}

/// An offset, and the line breaks before it. CRs are counted only until the first LF.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    offset: u64,
    lfs: u64,
    crs: u64,
}

impl LineIndex {
    /// An empty index. Only the encoding's code unit and byte-order mark matter.
    pub fn new(encoding: Encoding) -> Self {
        let (marks, end) = (Vec::new(), Mark::default());
        Self {
            encoding,
            marks,
            stride: CHUNK as u64,
            end,
            bom_len: 0,
            ends_with_lf: false,
            ends_with_cr: false,
            bookmark: None,
        }
    }

    /// The index of a file that is wholly in memory.
    pub fn of(bytes: &[u8], encoding: Encoding) -> Self {
        let mut index = Self::new(encoding);
        bytes.chunks(CHUNK).for_each(|chunk| index.feed(chunk));
        index
    }

    /// Adds the file's next chunk.
    pub fn feed(&mut self, chunk: &[u8]) {
        if self.end.offset == 0 && chunk.starts_with(self.encoding.bom()) {
            self.bom_len = self.encoding.bom().len();
        }
        if self.marks.len() == MAX_MARKS {
            self.stride *= 2;
            self.marks.retain(|mark| mark.offset.is_multiple_of(self.stride));
        }
        if self.end.offset.is_multiple_of(self.stride) {
            self.marks.push(self.end);
        }
        self.end.offset += chunk.len() as u64;
        self.end.lfs += self.encoding.count(chunk, b'\n') as u64;
        if self.end.lfs == 0 {
            self.end.crs += self.encoding.count(chunk, b'\r') as u64;
        }
        let unit = self.encoding.unit();
        let last_unit = &chunk[chunk.len().saturating_sub(1) / unit * unit..];
        self.ends_with_lf = self.encoding.starts_with(last_unit, b'\n');
        self.ends_with_cr = self.encoding.starts_with(last_unit, b'\r');
    }

    /// Records where a page stopped, so that the next page need not decode a long line from its start.
    pub fn mark_end_of(&mut self, page: &Page) {
        self.bookmark = (page.next.column > 1).then_some((page.next, page.bytes.end));
    }

    /// A finished index as numbers to store. Their layout is part of the ledger's format.
    pub fn to_numbers(&self) -> Vec<[u64; 3]> {
        let edges = [self.bom_len as u64, self.ends_with_lf.into(), self.ends_with_cr.into()];
        let bookmark = self.bookmark.map_or([0; 3], |(at, offset)| [offset, at.line, at.column]);
        let marks = [&self.end].into_iter().chain(&self.marks).map(|mark| [mark.offset, mark.lfs, mark.crs]);
        [edges, bookmark].into_iter().chain(marks).collect()
    }

    /// The reverse of [`LineIndex::to_numbers`].
    pub fn from_numbers(numbers: &[[u64; 3]], encoding: Encoding) -> Option<Self> {
        let [[bom_len, lf, cr], [offset, line, column], end, marks @ ..] = numbers else { return None };
        let mark = |&[offset, lfs, crs]: &[u64; 3]| Mark { offset, lfs, crs };
        Some(Self {
            marks: marks.iter().map(mark).collect(),
            end: mark(end),
            bom_len: *bom_len as usize,
            ends_with_lf: *lf == 1,
            ends_with_cr: *cr == 1,
            bookmark: (*column > 1).then_some((Position { line: *line, column: *column }, *offset)),
            ..Self::new(encoding)
        })
    }

    /// The file's length in bytes.
    pub fn total_bytes(&self) -> u64 {
        self.end.offset
    }

    /// The number of lines.
    pub fn total_lines(&self) -> u64 {
        self.breaks_before(self.end) + u64::from(self.lacks_final_break())
    }

    /// Whether there is a last line that no line break ends.
    pub fn lacks_final_break(&self) -> bool {
        let ends_with_break = if self.cr_lines() { self.ends_with_cr } else { self.ends_with_lf };
        self.end.offset > self.bom_len as u64 && !ends_with_break
    }

    /// The file's form, now that its encoding is settled.
    pub fn form(&self, encoding: Encoding) -> Form {
        Form { encoding, bom_len: self.bom_len, cr_lines: self.cr_lines() }
    }

    /// CRs inside a file's only line may come from a progress bar. They count as line breaks only if the file ends with
    /// one.
    pub(crate) fn cr_lines(&self) -> bool {
        self.end.lfs == 0 && self.ends_with_cr
    }

    /// An offset at or before the start of `line`, and how many line breaks lie between the two.
    pub(crate) fn near(&self, line: u64) -> (u64, u64) {
        let wanted = line.saturating_sub(1);
        match self.marks[..self.marks.partition_point(|&mark| self.breaks_before(mark) < wanted)].last() {
            Some(&mark) => (mark.offset, wanted - self.breaks_before(mark)),
            None => (self.bom_len as u64, 0),
        }
    }

    /// The column and offset of a known place in the same line, at or before `place`.
    pub(crate) fn bookmark_before(&self, place: Position) -> Option<(u64, u64)> {
        let (known, offset) = self.bookmark?;
        (known.line == place.line && known.column <= place.column).then_some((known.column, offset))
    }

    fn breaks_before(&self, mark: Mark) -> u64 {
        if self.cr_lines() { mark.crs } else { mark.lfs }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_counted_as_an_editor_would() {
        for (bytes, lines) in
            [(&b""[..], 0), (b"\xEF\xBB\xBF", 0), (b"\n", 1), (b"a", 1), (b"a\r\nb", 2), (b"a\rb\r", 2)]
        {
            assert_eq!(LineIndex::of(bytes, Encoding::Utf8).total_lines(), lines, "{bytes:?}");
        }
    }

    #[test]
    fn the_index_does_not_grow_with_the_file() {
        let mut chunk = vec![b'x'; CHUNK];
        chunk[0] = b'\n';
        let mut index = LineIndex::new(Encoding::Utf8);
        (0..MAX_MARKS + 10).for_each(|_| index.feed(&chunk));
        assert_eq!(index.marks.len(), MAX_MARKS / 2 + 5);
        assert_eq!(index.near(103), (100 * CHUNK as u64, 2));
    }
}
