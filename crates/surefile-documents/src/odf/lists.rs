//! The numbers of list items and headings, which a file does not store.

use std::collections::HashMap;

use crate::Result;
use crate::xml::{Element, Reader};

/// OpenDocument has ten levels of lists and of headings.
const LEVELS: usize = 10;

/// Longer text before or after a number is cut, since each item repeats it.
const MAX_AFFIX: usize = 40;

/// The name under which the style of headings' numbers is kept. No style of a list has an empty name.
const HEADINGS: &str = "";

/// The latest number at each level, or `None` where there was no item yet.
type Counts = [Option<u32>; LEVELS];

#[derive(Default)]
pub(super) struct Lists {
    styles: HashMap<String, [Option<Level>; LEVELS]>,
    /// How many lists are open.
    depth: usize,
    /// The outermost open list's style and id.
    style: String,
    id: Option<String>,
    counts: Counts,
    /// Where the lists that have ended stopped, by their ids and by their styles. A later list can go on from there.
    ended_by_id: HashMap<String, Counts>,
    ended_by_style: HashMap<String, Counts>,
    heading_counts: Counts,
}

/// How one level is numbered.
struct Level {
    /// `1`, `a`, `A`, `i` or `I`.
    format: char,
    prefix: String,
    suffix: String,
    start: u32,
    /// How many levels the number shows, as in `2.1`.
    shown_levels: usize,
}

impl Lists {
    pub(super) fn add_style(&mut self, style: &Element, reader: &mut Reader) -> Result<()> {
        let mut levels = [const { None }; LEVELS];
        while let Some(level) = reader.child(style)? {
            let affix = |name| level.attr(name).unwrap_or_default().chars().take(MAX_AFFIX).collect();
            if let Some(format) = level.attr("num-format").and_then(|format| format.chars().next())
                && let Some(number @ 1..=LEVELS) = level.number("level")
            {
                levels[number - 1] = Some(Level {
                    format,
                    prefix: affix("num-prefix"),
                    suffix: affix("num-suffix"),
                    start: level.number("start-value").unwrap_or(1),
                    shown_levels: level.number("display-levels").unwrap_or(1),
                });
            }
        }
        match style.attr("name") {
            _ if style.name == "outline-style" => _ = self.styles.insert(HEADINGS.to_owned(), levels),
            Some(name) if name != HEADINGS => _ = self.styles.insert(name.into_owned(), levels),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn begin(&mut self, list: &Element) {
        let continues = list.attr("continue-numbering").as_deref() == Some("true");
        if self.depth == 0 {
            self.style = list.attr("style-name").unwrap_or("none".into()).into_owned();
            self.id = list.attr("id").map(Into::into);
            let earlier = match list.attr("continue-list") {
                Some(id) => self.ended_by_id.get(&*id),
                None if continues => self.ended_by_style.get(&self.style),
                None => None,
            };
            self.counts = earlier.copied().unwrap_or_default();
        }
        self.depth += 1;
    }

    pub(super) fn end(&mut self) {
        self.depth -= 1;
        if self.depth == 0 {
            self.ended_by_id.extend(self.id.take().map(|id| (id, self.counts)));
            self.ended_by_style.insert(std::mem::take(&mut self.style), self.counts);
        }
    }

    /// The depth of the next item, from 0, and its number or bullet.
    pub(super) fn next_item(&mut self, start: Option<u32>) -> (usize, String) {
        let depth = self.depth.clamp(1, LEVELS) - 1;
        let number =
            self.styles.get(&self.style).and_then(|style| count(style, &mut self.counts, depth, start));
        (depth, number.unwrap_or_else(|| "-".to_owned()))
    }

    /// The number of the next heading of this level, from 1, if such headings are numbered.
    pub(super) fn next_heading(&mut self, level: usize) -> Option<String> {
        if self.depth > 0 {
            return None;
        }
        count(self.styles.get(HEADINGS)?, &mut self.heading_counts, level - 1, None)
    }
}

/// Counts one more item at `depth`, and gives its label if that level has numbers.
fn count(
    style: &[Option<Level>; LEVELS],
    counts: &mut Counts,
    depth: usize,
    start: Option<u32>,
) -> Option<String> {
    counts[depth + 1..].fill(None);
    let level = style[depth].as_ref()?;
    counts[depth] =
        Some(start.unwrap_or_else(|| counts[depth].map_or(level.start, |last| last.saturating_add(1))));
    let shown = (depth + 1).saturating_sub(level.shown_levels.max(1))..=depth;
    let numbers = shown.filter_map(|depth| {
        let level = style[depth].as_ref()?;
        Some(numeral(counts[depth].unwrap_or(level.start), level.format))
    });
    Some(
        format!("{}{}{}", level.prefix, numbers.collect::<Vec<_>>().join("."), level.suffix)
            .trim()
            .to_owned(),
    )
}

fn numeral(number: u32, format: char) -> String {
    let name = match format {
        'a' => "lowerLetter",
        'A' => "upperLetter",
        'i' => "lowerRoman",
        'I' => "upperRoman",
        _ => "decimal",
    };
    crate::numerals::format(number, name)
}
