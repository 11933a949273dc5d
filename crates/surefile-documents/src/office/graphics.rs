//! The text of what Word and PowerPoint both embed: pictures, charts, diagrams and equations.

use std::collections::BTreeMap;

use super::output::{Output, row_text};
use crate::Result;
use crate::package::PackageInMemory;
use crate::xml::{Element, Ns, Reader};

/// A picture's description can be a whole generated essay, so it is cut to this many characters.
const MAX_DESCRIPTION: usize = 200;

/// How a picture is shown, from the element that has its name and description.
pub(super) fn picture(properties: Option<&Element>) -> String {
    let mut names = ["descr", "alt", "title", "name"].into_iter().filter_map(|name| properties?.attr(name));
    match names.find(|name| !name.trim().is_empty()) {
        Some(name) => {
            let words: Vec<&str> = name.split_whitespace().collect();
            format!("[picture: {}]", words.join(" ").chars().take(MAX_DESCRIPTION).collect::<String>())
        }
        None => "[picture]".to_owned(),
    }
}

/// Shows the chart or the SmartArt diagram in the part `name`.
pub(super) fn show_part(package: &mut PackageInMemory, name: &str, output: &mut Output) -> Result<()> {
    if !package.contains(name) {
        return Ok(());
    }
    let xml = package.xml(name)?;
    let mut reader = Reader::new(&xml);
    let root = reader.root()?;
    let label = if root.name == "chartSpace" { "[chart]" } else { "[diagram]" };
    let mut categories = Vec::new();
    while let Some(element) = reader.descendant(&root)? {
        if element.is(Ns::Drawing, "p") || element.is(Ns::Chart, "tx") {
            let text = plain_text(&mut reader, &element)?;
            if !text.trim().is_empty() {
                output.show_fixed(&format!("{label} {text}"))?;
            }
        } else if element.is(Ns::Chart, "ser") {
            show_series(&mut reader, &element, &mut categories, output)?;
        }
    }
    Ok(())
}

/// The text of the paragraphs or values inside `parent`, on one line.
pub(super) fn plain_text(reader: &mut Reader, parent: &Element) -> Result<String> {
    let mut text = String::new();
    while let Some(element) = reader.descendant(parent)? {
        match element.name {
            "t" | "v" => text.push_str(&reader.text(&element)?),
            "p" | "br" if !text.is_empty() => text.push(' '),
            _ => {}
        }
    }
    Ok(text)
}

/// Shows a series as a table row, under a row of its categories unless those were the last ones shown.
fn show_series(
    reader: &mut Reader,
    series: &Element,
    shown: &mut Vec<String>,
    output: &mut Output,
) -> Result<()> {
    let mut name = String::new();
    let mut categories = BTreeMap::new();
    let mut values = BTreeMap::new();
    while let Some(child) = reader.child(series)? {
        let points = match child.name {
            "cat" | "xVal" => &mut categories,
            "val" | "yVal" => &mut values,
            "tx" => {
                name = plain_text(reader, &child)?;
                continue;
            }
            _ => continue,
        };
        while let Some(point) = reader.descendant(&child)? {
            if point.name == "pt" {
                let value = plain_text(reader, &point)?;
                points.entry(point.number::<u32>("idx")).or_insert(value);
            }
        }
    }
    // A point may have a category or a value alone.
    for &index in values.keys() {
        categories.entry(index).or_default();
    }
    let row = categories.keys().map(|index| values.remove(index).unwrap_or_default());
    let row = row_text([name].into_iter().chain(row));
    let header: Vec<String> = [String::new()].into_iter().chain(categories.into_values()).collect();
    if header != *shown && header.iter().any(|category| !category.is_empty()) {
        output.show_fixed(&format!("[chart] {}", row_text(header.clone())))?;
        *shown = header;
    }
    output.show_fixed(&format!("[chart] {row}"))
}

/// An equation on one line, such as `(a+b)/2`.
pub(super) fn equation(reader: &mut Reader, element: &Element) -> Result<String> {
    let mut text = String::new();
    let mut sign = None;
    let mut brackets = ["(".into(), ")".into()];
    let mut terms = 0;
    while let Some(child) = reader.child(element)? {
        if child.name.ends_with("Pr") {
            while let Some(property) = reader.child(&child)? {
                match property.name {
                    "chr" => sign = property.attr("val"),
                    "begChr" => brackets[0] = property.attr("val").unwrap_or_default(),
                    "endChr" => brackets[1] = property.attr("val").unwrap_or_default(),
                    _ => {}
                }
            }
            continue;
        }
        let inner = match child.name {
            "t" => reader.text(&child)?.into_owned(),
            "del" => continue,
            _ => equation(reader, &child)?,
        };
        let grouped =
            if inner.chars().all(char::is_alphanumeric) { inner.clone() } else { format!("({inner})") };
        terms += usize::from(matches!(child.name, "e" | "mr"));
        text += &match (element.name, child.name) {
            _ if inner.is_empty() => inner,
            (_, "num") => grouped,
            (_, "den") => format!("/{grouped}"),
            ("limUpp", "lim") | (_, "sup") => format!("^{grouped}"),
            (_, "sub" | "lim") => format!("_{grouped}"),
            ("rad", "e") => format!("√{grouped}"),
            ("nary" | "func", "e") => format!(" {inner}"),
            ("m" | "eqArr", _) if terms > 1 => format!("; {inner}"),
            ("d" | "mr", "e") if terms > 1 => format!(", {inner}"),
            _ => inner,
        };
    }
    Ok(match element.name {
        "d" => format!("{}{text}{}", brackets[0], brackets[1]),
        "nary" => format!("{}{text}", sign.as_deref().unwrap_or("∫")),
        _ => text,
    })
}
