//! Resolving a directory entry itself, for moves and deletions. A final symbolic link is not followed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use surefile_text::names::from_printable;

use super::{Location, Roots, spelling, walk};
use crate::base::names::folded;
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{self, Kind};

impl Roots {
    /// Resolves an entry that the rules let the caller move or delete. For a destination, `is_dir` says whether a
    /// directory will be put there.
    pub(crate) fn writable_entry(&self, asked: &Path, is_dir: Option<bool>) -> Result<Location, Refusal> {
        let mut entry =
            self.entry(asked, &spelling::absolute(self, asked, &self.settings)?, walk::Lookup::Alike)?;
        // A destination keeps its spelling, so that a file can be renamed to a name that looks the same.
        if is_dir.is_none() {
            self.take_look_alike(&mut entry)?;
        }
        let own = walk::other_spelling(&entry.dir, entry.name(), entry.status);
        // A destination keeps its case, so that it is not taken for the source.
        if let Some(own) = own.map_err(|error| entry.cannot_read(error))?
            && (is_dir.is_none() || folded(own.as_ref()) != folded(entry.name().as_ref()))
        {
            entry.rename(own);
            self.require_no_state(&entry.path)?;
        }
        entry.is_dir = is_dir.unwrap_or(entry.is_dir);
        entry.need = self.check_rules(Act::Write, &entry.names())?;
        if spelling::names_a_directory(asked) && !entry.is_dir && (entry.status.is_some() || is_dir.is_some())
        {
            return Err(Refusal::bad_path(
                asked,
                "ends as a directory's does",
                "End it with the file's name",
            ));
        }
        if self.roots.iter().any(|root| root.path.starts_with(&entry.path)) {
            return Err(Refusal::bad_path(asked, "is a root or holds one", "Name something inside it"));
        }
        Ok(entry)
    }

    /// The resolved path of the symbolic link itself, if `asked` names one that no rule hides.
    pub(crate) fn readable_link(&self, asked: &Path) -> Option<PathBuf> {
        let absolute = spelling::absolute(self, asked, &self.settings).ok()?;
        let mut entry = self.entry(asked, &absolute, walk::Lookup::Alike).ok()?;
        self.take_look_alike(&mut entry).ok()?;
        let is_link = entry.status?.kind == Kind::Symlink;
        (is_link && self.check_rules(Act::Read, &entry.names()).is_ok()).then_some(entry.path)
    }

    /// The resolved paths inside the roots that `asked` stands for: its own, and that of a link's target.
    ///
    /// Nothing need exist and no rule is checked, so the result must never be used to read or change a file.
    pub(crate) fn resolve_unchecked(&self, asked: &Path) -> Result<Vec<PathBuf>, Refusal> {
        let absolute = spelling::absolute(self, asked, &self.settings)?;
        let own = || Some(disk::real_path(absolute.parent()?).ok()?.join(absolute.file_name()?));
        // This lookup also finds an existing name that only looks like the one that was typed.
        let as_read = walk::resolve(self, asked, &absolute, walk::Lookup::Alike).ok().map(|found| found.path);
        // A deleted file cannot be found in its directory's listing, so the escapes in its printed name are decoded.
        let unescaped = || Some(own()?.with_file_name(from_printable(absolute.file_name()?)?));
        let candidates = [own(), unescaped(), disk::real_path(&absolute).ok(), as_read];
        let paths: Vec<_> = candidates.into_iter().flatten().filter(|path| self.contains(path)).collect();
        if paths.is_empty() { Err(self.outside(asked)) } else { Ok(paths) }
    }

    /// Resolves an entry again, without the rules. `None` if a link now makes its path lead somewhere else.
    pub(crate) fn find_entry_again(&self, resolved: &Path) -> Result<Option<Location>, Refusal> {
        Ok(Some(self.entry(resolved, resolved, walk::Lookup::Exact)?).filter(|entry| entry.path == resolved))
    }

    fn entry(&self, asked: &Path, absolute: &Path, lookup: walk::Lookup) -> Result<Location, Refusal> {
        let is_root = self.roots.iter().any(|root| root.path == absolute);
        let Some((parent, name)) = absolute.parent().zip(absolute.file_name()).filter(|_| !is_root) else {
            return Err(Refusal::bad_path(
                asked,
                "is a root, or does not end in a name",
                "Name a file or directory inside a root",
            ));
        };
        let mut entry = walk::resolve(self, asked, parent, lookup)?;
        if entry.status.is_some() {
            self.check_rules(Act::Read, &entry.names())?;
            return Err(Problem::NotADirectory { path: &entry.path }.into());
        }
        let may_be_escaped = lookup == walk::Lookup::Alike && entry.rest.is_empty();
        let listed = if may_be_escaped { walk::listed_as(self, &entry.dir, name) } else { None };
        let name = listed.as_deref().unwrap_or(name);
        entry
            .names
            .iter_mut()
            .chain(&mut entry.relative)
            .chain([&mut entry.path])
            .for_each(|path| path.push(name));
        self.require_no_state(&entry.path)?;
        if entry.rest.is_empty() {
            entry.status = entry.dir.status(name).map_err(|error| entry.cannot_read(error))?;
        }
        entry.rest.push(name.into());
        entry.is_dir = entry.status.is_some_and(|status| status.kind == Kind::Directory);
        Ok(entry)
    }

    /// If the entry is missing and exactly one name in its directory looks the same, switches to that name.
    fn take_look_alike(&self, entry: &mut Location) -> Result<(), Refusal> {
        if entry.status.is_none()
            && entry.missing_dirs().is_empty()
            && let Some(alike) = walk::only_alike(self, &entry.dir, entry.name())
        {
            entry.rename(alike);
            self.require_no_state(&entry.path)?;
            entry.status = entry.dir.status(entry.name()).map_err(|error| entry.cannot_read(error))?;
            entry.is_dir = entry.status.is_some_and(|status| status.kind == Kind::Directory);
        }
        Ok(())
    }

    fn require_no_state(&self, entry: &Path) -> Result<(), Refusal> {
        if self.is_state(entry) || self.state.as_ref().is_some_and(|state| state.starts_with(folded(entry))) {
            return Err(Problem::StateDenied.into());
        }
        Ok(())
    }
}

impl Location {
    fn rename(&mut self, name: OsString) {
        let paths = self.names.iter_mut().chain(&mut self.relative).chain([&mut self.path]);
        paths.for_each(|path| path.set_file_name(&name));
        self.rest = vec![name];
    }
}
