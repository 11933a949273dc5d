//! What a change does for watchers: it leaves their unsaved files alone, and tells them once it is saved.

use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use super::board::{self, FeedLine, Name, Part, WatcherFiles};
use crate::access::path::Roots;
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::names::folded;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{self, if_exists, status_at};
use crate::store::state::StateDir;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Refuses a change to a file that is unsaved in an editor, or to a directory or link on the way to one.
pub(crate) fn require_saved(state: &StateDir, roots: &Roots, files: &[ChangedFile]) -> Result<(), Refusal> {
    if files.is_empty() {
        return Ok(());
    }
    let watchers = board::live_watchers(state)?;
    let mut buffers = watchers.iter().flat_map(|(_, report)| &report.unsaved).peekable();
    if buffers.peek().is_none() {
        return Ok(());
    }
    let touched = Touched::new(files);
    for Name(buffer) in buffers {
        // Links are resolved now, not when the path was reported, since the editor will resolve them when it saves.
        let (way, end) = way_to(buffer);
        let Some(path) = way.iter().find_map(|name| touched.named(name)).or_else(|| touched.linked(&end))
        else {
            continue;
        };
        let may_be_named = end.starts_with(path) && !roots.hides(&end, false);
        return Err(Problem::Unsaved { path: if may_be_named { &end } else { path } }.into());
    }
    Ok(())
}

/// Tells every watcher of a change that was made. `id` is its number in history.
pub(crate) fn announce(
    state: &StateDir,
    id: Option<i64>,
    agent: &str,
    tool: &str,
    files: &[ChangedFile],
) -> Result<(), Refusal> {
    let watchers = if files.is_empty() { Vec::new() } else { board::live_watchers(state)? };
    if watchers.is_empty() {
        return Ok(());
    }
    // A leading line break ends any partial line that a killed writer left.
    let mut lines = vec![b'\n'];
    for file in files {
        let event = FeedLine {
            id: id.map(i64::unsigned_abs),
            path: Name(file.path.clone()),
            source: file.source.clone().map(Name),
            action: file.action,
            agent: agent.into(),
            tool: tool.into(),
        };
        lines.extend(serde_json::to_vec(&event).unwrap_or_default());
        lines.push(b'\n');
    }
    // Try every watcher, even if one fails.
    let append =
        |watcher: &WatcherFiles| if_exists(watcher.dir.append(&watcher.name(Part::Feed), &lines)).map(drop);
    let results: Vec<_> = watchers.iter().map(|(watcher, _)| append(watcher)).collect();
    results.into_iter().collect::<io::Result<()>>().map_err(|error| state.unusable(error))
}

/// The names that a change touches.
struct Touched<'a> {
    by_folded_name: HashMap<PathBuf, Vec<&'a Path>>,
    /// Files with several names whose content changes.
    by_identity: HashMap<(u64, u64), &'a Path>,
}

impl<'a> Touched<'a> {
    fn new(files: &'a [ChangedFile]) -> Self {
        let (mut by_folded_name, mut by_identity) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for file in files {
            for path in [file.path()].into_iter().chain(file.source()) {
                by_folded_name.entry(folded(path)).or_default().push(path);
            }
            if matches!(file.action, Action::Edit | Action::Overwrite)
                && let Some(status) = status_at(file.path()).filter(|status| status.links > 1)
            {
                by_identity.insert(status.identity, file.path());
            }
        }
        Self { by_folded_name, by_identity }
    }

    fn named(&self, name: &Path) -> Option<&'a Path> {
        // An editor knows a name that is not Unicode only in its lossy form. Whether letter case matters depends on the
        // disk, so the inodes are compared too.
        let is_same = |path: &&Path| {
            path.to_string_lossy() == name.to_string_lossy()
                || status_at(path).zip(status_at(name)).is_some_and(|(a, b)| a.identity == b.identity)
        };
        self.by_folded_name.get(&folded(name))?.iter().copied().find(is_same)
    }

    fn linked(&self, file: &Path) -> Option<&'a Path> {
        if self.by_identity.is_empty() {
            return None;
        }
        self.by_identity.get(&status_at(file)?.identity).copied()
    }
}

/// Every path that opening this one passes through, links included, and the path where it ends. None need exist.
fn way_to(path: &Path) -> (Vec<PathBuf>, PathBuf) {
    let (mut way, mut here, mut rest, mut links) = (Vec::new(), PathBuf::new(), path.to_owned(), 0);
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return (way, here) };
        let mut after = parts.as_path().to_owned();
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(here.pop()),
            Component::Prefix(_) | Component::RootDir => here.push(part),
            Component::Normal(name) => {
                here.push(name);
                way.push(here.clone());
                if let Some(target) = disk::link_target(&here).filter(|_| links < MOST_LINKS) {
                    here.pop();
                    (after, links) = (target.join(after), links + 1);
                }
            }
        }
        rest = after;
    }
}
