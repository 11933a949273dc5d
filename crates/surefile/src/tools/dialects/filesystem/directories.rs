//! The tools that list names.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use surefile_text::names::printable;

use super::plain_writer;
use crate::access::path::Readable;
use crate::access::search::{NamePattern, Skips, TopN, WalkEntry};
use crate::base::content::Content;
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::ReadRequest;
use crate::disk::Kind;
use crate::reply::Reading;
use crate::tools::Reader;

/// Punctuation in the order of Unicode's collation, which puts it before digits and letters.
const PUNCTUATION: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

pub(crate) fn list_directory(reader: &Reader<'_>, request: &ReadRequest) -> Result<Reading, Refusal> {
    let (dir, entries) = entries_at(reader, &request.path)?;
    let mut writer = plain_writer(reader);
    let rows = entries.iter().map(|(name, is_dir)| format!("{} {}", label(*is_dir), printable(name)));
    writer.entries(entries.len(), rows, request, reader.formats.tool_names);
    Ok(writer.into_reading(dir.path(), Content::Other))
}

pub(crate) fn list_directory_with_sizes(
    reader: &Reader<'_>,
    request: &ReadRequest,
    by_size: bool,
) -> Result<Reading, Refusal> {
    let (dir, entries) = entries_at(reader, &request.path)?;
    let len_of = |name: &OsStr| match dir.location().dir().status(name).ok()?? {
        status if status.kind == Kind::Symlink => {
            Some(reader.access.roots.locate(&dir.path().join(name)).ok()?.found().ok()?.len)
        }
        status => Some(status.len),
    };
    let mut entries = Vec::from_iter(
        entries.iter().map(|(name, is_dir)| (printable(name), *is_dir, len_of(name).unwrap_or(0))),
    );
    if by_size {
        entries.sort_by_key(|(.., len)| Reverse(*len));
    } else {
        entries.sort_by_cached_key(|(name, ..)| (collated(name), Reverse(name.clone())));
    }
    let files = Vec::from_iter(entries.iter().filter(|(_, is_dir, _)| !is_dir).map(|(.., len)| *len));
    let (dirs, size) = (entries.len() - files.len(), size(files.iter().sum()));
    let totals = format!("\nTotal: {} files, {dirs} directories\nCombined size: {size}\n", files.len());

    let mut writer = reader.replies.bare_writer(reader.access.settings.budget().less(&totals), Vec::new());
    let row = |(name, is_dir, len): &(Cow<'_, str>, bool, u64)| {
        format!(
            "{} {name:30} {}",
            label(*is_dir),
            if *is_dir { String::new() } else { format!("{:>10}", self::size(*len)) }
        )
    };
    writer.entries(entries.len(), entries.iter().map(row), request, reader.formats.tool_names);
    writer.push(&totals);
    Ok(writer.into_reading(dir.path(), Content::Other))
}

pub(crate) fn search_files(
    reader: &Reader<'_>,
    request: &ReadRequest,
    pattern: &str,
    patterns: &[String],
) -> Result<Reading, Refusal> {
    let starts = reader.access.starts(Some(&request.path))?;
    if !starts[0].is_directory() {
        return Err(Problem::NotADirectory { path: starts[0].path() }.into());
    }
    let (is_negated, pattern) =
        (pattern.starts_with('!'), NamePattern::new(pattern.trim_start_matches('!'), "pattern")?);
    let excluded = excluded(patterns, |pattern| pattern.into())?;
    // No reply has room for more rows than it has bytes.
    let top_n = TopN::new(
        0,
        request.offset.unsigned_abs().saturating_add(reader.access.settings.max_bytes as u64 / 2),
    );
    let visit = |entry: &WalkEntry<'_>| {
        let leads_out = || entry.kind == Kind::Symlink && reader.access.roots.locate(entry.path).is_err();
        if excluded.iter().any(|pattern| pattern.matches(entry.within)) || leads_out() {
            // For a link, `true` tells the walk not to follow it.
            return entry.kind == Kind::Symlink;
        }
        if pattern.matches(entry.within) != is_negated {
            top_n.add(entry.listed_path.to_owned(), 1);
        }
        is_negated || entry.kind == Kind::Directory && pattern.may_match_in(entry.within)
    };
    reader.access.walk(&starts, Skips::Nothing, &pattern, || visit)?;
    let (ranked, mut writer) = (top_n.ranked(), plain_writer(reader));
    match ranked.total_finds {
        0 => writer.line("No matches found"),
        total => {
            let rows = ranked.finds.iter().map(|(path, _)| printable(path.as_os_str()).into_owned());
            writer.entries(total as usize, rows, request, reader.formats.tool_names);
        }
    }
    Ok(writer.into_reading(starts[0].path(), Content::Other))
}

pub(super) fn entries_at(
    reader: &Reader<'_>,
    path: &Path,
) -> Result<(Readable, Vec<(OsString, bool)>), Refusal> {
    let dir = reader.access.readable(path)?;
    reader.access.roots.entries_of(dir.location()).map(|entries| (dir, entries))
}

pub(super) fn excluded(
    patterns: &[String],
    meaning: fn(&str) -> String,
) -> Result<Vec<NamePattern>, Refusal> {
    patterns.iter().map(|pattern| NamePattern::new(&meaning(pattern), "excludePatterns")).collect()
}

fn label(is_dir: bool) -> &'static str {
    if is_dir { "[DIR]" } else { "[FILE]" }
}

fn collated(name: &str) -> Vec<usize> {
    let rank = |character| PUNCTUATION.find(character).unwrap_or(PUNCTUATION.len() + character as usize);
    name.to_lowercase().chars().map(rank).collect()
}

fn size(bytes: u64) -> String {
    match (bytes.max(1).ilog2() / 10).min(4) {
        0 => format!("{bytes} B"),
        power => {
            // Halves round up, as in JavaScript.
            let hundredths = (u128::from(bytes) * 100 + (1 << (10 * power - 1))) >> (10 * power);
            format!(
                "{}.{:02} {}",
                hundredths / 100,
                hundredths % 100,
                ["KB", "MB", "GB", "TB"][power as usize - 1]
            )
        }
    }
}
