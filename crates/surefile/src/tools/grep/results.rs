//! Collecting what the threads of a search find, and what they could not search.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use surefile_text::Budget;

use super::scanner::Skipped;
use crate::access::path::Roots;
use crate::access::search::{Tally, TopN};
use crate::base::refusal::counted;
use crate::base::request::OutputMode;
use crate::format::Snapshot;
use crate::tools::listing::row_for;

/// How many of the files that could not be searched a reply names.
const MAX_NAMED_FAILURES: u64 = 10;
/// How many of the archives that were skipped a reply names.
const MAX_NAMED_ARCHIVES: u64 = 3;

pub(super) struct Results {
    pub(super) mode: OutputMode,
    /// The line indexes of the large unpacked files that match. Making one again would mean decompressing the file again.
    pub(super) scans: Mutex<HashMap<PathBuf, Snapshot>>,
    /// For each file with matches: the index of its start, its path and its number of matching lines.
    pub(super) finds: TopN<(usize, PathBuf, u64)>,
    pub(super) all_lines: Tally,
    pub(super) unreadable: Tally,
    pub(super) not_searched: NotSearched,
}

/// The files that were not searched, by reason.
pub(super) struct NotSearched {
    asking: Tally,
    binary: Tally,
    /// Each with the reason.
    failures: TopN<(PathBuf, &'static str)>,
    archives: TopN<PathBuf>,
    /// The PDFs that have pages without text.
    partly: TopN<PathBuf>,
}

impl Results {
    /// Keeps the finds for the page that starts at `offset` and has up to `limit` rows.
    pub(super) fn new(mode: OutputMode, offset: u64, limit: u64) -> Self {
        let not_searched = NotSearched {
            asking: Tally::default(),
            binary: Tally::default(),
            failures: TopN::new(0, MAX_NAMED_FAILURES),
            archives: TopN::new(0, MAX_NAMED_ARCHIVES),
            partly: TopN::new(0, MAX_NAMED_FAILURES),
        };
        Self {
            mode,
            scans: Mutex::default(),
            finds: TopN::new(offset, limit),
            all_lines: Tally::default(),
            unreadable: Tally::default(),
            not_searched,
        }
    }

    /// Records a file's number of matching lines, or why it was not searched.
    pub(super) fn record(&self, start: usize, path: &Path, outcome: Result<u64, Skipped>) {
        match outcome {
            Ok(0) | Err(Skipped::Hidden) => {}
            Ok(count) => {
                self.all_lines.add_all(count);
                let weight = if self.mode == OutputMode::Content { count } else { 1 };
                self.finds.add((start, path.to_owned(), count), weight);
            }
            Err(Skipped::SomePages(count)) => {
                self.not_searched.partly.add(path.to_owned(), 1);
                self.record(start, path, Ok(count));
            }
            Err(Skipped::NeedsApproval) => self.not_searched.asking.add(),
            Err(Skipped::Binary) => self.not_searched.binary.add(),
            Err(Skipped::Packed) => self.not_searched.archives.add(path.to_owned(), 1),
            Err(Skipped::Unreadable) => self.unreadable.add(),
            Err(Skipped::Undecodable(why)) => self.not_searched.failures.add((path.to_owned(), why), 1),
        }
    }
}

impl NotSearched {
    /// A sentence for each reason. The names in them together fit `room`.
    pub(super) fn remarks(self, roots: &Roots, mut room: Budget) -> Vec<String> {
        let mut remarks = Vec::new();
        if let count @ 1.. = self.asking.count() {
            remarks.push(format!("Skipped {} that an `ask` rule covers.", counted(count, "file")));
        }
        if let count @ 1.. = self.binary.count() {
            remarks.push(format!("Skipped {}.", counted(count, "binary file")));
        }
        let failures = self.failures.ranked();
        if failures.total_finds > 0 {
            let names =
                failures.finds.iter().map(|((path, why), _)| format!("{} ({why})", row_for(roots, path)));
            remarks
                .push(format!("Could not search {}.", list(names, failures.total_finds, "file", &mut room)));
        }
        let partly = self.partly.ranked();
        if partly.total_finds > 0 {
            let names = partly.finds.iter().map(|(path, _)| row_for(roots, path));
            let names = list(names, partly.total_finds, "file", &mut room);
            remarks.push(format!("Some pages of {names} are blank or scanned, and have no text to search."));
        }
        let archives = self.archives.ranked();
        if archives.total_finds > 0 {
            let names = archives.finds.iter().map(|(path, _)| row_for(roots, path));
            let names = list(names, archives.total_finds, "archive", &mut room);
            remarks.push(format!("Skipped {names}; an archive is searched when path or glob names it."));
        }
        remarks
    }
}

/// The names that fit, and then the number of the others.
fn list(names: impl Iterator<Item = String>, total: u64, noun: &str, room: &mut Budget) -> String {
    let mut names = Vec::from_iter(names.take_while(|name| room.take(name)));
    match total - names.len() as u64 {
        0 => {}
        more if names.is_empty() => names.push(counted(more, noun)),
        more => names.push(format!("and {more} more")),
    }
    names.join(", ")
}
