//! What a page holds besides its drawing: the values of form fields, and comments.

use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro::hayro_syntax::page::Page;

/// Fields inherit from their parents, which in a damaged file may go round in a circle.
const MAX_FIELD_DEPTH: usize = 16;

/// A line for each filled field and each comment. A viewer may be left to draw a value, so the page can lack it.
pub(super) fn of_page(page: &Page<'_>) -> Vec<String> {
    let annotations = page.raw().get::<Array<'_>>("Annots");
    let mut lines: Vec<_> =
        annotations.iter().flat_map(|all| all.iter::<Dict<'_>>()).filter_map(describe).collect();
    // Each button of a group has the group's value.
    lines.dedup();
    lines
}

fn describe(annotation: Dict<'_>) -> Option<String> {
    match annotation.get::<Name<'_>>("Subtype")?.as_str() {
        "Widget" => {
            let family: Vec<_> = std::iter::successors(Some(annotation), |field| field.get("Parent"))
                .take(MAX_FIELD_DEPTH)
                .collect();
            let names: Vec<_> = family.iter().rev().filter_map(|field| text_of(field.get("T")?)).collect();
            let value = text_of(family.iter().find_map(|field| field.get("V"))?)?;
            Some(format!("[Form field {}: {value}]\n", names.join(".")))
        }
        "Link" | "Popup" => None,
        _ => Some(format!("[Comment: {}]\n", text_of(annotation.get("Contents")?)?)),
    }
}

/// On one line. `None` if it is empty.
fn text_of(value: Object<'_>) -> Option<String> {
    let text = match value {
        Object::Name(name) => name.as_str().to_owned(),
        Object::String(text) => decode(&text),
        Object::Array(choices) => {
            choices.iter::<object::String<'_>>().map(|choice| decode(&choice)).collect::<Vec<_>>().join(", ")
        }
        _ => return None,
    };
    let words: Vec<_> = text
        .split(|character: char| character.is_whitespace() || character.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    (!words.is_empty()).then(|| words.join(" "))
}

/// UTF-16 or UTF-8 after a mark, and otherwise PDFDocEncoding, which is Latin-1 but for these.
fn decode(text: &object::String<'_>) -> String {
    const FROM_0X80: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";
    match text.as_bytes() {
        [0xFE, 0xFF, units @ ..] => String::from_utf16_lossy(&Vec::from_iter(
            units.as_chunks().0.iter().copied().map(u16::from_be_bytes),
        )),
        [0xEF, 0xBB, 0xBF, bytes @ ..] => String::from_utf8_lossy(bytes).into_owned(),
        bytes => bytes
            .iter()
            .map(|&byte| {
                byte.checked_sub(0x80).and_then(|at| FROM_0X80.chars().nth(at.into())).unwrap_or(byte.into())
            })
            .collect(),
    }
}
