//! Resolving the path that a caller sent to a place inside the roots, and checking the rules for it.

mod ascent;
mod encoding_hints;
mod entry;
mod file_roots;
mod members;
mod policy;
mod project;
mod spelling;
mod walk;
mod walk_rules;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use surefile_text::names::nearest;

use crate::access::approval::Approval;
use crate::base::names::folded;
use crate::base::permission::{Act, ApprovalNeeded};
use crate::base::refusal::{Code, Problem, Refusal};
use crate::config::git_repository::superproject_top;
use crate::config::protected::PROJECT_SETTINGS_FILE;
use crate::config::settings::{Settings, SetupError};
use crate::disk::{self, Dir, Kind, Status};
pub(crate) use ascent::Ascent;
pub(crate) use policy::Names;
pub(crate) use spelling::names_a_directory;
pub(crate) use walk_rules::WalkRules;

/// The directories that may be used. The first is the working directory.
#[derive(Debug)]
pub(crate) struct Roots {
    roots: Vec<Root>,
    /// What may be used, if that is less than all of `roots` because a single file was named as a root.
    granted: Option<Vec<PathBuf>>,
    /// The state directory, which is never to be used even if a root holds it.
    state: Option<PathBuf>,
    settings: Settings,
    project_rules: project::ProjectRules,
}

#[derive(Debug)]
struct Root {
    /// With every link resolved.
    path: PathBuf,
    identity: (u64, u64),
    /// The length of the prefix of `path` that is the top of its repository. Outside a repository, the whole length.
    top_len: AtomicUsize,
}

/// A path inside the roots, with every link resolved and its directory held open.
#[derive(Debug)]
pub(crate) struct Location {
    path: PathBuf,
    /// The deepest existing directory on the path. If the path names a directory, it is that directory.
    dir: Dir,
    /// The directories from a root down to `dir`'s parent.
    above: Vec<Dir>,
    /// The names below `dir`. All but the last are directories that do not exist.
    rest: Vec<OsString>,
    /// The status of the last name when the path was resolved. `None` for a directory or a missing file.
    status: Option<Status>,
    /// The path relative to each root that contains it.
    relative: Vec<PathBuf>,
    /// The resolved path, followed by its spelling through each link that was followed.
    names: Vec<PathBuf>,
    is_dir: bool,
    /// Set if the act that the path was resolved for needs approval.
    need: Option<ApprovalNeeded>,
    /// Whether even reading it needs approval.
    pub(crate) asks_to_read: bool,
}

/// A file or directory whose content may be shown. If a rule asks for approval, that has been given.
#[derive(Debug)]
pub(crate) struct Readable(Location);

/// A file that may be changed, or created.
#[derive(Debug)]
pub(crate) struct Writable {
    location: Location,
    /// Whether the agent may learn the content without a read. Under an `ask` rule, that needs approval.
    pub(crate) may_reveal: bool,
}

/// Lets the files of one call share directory handles, since a process may have only a limited number open.
#[derive(Default)]
pub(crate) struct OpenDirs(HashMap<PathBuf, Dir>);

impl OpenDirs {
    pub(crate) fn share(&mut self, file: Writable) -> Writable {
        Writable { location: self.share_location(file.location), ..file }
    }

    pub(crate) fn share_location(&mut self, mut file: Location) -> Location {
        for dir in file.above.iter_mut().chain([&mut file.dir]) {
            *dir = self.0.entry(dir.path().into()).or_insert_with(|| dir.clone()).clone();
        }
        file
    }
}

impl Roots {
    pub(crate) fn open(
        paths: &[PathBuf],
        state: Option<&Path>,
        settings: &Settings,
    ) -> Result<Self, SetupError> {
        let roots = Self::open_without_rules(paths, state, settings)?;
        roots.reload_rules()?;
        Ok(roots)
    }

    /// Opens the roots without reading their rule files. [`Roots::refresh`] reads those at the start of every call.
    fn open_without_rules(
        paths: &[PathBuf],
        state: Option<&Path>,
        settings: &Settings,
    ) -> Result<Self, SetupError> {
        let mut roots: Vec<Root> = Vec::new();
        for given in paths {
            let open = || {
                let path = disk::real_path(&spelling::root_path(given))?;
                Ok(Root {
                    identity: Dir::at(&path)?.own_status()?.identity,
                    path,
                    top_len: AtomicUsize::new(0),
                })
            };
            let root = open().map_err(|error: std::io::Error| {
                SetupError(format!(
                    "cannot use {} as a root: {error}; name a directory that exists",
                    given.display()
                ))
            })?;
            if roots.iter().all(|other| other.path != root.path) {
                roots.push(root);
            }
        }
        let project_rules =
            project::ProjectRules::new(roots.first().map(|root| root.path.clone()).unwrap_or_default());
        Ok(Self { roots, granted: None, state: state.map(folded), settings: settings.clone(), project_rules })
    }

    /// Reads the roots' rule files again. If one of them is invalid, every call is refused.
    pub(crate) fn refresh(&self) -> Result<(), Refusal> {
        self.reload_rules().map_err(policy::bad_rules)
    }

    fn reload_rules(&self) -> Result<(), SetupError> {
        self.project_rules.expire();
        for root in &self.roots {
            let top = superproject_top(&root.path).unwrap_or(&root.path);
            root.top_len.store(top.as_os_str().len(), Ordering::Relaxed);
        }
        self.rules_of_roots().map(drop)
    }

    /// The rules of the roots and of the folders above them. Those below are read when a call reaches them.
    fn rules_of_roots(&self) -> Result<Vec<Arc<project::FolderRules>>, SetupError> {
        let mut all: Vec<Arc<project::FolderRules>> = Vec::new();
        for dir in self.roots.iter().flat_map(|root| self.folders_down_to(&root.path)) {
            if all.iter().all(|known| known.dir != dir) {
                all.extend(self.project_rules.at(dir)?);
            }
        }
        Ok(all)
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        self.rules_of_roots().unwrap_or_default().iter().flat_map(|folder| folder.warnings.clone()).collect()
    }

    /// The values that project settings files at and above the roots set, and the paths of the ignore files there.
    pub(crate) fn project_settings(&self) -> (Vec<crate::config::settings::Given>, Vec<PathBuf>) {
        let folders = self.rules_of_roots().unwrap_or_default();
        let given = folders.iter().flat_map(|folder| folder.given.clone()).collect();
        let files = folders.iter().flat_map(|folder| &folder.files).map(|file| file.path.clone());
        (given, files.filter(|file| !file.ends_with(PROJECT_SETTINGS_FILE)).collect())
    }

    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.roots.iter().map(|root| root.path.clone()).collect()
    }

    /// Resolves a path, unless a rule denies reading it. That is enough for names and sizes. Content needs a
    /// [`Readable`].
    pub(crate) fn locate(&self, asked: &Path) -> Result<Location, Refusal> {
        self.permit(asked, Act::Read)
    }

    fn permit(&self, asked: &Path, act: Act) -> Result<Location, Refusal> {
        let mut location = walk::resolve(
            self,
            asked,
            &spelling::absolute(self, asked, &self.settings)?,
            walk::Lookup::Alike,
        )?;
        // A missing name is also checked as a directory, so that the answer does not reveal what a hidden name is.
        if act == Act::Read && location.status.is_none() {
            self.check_rules(act, &Names { is_dir: true, ..location.names() })?;
        }
        location.need = self.check_rules(act, &location.names())?;
        // A rule about reading covers every act. So if this act needs no approval, neither does a read.
        location.asks_to_read =
            location.need.is_some() && self.check_rules(Act::Read, &location.names())?.is_some();
        if spelling::names_a_directory(asked) && location.status.is_some() {
            return Err(Problem::NotADirectory { path: &location.path }.into());
        }
        Ok(location)
    }

    /// Resolves the path of a regular file, or of a missing one, that the rules let the caller change.
    pub(crate) fn writable(&self, asked: &Path, act: Act) -> Result<Writable, Refusal> {
        let location = self.permit(asked, act)?;
        location.require_no_other_kind()?;
        if spelling::names_a_directory(asked) {
            return Err(Refusal::bad_path(asked, "ends as a directory's does", "Add the file's name"));
        }
        Ok(Writable { may_reveal: !location.asks_to_read, location })
    }

    /// Resolves a path again, without the rules. `None` if a link now makes it lead somewhere else.
    pub(crate) fn find_again(&self, resolved: &Path) -> Result<Option<Location>, Refusal> {
        let location = walk::resolve(self, resolved, resolved, walk::Lookup::Exact)?;
        Ok((location.path == resolved).then_some(location))
    }

    /// Like [`Roots::find_again`], for a directory. `None` if it is gone.
    pub(crate) fn find_dir_again(&self, resolved: &Path) -> Result<Option<Dir>, Refusal> {
        Ok(if_still_there(self.find_again(resolved))?.filter(Location::is_directory).map(|found| found.dir))
    }

    /// Whether a file's directory is still at its path. An open handle follows a directory that is moved, even out
    /// of the roots.
    pub(crate) fn is_in_place(&self, file: &Location) -> Result<bool, Refusal> {
        let identity = |dir: &Dir| dir.identity().map_err(|error| file.cannot_read(error));
        let Some(now) = self.find_dir_again(file.dir.path())? else { return Ok(false) };
        Ok(identity(&now)? == identity(&file.dir)?)
    }

    pub(crate) fn contains(&self, resolved: &Path) -> bool {
        self.roots.iter().any(|root| resolved.starts_with(&root.path)) && !self.is_beside_file_root(resolved)
    }

    /// The names in a directory that a caller may know of, each with whether it is a directory.
    pub(crate) fn visible_entries(&self, dir: &Dir) -> std::io::Result<Vec<(OsString, bool)>> {
        let mut entries = dir.entries()?;
        if self.state.as_ref().is_some_and(|state| state.parent() == Some(&folded(dir.path()))) {
            entries.retain(|(name, _)| !self.is_state(&dir.path().join(name)));
        }
        entries.retain(|(name, is_dir)| !self.hides(&dir.path().join(name), *is_dir));
        Ok(entries)
    }

    /// The refusal for a file that is missing, with the names that may have been meant.
    pub(crate) fn not_found(&self, location: &Location) -> Refusal {
        let entries = self.visible_entries(&location.dir).unwrap_or_default();
        let wants_directory = location.rest.len() > 1;
        let names = entries
            .iter()
            .filter(|(_, is_dir)| *is_dir || !wants_directory)
            .filter_map(|(name, _)| name.to_str());
        let wanted = location.rest.first().map(|name| name.to_string_lossy()).unwrap_or_default();
        let near =
            nearest(&wanted, names).into_iter().take(3).map(|name| location.dir.path().join(name)).collect();
        let missing_dir = wants_directory.then(|| location.dir.path().join(&location.rest[0]));
        Problem::NotFound { path: &location.path, missing_dir, near, within: location.dir.path() }.into()
    }

    fn is_state(&self, path: &Path) -> bool {
        self.state.as_ref().is_some_and(|state| folded(path).starts_with(state))
    }

    fn outside(&self, asked: &Path) -> Refusal {
        Problem::OutsideRoots { path: asked, roots: self.granted() }.into()
    }
}

impl Location {
    pub(crate) fn names(&self) -> Names<'_> {
        Names { all: &self.names, is_dir: self.is_dir }
    }

    pub(crate) fn need(&self) -> Option<&ApprovalNeeded> {
        self.need.as_ref()
    }

    pub(crate) fn status(&self) -> Option<Status> {
        self.status
    }

    /// Like [`Location::status`], but also for a directory. It is an error if nothing is there.
    pub(crate) fn found(&self) -> std::io::Result<Status> {
        if self.is_directory() {
            self.dir.own_status()
        } else {
            self.status.ok_or(std::io::ErrorKind::NotFound.into())
        }
    }

    /// The directories on the way that exist, from a root down.
    pub(crate) fn dirs(&self) -> impl Iterator<Item = &Dir> {
        self.above.iter().chain([&self.dir])
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The deepest existing directory on the path.
    pub(crate) fn dir(&self) -> &Dir {
        &self.dir
    }

    pub(crate) fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }

    /// The directories between [`Location::dir`] and the file, which do not exist.
    pub(crate) fn missing_dirs(&self) -> &[OsString] {
        self.rest.split_last().map_or(&[], |(_, dirs)| dirs)
    }

    pub(crate) fn is_directory(&self) -> bool {
        self.rest.is_empty()
    }

    /// Whether a setting's patterns name this file, from any root.
    pub(crate) fn matches(&self, patterns: &crate::config::patterns::Patterns) -> bool {
        self.relative.iter().any(|relative| patterns.matches(relative))
    }

    /// Asks a person, if a rule says that a read needs approval.
    pub(super) fn into_readable(self, approval: &Approval<'_>) -> Result<Readable, Refusal> {
        approval.approve_read(&self.path, self.need.clone())?;
        Ok(Readable(self))
    }

    /// `None` if a read needs approval. This is for searches and other reads that never ask.
    pub(crate) fn readable_without_asking(self) -> Option<Readable> {
        if self.asks_to_read { None } else { Some(Readable(self)) }
    }

    /// Opens the file without checking for approval, or returns `None` if it is missing. Do not show its content to an
    /// agent.
    ///
    /// The file may have appeared since the walk, even with its directories.
    pub(crate) fn open_without_approval(&self) -> Result<Option<(disk::File, Status)>, Refusal> {
        self.require_no_other_kind()?;
        let open = || {
            let dir =
                self.missing_dirs().iter().try_fold(self.dir.clone(), |dir, name| dir.open_dir(name))?;
            dir.open(self.name())
        };
        disk::if_exists(open()).map_err(|error| self.cannot_read(error))
    }

    pub(crate) fn cannot_read(&self, error: std::io::Error) -> Refusal {
        Problem::Io { doing: "read", path: &self.path, error }.into()
    }

    fn require_no_other_kind(&self) -> Result<(), Refusal> {
        let what = match self.status.map(|status| status.kind) {
            _ if self.is_directory() => "a directory",
            Some(Kind::Special(what)) => what,
            _ => return Ok(()),
        };
        Err(Problem::NotRegular { path: &self.path, what }.into())
    }
}

impl Readable {
    pub(crate) fn location(&self) -> &Location {
        &self.0
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    /// Opens the file, unless it is missing.
    pub(crate) fn open(&self) -> Result<Option<(disk::File, Status)>, Refusal> {
        self.0.open_without_approval()
    }
}

impl Writable {
    pub(crate) fn location(&self) -> &Location {
        &self.location
    }

    pub(crate) fn path(&self) -> &Path {
        &self.location.path
    }

    /// Opens the file, unless it is missing.
    pub(crate) fn open(&self) -> Result<Option<(disk::File, Status)>, Refusal> {
        self.location.open_without_approval()
    }
}

/// Treats a path as gone if one of its directories was replaced by a file or a link. Only I/O errors remain errors.
pub(crate) fn if_still_there(found: Result<Option<Location>, Refusal>) -> Result<Option<Location>, Refusal> {
    found.or_else(|refusal| if refusal.code() == Code::Io { Err(refusal) } else { Ok(None) })
}
