//! From an image file to pictures that a model can be shown.

mod decode;
pub(crate) mod fit;
mod levels;
mod tiff;

use image::ImageFormat;
use image::metadata::Orientation;

use self::decode::Decoded;
use crate::{Fault, Image, Limits, Picture, Region};

/// An image that has been decoded whole, so that no damaged one is ever passed on.
pub(crate) struct OpenImage {
    bytes: Vec<u8>,
    format: ImageFormat,
    decoded: Decoded,
}

impl OpenImage {
    pub(crate) fn new(bytes: Vec<u8>) -> Result<Self, Fault> {
        let format =
            crate::sniff::image_format(&bytes).ok_or_else(|| Fault::Corrupt("it is not an image".into()))?;
        Ok(Self { decoded: decode::decode(&bytes, format)?, bytes, format })
    }

    /// Describes the image, without a picture.
    pub(crate) fn describe(&self) -> Image {
        let format = if self.format == ImageFormat::WebP {
            "WebP".into()
        } else {
            format!("{:?}", self.format).to_uppercase()
        };
        Image {
            format,
            size: self.decoded.upright_size(),
            remarks: self.decoded.remarks.clone(),
            picture: None,
        }
    }

    /// Describes the image, with a picture of all of it. That is the file itself if it fits the limits.
    pub(crate) fn into_whole(self, limits: Limits) -> Image {
        let image = self.describe();
        let Self { bytes, format, decoded } = self;
        let (width, height) = image.size;
        let fits = width.max(height) <= limits.side && u64::from(width) * u64::from(height) <= limits.pixels;
        let picture = if decoded.is_portable && fits && bytes.len() <= limits.bytes {
            Some(Picture { media_type: format.to_mime_type().into(), width, height, data: bytes })
        } else {
            drop(bytes);
            fit::fit(decoded.pixels, decoded.orientation, format == ImageFormat::Jpeg, limits)
        };
        Image { picture, ..image }
    }

    /// Describes the image, with a picture of a region of it.
    pub(crate) fn part(&mut self, Region { x, y, width, height }: Region, limits: Limits) -> Image {
        // A region is given in the upright image's coordinates.
        let orientation = std::mem::replace(&mut self.decoded.orientation, Orientation::NoTransforms);
        self.decoded.pixels.apply_orientation(orientation);
        self.decoded.is_portable = false;
        let pixels = self.decoded.pixels.crop_imm(x, y, width, height);
        let picture = fit::fit(pixels, Orientation::NoTransforms, self.format == ImageFormat::Jpeg, limits);
        Image { picture, ..self.describe() }
    }
}
