//! A document as text.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Limit, MAX_UNPACKED_BYTES, Result};

/// A document as text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Content {
    /// One paragraph or table row on each line. Every line ends in LF, and there is no CR.
    pub text: String,
    /// The headings, sheets or slides, in order.
    pub headings: Vec<Heading>,
    /// What a reader should know about the text as a whole.
    pub notes: Vec<Note>,
    /// An offset in the text and the number of lines before it, so that no line is counted twice.
    #[serde(skip)]
    counted: (usize, u64),
}

/// An entry of a document's outline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading {
    /// 1 is the outermost.
    pub level: u8,
    /// Without the leading `#`.
    pub title: String,
    /// The line of [`Content::text`] that holds it, from 1.
    pub line: u64,
}

/// Something that a reader should know about a document's text. `Display` gives a whole sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Note {
    /// It has tracked changes, which the text shows as accepted.
    TrackedChanges,
    /// Track Changes is on, so an edit will be a tracked change.
    TrackingOn,
    /// Anything else, as a whole sentence.
    Other(String),
}

impl Content {
    /// Adds a line. Line breaks inside it become spaces.
    ///
    /// Fails once the text passes [`MAX_UNPACKED_BYTES`], which a small file can reach by repeating a string.
    pub fn push_line(&mut self, line: &str) -> Result<()> {
        if (self.text.len() + line.len()) as u64 >= MAX_UNPACKED_BYTES {
            return Err(Error::TooLarge(Limit::UnpackedBytes));
        }
        self.text.try_reserve(line.len() + 1)?;
        if memchr::memchr2(b'\n', b'\r', line.as_bytes()).is_some() {
            self.text.push_str(&line.replace("\r\n", " ").replace(['\n', '\r'], " "));
        } else {
            self.text.push_str(line);
        }
        self.text.push('\n');
        Ok(())
    }

    /// Adds a line such as `## Title`, and its entry in the outline.
    pub fn push_heading(&mut self, level: u8, title: &str) -> Result<()> {
        let title = title.replace(['\n', '\r'], " ");
        let marks = "#".repeat(level.into());
        let line = self.next_line();
        self.push_line(&format!("{marks} {title}"))?;
        self.headings.push(Heading { level, title, line });
        Ok(())
    }

    /// The number of the line that the end of the text is on, from 1. The text may only have grown since the last call.
    pub fn next_line(&mut self) -> u64 {
        let (offset, lines) = self.counted;
        let more = memchr::memchr_iter(b'\n', &self.text.as_bytes()[offset..]).count() as u64;
        self.counted = (self.text.len(), lines + more);
        lines + more + 1
    }

    /// Adds a note, unless it is there already.
    pub fn note(&mut self, note: Note) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TrackedChanges => "It has tracked changes, shown as accepted.",
            Self::TrackingOn => "Track Changes is on, so edits are tracked.",
            Self::Other(sentence) => sentence,
        })
    }
}
