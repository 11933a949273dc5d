//! Jupyter notebooks, parsed so that every value keeps its place in the text. A change then touches only its cell.

mod change;
mod json;
mod outputs;

use std::collections::BTreeMap;
use std::ops::Range;

pub use outputs::Output;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::json::{Members, span_of};

/// A notebook in nbformat 3 or 4.
#[derive(Debug)]
pub struct Notebook<'a> {
    text: &'a str,
    /// The major version of its format.
    pub major: u32,
    minor: u32,
    /// The language of its code, if it says.
    pub language: Option<String>,
    /// The JSON of its own metadata, if it has any.
    pub metadata: Option<&'a str>,
    /// The cells, in order.
    pub cells: Vec<Cell<'a>>,
    /// The array of cells, in nbformat 4.
    list: Range<usize>,
    /// How many cells have each id in the file.
    stored_ids: BTreeMap<String, usize>,
}

/// A cell. Its ranges are offsets into the notebook's text.
#[derive(Debug)]
pub struct Cell<'a> {
    /// Its own id. If it has none that can be used, or shares it with another cell, [`Notebook::id_by_position`].
    pub id: String,
    /// Whether `id` is stored in the file.
    pub has_own_id: bool,
    /// `code`, `markdown` or `raw`; in nbformat 3, also `heading`.
    pub kind: String,
    /// Its source, as one string.
    pub source: String,
    /// The range of the whole cell.
    pub span: Range<usize>,
    /// The range of its source's JSON.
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

/// Whether a file is worth parsing as a notebook. A large file is only if it has the extension `ipynb`.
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
    /// Returns `None` if the text is not a valid notebook, for example after a merge conflict.
    pub fn parse(text: &'a str) -> Option<Self> {
        let top = json::members(text)?;
        let major = get(&top, "nbformat")?;
        let (raw_cells, list) = match major {
            4 => (json::items(top.get("cells")?)?, span_of(text, top.get("cells")?)),
            3 => {
                let sheets = json::items(top.get("worksheets")?)?;
                let cells_of = |sheet| json::items(json::members(sheet)?.get("cells")?);
                (sheets.into_iter().map(cells_of).collect::<Option<Vec<_>>>()?.concat(), 0..0)
            }
            _ => return None,
        };
        let cells = raw_cells.into_iter().map(|raw| Cell::parse(text, raw)).collect::<Option<Vec<_>>>()?;
        let mut stored_ids = BTreeMap::<String, usize>::new();
        cells.iter().for_each(|cell| *stored_ids.entry(cell.id.clone()).or_default() += 1);
        let metadata = object(&top, "metadata").unwrap_or_default();
        let named = |section, key| get(&object(&metadata, section)?, key);
        let language = named("language_info", "name").or_else(|| named("kernelspec", "language"));
        let minor = get(&top, "nbformat_minor").unwrap_or_default();

        let mut notebook =
            Self { text, major, minor, language, metadata: metadata_in(&top), cells, list, stored_ids };
        for index in 0..notebook.cells.len() {
            let id = &notebook.cells[index].id;
            if !is_usable_id(id) || notebook.stored_ids[id] > 1 {
                notebook.cells[index].id = notebook.id_by_position(index);
                notebook.cells[index].has_own_id = false;
            }
        }
        Some(notebook)
    }

    /// `cell-N`, for a cell without an id of its own. If another cell has that as its own, underscores follow.
    pub fn id_by_position(&self, index: usize) -> String {
        let mut id = format!("cell-{index}");
        while self.stored_ids.get(&id) == Some(&1) {
            id.push('_');
        }
        id
    }

    /// Whether any cell in the file has this id, including a duplicate id that [`Cell::id`] does not use.
    pub fn stores_id(&self, id: &str) -> bool {
        self.stored_ids.contains_key(id)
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
    /// The JSON of its metadata, such as its tags, if it has any.
    pub fn metadata(&self) -> Option<&'a str> {
        metadata_in(&self.members)
    }

    fn parse(text: &str, raw: &'a str) -> Option<Self> {
        let members = json::members(raw)?;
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

/// nbformat is stricter, but this is enough for an id to be shown in a heading and sent back.
fn is_usable_id(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && id.chars().all(|character| character.is_alphanumeric() || "-_.:#/+=".contains(character))
}

fn get<T: DeserializeOwned>(members: &Members<'_>, key: &str) -> Option<T> {
    json::value(members.get(key)?)
}

fn object<'a>(members: &Members<'a>, key: &str) -> Option<Members<'a>> {
    json::members(members.get(key)?)
}

fn metadata_in<'a>(members: &Members<'a>) -> Option<&'a str> {
    members.get("metadata").copied().filter(|json| json.contains('"'))
}

fn multiline(raw: &str) -> Option<String> {
    json::value(raw).map(|text| match text {
        Multiline::Whole(text) => text,
        Multiline::Lines(lines) => lines.concat(),
    })
}
