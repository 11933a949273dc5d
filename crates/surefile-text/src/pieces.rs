//! A file's text in pieces of whole lines, so that a file of any size is searched in fixed memory.

use std::io;

use crate::{Document, Encoding, Form};

/// Reads pieces, and keeps its memory from one file to the next.
#[derive(Debug)]
pub struct Pieces {
    size: usize,
    buffer: Vec<u8>,
    /// How many bytes of the buffer are filled.
    filled: usize,
    /// How many of those bytes were returned as the previous piece.
    given: usize,
    /// The offset in the file of the buffer's start.
    offset: u64,
    len: u64,
    decoded: Option<Document>,
}

/// Whole lines of a file's text.
#[derive(Debug)]
pub struct Piece<'a> {
    /// The lines, in UTF-8 with LF.
    pub text: &'a [u8],
    /// Whether the file ends with it.
    pub is_last: bool,
}

impl Pieces {
    /// The largest size of a piece, for searches that need whole files. Only a line longer than this is split.
    pub const LARGEST: usize = 64 << 20;

    /// For pieces of about this many bytes, which must be a whole number of code units in any encoding.
    pub fn new(size: usize) -> Self {
        Self { size, buffer: Vec::new(), filled: 0, given: 0, offset: 0, len: 0, decoded: None }
    }

    /// Changes the size of the next file's pieces.
    pub fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    /// Begins a file of this length, and gives its first bytes. `read` fills a buffer from an offset.
    pub fn start(
        &mut self,
        len: u64,
        mut read: impl FnMut(u64, &mut [u8]) -> io::Result<usize>,
    ) -> io::Result<&[u8]> {
        (self.filled, self.given, self.offset, self.len) = (0, 0, 0, len);
        self.fill(self.size, &mut read)?;
        Ok(&self.buffer[..self.filled])
    }

    /// The next piece, as [`Document::text`] would have it.
    pub fn next(
        &mut self,
        form: Form,
        mut read: impl FnMut(u64, &mut [u8]) -> io::Result<usize>,
    ) -> io::Result<Option<Piece<'_>>> {
        let Some(piece) = self.next_bytes(form, &mut read)? else { return Ok(None) };
        let document = Document::fragment(self.buffer[piece].to_vec(), form);
        let is_last = self.is_at_end();
        Ok(Some(Piece { text: self.decoded.insert(document).text().as_bytes(), is_last }))
    }

    /// The next piece of a file that is assumed to be UTF-8, without copying. The inner result is `Err` if it is not
    /// UTF-8.
    pub fn next_if_utf8(
        &mut self,
        mut read: impl FnMut(u64, &mut [u8]) -> io::Result<usize>,
    ) -> io::Result<Option<Result<Piece<'_>, ()>>> {
        let bom = Encoding::Utf8.bom();
        let bom_len = if self.buffer[..self.filled].starts_with(bom) { bom.len() } else { 0 };
        let form = Form { encoding: Encoding::Utf8, bom_len, cr_lines: false };
        let Some(piece) = self.next_bytes(form, &mut read)? else { return Ok(None) };
        let is_last = self.is_at_end();
        let piece = &mut self.buffer[piece];
        // A file whose lines end in CR alone has no LF to end a piece.
        let is_sound =
            encoding_rs::Encoding::utf8_valid_up_to(piece) == piece.len() && !piece.ends_with(b"\r");
        Ok(Some(if is_sound { Ok(Piece { text: without_crs(piece), is_last }) } else { Err(()) }))
    }

    fn is_at_end(&self) -> bool {
        self.offset + self.given as u64 >= self.len
    }

    fn next_bytes(
        &mut self,
        form: Form,
        read: &mut impl FnMut(u64, &mut [u8]) -> io::Result<usize>,
    ) -> io::Result<Option<std::ops::Range<usize>>> {
        self.buffer.copy_within(self.given..self.filled, 0);
        (self.offset, self.filled) = (self.offset + self.given as u64, self.filled - self.given);
        let mut size = self.size.max(self.filled);
        self.given = loop {
            self.fill(size, read)?;
            if self.offset + self.filled as u64 >= self.len {
                break self.filled;
            }
            match form.encoding.positions(&self.buffer[..self.filled], form.line_break()).next_back() {
                Some(at) => break at + form.encoding.unit(),
                None if size >= Self::LARGEST => {
                    break cut_in_line(&self.buffer[..self.filled], form.encoding);
                }
                None => size = (2 * size).next_multiple_of(4).min(Self::LARGEST),
            }
        };
        let start = if self.offset == 0 { form.bom_len } else { 0 };
        Ok((start < self.given).then_some(start..self.given))
    }

    /// Reads only up to the length that the file had at the start. Otherwise a growing log would never end.
    fn fill(
        &mut self,
        size: usize,
        read: &mut impl FnMut(u64, &mut [u8]) -> io::Result<usize>,
    ) -> io::Result<()> {
        let wanted = (self.len - self.offset).min(size as u64) as usize;
        if wanted > self.filled {
            self.buffer.resize(self.buffer.len().max(wanted), 0);
            self.filled += read(self.offset + self.filled as u64, &mut self.buffer[self.filled..wanted])?;
            if self.filled < wanted {
                self.len = self.offset + self.filled as u64;
            }
        }
        Ok(())
    }
}

/// Where to cut a line that is too long for one piece: near the end, and neither inside a character nor after a CR.
fn cut_in_line(bytes: &[u8], encoding: Encoding) -> usize {
    let unit = encoding.unit();
    let may_cut_before = |&at: &usize| {
        let is_boundary = match encoding {
            Encoding::Utf8 => bytes[at] & 0xC0 != 0x80,
            Encoding::Wide { unit: 2, big_endian } => bytes[at + usize::from(!big_endian)] & 0xFC != 0xDC,
            Encoding::Wide { .. } => true,
            // In every multi-byte encoding, a byte below `0` is a character by itself.
            _ => bytes[at] < b'0',
        };
        is_boundary && !encoding.starts_with(&bytes[at - unit..], b'\r')
    };
    let offsets = (1..bytes.len() / unit).rev().take(1 << 16).map(|index| index * unit);
    offsets.into_iter().find(may_cut_before).unwrap_or(bytes.len())
}

/// Makes each CRLF an LF, in place.
fn without_crs(bytes: &mut [u8]) -> &[u8] {
    let (mut kept, mut from, mut searched) = (0, 0, 0);
    while let Some(at) = memchr::memchr(b'\r', &bytes[searched..]).map(|found| searched + found) {
        searched = at + 1;
        if bytes.get(searched) == Some(&b'\n') {
            bytes.copy_within(from..at, kept);
            (kept, from) = (kept + at - from, searched);
        }
    }
    if from > kept {
        bytes.copy_within(from.., kept);
    }
    &bytes[..kept + bytes.len() - from]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_between_characters() {
        for encoding in
            [Encoding::Utf8, Encoding::UTF16_LE, Encoding::UTF16_BE, Encoding::Legacy(encoding_rs::GB18030)]
        {
            let mut bytes = Vec::new();
            encoding.encode("a上 😀\r😀上", &mut bytes).unwrap();
            for len in (8..=bytes.len()).step_by(encoding.unit()) {
                let (text, invalid) = encoding.decode(&bytes[..cut_in_line(&bytes[..len], encoding)]);
                assert!(invalid == 0 && !text.is_empty() && !text.ends_with('\r'), "{encoding:?} at {len}");
            }
        }
    }

    #[test]
    fn the_pieces_are_whole_lines_that_add_up_to_the_text() {
        let mut random = fastrand::Rng::with_seed(6);
        for round in 0..2000 {
            let text: String = (0..random.usize(..60))
                .map(|_| ["a", "上", "\n", "\r\n", "\r", "😀"][random.usize(..6)])
                .collect();
            let encoding = [Encoding::Utf8, Encoding::UTF16_LE, Encoding::UTF16_BE][round % 3];
            let mut bytes = if random.bool() { encoding.bom().to_vec() } else { Vec::new() };
            encoding.encode(&text, &mut bytes).unwrap();
            let document = Document::new(bytes.clone(), encoding);
            let read = |at: u64, buffer: &mut [u8]| {
                buffer.copy_from_slice(&bytes[at as usize..][..buffer.len()]);
                Ok(buffer.len())
            };
            let (mut pieces, mut all) = (Pieces::new(8), Vec::new());
            pieces.start(bytes.len() as u64, read).unwrap();
            while let Some(piece) = pieces.next(document.form(), read).unwrap() {
                assert!(all.is_empty() || all.ends_with(b"\n"));
                all.extend(piece.text);
            }
            assert_eq!(all, document.text().as_bytes());

            if encoding == Encoding::Utf8 && !text.ends_with('\r') {
                all.clear();
                pieces.start(bytes.len() as u64, read).unwrap();
                while let Some(piece) = pieces.next_if_utf8(read).unwrap() {
                    all.extend(piece.unwrap().text);
                }
                assert_eq!(all, document.text().as_bytes());
            }
        }
    }
}
