//! What a paragraph's style says about headings and lists.

use std::collections::HashMap;

use crate::Result;
use crate::xml::{Element, Reader};

/// Styles can be based on each other in a ring, so a chain is followed only this far.
const MAX_CHAIN: usize = 20;

/// The properties that decide a paragraph's marker.
#[derive(Clone, Copy, Default)]
pub(super) struct Outline {
    /// From 0. Level 9 is body text.
    pub level: Option<u8>,
    pub is_title: bool,
    /// The list that it is in. List 0 is none.
    pub list: Option<u32>,
    pub list_level: Option<u8>,
}

#[derive(Default)]
pub(super) struct Styles {
    /// Each style's own properties, and the style that it is based on.
    by_id: HashMap<String, (Outline, Option<String>)>,
    /// The ID of the built-in style for each level of heading.
    pub headings: Vec<(u8, String)>,
}

impl Outline {
    /// Takes in one child of a `pPr` element.
    pub(super) fn read(&mut self, reader: &mut Reader, property: &Element) -> Result<()> {
        match property.name {
            "outlineLvl" => self.level = property.number("val"),
            "numPr" => {
                while let Some(child) = reader.child(property)? {
                    match child.name {
                        "numId" => self.list = child.number("val"),
                        "ilvl" => self.list_level = child.number("val"),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Styles {
    pub(super) fn parse(xml: &str) -> Result<Self> {
        let mut styles = Self::default();
        let mut reader = Reader::new(xml);
        let root = reader.root()?;
        while let Some(style) = reader.child(&root)? {
            let Some(id) = style.attr("styleId") else { continue };
            let mut outline = Outline::default();
            let mut base = None;
            let mut name = String::new();
            while let Some(child) = reader.child(&style)? {
                match child.name {
                    "name" => name = child.attr("val").unwrap_or_default().to_ascii_lowercase(),
                    "basedOn" => base = child.attr("val").map(String::from),
                    "pPr" => {
                        while let Some(property) = reader.child(&child)? {
                            outline.read(&mut reader, &property)?;
                        }
                    }
                    _ => {}
                }
            }
            // The names of built-in styles are English in every language of Word, though their IDs are not.
            outline.is_title = name == "title";
            if let Some(level) = heading_level(&name, "heading ") {
                outline.level = Some(level - 1);
                styles.headings.push((level, id.to_string()));
            }
            styles.by_id.insert(id.into_owned(), (outline, base));
        }
        Ok(styles)
    }

    /// Fills in what `own` leaves open from the style `id` and those that it is based on.
    pub(super) fn resolve(&self, id: &str, mut own: Outline) -> Outline {
        let Some(first) = self.by_id.get(id) else {
            own.level = own.level.or(heading_level(id, "Heading").map(|level| level - 1));
            return own;
        };
        own.is_title = first.0.is_title;
        let chain = std::iter::successors(Some(first), |(_, base)| self.by_id.get(base.as_ref()?));
        for (inherited, _) in chain.take(MAX_CHAIN) {
            own.level = own.level.or(inherited.level);
            own.list = own.list.or(inherited.list);
            own.list_level = own.list_level.or(inherited.list_level);
        }
        own
    }
}

fn heading_level(name: &str, prefix: &str) -> Option<u8> {
    name.strip_prefix(prefix)?.parse().ok().filter(|level| (1..=9).contains(level))
}
