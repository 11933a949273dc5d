//! Detecting changes that destroy work and are nearly always mistakes. The caller refuses each of them once.
//!
//! Every detector is a pure function of the text before and after, and takes time linear in what changed, or one diff.

mod dropped;
mod flattened;
mod retyped;
mod reverted;
pub(crate) mod shape;

use std::ops::Range;

use crate::diff::{common_prefix, common_suffix, outer_lines};
use crate::lines::count_breaks;
use crate::placeholder::find_placeholders;
use crate::{Passage, Placeholder};

/// The search stops after this many findings of a kind. No refusal has room for more.
pub(crate) const MAX_FINDINGS: usize = 50;

/// What a change would destroy. A `line` counts from 1 in the new text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The new text has a placeholder instead of the old text.
    Placeholder(Placeholder),
    /// One line holds a literal `\n` wherever a line break was meant.
    Flattened {
        /// That line.
        line: usize,
        /// How many `\n` it has.
        escapes: usize,
        /// The lines that it replaces, if there are any.
        replaced: Option<LostLines>,
    },
    /// Many adjacent lines vanish, with nothing in their place.
    Dropped(LostLines),
    /// A part of the file's latest change is reverted.
    Reverted {
        /// The lines that the change made, unless it only removed some.
        made: Option<LostLines>,
        /// The first line that the change removed and that would return, if it removed any.
        restored: Option<String>,
    },
    /// Lines lose only characters that a model cannot see or type.
    Retyped {
        /// The numbers of those lines in the old text.
        lines: Vec<usize>,
        /// Each kind of character that is lost, in the order of the file.
        characters: Vec<char>,
    },
    /// The text gets its first NUL.
    Nul {
        /// The line that holds it.
        line: usize,
    },
}

/// Adjacent lines of the old text, without any blank ones at either end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LostLines {
    /// The number of the first, from 1.
    pub first: usize,
    /// The number of the last.
    pub last: usize,
    /// The first of them that has a letter or digit, trimmed.
    pub first_text: String,
    /// The last such line.
    pub last_text: String,
}

/// Whole lines before and after a change, with the numbers at which they start in their texts.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub(crate) old: &'a str,
    pub(crate) new: &'a str,
    pub(crate) old_start: usize,
    pub(crate) new_start: usize,
}

impl Loss {
    /// What an edit or a patch would destroy. `text` is the whole text before the change.
    pub fn in_edit(text: &str, passages: &[Passage]) -> Vec<Self> {
        let (mut losses, mut nul) = (Vec::new(), None);
        for passage in passages {
            let (old_start, new_start, old, new) = passage.parts();
            let whole = Region { old, new, old_start: old_start as usize, new_start: new_start as usize };
            let Some(region) = whole.narrowed() else { continue };
            if losses.len() < MAX_FINDINGS {
                losses.extend(find_placeholders(region).into_iter().map(Self::Placeholder));
                losses.extend(flattened::find(region, text.is_empty()));
            }
            nul = nul.or_else(|| first_nul(region));
        }
        losses.extend(nul.filter(|_| !text.contains('\0')));
        losses
    }

    /// What replacing all of `old` with `new` would destroy. `old` is empty for a new file.
    pub fn in_rewrite(old: &str, new: &str) -> Vec<Self> {
        let whole = Region { old, new, old_start: 1, new_start: 1 };
        let Some(region) = whole.narrowed() else { return Vec::new() };
        let mut losses = Vec::new();
        if !old.is_empty() {
            losses.extend(find_placeholders(whole).into_iter().map(Self::Placeholder));
        }
        losses.extend(flattened::find(region, region.new.len() == new.len()));
        // Lines that are named already need no second mention.
        let mut dropped = dropped::find(region, old, new);
        dropped
            .retain(|lines| !losses.iter().filter_map(Self::lost_lines).any(|named| named.overlaps(lines)));
        losses.extend(dropped.into_iter().map(Self::Dropped));
        losses.extend(retyped::find(region));
        if !old.contains('\0') {
            losses.extend(first_nul(region));
        }
        losses
    }

    /// The parts of the change from `previous` to `old` that `new` takes back, if it also changes something else.
    pub fn of_latest_change(previous: &str, old: &str, new: &str) -> Vec<Self> {
        reverted::find(previous, old, new)
    }

    fn lost_lines(&self) -> Option<&LostLines> {
        match self {
            Self::Placeholder(Placeholder::Comment { vanished, .. }) => Some(vanished),
            Self::Flattened { replaced, .. } => replaced.as_ref(),
            _ => None,
        }
    }
}

impl LostLines {
    /// Describes `lines`, of which the first has the number `start`. `None` if all are blank.
    pub(crate) fn of(lines: &str, start: usize) -> Option<Self> {
        let ink = lines.trim();
        let first = start + count_breaks(&lines[..lines.len() - lines.trim_start().len()]);
        let first_text = ink.lines().find(|line| is_substantial(line)).or(ink.lines().next())?;
        let last_text = ink.lines().rfind(|line| is_substantial(line)).unwrap_or(first_text);
        Some(Self {
            first,
            last: first + count_breaks(ink),
            first_text: first_text.trim().into(),
            last_text: last_text.trim().into(),
        })
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

impl Region<'_> {
    /// The lines from the first difference to the last, or `None` if nothing differs.
    fn narrowed(self) -> Option<Self> {
        let block = outer_lines(self.old, self.new)?;
        let skipped = count_breaks(&self.old[..block.old.start]);
        Some(Self {
            old: &self.old[block.old],
            new: &self.new[block.new],
            old_start: self.old_start + skipped,
            new_start: self.new_start + skipped,
        })
    }

    /// Describes a range of the old lines.
    pub(crate) fn lost_lines(self, range: Range<usize>) -> Option<LostLines> {
        LostLines::of(&self.old[range.clone()], self.old_start + count_breaks(&self.old[..range.start]))
    }

    /// The number of the new line that holds an offset.
    pub(crate) fn new_line(self, at: usize) -> usize {
        self.new_start + count_breaks(&self.new[..at])
    }
}

/// Whether text has a letter or a digit. Blank lines and lone braces are equal to others by chance.
pub(crate) fn is_substantial(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

/// Whether a new line is the cut or changed form of an old one: their two ends share all of it, or half of the longer.
pub(crate) fn resembles(old: &str, new: &str) -> bool {
    let shared = common_prefix(old, new) + common_suffix(old, new);
    shared >= new.len() || 2 * shared >= old.len().max(new.len())
}

fn first_nul(region: Region<'_>) -> Option<Loss> {
    memchr::memchr(0, region.new.as_bytes()).map(|at| Loss::Nul { line: region.new_line(at) })
}
