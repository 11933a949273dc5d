//! Excel 97-2003 workbooks as text.
//!
//! calamine reads the values and the formulas. It drops number formats, comments and text boxes, so this module
//! reads those few records itself. [MS-XLS] describes them, under the names that the constants have here.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{Cursor, Read};

use calamine::{Data, Reader, SheetVisible, Xls, XlsError, XlsOptions};
use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::address::Address;
use super::formula;
use super::grid::{Grid, comment_line};
use super::numbers::Numbers;
use super::xlsx::extras::margin_line;
use crate::{Content, Error, Limit, Result};

/// calamine allocates every cell of the rectangle that a sheet uses, so this bounds what empty cells can cost.
const MAX_EMPTY_CELLS: usize = 1 << 22;

const BOF: u16 = 0x0809;
const EOF: u16 = 0x000A;
const FILE_PASS: u16 = 0x002F;
const DATE_1904: u16 = 0x0022;
const FORMAT: u16 = 0x041E;
const XF: u16 = 0x00E0;
const BOUND_SHEET: u16 = 0x0085;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027E;
const MUL_RK: u16 = 0x00BD;
const FORMULA: u16 = 0x0006;
const HEADER: u16 = 0x0014;
const FOOTER: u16 = 0x0015;
const OBJ: u16 = 0x005D;
const TXO: u16 = 0x01B6;
const CONTINUE: u16 = 0x003C;
const NOTE: u16 = 0x001C;

/// The records that all sheets share.
#[derive(Default)]
struct Globals {
    /// Excel 97 and later, whose strings are Unicode.
    is_unicode: bool,
    numbers: Numbers,
    /// Where each sheet's records begin.
    sheet_starts: Vec<usize>,
}

/// What calamine leaves out of one sheet.
#[derive(Default)]
struct Extras {
    styles: HashMap<Address, u16>,
    lines: Vec<String>,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Content> {
    let mut container = cfb::CompoundFile::open(Cursor::new(bytes))?;
    let name = if container.is_stream("Workbook") { "Workbook" } else { "Book" };
    let mut stream = Vec::new();
    container.open_stream(name)?.read_to_end(&mut stream)?;
    let globals = read_globals(&stream)?;
    let mut options = XlsOptions::default();
    options.max_cells = MAX_EMPTY_CELLS + stream.len();
    let mut workbook = Xls::new_with_options(Cursor::new(bytes), options).map_err(convert)?;

    let mut content = Content::default();
    for (sheet, start) in workbook.sheets_metadata().to_vec().iter().zip(&globals.sheet_starts) {
        let extras = read_extras(stream.get(*start..).unwrap_or_default(), globals.is_unicode);
        let values = workbook.worksheet_range(&sheet.name).map_err(convert)?;
        let formulas = workbook.worksheet_formula(&sheet.name).map_err(convert)?;
        let mut cells: BTreeMap<_, _> =
            used_cells(&values).map(|(cell, value)| (cell, (value, ""))).collect();
        for (cell, formula) in used_cells(&formulas) {
            cells.entry(cell).or_insert((&Data::Empty, "")).1 = formula;
        }
        let mut grid = Grid::new(&mut content, &sheet.name, sheet.visible != SheetVisible::Visible)?;
        for (cell, (value, formula)) in cells {
            let style = extras.styles.get(&cell).map_or(0, |style| usize::from(*style));
            let value = shown_value(value, style, &globals.numbers);
            if formula.is_empty() || formula.starts_with("Unrecognised formula") {
                grid.value(cell, &value)?;
            } else {
                grid.formula(cell, Some(&value), &formula::shown(formula))?;
            }
        }
        grid.finish()?;
        extras.lines.iter().try_for_each(|line| content.push_line(line))?;
    }
    Ok(content)
}

fn used_cells<T: calamine::CellType>(range: &calamine::Range<T>) -> impl Iterator<Item = (Address, &T)> {
    let (top, left) = range.start().unwrap_or_default();
    let cells = range.used_cells();
    cells.map(move |(row, column, value)| {
        (Address { row: top + row as u32, column: left + column as u32 }, value)
    })
}

fn shown_value<'a>(value: &'a Data, style: usize, numbers: &Numbers) -> Cow<'a, str> {
    match value {
        Data::String(text) => text.into(),
        Data::Int(number) => numbers.show(*number as f64, style).into(),
        Data::Float(number) => numbers.show(*number, style).into(),
        Data::DateTime(date) => numbers.show(date.as_f64(), style).into(),
        Data::Bool(true) => "TRUE".into(),
        Data::Bool(false) => "FALSE".into(),
        other => other.to_string().into(),
    }
}

fn convert(error: XlsError) -> Error {
    match error {
        XlsError::Password => Error::Encrypted,
        XlsError::CellLimitExceeded { .. } => Error::TooLarge(Limit::Memory),
        other => Error::corrupt(other),
    }
}

fn read_globals(stream: &[u8]) -> Result<Globals> {
    let mut globals = Globals::default();
    for (kind, data) in records(stream) {
        let first = word(data, 0).unwrap_or(0);
        match kind {
            BOF => globals.is_unicode = first == 0x0600,
            FILE_PASS => return Err(Error::Encrypted),
            DATE_1904 if first == 1 => globals.numbers.count_from_1904(),
            FORMAT => {
                let code = string(data.get(2..).unwrap_or_default(), globals.is_unicode);
                globals.numbers.add_format(first.into(), &code.unwrap_or_default());
            }
            XF => globals.numbers.add_style(word(data, 2).unwrap_or(0).into()),
            BOUND_SHEET => {
                let start = data.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
                globals.sheet_starts.push(start as usize);
            }
            EOF => return Ok(globals),
            _ => {}
        }
    }
    Err(Error::corrupt("it ends too early"))
}

fn read_extras(stream: &[u8], is_unicode: bool) -> Extras {
    let mut extras = Extras::default();
    // The texts of drawing objects, by their ids. Those that no comment claims are text boxes.
    let mut texts = BTreeMap::new();
    let mut object = 0;
    // A chart's records lie inside the sheet's, between a start and an end of their own.
    let mut depth = 0;
    let mut records = records(stream);
    while let Some((kind, data)) = records.next() {
        let [row, column, style] = [0, 2, 4].map(|at| word(data, at).unwrap_or(0));
        let cell = Address { row: row.into(), column: column.into() };
        match kind {
            BOF => depth += 1,
            EOF if depth <= 1 => break,
            EOF => depth -= 1,
            _ if depth > 1 => {}
            NUMBER | RK | FORMULA => _ = extras.styles.insert(cell, style),
            MUL_RK => {
                let numbers = data.get(4..).unwrap_or_default().as_chunks::<6>().0;
                for (column, number) in (cell.column..).zip(numbers) {
                    extras
                        .styles
                        .insert(Address { column, ..cell }, u16::from_le_bytes([number[0], number[1]]));
                }
            }
            HEADER | FOOTER => {
                let label = if kind == HEADER { "header" } else { "footer" };
                extras.lines.extend(string(data, is_unicode).and_then(|text| margin_line(label, &text)));
            }
            OBJ => object = word(data, 6).unwrap_or(0),
            TXO => _ = texts.insert(object, continued_text(word(data, 10).unwrap_or(0), &mut records)),
            NOTE if is_unicode => {
                let text = word(data, 6).and_then(|object| texts.remove(&object)).unwrap_or_default();
                let author = data.get(8..).and_then(|rest| string(rest, true)).unwrap_or_default();
                extras.lines.push(comment_line(cell, &author, &text));
            }
            _ => {}
        }
    }
    let boxes = texts.into_values().filter(|text| !text.trim().is_empty());
    extras.lines.extend(boxes.map(|text| format!("[text box] {text}")));
    extras
}

/// Each record's type and data.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let kind = word(stream, 0)?;
        let data;
        (data, stream) = stream.get(4..)?.split_at_checked(word(stream, 2)?.into())?;
        Some((kind, data))
    })
}

fn word(data: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*data.get(at..)?.first_chunk()?))
}

/// A string that begins with its length.
fn string(data: &[u8], is_unicode: bool) -> Option<String> {
    if is_unicode {
        return characters(data.get(2..)?, word(data, 0)?.into());
    }
    let (length, rest) = data.split_first()?;
    Some(WINDOWS_1252.decode_without_bom_handling(rest.get(..usize::from(*length))?).0.into_owned())
}

/// At most `count` characters, after a byte that says whether each takes one byte or two.
fn characters(data: &[u8], count: usize) -> Option<String> {
    let (flags, rest) = data.split_first()?;
    Some(if flags & 1 == 0 {
        rest.iter().take(count).copied().map(char::from).collect()
    } else {
        UTF_16LE.decode_without_bom_handling(&rest[..rest.len().min(count * 2)]).0.into_owned()
    })
}

/// The text of a drawing object, which fills the records that follow its own.
fn continued_text<'a>(length: u16, records: &mut impl Iterator<Item = (u16, &'a [u8])>) -> String {
    let mut text = String::new();
    let mut missing = usize::from(length);
    while missing > 0
        && let Some((CONTINUE, data)) = records.next()
    {
        let piece = characters(data, missing).unwrap_or_default();
        missing = missing.saturating_sub(piece.encode_utf16().count());
        text.push_str(&piece);
    }
    text
}
