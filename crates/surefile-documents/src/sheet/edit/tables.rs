//! A workbook's tables. Excel calls a file damaged if a header cell differs from its column's name in the table.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::parts::{ChangedPart, Splices, start_tag};
use super::{CellError, CellValue, Place, Target};
use crate::Result;
use crate::package::PackageInMemory;
use crate::sheet::address::{Address, Area};
use crate::sheet::formula::{Token, tokens};
use crate::sheet::xlsx::workbook::{Workbook, decode, encode};
use crate::xml::{self, Element, Reader};

/// Excel allows no longer name for a column.
const MAX_NAME_LENGTH: usize = 255;

#[derive(Default)]
pub(super) struct Tables {
    tables: Vec<Table>,
    /// Each table's index, by its name in lower case.
    indexes: HashMap<String, usize>,
}

pub(super) struct Table {
    pub(super) name: String,
    pub(super) sheet: usize,
    /// Its cells, with the header and the totals.
    pub(super) area: Area,
    has_header: bool,
    has_totals: bool,
    columns: Vec<String>,
    /// New names of columns, by their old names in lower case.
    renames: HashMap<String, String>,
    part: String,
    xml: String,
}

impl Tables {
    pub(super) fn open(package: &mut PackageInMemory, workbook: &Workbook) -> Result<Self> {
        let mut tables = Self::default();
        for (index, sheet) in workbook.sheets.iter().enumerate() {
            let Some(part) = &sheet.part else { continue };
            for link in package.relationships(part)? {
                if link.kind == "table"
                    && package.contains(&link.target)
                    && let Some(table) = Table::read(package.xml(&link.target)?, link.target, index)?
                {
                    tables.indexes.insert(table.name.to_lowercase(), tables.tables.len());
                    tables.tables.push(table);
                }
            }
        }
        Ok(tables)
    }

    pub(super) fn named(&self, name: &str) -> Option<&Table> {
        Some(&self.tables[*self.indexes.get(&name.to_lowercase())?])
    }

    pub(super) fn around(&self, (sheet, cell): Place) -> Option<&Table> {
        self.tables.iter().find(|table| table.sheet == sheet && table.area.contains(cell))
    }

    /// Gives each column whose header cell is a target its new name. Refuses what a table cannot hold.
    pub(super) fn rename_columns(&mut self, targets: &BTreeMap<Place, Target>) -> Result<(), CellError> {
        self.tables.iter_mut().try_for_each(|table| table.rename_columns(targets))
    }

    pub(super) fn has_renames(&self) -> bool {
        self.tables.iter().any(|table| !table.renames.is_empty())
    }

    /// The formula with the columns' new names, if it uses any of the old ones.
    pub(super) fn renamed_in(&self, formula: &str, place: Option<Place>) -> Option<String> {
        if !formula.contains('[') {
            return None;
        }
        let mut renamed = String::new();
        let mut previous = (Token::Space, "");
        for (token, text) in tokens(formula) {
            let table = match (previous, token) {
                ((Token::Name, name), Token::Brackets) => self.named(name),
                (_, Token::Brackets) => place.and_then(|place| self.around(place)),
                _ => None,
            };
            let mut copied = 0;
            for span in table.map(|_| column_names(text)).unwrap_or_default() {
                if let Some(new) = table.and_then(|table| table.renames.get(&unescape(&text[span.clone()]))) {
                    renamed.push_str(&text[copied..span.start]);
                    renamed.push_str(&escape(new));
                    copied = span.end;
                }
            }
            renamed.push_str(&text[copied..]);
            previous = (token, text);
        }
        (renamed != formula).then_some(renamed)
    }

    /// Puts the columns' new names into an element whose text is a formula.
    pub(super) fn rename_in_element(
        &self,
        element: &Element,
        reader: &mut Reader,
        splices: &mut Splices,
    ) -> Result<()> {
        if let Some(renamed) = self.renamed_in(&reader.text(element)?, None) {
            splices.replace(element.span.end..reader.finish(element)?.start, xml::escape(&renamed));
        }
        Ok(())
    }

    /// The parts of the tables that the new names change.
    pub(super) fn changed_parts(&self) -> Result<Vec<ChangedPart>> {
        let mut parts = Vec::new();
        for table in self.tables.iter().filter(|_| self.has_renames()) {
            let mut splices = Splices::default();
            let mut reader = Reader::new(&table.xml);
            let root = reader.root()?;
            while let Some(element) = reader.descendant(&root)? {
                if element.name.ends_with("Formula") {
                    self.rename_in_element(&element, &mut reader, &mut splices)?;
                } else if element.name == "tableColumn"
                    && let Some(new) = table.renames.get(&column_name(&element).to_lowercase())
                {
                    splices.replace(
                        element.span.clone(),
                        start_tag(&element, &[("name", Some(&encode(new, true)))]),
                    );
                }
            }
            parts.extend(splices.apply(&table.xml).map(|xml| (table.part.clone(), Some(xml))));
        }
        Ok(parts)
    }
}

impl Table {
    fn read(xml: String, part: String, sheet: usize) -> Result<Option<Self>> {
        let mut reader = Reader::new(&xml);
        let root = reader.root()?;
        let Some(area) = root.attr("ref").and_then(|area| Area::parse(&area)) else { return Ok(None) };
        let mut columns = Vec::new();
        while let Some(element) = reader.descendant(&root)? {
            if element.name == "tableColumn" {
                columns.push(column_name(&element));
            }
        }
        let name = root.attr("displayName").or_else(|| root.attr("name")).unwrap_or_default().into_owned();
        let has_header = root.number("headerRowCount") != Some(0);
        let has_totals = root.number("totalsRowCount").unwrap_or(0) > 0;
        Ok(Some(Self {
            name,
            sheet,
            area,
            has_header,
            has_totals,
            columns,
            renames: HashMap::new(),
            part,
            xml,
        }))
    }

    /// An area that holds the cells which `brackets` mean in a formula in `row`.
    pub(super) fn part_in(&self, brackets: &str, row: u32) -> Area {
        let mut area = self.area;
        let mut columns = Vec::new();
        for name in column_names(brackets).into_iter().map(|span| &brackets[span]) {
            if name.eq_ignore_ascii_case("#This Row") {
                area.first.row = row;
                area.last.row = row;
            }
            let name = unescape(name);
            columns.extend(self.columns.iter().position(|column| column.to_lowercase() == name));
        }
        if let (Some(first), Some(last)) = (columns.iter().min(), columns.iter().max()) {
            area.first.column = self.area.first.column + *first as u32;
            area.last.column = self.area.first.column + *last as u32;
        }
        area
    }

    /// The first name in `brackets` that is none of its columns.
    pub(super) fn unknown_column<'a>(&self, brackets: &'a str) -> Option<&'a str> {
        let mut names = column_names(brackets).into_iter().map(|span| &brackets[span]);
        let is_column =
            |name: &str| self.columns.iter().any(|column| column.to_lowercase() == unescape(name));
        names.find(|name| !name.is_empty() && !name.starts_with('#') && !is_column(name))
    }

    fn rename_columns(&mut self, targets: &BTreeMap<Place, Target>) -> Result<(), CellError> {
        let Area { first, last } = self.area;
        let in_row = |row| {
            targets.range((self.sheet, Address { row, ..first })..=(self.sheet, Address { row, ..last }))
        };
        let refuse = |target: &Target, part: &str, advice: &str| {
            Err(CellError::Unsafe(format!("{} is {part} of the table {:?}{advice}", target.label, self.name)))
        };
        if let Some((_, target)) = in_row(last.row).find(|_| self.has_totals) {
            return refuse(
                target,
                "in the totals row",
                ", which the table fills itself. Use a cell outside the table.",
            );
        }
        let mut names = self.columns.clone();
        let mut changed = None;
        for ((_, cell), target) in in_row(first.row).filter(|_| self.has_header) {
            let new = match &target.value {
                CellValue::Text(text) if text.encode_utf16().count() <= MAX_NAME_LENGTH => text,
                _ => return refuse(target, "a header", ". Send `text` of 1 to 255 characters."),
            };
            if let Some(name) = names.get_mut((cell.column - first.column) as usize) {
                self.renames.insert(std::mem::replace(name, new.clone()).to_lowercase(), new.clone());
                changed = Some(target);
            }
        }
        let mut distinct = HashSet::new();
        match (changed, names.iter().find(|name| !distinct.insert(name.to_lowercase()))) {
            (Some(target), Some(name)) => refuse(
                target,
                "a header",
                &format!(", which would have two columns {name:?}. Choose another name."),
            ),
            _ => Ok(()),
        }
    }
}

fn column_name(column: &Element) -> String {
    decode(column.attr("name").unwrap_or_default()).into_owned()
}

/// Where the names lie in `[Price]` or `[[#This Row],[Price]:[Tax]]`.
fn column_names(brackets: &str) -> Vec<std::ops::Range<usize>> {
    let mut names = Vec::new();
    let mut start = None;
    let mut bytes = brackets.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\'' => _ = bytes.next(),
            b'[' => start = Some(at + 1),
            b']' => names.extend(start.take().map(|start| start..at)),
            _ => {}
        }
    }
    names
}

/// A column's name as a formula writes it.
fn escape(name: &str) -> String {
    let mut escaped = String::new();
    for character in name.chars() {
        if matches!(character, '[' | ']' | '#' | '\'' | '@') {
            escaped.push('\'');
        }
        escaped.push(character);
    }
    escaped
}

/// The reverse of [`escape`], in lower case.
fn unescape(name: &str) -> String {
    name.split("''").map(|piece| piece.replace('\'', "")).collect::<Vec<_>>().join("'").to_lowercase()
}
