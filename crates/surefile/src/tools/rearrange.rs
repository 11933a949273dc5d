//! The tools that work on whole files and directories: moving, copying, deleting, and making a directory.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Editor;
use crate::access::path::{Location, names_a_directory};
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal, TreeProblem, counted, display_path};
use crate::base::request::{CopyRequest, DeleteRequest, MoveRequest, WriteRequest};
use crate::change::tree::Tree;
use crate::change::{entries, require_fitting_new_name};
use crate::disk::Kind;
use crate::reply::Rearranged;

impl Editor<'_> {
    /// Moves to a free name, or into a directory.
    pub(crate) fn move_entry(&self, request: &MoveRequest) -> Result<Rearranged, Refusal> {
        let from = self.access.roots.writable_entry(&request.source, None)?;
        let destination = self.destination(&request.destination, from.path(), from.name());
        self.relocate(&from, &destination)
    }

    /// Like [`Editor::move_entry`], but the destination is always the new name itself.
    pub(crate) fn rename(&self, request: &MoveRequest) -> Result<Rearranged, Refusal> {
        self.relocate(&self.access.roots.writable_entry(&request.source, None)?, &request.destination)
    }

    pub(crate) fn copy(&self, request: &CopyRequest) -> Result<Rearranged, Refusal> {
        let roots = self.access.roots;
        let from = roots.locate(&request.source)?;
        // A link is followed, but its copy is named after the link.
        let link = roots.readable_link(&request.source);
        let name = link.as_deref().and_then(Path::file_name).unwrap_or(from.name());
        let to =
            self.free_name(&from, &self.destination(&request.destination, from.path(), name), "copied")?;
        let rules = self.guard.rules();
        let tree = Tree::to_copy(rules, &from)?;
        let paths = [tree.paths_at(from.path()), tree.paths_at(to.path())].concat();
        let locks = self.committer.lock(&Vec::from_iter(paths.iter().map(PathBuf::as_path)))?;
        let committed = self.committer.commit("copy", tree.copy(rules, &to)?, locks)?;
        let (source, size) = (display_path(from.path()), size_of(&tree, from.is_directory()));
        Ok(Rearranged {
            headline: format!("Copied {source} to {} ({size})", display_path(to.path())),
            committed,
            near: to,
        })
    }

    pub(crate) fn delete(&self, request: &DeleteRequest) -> Result<Rearranged, Refusal> {
        let entry = self.access.roots.writable_entry(&request.path, None)?;
        let rules = self.guard.rules();
        let mut headline = format!("Deleted {}", display_path(entry.path()));
        let is_dir = entry.status().is_some_and(|status| status.kind == Kind::Directory);
        let tree =
            if request.recursive && is_dir { Some(Tree::to_delete(self.access, &entry)?) } else { None };
        let committed = match tree.filter(Tree::has_contents) {
            Some(tree) => {
                headline += &format!(" ({})", size_of(&tree, true));
                let paths = tree.paths_at(entry.path());
                let locks = self.committer.lock(&Vec::from_iter(paths.iter().map(PathBuf::as_path)))?;
                self.committer.commit("delete", tree.delete(rules)?, locks)?
            }
            None => {
                let locks = self.committer.lock(&[entry.path()])?;
                self.committer.commit(
                    "delete",
                    entries::remove(&self.guard, &entry, request.recursive)?,
                    locks,
                )?
            }
        };
        Ok(Rearranged { headline, committed, near: entry })
    }

    /// Makes a directory and those above it, unless it is there. History records it under the name `tool`.
    pub(crate) fn make_directory(&self, tool: &str, asked: &Path) -> Result<Rearranged, Refusal> {
        if let Ok(found) = self.access.roots.locate(asked)
            && found.is_directory()
        {
            let headline = format!("The directory {} exists already.", display_path(found.path()));
            return Ok(Rearranged { headline, committed: Default::default(), near: found });
        }
        let entry = self.access.roots.writable_entry(asked, Some(true))?;
        if entry.status().is_some() {
            return Err(Problem::Exists { path: entry.path() }.into());
        }
        let dirs = Vec::from_iter(entry.path().ancestors().take(entry.missing_dirs().len() + 1));
        let locks = self.committer.lock(&dirs)?;
        let committed =
            self.committer.commit(tool, entries::make_directory(self.guard.rules(), &entry)?, locks)?;
        Ok(Rearranged {
            headline: format!("Created the directory {}", display_path(entry.path())),
            committed,
            near: entry,
        })
    }

    /// The executable bit, if that is all that a write changes.
    ///
    /// Some hosts make a model send every required argument. So empty content beside `executable` never empties a file.
    pub(crate) fn mode_only(&self, request: &WriteRequest) -> Option<bool> {
        let is_executable = request.executable?;
        let exists = || self.access.roots.locate(&request.path).is_ok_and(|file| file.status().is_some());
        (request.content.is_empty() && (request.append || exists())).then_some(is_executable)
    }

    /// Sets or clears the executable bits of a file, and leaves its content.
    pub(crate) fn set_executable(&self, asked: &Path, is_executable: bool) -> Result<Rearranged, Refusal> {
        let file = self.access.roots.writable(asked, Act::Write)?;
        let locks = self.committer.lock(&[file.path()])?;
        let changes = entries::set_executable(self.guard.rules(), &file, is_executable)?;
        let path = display_path(file.path());
        let state = if is_executable { "executable" } else { "not executable" };
        let headline = match changes.is_empty() {
            _ if cfg!(not(unix)) => {
                format!("This system has no executable bit, so {path} was left as it is.")
            }
            true => format!("{path} is {state} already."),
            false => format!("{path} is now {state}."),
        };
        let near = self.access.roots.locate(asked)?;
        Ok(Rearranged { headline, committed: self.committer.commit("write", changes, locks)?, near })
    }

    fn relocate(&self, from: &Location, destination: &Path) -> Result<Rearranged, Refusal> {
        let to = self.free_name(from, destination, "moved")?;
        let locks = self.committer.lock(&[from.path(), to.path()])?;
        let committed =
            self.committer.commit("move", entries::relocate(self.guard.rules(), from, &to, None)?, locks)?;
        let headline = format!("Moved {} to {}", display_path(from.path()), display_path(to.path()));
        Ok(Rearranged { headline, committed, near: to })
    }

    /// The new path of `source`. A destination that is a directory, or is spelled as one, means `name` inside it.
    fn destination(&self, asked: &Path, source: &Path, name: &OsStr) -> PathBuf {
        // Where case is ignored, the directory may be the source itself under another spelling.
        let is_other_dir =
            self.access.roots.locate(asked).is_ok_and(|found| found.is_directory() && found.path() != source);
        let is_spelled_as_dir = names_a_directory(asked) && !asked.as_os_str().is_empty();
        if is_other_dir || is_spelled_as_dir { asked.join(name) } else { asked.into() }
    }

    /// Resolves where `from` is to go. `doing` is "moved" or "copied".
    fn free_name(
        &self,
        from: &Location,
        destination: &Path,
        doing: &'static str,
    ) -> Result<Location, Refusal> {
        let status = from.found().map_err(|_| self.access.roots.not_found(from))?;
        let to = self.access.roots.writable_entry(destination, Some(status.kind == Kind::Directory))?;
        if to.status().is_some() {
            return Err(Problem::Exists { path: to.path() }.into());
        }
        // Two names that look the same could not be told apart in a reply. Renaming one to the other is fine.
        if let Ok(alike) = self.access.roots.writable_entry(destination, None)
            && alike.status().is_some()
            && alike.path() != from.path()
        {
            return Err(Problem::Exists { path: alike.path() }.into());
        }
        if to.path().starts_with(from.path()) {
            return Err(TreeProblem::IntoItself { path: destination, doing }.into());
        }
        require_fitting_new_name(from, &to)?;
        Ok(to)
    }
}

fn size_of(tree: &Tree, is_dir: bool) -> String {
    let (files, bytes) = tree.size();
    if is_dir {
        format!("{}, {}", counted(files, "file"), counted(bytes, "byte"))
    } else {
        counted(bytes, "byte")
    }
}
