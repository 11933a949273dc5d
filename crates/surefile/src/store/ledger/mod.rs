//! What each agent has been shown of each file.
//!
//! What was shown is kept as ranges of the file's bytes, not as line numbers. So a part of a long line needs no
//! special case, and an edit moves the ranges exactly, without a diff.

mod memory;
mod own_edits;
mod snapshot;
mod stored;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use surefile_text::{Document, Encoding, RangeSet, Undo, carry_over, changed_lines};

pub(crate) use own_edits::OwnEdits;
pub(crate) use stored::erase_text;

use crate::access::approval::Grants;
use crate::base::changed_file::Action;
use crate::base::fingerprint::Fingerprint;
use crate::base::names::{moved_path, random_name};
use crate::base::refusal::Refusal;
use crate::config::settings::{Dedup, Settings};
use crate::format::Landmarks;
use crate::store::state::StateDir;

/// How long a repeated read gets a stub in a shared ledger. An older read may have been another conversation's.
const SHARED_STUB_LIFE: Duration = Duration::from_secs(120);
const MOST_READS: usize = 64;

/// One agent's ledger. Clones share it.
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    store: Arc<dyn Store>,
    /// The agent's name. In a conversation, the conversation's id comes first, between two NULs.
    agent: String,
    /// A random id that tells ledgers in memory apart. It is empty for stored ledgers, whose agents' names are unique.
    family: String,
    /// Whether several conversations may be using it.
    pub(crate) shared: bool,
    bounds: Bounds,
}

/// What an agent knows of one file.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) encoding: Encoding,
    /// Whether the agent named the encoding, so that it is not a guess.
    pub(crate) is_encoding_named: bool,
    /// The bytes of the text. They are kept while there is room, to show what someone else changed.
    pub(crate) content: Option<Arc<Vec<u8>>>,
    pub(crate) seen: RangeSet,
    pub(crate) own_edits: OwnEdits,
    /// Whether someone else has changed the file since the agent's last read, and only a refusal has shown it how. That
    /// is enough for edits, but not for replacing or deleting the file.
    pub(crate) needs_read: bool,
    pub(crate) landmarks: Option<Arc<Landmarks>>,
    reads: Vec<PastRead>,
}

/// A flag on a path in an agent's ledger, such as an approval. A sub-agent inherits none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    // These numbers are stored, so they must not change.
    MayRead = 1,
    MayChange = 2,
    KnowsSkill = 3,
    /// A caller that expects whole files got only a part of this one.
    WasCutShort = 4,
    /// A change was refused once. The path is a hash of that change.
    RefusedOnce = 5,
    /// Text was appended to a file. The path is a hash of the file's name, its new content and that text.
    Appended = 6,
}

impl Mark {
    fn granting(action: Action) -> Self {
        if action == Action::Read { Self::MayRead } else { Self::MayChange }
    }
}

impl Grants for Ledger {
    fn is_granted(&self, action: Action, path: &Path) -> bool {
        self.has_mark(Mark::granting(action), path)
    }

    fn grant(&self, action: Action, path: &Path) {
        self.set_mark(Mark::granting(action), path);
    }
}

/// A read whose repeat may be answered with a stub.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct PastRead {
    /// A hash of the text that it showed.
    reply: Fingerprint,
    at: SystemTime,
}

#[derive(Clone, Copy, Debug)]
struct Bounds {
    files: usize,
    bytes: usize,
}

/// The storage for the ledgers of related agents. An agent named `a/b` starts with a copy of the ledger of `a`.
trait Store: std::fmt::Debug + Send + Sync {
    /// Replaces an entry, as one step, and marks it as the most recently used.
    fn update(
        &self,
        agent: &str,
        path: &Path,
        change: &mut dyn FnMut(Option<Entry>) -> Option<Entry>,
    ) -> Result<(), Refusal>;
    fn get(&self, agent: &str, path: &Path) -> Result<Option<Entry>, Refusal>;
    /// Every entry, the least recently used first.
    fn entries(&self, agent: &str) -> Result<Vec<(PathBuf, Entry)>, Refusal>;
    fn clear(&self, agent: &str) -> Result<(), Refusal>;
    fn forget_reads(&self, agent: &str) -> Result<(), Refusal>;
    fn has_mark(&self, agent: &str, mark: Mark, path: &Path) -> bool;
    /// Failures are only logged. A lost mark means that a question or a notice is repeated.
    fn set_mark(&self, agent: &str, mark: Mark, path: &Path);
    fn remove_mark(&self, agent: &str, mark: Mark, path: &Path);
    /// Makes the agent's ledger now if this is the first use of its name.
    fn register(&self, agent: &str);
}

impl Ledger {
    pub(crate) fn in_memory(settings: &Settings) -> Self {
        let bounds = Bounds::of(settings);
        Self {
            store: Arc::new(memory::Memory::new(bounds, Vec::new())),
            family: random_name(),
            agent: String::new(),
            shared: false,
            bounds,
        }
    }

    pub(crate) fn stored(settings: &Settings, state: &StateDir, agent: &str) -> Self {
        let bounds = Bounds::of(settings);
        // A user who turns history off wants no file's content on the disk.
        let on_disk = if settings.history { bounds } else { Bounds { bytes: 0, ..bounds } };
        Self {
            store: Arc::new(stored::Stored::open(state, on_disk)),
            family: String::new(),
            agent: String::new(),
            shared: false,
            bounds,
        }
        .named(agent)
    }

    /// The ledger of another agent of the same family and conversation.
    pub(crate) fn named(&self, name: &str) -> Self {
        let conversation = self.agent.rfind('\0').map_or("", |end| &self.agent[..=end]);
        self.of_agent(format!("{conversation}{}", name.replace('\0', " ")))
    }

    pub(crate) fn in_conversation(&self, id: &str) -> Self {
        self.of_agent(format!("\0{}\0", id.replace('\0', " ")))
    }

    fn of_agent(&self, agent: String) -> Self {
        self.store.register(&agent);
        Self { agent, shared: false, ..self.clone() }
    }

    /// A copy in memory. If this ledger cannot be read, the copy is empty, which only makes the agent read again.
    pub(crate) fn fork(&self) -> Self {
        let entries = or_logged(self.store.entries(&self.agent), Path::new(""));
        let store = Arc::new(memory::Memory::new(self.bounds, entries));
        Self { store, family: random_name(), agent: String::new(), shared: false, bounds: self.bounds }
    }

    /// The name under which history keeps this agent's changes, so that it undoes only its own.
    pub(crate) fn owner(&self) -> String {
        format!("{}:{}", self.family, self.agent)
    }

    pub(crate) fn display_name(&self) -> String {
        self.agent.replace('\0', " ").trim().into()
    }

    pub(crate) fn has_mark(&self, mark: Mark, path: &Path) -> bool {
        self.store.has_mark(&self.agent, mark, path)
    }

    pub(crate) fn set_mark(&self, mark: Mark, path: &Path) {
        self.store.set_mark(&self.agent, mark, path);
    }

    pub(crate) fn remove_mark(&self, mark: Mark, path: &Path) {
        self.store.remove_mark(&self.agent, mark, path);
    }

    /// Moves the entries of a file or directory that was moved. If that fails, the agent only has to read again.
    pub(crate) fn rename(&self, old: &Path, new: &Path, is_dir: bool) {
        let entries = if is_dir {
            or_logged(self.store.entries(&self.agent), old)
        } else {
            Vec::from_iter(or_logged(self.entry(old), old).map(|entry| (old.to_owned(), entry)))
        };
        or_logged(self.put(new, None), new);
        for (path, entry) in entries {
            if let Some(moved) = moved_path(&path, old, new) {
                let result = self.put(&path, None).and_then(|()| self.put(&moved, Some(entry.inherited())));
                or_logged(result, &path);
            }
        }
    }

    pub(crate) fn clear(&self) -> Result<(), Refusal> {
        self.store.clear(&self.agent)
    }

    pub(crate) fn forget_reads(&self) -> Result<(), Refusal> {
        self.store.forget_reads(&self.agent)
    }

    pub(crate) fn entry(&self, path: &Path) -> Result<Option<Entry>, Refusal> {
        self.store.get(&self.agent, path)
    }

    pub(crate) fn put(&self, path: &Path, mut entry: Option<Entry>) -> Result<(), Refusal> {
        self.store.update(&self.agent, path, &mut |_| entry.take())
    }

    /// Records a read, after which the file is neither `not_read` nor `stale`. Returns whether a stub should replace
    /// it.
    /// `now.seen` is what the read showed, and `reply` is a hash of its text.
    pub(crate) fn record_read(
        &self,
        path: &Path,
        now: Entry,
        reply: Fingerprint,
        dedup: Dedup,
    ) -> Result<bool, Refusal> {
        let mut is_repeat = false;
        self.store.update(&self.agent, path, &mut |before| {
            let mut entry = match before {
                Some(before) if before.fingerprint == now.fingerprint => before.refreshed(&now),
                Some(before) => before.followed_by(&now),
                None => now.clone(),
            };
            now.seen.ranges().iter().for_each(|shown| entry.seen.add(shown.clone()));
            entry.own_edits.note_read();
            entry.needs_read = false;
            is_repeat =
                entry.note_read(reply, dedup, self.shared.then_some(SHARED_STUB_LIFE), SystemTime::now());
            Some(entry)
        })?;
        Ok(is_repeat)
    }

    /// Updates the entry to the content in `now`, just before a refusal shows lines of that content.
    pub(crate) fn catch_up(&self, path: &Path, now: &Entry) {
        let updated = self.store.update(&self.agent, path, &mut |before| {
            Some(match before {
                Some(before) if before.fingerprint == now.fingerprint => before,
                Some(before) => Entry { needs_read: true, ..before.followed_by(now) },
                None => now.clone(),
            })
        });
        or_logged(updated, path);
    }

    /// Records lines that a reply other than a read showed. A file that is `not_read` or `stale` stays so.
    pub(crate) fn record_shown(&self, path: &Path, of: Fingerprint, shown: &[Range<usize>]) {
        // If this is lost, the agent is merely asked to read those lines.
        let updated = self.store.update(&self.agent, path, &mut |mut entry| {
            if let Some(entry) = entry.as_mut().filter(|entry| entry.fingerprint == of) {
                shown.iter().for_each(|range| entry.seen.add_bytes(range.clone()));
            }
            entry
        });
        or_logged(updated, path);
    }
}

impl Entry {
    pub(crate) fn new(
        fingerprint: Fingerprint,
        encoding: Encoding,
        content: Option<Vec<u8>>,
        seen: RangeSet,
    ) -> Self {
        Self {
            fingerprint,
            encoding,
            is_encoding_named: false,
            content: content.map(Arc::new),
            seen,
            own_edits: OwnEdits::default(),
            needs_read: false,
            landmarks: None,
            reads: Vec::new(),
        }
    }

    /// For an image or a PDF, whose entry serves only to notice a change or a repeated read.
    pub(crate) fn opaque(bytes: &[u8]) -> Self {
        Self::new(Fingerprint::of(bytes), Encoding::Utf8, None, RangeSet::default())
    }

    /// A copy without the saved line index, so that the next read scans the file again.
    pub(crate) fn without_landmarks(&self) -> Self {
        Self { landmarks: None, ..self.clone() }
    }

    fn document(&self) -> Option<Document> {
        Some(Document::new(self.content.as_ref()?.to_vec(), self.encoding))
    }

    /// The entry after another read of the same content.
    fn refreshed(mut self, now: &Self) -> Self {
        if self.encoding != now.encoding {
            self.reads.clear();
            // Lines that read differently now were misread, and so do not count as seen.
            self.seen = self.followed_by(now).seen;
            self.own_edits = OwnEdits::default();
        }
        self.is_encoding_named = now.is_encoding_named;
        let content = self.content.or_else(|| now.content.clone());
        Self { encoding: now.encoding, content, landmarks: now.landmarks.clone(), ..self }
    }

    /// The entry after someone else has changed the file. Unchanged lines stay seen only if both contents are known.
    pub(crate) fn followed_by(&self, now: &Self) -> Self {
        let (mut seen, mut undo) = Default::default();
        if let Some((old, new)) = self.document().zip(now.document()) {
            let blocks = changed_lines(old.text(), new.text());
            seen = carry_over(&self.seen, &old, &new, &blocks);
            undo = Undo::of_blocks(old.text(), &blocks);
        }
        Self { seen, own_edits: self.own_edits.after_outside_change(undo), ..now.clone() }
    }

    /// Says whether this read is a repeat that gets the stub.
    fn note_read(
        &mut self,
        reply: Fingerprint,
        dedup: Dedup,
        life: Option<Duration>,
        now: SystemTime,
    ) -> bool {
        if dedup == Dedup::Off {
            return false;
        }
        let is_fresh =
            |read: &PastRead| life.is_none_or(|life| now.duration_since(read.at).is_ok_and(|age| age < life));
        self.reads.retain(is_fresh);
        let earlier = self.reads.iter().position(|read| read.reply == reply);
        match earlier {
            // The agent may have lost the text, so asking once more gets it.
            Some(index) if dedup == Dedup::Once => drop(self.reads.remove(index)),
            Some(_) => {}
            None => {
                self.reads.drain(..self.reads.len().saturating_sub(MOST_READS - 1));
                self.reads.push(PastRead { reply, at: now });
            }
        }
        earlier.is_some()
    }

    /// A sub-agent may never have seen its parent's replies, so it gets no stubs for them.
    pub(crate) fn inherited(self) -> Self {
        Self { reads: Vec::new(), ..self }
    }

    /// The memory that [`Entry::forget_text`] would free.
    fn size(&self) -> usize {
        let landmarks = self.landmarks.as_ref().map_or(0, |landmarks| size_of_val(&landmarks.index[..]));
        self.content.as_ref().map_or(0, |content| content.len()) + self.own_edits.size() + landmarks
    }

    fn forget_text(&mut self) {
        (self.content, self.landmarks) = (None, None);
        self.own_edits.forget_text();
    }
}

impl Bounds {
    fn of(settings: &Settings) -> Self {
        Self { files: settings.ledger_files, bytes: settings.ledger_bytes }
    }
}

/// Logs a failure and returns the default. Use it where a failure only costs the agent another read or question.
pub(crate) fn or_logged<T: Default>(result: Result<T, Refusal>, path: &Path) -> T {
    result.unwrap_or_else(|refusal| {
        tracing::warn!(?path, code = %refusal.code(), "could not use the ledger");
        T::default()
    })
}

/// The names that `agent` may start as a snapshot of, the nearest first.
fn ancestors(agent: &str) -> impl Iterator<Item = &str> {
    agent.rmatch_indices('/').map(|(at, _)| &agent[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stub_in_a_shared_ledger_lasts_two_minutes() {
        let after = |seconds, life| {
            let mut entry = Entry::new(Fingerprint::of(b""), Encoding::Utf8, None, RangeSet::default());
            entry.note_read(entry.fingerprint, Dedup::Once, life, SystemTime::UNIX_EPOCH);
            entry.note_read(
                entry.fingerprint,
                Dedup::Once,
                life,
                SystemTime::UNIX_EPOCH + Duration::from_secs(seconds),
            )
        };
        assert!(after(119, Some(SHARED_STUB_LIFE)));
        assert!(!after(121, Some(SHARED_STUB_LIFE)));
        assert!(after(86_400, None));
    }
}
