//! Ledgers that last as long as the process.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lru::LruCache;

use super::{Bounds, Entry, Mark, Store, ancestors};
use crate::base::lock_ignoring_poison;
use crate::base::refusal::Refusal;

/// A server meets new conversations for as long as it runs. A forgotten agent only has to read again.
const MOST_AGENTS: usize = 1024;
/// Only this many of the most recent agents keep file content. The others keep only hashes and ranges.
const AGENTS_WITH_CONTENT: usize = 16;

#[derive(Debug)]
pub(super) struct Memory {
    bounds: Bounds,
    agents: Mutex<LruCache<String, Files>>,
}

#[derive(Debug)]
struct Files {
    entries: LruCache<PathBuf, Entry>,
    /// The paths whose entries hold content.
    with_content: LruCache<PathBuf, ()>,
    content_bytes: usize,
    marks: HashSet<(Mark, PathBuf)>,
}

impl Memory {
    /// The agent with no name inherits `entries`.
    pub(super) fn new(bounds: Bounds, entries: Vec<(PathBuf, Entry)>) -> Self {
        let mut agents = LruCache::unbounded();
        agents.put(String::new(), Files::inheriting(entries, bounds));
        Self { bounds, agents: Mutex::new(agents) }
    }

    fn with<T>(&self, agent: &str, work: impl FnOnce(&mut Files) -> T) -> T {
        let mut agents = lock_ignoring_poison(&self.agents);
        if !agents.contains(agent) {
            let parent = ancestors(agent).find_map(|name| agents.peek(name));
            let files = Files::inheriting(parent.map(Files::snapshot).unwrap_or_default(), self.bounds);
            if agents.len() == MOST_AGENTS {
                agents.pop_lru();
            }
            agents.put(agent.into(), files);
        }
        let result = work(agents.get_or_insert_mut_ref(agent, || Files::inheriting(Vec::new(), self.bounds)));
        if let Some((_, idle)) = agents.iter_mut().nth(AGENTS_WITH_CONTENT) {
            idle.shrink(Bounds { bytes: 0, ..self.bounds });
        }
        result
    }
}

impl Store for Memory {
    fn update(
        &self,
        agent: &str,
        path: &Path,
        change: &mut dyn FnMut(Option<Entry>) -> Option<Entry>,
    ) -> Result<(), Refusal> {
        self.with(agent, |files| {
            if let Some(entry) = change(files.take(path)) {
                files.put(path.into(), entry, self.bounds);
            }
        });
        Ok(())
    }

    fn get(&self, agent: &str, path: &Path) -> Result<Option<Entry>, Refusal> {
        Ok(self.with(agent, |files| files.entries.get(path).cloned()))
    }

    fn entries(&self, agent: &str) -> Result<Vec<(PathBuf, Entry)>, Refusal> {
        Ok(self.with(agent, |files| files.snapshot()))
    }

    fn clear(&self, agent: &str) -> Result<(), Refusal> {
        self.with(agent, |files| *files = Files::inheriting(Vec::new(), self.bounds));
        Ok(())
    }

    fn forget_reads(&self, agent: &str) -> Result<(), Refusal> {
        self.with(agent, |files| {
            files.entries.iter_mut().for_each(|(_, entry)| entry.reads.clear());
            files.marks.retain(|(mark, _)| *mark != Mark::KnowsSkill);
        });
        Ok(())
    }

    fn has_mark(&self, agent: &str, mark: Mark, path: &Path) -> bool {
        self.with(agent, |files| files.marks.contains(&(mark, path.into())))
    }

    fn set_mark(&self, agent: &str, mark: Mark, path: &Path) {
        self.with(agent, |files| files.marks.insert((mark, path.into())));
    }

    fn remove_mark(&self, agent: &str, mark: Mark, path: &Path) {
        self.with(agent, |files| files.marks.remove(&(mark, path.into())));
    }

    fn register(&self, agent: &str) {
        self.with(agent, |_| ());
    }
}

impl Files {
    fn inheriting(entries: Vec<(PathBuf, Entry)>, bounds: Bounds) -> Self {
        let mut files = Self {
            entries: LruCache::unbounded(),
            with_content: LruCache::unbounded(),
            content_bytes: 0,
            marks: HashSet::new(),
        };
        entries.into_iter().for_each(|(path, entry)| files.put(path, entry.inherited(), bounds));
        files
    }

    fn snapshot(&self) -> Vec<(PathBuf, Entry)> {
        self.entries.iter().rev().map(|(path, entry)| (path.clone(), entry.clone())).collect()
    }

    fn take(&mut self, path: &Path) -> Option<Entry> {
        let entry = self.entries.pop(path)?;
        self.with_content.pop(path);
        self.content_bytes -= entry.size();
        Some(entry)
    }

    fn put(&mut self, path: PathBuf, mut entry: Entry, bounds: Bounds) {
        if entry.size() > bounds.bytes {
            entry.forget_text();
        }
        if entry.size() > 0 {
            self.content_bytes += entry.size();
            self.with_content.put(path.clone(), ());
        }
        self.entries.put(path, entry);
        self.shrink(bounds);
    }

    fn shrink(&mut self, bounds: Bounds) {
        while self.entries.len() > bounds.files
            && let Some(oldest) = self.entries.peek_lru().map(|(path, _)| path.clone())
        {
            self.take(&oldest);
        }
        while self.content_bytes > bounds.bytes
            && let Some((oldest, ())) = self.with_content.pop_lru()
        {
            if let Some(entry) = self.entries.peek_mut(&oldest) {
                self.content_bytes -= entry.size();
                entry.forget_text();
            }
        }
    }
}
