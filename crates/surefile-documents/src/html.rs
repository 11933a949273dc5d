//! HTML as text, for the chapters of a book and for mail.

use html5gum::{StartTag, Token, Tokenizer};

use crate::Result;
use crate::flow::{Flow, Line, picture};

/// Elements that begin and end a paragraph, besides headings and those of lists and tables.
const BLOCKS: [&str; 21] = [
    "address",
    "article",
    "aside",
    "blockquote",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "div",
    "dl",
    "dt",
    "figcaption",
    "figure",
    "footer",
    "header",
    "hr",
    "nav",
    "p",
    "section",
    "summary",
];

/// Elements whose text is not part of the page's. `rt` and `rp` hold pronunciations.
const UNSHOWN: [&str; 6] = ["script", "style", "template", "title", "rt", "rp"];

/// Tables that lie deeper than this are read as plain paragraphs.
const MAX_TABLE_DEPTH: usize = 32;

struct Page<'a> {
    flow: &'a mut Flow,
    /// For each open list, the next item's number, or `None` for bullets.
    lists: Vec<Option<i64>>,
    /// For each open table, how many columns its open cell spans, or 0 if no cell is open.
    tables: Vec<usize>,
    /// The element whose text is being left out.
    unshown: Option<String>,
    is_preformatted: bool,
}

/// Adds a page's text to `flow`. Like a browser, this takes any markup.
pub(crate) fn add(flow: &mut Flow, html: &str) -> Result<()> {
    let mut page =
        Page { flow, lists: Vec::new(), tables: Vec::new(), unshown: None, is_preformatted: false };
    for Ok(token) in Tokenizer::new(html.trim_start_matches('\u{FEFF}')) {
        match token {
            Token::StartTag(tag) => page.start(&String::from_utf8_lossy(&tag.name), &tag)?,
            Token::EndTag(tag) => page.end(&String::from_utf8_lossy(&tag.name))?,
            Token::String(text) if page.unshown.is_none() => page.text(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    while !page.tables.is_empty() {
        page.end("table")?;
    }
    page.end_paragraph()?;
    page.flow.set_heading(None);
    Ok(())
}

impl Page<'_> {
    fn start(&mut self, name: &str, tag: &StartTag<()>) -> Result<()> {
        let attribute =
            |name: &str| tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value));
        let number = |name: &str| attribute(name).and_then(|value| value.trim().parse::<i32>().ok());
        match name {
            "body" => self.unshown = None,
            _ if self.unshown.is_some() => {}
            _ if UNSHOWN.contains(&name) && !tag.self_closing => self.unshown = Some(name.to_owned()),
            "br" if self.flow.is_in_heading() => self.flow.push_collapsed(" "),
            "br" => self.end_paragraph()?,
            // Mail is full of pictures that only make space or report that it was opened.
            "img" if attribute("alt").is_some_and(|alt| alt.is_empty()) || number("width") == Some(1) => {}
            "img" => {
                let source =
                    attribute("src").filter(|source| !source.starts_with("data:")).unwrap_or_default();
                let file_name = source.split('?').next().and_then(|path| path.rsplit('/').next());
                self.flow
                    .push_collapsed(&picture(attribute("alt").as_deref().or(file_name).unwrap_or_default()));
            }
            "ol" | "ul" if !tag.self_closing => {
                self.end_paragraph()?;
                self.lists.push((name == "ol").then(|| number("start").unwrap_or(1).into()));
            }
            "li" => {
                self.end_paragraph()?;
                let marker = match self.lists.last_mut() {
                    Some(Some(next)) => {
                        *next = number("value").map_or(*next, i64::from) + 1;
                        format!("{}.", *next - 1)
                    }
                    _ => "-".to_owned(),
                };
                self.flow.set_marker(self.lists.len().saturating_sub(1), &marker);
            }
            "table" => {
                self.end_paragraph()?;
                self.tables.push(0);
            }
            "tr" => self.end_row()?,
            "td" | "th" if (1..=MAX_TABLE_DEPTH).contains(&self.tables.len()) => {
                self.end_cell()?;
                self.flow.open()?;
                self.tables.pop();
                self.tables.push(number("colspan").unwrap_or(1).clamp(1, 20) as usize);
            }
            "pre" => {
                self.end_paragraph()?;
                self.is_preformatted = !tag.self_closing;
            }
            _ if BLOCKS.contains(&name) || matches!(name, "td" | "th") => self.end_paragraph()?,
            _ => {
                if let Some(level) = heading_level(name).filter(|_| !tag.self_closing) {
                    self.end_paragraph()?;
                    self.flow.set_heading(Some(level));
                }
            }
        }
        Ok(())
    }

    fn end(&mut self, name: &str) -> Result<()> {
        if name == "ruby" || self.unshown.as_deref() == Some(name) {
            self.unshown = None;
        }
        match name {
            "td" | "th" => self.end_cell()?,
            "tr" => self.end_row()?,
            "table" => {
                self.end_row()?;
                self.tables.pop();
            }
            "ol" | "ul" | "li" => {
                self.end_paragraph()?;
                self.flow.clear_marker();
                self.lists.pop_if(|_| name != "li");
            }
            "pre" => {
                self.end_paragraph()?;
                self.is_preformatted = false;
            }
            _ if BLOCKS.contains(&name) => self.end_paragraph()?,
            _ if heading_level(name).is_some() => {
                self.end_paragraph()?;
                self.flow.set_heading(None);
            }
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        if self.is_preformatted {
            self.flow.push(text);
        } else {
            self.flow.push_collapsed(text);
        }
    }

    fn end_paragraph(&mut self) -> Result<()> {
        if !self.is_preformatted {
            return self.flow.end_paragraph();
        }
        // Code keeps its lines and their indents.
        let code = self.flow.take_text();
        let lines = code.trim_start_matches('\n').trim_end().lines();
        self.flow.add_lines(lines.map(|line| Line { heading: None, text: line.replace('\0', "") }))
    }

    fn end_cell(&mut self) -> Result<()> {
        self.end_paragraph()?;
        let span = self.tables.last_mut().map_or(0, std::mem::take);
        if span > 0 {
            let lines = self.flow.close()?;
            self.flow.add_cell(lines);
            (1..span).for_each(|_| self.flow.add_cell(Vec::new()));
        }
        Ok(())
    }

    fn end_row(&mut self) -> Result<()> {
        self.end_cell()?;
        self.flow.end_layout_row()
    }
}

fn heading_level(name: &str) -> Option<u8> {
    name.strip_prefix('h')?.parse().ok().filter(|level| (1..=6).contains(level))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(html: &str) -> String {
        let mut flow = Flow::default();
        add(&mut flow, html).unwrap();
        flow.finish().unwrap().text
    }

    #[test]
    fn markup_as_people_write_it_becomes_lines() {
        let html = "<title/><style>p>b{}</style><H2>Caf&eacute;<br>menu</H2><p>So<b>up</b>,\n  hot<br>now\
                    <ol start=3><li><p>one<ul><li>two</ul><li>three</ol><pre>\nif x:\n  y</pre>\
                    <table><tr><th colspan=2>a|b<td>c<tr><td>d<td><td>e<p>f</table><img src='x/y.png?z'>";
        let expected = "## Café menu\nSoup, hot\nnow\n3. one\n  - two\n4. three\nif x:\n  y\n\
                        | a\\|b |  | c |\n| d |  | e ¶ f |\n[picture: y.png]\n";
        assert_eq!(text(html), expected);
    }

    #[test]
    fn tables_that_arrange_a_page_are_not_shown_as_tables() {
        let html = "<table><tr><td><td><h1>Bill</h1><table><tr><td>Tea<td>3</table>Thanks</table>";
        assert_eq!(text(html), "# Bill\n| Tea | 3 |\nThanks\n");
        assert_eq!(text(&format!("{}deep", "<table><tr><td>".repeat(1000))), "deep\n");
    }
}
