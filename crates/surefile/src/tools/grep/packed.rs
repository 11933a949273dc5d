//! Searching compressed files, and the members of archives.

use std::path::Path;

use super::filter::Filter;
use super::results::Results;
use super::scanner::{Scanner, Skipped};
use crate::access::search::WalkEntry;
use crate::base::limits::LARGEST_KEPT;
use crate::base::lock_ignoring_poison;
use crate::base::refusal::{Code, Refusal};
use crate::base::request::OutputMode;
use crate::format::LargeScan;
use crate::tools::Reader;
use crate::tools::packed::{Folder, Target, Unpacker};
use crate::tools::read::Opened;

/// Searches what lies inside one file on disk.
pub(super) struct PackedSearch<'a, 'p> {
    reader: &'a Reader<'a>,
    filter: &'a Filter,
    results: &'a Results,
    scanner: &'a mut Scanner<'p>,
    unpacker: Unpacker<'a>,
}

impl<'a, 'p> PackedSearch<'a, 'p> {
    pub(super) fn new(
        reader: &'a Reader<'a>,
        filter: &'a Filter,
        results: &'a Results,
        scanner: &'a mut Scanner<'p>,
    ) -> Self {
        Self { reader, filter, results, scanner, unpacker: Unpacker::new(*reader, false) }
    }

    /// Searches a file that the walk has found. `is_wanted` is false if the glob wants only members of it.
    pub(super) fn search_found(&mut self, entry: &WalkEntry<'_>, is_wanted: bool) {
        let target = self.unpacker.open(entry.listed_path);
        match target {
            Ok(Target::Archive(_)) if !self.filter.names_archive(entry.name) => {
                self.results.record(entry.start, entry.listed_path, Err(Skipped::Packed))
            }
            target => self.search(target, entry, is_wanted, false),
        }
    }

    /// Searches what the call's `path` names, if that is an archive or lies in one. Returns whether it did.
    pub(super) fn search_named(&mut self, path: &Path) -> Result<bool, Refusal> {
        let roots = self.reader.access.roots;
        let is_on_disk = roots.locate(path).is_ok();
        match self.unpacker.open(path) {
            Ok(Target::Archive(folder)) => {
                let folder = self.unpacker.enter(folder)?;
                self.search_members(&folder, 0, &folder.path(), Path::new(""), false);
            }
            // Anything else on disk is searched by the directory walk.
            _ if is_on_disk => return Ok(false),
            Ok(Target::File(file)) => {
                let path = file.compressed_path.as_deref().unwrap_or(file.location().path());
                let outcome = self.count(&file);
                self.results.record(0, path, outcome);
            }
            Err(refusal) if refusal.code() == Code::NeedsApproval => {
                self.results.record(0, path, Err(Skipped::NeedsApproval))
            }
            Ok(Target::Directory(_)) => return Ok(false),
            Err(refusal) => return Err(refusal),
        }
        Ok(true)
    }

    fn search(
        &mut self,
        target: Result<Target, Refusal>,
        entry: &WalkEntry<'_>,
        is_wanted: bool,
        wants_all: bool,
    ) {
        let outcome = match target {
            Ok(Target::Archive(folder)) => self.unpacker.enter(folder).map_err(Skipped::from).map(|folder| {
                let wants_all = wants_all || self.filter.matches_glob(entry, self.reader.access.roots);
                self.search_members(&folder, entry.start, entry.listed_path, entry.within, wants_all);
                0
            }),
            Ok(Target::File(file)) if is_wanted => self.count(&file),
            Ok(Target::File(_) | Target::Directory(_)) => Ok(0),
            Err(refusal) => Err(refusal.into()),
        };
        self.results.record(entry.start, entry.listed_path, outcome);
    }

    fn count(&mut self, file: &Opened) -> Result<u64, Skipped> {
        let source = self.reader.source(file);
        let mut scan = None;
        if self.results.mode == OutputMode::Content
            && source.unpacked.is_some()
            && source.status.len > LARGEST_KEPT
        {
            // If this fails, counting the matches fails too, and reports the cause.
            scan = LargeScan::start(&source, None).ok();
        }
        let count = self.scanner.count_source(&source, scan.as_mut())?;
        if count > 0
            && let Some(scan) = scan
            && let Some(snapshot) = scan.finish()?.into_snapshot([])
        {
            lock_ignoring_poison(&self.results.scans).insert(source.path().into(), snapshot);
        }
        Ok(count)
    }

    /// `listed_path` and `within` are the folder's, as in a [`WalkEntry`]. With `wants_all`, the glob has matched the
    /// archive itself, so its members need not match too.
    fn search_members(
        &mut self,
        folder: &Folder,
        start: usize,
        listed_path: &Path,
        within: &Path,
        wants_all: bool,
    ) {
        let roots = self.reader.access.roots;
        for file in folder.files(roots) {
            if self.reader.access.cancel.check().is_err() {
                return;
            }
            let (listed_path, within) = (listed_path.join(file.within), within.join(file.within));
            let entry = WalkEntry::of_member(&file.location, &listed_path, &within, start);
            let mut directories = within
                .ancestors()
                .zip(listed_path.ancestors())
                .skip(1)
                .take(file.within.matches('/').count());
            let is_excluded = directories.any(|(within, listed_path)| {
                self.filter.excludes(
                    &WalkEntry::of_member(&file.location, listed_path, within, start).as_dir(),
                    roots,
                )
            });
            let is_wanted = if wants_all {
                !self.filter.excludes(&entry, roots) && self.filter.is_of_type(entry.name)
            } else {
                self.filter.admits(&entry, roots)
            };
            if !is_excluded && (is_wanted || self.filter.leads_into(&entry, roots)) {
                let target = self.unpacker.open_member(folder, file.member);
                self.search(target, &entry, is_wanted, wants_all);
            }
        }
    }
}
