//! Putting back the layout that a format-keeping library does not quite keep.
//!
//! Adding a key and removing it again can leave a trace: `{}` is spread over two lines, a missing last line break is
//! added, or TOML's dotted keys are gathered. Such traces are found by comparing the two texts.

use serde::{Deserialize, Serialize};
use surefile_text::changed_lines;

/// The most unchanged lines that are added to a repair to tell its place.
const MOST_CONTEXT: usize = 6;

/// Whole lines to look for, and what to put in their place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Repair {
    find: String,
    replace: String,
}

/// The repairs that turn `marred` into `wanted`, in the order in which to apply them.
pub(super) fn repairs(marred: &str, wanted: &str) -> Vec<Repair> {
    let mut text = marred.to_owned();
    let mut repairs = Vec::new();
    // From the end, so that the offsets of the blocks that remain stay true.
    for block in changed_lines(marred, wanted).into_iter().rev() {
        let (mut start, mut end) = (block.old.start, block.old.end);
        for added in 0..=MOST_CONTEXT {
            let (above, below) = (&text[start..block.old.start], &text[block.old.end..end]);
            let replace = format!("{above}{}{below}", &wanted[block.new.clone()]);
            let repair = Repair { find: text[start..end].into(), replace };
            if repair.place_in(&text) == Some(start) {
                text.replace_range(start..end, &repair.replace);
                repairs.push(repair);
                break;
            }
            if added % 2 == 0 {
                start -= text[..start].split_inclusive('\n').next_back().map_or(0, str::len);
            } else {
                end += text[end..].split_inclusive('\n').next().map_or(0, str::len);
            }
        }
    }
    repairs
}

/// Applies each repair whose lines occur exactly once. The caller must check that the text still means the same.
pub(super) fn repaired(text: &str, repairs: &[Repair]) -> String {
    let mut text = text.to_owned();
    for repair in repairs {
        if let Some(start) = repair.place_in(&text) {
            text.replace_range(start..start + repair.find.len(), &repair.replace);
        }
    }
    text
}

impl Repair {
    fn place_in(&self, text: &str) -> Option<usize> {
        if self.find.is_empty() {
            return text.is_empty().then_some(0);
        }
        let is_last_line = |lines: &String| !lines.is_empty() && !lines.ends_with('\n');
        let must_end_text = is_last_line(&self.find) || is_last_line(&self.replace);
        let mut places = text.match_indices(&self.find).map(|(start, _)| start).filter(|&start| {
            let starts_line = start == 0 || text[..start].ends_with('\n');
            starts_line && (!must_end_text || start + self.find.len() == text.len())
        });
        let first = places.next()?;
        places.next().is_none().then_some(first)
    }
}
