//! TIFF. Libraries decompress the strips and tiles, and the rest is done here.
//!
//! The `tiff` crate is not used, because it ignores `FillOrder`, fails on many sound tiled files, and lacks
//! palettes, Group 3 fax and grey with alpha.

mod colours;
mod compression;
mod directory;
mod samples;

use image::DynamicImage;
use image::metadata::Orientation;

use self::colours::Model;
use self::compression::Decompressor;
use self::directory::{Directory, tag};
use self::samples::Layout;
use super::decode::{Decoded, from_levels};
use super::levels::{Channels, to_8_bits};
use crate::{Fault, Remark};

/// A damaged file's directories can form a loop. In a valid file, the second page comes before this many.
const MAX_DIRECTORIES: usize = 64;

/// Decodes the first page.
pub(super) fn decode(bytes: &[u8]) -> Result<Decoded, Fault> {
    let first = Directory::first(bytes)?;
    let all = Vec::from_iter(std::iter::successors(Some(first), Directory::next).take(MAX_DIRECTORIES));
    // Bits 0 and 2 mark a smaller copy of a page, and a transparency mask.
    let mut pages = all.iter().filter(|image| image.number(tag::NEW_SUBFILE_TYPE).unwrap_or(0) & 0b101 == 0);
    let (directory, remark) = match pages.next() {
        Some(page) => (page, pages.next().map(|_| Remark::MorePages)),
        // A camera's raw file keeps the real image in a directory below this one.
        None => (&all[0], Some(Remark::Preview)),
    };
    let mut remarks = Vec::from_iter(remark);
    let pixels = pixels_of(directory, &mut remarks)?;
    let orientation = directory.number(tag::ORIENTATION).and_then(|value| u8::try_from(value).ok());
    let orientation = orientation.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms);
    Ok(Decoded { pixels, orientation, remarks, is_portable: false })
}

fn pixels_of(directory: &Directory<'_>, remarks: &mut Vec<Remark>) -> Result<DynamicImage, Fault> {
    let model = Model::of(directory)?;
    let mut decompressor = Decompressor::new(directory)?;
    let layout = Layout::new(directory, decompressor.compression, model == Model::YCbCr)?;
    if layout.samples_per_pixel < model.samples() {
        return Err(unsupported("fewer samples than its colours need"));
    }
    let alpha = model.alpha(directory, layout.samples_per_pixel);
    let channels = Channels { colours: model.samples(), has_alpha: alpha.is_some() };
    if layout.samples_per_pixel > channels.count() {
        remarks.push(Remark::MoreChannels { shown: channels.count(), total: layout.samples_per_pixel });
    }

    let bytes = if model == Model::Palette {
        if layout.bits > 16 {
            return Err(unsupported("a palette of over 16 bits"));
        }
        let indices = layout.read(directory, &mut decompressor, channels.count(), |value| value as u16)?;
        colours::look_up(directory, &indices, channels.count(), layout.bits)?
    } else {
        let (levels, stretch) = read_levels(directory, &layout, &mut decompressor, channels)?;
        remarks.extend(stretch);
        colours::convert(directory, model, alpha, levels)
    };
    if decompressor.is_flawed {
        remarks.push(Remark::Damaged);
    }
    from_levels(layout.width as u32, layout.height as u32, bytes)
}

/// Reads samples of any type and size, and scales them to 8 bits.
fn read_levels(
    directory: &Directory<'_>,
    layout: &Layout,
    decompressor: &mut Decompressor<'_>,
    channels: Channels,
) -> Result<(Vec<u8>, Option<Remark>), Fault> {
    let (bits, count) = (layout.bits, channels.count());
    let largest = u64::MAX >> (64 - bits);
    let no_data = directory
        .bytes(tag::GDAL_NODATA)
        .and_then(|text| str::from_utf8(text).ok()?.trim_matches(['\0', ' ']).parse::<f32>().ok());
    let (to_float, white): (fn(u64, u32) -> f32, f32) = match (directory.number(tag::SAMPLE_FORMAT), bits) {
        (None | Some(1 | 4), 8) => {
            return Ok((layout.read(directory, decompressor, count, |value| value as u8)?, None));
        }
        (None | Some(1 | 4), ..8) => {
            let levels = Vec::from_iter((0..=largest).map(|value| (value * 255 / largest) as u8));
            return Ok((layout.read(directory, decompressor, count, |value| levels[value as usize])?, None));
        }
        (None | Some(1 | 4), ..=16) => {
            let samples = layout.read(directory, decompressor, count, |value| value as u16)?;
            return to_8_bits(&samples, channels, largest as f32, no_data);
        }
        (None | Some(1 | 4), _) => (|value, _| value as f32, largest as f32),
        (Some(2), _) => {
            (|value, bits| ((value << (64 - bits)).cast_signed() >> (64 - bits)) as f32, (largest / 2) as f32)
        }
        (Some(3), 16) => (|value, _| half_float(value as u32), 1.0),
        (Some(3), 32) => (|value, _| f32::from_bits(value as u32), 1.0),
        (Some(3), 64) => (|value, _| f64::from_bits(value) as f32, 1.0),
        (Some(3), _) => return Err(unsupported(&format!("{bits}-bit floating-point samples"))),
        (Some(_), _) => return Err(unsupported("complex numbers as samples")),
    };
    let samples = layout.read(directory, decompressor, count, |value| to_float(value, bits))?;
    to_8_bits(&samples, channels, white, no_data)
}

/// Converts a half-precision float. Infinity becomes NaN, since neither can be drawn.
fn half_float(bits: u32) -> f32 {
    if bits & 0x7C00 == 0x7C00 {
        return f32::NAN;
    }
    // The exponents of the two formats are biased by 15 and by 127.
    f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13) * 2f32.powi(127 - 15)
}

fn unsupported(what: &str) -> Fault {
    Fault::Unsupported(format!("a TIFF with {what} is not supported"))
}
