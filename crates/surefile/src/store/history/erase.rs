//! Finding the changes and names that `history --clear` must erase.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::store::{Footprint, Store};
use crate::base::names::moved_path;
use crate::base::refusal::Refusal;

/// The changes that hold some files' content, and every name that the content has had.
pub(crate) struct Reach {
    pub(crate) changes: BTreeSet<i64>,
    names: PathSet,
}

impl Store {
    /// Finds what must be erased for these files and folders to leave no trace.
    pub(crate) fn reach(&self, targets: &[PathBuf]) -> Result<Reach, Refusal> {
        let changes = self.footprints()?;
        let targets = PathSet(targets.iter().cloned().collect());
        let mut reach = Reach { changes: BTreeSet::new(), names: targets.clone() };
        // Go back in time for the names that the content had before, then forward for those that it got afterwards.
        let mut names = targets.clone();
        for change in changes.iter().rev() {
            let moves = change.moves.iter().rev().map(|(from, to)| (to, from));
            reach.visit(change, moves, &mut names, &targets);
        }
        let mut names = targets.clone();
        for change in &changes {
            let moves = change.moves.iter().map(|(from, to)| (from, to));
            reach.visit(change, moves, &mut names, &targets);
        }
        Ok(reach)
    }
}

impl Reach {
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.names.covers(path)
    }

    /// Processes one change. If it moved the content, `names` is updated to the names on the other side of the change.
    fn visit<'a>(
        &mut self,
        change: &Footprint,
        moves: impl Iterator<Item = (&'a PathBuf, &'a PathBuf)>,
        names: &mut PathSet,
        targets: &PathSet,
    ) {
        let touches = |names: &PathSet| change.paths.iter().any(|path| names.covers(path));
        let mut is_reached = touches(names);
        for (from, to) in moves {
            let arrived = names.after_move(from, to);
            if arrived.is_empty() {
                continue;
            }
            // Forget the name that was vacated, since another file may use it. The names that the user gave always
            // count.
            for left in names.within(from) {
                if !targets.0.contains(&left) {
                    names.0.remove(&left);
                }
            }
            self.names.0.extend(arrived.iter().cloned());
            names.0.extend(arrived);
            is_reached = is_reached || touches(names);
        }
        if is_reached {
            self.changes.insert(change.id);
        }
    }
}

/// Files, and folders that stand for everything in them.
#[derive(Clone)]
struct PathSet(BTreeSet<PathBuf>);

impl PathSet {
    fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.0.contains(above))
    }

    /// The members at or below `dir`.
    fn within(&self, dir: &Path) -> Vec<PathBuf> {
        self.0.range(dir.to_owned()..).take_while(|path| path.starts_with(dir)).cloned().collect()
    }

    /// Where a move takes what this set covers.
    fn after_move(&self, from: &Path, to: &Path) -> Vec<PathBuf> {
        if self.covers(from) {
            return vec![to.into()];
        }
        self.within(from).iter().filter_map(|path| moved_path(path, from, to)).collect()
    }
}
