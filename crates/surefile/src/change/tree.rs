//! Copying or deleting a file of any kind, or a directory with all that it holds.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use surefile_text::Hider;

use super::ChangeSet;
use super::entries::Rules;
use super::simulation::{Node, Simulation};
use super::step::{EntryKind, FileChange, Step};
use super::version::{Version, decode};
use crate::access::Access;
use crate::access::path::{Location, Names};
use crate::base::limits::{LARGEST_FILE, MOST_TREE_ENTRIES};
use crate::base::permission::{Act, ApprovalNeeded, ApprovalReason};
use crate::base::refusal::{Doubt, Problem, Refusal, TreeProblem};
use crate::disk::{Dir, Kind, Status};

/// A file, or a directory and everything below it, as it was listed a moment ago.
pub(crate) struct Tree {
    /// The resolved path of the top, then its paths through any links.
    names: Vec<PathBuf>,
    /// The top comes first, and each directory before what it holds.
    members: Vec<Member>,
}

struct Member {
    /// The path from the top, which is empty for the top itself.
    within: PathBuf,
    status: Status,
}

impl Tree {
    /// Lists what is to be copied, and asks a person if a rule guards reading any of it.
    pub(crate) fn to_copy(rules: Rules<'_>, top: &Location) -> Result<Self, Refusal> {
        let tree = Self::list(rules.access, top)?;
        let ((_, bytes), limit) = (tree.size(), LARGEST_FILE);
        if bytes > limit {
            return Err(TreeProblem::TooLargeToCopy { path: &tree.names[0], bytes, limit }.into());
        }
        let need = tree.authorize(rules, Act::Read, &tree.names)?;
        rules.access.approval.approve_read(top.path(), need)?;
        Ok(tree)
    }

    /// Lists what is to be deleted. History must be able to hold all of it.
    pub(crate) fn to_delete(access: Access<'_>, top: &Location) -> Result<Self, Refusal> {
        let tree = Self::list(access, top)?;
        let history_bytes =
            if access.settings.history { access.settings.history_bytes as u64 } else { u64::MAX };
        let ((_, bytes), limit) = (tree.size(), history_bytes.min(LARGEST_FILE));
        if bytes > limit {
            return Err(TreeProblem::TooLargeToDelete { path: &tree.names[0], bytes, limit }.into());
        }
        Ok(tree)
    }

    /// The path that each member would have if the top were at `top`.
    pub(crate) fn paths_at(&self, top: &Path) -> Vec<PathBuf> {
        self.members.iter().map(|member| member.path_at(top)).collect()
    }

    /// Whether it is a directory with something in it.
    pub(crate) fn has_contents(&self) -> bool {
        self.members.len() > 1
    }

    /// How many files it has, and how many bytes those hold.
    pub(crate) fn size(&self) -> (usize, u64) {
        let files = || self.members.iter().filter(|member| member.status.kind == Kind::File);
        (files().count(), files().map(|file| file.status.len).sum())
    }

    /// Copies it to a free name. Links stay links.
    pub(crate) fn copy(&self, rules: Rules<'_>, to: &Location) -> Result<ChangeSet, Refusal> {
        let need = self.authorize(rules, Act::Write, to.names().all)?;
        let (mut entries, mut files) = (Vec::new(), Vec::new());
        for member in rules.access.progress.track("Reading", self.members.iter()) {
            let [old, new] = [&self.names[..], to.names().all].map(|tops| member.paths_at(tops));
            let made = if member.is_top() { to.missing_dirs().len() } else { 0 };
            // The owner may always change a copy, or it could be neither edited nor undone. It gets no set-id bits.
            let mode = member.status.access.mode() & 0o777;
            match self.read(rules.access, member)? {
                Node::File(version) => {
                    let [old_names, new_names] = [&old, &new].map(|all| Names { all, is_dir: false });
                    rules.require_no_secret_is_shared(&version.bytes, &old_names, &new_names)?;
                    let (old_hider, new_hider) = (rules.access.hider(&old), rules.access.hider(&new));
                    if uncovers_secret(&version.bytes, old_hider.as_ref(), new_hider.as_ref()) {
                        return Err(TreeProblem::UncoversSecret { source: &old[0], copy: &new[0] }.into());
                    }
                    let hider = old_hider.or(new_hider);
                    #[cfg(feature = "documents")]
                    let version = with_fitting_type(version, &old[0], &new[0]);
                    let copy = Version { mode: Some(mode | 0o600), metadata: None, ..version };
                    files.push(
                        FileChange::between(&new[0], None, Some(copy), hider.as_ref()).copied(&old[0], made),
                    );
                }
                Node::Link(target) => {
                    entries.push(Step::entry(
                        &new[0],
                        EntryKind::Link { target, metadata: None, is_made: true },
                    ));
                }
                _ => {
                    let kind =
                        EntryKind::Directory { mode: Some(mode | 0o700), metadata: None, is_made: true };
                    entries.push(Step::entry_in_new_dirs(&new[0], kind, made));
                }
            }
        }
        entries.push(Step::Files(files));
        Ok(ChangeSet::from_steps(entries, need))
    }

    /// Deletes it. Since the agent has not seen what would be lost, the change is refused once.
    pub(crate) fn delete(&self, rules: Rules<'_>) -> Result<ChangeSet, Refusal> {
        let top = &self.names[0];
        let need = self.authorize(rules, Act::Write, &self.names)?;
        let (mut entries, mut files) = (Vec::new(), Vec::new());
        for member in rules.access.progress.track("Reading", self.members.iter()) {
            let names = member.paths_at(&self.names);
            let path = &names[0];
            match self.read(rules.access, member)? {
                Node::File(_) if member.status.access.is_read_only() => {
                    return Err(Problem::ReadOnlyFile { path }.into());
                }
                Node::File(version) => {
                    files.push(FileChange::between(
                        path,
                        Some(version),
                        None,
                        rules.access.hider(&names).as_ref(),
                    ));
                }
                Node::Link(target) => {
                    let entry = rules
                        .access
                        .roots
                        .find_entry_again(path)?
                        .ok_or(Problem::ChangedWhileSaving { path })?;
                    let metadata =
                        entry.dir().metadata(entry.name()).map_err(|error| entry.cannot_read(error))?;
                    entries.push(Step::entry(path, EntryKind::Link { target, metadata, is_made: false }));
                }
                Node::Directory { mode, metadata } => {
                    entries.push(Step::entry(path, EntryKind::Directory { mode, metadata, is_made: false }));
                }
                Node::Nothing | Node::Other => {}
            }
        }
        let has_files = !files.is_empty();
        entries.push(Step::Files(files));
        entries.reverse();
        let mut changes = ChangeSet::from_steps(entries, need);
        let is_kept = rules.access.settings.history;
        if has_files && !is_kept {
            changes.require_approval(ApprovalNeeded { why: ApprovalReason::Unkept, path: top.clone() });
        }
        let listed = self.members.iter().skip(1).map(|member| (member.within.as_path(), member.is_dir()));
        let doubt = Doubt::unseen_deletion(top, self.members[0].is_dir(), self.size(), listed, is_kept);
        Ok(changes.doubting(doubt))
    }

    fn list(access: Access<'_>, top: &Location) -> Result<Self, Refusal> {
        let status = top.found().map_err(|_| access.roots.not_found(top))?;
        let mut tree = Self {
            names: top.names().all.to_vec(),
            members: vec![Member { within: PathBuf::new(), status }],
        };
        walk(access, top, |dir, name, within, is_dir| {
            // No later refusal may name or count what a rule hides.
            if access.roots.hides(&top.path().join(within), is_dir) {
                return Err(Problem::DeniedWithin { path: top.path() }.into());
            }
            if tree.members.len() > MOST_TREE_ENTRIES {
                return Err(TreeProblem::TooManyEntries { path: top.path() }.into());
            }
            let status = dir.status(name).map_err(|error| top.cannot_read(error))?;
            tree.members.extend(status.map(|status| Member { within: within.into(), status }));
            Ok(())
        })?;
        tree.members.sort_by(|a, b| a.within.cmp(&b.within));
        for member in &tree.members {
            if let Kind::Special(what) = member.status.kind {
                return Err(Problem::NotRegular { path: &member.path_at(top.path()), what }.into());
            }
        }
        Ok(tree)
    }

    /// Checks every member against the rules, as it would be named under `tops`.
    fn authorize(
        &self,
        rules: Rules<'_>,
        act: Act,
        tops: &[PathBuf],
    ) -> Result<Option<ApprovalNeeded>, Refusal> {
        let mut need = None;
        for member in &self.members {
            match rules.authorize(act, &Names { all: &member.paths_at(tops), is_dir: member.is_dir() }) {
                Ok(own) => need = need.max(own),
                Err(refusal) if member.is_top() => return Err(refusal),
                Err(_) => return Err(Problem::DeniedWithin { path: &self.names[0] }.into()),
            }
        }
        Ok(need)
    }

    /// What a member holds now, which must be of the kind that was listed.
    fn read(&self, access: Access<'_>, member: &Member) -> Result<Node, Refusal> {
        access.cancel.check()?;
        let path = &member.path_at(&self.names[0]);
        match (member.status.kind, Simulation::new(access.roots).node(path)?) {
            (Kind::File, node @ Node::File(_))
            | (Kind::Directory, node @ Node::Directory { .. })
            | (Kind::Symlink, node @ Node::Link(_)) => Ok(node),
            _ => Err(Problem::ChangedWhileSaving { path }.into()),
        }
    }
}

impl Member {
    fn is_top(&self) -> bool {
        self.within.as_os_str().is_empty()
    }

    fn is_dir(&self) -> bool {
        self.status.kind == Kind::Directory
    }

    fn path_at(&self, top: &Path) -> PathBuf {
        if self.is_top() { top.into() } else { top.join(&self.within) }
    }

    fn paths_at(&self, tops: &[PathBuf]) -> Vec<PathBuf> {
        tops.iter().map(|top| self.path_at(top)).collect()
    }
}

/// A copy of `Letter.dotx` as `Offer.docx` must say that it is a document, or Word will not open it.
#[cfg(feature = "documents")]
fn with_fitting_type(version: Version, from: &Path, to: &Path) -> Version {
    let [from, to] = [from, to].map(crate::format::extension_of);
    match surefile_documents::retyped(&version.bytes, from, to) {
        Some(bytes) => version.with_bytes(bytes),
        None => version,
    }
}

/// Whether a read of the copy would show a value that a read of the original hides. What is hidden depends on the name.
fn uncovers_secret(content: &[u8], original: Option<&Hider>, copy: Option<&Hider>) -> bool {
    let Some(original) = original else { return false };
    if copy.is_some_and(|copy| copy.is_credentials() || !original.is_credentials()) {
        return false;
    }
    let Some(text) = decode(content) else { return false };
    match copy {
        Some(copy) => original.hide(&text) != copy.hide(&text),
        None => original.hide(&text) != text,
    }
}

/// Visits everything below `top`, if that is a directory, and follows no link. `visit` gets each name's directory, the
/// name, its path from the top, and whether it is a directory.
pub(super) fn walk(
    access: Access<'_>,
    top: &Location,
    mut visit: impl FnMut(&Dir, &OsStr, &Path, bool) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    if !top.found().is_ok_and(|status| status.kind == Kind::Directory) {
        return Ok(());
    }
    let failed = |error| top.cannot_read(error);
    let first = if top.is_directory() {
        top.dir().clone()
    } else {
        top.dir().open_dir(top.name()).map_err(failed)?
    };
    // The queue holds each directory's parent rather than its own handle, so that few handles are open at once.
    let mut ahead = vec![(first, PathBuf::new())];
    while let Some((parent, within)) = ahead.pop() {
        access.cancel.check()?;
        let dir = match within.file_name() {
            Some(name) => parent.open_dir(name).map_err(failed)?,
            None => parent,
        };
        for (name, is_dir) in dir.entries().map_err(failed)? {
            let within = within.join(&name);
            visit(&dir, &name, &within, is_dir)?;
            if is_dir {
                ahead.push((dir.clone(), within));
            }
        }
    }
    Ok(())
}
