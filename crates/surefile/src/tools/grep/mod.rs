//! `grep`. All files are searched side by side and only counted; those on the page are then read to be shown.

mod filter;
mod finder;
mod lines;
mod long_search;
mod pattern;
mod scanner;
mod stepwise;
mod view;

use std::path::PathBuf;

use filter::{Filter, FilterScope};
use lines::Matches;
use pattern::Pattern;
use scanner::{Scanner, Skipped};

use super::Reader;
use super::listing::{PAGE, Summary, row_for, skips};
use crate::access::search::{Tally, TopN, WalkEntry};
use crate::base::content::{Content, Found, FoundFile, Next};
use crate::base::refusal::{Refusal, counted};
use crate::base::request::{GrepRequest, OutputMode};
use crate::disk;
use crate::reply::Reading;

/// How many of the files that could not be searched a reply names.
const MOST_NAMED: u64 = 10;

impl Reader<'_> {
    pub(crate) fn grep(&self, request: &GrepRequest) -> Result<Reading, Refusal> {
        let pattern = Pattern::new(request)?;
        let filter = Filter::new(request)?;
        let needles = view::Needles::of(&pattern.hir);
        let starts = self.access.starts(request.path.as_deref())?;
        let mode = request.output_mode;
        // No reply has room for more, so there is no need to keep more.
        let most = if request.head_limit == 0 {
            PAGE
        } else {
            request.head_limit.min(self.access.settings.max_bytes as u64)
        };
        let top_n = TopN::new(request.offset, most);
        let tallies: [Tally; 4] = Default::default();
        let ([asking, unreadable, binary, all_lines], filter, finds) = (&tallies, &filter, &top_n);
        let (needles, starts) = (&needles, &starts);
        let failures = TopN::new(0, MOST_NAMED);
        let unsearched = &failures;
        let new_visitor = || {
            let mut scanner = Scanner::new(&pattern, needles, request, starts);
            move |entry: &WalkEntry<'_>| {
                let is_wanted = filter.admits(entry, self.access.roots);
                match entry.kind {
                    disk::Kind::File if is_wanted && entry.asks_to_read() => asking.add(),
                    disk::Kind::File if is_wanted => match scanner.count(self, entry) {
                        Ok(0) => {}
                        Ok(count) => {
                            all_lines.add_all(count);
                            let weight = if mode == OutputMode::Content { count } else { 1 };
                            finds.add((entry.start, entry.listed_path.to_owned(), count), weight);
                        }
                        Err(Skipped::Binary) => binary.add(),
                        Err(Skipped::Unreadable) => unreadable.add(),
                        Err(Skipped::Undecodable(why)) => {
                            unsearched.add((entry.listed_path.to_owned(), why), 1)
                        }
                    },
                    _ => {}
                }
                is_wanted && entry.kind == disk::Kind::Directory
            }
        };
        let scope = FilterScope(filter, self.access.roots);
        let passed = self.access.walk(starts, skips(request.include_ignored), &scope, new_visitor)?;
        passed.unreadable.add_all(unreadable.count());

        let (ranked, all_lines) = (top_n.ranked(), all_lines.count());
        let noun = if mode == OutputMode::Content { "matching line" } else { "file" };
        let mut summary = Summary::new(noun, request.offset, ranked.total_weight, &passed);
        summary.also = match mode {
            OutputMode::FilesWithMatches => String::new(),
            OutputMode::Content => format!(" in {}", counted(ranked.total_finds, "file")),
            OutputMode::Count => format!(" with {}", counted(all_lines, "matching line")),
        };
        if let count @ 1.. = asking.count() {
            summary.remarks.push(format!("Skipped {} that an `ask` rule covers.", counted(count, "file")));
        }
        if let count @ 1.. = binary.count() {
            summary.remarks.push(format!("Skipped {}.", counted(count, "binary file")));
        }
        let failures = failures.ranked();
        if failures.total_finds > 0 {
            // The names must leave room for the results.
            let mut room = self.access.settings.budget().share(8);
            let name = |((path, why), _): &((PathBuf, _), _)| {
                format!("{} ({why})", row_for(self.access.roots, path))
            };
            let mut names =
                Vec::from_iter(failures.finds.iter().map(name).take_while(|name| room.take(name)));
            match failures.total_finds - names.len() as u64 {
                0 => {}
                more if names.is_empty() => names.push(counted(more, "file")),
                more => names.push(format!("and {more} more")),
            }
            summary.remarks.push(format!("Could not search {}.", names.join(", ")));
        }

        let is_counted = mode != OutputMode::FilesWithMatches;
        let found =
            |((_, path, count), _)| FoundFile { path, count: is_counted.then_some(count), lines: Vec::new() };
        let mut files = Vec::from_iter(ranked.finds.into_iter().map(found));
        let mut writer = self.replies.writer();
        let shown = if mode == OutputMode::Content {
            let notice = summary.longest_line() + "\n";
            let scanner = Scanner::new(&pattern, needles, request, starts);
            let matches = Matches { reader: self, scanner, request, writer: &mut writer, notice: &notice };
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
}
