//! Applying the rules about reading to the entries that a walk finds.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::policy::{bad_rules, first_restriction};
use super::project::{FolderRules, is_rule_file};
use super::{Location, Names, Roots};
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal};
use crate::config::rules::{Restriction, Restrictions};
use crate::disk::{Dir, Kind};

/// The rules about reading that apply to the entries of one directory. Without any, checking an entry is free.
pub(crate) struct WalkRules<'a> {
    roots: &'a Roots,
    /// The directory's resolved path, followed by its spelling through each link.
    dir_names: Vec<PathBuf>,
    /// The rules of this directory and of those above it.
    folders: Vec<Arc<FolderRules>>,
    has_denials: bool,
    has_questions: bool,
}

impl Roots {
    /// The rules for the entries of this directory.
    pub(crate) fn walk_rules(&self, dir: &Location) -> Result<WalkRules<'_>, Refusal> {
        let mut folders: Vec<Arc<FolderRules>> = Vec::new();
        for path in dir.names.iter().flat_map(|name| self.folders_down_to(name)) {
            if folders.iter().all(|known| known.dir != path) {
                folders.extend(self.project_rules.at(path).map_err(bad_rules)?);
            }
        }
        Ok(WalkRules::new(self, dir.names.clone(), folders))
    }

    /// The names in a directory that a caller may know of, in order, each with whether it is a directory.
    pub(crate) fn entries_of(&self, dir: &Location) -> Result<Vec<(OsString, bool)>, Refusal> {
        match (dir.is_directory(), dir.status) {
            (true, _) => {}
            (_, Some(_)) => return Err(Problem::NotADirectory { path: dir.path() }.into()),
            (_, None) => return Err(self.not_found(dir)),
        }
        let mut entries = dir.dir.entries().map_err(|error| dir.cannot_read(error))?;
        let walk_rules = self.walk_rules(dir)?;
        entries.retain(|(name, is_dir)| !walk_rules.hides(name, *is_dir));
        entries.sort_unstable();
        Ok(entries)
    }

    /// Whether the `encodings` setting names this file.
    pub(crate) fn forces_encoding(&self, path: &Path) -> bool {
        let relatives = || self.roots.iter().filter_map(|root| path.strip_prefix(&root.path).ok());
        self.settings
            .encodings
            .iter()
            .any(|(patterns, _)| relatives().any(|relative| patterns.matches(relative)))
    }

    /// The shortest form of a path that a caller can send back. It is relative to the first root where that is
    /// possible.
    pub(crate) fn shortest_path(&self, path: &Path) -> PathBuf {
        let first = self.roots.first().filter(|_| !self.settings.absolute_paths);
        match first.and_then(|root| path.strip_prefix(&root.path).ok()) {
            Some(relative) if relative.starts_with("~") => Path::new(".").join(relative),
            Some(relative) => relative.into(),
            None => path.into(),
        }
    }
}

impl<'a> WalkRules<'a> {
    fn new(roots: &'a Roots, dir_names: Vec<PathBuf>, folders: Vec<Arc<FolderRules>>) -> Self {
        let has = |list: fn(&Restrictions) -> &Vec<Restriction>| {
            let all = folders.iter().map(|folder| &folder.restrictions).chain([&roots.settings.restrictions]);
            all.flat_map(list).any(Restriction::is_about_reading)
        };
        let has_denials = has(|rules| &rules.deny);
        let has_questions = has(|rules| &rules.ask);
        Self { roots, dir_names, folders, has_denials, has_questions }
    }

    /// The rules for a subdirectory, whose entries have been listed.
    pub(crate) fn below(&self, dir: &Dir, entries: &[(OsString, Kind)]) -> Result<Self, Refusal> {
        let mut folders = self.folders.clone();
        if entries.iter().any(|(name, _)| is_rule_file(name)) {
            folders.extend(self.roots.project_rules.at(dir.path()).map_err(bad_rules)?);
        }
        Ok(Self::new(self.roots, self.paths_of(dir.path().file_name().unwrap_or_default()), folders))
    }

    /// Whether this entry of the directory must not be shown.
    pub(crate) fn hides(&self, name: &OsStr, is_dir: bool) -> bool {
        is_dir && self.roots.is_state(&self.dir_names[0].join(name))
            || self.has_denials && self.is_named(name, is_dir, |rules| &rules.deny)
    }

    /// Whether reading this file needs approval.
    pub(crate) fn asks(&self, name: &OsStr) -> bool {
        self.has_questions && self.is_named(name, false, |rules| &rules.ask)
    }

    fn is_named(&self, name: &OsStr, is_dir: bool, list: fn(&Restrictions) -> &Vec<Restriction>) -> bool {
        let names = Names { all: &self.paths_of(name), is_dir };
        self.roots.users_restriction(Act::Read, &names, list).is_some()
            || self.folders.iter().any(|folder| {
                first_restriction(list(&folder.restrictions), &folder.dir, Act::Read, &names).is_some()
            })
    }

    /// The resolved path of an entry, followed by its spelling through each link.
    pub(crate) fn paths_of(&self, name: &OsStr) -> Vec<PathBuf> {
        self.dir_names.iter().map(|dir| dir.join(name)).collect()
    }
}
