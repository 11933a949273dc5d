//! What a user can set, and the sources that settings come from.

mod file;
mod keys;
mod lsp;
mod report;
mod values;

use std::fmt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
pub(crate) use file::add_project_file;
pub use keys::Settings;
pub(crate) use lsp::Lsp;
use surefile_text::names::escaped;
use surefile_text::{Budget, Encoding};
use toml::Value;

use crate::base::request::Served;
use crate::config::patterns::Patterns;
use crate::disk;
pub(crate) use report::Given;
use report::Source;

pub(crate) const LONGEST_FILE: u64 = 1 << 20;

/// Patterns of files, their encoding, and whether a new file gets a byte-order mark.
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

/// A setting or a root that cannot be used. Its message names the cause and the fix.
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
        // The default lists the native tools, but unlike a value that the user sets, it lets any tool be called.
        Self { tools: Served::default(), ..keys::defaults() }
    }

    /// Sets `mode`.
    #[must_use]
    pub fn with_mode(mut self, mode: Mode) -> Self {
        let word = match mode {
            Mode::Ask => "ask",
            Mode::Allow => "allow",
            Mode::ReadOnly => "read-only",
        };
        // A program calls this to choose its own default, so the value does not count as set by the user.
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
