//! Carrying out the sections of a patch as one change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use surefile_text::Target;
use surefile_text::patch::{self, Chunk, Section};

use super::editor::{Editor, Inodes, require_none_above_another};
use crate::access::path::{Location, OpenDirs, Roots, Writable};
use crate::base::changed_file::Action;
use crate::base::permission::{Act, ApprovalNeeded, ApprovalReason};
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::base::request::MOST_EDITS;
use crate::change::{ChangeSet, Guard, Miss, Operation, Plan, entries};
use crate::commit::Committed;
use crate::config::settings::ReadGuard;
use crate::disk::Kind;

/// What a refusal of a patch begins with.
const UNCHANGED: &str = "nothing was changed: ";

/// A patch's sections, grouped into saves, removals and moves, which happen in that order. The rules allow every path.
#[derive(Default)]
struct Actions<'a> {
    saves: Vec<(Writable, Content<'a>)>,
    removals: Vec<Location>,
    moves: Vec<(Location, Location)>,
    roles: HashMap<PathBuf, Role>,
    dirs: OpenDirs,
}

enum Content<'a> {
    Whole(&'a str),
    /// The chunks of each section that names the file.
    Chunks(Vec<&'a [Chunk]>),
}

/// The last thing that the patch does to a name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Holds its index among the saves.
    Saved(usize),
    Removed,
    MovedFrom,
    MovedTo,
}

impl Editor<'_> {
    pub(crate) fn patch(&self, sections: &[Section]) -> Result<Committed, Refusal> {
        let edits = |section: &Section| match &section.operation {
            patch::Operation::Update { chunks, .. } => chunks.len().max(1),
            _ => 1,
        };
        let count = sections.iter().map(edits).sum();
        if count > MOST_EDITS {
            return Err(Problem::TooManyEdits { count }.into());
        }
        let unchanged = |refusal: Refusal| refusal.headed(UNCHANGED);
        let mut actions = Actions::default();
        sections.iter().try_for_each(|section| actions.add(self.access.roots, section)).map_err(unchanged)?;
        require_none_above_another(&actions.roles).map_err(unchanged)?;
        let guard = self.guard.allowing_other_readers();
        for (file, content) in &mut actions.saves {
            guard.approve_reading(file, content.operation())?;
        }
        let locks = self.committer.lock(&Vec::from_iter(actions.roles.keys().map(PathBuf::as_path)))?;

        let mut plans = Vec::new();
        let mut inodes = Inodes::default();
        for (file, content) in actions.saves {
            self.access.cancel.check()?;
            let plan = guard.plan(file, content.operation()).map_err(|misses| self.refuse_patch(misses))?;
            plans.push(inodes.admit(plan).map_err(unchanged)?);
        }
        let changes =
            self.with_entries(&guard, plans, &actions.removals, &actions.moves).map_err(unchanged)?;
        if changes.is_empty() {
            let problem = ToolProblem::NoChange { but_for_endings: false };
            return Err(guard.tool_names().refuse(sections[0].path.as_ref(), problem));
        }
        self.committer.commit("patch", changes, locks)
    }

    /// A miss of a section has a heading already, which names its line in the patch.
    fn refuse_patch(&self, misses: Vec<Miss>) -> Refusal {
        let headed = |miss: Miss| if miss.edits.is_empty() { miss.headed(UNCHANGED) } else { miss };
        self.replies.refuse(misses.into_iter().map(headed).collect(), 1)
    }

    /// Adds the deletions and moves to the files that are saved.
    fn with_entries(
        &self,
        guard: &Guard<'_>,
        plans: Vec<Plan>,
        removals: &[Location],
        moves: &[(Location, Location)],
    ) -> Result<ChangeSet, Refusal> {
        let settings = self.access.settings;
        let tool_names = guard.tool_names();
        let rules = guard.rules();
        let mut changes = ChangeSet::from_plans(plans);
        for entry in removals {
            changes.merge(entries::remove(guard, entry, false)?);
        }
        // A caller with no tool to read may lose content that nobody has seen, unless history keeps it.
        let is_unread = tool_names.reader.is_none() && settings.read_guard == ReadGuard::Seen;
        let lost = changes.files().find(|file| matches!(file.action(), Action::Delete | Action::Overwrite));
        if let Some(path) = lost.map(|file| file.path().to_owned())
            && is_unread
            && !settings.history
        {
            changes.require_approval(ApprovalNeeded { why: ApprovalReason::Unkept, path });
        }
        let edited: HashMap<_, _> = changes.files().map(|file| (file.path(), file)).collect();
        let relocate = |(from, to): &(Location, Location)| {
            entries::relocate(rules, from, to, edited.get(from.path()).copied())
        };
        for moved in moves.iter().map(relocate).collect::<Result<Vec<_>, _>>()? {
            changes.merge(moved);
        }
        Ok(changes)
    }
}

impl Content<'_> {
    fn operation(&self) -> Operation<'_> {
        match self {
            Self::Whole(content) => Operation::Write { content, target: Target::default() },
            Self::Chunks(sections) => Operation::Patch(sections),
        }
    }
}

impl<'a> Actions<'a> {
    fn add(&mut self, roots: &Roots, section: &'a Section) -> Result<(), Refusal> {
        let asked = Path::new(&section.path);
        match &section.operation {
            patch::Operation::Add(text) => {
                let (file, name) = (roots.writable(asked, Act::Write)?, roots.writable_entry(asked, None)?);
                // To delete a file and add it again is to overwrite it.
                if name.path() == file.path() && self.roles.get(file.path()) == Some(&Role::Removed) {
                    self.removals.retain(|entry| entry.path() != file.path());
                    self.roles.remove(file.path());
                }
                self.require_unnamed(name.path())?;
                self.save(file, Content::Whole(text))
            }
            patch::Operation::Delete => self.remove(roots.writable_entry(asked, None)?),
            patch::Operation::Update { chunks, destination } => {
                let file = roots.writable(asked, Act::Edit)?;
                match self.roles.get(file.path()) {
                    _ if chunks.is_empty() => {}
                    Some(&Role::Saved(index)) if let Content::Chunks(earlier) = &mut self.saves[index].1 => {
                        earlier.push(chunks)
                    }
                    _ => self.save(file, Content::Chunks(vec![chunks]))?,
                }
                destination.iter().try_for_each(|destination| self.rename(roots, asked, destination.as_ref()))
            }
        }
    }

    fn save(&mut self, file: Writable, content: Content<'a>) -> Result<(), Refusal> {
        self.require_unnamed(file.path())?;
        self.roles.insert(file.path().into(), Role::Saved(self.saves.len()));
        self.saves.push((self.dirs.share(file), content));
        Ok(())
    }

    fn remove(&mut self, entry: Location) -> Result<(), Refusal> {
        self.require_unnamed(entry.path())?;
        self.roles.insert(entry.path().into(), Role::Removed);
        self.removals.push(self.dirs.share_location(entry));
        Ok(())
    }

    fn rename(&mut self, roots: &Roots, source: &Path, destination: &'a Path) -> Result<(), Refusal> {
        let (from, to) =
            (roots.writable_entry(source, None)?, roots.writable_entry(destination, Some(false))?);
        if from.path() == to.path() {
            return Ok(());
        }
        match self.roles.get(from.path()) {
            Some(&Role::Saved(index)) if matches!(self.saves[index].1, Content::Chunks(_)) => {}
            _ => self.require_unnamed(from.path())?,
        }
        match (self.roles.get(to.path()), to.status()) {
            (Some(Role::Removed | Role::MovedFrom), _) | (None, None) => {}
            // Where case is ignored, the destination may be the source itself.
            (_, Some(status))
                if status.kind == Kind::Directory
                    || from.status().is_some_and(|own| own.identity == status.identity) =>
            {
                return Err(Problem::Exists { path: to.path() }.into());
            }
            _ => self.remove(roots.writable_entry(destination, None)?)?,
        }
        self.roles.extend([(from.path().into(), Role::MovedFrom), (to.path().into(), Role::MovedTo)]);
        self.moves.push((self.dirs.share_location(from), self.dirs.share_location(to)));
        Ok(())
    }

    fn require_unnamed(&self, path: &Path) -> Result<(), Refusal> {
        if self.roles.contains_key(path) { Err(Problem::NamedTwice { path }.into()) } else { Ok(()) }
    }
}
