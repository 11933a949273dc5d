//! Excel workbooks (ECMA-376 SpreadsheetML) as text.

pub(super) mod extras;
pub(super) mod scan;
pub(super) mod workbook;

use std::borrow::Cow;

use self::scan::{Cell, FormulaKind, Item};
use self::workbook::Workbook;
use super::formula;
use super::grid::Grid;
use crate::package::Package;
use crate::{Content, Error, Result};

pub(crate) fn read(bytes: &[u8]) -> Result<Content> {
    let mut package = Package::open(bytes)?;
    let workbook = Workbook::open(&mut package)?;
    let authors = extras::comment_authors(&mut package, &workbook)?;
    let mut content = Content::default();
    for sheet in &workbook.sheets {
        let mut grid = Grid::new(&mut content, &sheet.name, sheet.is_hidden)?;
        let mut margins = Vec::new();
        let Some(part) = &sheet.part else { continue };
        scan::scan(&package.xml(part)?, |item| match item {
            Item::Cell(cell) => add_cell(&mut grid, &workbook, cell),
            Item::Other(element, reader) if element.name == "headerFooter" => {
                margins = extras::headers_and_footers(element, reader)?;
                Ok(())
            }
            _ => Ok(()),
        })?;
        grid.finish()?;
        margins.iter().try_for_each(|line| content.push_line(line))?;
        extras::add_comments_and_drawings(&mut content, &mut package, part, &authors)?;
    }
    extras::add_names(&mut content, &workbook)?;
    Ok(content)
}

fn add_cell(grid: &mut Grid, workbook: &Workbook, cell: &Cell) -> Result<()> {
    let value = shown_value(workbook, cell)?;
    let Some(formula) = &cell.formula else {
        let missing = if cell.array.is_some() { "?" } else { "" };
        return grid.value(cell.address, value.as_deref().unwrap_or(missing));
    };
    let is_placeholder = workbook.has_placeholder_results && cell.value.as_deref() == Some("0");
    let result = if is_placeholder { None } else { value.as_deref() };
    let mut text = formula::shown(&formula.text);
    if let FormulaKind::Array(area) = formula.kind
        && !area.is_one_cell()
    {
        text = format!("{text}, fills {area}").into();
    }
    grid.formula(cell.address, result, &text)
}

/// What a person sees in the cell, or `None` if the file stores no value for it.
fn shown_value<'a>(workbook: &'a Workbook, cell: &'a Cell) -> Result<Option<Cow<'a, str>>> {
    let Some(value) = cell.value.as_deref() else { return Ok(None) };
    let show = |number: Option<f64>| match number {
        Some(number) => workbook.numbers.show(number, cell.style).into(),
        None => value.into(),
    };
    Ok(Some(match &*cell.kind {
        "s" => match workbook.shared_string(value) {
            Some(text) => text.into(),
            None => return Err(Error::corrupt(format_args!("the text of cell {} is missing", cell.address))),
        },
        "b" => if matches!(value.trim(), "0" | "false") { "FALSE" } else { "TRUE" }.into(),
        "d" if workbook.numbers.is_date(cell.style) => show(workbook.numbers.serial(value)),
        "n" => show(value.trim().parse().ok()),
        _ => value.into(),
    }))
}
