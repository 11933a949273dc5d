//! Reading and editing Word and PowerPoint files. The input is the XML of a body or of a slide's shapes, some text to
//! replace, and the text to put there.

#[path = "../../crates/surefile-documents/tests/office/support.rs"]
mod support;

use support::File;
use surefile_documents::read;

use crate::texts;

/// Whether a tracked edit was made and rejected again.
pub fn check(input: &[u8]) -> bool {
    let [xml, old, new] = texts(input);
    edited(&File::pptx(&xml), &old, &new);
    edited(&File::docx(&xml, ""), &old, &new);
    let tracked = File::docx(&xml, "<w:trackRevisions/>");
    let Some(result) = edited(&tracked, &old, &new) else { return false };
    // Rejecting is done on the XML as a string. That needs the usual prefixes, and sees only the body.
    let is_unusual = ["xmlns", "surefile", "Reference", "<!", "<?", "delText", "delInstr"]
        .iter()
        .any(|word| xml.contains(word));
    if is_unusual {
        return false;
    }
    // The markers are left out, since a paragraph's old properties are not put back.
    let letters = |text: &str| text.chars().filter(char::is_ascii_uppercase).collect::<String>();
    assert_eq!(letters(&result.rejected()), letters(&tracked.text().unwrap()), "{}", result.xml());
    true
}

fn edited(file: &File, old: &str, new: &str) -> Option<File> {
    let content = read(&file.bytes, file.kind).ok()?;
    let lines: Vec<&str> = content.text.split_terminator('\n').collect();
    assert!(!content.text.contains('\r'));
    for heading in &content.headings {
        assert!(lines[heading.line as usize - 1].contains(&heading.title));
    }
    let start = content.text.find(old)?;
    let result = file.replace(start..start + old.len(), new).ok()?;
    assert!(result.text().is_some(), "{}", result.xml());
    Some(result)
}
