//! Small changes to XML, and the changes that setting a cell makes outside the sheets.

use std::ops::Range;

use super::tables::Tables;
use crate::Result;
use crate::package::{PackageInMemory, relationships_part};
use crate::sheet::xlsx::workbook::{Workbook, is_set};
use crate::xml::{Element, Reader};

/// A part's name and its new XML. `None` removes the part.
pub(super) type ChangedPart = (String, Option<String>);

/// Replacements in one part. They must not overlap, and insertions at one place keep their order.
#[derive(Default)]
pub(super) struct Splices(Vec<(Range<usize>, String)>);

impl Splices {
    pub(super) fn replace(&mut self, range: Range<usize>, xml: impl Into<String>) {
        self.0.push((range, xml.into()));
    }

    pub(super) fn insert(&mut self, at: usize, xml: String) {
        if !xml.is_empty() {
            self.replace(at..at, xml);
        }
    }

    /// Adds XML at the end of an element, which may be written as `<name/>`.
    pub(super) fn append(&mut self, element: &Element, end_tag: Range<usize>, xml: String) {
        if element.is_empty && !xml.is_empty() {
            let Element { prefix, name, span, .. } = element;
            self.replace(span.end - "/>".len()..span.end, format!(">{xml}</{prefix}{name}>"));
        } else {
            self.insert(end_tag.start, xml);
        }
    }

    /// The new XML, or `None` if nothing changes.
    pub(super) fn apply(mut self, xml: &str) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let mut result =
            String::with_capacity(xml.len() + self.0.iter().map(|(_, new)| new.len()).sum::<usize>());
        let mut copied = 0;
        for (range, new) in self.0 {
            result.push_str(&xml[copied..range.start]);
            result.push_str(&new);
            copied = range.end;
        }
        Some(result + &xml[copied..])
    }
}

/// The element's start tag with some attributes set, or removed for `None`. The values are escaped already.
pub(super) fn start_tag(element: &Element, changes: &[(&str, Option<&str>)]) -> String {
    let mut tag = format!("<{}{}", element.prefix, element.name);
    let mut changes = changes.to_vec();
    let mut add = |prefix: &str, name: &str, value: Option<&str>| {
        if let Some(value) = value {
            tag.push_str(&format!(" {prefix}{name}=\"{}\"", value.replace('"', "&quot;")));
        }
    };
    for (prefix, name, value) in element.attributes() {
        match changes.iter().position(|(changed, _)| *changed == name && prefix.is_empty()) {
            Some(index) => add("", name, changes.remove(index).1),
            None => add(prefix, name, Some(&value)),
        }
    }
    changes.into_iter().for_each(|(name, value)| add("", name, value));
    tag + if element.is_empty { "/>" } else { ">" }
}

/// The workbook's main part with renamed columns, and with the flag that makes Excel calculate on opening.
pub(super) fn main_part(xml: &str, must_calculate: bool, tables: &Tables) -> Result<Option<String>> {
    let mut splices = Splices::default();
    let mut reader = Reader::new(xml);
    let root = reader.root()?;
    let mut has_settings = false;
    // The schema fixes the order of the sections.
    let mut place_for_settings = None;
    while let Some(section) = reader.child(&root)? {
        match section.name {
            "calcPr" => {
                has_settings = true;
                if must_calculate && !is_set(&section, "fullCalcOnLoad") {
                    splices
                        .replace(section.span.clone(), start_tag(&section, &[("fullCalcOnLoad", Some("1"))]));
                }
            }
            "sheets" | "functionGroups" | "externalReferences" | "definedNames" => {
                while let Some(child) = reader.child(&section)? {
                    if child.name == "definedName" {
                        tables.rename_in_element(&child, &mut reader, &mut splices)?;
                    }
                }
                place_for_settings = Some(reader.finish(&section)?.end);
            }
            _ => {}
        }
    }
    if let Some(at) = place_for_settings
        && must_calculate
        && !has_settings
    {
        splices.insert(at, format!(r#"<{}calcPr fullCalcOnLoad="1"/>"#, root.prefix));
    }
    Ok(splices.apply(xml))
}

/// The changes that remove the calculation chain. It is only a cache, which Excel builds again.
pub(super) fn without_calculation_chain(
    package: &mut PackageInMemory,
    workbook: &Workbook,
) -> Result<Vec<ChangedPart>> {
    let Some(link) = workbook.links.iter().find(|link| link.kind == "calcChain") else {
        return Ok(Vec::new());
    };
    let mut parts = vec![(link.target.clone(), None)];
    let mentions = [
        (relationships_part(&workbook.part), "Id", link.id.clone()),
        ("[Content_Types].xml".to_owned(), "PartName", format!("/{}", link.target)),
    ];
    for (part, attribute, value) in mentions {
        let xml = package.xml(&part)?;
        let mut splices = Splices::default();
        let mut reader = Reader::new(&xml);
        let root = reader.root()?;
        while let Some(entry) = reader.child(&root)? {
            if entry.attr(attribute).is_some_and(|found| found.eq_ignore_ascii_case(&value)) {
                splices.replace(entry.span.start..reader.finish(&entry)?.end, "");
            }
        }
        parts.extend(splices.apply(&xml).map(|xml| (part, Some(xml))));
    }
    Ok(parts)
}
