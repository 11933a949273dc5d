//! The second layer: what each agent has been shown of each file, and whether the file is still that.
//!
//! What was shown is kept as ranges of the file's bytes, not as line numbers. So a part of a long line needs no
//! special case, and an edit moves the ranges exactly, without a diff.

mod guard;
mod memory;
mod own_edits;
mod snapshot;
mod stored;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use surefile_text::{Document, Encoding, RangeSet, Remembered, Undo, carry_over, changed_lines};

pub(crate) use guard::{Purpose, Unchanged};
pub(crate) use own_edits::OwnEdits;
pub(crate) use stored::erase_text;

use crate::access::approval::Grants;
use crate::base::changed_file::Action;
use crate::base::fingerprint::Fingerprint;
use crate::base::names::random_name;
use crate::base::refusal::Refusal;
use crate::config::settings::{Dedup, Settings};
use crate::format::Landmarks;
use crate::store::state::StateDir;

/// In a ledger that several conversations may share, an older read was likely another's.
const SHARED_STUB_LIFE: Duration = Duration::from_secs(120);
const MOST_READS: usize = 64;

/// One agent's ledger. Clones share it.
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    store: Arc<dyn Store>,
    /// Its name, after its conversation's id between two NULs if it has one.
    agent: String,
    /// Tells ledgers in memory apart. It is empty for stored ones, whose names are enough.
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
    /// Whether the agent named the encoding, so that it is no guess.
    pub(crate) is_encoding_named: bool,
    /// Kept while it fits, to tell what someone else changed.
    pub(crate) content: Option<Arc<Vec<u8>>>,
    pub(crate) seen: RangeSet,
    pub(crate) own_edits: OwnEdits,
    pub(crate) landmarks: Option<Arc<Landmarks>>,
    reads: Vec<PastRead>,
}

/// What an agent was granted, or told, about a path. A sub-agent inherits none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    // The numbers are stored.
    MayRead = 1,
    MayChange = 2,
    KnowsSkill = 3,
    /// A caller that expects whole files got only a part of this one.
    WasCutShort = 4,
    /// A change was refused once. The path is a hash of that change.
    RefusedOnce = 5,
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
    /// Of what it showed.
    reply: Fingerprint,
    at: SystemTime,
}

#[derive(Clone, Copy, Debug)]
struct Bounds {
    files: usize,
    bytes: usize,
}

/// Where the ledgers of a family of agents live. An agent named `a/b` starts as a snapshot of `a`.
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
    /// If it is lost, the person is merely asked again.
    fn set_mark(&self, agent: &str, mark: Mark, path: &Path);
    fn remove_mark(&self, agent: &str, mark: Mark, path: &Path);
    /// Makes the agent's ledger now if this is the first use of its name.
    fn enrol(&self, agent: &str);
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
        self.store.enrol(&agent);
        Self { agent, shared: false, ..self.clone() }
    }

    /// A snapshot in memory. A ledger that cannot be read gives an empty one, which allows less, never more.
    pub(crate) fn fork(&self) -> Self {
        let entries = self.store.entries(&self.agent).unwrap_or_default();
        let store = Arc::new(memory::Memory::new(self.bounds, entries));
        Self { store, family: random_name(), agent: String::new(), shared: false, bounds: self.bounds }
    }

    /// Whose changes are this agent's to undo.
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

    /// What was seen follows a move. If that fails, the agent only has to read again.
    pub(crate) fn rename(&self, old: &Path, new: &Path, is_dir: bool) {
        let entries = match is_dir {
            true => self.store.entries(&self.agent).unwrap_or_default(),
            false => Vec::from_iter(self.entry(old).unwrap_or_default().map(|entry| (old.to_owned(), entry))),
        };
        let _ = self.put(new, None);
        for (path, entry) in entries {
            if let Ok(within) = path.strip_prefix(old) {
                let moved: PathBuf = new.components().chain(within.components()).collect();
                let _ = self.put(&path, None).and_then(|()| self.put(&moved, Some(entry.inherited())));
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

    /// Records a read, which ends `not_read` and `stale`, and says whether a stub will do for it.
    /// `now` has as seen what the read showed, and `reply` stands for its text.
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
            is_repeat =
                entry.note_read(reply, dedup, self.shared.then_some(SHARED_STUB_LIFE), SystemTime::now());
            Some(entry)
        })?;
        Ok(is_repeat)
    }

    /// Records lines that some other reply showed. That never ends `not_read` or `stale`.
    pub(crate) fn record_shown(&self, path: &Path, of: Fingerprint, shown: &[Range<usize>]) {
        // If this is lost, the agent is merely asked to read those lines.
        let _ = self.store.update(&self.agent, path, &mut |mut entry| {
            if let Some(entry) = entry.as_mut().filter(|entry| entry.fingerprint == of) {
                shown.iter().for_each(|range| entry.seen.add_bytes(range.clone()));
            }
            entry
        });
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
            landmarks: None,
            reads: Vec::new(),
        }
    }

    /// For an image or a PDF, of which only a repeated read need be known.
    pub(crate) fn opaque(bytes: &[u8]) -> Self {
        Self::new(Fingerprint::of(bytes), Encoding::Utf8, None, RangeSet::default())
    }

    /// The encoding that this content was taken for, or else the one that the agent named for the file.
    pub(crate) fn encoding_of(entry: Option<&Self>, fingerprint: Fingerprint) -> Option<Remembered> {
        let entry = entry?;
        let is_text = entry.content.is_some() || !entry.seen.ranges().is_empty();
        if is_text && entry.fingerprint == fingerprint {
            return Some(Remembered {
                encoding: entry.encoding,
                is_same_content: true,
                is_named: entry.is_encoding_named,
            });
        }
        entry.named_encoding()
    }

    /// The encoding that the agent named, for content that may have changed since.
    pub(crate) fn named_encoding(&self) -> Option<Remembered> {
        self.is_encoding_named.then_some(Remembered {
            encoding: self.encoding,
            is_same_content: false,
            is_named: true,
        })
    }

    fn document(&self) -> Option<Document> {
        Some(Document::new(self.content.as_ref()?.to_vec(), self.encoding))
    }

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

    /// The entry for new content that someone else wrote. Without both contents nothing is known to be unchanged.
    fn followed_by(&self, now: &Self) -> Self {
        let Some((old, new)) = self.document().zip(now.document()) else {
            return Self { seen: RangeSet::default(), ..now.clone() };
        };
        let blocks = changed_lines(old.text(), new.text());
        let own_edits = now.own_edits.clone().with_outside_change(Undo::of_blocks(old.text(), &blocks));
        Self { seen: carry_over(&self.seen, &old, &new, &blocks), own_edits, ..now.clone() }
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

    /// A sub-agent may not have its parent's replies before it, so it gets no stub for them.
    fn inherited(self) -> Self {
        Self { reads: Vec::new(), ..self }
    }

    /// The bytes that it could do without.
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
