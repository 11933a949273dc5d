//! The record of a save in progress, which recovery uses to roll back one that was interrupted.
//!
//! A journal is a file of JSON lines: a header, then one line for each point that the save has passed. Whoever holds
//! the locks of all its files owns it. So if those locks can be taken, the save that wrote it is no longer running.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_FILE;
use crate::base::names::{any_path, random_name};
use crate::disk::{Dir, File, Metadata, Visibility};

pub(super) const VERSION: u32 = 1;
pub(super) const DIR: &str = "journals";
const SUFFIX: &str = ".jsonl";
const COPY_SUFFIX: &str = ".old";
const LONGEST: u64 = 256 << 20;

#[derive(Debug)]
pub(super) struct Journal {
    dir: Dir,
    id: String,
    /// The open file, while the save that wrote it runs.
    writer: Option<File>,
    /// The length of its complete lines.
    len: u64,
    pub(super) files: Vec<Intent>,
    /// Empty for a save. Otherwise each step that saves has a journal of its own as well.
    pub(super) steps: Vec<Planned>,
    events: BTreeSet<Event>,
}

/// What is to happen to one file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Intent {
    #[serde(with = "any_path")]
    pub(super) path: PathBuf,
    /// The name of the temporary file beside it.
    pub(super) temp: String,
    /// How many of the directories above it are to be made.
    pub(super) new_dirs: usize,
    /// `None` for a file that is to be created.
    pub(super) old: Option<Fingerprint>,
    pub(super) inode: Option<u64>,
    /// `None` for one that is to be deleted.
    pub(super) new: Option<Fingerprint>,
    /// The metadata of what a step deletes, so that reversing the step can restore it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) old_metadata: Option<Metadata>,
    /// The old and the new mode of an existing file that gets another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) modes: Option<(u32, u32)>,
}

/// One step of a change that takes several. Its names are indices of the journal's files.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Planned {
    Files {
        first: usize,
        old_modes: Vec<Option<u32>>,
    },
    Move {
        from: usize,
        to: usize,
    },
    Directory {
        at: usize,
        mode: Option<u32>,
        is_made: bool,
    },
    Link {
        at: usize,
        #[serde(with = "any_path")]
        target: PathBuf,
        is_made: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Event {
    /// Every temporary file is complete. After this, a swap may have put the user's old file under a temporary name.
    Staged,
    /// The file with this index is about to be overwritten where it is.
    InPlace(usize),
    /// For the file with this index, a step is about to make this many directories.
    MakingDirs(usize, usize),
    /// The step with this index is about to be taken. Those before it were.
    Taking(usize),
    /// The step with this index is about to be reversed. Those after it were.
    TakingBack(usize),
    /// The change is complete, and only temporary files are left to remove.
    Committed,
}

/// The part of the header that every format version has, so that an older release knows which files to avoid.
#[derive(Deserialize)]
pub(super) struct Summary {
    pub(super) version: u32,
    pub(super) files: Vec<Named>,
}

#[derive(Deserialize)]
pub(super) struct Named {
    #[serde(with = "any_path")]
    pub(super) path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    files: Vec<Intent>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Planned>,
}

impl Planned {
    pub(super) fn files(&self) -> Range<usize> {
        match *self {
            Self::Files { first, ref old_modes } => first..first + old_modes.len(),
            Self::Move { from, to } => from..to + 1,
            Self::Directory { at, .. } | Self::Link { at, .. } => at..at + 1,
        }
    }
}

impl Journal {
    /// Writes the header, without syncing it. `steps` is empty for a single save.
    pub(super) fn begin(dir: Dir, files: Vec<Intent>, steps: Vec<Planned>) -> io::Result<Self> {
        let id = random_name();
        let file = dir.create(OsStr::new(&format!("{id}{SUFFIX}")), Visibility::Private)?;
        let header = Header { version: VERSION, files, steps };
        let (line, Header { files, steps, .. }) = (serde_json::to_vec(&header)?, header);
        let mut journal = Self { dir, id, writer: Some(file), len: 0, files, steps, events: BTreeSet::new() };
        if let Err(error) = journal.append(line) {
            journal.discard();
            return Err(error);
        }
        Ok(journal)
    }

    /// The id and outline of each journal in the directory.
    pub(super) fn list(dir: &Dir) -> io::Result<Vec<(String, Summary)>> {
        let mut found = Vec::new();
        let entries = dir.entries()?;
        for (name, _) in &entries {
            let Some(id) = name.to_str().and_then(|name| name.strip_suffix(SUFFIX)) else { continue };
            let Some(bytes) = dir.read(name, LONGEST)? else { continue };
            match lines(&bytes).next().and_then(|header| serde_json::from_slice(header).ok()) {
                Some(summary) => found.push((id.to_owned(), summary)),
                // No file is touched before the header is complete. After an hour its writer is dead, so it can be
                // removed.
                None if is_old(dir, name) => {
                    let is_copy =
                        |other: &&OsString| other.as_encoded_bytes().starts_with(format!("{id}-").as_bytes());
                    let copies = entries.iter().map(|(other, _)| other).filter(is_copy);
                    copies.chain([name]).try_for_each(|name| dir.remove(name))?
                }
                None => {}
            }
        }
        Ok(found)
    }

    /// Removes the copies that no journal names, which a power cut can leave.
    pub(super) fn remove_stray_copies(dir: &Dir) -> io::Result<()> {
        // In this order no running save loses a copy: it writes its header before its first copy.
        let entries = dir.entries()?;
        let journals = Self::list(dir)?;
        for (name, _) in entries {
            let copy = name.to_str().and_then(|name| name.strip_suffix(COPY_SUFFIX)?.split_once('-'));
            if copy.is_some_and(|(owner, _)| journals.iter().all(|(id, _)| id != owner)) {
                dir.remove(&name)?;
            }
        }
        Ok(())
    }

    /// Reads a journal whose locks are held, unless its save has finished meanwhile.
    pub(super) fn load(dir: &Dir, id: &str) -> io::Result<Option<Self>> {
        let Some(bytes) = dir.read(OsStr::new(&format!("{id}{SUFFIX}")), LONGEST)? else { return Ok(None) };
        let mut lines = lines(&bytes);
        let header = lines.next().unwrap_or_default();
        let (Header { files, steps, .. }, mut len) = (serde_json::from_slice(header)?, header.len() as u64);
        let events = lines
            .map_while(|line| serde_json::from_slice(line).ok().inspect(|_| len += line.len() as u64))
            .collect();
        Ok(Some(Self { dir: dir.clone(), id: id.into(), writer: None, len, files, steps, events }))
    }

    /// Opens a loaded journal for more notes, and drops a last line that was only partly written.
    pub(super) fn resume(&mut self) -> io::Result<()> {
        let (file, _) = self.dir.open_writable(OsStr::new(&format!("{}{SUFFIX}", self.id)))?;
        self.writer.insert(file).set_len(self.len)
    }

    pub(super) fn path_of(dir: &Dir, id: &str) -> PathBuf {
        dir.path().join(format!("{id}{SUFFIX}"))
    }

    pub(super) fn is_live(&self) -> bool {
        self.writer.is_some()
    }

    /// Whether it is the journal of a sequence of steps, rather than of one save.
    pub(super) fn is_sequence(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Whether the files must change all together or not at all.
    pub(super) fn is_batch(&self) -> bool {
        self.files.len() > 1
    }

    pub(super) fn has(&self, event: Event) -> bool {
        self.events.contains(&event)
    }

    /// The step that was interrupted, and may or may not have taken effect. `None` if none began, or all are committed.
    pub(super) fn step_under_way(&self) -> Option<usize> {
        let mut steps = (0..self.steps.len()).filter(|_| !self.has(Event::Committed));
        let taken_back = steps.clone().find(|&step| self.has(Event::TakingBack(step)));
        taken_back.or_else(|| steps.rfind(|&step| self.has(Event::Taking(step))))
    }

    pub(super) fn dirs_made_for(&self, index: usize) -> usize {
        match self.events.range(Event::MakingDirs(index, 0)..).next() {
            Some(&Event::MakingDirs(of, count)) if of == index => count,
            _ => 0,
        }
    }

    pub(super) fn note(&mut self, event: Event) -> io::Result<()> {
        self.append(serde_json::to_vec(&event)?)?;
        self.events.insert(event);
        Ok(())
    }

    /// Makes this process ignore an event that was noted and then did not happen. The file keeps its line.
    pub(super) fn forget(&mut self, event: Event) {
        self.events.remove(&event);
    }

    /// Makes the journal and its copies durable.
    pub(super) fn sync(&self) -> io::Result<()> {
        self.writer.iter().try_for_each(File::sync)?;
        self.dir.sync()
    }

    /// Writes a copy of a file's old bytes, and returns it to be synced.
    pub(super) fn keep_old(&self, index: usize, bytes: &[u8]) -> io::Result<File> {
        let copy = self.dir.create(&self.copy_name(index), Visibility::Private)?;
        copy.write_at(0, [bytes].into_iter())?;
        Ok(copy)
    }

    /// The copy of a file's old bytes, which must be whole.
    pub(super) fn old_bytes(&self, index: usize) -> io::Result<Vec<u8>> {
        let bytes = self.dir.read(&self.copy_name(index), LARGEST_FILE)?;
        let whole = bytes.filter(|bytes| Some(Fingerprint::of(bytes)) == self.files[index].old);
        whole.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "the copy of its old content is lost"))
    }

    pub(super) fn copy_path(&self, index: usize) -> PathBuf {
        self.dir.path().join(self.copy_name(index))
    }

    /// A name for a file that outlasts the journal.
    pub(super) fn lasting_name(&self, index: usize) -> String {
        format!("{}-{index}", self.id)
    }

    /// Removes the copies, and then the journal, which is needed to find them.
    pub(super) fn remove(self) -> io::Result<()> {
        for index in 0..self.files.len() {
            self.dir.remove(&self.copy_name(index))?;
        }
        self.dir.remove(OsStr::new(&format!("{}{SUFFIX}", self.id)))
    }

    /// Like [`Journal::remove`], for a journal that does no harm if it stays: recovery will find nothing to do.
    pub(super) fn discard(self) {
        if let Err(error) = self.remove() {
            tracing::warn!(%error, "could not remove a finished journal");
        }
    }

    fn copy_name(&self, index: usize) -> OsString {
        format!("{}-{index}{COPY_SUFFIX}", self.id).into()
    }

    fn append(&mut self, mut line: Vec<u8>) -> io::Result<()> {
        let file = self.writer.as_ref().ok_or(io::ErrorKind::PermissionDenied)?;
        line.push(b'\n');
        file.write_at(self.len, [line.as_slice()].into_iter())?;
        self.len += line.len() as u64;
        Ok(())
    }
}

/// A line counts only once its LF is written.
fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"))
}

fn is_old(dir: &Dir, name: &OsStr) -> bool {
    let age = || dir.status(name).ok()??.modified?.elapsed().ok();
    age().is_some_and(|age| age > Duration::from_secs(3600))
}
