//! Why an edit of a document is refused.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Error;

/// Why an edit cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EditError {
    /// The document cannot be read.
    Unreadable(Error),
    /// The edit cannot be made safely.
    Refused {
        /// The line of the old text, from 1, unless the whole document is meant.
        line: Option<u64>,
        /// What is in the way.
        obstacle: Obstacle,
    },
}

/// What is in the way of an edit. `Display` gives the cause and the next step, in whole sentences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is explained by its words in `Display`")]
pub enum Obstacle {
    AcrossCells,
    AcrossParts,
    Alternatives,
    BoundControl,
    ControlCharacter,
    Description,
    Equation,
    Field,
    Hidden,
    Label,
    LastRow,
    ListLevel,
    LockedControl,
    MergedCell,
    NoEffect,
    NoPlace,
    NoteMark,
    PageBreak,
    Picture,
    Protected,
    Signed,
    SpecialRow,
    Unbreakable,
    Unverified,
}

impl From<Error> for EditError {
    fn from(error: Error) -> Self {
        Self::Unreadable(error)
    }
}

impl From<Obstacle> for EditError {
    fn from(obstacle: Obstacle) -> Self {
        Self::Refused { line: None, obstacle }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AcrossCells => {
                "The edit goes across table cells. Keep every | of a row and change the text between them, or add \
                 or remove a whole row."
            }
            Self::AcrossParts => {
                "The edit joins paragraphs that lie in different shapes, sections or parts. Change each on its own."
            }
            Self::Alternatives => {
                "This text is stored in two forms, which would no longer agree. Change only the text around it."
            }
            Self::BoundControl => {
                "This text is filled in from a list, a date, a check box or a document property, and Word would \
                 put it back. Change only the text around it, or ask the user to set it."
            }
            Self::ControlCharacter => "The new text has a control character, which a document cannot hold. Remove it.",
            Self::Description => {
                "This line only describes a slide, a picture, a chart, a diagram or a slide's comment. Leave it as it is."
            }
            Self::Equation => "The edit goes through an equation. Change only the text around it.",
            Self::Field => {
                "The edit goes through a field, such as a page number, a cross-reference or a table of contents, \
                 whose text the office program computes. Change only the text around it."
            }
            Self::Hidden => "This holds something that is not shown, which would be lost. Change only its text.",
            Self::Label => {
                "An edit cannot add, remove or rename a slide, a picture, a note, a comment or a header. Leave labels \
                 such as \"# Slide 2:\" and \"[footnote 1]\" as they are, and change only the text after them."
            }
            Self::LastRow => "A table cannot lose all its rows. Keep one, or empty its cells.",
            Self::ListLevel => "No list item at this level can be copied. Use the indentation of an existing item.",
            Self::LockedControl => "This text is locked against editing. Ask the user to unlock it.",
            Self::MergedCell => "This cell is covered by a merged one. Put the text in the first cell of the merge.",
            Self::NoEffect => {
                "The edit would change nothing: list numbers and labels are automatic, and a blank line stays if it \
                 holds a page break, a drawing or a comment, or if a table needs it. Change the text itself."
            }
            Self::NoPlace => "A new paragraph needs a paragraph beside it, and a new row a row. Add it next to one.",
            Self::NoteMark => "The edit would change the mark of a footnote or an endnote. Keep the mark in its place.",
            Self::PageBreak => "The edit would remove a page break, shown as ↵. Keep it in its place.",
            Self::Picture => "The edit would change a picture. Keep its [picture] label as it is, in its place.",
            Self::Protected => "The document is protected against editing. Ask the user to lift the protection.",
            Self::Signed => "The document is digitally signed, and an edit would void that. Ask the user for an unsigned copy.",
            Self::SpecialRow => {
                "This row is merged with another, or is part of a form or of a tracked change, so it cannot be \
                 copied or removed. Change only the text in its cells."
            }
            Self::Unbreakable => {
                "A paragraph cannot be split inside a field or a content control. Use ↵ for a line break there."
            }
            Self::Unverified => "The edited document would not read as intended. Try a smaller edit, inside one paragraph.",
        })
    }
}
