//! The bullets of a slide's paragraphs, which mostly come from its layout and its master.

use crate::Result;
use crate::numerals;
use crate::xml::{Element, Ns, Reader};

pub(super) const LEVELS: usize = 9;

#[derive(Clone, PartialEq)]
pub(super) enum Bullet {
    None,
    Sign,
    /// A scheme such as `alphaLcParenR`, and the first number.
    Number(String, u32),
}

/// The bullet of each level, where one is given.
pub(super) type Bullets = [Option<Bullet>; LEVELS];

/// A shape's link to the shape of the layout that it inherits from.
#[derive(Clone)]
pub(super) struct Placeholder {
    pub kind: String,
    index: u32,
}

/// The bullets that a layout or a master gives.
#[derive(Default)]
pub(super) struct Layout {
    placeholders: Vec<(Placeholder, Bullets)>,
    /// For the placeholders that hold body text.
    body: Bullets,
}

impl Placeholder {
    pub(super) fn of(element: &Element) -> Self {
        let kind = element.attr("type").map_or_else(|| "obj".to_owned(), String::from);
        Self { kind, index: element.number("idx").unwrap_or(0) }
    }

    pub(super) fn is_title(&self) -> bool {
        matches!(self.kind.as_str(), "title" | "ctrTitle")
    }

    pub(super) fn is_body(&self) -> bool {
        matches!(self.kind.as_str(), "body" | "obj" | "subTitle")
    }
}

impl Layout {
    /// Reads a master, or a layout on top of its `master`.
    pub(super) fn parse(xml: &str, master: Option<&Layout>) -> Result<Self> {
        let mut layout = Self::default();
        let mut reader = Reader::new(xml);
        let root = reader.root()?;
        let mut placeholder = None;
        while let Some(element) = reader.descendant(&root)? {
            match element.name {
                "sp" => placeholder = None,
                "ph" => placeholder = Some(Placeholder::of(&element)),
                "bodyStyle" => layout.body = read_levels(&mut reader, &element)?,
                "lstStyle" => {
                    let bullets = read_levels(&mut reader, &element)?;
                    layout.placeholders.extend(placeholder.take().map(|placeholder| (placeholder, bullets)));
                }
                _ => {}
            }
        }
        if let Some(master) = master {
            let body = master.placeholders.iter().find(|(placeholder, _)| placeholder.is_body());
            layout.body = inherit(body.map(|(_, bullets)| bullets.clone()).unwrap_or_default(), &master.body);
        }
        Ok(layout)
    }

    pub(super) fn bullets(&self, placeholder: &Placeholder) -> Bullets {
        if !placeholder.is_body() {
            return Bullets::default();
        }
        let mut candidates = self.placeholders.iter().filter(|(other, _)| other.is_body());
        let same = candidates.clone().find(|(other, _)| other.index == placeholder.index);
        let own = same.or_else(|| candidates.find(|(other, _)| other.kind == placeholder.kind));
        inherit(own.map(|(_, bullets)| bullets.clone()).unwrap_or_default(), &self.body)
    }
}

/// `own`, with the gaps filled from `inherited`.
pub(super) fn inherit(mut own: Bullets, inherited: &Bullets) -> Bullets {
    for (bullet, inherited) in own.iter_mut().zip(inherited) {
        if bullet.is_none() {
            bullet.clone_from(inherited);
        }
    }
    own
}

/// Reads a list of `lvl1pPr`, `lvl2pPr` and so on.
pub(super) fn read_levels(reader: &mut Reader, list: &Element) -> Result<Bullets> {
    let mut bullets = Bullets::default();
    while let Some(level) = reader.child(list)? {
        if let [b'l', b'v', b'l', digit @ b'1'..=b'9', ..] = level.name.as_bytes() {
            bullets[usize::from(digit - b'1')] = read_bullet(reader, &level)?;
        }
    }
    Ok(bullets)
}

/// The bullet that a paragraph's properties give.
pub(super) fn read_bullet(reader: &mut Reader, properties: &Element) -> Result<Option<Bullet>> {
    let mut bullet = None;
    while let Some(child) = reader.child(properties)? {
        match (child.ns, child.name) {
            (Ns::Drawing, "buNone") => bullet = Some(Bullet::None),
            (Ns::Drawing, "buChar" | "buBlip") => bullet = Some(Bullet::Sign),
            (Ns::Drawing, "buAutoNum") => {
                let scheme = child.attr("type").unwrap_or_default().into_owned();
                bullet = Some(Bullet::Number(scheme, child.number("startAt").unwrap_or(1)));
            }
            _ => {}
        }
    }
    Ok(bullet)
}

/// An item's number under a scheme, such as `b)` for `alphaLcParenR`.
pub(super) fn numeral(scheme: &str, number: u32) -> String {
    let format = match scheme.get(..7) {
        Some("alphaLc") => "lowerLetter",
        Some("alphaUc") => "upperLetter",
        Some("romanLc") => "lowerRoman",
        Some("romanUc") => "upperRoman",
        _ => "decimal",
    };
    let number = numerals::format(number, format);
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({number})"),
        _ if scheme.ends_with("ParenR") => format!("{number})"),
        _ if scheme.ends_with("Plain") => number,
        _ => format!("{number}."),
    }
}
