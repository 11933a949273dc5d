//! Decompressing one strip or tile. Both are called chunks here.

use std::borrow::Cow;
use std::io::Read;

use hayro_ccitt::{DecodeSettings, DecoderContext, EncodingMode};
use weezl::{BitOrder, LzwStatus};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, options::DecoderOptions};

use super::directory::{Directory, tag};
use super::unsupported;
use crate::Fault;
use crate::image::decode::{cut_off, zeroed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Compression {
    None,
    PackBits,
    Lzw,
    Deflate,
    Jpeg,
    /// The flag says whether each row starts at a whole byte.
    Fax(EncodingMode, bool),
}

/// What a chunk must decompress to.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) width: usize,
    pub(super) rows: usize,
    pub(super) len: usize,
}

pub(super) struct Decompressor<'a> {
    pub(super) compression: Compression,
    has_reversed_bits: bool,
    jpeg_tables: Option<&'a [u8]>,
    /// Whether a chunk could be decoded only by ignoring errors.
    pub(super) is_flawed: bool,
}

impl<'a> Decompressor<'a> {
    pub(super) fn new(directory: &Directory<'a>) -> Result<Self, Fault> {
        let is_two_dimensional = directory.number(tag::T4_OPTIONS).is_some_and(|options| options & 1 == 1);
        let compression = match directory.number(tag::COMPRESSION).unwrap_or(1) {
            1 => Compression::None,
            2 => Compression::Fax(EncodingMode::Group3_1D, true),
            3 if is_two_dimensional => Compression::Fax(EncodingMode::Group3_2D, false),
            3 => Compression::Fax(EncodingMode::Group3_1D, false),
            4 => Compression::Fax(EncodingMode::Group4, false),
            5 => Compression::Lzw,
            7 => Compression::Jpeg,
            8 | 32946 => Compression::Deflate,
            32773 => Compression::PackBits,
            other => return Err(unsupported(&format!("{} compression", name_of(other)))),
        };
        Ok(Self {
            compression,
            // libtiff never reverses the bits of JPEG data, whatever the tag says.
            has_reversed_bits: directory.number(tag::FILL_ORDER) == Some(2)
                && compression != Compression::Jpeg,
            jpeg_tables: directory.bytes(tag::JPEG_TABLES),
            is_flawed: false,
        })
    }

    /// Returns exactly `shape.len` bytes.
    pub(super) fn decompress(&mut self, mut stored: &[u8], shape: Shape) -> Result<Vec<u8>, Fault> {
        if self.compression == Compression::None {
            stored = stored.get(..shape.len).ok_or_else(cut_off)?;
        }
        let stored: Cow<'_, [u8]> = if self.has_reversed_bits {
            stored.iter().map(|byte| byte.reverse_bits()).collect()
        } else {
            stored.into()
        };
        let bytes = match self.compression {
            Compression::None => Some(stored.into_owned()),
            Compression::PackBits => unpack_bits(&stored, zeroed(shape.len)?),
            Compression::Lzw => lzw(&stored, zeroed(shape.len)?),
            Compression::Deflate => {
                let mut bytes = zeroed(shape.len)?;
                flate2::bufread::ZlibDecoder::new(&*stored).read_exact(&mut bytes).ok().map(|()| bytes)
            }
            Compression::Jpeg => self.strictly_first(|this, strict| Ok(this.jpeg(&stored, shape, strict)))?,
            Compression::Fax(mode, is_aligned) => {
                self.strictly_first(|_, strict| fax(&stored, shape, mode, is_aligned, strict))?
            }
        };
        bytes.ok_or_else(|| Fault::Corrupt("its pixels cannot be decompressed".into()))
    }

    fn strictly_first(
        &mut self,
        decode: impl Fn(&Self, bool) -> Result<Option<Vec<u8>>, Fault>,
    ) -> Result<Option<Vec<u8>>, Fault> {
        if let Some(bytes) = decode(self, true)? {
            return Ok(Some(bytes));
        }
        self.is_flawed = true;
        decode(self, false)
    }

    /// The components come out as they are stored, because the TIFF's tags say what they mean.
    fn jpeg(&self, stored: &[u8], shape: Shape, is_strict: bool) -> Option<Vec<u8>> {
        let stream: Cow<'_, [u8]> = match self.jpeg_tables.and_then(|tables| tables.strip_suffix(b"\xFF\xD9"))
        {
            Some(tables) => [tables, stored.get(2..)?].concat().into(),
            None => stored.into(),
        };
        let options = DecoderOptions::default()
            .set_strict_mode(is_strict)
            .set_max_width(shape.width)
            .set_max_height(usize::MAX);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&*stream), options);
        decoder.decode_headers().ok()?;
        decoder.set_options(options.jpeg_set_out_colorspace(decoder.input_colorspace()?));
        let (width, height) = decoder.dimensions()?;
        let size = decoder.output_buffer_size()?;
        if width != shape.width || height < shape.rows || size / height != shape.len / shape.rows {
            return None;
        }
        let mut bytes = zeroed(size).ok()?;
        decoder.decode_into(&mut bytes).ok()?;
        bytes.truncate(shape.len);
        Some(bytes)
    }
}

fn name_of(compression: u64) -> Cow<'static, str> {
    match compression {
        6 => "old-style JPEG".into(),
        33003..=33005 | 34712 => "JPEG 2000".into(),
        34887 => "LERC".into(),
        34925 => "LZMA".into(),
        50000 => "Zstandard".into(),
        50001 => "WebP".into(),
        50002 | 52546 => "JPEG XL".into(),
        other => format!("type {other}").into(),
    }
}

fn unpack_bits(mut stored: &[u8], mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    let mut rest = bytes.as_mut_slice();
    while !rest.is_empty() {
        let header = stored.split_off_first()?.cast_signed();
        if header == i8::MIN {
            continue;
        }
        let len = rest.len().min(usize::from(header.unsigned_abs()) + 1);
        let run = rest.split_off_mut(..len)?;
        if header < 0 {
            run.fill(*stored.split_off_first()?);
        } else {
            run.copy_from_slice(stored.split_off(..len)?);
        }
    }
    Some(bytes)
}

fn lzw(mut stored: &[u8], mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    // Before TIFF 6, codes were packed from the low bit. The first code, which clears the table, shows which way.
    let mut decoder = match stored {
        [0, second, ..] if second & 1 == 1 => weezl::decode::Decoder::new(BitOrder::Lsb, 8),
        _ => weezl::decode::Decoder::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    let mut filled = 0;
    while filled < bytes.len() {
        let step = decoder.decode_bytes(stored, &mut bytes[filled..]);
        stored = &stored[step.consumed_in..];
        filled += step.consumed_out;
        if !matches!(step.status, Ok(LzwStatus::Ok)) && step.consumed_out == 0 {
            break;
        }
    }
    (filled == bytes.len()).then_some(bytes)
}

/// Black runs become set bits, as in libtiff.
fn fax(
    stored: &[u8],
    shape: Shape,
    encoding: EncodingMode,
    rows_are_byte_aligned: bool,
    strict: bool,
) -> Result<Option<Vec<u8>>, Fault> {
    let settings = DecodeSettings {
        columns: shape.width as u32,
        rows: shape.rows as u32,
        end_of_block: true,
        end_of_line: false,
        rows_are_byte_aligned,
        encoding,
        strict,
    };
    let mut rows = FaxRows { bytes: zeroed(shape.len)?, shape, count: 0 };
    let is_decoded = hayro_ccitt::decode(stored, &mut rows, &mut DecoderContext::new(settings)).is_ok();
    Ok((is_decoded && rows.count >= shape.rows).then_some(rows.bytes))
}

struct FaxRows {
    bytes: Vec<u8>,
    shape: Shape,
    count: usize,
}

impl hayro_ccitt::Decoder for FaxRows {
    fn push_row(&mut self, changes: &[u32]) {
        if let Some(row) = self.bytes.chunks_exact_mut(self.shape.len / self.shape.rows).nth(self.count) {
            for black in changes.chunks(2) {
                let end = black.get(1).map_or(self.shape.width, |&end| end as usize);
                for x in black[0] as usize..end {
                    row[x / 8] |= 0x80 >> (x % 8);
                }
            }
        }
        self.count += 1;
    }
}
