//! Names of files, arguments and settings: which look alike, which are near, and how to print one.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The same for names that differ only by look-alike spaces or by Unicode normal form.
pub fn look(name: &str) -> String {
    name.nfc()
        .map(|character| if character.is_whitespace() && !character.is_control() { ' ' } else { character })
        .collect()
}

/// The candidates that `wanted` may be a slip for, the likeliest first.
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

/// The text with control and direction characters escaped, but for those in `keep`, so that it can
/// neither forge a line of a reply nor drive a terminal. The escapes are JSON's, so JSON stays JSON.
pub fn escaped<'a>(text: &'a str, keep: &[char]) -> Cow<'a, str> {
    let is_direction = |c| matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let is_unsafe =
        |character: char| (character.is_control() || is_direction(character)) && !keep.contains(&character);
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
    fn control_characters_are_escaped() {
        assert_eq!(escaped("a\n1\tb\u{1B}\u{202E}é", &['\t']), "a\\n1\tb\\u001b\\u202eé");
    }
}
