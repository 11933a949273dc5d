//! Walking trees on all cores, through directory handles, and within the rules.
//!
//! The `ignore` crate's walker goes by paths, so a link swapped in mid-call could lead it out of the roots, and it
//! does not know what git tracks. This one follows a link only where a pattern names it, and then through the path layer.

mod name_pattern;
mod top_n;

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub(crate) use name_pattern::{NamePattern, NamedDirs, composed};
pub(crate) use top_n::TopN;

use crate::access::Access;
use crate::access::path::{Location, WalkRules};
use crate::base::lock_ignoring_poison;
use crate::base::refusal::{Code, Problem, Refusal};
use crate::config::git_ignores::{GitIgnores, GitStatus};
use crate::disk::{Dir, Kind};

/// More threads than this only contend for locks in the kernel.
const MAX_THREADS: usize = 12;
/// The entries of a directory are handed to threads in batches of this size.
const BATCH: usize = 32;
const CANCEL_POLL: Duration = Duration::from_millis(50);

/// What a walk leaves out, besides what the rules hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Skips {
    Nothing,
    /// `.git`
    Git,
    /// `.git`, and what git ignores.
    Ignored,
}

/// What a search looks for. It decides which links a walk follows, and which omissions are worth reporting.
pub(crate) trait Scope: Sync {
    /// Whether the search would look at this file, or into this directory.
    fn wants(&self, entry: &WalkEntry<'_>) -> bool;

    /// Whether a pattern spells out the name of this directory. A link to one is then followed.
    fn names_directory(&self, entry: &WalkEntry<'_>) -> bool;

    /// How many links may be followed on the way to one file. The limit stops loops.
    fn max_links(&self) -> usize;
}

/// A file or directory that the walk found.
#[derive(Clone, Copy)]
pub(crate) struct WalkEntry<'a> {
    pub(crate) dir: &'a Dir,
    pub(crate) name: &'a OsStr,
    pub(crate) kind: Kind,
    /// With the links to its directories resolved.
    pub(crate) path: &'a Path,
    /// The path that a result shows. It differs from `path` only behind a link that was followed.
    pub(crate) listed_path: &'a Path,
    /// The path relative to where the walk started.
    pub(crate) within: &'a Path,
    /// The index of the starting point that it was found under.
    pub(crate) start: usize,
    rules: RuleSource<'a>,
}

#[derive(Clone, Copy)]
enum RuleSource<'a> {
    /// The walk began at this one file.
    Start(&'a Location),
    Directory(&'a WalkRules<'a>),
}

/// How many entries a walk skipped, by reason.
#[derive(Debug, Default)]
pub(crate) struct SkipCounts {
    pub(crate) ignored: Tally,
    pub(crate) unreadable: Tally,
    /// Links that were not followed, and whose targets the search did not reach by another path.
    pub(crate) links: Tally,
}

#[derive(Debug, Default)]
pub(crate) struct Tally(AtomicU64);

struct Walk<'a> {
    access: &'a Access<'a>,
    starts: &'a [Location],
    skips: Skips,
    scope: &'a dyn Scope,
    passed: SkipCounts,
    /// Set if the rules of a folder cannot be understood, which refuses the whole search.
    failure: OnceLock<Refusal>,
}

enum Job<'a> {
    /// A directory is opened only now, so that few are open at once.
    Enter(Arc<OpenDir<'a>>, OsString, GitStatus),
    Visit(Arc<OpenDir<'a>>, Vec<(OsString, Kind)>),
}

/// An open directory.
struct OpenDir<'a> {
    dir: Dir,
    route: Route,
    ignores: GitIgnores,
    walk_rules: WalkRules<'a>,
}

/// How the walk reached a directory.
struct Route {
    /// The index of the start.
    start: usize,
    /// The directory's path relative to that start.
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

    /// Passes every entry to a visitor, of which each thread has its own. For a directory, the visitor returns whether
    /// to enter it. For a link, it returns whether it has dealt with the link itself.
    pub(crate) fn walk<V: FnMut(&WalkEntry<'_>) -> bool + Send>(
        &self,
        starts: &[Location],
        skips: Skips,
        scope: &dyn Scope,
        new_visitor: impl Fn() -> V + Sync,
    ) -> Result<SkipCounts, Refusal> {
        let walk = Walk {
            access: self,
            starts,
            skips,
            scope,
            passed: SkipCounts::default(),
            failure: OnceLock::new(),
        };
        let mut visitor = new_visitor();
        let mut jobs = Vec::new();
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
                let route = Route { start: index, within: PathBuf::new(), links_followed: 0 };
                walk.begin_at(start, route, &mut jobs)?;
            }
        }
        if !jobs.is_empty() {
            let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
            let visitors = std::iter::once(visitor).chain(std::iter::repeat_with(new_visitor));
            walk.run(jobs, &Vec::from_iter(visitors.take(threads).map(Mutex::new)))?;
        }
        self.cancel.check()?;
        walk.failure.into_inner().map_or(Ok(walk.passed), Err)
    }
}

impl<'a> Walk<'a> {
    /// Runs the jobs, and all that they lead to, on one thread for each visitor.
    fn run<V: FnMut(&WalkEntry<'_>) -> bool + Send>(
        &self,
        jobs: Vec<Job<'a>>,
        visitors: &[Mutex<V>],
    ) -> Result<(), Refusal> {
        // The pool lasts for this call only. A global one would hang in a process that has forked.
        let pool =
            rayon_core::ThreadPoolBuilder::new().num_threads(visitors.len()).build().map_err(|error| {
                Problem::Io {
                    doing: "search",
                    path: self.starts[0].path(),
                    error: std::io::Error::other(error),
                }
            })?;
        pool.in_place_scope(|scope| {
            // Each job holds a sender, so the channel closes when the last one ends.
            let (running, all_done) = mpsc::channel();
            self.spawn(scope, jobs, visitors, running);
            // Keep checking on this thread, since only it may see a cancellation, such as a signal in Python.
            while all_done.recv_timeout(CANCEL_POLL) == Err(RecvTimeoutError::Timeout)
                && self.access.cancel.check().is_ok()
            {}
        });
        Ok(())
    }

    /// A thread takes its latest job first. That keeps the walk deep rather than wide, so few directories are open.
    fn spawn<'s, V: FnMut(&WalkEntry<'_>) -> bool + Send>(
        &'s self,
        scope: &rayon_core::Scope<'s>,
        jobs: Vec<Job<'a>>,
        visitors: &'s [Mutex<V>],
        running: Sender<()>,
    ) {
        for job in jobs {
            let running = running.clone();
            scope.spawn(move |scope| {
                if self.access.cancel.check().is_err() || self.failure.get().is_some() {
                    return;
                }
                let mut next = Vec::new();
                match job {
                    Job::Enter(parent, name, status) => self.enter(&parent, &name, status, &mut next),
                    Job::Visit(dir, entries) => {
                        let visitor = &visitors[rayon_core::current_thread_index().unwrap_or_default()];
                        self.visit(&dir, entries, &mut *lock_ignoring_poison(visitor), &mut next);
                    }
                }
                self.spawn(scope, next, visitors, running);
            });
        }
    }

    /// Lists a directory that the caller named. It is searched even if git ignores it.
    fn begin_at(&self, start: &Location, route: Route, jobs: &mut Vec<Job<'a>>) -> Result<(), Refusal> {
        let entries = start.dir().kinds().map_err(|error| start.cannot_read(error))?;
        let mut ignores = GitIgnores::default();
        if self.skips == Skips::Ignored {
            let root = start.dirs().next().unwrap_or(start.dir());
            ignores = start
                .dirs()
                .fold(GitIgnores::above(root.path()), |ignores, dir| ignores.enter(dir, |_| true));
        }
        let walk_rules = self.access.roots.walk_rules(start)?;
        self.queue(OpenDir { dir: start.dir().clone(), route, ignores, walk_rules }, entries, jobs);
        Ok(())
    }

    fn enter(&self, parent: &OpenDir<'a>, name: &OsStr, status: GitStatus, jobs: &mut Vec<Job<'a>>) {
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
            Ok(walk_rules) => self.queue(OpenDir { dir, route, ignores, walk_rules }, entries, jobs),
            Err(refusal) => drop(self.failure.set(refusal)),
        }
    }

    fn queue(&self, visit: OpenDir<'a>, mut entries: Vec<(OsString, Kind)>, jobs: &mut Vec<Job<'a>>) {
        let visit = Arc::new(visit);
        while !entries.is_empty() {
            let batch = entries.split_off(entries.len().saturating_sub(BATCH));
            jobs.push(Job::Visit(visit.clone(), batch));
        }
    }

    fn visit(
        &self,
        visit: &Arc<OpenDir<'a>>,
        entries: Vec<(OsString, Kind)>,
        visitor: &mut impl FnMut(&WalkEntry<'_>) -> bool,
        jobs: &mut Vec<Job<'a>>,
    ) {
        let OpenDir { dir, route, ignores, walk_rules } = &**visit;
        for (name, kind) in entries {
            let path = dir.path().join(&name);
            let is_dir = kind == Kind::Directory;
            let is_behind_link = route.links_followed > 0;
            // A root inside another root is walked by itself, so it is not entered here.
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
                jobs.push(Job::Enter(visit.clone(), name, status));
            } else if kind == Kind::Symlink && !answer {
                self.visit_link(&entry, route.links_followed, jobs);
            }
        }
    }

    /// Follows a link to a directory that a pattern names. Any other link is counted if skipping it may lose a result.
    fn visit_link(&self, link: &WalkEntry<'_>, links_followed: usize, jobs: &mut Vec<Job<'a>>) {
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
            match self.begin_at(&target, route, jobs) {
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

impl<'a> WalkEntry<'a> {
    /// A file in an archive, as a walk would have found it there.
    #[cfg(feature = "documents")]
    pub(crate) fn of_member(
        member: &'a Location,
        listed_path: &'a Path,
        within: &'a Path,
        start: usize,
    ) -> Self {
        let name = listed_path.file_name().unwrap_or_default();
        Self {
            dir: member.dir(),
            name,
            kind: Kind::File,
            path: member.path(),
            listed_path,
            within,
            start,
            rules: RuleSource::Start(member),
        }
    }

    /// Whether reading it needs approval.
    pub(crate) fn asks_to_read(&self) -> bool {
        match self.rules {
            RuleSource::Start(file) => file.asks_to_read,
            RuleSource::Directory(walk_rules) => walk_rules.asks(self.name),
        }
    }

    pub(crate) fn as_dir(&self) -> Self {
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
