//! What a sheet shows besides its cells: comments, text boxes, pictures, charts, headers and footers.

use std::collections::{HashMap, HashSet};

use super::workbook::{Workbook, rich_text};
use crate::package::PackageInMemory;
use crate::sheet::formula;
use crate::sheet::grid::comment_line;
use crate::xml::{Element, Ns, Reader};
use crate::{Content, Result};

/// The names of the people who wrote threaded comments, by their ids.
pub(super) type Authors = HashMap<String, String>;

pub(super) fn comment_authors(package: &mut PackageInMemory, workbook: &Workbook) -> Result<Authors> {
    let mut authors = Authors::new();
    if let Some(part) = workbook.linked("person").filter(|part| package.contains(part)) {
        let xml = package.xml(part)?;
        let mut reader = Reader::new(&xml);
        let root = reader.root()?;
        while let Some(person) = reader.child(&root)? {
            let [id, name] =
                ["id", "displayName"].map(|name| person.attr(name).unwrap_or_default().into_owned());
            authors.insert(id, name);
        }
    }
    Ok(authors)
}

pub(super) fn add_comments_and_drawings(
    content: &mut Content,
    package: &mut PackageInMemory,
    sheet: &str,
    authors: &Authors,
) -> Result<()> {
    let mut links = package.relationships(sheet)?;
    links.retain(|link| !link.is_external && package.contains(&link.target));
    let parts =
        |kind: &'static str| links.iter().filter(move |link| link.kind == kind).map(|link| &link.target);
    let mut threads = HashSet::new();
    for part in parts("threadedComment") {
        add_threads(content, &package.xml(part)?, authors, &mut threads)?;
    }
    for part in parts("comments") {
        add_notes(content, &package.xml(part)?, &threads)?;
    }
    parts("drawing").try_for_each(|part| add_drawing(content, package, part))
}

/// Lists the names that formulas can use for cells, since a formula means little without them.
pub(super) fn add_names(content: &mut Content, workbook: &Workbook) -> Result<()> {
    for name in &workbook.names {
        // Excel's own names, such as the print area's, begin with `_xl`.
        if !name.is_hidden && !name.name.starts_with("_xl") && !name.formula.contains("#REF!") {
            content.push_line(&format!("[name] {} = {}", name.name, formula::shown(&name.formula)))?;
        }
    }
    Ok(())
}

pub(super) fn headers_and_footers(section: &Element, reader: &mut Reader) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    while let Some(margin) = reader.child(section)? {
        let label = if margin.name.ends_with("Header") { "header" } else { "footer" };
        let line = margin_line(label, &reader.text(&margin)?);
        lines.extend(line.filter(|line| lines.last() != Some(line)));
    }
    Ok(lines)
}

/// The line for a printed page's header or footer, without its codes for fonts and fields.
pub(crate) fn margin_line(label: &str, source: &str) -> Option<String> {
    let mut text = String::new();
    let mut characters = source.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '&' {
            text.push(character);
            continue;
        }
        match characters.next() {
            Some('&') => text.push('&'),
            Some('"') => _ = characters.find(|next| *next == '"'),
            Some('K') => _ = characters.nth(5),
            Some('0'..='9') => while characters.next_if(char::is_ascii_digit).is_some() {},
            Some('L' | 'C' | 'R') => text.push(' '),
            _ => {}
        }
    }
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    // LibreOffice gives every sheet the footer "Page" and a number.
    (!text.is_empty() && text != "Page").then(|| format!("[{label}] {text}"))
}

fn add_threads(
    content: &mut Content,
    xml: &str,
    authors: &Authors,
    cells: &mut HashSet<String>,
) -> Result<()> {
    let mut reader = Reader::new(xml);
    let root = reader.root()?;
    while let Some(comment) = reader.child(&root)? {
        let cell = comment.attr("ref").unwrap_or_default();
        let author = comment.attr("personId").and_then(|id| authors.get(&*id)).map_or("", String::as_str);
        while let Some(child) = reader.child(&comment)? {
            if child.name == "text" {
                content.push_line(&comment_line(&cell, author, &reader.text(&child)?))?;
            }
        }
        cells.insert(cell.into_owned());
    }
    Ok(())
}

/// Excel repeats each thread as a note for its older versions, so the cells in `threads` are skipped.
fn add_notes(content: &mut Content, xml: &str, threads: &HashSet<String>) -> Result<()> {
    let mut reader = Reader::new(xml);
    let root = reader.root()?;
    let mut authors = Vec::new();
    while let Some(element) = reader.descendant(&root)? {
        match element.name {
            "author" => authors.push(reader.text(&element)?),
            "comment" => {
                let cell = element.attr("ref").unwrap_or_default();
                let author = element.number("authorId").and_then(|id: usize| authors.get(id));
                if !threads.contains(&*cell) {
                    let text = rich_text(&element, &mut reader)?;
                    content.push_line(&comment_line(&cell, author.map_or("", |name| name), &text))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn add_drawing(content: &mut Content, package: &mut PackageInMemory, part: &str) -> Result<()> {
    let links = package.relationships(part)?.into_iter().filter(|link| !link.is_external);
    let targets: HashMap<_, _> = links.map(|link| (link.id, link.target)).collect();
    let xml = package.xml(part)?;
    let mut reader = Reader::new(&xml);
    let root = reader.root()?;
    let mut name = String::new();
    while let Some(element) = reader.descendant(&root)? {
        match element.name {
            // It only says that this version of Excel cannot show something.
            "Fallback" => _ = reader.finish(&element)?,
            "cNvPr" => {
                let description = element.attr("descr").filter(|text| !text.is_empty());
                name = description.or_else(|| element.attr("name")).unwrap_or_default().into_owned();
            }
            "cNvPicPr" => content.push_line(&format!("[picture: {name}]"))?,
            "txBody" => {
                let text = drawing_text(&element, &mut reader)?;
                if !text.is_empty() {
                    content.push_line(&format!("[text box] {text}"))?;
                }
            }
            "chart" => {
                let target = reader.attr(&element, Ns::Relationship, "id").and_then(|id| targets.get(&*id));
                if let Some(chart) = target.filter(|chart| package.contains(chart)) {
                    // Its data is in the cells, so only its titles and names are shown.
                    let xml = package.xml(chart)?;
                    let mut reader = Reader::new(&xml);
                    let titles = drawing_text(&reader.root()?, &mut reader)?;
                    content.push_line(&format!(
                        "[chart: {}]",
                        if titles.is_empty() { &name } else { &titles }
                    ))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// The text of all paragraphs inside a part of a drawing, and the names of a chart's series, on one line.
fn drawing_text(parent: &Element, reader: &mut Reader) -> Result<String> {
    let mut text = String::new();
    let mut is_in_name = false;
    while let Some(element) = reader.descendant(parent)? {
        match element.name {
            "tx" | "cat" | "val" | "xVal" | "yVal" if element.ns == Ns::Chart => {
                is_in_name = element.name == "tx"
            }
            "v" if is_in_name => text.extend([" ", &reader.text(&element)?]),
            _ if element.ns != Ns::Drawing => {}
            "t" => text.push_str(&reader.text(&element)?),
            "p" | "br" if !text.ends_with(' ') => text.push(' '),
            _ => {}
        }
    }
    Ok(text.trim().to_owned())
}
