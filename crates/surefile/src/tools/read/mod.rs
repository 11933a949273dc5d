//! `read`. The file's format decides how it is shown.

mod blob;
mod directory;

use std::path::Path;

use surefile_text::Budget;

use crate::access::Access;
use crate::access::path::Readable;
use crate::base::refusal::Refusal;
use crate::base::request::ReadRequest;
use crate::config::settings::Dedup;
use crate::disk::{File, Status};
use crate::format::{self, Formats, Snapshot, Source};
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
    readable: Readable,
    file: File,
    status: Status,
    /// An error if the ledger cannot be used. Reading works without it.
    before: Result<Option<Snapshot>, Refusal>,
}

impl Reader<'_> {
    pub(crate) fn read(&self, request: &ReadRequest) -> Result<Reading, Refusal> {
        let readable = self.access.readable(&request.path)?;
        if readable.location().is_directory() {
            return self.list(readable.location(), request);
        }
        let opened = self.open(readable)?;
        let source = self.source(&opened);
        let unrecorded =
            opened.before.as_ref().err().map(|refusal| format!("this read was not recorded. {refusal}"));
        let writer = self.replies.writer_with(Vec::from_iter(unrecorded));
        let skills = skills_near(self.access, self.replies.ledger, source.location);
        let skill_lines: String = skills.iter().map(|skill| skill.line.as_str()).collect();
        let room = writer.room().less(writer.room().share(4).prefix(&skill_lines));
        let shown = source.format()?.read(&source, request, room)?;
        Ok(writer.finish_read(source.path(), shown, self.access.settings.dedup, &skills))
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
            status: opened.status,
            hider: self.access.hider(location.names().all),
            before: opened.before.as_ref().ok().and_then(Option::as_ref),
        }
    }

    /// Opens a file that a search found. `None` if it is gone, or if reading it would need approval.
    pub(super) fn open_found(&self, path: &Path) -> Result<Option<Opened>, Refusal> {
        match self.access.roots.locate(path)?.readable_without_asking() {
            Some(readable) => Ok(readable.open()?.map(|(file, status)| self.opened(readable, file, status))),
            None => Ok(None),
        }
    }

    fn open(&self, readable: Readable) -> Result<Opened, Refusal> {
        if let Some((file, status)) = readable.open()? {
            return Ok(self.opened(readable, file, status));
        }
        // The agent now knows that the file is gone, so writing it is not stale.
        if let Err(refusal) = self.replies.ledger.put(readable.path(), None) {
            tracing::warn!(path = ?readable.path(), code = %refusal.code(), "a missing file stays in the ledger");
        }
        Err(self.access.roots.not_found(readable.location()))
    }

    fn opened(&self, readable: Readable, file: File, status: Status) -> Opened {
        let before =
            self.replies.ledger.entry(readable.path()).map(|entry| entry.map(|entry| entry.snapshot()));
        Opened { readable, file, status, before }
    }
}
