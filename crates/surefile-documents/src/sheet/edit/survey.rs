//! The first pass over a sheet: what the cells to set hold now, and what its formulas refer to.

use std::collections::BTreeMap;

use super::dependents::Dependents;
use super::{CellValue, Place, Target, whole_sheet};
use crate::sheet::address::{Address, Area};
use crate::sheet::xlsx::scan::{Cell, FormulaKind, Item, scan};
use crate::sheet::xlsx::workbook::{Workbook, is_set};
use crate::xml::{Element, Reader};
use crate::{Error, Result};

/// A cell before its change.
pub(super) struct Old {
    /// `None` for what no [`CellValue`] can stand for, such as an error value.
    pub(super) value: Option<CellValue>,
    pub(super) had_formula: bool,
    /// A cell that the file does not list has the style of its row, or else of its column.
    pub(super) style: usize,
    /// Why it cannot be changed, as the rest of a sentence that begins with its name.
    pub(super) obstacle: Option<String>,
}

impl Default for Old {
    fn default() -> Self {
        Self { value: Some(CellValue::Empty), had_formula: false, style: 0, obstacle: None }
    }
}

/// Fills in [`Target::old`] for the targets on this sheet, and adds the sheet's other formulas to `dependents`.
pub(super) fn survey(
    xml: &str,
    sheet: usize,
    workbook: &Workbook,
    targets: &mut BTreeMap<Place, Target>,
    dependents: &mut Dependents,
) -> Result<()> {
    let mut own: BTreeMap<_, _> =
        targets.range_mut(whole_sheet(sheet)).map(|((_, cell), target)| (*cell, target)).collect();
    let mut last_row = None;
    let mut last_cell = None;
    let mut is_in_order = true;
    scan(xml, |item| {
        match item {
            Item::Row(element, row) => {
                is_in_order &= last_row.replace(row) < Some(row);
                if is_set(element, "customFormat") {
                    let cells = Address { row, column: 0 }..Address { row: row + 1, column: 0 };
                    own.range_mut(cells)
                        .for_each(|(_, target)| target.old.style = element.number("s").unwrap_or(0));
                }
            }
            Item::Cell(cell) => {
                is_in_order &= last_cell.replace(cell.address) < Some(cell.address);
                is_in_order &= last_row == Some(cell.address.row);
                if let Some(target) = own.get_mut(&cell.address) {
                    target.old.value = old_value(cell, workbook);
                    target.old.had_formula = cell.formula.is_some();
                    target.old.style = cell.style;
                }
                match (&cell.formula, cell.array) {
                    (Some(formula), _) => dependents.add_formula((sheet, cell.address), &formula.text),
                    (None, Some(area)) => dependents.add_array_cell((sheet, cell.address), area.first),
                    (None, None) => {}
                }
                if let Some(FormulaKind::Array(area)) = cell.formula.as_ref().map(|formula| formula.kind) {
                    guard_array(area, &mut own);
                }
            }
            Item::Other(element, reader) => survey_section(element, reader, workbook, &mut own)?,
            Item::RowEnd(..) | Item::DataEnd(..) => {}
        }
        Ok(())
    })?;
    if !is_in_order && !own.is_empty() {
        return Err(Error::corrupt("the rows or cells of a sheet are out of order"));
    }
    Ok(())
}

/// The targets on one sheet.
type Targets<'a> = BTreeMap<Address, &'a mut Target>;

fn survey_section(
    section: &Element,
    reader: &mut Reader,
    workbook: &Workbook,
    targets: &mut Targets,
) -> Result<()> {
    match section.name {
        "cols" => {
            while let Some(columns) = reader.child(section)? {
                let numbers = columns.number("min").unwrap_or(1)..=columns.number("max").unwrap_or(0);
                let style = columns.number("style").unwrap_or(0);
                for (_, target) in targets.iter_mut().filter(|(cell, _)| numbers.contains(&(cell.column + 1)))
                {
                    target.old.style = style;
                }
            }
        }
        "mergeCells" => {
            while let Some(merged) = reader.child(section)? {
                let Some(area) = merged.attr("ref").and_then(|area| Area::parse(&area)) else { continue };
                for (cell, target) in targets.range_mut(area.first..=area.last) {
                    if area.contains(*cell) && *cell != area.first && target.value != CellValue::Empty {
                        let reason =
                            format!("is hidden in the merged cells {area}. Set {} instead.", area.first);
                        target.old.obstacle = Some(reason);
                    }
                }
            }
        }
        "sheetProtection" if is_set(section, "sheet") => {
            for target in targets.values_mut() {
                if workbook.unlocked_styles.get(target.old.style) != Some(&true) {
                    let reason =
                        "is locked, and its sheet is protected. Ask the user to unprotect the sheet.";
                    target.old.obstacle = Some(reason.to_owned());
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// As in Excel, an array formula is changed whole or not at all.
fn guard_array(area: Area, targets: &mut Targets) {
    let size =
        u64::from(area.last.row - area.first.row + 1) * u64::from(area.last.column - area.first.column + 1);
    let inside: Vec<_> =
        targets.range_mut(area.first..=area.last).filter(|(cell, _)| area.contains(**cell)).collect();
    if (inside.len() as u64) < size {
        for (_, target) in inside {
            let reason =
                format!("is part of the array formula in {area}. Set or clear all those cells in one call.");
            target.old.obstacle = Some(reason);
        }
    }
}

fn old_value(cell: &Cell, workbook: &Workbook) -> Option<CellValue> {
    match (&cell.formula, cell.value.as_deref(), &*cell.kind) {
        _ if cell.array.is_some() => None,
        (Some(formula), ..) => Some(CellValue::Formula(formula.text.to_string())),
        (None, None, _) => Some(CellValue::Empty),
        (None, Some(value), "n") => value.trim().parse().ok().map(CellValue::Number),
        (None, Some(index), "s") => Some(match workbook.shared_string(index)? {
            "" => CellValue::Empty,
            text => CellValue::Text(text.to_owned()),
        }),
        (None, Some(text), "inlineStr" | "str") => Some(CellValue::Text(text.to_owned())),
        _ => None,
    }
}
