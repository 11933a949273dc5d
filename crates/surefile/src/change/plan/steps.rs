//! A plan that moves and deletes as well as writes: steps in order, each of which can be taken back.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use surefile_text::{Document, Encoding, Hider, Hints, Passage, Splices};

use super::simulation::{Node, node_after};
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::ABRIDGED_DIFF;
use crate::base::refusal::Refusal;
use crate::disk::Metadata;
use crate::store::history::{Before, Done, Record, What};

/// The diff of a larger file is abridged.
const LARGEST_SHOWN: usize = 32 << 20;
/// How much of such a file is decoded to show that it is deleted or created.
const SHOWN_START: usize = 1 << 20;
const PRIVATE_MODE: u32 = 0o600;

#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Files that are saved together, or not at all.
    Files(Vec<FileStep>),
    /// `spare_dirs` above `from` are removed afterwards, if that leaves them empty.
    Move {
        from: PathBuf,
        to: PathBuf,
        fingerprint: Option<Fingerprint>,
        spare_dirs: usize,
    },
    Directory {
        path: PathBuf,
        /// `None` for the usual one.
        mode: Option<u32>,
        /// Of a directory that is removed, or brought back.
        metadata: Option<Metadata>,
        is_made: bool,
    },
    Link {
        path: PathBuf,
        target: PathBuf,
        metadata: Option<Metadata>,
        is_made: bool,
    },
}

/// `None` stands for no file.
#[derive(Clone, Debug)]
pub(crate) struct FileStep {
    pub(crate) path: PathBuf,
    pub(crate) before: Option<Version>,
    pub(crate) after: Option<Version>,
    /// After a deletion, this many directories above it go too, if they are empty.
    pub(crate) spare_dirs: usize,
    /// Whether it stands for all of the file, whatever that held.
    pub(crate) is_whole: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Version {
    pub(crate) bytes: Rc<Vec<u8>>,
    pub(crate) fingerprint: Fingerprint,
    /// `None` for the usual one.
    pub(crate) mode: Option<u32>,
    /// Needed only for a file that is deleted, or brought back.
    pub(crate) metadata: Option<Rc<Metadata>>,
    /// `None` if it has to be guessed.
    pub(super) encoding: Option<Encoding>,
}

impl Step {
    pub(crate) fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Files(files) => files.iter().map(|file| file.path.as_path()).collect(),
            Self::Move { from, to, .. } => vec![from, to],
            Self::Directory { path, .. } | Self::Link { path, .. } => vec![path],
        }
    }

    /// Each name that it takes away, with how many directories above it go too if they are left empty.
    pub(crate) fn spare_dirs(&self) -> Vec<(&Path, usize)> {
        let mut spare = match self {
            Self::Files(files) => {
                let deleted = files.iter().filter(|file| file.after.is_none());
                deleted.map(|file| (file.path.as_path(), file.spare_dirs)).collect()
            }
            Self::Move { from, spare_dirs, .. } => vec![(from.as_path(), *spare_dirs)],
            Self::Directory { .. } | Self::Link { .. } => Vec::new(),
        };
        spare.retain(|(_, count)| *count > 0);
        spare
    }

    /// The steps as history keeps them, and as a person is shown them. `is_dir` says what is on disk now.
    pub(crate) fn record_all(
        steps: &[Self],
        is_dir: &dyn Fn(&Path) -> Result<bool, Refusal>,
        hider: &dyn Fn(&Path) -> Option<Hider>,
    ) -> Result<(Record, Vec<ChangedFile>), Refusal> {
        let on_disk =
            |path: &Path| Ok(if is_dir(path)? { Node::Directory { is_empty: false } } else { Node::Other });
        let (mut record, mut shown, mut reshaping) = (Record::default(), Vec::new(), Vec::new());
        for step in steps {
            let new_dirs = |path: &Path| {
                for (count, dir) in path.ancestors().skip(1).enumerate() {
                    if let Node::Directory { .. } = node_after(reshaping.iter().copied(), dir, &on_disk)? {
                        return Ok(count);
                    }
                }
                Ok(0)
            };
            step.record(&mut record, &mut shown, &new_dirs, hider)?;
            reshaping.extend(step.may_reshape().then_some(step));
        }
        Ok((record, shown))
    }

    /// Whether it may move or remove a directory, or make an empty one.
    fn may_reshape(&self) -> bool {
        matches!(self, Self::Directory { .. } | Self::Move { fingerprint: None, .. })
            || !self.spare_dirs().is_empty()
    }

    /// `new_dirs` says how many directories above a path will be missing.
    fn record(
        &self,
        record: &mut Record,
        shown: &mut Vec<ChangedFile>,
        new_dirs: &dyn Fn(&Path) -> Result<usize, Refusal>,
        hider: &dyn Fn(&Path) -> Option<Hider>,
    ) -> Result<(), Refusal> {
        let (path, what) = match self.clone() {
            Self::Files(files) => {
                for file in files {
                    let new_dirs = if file.before.is_none() { new_dirs(&file.path)? } else { 0 };
                    shown.push(file.record(record, new_dirs, hider(&file.path)));
                }
                return Ok(());
            }
            Self::Move { from, to, fingerprint, .. } => (to, What::Moved(from, fingerprint)),
            Self::Directory { path, mode, metadata, is_made } => {
                (path, What::Directory { mode, metadata, is_made })
            }
            Self::Link { path, target, metadata, is_made } => {
                (path, What::Link { target, metadata, is_made })
            }
        };
        let done = Done { new_dirs: new_dirs(&path)?, path, what };
        shown.push(done.to_file());
        record.steps.push(done);
        Ok(())
    }
}

impl FileStep {
    pub(crate) fn new(path: &Path, before: Option<Version>, after: Option<Version>) -> Self {
        Self { path: path.into(), before, after, spare_dirs: 0, is_whole: false }
    }

    pub(crate) fn action(&self) -> Action {
        match (&self.before, &self.after) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ if self.is_whole => Action::Overwrite,
            _ => Action::Edit,
        }
    }

    /// The file's metadata, if this step deletes it.
    pub(crate) fn deleted_metadata(&self) -> Option<&Metadata> {
        match (&self.before, &self.after) {
            (Some(before), None) => before.metadata.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn splices(&self) -> Splices {
        let [before, after] = [&self.before, &self.after]
            .map(|version| version.as_ref().map_or(&[][..], |version| &version.bytes));
        Splices::between(before, after)
    }

    fn record(&self, record: &mut Record, new_dirs: usize, hider: Option<Hider>) -> ChangedFile {
        let file = self.to_file(hider);
        let splices = self.splices();
        let old = self.before.as_ref().map(|old| Before {
            bytes: &old.bytes,
            fingerprint: old.fingerprint,
            mode: old.mode.unwrap_or(PRIVATE_MODE),
        });
        record.add_content(&file, new_dirs, old, self.after.as_ref().map(|new| (&splices, new.fingerprint)));
        record.keep_metadata(self.deleted_metadata());
        file
    }

    fn to_file(&self, hider: Option<Hider>) -> ChangedFile {
        let file = |passages| ChangedFile::new(self.action(), &self.path, passages);
        let is_huge =
            self.before.iter().chain(&self.after).any(|version| version.bytes.len() > LARGEST_SHOWN);
        let only_start = is_huge && (self.before.is_none() || self.after.is_none());
        let text = |version| Version::text(version, only_start);
        let (Some(before), Some(after)) = (text(self.before.as_ref()), text(self.after.as_ref())) else {
            return file(Vec::new());
        };
        let whole = file(match hider {
            Some(hider) => {
                let [before, after] = hider.hide_both([&before, &after]);
                Passage::between(&before, &after)
            }
            None => Passage::between(&before, &after),
        });
        if !is_huge {
            return whole;
        }
        let mut abridged = whole.abridged(ABRIDGED_DIFF);
        abridged.is_abridged |= only_start;
        abridged
    }
}

impl Version {
    pub(crate) fn new(bytes: Vec<u8>, mode: Option<u32>) -> Self {
        Self {
            fingerprint: Fingerprint::of(&bytes),
            bytes: bytes.into(),
            mode,
            metadata: None,
            encoding: None,
        }
    }

    pub(crate) fn with_metadata(self, metadata: Option<Metadata>) -> Self {
        Self { metadata: metadata.map(Rc::new), ..self }
    }

    /// `None` unless it is text, and not huge.
    pub(crate) fn document(&self) -> Option<Document> {
        if self.bytes.len() > LARGEST_SHOWN {
            return None;
        }
        Some(Document::new(self.bytes.to_vec(), self.encoding()?))
    }

    /// The text of a file of any size, or only its first lines. It is empty for no file, and `None` for a binary one.
    fn text(version: Option<&Self>, only_start: bool) -> Option<Cow<'_, str>> {
        let Some(version) = version else { return Some("".into()) };
        let encoding = version.encoding()?;
        if only_start {
            let start = Document::new(version.bytes[..SHOWN_START].to_vec(), encoding);
            // The last line may end in the middle of a secret, which would then not be recognised.
            let end = start.text().rfind('\n').map_or(start.text().len(), |at| at + 1);
            return Some(start.text()[..end].to_owned().into());
        }
        // Most files are their own text, and need no copy.
        let is_plain =
            |text: &&str| encoding == Encoding::Utf8 && !text.starts_with('\u{FEFF}') && !text.contains('\r');
        Some(match str::from_utf8(&version.bytes).ok().filter(is_plain) {
            Some(text) => text.into(),
            None => Document::new(version.bytes.to_vec(), encoding).text().to_owned().into(),
        })
    }

    fn encoding(&self) -> Option<Encoding> {
        self.encoding.or_else(|| surefile_text::detect(&self.bytes, Hints::default()).ok())
    }
}
