//! The guard: a change needs a file that the agent has read, and that has not changed since.
//!
//! Whether the lines that an edit touches were shown is checked later, once the edit has found them.

use std::path::Path;

use surefile_text::{Document, Passage, RangeSet, carry_over};

use super::current::{CurrentFile, Knowledge, Original, OutsideChange};
use super::draft::Draft;
use super::entries::{Actor, Rules};
use super::operation::{Operation, Purpose};
use super::plan::Planned;
use super::{Block, Miss, Plan, TakenLines, office_files};
use crate::access::Access;
use crate::access::path::{Location, Readable, Writable};
use crate::access::secrets::mask_of;
use crate::base::dialect::ToolNames;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::{LARGEST_FILE, LARGEST_KEPT};
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::config::settings::{ReadGuard, Settings};
use crate::disk::{File, Status};
use crate::format::{ChangeKind, Contents, Formats, Loaded};
use crate::store::ledger::{Entry, Ledger, Mark};

/// Decides whether one agent may change a file, by what the ledger says that it has seen.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    access: Access<'a>,
    ledger: &'a Ledger,
    formats: Formats<'a>,
    /// Whether the agent reads files with its host's own tool, so that its reads never reach the ledger.
    reads_elsewhere: bool,
}

/// A file that the guard has let through. Only this can make a [`Plan`], which is what a commit takes.
pub(super) struct Unchanged<'a>(CurrentFile<'a>);

impl<'a> Guard<'a> {
    pub(crate) fn new(access: Access<'a>, ledger: &'a Ledger, formats: Formats<'a>) -> Self {
        Self { access, ledger, formats, reads_elsewhere: false }
    }

    /// The guard for `apply_patch`, which may be the only tool served. If the agent has no read tool, no read is
    /// required.
    pub(crate) fn allowing_other_readers(self) -> Self {
        Self { reads_elsewhere: self.tool_names().reader.is_none(), ..self }
    }

    /// The rules for changes of names, which need no guard of their own.
    pub(crate) fn rules(&self) -> Rules<'a> {
        Rules {
            access: self.access,
            actor: Actor::Agent { ledger: self.ledger, tool_names: self.tool_names() },
        }
    }

    pub(crate) fn tool_names(&self) -> ToolNames {
        self.formats.tool_names
    }

    /// Asks a person if an `ask` rule covers a file that the operation needs no read of. Its success or failure would
    /// reveal what the file holds. Call this before the file is locked, since a person may take a long time.
    /// Without it, [`plan`](Self::plan) refuses such a file.
    pub(crate) fn approve_reading(
        &self,
        file: &mut Writable,
        operation: Operation<'_>,
    ) -> Result<(), Refusal> {
        if file.may_reveal || !self.needs_no_read(operation.purpose()) {
            return Ok(());
        }
        if self.has_unknown_content(file)? {
            let need = self.access.roots.check_rules(Act::Read, &file.location().names())?;
            self.access.approval.approve_read(file.path(), need)?;
        }
        file.may_reveal = true;
        Ok(())
    }

    /// Whether the file exists, with content other than what the agent last read.
    fn has_unknown_content(&self, file: &Writable) -> Result<bool, Refusal> {
        let Some((handle, status)) = file.open()? else { return Ok(false) };
        let Some(entry) = self.ledger.entry(file.path())? else { return Ok(true) };
        let bytes =
            handle.read_all(status.len, LARGEST_FILE).map_err(|error| file.location().cannot_read(error))?;
        Ok(bytes.is_none_or(|bytes| Fingerprint::of(&bytes) != entry.fingerprint))
    }

    /// Works out a file's new bytes, if the agent may change it. The file must be locked, unless this is a dry run.
    pub(crate) fn plan(&self, file: Writable, operation: Operation<'_>) -> Result<Plan, Vec<Miss>> {
        let purpose = operation.purpose();
        // No read would help with this, so it comes first. Only a real PDF keeps the refusal that any change of it gets.
        if !office_files::may_be_real_pdf(file.location()) {
            office_files::require_fitting_name(file.location(), operation)?;
        }
        if self.needs_no_read(purpose) && !file.may_reveal {
            return Err(self.tool_names().refuse(file.path(), ToolProblem::NotRead).into());
        }
        let unchanged = self.unchanged(&file, purpose).map_err(Vec::from);
        if unchanged.is_ok() && office_files::may_be_real_pdf(file.location()) {
            office_files::require_fitting_name(file.location(), operation)?;
        }
        let planned = unchanged.and_then(|unchanged| Planned::new(unchanged, operation));
        tracing::debug!(path = ?file.path(), ?purpose, is_refused = planned.is_err(), "planned a change");
        let mut plan = Plan::new(file, planned.map_err(|misses| Miss::without_secrets(misses, operation))?);
        if purpose == Purpose::Append {
            plan.watch_for_repeat(operation.digest(), self.ledger);
        }
        Ok(plan)
    }

    /// The lines of a block in a file that stays as it is. The agent need not have read it.
    pub(crate) fn lines_of(&self, file: &Readable, block: Block<'_>) -> Result<TakenLines, Vec<Miss>> {
        let location = file.location();
        let (handle, status) = file.open()?.ok_or_else(|| self.access.roots.not_found(location))?;
        let entry = self.ledger.entry(file.path())?;
        let loaded = self.load_open(location, &handle, status, entry.as_ref(), self.formats)?;
        let original = text_of(file.path(), loaded, status)?;
        // A notebook's lines are not those that `read` shows.
        if !original.view.format.has_lines() {
            original.view.format.allows(file.path(), ChangeKind::Text)?;
        }
        let current = self.current(location, Some(original), false);
        let taken = Draft::new(&current, current.document().expect("the file exists")).take(block);
        Ok(taken.map_err(|miss| Miss::without_secrets(vec![miss], Operation::Cut(block)))?.1)
    }

    /// What an operation would change, for a host to show. No read is required, so no [`Plan`] comes of it.
    pub(crate) fn preview(
        &self,
        file: Writable,
        operation: Operation<'_>,
    ) -> Result<Vec<Passage>, Vec<Miss>> {
        let entry = self.ledger.entry(file.path()).unwrap_or_else(|refusal| {
            tracing::warn!(code = %refusal.code(), "previewing an edit without the ledger");
            None
        });
        let original = self.load_text(&file, entry.as_ref(), operation.purpose())?;
        let mut current = self.current(file.location(), original, false);
        self.require_file(&current, operation.purpose())?;
        Ok(current.outcome_of(operation)?.passages)
    }

    /// The bytes of a file that the agent may delete, or `None` if it is gone. The file must be locked.
    pub(crate) fn removable(&self, file: Writable) -> Result<Option<(Vec<u8>, Status)>, Refusal> {
        let entry = self.entry_for(&file, Purpose::Delete)?;
        let is_guarded = self.is_guarded(&file, Purpose::Delete);
        let original = match self.load(&file, entry.as_ref(), Purpose::Delete)? {
            None => None,
            Some((Loaded { contents: Contents::Text(view), fingerprint }, status)) => {
                Some(Original { view, fingerprint, status })
            }
            Some((
                Loaded { contents: Contents::Opaque { bytes, what, can_be_read }, fingerprint },
                status,
            )) => {
                if is_guarded && !can_be_read {
                    return Err(Problem::Binary { path: file.path(), what, len: status.len }.into());
                }
                if is_guarded {
                    self.require_known(&file, entry, fingerprint)?;
                }
                return Ok(Some((bytes, status)));
            }
            Some((Loaded { contents: Contents::Unreadable { bytes, .. }, .. }, status)) => {
                if is_guarded {
                    let what = "a document that cannot be read";
                    return Err(Problem::Binary { path: file.path(), what, len: status.len }.into());
                }
                return Ok(Some((bytes, status)));
            }
        };
        let current = self.check(&file, original, entry, Purpose::Delete).map_err(|miss| miss.refusal)?;
        Ok(current.original.map(|original| {
            let status = original.status;
            (original.into_stored(), status)
        }))
    }

    fn unchanged<'f>(&'f self, file: &'f Writable, purpose: Purpose) -> Result<Unchanged<'f>, Miss> {
        let entry = self.entry_for(file, purpose)?;
        let original = self.load_text(file, entry.as_ref(), purpose)?;
        self.check(file, original, entry, purpose).map(Unchanged)
    }

    fn check<'f>(
        &'f self,
        file: &'f Writable,
        original: Option<Original>,
        entry: Option<Entry>,
        purpose: Purpose,
    ) -> Result<CurrentFile<'f>, Miss> {
        let is_guarded = self.is_guarded(file, purpose);
        let mut current = self.current(file.location(), original, is_guarded);
        self.require_file(&current, purpose)?;
        let path = file.path();
        let Some(Original { view, fingerprint, .. }) = &current.original else {
            if entry.is_some() && is_guarded {
                self.ledger.put(path, None)?;
                return Err(Problem::Deleted { path }.into());
            }
            return Ok(current);
        };
        // A read would not help with these two, so they come first.
        if let Some(kind) = purpose.change_kind() {
            view.format.allows(path, kind)?;
        }
        let is_empty = view.container.is_none() && view.document.text().is_empty();
        let is_known = entry.as_ref().is_some_and(|entry| entry.fingerprint == *fingerprint);
        if purpose == Purpose::Fill && !is_empty && !is_known {
            return Err(current.refuse(ToolProblem::EmptyOldString).into());
        }
        let is_strict = self.settings().read_guard == ReadGuard::Whole;
        let is_quoted_edit = matches!(purpose, Purpose::Edit | Purpose::EditFound) && !is_strict;
        match entry {
            Some(entry) if is_known && entry.needs_read && is_guarded && !is_quoted_edit => {
                return Err(current.stale(purpose));
            }
            Some(entry) if is_known => {
                current.knowledge = if entry.needs_read { Knowledge::FromRefusal } else { Knowledge::Known };
                current.seen = view.mask.set_to_shown(entry.seen);
                current.own_edits = entry.own_edits;
            }
            // Nothing counts as seen, so the edit is refused with all of its matches.
            _ if purpose == Purpose::EditFound && !is_strict && !file.location().asks_to_read => {}
            Some(entry) if is_guarded => self.merge_outside_change(&mut current, entry, purpose)?,
            // The agent has not read the outside change, so record it now, to notice if this write reverts it.
            Some(entry) if purpose == Purpose::Write => {
                if let Some(now) = current.original.as_ref().map(Original::to_entry) {
                    current.own_edits = entry.followed_by(&now).own_edits;
                }
            }
            None if is_guarded && !is_empty => return Err(current.refuse(ToolProblem::NotRead).into()),
            _ => {}
        }
        let needs_all = match purpose {
            Purpose::Write => true,
            Purpose::Delete => false,
            _ => is_strict,
        };
        if is_guarded && needs_all {
            current.require_all_seen()?;
        }
        Ok(current)
    }

    /// Refuses a file that changed after the agent read it, unless `stale = "merge"` lets the change go on.
    fn merge_outside_change(
        &self,
        current: &mut CurrentFile<'_>,
        entry: Entry,
        purpose: Purpose,
    ) -> Result<(), Miss> {
        // The saved line index may have survived the change if the timestamps did. Drop it, or the file would stay
        // stale.
        if entry.landmarks.is_some() {
            self.ledger.put(current.file.path(), Some(entry.without_landmarks()))?;
        }
        let may_show = !current.file.asks_to_read;
        let now = current.original.as_ref().map(|original| &original.view.document);
        let (Some(before), Some(now)) = (&entry.content, now) else { return Err(current.stale(purpose)) };
        if !may_show || now.byte_len() as u64 > 2 * LARGEST_KEPT {
            return Err(current.stale(purpose));
        }
        let mask = mask_of(before, entry.encoding, current.hider.as_ref());
        let change = OutsideChange::new(Document::new(mask.hide(before), entry.encoding), now);
        let may_merge = self.settings().merge_stale && matches!(purpose, Purpose::Edit | Purpose::Cell);
        if may_merge {
            current.seen = carry_over(&mask.set_to_shown(entry.seen), &change.before, now, &change.blocks);
            current.own_edits = entry.own_edits.only_recent();
        }
        current.outside_change = Some(change);
        if may_merge { Ok(()) } else { Err(current.stale(purpose)) }
    }

    /// Whether the agent must have read the file.
    fn is_guarded(&self, file: &Writable, purpose: Purpose) -> bool {
        match self.settings().read_guard {
            ReadGuard::Whole => true,
            _ if self.needs_no_read(purpose) => false,
            ReadGuard::Seen => true,
            // A refusal quotes lines, so without the guard it could reveal a file that needs approval to be read.
            ReadGuard::Off => {
                file.location().asks_to_read
                    || purpose == Purpose::Write && self.ledger.has_mark(Mark::WasCutShort, file.path())
            }
        }
    }

    /// A patch's context proves that the agent knows the place, and an append replaces nothing.
    fn needs_no_read(&self, purpose: Purpose) -> bool {
        matches!(purpose, Purpose::Patch | Purpose::Append) || self.reads_elsewhere
    }

    /// Under an `ask` rule an unread file is refused before it is opened, since any other refusal could tell something
    /// of its content.
    fn entry_for(&self, file: &Writable, purpose: Purpose) -> Result<Option<Entry>, Refusal> {
        let entry = self.ledger.entry(file.path())?;
        let location = file.location();
        let is_private = location.asks_to_read && location.status().is_some_and(|status| status.len > 0);
        if is_private && entry.is_none() && !self.needs_no_read(purpose) {
            return Err(self.tool_names().refuse(file.path(), ToolProblem::NotRead));
        }
        Ok(entry)
    }

    /// The guard for a file that has no lines, such as an image.
    fn require_known(&self, file: &Writable, entry: Option<Entry>, now: Fingerprint) -> Result<(), Refusal> {
        let problem = match entry {
            Some(entry) if entry.fingerprint == now => return Ok(()),
            Some(_) => ToolProblem::Stale { lines: None },
            None => ToolProblem::NotRead,
        };
        let refusal = self.tool_names().refuse(file.path(), problem);
        Err(refusal.and("If it cannot be shown, use the delete tool with recursive=true."))
    }

    fn require_file(&self, current: &CurrentFile<'_>, purpose: Purpose) -> Result<(), Refusal> {
        if current.original.is_none() && purpose.needs_file() {
            return Err(self.access.roots.not_found(current.file));
        }
        Ok(())
    }

    fn load_text(
        &self,
        file: &Writable,
        entry: Option<&Entry>,
        purpose: Purpose,
    ) -> Result<Option<Original>, Refusal> {
        self.load(file, entry, purpose)?
            .map(|(loaded, status)| text_of(file.path(), loaded, status))
            .transpose()
    }

    fn load(
        &self,
        file: &Writable,
        entry: Option<&Entry>,
        purpose: Purpose,
    ) -> Result<Option<(Loaded, Status)>, Refusal> {
        let Some((handle, status)) = file.open()? else { return Ok(None) };
        let location = file.location();
        // A save by renaming would succeed even on a file that may not be written.
        let may_write =
            || location.dir().may_write(location.name()).map_err(|error| location.cannot_read(error));
        if status.access.is_read_only() || !may_write()? {
            return Err(Problem::ReadOnlyFile { path: file.path() }.into());
        }
        let formats = if purpose == Purpose::Cell { self.formats.with_cells() } else { self.formats };
        Ok(Some((self.load_open(location, &handle, status, entry, formats)?, status)))
    }

    fn load_open(
        &self,
        location: &Location,
        handle: &File,
        status: Status,
        entry: Option<&Entry>,
        formats: Formats<'_>,
    ) -> Result<Loaded, Refusal> {
        let hider = self.access.hider(location.names().all);
        formats.load(location, handle, status, entry.map(Entry::snapshot).as_ref(), hider.as_ref())
    }

    fn current<'f>(
        &'f self,
        file: &'f Location,
        original: Option<Original>,
        is_guarded: bool,
    ) -> CurrentFile<'f> {
        CurrentFile {
            hider: self.access.hider(file.names().all),
            knowledge: Knowledge::Unknown,
            file,
            original,
            is_guarded,
            seen: RangeSet::default(),
            own_edits: Default::default(),
            outside_change: None,
            formats: self.formats,
        }
    }

    fn settings(&self) -> &'a Settings {
        self.access.settings
    }
}

fn text_of(
    path: &Path,
    Loaded { fingerprint, contents }: Loaded,
    status: Status,
) -> Result<Original, Refusal> {
    match contents {
        Contents::Text(view) => Ok(Original { view, fingerprint, status }),
        Contents::Unreadable { refusal, .. } => Err(refusal),
        Contents::Opaque { what, .. } => Err(Problem::Binary { path, what, len: status.len }.into()),
    }
}

impl<'a> Unchanged<'a> {
    pub(super) fn into_inner(self) -> CurrentFile<'a> {
        self.0
    }
}
