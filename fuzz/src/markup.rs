//! Reading RTF, HTML in mail, and OpenDocument. The input is taken as the body of each in turn.

use std::io::{Cursor, Write};

use surefile_documents::{Content, Kind, read};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Whether some format gave a heading.
pub fn check(input: &[u8]) -> bool {
    let bindings = ["office", "text", "table", "drawing", "presentation"]
        .map(|name| format!(r#" xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#));
    let xml = format!("<root{}>{}</root>", bindings.concat(), String::from_utf8_lossy(input));
    let package = zipped(&[("content.xml", &xml)]);
    let mut files = vec![
        (Kind::Rtf, [b"{\\rtf1 ", input, b"}"].concat()),
        (Kind::Eml, [b"Content-Type: text/html\n\n", input].concat()),
        (Kind::Odt, package.clone()),
    ];
    // A few bytes can repeat a row a million times. That is within the limits, but too slow to fuzz.
    if !xml.contains("rows-repeated")
        || !xml.as_bytes().windows(3).any(|three| three.iter().all(u8::is_ascii_digit))
    {
        files.push((Kind::Ods, package));
    }
    let contents = files.iter().filter_map(|(kind, bytes)| read(bytes, *kind).ok());
    contents.inspect(check_lines).filter(|content| !content.headings.is_empty()).count() > 0
}

/// The text is whole lines, and each heading is on the line that the outline gives.
pub(crate) fn check_lines(content: &Content) {
    assert!(!content.text.contains('\r') && (content.text.is_empty() || content.text.ends_with('\n')));
    let lines: Vec<_> = content.text.split('\n').collect();
    for heading in &content.headings {
        assert_eq!(
            lines[heading.line as usize - 1],
            format!("{} {}", "#".repeat(heading.level.into()), heading.title)
        );
    }
}

pub(crate) fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        writer
            .start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        writer.write_all(xml.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
