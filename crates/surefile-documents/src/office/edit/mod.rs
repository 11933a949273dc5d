//! From replacements in a document's text to its new bytes.
//!
//! 1. The replacements are widened to whole lines, and [`lines`] works out which old paragraph or row each new line
//!    stands for. [`markers`] tells a line's label and marker from its text, and [`pairing`] compares the texts.
//! 2. [`paragraphs`] and [`rows`] record the changes in the map, and [`moves`] finds the paragraphs that only moved.
//! 3. [`write`] turns what changed into XML. All other XML keeps its bytes.
//! 4. The result is read again, and must have the intended text.

mod error;
mod lines;
mod markers;
mod moves;
mod pairing;
mod paragraphs;
mod rows;
mod runs;
mod write;

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

pub use error::{EditError, Obstacle};
pub use markers::place_to_append;
use surefile_text::Replacement;
use write::{Revisions, Splices};

use super::map::{LINE_BREAK, Line, Map, Row, Shown};
use super::{Output, Part, load, render};
use crate::package::Package;
use crate::{Error, Kind, xml};

/// Who makes an edit and when, for a tracked change.
#[derive(Clone, Copy, Debug)]
pub struct Reviser<'a> {
    /// The author that Word shows.
    pub name: &'a str,
    /// Such as `2026-03-01T09:30:00Z`.
    pub time: &'a str,
}

/// An edit in progress.
struct Editor<'a> {
    kind: Kind,
    parts: &'a [Part],
    map: Map<'a>,
    /// What happens to each paragraph that is touched, besides the changes to its tokens.
    changes: BTreeMap<usize, Change>,
    /// The removed paragraphs that had text, by their part and their whole line, each with its own text.
    removed: HashMap<(usize, String), Vec<(usize, String)>>,
    splices: Splices,
    revisions: Revisions<'a>,
    /// How many rows each table has left, by its part and its place.
    row_counts: HashMap<(usize, usize), usize>,
    /// The [`checksum`] that the text must have afterwards.
    expected: u64,
    /// The index of the old line that is being changed, for a refusal.
    line: usize,
}

#[derive(Default)]
struct Change {
    /// New properties, in the form of `Properties::shared`.
    style: Option<String>,
    before: Vec<NewParagraph>,
    after: Vec<NewParagraph>,
    is_removed: bool,
    /// Whether its mark is deleted.
    joins_next: bool,
    /// Whether it is removed here and added elsewhere, and its bookmarks go along.
    moves_markers: bool,
}

#[derive(Clone, Default)]
struct NewParagraph {
    /// In the forms of `Properties::shared` and `Properties::mark_format`.
    style: String,
    mark_format: String,
    run_properties: String,
    text: String,
    /// The line that asked for it, with any label and marker.
    line: String,
    /// If it is an old paragraph that moved, its XML, which takes the place of all the above.
    moved: Option<String>,
}

/// A line of the old text, or a paragraph of one of its cells.
#[derive(Clone, Copy)]
struct Old<'m> {
    text: &'m str,
    shown: Option<&'m Shown>,
    row: Option<&'m Row<'m>>,
}

/// Edits a docx or a pptx. The replacements are in the text that [`crate::read`] gives, in order and without overlap.
pub fn edit(
    bytes: &[u8],
    kind: Kind,
    replacements: &[Replacement],
    reviser: Reviser,
) -> Result<Vec<u8>, EditError> {
    if !matches!(kind, Kind::Docx | Kind::Pptx) {
        return Err(Error::Unsupported(kind.name().to_owned()).into());
    }
    if replacements.iter().flat_map(|new| new.text.chars()).any(|new| new == '\r' || !xml::is_allowed(new)) {
        return Err(Obstacle::ControlCharacter.into());
    }
    let mut package = Package::open(bytes)?;
    if package.related("", "origin")?.is_some() {
        return Err(Obstacle::Signed.into());
    }
    let mut parts = load(&mut package, kind)?;
    let output = render(&mut package, kind, &parts, Output::with_map())?;
    let (edited, expected) = edit_parts(output, kind, &parts, replacements, reviser)?;
    if edited.is_empty() {
        return Err(Obstacle::NoEffect.into());
    }
    let changed: Vec<usize> = edited.iter().map(|&(part, _)| part).collect();
    for (part, xml) in edited {
        parts[part].xml = xml;
    }
    match render(&mut package, kind, &parts, Output::with_map()) {
        Ok(output) if checksum_of_lines(&output.map.lines) == expected => {}
        Err(error @ Error::TooLarge(_)) => return Err(error.into()),
        _ => return Err(Obstacle::Unverified.into()),
    }
    let changed: Vec<_> = changed.iter().map(|&part| (&*parts[part].name, Some(&*parts[part].xml))).collect();
    Ok(package.rewrite(&changed)?)
}

/// The new XML of each part that changes, and the checksum that the new text must have.
fn edit_parts<'a>(
    output: Output<'a>,
    kind: Kind,
    parts: &'a [Part],
    replacements: &[Replacement],
    reviser: Reviser<'a>,
) -> Result<(Vec<(usize, String)>, u64), EditError> {
    let text = output.content.text;
    let mut map = output.map;
    if let Some(obstacle) = map.protection {
        return Err(obstacle.into());
    }
    let lines = std::mem::take(&mut map.lines);
    let mut old = Vec::new();
    let mut row_counts = HashMap::new();
    for (text, line) in text.split_terminator('\n').zip(&lines) {
        old.push(match line {
            Line::Fixed => Old { text, shown: None, row: None },
            Line::Text(shown) => Old { text, shown: Some(shown), row: None },
            Line::Row(row) => {
                *row_counts.entry((row.part, row.table)).or_default() += 1;
                Old { text, shown: None, row: Some(row) }
            }
        });
    }
    let mut editor = Editor {
        kind,
        parts,
        revisions: Revisions::new(reviser, parts),
        map,
        changes: BTreeMap::new(),
        removed: HashMap::new(),
        splices: Splices::default(),
        row_counts,
        expected: checksum_of_lines(&lines),
        line: 0,
    };
    for (range, new) in widen(&text, replacements).ok_or(Obstacle::Unverified)? {
        let new: Vec<&str> = new.split_terminator('\n').collect();
        let result = editor.replace_lines(&old, range, &new, false);
        result.map_err(|obstacle| EditError::Refused { line: Some(editor.line as u64 + 1), obstacle })?;
    }
    let vanishing = editor.settle_removals();
    editor.keep_moved(&vanishing);
    let expected = editor.expected;
    Ok((editor.write(&vanishing), expected))
}

/// The runs of whole lines that the replacements touch, as indexes, each with its new text. `None` if the
/// replacements do not fit the text.
fn widen(text: &str, replacements: &[Replacement]) -> Option<Vec<(Range<usize>, String)>> {
    let mut starts = vec![0];
    starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
    let line_of = |offset: usize| starts.partition_point(|&start| start <= offset) - 1;
    let mut blocks = Vec::new();
    let mut rest = replacements.iter().peekable();
    while let Some(first) = rest.peek() {
        let first_line = line_of(first.range.start);
        let mut end_line = first_line;
        let mut copied = starts[first_line];
        let mut new = String::new();
        // Neighbouring lines are taken together, since text may move between them.
        while let Some(next) = rest.next_if(|next| line_of(next.range.start) <= end_line) {
            new.push_str(text.get(copied..next.range.start)?);
            new.push_str(&next.text);
            text.get(next.range.clone())?;
            copied = next.range.end;
            end_line = line_of(copied);
            let ends_with_line = starts[end_line] == copied && (new.is_empty() || new.ends_with('\n'));
            if !ends_with_line && copied < text.len() {
                end_line += 1;
            }
        }
        new.push_str(&text[copied..starts[end_line]]);
        blocks.push((first_line..end_line, new));
    }
    Some(blocks)
}

/// Checksums are added up, so their sum does not depend on the order of the paragraphs. That order can change, since
/// comments and text boxes are shown after the paragraph that they belong to.
fn checksum(body: &str) -> u64 {
    let body = body.replace(LINE_BREAK, "");
    if body.trim().is_empty() {
        return 0;
    }
    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    hasher.finish()
}

fn checksum_of_lines(lines: &[Line]) -> u64 {
    let mut sum = 0u64;
    let mut add = |shown: &Shown| sum = sum.wrapping_add(checksum(&shown.body));
    for line in lines {
        match line {
            Line::Fixed => {}
            Line::Text(shown) => add(shown),
            Line::Row(row) => row.cells.iter().flat_map(|cell| &cell.shown).for_each(&mut add),
        }
    }
    sum
}

impl Editor<'_> {
    fn is_word(&self) -> bool {
        self.kind == Kind::Docx
    }

    fn change(&mut self, paragraph: usize) -> &mut Change {
        self.changes.entry(paragraph).or_default()
    }

    /// Notes that a paragraph with the text `old` is to have the text `new`. Either may be empty.
    fn expect(&mut self, old: &str, new: &str) {
        self.expected = self.expected.wrapping_sub(checksum(old)).wrapping_add(checksum(new));
    }
}
