//! Word documents and PowerPoint presentations: reading them as text, and editing that text.
//!
//! [`docx`] and [`pptx`] walk the XML and hand each paragraph to an [`Output`]. For an edit the output also keeps a
//! [`map::Map`] from each line to its XML. Reading and editing share that one walk, so they cannot disagree.

mod docx;
mod edit;
mod graphics;
mod map;
mod output;
mod pptx;

pub use edit::{EditError, Obstacle, Reviser, edit, place_to_append};
use output::Output;

use crate::package::{Package, PackageInMemory, Relationship};
use crate::{Content, Error, Kind, Result};

/// An XML part whose text can be edited.
struct Part {
    name: String,
    /// The kind of the relationship that leads to it, such as `footnotes`.
    role: String,
    xml: String,
    links: Vec<Relationship>,
}

/// Reads a docx or a pptx.
pub(crate) fn read(bytes: &[u8], kind: Kind) -> Result<Content> {
    let mut package = Package::open(bytes)?;
    let parts = load(&mut package, kind)?;
    Ok(render(&mut package, kind, &parts, Output::text_only())?.content)
}

/// The parts that hold the text. The main part comes first.
fn load(package: &mut PackageInMemory, kind: Kind) -> Result<Vec<Part>> {
    let name = package.related("", "officeDocument")?.ok_or_else(|| Error::corrupt("it has no main part"))?;
    let main = Part::load(package, &name, "officeDocument")?;
    let mut parts =
        if kind == Kind::Docx { docx::load(package, &main)? } else { pptx::load(package, &main)? };
    parts.insert(0, main);
    Ok(parts)
}

fn render<'a>(
    package: &mut PackageInMemory,
    kind: Kind,
    parts: &'a [Part],
    output: Output<'a>,
) -> Result<Output<'a>> {
    if kind == Kind::Docx {
        docx::render(package, parts, output)
    } else {
        pptx::render(package, parts, output)
    }
}

impl Part {
    fn load(package: &mut PackageInMemory, name: &str, role: &str) -> Result<Self> {
        let xml = package.xml(name)?;
        let mut links = package.relationships(name)?;
        links.retain(|link| !link.is_external);
        Ok(Self { name: name.to_owned(), role: role.to_owned(), xml, links })
    }

    /// The part that the XML calls `id`.
    fn target(&self, id: &str) -> Option<&str> {
        self.links.iter().find(|link| link.id == id).map(|link| link.target.as_str())
    }

    /// The first linked part of this kind.
    fn related(&self, kind: &str) -> Option<&str> {
        self.links.iter().find(|link| link.kind == kind).map(|link| link.target.as_str())
    }

    /// The XML of the first linked part of this kind. Office programs open a file that lacks such a part.
    fn related_xml(&self, package: &mut PackageInMemory, kind: &str) -> Result<Option<String>> {
        match self.related(kind) {
            Some(name) if package.contains(name) => package.xml(name).map(Some),
            _ => Ok(None),
        }
    }
}
