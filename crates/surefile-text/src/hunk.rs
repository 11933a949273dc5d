//! Line-numbered hunks, for showing a change to a person.

mod abridge;
pub(crate) mod groups;

use std::borrow::Cow;
use std::ops::Range;

use self::groups::{Run, groups};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::diff::{changed_words, deadline, outer_lines};
use crate::lines::{count_breaks, lines_back, lines_on};
use crate::{Budget, Hider, Replacement, Unified, changed_lines};

const CONTEXT: usize = 3;

/// Changed lines that are near each other, with up to three unchanged lines around them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hunk {
    /// The number, from 1, at which the hunk begins in the old text.
    pub old_start: u64,
    /// The same in the new text.
    pub new_start: u64,
    /// The lines, in the order of a unified diff.
    pub lines: Vec<HunkLine>,
}

/// A line of a [`Hunk`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HunkLine {
    /// What happened to it.
    pub kind: LineKind,
    /// Its number in the old text, unless it was added.
    pub old_number: Option<u64>,
    /// Its number in the new text, unless it was removed.
    pub new_number: Option<u64>,
    /// Its text, with the LF that ends it, if one does.
    pub text: String,
    /// The byte ranges of `text` that hold changed words. Empty unless other lines take its place or it theirs.
    #[cfg_attr(
        feature = "schema",
        schemars(
            with = "Vec<(usize, usize)>",
            description = "The start and end of each changed word in `text`."
        )
    )]
    pub changed_words: Vec<Range<usize>>,
}

/// What happened to a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    /// It is in both texts, and is shown as context.
    Unchanged,
    /// It is only in the old text.
    Removed,
    /// It is only in the new text.
    Added,
}

/// `changed_words` becomes pairs of a start and an end, counted in characters, since JSON's strings have no bytes.
impl Serialize for HunkLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // The ranges are in order, so the text is counted only once.
        let mut bytes = 0;
        let mut characters = 0;
        let mut index = |offset: usize| {
            characters += self.text[bytes..offset].chars().count();
            bytes = offset;
            characters
        };
        let words: Vec<_> =
            self.changed_words.iter().map(|word| (index(word.start), index(word.end))).collect();
        let mut fields = serializer.serialize_struct("HunkLine", 5)?;
        fields.serialize_field("kind", &self.kind)?;
        fields.serialize_field("old_number", &self.old_number)?;
        fields.serialize_field("new_number", &self.new_number)?;
        fields.serialize_field("text", &self.text)?;
        fields.serialize_field("changed_words", &words)?;
        fields.end()
    }
}

impl LineKind {
    /// Its name in JSON, such as `added`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Removed => "removed",
            Self::Added => "added",
        }
    }
}

/// Lines of a file before and after a change. Extracting them is cheap, and they are diffed only when hunks are needed.
#[derive(Clone, Debug)]
pub struct Passage {
    old_start: u64,
    new_start: u64,
    old: String,
    new: String,
}

impl Passage {
    /// The passages that hold these replacements. The rest of the text is never compared.
    pub fn around(text: &str, replacements: &[Replacement<'_>]) -> Vec<Self> {
        let mut passages = Vec::new();
        let (mut counted, mut old_start, mut new_start) = (0, 1, 1);
        let mut rest = replacements.iter().peekable();
        while let Some(first) = rest.peek() {
            let start = lines_back(text, first.range.start, CONTEXT);
            let (mut new, mut at, mut reach) = (String::new(), start, first.range.start + 1);
            while let Some(next) = rest.next_if(|next| next.range.start < reach || reach == text.len()) {
                new.extend([&text[at..next.range.start], &next.text]);
                at = next.range.end;
                // The reach is recomputed only when a replacement lies beyond it, so that many on one long line take
                // linear time.
                if rest.peek().is_some_and(|after| after.range.start >= reach) {
                    reach = lines_on(text, at, 2 * CONTEXT + 1);
                }
            }
            let end = lines_on(text, at, CONTEXT);
            new.push_str(&text[at..end]);
            let skipped = count_breaks(&text[counted..start]) as u64;
            let passage = Self {
                old_start: old_start + skipped,
                new_start: new_start + skipped,
                old: text[start..end].into(),
                new,
            };
            old_start = passage.old_start + count_breaks(&passage.old) as u64;
            new_start = passage.new_start + count_breaks(&passage.new) as u64;
            counted = end;
            passages.push(passage);
        }
        passages
    }

    /// The passage from the first difference between two texts to the last, if they differ.
    pub fn between(old: &str, new: &str) -> Vec<Self> {
        let replacement =
            outer_lines(old, new).map(|block| Replacement { range: block.old, text: new[block.new].into() });
        Self::around(old, replacement.as_slice())
    }

    /// Its first line's number before and after, and its text before and after.
    pub fn parts(&self) -> (u64, u64, &str, &str) {
        (self.old_start, self.new_start, &self.old, &self.new)
    }

    /// The reverse of [`Passage::parts`].
    pub fn from_parts(old_start: u64, new_start: u64, old: String, new: String) -> Self {
        Self { old_start, new_start, old, new }
    }

    /// Puts markers in place of the secrets in its new text, and says whether there were any.
    pub fn hide_new_text(&mut self, hider: &Hider) -> bool {
        let Cow::Owned(hidden) = hider.hide(&self.new) else { return false };
        self.new = hidden;
        true
    }

    /// See [`Unified::write`].
    pub fn write_diff(&self, out: &mut String, context: usize, room: &mut Budget) -> bool {
        let blocks = changed_lines(&self.old, &self.new);
        Unified { old: &self.old, new: &self.new, blocks: &blocks, first_line: self.new_start }
            .write(out, context, room)
    }

    /// Compares the two sides.
    pub fn hunks(&self) -> Vec<Hunk> {
        let blocks = changed_lines(&self.old, &self.new);
        let deadline = deadline();
        let mut hunks = Vec::new();
        for group in groups(&self.old, &self.new, &blocks, CONTEXT) {
            let old_start = self.old_start + group.old_lines_before;
            let new_start = self.new_start + group.new_lines_before;
            let mut writer = HunkWriter { old_number: old_start, new_number: new_start, lines: Vec::new() };
            for run in group.runs() {
                match run {
                    Run::Unchanged(range) => writer.push(LineKind::Unchanged, &self.old, range, &[]),
                    Run::Changed(block) => {
                        let mut words = Vec::new();
                        if !block.old.is_empty() && !block.new.is_empty() {
                            words = changed_words(&self.old, &self.new, block.clone(), deadline);
                        }
                        let (removed, added): (Vec<_>, Vec<_>) =
                            words.into_iter().map(|word| (word.old, word.new)).unzip();
                        writer.push(LineKind::Removed, &self.old, block.old.clone(), &removed);
                        writer.push(LineKind::Added, &self.new, block.new.clone(), &added);
                    }
                }
            }
            hunks.push(Hunk { old_start, new_start, lines: writer.lines });
        }
        hunks
    }
}

struct HunkWriter {
    old_number: u64,
    new_number: u64,
    lines: Vec<HunkLine>,
}

impl HunkWriter {
    fn push(&mut self, kind: LineKind, text: &str, range: Range<usize>, words: &[Range<usize>]) {
        let take = |number: &mut u64| std::mem::replace(number, *number + 1);
        let mut start = range.start;
        for line in text[range].split_inclusive('\n') {
            let end = start + line.len();
            let on_line = words[words.partition_point(|word| word.end <= start)..]
                .iter()
                .take_while(|word| word.start < end);
            let within = on_line.map(|word| word.start.max(start) - start..word.end.min(end) - start);
            self.lines.push(HunkLine {
                kind,
                old_number: (kind != LineKind::Added).then(|| take(&mut self.old_number)),
                new_number: (kind != LineKind::Removed).then(|| take(&mut self.new_number)),
                text: line.to_owned(),
                changed_words: within.filter(|word| !word.is_empty()).collect(),
            });
            start = end;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_words_are_marked() {
        let hunks = Passage::between("a\nport = 80\nz\n", "a\nport = 8080\nz\n")[0].hunks();
        let marked: Vec<_> = hunks[0]
            .lines
            .iter()
            .flat_map(|line| line.changed_words.iter().map(|word| &line.text[word.clone()]))
            .collect();
        assert_eq!(marked, ["80", "8080"]);
    }

    #[test]
    fn hunks_are_numbered_truly_and_rebuild_the_new_text() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let old: String = (0..random.usize(..60))
                .map(|_| ["a\n", "b\n", "c\n", "\n", "x"][random.usize(..5)])
                .collect();
            let (needle, with) = [("x", "y\nz"), ("a\nb\n", ""), ("c\nc", "c"), ("x", "")][random.usize(..4)];
            let new = old.replace(needle, with);
            let replacements =
                Replacement::minimal(needle, with, old.match_indices(needle).map(|(at, _)| at));
            let [old_lines, new_lines] =
                [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
            for passages in [Passage::around(&old, &replacements), Passage::between(&old, &new)] {
                let (mut rebuilt, mut copied) = (String::new(), 0);
                for hunk in passages.iter().flat_map(Passage::hunks) {
                    rebuilt += &old_lines[copied..hunk.old_start as usize - 1].concat();
                    copied = hunk.old_start as usize - 1;
                    for line in hunk.lines {
                        if let Some(number) = line.old_number {
                            assert_eq!(old_lines[number as usize - 1], line.text);
                            copied += 1;
                        }
                        if let Some(number) = line.new_number {
                            assert_eq!(new_lines[number as usize - 1], line.text);
                            rebuilt += &line.text;
                        }
                    }
                }
                assert_eq!(rebuilt + &old_lines[copied..].concat(), new);
            }
        }
    }
}
