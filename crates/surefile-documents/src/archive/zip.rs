//! The members of a ZIP file.

use std::io::{self, BufReader, Read, Seek};

use flate2::CrcReader;
use zip::ZipArchive;

use super::compression::Compression;
use super::data::{Data, cut_off};
use super::{Member, MemberKind, MemberList};
use crate::{Error, Result};

pub(super) trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

pub(super) type Directory = ZipArchive<Box<dyn ReadSeek>>;

/// Reads the central directory. A member's `position` is its index there.
pub(super) fn read_directory(data: &Data, members: &mut MemberList) -> Result<Directory> {
    let directory = crate::package::open_zip(Box::new(BufReader::new(data.cursor())) as Box<dyn ReadSeek>)?;
    for index in 0..directory.len() {
        let entry = directory.by_index_data(index)?;
        let kind = if entry.is_dir() {
            MemberKind::Directory
        } else if entry.is_symlink() {
            MemberKind::Special("a symbolic link")
        } else {
            MemberKind::File
        };
        // macOS and Info-ZIP write UTF-8 without setting the flag for it. Old Windows programs write backslashes.
        let path = match str::from_utf8(entry.name_raw()) {
            Ok(path) => path.replace('\\', "/"),
            Err(_) => entry.name()?.replace('\\', "/"),
        };
        members.push(Member { path, kind, size: entry.size(), position: index as u64 })?;
    }
    Ok(directory)
}

/// A member's content. The `zip` crate's own reader is not used, because it borrows the archive and cannot start again.
pub(super) fn content(directory: &mut Directory, data: &Data, index: usize) -> Result<Data> {
    if directory.by_index_data(index)?.encrypted() {
        return Err(Error::Encrypted);
    }
    let member = directory.by_index_raw(index)?;
    #[allow(deprecated, reason = "the methods that this build of `zip` lacks have no names")]
    let compression = match member.compression().to_u16() {
        0 => Compression::Stored,
        8 => Compression::Deflate,
        12 => Compression::Bzip2,
        93 => Compression::Zstandard,
        95 => Compression::Xz,
        9 => return Err(Error::Unsupported("ZIP with Deflate64".into())),
        14 => return Err(Error::Unsupported("ZIP with LZMA".into())),
        method => return Err(Error::Unsupported(format!("ZIP compression method {method}"))),
    };
    let stored = data.slice(member.data_start().ok_or_else(cut_off)?, member.compressed_size());
    let (size, crc) = (member.size(), member.crc32());
    Ok(Data::stream(Some(size), move || {
        Ok(Box::new(Verified { inner: CrcReader::new(compression.decoder(&stored)?), left: size, crc }))
    }))
}

/// Fails unless the content has the size and checksum that the directory states. A false size cannot get past the limit.
struct Verified<R> {
    inner: CrcReader<R>,
    left: u64,
    crc: u32,
}

impl<R: Read> Read for Verified<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.left = self
            .left
            .checked_sub(count as u64)
            .ok_or_else(|| io::Error::other("it is longer than its stated size"))?;
        if count == 0 && self.left > 0 {
            return Err(cut_off());
        }
        if self.left == 0 && self.inner.crc().sum() != self.crc {
            return Err(io::Error::other("its checksum is wrong"));
        }
        Ok(count)
    }
}
