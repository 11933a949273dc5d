//! Bytes that can be read at any offset, wherever they come from.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::rc::Rc;

use crate::Error;

const BLOCK_BYTES: usize = 128 << 10;
/// A stream keeps this many blocks. That covers how far a page of text looks back, even for a secret's context.
const KEPT_BLOCKS: usize = 24;

/// Fills a buffer from an offset and returns the count, which is less than the buffer's length only at the end.
pub type ReadAt = Rc<dyn Fn(u64, &mut [u8]) -> io::Result<usize>>;

/// The content of a file, which may be on disk, inside an archive, or compressed. Cloning it is cheap.
///
/// If the content is damaged, a read fails with an [`Error`] inside its `io::Error`.
#[derive(Clone)]
pub struct Data {
    /// Reads the bytes.
    pub read_at: ReadAt,
    /// `None` if the length is only known after decompressing everything.
    pub len: Option<u64>,
}

impl Data {
    /// Up to `len` bytes from the start.
    pub fn head(&self, len: usize) -> io::Result<Vec<u8>> {
        let mut head = vec![0; len];
        let count = (self.read_at)(0, &mut head)?;
        head.truncate(count);
        Ok(head)
    }

    /// A reader that starts at the first byte.
    pub fn cursor(&self) -> impl Read + Seek + use<> {
        Cursor { data: self.clone(), position: 0 }
    }

    pub(super) fn in_memory(bytes: Vec<u8>) -> Self {
        let len = Some(bytes.len() as u64);
        let read_at = move |offset: u64, buffer: &mut [u8]| {
            let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..));
            rest.unwrap_or_default().read(buffer)
        };
        Self { read_at: Rc::new(read_at), len }
    }

    /// A part of these bytes. Reading it fails if they end before the part does.
    pub(super) fn slice(&self, start: u64, len: u64) -> Self {
        let whole = self.read_at.clone();
        let read_at = move |offset: u64, buffer: &mut [u8]| {
            let wanted = len.saturating_sub(offset).min(buffer.len() as u64) as usize;
            if wanted > 0 && whole(start.saturating_add(offset), &mut buffer[..wanted])? < wanted {
                return Err(cut_off());
            }
            Ok(wanted)
        };
        Self { read_at: Rc::new(read_at), len: Some(len) }
    }

    /// The output of a decoder, which can only be read forwards. Only its latest few megabytes are kept, and a read
    /// before those calls `open` to start again.
    pub(super) fn stream(len: Option<u64>, open: impl Fn() -> io::Result<Box<dyn Read>> + 'static) -> Self {
        let window = RefCell::new(None::<Window>);
        let read_at = move |offset: u64, buffer: &mut [u8]| {
            // After an error the window is not put back, since the decoder cannot go on.
            let mut current = match window.take() {
                Some(current) if current.start <= offset => current,
                _ => Window::new(open().map_err(as_damage)?),
            };
            let count = current.read_at(offset, buffer).map_err(as_damage)?;
            window.replace(Some(current));
            Ok(count)
        };
        Self { read_at: Rc::new(read_at), len }
    }
}

/// A decoder and its latest output.
struct Window {
    decoder: Box<dyn Read>,
    /// Each is full, except for the stream's last.
    blocks: VecDeque<Vec<u8>>,
    /// The offset of the first block.
    start: u64,
    is_at_end: bool,
}

impl Window {
    fn new(decoder: Box<dyn Read>) -> Self {
        Self { decoder, blocks: VecDeque::new(), start: 0, is_at_end: false }
    }

    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            let ahead = offset + filled as u64 - self.start;
            let block =
                usize::try_from(ahead / BLOCK_BYTES as u64).ok().and_then(|index| self.blocks.get(index));
            match block {
                Some(block) => {
                    let mut rest = block.get((ahead % BLOCK_BYTES as u64) as usize..).unwrap_or_default();
                    if rest.is_empty() {
                        break;
                    }
                    filled += rest.read(&mut buffer[filled..])?;
                }
                None if self.is_at_end => break,
                None => self.decode_block()?,
            }
        }
        Ok(filled)
    }

    fn decode_block(&mut self) -> io::Result<()> {
        let mut block = Vec::new();
        if self.blocks.len() == KEPT_BLOCKS {
            block = self.blocks.pop_front().unwrap_or_default();
            self.start += BLOCK_BYTES as u64;
        }
        // A reused block has this length already, so it is not cleared again.
        block.resize(BLOCK_BYTES, 0);
        let mut filled = 0;
        while filled < BLOCK_BYTES && !self.is_at_end {
            let count = self.decoder.read(&mut block[filled..])?;
            self.is_at_end = count == 0;
            filled += count;
        }
        block.truncate(filled);
        self.blocks.push_back(block);
        Ok(())
    }
}

struct Cursor {
    data: Data,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (self.data.read_at)(self.position, buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => {
                let len = match self.data.len {
                    Some(len) => len,
                    None => io::copy(
                        &mut self.data.cursor().take(crate::MAX_UNPACKED_BYTES + 1),
                        &mut io::sink(),
                    )?,
                };
                if self.data.len.is_none() && len > crate::MAX_UNPACKED_BYTES {
                    return Err(io::Error::other(Error::TooLarge(crate::Limit::UnpackedBytes)));
                }
                self.data.len = Some(len);
                len.checked_add_signed(distance)
            }
        };
        // The system takes offsets as signed numbers.
        self.position = position.filter(|&position| position < 1 << 62).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

pub(super) fn cut_off() -> io::Error {
    io::Error::other(Error::corrupt("it is cut off"))
}

/// Marks a decoder's own error as damage. An error of the disk passes through.
fn as_damage(error: io::Error) -> io::Error {
    match error.kind() {
        _ if error.raw_os_error().is_some() => error,
        io::ErrorKind::UnexpectedEof => cut_off(),
        _ => io::Error::other(Error::from(error)),
    }
}
