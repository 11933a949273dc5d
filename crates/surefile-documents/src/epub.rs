//! EPUB books as text: the title and the authors, then the chapters in reading order.

use std::collections::{HashMap, HashSet};

use crate::flow::{Flow, picture};
use crate::package::{Package, PackageInMemory, resolve};
use crate::xml::Reader;
use crate::{Content, Error, Result, html};

const ENCRYPTION: &str = "META-INF/encryption.xml";

pub(crate) fn read(bytes: &[u8]) -> Result<Content> {
    let mut package = Package::open(bytes)?;
    let main =
        parts_named(&mut package, "META-INF/container.xml", "rootfile", "full-path")?.into_iter().next();
    let main = main.ok_or_else(|| Error::corrupt("it has no list of chapters"))?;
    // Many free books list their fonts here, so only an encrypted chapter matters.
    let mut encrypted = HashSet::new();
    if package.contains(ENCRYPTION) {
        encrypted.extend(parts_named(&mut package, ENCRYPTION, "CipherReference", "URI")?);
    }

    let mut flow = Flow::default();
    let mut items = HashMap::new();
    let mut order = Vec::new();
    let xml = package.xml(&main)?;
    let mut reader = Reader::new(&xml);
    let root = reader.root()?;
    while let Some(element) = reader.descendant(&root)? {
        match element.name {
            "title" | "creator" => {
                let label = if element.name == "title" { "title" } else { "author" };
                flow.content().push_line(&format!("[{label}] {}", reader.text(&element)?.trim()))?;
            }
            "item" => {
                let [id, path, kind] =
                    ["id", "href", "media-type"].map(|name| element.attr(name).unwrap_or_default());
                items.insert(id, (resolve(&main, &path), kind));
            }
            "itemref" => order.extend(element.attr("idref")),
            _ => {}
        }
    }
    for (part, kind) in order.iter().filter_map(|id| items.remove(id)) {
        if encrypted.contains(&part) {
            return Err(Error::Encrypted);
        } else if kind.starts_with("image/") && !kind.contains("svg") {
            flow.content().push_line(&picture(part.rsplit('/').next().unwrap_or_default()))?;
        } else {
            html::add(&mut flow, &package.xml(&part)?)?;
        }
    }
    flow.finish()
}

/// The parts that one attribute of some elements names.
fn parts_named(
    package: &mut PackageInMemory,
    part: &str,
    name: &str,
    attribute: &str,
) -> Result<Vec<String>> {
    let xml = package.xml(part)?;
    let mut reader = Reader::new(&xml);
    let root = reader.root()?;
    let mut parts = Vec::new();
    while let Some(element) = reader.descendant(&root)? {
        if element.name == name {
            parts.extend(element.attr(attribute).map(|path| resolve("", &path)));
        }
    }
    Ok(parts)
}
