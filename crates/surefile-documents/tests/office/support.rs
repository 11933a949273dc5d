//! Packages made from a few lines of XML, and what must hold of every edit of one. The fuzz target uses this too.

use std::io::{Cursor, Write};
use std::ops::Range;

use surefile_documents::package::Package;
use surefile_documents::{EditError, Kind, Reviser, edit, read};
use surefile_text::Replacement;
use zip::write::SimpleFileOptions;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const REVISER: Reviser = Reviser { name: "surefile", time: "2026-01-01T00:00:00Z" };

/// List 1 has bullets, and list 2 numbers and then letters.
const NUMBERING: &str = r#"
    <w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl><w:lvl w:ilvl="1"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum>
    <w:abstractNum w:abstractNumId="2"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
    <w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1.%2)"/></w:lvl></w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="2"/></w:num>
    <w:num w:numId="3"><w:abstractNumId w:val="2"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>"#;

#[derive(Clone)]
pub(crate) struct File {
    pub(crate) kind: Kind,
    pub(crate) bytes: Vec<u8>,
}

fn element(name: &str, content: &str) -> String {
    let namespaces = [
        ("w", "wordprocessingml/2006/main"),
        ("p", "presentationml/2006/main"),
        ("a", "drawingml/2006/main"),
        ("m", "officeDocument/2006/math"),
        ("r", "officeDocument/2006/relationships"),
        ("mc", "markup-compatibility/2006"),
    ];
    let namespaces =
        namespaces.map(|(prefix, path)| format!(r#" xmlns:{prefix}="{SCHEMAS}/{path}""#)).concat();
    format!("<{name}{namespaces}>{content}</{name}>")
}

/// The first part is the main one, and links to the others. Each is named after its kind of relationship.
fn package(kind: Kind, parts: &[(&str, String)]) -> File {
    let links = |parts: &[(&str, String)]| {
        let link = |(name, _): &(&str, _)| {
            format!(r#"<Relationship Id="{name}" Type="x/{name}" Target="{name}.xml"/>"#)
        };
        format!("<Relationships>{}</Relationships>", parts.iter().map(link).collect::<String>())
    };
    let mut members = vec![
        ("[Content_Types].xml".to_owned(), "<Types/>".to_owned()),
        ("_rels/.rels".to_owned(), links(&parts[..1])),
        ("_rels/officeDocument.xml.rels".to_owned(), links(&parts[1..])),
    ];
    members.extend(parts.iter().map(|(name, xml)| (format!("{name}.xml"), xml.clone())));
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in members {
        writer
            .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        writer.write_all(xml.as_bytes()).unwrap();
    }
    File { kind, bytes: writer.finish().unwrap().into_inner() }
}

impl File {
    /// A Word document. It has a footnote with the ID 5 if `body` refers to any, and likewise a comment.
    pub(crate) fn docx(body: &str, settings: &str) -> Self {
        let paragraph = |text| format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>");
        let mut parts = vec![
            ("officeDocument", element("w:document", &format!("<w:body>{body}</w:body>"))),
            ("settings", element("w:settings", settings)),
            ("numbering", element("w:numbering", NUMBERING)),
        ];
        if body.contains("footnoteReference") {
            let note = format!(r#"<w:footnote w:id="5">{}</w:footnote>"#, paragraph("See below"));
            parts.push(("footnotes", element("w:footnotes", &note)));
        }
        if body.contains("commentReference") {
            let comment = format!(r#"<w:comment w:id="5" w:author="Ann">{}</w:comment>"#, paragraph("Why?"));
            parts.push(("comments", element("w:comments", &comment)));
        }
        package(Kind::Docx, &parts)
    }

    /// A presentation of one slide.
    pub(crate) fn pptx(shapes: &str) -> Self {
        let main = element("p:presentation", r#"<p:sldIdLst><p:sldId id="256" r:id="slide"/></p:sldIdLst>"#);
        let slide = element("p:sld", &format!("<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>"));
        package(Kind::Pptx, &[("officeDocument", main), ("slide", slide)])
    }

    pub(crate) fn text(&self) -> Option<String> {
        read(&self.bytes, self.kind).ok().map(|content| content.text)
    }

    /// The XML of the body or the slide.
    pub(crate) fn xml(&self) -> String {
        let name = if self.kind == Kind::Docx { "officeDocument.xml" } else { "slide.xml" };
        Package::open(&self.bytes).unwrap().xml(name).unwrap()
    }

    pub(crate) fn replace(&self, range: Range<usize>, new: &str) -> Result<Self, EditError> {
        let text = self.text().unwrap();
        let replacements = Replacement::minimal(&text[range.clone()], new, [range.start]);
        Ok(Self { kind: self.kind, bytes: edit(&self.bytes, self.kind, &replacements, REVISER)? })
    }

    /// The text with our tracked changes in the body rejected, found by swapping our insertions and deletions.
    pub(crate) fn rejected(&self) -> String {
        let mut xml = String::new();
        // For each open insertion or deletion, the name that ends it.
        let mut open = Vec::new();
        for piece in self
            .xml()
            .replace("w:delText", "w:t")
            .replace("w:delInstrText", "w:instrText")
            .split_inclusive('>')
        {
            let (text, tag) = piece.split_at(piece.rfind('<').unwrap_or(0));
            xml.push_str(text);
            let is_ours = tag.contains(r#"author="surefile""#);
            if let Some(attributes) = tag.strip_prefix("<w:ins ").or(tag.strip_prefix("<w:del ")) {
                let name = if tag.starts_with("<w:ins") == is_ours { "del" } else { "ins" };
                xml.push_str(&format!("<w:{name} {attributes}"));
                if !tag.ends_with("/>") {
                    open.push(name);
                }
            } else if let Some(name) = open.pop_if(|_| tag == "</w:ins>" || tag == "</w:del>") {
                xml.push_str(&format!("</w:{name}>"));
            } else {
                xml.push_str(tag);
            }
        }
        let bytes =
            Package::open(&self.bytes).unwrap().rewrite(&[("officeDocument.xml", Some(&xml))]).unwrap();
        read(&bytes, self.kind).unwrap().text
    }
}
