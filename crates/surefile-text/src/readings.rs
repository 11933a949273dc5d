//! One line of a file under several encodings, for a reader to choose among.

use crate::Encoding;

/// The line is chosen among this many that are not ASCII.
const MAX_LINES_TRIED: usize = 100;
/// Bytes that are shown before a line's first non-ASCII byte, and from it on.
const LEAD_IN: usize = 40;
const LENGTH: usize = 80;

/// The ways to read a line.
#[derive(Debug)]
pub struct Readings {
    /// The line's number.
    pub line: usize,
    /// Each text, with the encodings that give it.
    pub texts: Vec<(Vec<Encoding>, String)>,
}

impl Readings {
    /// Finds the line that best distinguishes the encodings, which must all be supersets of ASCII. `None` if the
    /// bytes are ASCII.
    pub fn of(bytes: &[u8], encodings: &[Encoding]) -> Option<Self> {
        let lines = bytes.split(|&byte| byte == b'\n').zip(1..).filter(|(line, _)| !line.is_ascii());
        let readings =
            lines.take(MAX_LINES_TRIED).map(|(line, number)| Self::of_line(line, number, encodings));
        readings.reduce(|best, next| if next.texts.len() > best.texts.len() { next } else { best })
    }

    fn of_line(line: &[u8], number: usize, encodings: &[Encoding]) -> Self {
        let line = line.trim_ascii();
        let first = encoding_rs::Encoding::ascii_valid_up_to(line);
        let (start, end) = (first.saturating_sub(LEAD_IN), line.len().min(first + LENGTH));
        let mut texts = Vec::<(Vec<Encoding>, String)>::new();
        for &encoding in encodings {
            let mut text = encoding.decode(&line[start..end]).0;
            if end < line.len() {
                // The cut may have split a character.
                text = format!("{}…", text.trim_end_matches(char::REPLACEMENT_CHARACTER));
            }
            if start > 0 {
                text.insert(0, '…');
            }
            match texts.iter_mut().find(|(_, known)| *known == text) {
                Some((alike, _)) => alike.push(encoding),
                None => texts.push((vec![encoding], text)),
            }
        }
        Self { line: number, texts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_that_tells_the_encodings_apart_is_cut_to_its_first_difference() {
        let encodings =
            ["cp1252", "iso-8859-15", "cp1250"].map(|label| Encoding::for_label(label).unwrap().0);
        let bytes = [&b"caf\xE9\r\n\r\n"[..], &[b'a'; 500], b"\xB3", &[b'z'; 500], b"\r\n"].concat();
        let readings = Readings::of(&bytes, &encodings).unwrap();
        let text = |letter| format!("…{}{letter}{}…", "a".repeat(LEAD_IN), "z".repeat(LENGTH - 1));
        assert_eq!(readings.line, 3);
        assert_eq!(
            readings.texts,
            [(encodings[..2].to_vec(), text('³')), (encodings[2..].to_vec(), text('ł'))]
        );
    }
}
