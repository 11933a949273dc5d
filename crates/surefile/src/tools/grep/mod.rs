//! `grep`. A parallel pass counts the matches in all files. Only the files on the page are then read again and shown.

mod filter;
mod finder;
mod holding;
mod lines;
mod long_search;
#[cfg(feature = "documents")]
mod packed;
mod pattern;
mod results;
mod scanner;
mod stepwise;
mod view;

use filter::{Filter, FilterScope};
use lines::Matches;
use pattern::Pattern;
use results::Results;
use scanner::{Scanner, Skipped};

use super::Reader;
use super::listing::{PAGE, Summary, row_for, skips};
use super::packed::Unpacker;
use crate::access::path::Location;
use crate::access::search::{SkipCounts, WalkEntry};
use crate::base::content::{Content, Found, FoundFile, Next};
use crate::base::refusal::{Refusal, counted};
use crate::base::request::{GrepRequest, OutputMode};
use crate::disk;
use crate::reply::Reading;

impl Reader<'_> {
    pub(crate) fn grep(&self, request: &GrepRequest) -> Result<Reading, Refusal> {
        let pattern = Pattern::new(request)?;
        let filter = Filter::new(request)?;
        let needles = view::Needles::of(&pattern.hir);
        let starts = self.access.starts(request.path.as_deref()).or_else(|refusal| {
            let archive = request
                .path
                .as_deref()
                .filter(|_| cfg!(feature = "documents"))
                .and_then(|path| self.access.roots.split_at_file(path));
            archive.map(|(archive, _)| vec![archive]).ok_or(refusal)
        })?;
        let mode = request.output_mode;
        // No reply has room for more, so there is no need to keep more.
        let most = if request.head_limit == 0 {
            PAGE
        } else {
            request.head_limit.min(self.access.settings.max_bytes as u64)
        };
        let results = Results::new(mode, request.offset, most);
        let new_scanner = || Scanner::new(&pattern, &needles, request, &starts);
        let passed = self.count_matches(request, &starts, &filter, &results, new_scanner)?;
        let Results { finds, all_lines, unreadable, not_searched, scans, .. } = results;
        passed.unreadable.add_all(unreadable.count());

        let (ranked, all_lines) = (finds.ranked(), all_lines.count());
        let noun = if mode == OutputMode::Content { "matching line" } else { "file" };
        let mut summary = Summary::new(noun, request.offset, ranked.total_weight, &passed);
        summary.also = match mode {
            OutputMode::FilesWithMatches => String::new(),
            OutputMode::Content => format!(" in {}", counted(ranked.total_finds, "file")),
            OutputMode::Count => format!(" with {}", counted(all_lines, "matching line")),
        };
        // The names in these remarks must leave room for the results.
        summary
            .remarks
            .extend(not_searched.remarks(self.access.roots, self.access.settings.budget().share(8)));

        let is_counted = mode != OutputMode::FilesWithMatches;
        let found =
            |((_, path, count), _)| FoundFile { path, count: is_counted.then_some(count), lines: Vec::new() };
        let mut files = Vec::from_iter(ranked.finds.into_iter().map(found));
        let mut writer = self.replies.writer();
        let shown = if mode == OutputMode::Content {
            let notice = summary.longest_line() + "\n";
            let mut unpacker = Unpacker::new(*self, false);
            unpacker.expect(files.iter().map(|file| file.path.clone()));
            let matches = Matches {
                reader: self,
                scanner: new_scanner(),
                unpacker,
                scans: &crate::base::lock_ignoring_poison(&scans),
                request,
                writer: &mut writer,
                notice: &notice,
            };
            matches.show(&mut files, ranked.skipped..ranked.skipped + most)?
        } else {
            let row = |file: &FoundFile| {
                row_for(self.access.roots, &file.path)
                    + &file.count.map(|count| format!(":{count}")).unwrap_or_default()
            };
            let shown = writer.rows(files.iter().map(row), &summary.longest_line());
            files.truncate(shown);
            shown as u64
        };
        writer.line(&summary.line(shown));
        let (total_lines, next) =
            (is_counted.then_some(all_lines), summary.next_offset(shown).map(Next::after));
        let found = Found { files, total_files: ranked.total_finds, total_lines, next };
        Ok(writer.into_reading(starts[0].path(), Content::Found(found)))
    }

    /// Counts the matching lines of every file that the request covers.
    fn count_matches<'p>(
        &self,
        request: &GrepRequest,
        starts: &[Location],
        filter: &Filter,
        results: &Results,
        new_scanner: impl Fn() -> Scanner<'p> + Sync,
    ) -> Result<SkipCounts, Refusal> {
        let roots = self.access.roots;
        #[cfg(feature = "documents")]
        if let Some(path) = &request.path
            && !starts[0].is_directory()
            && packed::PackedSearch::new(self, filter, results, &mut new_scanner()).search_named(path)?
        {
            self.access.cancel.check()?;
            return Ok(SkipCounts::default());
        }
        let new_visitor = || {
            let mut scanner = new_scanner();
            move |entry: &WalkEntry<'_>| {
                let is_wanted = filter.admits(entry, roots);
                let outcome = match entry.kind {
                    disk::Kind::Directory => return is_wanted,
                    disk::Kind::File if is_wanted && entry.asks_to_read() => Err(Skipped::NeedsApproval),
                    disk::Kind::File if is_wanted => scanner.count(self, entry),
                    disk::Kind::File if filter.leads_into(entry, roots) => Err(Skipped::Packed),
                    _ => Ok(0),
                };
                match outcome {
                    #[cfg(feature = "documents")]
                    Err(Skipped::Packed) => packed::PackedSearch::new(self, filter, results, &mut scanner)
                        .search_found(entry, is_wanted),
                    outcome => results.record(entry.start, entry.listed_path, outcome),
                }
                false
            }
        };
        self.access.walk(starts, skips(request.include_ignored), &FilterScope(filter, roots), new_visitor)
    }
}
