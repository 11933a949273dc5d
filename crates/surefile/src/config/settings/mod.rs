//! What a user can set, and the sources that settings come from.

mod file;
mod keys;
mod lsp;
mod report;

use std::fmt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
pub(crate) use file::add_project_file;
pub(crate) use lsp::Lsp;
use surefile_text::names::escaped;
use surefile_text::{Budget, Encoding};
use toml::Value;

use crate::config::host_terms::HostTerms;
use crate::config::patterns::Patterns;
use crate::config::rules::{Restrictions, Rule};
use crate::disk;
use crate::tools::Served;
pub(crate) use report::Given;
use report::Source;

pub(crate) const LONGEST_FILE: u64 = 1 << 20;

/// The settings of a [`Workspace`](crate::Workspace). The keys are listed in the manual.
///
/// Each source overrides those before it:
///
/// ```
/// let settings = surefile::Settings::new().set("stale", "merge")?.set("max_tokens", "8000")?;
/// # Ok::<(), surefile::SetupError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) mode: Mode,
    pub(crate) tools: Served,
    pub(crate) absolute_paths: bool,
    pub(crate) read_guard: ReadGuard,
    pub(crate) merge_stale: bool,
    pub(crate) confirm: bool,
    pub(crate) hide_secrets: bool,
    pub(crate) tolerant: bool,
    pub(crate) curl_everywhere: bool,
    pub(crate) aliases: Vec<(String, String)>,
    pub(crate) write_verbatim: bool,
    pub(crate) dedup: Dedup,
    pub(crate) sync: bool,
    pub(crate) images: bool,
    pub(crate) agent_argument: bool,
    pub(crate) max_tokens: u64,
    pub(crate) max_bytes: usize,
    /// This is no key. It is set in the copy of the settings that one host's calls use.
    pub(crate) host: HostTerms,
    pub(crate) ledger_files: usize,
    pub(crate) ledger_bytes: usize,
    pub(crate) hard_links: HardLinks,
    pub(crate) in_place: Patterns,
    pub(crate) allow: Vec<Rule>,
    pub(crate) restrictions: Restrictions,
    /// The files that settings were read from, or would be.
    pub(crate) files: Vec<PathBuf>,
    /// Every value that was applied, in order.
    given: Vec<Given>,
    pub(crate) history: bool,
    pub(crate) history_days: i64,
    pub(crate) history_bytes: i64,
    pub(crate) skills: bool,
    #[cfg_attr(not(feature = "syntax"), allow(dead_code))]
    pub(crate) syntax_check: bool,
    pub(crate) lsp: Lsp,
    /// The longest pattern first, as it is likely the most specific.
    pub(crate) encodings: Vec<ForcedEncoding>,
}

/// Files, their encoding, and whether a new one gets a byte-order mark.
type ForcedEncoding = (Patterns, (Encoding, bool));

/// Whether changes are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Only with a person's approval. This is the default.
    Ask,
    /// Without asking, for a host that confirms tool calls itself.
    Allow,
    /// Only to what an `allow` rule names.
    ReadOnly,
}

/// A setting or a root that cannot be used. Its message names the cause and the way out.
#[derive(Clone, Debug)]
pub struct SetupError(pub(crate) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReadGuard {
    Seen,
    Whole,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dedup {
    Once,
    Always,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HardLinks {
    Auto,
    Keep,
    Detach,
}

impl Settings {
    /// The defaults. No file is read.
    pub fn new() -> Self {
        Self {
            mode: Mode::Ask,
            tools: Served::default(),
            absolute_paths: false,
            read_guard: ReadGuard::Seen,
            merge_stale: false,
            confirm: true,
            hide_secrets: true,
            tolerant: true,
            curl_everywhere: false,
            aliases: Vec::new(),
            write_verbatim: false,
            dedup: Dedup::Once,
            sync: true,
            images: true,
            agent_argument: false,
            max_tokens: 20_000,
            max_bytes: 40_000,
            host: HostTerms::default(),
            ledger_files: 10_000,
            ledger_bytes: 64 << 20,
            hard_links: HardLinks::Auto,
            in_place: Patterns::default(),
            allow: Vec::new(),
            restrictions: Restrictions::default(),
            files: Vec::new(),
            given: Vec::new(),
            history: true,
            history_days: 30,
            history_bytes: 1 << 30,
            skills: true,
            syntax_check: true,
            lsp: Lsp::Named(Vec::new()),
            encodings: Vec::new(),
        }
    }

    /// Sets `mode`.
    #[must_use]
    pub fn with_mode(mut self, mode: Mode) -> Self {
        let word = match mode {
            Mode::Ask => "ask",
            Mode::Allow => "allow",
            Mode::ReadOnly => "read-only",
        };
        // It is how a program chooses its own default.
        self.given.push(Given { key: "mode", value: word.into(), source: Source::Default });
        Self { mode, ..self }
    }

    /// Sets one key. The value is in TOML, and a bare word is a string.
    pub fn set(mut self, key: &str, value: &str) -> Result<Self, SetupError> {
        let value = match value.trim().parse() {
            Ok(value) => value,
            Err(error) if value.trim_start().starts_with(['[', '{', '"', '\'']) => {
                return Err(SetupError(format!(
                    "the value of `{key}` is not TOML: {}",
                    toml::de::Error::message(&error)
                )));
            }
            Err(_) => Value::String(value.trim().to_owned()),
        };
        keys::apply(&mut self, key.trim(), &value, &Source::Set).map_err(SetupError)?;
        Ok(self)
    }

    /// Applies a TOML file.
    pub fn load(self, path: impl AsRef<Path>) -> Result<Self, SetupError> {
        let path = path.as_ref();
        self.apply_file(path, disk::read_settings(path, LONGEST_FILE))
    }

    /// Applies the user's own `surefile/config.toml`, if there is one.
    pub fn load_user(self) -> Result<Self, SetupError> {
        let Some(path) = user_file() else { return Ok(self) };
        match disk::read_settings(&path, LONGEST_FILE) {
            Err(error)
                if matches!(
                    error.kind(),
                    std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(self)
            }
            read => self.apply_file(&path, read),
        }
    }

    pub(crate) fn budget(&self) -> Budget {
        self.host.budget(self.max_bytes, self.max_tokens)
    }

    /// Whether the user gave this key a value.
    pub(crate) fn is_set(&self, key: &str) -> bool {
        self.given.iter().any(|given| given.key == key && given.source != Source::Default)
    }

    fn apply_file(mut self, path: &Path, read: std::io::Result<Vec<u8>>) -> Result<Self, SetupError> {
        let bytes = read.map_err(|error| {
            SetupError(format!("cannot read the settings file {}: {error}", path.display()))
        })?;
        self.files.extend(disk::real_path(path));
        let source = Source::File(path.into());
        file::for_each_key(path, &bytes, |key, value| keys::apply(&mut self, key, value, &source))?;
        Ok(self)
    }
}

pub(crate) fn user_file() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("surefile").join("config.toml"))
}

impl Default for Settings {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escaped(&self.0, &[]))
    }
}

impl std::error::Error for SetupError {}
