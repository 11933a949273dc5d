//! An estimate of tokens that errs on the high side.
//!
//! Dividing bytes by four is right for English and three times too low for base64. So each byte is priced by
//! the one before it: a tokenizer has long tokens for letters that often follow each other, and starts a
//! new one at most other changes. `tests/tokens.rs` holds the prices against two real tokenizers.

/// Costs are in hundredths of a token.
pub(crate) const PARTS: u64 = 100;

/// For each letter, those that commonly follow it in code and English.
const COMMON_AFTER: [&str; 26] = [
    "bcdfgiklmnprstuvwy",
    "aeijlouy",
    "aefhiklorstu",
    "adeilorsuy",
    "acdefgilmnpqrstvwx",
    "aefgilnoru",
    "ehinrsu",
    "aeiort",
    "abcdefglmnoprstvxz",
    "e",
    "eis",
    "adefilostuy",
    "abeiopu",
    "acdefgilnostu",
    "bcdfiklmnoprstuvw",
    "aeiloprstu",
    "u",
    "acdegikmnorstuy",
    "acehiklopstuy",
    "acdehiloprstuy",
    "abcefilmnprst",
    "aei",
    "aehinor",
    "ct",
    "npst",
    "e",
];

/// No word is this long, so further letters cost what random ones do.
const MAX_WORD_LEN: u32 = 10;
const RANDOM_LETTER: u16 = 62;

/// The cost of an ASCII byte after another.
static PAIRS: [[u8; 128]; 128] = {
    let mut table = [[0; 128]; 128];
    let mut index = 0;
    while index < 128 * 128 {
        table[index / 128][index % 128] = pair_cost((index / 128) as u8, (index % 128) as u8);
        index += 1;
    }
    table
};

/// About how many tokens a model needs for `text`; seldom fewer than it does.
pub fn estimate_tokens(text: &str) -> u64 {
    cost(text).div_ceil(PARTS)
}

pub(crate) fn cost(text: &str) -> u64 {
    costs(text).map(u64::from).sum()
}

/// The cost of each byte. A character of several bytes is charged on its first.
pub(crate) fn costs(text: &str) -> impl Iterator<Item = u16> {
    let (mut previous, mut letters) = (0, 0);
    text.bytes().map(move |byte| {
        letters = if byte.is_ascii_alphabetic() { letters + 1 } else { 0 };
        let cost = match byte {
            0x00..=0x7F => u16::from(PAIRS[usize::from(previous & 0x7F)][usize::from(byte)]),
            0x80..=0xBF => 0,
            // Latin-1, and Cyrillic.
            0xC2 | 0xC3 | 0xD0 | 0xD1 => 130,
            0xC0..=0xDF => 200,
            // Kana, and CJK punctuation.
            0xE3 => 200,
            0xE4..=0xED => 270,
            0xE0..=0xEF => 300,
            0xF0..=0xFF => 400,
        };
        previous = if byte.is_ascii() { byte } else { 0 };
        if letters > MAX_WORD_LEN { cost.max(RANDOM_LETTER) } else { cost }
    })
}

const fn pair_cost(previous: u8, byte: u8) -> u8 {
    match (previous, byte) {
        (b'a'..=b'z', b'A'..=b'Z') => 100,
        (b'A'..=b'Z', b'A'..=b'Z') if is_common(previous, byte) => 40,
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z') if is_common(previous, byte) => 18,
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z' | b'A'..=b'Z') => 85,
        (b'0'..=b'9', b'0'..=b'9') => 36,
        // A space joins the word after it, but never a number.
        (b' ', b'0'..=b'9') => 190,
        (b' ', b' ') => 12,
        (b'\t', b'\t') | (b'\n', b'\n') => 40,
        (_, b' ') if previous.is_ascii_graphic() => 15,
        _ if previous == byte && byte.is_ascii_punctuation() => 55,
        _ if previous.is_ascii_punctuation() && byte.is_ascii_punctuation() => 80,
        _ => 100,
    }
}

const fn is_common(first: u8, second: u8) -> bool {
    let followers = COMMON_AFTER[(first.to_ascii_lowercase() - b'a') as usize].as_bytes();
    let mut index = 0;
    while index < followers.len() && followers[index] != second.to_ascii_lowercase() {
        index += 1;
    }
    index < followers.len()
}
