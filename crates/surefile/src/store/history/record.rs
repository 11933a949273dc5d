//! A change as history stores it: enough to show it, and to undo it given the files that it left.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use surefile_text::{Passage, Splices};

use crate::access::path::Roots;
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::ABRIDGED_DIFF;
use crate::base::names::any_path;
use crate::disk::{Metadata, is_executable};

/// A file's diff is stored whole up to this many bytes, and abridged beyond. An undo does not depend on it.
const LONGEST_SHOWN: usize = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct Record {
    /// In the order in which they were done.
    pub(crate) steps: Vec<Done>,
    /// The old bytes that the steps refer to, one after another.
    pub(crate) old_bytes: Vec<u8>,
}

/// One step of a recorded change: what was done to one path.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Done {
    #[serde(with = "any_path")]
    pub(crate) path: PathBuf,
    /// How many of the directories above it were made for it.
    pub(crate) new_dirs: usize,
    pub(crate) what: StepKind,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StepKind {
    /// A file was created, changed or deleted. `None` stands for no file.
    Content {
        old: Option<(Fingerprint, u32)>,
        new: Option<Fingerprint>,
        is_overwrite: bool,
        /// Pairs each changed range of the new bytes with the range of `old_bytes` that it replaced. So a small edit of
        /// a large file takes little room.
        undo: Vec<(Range<usize>, Range<usize>)>,
        shown: Vec<(u64, u64, String, String)>,
        /// Whether `shown` lacks a part of the change.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_abridged: bool,
        /// The metadata of a file that was deleted.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        metadata: Option<Metadata>,
        /// The mode that an existing file was given, to set or clear its executable bits.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        new_mode: Option<u32>,
    },
    /// It was moved here from this path. A small file also has its hash.
    Moved(#[serde(with = "any_path")] PathBuf, Option<Fingerprint>),
    /// An empty directory was made or removed. A `mode` of `None` stands for the default.
    Directory {
        mode: Option<u32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        metadata: Option<Metadata>,
        is_made: bool,
    },
    /// A symbolic link was made or removed.
    Link {
        #[serde(with = "any_path")]
        target: PathBuf,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        metadata: Option<Metadata>,
        is_made: bool,
    },
}

/// A file before a change.
#[derive(Clone, Copy)]
pub(crate) struct Before<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) fingerprint: Fingerprint,
    pub(crate) mode: u32,
}

impl Record {
    /// Adds a file's creation, change or deletion. `new` is the splices that were made, and their result's fingerprint.
    pub(crate) fn add_content(
        &mut self,
        file: &ChangedFile,
        new_dirs: usize,
        old: Option<Before<'_>>,
        new: Option<(&Splices, Fingerprint)>,
        deleted_metadata: Option<&Metadata>,
        new_mode: Option<u32>,
    ) {
        let bytes = old.as_ref().map_or(&[][..], |old| old.bytes);
        let narrowed = new.and_then(|(splices, _)| splices.narrowed(bytes));
        let removal = Splices::whole(bytes.len(), Vec::new());
        let (mut undo, mut old_at, mut new_at) = (Vec::new(), 0, 0);
        for (replaced, inserted) in
            narrowed.as_ref().or(new.map(|(splices, _)| splices)).unwrap_or(&removal).iter()
        {
            new_at += replaced.start - old_at;
            undo.push((
                new_at..new_at + inserted.len(),
                self.old_bytes.len()..self.old_bytes.len() + replaced.len(),
            ));
            (old_at, new_at) = (replaced.end, new_at + inserted.len());
            self.old_bytes.extend_from_slice(&bytes[replaced]);
        }
        let abridged = (file.passages_len() > LONGEST_SHOWN).then(|| file.abridged(ABRIDGED_DIFF));
        let file = abridged.as_ref().unwrap_or(file);
        let shown = file
            .passages
            .iter()
            .map(Passage::parts)
            .map(|(a, b, old, new)| (a, b, old.into(), new.into()))
            .collect();
        let (old, new) =
            (old.map(|old| (old.fingerprint, old.mode)), new.map(|(_, fingerprint)| fingerprint));
        let what = StepKind::Content {
            old,
            new,
            is_overwrite: file.action == Action::Overwrite,
            undo,
            shown,
            is_abridged: file.is_abridged,
            metadata: deleted_metadata.cloned(),
            new_mode,
        };
        self.steps.push(Done { path: file.path.clone(), new_dirs, what });
    }

    /// The bytes before a change, given those after it. `None` if the record is damaged.
    pub(crate) fn restore(&self, undo: &[(Range<usize>, Range<usize>)], new: &[u8]) -> Option<Vec<u8>> {
        let (mut old, mut at) = (Vec::new(), 0);
        for (inserted, replaced) in undo {
            old.extend_from_slice(new.get(at..inserted.start)?);
            old.extend_from_slice(self.old_bytes.get(replaced.clone())?);
            at = inserted.end;
        }
        old.extend_from_slice(new.get(at..)?);
        Some(old)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        let sources = self.steps.iter().filter_map(Done::source);
        self.steps.iter().map(|done| done.path.as_path()).chain(sources)
    }

    /// A hash that is equal for any two records with the same paths and the same old and new bytes.
    pub(crate) fn id(&self) -> String {
        Fingerprint::of(&serde_json::to_vec(&self.steps).unwrap_or_default()).into()
    }
}

impl Done {
    pub(crate) fn source(&self) -> Option<&Path> {
        if let StepKind::Moved(source, _) = &self.what { Some(source) } else { None }
    }

    pub(crate) fn is_within(&self, roots: &Roots) -> bool {
        roots.contains(&self.path) && self.source().is_none_or(|source| roots.contains(source))
    }

    pub(crate) fn to_file(&self) -> ChangedFile {
        let (action, shown) = match &self.what {
            StepKind::Content { old: None, shown, .. } => (Action::Create, shown.as_slice()),
            StepKind::Content { new: None, shown, .. } => (Action::Delete, shown.as_slice()),
            StepKind::Content { is_overwrite, shown, .. } => {
                (if *is_overwrite { Action::Overwrite } else { Action::Edit }, shown.as_slice())
            }
            StepKind::Moved(..) => (Action::Move, &[][..]),
            StepKind::Directory { is_made, .. } | StepKind::Link { is_made, .. } => {
                (if *is_made { Action::Create } else { Action::Delete }, &[][..])
            }
        };
        let executable = match self.what {
            StepKind::Content { new_mode, .. } => new_mode.map(is_executable),
            _ => None,
        };
        let passages = shown
            .iter()
            .map(|(a, b, old, new)| Passage::from_parts(*a, *b, old.clone(), new.clone()))
            .collect();
        ChangedFile {
            source: self.source().map(Into::into),
            executable,
            is_abridged: matches!(self.what, StepKind::Content { is_abridged: true, .. }),
            ..ChangedFile::new(action, &self.path, passages)
        }
    }
}
