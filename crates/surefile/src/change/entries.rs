//! Planning changes to names rather than to text: moving, deleting, and making directories.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;

use surefile_text::find_secrets;

use super::simulation::{Node, Simulation};
use super::step::{EntryChange, EntryKind, FileChange, Parents, Step};
use super::tree::{Tree, walk};
use super::version::{Version, decode};
use super::{ChangeSet, Guard};
use crate::access::Access;
use crate::access::path::{Location, Names, Writable};
use crate::base::dialect::ToolNames;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_KEPT;
use crate::base::permission::{Act, ApprovalNeeded};
use crate::base::refusal::{Code, Problem, Refusal, ToolProblem};
use crate::disk::{Dir, Kind};
use crate::store::ledger::Ledger;

/// Who makes a change.
#[derive(Clone, Copy)]
pub(crate) enum Actor<'a> {
    Agent {
        ledger: &'a Ledger,
        tool_names: ToolNames,
    },
    /// A person who takes changes back. `deny` rules apply to them, but `mode` and `ask` rules do not.
    Person,
}

/// Checks the names that a change touches against the user's rules.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub(crate) access: Access<'a>,
    pub(crate) actor: Actor<'a>,
}

/// Plans to move a file, link or directory to a free name. `earlier` is an edit of it in the same change.
pub(crate) fn relocate(
    rules: Rules<'_>,
    from: &Location,
    to: &Location,
    earlier: Option<&FileChange>,
) -> Result<ChangeSet, Refusal> {
    let kind = from.status().ok_or_else(|| rules.access.roots.not_found(from))?.kind;
    let need = rules.authorize(Act::Write, &from.names())?.max(rules.authorize(Act::Write, &to.names())?);
    let need = need.max(rules.authorize_contents(from, to)?);
    let content = match earlier {
        Some(edited) => edited.new_bytes(LARGEST_KEPT),
        None if kind == Kind::File => read_small(from.dir(), from.name()),
        None => None,
    };
    if let Some(content) = &content {
        rules.require_no_secret_is_shared(content, &from.names(), &to.names())?;
    }
    let kind = EntryKind::Move {
        from: from.path().into(),
        fingerprint: content.map(|content| Fingerprint::of(&content)),
        is_dir: kind == Kind::Directory,
    };
    let parents = Parents { made: to.missing_dirs().len(), pruned: 0 };
    Ok(ChangeSet::from_steps(vec![Step::Entry(EntryChange { path: to.path().into(), kind, parents })], need))
}

/// Deletes a link, an empty directory or a file.
///
/// The agent must have read the file. If it is binary, or unread with `may_be_unread`, the change is refused once
/// instead.
pub(crate) fn remove(guard: &Guard<'_>, entry: &Location, may_be_unread: bool) -> Result<ChangeSet, Refusal> {
    let rules = guard.rules();
    let roots = rules.access.roots;
    let status = entry.status().ok_or_else(|| roots.not_found(entry))?;
    let need = rules.authorize(Act::Write, &entry.names())?;
    let (path, dir, name) = (entry.path(), entry.dir(), entry.name());
    let failed = |error| entry.cannot_read(error);
    let mode = Some(status.access.mode());
    let step = match status.kind {
        Kind::Symlink => {
            let target = dir.link_target(name).map_err(|error| match error.kind() {
                // It is no longer a link.
                ErrorKind::InvalidInput | ErrorKind::NotFound => Problem::ChangedWhileSaving { path }.into(),
                _ => failed(error),
            })?;
            let metadata = dir.metadata(name).map_err(failed)?;
            Step::entry(path, EntryKind::Link { target, metadata, is_made: false })
        }
        Kind::Directory => {
            if !dir.open_dir(name).and_then(|dir| dir.entries()).map_err(failed)?.is_empty() {
                return Err(Problem::NotEmpty { path }.into());
            }
            let metadata = dir.metadata(name).map_err(failed)?;
            Step::entry(path, EntryKind::Directory { mode, metadata, is_made: false })
        }
        _ => {
            let file = roots.writable(path, Act::Write)?;
            let removable = if file.path() == path { guard.removable(file) } else { Ok(None) };
            let old = match removable.as_ref().map_err(Refusal::code) {
                Err(Code::Binary | Code::Corrupt | Code::Encrypted | Code::TooLarge) => {
                    return Tree::to_delete(rules.access, entry)?.delete(rules);
                }
                Err(Code::NotRead) if may_be_unread => {
                    return Tree::to_delete(rules.access, entry)?.delete(rules);
                }
                _ => removable?,
            };
            let (bytes, status) = old.ok_or(Problem::ChangedWhileSaving { path })?;
            let before = Version::new(bytes, Some(status.access.mode()), dir.metadata(name).map_err(failed)?);
            let hider = rules.access.hider(entry.names().all);
            Step::Files(vec![FileChange::between(path, Some(before), None, hider.as_ref())])
        }
    };
    Ok(ChangeSet::from_steps(vec![step], need))
}

/// Makes a directory, and those that are missing above it.
pub(crate) fn make_directory(rules: Rules<'_>, entry: &Location) -> Result<ChangeSet, Refusal> {
    let need = rules.authorize(Act::Write, &entry.names())?;
    let dirs = entry.path().ancestors().take(entry.missing_dirs().len() + 1);
    let made = |dir| Step::entry(dir, EntryKind::Directory { mode: None, metadata: None, is_made: true });
    let mut steps = Vec::from_iter(dirs.map(made));
    steps.reverse();
    Ok(ChangeSet::from_steps(steps, need))
}

/// Sets or clears the executable bits of a file of any kind. Its content stays, so it need not have been read.
pub(crate) fn set_executable(
    rules: Rules<'_>,
    file: &Writable,
    is_executable: bool,
) -> Result<ChangeSet, Refusal> {
    let (location, path) = (file.location(), file.path());
    let version = match Simulation::new(rules.access.roots).node(path)? {
        Node::File(version) => version,
        Node::Nothing => return Err(rules.access.roots.not_found(location)),
        _ => return Err(Problem::FileTooLarge { path }.into()),
    };
    let mut files = vec![
        FileChange::between(path, Some(version.clone()), Some(version), None).with_executable(is_executable),
    ];
    files.retain(FileChange::changes_anything);
    Ok(ChangeSet::from_steps(vec![Step::Files(files)], location.need().cloned()))
}

impl Rules<'_> {
    /// Refuses what the rules forbid, and says if a person must approve the rest.
    pub(super) fn authorize(&self, act: Act, names: &Names<'_>) -> Result<Option<ApprovalNeeded>, Refusal> {
        match (self.access.roots.check_rules(act, names), self.actor) {
            (Ok(_), Actor::Person) => Ok(None),
            (Err(refusal), Actor::Person) if refusal.code() == Code::ReadOnly => Ok(None),
            (verdict, _) => verdict,
        }
    }

    pub(super) fn authorize_path(
        &self,
        act: Act,
        path: &Path,
        is_dir: bool,
    ) -> Result<Option<ApprovalNeeded>, Refusal> {
        self.authorize(act, &Names { all: &[path.into()], is_dir })
    }

    /// Checks everything in a directory that is moved, under its old name and its new.
    pub(super) fn authorize_contents(
        &self,
        from: &Location,
        to: &Location,
    ) -> Result<Option<ApprovalNeeded>, Refusal> {
        let mut need = None;
        walk(self.access, from, |dir, name, within, is_dir| {
            let [old, new] =
                [from, to].map(|top| Vec::from_iter(top.names().all.iter().map(|name| name.join(within))));
            let [old, new] = [&old, &new].map(|all| Names { all, is_dir });
            for names in [&old, &new] {
                // The refusal must not name what is hidden.
                let denied = |_| Problem::DeniedWithin { path: from.path() };
                need = need.take().max(self.authorize(Act::Write, names).map_err(denied)?);
            }
            if !is_dir
                && self.access.roots.is_shared(&new)
                && let Some(content) = read_small(dir, name)
            {
                self.require_no_secret_is_shared(&content, &old, &new)?;
            }
            Ok(())
        })?;
        Ok(need)
    }

    /// Like [`Rules::require_no_secret_is_shared`], for two resolved paths.
    pub(super) fn require_no_secret_moves(
        &self,
        content: &[u8],
        from: &Path,
        to: &Path,
    ) -> Result<(), Refusal> {
        let [old, new] = [from, to].map(|path| [path.to_owned()]);
        self.require_no_secret_is_shared(
            content,
            &Names { all: &old, is_dir: false },
            &Names { all: &new, is_dir: false },
        )
    }

    /// Refuses to bring a secret from a private file to a name that a team shares.
    pub(super) fn require_no_secret_is_shared(
        &self,
        content: &[u8],
        old: &Names<'_>,
        new: &Names<'_>,
    ) -> Result<(), Refusal> {
        let roots = self.access.roots;
        if !roots.is_shared(new) || roots.is_shared(old) {
            return Ok(());
        }
        // Whether this is refused reveals something about the content, which an `ask` rule may protect.
        if let Actor::Agent { ledger, tool_names } = self.actor
            && roots.check_rules(Act::Read, old)?.is_some()
            && ledger.entry(&old.all[0])?.is_none()
        {
            return Err(tool_names.refuse(&old.all[0], ToolProblem::NotRead));
        }
        match decode(content).and_then(|text| find_secrets(&text, false).into_iter().next()) {
            Some(secret) => Err(Problem::Secret { path: &new.all[0], kind: secret.kind }.into()),
            None => Ok(()),
        }
    }
}

/// `None` for a large file, and for one that cannot be read: that can still be moved.
fn read_small(dir: &Dir, name: &OsStr) -> Option<Vec<u8>> {
    dir.read(name, LARGEST_KEPT).unwrap_or_else(|error| {
        tracing::debug!(path = ?dir.path().join(name), %error, "moving a file without reading it");
        None
    })
}
