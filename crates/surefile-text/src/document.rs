//! A file's bytes, the text that an agent sees, and the mapping between their offsets.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::crlf::Crlf;
use crate::lines::{self, has_crlf};
use crate::{Encoding, LineIndex, Position, marker};

/// A text file in memory.
#[derive(Debug)]
pub struct Document {
    form: Form,
    body: Body,
    /// See [`Document::shows_crlf`]. A batch asks for each of its edits, and finding out takes a pass over the text.
    shows_crlf: OnceLock<bool>,
}

/// What must be known about a whole file to decode a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// The encoding.
    pub encoding: Encoding,
    /// The length of the byte-order mark, if the file has one.
    pub bom_len: usize,
    /// Whether lines end in CR alone, as on classic Mac OS. In any other file a lone CR is a character.
    pub cr_lines: bool,
}

/// The line endings in some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endings {
    /// LF, or no line ending at all.
    Lf,
    /// CRLF.
    Crlf,
    /// CR.
    Cr,
    /// Both LF and CRLF.
    Mixed,
}

#[derive(Debug)]
enum Body {
    /// After the byte-order mark the bytes are the text, so there is one copy.
    Plain(String),
    Crlf(Crlf),
    Decoded {
        bytes: Vec<u8>,
        text: String,
        invalid: usize,
        endings: Endings,
    },
}

impl Document {
    /// Decodes a whole file.
    pub fn new(bytes: Vec<u8>, encoding: Encoding) -> Self {
        let has_lf = encoding.positions(&bytes, b'\n').next().is_some();
        let cr_lines = !has_lf && LineIndex::of(&bytes, encoding).cr_lines();
        let bom_len = if bytes.starts_with(encoding.bom()) { encoding.bom().len() } else { 0 };
        Self::with_form(bytes, Form { encoding, bom_len, cr_lines })
    }

    /// Decodes a part of a file that has the given form.
    pub(crate) fn fragment(bytes: Vec<u8>, form: Form) -> Self {
        Self::with_form(bytes, Form { bom_len: 0, ..form })
    }

    fn with_form(bytes: Vec<u8>, form: Form) -> Self {
        let checked = if form.encoding == Encoding::Utf8 && !form.cr_lines {
            String::from_utf8(bytes).map_err(|error| error.into_bytes())
        } else {
            Err(bytes)
        };
        let body = match checked {
            Ok(text) if !has_crlf(&text) => Body::Plain(text),
            Ok(stored) => Crlf::new(stored).map(Body::Crlf).unwrap_or_else(|stored| {
                let (text, endings) = unify_endings(Cow::Borrowed(&stored[form.bom_len..]), form);
                Body::Decoded { bytes: stored.into_bytes(), text, invalid: 0, endings }
            }),
            Err(bytes) => {
                let (decoded, invalid) = form.encoding.decode(&bytes[form.bom_len..]);
                let (text, endings) = unify_endings(Cow::Owned(decoded), form);
                Body::Decoded { bytes, text, invalid, endings }
            }
        };
        Self { form, body, shows_crlf: OnceLock::new() }
    }

    /// The text: UTF-8, with LF, without a byte-order mark, and with U+FFFD for each invalid byte.
    pub fn text(&self) -> &str {
        match &self.body {
            Body::Plain(stored) => &stored[self.form.bom_len..],
            Body::Crlf(crlf) => &crlf.text()[self.form.bom_len..],
            Body::Decoded { text, .. } => text,
        }
    }

    /// Text that an agent sent, with its line breaks as they are in [`Document::text`].
    pub fn as_text<'a>(&self, sent: &'a str) -> Cow<'a, str> {
        match self.endings() {
            Endings::Cr if sent.contains('\r') => Cow::Owned(lines::with_lf(sent).replace('\r', "\n")),
            _ if self.shows_crlf() => Cow::Borrowed(sent),
            _ => lines::with_lf(sent),
        }
    }

    /// Whether lines end in CR CR LF, as they do after being converted twice. The first CR then counts as text.
    pub(crate) fn shows_crlf(&self) -> bool {
        self.endings() != Endings::Lf && *self.shows_crlf.get_or_init(|| has_crlf(self.text()))
    }

    /// The bytes, as on disk.
    pub fn bytes(&self) -> &[u8] {
        match &self.body {
            Body::Plain(stored) => stored.as_bytes(),
            Body::Crlf(crlf) => crlf.bytes(),
            Body::Decoded { bytes, .. } => bytes,
        }
    }

    /// How many bytes there are. Asking for the bytes themselves may cost a copy.
    pub fn byte_len(&self) -> usize {
        match &self.body {
            Body::Crlf(crlf) => crlf.byte_len(),
            _ => self.bytes().len(),
        }
    }

    /// Hints that only the bytes are needed from now on. This affects memory use and nothing else.
    pub fn turn_to_bytes(&mut self) {
        if let Body::Crlf(crlf) = &mut self.body {
            crlf.keep_only_bytes();
        }
    }

    /// Consumes the document and returns its bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        match self.body {
            Body::Plain(stored) => stored.into_bytes(),
            Body::Crlf(crlf) => crlf.into_bytes(),
            Body::Decoded { bytes, .. } => bytes,
        }
    }

    /// The encoding, byte-order mark and kind of line break.
    pub fn form(&self) -> Form {
        self.form
    }

    /// The line endings in the bytes.
    pub fn endings(&self) -> Endings {
        match self.body {
            Body::Plain(_) => Endings::Lf,
            Body::Crlf(_) => Endings::Crlf,
            Body::Decoded { endings, .. } => endings,
        }
    }

    /// How many bytes, or code units, are not valid in the encoding.
    pub fn invalid(&self) -> usize {
        match self.body {
            Body::Plain(_) | Body::Crlf(_) => 0,
            Body::Decoded { invalid, .. } => invalid,
        }
    }

    /// The bytes that hold the text: all but the byte-order mark.
    pub fn text_bytes(&self) -> Range<usize> {
        self.form.bom_len..self.byte_len()
    }

    /// The bytes behind each range of the text. The ranges must be in order and must not overlap.
    pub fn to_bytes(
        &self,
        ranges: impl IntoIterator<Item = Range<usize>>,
    ) -> impl Iterator<Item = Range<usize>> {
        let mut cursor = self.cursor();
        ranges.into_iter().map(move |range| cursor.advance(range.start)..cursor.advance(range.end))
    }

    /// The line and column of an offset into the bytes.
    pub fn position_of(&self, offset: usize) -> Position {
        if let Body::Crlf(_) = self.body {
            return self.crlf_position_of(offset);
        }
        let before = &self.bytes()[self.form.bom_len..offset.max(self.form.bom_len)];
        let encoding = self.form.encoding;
        let breaks = encoding.positions(before, self.form.line_break());
        let (line, start) = breaks.fold((1, 0), |(line, _), at| (line + 1, at + encoding.unit()));
        Position { line, column: encoding.decode(&before[start..]).0.chars().count() as u64 + 1 }
    }

    /// Like [`Document::position_of`], from the text alone. Asking for the bytes would copy the file.
    fn crlf_position_of(&self, offset: usize) -> Position {
        let text = self.text();
        let offset = offset.saturating_sub(self.form.bom_len);
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).zip(1..);
        let (start, breaks) =
            ends.take_while(|(end, breaks)| end + breaks <= offset).last().unwrap_or((0, 0));
        let before = &text[start..text.floor_char_boundary(offset - breaks)];
        Position { line: breaks as u64 + 1, column: before.chars().count() as u64 + 1 }
    }

    /// The last offset, up to this one, at which both the text and the bytes can be cut. In Big5, four pairs of
    /// bytes each stand for a letter and its accent. A secret's marker is not cut either.
    pub(crate) fn cut_before(&self, offset: usize) -> usize {
        let offset = self.text().floor_char_boundary(offset);
        let offset = marker::around(self.text(), offset).map_or(offset, |marker| marker.start);
        match self.cursor().advance_exactly(offset) {
            Some(_) => offset,
            None => self.text().floor_char_boundary(offset - 1),
        }
    }

    /// The first offset, from this one on, at which both the text and the bytes can be cut.
    pub(crate) fn cut_after(&self, offset: usize) -> usize {
        let offset = marker::around(self.text(), offset).map_or(offset, |marker| marker.end);
        let mut cursor = self.cursor();
        cursor.advance(self.text().ceil_char_boundary(offset));
        cursor.in_text
    }

    pub(crate) fn cursor(&self) -> Cursor<'_> {
        Cursor { document: self, in_text: 0, in_bytes: self.form.bom_len }
    }
}

impl Form {
    /// The character that ends every line.
    pub(crate) fn line_break(self) -> u8 {
        if self.cr_lines { b'\r' } else { b'\n' }
    }
}

/// Walks forwards through the text and the bytes together, so that mapping any number of offsets is one pass.
pub(crate) struct Cursor<'a> {
    document: &'a Document,
    in_text: usize,
    in_bytes: usize,
}

impl Cursor<'_> {
    /// The offset into the bytes for an offset into the text.
    pub(crate) fn advance(&mut self, target: usize) -> usize {
        let form = self.document.form;
        let (bytes, text) = match &self.document.body {
            Body::Plain(_) => {
                self.in_text = target;
                return target + form.bom_len;
            }
            Body::Crlf(_) => {
                let passed = self.document.text().get(self.in_text..target).unwrap_or_default();
                self.in_text += passed.len();
                self.in_bytes += passed.len() + lines::count_breaks(passed);
                return self.in_bytes;
            }
            Body::Decoded { bytes, text, .. } => (bytes, text),
        };
        let encoding = form.encoding;
        let passed = text.get(self.in_text..target).unwrap_or_default();
        if let Some(last) = lines::count_breaks(passed).checked_sub(1)
            && let Some(at) = encoding.positions(&bytes[self.in_bytes..], form.line_break()).nth(last)
        {
            self.in_bytes += at + encoding.unit();
            self.in_text = lines::line_start(text, target);
        }
        while self.in_text < target
            && let Some(character) = text[self.in_text..].chars().next()
        {
            let (byte_len, text_len) = encoding.lengths(&bytes[self.in_bytes..], character);
            self.in_bytes += byte_len;
            self.in_text += text_len;
        }
        self.in_bytes
    }

    /// Like [`Cursor::advance`], but `None` between two characters that share their bytes.
    pub(crate) fn advance_exactly(&mut self, target: usize) -> Option<usize> {
        let offset = self.advance(target);
        (self.in_text == target).then_some(offset)
    }
}

fn unify_endings(decoded: Cow<'_, str>, form: Form) -> (String, Endings) {
    if form.cr_lines {
        return (decoded.replace('\r', "\n"), Endings::Cr);
    }
    if !has_crlf(&decoded) {
        return (decoded.into_owned(), Endings::Lf);
    }
    let text = decoded.replace("\r\n", "\n");
    let every_line = decoded.len() - text.len() == lines::count_breaks(&text);
    (text, if every_line { Endings::Crlf } else { Endings::Mixed })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf8(bytes: &[u8]) -> Document {
        Document::new(bytes.to_vec(), Encoding::Utf8)
    }

    #[test]
    fn the_text_has_lf_and_no_mark() {
        for (bytes, text, endings) in [
            (&b"\xEF\xBB\xBFa\nb"[..], "a\nb", Endings::Lf),
            (b"a\r\nb\r\n", "a\nb\n", Endings::Crlf),
            (b"a\r\n10%\r99%\n", "a\n10%\r99%\n", Endings::Mixed),
            (b"a\rb\r", "a\nb\n", Endings::Cr),
            (b"a\rb", "a\rb", Endings::Lf),
            (b"a\xE2\x82b", "a\u{FFFD}\u{FFFD}b", Endings::Lf),
        ] {
            let document = utf8(bytes);
            assert_eq!((document.text(), document.endings(), document.bytes()), (text, endings, bytes));
        }
    }

    #[test]
    fn offsets_map_across_marks_endings_and_stray_bytes() {
        let document = utf8(b"\xEF\xBB\xBFa\r\n\xFF\xC3\xA9\r\nz");
        assert_eq!(
            document.to_bytes([0..1, 1..2, 5..7, 8..9]).collect::<Vec<_>>(),
            [3..4, 4..6, 7..9, 11..12]
        );
        assert_eq!(document.position_of(9), Position { line: 2, column: 3 });
        let crlf = utf8(b"\xEF\xBB\xBFa\r\n\xC3\xA9b\r\n");
        let positions =
            [0, 4, 6, 9, 11].map(|offset| crlf.position_of(offset)).map(|at| (at.line, at.column));
        assert_eq!(positions, [(1, 1), (1, 2), (2, 1), (2, 3), (3, 1)]);
    }

    #[test]
    fn a_byte_of_a_wide_character_is_no_line_break() {
        // U+0A0A and U+4E0A each hold the byte of LF.
        let bytes = "\u{0A0A}上\nx".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let document = Document::new(bytes, Encoding::UTF16_LE);
        assert_eq!(document.cursor().advance(7), 6);
    }
}
