//! The code pages of DOS and the Windows console, except 866, which `encoding_rs` provides.

use std::fmt;

use oem_cp::code_table::{DECODING_TABLE_CP_MAP, ENCODING_TABLE_CP_MAP};

/// A DOS code page: ASCII, and one byte for each of up to 128 more characters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CodePage(&'static (u16, &'static str));

static CODE_PAGES: [(u16, &str); 16] = [
    (437, "CP437"),
    (720, "CP720"),
    (737, "CP737"),
    (775, "CP775"),
    (850, "CP850"),
    (852, "CP852"),
    (855, "CP855"),
    (857, "CP857"),
    (858, "CP858"),
    (860, "CP860"),
    (861, "CP861"),
    (862, "CP862"),
    (863, "CP863"),
    (864, "CP864"),
    (865, "CP865"),
    (869, "CP869"),
];

impl CodePage {
    pub(crate) fn new(number: u16) -> Option<Self> {
        CODE_PAGES.iter().find(|page| page.0 == number).map(Self)
    }

    pub(crate) fn name(self) -> &'static str {
        self.0.1
    }

    /// The character for each byte, or `None` where the code page has none.
    pub(crate) fn decode(self, bytes: &[u8]) -> impl Iterator<Item = Option<char>> {
        let table = &DECODING_TABLE_CP_MAP[&self.0.0];
        bytes.iter().map(|&byte| table.decode_char_checked(byte))
    }

    pub(crate) fn encode(self, character: char) -> Option<u8> {
        oem_cp::encode_char_checked(character, ENCODING_TABLE_CP_MAP[&self.0.0])
    }
}

impl fmt::Debug for CodePage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Encoding;

    #[test]
    fn every_character_of_every_page_is_stored_as_the_byte_that_it_was_read_from() {
        for page in CODE_PAGES.iter().map(CodePage) {
            assert_eq!(Encoding::for_label(page.name()), Some((Encoding::Dos(page), false)));
            let bytes = Vec::from_iter(0..=u8::MAX);
            for (character, byte) in page.decode(&bytes).zip(0..=u8::MAX) {
                assert!(
                    character.is_none_or(|character| page.encode(character) == Some(byte)),
                    "{page:?} {byte}"
                );
            }
        }
    }
}
