//! The user's `allow`, `ask` and `deny` rules.

use std::path::Path;

use crate::base::permission::Act;
use crate::config::pattern_list::{unrooted, with_slashes};
use crate::config::patterns::Patterns;
use crate::config::restriction_patterns::{BadLine, RestrictionPatterns};
use crate::disk::windows_names;

/// An `allow` rule. Unlike a restriction it is read in only one way, since a misreading merely allows too little.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    act: Act,
    patterns: Patterns,
    /// Whether the pattern matches absolute paths, rather than paths relative to a root.
    is_absolute: bool,
    /// The pattern without a leading slash, if it is relative to a root.
    from_root: Option<String>,
}

/// A `deny` or `ask` rule, or an ignore file.
#[derive(Clone, Debug)]
pub(crate) struct Restriction {
    /// The rule as the user wrote it, or the name of the ignore file.
    pub(crate) text: String,
    act: Act,
    patterns: RestrictionPatterns,
}

/// The rules that can only restrict. A project's own files may set these.
#[derive(Clone, Debug, Default)]
pub(crate) struct Restrictions {
    pub(crate) deny: Vec<Restriction>,
    pub(crate) ask: Vec<Restriction>,
    /// The files into which no secret may be written.
    pub(crate) shared: Vec<RestrictionPatterns>,
}

/// A path that rules are checked against.
pub(crate) struct Subject<'a> {
    pub(crate) absolute: &'a Path,
    pub(crate) relative: &'a Path,
    pub(crate) is_dir: bool,
}

impl Rule {
    /// The error says what is wrong.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (act, pattern) = split_rule(text)?;
        if cfg!(windows) && windows_names::has_backslash_separator(pattern) {
            return Err(format!(
                "holds \"{text}\", whose pattern would match nothing; separate names with /"
            ));
        }
        let has_drive = cfg!(windows) && pattern.trim_start_matches('/').get(1..3) == Some(":/");
        let in_home = pattern
            .strip_prefix("~/")
            .zip(std::env::home_dir().and_then(|home| crate::disk::real_path(&home).ok()));
        let absolute = in_home
            .map(|(rest, home)| format!("/{}/{rest}", literally(&unrooted(&home))))
            .or(has_drive.then(|| format!("/{}", windows_names::in_rules(pattern))))
            .or(pattern.strip_prefix("//").map(|rest| format!("/{rest}")));
        let is_absolute = absolute.is_some();
        let pattern = absolute.unwrap_or_else(|| {
            pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern).into()
        });
        let from_root = (!is_absolute).then(|| pattern.trim_start_matches('/').into());
        let patterns = Patterns::new([pattern.as_str()])
            .map_err(|cause| format!("holds \"{text}\", with a bad pattern: {cause}"))?;
        Ok(Self { act, patterns, is_absolute, from_root })
    }

    /// The text of a rule that allows `act` on exactly this root-relative path.
    pub(crate) fn text_for(act: Act, relative: &Path) -> String {
        let (tool, pattern) = (if act == Act::Edit { "FileEdit" } else { "FileWrite" }, literally(relative));
        let is_anchored = pattern.contains('/') && !pattern.starts_with(['!', '#', '~']);
        format!("{tool}({}{pattern})", if is_anchored { "" } else { "./" })
    }

    /// Whether the pattern is exactly this root-relative path, with no wildcard.
    pub(crate) fn names_exactly(&self, relative: &Path) -> bool {
        self.from_root == Some(literally(relative))
    }

    /// Whether it allows `act`. To allow writing a file is to allow editing it, but not the reverse.
    pub(crate) fn allows(&self, act: Act, subject: &Subject<'_>) -> bool {
        let path = if self.is_absolute { unrooted(subject.absolute) } else { subject.relative.into() };
        self.act >= act && self.patterns.matches_entry(&path, subject.is_dir)
    }

    pub(crate) fn is_about_reading(&self) -> bool {
        self.act == Act::Read
    }
}

impl Restriction {
    /// The error says what is wrong.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (act, pattern) = split_rule(text)?;
        let patterns =
            RestrictionPatterns::parse(&[pattern]).map_err(|bad| format!("holds \"{text}\", and {bad}"))?;
        Ok(Self { text: text.into(), act, patterns })
    }

    /// An ignore file, as a rule against reading.
    pub(crate) fn of_ignore_file(name: &str, text: &str) -> Result<Self, BadLine> {
        // A CR is a line ending only in a file without LF. Elsewhere it can be part of a name, as in `Icon[\r]`.
        let ending = if text.contains('\n') { '\n' } else { '\r' };
        let patterns = RestrictionPatterns::parse(&Vec::from_iter(text.split(ending)))?;
        Ok(Self { text: name.into(), act: Act::Read, patterns })
    }

    pub(crate) fn is_about_reading(&self) -> bool {
        self.act == Act::Read
    }

    /// Whether it restricts `act`. A rule about reading covers every act, and any other rule covers every change.
    pub(crate) fn restricts(&self, act: Act, subject: &Subject<'_>) -> bool {
        (self.act == Act::Read || act != Act::Read) && self.patterns.covers(subject)
    }
}

impl Restrictions {
    /// Marks these as the rules of a project's folder; see [`RestrictionPatterns::set_folder`].
    pub(crate) fn set_folder(&mut self, dir: &Path) {
        let rules = self.deny.iter_mut().chain(&mut self.ask).map(|rule| &mut rule.patterns);
        rules.chain(&mut self.shared).for_each(|patterns| patterns.set_folder(dir));
    }
}

/// Whether a text has the shape of a rule, whatever its pattern is.
pub(crate) fn is_rule(text: &str) -> bool {
    split_rule(text).is_ok()
}

/// Splits a rule such as `FileRead(PATTERN)` into its act and its pattern.
fn split_rule(text: &str) -> Result<(Act, &str), String> {
    let malformed = || {
        format!("holds \"{text}\", which is not FileRead(PATTERN), FileEdit(PATTERN) or FileWrite(PATTERN)")
    };
    let (tool, pattern) =
        text.trim().strip_suffix(')').and_then(|rest| rest.split_once('(')).ok_or_else(malformed)?;
    let act = match tool.trim().trim_start_matches("File") {
        "Read" => Act::Read,
        "Edit" => Act::Edit,
        "Write" => Act::Write,
        _ => return Err(malformed()),
    };
    let pattern = pattern.trim();
    if pattern.is_empty() || pattern.starts_with(['!', '#']) {
        return Err(format!(
            "holds \"{text}\", whose pattern would match nothing; put a backslash before a leading ! or #"
        ));
    }
    Ok((act, pattern))
}

/// A pattern that matches exactly this path. It uses `[*]` rather than `\*`, since on Windows a backslash in a rule is an error.
fn literally(path: &Path) -> String {
    let escape = |character| match character {
        '*' | '?' | '[' | '{' | '}' => format!("[{character}]"),
        '\\' => r"\\".into(),
        _ => character.to_string(),
    };
    with_slashes(&path.to_string_lossy()).chars().map(escape).collect()
}
