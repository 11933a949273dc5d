//! Character encodings: names, decoding that accounts for every byte, and encoding that never guesses.

use std::fmt;

use encoding_rs::DecoderResult;

use crate::code_page::CodePage;

/// How a file's characters are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8.
    Utf8,
    /// UTF-16 (`unit` 2) or UTF-32 (`unit` 4).
    Wide {
        /// Bytes in a code unit.
        unit: usize,
        /// Whether the high byte comes first.
        big_endian: bool,
    },
    /// ISO 8859-1. Read as Windows-1252, as browsers do, but never given that one's extra characters.
    Latin1,
    /// A stateless superset of ASCII, in which the bytes CR and LF are never part of another character.
    Legacy(&'static encoding_rs::Encoding),
    /// A code page of DOS.
    Dos(CodePage),
}

/// Text that cannot be stored without changing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unencodable {
    /// The encoding has no bytes that read back as this character.
    Character(char, Encoding),
    /// The text has a U+FFFD that was shown in place of an invalid byte. Writing it would destroy that byte.
    InvalidByte,
}

impl Encoding {
    pub(crate) const UTF16_LE: Self = Self::Wide { unit: 2, big_endian: false };
    pub(crate) const UTF16_BE: Self = Self::Wide { unit: 2, big_endian: true };
    const UTF32_LE: Self = Self::Wide { unit: 4, big_endian: false };
    const UTF32_BE: Self = Self::Wide { unit: 4, big_endian: true };

    /// The encoding that a label names, in the spelling of the web, Python, EditorConfig or VS Code, and
    /// whether a file written under that label begins with a byte-order mark.
    pub fn for_label(label: &str) -> Option<(Self, bool)> {
        let label = label.trim().to_ascii_lowercase();
        let compact = label.replace(['-', '_', ' '], "");
        let unmarked = match compact.as_str() {
            "utf8bom" | "utf8sig" | "utf8withbom" => return Some((Self::Utf8, true)),
            "utf16" | "utf16le" => return Some((Self::UTF16_LE, true)),
            "utf16be" => return Some((Self::UTF16_BE, true)),
            "utf32" | "utf32le" => return Some((Self::UTF32_LE, true)),
            "utf32be" => return Some((Self::UTF32_BE, true)),
            // On the web these mean Windows-1252, which is not what a caller who names them wants.
            "ascii" | "usascii" => return None,
            "utf8" => Self::Utf8,
            "latin1" | "iso88591" => Self::Latin1,
            "latin9" => Self::Legacy(encoding_rs::ISO_8859_15),
            "iso885916" => Self::Legacy(encoding_rs::ISO_8859_16),
            "shiftjis" => Self::Legacy(encoding_rs::SHIFT_JIS),
            "eucjp" => Self::Legacy(encoding_rs::EUC_JP),
            "euckr" => Self::Legacy(encoding_rs::EUC_KR),
            "big5hkscs" => Self::Legacy(encoding_rs::BIG5),
            "koi8r" => Self::Legacy(encoding_rs::KOI8_R),
            "koi8u" | "koi8ru" => Self::Legacy(encoding_rs::KOI8_U),
            "macroman" => Self::Legacy(encoding_rs::MACINTOSH),
            _ => {
                let prefixes = ["cp", "ibm", "oem", "dos", "ms", "windows", "win", ""];
                let number = prefixes.iter().find_map(|prefix| compact.strip_prefix(prefix)?.parse().ok());
                let by_web_label = || {
                    [&label.replace('_', "-"), &label, &compact]
                        .iter()
                        .find_map(|spelling| encoding_rs::Encoding::for_label(spelling.as_bytes()))
                        .filter(|encoding| encoding.is_ascii_compatible())
                        .map(Self::from_web)
                };
                number.and_then(Self::for_code_page).or_else(by_web_label)?
            }
        };
        Some((unmarked, false))
    }

    /// The encoding with this number on Windows, as `chcp` takes it.
    pub(crate) fn for_code_page(number: u16) -> Option<Self> {
        let label = match number {
            65001 => return Some(Self::Utf8),
            28591 => return Some(Self::Latin1),
            866 => "ibm866".into(),
            932 => "shift_jis".into(),
            936 => "gbk".into(),
            949 => "euc-kr".into(),
            950 => "big5".into(),
            20866 => "koi8-r".into(),
            21866 => "koi8-u".into(),
            54936 => "gb18030".into(),
            874 | 1250..=1258 => format!("windows-{number}"),
            28592..=28605 => format!("iso-8859-{}", number - 28590),
            _ => return CodePage::new(number).map(Self::Dos),
        };
        encoding_rs::Encoding::for_label(label.as_bytes()).map(Self::Legacy)
    }

    /// The usual name, which [`Encoding::for_label`] accepts.
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::UTF16_LE => "UTF-16LE",
            Self::UTF16_BE => "UTF-16BE",
            Self::UTF32_LE => "UTF-32LE",
            Self::Wide { .. } => "UTF-32BE",
            Self::Latin1 => "ISO-8859-1",
            Self::Legacy(encoding) => encoding.name(),
            Self::Dos(page) => page.name(),
        }
    }

    /// The byte-order mark; empty for an encoding that has none.
    pub fn bom(self) -> &'static [u8] {
        match self {
            Self::Utf8 => b"\xEF\xBB\xBF",
            Self::UTF16_LE => b"\xFF\xFE",
            Self::UTF16_BE => b"\xFE\xFF",
            Self::UTF32_LE => b"\xFF\xFE\0\0",
            Self::Wide { .. } => b"\0\0\xFE\xFF",
            Self::Latin1 | Self::Legacy(_) | Self::Dos(_) => b"",
        }
    }

    pub(crate) fn for_bom(bytes: &[u8]) -> Option<Self> {
        // UTF-32LE's mark begins with UTF-16LE's, so it goes first.
        [Self::Utf8, Self::UTF32_LE, Self::UTF32_BE, Self::UTF16_LE, Self::UTF16_BE]
            .into_iter()
            .find(|encoding| bytes.starts_with(encoding.bom()))
    }

    pub(crate) fn from_web(encoding: &'static encoding_rs::Encoding) -> Self {
        if encoding == encoding_rs::UTF_8 { Self::Utf8 } else { Self::Legacy(encoding) }
    }

    /// The encoding that this one is decoded as.
    pub fn for_reading(self) -> Self {
        if self == Self::Latin1 { Self::Legacy(encoding_rs::WINDOWS_1252) } else { self }
    }

    /// Whether it is neither UTF-8, UTF-16 nor UTF-32.
    pub fn is_legacy(self) -> bool {
        !matches!(self, Self::Utf8 | Self::Wide { .. })
    }

    /// Bytes in a code unit.
    pub(crate) fn unit(self) -> usize {
        match self {
            Self::Wide { unit, .. } => unit,
            _ => 1,
        }
    }

    /// Whether the code unit at the start of `bytes` is this ASCII character.
    pub(crate) fn starts_with(self, bytes: &[u8], ascii: u8) -> bool {
        bytes.get(..self.unit()).is_some_and(|unit| self.value_of(unit) == u32::from(ascii))
    }

    /// The offset of each code unit that is this control character.
    pub(crate) fn positions(self, bytes: &[u8], control: u8) -> impl DoubleEndedIterator<Item = usize> {
        let unit = self.unit();
        let within = if matches!(self, Self::Wide { big_endian: true, .. }) { unit - 1 } else { 0 };
        memchr::memchr_iter(control, bytes)
            .filter(move |at| at % unit == within)
            .map(move |at| at - within)
            .filter(move |&at| self.starts_with(&bytes[at..], control))
    }

    pub(crate) fn count(self, bytes: &[u8], control: u8) -> usize {
        match self {
            Self::Wide { .. } => self.positions(bytes, control).count(),
            _ => bytecount::count(bytes, control),
        }
    }

    /// Whether the text has line breaks, and none of them is or holds a CR.
    pub fn has_only_lf(self, bytes: &[u8]) -> bool {
        self.positions(bytes, b'\n').next().is_some() && self.positions(bytes, b'\r').next().is_none()
    }

    /// Decodes, with one U+FFFD for each code unit that begins no character, and counts those.
    pub(crate) fn decode(self, bytes: &[u8]) -> (String, usize) {
        let mut text = String::with_capacity(bytes.len() / self.unit());
        let mut invalid = 0;
        let mut push = |text: &mut String, character: Option<char>| {
            invalid += usize::from(character.is_none());
            text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
        };
        match self {
            Self::Utf8 => {
                for chunk in bytes.utf8_chunks() {
                    text.push_str(chunk.valid());
                    chunk.invalid().iter().for_each(|_| push(&mut text, None));
                }
            }
            Self::Wide { unit, .. } => {
                let values = bytes.chunks_exact(unit).map(|unit| self.value_of(unit));
                if unit == 2 {
                    char::decode_utf16(values.map(|value| value as u16))
                        .for_each(|c| push(&mut text, c.ok()));
                } else {
                    values.for_each(|value| push(&mut text, char::from_u32(value)));
                }
                if !bytes.len().is_multiple_of(unit) {
                    push(&mut text, None);
                }
            }
            Self::Latin1 => return self.for_reading().decode(bytes),
            Self::Dos(page) => page.decode(bytes).for_each(|character| push(&mut text, character)),
            Self::Legacy(encoding) => {
                let mut rest = bytes;
                while let Some(bad) = decode_until_invalid(encoding, rest, &mut text) {
                    push(&mut text, None);
                    rest = &rest[bad + 1..];
                }
            }
        }
        (text, invalid)
    }

    /// The length in `bytes`, and in the decoded text, of what [`Encoding::decode`] read as `character`.
    pub(crate) fn lengths(self, bytes: &[u8], character: char) -> (usize, usize) {
        let in_bytes = match self {
            Self::Utf8 if character == char::REPLACEMENT_CHARACTER && !bytes.starts_with(b"\xEF\xBF\xBD") => {
                1
            }
            Self::Utf8 => character.len_utf8(),
            Self::Wide { unit: 2, .. } => (2 * character.len_utf16()).min(bytes.len()),
            Self::Wide { unit, .. } => unit.min(bytes.len()),
            Self::Legacy(encoding) if !character.is_ascii() && !encoding.is_single_byte() => {
                // Big5 has four byte pairs that decode to two characters, so the text is measured too.
                let decoded = (1..=bytes.len().min(4)).find_map(|len| {
                    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[..len])?;
                    Some((len, text.len()))
                });
                return decoded.unwrap_or((1, character.len_utf8()));
            }
            Self::Latin1 | Self::Legacy(_) | Self::Dos(_) => 1,
        };
        (in_bytes, character.len_utf8())
    }

    /// Appends the bytes of `text`.
    pub(crate) fn encode(self, text: &str, out: &mut Vec<u8>) -> Result<(), Unencodable> {
        match self {
            Self::Utf8 => out.extend_from_slice(text.as_bytes()),
            Self::Wide { unit, big_endian } => {
                let mut push = |value: u32| match big_endian {
                    true => out.extend_from_slice(&value.to_be_bytes()[4 - unit..]),
                    false => out.extend_from_slice(&value.to_le_bytes()[..unit]),
                };
                match unit {
                    2 => text.encode_utf16().for_each(|value| push(value.into())),
                    _ => text.chars().for_each(|character| push(character.into())),
                }
            }
            Self::Latin1 => {
                for character in text.chars() {
                    let byte = u8::try_from(character).ok().filter(|byte| !(0x80..0xA0).contains(byte));
                    out.push(byte.ok_or(Unencodable::Character(character, self))?);
                }
            }
            Self::Dos(page) => {
                for character in text.chars() {
                    out.push(page.encode(character).ok_or(Unencodable::Character(character, self))?);
                }
            }
            Self::Legacy(encoding) => {
                // The encoder's own flag is not enough: Shift_JIS quietly stores a yen sign as a backslash.
                let bytes = encoding.encode(text).0;
                let read_back = self.decode(&bytes).0;
                if read_back != text {
                    let mut read = read_back.chars();
                    let lost = text.chars().find(|&sent| !sent.is_ascii() & (read.next() != Some(sent)));
                    return Err(Unencodable::Character(lost.unwrap_or(char::REPLACEMENT_CHARACTER), self));
                }
                out.extend_from_slice(&bytes);
            }
        }
        Ok(())
    }

    /// The bytes of one character, if the encoding has it.
    pub(crate) fn bytes_of(self, character: char) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.encode(character.encode_utf8(&mut [0; 4]), &mut bytes).ok()?;
        Some(bytes)
    }

    pub(crate) fn value_of(self, unit: &[u8]) -> u32 {
        let append = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
        match self {
            Self::Wide { big_endian: true, .. } => unit.iter().fold(0, append),
            _ => unit.iter().rev().fold(0, append),
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Decodes and appends up to the first invalid byte. Returns that byte's offset, or `None` if all were valid.
fn decode_until_invalid(
    encoding: &'static encoding_rs::Encoding,
    bytes: &[u8],
    text: &mut String,
) -> Option<usize> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    // A small buffer: decoding straight into `text` touches all its spare capacity on every call.
    let mut buffer = String::with_capacity(4096);
    let mut at = 0;
    loop {
        buffer.clear();
        let (result, read) = decoder.decode_to_string_without_replacement(&bytes[at..], &mut buffer, true);
        text.push_str(&buffer);
        at += read;
        match result {
            DecoderResult::InputEmpty => return None,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(bad, after) => return Some(at - usize::from(bad) - usize::from(after)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(label: &str) -> Encoding {
        Encoding::for_label(label).unwrap().0
    }

    #[test]
    fn labels_are_read_in_every_common_spelling() {
        for (label, name) in [
            ("UTF8", "UTF-8"),
            ("utf_16", "UTF-16LE"),
            ("utf-32-be", "UTF-32BE"),
            ("Latin-1", "ISO-8859-1"),
            ("cp1251", "windows-1251"),
            ("cp932", "Shift_JIS"),
            ("euc_jp", "EUC-JP"),
            ("gb2312", "GBK"),
            ("IBM-437", "CP437"),
            ("850", "CP850"),
            ("cp866", "IBM866"),
            ("windows1252", "windows-1252"),
            ("iso885915", "ISO-8859-15"),
            ("latin-2", "ISO-8859-2"),
            ("koi8r", "KOI8-R"),
        ] {
            assert_eq!(named(label).name(), name);
            assert_eq!(named(name), named(label));
        }
        for unusable in ["iso-2022-jp", "replacement", "ascii", "klingon"] {
            assert_eq!(Encoding::for_label(unusable), None);
        }
    }

    #[test]
    fn text_that_would_read_back_differently_is_unencodable() {
        for (label, text, lost) in [("sjis", "5 ¥", '¥'), ("latin1", "é €", '€'), ("gbk", "&#中🚀", '🚀')]
        {
            let encoding = named(label);
            assert_eq!(encoding.encode(text, &mut Vec::new()), Err(Unencodable::Character(lost, encoding)));
        }
    }

    #[test]
    fn the_lengths_of_decoded_characters_add_up_to_any_input() {
        let mut random = fastrand::Rng::with_seed(1);
        for label in [
            "utf-8", "utf-16le", "utf-16be", "utf-32", "gb18030", "sjis", "big5", "euc-kr", "euc-jp",
            "cp1253", "cp857",
        ] {
            let encoding = named(label);
            for _ in 0..500 {
                let bytes: Vec<u8> = (0..random.usize(..24)).map(|_| random.u8(0x30..)).collect();
                let text = encoding.decode(&bytes).0;
                let (mut in_bytes, mut in_text) = (0, 0);
                while let Some(character) = text[in_text..].chars().next() {
                    let (byte_len, text_len) = encoding.lengths(&bytes[in_bytes..], character);
                    in_bytes += byte_len;
                    in_text += text_len;
                }
                assert_eq!(in_bytes, bytes.len(), "{label} {bytes:x?}");
            }
        }
    }
}
