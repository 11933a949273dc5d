//! Keeping one page of a search's sorted results, which arrive in any order and from any thread.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::base::lock_ignoring_poison;

/// Keeps only the results up to the end of the page, so memory does not grow with their number.
pub(crate) struct TopN<K> {
    skipped: u64,
    wanted: u64,
    state: Mutex<State<K>>,
}

/// The results on a page, in order.
pub(crate) struct Ranked<K> {
    /// Each result with its weight, which is how many rows it takes in the list.
    pub(crate) finds: Vec<(K, u64)>,
    /// How many rows of the first result belong to earlier pages.
    pub(crate) skipped: u64,
    pub(crate) total_finds: u64,
    pub(crate) total_weight: u64,
}

struct State<K> {
    kept: BTreeMap<K, u64>,
    kept_weight: u64,
    total_finds: u64,
    total_weight: u64,
}

impl<K: Ord> TopN<K> {
    pub(crate) fn new(skipped: u64, most: u64) -> Self {
        let state = State { kept: BTreeMap::new(), kept_weight: 0, total_finds: 0, total_weight: 0 };
        Self { skipped, wanted: skipped.saturating_add(most), state: Mutex::new(state) }
    }

    pub(crate) fn add(&self, key: K, weight: u64) {
        let state = &mut *lock_ignoring_poison(&self.state);
        state.total_finds += 1;
        state.total_weight += weight;
        if state.kept_weight >= self.wanted
            && state.kept.last_key_value().is_some_and(|(last, _)| *last < key)
        {
            return;
        }
        state.kept_weight += weight;
        state.kept.insert(key, weight);
        while let Some(last) =
            state.kept.last_entry().filter(|last| state.kept_weight - last.get() >= self.wanted)
        {
            state.kept_weight -= last.remove();
        }
    }

    pub(crate) fn ranked(self) -> Ranked<K> {
        let State { kept, total_finds, total_weight, .. } =
            self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut skipped = self.skipped;
        let is_before =
            |(_, weight): &(K, u64)| skipped.checked_sub(*weight).map(|left| skipped = left).is_some();
        let finds = kept.into_iter().skip_while(is_before).collect();
        Ranked { finds, skipped, total_finds, total_weight }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_order_gives_the_same_page_from_little_memory() {
        let mut keys = Vec::from_iter(0..1000);
        fastrand::Rng::with_seed(1).shuffle(&mut keys);
        let top_n = TopN::new(7, 5);
        for key in keys {
            top_n.add(key, 3);
            assert!(lock_ignoring_poison(&top_n.state).kept.len() <= 4);
        }
        let Ranked { finds, skipped, total_finds, total_weight } = top_n.ranked();
        assert_eq!((finds, skipped, total_finds, total_weight), (vec![(2, 3), (3, 3)], 1, 1000, 3000));
    }
}
