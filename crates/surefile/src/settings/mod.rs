//! What a user can set, and the sources that settings come from.

mod keys;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use etcetera::BaseStrategy;
use surefile_text::names::escaped;
use surefile_text::{Budget, Document, Encoding, Hints, line_span};
use toml::{Spanned, Value};

use crate::disk;
use crate::patterns::Patterns;

const LONGEST_FILE: u64 = 1 << 20;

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
    pub(crate) absolute_paths: bool,
    pub(crate) read_guard: ReadGuard,
    pub(crate) merge_stale: bool,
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
    pub(crate) ledger_files: usize,
    pub(crate) ledger_bytes: usize,
    pub(crate) hard_links: HardLinks,
    pub(crate) in_place: Patterns,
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
    /// Never.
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
            absolute_paths: false,
            read_guard: ReadGuard::Seen,
            merge_stale: false,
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
            ledger_files: 10_000,
            ledger_bytes: 64 << 20,
            hard_links: HardLinks::Auto,
            in_place: Patterns::default(),
            encodings: Vec::new(),
        }
    }

    /// The `mode` setting.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Sets `mode`.
    #[must_use]
    pub fn with_mode(self, mode: Mode) -> Self {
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
        keys::apply(&mut self, key.trim(), &value).map_err(SetupError)?;
        Ok(self)
    }

    /// Applies a TOML file.
    pub fn load(self, path: impl AsRef<Path>) -> Result<Self, SetupError> {
        let path = path.as_ref();
        self.apply_file(path, disk::read_settings(path, LONGEST_FILE))
    }

    /// Applies the user's own `surefile/config.toml`, if there is one.
    pub fn load_user(self) -> Result<Self, SetupError> {
        let Ok(platform) = etcetera::choose_base_strategy() else { return Ok(self) };
        let path = platform.config_dir().join("surefile").join("config.toml");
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
        Budget::new(self.max_bytes, self.max_tokens)
    }

    fn apply_file(mut self, path: &Path, read: std::io::Result<Vec<u8>>) -> Result<Self, SetupError> {
        let name = path.display();
        let bytes =
            read.map_err(|error| SetupError(format!("cannot read the settings file {name}: {error}")))?;
        let encoding = surefile_text::detect(&bytes, Hints { extension: "toml", ..Hints::default() })
            .map_err(|binary| SetupError(format!("{name} is {}, not settings in TOML", binary.0)))?;
        let document = Document::new(bytes, encoding);
        // Old editors end a file with Ctrl-Z.
        let text = document.text().trim_end_matches('\u{1A}');
        let at = |offset: usize, cause: &str| {
            let offset = text.floor_char_boundary(offset);
            SetupError(format!("{name}, line {}: {cause}", line_span(text, offset..offset).start()))
        };
        let table: BTreeMap<Spanned<String>, Value> = toml::from_str(text)
            .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?;
        for (key, value) in &table {
            keys::apply(&mut self, key.get_ref(), value).map_err(|cause| at(key.span().start, &cause))?;
        }
        Ok(self)
    }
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
