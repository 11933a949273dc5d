//! OpenDocument spreadsheets as text. These files store each cell's text as a person sees it.

use super::address::{Address, COLUMNS, ROWS};
use super::grid::{Grid, comment_line};
use crate::flow::joined;
use crate::odf::{self, Body};
use crate::xml::{Element, Ns, Reader};
use crate::{Content, Result};

/// Where a cell without text has its value.
const VALUE_ATTRIBUTES: [&str; 5] = ["string-value", "date-value", "time-value", "boolean-value", "value"];

struct Sheet<'a> {
    grid: Grid<'a>,
    body: Body,
    /// Comments and shapes, which follow the cells.
    extras: Vec<String>,
    row: u32,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Content> {
    let xml = odf::open(bytes)?.xml("content.xml")?;
    let mut reader = Reader::new(&xml);
    let root = reader.root()?;
    let mut content = Content::default();
    let mut hidden_styles = std::collections::HashSet::new();
    let mut style = None;
    while let Some(element) = reader.descendant(&root)? {
        match element.name {
            "style" => style = element.attr("name"),
            "table-properties" if element.attr("display").as_deref() == Some("false") => {
                hidden_styles.extend(style.take());
            }
            // These hold copies of other files' cells.
            "dde-links" => _ = reader.finish(&element)?,
            "table" if element.ns == Ns::Odf("table") => {
                let is_hidden = element.attr("style-name").is_some_and(|name| hidden_styles.contains(&name));
                let grid = Grid::new(&mut content, &element.attr("name").unwrap_or_default(), is_hidden)?;
                let mut sheet = Sheet { grid, body: Body::default(), extras: Vec::new(), row: 0 };
                sheet.add_rows(&element, &mut reader)?;
                sheet.grid.finish()?;
                sheet.extras.iter().try_for_each(|line| content.push_line(line))?;
            }
            "named-range" => {
                let [name, cells] =
                    ["name", "cell-range-address"].map(|name| element.attr(name).unwrap_or_default());
                content.push_line(&format!("[name] {name} = {}", excel_reference(&cells)))?;
            }
            _ => {}
        }
    }
    Ok(content)
}

impl Sheet<'_> {
    fn add_rows(&mut self, table: &Element, reader: &mut Reader) -> Result<()> {
        while let Some(element) = reader.descendant(table)? {
            if element.name == "table-row" {
                let count = element.number("number-rows-repeated").unwrap_or(1).clamp(1, ROWS);
                let mut column = 0;
                while let Some(cell) = reader.child(&element)? {
                    let copies = cell.number("number-columns-repeated").unwrap_or(1).min(COLUMNS - column);
                    self.add_cell(&cell, Address { row: self.row, column }, copies, reader)?;
                    column += copies;
                }
                self.grid.end_row(count)?;
                self.row = self.row.saturating_add(count);
            } else if element.ns == Ns::Odf("drawing") {
                self.add_shape(&element, reader)?;
            }
        }
        Ok(())
    }

    fn add_cell(&mut self, cell: &Element, first: Address, copies: u32, reader: &mut Reader) -> Result<()> {
        let mut lines = Vec::new();
        while let Some(child) = reader.child(cell)? {
            if child.name == "annotation" {
                let (author, lines) = self.body.comment(&child, reader)?;
                self.extras.push(comment_line(first, &author, &joined(&lines)));
            } else if child.ns == Ns::Odf("drawing") {
                self.add_shape(&child, reader)?;
            } else {
                self.body.flow.open()?;
                self.body.block(&child, reader)?;
                lines.extend(self.body.flow.close()?.into_iter().map(|line| line.text));
            }
        }
        let value = if lines.is_empty() {
            VALUE_ATTRIBUTES.iter().find_map(|name| cell.attr(name))
        } else {
            Some(lines.join("\n").into())
        };
        let formula = cell.attr("formula").map(|formula| excel_formula(&formula));
        let cells = (first.column..first.column + copies).map(|column| Address { column, ..first });
        match (formula, value) {
            (Some(formula), value) => {
                // A formula whose result is an empty text has an empty paragraph.
                let result = value.as_deref().or((!cell.is_empty).then_some(""));
                cells.into_iter().try_for_each(|cell| self.grid.formula(cell, result, &formula))
            }
            (None, Some(value)) if !value.is_empty() => {
                cells.into_iter().try_for_each(|cell| self.grid.value(cell, &value))
            }
            _ => Ok(()),
        }
    }

    fn add_shape(&mut self, shape: &Element, reader: &mut Reader) -> Result<()> {
        self.body.anchored_shape(shape, reader)?;
        reader.finish(shape)?;
        let picture = self.body.flow.take_text();
        if !picture.is_empty() {
            self.extras.push(picture);
        }
        self.extras.extend(self.body.flow.take_asides());
        Ok(())
    }
}

/// Turns `of:=SUM([.A1:.B2];[$Costs.A1])` into `SUM(A1:B2,Costs!A1)`, so that all workbooks read alike.
fn excel_formula(stored: &str) -> String {
    let mut rest = stored.split_once('=').map_or(stored, |(_, formula)| formula);
    let mut formula = String::new();
    while let Some(at) = rest.find(['"', '[', ';']) {
        formula.push_str(&rest[..at].replace("COM.MICROSOFT.", ""));
        let inside = &rest[at + 1..];
        let (piece, after) = match &rest[at..=at] {
            "\"" => inside.split_once('"').map(|(text, after)| (format!("\"{text}\""), after)),
            "[" => inside.split_once(']').map(|(reference, after)| (excel_reference(reference), after)),
            _ => Some((",".to_owned(), inside)),
        }
        .unwrap_or_else(|| (rest[at..].to_owned(), ""));
        formula.push_str(&piece);
        rest = after;
    }
    formula + &rest.replace("COM.MICROSOFT.", "")
}

/// Turns `$Costs.A1:.B2` into `Costs!A1:B2`.
fn excel_reference(reference: &str) -> String {
    let (first, last) =
        reference.rsplit_once(':').filter(|(_, last)| last.contains('.')).unwrap_or((reference, ""));
    let split = |corner: &'_ str| {
        let (sheet, cell) = corner.rsplit_once('.').unwrap_or(("", corner));
        (sheet.trim_start_matches('$').to_owned(), cell.to_owned())
    };
    let ((mut sheets, mut cells), (last_sheet, last_cell)) = (split(first), split(last));
    if !last_sheet.is_empty() && last_sheet != sheets {
        sheets = format!("{sheets}:{last_sheet}");
    }
    if !last_cell.is_empty() {
        cells = format!("{cells}:{last_cell}");
    }
    if sheets.is_empty() { cells } else { format!("{sheets}!{cells}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_read_as_in_excel() {
        let stored = r#"of:=COM.MICROSOFT.CONCAT([.$A1:.B2];"a;[""b";[$'Q1. costs'.A1];[$Jan.A1:$Dec.A1])"#;
        assert_eq!(excel_formula(stored), r#"CONCAT($A1:B2,"a;[""b",'Q1. costs'!A1,Jan:Dec!A1:A1)"#);
    }
}
