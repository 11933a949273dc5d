//! Counting the items of Word's lists, whose numbers are not stored in the text.

use std::collections::HashMap;

use super::styles::{Outline, Styles};
use crate::Result;
use crate::numerals;
use crate::office::map::Look;
use crate::xml::{Element, Reader};

const LEVELS: usize = 9;

/// A level's pattern is repeated for every item, so it is cut to this many characters.
const MAX_PATTERN: usize = 100;

/// The lists of a document, and how far each has counted.
#[derive(Default)]
pub(super) struct Numbering {
    definitions: HashMap<u32, Definition>,
    lists: HashMap<u32, List>,
    /// Lists with one definition count on from each other.
    counters: HashMap<u32, [Option<u32>; LEVELS]>,
}

/// The number or bullet of a list item.
pub(super) struct Item {
    pub look: Look,
    pub level: usize,
    pub text: String,
}

#[derive(Default)]
struct Definition {
    levels: HashMap<usize, Level>,
    /// A style whose list has the real definition.
    linked_style: Option<String>,
}

#[derive(Default)]
struct List {
    definition: u32,
    /// Levels that replace the definition's.
    levels: HashMap<usize, Level>,
    /// The levels that start anew at their first item in this list, with their first number.
    restarts: HashMap<usize, u32>,
}

#[derive(Default)]
struct Level {
    start: u32,
    format: String,
    /// Such as `%1.%2)`.
    pattern: String,
    /// The paragraph style that has this level.
    style: Option<String>,
    /// Whether all the numbers in the pattern are Arabic.
    is_legal: bool,
    /// Only an item above this level starts the count again. By default any higher item does.
    restart_above: Option<usize>,
}

impl Numbering {
    pub(super) fn parse(xml: &str, styles: &Styles) -> Result<Self> {
        let mut numbering = Self::default();
        let mut reader = Reader::new(xml);
        let root = reader.root()?;
        while let Some(element) = reader.child(&root)? {
            let mut list = List::default();
            let mut linked_style = None;
            let mut overridden = 0;
            while let Some(child) = reader.descendant(&element)? {
                match child.name {
                    "abstractNumId" => list.definition = child.number("val").unwrap_or(0),
                    "numStyleLink" => linked_style = child.attr("val").map(String::from),
                    "lvlOverride" => overridden = child.number("ilvl").unwrap_or(0),
                    "startOverride" => {
                        list.restarts.insert(overridden, child.number("val").unwrap_or(1));
                    }
                    "lvl" => {
                        let index = child.number("ilvl").unwrap_or(overridden);
                        list.levels.insert(index, Level::parse(&mut reader, &child)?);
                    }
                    _ => {}
                }
            }
            if let Some(id) = element.number("abstractNumId") {
                numbering.definitions.insert(id, Definition { levels: list.levels, linked_style });
            } else if let Some(id) = element.number("numId") {
                numbering.lists.insert(id, list);
            }
        }
        numbering.follow_links(styles);
        Ok(numbering)
    }

    fn follow_links(&mut self, styles: &Styles) {
        let linked = |list: &List| {
            let style = self.definitions.get(&list.definition)?.linked_style.as_ref()?;
            Some(self.lists.get(&styles.resolve(style, Outline::default()).list?)?.definition)
        };
        let links: HashMap<u32, u32> =
            self.lists.iter().filter_map(|(&id, list)| Some((id, linked(list)?))).collect();
        for (id, list) in &mut self.lists {
            list.definition = links.get(id).copied().unwrap_or(list.definition);
        }
    }

    /// Counts a paragraph, if it is a list item.
    pub(super) fn next_item(&mut self, outline: Outline, style: &str) -> Option<Item> {
        let list = self.lists.get_mut(&outline.list?)?;
        let definition = self.definitions.get(&list.definition)?;
        let level_at = |index: usize| list.levels.get(&index).or_else(|| definition.levels.get(&index));
        let has_style =
            |&index: &usize| level_at(index).is_some_and(|level| level.style.as_deref() == Some(style));
        let index = outline.list_level.map(usize::from).or_else(|| (0..LEVELS).find(has_style)).unwrap_or(0);
        let level = level_at(index).filter(|_| index < LEVELS)?;

        let counters = self.counters.entry(list.definition).or_default();
        let counted = counters[index].map_or(level.start, |last| last.saturating_add(1));
        counters[index] = Some(list.restarts.remove(&index).unwrap_or(counted));
        for (other, counter) in counters.iter_mut().enumerate() {
            let Some(other_level) = level_at(other) else { continue };
            if other < index {
                counter.get_or_insert(other_level.start);
            } else if other > index && other_level.restart_above.is_none_or(|above| index < above) {
                *counter = None;
            }
        }

        if level.format == "bullet" {
            return Some(Item { look: Look::Bullet, level: index, text: "-".to_owned() });
        }
        let mut text = level.pattern.clone();
        for (other, counter) in counters.iter().enumerate().take(index + 1) {
            let format = level_at(other).filter(|_| !level.is_legal).map_or("decimal", |level| &level.format);
            text = text.replace(&format!("%{}", other + 1), &numerals::format(counter.unwrap_or(1), format));
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        (!text.is_empty()).then_some(Item { look: Look::Number, level: index, text })
    }
}

impl Level {
    fn parse(reader: &mut Reader, element: &Element) -> Result<Self> {
        let mut level = Self::default();
        while let Some(child) = reader.descendant(element)? {
            let value = child.attr("val").unwrap_or_default();
            match child.name {
                "start" => level.start = value.parse().unwrap_or(1),
                "numFmt" => level.format = value.into_owned(),
                "lvlText" => level.pattern = value.chars().take(MAX_PATTERN).collect(),
                "pStyle" => level.style = Some(value.into_owned()),
                "isLgl" => level.is_legal = super::is_on(&child),
                "lvlRestart" => level.restart_above = value.parse().ok(),
                _ => {}
            }
        }
        Ok(level)
    }
}
