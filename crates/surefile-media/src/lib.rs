//! Images, PDF and notebooks for surefile: bytes in, content out.
//!
//! **This crate is internal.** It changes without notice; depend on `surefile` instead.
//!
//! Images and PDF are decoded by large third-party parsers, so that work is done by a [`worker`], which can be a
//! process of its own. The only files that this crate ever opens are the system's fonts.

#[cfg(feature = "documents")]
mod document;
mod image;
pub mod notebook;
#[cfg(feature = "pdf")]
mod pdf;
mod sniff;
pub mod worker;

use serde::{Deserialize, Serialize};
pub use sniff::{Media, sniff};

/// The most pixels that an image may have.
const MAX_PIXELS: u64 = 250_000_000;

/// What a picture must fit within.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// Pixels along either side.
    pub side: u32,
    /// Pixels in all.
    pub pixels: u64,
    /// Bytes, once encoded.
    pub bytes: usize,
}

/// A rectangle of an upright image, in its pixels from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are a rectangle's usual ones")]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl std::fmt::Display for Region {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}

/// An image that every model's API accepts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Picture {
    /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: String,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// The encoded image.
    #[serde(skip)]
    pub data: Vec<u8>,
}

/// An image file, decoded.
#[derive(Debug, Serialize, Deserialize)]
pub struct Image {
    /// The name of its format, such as "PNG".
    pub format: String,
    /// Its original width and height, after applying its orientation.
    pub size: (u32, u32),
    /// What the picture leaves out or changes.
    pub remarks: Vec<Remark>,
    /// `None` if none was asked for, or none fits the limits.
    pub picture: Option<Picture>,
}

/// A way in which an [`Image`]'s picture is not simply the whole image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Remark {
    /// It has more frames than the first, which is the one shown.
    Animated,
    /// It has more pages than the first, which is the one shown.
    MorePages,
    /// Only a smaller copy that the file holds could be shown.
    Preview,
    /// Its pixels have more samples than a picture can show.
    MoreChannels {
        /// How many of the first ones are shown.
        shown: usize,
        /// How many there are.
        total: usize,
    },
    /// Its range of values was stretched over all the picture's levels.
    Stretched {
        /// The least value.
        low: f32,
        /// The greatest.
        high: f32,
    },
    /// It could be decoded only by ignoring errors.
    Damaged,
}

/// A page of a PDF.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Page {
    /// In reading order, and then its form fields and comments.
    pub text: String,
    /// `None` if none was asked for, or none fits the limits.
    pub picture: Option<Picture>,
    /// What the text or the picture lacks.
    pub defects: Vec<PageDefect>,
}

/// Something missing from a [`Page`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PageDefect {
    /// The picture lacks characters, because their font is neither embedded nor installed.
    NoCjkFont,
    /// The text lacks characters, because their font does not say which they are.
    UnmappedText,
    /// Some of the text was guessed from the codes of its glyphs, because their font does not name them.
    GuessedText,
    /// The picture lacks an image that could not be decoded.
    BrokenImage,
    /// The text and the picture lack the page's content, which could not be decoded.
    BrokenContent,
}

/// Why a file cannot be shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// It is damaged. The field says how.
    Corrupt(String),
    /// It needs a password, or uses an unknown cipher.
    Encrypted,
    /// It is valid, but in a form that cannot be decoded. The field says which.
    Unsupported(String),
    /// It has more pixels than an image may. Holds its width and height.
    TooManyPixels(u32, u32),
    /// There is not enough memory for it.
    OutOfMemory,
}

impl Limits {
    /// The largest size with this aspect ratio that fits the limits, which may be larger than the given one. No side is
    /// 0.
    fn largest(self, width: f64, height: f64) -> (u32, u32) {
        let scale =
            (f64::from(self.side) / width.max(height)).min((self.pixels as f64 / (width * height)).sqrt());
        // The epsilon keeps a side that should be exactly at its limit from being rounded down.
        let [width, height] =
            [width, height].map(|side| ((side * scale + 1e-6) as u32).clamp(1, self.side.max(1)));
        (width, height)
    }
}
