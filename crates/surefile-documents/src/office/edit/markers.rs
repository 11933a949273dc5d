//! Telling a new line's label and marker from its text.
//!
//! `- ` or `2. ` at the start of a new line makes a list item, but only where the document has such a list to copy.
//! Next to paragraphs whose authors typed their own dashes or numbers, it is text.

use std::collections::HashSet;
use std::ops::Range;

use super::{Obstacle, Old};
use crate::office::map::{EMPTY_PLACEHOLDER, Look, Shown};

/// How far from an edit a list may go on and still be copied, in lines.
const LIST_REACH: usize = 200;

/// The labels that reading adds, which an edit cannot make.
const LABELS: [&str; 14] = [
    "[footnote ",
    "[endnote ",
    "[comment by ",
    "[comment] ",
    "[header] ",
    "[footer] ",
    "[first-page header] ",
    "[first-page footer] ",
    "[even-page header] ",
    "[even-page footer] ",
    "[notes] ",
    "[text box] ",
    "[chart] ",
    "[diagram] ",
];

/// Where `new` goes if it is added to the end of a document's `text`: at the end of the body, above the notes, headers
/// and footers that are shown after that. Lines that begin with a label themselves go to the very end.
pub fn place_to_append(text: &str, new: &str) -> usize {
    let has_label = |line: &str| LABELS.iter().any(|label| line.starts_with(label));
    if has_label(new) {
        return text.len();
    }
    let labelled = text.split_inclusive('\n').rev().take_while(|line| has_label(line));
    text.len() - labelled.map(str::len).sum::<usize>()
}

/// A line of the new text.
#[derive(Clone, Copy, Default)]
pub(super) struct New<'t> {
    pub label: &'t str,
    pub marker: &'t str,
    pub look: Look,
    /// An old paragraph with such a marker. A list item always has one, though maybe at another level.
    pub model: Option<&'t Shown>,
    /// For a row, all of it but the label.
    pub body: &'t str,
    pub is_row: bool,
}

/// What the lines around an edit look like.
pub(super) struct Surroundings<'t> {
    all: &'t [Old<'t>],
    replaced: Range<usize>,
    labels: HashSet<&'t str>,
    /// One marker of each form, nearest first. One that is typed into a plain paragraph has no model.
    markers: Vec<(&'t str, Option<&'t Shown>)>,
    has_rows: bool,
    is_word: bool,
    is_in_cell: bool,
}

impl<'t> Surroundings<'t> {
    pub(super) fn new(all: &'t [Old<'t>], replaced: Range<usize>, is_word: bool, is_in_cell: bool) -> Self {
        let before = all[..replaced.start].iter().rev();
        let after = all[replaced.end..].iter();
        let near: Vec<&Old> =
            all[replaced.clone()].iter().chain(before.clone().take(1)).chain(after.clone().take(1)).collect();
        let is_item = |old: &&Old| old.shown.is_some_and(|shown| is_list(shown.look));
        let list =
            before.take_while(is_item).take(LIST_REACH).chain(after.take_while(is_item).take(LIST_REACH));

        let mut forms = HashSet::new();
        let mut markers = Vec::new();
        for shown in near.iter().copied().chain(list).filter_map(|old| old.shown) {
            let (marker, model) = match shown.look {
                Look::Plain => (typed_marker(&shown.body), None),
                Look::Empty => ("- ", Some(shown)),
                _ => (shown.marker.as_str(), Some(shown)),
            };
            if !marker.is_empty() && forms.insert(marker.replace(|digit: char| digit.is_ascii_digit(), "")) {
                markers.push((marker, model));
            }
        }
        let has_typed_row =
            all[replaced.clone()].iter().any(|old| old.shown.is_some() && old.text.starts_with('|'));
        Self {
            labels: near.iter().map(|old| old.label()).collect(),
            has_rows: near.iter().any(|old| old.row.is_some()) && !has_typed_row,
            all,
            replaced,
            markers,
            is_word,
            is_in_cell,
        }
    }

    pub(super) fn parse(&self, line: &'t str) -> Result<New<'t>, Obstacle> {
        let labels = self.labels.iter().filter(|label| line.starts_with(**label));
        let (label, text) = line.split_at(labels.map(|label| label.len()).max().unwrap_or(0));
        let slides = if self.is_word { None } else { Some("# Slide ") };
        if let Some(reserved) = LABELS.into_iter().chain(slides).find(|label| text.starts_with(label))
            && !self.all[self.replaced.clone()].iter().any(|old| old.body().starts_with(reserved))
        {
            return Err(Obstacle::Label);
        }
        let plain = New { label, body: text, ..New::default() };
        if self.has_rows && text.starts_with('|') {
            return Ok(New { is_row: true, ..plain });
        }
        if text == EMPTY_PLACEHOLDER && !self.is_word {
            return Ok(New { body: "", ..plain });
        }
        let marked = |length: usize, look: Look, model: Option<&'t Shown>| {
            let (marker, body) = text.split_at(length);
            New { label, marker, look, model, body, is_row: false }
        };
        for &(marker, model) in &self.markers {
            if let Some(length) = marker_length(marker, text) {
                return Ok(match model {
                    Some(model) if model.look == Look::Empty => marked(length, Look::Bullet, Some(model)),
                    Some(model) => marked(length, model.look, Some(model)),
                    None => plain,
                });
            }
        }
        let level = text.bytes().take_while(|&byte| byte == b'#').count();
        let can_be_heading = self.is_word && label.is_empty() && !self.is_in_cell;
        if can_be_heading && (1..=9).contains(&level) && text[level..].starts_with(' ') {
            let look = Look::Heading(level as u8);
            let model = self.nearest(|shown| shown.look == look);
            let length = model.and_then(|model| marker_length(&model.marker, text));
            return Ok(marked(length.unwrap_or(level + 1), look, model));
        }
        let indent = text.len() - text.trim_start_matches(' ').len();
        if text[indent..].starts_with("- ") {
            // A Word document's bullets can be copied from anywhere, since they do not count.
            let is_same = |shown: &Shown| shown.look == Look::Bullet && shown.marker == text[..indent + 2];
            let same = if self.is_word { self.nearest(is_same) } else { None };
            let near =
                self.markers.iter().find(|(marker, _)| marker.trim() == "-").and_then(|&(_, model)| model);
            if let Some(model) = same.or(near) {
                return Ok(marked(indent + 2, Look::Bullet, Some(model)));
            }
        }
        Ok(plain)
    }

    /// The paragraph nearest to the edit that passes `test`.
    pub(super) fn nearest(&self, test: impl Fn(&Shown) -> bool) -> Option<&'t Shown> {
        let (before, after) = self.all.split_at(self.replaced.start);
        let find = |distance: usize| {
            let earlier = before.len().checked_sub(distance + 1).map(|index| &before[index]);
            earlier
                .into_iter()
                .chain(after.get(distance))
                .filter_map(|old| old.shown)
                .find(|shown| test(shown))
        };
        (0..before.len().max(after.len())).find_map(find)
    }
}

impl New<'_> {
    /// Whether this can be the new form of a line with `label`. A blank line can be that of any but a slide's title.
    pub(super) fn has_label(&self, label: &str) -> bool {
        self.label == label || (self.label.is_empty() && self.body.is_empty() && !label.starts_with('#'))
    }

    /// Whether `old` can stand for this line with the properties that it has.
    pub(super) fn looks_like(&self, old: &Shown) -> bool {
        match (old.look, self.look) {
            (Look::Empty, _) | (Look::Title, Look::Heading(1)) | (Look::Heading(1), Look::Title) => true,
            (Look::Bullet | Look::Number, _) => marker_length(&old.marker, self.marker).is_some(),
            (old, new) => old == new,
        }
    }
}

impl<'m> Old<'m> {
    pub(super) fn label(&self) -> &'m str {
        let row_label = self.row.map(|row| row.label.as_str());
        self.shown.map(|shown| shown.label.as_str()).or(row_label).unwrap_or_default()
    }

    /// What is compared with [`New::body`].
    pub(super) fn body(&self) -> &'m str {
        self.shown.map_or(&self.text[self.label().len()..], |shown| &shown.body)
    }
}

pub(super) fn is_list(look: Look) -> bool {
    matches!(look, Look::Bullet | Look::Number)
}

/// The start of a paragraph's own text, if it looks like a marker.
fn typed_marker(body: &str) -> &str {
    let indent = body.len() - body.trim_start_matches(' ').len();
    let Some(length) = body[indent..].find(' ') else { return "" };
    let word = &body[indent..indent + length];
    let is_number = word.ends_with(['.', ')']) && word.len() <= 8;
    if word == "-" || word.starts_with('#') || is_number { &body[..=indent + length] } else { "" }
}

/// If `text` begins with a marker of the same form as `marker`, that marker's length. Only the numbers may differ.
fn marker_length(marker: &str, text: &str) -> Option<usize> {
    /// The first run of digits or letters, or else the first character.
    fn first(text: &str) -> Option<&str> {
        let character = text.chars().next()?;
        let length = match character {
            '0'..='9' => text.find(|next: char| !next.is_ascii_digit()),
            'a'..='z' | 'A'..='Z' => text.find(|next: char| !next.is_ascii_alphabetic()),
            _ => Some(character.len_utf8()),
        };
        Some(&text[..length.unwrap_or(text.len())])
    }
    let numerals = ["0123456789", "ivxlcdm", "IVXLCDM", "一二三四五六七八九十", "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"];
    let mut marker = marker;
    let mut length = 0;
    while let Some(old) = first(marker) {
        let new = first(&text[length..])?;
        let both = |test: &dyn Fn(char) -> bool| old.chars().chain(new.chars()).all(test);
        let are_numerals = numerals.iter().any(|signs| both(&|sign| signs.contains(sign)));
        let are_letters = old.len() + new.len() == 2
            && (both(&|letter| letter.is_ascii_lowercase()) || both(&|letter| letter.is_ascii_uppercase()));
        if old != new && !are_numerals && !are_letters {
            return None;
        }
        marker = &marker[old.len()..];
        length += new.len();
    }
    Some(length)
}

/// `text` without a marker of the same form as `marker`, if it has one.
pub(super) fn without_marker<'t>(marker: &str, text: &'t str) -> &'t str {
    &text[marker_length(marker, text).unwrap_or(0)..]
}
