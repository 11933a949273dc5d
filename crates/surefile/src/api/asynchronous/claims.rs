//! The claims of the unfinished calls, indexed by path, so that a long queue costs no more for each call than a short one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::request::Claim;

/// Calls are known by their numbers, which count up in the order of arrival.
#[derive(Default)]
pub(super) struct Claims {
    by_number: BTreeMap<u64, Arc<Claim>>,
    reads: Index,
    changes: Index,
}

#[derive(Default)]
struct Index {
    all: BTreeSet<u64>,
    /// The calls that may touch any path.
    anywhere: BTreeSet<u64>,
    by_path: ByPath,
    /// Lists each call under every directory above its paths.
    by_ancestor: ByPath,
}

#[derive(Default)]
struct ByPath(HashMap<PathBuf, BTreeSet<u64>>);

impl Claims {
    pub(super) fn insert(&mut self, number: u64, claim: Arc<Claim>) {
        let index = if claim.is_read_only { &mut self.reads } else { &mut self.changes };
        index.all.insert(number);
        if claim.paths.is_none() {
            index.anywhere.insert(number);
        }
        for path in claim.paths.iter().flatten() {
            index.by_path.insert(path, number);
            path.ancestors().skip(1).for_each(|above| index.by_ancestor.insert(above, number));
        }
        self.by_number.insert(number, claim);
    }

    pub(super) fn remove(&mut self, number: u64) {
        let Some(claim) = self.by_number.remove(&number) else { return };
        let index = if claim.is_read_only { &mut self.reads } else { &mut self.changes };
        index.all.remove(&number);
        index.anywhere.remove(&number);
        for path in claim.paths.iter().flatten() {
            index.by_path.remove(path, number);
            path.ancestors().skip(1).for_each(|above| index.by_ancestor.remove(above, number));
        }
    }

    pub(super) fn has_any_before(&self, number: u64) -> bool {
        self.by_number.range(..number).next().is_some()
    }

    /// The latest earlier call that must end before this one starts.
    ///
    /// A change conflicts with any call on its paths, or above or below them. Even two reads of one file keep their
    /// order, since the second may get a stub.
    pub(super) fn latest_in_the_way_of(&self, number: u64) -> Option<u64> {
        let claim = self.by_number.get(&number)?;
        let paths = claim.paths.as_ref();
        let read = if claim.is_read_only {
            let same_paths = paths.into_iter().flatten().filter_map(|path| self.reads.by_path.0.get(path));
            latest_before(number, same_paths)
        } else {
            self.reads.latest_overlapping(paths, number)
        };
        read.max(self.changes.latest_overlapping(paths, number))
    }
}

impl Index {
    fn latest_overlapping(&self, paths: Option<&BTreeSet<PathBuf>>, before: u64) -> Option<u64> {
        let Some(paths) = paths else { return latest_before(before, [&self.all]) };
        let overlapping = paths.iter().flat_map(|path| {
            path.ancestors().filter_map(|above| self.by_path.0.get(above)).chain(self.by_ancestor.0.get(path))
        });
        latest_before(before, overlapping.chain([&self.anywhere]))
    }
}

impl ByPath {
    fn insert(&mut self, path: &Path, number: u64) {
        self.0.entry(path.into()).or_default().insert(number);
    }

    fn remove(&mut self, path: &Path, number: u64) {
        if self.0.get_mut(path).is_some_and(|calls| calls.remove(&number) && calls.is_empty()) {
            self.0.remove(path);
        }
    }
}

fn latest_before<'a>(number: u64, sets: impl IntoIterator<Item = &'a BTreeSet<u64>>) -> Option<u64> {
    sets.into_iter().filter_map(|calls| calls.range(..number).next_back()).max().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(path: &str, is_read_only: bool) -> Claim {
        Claim { paths: Some([path.into()].into()), is_read_only }
    }

    fn queue_of(all: impl IntoIterator<Item = Claim>) -> Claims {
        let mut claims = Claims::default();
        (0..).zip(all).for_each(|(number, claim)| claims.insert(number, claim.into()));
        claims
    }

    #[test]
    fn only_calls_on_one_file_or_a_directory_above_it_wait_for_each_other() {
        for (one, other, conflicts) in [
            (claim("/r/a", true), claim("/r/a", true), true),
            (claim("/r", true), claim("/r/a", false), true),
            (claim("/r", false), claim("/r/a/b", true), true),
            (claim("/r", true), claim("/r/a", true), false),
            (claim("/r/a", false), claim("/r/ab", false), false),
            (Claim::ANY_READ, claim(r"c:\r", false), true),
            (Claim::ANY_READ, claim("/r", true), false),
            (Claim::ANY_CHANGE, claim(r"c:\r", true), true),
            (Claim::ANY_READ, Claim::ANY_READ, false),
        ] {
            for pair in [[one.clone(), other.clone()], [other, one]] {
                let claims = queue_of(pair.clone());
                assert_eq!(claims.latest_in_the_way_of(0), None, "{pair:?}");
                assert_eq!(claims.latest_in_the_way_of(1), conflicts.then_some(0), "{pair:?}");
            }
        }
    }

    #[test]
    fn a_call_waits_for_each_earlier_one_in_turn_and_nothing_stays_behind() {
        let mut claims = queue_of(["/r/a", "/r/b", "/s", "/r"].map(|path| claim(path, false)));
        assert_eq!(claims.latest_in_the_way_of(3), Some(1));
        claims.remove(1);
        assert_eq!(claims.latest_in_the_way_of(3), Some(0));
        claims.remove(0);
        assert_eq!(claims.latest_in_the_way_of(3), None);
        claims.remove(2);
        claims.remove(3);
        assert!(claims.changes.by_path.0.is_empty() && claims.changes.by_ancestor.0.is_empty());
        assert!(!claims.has_any_before(4));
    }
}
