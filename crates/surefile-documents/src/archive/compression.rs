//! gzip, bzip2, xz and Zstandard, as whole files and as methods in a ZIP.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use super::data::Data;

const INPUT_BUFFER_BYTES: usize = 32 << 10;
/// An xz file states how much memory its decoder needs. `xz -9` needs 65 MiB.
const MAX_XZ_MEMORY_KIB: u32 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compression {
    Stored,
    /// Without the header and checksum of gzip.
    Deflate,
    Gzip,
    Bzip2,
    Xz,
    Zstandard,
}

impl Compression {
    /// The compression of a file that starts with these bytes.
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            // The second signature is that of the first block, or of the end of an empty file.
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
            {
                Some(Self::Bzip2)
            }
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstandard),
            _ => None,
        }
    }

    /// A reader of what `compressed` decompresses to. Streams that follow each other, as after `cat a.gz b.gz`, are joined.
    pub(super) fn decoder(self, compressed: &Data) -> io::Result<Box<dyn Read>> {
        let input = BufReader::with_capacity(INPUT_BUFFER_BYTES, compressed.cursor());
        Ok(match self {
            Self::Stored => Box::new(input),
            Self::Deflate => Box::new(DeflateDecoder::new(input)),
            Self::Gzip => Box::new(GzipMembers(Some(GzDecoder::new(input)))),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(input, true, MAX_XZ_MEMORY_KIB)),
            Self::Zstandard => Box::new(ZstandardFrames(next_frame(input)?)),
        })
    }
}

/// Like `MultiGzDecoder`, but ignores padding after the last member, as `gzip` does.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_another = member.get_mut().fill_buf()?.first().is_some_and(|&byte| byte != 0);
            let input = self.0.take().map(GzDecoder::into_inner);
            if has_another {
                self.0 = input.map(GzDecoder::new);
            }
        }
        Ok(0)
    }
}

/// `ruzstd` reads only one frame, and leaves its checksum to the caller.
struct ZstandardFrames<R: Read>(Option<Frame<R>>);

/// The decoder of one frame, whose signature has been read already.
type Frame<R> = StreamingDecoder<io::Chain<io::Cursor<[u8; 4]>, R>, FrameDecoder>;

impl<R: BufRead> Read for ZstandardFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = &mut self.0 {
            let count = frame.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let stored = frame.decoder.get_checksum_from_data();
            if stored.is_some() && stored != frame.decoder.get_calculated_checksum() {
                return Err(io::Error::other("its checksum is wrong"));
            }
            if let Some(finished) = self.0.take() {
                self.0 = next_frame(finished.into_inner().into_inner().1)?;
            }
        }
        Ok(0)
    }
}

fn next_frame<R: BufRead>(mut input: R) -> io::Result<Option<Frame<R>>> {
    let mut word = [0; 4];
    while !input.fill_buf()?.is_empty() {
        input.read_exact(&mut word)?;
        // Frames with these signatures hold metadata, after its length.
        if !matches!(word, [0x50..=0x5F, 0x2A, 0x4D, 0x18]) {
            return StreamingDecoder::new(io::Cursor::new(word).chain(input))
                .map(Some)
                .map_err(io::Error::other);
        }
        input.read_exact(&mut word)?;
        io::copy(&mut input.by_ref().take(u32::from_le_bytes(word).into()), &mut io::sink())?;
    }
    Ok(None)
}
