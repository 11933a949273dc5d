//! Sets cells of an xlsx.
//!
//! Only the changed cells' XML is rewritten, and whatever must change with them:
//!
//! - **Results that depend on a changed cell are removed.** LibreOffice ignores the flag that asks for a
//!   recalculation on opening, and calculates only the formulas that have no result. Previews and libraries never
//!   calculate, so they would pass off an old result as the new one.
//! - A shared formula is written out in its other cells when the cell that stores it changes.
//! - A table's column is renamed with its header cell, in the table and in every formula.
//! - The calculation chain is removed when a formula is, since Excel rejects a chain that names a plain cell.

mod dependents;
mod entry;
mod parts;
mod rewrite;
mod survey;
mod tables;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use self::dependents::Dependents;
use self::survey::Old;
use self::tables::Tables;
use super::address::{Address, Area};
use super::grid::SheetRow;
use super::xlsx::workbook::Workbook;
use crate::Error;
use crate::package::Package;

/// A cell, and what to put in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CellChange {
    /// Such as `B2`, `Costs!B2` or `'Q1 costs'!B2`.
    pub cell: String,
    /// What it will hold.
    pub value: CellValue,
}

/// What to put in a cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CellValue {
    /// Nothing. The cell keeps its style.
    Empty,
    /// Text, even if it looks like a number or a formula.
    Text(String),
    /// A number.
    Number(f64),
    /// A formula as it is typed in an English Excel, with or without `=`.
    Formula(String),
}

/// A workbook after [`set_cells`].
#[derive(Debug, Serialize, Deserialize)]
pub struct CellsSet {
    /// The new file. It is the old one if every cell held its new value already.
    pub bytes: Vec<u8>,
    /// The rows in which a cell lost what it held. [`row_lines`](super::row_lines) finds them in the old text.
    pub overwritten: Vec<SheetRow>,
    /// Whole sentences about what the caller may not have meant.
    pub warnings: Vec<String>,
}

/// Why [`set_cells`] changed nothing.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum CellError {
    /// The workbook cannot be read.
    Document(Error),
    /// A change is wrong in itself. The text names the cell, the cause and the next step.
    Invalid(String),
    /// A change would damage the workbook. The text names the cell, the cause and the next step.
    Unsafe(String),
}

/// A cell of some sheet, which is given by its index.
type Place = (usize, Address);

/// One cell to set.
struct Target {
    /// What the caller called it.
    label: String,
    /// Its new value. A formula has the form in which files store it.
    value: CellValue,
    old: Old,
}

/// Sets cells of an xlsx, all of them or none.
pub fn set_cells(bytes: &[u8], changes: &[CellChange]) -> Result<CellsSet, CellError> {
    let mut package = Package::open(bytes)?;
    let workbook = Workbook::open(&mut package)?;
    let mut tables = Tables::open(&mut package, &workbook)?;
    let mut targets = resolve(changes, &workbook, &tables)?;

    let mut dependents = Dependents::new(&workbook, &tables);
    for (index, sheet) in workbook.sheets.iter().enumerate() {
        if let Some(part) = sheet.part.as_ref().filter(|_| sheet.has_cells) {
            survey::survey(&package.xml(part)?, index, &workbook, &mut targets, &mut dependents)?;
        }
    }
    targets.retain(|_, target| target.old.value.as_ref() != Some(&target.value));
    let outdated = dependents.of(targets.keys().copied());

    let mut result = CellsSet { bytes: Vec::new(), overwritten: Vec::new(), warnings: Vec::new() };
    for (&(sheet, cell), target) in &targets {
        if let Some(reason) = &target.old.obstacle {
            return Err(CellError::Unsafe(format!("{} {reason}", target.label)));
        }
        if target.old.value != Some(CellValue::Empty) {
            result.overwritten.push(SheetRow { sheet, row: cell.row });
        }
        result.warnings.extend(entry::warning(cell, target, &workbook));
    }
    if targets.is_empty() {
        return Ok(CellsSet { bytes: bytes.to_vec(), ..result });
    }
    tables.rename_columns(&targets)?;

    let mut changed = tables.changed_parts()?;
    for (index, sheet) in workbook.sheets.iter().enumerate() {
        let has_target = targets.range(whole_sheet(index)).next().is_some();
        let has_outdated = outdated.range(whole_sheet(index)).next().is_some();
        if let Some(part) = &sheet.part
            && (has_target || has_outdated || tables.has_renames())
        {
            let xml = rewrite::rewrite(&package.xml(part)?, index, &targets, &outdated, &tables)?;
            changed.extend(xml.map(|xml| (part.clone(), Some(xml))));
        }
    }
    let adds_formula = targets.values().any(|target| matches!(target.value, CellValue::Formula(_)));
    let must_calculate = adds_formula || !outdated.is_empty();
    let main = parts::main_part(&package.xml(&workbook.part)?, must_calculate, &tables)?;
    changed.extend(main.map(|xml| (workbook.part.clone(), Some(xml))));
    if targets.values().any(|target| target.old.had_formula && !matches!(target.value, CellValue::Formula(_)))
    {
        changed.extend(parts::without_calculation_chain(&mut package, &workbook)?);
    }
    if package.related("", "origin")?.is_some() {
        result.warnings.push("The workbook's digital signature is no longer valid.".to_owned());
    }
    let changed: Vec<_> = changed.iter().map(|(name, xml)| (name.as_str(), xml.as_deref())).collect();
    Ok(CellsSet { bytes: package.rewrite(&changed)?, ..result })
}

fn whole_sheet(sheet: usize) -> std::ops::Range<Place> {
    (sheet, Address::default())..(sheet + 1, Address::default())
}

fn resolve(
    changes: &[CellChange],
    workbook: &Workbook,
    tables: &Tables,
) -> Result<BTreeMap<Place, Target>, CellError> {
    let mut targets = BTreeMap::new();
    for change in changes {
        let label = change.cell.trim().to_owned();
        let invalid = |reason: String| CellError::Invalid(format!("{label} {reason}"));
        let place = find_cell(&label, workbook)
            .map_err(|reason| CellError::Invalid(format!("{label:?} {reason}")))?;
        let value = entry::stored_value(&change.value, place, workbook, tables).map_err(invalid)?;
        if targets.contains_key(&place) {
            return Err(invalid("is in `cells` twice. Send each cell once.".to_owned()));
        }
        targets.insert(place, Target { label, value, old: Old::default() });
    }
    Ok(targets)
}

/// The cell that a caller names. The error is the rest of a sentence that begins with that name.
fn find_cell(label: &str, workbook: &Workbook) -> Result<Place, String> {
    let (prefix, address) = label.split_at(label.rfind('!').map_or(0, |mark| mark + 1));
    let Some(cell) = Address::parse(address) else {
        return Err(match Area::parse(address) {
            Some(_) => "is a range. Send each cell by itself.".to_owned(),
            None => "is not a cell's address. Send one such as B2 or Costs!B2.".to_owned(),
        });
    };
    let sheets = || workbook.sheets.iter().enumerate().filter(|(_, sheet)| sheet.has_cells);
    let names = || list(sheets().map(|(_, sheet)| &sheet.name));
    let name = super::formula::sheet_name(prefix).to_lowercase();
    // A name may end in a space that nobody sees, so an exact match is tried first.
    let exact = sheets().find(|(_, sheet)| sheet.name.to_lowercase() == name);
    let found: Vec<_> = match exact {
        Some(sheet) => vec![sheet],
        None if prefix.is_empty() => sheets().collect(),
        None => sheets().filter(|(_, sheet)| sheet.name.trim().to_lowercase() == name.trim()).collect(),
    };
    match found[..] {
        [(index, _)] => Ok((index, cell)),
        [(_, first), ..] if prefix.is_empty() => {
            Err(format!("needs its sheet, as in {}!{cell}. The sheets are {}.", first.name, names()))
        }
        _ => Err(format!("names no sheet of cells. The sheets are {}.", names())),
    }
}

/// The first few names, each in quotes.
fn list<'a>(mut names: impl Iterator<Item = &'a String>) -> String {
    let shown: Vec<_> = names.by_ref().take(20).map(|name| format!("{name:?}")).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

impl From<Error> for CellError {
    fn from(error: Error) -> Self {
        Self::Document(error)
    }
}

impl fmt::Display for CellError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Document(error) => error.fmt(out),
            Self::Invalid(reason) | Self::Unsafe(reason) => out.write_str(reason),
        }
    }
}
