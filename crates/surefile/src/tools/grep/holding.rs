//! Finding the files that hold a text, for an edit across files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::filter::{Filter, FilterScope};
use super::pattern::Pattern;
use super::scanner::{Scanner, Skipped};
use super::view::Needles;
use crate::access::search::{Skips, Tally, WalkEntry};
use crate::base::lock_ignoring_poison;
use crate::base::refusal::{Refusal, counted};
use crate::base::request::GrepRequest;
use crate::disk::Kind;
use crate::tools::Reader;

/// The files that hold a text.
pub(crate) struct Holding {
    /// With every link resolved.
    pub(crate) files: BTreeSet<PathBuf>,
    /// A sentence for each kind of file that may hold the text too, but was not searched.
    pub(crate) warnings: Vec<String>,
}

impl Reader<'_> {
    /// Looks where `grep` would look with this `path` and `glob`.
    pub(crate) fn files_holding(&self, text: &str, path: &Path, glob: &str) -> Result<Holding, Refusal> {
        let text = surefile_text::with_lf(text);
        let request = GrepRequest::new(regex_syntax::escape(&text)).glob(glob).multiline(text.contains('\n'));
        let pattern = Pattern::new(&request)?;
        let filter = Filter::new(&request)?;
        let needles = Needles::of(&pattern.hir);
        let starts = self.access.starts(Some(path))?;
        let files = Mutex::new(BTreeSet::new());
        let [asking, unreadable]: [Tally; 2] = Default::default();
        let visit = |scanner: &mut Scanner<'_>, entry: &WalkEntry<'_>| {
            let is_wanted = filter.admits(entry, self.access.roots);
            match entry.kind {
                Kind::File if is_wanted && entry.asks_to_read() => asking.add(),
                Kind::File if is_wanted => match self.count_unless_archive(scanner, entry) {
                    Ok(0) | Err(Skipped::Binary | Skipped::SomePages(0)) => {}
                    Ok(_) | Err(Skipped::SomePages(_)) => {
                        lock_ignoring_poison(&files).extend([entry.path.to_owned()])
                    }
                    Err(_) => unreadable.add(),
                },
                _ => {}
            }
            is_wanted && entry.kind == Kind::Directory
        };
        let new_visitor = || {
            let mut scanner = Scanner::new(&pattern, &needles, &request, &starts);
            let visit = &visit;
            move |entry: &WalkEntry<'_>| visit(&mut scanner, entry)
        };
        let scope = FilterScope(&filter, self.access.roots);
        let passed = self.access.walk(&starts, Skips::Ignored, &scope, new_visitor)?;

        let mut warnings = Vec::new();
        if let count @ 1.. = asking.count() {
            warnings.push(format!("skipped {} that an `ask` rule covers.", counted(count, "file")));
        }
        if let count @ 1.. = unreadable.count() + passed.unreadable.count() {
            warnings.push(format!("skipped {} that could not be read.", counted(count, "path")));
        }
        let files = std::mem::take(&mut *lock_ignoring_poison(&files));
        Ok(Holding { files, warnings })
    }

    /// An archive counts as a binary file. A docx does not, since its text can be edited.
    fn count_unless_archive(&self, scanner: &mut Scanner<'_>, entry: &WalkEntry<'_>) -> Result<u64, Skipped> {
        match scanner.count(self, entry) {
            Err(Skipped::Packed) => {
                let opened = self.open(self.access.roots.locate(entry.path)?.readable_or_skipped()?)?;
                scanner.count_decoded(&self.source(&opened))
            }
            counted => counted,
        }
    }
}
