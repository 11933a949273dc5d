//! The keys of JSON, TOML and YAML files.
//!
//! An outline lists the top-level keys, and the deeper keys and list items whose values take several lines. Listing
//! every key would make it as long as the file. A list item's name is its index, from 0.

use super::{Item, Kind, MAX_DEPTH, one_line};
use crate::Language;
use crate::lexer;
use crate::lines::{code_lines, indentation_before, line_end};

/// A list item is shown by at most this much of its start.
const ITEM_PREVIEW_BYTES: usize = 80;

pub(super) fn json_items(text: &str) -> Vec<Item> {
    /// An object or array that is open.
    #[derive(Default)]
    struct Container<'a> {
        is_array: bool,
        commas: usize,
        /// The key of the current member, or in an array an empty string, and the member's offset.
        member: Option<(&'a str, usize)>,
    }

    let code = lexer::mask(Language::Json, text).code;
    let count = |brackets: [char; 2]| code.matches(brackets).count();
    let is_balanced = count(['{', '[']) == count(['}', ']']);
    let mut items = Vec::new();
    let mut finish_member = |open: &mut Vec<Container<'_>>, end: usize| {
        let depth = open.len();
        let Some(container) = open.last_mut() else { return };
        let Some((key, start)) = container.member.take() else { return };
        if depth > MAX_DEPTH {
            return;
        }
        let end = code[..end].trim_end().len();
        if container.is_array {
            if text[start..end].contains('\n') {
                let content = text[start + 1..end].trim_start();
                items.push(data_item(
                    container.commas.to_string(),
                    &format!("- {}", preview(content)),
                    start,
                    end,
                ));
            }
        } else if depth == 1 || text[start..end].contains('\n') {
            items.push(data_item(key.trim_matches('"').into(), key, start, end));
        }
    };

    let mut open: Vec<Container<'_>> = Vec::new();
    let mut at = 0;
    while let Some(&byte) = code.as_bytes().get(at) {
        let mut next = at + 1;
        match byte {
            b'"' => {
                next = code.len() - code[at..].trim_start_matches('"').len();
                if code[next..].trim_start().starts_with(':') {
                    // If a bracket is missing, the indentation tells which object the key belongs to.
                    let width = |at| indentation_before(text, at).map(str::len);
                    while !is_balanced
                        && let [.., outer, _] = open.as_slice()
                        && let Some((outer_width, own_width)) =
                            outer.member.and_then(|(_, start)| width(start)).zip(width(at))
                        && own_width <= outer_width
                    {
                        finish_member(&mut open, at);
                        open.pop();
                    }
                    finish_member(&mut open, at);
                    if let Some(object) = open.last_mut() {
                        object.member = Some((&text[at..next], at));
                    }
                }
            }
            b'{' | b'[' => {
                if let Some(array) = open.last_mut().filter(|outer| outer.is_array) {
                    array.member = Some(("", at));
                }
                open.push(Container { is_array: byte == b'[', ..Container::default() });
            }
            b',' => {
                finish_member(&mut open, at);
                if let Some(container) = open.last_mut() {
                    container.commas += 1;
                }
            }
            b'}' | b']' => {
                finish_member(&mut open, at);
                open.pop();
            }
            _ => {}
        }
        at = next;
    }
    while !open.is_empty() {
        finish_member(&mut open, code.len());
        open.pop();
    }
    items
}

pub(super) fn toml_items(text: &str) -> Vec<Item> {
    let code = lexer::mask(Language::Toml, text).code;
    let mut tables: Vec<Item> = Vec::new();
    let mut keys: Vec<Item> = Vec::new();
    let mut is_in_value = false;
    for (start, _, line) in code_lines(&code) {
        let end = start + line.len();
        let name = |written: &str| written.trim_matches(['[', ']', ' ']).replace(['"', '\''], "");
        if !is_in_value && line.starts_with('[') {
            tables.push(data_item(name(&text[start..end]), &text[start..end], start, end));
        } else if !is_in_value
            && !line.starts_with('{')
            && let Some(len) = line.find('=')
        {
            let key = &text[start..start + len];
            keys.push(data_item(name(key), key, start, end));
        } else if let Some(key) = keys.last_mut() {
            key.range.end = end;
        }
        if let Some(table) = tables.last_mut() {
            table.range.end = end;
        }
        is_in_value = line.ends_with([',', '[', '{']);
    }
    let first_table = tables.first().map_or(text.len(), |table| table.header);
    keys.retain(|key| key.header < first_table || text[key.range.clone()].contains('\n'));
    tables.extend(keys);
    tables
}

pub(super) fn yaml_items(text: &str) -> Vec<Item> {
    let mut scanner = YamlScanner { items: Vec::new(), open: Vec::new(), end: 0, top_level_items: 0 };
    // Lines that are indented beyond this column continue a value, whatever they look like.
    let mut value_column = None;
    for (mut start, mut column, mut line) in code_lines(text) {
        let end = start + line.len();
        if value_column.is_some_and(|value_column| column > value_column) {
            scanner.end = end;
            continue;
        }
        if line.starts_with('#') || line.starts_with("{{") || line.starts_with("{%") {
            continue;
        }
        value_column = None;
        if column == 0 && (line.starts_with("---") || line == "...") {
            scanner.close_from(0);
            scanner.top_level_items = 0;
            continue;
        }
        while line == "-" || line.starts_with("- ") {
            // A list may have the same indentation as its key, so an item ranks between two columns.
            scanner.close_from(2 * column + 1);
            let counter =
                scanner.open.last_mut().map_or(&mut scanner.top_level_items, |outer| &mut outer.list_items);
            let index = std::mem::replace(counter, *counter + 1);
            scanner.open(2 * column + 1, data_item(index.to_string(), preview(line), start, end));
            let rest = line[1..].trim_start();
            value_column = (!rest.is_empty()).then_some(column);
            start += line.len() - rest.len();
            column += line.len() - rest.len();
            line = rest;
        }
        if let Some((key, value)) = split_yaml_key(line) {
            scanner.close_from(2 * column);
            scanner.open(
                2 * column,
                data_item(key.trim_matches(['"', '\'']).into(), &format!("{key}:"), start, end),
            );
            let first_word = value.split_whitespace().find(|word| !word.starts_with(['&', '!']));
            let has_value = first_word.is_some_and(|word| !word.starts_with('#'));
            value_column = has_value.then_some(column);
        }
        scanner.end = end;
    }
    scanner.close_from(0);
    scanner.items
}

struct YamlScanner {
    items: Vec<Item>,
    open: Vec<YamlNode>,
    /// The end of the last line that had content.
    end: usize,
    top_level_items: usize,
}

/// A key or list item whose value has not ended yet.
struct YamlNode {
    /// Twice its column, plus one for a list item.
    rank: usize,
    list_items: usize,
    item: Item,
}

impl YamlScanner {
    fn open(&mut self, rank: usize, item: Item) {
        self.open.push(YamlNode { rank, list_items: 0, item });
    }

    /// Ends the nodes that have this rank or a higher one.
    fn close_from(&mut self, rank: usize) {
        while let Some(YamlNode { mut item, rank, .. }) = self.open.pop_if(|node| node.rank >= rank) {
            let is_top_level_key = self.open.is_empty() && rank % 2 == 0;
            if is_top_level_key || self.end > item.range.end {
                item.range.end = item.range.end.max(self.end);
                self.items.push(item);
            }
        }
    }
}

/// Splits `key: value` at its colon.
fn split_yaml_key(line: &str) -> Option<(&str, &str)> {
    let after_quotes = match line.chars().next()? {
        quote @ ('"' | '\'') => line[1..].find(quote)? + 2,
        '[' | '{' | '#' | '|' | '>' => return None,
        _ => 0,
    };
    let mut colons = line[after_quotes..].match_indices(':').map(|(at, _)| after_quotes + at);
    let colon = colons.find(|&at| line[at + 1..].chars().next().is_none_or(char::is_whitespace))?;
    Some((line[..colon].trim_end(), &line[colon + 1..]))
}

/// The start of a list item's first line.
fn preview(content: &str) -> &str {
    let start = &content[..content.floor_char_boundary(ITEM_PREVIEW_BYTES)];
    start[..line_end(start, 0)].trim_end_matches(',')
}

fn data_item(name: String, signature: &str, start: usize, end: usize) -> Item {
    Item { name, signature: one_line(signature), kind: Kind::Type, range: start..end, header: start }
}
