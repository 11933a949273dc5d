//! The wording of how the sent text differs from the file, and of the differences that matching tolerated.

use std::collections::BTreeSet;

use surefile_text::{Budget, Difference, Slip, line_span};

use super::counted;

const MOST_NAMED: usize = 4;
const LONGEST_QUOTE: usize = 90;

/// Characters that are invisible, or that look like other characters.
const HARD_TO_SEE: [(char, &str); 20] = [
    ('\t', "tab"),
    ('\r', "carriage return"),
    ('\u{C}', "form feed"),
    ('\u{1B}', "escape"),
    ('\u{A0}', "no-break space"),
    ('\u{AD}', "soft hyphen"),
    ('\u{200B}', "zero-width space"),
    ('\u{200C}', "zero-width non-joiner"),
    ('\u{200D}', "zero-width joiner"),
    ('\u{200E}', "left-to-right mark"),
    ('\u{200F}', "right-to-left mark"),
    ('\u{2011}', "non-breaking hyphen"),
    ('\u{2028}', "line separator"),
    ('\u{202F}', "narrow no-break space"),
    ('\u{2060}', "word joiner"),
    ('\u{2212}', "minus sign"),
    ('\u{3000}', "ideographic space"),
    ('\u{FE0F}', "variation selector"),
    ('\u{FEFF}', "byte-order mark"),
    ('\u{FFFD}', "invalid byte"),
];

/// A sentence for each of the first few differences, each on its own line.
pub(crate) fn describe_differences(text: &str, differences: &[Difference], mut room: Budget) -> String {
    let describe = |difference: &Difference| {
        let line = *line_span(text, difference.at()..difference.at()).start();
        match difference {
            Difference::Words { in_file, sent, .. } if sent.is_empty() => {
                format!("Line {line} also has {}.\n", quoted(in_file, ""))
            }
            Difference::Words { in_file, sent, .. } if in_file.is_empty() => {
                format!("Line {line} lacks your {}.\n", quoted(sent, ""))
            }
            Difference::Words { in_file, sent, .. } => format!(
                "Line {line} has {} where you sent {}.\n",
                quoted(in_file, sent),
                quoted(sent, in_file)
            ),
            Difference::Omitted { lines: 1, .. } => format!("You left out line {line}.\n"),
            Difference::Omitted { lines, .. } => format!("You left out {lines} lines from line {line} on.\n"),
            Difference::Invented { lines: 1, first, .. } => {
                format!("Your line {} is not there.\n", quoted(first, ""))
            }
            Difference::Invented { lines, first, .. } => {
                format!("Your {lines} lines from {} on are not there.\n", quoted(first, ""))
            }
            Difference::Indentation { in_file, sent, .. } => {
                format!("Line {line} is indented by {}, yours by {}.\n", indent(in_file), indent(sent))
            }
            Difference::Layout { .. } => "Only blank lines or spaces at the ends of lines differ.\n".into(),
        }
    };
    let sentences: Vec<_> = differences
        .iter()
        .take(MOST_NAMED)
        .map(describe)
        .take_while(|sentence| room.take(sentence))
        .collect();
    sentences.concat()
        + if sentences.len() < differences.len() && !sentences.is_empty() {
            "There are more differences.\n"
        } else {
            ""
        }
}

/// Such as "indentation, curly quotes".
pub(crate) fn describe_slips(slips: &BTreeSet<Slip>) -> String {
    let name = |slip: &Slip| match slip {
        Slip::Quotes => "curly quotes",
        Slip::Dashes => "dashes",
        Slip::Spaces => "no-break spaces",
        Slip::FullWidth => "full-width punctuation",
        Slip::NormalForm => "Unicode normal form",
        Slip::TrailingWhitespace => "trailing whitespace",
        Slip::BlankLines => "blank lines",
        Slip::Indentation => "indentation (the new text was shifted to match)",
        Slip::Aliases => "aliases",
        Slip::Entities => "XML entities",
        Slip::LiteralNewlines => "literal \\n",
        Slip::UnicodeEscapes => "\\u escapes",
        Slip::LineNumbers => "line numbers",
        Slip::LostSign => "a context line without its leading space",
    };
    slips.iter().map(name).collect::<Vec<_>>().join(", ")
}

/// A character's code, and its name or the character itself.
pub(super) fn character_name(character: char) -> String {
    let code = format!("U+{:04X}", u32::from(character));
    match HARD_TO_SEE.iter().find(|(known, _)| *known == character) {
        Some((_, name)) => format!("{code} {name}"),
        None if character.escape_debug().len() > 2 => code,
        None => format!("{code} {character}"),
    }
}

/// Puts the text in backticks. Characters that are invisible, or that look like one in `other`, are spelled out.
pub(super) fn quoted(text: &str, other: &str) -> String {
    let mut quoted = String::from("`");
    for character in text.chars().take(LONGEST_QUOTE) {
        let name = HARD_TO_SEE.iter().find(|(known, _)| *known == character).map(|(_, name)| *name);
        let is_unprintable = character.escape_debug().len() > 2;
        match name {
            Some(name) => quoted += &format!("<U+{:04X} {name}>", u32::from(character)),
            None if !other.is_empty()
                && !other.contains(character)
                && let Some(name) = wide_name(character) =>
            {
                quoted += &format!("<U+{:04X} {name}>", u32::from(character))
            }
            None if is_unprintable => quoted += &format!("<U+{:04X}>", u32::from(character)),
            None => quoted.push(character),
        }
    }
    quoted += if text.chars().count() > LONGEST_QUOTE { "…`" } else { "`" };
    // Name the codes of a few stray characters, such as a Cyrillic letter among Latin ones.
    let odd: Vec<_> = text
        .chars()
        .take(LONGEST_QUOTE)
        .filter(|&character| !character.is_ascii() && !other.contains(character))
        .collect();
    if (1..=3).contains(&odd.len()) && !other.is_empty() && !quoted.contains("<U+") {
        let codes: Vec<_> =
            odd.into_iter().map(|character| format!("U+{:04X}", u32::from(character))).collect();
        quoted += &format!(" ({})", codes.join(" "));
    }
    quoted
}

/// The name of a Chinese or Japanese character that looks like an ASCII one.
fn wide_name(character: char) -> Option<String> {
    match character {
        '、' => Some("ideographic comma".into()),
        '。' => Some("ideographic full stop".into()),
        '，' => Some("full-width comma".into()),
        '！'..='～' => Some(format!("full-width {}", char::from_u32(u32::from(character) - 0xFEE0)?)),
        _ => None,
    }
}

fn indent(whitespace: &str) -> String {
    let tabs = whitespace.matches('\t').count();
    match (tabs, whitespace.chars().count() - tabs) {
        _ if !whitespace.is_ascii() => quoted(whitespace, ""),
        (0, 0) => "nothing".into(),
        (0, spaces) => counted(spaces, "space"),
        (tabs, 0) => counted(tabs, "tab"),
        (tabs, spaces) => format!("{} and {}", counted(tabs, "tab"), counted(spaces, "space")),
    }
}
