//! Undoing what happens to text between a file and a tool call.

use std::borrow::Cow;

use super::Slip;

/// The two strings of an edit, with some manglings undone in both.
#[derive(Clone, Debug)]
pub(super) struct Reading<'a> {
    pub(super) old: Cow<'a, str>,
    pub(super) new: Cow<'a, str>,
    pub(super) slips: Vec<Slip>,
}

/// Gives the repaired strings, if the old one shows this mangling.
type Repair<'r> = &'r dyn Fn(&str, &str) -> Option<(String, String)>;

/// Every way to read the edit: as sent, then with each combination of repairs that changes `old`.
pub(super) fn readings<'a>(old: &'a str, new: &'a str, aliases: &[(String, String)]) -> Vec<Reading<'a>> {
    let alias = |rest: &str| {
        let known = aliases.iter().filter(|(seen, _)| !seen.is_empty() && rest.starts_with(seen.as_str()));
        known.max_by_key(|(seen, _)| seen.len()).map(|(seen, real)| (seen.len(), real.clone()))
    };
    // In the reverse of the order in which they befall a text. The repairs of one row exclude each other.
    let stages: [(Slip, &[Repair<'_>]); 5] = [
        (
            Slip::LiteralNewlines,
            &[&|old, new| unescape_lines(old, new, line_escape), &|old, new| {
                unescape_lines(old, new, any_escape)
            }],
        ),
        (Slip::Entities, &[&without_entities]),
        (Slip::Aliases, &[&|old, new| in_both(old, new, alias)]),
        (
            Slip::UnicodeEscapes,
            &[
                &|old, new| in_both(old, new, unicode_escape),
                &|old, new| with_escapes(old, new, |unit| format!("\\u{unit:04x}")),
                &|old, new| with_escapes(old, new, |unit| format!("\\u{unit:04X}")),
            ],
        ),
        (Slip::LineNumbers, &[&without_line_numbers]),
    ];
    let mut readings = vec![Reading { old: old.into(), new: new.into(), slips: Vec::new() }];
    for (slip, repairs) in stages {
        for (index, repair) in
            (0..readings.len()).flat_map(|index| repairs.iter().map(move |repair| (index, repair)))
        {
            if let Some((old, new)) = repair(&readings[index].old, &readings[index].new)
                && readings.iter().all(|other| other.old != old)
            {
                let slips = [readings[index].slips.as_slice(), &[slip]].concat();
                readings.push(Reading { old: old.into(), new: new.into(), slips });
            }
        }
    }
    readings.sort_by_key(|reading| reading.slips.len());
    readings
}

/// A line's number and its text, if it is as `read` shows it.
pub(crate) fn split_line_number(line: &str) -> Option<(u64, &str)> {
    // A blank line may have lost its tab.
    let (digits, text) = line.split_once('\t').unwrap_or((line.trim_end(), &line[line.trim_end().len()..]));
    let digits = digits.trim_start_matches(' ');
    Some((digits.parse().ok().filter(|_| digits.starts_with(|first| ('1'..='9').contains(&first)))?, text))
}

fn without_line_numbers(old: &str, new: &str) -> Option<(String, String)> {
    let numbered: Vec<_> = old.split_inclusive('\n').map(split_line_number).collect::<Option<_>>()?;
    if !old.contains('\t') || !numbered.windows(2).all(|pair| pair[0].0.checked_add(1) == Some(pair[1].0)) {
        return None;
    }
    // A line that the model added may have no number, and then a bare number is its text.
    let all_numbered =
        new.split_inclusive('\n').all(|line| split_line_number(line).is_some()) && new.contains('\t');
    let stripped = |line| {
        split_line_number(line)
            .filter(|_| all_numbered || str::contains(line, '\t'))
            .map_or(line, |(_, text)| text)
    };
    Some((
        numbered.into_iter().map(|(_, text)| text).collect(),
        new.split_inclusive('\n').map(stripped).collect(),
    ))
}

/// A new text that has real line breaks where the old has none was not mangled, and its `\n` is meant.
fn unescape_lines(
    old: &str,
    new: &str,
    escape: fn(&str) -> Option<(usize, String)>,
) -> Option<(String, String)> {
    let (repaired_old, repaired_new) = old.contains("\\n").then(|| in_both(old, new, escape))??;
    Some((repaired_old, if new.contains('\n') && !old.contains('\n') { new.into() } else { repaired_new }))
}

/// A new text with a bare character that the old has only as an entity was not escaped, and its entities are meant.
fn without_entities(old: &str, new: &str) -> Option<(String, String)> {
    let (repaired_old, repaired_new) = in_both(old, new, entity)?;
    let is_bare =
        |character| new.contains(character) && repaired_old.contains(character) && !old.contains(character);
    Some((
        repaired_old.clone(),
        if ['<', '>', '"', '\''].into_iter().any(is_bare) { new.into() } else { repaired_new },
    ))
}

/// An escape is valid only in a string, so a line is left alone unless it has a character that the old text has.
fn with_escapes(old: &str, new: &str, write: fn(u16) -> String) -> Option<(String, String)> {
    let escape = |text: &str| in_both(text, "", |rest| escaped(rest, write)).map(|(escaped, _)| escaped);
    let known: std::collections::HashSet<_> = old.chars().filter(|character| !character.is_ascii()).collect();
    let is_one_line = !new.trim().contains('\n');
    let line = |line: &str| {
        escape(line)
            .filter(|_| is_one_line || line.contains(|character| known.contains(&character)))
            .unwrap_or_else(|| line.into())
    };
    Some((escape(old)?, new.split_inclusive('\n').map(line).collect()))
}

/// `step` gives the length and the replacement of a sequence at the start of a text.
fn in_both(old: &str, new: &str, step: impl Fn(&str) -> Option<(usize, String)>) -> Option<(String, String)> {
    let rewrite = |mut rest: &str| {
        let mut rewritten = String::with_capacity(rest.len());
        while let Some(first) = rest.chars().next() {
            match step(rest) {
                Some((len, replacement)) => {
                    rewritten += &replacement;
                    rest = &rest[len..];
                }
                None => {
                    rewritten.push(first);
                    rest = &rest[first.len_utf8()..];
                }
            }
        }
        rewritten
    };
    Some(rewrite(old)).filter(|repaired| repaired != old).map(|repaired| (repaired, rewrite(new)))
}

/// Only line breaks, with the tabs that indent the next line.
fn line_escape(rest: &str) -> Option<(usize, String)> {
    if rest.starts_with("\\\\") {
        return Some((2, "\\\\".into()));
    }
    let after = rest.strip_prefix("\\r\\n").or_else(|| rest.strip_prefix("\\n"))?;
    let unindented = after.trim_start_matches("\\t");
    Some((rest.len() - unindented.len(), format!("\n{}", "\t".repeat((after.len() - unindented.len()) / 2))))
}

/// A string that was put into JSON twice.
fn any_escape(rest: &str) -> Option<(usize, String)> {
    match rest.strip_prefix('\\')?.as_bytes() {
        [b'r', b'\\', b'n', ..] => Some((4, "\n".into())),
        [b'n', ..] => Some((2, "\n".into())),
        [b't', ..] => Some((2, "\t".into())),
        [b'\\' | b'"' | b'\'', ..] => Some((2, rest[1..2].into())),
        _ => None,
    }
}

fn entity(rest: &str) -> Option<(usize, String)> {
    let name = &rest[1..rest.strip_prefix('&')?.bytes().take(10).position(|byte| byte == b';')? + 1];
    let character = match name {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((name.len() + 2, character.into()))
}

fn unicode_escape(rest: &str) -> Option<(usize, String)> {
    if rest.starts_with("\\\\") {
        return Some((2, "\\\\".into()));
    }
    let unit = |text: &str| {
        let digits = text
            .strip_prefix("\\u")?
            .get(..4)
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        u16::from_str_radix(digits, 16).ok()
    };
    let character = char::decode_utf16(std::iter::once(unit(rest)?).chain(unit(&rest[6..]))).next()?.ok()?;
    // An escape for a control character is the only way to write one, so it is meant.
    (!character.is_control()).then(|| (6 * character.len_utf16(), character.into()))
}

fn escaped(rest: &str, write: fn(u16) -> String) -> Option<(usize, String)> {
    let character = rest.chars().next().filter(|character| !character.is_ascii())?;
    Some((character.len_utf8(), character.encode_utf16(&mut [0; 2]).iter().copied().map(write).collect()))
}
