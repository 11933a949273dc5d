//! Shrinking and encoding pixels until they fit.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{self, CompressionType, PngEncoder};
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};

use crate::{Limits, Picture};

/// If the last of these is still too large, the picture is shrunk, which keeps it more legible than a lower quality.
const JPEG_QUALITIES: [u8; 3] = [85, 70, 50];

/// PNG keeps small text sharp, so it is tried first unless the pixels are a photo's. Nothing is enlarged.
pub(crate) fn fit(
    pixels: DynamicImage,
    orientation: Orientation,
    is_photo: bool,
    limits: Limits,
) -> Option<Picture> {
    let pixels = opaque(pixels);
    let (width, height) = limits.largest(pixels.width().into(), pixels.height().into());
    let mut size = (width.min(pixels.width()), height.min(pixels.height()));
    while u64::from(size.0) * u64::from(size.1) <= limits.pixels {
        let mut sized = resized(&pixels, size)?;
        sized.apply_orientation(orientation);
        let lossless = std::iter::once_with(|| encode_png(&sized)).take(usize::from(!is_photo));
        let lossy = JPEG_QUALITIES.iter().map(|&quality| encode_jpeg(&sized, quality));
        let mut smallest = usize::MAX;
        for (media_type, data) in lossless.chain(lossy).flatten() {
            if data.len() <= limits.bytes {
                return Some(Picture {
                    media_type: media_type.into(),
                    width: sized.width(),
                    height: sized.height(),
                    data,
                });
            }
            smallest = smallest.min(data.len());
        }
        if size.0.max(size.1) <= 16 {
            break;
        }
        let scale = (limits.bytes as f64 / smallest as f64).sqrt().clamp(0.3, 0.9);
        size = (((f64::from(size.0) * scale) as u32).max(1), ((f64::from(size.1) * scale) as u32).max(1));
    }
    None
}

/// 8-bit grey or RGB. A model's API may put transparency on black, and so hide black text; here it goes on white,
/// or on dark grey if the image itself is all but white.
fn opaque(pixels: DynamicImage) -> DynamicImage {
    match pixels.color() {
        color if color.has_alpha() => {}
        color if color.has_color() => return pixels.into_rgb8().into(),
        _ => return pixels.into_luma8().into(),
    }
    let (width, height) = (pixels.width(), pixels.height());
    let mut bytes = pixels.into_rgba8().into_raw();
    let (light, coverage) =
        bytes.as_chunks().0.iter().fold((0, 0), |(light, coverage), &[red, green, blue, alpha]| {
            (light + u64::from(red.min(green).min(blue)) * u64::from(alpha), coverage + u64::from(alpha))
        });
    let is_mostly_clear = coverage < 128 * u64::from(width) * u64::from(height);
    let background = if is_mostly_clear && light > 225 * coverage { 64 } else { 255 };
    let count = bytes.len() / 4;
    for index in 0..count {
        let alpha = u32::from(bytes[4 * index + 3]);
        for channel in 0..3 {
            bytes[3 * index + channel] =
                ((u32::from(bytes[4 * index + channel]) * alpha + background * (255 - alpha)) / 255) as u8;
        }
    }
    bytes.truncate(3 * count);
    RgbImage::from_raw(width, height, bytes).unwrap_or_default().into()
}

fn resized(pixels: &DynamicImage, (width, height): (u32, u32)) -> Option<DynamicImage> {
    if (width, height) == (pixels.width(), pixels.height()) {
        return Some(pixels.clone());
    }
    if pixels.color().has_color() {
        RgbImage::from_raw(width, height, resampled::<U8x3>(pixels, width, height)?).map(Into::into)
    } else {
        GrayImage::from_raw(width, height, resampled::<U8>(pixels, width, height)?).map(Into::into)
    }
}

/// The untyped `Resizer::resize` would compile the code for all thirteen kinds of pixel, which takes a minute and 4 MB.
fn resampled<P: PixelTrait>(pixels: &DynamicImage, width: u32, height: u32) -> Option<Vec<u8>> {
    let source = TypedImageRef::<P>::from_buffer(pixels.width(), pixels.height(), pixels.as_bytes()).ok()?;
    let mut bytes = vec![0; width as usize * height as usize * P::size()];
    let mut target = TypedImage::<P>::from_buffer(width, height, &mut bytes).ok()?;
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Lanczos3));
    Resizer::new().resize_typed(&source, &mut target, &options).ok()?;
    Some(bytes)
}

fn encode_png(pixels: &DynamicImage) -> Option<(&'static str, Vec<u8>)> {
    let mut data = Vec::new();
    pixels
        .write_with_encoder(PngEncoder::new_with_quality(
            &mut data,
            CompressionType::Level(2),
            png::FilterType::Up,
        ))
        .ok()?;
    Some(("image/png", data))
}

fn encode_jpeg(pixels: &DynamicImage, quality: u8) -> Option<(&'static str, Vec<u8>)> {
    let mut data = Vec::new();
    pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut data, quality)).ok()?;
    Some(("image/jpeg", data))
}
