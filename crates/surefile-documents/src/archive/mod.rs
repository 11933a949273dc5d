//! ZIP and tar files as read-only trees, and compressed files as the one file inside.
//!
//! Nothing is unpacked to the disk, and memory does not grow with the size of a member. A member's content is [`Data`],
//! as the archive's own is, so archives nest.

mod compression;
mod data;
mod tar;
mod zip;

use std::cell::RefCell;
use std::collections::HashMap;

use self::compression::Compression;
pub use self::data::{Data, ReadAt};
use crate::{Error, Limit, MAX_MEMBERS, MAX_UNPACKED_BYTES, Result};

/// [`may_be_packed`] needs this many of a file's first bytes.
pub const HEAD_BYTES: usize = 512;
/// The most bytes that the paths of an archive's members may have together.
const MAX_PATH_BYTES: usize = 32 << 20;
/// The most bytes that [`Archive::preload`] keeps.
const MAX_PRELOADED_BYTES: u64 = 16 << 20;

/// Whether a file that starts with `head` is an archive or is compressed. For text this costs a few comparisons.
pub fn may_be_packed(head: &[u8]) -> bool {
    is_zip(head) || Compression::of(head).is_some() || tar::is_header(head)
}

/// How a file is packed.
pub enum Packing {
    /// It is one compressed file, which has this content.
    Compressed(Data),
    /// It is a ZIP or tar file, which may be compressed too.
    Archive(Unopened),
}

/// An archive whose list of members has not been read. For a compressed tar, reading it means decompressing everything.
pub struct Unopened {
    data: Data,
    is_zip: bool,
    is_compressed: bool,
}

/// An open ZIP or tar file.
pub struct Archive {
    source: Unopened,
    directory: Option<RefCell<zip::Directory>>,
    /// Sorted by path.
    members: Vec<Member>,
    /// The content of some members, by their positions.
    preloaded: HashMap<u64, Data>,
}

/// A file or directory in an archive.
#[derive(Debug)]
pub struct Member {
    /// Its names, joined by `/`. None of them is empty, `.` or `..`, so the path cannot lead out of the archive.
    pub path: String,
    /// What it is.
    pub kind: MemberKind,
    /// Its size when unpacked.
    pub size: u64,
    /// Reading members in the order of their positions is fastest.
    pub position: u64,
}

/// What a [`Member`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberKind {
    /// A regular file.
    File,
    /// A directory. An archive need not have members for its directories.
    Directory,
    /// Something without readable content. The text describes it, as in "a symbolic link".
    Special(&'static str),
}

impl Packing {
    /// Tells by its content how a file is packed. `None` if it is not.
    pub fn of(data: &Data) -> Result<Option<Self>> {
        let head = data.head(HEAD_BYTES)?;
        let Some(compression) = Compression::of(&head) else {
            let archive = Unopened { data: data.clone(), is_zip: is_zip(&head), is_compressed: false };
            return Ok((archive.is_zip || tar::is_header(&head)).then_some(Self::Archive(archive)));
        };
        let compressed = data.clone();
        let data = Data::stream(None, move || compression.decoder(&compressed));
        Ok(Some(if tar::is_header(&data.head(HEAD_BYTES)?) {
            Self::Archive(Unopened { data, is_zip: false, is_compressed: true })
        } else {
            Self::Compressed(data)
        }))
    }
}

impl Unopened {
    /// Reads the list of members.
    pub fn open(self) -> Result<Archive> {
        let mut list = MemberList::default();
        let directory = if self.is_zip {
            Some(RefCell::new(zip::read_directory(&self.data, &mut list)?))
        } else {
            tar::read_headers(&self.data, self.is_compressed, &mut list)?;
            None
        };
        // If two members have the same path, the later one replaces the earlier, as it does when they are unpacked.
        let mut members = list.members;
        members.reverse();
        members.sort_by(|a, b| a.path.cmp(&b.path));
        members.dedup_by(|a, b| a.path == b.path);
        Ok(Archive { source: self, directory, members, preloaded: HashMap::new() })
    }
}

impl Archive {
    /// The member that has exactly this path.
    pub fn member(&self, path: &str) -> Option<&Member> {
        let index = self.members.binary_search_by(|member| member.path.as_str().cmp(path)).ok()?;
        Some(&self.members[index])
    }

    /// The members below a directory, sorted by path, each with its path from there. `""` is the whole archive.
    pub fn members_below(&self, directory: &str) -> impl Iterator<Item = (&str, &Member)> + use<'_> {
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        let first = self.members.partition_point(|member| member.path < prefix);
        self.members[first..]
            .iter()
            .map_while(move |member| Some((member.path.strip_prefix(&prefix)?, member)))
    }

    /// The content of a member that is a file.
    pub fn content(&self, member: &Member) -> Result<Data> {
        if member.size > MAX_UNPACKED_BYTES {
            return Err(Error::TooLarge(Limit::UnpackedBytes));
        }
        let data = &self.source.data;
        match &self.directory {
            Some(directory) => zip::content(&mut directory.borrow_mut(), data, member.position as usize),
            None => Ok(self
                .preloaded
                .get(&member.position)
                .cloned()
                .unwrap_or_else(|| data.slice(member.position, member.size))),
        }
    }

    /// Prepares for reading these members in any order.
    ///
    /// In a compressed tar, each step backwards means decompressing from the start again. So the members are read now,
    /// in one pass, and kept as far as they fit in a few megabytes.
    pub fn preload<'p>(&mut self, paths: impl IntoIterator<Item = &'p str>) -> Result<()> {
        if !self.source.is_compressed {
            return Ok(());
        }
        let mut allowance = MAX_PRELOADED_BYTES;
        let mut wanted = Vec::new();
        for member in paths.into_iter().filter_map(|path| self.member(path)) {
            if let Some(left) = allowance.checked_sub(member.size) {
                allowance = left;
                wanted.push((member.position, member.size));
            }
        }
        wanted.sort_unstable();
        for (position, size) in wanted {
            let content = self.source.data.slice(position, size).head(size as usize)?;
            self.preloaded.insert(position, Data::in_memory(content));
        }
        Ok(())
    }
}

/// Collects an archive's members within the limits.
#[derive(Default)]
struct MemberList {
    members: Vec<Member>,
    count: usize,
    path_bytes: usize,
}

impl MemberList {
    fn push(&mut self, member: Member) -> Result<()> {
        self.count += 1;
        self.path_bytes += member.path.len();
        if self.count > MAX_MEMBERS || self.path_bytes > MAX_PATH_BYTES {
            return Err(Error::TooLarge(Limit::Members));
        }
        // Like `unzip`, this drops a leading `/` and each `..`. On Windows a backslash or a drive would start a new path.
        let names = member.path.split(|character| character == '/' || cfg!(windows) && character == '\\');
        let mut path = Vec::from_iter(names.filter(|name| !["", ".", ".."].contains(name))).join("/");
        if cfg!(windows) {
            path = path.replace(':', "_");
        }
        if !path.is_empty() {
            self.members.push(Member { path: path.replace('\0', "\u{FFFD}"), ..member });
        }
        Ok(())
    }
}

fn is_zip(head: &[u8]) -> bool {
    // The second signature starts an archive without members.
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}
