//! Comparing and printing the names of files, arguments and settings.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};

use unicode_normalization::UnicodeNormalization;

/// A key that is equal for names that differ only in look-alike spaces or in Unicode normal form.
pub fn look(name: &str) -> String {
    name.nfc()
        .map(|character| if character.is_whitespace() && !character.is_control() { ' ' } else { character })
        .collect()
}

/// The text in Unicode's composed form, NFC.
pub fn composed(text: &str) -> String {
    text.nfc().collect()
}

/// The text in Unicode's decomposed form, NFD.
pub fn decomposed(text: &str) -> String {
    text.nfd().collect()
}

/// The candidates of which `wanted` may be a misspelling, the likeliest first.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let plain = |name: &str| look(name).to_lowercase().replace(['_', '-', ' '], "");
    if wanted.len() > 1024 {
        return Vec::new();
    }
    let wanted = plain(wanted);
    let mut near: Vec<_> =
        candidates.into_iter().filter_map(|name| Some((distance(&wanted, &plain(name))?, name))).collect();
    near.sort_unstable();
    near.into_iter().map(|(_, name)| name).collect()
}

/// Escapes control and direction characters, except those in `keep`, so that the text can
/// neither forge a line of a reply nor control a terminal. The escapes are JSON's, so valid JSON stays valid.
pub fn escaped<'a>(text: &'a str, keep: &[char]) -> Cow<'a, str> {
    let is_unsafe = |character: char| needs_escape(character) && !keep.contains(&character);
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        match character {
            _ if !is_unsafe(character) => safe.push(character),
            '\n' | '\r' | '\t' => safe.extend(character.escape_default()),
            _ => safe += &format!("\\u{:04x}", u32::from(character)),
        }
    }
    Cow::Owned(safe)
}

/// A path as text that is safe to print, and from which [`from_printable`] gets each of its names back.
///
/// It is [`escaped`], and a byte that is not UTF-8 becomes `\xff`. A backslash becomes `\u005c`, but only in a name
/// that would otherwise be misread.
pub fn printable(path: &OsStr) -> Cow<'_, str> {
    match path.to_str() {
        Some(text) if cfg!(windows) || !text.contains('\\') => return escaped(text, &[]),
        None if cfg!(windows) => return escaped(&path.to_string_lossy(), &[]).into_owned().into(),
        _ => {}
    }
    let print = |name: &[u8]| match str::from_utf8(name) {
        Ok(name) if !name.contains(needs_escape) && unescape(name).is_none() => name.to_owned(),
        _ => {
            let mut text = String::new();
            for chunk in name.utf8_chunks() {
                text += &escaped(&chunk.valid().replace('\\', BACKSLASH), &[]);
                text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
            }
            text
        }
    };
    Vec::from_iter(path.as_encoded_bytes().split(|&byte| byte == b'/').map(print)).join("/").into()
}

/// The reverse of [`printable`] for one name. `None` if it has no escapes, or has a backslash that starts none.
pub fn from_printable(name: &OsStr) -> Option<OsString> {
    let bytes = unescape(name.to_str()?)?;
    #[cfg(unix)]
    return Some(std::os::unix::ffi::OsStringExt::from_vec(bytes));
    #[cfg(not(unix))]
    return String::from_utf8(bytes).ok().map(OsString::from);
}

/// The reverse of [`printable`] for a whole Windows path, in which any other backslash is a separator.
///
/// Of the characters that are escaped, Windows allows only those from U+007F up in a name.
pub fn from_printable_windows(path: &str) -> String {
    let mut pieces = path.split("\\u");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..4).and_then(hexadecimal).and_then(char::from_u32) {
            Some(character @ '\u{7F}'..) if needs_escape(character) => {
                text.extend([character].into_iter().chain(piece[4..].chars()))
            }
            _ => text.extend(["\\u", piece]),
        }
    }
    text
}

const BACKSLASH: &str = "\\u005c";

/// Whether it is a control character, or changes the direction or the line of the text around it.
fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// No escape stands for a NUL, a slash or a dot, so the result is still a single name.
fn unescape(name: &str) -> Option<Vec<u8>> {
    let (plain, escapes) = name.split_once('\\')?;
    let mut bytes = plain.as_bytes().to_vec();
    for piece in escapes.split('\\') {
        let (kind, mut rest) = piece.split_at_checked(1)?;
        let mut number = |digits: usize| {
            let (number, after) = rest.split_at_checked(digits)?;
            rest = after;
            hexadecimal(number)
        };
        match kind {
            "n" => bytes.push(b'\n'),
            "r" => bytes.push(b'\r'),
            "t" => bytes.push(b'\t'),
            "x" => bytes.push(number(2).filter(|&byte| byte >= 0x80)? as u8),
            "u" => match char::from_u32(number(4)?)? {
                character @ '\u{1}'.. if needs_escape(character) || character == '\\' => {
                    bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                }
                _ => return None,
            },
            _ => return None,
        }
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}

fn hexadecimal(digits: &str) -> Option<u32> {
    digits.chars().try_fold(0, |number, digit| Some(number * 16 + digit.to_digit(16)?))
}

fn distance(wanted: &str, name: &str) -> Option<usize> {
    let (wanted_stem, name_stem) = (stem(wanted), stem(name));
    let allowed = (wanted_stem.chars().count() / 3).min(3);
    if wanted.len().abs_diff(name.len()) <= 4 * allowed.max(1) {
        let slips = strsim::osa_distance(wanted, name);
        if slips <= allowed {
            return Some(slips);
        }
    }
    let holds =
        |long: &str, short: &str| short.len() >= 4 && (long.starts_with(short) || long.ends_with(short));
    if wanted_stem == name_stem {
        return Some(2);
    }
    (holds(name_stem, wanted_stem) || holds(wanted_stem, name_stem))
        .then(|| 4 + wanted.len().abs_diff(name.len()))
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_find_their_name() {
        let names = ["settings.py", "README.md", "index.tsx", "a.txt", "file_path", "old_string", "dry_run"];
        for (slip, name) in [
            ("setings.py", "settings.py"),
            ("readme.md", "README.md"),
            ("index.ts", "index.tsx"),
            ("a.md", "a.txt"),
            ("path", "file_path"),
            ("old_str", "old_string"),
            ("dryRun", "dry_run"),
        ] {
            assert_eq!(nearest(slip, names), [name]);
        }
        assert!(nearest("b.txt", names).is_empty());
    }

    #[test]
    fn spaces_and_normal_forms_look_alike() {
        assert_eq!(look("Rene\u{301} 3.04\u{202F}PM"), "Ren\u{E9} 3.04 PM");
    }

    #[test]
    #[cfg(unix)]
    fn every_name_comes_back_from_its_printed_form() {
        use std::os::unix::ffi::OsStrExt;
        let parts: [&[u8]; 10] =
            [b"\\", b"t", b"\t", b"u005c", b"xff", b"\xFF", b"\x1B", b"\xE2\x80\xAE", b"\xC3", b"\xA9"];
        for number in 0..10_000 {
            let bytes = [1, 10, 100, 1000].map(|place| parts[number / place % 10]).concat();
            let name = OsStr::from_bytes(&bytes);
            let printed = printable(name);
            assert!(!printed.contains(needs_escape), "{printed}");
            assert_eq!(from_printable((*printed).as_ref()).as_deref().unwrap_or((*printed).as_ref()), name);
        }
        assert_eq!(printable(r"/units/dev\x2dsda.mount".as_ref()), r"/units/dev\x2dsda.mount");
        for no_escape in [r"\u002e\u002e", r"a\x2fb", r"a\u0000", r"a\", r"a\u+01b"] {
            assert_eq!(from_printable(no_escape.as_ref()), None, "{no_escape}");
        }
    }

    #[test]
    fn on_windows_only_marks_are_unescaped() {
        assert_eq!(
            from_printable_windows(r"C:\users\u0001\tmp\\u200ea.txt"),
            "C:\\users\\u0001\\tmp\\\u{200E}a.txt"
        );
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(escaped("a\n1\tb\u{1B}\u{202E}é", &['\t']), "a\\n1\tb\\u001b\\u202eé");
    }
}
