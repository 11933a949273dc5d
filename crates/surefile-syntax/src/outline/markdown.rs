//! The headings of a Markdown file.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{Heading, Outline};
use crate::lines::LineStarts;

pub(super) fn outline(text: &str) -> Outline {
    let lines = LineStarts::new(text);
    let mut headings: Vec<Heading> = Vec::new();
    // A heading inside a quotation or a list does not start a section, so only those at depth 0 count.
    let mut depth = 0_usize;
    let mut is_in_heading = false;
    let body_start = end_of_front_matter(text);
    let options = Options::ENABLE_TABLES | Options::ENABLE_HEADING_ATTRIBUTES;
    for (event, range) in Parser::new_ext(&text[body_start..], options).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                let line = lines.number_of(body_start + range.start);
                headings.push(Heading { level: level as usize, title: String::new(), line });
                is_in_heading = true;
            }
            Event::End(TagEnd::Heading(_)) if is_in_heading => is_in_heading = false,
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ if is_in_heading && let Some(heading) = headings.last_mut() => match event {
                Event::Text(words) | Event::Code(words) => heading.title += &words,
                Event::SoftBreak | Event::HardBreak => heading.title.push(' '),
                _ => {}
            },
            _ => {}
        }
    }
    Outline::from_headings(headings, lines.number_of(text.len().saturating_sub(1)))
}

/// The offset after YAML or TOML front matter, or 0. Its comments and its closing `---` would read as headings.
fn end_of_front_matter(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let Some(opener) = lines.next().filter(|line| ["---", "+++"].contains(&line.trim_end())) else {
        return 0;
    };
    let mut end = opener.len();
    for line in lines {
        end += line.len();
        if line.trim_end() == opener.trim_end() {
            return end;
        }
    }
    0
}
