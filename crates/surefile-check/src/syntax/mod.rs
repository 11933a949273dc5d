//! The syntax check. A false alarm sends an agent off to repair valid code, so when in doubt it reports nothing.
//!
//! A grammar alone is not enough. It rejects some valid code, above all C with macros. It accepts Python with broken
//! indentation. And the place where it recovers from an error depends on text far away. So:
//!
//! 1. If the language has a [`Validator`] and the old text passed it, its error in the new text is reported.
//! 2. Otherwise a grammar error counts if the old text had none, or if it is at the change and no old error was there.
//! 3. In C and C++, an error that a macro could explain does not count.
//!
//! Where it can be, the grammar is given only an [`Excerpt`] around the change, so a small edit of a large file is quick.

mod false_alarms;
mod macros;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use surefile_syntax::{
    Detail, Excerpt, Language, MAX_PARSED_BYTES, ParseError, SyntaxError, Tree, Validator,
};
use surefile_text::{Block, changed_lines};

use crate::line_map::LineMap;

/// The time for all the parses of one change to one file.
const PARSE_TIMEOUT: Duration = Duration::from_millis(1200);
const MAX_CACHED_TREES: usize = 8;
/// A file with more errors is probably not in the language at all.
const MAX_ERRORS: usize = 2000;

/// Finds the syntax that a change broke. It caches the last few trees of whole files, so that it can parse those
/// incrementally.
#[derive(Default)]
pub struct SyntaxCheck {
    /// The most recently used is last.
    cache: VecDeque<CachedTree>,
}

struct CachedTree {
    path: PathBuf,
    text: Arc<str>,
    tree: Tree,
}

impl SyntaxCheck {
    /// Whether the file's name indicates a language that can be checked.
    pub fn supports(path: &Path) -> bool {
        Language::of(path).is_some_and(|language| language != Language::Markdown)
    }

    /// The first error that is in `new` but was not in `old`. Later errors usually follow from the first.
    ///
    /// For a new file, `old` is empty.
    pub fn check(&mut self, path: &Path, old: &Arc<str>, new: &Arc<str>) -> Option<SyntaxError> {
        let language = Language::of(path)?;
        let can_check =
            |text| Tree::can_parse(language, text) && !false_alarms::is_other_dialect(language, text);
        if !can_check(old) || !can_check(new) {
            tracing::debug!(?path, "the syntax check skips this file");
            return None;
        }
        if let Some(validator) = Validator::of(language) {
            match validator.check(new) {
                Ok(()) if validator.is_complete => return None,
                Err(error) if validator.check(old).is_ok() => return Some(error),
                _ => {}
            }
        }
        let changes = changed_lines(old, new);
        let map = LineMap::of_changes(old, new, &changes);
        let found = self.introduced_errors(path, language, (old, new), &changes, &map)?;
        if language.is_c_family() && !macros::cannot_explain(&found, old, new, &map) {
            return None;
        }
        let error = found.iter().find(|error| is_at_change(&error.lines, &map)).or(found.first())?;
        let mut lines = new.lines().skip(error.lines.start).take(error.lines.len());
        if error.lines.len() <= 3 && lines.any(|line| false_alarms::has_unsupported_syntax(language, line)) {
            return None;
        }
        if language == Language::Shell && !false_alarms::bash_rejects(new) {
            return None;
        }
        Some(SyntaxError { line: line_to_report(error, &map) + 1, detail: error.detail.clone() })
    }

    /// The grammar's errors that the change caused. `None` if the new text has no errors, or they cannot be determined.
    fn introduced_errors(
        &mut self,
        path: &Path,
        language: Language,
        (old, new): (&str, &Arc<str>),
        changes: &[Block],
        map: &LineMap,
    ) -> Option<Vec<ParseError>> {
        let deadline = Instant::now() + PARSE_TIMEOUT;
        let errors_of = |text: &str| errors(&Tree::parse(language, text, deadline)?, text);
        let changes = Vec::from_iter(changes.iter().map(|block| (block.old.clone(), block.new.clone())));
        let some_errors_in =
            |excerpt: &Excerpt<'_>| errors_of(&excerpt.new_text()).filter(|errors| !errors.is_empty());
        let excerpt = |detail| Excerpt::around(language, old, new, &changes, detail);
        if let Some(fine) = excerpt(Detail::Statements) {
            some_errors_in(&fine)?;
            // In C, whether a macro explains an error depends on how far the error reaches in the whole file.
            if !language.is_c_family()
                && let Some(coarse) = excerpt(Detail::Definitions)
            {
                let new_errors = some_errors_in(&coarse)?;
                return Some(introduced(&errors_of(&coarse.old_text())?, new_errors, map));
            }
        }

        let old_tree = self.take_cached(path, old);
        let new_tree = match &old_tree {
            Some(tree) => tree.reparse(old, new, deadline)?,
            None => Tree::parse(language, new, deadline)?,
        };
        self.add_to_cache(CachedTree { path: path.into(), text: new.clone(), tree: new_tree.clone() });
        let new_errors = errors(&new_tree, new).filter(|errors| !errors.is_empty())?;
        let old_errors = old_tree.map_or_else(|| errors_of(old), |tree| errors(&tree, old))?;
        Some(introduced(&old_errors, new_errors, map))
    }

    /// Removes the file's tree from the cache, and returns it if it was parsed from `text`.
    fn take_cached(&mut self, path: &Path, text: &str) -> Option<Tree> {
        let index = self.cache.iter().position(|cached| cached.path == path)?;
        self.cache.remove(index).filter(|cached| *cached.text == *text).map(|cached| cached.tree)
    }

    fn add_to_cache(&mut self, tree: CachedTree) {
        self.cache.push_back(tree);
        while self.cache.len() > MAX_CACHED_TREES
            || self.cache.iter().map(|cached| cached.text.len()).sum::<usize>() > MAX_PARSED_BYTES
        {
            self.cache.pop_front();
        }
    }
}

/// `None` if there are too many.
fn errors(tree: &Tree, text: &str) -> Option<Vec<ParseError>> {
    let errors = if tree.has_error() { tree.errors(text) } else { Vec::new() };
    (errors.len() <= MAX_ERRORS).then_some(errors)
}

/// The errors among `new` that the change caused.
fn introduced(old: &[ParseError], new: Vec<ParseError>, map: &LineMap) -> Vec<ParseError> {
    if old.is_empty() {
        return new;
    }
    let known: Vec<_> =
        old.iter().map(|error| map.follow(error.lines.start)..map.follow(error.lines.end - 1) + 1).collect();
    let is_new = |error: &ParseError| {
        is_at_change(&error.lines, map) && !known.iter().any(|lines| touch(lines, &error.lines))
    };
    new.into_iter().filter(is_new).collect()
}

fn is_at_change(lines: &Range<usize>, map: &LineMap) -> bool {
    let changes = map.changes();
    let next = changes.get(changes.partition_point(|(_, changed)| changed.end < lines.start));
    next.is_some_and(|(_, changed)| touch(changed, lines))
}

/// Whether two ranges overlap or are adjacent.
fn touch(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start <= b.end && b.start <= a.end
}

/// An error can span a whole class. In that case the changed line is the better one to report.
fn line_to_report(error: &ParseError, map: &LineMap) -> usize {
    let changed = map.changes().iter().map(|(_, new)| new).find(|new| touch(new, &error.lines));
    match changed {
        _ if map.is_new(error.likely_line) => error.likely_line,
        Some(new) if error.detail.is_none() && !new.is_empty() => new.start.max(error.lines.start),
        Some(new) => new.start.clamp(error.lines.start, error.lines.end - 1),
        None => error.likely_line,
    }
}
