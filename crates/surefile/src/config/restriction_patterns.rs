//! The patterns of `deny` and `ask` rules and of ignore files, which match under every plausible interpretation.
//!
//! People write them in git's syntax, in a shell's, or loosely. A misread pattern would silently protect nothing. So a
//! path is covered if any interpretation ("reading") covers it, and a pattern that could never match is an error.

use std::path::{Path, PathBuf};

use gix_glob::Pattern;
use gix_glob::pattern::Mode;

use super::glob_syntax::expand_braces;
use super::pattern_list::{PatternList, pattern_path};
use super::pattern_mistakes::{self, Mistake};
use crate::base::names::folded;
use crate::config::pattern_list::unrooted;
use crate::config::rules::Subject;
use crate::disk::{self, windows_names};

/// Bounds on what braces and the other readings may expand to: forms of one line, and bytes of one file.
const MAX_FORMS: usize = 4096;
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const LONGEST_QUOTE: usize = 200;

#[derive(Clone, Debug, Default)]
pub(crate) struct RestrictionPatterns {
    /// Git's reading, for the path exactly as it is spelled.
    exact: PatternList,
    /// Git's reading and the loose one, for the path with its letter case and normal form folded.
    folded: Vec<PatternList>,
    /// The lines that may be whole paths, for the folded absolute path.
    whole_paths: Vec<WholePath>,
}

/// A line that is refused.
#[derive(Debug)]
pub(crate) struct BadLine {
    /// Counted from 0.
    pub(crate) index: usize,
    pattern: String,
    pub(crate) mistake: Mistake,
}

#[derive(Clone, Debug)]
struct WholePath {
    patterns: PatternList,
    /// Whether it has one slash and then one plain name, as `/tmp` and `/var/*` have.
    is_short: bool,
}

impl RestrictionPatterns {
    /// Reads the lines of an ignore file, or the one pattern of a rule.
    pub(crate) fn parse(lines: &[&str]) -> Result<Self, BadLine> {
        let mut loose = Vec::new();
        let mut whole_paths = Vec::new();
        let mut expanded_bytes = 0;
        for (index, line) in lines.iter().enumerate() {
            let line = trimmed(line);
            if line.is_empty() || line.starts_with('#') || line.starts_with("// ") {
                continue;
            }
            let bad_line = |mistake| BadLine { index, pattern: without_comment(line).into(), mistake };
            let (is_exception, pattern) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest));
            match pattern_mistakes::check(without_comment(pattern)) {
                Ok(()) => {}
                // An exception that matches nothing allows nothing, which is safe.
                Err(_) if is_exception => continue,
                Err(mistake) => return Err(bad_line(mistake)),
            }
            let forms = loose_forms(pattern);
            expanded_bytes += forms.iter().flatten().map(String::len).sum::<usize>();
            let Some(forms) = forms.filter(|_| expanded_bytes <= MAX_EXPANDED_BYTES) else {
                return Err(bad_line(Mistake::new("its braces have too many alternatives; use a wildcard")));
            };
            for form in forms {
                if !is_exception {
                    whole_paths.extend(WholePath::of(&form));
                }
                loose.extend(relative_pattern(&form, is_exception));
            }
        }

        let text = lines.join("\n");
        let as_git = PatternList::parse(fold(&text).as_bytes());
        let mut folded = vec![as_git, PatternList::from_iter(loose).by_character()];
        folded.dedup();
        // Folding only widens a plain pattern. It can narrow a class such as `[!A-Z]`, and widen an exception.
        let is_plain = text.is_ascii() && !text.contains(['[', '!']);
        let exact = if is_plain { PatternList::default() } else { PatternList::parse(text.as_bytes()) };
        Ok(Self { exact, folded, whole_paths })
    }

    /// Tells the patterns which folder their file is in.
    ///
    /// Many projects ignore their own `/tmp` or `/var`. For a project that lies in the system's `/tmp`, that line must
    /// not be read as an absolute path, which would cover the whole project.
    pub(crate) fn set_folder(&mut self, dir: &Path) {
        let dir = folded(&unrooted(dir));
        self.whole_paths
            .retain(|whole| !(whole.is_short && whole.patterns.covers(&pattern_path(&dir), true)));
    }

    /// Whether any reading names the subject, or a directory above it.
    pub(crate) fn covers(&self, &Subject { absolute, relative, is_dir }: &Subject<'_>) -> bool {
        let folded_relative = folded(relative);
        let folded_relative = pattern_path(&folded_relative);
        if self.folded.iter().any(|list| list.covers(&folded_relative, is_dir))
            || !self.exact.is_empty() && self.exact.covers(&pattern_path(relative), is_dir)
        {
            return true;
        }
        if self.whole_paths.is_empty() {
            return false;
        }
        let absolute = folded(&unrooted(absolute));
        self.whole_paths.iter().any(|whole| whole.patterns.covers(&pattern_path(&absolute), is_dir))
    }
}

impl std::fmt::Display for BadLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let start = &self.pattern[..self.pattern.floor_char_boundary(LONGEST_QUOTE)];
        write!(f, "the pattern {start} would match nothing: {}", self.mistake)
    }
}

impl WholePath {
    /// Reads a pattern as a whole path, if it begins with `/`, `~/` or a drive and could be one.
    fn of(form: &str) -> Option<Self> {
        let has_drive = cfg!(windows) && form.trim_start_matches('/').get(1..3) == Some(":/");
        let (start, rest) = if form == "~" || form.starts_with("~/") {
            (std::env::home_dir()?, &form[1..])
        } else if has_drive {
            let (drive, rest) = form.trim_start_matches('/').split_at(3);
            (PathBuf::from(drive), rest)
        } else {
            (PathBuf::from("/"), form.strip_prefix('/')?)
        };
        let names = Vec::from_iter(rest.split('/').filter(|name| !name.is_empty()));
        let plain_count = names.iter().take_while(|name| !name.contains(['*', '?', '[', '\\'])).count();
        let may_be_relative = form.starts_with('/') && !form.starts_with("//") && !has_drive;
        // `/*.txt` and `/*/build` are never meant from the top of the disk.
        if may_be_relative && plain_count == 0 {
            return None;
        }
        let (plain, wild) = names.split_at(plain_count);
        let written = start.join(PathBuf::from_iter(plain));
        // Rules are tried on resolved paths, and the home directory or `/tmp` may be a link.
        let resolved = if windows_names::is_remote(&written) { None } else { disk::real_path(&written).ok() };
        // In WSL's `/mnt/c/Users`, a Windows user means `C:\Users`.
        let with_drive = if cfg!(windows) {
            windows_names::from_unix_shell(&format!("/{}", plain.join("/")))
        } else {
            None
        };
        let with_drive = with_drive
            .filter(|_| start == Path::new("/"))
            .and_then(|path| disk::real_path(path.as_ref()).ok());
        let mut prefixes = Vec::from_iter([written].into_iter().chain(resolved).chain(with_drive));
        prefixes.dedup();
        let pattern = |prefix: &PathBuf| {
            let prefix = escaped(&String::from_utf8_lossy(&pattern_path(&unrooted(prefix))));
            let names =
                [prefix.as_str()].into_iter().chain(wild.iter().copied()).filter(|name| !name.is_empty());
            let slash = if form.ends_with('/') { "/" } else { "" };
            Pattern::from_bytes(fold(&format!("/{}{slash}", Vec::from_iter(names).join("/"))).as_bytes())
        };
        let patterns = PatternList::from_iter(prefixes.iter().filter_map(pattern)).by_character();
        Some(Self { patterns, is_short: may_be_relative && plain_count == 1 })
    }
}

/// The pattern, and everything else that it may have been meant as. `None` if there are too many forms.
fn loose_forms(pattern: &str) -> Option<Vec<String>> {
    let readings: [fn(&str) -> Vec<String>; 5] =
        [as_list, with_separators, without_empty_names, with_deep_stars, with_literal_brackets];
    let mut forms = expand_braces(without_comment(pattern), MAX_FORMS)?;
    // What looks like a comment may be part of the name.
    if without_comment(pattern) != pattern && pattern_mistakes::check(pattern).is_ok() {
        forms.extend(expand_braces(pattern, MAX_FORMS)?);
    }
    for reading in readings {
        for index in 0..forms.len() {
            let more = reading(&forms[index]);
            forms.extend(more);
            if forms.len() > MAX_FORMS {
                return None;
            }
        }
    }
    forms.sort_unstable();
    forms.dedup();
    Some(forms)
}

/// `*.pem *.key` is two patterns and `- a.key` an item of a list, but `My Notes.txt` is one name.
fn as_list(form: &str) -> Vec<String> {
    if let Some(item) = form.strip_prefix("- ") {
        return vec![item.trim().into()];
    }
    let is_pattern = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or_default();
        word.contains(char::is_alphabetic) && (name.is_empty() || name.contains('.'))
    };
    if form.contains(' ') && form.split_whitespace().all(is_pattern) {
        form.split_whitespace().map(String::from).collect()
    } else {
        Vec::new()
    }
}

/// `keys\*.pem` and `keys\.env` are valid escapes, but are more often paths from Windows.
fn with_separators(form: &str) -> Vec<String> {
    if form.contains('\\') && !form.starts_with('\\') { vec![form.replace('\\', "/")] } else { Vec::new() }
}

/// `a//b` and `a/./b` are `a/b`, and `a/.` is `a/`.
fn without_empty_names(form: &str) -> Vec<String> {
    let Some((first, rest)) = form.split_once('/') else { return Vec::new() };
    let names = Vec::from_iter(rest.split('/').filter(|name| !matches!(*name, "" | ".")));
    let start = if form.starts_with("//") { "/" } else { first };
    let slash = if !names.is_empty() && (form.ends_with('/') || form.ends_with("/.")) { "/" } else { "" };
    let tidy = format!("{start}/{}{slash}", names.join("/"));
    if tidy == form { Vec::new() } else { vec![tidy] }
}

/// Git takes the stars of `keys/**.pem` as one. Other tools let them cross directories.
fn with_deep_stars(form: &str) -> Vec<String> {
    let deepen = |name: &str| match name.strip_prefix("**") {
        Some(rest) if !rest.is_empty() => format!("**/*{rest}"),
        _ => name.into(),
    };
    let deep = Vec::from_iter(form.split('/').map(deepen)).join("/");
    if deep == form { Vec::new() } else { vec![deep] }
}

/// Brackets may be part of a name, as in `app/[id]/*.[jt]s`. Each form takes one more of them literally.
fn with_literal_brackets(form: &str) -> Vec<String> {
    let literal_up_to = |(at, _): (usize, &str)| {
        let (start, rest) = form.split_at(at + 1);
        start.replace("\\[", "[").replace('[', "\\[") + rest
    };
    form.match_indices('[').map(literal_up_to).collect()
}

fn relative_pattern(form: &str, is_exception: bool) -> Option<Pattern> {
    // In a gitignore line, a leading slash does what `./` is meant to.
    let form = if form.starts_with("./") { &form[1..] } else { form };
    let mut pattern = Pattern::from_bytes_without_negation(fold(form).as_bytes())?;
    pattern.mode.set(Mode::NEGATIVE, is_exception);
    Some(pattern)
}

/// Removes the spaces and invisible characters around a line, but keeps a last space that is escaped.
fn trimmed(line: &str) -> &str {
    let is_blank = |character: char| {
        character.is_whitespace()
            || character.is_control() && character != '\0'
            || matches!(character, '\u{FEFF}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}')
    };
    let line = line.trim_start_matches(is_blank);
    let end = line.trim_end_matches(is_blank).len();
    let has_escaped_space = line[..end].ends_with('\\') && line[end..].starts_with(' ');
    &line[..end + usize::from(has_escaped_space)]
}

fn without_comment(line: &str) -> &str {
    let is_comment = |&(at, mark): &(usize, &str)| {
        line[..at].ends_with(char::is_whitespace) && (mark == "#" || line[at..].starts_with("// "))
    };
    line.match_indices(['#', '/']).find(is_comment).map_or(line, |(at, _)| trimmed(&line[..at]))
}

fn escaped(name: &str) -> String {
    name.replace('\\', "\\\\").replace('*', "\\*").replace('?', "\\?").replace('[', "\\[")
}

fn fold(text: &str) -> String {
    folded(text.as_ref()).to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(lines: &str, path: &str) -> bool {
        let dir = Path::new("/srv/u[1]/app");
        let mut patterns = RestrictionPatterns::parse(&Vec::from_iter(lines.lines())).unwrap();
        patterns.set_folder(dir);
        patterns.covers(&Subject { absolute: &dir.join(path), relative: path.as_ref(), is_dir: false })
    }

    #[test]
    fn every_plausible_reading_binds() {
        for (lines, covered, free) in [
            ("./a.key", "a.key", "sub/a.key"),
            ("  a.key\t", "a.key", "b.key"),
            ("\u{FEFF}a.key\u{A0}", "a.key", "b.key"),
            ("a.key # it's ours, really", "a.key", "b.key"),
            ("a.key  // ours", "a.key", "b.key"),
            ("a.key # priv\u{FFFD}", "a.key", "b.key"),
            ("./notes #1.txt", "notes #1.txt", "notes #2.txt"),
            ("- a.key", "a.key", "b.key"),
            ("*.pem *.key", "a.key", "a.txt"),
            ("Old README.md", "Old README.md", "README.md"),
            ("*.{pem, key}", "a.key", "a.txt"),
            ("*.{pem,key}", "a.{pem,key}", "a.txt"),
            ("{{slug}}/*.{env,key}", "{{slug}}/a.env", "other/a.env"),
            ("a}b", "a}b", "ab"),
            ("app/[user-id]/*.[jt]s", "app/[user-id]/a.ts", "app/[user-id]/a.cs"),
            ("keys//./a.txt", "keys/a.txt", "a.txt"),
            ("keys/.", "keys/a.txt", "a.txt"),
            ("keys\\.env", "keys/.env", ".env"),
            ("keys/**.pem", "keys/old/a.pem", "a.pem"),
            ("cl?s.txt", "cl\u{E9}s.txt", "cl\u{E9}\u{E9}s.txt"),
            ("[а-в].txt", "Б.txt", "г.txt"),
            ("[!A-Z].txt", "a.txt", "ab.txt"),
            ("[[:upper:]].txt", "A.txt", "1.txt"),
            ("/srv/u[1]/app/a.key", "a.key", "b.key"),
            ("/srv/*/app/keys/", "keys/a", "a"),
            ("//srv/**/a.key", "sub/a.key", "b.key"),
            ("/srv", "srv/a", "a"),
            ("/*\n!/src", "a", "src/a"),
            ("*.log\n!keep.log", "KEEP.log", "keep.log"),
            ("./*.log\n!./keep.log", "a.log", "keep.log"),
            ("*.log\n!{a,b}.log", "a.log", "a.txt"),
            ("a\\ ", "a ", "a"),
        ] {
            assert!(covers(lines, covered), "{lines:?} should cover {covered:?}");
            assert!(!covers(lines, free), "{lines:?} should not cover {free:?}");
        }
    }

    #[test]
    fn a_pattern_that_can_match_nothing_is_refused_with_the_right_form() {
        for (pattern, advice) in [
            ("$HOME/.ssh", "as in ~/.ssh"),
            ("${HOME}/.ssh", "as in ~/.ssh"),
            ("%USERPROFILE%\\.ssh", "as in ~/.ssh"),
            ("/home/$USER/a", "variables"),
            ("${workspaceFolder}/a", "variables"),
            ("%AppData%/a", "variables"),
            ("~bob/.ssh", "only ~/"),
            ("../app/a", "from the root"),
            ("a/../b # c", "from the root"),
            ("'a.txt'", "as in a.txt"),
            ("“a.txt”", "as in a.txt"),
            ("a.txt, *.pem", "list"),
            ("*.key,*.pem", "list"),
            ("*.(key|pem)", "list"),
            ("keys\\a.txt", "as in keys/a.txt"),
            ("keys\\", "as in keys/"),
            ("keys\tls", "backslash"),
            ("*.{cfg,ini", "not closed"),
            ("a[bc", "not closed"),
            ("FileRead(a)", "as in a"),
            ("a) Read(b", "several rules"),
            ("\u{656B}\u{7379}\u{0A0D}", "encoding"),
            ("file:///a/b", "as in //a/b"),
            (".*\\.pem$", "regular expression"),
            ("./", "as in **"),
            ("cl\u{FFFD}s.txt", "UTF-8"),
            (&"{a,b}".repeat(30), "too many"),
        ] {
            let bad = RestrictionPatterns::parse(&["# ours", pattern]).unwrap_err();
            assert_eq!(bad.index, 1);
            assert!(bad.mistake.to_string().contains(advice), "{pattern}: {}", bad.mistake);
        }
    }

    #[test]
    fn the_odd_lines_of_common_ignore_files_are_accepted_and_cover_no_more() {
        let lines = "$RECYCLE.BIN/\n~$*.doc*\n*$py.class\n*,cover\n$tf/\n\\#*\\#\n.\\#*\n*~\nIcon[\r]\n[Aa][Rr][Mm]/\n\
            routes/$id.tsx\n* 2.*\n*- [Bb]ackup ([0-9]).rdl\nC#/\n  # it's a comment, indented\n!a[\nSmith[,] J.pdf";
        assert!(covers(lines, "routes/$id.tsx") && covers(lines, "Smith, J.pdf"));
        assert!(!covers(lines, "src/main.rs") && !covers(lines, "C/a.c"));
    }
}
