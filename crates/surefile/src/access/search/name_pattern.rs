//! A shell-style glob for paths below a directory.

use std::borrow::Cow;
use std::path::Path;

use gix_glob::Pattern;
use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use surefile_text::names::look;

use crate::base::refusal::{Problem, Refusal};
use crate::config::glob_syntax::expand_braces;
use crate::config::pattern_list::{PatternList, pattern_path};

/// Braces with more alternatives than this are left to `globset` alone.
const MAX_FORMS: usize = 1024;

/// A compiled glob. It matches names in either Unicode normal form.
#[derive(Debug)]
pub(crate) struct NamePattern {
    paths: GlobSet,
    /// The same pattern for paths that are not ASCII, since to `globset` a `?` or a class is only one byte.
    by_character: PatternList,
    /// The directories that can lead to a match, if that is known.
    ways: Option<GlobSet>,
    ways_by_character: PatternList,
    named_dirs: NamedDirs,
}

/// The directories whose own names a pattern spells out, such as `docs` in `*/docs/*.md`.
#[derive(Debug, Default)]
pub(crate) struct NamedDirs {
    dirs: PatternList,
    /// The most such directories on the way to one file.
    pub(crate) most_nested: usize,
}

impl NamePattern {
    /// `name` is the argument that holds the pattern, for error messages.
    pub(crate) fn new(pattern: &str, name: &'static str) -> Result<Self, Refusal> {
        let pattern = &*look(pattern.trim_start_matches("./"));
        // Some frameworks have names such as `[id].tsx`, which callers send as they are.
        let as_name = pattern.replace('[', "[[]");
        let bad = |error: globset::Error| {
            Refusal::from(Problem::BadPattern {
                name,
                cause: &error.kind().to_string(),
                literal: &globset::escape(pattern),
            })
        };
        let spellings = || [pattern, &as_name].into_iter().take(1 + usize::from(as_name != pattern));
        let paths = set_of(spellings().map(glob)).map_err(bad)?;
        // If braces contain a slash, the prefixes are no valid globs. Every directory is then entered.
        let ways = set_of(spellings().flat_map(ways_to).map(|way| glob(&way))).ok();
        let forms = Vec::from_iter(spellings().flat_map(forms_of));
        let by_character =
            PatternList::from_iter(forms.iter().filter_map(|form| anchored(form))).by_character();
        let ways_by_character = forms.iter().flat_map(|form| ways_to(form)).filter_map(|way| anchored(&way));
        let ways_by_character = PatternList::from_iter(ways_by_character).by_character();
        Ok(Self { paths, by_character, ways, ways_by_character, named_dirs: NamedDirs::of([pattern]) })
    }

    pub(crate) fn matches(&self, path: &Path) -> bool {
        let path = composed(path);
        self.paths.is_match(&path)
            || !is_ascii(&path) && self.by_character.verdict(&pattern_path(&path), false).is_some()
    }

    pub(crate) fn may_match_in(&self, dir: &Path) -> bool {
        let dir = composed(dir);
        self.ways.as_ref().is_none_or(|ways| ways.is_match(&dir))
            || !is_ascii(&dir) && self.ways_by_character.verdict(&pattern_path(&dir), true).is_some()
    }

    pub(crate) fn named_dirs(&self) -> &NamedDirs {
        &self.named_dirs
    }
}

impl NamedDirs {
    /// The patterns must be in the form that [`look`] gives.
    pub(crate) fn of<'p>(patterns: impl IntoIterator<Item = &'p str>) -> Self {
        let mut dirs = Vec::new();
        let mut most_nested = 0;
        for form in patterns.into_iter().flat_map(forms_of) {
            let is_spelled_out =
                |dir: &&str| !dir.rsplit('/').next().unwrap_or_default().contains(['*', '?']);
            let named =
                Vec::from_iter(form.match_indices('/').map(|(at, _)| &form[..at]).filter(is_spelled_out));
            most_nested = most_nested.max(named.len());
            dirs.extend(
                named.iter().flat_map(|dir| [anchored(dir), anchored(&dir.replace('[', "[[]"))]).flatten(),
            );
        }
        Self { dirs: PatternList::from_iter(dirs), most_nested }
    }

    pub(crate) fn contain(&self, dir: &Path) -> bool {
        self.dirs.verdict(&pattern_path(&composed(dir)), true).is_some()
    }
}

/// The path in the form that patterns are given, so that composed and decomposed names match alike.
pub(crate) fn composed(path: &Path) -> Cow<'_, Path> {
    match path.to_str() {
        Some(text) if !text.is_ascii() => Cow::Owned(look(text).into()),
        _ => path.into(),
    }
}

fn is_ascii(path: &Path) -> bool {
    path.as_os_str().is_ascii()
}

fn forms_of(pattern: &str) -> Vec<String> {
    expand_braces(pattern, MAX_FORMS).unwrap_or_default()
}

fn anchored(pattern: &str) -> Option<Pattern> {
    Pattern::from_bytes_without_negation(format!("/{}", pattern.trim_start_matches('/')).as_bytes())
}

/// The patterns for the directories that can hold a match: each prefix up to a slash, and all of it if it has `**`.
fn ways_to(pattern: &str) -> Vec<String> {
    let ends = pattern.match_indices('/').map(|(at, _)| at);
    ends.chain(pattern.contains("**").then_some(pattern.len())).map(|end| pattern[..end].to_owned()).collect()
}

fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build()
}

fn set_of(globs: impl Iterator<Item = Result<Glob, globset::Error>>) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        set.add(glob?);
    }
    set.build()
}
