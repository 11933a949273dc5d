//! Changes to one cell, written in the layout that the file already has.

use std::ops::Range;

use super::{Cell, Notebook, span_of};

/// How a notebook's JSON is laid out.
struct Layout {
    /// What stands before a cell: a line break and its indentation, or on a single line, a space or nothing.
    before_cell: String,
    /// One more level of indentation; empty on a single line.
    step: String,
    colon: &'static str,
    is_ascii: bool,
    /// Whether a source is one string rather than a list of lines.
    source_is_whole: bool,
}

impl Notebook<'_> {
    /// The replacements, in order, that give a cell a new source and perhaps kind, and clear its outputs.
    pub fn replace(&self, index: usize, source: &str, kind: &str) -> Vec<(Range<usize>, String)> {
        let cell = &self.cells[index];
        let layout = self.layout(Some(cell));
        if kind != cell.kind {
            // The schema allows outputs only in code cells, and attachments only in the others.
            let is_kept = |key: &str| {
                !["cell_type", "source", "outputs", "execution_count"].contains(&key)
                    && (key != "attachments" || kind != "code")
            };
            let kept = cell
                .members
                .iter()
                .filter(|(key, _)| is_kept(key))
                .map(|(key, raw)| (key.as_str(), (*raw).to_owned()));
            return vec![(cell.span.clone(), layout.cell(kind, source, kept.collect()))];
        }
        let cleared = [("execution_count", "null"), ("outputs", "[]")].into_iter();
        let cleared = cleared
            .filter_map(|(key, value)| Some((span_of(self.text, cell.members.get(key)?), value.to_owned())));
        let mut replacements: Vec<_> =
            cleared.chain([(cell.source_span.clone(), layout.source(source))]).collect();
        replacements.sort_by_key(|(range, _)| range.start);
        replacements
    }

    /// The replacement that makes a new cell the one with this index. `id` is left out if the format has none.
    pub fn insert(&self, index: usize, source: &str, kind: &str, id: &str) -> (Range<usize>, String) {
        let layout = self.layout(self.cells.get(index.saturating_sub(1)));
        let mut members = vec![("metadata", "{}".to_owned())];
        members.extend(self.has_ids().then(|| ("id", layout.string(id))));
        let (cell, before) = (layout.cell(kind, source, members), &layout.before_cell);
        match (index.checked_sub(1).map(|above| self.cells[above].span.end), self.cells.first()) {
            (Some(end), _) => (end..end, format!(",{before}{cell}")),
            (None, Some(first)) => (first.span.start..first.span.start, format!("{cell},{before}")),
            (None, None) if layout.step.is_empty() => (self.list.clone(), format!("[{cell}]")),
            (None, None) => (self.list.clone(), format!("[{before}{cell}\n{}]", layout.step)),
        }
    }

    /// The replacement that removes a cell, and the comma that goes with it.
    pub fn delete(&self, index: usize) -> (Range<usize>, String) {
        let span = &self.cells[index].span;
        match (index.checked_sub(1), self.cells.get(index + 1)) {
            (_, Some(below)) => (span.start..below.span.start, String::new()),
            (Some(above), None) => (self.cells[above].span.end..span.end, String::new()),
            (None, None) => (self.list.clone(), "[]".into()),
        }
    }

    /// The layout of the cell `model`, or without one, the layout of the start of the file.
    fn layout(&self, model: Option<&Cell<'_>>) -> Layout {
        let space_after = |at: usize| &self.text[at..self.text.len() - self.text[at..].trim_start().len()];
        let indent = |space: &str| space.rsplit_once('\n').map(|(_, indent)| indent.to_owned());
        let is_spaced = self.text[..self.list.start].ends_with(' ');
        let (outer, inner) = match model {
            Some(cell) => (
                indent(&self.text[self.text[..cell.span.start].trim_end().len()..cell.span.start]),
                indent(space_after(cell.span.start + 1)),
            ),
            None => {
                let top = indent(space_after(self.text.find('{').map_or(0, |at| at + 1)));
                (top.as_ref().map(|step| step.repeat(2)), top.map(|step| step.repeat(3)))
            }
        };
        let step = outer
            .as_ref()
            .zip(inner.as_ref())
            .and_then(|(outer, inner)| inner.strip_prefix(outer.as_str()))
            .unwrap_or_default();
        // Jupyter itself escapes only control characters.
        let escapes_letters = || {
            self.text
                .split("\\u")
                .skip(1)
                .any(|digits| !digits.starts_with("00") || digits[2..].starts_with(|digit| digit > '7'))
        };
        Layout {
            before_cell: outer
                .as_ref()
                .map_or_else(|| if is_spaced { " " } else { "" }.into(), |outer| format!("\n{outer}")),
            step: step.into(),
            colon: if is_spaced { ": " } else { ":" },
            is_ascii: self.text.is_ascii() && escapes_letters(),
            source_is_whole: model.is_some_and(|cell| self.text[cell.source_span.clone()].starts_with('"')),
        }
    }
}

impl Layout {
    /// A cell's JSON, with its keys sorted as Jupyter writes them.
    fn cell(&self, kind: &str, source: &str, mut members: Vec<(&str, String)>) -> String {
        members.extend([("cell_type", self.string(kind)), ("source", self.source(source))]);
        if kind == "code" {
            members.extend([("execution_count", "null".to_owned()), ("outputs", "[]".to_owned())]);
        }
        members.sort();
        let members =
            members.into_iter().map(|(key, value)| format!("{}{}{value}", self.string(key), self.colon));
        format!("{{{}}}", self.list(members.collect(), 0))
    }

    fn source(&self, source: &str) -> String {
        if self.source_is_whole {
            return self.string(source);
        }
        format!("[{}]", self.list(source.split_inclusive('\n').map(|line| self.string(line)).collect(), 1))
    }

    /// The content of a JSON array or object that is nested `depth` levels inside a cell.
    fn list(&self, items: Vec<String>, depth: usize) -> String {
        if items.is_empty() || self.step.is_empty() {
            return items.join(if self.colon == ":" { "," } else { ", " });
        }
        let outer = format!("{}{}", self.before_cell, self.step.repeat(depth));
        let inner = format!("{outer}{}", self.step);
        format!("{inner}{}{outer}", items.join(&format!(",{inner}")))
    }

    fn string(&self, text: &str) -> String {
        let json = serde_json::Value::from(text).to_string();
        if !self.is_ascii {
            return json;
        }
        let written = |unit: u16| {
            if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") }
        };
        json.encode_utf16().map(written).collect()
    }
}
