//! Walking trees on all cores, through directory handles, and within the rules.
//!
//! The `ignore` crate's walker goes by paths, so a link swapped in mid-call could lead it out of the roots, and it
//! does not know what git tracks. This one follows a link only where a pattern names it, and then through the path layer.

mod jobs;
mod name_pattern;
mod top_n;

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use jobs::Jobs;
pub(crate) use name_pattern::{NamePattern, NamedDirs, composed};
pub(crate) use top_n::TopN;

use crate::access::Access;
use crate::access::path::{Location, WalkRules};
use crate::base::refusal::{Code, Refusal};
use crate::config::git_ignores::{GitIgnores, GitStatus};
use crate::disk::{Dir, Kind};

/// More threads than this only get in each other's way in the kernel.
const MOST_THREADS: usize = 12;
/// A larger directory is shared between threads.
const BATCH: usize = 32;

/// What a walk leaves out, besides what the rules hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Skips {
    Nothing,
    /// `.git`
    Git,
    /// That, and what git ignores.
    Ignored,
}

/// What a search is after. It decides which links a walk follows, and which omissions are worth reporting.
pub(crate) trait Scope: Sync {
    /// Whether the search would look at this file, or into this directory.
    fn wants(&self, entry: &WalkEntry<'_>) -> bool;

    /// Whether a pattern spells out the name of this directory. A link to one is then followed.
    fn names_directory(&self, entry: &WalkEntry<'_>) -> bool;

    /// How many links may be followed on the way to one file. It ends loops.
    fn max_links(&self) -> usize;
}

/// A name that a walk has come to.
#[derive(Clone, Copy)]
pub(crate) struct WalkEntry<'a> {
    pub(crate) dir: &'a Dir,
    pub(crate) name: &'a OsStr,
    pub(crate) kind: Kind,
    /// With the links to its directories resolved.
    pub(crate) path: &'a Path,
    /// The path that a result shows. It differs from `path` only behind a link that was followed.
    pub(crate) listed_path: &'a Path,
    /// As seen from the start.
    pub(crate) within: &'a Path,
    /// The index of the start.
    pub(crate) start: usize,
    rules: RuleSource<'a>,
}

#[derive(Clone, Copy)]
enum RuleSource<'a> {
    /// The walk began at this one file.
    Start(&'a Location),
    Directory(&'a WalkRules<'a>),
}

/// What a walk passed over.
#[derive(Debug, Default)]
pub(crate) struct Passed {
    pub(crate) ignored: Tally,
    pub(crate) unreadable: Tally,
    /// Links that were not followed, and that lead to something which the search did not cover otherwise.
    pub(crate) links: Tally,
}

#[derive(Debug, Default)]
pub(crate) struct Tally(AtomicU64);

struct Walk<'a> {
    access: &'a Access<'a>,
    starts: &'a [Location],
    skips: Skips,
    scope: &'a dyn Scope,
    jobs: Jobs<Job<'a>>,
    passed: Passed,
    /// Set if the rules of a folder cannot be understood, which refuses the whole search.
    failure: OnceLock<Refusal>,
}

enum Job<'a> {
    /// A directory is opened only now, so that few are open at once.
    Enter(Arc<Visit<'a>>, OsString, GitStatus),
    Meet(Arc<Visit<'a>>, Vec<(OsString, Kind)>),
}

/// An open directory.
struct Visit<'a> {
    dir: Dir,
    route: Route,
    ignores: GitIgnores,
    walk_rules: WalkRules<'a>,
}

/// How a walk came to a directory.
struct Route {
    /// The index of the start.
    start: usize,
    /// The directory as seen from the start.
    within: PathBuf,
    links_followed: usize,
}

impl Access<'_> {
    /// The file or directory at `path`, or else every root.
    pub(crate) fn starts(&self, path: Option<&Path>) -> Result<Vec<Location>, Refusal> {
        let Some(path) = path else {
            let mut starts: Vec<_> =
                self.roots.granted().iter().map(|root| self.roots.locate(root)).collect();
            if starts.iter().any(Result::is_ok) {
                starts.retain(Result::is_ok);
            }
            return if starts.is_empty() {
                self.starts(Some(".".as_ref()))
            } else {
                starts.into_iter().collect()
            };
        };
        let start = self.roots.locate(path)?;
        if start.is_directory() || start.status().is_some() {
            Ok(vec![start])
        } else {
            Err(self.roots.not_found(&start))
        }
    }

    /// Shows every name to one of the visitors, of which each thread makes its own. A directory is entered if the
    /// visitor says so. For a link, the visitor says whether it has dealt with it.
    pub(crate) fn walk<V: FnMut(&WalkEntry<'_>) -> bool>(
        &self,
        starts: &[Location],
        skips: Skips,
        scope: &dyn Scope,
        new_visitor: impl Fn() -> V + Sync,
    ) -> Result<Passed, Refusal> {
        let walk = Walk {
            access: self,
            starts,
            skips,
            scope,
            jobs: Jobs::default(),
            passed: Passed::default(),
            failure: OnceLock::new(),
        };
        let mut visitor = new_visitor();
        for (index, start) in starts.iter().enumerate() {
            if let Some(status) = start.status() {
                visitor(&WalkEntry {
                    dir: start.dir(),
                    name: start.name(),
                    kind: status.kind,
                    path: start.path(),
                    listed_path: start.path(),
                    within: start.name().as_ref(),
                    start: index,
                    rules: RuleSource::Start(start),
                });
            } else {
                walk.begin_at(start, Route { start: index, within: PathBuf::new(), links_followed: 0 })?;
            }
        }
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If no thread can be had, this one does all of the work.
                let _ = std::thread::Builder::new().spawn_scoped(scope, || walk.work(new_visitor()));
            }
            walk.work(visitor);
        });
        self.cancel.check()?;
        walk.failure.into_inner().map_or(Ok(walk.passed), Err)
    }
}

impl<'a> Walk<'a> {
    fn work(&self, mut visitor: impl FnMut(&WalkEntry<'_>) -> bool) {
        self.jobs.work(self.access.cancel, |job| match job {
            _ if self.access.cancel.check().is_err() || self.failure.get().is_some() => {}
            Job::Enter(parent, name, status) => self.enter(&parent, &name, status),
            Job::Meet(visit, entries) => self.meet(&visit, entries, &mut visitor),
        });
    }

    /// Lists a directory that the caller named. It is searched even if git ignores it.
    fn begin_at(&self, start: &Location, route: Route) -> Result<(), Refusal> {
        let entries = start.dir().kinds().map_err(|error| start.cannot_read(error))?;
        let mut ignores = GitIgnores::default();
        if self.skips == Skips::Ignored {
            let root = start.dirs().next().unwrap_or(start.dir());
            ignores = start
                .dirs()
                .fold(GitIgnores::above(root.path()), |ignores, dir| ignores.enter(dir, |_| true));
        }
        let walk_rules = self.access.roots.walk_rules(start)?;
        self.queue(Visit { dir: start.dir().clone(), route, ignores, walk_rules }, entries);
        Ok(())
    }

    fn enter(&self, parent: &Visit<'a>, name: &OsStr, status: GitStatus) {
        let Ok((entries, dir)) = parent.dir.open_dir(name).and_then(|dir| Ok((dir.kinds()?, dir))) else {
            return self.passed.unreadable.add();
        };
        let holds = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let ignores = match status {
            _ if self.skips != Skips::Ignored => GitIgnores::default(),
            GitStatus::IgnoredButTracked => parent.ignores.only_tracked().enter(&dir, holds),
            _ => parent.ignores.enter(&dir, holds),
        };
        let route = Route { within: parent.route.within.join(name), ..parent.route };
        match parent.walk_rules.below(&dir, &entries) {
            Ok(walk_rules) => self.queue(Visit { dir, route, ignores, walk_rules }, entries),
            Err(refusal) => drop(self.failure.set(refusal)),
        }
    }

    fn queue(&self, visit: Visit<'a>, mut entries: Vec<(OsString, Kind)>) {
        let visit = Arc::new(visit);
        while !entries.is_empty() {
            let batch = entries.split_off(entries.len().saturating_sub(BATCH));
            self.jobs.add(Job::Meet(visit.clone(), batch));
        }
    }

    fn meet(
        &self,
        visit: &Arc<Visit<'a>>,
        entries: Vec<(OsString, Kind)>,
        visitor: &mut impl FnMut(&WalkEntry<'_>) -> bool,
    ) {
        let Visit { dir, route, ignores, walk_rules } = &**visit;
        for (name, kind) in entries {
            let path = dir.path().join(&name);
            let is_dir = kind == Kind::Directory;
            let is_behind_link = route.links_followed > 0;
            // A root within another has a walk of its own.
            let is_start = is_dir
                && !is_behind_link
                && self.starts.len() > 1
                && self.starts.iter().any(|other| other.path() == path);
            if is_start || self.skips != Skips::Nothing && name == ".git" || walk_rules.hides(&name, is_dir) {
                continue;
            }
            let within = route.within.join(&name);
            let through_link = is_behind_link.then(|| self.starts[route.start].path().join(&within));
            let entry = WalkEntry {
                dir,
                name: &name,
                kind,
                path: &path,
                listed_path: through_link.as_deref().unwrap_or(&path),
                within: &within,
                start: route.start,
                rules: RuleSource::Directory(walk_rules),
            };
            let status = ignores.status(&path, is_dir);
            if status == GitStatus::Ignored {
                if self.scope.wants(&entry) || kind == Kind::Symlink && self.scope.wants(&entry.as_dir()) {
                    self.passed.ignored.add();
                }
                continue;
            }
            let answer = visitor(&entry);
            if is_dir && answer {
                self.jobs.add(Job::Enter(visit.clone(), name, status));
            } else if kind == Kind::Symlink && !answer {
                self.meet_link(&entry, route.links_followed);
            }
        }
    }

    /// Follows a link to a directory that a pattern names. Any other link is counted, if something may be missed by it.
    fn meet_link(&self, link: &WalkEntry<'_>, links_followed: usize) {
        let scope = self.scope;
        let as_file = WalkEntry { kind: Kind::File, ..*link };
        if !scope.wants(&as_file) && !scope.wants(&link.as_dir()) {
            return;
        }
        let target = match self.access.roots.locate(link.listed_path) {
            Ok(target) => target,
            Err(refusal) if refusal.code() == Code::OutsideRoots => return self.passed.links.add(),
            // It forms a loop, or a rule hides where it leads.
            Err(_) => return,
        };
        let entry = match target.status() {
            _ if target.is_directory() => link.as_dir(),
            Some(status) if status.kind == Kind::File => as_file,
            _ => return,
        };
        if !scope.wants(&entry) {
            return;
        }
        if target.is_directory() && links_followed < scope.max_links() && scope.names_directory(&entry) {
            let route =
                Route { start: entry.start, within: entry.within.into(), links_followed: links_followed + 1 };
            match self.begin_at(&target, route) {
                Err(refusal) if refusal.code() == Code::Io => self.passed.unreadable.add(),
                Err(refusal) => drop(self.failure.set(refusal)),
                Ok(()) => {}
            }
            return;
        }
        let path = target.path();
        let is_searched_under_its_own_name = self.starts.iter().any(|start| {
            path.strip_prefix(start.path()).is_ok_and(|within| {
                scope.wants(&WalkEntry { name: target.name(), path, listed_path: path, within, ..entry })
            })
        });
        if !is_searched_under_its_own_name {
            self.passed.links.add();
        }
    }
}

impl WalkEntry<'_> {
    /// Whether a person must approve a look into it.
    pub(crate) fn asks_to_read(&self) -> bool {
        match self.rules {
            RuleSource::Start(file) => file.asks_to_read,
            RuleSource::Directory(walk_rules) => walk_rules.asks(self.name),
        }
    }

    fn as_dir(&self) -> Self {
        Self { kind: Kind::Directory, ..*self }
    }
}

impl Tally {
    pub(crate) fn add(&self) {
        self.add_all(1);
    }

    pub(crate) fn add_all(&self, count: u64) {
        self.0.fetch_add(count, Ordering::Relaxed);
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
