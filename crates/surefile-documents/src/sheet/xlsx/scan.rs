//! Walks through a sheet's XML. Reading and editing both use this, so they agree on what each cell holds.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::workbook::{decode, rich_text};
use crate::sheet::address::{Address, Area, COLUMNS, ROWS, parse_row};
use crate::sheet::formula;
use crate::xml::{Element, Reader};
use crate::{Error, Limit, MAX_UNPACKED_BYTES, Result};

/// What the walk comes to, in the order of the XML.
pub(crate) enum Item<'a, 'b> {
    /// The start of a row, and its number from zero.
    Row(&'b Element<'a>, u32),
    Cell(&'b Cell<'a>),
    /// The end of a row, and where its end tag lies.
    RowEnd(&'b Element<'a>, u32, Range<usize>),
    /// The end of all rows, and where the end tag of `sheetData` lies.
    DataEnd(&'b Element<'a>, Range<usize>),
    /// Any other child of the root. The visitor may read what is inside it.
    Other(&'b Element<'a>, &'b mut Reader<'a>),
}

pub(crate) struct Cell<'a> {
    pub(crate) element: Element<'a>,
    /// Where the end tag lies.
    pub(crate) end_tag: Range<usize>,
    pub(crate) address: Address,
    pub(crate) style: usize,
    /// The type of the value: `n` for a number, `s` for the index of a shared string, and so on.
    pub(crate) kind: Cow<'a, str>,
    pub(crate) value: Option<Cow<'a, str>>,
    /// Where the element that holds the value lies.
    pub(crate) value_span: Option<Range<usize>>,
    pub(crate) formula: Option<Formula<'a>>,
    /// The cells of the array formula that fills this cell. The first of them holds the formula.
    pub(crate) array: Option<Area>,
}

pub(crate) struct Formula<'a> {
    /// The formula as it applies to this cell, even if another cell stores it.
    pub(crate) text: Cow<'a, str>,
    pub(crate) kind: FormulaKind,
    pub(crate) element: Element<'a>,
    pub(crate) end_tag: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FormulaKind {
    Plain,
    /// A copy of the formula that this other cell stores.
    CopyOf(Address),
    /// It fills these cells. A what-if data table counts as one too.
    Array(Area),
}

/// What a cell needs to know about the cells before it.
#[derive(Default)]
struct Earlier<'a> {
    /// Shared formulas by their index, each with the cell that stores it.
    shared: HashMap<u32, (Address, Cow<'a, str>)>,
    /// How much text the copies of shared formulas have come to.
    copied_bytes: u64,
    /// The latest array formula that begins in each column.
    arrays: BTreeMap<u32, Area>,
}

pub(crate) fn scan<'a>(xml: &'a str, mut visit: impl FnMut(Item<'a, '_>) -> Result<()>) -> Result<()> {
    let mut reader = Reader::new(xml);
    let root = reader.root()?;
    let mut earlier = Earlier::default();
    while let Some(section) = reader.child(&root)? {
        if section.name != "sheetData" {
            visit(Item::Other(&section, &mut reader))?;
            continue;
        }
        // A row or a cell without an address follows the one before it.
        let mut next = Address::default();
        while let Some(row) = reader.child(&section)? {
            let number = row.attr("r").map_or(Some(next.row), |number| parse_row(&number));
            next = Address { row: number.ok_or_else(bad_address)?, column: 0 };
            visit(Item::Row(&row, next.row))?;
            while let Some(element) = reader.child(&row)? {
                if element.name == "c" {
                    let cell = earlier.read_cell(element, next, &mut reader)?;
                    next = Address { row: cell.address.row, column: cell.address.column + 1 };
                    visit(Item::Cell(&cell))?;
                }
            }
            visit(Item::RowEnd(&row, next.row, reader.finish(&row)?))?;
            next.row += 1;
        }
        visit(Item::DataEnd(&section, reader.finish(&section)?))?;
    }
    Ok(())
}

impl Cell<'_> {
    /// Where the whole cell lies.
    pub(crate) fn span(&self) -> Range<usize> {
        self.element.span.start..self.end_tag.end
    }
}

impl<'a> Earlier<'a> {
    fn read_cell(
        &mut self,
        element: Element<'a>,
        next: Address,
        reader: &mut Reader<'a>,
    ) -> Result<Cell<'a>> {
        let mut address = next;
        let mut style = 0;
        let mut kind = Cow::Borrowed("n");
        for (_, name, value) in element.attributes() {
            match name {
                "r" => address = Address::parse(&value).ok_or_else(bad_address)?,
                "s" => style = value.parse().unwrap_or(0),
                "t" => kind = value,
                _ => {}
            }
        }
        if address.row >= ROWS || address.column >= COLUMNS {
            return Err(bad_address());
        }
        let mut value = None;
        let mut value_span = None;
        let mut formula = None;
        while let Some(child) = reader.child(&element)? {
            let text = match child.name {
                "v" => decode(reader.text(&child)?),
                "is" => rich_text(&child, reader)?,
                "f" => {
                    formula = self.read_formula(child, address, reader)?;
                    continue;
                }
                _ => continue,
            };
            value_span = Some(child.span.start..reader.finish(&child)?.end);
            // Only a formula's text can be empty and still be a value.
            if !text.is_empty() || (kind == "str" && formula.is_some()) {
                value = Some(text);
            }
        }
        let nearest = self.arrays.range(..=address.column).next_back();
        let array = nearest.map(|(_, area)| *area).filter(|area| area.contains(address));
        Ok(Cell {
            end_tag: reader.finish(&element)?,
            element,
            address,
            style,
            kind,
            value,
            value_span,
            formula,
            array,
        })
    }

    fn read_formula(
        &mut self,
        element: Element<'a>,
        cell: Address,
        reader: &mut Reader<'a>,
    ) -> Result<Option<Formula<'a>>> {
        let mut text = reader.text(&element)?;
        let mut kind = FormulaKind::Plain;
        match (element.attr("t").as_deref(), element.number("si")) {
            (Some("shared"), Some(index)) if !text.is_empty() => {
                _ = self.shared.insert(index, (cell, text.clone()))
            }
            (Some("shared"), Some(index)) => {
                if let Some((source, original)) = self.shared.get(&index) {
                    text = formula::copied(original, *source, cell).into();
                    kind = FormulaKind::CopyOf(*source);
                    self.copied_bytes += text.len() as u64;
                }
            }
            (Some(name @ ("array" | "dataTable")), _) => {
                let area = element.attr("ref").and_then(|area| Area::parse(&area)).unwrap_or(cell.into());
                self.arrays.extract_if(area.first.column..=area.last.column, |_, _| true).for_each(drop);
                self.arrays.insert(area.first.column, area);
                kind = FormulaKind::Array(area);
                if name == "dataTable" {
                    let [first, second] = ["r1", "r2"].map(|input| element.attr(input).unwrap_or_default());
                    text = format!("TABLE({first},{second})").into();
                }
            }
            _ => {}
        }
        if self.copied_bytes > MAX_UNPACKED_BYTES {
            return Err(Error::TooLarge(Limit::UnpackedBytes));
        }
        let end_tag = reader.finish(&element)?;
        Ok((!text.is_empty()).then_some(Formula { text, kind, element, end_tag }))
    }
}

fn bad_address() -> Error {
    Error::corrupt("a row or a cell has an address that no sheet has")
}
