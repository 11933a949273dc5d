//! Opening the nested archives and compressed files on a path, one layer at a time.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::rc::Rc;

use surefile_documents::archive::{Data, HEAD_BYTES, Member, MemberKind, Packing, Unopened, may_be_packed};
use surefile_documents::{Error, Limit, MAX_ARCHIVE_DEPTH, identify};

use super::{Folder, Target, Unpacker};
use crate::access::path::Readable;
use crate::base::limits::UNKNOWN_LEN;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{File, Status};
use crate::tools::read::Opened;

/// Archives and compressions together may nest this deep. A gzip file can be made to contain itself.
const MAX_LAYERS: usize = 2 * MAX_ARCHIVE_DEPTH + 2;
/// A compressed file is unpacked to measure its length only up to this many bytes.
const MEASURED_BYTES: usize = 1 << 20;

/// An archive, or a directory in one, before its members are listed. For a compressed tar that takes a long time.
pub(in crate::tools) struct ClosedFolder(FolderState);

enum FolderState {
    Closed(Opened, Unopened, Nesting),
    Open(Folder),
}

/// How deeply a file is nested.
#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    archives: usize,
    /// The number of archives and compressions around it.
    layers: usize,
}

impl Unpacker<'_> {
    /// Opens a path that continues below a file. Returns `refusal` if that file is no archive and is not compressed.
    pub(super) fn open_inside(&mut self, asked: &Path, refusal: Refusal) -> Result<Target, Refusal> {
        let Some((outer, inner)) = self.reader.access.roots.split_at_file(asked) else { return Err(refusal) };
        // The rules are applied before the archive is opened, so that no answer tells what it contains.
        let member = self.approve(self.reader.access.roots.locate_member(&outer, &inner, false)?)?;
        let outer = self.reader.open(outer.readable_along(&member)?)?;
        self.descend(outer, &member_path(&inner), Nesting::default(), &member)?.ok_or(refusal)
    }

    /// Lists the members of an archive, unless they are listed already.
    pub(in crate::tools) fn enter(&mut self, folder: ClosedFolder) -> Result<Folder, Refusal> {
        match folder.0 {
            FolderState::Open(folder) => Ok(folder),
            FolderState::Closed(file, unopened, nesting) => self.open_archive(file, unopened, nesting),
        }
    }

    /// Opens a member that a search has found in a folder.
    pub(in crate::tools) fn open_member(
        &mut self,
        folder: &Folder,
        member: &Member,
    ) -> Result<Target, Refusal> {
        let location =
            self.reader.access.roots.locate_member(folder.file.location(), member.path.as_ref(), false)?;
        let file = self.member_file(folder, member, self.approve(location)?)?;
        self.unpack(file, folder.nesting)
    }

    /// Looks at a file's content, and takes off any compression.
    pub(super) fn unpack(&mut self, file: Opened, nesting: Nesting) -> Result<Target, Refusal> {
        let source = self.reader.source(&file);
        let mut head = [0; HEAD_BYTES];
        let len = source.read_at(0, &mut head).map_err(|error| source.cannot_read(error))?;
        if !may_be_packed(&head[..len]) {
            return Ok(Target::File(file));
        }
        let data = self.data_of(&file);
        if source.format()?.is_document()
            && !matches!(identify(io::BufReader::new(data.cursor()), ""), Ok(None))
        {
            return Ok(Target::File(file));
        }
        match self.packing_of(&file, nesting)? {
            None => Ok(Target::File(file)),
            Some(Packing::Archive(unopened)) => {
                Ok(Target::Archive(ClosedFolder(FolderState::Closed(file, unopened, nesting))))
            }
            Some(Packing::Compressed(content)) => {
                let inner = self.decompressed(&file, content)?;
                self.unpack(inner, Nesting { layers: nesting.layers + 1, ..nesting })
            }
        }
    }

    /// Follows the path `inner` into a file. `None` if the file is not packed. `wanted` is where the path ends.
    fn descend(
        &mut self,
        file: Opened,
        inner: &str,
        nesting: Nesting,
        wanted: &Readable,
    ) -> Result<Option<Target>, Refusal> {
        if inner.is_empty() {
            return self.unpack(file, nesting).map(Some);
        }
        let roots = self.reader.access.roots;
        let folder = match self.packing_of(&file, nesting)? {
            None => return Ok(None),
            Some(Packing::Archive(unopened)) => self.open_archive(file, unopened, nesting)?,
            Some(Packing::Compressed(content)) => {
                let (name, rest) = inner.split_once('/').unwrap_or((inner, ""));
                if *name != *name_inside(file.location().path()) {
                    return Ok(None);
                }
                let nesting = Nesting { layers: nesting.layers + 1, ..nesting };
                return self.descend(self.decompressed(&file, content)?, rest, nesting, wanted);
            }
        };
        // The path may go on into a nested archive, so each of its prefixes is tried.
        let ends = inner.match_indices('/').map(|(at, _)| at).chain([inner.len()]);
        let mut members = ends.filter_map(|end| folder.archive.member(&inner[..end]));
        if let Some(member) = members.find(|member| member.kind != MemberKind::Directory) {
            let location = roots.locate_member(folder.file.location(), member.path.as_ref(), false)?;
            let nested = self.member_file(&folder, member, location.readable_along(wanted)?)?;
            return self.descend(
                nested,
                inner[member.path.len()..].trim_start_matches('/'),
                folder.nesting,
                wanted,
            );
        }
        // A missing name is checked as a directory too, so that the answer does not reveal what a hidden name is.
        let directory = roots.locate_member(folder.file.location(), inner.as_ref(), true)?;
        if !wanted.location().asks_to_read {
            self.approve(directory)?;
        }
        if folder.archive.member(inner).is_none() && folder.archive.members_below(inner).next().is_none() {
            return Err(folder.not_found(inner, roots));
        }
        Ok(Some(Target::Archive(ClosedFolder(FolderState::Open(Folder {
            directory: inner.into(),
            ..folder
        })))))
    }

    fn packing_of(&self, file: &Opened, nesting: Nesting) -> Result<Option<Packing>, Refusal> {
        let packing =
            Packing::of(&self.data_of(file)).map_err(|error| self.refusal(file.location().path(), error))?;
        if packing.is_some() && nesting.layers == MAX_LAYERS {
            return Err(self.refusal(file.location().path(), Error::TooLarge(Limit::ArchiveDepth)));
        }
        Ok(packing)
    }

    fn open_archive(&mut self, file: Opened, unopened: Unopened, outer: Nesting) -> Result<Folder, Refusal> {
        let path = file.location().path();
        if outer.archives == MAX_ARCHIVE_DEPTH {
            return Err(self.refusal(path, Error::TooLarge(Limit::ArchiveDepth)));
        }
        self.open_archives.retain(|(open, _)| path.starts_with(open));
        let archive = match self.open_archives.last() {
            Some((open, archive)) if open == path => archive.clone(),
            _ => {
                let mut archive = unopened.open().map_err(|error| self.refusal(path, error))?;
                let expected = self.expected.iter().filter_map(|member| member.strip_prefix(path).ok());
                let expected = Vec::from_iter(expected.map(member_path));
                archive
                    .preload(expected.iter().map(String::as_str))
                    .map_err(|error| self.refusal(path, error))?;
                tracing::debug!(?path, members = archive.members_below("").count(), "opened an archive");
                let archive = Rc::new(archive);
                self.open_archives.push((path.into(), archive.clone()));
                archive
            }
        };
        let nesting = Nesting { archives: outer.archives + 1, layers: outer.layers + 1 };
        Ok(Folder { file, archive, directory: String::new(), nesting })
    }

    fn member_file(&self, folder: &Folder, member: &Member, readable: Readable) -> Result<Opened, Refusal> {
        if let MemberKind::Special(what) = member.kind {
            return Err(Problem::NotRegular { path: readable.path(), what }.into());
        }
        let content = folder.archive.content(member).map_err(|error| self.refusal(readable.path(), error))?;
        Ok(self.opened_inside(&folder.file, readable, content))
    }

    fn decompressed(&self, file: &Opened, mut content: Data) -> Result<Opened, Refusal> {
        let outer = file.location();
        let inner = self.reader.access.roots.locate_decompressed(outer, &name_inside(outer.path()))?;
        let readable =
            if outer.asks_to_read { inner.readable_along(&file.readable)? } else { self.approve(inner)? };
        let len =
            content.head(MEASURED_BYTES).map_err(|error| self.reader.source(file).cannot_read(error))?.len();
        content.len = (len < MEASURED_BYTES).then_some(len as u64);
        let compressed_path = file.compressed_path.clone().or_else(|| Some(outer.path().into()));
        Ok(Opened { compressed_path, ..self.opened_inside(file, readable, content) })
    }

    fn opened_inside(&self, outer: &Opened, readable: Readable, content: Data) -> Opened {
        let status = Status { len: content.len.unwrap_or(UNKNOWN_LEN), ..outer.status };
        Opened { unpacked: Some(content.read_at), ..self.reader.opened(readable, outer.file.clone(), status) }
    }

    fn data_of(&self, opened: &Opened) -> Data {
        let len = (opened.status.len != UNKNOWN_LEN).then_some(opened.status.len);
        let read_at = opened.unpacked.clone().unwrap_or_else(|| {
            let file: Rc<File> = opened.file.clone();
            let cancel = self.reader.access.cancel.clone();
            // All unpacking goes through these reads, so cancellation is checked here.
            Rc::new(move |offset, buffer: &mut [u8]| {
                cancel.check().map_err(|_| io::Error::other("cancelled"))?;
                file.read_at(offset, buffer)
            })
        });
        Data { read_at, len }
    }

    fn refusal(&self, path: &Path, error: Error) -> Refusal {
        self.reader.access.cancel.check().err().unwrap_or_else(|| Refusal::of_archive(path, error))
    }
}

/// A relative path as an archive spells it, with slashes on every system.
fn member_path(path: &Path) -> String {
    Vec::from_iter(path.iter().map(OsStr::to_string_lossy)).join("/")
}

/// The name of the file inside a compressed one: its own name without the compression's extension.
fn name_inside(compressed: &Path) -> String {
    let name = compressed.file_name().unwrap_or_default().to_string_lossy();
    match name.rsplit_once('.') {
        Some((stem, extension)) if !stem.trim_matches('.').is_empty() => {
            match &*extension.to_ascii_lowercase() {
                "gz" | "gzip" | "bz2" | "xz" | "zst" | "z" => stem.into(),
                "svgz" => format!("{stem}.svg"),
                _ => name.into(),
            }
        }
        _ => name.into(),
    }
}
