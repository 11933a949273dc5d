//! One file's share of a revert: its texts, and the steps that take only that file back.
//!
//! Both start from the past that the whole revert leads to, so they agree with the net diff.

use std::path::{Path, PathBuf};

use super::Revert;
use crate::base::refusal::{Problem, Refusal};
use crate::change::net::Names;
use crate::change::simulation::Node;
use crate::change::step::EntryKind;
use crate::format::Formats;
use crate::store::history::{Done, Row, StepKind};

impl Revert<'_> {
    /// A file's text before the changes and now. `names` is what the caller's path may stand for, and is not empty.
    pub(crate) fn into_texts(
        mut self,
        names: &[PathBuf],
        first_id: u64,
        formats: Formats<'_>,
    ) -> Result<(String, String), Refusal> {
        self.merge_the_rest()?;
        let roots = self.rules.access.roots;
        if let Some(path) = self.conflict_among(names) {
            return Err(Problem::TextGone { path, id: first_id }.into());
        }
        match self.find(names)? {
            Some(found) => self.rehearsal.past.texts(roots, formats, &found),
            None => Err(Problem::NotInChange { path: &names[0], id: first_id }.into()),
        }
    }

    /// A revert that gives one file its old name, content and mode, and leaves all others as they are.
    ///
    /// `rows` are the changes that were added. Those that touched nothing but this file count as taken back.
    pub(crate) fn narrowed(mut self, names: &[PathBuf], rows: &[Row]) -> Result<Self, Refusal> {
        self.merge_the_rest()?;
        let mut one = Self::new(self.rules, self.tolerance);
        if let Some(path) = self.conflict_among(names) {
            one.note_conflict(path);
            return Ok(one);
        }
        let Some((old, new)) = self.find(names)? else { return Ok(one) };
        let is_own = |path: &PathBuf| old.iter().chain(&new).any(|name| name == path);
        let own_rows = rows.iter().filter(|row| self.ids.contains(&row.id) && row.paths.iter().all(is_own));
        one.ids = own_rows.map(|row| row.id).collect();

        let past = &self.rehearsal.past.files;
        match (&old, &new) {
            (Some(old), Some(new)) if old != new => {
                let what = StepKind::Moved(old.clone(), None);
                let done = Done { path: new.clone(), new_dirs: past.missing_parents(new)?, what };
                one.revert_entry(0, &done)?;
                if one.conflicts.is_empty() {
                    one.restore(old, past.node(old)?, 0)?;
                }
            }
            (Some(old), _) => one.restore(old, past.node(old)?, 0)?,
            (None, Some(new)) => one.restore(new, Node::Nothing, past.missing_parents(new)?)?,
            (None, None) => {}
        }
        Ok(one)
    }

    fn conflict_among<'n>(&self, names: &'n [PathBuf]) -> Option<&'n PathBuf> {
        names.iter().find(|name| self.conflicts.iter().any(|conflict| name.starts_with(conflict)))
    }

    fn find(&self, names: &[PathBuf]) -> Result<Option<Names>, Refusal> {
        let found = names.iter().map(|name| self.rehearsal.past.names_of(self.rules.access.roots, name));
        found.filter_map(Result::transpose).next().transpose()
    }

    /// Makes a name hold a file, a link or nothing. `pruned` counts the directories that go with it.
    fn restore(&mut self, path: &Path, wanted: Node, pruned: usize) -> Result<(), Refusal> {
        let now = self.rehearsal.node(path)?;
        match (&now, &wanted) {
            // A file that is too large to read can only have been moved.
            (Node::Other, Node::Other) => return Ok(()),
            (Node::Link(now), Node::Link(wanted)) if now == wanted => return Ok(()),
            (Node::Directory { .. } | Node::Other, _) | (_, Node::Directory { .. } | Node::Other) => {
                self.note_conflict(path);
                return Ok(());
            }
            _ => {}
        }
        let link =
            |target: &PathBuf, is_made| EntryKind::Link { target: target.clone(), metadata: None, is_made };
        let file = |node: &Node| if let Node::File(version) = node { Some(version.clone()) } else { None };
        if let Node::Link(target) = &now {
            self.rehearsal.push_entry(path, link(target, false), pruned)?;
        }
        self.rehearsal.push_file(path, file(&now), file(&wanted), pruned);
        self.rehearsal.close_batch()?;
        if let Node::Link(target) = &wanted {
            self.rehearsal.push_entry(path, link(target, true), 0)?;
        }
        Ok(())
    }
}
