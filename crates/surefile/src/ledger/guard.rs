//! The guard: a change needs a file that was read, has not changed since, and was shown where it is touched.

use std::ops::Range;

use surefile_text::{Document, Hunk, Passage, Position, RangeSet, carry_over, changed_lines};

use super::{Entry, LARGEST_KEPT, Ledger};
use crate::diff_text;
use crate::disk::Status;
use crate::fingerprint::Fingerprint;
use crate::path::Permitted;
use crate::refusal::{Problem, Refusal};
use crate::settings::{ReadGuard, Settings};

pub(crate) const LARGEST_FILE: u64 = 1 << 30;

/// What a change is about to do, which decides what it must have seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Replace part of a file.
    Edit,
    /// Create a file, or fill an empty one.
    Fill,
    /// Create a file, or replace all of one.
    Write,
}

/// A file as it is on disk, which the agent is entitled to change.
#[derive(Debug)]
pub(crate) struct Unchanged {
    file: Permitted,
    original: Option<Original>,
    seen: RangeSet,
    guarded: bool,
    merged: Option<OutsideChange>,
}

#[derive(Debug)]
pub(crate) struct Original {
    pub(crate) document: Document,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) status: Status,
}

/// What someone else did since the agent last saw the file.
#[derive(Debug)]
pub(crate) struct OutsideChange {
    pub(crate) before: Document,
    pub(crate) hunks: Vec<Hunk>,
}

impl Ledger {
    pub(crate) fn unchanged(
        &self,
        file: Permitted,
        purpose: Purpose,
        settings: &Settings,
    ) -> Result<Unchanged, Refusal> {
        let guarded = settings.read_guard != ReadGuard::Off;
        let entry = self.entry(file.path())?;
        let mut base = Unchanged {
            original: load(&file, entry.as_ref(), settings)?,
            file,
            seen: RangeSet::default(),
            guarded,
            merged: None,
        };
        let path = base.file.path();
        let Some(Original { document, fingerprint, .. }) = &base.original else {
            // Whatever the reply, it tells the agent that the file is gone.
            if entry.is_some() {
                self.put(path, None)?;
                if guarded && purpose != Purpose::Edit {
                    return Err(Problem::Deleted { path }.into());
                }
            }
            return Ok(base);
        };
        if purpose == Purpose::Fill && !document.text().is_empty() {
            return Err(Problem::EmptyOldString { path }.into());
        }
        match entry {
            Some(entry) if entry.fingerprint == *fingerprint => base.seen = entry.seen,
            _ if !guarded => {}
            // There is nothing in an empty file to lose.
            None if document.text().is_empty() => {}
            None => return Err(Problem::NotRead { path }.into()),
            Some(entry) => {
                let comparable = document.bytes().len() as u64 <= 2 * LARGEST_KEPT;
                base.merged = entry
                    .document()
                    .filter(|_| comparable)
                    .map(|before| OutsideChange::new(before, document));
                match &base.merged {
                    Some(OutsideChange { before, .. })
                        if settings.merge_stale && purpose == Purpose::Edit =>
                    {
                        base.seen = carry_over(
                            &entry.seen,
                            before,
                            document,
                            &changed_lines(before.text(), document.text()),
                        );
                    }
                    _ => return Err(base.stale(settings)),
                }
            }
        }
        if guarded && (purpose == Purpose::Write || settings.read_guard == ReadGuard::Whole) {
            base.require_all_seen(document, settings)?;
        }
        Ok(base)
    }
}

impl Unchanged {
    pub(crate) fn file(&self) -> &Permitted {
        &self.file
    }

    /// `None` if the file does not exist.
    pub(crate) fn original(&self) -> Option<&Original> {
        self.original.as_ref()
    }

    pub(crate) fn seen(&self) -> &RangeSet {
        &self.seen
    }

    /// Whether the text that an edit replaces must have been shown.
    pub(crate) fn is_guarded(&self) -> bool {
        self.guarded
    }

    /// The outside change that `stale = "merge"` let through.
    pub(crate) fn merged(&self) -> Option<&OutsideChange> {
        self.merged.as_ref()
    }

    /// The refusal for a file that changed after it was read.
    pub(crate) fn stale(&self, settings: &Settings) -> Refusal {
        let path = self.file.path();
        let Some(OutsideChange { hunks, .. }) = &self.merged else {
            return Problem::Stale { path, lines: None }.into();
        };
        let Some(lines) = diff_text::lines_to_read(hunks) else {
            return Problem::StaleInForm { path }.into();
        };
        let refusal = Refusal::from(Problem::Stale { path, lines: Some(lines) });
        let diff = diff_text::render(hunks, 0, refusal.room(settings.budget()));
        refusal.with_body(diff)
    }

    pub(crate) fn into_parts(self) -> (Permitted, Option<Original>, Option<OutsideChange>) {
        (self.file, self.original, self.merged)
    }

    fn require_all_seen(&self, document: &Document, settings: &Settings) -> Result<(), Refusal> {
        let positions = |gap: Range<usize>| -> Range<Position> {
            document.position_of(gap.start)..document.position_of(gap.end)
        };
        let gaps: Vec<_> =
            self.seen.gaps(document.text_bytes()).take(Problem::GAPS_NAMED + 1).map(positions).collect();
        match &self.merged {
            _ if gaps.is_empty() => Ok(()),
            Some(_) => Err(self.stale(settings)),
            None => Err(Problem::PartlySeen { path: self.file.path(), gaps }.into()),
        }
    }
}

impl OutsideChange {
    fn new(before: Document, now: &Document) -> Self {
        Self {
            hunks: Passage::between(before.text(), now.text()).iter().flat_map(Passage::hunks).collect(),
            before,
        }
    }
}

fn load(file: &Permitted, entry: Option<&Entry>, settings: &Settings) -> Result<Option<Original>, Refusal> {
    let path = file.path();
    let Some((handle, status)) = file.open()? else { return Ok(None) };
    let failed = |error| file.cannot_read(error);
    // A rename would notice neither.
    if status.access.is_read_only() || !file.dir().may_write(file.name()).map_err(failed)? {
        return Err(Problem::ReadOnlyFile { path }.into());
    }
    let bytes =
        handle.read_all(status.len, LARGEST_FILE).map_err(failed)?.ok_or(Problem::FileTooLarge { path })?;
    let fingerprint = Fingerprint::of(&bytes);
    let encoding =
        surefile_text::detect(&bytes, file.hints(settings, Entry::encoding_of(entry, fingerprint)))
            .map_err(|binary| Problem::Binary { path, what: binary.0, len: status.len })?;
    Ok(Some(Original { document: Document::new(bytes, encoding), fingerprint, status }))
}
