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

/// A value that a key was given.
#[derive(Clone, Debug)]
pub(crate) struct Given {
    pub(super) key: &'static str,
    pub(super) value: Value,
    pub(super) source: Source,
}

impl Settings {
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
            given.extend(given.is_empty().then_some(&default));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_has_the_default_that_is_reported() {
        // Until `tools` is set, a tool that is not listed can still be called. The lists only ever grow.
        for key in keys::KEYS.iter().filter(|key| key.name != "tools" && !key.adds_up) {
            let set = Settings { given: Vec::new(), ..Settings::new().set(key.name, key.default).unwrap() };
            // An empty set of patterns has no root, which makes no difference.
            let [set, usual] =
                [set, Settings::new()].map(|it| format!("{it:?}").replace("root: \".\"", "root: \"\""));
            assert_eq!(set, usual, "{}", key.name);
        }
    }
}
