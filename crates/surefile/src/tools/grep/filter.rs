//! Which files `grep` looks into: its `glob` and `type`.

use std::ffi::OsStr;

use ignore::types::{Types, TypesBuilder};
use surefile_text::names::{look, nearest};

use crate::access::path::Roots;
use crate::access::search::{NamePattern, NamedDirs, Scope, WalkEntry, composed};
use crate::base::refusal::{Problem, Refusal};
use crate::base::request::GrepRequest;
use crate::config::pattern_list::{unrooted, with_slashes};
use crate::config::patterns::Patterns;
use crate::disk::Kind;

#[derive(Default)]
pub(super) struct Filter {
    wanted: Option<Patterns>,
    unwanted: Option<Patterns>,
    /// Whether a glob contains a slash. It may then be relative to the search's start or to the first root, or be
    /// absolute.
    has_paths: bool,
    named_dirs: NamedDirs,
    /// The wanted globs as `glob` reads them. These tell which directories to enter, and match a name such as `[id].tsx`.
    paths: Option<Vec<NamePattern>>,
    types: Option<Types>,
    /// The parts of the wanted globs that could name an archive, such as `*.zip`, each with whether more parts follow.
    archive_names: Vec<(NamePattern, bool)>,
}

/// A filter, and the roots that its paths may start from.
pub(super) struct FilterScope<'a>(pub(super) &'a Filter, pub(super) &'a Roots);

impl Filter {
    pub(super) fn new(request: &GrepRequest) -> Result<Self, Refusal> {
        let glob = &*look(&with_slashes(request.glob.as_deref().unwrap_or_default()));
        let (unwanted, mut wanted): (Vec<_>, Vec<_>) = parts(glob).partition(|part| part.starts_with('!'));
        let contents = Vec::from_iter(wanted.iter().copied().filter_map(contents_of));
        wanted.extend(contents.iter().map(String::as_str));
        let patterns = |parts: Vec<&str>| {
            let lines = Vec::from_iter(parts.iter().map(|part| {
                let part = part.trim_start_matches('!');
                let part = match std::path::Path::new(part) {
                    whole if cfg!(windows) && whole.is_absolute() => {
                        &format!("/{}", unrooted(whole).display())
                    }
                    _ => part,
                };
                // In a gitignore line, a slash in front does what `./` is meant to, and `#` begins a comment.
                part.strip_prefix('.')
                    .filter(|rest| rest.starts_with('/'))
                    .unwrap_or(part)
                    .replace('#', "[#]")
            }));
            let bad = |cause: String| {
                Problem::BadPattern { name: "glob", cause: &cause, literal: &globset::escape(glob) }.into()
            };
            (!lines.is_empty())
                .then(|| Patterns::new(lines.iter().map(String::as_str)).map_err::<Refusal, _>(bad))
                .transpose()
        };
        let as_path = |part: &&str| {
            let path = part.trim_start_matches("./").trim_matches('/');
            let start = if part.trim_end_matches('/').contains('/') { "" } else { "**/" };
            // `NamePattern` cannot match a path with a drive letter, so such a glob turns this filter off.
            if path.contains(':') { None } else { NamePattern::new(&format!("{start}{path}"), "glob").ok() }
        };
        Ok(Self {
            archive_names: wanted.iter().flat_map(|glob| archive_names(glob)).collect(),
            named_dirs: NamedDirs::of(wanted.iter().map(|part| part.trim_start_matches("./"))),
            paths: if wanted.is_empty() { None } else { wanted.iter().map(as_path).collect() },
            wanted: patterns(wanted)?,
            unwanted: patterns(unwanted)?,
            has_paths: glob.contains('/'),
            types: request.file_type.as_deref().map(types_named).transpose()?,
        })
    }

    /// Whether the search looks into this file or directory.
    pub(super) fn admits(&self, entry: &WalkEntry<'_>, roots: &Roots) -> bool {
        let is_wanted = if entry.kind == Kind::Directory {
            self.may_lead_to_a_match(entry, roots)
        } else {
            self.is_of_type(entry.name) && (self.wanted.is_none() || self.matches_glob(entry, roots))
        };
        is_wanted && !self.excludes(entry, roots)
    }

    /// Whether a glob that starts with `!` matches the entry.
    pub(super) fn excludes(&self, entry: &WalkEntry<'_>, roots: &Roots) -> bool {
        self.unwanted.as_ref().is_some_and(|patterns| self.matches(patterns, entry, roots))
    }

    /// Whether any of the other globs matches the file.
    pub(super) fn matches_glob(&self, entry: &WalkEntry<'_>, roots: &Roots) -> bool {
        let mut paths = self.paths.iter().flatten();
        self.wanted.as_ref().is_some_and(|patterns| self.matches(patterns, entry, roots))
            || paths.any(|pattern| self.any_spelling(entry, roots, |path| pattern.matches(path)))
    }

    pub(super) fn is_of_type(&self, name: &OsStr) -> bool {
        self.types.as_ref().is_none_or(|types| types.matched(name, false).is_whitelist())
    }

    /// Whether a glob picks files by this name, as `*.zip` does and `**/*` does not.
    #[cfg(feature = "documents")]
    pub(super) fn names_archive(&self, name: &OsStr) -> bool {
        self.archive_names.iter().any(|(pattern, _)| pattern.matches(name.as_ref()))
    }

    /// Whether a file that is not wanted itself may be an archive with members that are, as for `a.zip/**/*.md`.
    pub(super) fn leads_into(&self, entry: &WalkEntry<'_>, roots: &Roots) -> bool {
        let is_named = |(pattern, has_more): &(NamePattern, bool)| {
            (*has_more || self.types.is_some()) && pattern.matches(entry.name.as_ref())
        };
        cfg!(feature = "documents")
            && self.archive_names.iter().any(is_named)
            && (self.may_lead_to_a_match(entry, roots) || self.matches_glob(entry, roots))
            && !self.excludes(entry, roots)
    }

    fn may_lead_to_a_match(&self, dir: &WalkEntry<'_>, roots: &Roots) -> bool {
        let Some(paths) = &self.paths else { return true };
        self.any_spelling(dir, roots, |dir| paths.iter().any(|pattern| pattern.may_match_in(dir)))
    }

    fn matches(&self, patterns: &Patterns, entry: &WalkEntry<'_>, roots: &Roots) -> bool {
        let is_dir = entry.kind == Kind::Directory;
        self.any_spelling(entry, roots, |path| patterns.own_verdict(&composed(path), is_dir) == Some(true))
    }

    /// Tries the entry's path from the start, from the first root, and in full.
    fn any_spelling(
        &self,
        entry: &WalkEntry<'_>,
        roots: &Roots,
        test: impl Fn(&std::path::Path) -> bool,
    ) -> bool {
        test(entry.within)
            || self.has_paths
                && (test(&roots.shortest_path(entry.listed_path)) || test(&unrooted(entry.listed_path)))
    }
}

impl Scope for FilterScope<'_> {
    fn wants(&self, entry: &WalkEntry<'_>) -> bool {
        self.0.admits(entry, self.1)
    }

    fn names_directory(&self, entry: &WalkEntry<'_>) -> bool {
        self.0.any_spelling(entry, self.1, |dir| self.0.named_dirs.contain(dir))
    }

    fn max_links(&self) -> usize {
        self.0.named_dirs.most_nested
    }
}

/// The parts of a glob that spell out an extension, each with whether more parts follow.
fn archive_names(glob: &str) -> impl Iterator<Item = (NamePattern, bool)> {
    let last = glob.matches('/').count();
    let has_extension =
        |part: &str| part.split_once('.').is_some_and(|(_, rest)| rest.contains(char::is_alphabetic));
    let parts = glob.split('/').enumerate().filter(move |(_, part)| has_extension(part));
    parts.filter_map(move |(index, part)| Some((NamePattern::new(part, "glob").ok()?, index < last)))
}

/// If a glob may name a directory, as `src` and `src/` do, the glob for all that is in it.
fn contents_of(glob: &str) -> Option<String> {
    let dir = glob.trim_end_matches('/');
    let has_wild_name = glob.rsplit('/').next()?.contains(['*', '?']);
    let start = if dir.contains('/') { "" } else { "**/" };
    (!has_wild_name && !dir.is_empty()).then(|| format!("{start}{dir}/**"))
}

/// Splits at the commas outside brackets, since models also send several globs in one argument.
fn parts(globs: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let is_between = move |character| {
        match character {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    };
    globs.split(is_between).map(str::trim).filter(|part| !part.is_empty())
}

/// One of ripgrep's types, or an extension that one of them has, such as `rs` or `tsx`.
fn types_named(name: &str) -> Result<Types, Refusal> {
    let wanted = name.trim().trim_start_matches(['*', '.']).to_ascii_lowercase();
    let mut builder = TypesBuilder::new();
    let known = builder.add_defaults().definitions();
    let glob = format!("*.{wanted}");
    if known.iter().all(|other| other.name() != wanted)
        && known.iter().any(|other| other.globs().contains(&glob))
    {
        // If the name is invalid, `build` fails below, and that is reported.
        if builder.add(&wanted, &glob).is_err() {
            tracing::debug!("an extension is no valid name for a file type");
        }
    }
    builder.select(&wanted).build().map_err(|_| {
        let near = nearest(&wanted, known.iter().map(|other| other.name())).into_iter().take(3).collect();
        Problem::UnknownFileType { name, near }.into()
    })
}
