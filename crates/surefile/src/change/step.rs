//! The steps that a [`ChangeSet`](super::ChangeSet) consists of.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use surefile_text::{Hider, Splices};

use super::plan::Plan;
use super::version::{Version, describe, masked_passages};
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::fingerprint::Fingerprint;
use crate::base::names::dirs_above;
use crate::disk::{Metadata, is_executable, with_executable};
use crate::store::history::Before;

/// A part of a change that happens wholly or not at all, and can be reversed if a later step fails.
#[derive(Debug)]
pub(crate) enum Step {
    /// Files that are created, changed or deleted together.
    Files(Vec<FileChange>),
    Entry(EntryChange),
}

/// A change to one name in a directory, which touches no file's content.
#[derive(Debug)]
pub(crate) struct EntryChange {
    /// For a move, the new name.
    pub(crate) path: PathBuf,
    pub(crate) kind: EntryKind,
    pub(crate) parents: Parents,
}

#[derive(Clone, Debug)]
pub(crate) enum EntryKind {
    Move {
        from: PathBuf,
        /// The hash of a small file, by which an undo recognises it.
        fingerprint: Option<Fingerprint>,
        is_dir: bool,
    },
    /// An empty directory is made or removed. Without a mode, it gets the usual one.
    Directory { mode: Option<u32>, metadata: Option<Metadata>, is_made: bool },
    /// A symbolic link is made or removed.
    Link { target: PathBuf, metadata: Option<Metadata>, is_made: bool },
}

/// How many parent directories are created or removed along with a path.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Parents {
    /// How many are missing above a new name, and are made for it.
    pub(crate) made: usize,
    /// How many are removed above a path that is vacated, if they are then empty.
    pub(crate) pruned: usize,
}

/// The creation, change or deletion of one file. The new content is kept as splices into the old.
#[derive(Debug)]
pub(crate) struct FileChange {
    content: Content,
    mode: NewMode,
    parents: Parents,
}

/// The permission bits that a file gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewMode {
    /// An existing file keeps its own, and a new one gets what the umask allows.
    Usual,
    Exactly(u32),
    /// A new file gets the usual bits and the executable ones.
    Executable,
}

#[derive(Debug)]
enum Content {
    /// An agent's edit or write.
    Planned(Box<Plan>),
    /// A file that is deleted, copied, or put back as it was.
    Whole(Box<WholeFile>),
}

#[derive(Debug)]
struct WholeFile {
    path: PathBuf,
    before: Option<Version>,
    splices: Splices,
    /// The hash of the new bytes, or `None` if the file is deleted.
    after: Option<Fingerprint>,
    /// The file that this one is a copy of.
    original: Option<PathBuf>,
    /// The metadata of a deleted file that is brought back.
    metadata: Option<Rc<Metadata>>,
    shown: ChangedFile,
}

impl Step {
    /// A step that makes and removes no directories above its name.
    pub(crate) fn entry(path: &Path, kind: EntryKind) -> Self {
        Self::entry_in_new_dirs(path, kind, 0)
    }

    pub(super) fn entry_in_new_dirs(path: &Path, kind: EntryKind, made: usize) -> Self {
        Self::Entry(EntryChange { path: path.into(), kind, parents: Parents { made, pruned: 0 } })
    }

    pub(crate) fn files(&self) -> &[FileChange] {
        match self {
            Self::Files(files) => files,
            Self::Entry(_) => &[],
        }
    }

    /// Every name that it touches. A move has its source first.
    pub(crate) fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Files(files) => files.iter().map(FileChange::path).collect(),
            Self::Entry(entry) => entry.source().into_iter().chain([entry.path.as_path()]).collect(),
        }
    }

    /// The directories that are removed after it if they are empty, each before those above it.
    pub(crate) fn pruned(&self) -> Vec<&Path> {
        match self {
            Self::Files(files) => dirs_above(files.iter().map(|file| (file.path(), file.parents.pruned))),
            Self::Entry(entry) => dirs_above([(entry.source().unwrap_or(&entry.path), entry.parents.pruned)]),
        }
    }

    /// What a person is shown of it.
    pub(crate) fn shown(&self) -> Vec<ChangedFile> {
        match self {
            Self::Files(files) => files.iter().map(FileChange::shown).collect(),
            Self::Entry(entry) => vec![entry.shown()],
        }
    }
}

impl EntryChange {
    /// The old name of what is moved.
    pub(crate) fn source(&self) -> Option<&Path> {
        match &self.kind {
            EntryKind::Move { from, .. } => Some(from),
            EntryKind::Directory { .. } | EntryKind::Link { .. } => None,
        }
    }

    pub(crate) fn action(&self) -> Action {
        match self.kind {
            EntryKind::Move { .. } => Action::Move,
            EntryKind::Directory { is_made: true, .. } | EntryKind::Link { is_made: true, .. } => {
                Action::Create
            }
            EntryKind::Directory { .. } | EntryKind::Link { .. } => Action::Delete,
        }
    }

    pub(crate) fn is_dir(&self) -> bool {
        matches!(self.kind, EntryKind::Move { is_dir: true, .. } | EntryKind::Directory { .. })
    }

    pub(crate) fn shown(&self) -> ChangedFile {
        let file = ChangedFile::new(self.action(), &self.path, Vec::new());
        ChangedFile { source: self.source().map(Into::into), ..file }
    }
}

impl FileChange {
    /// Turns one version of a file into another, where `None` stands for no file. `hider` hides secrets in its diff.
    pub(crate) fn between(
        path: &Path,
        before: Option<Version>,
        after: Option<Version>,
        hider: Option<&Hider>,
    ) -> Self {
        let shown = describe(path, before.as_ref(), after.as_ref(), hider);
        let fingerprint = after.as_ref().map(|after| after.fingerprint);
        let old_mode = before.as_ref().and_then(|before| before.mode);
        let mode = match after.as_ref().and_then(|after| after.mode) {
            Some(mode) if Some(mode) != old_mode => NewMode::Exactly(mode),
            _ => NewMode::Usual,
        };
        let (splices, metadata) = match (&before, after) {
            (Some(before), Some(after)) if before.fingerprint != after.fingerprint => {
                (Splices::between(&before.bytes, &after.bytes), None)
            }
            (Some(before), None) => (Splices::whole(before.bytes.len(), Vec::new()), None),
            (None, Some(after)) => (Splices::whole(0, Rc::unwrap_or_clone(after.bytes)), after.metadata),
            _ => (Splices::default(), None),
        };
        let file = WholeFile {
            path: path.into(),
            before,
            splices,
            after: fingerprint,
            original: None,
            metadata,
            shown,
        };
        Self { content: Content::Whole(Box::new(file)), mode, parents: Parents::default() }
    }

    pub(crate) fn path(&self) -> &Path {
        match &self.content {
            Content::Planned(plan) => plan.file().path(),
            Content::Whole(file) => &file.path,
        }
    }

    pub(crate) fn action(&self) -> Action {
        match &self.content {
            Content::Planned(plan) => plan.action(),
            Content::Whole(file) => file.shown.action,
        }
    }

    /// `None` if the file is created.
    pub(crate) fn before(&self) -> Option<Before<'_>> {
        const PRIVATE_MODE: u32 = 0o600;
        match &self.content {
            Content::Planned(plan) => plan.old().map(|old| Before {
                bytes: old.bytes,
                fingerprint: old.fingerprint,
                mode: old.status.access.mode(),
            }),
            Content::Whole(file) => file.before.as_ref().map(|old| Before {
                bytes: &old.bytes,
                fingerprint: old.fingerprint,
                mode: old.mode.unwrap_or(PRIVATE_MODE),
            }),
        }
    }

    pub(crate) fn old_bytes(&self) -> &[u8] {
        self.before().map_or(&[], |before| before.bytes)
    }

    pub(crate) fn splices(&self) -> &Splices {
        match &self.content {
            Content::Planned(plan) => plan.splices(),
            Content::Whole(file) => &file.splices,
        }
    }

    /// The hash of the new bytes, or `None` if the file is deleted.
    pub(crate) fn after(&self) -> Option<Fingerprint> {
        match &self.content {
            Content::Planned(plan) => Some(plan.fingerprint()),
            Content::Whole(file) => file.after,
        }
    }

    /// A copy of the new bytes, unless the file is deleted or will be longer than `limit`.
    pub(crate) fn new_bytes(&self, limit: u64) -> Option<Vec<u8>> {
        let old = self.old_bytes();
        if self.after().is_none() || self.splices().new_len(old.len()) as u64 > limit {
            return None;
        }
        Some(Vec::from_iter(self.splices().pieces(old)).concat())
    }

    /// Whether it changes the file's bytes or its mode.
    pub(crate) fn changes_anything(&self) -> bool {
        self.before().map(|old| old.fingerprint) != self.after() || self.mode_change().is_some()
    }

    pub(crate) fn mode(&self) -> NewMode {
        self.mode
    }

    /// The old and the new mode, if an existing file gets another.
    pub(crate) fn mode_change(&self) -> Option<(u32, u32)> {
        let NewMode::Exactly(new) = self.mode else { return None };
        Some((self.before()?.mode, new))
    }

    /// The file's metadata, if it was deleted earlier and is brought back.
    pub(crate) fn restored_metadata(&self) -> Option<&Metadata> {
        match &self.content {
            Content::Planned(_) => None,
            Content::Whole(file) => file.metadata.as_deref(),
        }
    }

    /// The file that this one is a copy of.
    pub(crate) fn original(&self) -> Option<&Path> {
        match &self.content {
            Content::Planned(_) => None,
            Content::Whole(file) => file.original.as_deref(),
        }
    }

    /// The file's metadata, if it is deleted.
    pub(crate) fn deleted_metadata(&self) -> Option<&Metadata> {
        match &self.content {
            Content::Whole(file) if file.after.is_none() => file.before.as_ref()?.metadata.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn parents(&self) -> Parents {
        self.parents
    }

    /// What a person is shown of it.
    pub(crate) fn shown(&self) -> ChangedFile {
        let file = match &self.content {
            Content::Planned(plan) => ChangedFile::new(plan.action(), self.path(), plan.passages().to_vec()),
            Content::Whole(file) => file.shown.clone(),
        };
        ChangedFile { executable: self.executable(), ..file }
    }

    /// Whether the file can be run afterwards, if the change sets or clears that.
    pub(crate) fn executable(&self) -> Option<bool> {
        match self.mode {
            NewMode::Executable => Some(true),
            _ => self.mode_change().map(|(_, new)| is_executable(new)),
        }
    }

    /// Shows a whole file's change as the difference between these texts, which were extracted from it.
    pub(crate) fn show_texts(&mut self, old: &str, new: &str, hider: Option<&Hider>) {
        if let Content::Whole(file) = &mut self.content {
            file.shown.passages = masked_passages(old, new, hider);
            file.shown.is_abridged = false;
        }
    }

    /// Whether it is an edit of a document's text.
    pub(crate) fn is_repacked(&self) -> bool {
        self.plan().and_then(Plan::extracted).is_some()
    }

    /// The plan, if this is an agent's edit or write.
    pub(crate) fn plan(&self) -> Option<&Plan> {
        match &self.content {
            Content::Planned(plan) => Some(plan),
            Content::Whole(_) => None,
        }
    }

    pub(crate) fn into_plan(self) -> Option<Plan> {
        match self.content {
            Content::Planned(plan) => Some(*plan),
            Content::Whole(_) => None,
        }
    }

    pub(super) fn plan_mut(&mut self) -> Option<&mut Plan> {
        match &mut self.content {
            Content::Planned(plan) => Some(plan),
            Content::Whole(_) => None,
        }
    }

    pub(super) fn planned(plan: Plan) -> Self {
        let parents = Parents { made: plan.file().location().missing_dirs().len(), pruned: 0 };
        Self { content: Content::Planned(Box::new(plan)), mode: NewMode::Usual, parents }
    }

    /// Also sets or clears the executable bits, where the platform has them.
    pub(super) fn with_executable(self, wanted: bool) -> Self {
        let mode = match self.before() {
            _ if cfg!(not(unix)) => NewMode::Usual,
            Some(old) if is_executable(old.mode) != wanted => {
                NewMode::Exactly(with_executable(old.mode, wanted))
            }
            None if wanted => NewMode::Executable,
            _ => NewMode::Usual,
        };
        Self { mode, ..self }
    }

    /// Marks a created file as a copy, for which `made` directories are missing.
    pub(super) fn copied(mut self, original: &Path, made: usize) -> Self {
        if let Content::Whole(file) = &mut self.content {
            file.original = Some(original.into());
        }
        self.with_parents(Parents { made, pruned: 0 })
    }

    /// Drops the diff of a created or deleted file once `room` is used up. Otherwise subtracts its size from `room`.
    pub(super) fn limit_diff(&mut self, room: &mut usize) {
        if let Content::Whole(file) = &mut self.content
            && file.shown.action != Action::Edit
        {
            if *room == 0 && !file.shown.passages.is_empty() {
                file.shown.passages = Vec::new();
                file.shown.is_abridged = true;
            }
            *room = room.saturating_sub(file.shown.passages_len());
        }
    }

    pub(super) fn with_parents(self, parents: Parents) -> Self {
        Self { parents, ..self }
    }
}
