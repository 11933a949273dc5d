//! The members of a tar file.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};

use tar::EntryType;

use super::data::{Data, cut_off};
use super::{Member, MemberKind, MemberList};
use crate::{Error, Limit, MAX_UNPACKED_BYTES, Result};

const BLOCK_BYTES: usize = 512;
/// The `tar` crate loads a long name or a PAX header whole, whatever size it states.
const MAX_HEADER_BYTES: usize = 1 << 20;

/// Whether the bytes start with a tar header. The oldest form has no signature, so its checksum is tested.
pub(super) fn is_header(head: &[u8]) -> bool {
    let Some(block) = head.get(..BLOCK_BYTES) else { return false };
    // Text has no NULs, and a header's checksum field has one.
    if !block[148..156].contains(&0) {
        return false;
    }
    let sum_of = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    let sum = sum_of(&block[..148]) + sum_of(&[b' '; 8]) + sum_of(&block[156..]);
    block[257..].starts_with(b"ustar")
        || tar::Header::from_byte_slice(block).cksum().is_ok_and(|stored| stored == sum)
}

/// Reads every header. A member's `position` is the offset of its content.
pub(super) fn read_headers(data: &Data, is_compressed: bool, members: &mut MemberList) -> Result<()> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Limited { inner: data.cursor(), allowance: &allowance });
    // The size and position of each file so far, for the hard links to it.
    let mut files: HashMap<Vec<u8>, (u64, u64)> = HashMap::new();
    let mut end = 0;
    for entry in archive.entries_with_seek()? {
        // The crate's own messages quote the bytes of a bad header.
        let entry = entry.map_err(|error| {
            error.downcast().unwrap_or_else(|_| Error::corrupt("a member's header is invalid or cut off"))
        })?;
        allowance.set(MAX_HEADER_BYTES);
        let mut size = entry.size();
        let mut position = entry.raw_file_position();
        // The only way past a compressed member is to decompress it.
        if is_compressed && size > MAX_UNPACKED_BYTES {
            return Err(Error::TooLarge(Limit::UnpackedBytes));
        }
        let path = entry.path_bytes();
        let entry_type = entry.header().entry_type();
        end = position.saturating_add(if entry_type == EntryType::GNUSparse { 0 } else { size });
        let kind = match entry_type {
            // `git archive` stores the commit in one of these.
            EntryType::XGlobalHeader => continue,
            EntryType::Directory => MemberKind::Directory,
            EntryType::Regular if path.ends_with(b"/") => MemberKind::Directory,
            EntryType::GNUSparse => MemberKind::Special("a sparse file"),
            EntryType::Regular if path.windows(14).any(|name| name == b"GNUSparseFile.") => {
                MemberKind::Special("a sparse file")
            }
            EntryType::Regular | EntryType::Continuous => MemberKind::File,
            EntryType::Link
                if let Some(&target) = entry.link_name_bytes().and_then(|name| files.get(&*name)) =>
            {
                (size, position) = target;
                MemberKind::File
            }
            EntryType::Symlink => MemberKind::Special("a symbolic link"),
            _ => MemberKind::Special("a special file"),
        };
        members.push(Member { path: String::from_utf8_lossy(&path).into_owned(), kind, size, position })?;
        if kind == MemberKind::File {
            files.insert(path.into_owned(), (size, position));
        }
    }
    // Seeking past the end is no error, so a last member that is cut off has gone unnoticed so far.
    if end > 0 && (data.read_at)(end - 1, &mut [0])? == 0 {
        return Err(cut_off().into());
    }
    if is_compressed {
        // The compression's checksum is only tested when its end is reached.
        (data.read_at)(end + (64 << 10), &mut [0])?;
    }
    Ok(())
}

/// Fails once more than the allowance has been read. Seeking is free.
struct Limited<'a, R> {
    inner: R,
    allowance: &'a Cell<usize>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(count);
        self.allowance
            .set(left.ok_or_else(|| io::Error::other(Error::corrupt("a member's header is too long")))?);
        Ok(count)
    }
}

impl<R: Seek> Seek for Limited<'_, R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.inner.seek(target)
    }
}
