//! OpenDocument texts and presentations as text. Spreadsheets use the same paragraphs, in `sheet::ods`.

mod body;
mod lists;

use std::collections::HashSet;

pub(crate) use self::body::Body;
use crate::flow::{Line, joined};
use crate::package::{Package, PackageInMemory};
use crate::xml::{Element, Ns, Reader};
use crate::{Content, Error, Result};

pub(crate) fn read(bytes: &[u8]) -> Result<Content> {
    let mut package = open(bytes)?;
    let mut body = Body::default();
    let mut margins = Vec::new();
    if package.contains("styles.xml") {
        margins = read_styles(&package.xml("styles.xml")?, &mut body)?;
    }
    let xml = package.xml("content.xml")?;
    let mut reader = Reader::new(&xml);
    let root = reader.root()?;
    let mut slides = 0;
    while let Some(element) = reader.descendant(&root)? {
        match (element.ns, element.name) {
            (_, "list-style") => body.lists.add_style(&element, &mut reader)?,
            (Ns::Odf("office"), "text") => body.blocks(&element, &mut reader)?,
            (Ns::Odf("drawing"), "page") => {
                slides += 1;
                add_slide(slides, &element, &mut reader, &mut body)?;
            }
            (Ns::Odf("presentation"), "header-decl" | "footer-decl") => {
                margins.push(format!(
                    "[{}] {}",
                    element.name.trim_end_matches("-decl"),
                    reader.text(&element)?
                ));
            }
            _ => {}
        }
    }
    let mut content = body.flow.finish()?;
    let mut distinct = HashSet::new();
    margins.iter().filter(|line| distinct.insert(*line)).try_for_each(|line| content.push_line(line))?;
    Ok(content)
}

/// Opens the package of any OpenDocument file.
pub(crate) fn open(bytes: &[u8]) -> Result<PackageInMemory<'_>> {
    let mut package = Package::open(bytes)?;
    const MANIFEST: &str = "META-INF/manifest.xml";
    if package.contains(MANIFEST) && package.xml(MANIFEST)?.contains(":encryption-data") {
        return Err(Error::Encrypted);
    }
    Ok(package)
}

/// Reads the styles of lists, and gives the lines of the pages' headers and footers.
fn read_styles(xml: &str, body: &mut Body) -> Result<Vec<String>> {
    let mut margins = Vec::new();
    let mut reader = Reader::new(xml);
    let root = reader.root()?;
    while let Some(element) = reader.descendant(&root)? {
        match element.name {
            "list-style" | "outline-style" => body.lists.add_style(&element, &mut reader)?,
            "header" | "header-left" | "header-first" | "footer" | "footer-left" | "footer-first"
                if element.attr("display").as_deref() != Some("false") =>
            {
                let text = joined(&body.lines(&element, &mut reader)?);
                if !text.is_empty() {
                    margins.push(format!("[{}] {text}", &element.name[.."header".len()]));
                }
                margins.extend(body.flow.take_asides());
            }
            _ => {}
        }
    }
    Ok(margins)
}

fn add_slide(number: u32, slide: &Element, reader: &mut Reader, body: &mut Body) -> Result<()> {
    let mut title = String::new();
    let mut lines = Vec::new();
    while let Some(shape) = reader.child(slide)? {
        body.flow.open()?;
        body.block(&shape, reader)?;
        let inside = body.flow.close()?;
        if shape.name == "notes" {
            body.flow.add_aside("notes", &inside);
        } else if shape.attr("class").as_deref() == Some("title") && title.is_empty() {
            title = joined(&inside);
        } else {
            lines.extend(inside.into_iter().map(|line| Line { heading: None, ..line }));
        }
    }
    let heading =
        if title.is_empty() { format!("Slide {number}") } else { format!("Slide {number}: {title}") };
    body.flow.content().push_heading(1, &heading)?;
    body.flow.add_lines(lines)
}
