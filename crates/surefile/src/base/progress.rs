//! Telling a front end how far a long call has come.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Fewer items than this are over too soon to be worth a report.
const FEWEST_TRACKED: usize = 10;

/// One stage of a call, which works through a known number of items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage {
    /// What is being done, such as "Saving".
    pub doing: &'static str,
    /// How many items are done.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// Where a call reports its progress. By default that is nowhere.
#[derive(Clone, Default)]
pub(crate) struct Progress(Option<Arc<Observer>>);

struct Observer {
    report: Box<dyn Fn(Option<Stage>) + Send + Sync>,
    /// The total of the stage that is being reported, or 0.
    current_total: AtomicUsize,
}

/// An iterator that reports each item that is taken from it. The stage ends when it is dropped.
pub(crate) struct Tracked<'a, I> {
    items: I,
    stage: Stage,
    /// With the total of the stage that this one runs inside, or 0.
    observer: Option<(&'a Observer, usize)>,
}

impl Progress {
    /// `report` hears of each item of a stage, and gets `None` when the stage ends. No stage runs while a person is asked.
    pub(crate) fn to(report: impl Fn(Option<Stage>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(Observer { report: Box::new(report), current_total: AtomicUsize::new(0) })))
    }

    /// A stage that runs inside another is reported only if it is the longer one, so that a bar does not jump about.
    pub(crate) fn track<I: ExactSizeIterator>(&self, doing: &'static str, items: I) -> Tracked<'_, I> {
        let total = items.len();
        let observer = self.0.as_deref().filter(|_| total >= FEWEST_TRACKED);
        let observer =
            observer.map(|observer| (observer, observer.current_total.fetch_max(total, Ordering::Relaxed)));
        Tracked {
            items,
            stage: Stage { doing, done: 0, total },
            observer: observer.filter(|(_, outer)| total > *outer),
        }
    }
}

impl<I: Iterator> Iterator for Tracked<'_, I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = self.items.next()?;
        if let Some((observer, _)) = self.observer {
            (observer.report)(Some(self.stage));
        }
        self.stage.done += 1;
        Some(item)
    }
}

impl<I> Drop for Tracked<'_, I> {
    fn drop(&mut self) {
        if let Some((observer, outer_total)) = self.observer {
            observer.current_total.store(outer_total, Ordering::Relaxed);
            (observer.report)(None);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn an_inner_stage_is_reported_only_if_it_is_longer() {
        let heard = Arc::new(Mutex::new(Vec::new()));
        let log = heard.clone();
        let progress =
            Progress::to(move |stage| log.lock().unwrap().push(stage.map(|stage| (stage.doing, stage.done))));
        for (_, len) in progress.track("outer", 0..20).zip([15, 25]) {
            progress.track("inner", 0..len).next();
        }
        let expected =
            [Some(("outer", 0)), Some(("outer", 1)), Some(("inner", 0)), None, Some(("outer", 2)), None];
        assert_eq!(*heard.lock().unwrap(), expected);
    }
}
