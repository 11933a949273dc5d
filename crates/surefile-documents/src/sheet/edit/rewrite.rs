//! The second pass over a sheet, which writes the changes into its XML.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::parts::{Splices, start_tag};
use super::tables::Tables;
use super::{CellValue, Place, Target, whole_sheet};
use crate::sheet::address::{Address, Area, ROWS};
use crate::sheet::xlsx::scan::{Cell, FormulaKind, Item, scan};
use crate::sheet::xlsx::workbook::encode;
use crate::xml::{self, Element};
use crate::{Error, Result};

struct Rewrite<'a> {
    sheet: usize,
    targets: &'a BTreeMap<Place, Target>,
    outdated: &'a BTreeSet<Place>,
    tables: &'a Tables,
    /// The targets that the pass has not come to yet, in reading order.
    ahead: VecDeque<(Address, &'a Target)>,
    splices: Splices,
}

/// The sheet's new XML, or `None` if nothing in it changes.
pub(super) fn rewrite(
    xml: &str,
    sheet: usize,
    targets: &BTreeMap<Place, Target>,
    outdated: &BTreeSet<Place>,
    tables: &Tables,
) -> Result<Option<String>> {
    let ahead = targets.range(whole_sheet(sheet)).map(|((_, cell), target)| (*cell, target)).collect();
    let mut pass = Rewrite { sheet, targets, outdated, tables, ahead, splices: Splices::default() };
    scan(xml, |item| {
        match item {
            Item::Other(element, _) if element.name == "dimension" => pass.widen(element),
            Item::Other(..) => {}
            Item::Row(element, row) => {
                let rows = pass.new_rows_before(row, element.prefix);
                pass.splices.insert(element.span.start, rows);
            }
            Item::Cell(cell) => pass.visit(cell),
            Item::RowEnd(element, row, end_tag) => {
                let cells = pass.new_cells_before(Address { row: row + 1, column: 0 }, element.prefix);
                pass.splices.append(element, end_tag, cells);
            }
            Item::DataEnd(element, end_tag) => {
                let rows = pass.new_rows_before(ROWS, element.prefix);
                pass.splices.append(element, end_tag, rows);
            }
        }
        Ok(())
    })?;
    if !pass.ahead.is_empty() {
        return Err(Error::corrupt("a sheet has no place for cells"));
    }
    Ok(pass.splices.apply(xml))
}

impl Rewrite<'_> {
    /// Some libraries read no cell outside the area that the sheet says it uses.
    fn widen(&mut self, dimension: &Element) {
        let Some(old) = dimension.attr("ref").and_then(|area| Area::parse(&area)) else { return };
        let new = self.ahead.iter().fold(old, |area, (cell, _)| area.including(*cell));
        if new != old {
            self.splices
                .replace(dimension.span.clone(), start_tag(dimension, &[("ref", Some(&new.to_string()))]));
        }
    }

    fn new_rows_before(&mut self, end: u32, prefix: &str) -> String {
        let mut xml = String::new();
        while let Some(row) = self.ahead.front().map(|(cell, _)| cell.row).filter(|row| *row < end) {
            let cells = self.new_cells_before(Address { row: row + 1, column: 0 }, prefix);
            xml.push_str(&format!(r#"<{prefix}row r="{}">{cells}</{prefix}row>"#, row + 1));
        }
        xml
    }

    fn new_cells_before(&mut self, end: Address, prefix: &str) -> String {
        let mut xml = String::new();
        while let Some((cell, target)) = self.ahead.pop_front_if(|(cell, _)| *cell < end) {
            xml.push_str(&cell_xml(cell, target, prefix));
        }
        xml
    }

    fn visit(&mut self, cell: &Cell) {
        let prefix = cell.element.prefix;
        let cells = self.new_cells_before(cell.address, prefix);
        self.splices.insert(cell.element.span.start, cells);
        if let Some((_, target)) = self.ahead.pop_front_if(|(next, _)| *next == cell.address) {
            self.splices.replace(cell.span(), cell_xml(cell.address, target, prefix));
            return;
        }
        let place = (self.sheet, cell.address);
        if let Some(formula) = &cell.formula {
            let renamed = self.tables.renamed_in(&formula.text, Some(place));
            match (formula.kind, renamed) {
                (FormulaKind::CopyOf(source), renamed)
                    if self.targets.contains_key(&(self.sheet, source)) =>
                {
                    let text = xml::escape(renamed.as_deref().unwrap_or(&formula.text));
                    let span = formula.element.span.start..formula.end_tag.end;
                    self.splices.replace(span, format!("<{prefix}f>{text}</{prefix}f>"));
                }
                (FormulaKind::CopyOf(_), _) | (_, None) => {}
                (_, Some(renamed)) => {
                    self.splices
                        .replace(formula.element.span.end..formula.end_tag.start, xml::escape(&renamed));
                }
            }
        }
        if let Some(span) = cell.value_span.clone()
            && cell.value.is_some()
            && self.outdated.contains(&place)
        {
            // These two attributes describe the value.
            self.splices
                .replace(cell.element.span.clone(), start_tag(&cell.element, &[("t", None), ("vm", None)]));
            self.splices.replace(span, "");
        }
    }
}

/// Text is stored in the cell itself, so the part that holds the shared strings stays as it is.
fn cell_xml(cell: Address, target: &Target, prefix: &str) -> String {
    let start = match target.old.style {
        0 => format!(r#"<{prefix}c r="{cell}""#),
        style => format!(r#"<{prefix}c r="{cell}" s="{style}""#),
    };
    let inside = match &target.value {
        CellValue::Empty => return start + "/>",
        CellValue::Number(number) if *number == 0.0 || (1e-9..1e21).contains(&number.abs()) => {
            format!("><{prefix}v>{number}</{prefix}v>")
        }
        CellValue::Number(number) => format!("><{prefix}v>{number:E}</{prefix}v>"),
        CellValue::Formula(formula) => format!("><{prefix}f>{}</{prefix}f>", xml::escape(formula)),
        CellValue::Text(text) => {
            let text = encode(text, false);
            format!(
                r#" t="inlineStr"><{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>"#
            )
        }
    };
    format!("{start}{inside}</{prefix}c>")
}
