//! Tests that need a hold on the disk seam or the commit step.

#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

mod batches;
mod changes;
mod closed_directories;
mod commit;
#[cfg(unix)]
mod confinement;
mod effort;
mod faults;
mod model;
mod paging;
#[cfg(unix)]
mod power;
mod races;
mod recovery;
mod rewinds;
mod searches;
mod watchers;
#[cfg(windows)]
mod windows;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use crate::disk::{Step, hook};
use crate::{
    Change, EditRequest, FileTools, Mode, ReadRequest, Refusal, Settings, Workspace, WorkspaceBuilder,
    WriteRequest,
};

const OLD: &str = "first\nthe old line\nlast\n";
const NEW: &str = "first\nthe newer, longer line\nlast\n";

/// The ways in which a change reaches the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Way {
    Swap,
    /// On a file system that cannot swap names.
    Rename,
    InPlace,
    /// In place, once the rename has been refused.
    BindMount,
    Create,
}

const WAYS: [Way; 5] = [Way::Swap, Way::Rename, Way::InPlace, Way::BindMount, Way::Create];

/// Each file's mode and text by its name; a directory has no text, and a link's is its target.
type Tree = BTreeMap<String, (fs::Permissions, Option<String>)>;

/// A root with one file, which the agent has read.
struct Site {
    way: Way,
    root: PathBuf,
    state: PathBuf,
    tools: FileTools,
    _dir: tempfile::TempDir,
}

impl Site {
    fn new(way: Way) -> Self {
        let dir = scratch_dir();
        let base = dunce::canonicalize(dir.path()).unwrap();
        let (root, state) = (base.join("app"), base.join("state"));
        fs::create_dir(&root).unwrap();
        fs::write(root.join("a.txt"), OLD).unwrap();
        #[cfg(unix)]
        set_mode(&root.join("a.txt"), 0o640);
        let tools = builder(&root, &state, way).build().unwrap().tools();
        tools.read(ReadRequest::new("a.txt")).unwrap();
        Self { way, root, state, tools, _dir: dir }
    }

    /// The directory that holds the root and the state directory.
    fn base(&self) -> &Path {
        self.root.parent().unwrap()
    }

    /// The file that [`Site::change`] changes.
    fn target(&self) -> PathBuf {
        self.root.join(if self.way == Way::Create { "new/dir/b.txt" } else { "a.txt" })
    }

    /// Makes the change, with `before_step` given the number of each step, from 0.
    fn change(
        &self,
        before_step: impl FnMut(usize, Step, &Path) -> io::Result<()> + 'static,
    ) -> (Result<Change, Refusal>, usize) {
        self.hooked(before_step, || self.save())
    }

    fn save(&self) -> Result<Change, Refusal> {
        match self.way {
            Way::Create => self.tools.write(WriteRequest::new(self.target(), NEW)),
            _ => self.tools.edit(EditRequest::new("a.txt", "the old line", "the newer, longer line")),
        }
    }

    /// Also returns how many steps were taken.
    fn hooked<T>(
        &self,
        mut before_step: impl FnMut(usize, Step, &Path) -> io::Result<()> + 'static,
        work: impl FnOnce() -> T,
    ) -> (T, usize) {
        let (way, count) = (self.way, Rc::new(Cell::new(0)));
        let counter = count.clone();
        let hook = move |step, path: &Path| {
            before_step(counter.replace(counter.get() + 1), step, path)?;
            match (way, step) {
                (Way::Rename, Step::Exchange) => Err(io::ErrorKind::Unsupported.into()),
                (Way::BindMount, Step::Exchange) => Err(io::ErrorKind::ResourceBusy.into()),
                _ => Ok(()),
            }
        };
        (hook::with(hook, work), count.get())
    }

    /// The same, and returns each step with its path from the site.
    fn logged<T>(
        &self,
        mut before_step: impl FnMut(usize, Step, &Path) -> io::Result<()> + 'static,
        work: impl FnOnce() -> T,
    ) -> (T, Vec<(Step, String)>) {
        let steps = Rc::new(RefCell::new(Vec::new()));
        let (log, base) = (steps.clone(), self.base().to_owned());
        let note = move |number, step, path: &Path| {
            log.borrow_mut().push((step, text_of(path.strip_prefix(&base).unwrap())));
            before_step(number, step, path)
        };
        (self.hooked(note, work).0, steps.take())
    }

    /// Each step of an undisturbed change.
    fn steps(&self) -> Vec<(Step, String)> {
        self.logged(|_, _, _| Ok(()), || self.save().unwrap()).1
    }

    /// A new process, which recovers.
    fn restart(&self) -> Workspace {
        builder(&self.root, &self.state, self.way).build().unwrap()
    }

    fn tree(&self) -> Tree {
        tree_of(&self.root)
    }

    /// The trees before and after an undisturbed change.
    fn trees(way: Way) -> (Tree, Tree) {
        let site = Self::new(way);
        let before = site.tree();
        site.steps();
        assert_eq!(fs::read_to_string(site.target()).unwrap(), NEW);
        (before, site.tree())
    }

    /// What is among the journals, but for an empty one: its writer may be alive, so it gets an hour.
    fn journals_left(&self) -> Vec<PathBuf> {
        let is_beginning = |path: &PathBuf| {
            let file = fs::metadata(path).unwrap();
            file.len() == 0 && file.modified().unwrap() != std::time::UNIX_EPOCH
        };
        self.state_files("journals").into_iter().filter(|path| !is_beginning(path)).collect()
    }

    fn state_files(&self, part: &str) -> Vec<PathBuf> {
        fs::read_dir(self.state.join(part)).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }
}

fn builder(root: &Path, state: &Path, way: Way) -> WorkspaceBuilder {
    let settings = Settings::new()
        .with_mode(Mode::Allow)
        .set("in_place", if way == Way::InPlace { "*.txt" } else { "[]" });
    Workspace::builder([root]).settings(settings.unwrap()).state_dir(state)
}

/// In memory where that can be had, since the proofs sync many thousands of times.
fn scratch_dir() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap()
}

fn tree_of(root: &Path) -> Tree {
    tree_but(root, Path::new(""))
}

fn tree_but(root: &Path, unentered: &Path) -> Tree {
    let (mut tree, mut dirs) = (Tree::new(), vec![root.to_owned()]);
    while let Some(dir) = dirs.pop() {
        for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = fs::symlink_metadata(&path).unwrap();
            let text = match fs::read_link(&path) {
                Ok(target) => Some(format!("-> {}", text_of(&target))),
                Err(_) => {
                    metadata.is_file().then(|| String::from_utf8_lossy(&fs::read(&path).unwrap()).into())
                }
            };
            tree.insert(text_of(path.strip_prefix(root).unwrap()), (metadata.permissions(), text));
            dirs.extend((metadata.is_dir() && path != unentered).then_some(path));
        }
    }
    tree
}

/// A line for each name that the trees differ in.
fn differences(found: &Tree, expected: &Tree) -> String {
    let names: BTreeSet<_> = found.keys().chain(expected.keys()).collect();
    let differing = names.into_iter().filter(|name| found.get(*name) != expected.get(*name));
    differing
        .map(|name| format!("\n  {name} is {:?}, not {:?}", found.get(name), expected.get(name)))
        .collect()
}

#[track_caller]
fn assert_tree(found: &Tree, expected: &Tree, context: &str) {
    assert!(found == expected, "{context}{}", differences(found, expected));
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

fn text_of(path: &Path) -> String {
    crate::config::pattern_list::with_slashes(path.to_str().unwrap()).into()
}

fn full_disk() -> io::Error {
    io::ErrorKind::StorageFull.into()
}

/// From this step on nothing reaches the disk, as after `kill -9`.
fn killed_at(step: usize) -> impl FnMut(usize, Step, &Path) -> io::Result<()> {
    failing_at(step, true)
}

fn failing_at(step: usize, lasts: bool) -> impl FnMut(usize, Step, &Path) -> io::Result<()> {
    move |number, _, _| if number == step || lasts && number > step { Err(full_disk()) } else { Ok(()) }
}
