//! What can be done to the content of one file.

use surefile_text::patch::Chunk;
use surefile_text::{Secret, Target, find_secrets, with_lf};

use super::Block;
use crate::base::fingerprint::{Fingerprint, Hasher};
use crate::base::request::{CellChange, CellEdit, NotebookEditRequest, TextEdit};
use crate::format::ChangeKind;

/// A change to one file, as the caller asked for it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation<'a> {
    /// Makes each edit in the result of those before it. There is at least one.
    Replace(&'a [&'a TextEdit]),
    /// Replaces every exact match, in one of the files that a search found. A refusal may show an unread file's matches.
    ReplaceMatches(&'a TextEdit),
    /// Removes a block of lines, which the plan keeps for another file.
    Cut(Block<'a>),
    /// Adds whole lines above the line that holds `before`.
    Paste { text: &'a str, before: &'a str },
    /// Moves a block above the line that holds `before`, or else to the end.
    Relocate { block: Block<'a>, before: Option<&'a str> },
    /// Adds text at the end, on a line of its own. `target` is the form of the file if it is new.
    Append { text: &'a str, target: Target },
    /// Adds lines after the line with this number. Line 0 stands for the top.
    Insert { after_line: usize, text: &'a str },
    /// Applies the chunks of each section of a patch that names the file. There is at least one section.
    Patch(&'a [&'a [Chunk]]),
    /// Replaces, inserts or deletes a cell of a notebook.
    Cell(&'a NotebookEditRequest),
    /// Sets cells of a workbook. There is at least one.
    Sheet(&'a [CellEdit]),
    /// Creates the file, or replaces all of it.
    Write { content: &'a str, target: Target },
}

/// The kind of a change, which decides what the agent must have seen of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Edit,
    /// An edit with an empty `old_string`, which creates a file or fills an empty one.
    Fill,
    /// An edit of each file that a search found.
    EditFound,
    Append,
    Insert,
    Patch,
    Cell,
    Sheet,
    Write,
    Delete,
}

/// Hashes an operation's fields, so that the ledger can recognise a repeat without keeping its text.
///
/// The hashes are stored, so the bytes that are fed to it must not change between releases. No text holds the bytes
/// 0xFE and 0xFF, so they can begin a name and end a field.
#[derive(Default)]
pub(super) struct Digest(Hasher);

impl Operation<'_> {
    pub(super) fn purpose(&self) -> Purpose {
        match self {
            Self::Replace(edits) if edits[0].old.is_empty() => Purpose::Fill,
            Self::Replace(_) | Self::Cut(_) | Self::Paste { .. } | Self::Relocate { .. } => Purpose::Edit,
            Self::ReplaceMatches(_) => Purpose::EditFound,
            Self::Append { .. } => Purpose::Append,
            Self::Insert { .. } => Purpose::Insert,
            Self::Patch(_) => Purpose::Patch,
            Self::Cell(_) => Purpose::Cell,
            Self::Sheet(_) => Purpose::Sheet,
            Self::Write { .. } => Purpose::Write,
        }
    }

    /// A hash that is the same when the operation is sent again.
    pub(super) fn digest(&self) -> Fingerprint {
        let mut digest = Digest::default();
        match *self {
            Self::Replace(edits) => {
                for edit in edits {
                    digest.edit(edit);
                }
            }
            Self::ReplaceMatches(edit) => {
                digest.edit(edit);
            }
            Self::Cut(block) => {
                digest.name("cut").block(block);
            }
            Self::Paste { text, before } => {
                digest.name("paste").text(text).text(before);
            }
            Self::Relocate { block, before } => {
                digest.name("relocate").block(block).text(before.unwrap_or_default());
            }
            Self::Append { text, .. } => {
                digest.name("append").text(text);
            }
            Self::Insert { after_line, text } => {
                digest.name("insert").number(after_line).text(text);
            }
            Self::Patch(sections) => {
                for chunk in sections.iter().copied().flatten() {
                    digest.name("chunk").text(&chunk.anchors.join("\n")).text(&chunk.old).text(&chunk.new);
                }
            }
            Self::Cell(request) => {
                digest.name(match request.change {
                    CellChange::Replace => "replace cell",
                    CellChange::Insert => "insert cell",
                    CellChange::Delete => "delete cell",
                });
                digest.text(request.cell_id.as_deref().unwrap_or_default());
                digest.text(request.cell_type.map_or("", |kind| kind.name())).text(&request.source);
            }
            Self::Sheet(cells) => {
                for cell in cells {
                    digest.name("set cell").text(&cell.cell).text(cell.text.as_deref().unwrap_or_default());
                    digest.text(cell.formula.as_deref().unwrap_or_default());
                    digest.text(&cell.number.map(|number| number.to_string()).unwrap_or_default());
                }
            }
            Self::Write { content, .. } => {
                digest.name("write").text(content);
            }
        }
        digest.finish()
    }

    /// The digest of each edit or section on its own, in order.
    pub(super) fn part_digests(&self) -> Vec<Fingerprint> {
        match *self {
            Self::Replace(edits) => edits.chunks(1).map(|edit| Operation::Replace(edit).digest()).collect(),
            Self::Patch(sections) => {
                sections.chunks(1).map(|section| Operation::Patch(section).digest()).collect()
            }
            _ => vec![self.digest()],
        }
    }

    /// The secrets in the text that was sent, which a refusal must not quote.
    pub(super) fn secrets(&self) -> Vec<Secret> {
        let texts: Vec<&str> = match *self {
            Self::Replace(edits) => edits.iter().flat_map(|edit| texts_of(edit)).collect(),
            Self::ReplaceMatches(edit) => texts_of(edit).into(),
            Self::Cut(block) => vec![block.from, block.until.unwrap_or_default()],
            Self::Paste { text, before } => vec![text, before],
            Self::Relocate { block, before } => {
                [Some(block.from), block.until, before].into_iter().flatten().collect()
            }
            Self::Patch(sections) => {
                let chunks = sections.iter().copied().flatten();
                let texts = chunks.flat_map(|chunk| chunk.anchors.iter().chain([&chunk.old, &chunk.new]));
                texts.map(String::as_str).collect()
            }
            Self::Append { text, .. } | Self::Insert { text, .. } | Self::Write { content: text, .. } => {
                vec![text]
            }
            Self::Cell(request) => vec![&request.source],
            Self::Sheet(cells) => cells.iter().flat_map(CellEdit::texts).collect(),
        };
        texts.into_iter().flat_map(|text| find_secrets(text, false)).collect()
    }
}

fn texts_of(edit: &TextEdit) -> [&str; 3] {
    [&edit.old, &edit.new, edit.last_lines().unwrap_or_default()]
}

impl Purpose {
    /// Whether it changes a part of a file, which must therefore exist.
    pub(super) fn needs_file(self) -> bool {
        !matches!(self, Self::Fill | Self::Append | Self::Write | Self::Delete)
    }

    /// What the file's format must allow. Any file can be deleted.
    pub(super) fn change_kind(self) -> Option<ChangeKind> {
        match self {
            Self::Edit | Self::Fill | Self::EditFound | Self::Append => Some(ChangeKind::Text),
            Self::Cell => Some(ChangeKind::Cell),
            Self::Sheet => Some(ChangeKind::Sheet),
            Self::Insert | Self::Patch | Self::Write => Some(ChangeKind::Whole),
            Self::Delete => None,
        }
    }
}

impl Digest {
    pub(super) fn name(&mut self, name: &str) -> &mut Self {
        self.0.feed(b"\xFE");
        self.text(name)
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.0.feed(with_lf(text).as_bytes());
        self.0.feed(b"\xFF");
        self
    }

    pub(super) fn number(&mut self, number: usize) -> &mut Self {
        self.text(&number.to_string())
    }

    fn edit(&mut self, edit: &TextEdit) {
        self.text(&edit.old).text(&edit.new);
        if let Some(until) = edit.last_lines() {
            self.name("until").text(until);
        }
        if edit.line > 0 {
            self.name("line").text(&edit.line.to_string());
        }
    }

    fn block(&mut self, block: Block<'_>) -> &mut Self {
        self.text(block.from).text(block.until.unwrap_or_default())
    }

    pub(super) fn finish(&self) -> Fingerprint {
        self.0.finish()
    }
}
