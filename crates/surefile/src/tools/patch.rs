//! Carrying out the sections of a patch as one change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use surefile_text::Target;
use surefile_text::patch::{Chunk, Operation, Section};

use super::edit::{Inodes, require_none_above_another};
use crate::access::path::{Location, OpenDirs, Writable};
use crate::api::call::Call;
use crate::base::changed_file::Action;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_FILE;
use crate::base::permission::Act;
use crate::base::permission::{ApprovalNeeded, ApprovalReason};
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::base::request::{MOST_EDITS, TextEdit};
use crate::change::plan::{Plan, UNCHANGED};
use crate::change::{ChangeSet, entries};
use crate::config::settings::ReadGuard;
use crate::disk::Kind;
use crate::reply::Change;
use crate::store::ledger::{Ledger, Purpose};

/// A patch sorted by what is done, in the order in which that happens. Every name in it is permitted.
#[derive(Default)]
struct Agenda<'a> {
    saves: Vec<(Writable, Content<'a>)>,
    removals: Vec<Location>,
    moves: Vec<(Location, Location)>,
    roles: HashMap<PathBuf, Role>,
    dirs: OpenDirs,
}

enum Content<'a> {
    Whole(&'a str),
    /// Of each section that names the file.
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

impl Call<'_> {
    pub(crate) fn patch(&self, sections: &[Section]) -> Result<Change, Refusal> {
        let mut agenda = Agenda::default();
        let edits = |section: &Section| match &section.operation {
            Operation::Update { chunks, .. } => chunks.len().max(1),
            _ => 1,
        };
        let count = sections.iter().map(edits).sum();
        if count > MOST_EDITS {
            return Err(Problem::TooManyEdits { count }.into());
        }
        let unchanged = |refusal: Refusal| refusal.headed(UNCHANGED);
        sections.iter().try_for_each(|section| agenda.add(self, section)).map_err(unchanged)?;
        require_none_above_another(&agenda.roles).map_err(unchanged)?;
        for (file, content) in &agenda.saves {
            // Whether a chunk matches, or changes anything, tells what the file holds.
            let is_unguarded = matches!(content, Content::Chunks(_)) || self.tool_names.reader.is_none();
            if file.location().asks_to_read && is_unguarded && !is_known_or_missing(file, self.ledger)? {
                self.access
                    .approval
                    .approve_read(file.path(), self.roots.clear(Act::Read, &file.location().names())?)?;
            }
        }
        let locks = self.committer().lock(&Vec::from_iter(agenda.roles.keys().map(PathBuf::as_path)))?;

        let (mut plans, mut inodes) = (Vec::new(), Inodes::default());
        for (file, content) in agenda.saves {
            self.cancel.check()?;
            plans.push(self.plan_content(file, &content, &mut inodes)?);
        }
        let changes = self.plan_steps(plans, &agenda.removals, &agenda.moves).map_err(unchanged)?;
        if changes.is_empty() {
            return Err(self
                .tool_names
                .refuse(sections[0].path.as_ref(), ToolProblem::NoChange { but_for_endings: false }));
        }
        Ok(self.report_edits(self.committer().commit("patch", changes, locks)?))
    }

    fn plan_content(
        &self,
        file: Writable,
        content: &Content<'_>,
        inodes: &mut Inodes,
    ) -> Result<Plan, Refusal> {
        let unchanged = |refusal: Refusal| refusal.headed(UNCHANGED);
        let purpose = if matches!(content, Content::Whole(_)) { Purpose::Write } else { Purpose::Patch };
        let base = self.unchanged(file, purpose).and_then(|base| inodes.admit(base)).map_err(unchanged)?;
        let sections = match content {
            Content::Whole(text) => {
                return base.write(text, Target::default(), self.settings).map_err(unchanged);
            }
            Content::Chunks(_) if base.original().is_none() => {
                return Err(unchanged(self.roots.not_found(base.file())));
            }
            Content::Chunks(sections) => sections,
        };
        let edits = Vec::from_iter(sections.iter().map(|chunks| as_edit(chunks)));
        self.attempt(base, edits.iter(), |base| {
            let mut draft = base.draft(&Vec::from_iter(&edits), UNCHANGED, self.settings)?;
            edits.iter().zip(sections).try_for_each(|(edit, chunks)| draft.patch(edit, chunks))?;
            Ok(draft.finish()?)
        })
    }

    /// Adds the deletions and moves to the files that are saved.
    fn plan_steps(
        &self,
        plans: Vec<Plan>,
        removals: &[Location],
        moves: &[(Location, Location)],
    ) -> Result<ChangeSet, Refusal> {
        let mut changes = ChangeSet::from_plans(plans);
        for entry in removals {
            changes
                .merge(entries::remove(self.rules(), entry, |file| self.unchanged(file, Purpose::Delete))?);
        }
        // A caller with no tool to read may lose content that nobody has seen, unless history keeps it.
        let is_unread = self.tool_names.reader.is_none() && self.settings.read_guard == ReadGuard::Seen;
        let lost = changes.files().find(|file| matches!(file.action(), Action::Delete | Action::Overwrite));
        if let Some(path) = lost.map(|file| file.path().to_owned())
            && is_unread
            && !self.settings.history
        {
            changes.require_approval(ApprovalNeeded { why: ApprovalReason::Unkept, path });
        }
        let edited: HashMap<_, _> = changes.files().map(|file| (file.path(), file)).collect();
        let relocate = |(from, to): &(Location, Location)| {
            entries::relocate(self.rules(), from, to, edited.get(from.path()).copied())
        };
        for moved in moves.iter().map(relocate).collect::<Result<Vec<_>, _>>()? {
            changes.merge(moved);
        }
        Ok(changes)
    }
}

impl<'a> Agenda<'a> {
    fn add(&mut self, call: &Call<'_>, section: &'a Section) -> Result<(), Refusal> {
        let asked = Path::new(&section.path);
        match &section.operation {
            Operation::Add(text) => {
                let (file, name) =
                    (call.roots.writable(asked, Act::Write)?, call.roots.writable_entry(asked, None)?);
                // To delete a file and add it again is to overwrite it.
                if name.path() == file.path() && self.roles.get(file.path()) == Some(&Role::Removed) {
                    self.removals.retain(|entry| entry.path() != file.path());
                    self.roles.remove(file.path());
                }
                self.require_unnamed(name.path())?;
                self.save(file, Content::Whole(text))
            }
            Operation::Delete => self.remove(call.roots.writable_entry(asked, None)?),
            Operation::Update { chunks, destination } => {
                let file = call.roots.writable(asked, Act::Edit)?;
                match self.roles.get(file.path()) {
                    _ if chunks.is_empty() => {}
                    Some(&Role::Saved(index)) if let Content::Chunks(earlier) = &mut self.saves[index].1 => {
                        earlier.push(chunks)
                    }
                    _ => self.save(file, Content::Chunks(vec![chunks]))?,
                }
                destination.iter().try_for_each(|destination| self.rename(call, asked, destination.as_ref()))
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

    fn rename(&mut self, call: &Call<'_>, source: &Path, destination: &'a Path) -> Result<(), Refusal> {
        let (from, to) =
            (call.roots.writable_entry(source, None)?, call.roots.writable_entry(destination, Some(false))?);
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
            _ => self.remove(call.roots.writable_entry(destination, None)?)?,
        }
        self.roles.extend([(from.path().into(), Role::MovedFrom), (to.path().into(), Role::MovedTo)]);
        self.moves.push((self.dirs.share_location(from), self.dirs.share_location(to)));
        Ok(())
    }

    fn require_unnamed(&self, path: &Path) -> Result<(), Refusal> {
        if self.roles.contains_key(path) { Err(Problem::NamedTwice { path }.into()) } else { Ok(()) }
    }
}

/// Whether the ledger has the file as it is now, so that a person has already let the agent read it.
fn is_known_or_missing(file: &Writable, ledger: &Ledger) -> Result<bool, Refusal> {
    let Some((handle, status)) = file.open()? else { return Ok(true) };
    let Some(entry) = ledger.entry(file.path())? else { return Ok(false) };
    let bytes =
        handle.read_all(status.len, LARGEST_FILE).map_err(|error| file.location().cannot_read(error))?;
    Ok(bytes.is_some_and(|bytes| Fingerprint::of(&bytes) == entry.fingerprint))
}

/// What stands for a section when a repeat of it is looked for.
fn as_edit(chunks: &[Chunk]) -> TextEdit {
    let old = chunks.iter().map(|chunk| format!("\0{}\0{}", chunk.anchors.join("\n"), chunk.old));
    TextEdit::new(
        String::from_iter(old),
        String::from_iter(chunks.iter().map(|chunk| format!("\0{}", chunk.new))),
    )
}
