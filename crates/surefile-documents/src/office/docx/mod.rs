//! Reading a Word document: its body, and then its notes, headers and footers.

mod blocks;
mod numbering;
mod runs;
mod styles;

use std::collections::{BTreeMap, HashMap, HashSet};

use numbering::Numbering;
use runs::Field;
use styles::Styles;

use super::map::Scope;
use super::{Obstacle, Output, Part, graphics};
use crate::package::PackageInMemory;
use crate::xml::{Element, Ns, Reader};
use crate::{Error, Note, Result};

/// The parts that hold text besides the main one, in the order in which they are shown.
const ROLES: [&str; 5] = ["footnotes", "endnotes", "comments", "header", "footer"];

/// The state of one walk through a document.
struct Walk<'a, 'p, 'b> {
    package: &'p mut PackageInMemory<'b>,
    parts: &'a [Part],
    output: Output<'a>,
    styles: Styles,
    numbering: Numbering,
    /// The comments that have not been shown yet, by ID.
    comments: BTreeMap<i64, Story<'a>>,
    /// The number of each footnote and endnote that the text refers to, by its element's name and its ID.
    note_numbers: HashMap<&'static str, HashMap<i64, usize>>,
    /// The notes whose marks a tracked change deletes.
    deleted_notes: HashSet<(&'static str, i64)>,
    /// `first` or `even` for the headers and footers of those pages, by the ID of their relationship.
    page_kinds: HashMap<String, String>,
    /// The fields that are open at this point of the story.
    fields: Vec<Field>,
    /// What the current line refers to, which is shown after it.
    attachments: Vec<Attachment<'a>>,
}

/// A stretch of paragraphs with a label of its own, such as a footnote or a text box.
struct Story<'a> {
    part: usize,
    label: String,
    /// It stands just after the start tag of `root`.
    reader: Reader<'a>,
    root: Element<'a>,
}

enum Attachment<'a> {
    Story(Box<Story<'a>>),
    /// A chart or a diagram, by the name of its part.
    Graphic(&'a str),
    Line(String),
}

/// Where a paragraph stands.
#[derive(Clone, Copy)]
struct Place<'l> {
    part: usize,
    label: &'l str,
    scope: Scope,
}

pub(super) fn load(package: &mut PackageInMemory, main: &Part) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let mut seen = HashSet::from([main.name.to_ascii_lowercase()]);
    for role in ROLES {
        for link in main.links.iter().filter(|link| link.kind == role) {
            if package.contains(&link.target) && seen.insert(link.target.to_ascii_lowercase()) {
                parts.push(Part::load(package, &link.target, role)?);
            }
        }
    }
    Ok(parts)
}

pub(super) fn render<'a>(
    package: &mut PackageInMemory,
    parts: &'a [Part],
    mut output: Output<'a>,
) -> Result<Output<'a>> {
    let main = &parts[0];
    let styles = main.related_xml(package, "styles")?.map(|xml| Styles::parse(&xml)).transpose()?;
    let styles = styles.unwrap_or_default();
    let numbering = main.related_xml(package, "numbering")?.map(|xml| Numbering::parse(&xml, &styles));
    if let Some(settings) = main.related_xml(package, "settings")? {
        read_settings(&settings, &mut output)?;
    }
    output.map.heading_styles.clone_from(&styles.headings);
    let mut walk = Walk {
        package,
        parts,
        output,
        styles,
        numbering: numbering.transpose()?.unwrap_or_default(),
        comments: BTreeMap::new(),
        note_numbers: HashMap::new(),
        deleted_notes: HashSet::new(),
        page_kinds: HashMap::new(),
        fields: Vec::new(),
        attachments: Vec::new(),
    };
    if let Some(part) = parts.iter().position(|part| part.role == "comments") {
        for (id, mut story) in walk.entries(part)? {
            let author = story.root.attr("author").unwrap_or_default();
            story.label = comment_label(&author);
            walk.comments.insert(id, story);
        }
    }
    for part in 0..parts.len() {
        walk.show_part(part)?;
    }
    Ok(walk.output)
}

/// How a comment's lines begin.
pub(super) fn comment_label(author: &str) -> String {
    let author: String = author.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(100).collect();
    if author.is_empty() { "[comment] ".to_owned() } else { format!("[comment by {author}] ") }
}

fn read_settings(xml: &str, output: &mut Output) -> Result<()> {
    let mut reader = Reader::new(xml);
    let root = reader.root()?;
    while let Some(setting) = reader.child(&root)? {
        if setting.name == "trackRevisions" {
            output.map.is_tracking |= is_on(&setting);
        }
        if setting.name == "documentProtection" && setting.attr("enforcement").is_some_and(|on| is_true(&on))
        {
            match setting.attr("edit").as_deref() {
                Some("trackedChanges") => output.map.is_tracking = true,
                Some("readOnly" | "comments" | "forms") => output.map.protection = Some(Obstacle::Protected),
                _ => {}
            }
        }
    }
    if output.map.is_tracking {
        output.content.note(Note::TrackingOn);
    }
    Ok(())
}

/// Whether a switch such as `<w:vanish/>` is on.
fn is_on(switch: &Element) -> bool {
    switch.attr("val").is_none_or(|value| is_true(&value))
}

fn is_true(value: &str) -> bool {
    !matches!(value, "0" | "false" | "off")
}

impl<'a> Walk<'a, '_, '_> {
    fn show_part(&mut self, part: usize) -> Result<()> {
        let Part { role, xml, name, .. } = &self.parts[part];
        let mut reader = Reader::new(xml);
        match role.as_str() {
            "footnotes" => self.show_notes(part, "footnote"),
            "endnotes" => self.show_notes(part, "endnote"),
            // These are the comments that no text refers to.
            "comments" => {
                std::mem::take(&mut self.comments).into_values().try_for_each(|story| self.show(story))
            }
            "header" | "footer" => {
                let link = self.parts[0].links.iter().find(|link| link.target == *name);
                let label = match link.and_then(|link| self.page_kinds.get(&link.id)).map(String::as_str) {
                    Some("first") => format!("[first-page {role}] "),
                    Some("even") => format!("[even-page {role}] "),
                    _ => format!("[{role}] "),
                };
                let root = reader.root()?;
                self.show(Story { part, label, reader, root })
            }
            _ => {
                let document = reader.root()?;
                while let Some(root) = reader.child(&document)? {
                    if root.is(Ns::Word, "body") {
                        return self.show(Story { part, label: String::new(), reader, root });
                    }
                }
                Err(Error::corrupt("it has no body"))
            }
        }
    }

    fn show_notes(&mut self, part: usize, kind: &'static str) -> Result<()> {
        let mut notes = Vec::new();
        for (id, story) in self.entries(part)? {
            let is_separator = story.root.attr("type").is_some_and(|kind| kind != "normal");
            let is_referred_to = self.note_numbers.get(kind).is_some_and(|numbers| numbers.contains_key(&id));
            if !is_separator && (is_referred_to || !self.deleted_notes.contains(&(kind, id))) {
                notes.push((self.note_number(kind, id), story));
            }
        }
        notes.sort_by_key(|&(number, _)| number);
        for (number, story) in notes {
            self.show(Story { label: format!("[{kind} {number}] "), ..story })?;
        }
        Ok(())
    }

    /// Notes are numbered in the order in which the text refers to them.
    fn note_number(&mut self, kind: &'static str, id: i64) -> usize {
        let numbers = self.note_numbers.entry(kind).or_default();
        let next = numbers.len() + 1;
        *numbers.entry(id).or_insert(next)
    }

    /// The notes or comments of a part, with their IDs.
    fn entries(&self, part: usize) -> Result<Vec<(i64, Story<'a>)>> {
        let mut reader = Reader::new(&self.parts[part].xml);
        let list = reader.root()?;
        let mut entries = Vec::new();
        while let Some(root) = reader.child(&list)? {
            if let Some(id) = root.number("id") {
                entries.push((id, Story { part, label: String::new(), reader: reader.clone(), root }));
            }
        }
        Ok(entries)
    }

    fn show(&mut self, mut story: Story<'a>) -> Result<()> {
        let outer_fields = std::mem::take(&mut self.fields);
        let place = Place { part: story.part, label: &story.label, scope: Scope::default() };
        self.blocks(&mut story.reader, &story.root, place)?;
        self.fields = outer_fields;
        Ok(())
    }

    /// Shows what the last line refers to. In a table that waits until the row has ended.
    fn show_attachments(&mut self) -> Result<()> {
        if self.output.is_in_cell() {
            return Ok(());
        }
        for attachment in std::mem::take(&mut self.attachments) {
            match attachment {
                Attachment::Story(story) => self.show(*story)?,
                Attachment::Graphic(name) => graphics::show_part(self.package, name, &mut self.output)?,
                Attachment::Line(line) => self.output.show_fixed(&line)?,
            }
        }
        Ok(())
    }
}
