//! Reading a PowerPoint presentation: each slide's title, shapes, speaker notes and comments.

mod bullets;
mod shapes;

use std::collections::{HashMap, HashSet};

use bullets::Layout;
use shapes::Walk;

use super::docx::comment_label;
use super::{Output, Part, graphics};
use crate::package::PackageInMemory;
use crate::xml::{Ns, Reader};
use crate::{Error, Result};

/// The slides in their order, each followed by its notes.
pub(super) fn load(package: &mut PackageInMemory, main: &Part) -> Result<Vec<Part>> {
    let targets: HashMap<&str, &str> = main.links.iter().map(|link| (&*link.id, &*link.target)).collect();
    let mut parts = Vec::new();
    let mut seen = HashSet::new();
    let mut reader = Reader::new(&main.xml);
    let root = reader.root()?;
    while let Some(element) = reader.descendant(&root)? {
        if !element.is(Ns::Slides, "sldId") {
            continue;
        }
        let id = reader.attr(&element, Ns::Relationship, "id").unwrap_or_default();
        let name = targets.get(&*id).ok_or_else(|| Error::corrupt("a slide is missing"))?;
        if !seen.insert(name.to_ascii_lowercase()) {
            continue;
        }
        let slide = Part::load(package, name, "slide")?;
        let notes = match slide.related("notesSlide") {
            Some(name) if package.contains(name) => Some(Part::load(package, name, "notesSlide")?),
            _ => None,
        };
        parts.push(slide);
        parts.extend(notes);
    }
    Ok(parts)
}

pub(super) fn render<'a>(
    package: &mut PackageInMemory,
    parts: &'a [Part],
    mut output: Output<'a>,
) -> Result<Output<'a>> {
    let authors = authors(package, &parts[0])?;
    let mut layouts = HashMap::new();
    let no_layout = Layout::default();
    let slides = (1..parts.len()).filter(|&index| parts[index].role == "slide");
    for (number, index) in (1..).zip(slides) {
        let slide = &parts[index];
        let layout_name = slide.related("slideLayout").unwrap_or_default();
        if !layouts.contains_key(layout_name) {
            layouts.insert(layout_name, load_layout(package, layout_name)?);
        }
        Walk::new(package, &mut output, parts, index, &layouts[layout_name]).show_slide(number)?;
        if parts.get(index + 1).is_some_and(|next| next.role == "notesSlide") {
            Walk::new(package, &mut output, parts, index + 1, &no_layout).show_notes()?;
        }
        for link in slide.links.iter().filter(|link| link.kind == "comments") {
            if package.contains(&link.target) {
                show_comments(&package.xml(&link.target)?, &authors, &mut output)?;
            }
        }
    }
    Ok(output)
}

fn load_layout(package: &mut PackageInMemory, name: &str) -> Result<Layout> {
    if !package.contains(name) {
        return Ok(Layout::default());
    }
    let part = Part::load(package, name, "slideLayout")?;
    let master =
        part.related_xml(package, "slideMaster")?.map(|xml| Layout::parse(&xml, None)).transpose()?;
    Layout::parse(&part.xml, master.as_ref())
}

/// The name of each author by ID, for both the old comments and the threaded ones.
fn authors(package: &mut PackageInMemory, main: &Part) -> Result<HashMap<String, String>> {
    let mut authors = HashMap::new();
    for kind in ["commentAuthors", "authors"] {
        let Some(xml) = main.related_xml(package, kind)? else { continue };
        let mut reader = Reader::new(&xml);
        let root = reader.root()?;
        while let Some(author) = reader.child(&root)? {
            if let (Some(id), Some(name)) = (author.attr("id"), author.attr("name")) {
                authors.insert(id.into_owned(), name.into_owned());
            }
        }
    }
    Ok(authors)
}

fn show_comments(xml: &str, authors: &HashMap<String, String>, output: &mut Output) -> Result<()> {
    let label =
        |id: Option<&str>| comment_label(id.and_then(|id| authors.get(id)).map_or("", String::as_str));
    let mut reader = Reader::new(xml);
    let root = reader.root()?;
    while let Some(comment) = reader.child(&root)? {
        // A threaded comment stores its replies before its own text.
        let mut replies = Vec::new();
        let mut text = String::new();
        while let Some(element) = reader.descendant(&comment)? {
            match element.name {
                "text" => text = reader.text(&element)?.into_owned(),
                "txBody" => text = graphics::plain_text(&mut reader, &element)?,
                "reply" => {
                    let label = label(element.attr("authorId").as_deref());
                    replies.push(label + &graphics::plain_text(&mut reader, &element)?);
                }
                _ => {}
            }
        }
        output.show_fixed(&(label(comment.attr("authorId").as_deref()) + &text))?;
        replies.iter().try_for_each(|reply| output.show_fixed(reply))?;
    }
    Ok(())
}
