//! A list of gitignore patterns, matched as git matches them: byte by byte, and with literal braces.

use std::borrow::Cow;
use std::path::Path;

use gix_glob::pattern::{Case, Mode};
use gix_glob::{Pattern, wildmatch};

use crate::disk::windows_names;

/// Patterns in the order of their lines. The last one that matches a path decides.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PatternList {
    patterns: Vec<Pattern>,
    /// For each pattern, the lowercase byte that every match ends with, or 0 if that is not fixed.
    /// Comparing it rules out most patterns cheaply.
    last_bytes: Vec<u8>,
    case: Case,
    /// Whether `?` and `[…]` also stand for a whole non-ASCII character. In git they stand for one byte.
    by_character: bool,
}

impl PatternList {
    /// Reads the content of a `.gitignore` file.
    pub(crate) fn parse(bytes: &[u8]) -> Self {
        Self::from_iter(gix_ignore::parse(bytes, false).map(|(pattern, ..)| pattern))
    }

    pub(crate) fn with_case(self, case: Case) -> Self {
        Self { case, ..self }
    }

    pub(crate) fn by_character(self) -> Self {
        let by_character = self.patterns.iter().any(has_single_wildcard);
        Self { by_character, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Whether the path or a directory above it matches. As in git, `!` cannot take a path out of such a directory.
    pub(crate) fn covers(&self, path: &[u8], is_dir: bool) -> bool {
        self.verdict(path, is_dir) == Some(true)
            || memchr::memchr_iter(b'/', path).any(|end| self.verdict(&path[..end], true) == Some(true))
    }

    /// Matches the path alone, not its parents. `Some(false)` means that a `!` pattern decided.
    pub(crate) fn verdict(&self, path: &[u8], is_dir: bool) -> Option<bool> {
        let last_byte = path.last()?.to_ascii_lowercase();
        let by_character = self.by_character && !path.is_ascii();
        let name_start = memchr::memrchr(b'/', path).map(|slash| slash + 1);
        for (pattern, &wanted) in self.patterns.iter().zip(&self.last_bytes).rev() {
            if wanted != 0 && wanted != last_byte {
                continue;
            }
            if matches(pattern, path, name_start, is_dir, self.case)
                || by_character && matches_by_character(pattern, path, is_dir)
            {
                return Some(!pattern.is_negative());
            }
        }
        None
    }

    /// Removes the patterns that match this directory.
    pub(crate) fn without_matches_of(&self, dir: &[u8]) -> Self {
        let name_start = memchr::memrchr(b'/', dir).map(|slash| slash + 1);
        let others =
            self.patterns.iter().filter(|pattern| !matches(pattern, dir, name_start, true, self.case));
        Self::from_iter(others.cloned()).with_case(self.case)
    }
}

impl FromIterator<Pattern> for PatternList {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Self {
        let patterns = Vec::from_iter(patterns);
        let last_byte = |pattern: &Pattern| match pattern.text.last() {
            None | Some(b'*' | b'?' | b']' | b'/') => 0,
            Some(byte) => byte.to_ascii_lowercase(),
        };
        Self { last_bytes: patterns.iter().map(last_byte).collect(), patterns, ..Self::default() }
    }
}

/// A relative path as patterns see it: bytes, with `/` between the names.
pub(crate) fn pattern_path(path: &Path) -> Cow<'_, [u8]> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if cfg!(windows) {
        bytes.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
    } else {
        bytes.into()
    }
}

fn matches(pattern: &Pattern, path: &[u8], name_start: Option<usize>, is_dir: bool, case: Case) -> bool {
    let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
    let skipped = irrelevant_prefix_len(pattern, path);
    let name_start = name_start.filter(|&start| start > skipped).map(|start| start - skipped);
    pattern.matches_repo_relative_path(path[skipped..].into(), name_start, Some(is_dir), case, mode)
}

/// A pattern such as `**/a/b` depends only on the last names of a path, but the matcher would try it at every depth.
fn irrelevant_prefix_len(pattern: &Pattern, path: &[u8]) -> usize {
    match pattern.text.strip_prefix(b"**/") {
        Some(rest) if !rest.windows(2).any(|pair| pair == b"**") => {
            let slashes = memchr::memchr_iter(b'/', rest).count();
            memchr::memrchr_iter(b'/', path).nth(slashes).map_or(0, |slash| slash + 1)
        }
        _ => 0,
    }
}

fn has_single_wildcard(pattern: &Pattern) -> bool {
    !pattern.mode.contains(Mode::ENDS_WITH) && memchr::memchr2(b'?', b'[', &pattern.text).is_some()
}

/// Git's matcher works on bytes, so this gives it one byte for each character. The pattern's own non-ASCII
/// characters get odd bytes in their order, and all others the even bytes between them, which keeps ranges right.
fn matches_by_character(pattern: &Pattern, path: &[u8], is_dir: bool) -> bool {
    if !has_single_wildcard(pattern) {
        return false;
    }
    let text = String::from_utf8_lossy(&pattern.text);
    let mut alphabet = Vec::from_iter(text.chars().filter(|character| !character.is_ascii()));
    alphabet.sort_unstable();
    alphabet.dedup();
    let narrow = |character: char| {
        let byte = match alphabet.binary_search(&character) {
            _ if character.is_ascii() => character as usize,
            Ok(index) => 0x81 + 2 * index,
            Err(index) => 0x80 + 2 * index,
        };
        u8::try_from(byte).unwrap_or(u8::MAX)
    };
    let text = Vec::from_iter(text.chars().map(narrow));
    let path = Vec::from_iter(String::from_utf8_lossy(path).chars().map(narrow));
    let pattern = Pattern { text: text.into(), mode: pattern.mode, first_wildcard_pos: Some(0) };
    let name_start = memchr::memrchr(b'/', &path).map(|slash| slash + 1);
    matches(&pattern, &path, name_start, is_dir, Case::Sensitive)
}

/// An absolute path as rules and patterns see it: without its root, and with a drive as a directory.
pub(crate) fn unrooted(path: &Path) -> Cow<'_, Path> {
    if cfg!(windows) {
        std::path::PathBuf::from(windows_names::in_rules(&path.to_string_lossy())).into()
    } else {
        path.strip_prefix("/").unwrap_or(path).into()
    }
}

/// On Windows, turns backslashes into the slashes that patterns use.
pub(crate) fn with_slashes(text: &str) -> Cow<'_, str> {
    if cfg!(windows) { text.replace('\\', "/").into() } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_the_start_of_a_path_changes_no_match() {
        let mut random = fastrand::Rng::with_seed(21);
        let mut joined = |names: &[&str], most: usize| {
            Vec::from_iter((0..random.usize(1..=most)).map(|_| names[random.usize(..names.len())])).join("/")
        };
        let (mut shortened, mut matched) = (0, 0);
        for _ in 0..20_000 {
            let text = format!("**/{}", joined(&["a", "b", "*", "?", "**", "a*", "[a/]", "[!a]", "a\\"], 3));
            let path = joined(&["a", "b", "ab"], 6);
            let Some(pattern) = Pattern::from_bytes(text.as_bytes()) else { continue };
            let (name_start, mode) =
                (path.rfind('/').map(|at| at + 1), wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
            let expected = pattern.matches_repo_relative_path(
                path.as_str().into(),
                name_start,
                Some(false),
                Case::Sensitive,
                mode,
            );
            assert_eq!(
                matches(&pattern, path.as_bytes(), name_start, false, Case::Sensitive),
                expected,
                "{text} {path}"
            );
            if irrelevant_prefix_len(&pattern, path.as_bytes()) > 0 {
                shortened += 1;
                matched += usize::from(expected);
            }
        }
        assert!(matched > 1000 && shortened > 2 * matched, "{matched} of {shortened}");
    }
}
