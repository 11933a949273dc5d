//! Outlines of any text. The input is a file name and the file's text.

use std::path::Path;

use crate::texts;

/// Whether the outline has a definition.
pub fn check(input: &[u8]) -> bool {
    let [name, text] = texts(input);
    let Some(outline) = surefile_syntax::outline(Path::new(&name), &text) else { return false };
    let line_count = text.split('\n').count() as u64;
    assert!(outline.definitions().is_sorted_by_key(|definition| *definition.lines.start()));
    for definition in outline.definitions() {
        assert!(definition.lines.contains(&definition.line) && *definition.lines.end() <= line_count);
        assert!(!definition.to_string().contains(char::is_control));
    }
    !outline.definitions().is_empty()
}
