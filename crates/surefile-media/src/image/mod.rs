//! From an image file to a picture that a model can be shown.

mod decode;
pub(crate) mod fit;
mod levels;
mod tiff;

use image::ImageFormat;

use crate::{Fault, Image, Limits, Picture};

/// Always decodes the whole image, so that a damaged one is never passed on.
pub(crate) fn read(bytes: Vec<u8>, limits: Option<Limits>) -> Result<Image, Fault> {
    let format =
        crate::sniff::image_format(&bytes).ok_or_else(|| Fault::Corrupt("it is not an image".into()))?;
    let decoded = decode::decode(&bytes, format)?;
    let (width, height) = decoded.upright_size();
    let remarks = decoded.remarks;
    let picture = limits.and_then(|limits| {
        let fits = width.max(height) <= limits.side && u64::from(width) * u64::from(height) <= limits.pixels;
        if decoded.is_portable && fits && bytes.len() <= limits.bytes {
            return Some(Picture { media_type: format.to_mime_type().into(), width, height, data: bytes });
        }
        drop(bytes);
        fit::fit(decoded.pixels, decoded.orientation, format == ImageFormat::Jpeg, limits)
    });
    let format =
        if format == ImageFormat::WebP { "WebP".into() } else { format!("{format:?}").to_uppercase() };
    Ok(Image { format, size: (width, height), remarks, picture })
}
