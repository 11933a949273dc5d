//! Finds the formulas whose results a change makes out of date.
//!
//! Where a formula's text does not tell which cells it reads, it counts as depending on all of them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Place;
use super::tables::Tables;
use crate::sheet::address::{Address, Area, COLUMNS, ROWS};
use crate::sheet::formula::{Token, sheet_name, tokens};
use crate::sheet::xlsx::workbook::Workbook;

/// Functions that work out which cells to read. `TABLE` stands for a what-if data table.
const INDIRECT: [&str; 3] = ["INDIRECT", "OFFSET", "TABLE"];

/// Functions that stretch their last range to the shape of their first.
const STRETCHING: [&str; 2] = ["SUMIF", "AVERAGEIF"];

/// A formula that takes more tokens than this to follow through its names counts as depending on all cells.
const MAX_TOKENS: usize = 10_000;

/// Once the index has this many entries, further formulas count as depending on all cells.
const MAX_ENTRIES: usize = 1 << 23;

/// An index from cells to the formulas that read them.
///
/// Each range is cut into blocks whose sides are aligned powers of two. A cell lies in one block of each shape, so
/// finding its readers takes a few look-ups, however many ranges there are and however large they are.
pub(super) struct Dependents<'a> {
    tables: &'a Tables,
    /// Each sheet's index, by its name in lower case.
    sheets: HashMap<String, usize>,
    /// The formula of each defined name, by the name in lower case and the sheet that it belongs to.
    names: HashMap<(String, Option<usize>), &'a str>,
    /// The index in `readers` of each range that some formula reads.
    ranges: HashMap<(usize, Area), usize>,
    readers: Vec<Vec<Place>>,
    /// The ranges that cover each block.
    blocks: HashMap<Block, Vec<usize>>,
    shapes: BTreeSet<Shape>,
    entries: usize,
    reading_everything: Vec<Place>,
}

/// A block's height and width, as powers of two.
type Shape = (u32, u32);

/// A sheet, a shape, and the block's first cell.
type Block = (usize, Shape, Address);

impl<'a> Dependents<'a> {
    pub(super) fn new(workbook: &'a Workbook, tables: &'a Tables) -> Self {
        let sheets = workbook.sheets.iter().enumerate();
        let names = workbook.names.iter();
        Self {
            tables,
            sheets: sheets.map(|(index, sheet)| (sheet.name.to_lowercase(), index)).collect(),
            names: names.map(|name| ((name.name.to_lowercase(), name.sheet), &*name.formula)).collect(),
            ranges: HashMap::new(),
            readers: Vec::new(),
            blocks: HashMap::new(),
            shapes: BTreeSet::new(),
            entries: 0,
            reading_everything: Vec::new(),
        }
    }

    pub(super) fn add_formula(&mut self, place: Place, formula: &str) {
        match self.inputs(place, formula) {
            Some(inputs) => inputs.into_iter().for_each(|input| self.add_input(place, input)),
            None => self.reading_everything.push(place),
        }
    }

    /// Adds a cell that the array formula in `source` fills.
    pub(super) fn add_array_cell(&mut self, place: Place, source: Address) {
        self.add_input(place, (place.0, source.into()));
    }

    /// The cells whose results depend on the changed cells, directly or through other formulas.
    pub(super) fn of(mut self, changed: impl Iterator<Item = Place>) -> BTreeSet<Place> {
        let mut pending: Vec<_> = changed.collect();
        pending.extend(&self.reading_everything);
        let mut outdated: BTreeSet<_> = self.reading_everything.into_iter().collect();
        while let Some((sheet, cell)) = pending.pop() {
            for &(height, width) in &self.shapes {
                let first =
                    Address { row: cell.row >> height << height, column: cell.column >> width << width };
                for range in self.blocks.remove(&(sheet, (height, width), first)).unwrap_or_default() {
                    let readers = std::mem::take(&mut self.readers[range]);
                    pending.extend(readers.into_iter().filter(|reader| outdated.insert(*reader)));
                }
            }
        }
        outdated
    }

    fn add_input(&mut self, reader: Place, (sheet, area): (usize, Area)) {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            if self.reading_everything.last() != Some(&reader) {
                self.reading_everything.push(reader);
            }
            return;
        }
        let range = *self.ranges.entry((sheet, area)).or_insert(self.readers.len());
        if range == self.readers.len() {
            self.readers.push(Vec::new());
            for (row, height) in aligned_pieces(area.first.row, area.last.row) {
                for (column, width) in aligned_pieces(area.first.column, area.last.column) {
                    self.shapes.insert((height, width));
                    self.blocks
                        .entry((sheet, (height, width), Address { row, column }))
                        .or_default()
                        .push(range);
                    self.entries += 1;
                }
            }
        }
        self.readers[range].push(reader);
    }

    /// The ranges that a formula reads, or `None` if its text does not tell.
    fn inputs(&self, (home, cell): Place, formula: &str) -> Option<Vec<(usize, Area)>> {
        let mut inputs = Vec::new();
        let mut stretches = false;
        let mut followed = HashSet::new();
        let mut pending = vec![(formula, false)];
        let mut tokens_left = MAX_TOKENS;
        while let Some((formula, is_name)) = pending.pop() {
            let mut previous = (Token::Space, "");
            for (token, text) in tokens(formula) {
                tokens_left = tokens_left.checked_sub(1)?;
                let sheets =
                    if previous.0 == Token::Sheet { self.sheets_in(previous.1) } else { home..home + 1 };
                let is_any = |names: &[&str]| names.iter().any(|name| text.eq_ignore_ascii_case(name));
                match token {
                    // In a defined name, a relative reference moves with the cell that uses the name.
                    Token::Cells(reference) if is_name && !reference.is_fixed() => return None,
                    Token::Cells(reference) => inputs.extend(sheets.map(|sheet| (sheet, reference.area()))),
                    Token::Symbol(':') | Token::Unclosed => return None,
                    Token::Function if is_any(&INDIRECT) => return None,
                    Token::Function if is_any(&STRETCHING) => stretches = true,
                    Token::Function | Token::Name => {
                        let name = text.to_lowercase();
                        let local = self.names.get(&(name.clone(), Some(sheets.start)));
                        if let Some(definition) = local.or_else(|| self.names.get(&(name, None))) {
                            if followed.insert(*definition) {
                                pending.push((definition, true));
                            }
                        } else if token == Token::Name {
                            inputs.extend(self.tables.named(text).map(|table| (table.sheet, table.area)));
                        }
                    }
                    Token::Brackets if previous.0 == Token::Name => {
                        // Its name has just added the whole table, and the brackets narrow that down.
                        if let (Some(table), Some(input)) = (self.tables.named(previous.1), inputs.last_mut())
                            && *input == (table.sheet, table.area)
                        {
                            input.1 = table.part_in(text, cell.row);
                        }
                    }
                    // `[1]` is another workbook. Anything else is a column of a table that is not named.
                    Token::Brackets if !text[1..].starts_with(|first: char| first.is_ascii_digit()) => {
                        return None;
                    }
                    _ => {}
                }
                previous = (token, text);
            }
        }
        if stretches {
            stretch(&mut inputs);
        }
        Some(inputs)
    }

    /// The sheets that a prefix such as `Costs!` or `Jan:Dec!` names.
    fn sheets_in(&self, prefix: &str) -> std::ops::Range<usize> {
        let name = sheet_name(prefix).to_lowercase();
        let (first, last) = name.split_once(':').unwrap_or((&name, &name));
        match (self.sheets.get(first), self.sheets.get(last)) {
            (Some(&first), Some(&last)) => first.min(last)..first.max(last) + 1,
            _ => 0..0,
        }
    }
}

/// Makes each range as high as the highest, and as wide as the widest.
fn stretch(inputs: &mut [(usize, Area)]) {
    let height = inputs.iter().map(|(_, area)| area.last.row - area.first.row).max().unwrap_or(0);
    let width = inputs.iter().map(|(_, area)| area.last.column - area.first.column).max().unwrap_or(0);
    for (_, area) in inputs {
        area.last.row = (area.first.row + height).min(ROWS - 1);
        area.last.column = (area.first.column + width).min(COLUMNS - 1);
    }
}

/// Cuts `first..=last` into pieces whose lengths are powers of two, and which begin at a multiple of their length.
/// Gives each piece's start and that power.
fn aligned_pieces(mut first: u32, last: u32) -> impl Iterator<Item = (u32, u32)> {
    std::iter::from_fn(move || {
        let power = first.trailing_zeros().min((last.checked_sub(first)? + 1).ilog2());
        let start = first;
        first += 1 << power;
        Some((start, power))
    })
}
