//! JSON as Python writes it, taken apart into slices of the text.
//!
//! Python writes `NaN`, `Infinity` and half a surrogate pair, which `serde_json` refuses. A text that it refuses is
//! parsed again from a copy in which valid JSON of the same length stands for those, so every offset stays true.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// An object's keys, each with the JSON of its value.
pub(super) type Members<'a> = BTreeMap<String, &'a str>;

pub(super) fn members(json: &str) -> Option<Members<'_>> {
    leniently(json, |parsed| {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(parsed).ok()?;
        Some(members.into_iter().map(|(key, raw)| (key, &json[span_of(parsed, raw.get())])).collect())
    })
}

/// The JSON of each item of an array.
pub(super) fn items(json: &str) -> Option<Vec<&str>> {
    leniently(json, |parsed| {
        let items: Vec<&RawValue> = serde_json::from_str(parsed).ok()?;
        Some(items.into_iter().map(|raw| &json[span_of(parsed, raw.get())]).collect())
    })
}

pub(super) fn value<T: DeserializeOwned>(json: &str) -> Option<T> {
    leniently(json, |parsed| serde_json::from_str(parsed).ok())
}

/// Where a slice of `text` lies in it.
pub(super) fn span_of(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

fn leniently<T>(json: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    parse(json).or_else(|| parse(&to_strict_json(json)?))
}

/// Replaces what `serde_json` rejects with valid JSON of the same length. `None` if there is nothing to replace.
fn to_strict_json(json: &str) -> Option<String> {
    let mut bytes = json.as_bytes().to_vec();
    let (mut at, mut is_in_string, mut is_changed) = (0, false, false);
    while at < bytes.len() {
        let follows_digit = at > 0 && bytes[at - 1].is_ascii_digit();
        let rest = &mut bytes[at..];
        let mut len = 1;
        match rest[0] {
            b'"' => is_in_string = !is_in_string,
            b'\\' => match (code_unit(rest), rest.get(6..).and_then(code_unit)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => len = 12,
                (Some(0xD800..=0xDFFF), _) => {
                    rest[2..6].copy_from_slice(b"fffd");
                    is_changed = true;
                }
                _ => len = 2,
            },
            b'N' | b'I' if !is_in_string && !follows_digit => {
                if let Some(word) = ["NaN", "Infinity"].iter().find(|word| rest.starts_with(word.as_bytes()))
                {
                    rest[..word.len()].fill(b'1');
                    is_changed = true;
                }
            }
            _ => {}
        }
        at += len;
    }
    if is_changed { String::from_utf8(bytes).ok() } else { None }
}

/// The value of the `\u` escape at the start of `bytes`.
fn code_unit(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
