//! The tools that list names.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ffi::{OsStr, OsString};

use surefile_text::names::printable;

use super::{path_of, request_of};
use crate::access::path::Readable;
use crate::access::search::{NamePattern, Skips, TopN, WalkEntry};
use crate::api::call::Call;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::Kind;
use crate::reply::Reply;
use crate::reply::content::Content;
use crate::tools::arguments::Arguments;

/// As Unicode's collation has them, before digits and letters.
const PUNCTUATION: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

pub(super) fn list_directory(call: &Call<'_>, arguments: Arguments) -> Result<Reply, Refusal> {
    let (dir, entries) = entries_at(call, &arguments)?;
    let mut frame = call.replies().bare_writer(call.settings.budget(), Vec::new());
    let rows = entries.iter().map(|(name, is_dir)| format!("{} {}", label(*is_dir), printable(name)));
    frame.entries(entries.len(), rows, &request_of(&arguments), call.tool_names);
    Ok(Reply::Reading(frame.into_reading(dir.path(), Content::Other)))
}

pub(super) fn list_directory_with_sizes(call: &Call<'_>, arguments: Arguments) -> Result<Reply, Refusal> {
    let (dir, entries) = entries_at(call, &arguments)?;
    let len_of = |name: &OsStr| match dir.location().dir().status(name).ok()?? {
        status if status.kind == Kind::Symlink => {
            Some(call.roots.locate(&dir.path().join(name)).ok()?.found().ok()?.len)
        }
        status => Some(status.len),
    };
    let mut entries = Vec::from_iter(
        entries.iter().map(|(name, is_dir)| (printable(name), *is_dir, len_of(name).unwrap_or(0))),
    );
    match arguments.text("sortBy") {
        Some("size") => entries.sort_by_key(|(.., len)| Reverse(*len)),
        _ => entries.sort_by_cached_key(|(name, ..)| (collated(name), Reverse(name.clone()))),
    }
    let files = Vec::from_iter(entries.iter().filter(|(_, is_dir, _)| !is_dir).map(|(.., len)| *len));
    let (dirs, size) = (entries.len() - files.len(), size(files.iter().sum()));
    let totals = format!("\nTotal: {} files, {dirs} directories\nCombined size: {size}\n", files.len());

    let mut frame = call.replies().bare_writer(call.settings.budget().less(&totals), Vec::new());
    let row = |(name, is_dir, len): &(Cow<'_, str>, bool, u64)| {
        format!(
            "{} {name:30} {}",
            label(*is_dir),
            if *is_dir { String::new() } else { format!("{:>10}", self::size(*len)) }
        )
    };
    frame.entries(entries.len(), entries.iter().map(row), &request_of(&arguments), call.tool_names);
    frame.push(&totals);
    Ok(Reply::Reading(frame.into_reading(dir.path(), Content::Other)))
}

pub(super) fn search_files(call: &Call<'_>, arguments: Arguments) -> Result<Reply, Refusal> {
    let (request, starts) = (request_of(&arguments), call.access.starts(Some(path_of(&arguments)))?);
    if !starts[0].is_directory() {
        return Err(Problem::NotADirectory { path: starts[0].path() }.into());
    }
    let pattern = arguments.text("pattern").unwrap_or_default();
    let (is_negated, pattern) =
        (pattern.starts_with('!'), NamePattern::new(pattern.trim_start_matches('!'), "pattern")?);
    let excluded = excluded(&arguments, |pattern| pattern.into())?;
    // No reply has room for more rows than it has bytes.
    let top_n =
        TopN::new(0, request.offset.unsigned_abs().saturating_add(call.settings.max_bytes as u64 / 2));
    let visit = |entry: &WalkEntry<'_>| {
        let leads_out = || entry.kind == Kind::Symlink && call.roots.locate(entry.path).is_err();
        if excluded.iter().any(|pattern| pattern.matches(entry.within)) || leads_out() {
            // For a link, this says that it needs no following.
            return entry.kind == Kind::Symlink;
        }
        if pattern.matches(entry.within) != is_negated {
            top_n.add(entry.listed_path.to_owned(), 1);
        }
        is_negated || entry.kind == Kind::Directory && pattern.may_match_in(entry.within)
    };
    call.access.walk(&starts, Skips::Nothing, &pattern, || visit)?;
    let (ranked, mut frame) =
        (top_n.ranked(), call.replies().bare_writer(call.settings.budget(), Vec::new()));
    match ranked.total_finds {
        0 => frame.line("No matches found"),
        total => {
            let rows = ranked.finds.iter().map(|(path, _)| printable(path.as_os_str()).into_owned());
            frame.entries(total as usize, rows, &request, call.tool_names);
        }
    }
    Ok(Reply::Reading(frame.into_reading(starts[0].path(), Content::Other)))
}

pub(super) fn entries_at(
    call: &Call<'_>,
    arguments: &Arguments,
) -> Result<(Readable, Vec<(OsString, bool)>), Refusal> {
    let dir = call.access.readable(path_of(arguments))?;
    call.roots.entries_of(dir.location()).map(|entries| (dir, entries))
}

pub(super) fn excluded(
    arguments: &Arguments,
    meaning: fn(&str) -> String,
) -> Result<Vec<NamePattern>, Refusal> {
    arguments
        .texts("excludePatterns")
        .into_iter()
        .map(|pattern| NamePattern::new(&meaning(pattern), "excludePatterns"))
        .collect()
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
