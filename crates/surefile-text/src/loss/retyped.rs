//! Detecting lines that a model retyped without the characters that it cannot see or type.

use std::collections::HashMap;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Loss, Region};

pub(super) fn find(region: Region<'_>) -> Option<Loss> {
    let is_at_risk = |line: &str| line.contains(is_hard_to_type) || !line.is_ascii() && !is_nfc(line);
    let at_risk =
        Vec::from_iter(region.old.lines().zip(region.old_start..).filter(|(line, _)| is_at_risk(line)));
    if at_risk.is_empty() {
        return None;
    }
    // How many more times each line stands in the new text than in the old.
    let mut surplus = HashMap::<&str, isize>::new();
    region.new.lines().for_each(|line| *surplus.entry(line).or_default() += 1);
    region.old.lines().for_each(|line| *surplus.entry(line).or_default() -= 1);
    let added = region.new.lines().filter(|line| surplus[line] > 0 && !line.trim().is_empty());
    let by_outline = HashMap::<String, &str>::from_iter(added.map(|line| (outline(line), line)));

    let (mut lines, mut characters) = (Vec::new(), Vec::new());
    for (line, number) in at_risk.into_iter().filter(|(line, _)| surplus[line] < 0) {
        let outline = outline(line);
        // A line of nothing but quotes and spaces equals too many others, unless an icon stood in it.
        let is_telling = !outline.is_empty() || line.contains(is_private_use);
        let Some(retyped) = by_outline.get(&outline).filter(|_| is_telling) else { continue };
        let lost = lost_characters(line, retyped);
        if !lost.is_empty() {
            lines.push(number);
        }
        for character in lost {
            if characters.len() < super::MAX_FINDINGS && !characters.contains(&character) {
                characters.push(character);
            }
        }
    }
    (!lines.is_empty()).then_some(Loss::Retyped { lines, characters })
}

/// What is left of a line without those characters, and without whatever a model puts in their place.
fn outline(line: &str) -> String {
    let is_stand_in =
        |character: char| character.is_whitespace() || matches!(character, '"' | '\'' | '-' | '?' | '□');
    // A straight quote may need the backslash that a curly one did not.
    let line = line.replace("\\'", "'").replace("\\\"", "\"");
    line.nfc().filter(|&character| !is_hard_to_type(character) && !is_stand_in(character)).collect()
}

/// The special characters that `old` has more often than `new`.
fn lost_characters(old: &str, new: &str) -> Vec<char> {
    let is_special = |character: &char| !character.is_ascii() || is_hard_to_type(*character);
    let mut left = HashMap::<char, isize>::new();
    new.chars().filter(is_special).for_each(|character| *left.entry(character).or_default() += 1);
    let is_lost = |character: &char| {
        let count = left.entry(*character).or_default();
        *count -= 1;
        *count < 0
    };
    old.chars().filter(is_special).filter(is_lost).collect()
}

fn is_hard_to_type(character: char) -> bool {
    match character {
        ' '..='~' | '\t' | '\r' => false,
        // Curly quotes, and hyphens that look exactly like the plain one.
        '\u{2018}'..='\u{201F}' | '\u{2010}' | '\u{2011}' => true,
        // Characters of no width: the soft hyphen, joiners, direction marks and variation selectors.
        '\u{AD}'
        | '\u{61C}'
        | '\u{200B}'..='\u{200F}'
        | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{2069}' => true,
        '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | char::REPLACEMENT_CHARACTER => true,
        _ => character.is_whitespace() || character.is_control() || is_private_use(character),
    }
}

/// Icon fonts keep their pictures here.
fn is_private_use(character: char) -> bool {
    matches!(character, '\u{E000}'..='\u{F8FF}' | '\u{F0000}'..)
}
