//! The settings in force, and where each came from.

use std::path::PathBuf;

use toml::Value;

use super::{Settings, keys};

/// Where a value came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Default,
    /// The user's own file, or one that was named.
    File(PathBuf),
    /// [`Settings::set`].
    Set,
    /// A root's `.surefile.toml`.
    Project(PathBuf),
}

/// One value that was applied to a key, with its source.
#[derive(Clone, Debug)]
pub(crate) struct Given {
    pub(super) key: &'static str,
    pub(super) value: Value,
    pub(super) source: Source,
}

impl Settings {
    /// Each key with its default, description and accepted values. The manual's reference is written from this.
    #[doc(hidden)]
    pub fn reference() -> serde_json::Value {
        let describe = |key: &keys::Key| {
            let (choices, least) = (key.bounds)();
            serde_json::json!({
                "key": key.name,
                "default": key.default_value(),
                "description": key.description.trim(),
                "choices": choices,
                "least": least,
            })
        };
        keys::KEYS.iter().map(describe).collect()
    }

    /// Every key, as in `surefile config --json`. One that adds up has an entry for each of its sources.
    pub(crate) fn report(&self, from_projects: &[Given]) -> Vec<serde_json::Value> {
        let mut entries = Vec::new();
        for key in keys::KEYS {
            let mut given =
                Vec::from_iter(self.given.iter().chain(from_projects).filter(|given| given.key == key.name));
            if !key.adds_up {
                given.drain(..given.len().saturating_sub(1));
            }
            let default = Given { key: key.name, value: key.default_value(), source: Source::Default };
            if given.is_empty() {
                given.push(&default);
            }
            entries.extend(given.into_iter().map(|given| given.entry(key)));
        }
        entries
    }
}

impl Given {
    fn entry(&self, key: &keys::Key) -> serde_json::Value {
        let (source, path) = match &self.source {
            Source::Default => ("default", None),
            Source::File(path) => ("file", Some(path)),
            Source::Set => ("set", None),
            Source::Project(path) => ("project", Some(path)),
        };
        // One rule may be given without a list around it.
        let value = match &self.value {
            Value::String(_) if key.adds_up => &Value::Array(vec![self.value.clone()]),
            value => value,
        };
        let path = path.map(|path| path.to_string_lossy());
        serde_json::json!({"key": self.key, "value": value, "source": source, "path": path})
    }
}
