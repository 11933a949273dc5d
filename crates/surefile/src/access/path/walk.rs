//! Following a path one name at a time.
//!
//! Inside a root, each name is opened through its parent's handle, and `..` returns to a handle that is already open.
//! So a link that is swapped in during the call cannot lead out of the root. Outside the roots only links are read,
//! since one may lead into a root. The result never reveals whether anything else exists there.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};

use surefile_text::names::{from_printable, look};

use super::{Location, Root, Roots, spelling};
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{self, Dir, Kind, Status};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lookup {
    Exact,
    /// A missing name stands for the only one that looks the same.
    Alike,
}

pub(super) fn resolve(
    roots: &Roots,
    asked: &Path,
    absolute: &Path,
    lookup: Lookup,
) -> Result<Location, Refusal> {
    let mut walk = Walk {
        roots,
        lookup,
        path: PathBuf::new(),
        dirs: Vec::new(),
        rest: Vec::new(),
        status: None,
        aliases: Vec::new(),
    };
    let mut ahead = absolute.to_path_buf();
    for _ in 0..=MAX_LINKS {
        match walk.follow(&ahead).map_err(|refusal| walk.require_not_hidden().err().unwrap_or(refusal))? {
            Some(after_link) if cfg!(windows) && spelling::is_foreign(roots, &after_link) => {
                return Err(roots.outside(asked));
            }
            Some(after_link) => ahead = after_link,
            None => return walk.finish().ok_or_else(|| roots.outside(asked)),
        }
    }
    if walk.dirs.is_empty() {
        return Err(roots.outside(asked));
    }
    Err(Problem::Io {
        doing: "follow",
        path: asked,
        error: io::Error::other("its symbolic links form a loop"),
    }
    .into())
}

struct Walk<'a> {
    roots: &'a Roots,
    lookup: Lookup,
    path: PathBuf,
    /// Empty outside the roots.
    dirs: Vec<Dir>,
    /// The names walked below the last of `dirs`.
    rest: Vec<OsString>,
    /// The status of the first name in `rest`.
    status: Option<Status>,
    /// The path as it was spelled through each link.
    aliases: Vec<PathBuf>,
}

impl Walk<'_> {
    /// Walks to the end of `path`. If it meets a link first, it returns the link's target joined with the rest.
    fn follow(&mut self, path: &Path) -> Result<Option<PathBuf>, Refusal> {
        let mut components = path.components();
        while let Some(component) = components.next() {
            match component {
                Component::CurDir => {}
                Component::Prefix(_) | Component::RootDir => {
                    self.dirs.clear();
                    self.path.push(component);
                    self.enter_root()?;
                }
                Component::ParentDir => self.go_up()?,
                Component::Normal(name) => {
                    if let Some(target) = self.go_down(name)? {
                        let ahead = components.clone().take_while(|ahead| *ahead != Component::ParentDir);
                        self.aliases.push(self.path.components().chain([component]).chain(ahead).collect());
                        return Ok(Some(target.join(components.as_path())));
                    }
                }
            }
        }
        Ok(None)
    }

    /// Refuses a path that a rule hides. Any other error could reveal whether it is a file, a directory or missing.
    fn require_not_hidden(&self) -> Result<(), Refusal> {
        self.roots
            .check_rules(Act::Read, &super::Names { all: std::slice::from_ref(&self.path), is_dir: true })
            .map(drop)
    }

    fn go_up(&mut self) -> Result<(), Refusal> {
        self.require_not_hidden()?;
        self.require_directory()?;
        if self.path.pop() && self.rest.pop().is_none() {
            self.dirs.pop();
        }
        Ok(())
    }

    /// Steps into `name`, or returns its target if it is a link.
    fn go_down(&mut self, name: &OsStr) -> Result<Option<PathBuf>, Refusal> {
        self.require_directory()?;
        let listed = match self.dirs.last() {
            Some(dir) if self.lookup == Lookup::Alike && self.rest.is_empty() => {
                listed_as(self.roots, dir, name)
            }
            _ => None,
        };
        let name = listed.as_deref().unwrap_or(name);
        let path = self.path.join(name);
        let Some(dir) = self.dirs.last() else {
            // A root's own path has no links in it, since they were resolved when it was opened.
            let leads_to_root = self.roots.roots.iter().any(|root| root.path.starts_with(&path));
            let target =
                if leads_to_root { None } else { disk::link_target(&path).or_else(|| self.respelled(&path)) };
            if target.is_none() {
                self.path = path;
                self.enter_root()?;
            }
            return Ok(target);
        };
        if self.roots.is_state(&path) {
            return Err(Problem::StateDenied.into());
        }
        let failed = |error| Refusal::from(Problem::Io { doing: "look up", path: &path, error });
        let status = if self.rest.is_empty() { dir.status(name).map_err(failed)? } else { None };
        if self.lookup == Lookup::Alike
            && let Some(own) = other_spelling(dir, name, status).map_err(failed)?
        {
            return Ok(Some(own.into()));
        }
        match status.map(|status| status.kind) {
            Some(Kind::Symlink) => return dir.link_target(name).map(Some).map_err(failed),
            Some(Kind::Directory) => self.dirs.push(dir.open_dir(name).map_err(failed)?),
            None if let Some(alike) = self.only_alike(dir, name) => return Ok(Some(alike.into())),
            _ => {
                self.rest.push(name.into());
                self.status = status;
            }
        }
        self.path = path;
        Ok(None)
    }

    /// The real spelling of a path that leads to a root in another letter case, by a short name or through a mapped
    /// drive.
    fn respelled(&self, path: &Path) -> Option<PathBuf> {
        let real = disk::IGNORES_CASE.then(|| disk::real_path(path).ok()).flatten()?;
        let is_of_use = |root: &Root| root.path.starts_with(&real) || real.starts_with(&root.path);
        (real != path && self.roots.roots.iter().any(is_of_use)).then_some(real)
    }

    fn only_alike(&self, dir: &Dir, name: &OsStr) -> Option<OsString> {
        if self.lookup == Lookup::Exact || !self.rest.is_empty() {
            return None;
        }
        only_alike(self.roots, dir, name)
    }

    fn enter_root(&mut self) -> Result<(), Refusal> {
        if let Some(root) = self.roots.roots.iter().find(|root| root.path == self.path) {
            if self.roots.is_state(&root.path) {
                return Err(Problem::StateDenied.into());
            }
            // Equal paths can still differ in the case of a drive's letter.
            self.path.clone_from(&root.path);
            self.dirs.push(open(root).map_err(|error| Problem::Io {
                doing: "open the root",
                path: &root.path,
                error,
            })?);
        }
        Ok(())
    }

    fn require_directory(&self) -> Result<(), Refusal> {
        match self.status {
            Some(_) => Err(Problem::NotADirectory { path: &self.path }.into()),
            None => Ok(()),
        }
    }

    fn finish(mut self) -> Option<Location> {
        let dir = self.dirs.pop()?;
        let relative = self.roots.roots.iter().filter_map(|root| self.path.strip_prefix(&root.path).ok());
        let relative = relative.map(PathBuf::from).collect();
        self.aliases.insert(0, self.path.clone());
        Some(Location {
            names: self.aliases,
            is_dir: self.rest.is_empty(),
            need: None,
            asks_to_read: false,
            path: self.path,
            dir,
            above: self.dirs,
            rest: self.rest,
            status: self.status,
            relative,
        })
    }
}

/// The one entry whose name differs from `name` only by look-alike spaces or by its Unicode normal form.
pub(super) fn only_alike(roots: &Roots, dir: &Dir, name: &OsStr) -> Option<OsString> {
    let name = name.to_string_lossy();
    if name.is_ascii() && !name.contains(' ') {
        return None;
    }
    let wanted = look(&name);
    let entries = roots.visible_entries(dir).ok()?;
    let mut alike =
        entries.into_iter().map(|(name, _)| name).filter(|name| look(&name.to_string_lossy()) == wanted);
    let first = alike.next()?;
    alike.next().is_none().then_some(first)
}

/// Finds the visible entry that replies print as `name`, if `name` has escapes such as `\t`.
pub(super) fn listed_as(roots: &Roots, dir: &Dir, name: &OsStr) -> Option<OsString> {
    let unescaped = from_printable(name)?;
    let entries = roots.visible_entries(dir).ok()?;
    entries.into_iter().map(|(name, _)| name).find(|name| *name == unescaped)
}

/// The name as the disk stores it, if that differs from `name`. The rules and the ledger need one name for each file.
pub(super) fn other_spelling(
    dir: &Dir,
    name: &OsStr,
    status: Option<Status>,
) -> io::Result<Option<OsString>> {
    // Opening a device or a pipe can have side effects.
    if !disk::IGNORES_CASE || status.is_none_or(|status| matches!(status.kind, Kind::Special(_))) {
        return Ok(None);
    }
    Ok(Some(dir.stored_name(name)?).filter(|own| own != name))
}

/// A root is opened for each call, so that one which was deleted and cloned again still works.
fn open(root: &Root) -> io::Result<Dir> {
    let dir = Dir::at(&root.path)?;
    let identity = dir.own_status()?.identity;
    let is_in_its_place = || {
        Ok::<_, io::Error>(
            disk::real_path(&root.path)? == root.path
                && Dir::at(&root.path)?.own_status()?.identity == identity,
        )
    };
    if identity == root.identity || is_in_its_place()? {
        return Ok(dir);
    }
    Err(io::Error::other("a symbolic link has taken its place"))
}
