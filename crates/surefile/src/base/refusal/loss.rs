//! The wording of doubts about a change that would destroy content.

use surefile_text::{Loss, LostLines, Placeholder};

use super::matching::{character_name, quoted};
use super::{Code, Doubt, counted};
use crate::base::dialect::ToolNames;

/// A refusal lists this many line numbers, or characters.
const MOST_LISTED: usize = 12;

impl Doubt {
    /// `place` names the file, or a cell of it.
    pub(crate) fn of(loss: &Loss, place: &str, tool_names: ToolNames) -> Self {
        let (edit, _) = tool_names.edit_and_write();
        let confirm = |loss, lines, remedy| Self { code: Code::Confirm, loss, lines, remedy };
        match loss {
            Loss::Placeholder(found) => Self::of_placeholder(found, place),
            Loss::Flattened { line, escapes, replaced } => {
                let instead = replaced.as_ref().map(|lines| format!(", in place of {}", numbers(lines)));
                confirm(
                    format!(
                        "line {line} of {place} would be one line with {escapes} literal `\\n`{}.",
                        instead.unwrap_or_default()
                    ),
                    Vec::new(),
                    "The text seems to be escaped twice: send it with real line breaks.".into(),
                )
            }
            Loss::Dropped(lines) => confirm(
                format!(
                    "{} of {place} ({}) would be lost, with nothing in their place.",
                    numbers(lines),
                    counted(lines.last + 1 - lines.first, "line")
                ),
                vec![outline("Lost", lines)],
                format!(
                    "The text may have been cut short: send all of it, or change just a part with {edit}."
                ),
            ),
            Loss::Reverted { made, restored } => {
                let at = made.as_ref().map(|lines| format!(", in {}", numbers(lines))).unwrap_or_default();
                let lost = made.as_ref().map(|lines| outline("Lost", lines));
                let restored = restored.as_ref().map(|line| format!("Back again: {}", quoted(line, "")));
                confirm(
                    format!("this takes back the latest change of {place}{at}."),
                    lost.into_iter().chain(restored).collect(),
                    format!(
                        "The text may come from an old copy: start from the file as it is now, or use {edit}."
                    ),
                )
            }
            Loss::Retyped { lines, characters } => confirm(
                format!(
                    "{} {} of {place} would lose only characters that are hard to see or type.",
                    if lines.len() == 1 { "line" } else { "lines" },
                    listed(lines, usize::to_string)
                ),
                vec![format!("Lost: {}", listed(characters, |&character| character_name(character)))],
                format!("Keep those characters, or change just the other lines with {edit}."),
            ),
            Loss::Nul { line } => confirm(
                format!(
                    "line {line} would give {place} a raw NUL, for which most tools take a file as binary."
                ),
                Vec::new(),
                "For an escape, send the backslash too, as in `\\0` or `\\u0000`.".into(),
            ),
        }
    }

    fn of_placeholder(found: &Placeholder, place: &str) -> Self {
        let (loss, lines, remedy) = match found {
            Placeholder::LineNumbers => (
                format!("the new lines of {place} begin with the line numbers of a read."),
                Vec::new(),
                "Send the text without them.",
            ),
            Placeholder::Notice { line } => (
                format!("line {line} of {place} would be a notice from a read, not text of the file."),
                Vec::new(),
                "Send the file's own text, all of it.",
            ),
            Placeholder::Comment { line, text, vanished } => (
                format!(
                    "{} of {place} would be lost, and only a placeholder would stand there.",
                    numbers(vanished)
                ),
                vec![format!("New line {line}: {}", quoted(text, "")), outline("Lost", vanished)],
                "Send those lines in full, or leave them out of the change.",
            ),
        };
        Self { code: Code::Placeholder, loss, lines, remedy: remedy.into() }
    }
}

/// Such as "lines 3-9".
fn numbers(lines: &LostLines) -> String {
    if lines.first == lines.last {
        format!("line {}", lines.first)
    } else {
        format!("lines {}-{}", lines.first, lines.last)
    }
}

/// The first and the last of some lines, after a label.
fn outline(label: &str, lines: &LostLines) -> String {
    if lines.first_text == lines.last_text {
        format!("{label}: {}", quoted(&lines.first_text, ""))
    } else {
        format!("{label}: from {} to {}", quoted(&lines.first_text, ""), quoted(&lines.last_text, ""))
    }
}

fn listed<T>(items: &[T], name: impl Fn(&T) -> String) -> String {
    let names = Vec::from_iter(items.iter().take(MOST_LISTED).map(name)).join(", ");
    match items.len().saturating_sub(MOST_LISTED) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}
