//! Jupyter notebooks, parsed so that every value keeps its place in the text. A change then touches only its cell.

mod change;
mod outputs;

use std::collections::BTreeMap;
use std::ops::Range;

pub use outputs::Output;
use serde::Deserialize;
use serde_json::value::RawValue;

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// A notebook in nbformat 3 or 4.
#[derive(Debug)]
pub struct Notebook<'a> {
    text: &'a str,
    /// The major version of its format.
    pub major: u32,
    minor: u32,
    /// The language of its code, if it says.
    pub language: Option<String>,
    /// The cells, in order.
    pub cells: Vec<Cell<'a>>,
    /// The array of cells, in nbformat 4.
    list: Range<usize>,
}

/// A cell. Its ranges are of the notebook's text.
#[derive(Debug)]
pub struct Cell<'a> {
    /// Its own id, or `cell-N` by its index if it has none, or one that another cell has too.
    pub id: String,
    /// Whether that is its own.
    pub has_own_id: bool,
    /// `code`, `markdown` or `raw`; in nbformat 3, also `heading`.
    pub kind: String,
    /// Its source, as one string.
    pub source: String,
    /// All of it.
    pub span: Range<usize>,
    /// The JSON of its source.
    pub source_span: Range<usize>,
    members: Members<'a>,
}

/// nbformat stores a text as a string, or as a list of its lines.
#[derive(Deserialize)]
#[serde(untagged)]
enum Multiline {
    Whole(String),
    Lines(Vec<String>),
}

/// Whether a file is worth parsing to find out. A large one is only if its name says so too.
pub fn may_be_notebook(head: &[u8], extension: &str, is_small: bool) -> bool {
    let first_key = || {
        let head = head.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(head);
        head.trim_ascii_start()
            .strip_prefix(b"{")?
            .trim_ascii_start()
            .strip_prefix(b"\"")?
            .split(|&byte| byte == b'"')
            .next()
    };
    extension.eq_ignore_ascii_case("ipynb")
        || is_small && matches!(first_key(), Some(b"cells" | b"metadata" | b"nbformat"))
}

impl<'a> Notebook<'a> {
    /// `None` for anything else, a notebook with a merge conflict included.
    pub fn parse(text: &'a str) -> Option<Self> {
        let top: Members<'a> = serde_json::from_str(text).ok()?;
        let major = get(&top, "nbformat")?;
        let (raw_cells, list): (Vec<&RawValue>, _) = match major {
            4 => (get(&top, "cells")?, span_of(text, top.get("cells")?)),
            3 => {
                let sheets: Vec<Members<'a>> = get(&top, "worksheets")?;
                (
                    sheets
                        .iter()
                        .map(|sheet| get::<Vec<_>>(sheet, "cells"))
                        .collect::<Option<Vec<_>>>()?
                        .concat(),
                    0..0,
                )
            }
            _ => return None,
        };
        let mut cells =
            raw_cells.into_iter().map(|raw| Cell::parse(text, raw)).collect::<Option<Vec<_>>>()?;
        let mut uses = BTreeMap::<String, usize>::new();
        cells.iter().for_each(|cell| *uses.entry(cell.id.clone()).or_default() += 1);
        for (index, cell) in
            cells.iter_mut().enumerate().filter(|(_, cell)| cell.id.is_empty() || uses[&cell.id] > 1)
        {
            (cell.id, cell.has_own_id) = (format!("cell-{index}"), false);
        }
        let metadata: Members<'_> = get(&top, "metadata").unwrap_or_default();
        let named = |section, key| get(&get::<Members<'_>>(&metadata, section)?, key);
        let language = named("language_info", "name").or_else(|| named("kernelspec", "language"));
        Some(Self {
            text,
            major,
            minor: get(&top, "nbformat_minor").unwrap_or_default(),
            language,
            cells,
            list,
        })
    }

    /// Whether its cells have ids. An earlier format forbids them.
    pub fn has_ids(&self) -> bool {
        (self.major, self.minor) >= (4, 5)
    }

    /// The part of the text that goes with a cell: itself, and what lies between it and the next.
    /// The notebook's own metadata goes with the first cell and the last.
    pub fn share_of(&self, index: usize) -> Range<usize> {
        let start = if index == 0 { 0 } else { self.cells[index].span.start };
        start..self.cells.get(index + 1).map_or(self.text.len(), |next| next.span.start)
    }
}

impl<'a> Cell<'a> {
    fn parse(text: &str, raw: &'a RawValue) -> Option<Self> {
        let members: Members<'a> = serde_json::from_str(raw.get()).ok()?;
        let source = *members.get("source").or_else(|| members.get("input"))?;
        Some(Self {
            id: get(&members, "id").unwrap_or_default(),
            has_own_id: true,
            kind: get(&members, "cell_type")?,
            source: multiline(source)?,
            span: span_of(text, raw),
            source_span: span_of(text, source),
            members,
        })
    }
}

fn get<'a, T: Deserialize<'a>>(members: &Members<'a>, key: &str) -> Option<T> {
    serde_json::from_str(members.get(key)?.get()).ok()
}

fn multiline(raw: &RawValue) -> Option<String> {
    serde_json::from_str(raw.get()).ok().map(|text| match text {
        Multiline::Whole(text) => text,
        Multiline::Lines(lines) => lines.concat(),
    })
}

/// A raw value is a slice of the text that it was parsed from.
fn span_of(text: &str, raw: &RawValue) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + raw.get().len()
}
