//! Turning a copy of an Office template into a document, or the reverse.
//!
//! The two differ only in the content type of the main part. Office refuses a file whose extension does not fit that.

use crate::package::Package;

const CONTENT_TYPES: &str = "[Content_Types].xml";

/// No sound package has a longer list of content types.
const LARGEST_CONTENT_TYPES: u64 = 16 << 20;

/// The extensions that can be turned into each other, each with the telling part of its content type.
const FAMILIES: [&[(&str, &str)]; 6] = [
    &[("docx", "wordprocessingml.document.main"), ("dotx", "wordprocessingml.template.main")],
    &[("xlsx", "spreadsheetml.sheet.main"), ("xltx", "spreadsheetml.template.main")],
    &[
        ("pptx", "presentationml.presentation.main"),
        ("potx", "presentationml.template.main"),
        ("ppsx", "presentationml.slideshow.main"),
    ],
    &[("docm", "word.document.macroEnabled.main"), ("dotm", "word.template.macroEnabledTemplate.main")],
    &[("xlsm", "excel.sheet.macroEnabled.main"), ("xltm", "excel.template.macroEnabled.main")],
    &[
        ("pptm", "powerpoint.presentation.macroEnabled.main"),
        ("potm", "powerpoint.template.macroEnabled.main"),
    ],
];

/// The package with the content type for the extension `to`, if it has the one for `from` and that is related.
pub fn retyped(bytes: &[u8], from: &str, to: &str) -> Option<Vec<u8>> {
    let (old, new) = FAMILIES.iter().find_map(|family| {
        let type_of = |wanted: &str| family.iter().find(|(known, _)| known.eq_ignore_ascii_case(wanted));
        Some((type_of(from)?.1, type_of(to)?.1))
    })?;
    if old == new {
        return None;
    }
    let mut package = Package::open(bytes).ok()?;
    if package.size(CONTENT_TYPES)? > LARGEST_CONTENT_TYPES {
        return None;
    }
    let types = package.xml(CONTENT_TYPES).ok().filter(|types| types.contains(old))?;
    package.rewrite(&[(CONTENT_TYPES, Some(&types.replace(old, new)))]).ok()
}
