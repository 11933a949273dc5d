//! `directory_tree`. It goes level by level, so that a tree too large for the reply loses depth, not breadth.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use surefile_text::Budget;
use surefile_text::names::printable;

use super::directories::{entries_at, excluded};
use super::plain_writer;
use crate::access::search::NamePattern;
use crate::base::content::Content;
use crate::base::refusal::Refusal;
use crate::reply::Reading;
use crate::tools::Reader;

/// Each directory level nests JSON twice, and parsers stop at a depth of 128.
const DEEPEST: usize = 60;

/// The tree so far. The first node is the directory that was asked for.
struct Tree {
    nodes: Vec<Node>,
    excluded: Vec<NamePattern>,
    room: Budget,
    unlisted: VecDeque<usize>,
}

#[derive(Default)]
struct Node {
    within: PathBuf,
    is_dir: bool,
    children: Vec<usize>,
    is_complete: bool,
}

pub(crate) fn directory_tree(
    reader: &Reader<'_>,
    path: &Path,
    patterns: &[String],
) -> Result<Reading, Refusal> {
    let excluded =
        excluded(
            patterns,
            |pattern| if pattern.contains('*') { pattern.into() } else { format!("**/{pattern}") },
        )?;
    let (dir, entries) = entries_at(reader, path)?;
    let rest = json!({"name": "…", "type": "truncated", "next": "list_directory"});
    let room = reader.access.settings.budget().less(&printed(&rest, 0)).less("[\n]\n");
    let mut tree = Tree { nodes: vec![Node::default()], excluded, room, unlisted: VecDeque::new() };
    let mut has_room = tree.list(0, entries);
    while let Some(index) = tree.unlisted.pop_front().filter(|_| has_room) {
        reader.access.cancel.check()?;
        let inner = reader.access.roots.locate(&path.join(&tree.nodes[index].within));
        let entries = inner
            .ok()
            .filter(|inner| !inner.asks_to_read)
            .and_then(|inner| reader.access.roots.entries_of(&inner).ok());
        has_room = entries.is_none_or(|entries| tree.list(index, entries));
    }
    let top = tree.children(0).chain((!tree.nodes[0].is_complete).then_some(rest));
    let mut writer = plain_writer(reader);
    writer.push(&format!("{:#}\n", Value::from_iter(top)));
    Ok(writer.into_reading(dir.path(), Content::Other))
}

impl Tree {
    /// Says whether all of the entries fitted.
    fn list(&mut self, parent: usize, entries: Vec<(OsString, bool)>) -> bool {
        let depth = self.nodes[parent].within.iter().count();
        for (name, is_dir) in entries {
            let within = self.nodes[parent].within.join(name);
            if self.excluded.iter().any(|pattern| pattern.matches(&within)) {
                continue;
            }
            // Reserve room for a directory's longest form: marked as truncated, with its closing bracket on its own
            // line.
            let mut cost = printed(&described(&within, is_dir.then(|| json!([])), false), depth);
            cost.extend(is_dir.then(|| printed(&Value::Null, depth + 1)));
            if depth >= DEEPEST || !self.room.take(&cost) {
                return false;
            }
            let index = self.nodes.len();
            self.unlisted.extend(is_dir.then_some(index));
            self.nodes[parent].children.push(index);
            self.nodes.push(Node { within, is_dir, ..Node::default() });
        }
        self.nodes[parent].is_complete = true;
        true
    }

    fn children(&self, parent: usize) -> impl Iterator<Item = Value> {
        self.nodes[parent].children.iter().map(|&index| self.value_of(index))
    }

    fn value_of(&self, index: usize) -> Value {
        let node = &self.nodes[index];
        described(&node.within, node.is_dir.then(|| self.children(index).collect()), node.is_complete)
    }
}

fn described(path: &Path, children: Option<Value>, is_complete: bool) -> Value {
    let name = printable(path.file_name().unwrap_or_default());
    match children {
        None => json!({"name": name, "type": "file"}),
        Some(children) if is_complete => json!({"name": name, "type": "directory", "children": children}),
        Some(children) => json!({"name": name, "type": "directory", "children": children, "truncated": true}),
    }
}

/// An entry as it stands in the reply, this many directories down.
fn printed(value: &Value, depth: usize) -> String {
    let margin = " ".repeat(2 + 4 * depth);
    format!("{value:#},").lines().flat_map(|line| [&margin, line, "\n"]).collect()
}
