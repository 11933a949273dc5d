//! The parts of a workbook that all its sheets share: their names, the styles and the strings.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

use crate::package::{PackageInMemory, Relationship};
use crate::sheet::numbers::Numbers;
use crate::xml::{self, Element, Ns, Reader};
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Workbook {
    /// The name of the main part.
    pub(crate) part: String,
    pub(crate) links: Vec<Relationship>,
    pub(crate) sheets: Vec<Sheet>,
    pub(crate) names: Vec<DefinedName>,
    pub(crate) numbers: Numbers,
    /// For each style, whether its cells can be changed on a protected sheet.
    pub(crate) unlocked_styles: Vec<bool>,
    /// XlsxWriter cannot calculate, and stores 0 as the result of each formula.
    pub(crate) has_placeholder_results: bool,
    /// All shared strings in one allocation, and where each ends.
    strings: String,
    string_ends: Vec<usize>,
}

pub(crate) struct Sheet {
    pub(crate) name: String,
    pub(crate) is_hidden: bool,
    /// `None` for a module of old macros, which has no part.
    pub(crate) part: Option<String>,
    /// False for a sheet that is one chart or a dialog.
    pub(crate) has_cells: bool,
}

pub(crate) struct DefinedName {
    pub(crate) name: String,
    /// The sheet that it belongs to, if it is not for the whole workbook.
    pub(crate) sheet: Option<usize>,
    pub(crate) formula: String,
    pub(crate) is_hidden: bool,
}

impl Workbook {
    pub(crate) fn open(package: &mut PackageInMemory) -> Result<Self> {
        let part =
            package.related("", "officeDocument")?.ok_or_else(|| Error::corrupt("it has no workbook"))?;
        let mut workbook = Self { links: package.relationships(&part)?, part, ..Self::default() };
        workbook.read_main_part(&package.xml(&workbook.part)?)?;
        if let Some(part) = workbook.linked("styles").filter(|part| package.contains(part)) {
            workbook.read_styles(&package.xml(part)?)?;
        }
        if let Some(part) = workbook.linked("sharedStrings").filter(|part| package.contains(part)) {
            workbook.read_strings(&package.xml(part)?)?;
        }
        Ok(workbook)
    }

    /// The part of this kind that the workbook links to.
    pub(crate) fn linked(&self, kind: &str) -> Option<&str> {
        self.links.iter().find(|link| link.kind == kind && !link.is_external).map(|link| &*link.target)
    }

    /// The string that a cell's value names by its index.
    pub(crate) fn shared_string(&self, index: &str) -> Option<&str> {
        let index: usize = index.trim().parse().ok()?;
        let end = *self.string_ends.get(index)?;
        Some(&self.strings[index.checked_sub(1).map_or(0, |before| self.string_ends[before])..end])
    }

    fn read_main_part(&mut self, xml: &str) -> Result<()> {
        let links: HashMap<_, _> = self.links.iter().map(|link| (&*link.id, link)).collect();
        let mut reader = Reader::new(xml);
        let root = reader.root()?;
        while let Some(element) = reader.descendant(&root)? {
            match element.name {
                _ if element.ns != Ns::Sheet => {}
                "workbookPr" if is_set(&element, "date1904") => self.numbers.count_from_1904(),
                "calcPr" => {
                    self.has_placeholder_results =
                        is_set(&element, "fullCalcOnLoad") && element.number("calcId") == Some(124_519);
                }
                "sheet" => {
                    let id = reader.attr(&element, Ns::Relationship, "id").unwrap_or_default();
                    let link = links.get(&*id).filter(|link| !link.is_external);
                    if link.is_none() && !id.is_empty() {
                        return Err(Error::corrupt("one of its sheets is missing"));
                    }
                    self.sheets.push(Sheet {
                        name: decode(element.attr("name").unwrap_or_default()).into_owned(),
                        is_hidden: element.attr("state").is_some_and(|state| state != "visible"),
                        part: link.map(|link| link.target.clone()),
                        has_cells: link.is_some_and(|link| link.kind == "worksheet"),
                    });
                }
                "definedName" => self.names.push(DefinedName {
                    name: element.attr("name").unwrap_or_default().into_owned(),
                    sheet: element.number("localSheetId"),
                    is_hidden: is_set(&element, "hidden"),
                    formula: reader.text(&element)?.into_owned(),
                }),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_styles(&mut self, xml: &str) -> Result<()> {
        let mut reader = Reader::new(xml);
        let root = reader.root()?;
        while let Some(list) = reader.child(&root)? {
            while let Some(entry) = reader.child(&list)? {
                let format_id = entry.number("numFmtId").unwrap_or(0);
                match list.name {
                    "numFmts" => {
                        self.numbers.add_format(format_id, &entry.attr("formatCode").unwrap_or_default())
                    }
                    "cellXfs" => {
                        self.numbers.add_style(format_id);
                        let mut is_unlocked = false;
                        while let Some(child) = reader.child(&entry)? {
                            is_unlocked |= child.attr("locked").is_some() && !is_set(&child, "locked");
                        }
                        self.unlocked_styles.push(is_unlocked);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn read_strings(&mut self, xml: &str) -> Result<()> {
        let mut reader = Reader::new(xml);
        let root = reader.root()?;
        while let Some(item) = reader.child(&root)? {
            self.strings.push_str(&rich_text(&item, &mut reader)?);
            self.string_ends.push(self.strings.len());
        }
        Ok(())
    }
}

/// Whether the element has this attribute, and it is true.
pub(crate) fn is_set(element: &Element, name: &str) -> bool {
    element.attr(name).is_some_and(|value| value == "1" || value == "true")
}

/// The text of a string that may have formatted runs. The phonetic guides of Japanese text are left out.
pub(crate) fn rich_text<'a>(string: &Element, reader: &mut Reader<'a>) -> Result<Cow<'a, str>> {
    let mut text = Cow::Borrowed("");
    while let Some(element) = reader.descendant(string)? {
        match element.name {
            "t" if text.is_empty() => text = decode(reader.text(&element)?),
            "t" => text.to_mut().push_str(&decode(reader.text(&element)?)),
            "rPh" => _ = reader.finish(&element)?,
            _ => {}
        }
    }
    Ok(text)
}

/// Decodes `_x000D_`, which is how these files write a UTF-16 unit that XML cannot hold.
pub(crate) fn decode(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains("_x") {
        return text;
    }
    let mut units = Vec::with_capacity(text.len());
    let mut rest = &*text;
    while let Some(character) = rest.chars().next() {
        if let Some(unit) = escape_at(rest) {
            units.push(unit);
            rest = &rest["_x0000_".len()..];
        } else {
            units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
            rest = &rest[character.len_utf8()..];
        }
    }
    String::from_utf16_lossy(&units).into()
}

/// The reverse of [`decode`], escaped for XML too. In an attribute, tabs and line breaks need an escape as well.
pub(crate) fn encode(text: &str, is_attribute: bool) -> String {
    let mut encoded = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let is_lost = character == '\r' || (is_attribute && matches!(character, '\t' | '\n'));
        if is_lost || !xml::is_allowed(character) || escape_at(&text[at..]).is_some() {
            write!(encoded, "_x{:04x}_", u32::from(character)).expect("a string takes any text");
        } else {
            encoded.push(character);
        }
    }
    xml::escape(&encoded).into_owned()
}

fn escape_at(text: &str) -> Option<u16> {
    let digits = text.get(..7)?.strip_prefix("_x")?.strip_suffix('_')?;
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
