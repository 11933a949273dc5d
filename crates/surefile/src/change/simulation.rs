//! The files as they would be after some steps, without touching the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::version::Version;
use crate::access::path::{Location, Roots, if_still_there};
use crate::base::limits::LARGEST_FILE;
use crate::base::names::moved_path;
use crate::base::refusal::{Code, Refusal};
use crate::disk::{Kind, Metadata};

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
                Ok(Some(entry)) => read_node(&entry).map_err(|error| entry.cannot_read(error)),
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
        let mut children = BTreeSet::new();
        if let Slot::OnDisk(real) = self.slot(dir)
            && let Some(found) = self.roots.find_again(&real)?.filter(Location::is_directory)
        {
            let entries = found.dir().entries().map_err(|error| found.cannot_read(error))?;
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

    /// Removes up to `count` directories above each name, as far as they are empty. Returns them, the deepest first.
    pub(super) fn prune_parents<'p>(
        &mut self,
        names: impl IntoIterator<Item = (&'p Path, usize)>,
    ) -> Result<Vec<(&'p Path, Node)>, Refusal> {
        let parents = names.into_iter().flat_map(|(path, count)| path.ancestors().skip(1).take(count));
        let mut pruned = Vec::new();
        for dir in BTreeSet::from_iter(parents).into_iter().rev() {
            if self.is_dir(dir)? && self.children(dir)?.is_empty() {
                pruned.push((dir, self.node(dir)?));
                self.set(dir, Node::Nothing);
            }
        }
        Ok(pruned)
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
        match path.ancestors().find_map(|above| self.overlay.get_key_value(above)) {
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

fn read_node(entry: &Location) -> io::Result<Node> {
    let Some(status) = entry.status() else { return Ok(Node::Nothing) };
    let (dir, name) = (entry.dir(), entry.name());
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
