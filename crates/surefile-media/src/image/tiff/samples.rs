//! Putting an image's samples together from its strips or tiles.

use super::compression::{Compression, Decompressor, Shape};
use super::directory::{Directory, integer, tag};
use super::unsupported;
use crate::image::decode::{check_memory, cut_off, zeroed};
use crate::{Fault, MAX_PIXELS};

/// The most bytes that the chunks of one image may decompress to, counting those of bands that are not shown.
const MAX_BYTES: u64 = 16 * MAX_PIXELS;

/// How an image's samples are laid out in the file.
pub(super) struct Layout {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) bits: u32,
    pub(super) samples_per_pixel: usize,
    /// Whether each sample of a pixel is in chunks of its own.
    is_planar: bool,
    chunk_width: usize,
    chunk_height: usize,
    /// The width and height of the blocks of pixels that share their chroma samples, if any do.
    chroma_block: Option<(usize, usize)>,
    predictor: Predictor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Predictor {
    None,
    Horizontal,
    FloatingPoint,
}

impl Layout {
    pub(super) fn new(
        directory: &Directory<'_>,
        compression: Compression,
        is_ycbcr: bool,
    ) -> Result<Self, Fault> {
        let side = |tag| directory.number(tag).map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        let width = side(tag::IMAGE_WIDTH).unwrap_or(0);
        let height = side(tag::IMAGE_LENGTH).unwrap_or(0);
        check_memory(width, height, 0)?;
        let chunk_width = side(tag::TILE_WIDTH).unwrap_or(width);
        let chunk_height = side(tag::TILE_LENGTH).or(side(tag::ROWS_PER_STRIP)).unwrap_or(height).min(height);
        let samples_per_pixel = directory.number(tag::SAMPLES_PER_PIXEL).unwrap_or(1);
        if chunk_width == 0 || chunk_height == 0 || !(1..=0xFFFF).contains(&samples_per_pixel) {
            return Err(Fault::Corrupt("its tags give impossible sizes".into()));
        }

        let all_bits = directory.numbers(tag::BITS_PER_SAMPLE)?;
        let bits = all_bits.first().copied().unwrap_or(1);
        if all_bits.iter().take(samples_per_pixel as usize).any(|&other| other != bits) {
            return Err(unsupported("samples of different sizes"));
        }
        let fits_compression = match compression {
            Compression::Jpeg => bits == 8,
            Compression::Fax(..) => bits == 1 && samples_per_pixel == 1,
            _ => (1..=32).contains(&bits) || bits == 64,
        };
        if !fits_compression {
            return Err(unsupported(&format!("{bits}-bit samples in this compression")));
        }
        if directory.number(tag::IMAGE_DEPTH).is_some_and(|depth| depth > 1) {
            return Err(unsupported("three dimensions"));
        }
        // libtiff applies a predictor only with these two compressions.
        let is_predicted = matches!(compression, Compression::Lzw | Compression::Deflate);
        let predictor = match directory.number(tag::PREDICTOR) {
            _ if !is_predicted => Predictor::None,
            None | Some(1) => Predictor::None,
            Some(2) => Predictor::Horizontal,
            Some(3) if bits.is_multiple_of(8) => Predictor::FloatingPoint,
            Some(other) => return Err(unsupported(&format!("predictor {other}"))),
        };

        let is_planar = directory.number(tag::PLANAR_CONFIGURATION) == Some(2) && samples_per_pixel > 1;
        let is_plain = bits == 8 && samples_per_pixel == 3 && !is_planar && predictor == Predictor::None;
        let chroma_block = match directory.numbers(tag::YCBCR_SUBSAMPLING)?[..] {
            // JPEG does its own subsampling.
            _ if !is_ycbcr || compression == Compression::Jpeg && !is_planar => None,
            [1, 1] => None,
            [] if is_plain => Some((2, 2)),
            [across @ 1..=4, down @ 1..=4] if is_plain => Some((across as usize, down as usize)),
            _ => return Err(unsupported("this form of chroma subsampling")),
        };

        let padded_width = u64::from(width).next_multiple_of(chunk_width.into());
        let row_bytes = (padded_width * samples_per_pixel * bits).div_ceil(8);
        if row_bytes.saturating_mul(height.into()) > MAX_BYTES {
            return Err(Fault::OutOfMemory);
        }
        Ok(Self {
            width: width as usize,
            height: height as usize,
            bits: bits as u32,
            samples_per_pixel: samples_per_pixel as usize,
            is_planar,
            chunk_width: chunk_width as usize,
            chunk_height: chunk_height as usize,
            chroma_block,
            predictor,
        })
    }

    /// The first `channels` samples of each pixel, row by row. `convert` is given each sample's bits.
    pub(super) fn read<T: Copy + Default>(
        &self,
        directory: &Directory<'_>,
        decompressor: &mut Decompressor<'_>,
        channels: usize,
        convert: impl Fn(u64) -> T,
    ) -> Result<Vec<T>, Fault> {
        let across = self.width.div_ceil(self.chunk_width);
        let per_plane = across * self.height.div_ceil(self.chunk_height);
        let (planes, stored_channels) =
            if self.is_planar { (channels, 1) } else { (1, self.samples_per_pixel) };
        let row_len = (self.chunk_width * stored_channels * self.bits as usize).div_ceil(8);
        let chunks = chunks(directory, planes * per_plane)?;

        let mut samples = zeroed::<T>(self.width * self.height * channels)?;
        let mut values = zeroed::<u64>(self.chunk_width * stored_channels)?;
        for (index, stored) in chunks.into_iter().enumerate() {
            // GDAL leaves out the chunks that hold only zeros.
            let Some(stored) = stored else { continue };
            let plane = index / per_plane;
            let left = index % across * self.chunk_width;
            let top = index % per_plane / across * self.chunk_height;
            let rows = self.chunk_height.min(self.height - top);
            let shape = Shape { width: self.chunk_width, rows, len: row_len * rows };
            let mut bytes = match self.chroma_block {
                Some(block) => upsampled(decompressor, stored, shape, block)?,
                None => decompressor.decompress(stored, shape)?,
            };
            let columns = self.chunk_width.min(self.width - left);
            for (y, row) in (top..).zip(bytes.chunks_exact_mut(row_len)) {
                self.unpack(row, stored_channels, directory.is_big_endian, &mut values);
                let pixels = &mut samples[(y * self.width + left) * channels..][..columns * channels];
                for (pixel, values) in
                    pixels.chunks_exact_mut(channels).zip(values.chunks_exact(stored_channels))
                {
                    for (sample, &value) in pixel[plane..].iter_mut().zip(values) {
                        *sample = convert(value);
                    }
                }
            }
        }
        Ok(samples)
    }

    /// Fills `values` with the samples in one row of a chunk, and undoes the predictor.
    fn unpack(&self, row: &mut [u8], channels: usize, is_big_endian: bool, values: &mut [u64]) {
        let mask = u64::MAX >> (64 - self.bits);
        let count = values.len();
        if self.predictor == Predictor::FloatingPoint {
            for at in channels..row.len() {
                row[at] = row[at].wrapping_add(row[at - channels]);
            }
            // The row holds the highest byte of every sample, then the next byte of every sample, and so on.
            for (index, value) in values.iter_mut().enumerate() {
                *value =
                    row[index..].iter().step_by(count).fold(0, |value, &byte| value << 8 | u64::from(byte));
            }
        } else if self.bits == 8 {
            values.iter_mut().zip(row).for_each(|(value, byte)| *value = u64::from(*byte));
        } else if self.bits.is_multiple_of(8) {
            for (value, bytes) in values.iter_mut().zip(row.chunks_exact(self.bits as usize / 8)) {
                *value = integer(bytes, is_big_endian);
            }
        } else {
            for (index, value) in values.iter_mut().enumerate() {
                let start = index * self.bits as usize;
                let end = start + self.bits as usize;
                *value =
                    integer(&row[start / 8..end.div_ceil(8)], true) >> (end.next_multiple_of(8) - end) & mask;
            }
        }
        if self.predictor == Predictor::Horizontal {
            for at in channels..count {
                values[at] = values[at].wrapping_add(values[at - channels]) & mask;
            }
        }
    }
}

/// The stored bytes of the first `count` chunks. `None` stands for a chunk that was left out on purpose.
fn chunks<'a>(directory: &Directory<'a>, count: usize) -> Result<Vec<Option<&'a [u8]>>, Fault> {
    // Early programs listed their tiles under the tags for strips.
    let either = |for_tiles, for_strips| {
        directory.numbers(if directory.number(for_tiles).is_some() { for_tiles } else { for_strips })
    };
    let offsets = either(tag::TILE_OFFSETS, tag::STRIP_OFFSETS)?;
    let lens = either(tag::TILE_BYTE_COUNTS, tag::STRIP_BYTE_COUNTS)?;
    let offsets =
        offsets.get(..count).ok_or_else(|| Fault::Corrupt("some of its pixels are missing".into()))?;
    let chunk = |(index, &offset): (usize, &u64)| {
        let rest = usize::try_from(offset).ok().and_then(|offset| directory.file.get(offset..));
        match lens.get(index) {
            Some(0) if offset == 0 => Ok(None),
            // Some programs give no length. A decompressor stops by itself when it has enough.
            None | Some(0) => rest.map(Some).ok_or_else(cut_off),
            Some(&len) => rest.and_then(|rest| rest.get(..len as usize)).map(Some).ok_or_else(cut_off),
        }
    };
    offsets.iter().enumerate().map(chunk).collect()
}

/// Decompresses YCbCr in which a block of pixels shares its two chroma samples, and gives each pixel all three.
fn upsampled(
    decompressor: &mut Decompressor<'_>,
    stored: &[u8],
    shape: Shape,
    (block_width, block_height): (usize, usize),
) -> Result<Vec<u8>, Fault> {
    let lumas = block_width * block_height;
    let blocks_across = shape.width.div_ceil(block_width);
    let len = blocks_across * shape.rows.div_ceil(block_height) * (lumas + 2);
    let blocks = decompressor.decompress(stored, Shape { len, ..shape })?;
    let mut bytes = zeroed::<u8>(shape.len)?;
    for (index, pixel) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
        let (x, y) = (index % shape.width, index / shape.width);
        let block = &blocks[(y / block_height * blocks_across + x / block_width) * (lumas + 2)..];
        *pixel = [block[y % block_height * block_width + x % block_width], block[lumas], block[lumas + 1]];
    }
    Ok(bytes)
}
