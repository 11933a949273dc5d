//! Reading inside archives and compressed files.
//!
//! A member's path is the archive's path and then its own, as in `a.zip/docs/x.md`. The file inside `app.log.gz` is
//! `app.log.gz/app.log`. The rules, the ledger and the formats all go by that path, so they need to know nothing more.
#![cfg_attr(not(feature = "documents"), allow(dead_code))]

#[cfg(feature = "documents")]
mod folder;
#[cfg(feature = "documents")]
mod layers;

use std::path::{Path, PathBuf};

#[cfg(feature = "documents")]
pub(super) use self::{folder::Folder, layers::ClosedFolder};
use super::Reader;
use super::read::Opened;
use crate::access::path::{Location, Readable};
use crate::base::refusal::Refusal;

/// What a path leads to.
#[allow(clippy::large_enum_variant, reason = "a call has only one at a time")]
pub(super) enum Target {
    /// A directory on disk.
    Directory(Readable),
    /// A file that is not an archive. If it is compressed, this is the file inside.
    File(Opened),
    /// An archive, or a directory in one.
    #[cfg(feature = "documents")]
    Archive(ClosedFolder),
}

/// Opens paths for one call. It keeps the latest path's archives open, since the next path is often in them too.
pub(super) struct Unpacker<'a> {
    reader: Reader<'a>,
    /// A search never asks a person, and skips what would need approval.
    may_ask: bool,
    #[cfg(feature = "documents")]
    open_archives: Vec<(PathBuf, std::rc::Rc<surefile_documents::archive::Archive>)>,
    expected: Vec<PathBuf>,
}

impl<'a> Unpacker<'a> {
    pub(super) fn new(reader: Reader<'a>, may_ask: bool) -> Self {
        Self {
            reader,
            may_ask,
            #[cfg(feature = "documents")]
            open_archives: Vec::new(),
            expected: Vec::new(),
        }
    }

    /// Announces the paths that will be opened, so that a compressed tar is decompressed once for all of them.
    pub(super) fn expect(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.expected = Vec::from_iter(paths);
    }

    /// Opens a path, which may lead into an archive.
    pub(super) fn open(&mut self, asked: &Path) -> Result<Target, Refusal> {
        match self.reader.access.roots.locate(asked) {
            Ok(location) if location.is_directory() => Ok(Target::Directory(self.approve(location)?)),
            #[cfg(feature = "documents")]
            Ok(location) => {
                self.unpack(self.reader.open(self.approve(location)?)?, layers::Nesting::default())
            }
            #[cfg(not(feature = "documents"))]
            Ok(location) => Ok(Target::File(self.reader.open(self.approve(location)?)?)),
            #[cfg(feature = "documents")]
            Err(refusal) if refusal.code() == crate::base::refusal::Code::NotFound => {
                self.open_inside(asked, refusal)
            }
            Err(refusal) => Err(refusal),
        }
    }

    fn approve(&self, location: Location) -> Result<Readable, Refusal> {
        if self.may_ask { self.reader.access.approve_read(location) } else { location.readable_or_skipped() }
    }
}
