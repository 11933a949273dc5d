//! The files as they would be after some steps, without touching the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::version::Version;
use crate::access::path::{Ascent, Roots, if_still_there};
use crate::base::limits::LARGEST_FILE;
use crate::base::names::moved_path;
use crate::base::refusal::{Code, Problem, Refusal};
use crate::disk::{Dir, Kind, Metadata, Status};

/// What a name holds.
#[derive(Clone, Debug)]
pub(super) enum Node {
    Nothing,
    File(Version),
    Directory {
        mode: Option<u32>,
        metadata: Option<Metadata>,
    },
    Link(PathBuf),
    /// A device, a file that is too large to read, or a path that has come to lead elsewhere.
    Other,
}

/// The disk, with an overlay of the names that have been changed.
#[derive(Clone)]
pub(super) struct Simulation<'a> {
    roots: &'a Roots,
    overlay: BTreeMap<PathBuf, Slot>,
}

#[derive(Clone)]
enum Slot {
    /// The path holds this node. The disk is not consulted for any path below it.
    Known(Node),
    /// The name stands for what the disk has at this path, and so do the names below it.
    OnDisk(PathBuf),
}

impl<'a> Simulation<'a> {
    pub(super) fn new(roots: &'a Roots) -> Self {
        Self { roots, overlay: BTreeMap::new() }
    }

    pub(super) fn node(&self, path: &Path) -> Result<Node, Refusal> {
        match self.slot(path) {
            Slot::Known(node) => Ok(node),
            Slot::OnDisk(real) => match self.roots.find_entry_again(&real) {
                Ok(Some(entry)) => read_node(entry.dir(), entry.name(), entry.status())
                    .map_err(|error| entry.cannot_read(error)),
                Ok(None) => Ok(Node::Other),
                // A file stands where a directory above it should be.
                Err(refusal) if refusal.code() == Code::NotFound => Ok(Node::Nothing),
                Err(refusal) => Err(refusal),
            },
        }
    }

    /// The topmost paths that differ from the disk.
    pub(super) fn changed_names(&self) -> impl Iterator<Item = &PathBuf> {
        self.overlay
            .keys()
            .filter(|path| !path.ancestors().skip(1).any(|above| self.overlay.contains_key(above)))
    }

    /// The files and links at or below these names.
    pub(super) fn leaves<'p>(
        &self,
        tops: impl Iterator<Item = &'p PathBuf>,
    ) -> Result<BTreeSet<PathBuf>, Refusal> {
        let mut ahead = Vec::from_iter(tops.cloned());
        let mut leaves = BTreeSet::new();
        while let Some(path) = ahead.pop() {
            if self.is_dir(&path)? {
                ahead.extend(self.children(&path)?);
            } else if self.exists(&path)? {
                leaves.insert(path);
            }
        }
        Ok(leaves)
    }

    /// The paths of what a directory holds.
    pub(super) fn children(&self, dir: &Path) -> Result<BTreeSet<PathBuf>, Refusal> {
        let on_disk = match self.slot(dir) {
            Slot::OnDisk(real) => self.roots.find_dir_again(&real)?,
            Slot::Known(_) => None,
        };
        self.children_with(dir, on_disk.as_ref())
    }

    /// `on_disk` is the directory that `dir` stands for, if there is one.
    fn children_with(&self, dir: &Path, on_disk: Option<&Dir>) -> Result<BTreeSet<PathBuf>, Refusal> {
        let mut children = BTreeSet::new();
        if let Some(found) = on_disk {
            let entries = found.entries().map_err(|error| cannot_read(found.path(), error))?;
            children.extend(entries.into_iter().map(|(name, _)| dir.join(name)));
        }
        for (path, slot) in self.below(dir).filter(|(path, _)| path.parent() == Some(dir)) {
            if matches!(slot, Slot::Known(Node::Nothing)) {
                children.remove(path);
            } else {
                children.insert(path.clone());
            }
        }
        Ok(children)
    }

    pub(super) fn set(&mut self, path: &Path, node: Node) {
        self.take_subtree(path);
        self.overlay.insert(path.into(), Slot::Known(node));
    }

    pub(super) fn rename(&mut self, from: &Path, to: &Path) {
        let (slot, subtree) = (self.slot(from), self.take_subtree(from));
        self.set(from, Node::Nothing);
        self.take_subtree(to);
        self.overlay.insert(to.into(), slot);
        for (path, slot) in subtree {
            self.overlay.extend(moved_path(&path, from, to).map(|moved| (moved, slot)));
        }
    }

    /// How many directories are missing above a name.
    pub(super) fn missing_parents(&self, path: &Path) -> Result<usize, Refusal> {
        let mut count = 0;
        for dir in path.ancestors().skip(1) {
            if self.is_dir(dir)? {
                break;
            }
            count += 1;
        }
        Ok(count)
    }

    /// Makes `count` directories above a name.
    pub(super) fn make_parents(&mut self, path: &Path, count: usize) {
        for dir in path.ancestors().skip(1).take(count) {
            self.overlay.insert(dir.into(), Slot::Known(Node::Directory { mode: None, metadata: None }));
        }
    }

    /// Removes those of the directories that are empty when their turn comes, and returns them.
    pub(super) fn prune<'p>(&mut self, dirs: Vec<&'p Path>) -> Result<Vec<(&'p Path, Node)>, Refusal> {
        let mut ascent = Ascent::new(self.roots);
        let mut pruned = Vec::new();
        for dir in dirs {
            if let Some(node) = self.empty_directory(dir, &mut ascent)? {
                pruned.push((dir, node));
                self.set(dir, Node::Nothing);
            }
        }
        Ok(pruned)
    }

    /// The node at this path, if it is an empty directory.
    fn empty_directory(&self, dir: &Path, ascent: &mut Ascent<'_>) -> Result<Option<Node>, Refusal> {
        let real = match self.slot(dir) {
            Slot::Known(node @ Node::Directory { .. }) => {
                return Ok(self.children_with(dir, None)?.is_empty().then_some(node));
            }
            Slot::Known(_) => return Ok(None),
            Slot::OnDisk(real) => real,
        };
        let Some(found) = ascent.find(&real)? else { return Ok(None) };
        if !self.children_with(dir, Some(found))?.is_empty() {
            return Ok(None);
        }
        let Some((parent, name)) = real.parent().zip(real.file_name()) else { return Ok(None) };
        let Some(parent) = ascent.find(parent)? else { return Ok(None) };
        let node = parent.status(name).and_then(|status| read_node(parent, name, status));
        node.map(Some).map_err(|error| cannot_read(&real, error))
    }

    fn exists(&self, path: &Path) -> Result<bool, Refusal> {
        Ok(match self.slot(path) {
            Slot::Known(node) => !matches!(node, Node::Nothing),
            Slot::OnDisk(real) => if_still_there(self.roots.find_entry_again(&real))?
                .is_some_and(|entry| entry.status().is_some()),
        })
    }

    fn is_dir(&self, path: &Path) -> Result<bool, Refusal> {
        Ok(match self.slot(path) {
            Slot::Known(node) => matches!(node, Node::Directory { .. }),
            Slot::OnDisk(real) => self.roots.find_dir_again(&real)?.is_some(),
        })
    }

    fn slot(&self, path: &Path) -> Slot {
        match nearest_at_or_above(&self.overlay, path) {
            None => Slot::OnDisk(path.into()),
            Some((above, slot)) if above == path => slot.clone(),
            Some((above, Slot::OnDisk(real))) => {
                Slot::OnDisk(moved_path(path, above, real).unwrap_or_default())
            }
            Some((_, Slot::Known(_))) => Slot::Known(Node::Nothing),
        }
    }

    /// The changed names at and below a path.
    fn below<'s>(&'s self, top: &'s Path) -> impl Iterator<Item = (&'s PathBuf, &'s Slot)> {
        self.overlay.range(top.to_owned()..).take_while(move |(path, _)| path.starts_with(top))
    }

    fn take_subtree(&mut self, top: &Path) -> Vec<(PathBuf, Slot)> {
        let paths = Vec::from_iter(self.below(top).map(|(path, _)| path.clone()));
        paths.iter().filter_map(|path| self.overlay.remove_entry(path)).collect()
    }
}

/// The entry for `path`, or else for the nearest directory above it. To look each of those up would be slow in a deep
/// tree.
fn nearest_at_or_above<'m>(
    overlay: &'m BTreeMap<PathBuf, Slot>,
    mut path: &Path,
) -> Option<(&'m PathBuf, &'m Slot)> {
    loop {
        let (before, slot) =
            overlay.range::<Path, _>((Bound::Unbounded, Bound::Included(path))).next_back()?;
        if path.starts_with(before) {
            return Some((before, slot));
        }
        // No entry sorts between the two, so only the directories above both are left.
        let shared = path.components().zip(before.components()).take_while(|(a, b)| a == b).count();
        path = path.ancestors().nth(path.components().count() - shared)?;
    }
}

fn cannot_read(path: &Path, error: io::Error) -> Refusal {
    Problem::Io { doing: "read", path, error }.into()
}

fn read_node(dir: &Dir, name: &OsStr, status: Option<Status>) -> io::Result<Node> {
    let Some(status) = status else { return Ok(Node::Nothing) };
    let mode = Some(status.access.mode());
    Ok(match status.kind {
        Kind::File if status.len <= LARGEST_FILE => match dir.read(name, LARGEST_FILE)? {
            Some(bytes) => Node::File(Version::new(bytes, mode, dir.metadata(name)?)),
            None => Node::Nothing,
        },
        Kind::Directory => Node::Directory { mode, metadata: dir.metadata(name)? },
        Kind::Symlink => Node::Link(dir.link_target(name)?),
        _ => Node::Other,
    })
}
