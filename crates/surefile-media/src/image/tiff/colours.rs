//! From a TIFF's samples to grey or RGB.

use super::directory::{Directory, tag};
use super::unsupported;
use crate::Fault;
use crate::image::decode::zeroed;

/// What the samples of a pixel mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Model {
    WhiteIsZero,
    BlackIsZero,
    Rgb,
    Palette,
    Cmyk,
    YCbCr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alpha {
    Premultiplied,
    Straight,
}

impl Model {
    pub(super) fn of(directory: &Directory<'_>) -> Result<Self, Fault> {
        match directory.number(tag::PHOTOMETRIC_INTERPRETATION) {
            Some(0) => Ok(Self::WhiteIsZero),
            Some(1 | 4) => Ok(Self::BlackIsZero),
            Some(2) => Ok(Self::Rgb),
            Some(3) => Ok(Self::Palette),
            Some(5) if directory.number(tag::INK_SET) == Some(2) => Err(unsupported("inks other than CMYK")),
            Some(5) => Ok(Self::Cmyk),
            Some(6) => Ok(Self::YCbCr),
            Some(8..=10) => Err(unsupported("Lab colours")),
            Some(32803 | 34892) => Err(unsupported("a camera's raw data")),
            Some(other) => Err(unsupported(&format!("colours of type {other}"))),
            // The tag is required, but other readers do without it in the same way.
            None if directory.number(tag::SAMPLES_PER_PIXEL) >= Some(3) => Ok(Self::Rgb),
            None if directory.number(tag::BITS_PER_SAMPLE) > Some(1) => Ok(Self::BlackIsZero),
            None => Ok(Self::WhiteIsZero),
        }
    }

    /// How many samples of a pixel give its colour.
    pub(super) fn samples(self) -> usize {
        match self {
            Self::WhiteIsZero | Self::BlackIsZero | Self::Palette => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }

    /// The kind of alpha in the sample after the colours, if it is alpha.
    pub(super) fn alpha(self, directory: &Directory<'_>, samples_per_pixel: usize) -> Option<Alpha> {
        match directory.number(tag::EXTRA_SAMPLES) {
            _ if samples_per_pixel <= self.samples() => None,
            Some(1) => Some(Alpha::Premultiplied),
            Some(2) => Some(Alpha::Straight),
            None if self == Self::Rgb && samples_per_pixel == 4 => Some(Alpha::Straight),
            _ => None,
        }
    }
}

/// Turns 8-bit samples into grey or RGB. Any alpha stays last in its pixel, and is no longer premultiplied.
pub(super) fn convert(
    directory: &Directory<'_>,
    model: Model,
    alpha: Option<Alpha>,
    mut samples: Vec<u8>,
) -> Vec<u8> {
    let channels = model.samples() + usize::from(alpha.is_some());
    if alpha == Some(Alpha::Premultiplied) {
        for (alpha, colours) in samples.chunks_exact_mut(channels).filter_map(<[u8]>::split_last_mut) {
            for colour in colours {
                *colour = (u32::from(*colour) * 255 / u32::from(*alpha).max(1)).min(255) as u8;
            }
        }
    }
    match model {
        Model::WhiteIsZero => samples.iter_mut().step_by(channels).for_each(|grey| *grey = !*grey),
        Model::YCbCr => ycbcr_to_rgb(directory, &mut samples, channels),
        Model::Cmyk => cmyk_to_rgb(&mut samples, channels),
        Model::BlackIsZero | Model::Rgb | Model::Palette => {}
    }
    samples
}

/// Looks up the indices in the colour map. With two channels, the second is alpha.
pub(super) fn look_up(
    directory: &Directory<'_>,
    samples: &[u16],
    channels: usize,
    bits: u32,
) -> Result<Vec<u8>, Fault> {
    let map = directory.numbers(tag::COLOR_MAP)?;
    if map.len() < 3 << bits {
        return Err(Fault::Corrupt("its palette is incomplete".into()));
    }
    // The map should hold 16-bit values, but some programs write 8-bit ones.
    let shift = if map.iter().all(|&value| value < 256) { 0 } else { 8 };
    let mut pixels = zeroed::<u8>(samples.len() / channels * (channels + 2))?;
    for (pixel, sample) in pixels.chunks_exact_mut(channels + 2).zip(samples.chunks_exact(channels)) {
        for (channel, colour) in pixel[..3].iter_mut().enumerate() {
            *colour = (map[channel * (map.len() / 3) + usize::from(sample[0])] >> shift) as u8;
        }
        if let Some(&alpha) = sample.get(1) {
            pixel[3] = (u32::from(alpha) * 255 / ((1 << bits) - 1)) as u8;
        }
    }
    Ok(pixels)
}

fn ycbcr_to_rgb(directory: &Directory<'_>, samples: &mut [u8], channels: usize) {
    let [red_share, green_share, blue_share] =
        directory.fractions(tag::YCBCR_COEFFICIENTS).unwrap_or([0.299, 0.587, 0.114]);
    let levels =
        directory.fractions(tag::REFERENCE_BLACK_WHITE).unwrap_or([0.0, 255.0, 128.0, 255.0, 128.0, 255.0]);
    for pixel in samples.chunks_exact_mut(channels) {
        let scaled = |channel: usize, range: f32| {
            let (zero, full) = (levels[2 * channel], levels[2 * channel + 1]);
            (f32::from(pixel[channel]) - zero) * range / (full - zero)
        };
        let luma = scaled(0, 255.0);
        let blue = luma + scaled(1, 127.0) * (2.0 - 2.0 * blue_share);
        let red = luma + scaled(2, 127.0) * (2.0 - 2.0 * red_share);
        let green = (luma - blue_share * blue - red_share * red) / green_share;
        pixel[..3].copy_from_slice(&[red, green, blue].map(|colour| (colour + 0.5) as u8));
    }
}

/// Each pixel loses a channel, so this works in place from the front.
fn cmyk_to_rgb(samples: &mut Vec<u8>, channels: usize) {
    let count = samples.len() / channels;
    for index in 0..count {
        let (from, to) = (index * channels, index * (channels - 1));
        let white = u32::from(!samples[from + 3]);
        for channel in 0..3 {
            samples[to + channel] = (u32::from(!samples[from + channel]) * white / 255) as u8;
        }
        samples.copy_within(from + 4..from + channels, to + 3);
    }
    samples.truncate(count * (channels - 1));
}
