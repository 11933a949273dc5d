//! One page of numbered lines from a file of any size, in memory that depends only on the budget.

use std::io;
use std::ops::Range;

use crate::{Budget, CHUNK, Document, Endings, Form, Hider, LineIndex, Mask};

/// A place in a file's text. Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: u64,
    /// The character within it.
    pub column: u64,
}

/// What to put on a page.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// Where to begin. The line must exist.
    pub start: Position,
    /// The most lines to show.
    pub lines: u64,
    /// The budget for those lines.
    pub budget: Budget,
    /// Whether each line is prefixed with its number.
    pub is_numbered: bool,
}

/// Lines that fit a budget.
#[derive(Debug)]
pub struct Page {
    /// Each line as its number and a tab, if those are wanted, then its text and an LF.
    pub rows: String,
    /// The same text without line numbers.
    pub text: String,
    /// The bytes of the file that the page shows.
    pub bytes: Range<u64>,
    /// The position after the page. Its column is greater than 1 if the last line was cut.
    pub next: Position,
    /// The line endings in those bytes.
    pub endings: Endings,
    /// How many of those bytes are invalid.
    pub invalid: usize,
    /// How many markers stand for secrets on the page.
    pub hidden: usize,
}

/// The file that a page is read from.
struct Source<'a, R> {
    read: R,
    form: Form,
    hider: Option<&'a Hider>,
}

impl Page {
    /// Builds a page. `read` returns the bytes at an offset, up to a length. With a `hider`, the page and its
    /// columns refer to the view in which secrets are replaced by markers.
    ///
    /// If the first line ends before the requested column, the inner error is that line's length.
    pub fn read(
        mut read: impl FnMut(u64, usize) -> io::Result<Vec<u8>>,
        index: &LineIndex,
        form: Form,
        hider: Option<&Hider>,
        mut window: Window,
    ) -> io::Result<Result<Self, u64>> {
        // The file may have grown since it was indexed.
        let mut read =
            |at: u64, len: usize| read(at, index.total_bytes().saturating_sub(at).min(len as u64) as usize);
        let known = match index.bookmark_before(window.start) {
            Some(known) => known,
            None => (1, seek_line(&mut read, index, form, window.start.line)?),
        };
        let mut source = Source { read, form, hider };
        let start;
        (window.start.column, start) = match source.seek_column(known, window.start.column)? {
            Ok(found) => found,
            Err(line_len) => return Ok(Err(line_len)),
        };
        // A byte of text takes at most two code units in the file, so whatever is cut here lies beyond the budget.
        let most = window.budget.bytes().saturating_mul(2 * form.encoding.unit()).saturating_add(128);
        let (fragment, mask) = source.fragment(start, (most as u64).min(index.total_bytes()) as usize)?;
        let (rows, shown, next) = lay_out(&fragment, window);
        let len = fragment.cursor().advance(shown);
        let text = fragment.text()[..shown].to_owned();
        let (endings, invalid) = match (fragment.endings(), fragment.invalid()) {
            plain @ (Endings::Lf, 0) => plain,
            _ => {
                let mut bytes = fragment.into_bytes();
                bytes.truncate(len);
                let shown = Document::fragment(bytes, form);
                (shown.endings(), shown.invalid())
            }
        };
        let bytes = start..start + mask.to_stored(len) as u64;
        Ok(Ok(Self { rows, text, bytes, next, endings, invalid, hidden: mask.count_before(len) }))
    }
}

fn seek_line(
    read: &mut impl FnMut(u64, usize) -> io::Result<Vec<u8>>,
    index: &LineIndex,
    form: Form,
    line: u64,
) -> io::Result<u64> {
    let (mut offset, mut breaks) = index.near(line);
    while breaks > 0 {
        let chunk = read(offset, CHUNK)?;
        if chunk.is_empty() {
            break;
        }
        for at in form.encoding.positions(&chunk, form.line_break()) {
            breaks -= 1;
            if breaks == 0 {
                return Ok(offset + (at + form.encoding.unit()) as u64);
            }
        }
        offset += chunk.len() as u64;
    }
    Ok(offset)
}

impl<R: FnMut(u64, usize) -> io::Result<Vec<u8>>> Source<'_, R> {
    /// At least `len` bytes of the view, unless the file ends first.
    fn fragment(&mut self, start: u64, len: usize) -> io::Result<(Document, Mask)> {
        let (bytes, mask) = match self.hider {
            Some(hider) => hider.read_part(&mut self.read, start, len, self.form.encoding)?,
            None => ((self.read)(start, len)?, Mask::new(self.form.encoding)),
        };
        Ok((Document::fragment(bytes, self.form), mask))
    }

    /// The column and its offset, given an earlier column of the same line. A column inside a marker moves to the
    /// marker's start. If the line ends first, the error inside holds its length.
    fn seek_column(
        &mut self,
        (known_column, mut offset): (u64, u64),
        column: u64,
    ) -> io::Result<Result<(u64, u64), u64>> {
        let mut passed = known_column - 1;
        while passed + 1 < column {
            let (fragment, mask) = self.fragment(offset, CHUNK)?;
            let (text, is_last) = (fragment.text(), fragment.byte_len() < CHUNK);
            // The end of a chunk may hold half a character, or half a CRLF.
            let sound = if is_last { text } else { &text[..fragment.cut_before(text.len() - 16)] };
            let line = sound.split('\n').next().unwrap_or_default();
            let wanted = usize::try_from(column - 1 - passed).unwrap_or(usize::MAX);
            let end = line.char_indices().nth(wanted).map_or(line.len(), |(at, _)| at);
            let in_view = fragment.cursor().advance(end);
            passed += line[..end].chars().count() as u64;
            offset += mask.to_stored(in_view) as u64;
            if let Some(marker) = mask.marker_around(in_view) {
                return Ok(Ok((
                    column - ((in_view - marker.start) / self.form.encoding.unit()) as u64,
                    offset,
                )));
            }
            if end == line.len() && (is_last || line.len() < sound.len()) {
                return Ok(Err(passed));
            }
        }
        Ok(Ok((column, offset)))
    }
}

/// Returns the rows, the length of the text that they show, and the position after them.
fn lay_out(fragment: &Document, window: Window) -> (String, usize, Position) {
    let text = fragment.text();
    let mut rows = String::with_capacity((text.len() + text.len() / 2).min(window.budget.bytes()) + 256);
    let (mut room, mut shown, mut next) = (window.budget, 0, window.start);
    let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain(unended);
    for end in ends.take(usize::try_from(window.lines).unwrap_or(usize::MAX)) {
        let (line, row) = (&text[shown..end], rows.len());
        if window.is_numbered {
            rows.push_str(itoa::Buffer::new().format(next.line));
            rows.push('\t');
        }
        let label_end = rows.len();
        let content = line.strip_suffix('\n').unwrap_or(line);
        rows.push_str(&content[..content.ceil_char_boundary(window.budget.bytes())]);
        rows.push('\n');
        if room.take(&rows[row..]) {
            shown += line.len();
            next = Position { line: next.line + 1, column: 1 };
            continue;
        }
        // A line that would fit on a page of its own is not split. The first line is always started, so that paging
        // makes progress.
        let fitting =
            room.less("\n").prefix(&rows[row..]).len().saturating_sub(label_end - row).min(content.len());
        let fitting = fragment.cut_before(shown + fitting) - shown;
        let kept = match row {
            0 => fitting.max(fragment.cut_after(1).min(content.len())),
            _ if window.budget.fits(&rows[row..]) => 0,
            _ => fitting,
        };
        if kept == 0 && row > 0 {
            rows.truncate(row);
            break;
        }
        rows.truncate(label_end + kept);
        rows.push('\n');
        if kept == content.len() {
            return (rows, shown + line.len(), Position { line: next.line + 1, column: 1 });
        }
        shown += kept;
        next.column += content[..kept].chars().count() as u64;
        break;
    }
    (rows, shown, next)
}
