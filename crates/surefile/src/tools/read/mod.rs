//! `read`. The file's format decides how it is shown.

mod blob;
mod directory;

use std::path::PathBuf;
use std::rc::Rc;

use surefile_text::Budget;

use super::packed::{Target, Unpacker};
use crate::access::Access;
use crate::access::path::Readable;
use crate::base::refusal::Refusal;
use crate::base::request::ReadRequest;
use crate::config::settings::Dedup;
use crate::disk::{File, Status};
use crate::format::{self, Formats, ReadAt, Snapshot, Source};
use crate::reply::skills::skills_near;
use crate::reply::{Reading, Replies};
use crate::store::ledger::Mark;

/// Runs the tools that only look at files.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) access: Access<'a>,
    pub(crate) formats: Formats<'a>,
    pub(crate) replies: Replies<'a>,
}

/// A file that may be read, with what the ledger knows of it.
pub(super) struct Opened {
    pub(super) readable: Readable,
    /// The file on disk, which may be an archive that contains this one.
    pub(super) file: Rc<File>,
    /// Reads the content, if it is in an archive or is compressed.
    pub(super) unpacked: Option<Rc<ReadAt>>,
    /// For the content of a compressed file, the path of that file.
    pub(super) compressed_path: Option<PathBuf>,
    pub(super) status: Status,
    /// An error if the ledger cannot be used. Reading works without it.
    pub(super) before: Result<Option<Snapshot>, Refusal>,
}

#[cfg(feature = "documents")]
impl Opened {
    pub(super) fn location(&self) -> &crate::access::path::Location {
        self.readable.location()
    }
}

impl Reader<'_> {
    pub(crate) fn read(&self, request: &ReadRequest) -> Result<Reading, Refusal> {
        let mut unpacker = Unpacker::new(*self, true);
        let opened = match unpacker.open(&request.path)? {
            Target::File(opened) => opened,
            Target::Directory(directory) => return self.list(directory.location(), request),
            #[cfg(feature = "documents")]
            Target::Archive(folder) => {
                let folder = unpacker.enter(folder)?;
                return Ok(self.show_listing(
                    &folder.path(),
                    folder.entries(self.access.roots),
                    request,
                    |_| {},
                ));
            }
        };
        let source = self.source(&opened);
        let unrecorded =
            opened.before.as_ref().err().map(|refusal| format!("this read was not recorded. {refusal}"));
        let writer = self.replies.writer_with(Vec::from_iter(unrecorded));
        let skills = skills_near(self.access, self.replies.ledger, source.location);
        let skill_lines: String = skills.iter().map(|skill| skill.line.as_str()).collect();
        let room = writer.room().less(writer.room().share(4).prefix(&skill_lines));
        let shown = source.format()?.read(&source, request, room)?;
        let reading = writer.finish_read(source.path(), shown, self.access.settings.dedup, &skills);
        Ok(Reading { path: opened.compressed_path.clone().unwrap_or(reading.path), ..reading })
    }

    /// Shows a text file as it is, within `room`. See [`format::read_plain`].
    pub(super) fn read_plain(
        &self,
        request: &ReadRequest,
        is_head: bool,
        room: Budget,
    ) -> Result<Reading, Refusal> {
        let opened = self.open(self.access.readable(&request.path)?)?;
        let source = self.source(&opened);
        let (shown, is_cut) = format::read_plain(&source, request, is_head, room)?;
        if is_cut {
            self.replies.ledger.set_mark(Mark::WasCutShort, source.path());
        }
        Ok(self.replies.bare_writer(room, Vec::new()).finish_read(source.path(), shown, Dedup::Off, &[]))
    }

    pub(super) fn source<'s>(&'s self, opened: &'s Opened) -> Source<'s> {
        let location = opened.readable.location();
        Source {
            formats: self.formats,
            location,
            file: &opened.file,
            unpacked: opened.unpacked.as_deref(),
            status: opened.status,
            hider: self.access.hider(location.names().all),
            before: opened.before.as_ref().ok().and_then(Option::as_ref),
        }
    }

    pub(super) fn open(&self, readable: Readable) -> Result<Opened, Refusal> {
        if let Some((file, status)) = readable.open()? {
            return Ok(self.opened(readable, Rc::new(file), status));
        }
        // The agent now knows that the file is gone, so writing it is not stale.
        if let Err(refusal) = self.replies.ledger.put(readable.path(), None) {
            tracing::warn!(path = ?readable.path(), code = %refusal.code(), "a missing file stays in the ledger");
        }
        Err(self.access.roots.not_found(readable.location()))
    }

    pub(super) fn opened(&self, readable: Readable, file: Rc<File>, status: Status) -> Opened {
        let before =
            self.replies.ledger.entry(readable.path()).map(|entry| entry.map(|entry| entry.snapshot()));
        Opened { readable, file, unpacked: None, compressed_path: None, status, before }
    }
}
