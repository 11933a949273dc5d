//! Sound ICO and TIFF files that their decoder refuses, and what it does not tell of a TIFF.

use image::{DynamicImage, ImageFormat, Rgb, RgbImage};

use super::decode::{Decoded, decode};

const BITS_PER_SAMPLE: usize = 258;
const PHOTOMETRIC: usize = 262;
const COLOUR_MAP: usize = 320;

/// A second try, for an icon that holds a PNG without alpha, and for a TIFF with a palette.
pub(super) fn decode_otherwise(bytes: &[u8], format: ImageFormat) -> Option<Decoded> {
    let decoded = match format {
        ImageFormat::Ico => {
            let entries = bytes.get(6..)?.as_chunks::<16>().0.iter().take(bytes[4].into());
            // A width of 0 means 256.
            let largest = entries.max_by_key(|entry| entry[0].wrapping_sub(1))?;
            let start = u32::from_le_bytes([largest[12], largest[13], largest[14], largest[15]]);
            decode(bytes.get(start as usize..)?, ImageFormat::Png).ok()?
        }
        ImageFormat::Tiff => with_palette(&Tiff::new(bytes)?)?,
        _ => return None,
    };
    Some(Decoded { is_portable: false, ..decoded })
}

pub(super) fn has_more_pages(bytes: &[u8]) -> bool {
    Tiff::new(bytes)
        .and_then(|tiff| tiff.number(tiff.first + 2 + 12 * tiff.number(tiff.first, 2)?, 4))
        .is_some_and(|next| next != 0)
}

/// The indices are decoded as if they were shades of grey, and then looked up.
fn with_palette(tiff: &Tiff<'_>) -> Option<Decoded> {
    let photometric = tiff.value_at(PHOTOMETRIC).filter(|&at| tiff.number(at, 2) == Some(3))?;
    let bits = tiff.number(tiff.value_at(BITS_PER_SAMPLE)?, 2).filter(|bits| (1..=8).contains(bits))?;
    let map = tiff.number(tiff.value_at(COLOUR_MAP)?, 4)?;
    let colour = |index: usize| {
        Rgb([0, 1, 2].map(|channel| {
            tiff.number(map + 2 * ((channel << bits) + index), 2).map_or(0, |value| (value >> 8) as u8)
        }))
    };
    let palette: Vec<_> = (0..=255).map(|shade| colour(shade >> (8 - bits))).collect();

    let mut as_grey = tiff.bytes.to_vec();
    as_grey[photometric + usize::from(tiff.is_big_endian)] = 1;
    let decoded = decode(&as_grey, ImageFormat::Tiff).ok()?;
    let shades = decoded.pixels.as_luma8()?;
    let pixels =
        RgbImage::from_fn(shades.width(), shades.height(), |x, y| palette[usize::from(shades[(x, y)][0])]);
    Some(Decoded { pixels: DynamicImage::ImageRgb8(pixels), ..decoded })
}

/// A classic TIFF, as far as its first directory.
struct Tiff<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
    first: usize,
}

impl<'a> Tiff<'a> {
    fn new(bytes: &'a [u8]) -> Option<Self> {
        let tiff = Self { bytes, is_big_endian: bytes.starts_with(b"MM"), first: 0 };
        (tiff.number(2, 2)? == 42).then_some(Self { first: tiff.number(4, 4)?, ..tiff })
    }

    fn value_at(&self, tag: usize) -> Option<usize> {
        let mut entries = (0..self.number(self.first, 2)?).map(|index| self.first + 2 + 12 * index);
        entries.find(|&at| self.number(at, 2) == Some(tag)).map(|at| at + 8)
    }

    fn number(&self, at: usize, len: usize) -> Option<usize> {
        let bytes = self.bytes.get(at..at.checked_add(len)?)?.iter().map(|&byte| usize::from(byte));
        let append = |number, byte| number << 8 | byte;
        Some(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) })
    }
}
