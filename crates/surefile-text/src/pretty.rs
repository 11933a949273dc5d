//! A diff for a person: both line numbers, colour, changed words marked, and long lines wrapped.

use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

use crate::names::escaped;
use crate::{Hunk, HunkLine, LineKind};

const TAB_STOP: usize = 4;
const RESET: &str = "\x1B[0m";
const DIM: &str = "\x1B[38;5;244m";

/// Where a diff is to be shown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// The columns of the terminal, if lines are to be wrapped.
    pub width: Option<usize>,
    /// Whether to use colour.
    pub colour: bool,
}

/// The hunks as lines that each end with an LF. Control and direction characters are escaped.
pub fn pretty(hunks: &[Hunk], style: Style) -> String {
    let numbers =
        hunks.iter().flat_map(|hunk| &hunk.lines).flat_map(|line| [line.old_number, line.new_number]);
    let digits = numbers.flatten().max().unwrap_or_default().to_string().len();
    let mut out = String::new();
    for (index, hunk) in hunks.iter().enumerate() {
        if index > 0 {
            write_gutter(&mut out, &format!("{:>digits$} {:>digits$}", "⋮", "⋮"), style);
            out.push('\n');
        }
        hunk.lines.iter().for_each(|line| write_line(&mut out, line, digits, style));
    }
    out
}

fn write_line(out: &mut String, line: &HunkLine, digits: usize, style: Style) {
    // These set the foreground too, so that they are legible on both light and dark terminals.
    let (sign, plain, marked) = match line.kind {
        LineKind::Unchanged => (' ', RESET, RESET),
        LineKind::Removed => ('-', "\x1B[0;38;5;224;48;5;52m", "\x1B[0;1;38;5;231;48;5;124m"),
        LineKind::Added => ('+', "\x1B[0;38;5;194;48;5;22m", "\x1B[0;1;38;5;231;48;5;28m"),
    };
    let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
    let mut gutter = format!("{:>digits$} {:>digits$}", number(line.old_number), number(line.new_number));
    let room = style.width.map(|width| width.saturating_sub(gutter.len() + 4).max(8));
    let mut lead = sign;
    for row in rows(line, room) {
        write_gutter(out, &gutter, style);
        let mut is_marked = false;
        out.extend(style.colour.then_some(plain));
        out.extend([lead, ' ']);
        for (character, marks) in &row {
            if style.colour && std::mem::replace(&mut is_marked, *marks) != *marks {
                *out += if *marks { marked } else { plain };
            }
            out.push(*character);
        }
        if style.colour {
            let used: usize = row.iter().filter_map(|(character, _)| character.width()).sum();
            let fill = if line.kind == LineKind::Unchanged {
                0
            } else {
                room.unwrap_or_default().saturating_sub(used)
            };
            let _ = write!(out, "{plain}{:fill$}{RESET}", "");
        }
        out.push('\n');
        (gutter, lead) = (" ".repeat(gutter.len()), '↪');
    }
    if !line.text.ends_with('\n') && line.kind != LineKind::Unchanged {
        write_gutter(out, &gutter, style);
        *out += "\\ no final newline\n";
    }
}

fn write_gutter(out: &mut String, numbers: &str, style: Style) {
    let (on, off) = if style.colour { (DIM, RESET) } else { ("", "") };
    let _ = write!(out, "{on}{numbers} │{off}");
}

/// The characters to print, each with whether it is in a changed word, in rows of at most `room` columns.
fn rows(line: &HunkLine, room: Option<usize>) -> Vec<Vec<(char, bool)>> {
    let (mut rows, mut row, mut used) = (Vec::new(), Vec::new(), 0);
    let mut words = line.changed_words.iter().peekable();
    for (at, character) in line.text.strip_suffix('\n').unwrap_or(&line.text).char_indices() {
        while words.next_if(|word| word.end <= at).is_some() {}
        let is_marked = words.peek().is_some_and(|word| word.start <= at);
        let shown = match character {
            '\t' => " ".repeat(TAB_STOP - used % TAB_STOP),
            _ => escaped(character.encode_utf8(&mut [0; 4]), &[]).into_owned(),
        };
        for character in shown.chars() {
            let width = character.width().unwrap_or_default();
            if room.is_some_and(|room| used + width > room) {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            row.push((character, is_marked));
            used += width;
        }
    }
    rows.push(row);
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Passage;

    fn drawn(old: &str, new: &str, style: Style) -> String {
        pretty(&Passage::between(old, new)[0].hunks(), style)
    }

    #[test]
    fn wide_characters_wrap_by_their_columns_and_controls_are_escaped() {
        let text = drawn("a\nb\n", "a\n中文中文中文\x1B\n", Style { width: Some(16), colour: false });
        assert_eq!(text, "1 1 │  a\n2   │- b\n  2 │+ 中文中文\n    │↪ 中文\\u001\n    │↪ b\n");
    }

    #[test]
    fn only_the_changed_word_is_marked() {
        let text = drawn("port = 80\n", "port = 81\n", Style { width: None, colour: true });
        assert!(text.contains("port = \x1B[0;1;38;5;231;48;5;28m81\x1B[0;38;5;194;48;5;22m"), "{text:?}");
    }
}
