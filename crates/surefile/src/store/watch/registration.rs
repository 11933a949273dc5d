//! A watcher's side of its files: making them, posting its report, reading its feed.

use std::io;

use super::board::{DIR, FeedLine, LONGEST_REPORT, Name, Part, Report, VERSION, WatcherFiles};
use crate::base::names::random_name;
use crate::base::refusal::Refusal;
use crate::disk::{Dir, File, Visibility};
use crate::store::state::StateDir;

/// A feed that has been read this far is replaced by an empty one.
const LONGEST_FEED: u64 = 1 << 20;

/// A watcher's files. Other processes consider the watcher alive until this is dropped or its process ends.
#[derive(Debug)]
pub(crate) struct Registration {
    files: WatcherFiles,
    feed: Feed,
    /// A change that opened the feed just before it was replaced still writes here.
    earlier_feed: Option<Feed>,
    lock: File,
}

#[derive(Debug)]
struct Feed {
    file: File,
    /// The end of the last whole line.
    read: u64,
}

impl Registration {
    pub(crate) fn new(state: &StateDir, unsaved: &[Name]) -> Result<Self, Refusal> {
        Self::create(&state.subdir(DIR)?, unsaved).map_err(|error| state.unusable(error))
    }

    fn create(dir: &Dir, unsaved: &[Name]) -> io::Result<Self> {
        let (files, lock) = loop {
            let id = format!("{}-{}", std::process::id(), random_name());
            let files = WatcherFiles { dir: dir.clone(), id };
            let lock = dir.create(&files.name(Part::Lock), Visibility::Private)?;
            // Until it is locked, another process may mistake it for a dead watcher's file, and remove it.
            if lock.try_lock()? && lock.status()?.links > 0 {
                break (files, lock);
            }
        };
        let registration = Self { feed: Feed::new(&files)?, earlier_feed: None, files, lock };
        registration.publish(unsaved).map(|()| registration)
    }

    /// False once someone has deleted one of its files, as by clearing the state directory.
    pub(crate) fn is_intact(&self) -> io::Result<bool> {
        Ok(self.lock.status()?.links > 0
            && self.feed.file.status()?.links > 0
            && self.files.dir.status(&self.files.name(Part::Report))?.is_some())
    }

    pub(crate) fn publish(&self, unsaved: &[Name]) -> io::Result<()> {
        let bytes = serde_json::to_vec(&Report { version: VERSION, unsaved: unsaved.into() })?;
        if bytes.len() as u64 > LONGEST_REPORT {
            return Err(io::Error::other("the list of unsaved files is over 64 MiB"));
        }
        replace(&self.files, Part::Report, &bytes)
    }

    /// What has arrived since the last call.
    pub(crate) fn take_events(&mut self) -> io::Result<Vec<FeedLine>> {
        // The newer feed is read first, so that no line of it is returned before an older line of the earlier feed.
        let later = self.feed.take_events()?;
        let mut events = self.earlier_feed.as_mut().map(Feed::take_events).transpose()?.unwrap_or_default();
        events.extend(later);
        if self.feed.read > LONGEST_FEED
            && let Ok(empty) = Feed::new(&self.files)
        {
            self.earlier_feed = Some(std::mem::replace(&mut self.feed, empty));
        }
        Ok(events)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.files.remove();
    }
}

impl Feed {
    fn new(files: &WatcherFiles) -> io::Result<Self> {
        let draft = files.name(Part::Draft);
        files.dir.remove(&draft)?;
        files.dir.create(&draft, Visibility::Private)?;
        let (file, _) = files.dir.open(&draft)?;
        files.dir.rename(&draft, &files.name(Part::Feed))?;
        Ok(Self { file, read: 0 })
    }

    fn take_events(&mut self) -> io::Result<Vec<FeedLine>> {
        let mut bytes = Vec::new();
        self.file.read_into(self.read, u64::MAX, &mut bytes)?;
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1));
        self.read += bytes.len() as u64;
        Ok(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }
}

/// Replaces a file atomically. Nothing is synced, since no watcher outlives a power cut.
fn replace(files: &WatcherFiles, part: Part, bytes: &[u8]) -> io::Result<()> {
    let draft = files.name(Part::Draft);
    files.dir.remove(&draft)?;
    files.dir.create(&draft, Visibility::Private)?.write_at(0, [bytes].into_iter())?;
    files.dir.rename(&draft, &files.name(part))
}
