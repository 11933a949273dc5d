//! The part of an image that a read shows, and cutting a tall part into strips.

use std::path::Path;

use surefile_media::Region;

use super::layout::LONGEST_SIDE;
use crate::base::refusal::{Problem, Refusal};

/// An image that is more than this many times as tall as it is wide would be illegible as one picture.
const TALL_RATIO: u64 = 3;
/// Each strip repeats this many rows of the picture before it, so that every line of text is whole in one of them.
const OVERLAP: u64 = 40;

/// Parses `x,y,width,height`, and clips it to an image of this size. An empty text is the whole image.
pub(super) fn parse(text: &str, (width, height): (u32, u32), path: &Path) -> Result<Region, Refusal> {
    // Models that must fill in every argument send zeros.
    if text.trim_matches([' ', ',', '0']).is_empty() {
        return Ok(Region { x: 0, y: 0, width, height });
    }
    let refusal = || Problem::BadRegion { path, width, height }.into();
    let words =
        text.trim_matches([' ', '[', ']', '(', ')']).split([',', ' ']).filter(|word| !word.is_empty());
    let numbers: Option<Vec<f64>> = words.map(|word| word.parse().ok()).collect();
    let Some(&[x, y, wanted_width, wanted_height]) = numbers.as_deref() else { return Err(refusal()) };
    // Fractions of the image, such as 0,0,0.5,0.5, are refused rather than taken for a single pixel.
    if ![wanted_width, wanted_height].iter().all(|&len| len >= 1.0) || x.is_nan() || y.is_nan() {
        return Err(refusal());
    }
    let clip = |start: f64, len: f64, max: u32| {
        let [first, end] = [start, start + len].map(|edge| (edge.round() as u32).min(max));
        (first, end.saturating_sub(first))
    };
    let (x, width) = clip(x, wanted_width, width);
    let (y, height) = clip(y, wanted_height, height);
    if width == 0 || height == 0 { Err(refusal()) } else { Ok(Region { x, y, width, height }) }
}

/// Whether a region of an image of this size is shown in strips, if a picture may have this many pixels.
pub(super) fn needs_strips(region: Region, (width, height): (u32, u32), pixels: u64) -> bool {
    let is_tall = |width: u32, height: u32| u64::from(height) > TALL_RATIO * u64::from(width);
    // The rest of a tall image is shown in strips too, even when that rest is no longer tall itself.
    first_strip(region, pixels).height < region.height
        && region.height > region.width
        && (is_tall(region.width, region.height) || is_tall(width, height))
}

/// The first strip of `rest`, as tall as a picture of at most `pixels` can show without making it narrower.
pub(super) fn first_strip(rest: Region, pixels: u64) -> Region {
    let shown_width = u64::from(rest.width.min(LONGEST_SIDE));
    // With a small budget the picture is scaled down anyway, or the strips would be too thin to read.
    let shown_height = (pixels / shown_width).clamp(8 * OVERLAP, LONGEST_SIDE.into());
    let height = shown_height * u64::from(rest.width) / shown_width;
    Region { height: height.min(rest.height.into()) as u32, ..rest }
}

/// What is left of `rest` to show after its first strip.
pub(super) fn after_strip(rest: Region, strip: Region) -> Option<Region> {
    let overlap = OVERLAP * u64::from(rest.width) / u64::from(rest.width.min(LONGEST_SIDE));
    let step = strip.height.saturating_sub(overlap as u32);
    (strip.height < rest.height).then(|| Region { y: rest.y + step, height: rest.height - step, ..rest })
}
