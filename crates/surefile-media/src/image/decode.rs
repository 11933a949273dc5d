//! Decoding a whole image, and deciding whether the file can be passed on unchanged.

use std::io::Cursor;

use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::metadata::Orientation;
use image::{
    AnimationDecoder, DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageFormat, ImageReader,
};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::levels::{Channels, to_8_bits};
use crate::{Fault, MAX_PIXELS, Remark};

const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: u8 = 0xD9;

pub(super) struct Decoded {
    /// The first frame, as stored.
    pub(super) pixels: DynamicImage,
    pub(super) orientation: Orientation,
    pub(super) remarks: Vec<Remark>,
    /// Whether the file can be passed on unchanged: it has a common format and 8-bit samples, and is upright and
    /// undamaged.
    pub(super) is_portable: bool,
}

impl Decoded {
    pub(super) fn upright_size(&self) -> (u32, u32) {
        let (width, height) = (self.pixels.width(), self.pixels.height());
        let is_turned = self.orientation.to_exif() > 4;
        if is_turned { (height, width) } else { (width, height) }
    }
}

pub(super) fn decode(bytes: &[u8], format: ImageFormat) -> Result<Decoded, Fault> {
    match format {
        ImageFormat::Jpeg => decode_jpeg(bytes),
        ImageFormat::Tiff => super::tiff::decode(bytes),
        ImageFormat::Ico => decode_other(bytes, format).or_else(|fault| png_in_icon(bytes).ok_or(fault)),
        _ => decode_other(bytes, format),
    }
}

/// The decoder of icons refuses one that holds a PNG without alpha.
fn png_in_icon(bytes: &[u8]) -> Option<Decoded> {
    let entries = bytes.get(6..)?.as_chunks::<16>().0.iter().take(bytes[4].into());
    // A width of 0 means 256.
    let largest = entries.max_by_key(|entry| entry[0].wrapping_sub(1))?;
    let start = u32::from_le_bytes([largest[12], largest[13], largest[14], largest[15]]);
    let decoded = decode_other(bytes.get(start as usize..)?, ImageFormat::Png).ok()?;
    Some(Decoded { is_portable: false, ..decoded })
}

fn decode_other(bytes: &[u8], format: ImageFormat) -> Result<Decoded, Fault> {
    if format == ImageFormat::Png
        && let Some(&[w0, w1, w2, w3, h0, h1, h2, h3]) = bytes.get(16..24)
    {
        // The PNG decoder would report an absurd size as damage, so the size is checked first.
        check_memory(u32::from_be_bytes([w0, w1, w2, w3]), u32::from_be_bytes([h0, h1, h2, h3]), 0)?;
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(16 * MAX_PIXELS);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(fault)?;
    let (width, height) = decoder.dimensions();
    check_memory(width, height, decoder.color_type().bytes_per_pixel())?;
    let orientation = orientation_in(decoder.exif_metadata().ok().flatten().as_deref());
    let is_8_bit = decoder.color_type().bytes_per_pixel() == decoder.color_type().channel_count();
    let (pixels, stretch) = with_8_bits(DynamicImage::from_decoder(decoder).map_err(fault)?)?;

    let input = || Cursor::new(bytes);
    let (is_animated, is_whole) = match format {
        ImageFormat::Png => (
            PngDecoder::new(input()).and_then(|png| png.is_apng()).map_err(fault)?,
            bytes.ends_with(b"IEND\xAE\x42\x60\x82"),
        ),
        ImageFormat::Gif => match GifDecoder::new(input()).map_err(fault)?.into_frames().nth(1) {
            Some(second) => (true, second.is_ok()),
            None => (false, bytes.ends_with(b";")),
        },
        ImageFormat::WebP => {
            let declared = u32::from_le_bytes([bytes[4], bytes[5], bytes[6], bytes[7]]) as usize;
            // The lossy decoder makes up what is missing.
            if declared > bytes.len() - 7 {
                return Err(cut_off());
            }
            (WebPDecoder::new(input()).map_err(fault)?.has_animation(), declared == bytes.len() - 8)
        }
        _ => (false, false),
    };
    let channels = usize::from(pixels.color().channel_count());
    let is_opaque = || {
        !pixels.has_alpha()
            || pixels.as_bytes().chunks_exact(channels).all(|pixel| pixel[channels - 1] == u8::MAX)
    };
    let is_portable =
        is_whole && is_8_bit && !is_animated && orientation == Orientation::NoTransforms && is_opaque();
    let remarks = is_animated.then_some(Remark::Animated).into_iter().chain(stretch).collect();
    Ok(Decoded { pixels, orientation, remarks, is_portable })
}

/// Some programs keep the prefix that EXIF has in a JPEG when they put it in a WebP or a PNG.
fn orientation_in(exif: Option<&[u8]>) -> Orientation {
    let exif = exif.unwrap_or_default();
    Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(exif))
        .unwrap_or(Orientation::NoTransforms)
}

fn with_8_bits(pixels: DynamicImage) -> Result<(DynamicImage, Option<Remark>), Fault> {
    let Some(wide) = pixels.as_flat_samples_u16() else { return Ok((pixels, None)) };
    let colours = if pixels.color().has_color() { 3 } else { 1 };
    let channels = Channels { colours, has_alpha: pixels.has_alpha() };
    let (levels, stretch) = to_8_bits(wide.samples, channels, u16::MAX.into(), None)?;
    Ok((from_levels(pixels.width(), pixels.height(), levels)?, stretch))
}

/// An image of 8-bit samples. Their number tells whether it is grey or RGB, and whether it has alpha.
pub(super) fn from_levels(width: u32, height: u32, levels: Vec<u8>) -> Result<DynamicImage, Fault> {
    let pixels = match levels.len() / (width as usize * height as usize) {
        1 => ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageLuma8),
        2 => ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageLumaA8),
        3 => ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageRgb8),
        _ => ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageRgba8),
    };
    pixels.ok_or_else(cut_off)
}

/// A lenient decoder fills what is missing with grey and reports success. So the strict one goes first, and the
/// lenient one is only for a file that reaches its end marker.
fn decode_jpeg(bytes: &[u8]) -> Result<Decoded, Fault> {
    let mut headers = markers(bytes).take_while(|(marker, _)| *marker != START_OF_SCAN);
    if let Some(form) = headers.find_map(|(marker, segment)| rare_jpeg_form(marker, segment)) {
        return Err(Fault::Unsupported(format!("a JPEG with {form} is not supported")));
    }
    let attempt = |is_strict: bool| {
        let corrupt = |error: zune_jpeg::errors::DecodeErrors| {
            Fault::Corrupt(error.to_string().trim().trim_matches('"').into())
        };
        let options = DecoderOptions::default()
            .set_strict_mode(is_strict)
            .set_max_width(usize::MAX)
            .set_max_height(usize::MAX);
        let mut decoder = JpegDecoder::new_with_options(
            ZCursor::new(bytes),
            options.jpeg_set_out_colorspace(ColorSpace::RGB),
        );
        decoder.decode_headers().map_err(corrupt)?;
        let (width, height) =
            decoder.info().map(|info| (u32::from(info.width), u32::from(info.height))).unwrap_or_default();
        // A progressive one also keeps two bytes a sample until its last pass.
        check_memory(width, height, 9)?;
        let orientation = orientation_in(decoder.exif().map(Vec::as_slice));
        let is_cmyk = matches!(decoder.input_colorspace(), Some(ColorSpace::CMYK | ColorSpace::YCCK));
        let pixels =
            ImageBuffer::from_raw(width, height, decoder.decode().map_err(corrupt)?).ok_or_else(cut_off)?;
        let is_portable =
            is_strict && !is_cmyk && orientation == Orientation::NoTransforms && reaches_end_marker(bytes);
        Ok(Decoded {
            pixels: DynamicImage::ImageRgb8(pixels),
            orientation,
            remarks: if is_strict { Vec::new() } else { vec![Remark::Damaged] },
            is_portable,
        })
    };
    match attempt(true) {
        Err(Fault::Corrupt(_)) if reaches_end_marker(bytes) => attempt(false).and_then(|decoded| {
            let pixels = decoded.pixels.as_bytes();
            let ends_in_grey = pixels[pixels.len() - 3 * decoded.pixels.width() as usize..]
                .iter()
                .all(|&value| value == 128);
            if ends_in_grey { Err(cut_off()) } else { Ok(decoded) }
        }),
        Err(Fault::Corrupt(_)) => Err(cut_off()),
        other => other,
    }
}

/// Walks the segments, since a thumbnail within one has an end marker of its own.
fn reaches_end_marker(bytes: &[u8]) -> bool {
    markers(bytes).any(|(marker, _)| marker == END_OF_IMAGE)
}

/// Names the forms of JPEG that the decoder would take for damage, by the marker that starts their frame.
fn rare_jpeg_form(marker: u8, segment: &[u8]) -> Option<&'static str> {
    match (marker, segment) {
        (0xC0..=0xC2, [12, ..]) => Some("12-bit samples"),
        (0xC3 | 0xF7, _) => Some("lossless coding"),
        (0xC5..=0xC7, _) => Some("hierarchical coding"),
        (0xC9..=0xCB | 0xCD..=0xCF, _) => Some("arithmetic coding"),
        _ => None,
    }
}

/// Each marker of a JPEG up to its end marker, with the bytes that follow the segment's length.
fn markers(bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = &bytes[2..];
    std::iter::from_fn(move || {
        loop {
            let at = rest.iter().position(|&byte| byte == 0xFF)?;
            match rest[at + 1..] {
                [END_OF_IMAGE, ..] => {
                    rest = &[];
                    return Some((END_OF_IMAGE, rest));
                }
                // A stuffed byte, a restart marker, or padding.
                [0x00 | 0x01 | 0xD0..=0xD8 | 0xFF, ..] => rest = &rest[at + 1..],
                [marker, high, low, ..] => {
                    let segment = &rest[at + 4..];
                    rest =
                        rest.get(at + 2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
                    return Some((marker, segment));
                }
                _ => return None,
            }
        }
    })
}

/// A failed allocation would abort, so the memory is asked for first in a way that can fail.
pub(super) fn check_memory(width: u32, height: u32, bytes_per_pixel: u8) -> Result<(), Fault> {
    match u64::from(width) * u64::from(height) {
        0 => Err(Fault::Corrupt("it has no pixels".into())),
        pixels if pixels > MAX_PIXELS => Err(Fault::TooManyPixels(width, height)),
        pixels => {
            let mut probe = Vec::<u8>::new();
            let reserved = probe.try_reserve_exact(pixels as usize * usize::from(bytes_per_pixel));
            std::hint::black_box(&probe);
            reserved.map_err(|_| Fault::OutOfMemory)
        }
    }
}

/// Like `vec![0; len]`, but a lack of memory is an error.
pub(super) fn zeroed<T: Copy + Default>(len: usize) -> Result<Vec<T>, Fault> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| Fault::OutOfMemory)?;
    values.resize(len, T::default());
    Ok(values)
}

pub(super) fn cut_off() -> Fault {
    Fault::Corrupt("it is cut off".into())
}

fn fault(error: ImageError) -> Fault {
    match error {
        ImageError::IoError(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => cut_off(),
        ImageError::Limits(_) => Fault::OutOfMemory,
        ImageError::Unsupported(error) => Fault::Unsupported(error.to_string()),
        other => Fault::Corrupt(other.to_string()),
    }
}
