//! The guard: a change needs a file that was read, has not changed since, and was shown where it is touched.

use std::ops::{Range, RangeInclusive};

use surefile_media::notebook::{Notebook, may_be_notebook};
use surefile_media::{Media, sniff};
use surefile_text::{
    Basis, Block, Budget, Detected, Document, Hider, Mask, Position, RangeSet, Unified, carry_over,
    changed_lines,
};

use super::{Entry, Ledger, Mark, OwnEdits};
use crate::access::path::{Location, Writable};
use crate::access::secrets::mask_of;
use crate::base::dialect::{Dialect, ToolNames};
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::{LARGEST_FILE, LARGEST_KEPT, LARGEST_MEDIA};
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::config::settings::{ReadGuard, Settings};
use crate::disk::Status;

const LONGEST_DIFF: usize = 4000;
/// If an outside change spans more lines, an edit is told to read only its first part: any read ends `stale`.
const LONGEST_REREAD: u64 = 100;

/// What a change is about to do, which decides what it must have seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Replace part of a file.
    Edit,
    /// Add lines after the one with a given number, which is only as good as the last read.
    Insert,
    /// Apply the chunks of a patch. Their context is the proof that the agent knows the place.
    Patch,
    /// Change a cell of a notebook.
    Cell,
    /// Create a file, or fill an empty one.
    Fill,
    /// Create a file, or replace all of one.
    Write,
    /// Remove a file, which may also be an image or a PDF.
    Delete,
}

#[derive(Clone, Copy)]
struct Approach {
    purpose: Purpose,
    guarded: bool,
    tool_names: ToolNames,
}

/// A file as it is on disk, which the agent is entitled to change.
#[derive(Debug)]
pub(crate) struct Unchanged {
    file: Writable,
    pub(crate) tool_names: ToolNames,
    original: Option<Original>,
    seen: RangeSet,
    own_edits: OwnEdits,
    guarded: bool,
    merged: Option<OutsideChange>,
    hider: Option<Hider>,
}

#[derive(Debug)]
pub(crate) struct Original {
    /// While a change is planned, this is the view with markers for secrets. In a finished plan it is the file.
    pub(crate) document: Document,
    /// Whichever of the two `document` is not, if the file has secrets.
    counterpart: Counterpart,
    pub(crate) mask: Mask,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) status: Status,
    pub(crate) is_notebook: bool,
    basis: Basis,
}

#[derive(Debug)]
enum Counterpart {
    Same,
    Stored(Vec<u8>),
    View(Document),
}

/// What someone else did since the agent last saw the file.
#[derive(Debug)]
pub(crate) struct OutsideChange {
    pub(crate) before: Document,
    blocks: Vec<Block>,
}

impl Ledger {
    pub(crate) fn unchanged(
        &self,
        file: Writable,
        purpose: Purpose,
        settings: &Settings,
        tool_names: ToolNames,
        hider: Option<Hider>,
    ) -> Result<Unchanged, Refusal> {
        let reads_elsewhere =
            purpose == Purpose::Patch || tool_names.dialect == Dialect::Patch && tool_names.reader.is_none();
        let guarded = match settings.read_guard {
            ReadGuard::Whole => true,
            _ if reads_elsewhere => false,
            ReadGuard::Seen => true,
            // A refusal shows lines, which must not be a way around asking to read them.
            ReadGuard::Off => {
                file.location().asks_to_read
                    || purpose == Purpose::Write && self.has_mark(Mark::WasCutShort, file.path())
            }
        };
        let entry = self.entry(file.path())?;
        let mut base = Unchanged::load(
            file,
            entry.as_ref(),
            Approach { purpose, guarded, tool_names },
            settings,
            hider,
        )?;
        let path = base.file.path();
        let Some(Original { document, fingerprint, is_notebook, mask, .. }) = &base.original else {
            if entry.is_some() && guarded && !purpose.is_partial() {
                self.put(path, None)?;
                return Err(Problem::Deleted { path }.into());
            }
            return Ok(base);
        };
        // Reading would help with none of these, so they go before the guard.
        match (purpose, is_notebook) {
            (Purpose::Edit | Purpose::Fill, true) => return Err(Problem::IsANotebook { path }.into()),
            (Purpose::Cell, false) => return Err(Problem::NotANotebook { path }.into()),
            _ => {}
        }
        let is_known = entry.as_ref().is_some_and(|entry| entry.fingerprint == *fingerprint);
        if purpose == Purpose::Fill && !document.text().is_empty() && !is_known {
            return Err(base.refuse(ToolProblem::EmptyOldString));
        }
        match entry {
            Some(entry) if entry.fingerprint == *fingerprint => {
                (base.seen, base.own_edits) = (mask.set_to_shown(entry.seen), entry.own_edits)
            }
            // With no read in between, this is the only chance to learn what a write might take back.
            Some(entry) if !guarded && purpose == Purpose::Write => {
                let stored = base.original.as_ref().map(Original::stored).unwrap_or_default();
                let content = (stored.len() as u64 <= LARGEST_KEPT).then(|| stored.to_vec());
                let now = Entry::new(*fingerprint, document.form().encoding, content, RangeSet::default());
                base.own_edits = entry.followed_by(&now).own_edits;
            }
            _ if !guarded => {}
            // There is nothing in an empty file to lose.
            None if document.text().is_empty() => {}
            None => return Err(base.refuse(ToolProblem::NotRead)),
            Some(entry) => {
                // If the file's times hid the change, the next read must not trust them, or it would stay stale.
                if entry.landmarks.is_some() {
                    self.put(path, Some(Entry { landmarks: None, ..entry.clone() }))?;
                }
                let comparable =
                    document.byte_len() as u64 <= 2 * LARGEST_KEPT && !base.file.location().asks_to_read;
                let mut seen = entry.seen.clone();
                if let Some(before) = entry.content.as_ref().filter(|_| comparable) {
                    let mask = mask_of(before, entry.encoding, base.hider.as_ref());
                    let before = Document::new(mask.hide(before), entry.encoding);
                    base.merged = Some(OutsideChange::new(before, document));
                    seen = mask.set_to_shown(seen);
                }
                match &base.merged {
                    Some(OutsideChange { before, blocks })
                        if settings.merge_stale && matches!(purpose, Purpose::Edit | Purpose::Cell) =>
                    {
                        base.seen = carry_over(&seen, before, document, blocks);
                        base.own_edits = entry.own_edits.only_recent();
                    }
                    _ => return Err(base.stale(purpose, settings)),
                }
            }
        }
        if guarded
            && (purpose == Purpose::Write
                || settings.read_guard == ReadGuard::Whole && purpose != Purpose::Delete)
        {
            base.require_all_seen(document, settings)?;
        }
        Ok(base)
    }

    /// The file with no guard at all, for a preview. Its plan is never committed.
    pub(crate) fn unguarded(
        &self,
        file: Writable,
        settings: &Settings,
        tool_names: ToolNames,
        hider: Option<Hider>,
    ) -> Result<Unchanged, Refusal> {
        let entry = self.entry(file.path()).unwrap_or_default();
        Unchanged::load(
            file,
            entry.as_ref(),
            Approach { purpose: Purpose::Edit, guarded: false, tool_names },
            settings,
            hider,
        )
    }
}

impl Purpose {
    /// Whether it changes a part of a file that must exist.
    fn is_partial(self) -> bool {
        matches!(self, Self::Edit | Self::Insert | Self::Patch | Self::Cell)
    }
}

impl Unchanged {
    pub(crate) fn file(&self) -> &Location {
        self.file.location()
    }

    pub(crate) fn writable(&self) -> &Writable {
        &self.file
    }

    /// `None` if the file does not exist.
    pub(crate) fn original(&self) -> Option<&Original> {
        self.original.as_ref()
    }

    /// Why the file is taken to be in its encoding.
    pub(crate) fn basis(&self) -> Basis {
        self.original.as_ref().map_or(Basis::Evident, |original| original.basis)
    }

    /// `None` if this file's secrets are not hidden.
    pub(crate) fn hider(&self) -> Option<&Hider> {
        self.hider.as_ref()
    }

    /// Ranges of the view's bytes.
    pub(crate) fn seen(&self) -> &RangeSet {
        &self.seen
    }

    pub(crate) fn own_edits(&self) -> &OwnEdits {
        &self.own_edits
    }

    /// Whether the text that an edit replaces must have been shown.
    pub(crate) fn is_guarded(&self) -> bool {
        self.guarded
    }

    /// The outside change that `stale = "merge"` let through.
    pub(crate) fn merged(&self) -> Option<&OutsideChange> {
        self.merged.as_ref()
    }

    pub(crate) fn refuse(&self, tool_problem: ToolProblem<'_>) -> Refusal {
        self.tool_names.refuse(self.file.path(), tool_problem)
    }

    /// The refusal for a file that changed after it was read.
    pub(crate) fn stale(&self, purpose: Purpose, settings: &Settings) -> Refusal {
        let Some(change) = self.outside_change() else {
            return self.refuse(ToolProblem::Stale { lines: None });
        };
        let Some(mut lines) = change.span() else { return self.refuse(ToolProblem::StaleInForm) };
        if purpose == Purpose::Edit && lines.end() - lines.start() > LONGEST_REREAD {
            let first = Unified { blocks: &change.blocks[..1], ..change }.span().unwrap_or(lines);
            lines = *first.start()..=(*first.end()).min(first.start() + LONGEST_REREAD);
        }
        // A notebook is read by cells, so its lines would mislead.
        let lines = Some(lines).filter(|_| !self.original.as_ref().is_some_and(|now| now.is_notebook));
        let refusal = self.refuse(ToolProblem::Stale { lines });
        let diff = self.outside_diff(refusal.room(settings.budget()).share(2));
        refusal.with_body(diff.unwrap_or_default())
    }

    /// The diff of the outside change, as far as there is room, unless the text is the same.
    pub(crate) fn outside_diff(&self, room: Budget) -> Option<String> {
        const MORE: &str = "[more changes follow]\n";
        let change = self.outside_change().filter(|change| !change.blocks.is_empty())?;
        let mut diff = String::new();
        let is_complete = change.write(&mut diff, 0, &mut room.at_most(LONGEST_DIFF).less(MORE));
        Some(if is_complete || !room.fits(MORE) { diff } else { diff + MORE })
    }

    /// Once the plan is made, the save needs the file's own bytes.
    pub(crate) fn turn_to_bytes(&mut self) {
        if let Some(original) = &mut self.original {
            original.reveal();
            original.document.turn_to_bytes();
        }
    }

    /// The original is then the file itself, secrets and all.
    pub(crate) fn into_parts(mut self) -> (Writable, Option<Original>) {
        self.original.iter_mut().for_each(Original::reveal);
        (self.file, self.original)
    }

    fn load(
        file: Writable,
        entry: Option<&Entry>,
        approach: Approach,
        settings: &Settings,
        hider: Option<Hider>,
    ) -> Result<Self, Refusal> {
        let original = load(&file, entry, approach, settings, hider.as_ref())?;
        Ok(Self {
            file,
            tool_names: approach.tool_names,
            original,
            seen: RangeSet::default(),
            own_edits: OwnEdits::default(),
            guarded: approach.guarded,
            merged: None,
            hider,
        })
    }

    fn outside_change(&self) -> Option<Unified<'_>> {
        let (OutsideChange { before, blocks }, now) = self.merged.as_ref().zip(self.original.as_ref())?;
        Some(Unified { old: before.text(), new: now.view().text(), blocks, first_line: 1 })
    }

    /// The numbers of the first and the last cell that were not wholly shown, if this is a notebook.
    fn unseen_cells(&self, document: &Document) -> Option<RangeInclusive<usize>> {
        let notebook = Notebook::parse(document.text())
            .filter(|_| self.original.as_ref().is_some_and(|now| now.is_notebook))?;
        let shares = document.to_bytes((0..notebook.cells.len()).map(|index| notebook.share_of(index)));
        let unseen: Vec<_> = shares
            .zip(1..)
            .filter(|(share, _)| !self.seen.covers(share.clone()))
            .map(|(_, number)| number)
            .collect();
        Some(*unseen.first()?..=*unseen.last()?)
    }

    fn require_all_seen(&self, document: &Document, settings: &Settings) -> Result<(), Refusal> {
        let positions = |gap: Range<usize>| -> Range<Position> {
            document.position_of(gap.start)..document.position_of(gap.end)
        };
        let gaps: Vec<_> =
            self.seen.gaps(document.text_bytes()).take(ToolProblem::GAPS_NAMED + 1).map(positions).collect();
        match &self.merged {
            _ if gaps.is_empty() => Ok(()),
            Some(_) => Err(self.stale(Purpose::Write, settings)),
            None if let Some(cells) = self.unseen_cells(document) => {
                Err(Problem::UnseenCells { path: self.file.path(), cells }.into())
            }
            None => Err(self.refuse(ToolProblem::PartlySeen { gaps })),
        }
    }
}

impl Original {
    /// The file as the agent is shown it.
    pub(crate) fn view(&self) -> &Document {
        match &self.counterpart {
            Counterpart::View(view) => view,
            _ => &self.document,
        }
    }

    /// The file's own bytes.
    pub(crate) fn stored(&self) -> &[u8] {
        match &self.counterpart {
            Counterpart::Stored(bytes) => bytes,
            _ => self.document.bytes(),
        }
    }

    fn reveal(&mut self) {
        if let Counterpart::Stored(bytes) = &mut self.counterpart {
            let file = Document::new(std::mem::take(bytes), self.document.form().encoding);
            self.counterpart = Counterpart::View(std::mem::replace(&mut self.document, file));
        }
    }
}

impl OutsideChange {
    fn new(before: Document, now: &Document) -> Self {
        Self { blocks: changed_lines(before.text(), now.text()), before }
    }
}

fn load(
    file: &Writable,
    entry: Option<&Entry>,
    Approach { purpose, guarded, tool_names }: Approach,
    settings: &Settings,
    hider: Option<&Hider>,
) -> Result<Option<Original>, Refusal> {
    let path = file.path();
    let Some((handle, status)) = file.open()? else { return Ok(None) };
    let failed = |error| file.location().cannot_read(error);
    // A rename would notice neither.
    if status.access.is_read_only()
        || !file.location().dir().may_write(file.location().name()).map_err(failed)?
    {
        return Err(Problem::ReadOnlyFile { path }.into());
    }
    let has_cells = tool_names.has_cells || purpose == Purpose::Cell;
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    if has_cells && status.len > LARGEST_MEDIA && may_be_notebook(&[], extension, false) {
        return Err(Problem::MediaTooLarge { path }.into());
    }
    let bytes =
        handle.read_all(status.len, LARGEST_FILE).map_err(failed)?.ok_or(Problem::FileTooLarge { path })?;
    let fingerprint = Fingerprint::of(&bytes);
    let hints = file.location().hints(settings, Entry::encoding_of(entry, fingerprint));
    let binary = |what| Problem::Binary { path, what, len: status.len };
    let media = sniff(&bytes, hints.extension);
    let detected = match media {
        Some(Media::Pdf) => Err("a PDF"),
        Some(Media::Image) => Err("an image"),
        None => surefile_text::detect_with_basis(&bytes, hints).map_err(|found| found.0),
    };
    let is_known = entry.is_some_and(|entry| entry.fingerprint == fingerprint);
    let Detected { encoding, basis } = match detected {
        Ok(detected) => detected,
        Err(_) if purpose == Purpose::Delete && (!guarded || media.is_some() && is_known) => {
            Detected { encoding: surefile_text::Encoding::Utf8, basis: Basis::Evident }
        }
        Err(_) if purpose == Purpose::Delete && media.is_some() => {
            let tool_problem =
                if entry.is_some() { ToolProblem::Stale { lines: None } } else { ToolProblem::NotRead };
            return Err(tool_names
                .refuse(path, tool_problem)
                .and("If it cannot be shown, delete it with a shell command, or ask the user."));
        }
        Err(what) if purpose == Purpose::Delete => return Err(Problem::BinaryToDelete { path, what }.into()),
        Err(what) => return Err(binary(what).into()),
    };
    let may_be = has_cells && may_be_notebook(&bytes, hints.extension, status.len <= LARGEST_KEPT);
    let mask = mask_of(&bytes, encoding, hider);
    let (view, counterpart) = if mask.is_empty() {
        (bytes, Counterpart::Same)
    } else {
        (mask.hide(&bytes), Counterpart::Stored(bytes))
    };
    let document = Document::new(view, encoding);
    let is_notebook = may_be && Notebook::parse(document.text()).is_some();
    Ok(Some(Original { document, counterpart, mask, fingerprint, status, is_notebook, basis }))
}
