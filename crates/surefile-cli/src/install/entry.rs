//! The command in a host's entry: reading it, and merging what `install` needs into it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::draft::Draft;
use super::hosts::{Host, Scope, variable};
use super::{Outcome, files, program};
use crate::args::Common;
use crate::{serve, setup};

/// Cursor and VS Code replace this with the open folder.
pub(crate) const WORKSPACE_FOLDER: &str = "${workspaceFolder}";

/// The command line with which a host starts the server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Launch {
    /// The program, with any arguments that lead to surefile: an interpreter's, or those of the user's wrapper.
    pub(crate) program: Vec<String>,
    /// surefile's own arguments.
    pub(crate) arguments: Vec<String>,
    /// Whether the program is surefile itself, as opposed to a wrapper.
    pub(crate) is_direct: bool,
}

impl Launch {
    /// This program's `serve`, with nothing more.
    pub(crate) fn own() -> Outcome<Self> {
        let words = program::lasting_command()?;
        let program = words.iter().map(|word| literal(Path::new(word))).collect::<Outcome<_>>()?;
        Ok(Self { program, arguments: vec!["serve".into()], is_direct: true })
    }

    /// The command in the host's entry, or `None` if there is no entry or it has no command.
    pub(crate) fn read(host: Host, file: &Draft) -> Outcome<Option<Self>> {
        let keys = command_keys(host, file);
        let mut words = Vec::new();
        for field in ["command", "args"] {
            let keys = [&keys, &[field][..]].concat();
            match file.get(&keys) {
                None | Some(Value::Null) if words.is_empty() => return Ok(None),
                None | Some(Value::Null) => {}
                Some(Value::String(word)) if field == "command" => words.push(word.clone()),
                Some(list) => words.extend(
                    serde_json::from_value::<Vec<String>>(list.clone())
                        .map_err(|_| file.wrong_type(&keys, "in the form that this host takes"))?,
                ),
            }
        }
        let Some(first) = words.first().map(Path::new) else { return Ok(None) };
        let own = Self::own()?.program;
        let is_python_main = |word: &String| Path::new(word).ends_with("_surefile/__main__.py");
        let serve_at = words.iter().position(|word| word == "serve");
        let (length, is_direct) = if words.starts_with(&own) {
            (own.len(), true)
        } else if let Some(index) = words.iter().position(is_python_main) {
            (index + 1, true)
        } else if first.file_stem().is_some_and(|name| name == "surefile")
            || serve_at == Some(1) && first.is_absolute() && !files::exists(first)
        {
            (1, true)
        } else {
            (serve_at.unwrap_or(words.len()).max(1), false)
        };
        let arguments = words.split_off(length);
        Ok(Some(Self { program: words, arguments, is_direct }))
    }

    /// Adds the flags that `install` was given, and those that stand for variables, which hosts do not pass on.
    pub(crate) fn add_flags(&mut self, common: &Common) -> Outcome<()> {
        let (user_config, state_dir) = chosen_places(common)?;
        for (flag, path) in [("--user-config", user_config), ("--state-dir", state_dir)] {
            if let Some(path) = path {
                self.set_flag(flag, literal(&path)?);
            }
        }
        for (flag, paths) in [("--root", &common.roots), ("--config", &common.configs)] {
            for path in paths {
                self.add_flag(flag, literal(&absolute(path)?)?);
            }
        }
        for (key, value) in &common.settings {
            self.add_flag("--set", format!("{key}={value}"));
        }
        Ok(())
    }

    /// Adds the project's root, for hosts that may not send one.
    pub(crate) fn add_default_root(&mut self, host: Host, scope: &Scope) -> Outcome<()> {
        if self.arguments.iter().any(|word| word == "--root") {
            return Ok(());
        }
        if host == Host::ClaudeDesktop {
            let dir = serve::default_root().ok_or(
                "Claude Desktop names no project. Run this in the project's directory, or give --root DIR.",
            )?;
            self.add_flag("--root", literal(dunce::simplified(&dir))?);
        } else if host == Host::Cursor && scope.is_project() {
            self.add_flag("--root", WORKSPACE_FOLDER.into());
        }
        Ok(())
    }

    pub(super) fn write(&self, host: Host, file: &mut Draft) -> Outcome<()> {
        let keys = command_keys(host, file);
        let field = |name| [&keys, &[name][..]].concat();
        let words = self.words();
        if host == Host::Opencode {
            file.set(&field("type"), json!("local"))?;
            return file.set(&field("command"), json!(words));
        }
        if matches!(host, Host::ClaudeCode | Host::Cursor | Host::Vscode) {
            file.set_default(&field("type"), json!("stdio"))?;
        }
        file.set(&field("command"), json!(words[0]))?;
        file.set(&field("args"), json!(words[1..]))
    }

    pub(crate) fn words(&self) -> Vec<String> {
        [&self.program[..], &self.arguments].concat()
    }

    /// Adds flags at the end, or before a `--`, after which they would be taken for directories.
    pub(crate) fn push_flags(&mut self, words: impl IntoIterator<Item = String>) {
        let end = self.arguments.iter().position(|word| word == "--").unwrap_or(self.arguments.len());
        self.arguments.splice(end..end, words);
    }

    /// For a flag that may appear only once.
    fn set_flag(&mut self, flag: &str, value: String) {
        let joined = format!("{flag}=");
        match self.arguments.iter().rposition(|word| word == flag || word.starts_with(&joined)) {
            Some(index) if self.arguments[index] != flag => self.arguments[index] = joined + &value,
            Some(index) if index + 1 < self.arguments.len() => self.arguments[index + 1] = value,
            Some(_) => self.arguments.push(value),
            None => self.push_flags([flag.into(), value]),
        }
    }

    fn add_flag(&mut self, flag: &str, value: String) {
        // The last value for a key wins, so an equal earlier one does not help.
        let key = value.split_once('=').map(|(key, _)| format!("{key}=")).filter(|_| flag == "--set");
        let adds_up = ["allow=", "ask=", "deny=", "secrets.block="].map(String::from);
        let overridden = key.filter(|key| !adds_up.contains(key));
        let mut given = self.arguments.windows(2).filter(|pair| pair[0] == flag).map(|pair| &pair[1]);
        let is_given = match overridden {
            Some(key) => given.rfind(|other| other.starts_with(&key)) == Some(&value),
            None => given.any(|other| *other == value),
        };
        if !is_given {
            self.push_flags([flag.into(), value]);
        }
    }
}

/// The keys of the object that holds `command`. Cline's own command nests it one level deeper.
pub(crate) fn command_keys(host: Host, file: &Draft) -> Vec<&'static str> {
    let [list, name] = host.entry_keys();
    let is_nested = file.get(&[list, name, "transport"]).is_some_and(Value::is_object);
    if is_nested { vec![list, name, "transport"] } else { vec![list, name] }
}

/// The user's settings file and the state directory, where a flag or a variable chose them.
fn chosen_places(common: &Common) -> Outcome<(Option<PathBuf>, Option<PathBuf>)> {
    let workspace = setup::builder(Vec::new(), common).build().map_err(|error| error.to_string())?;
    let report = workspace.settings_report();
    let chosen = |flag: &Option<PathBuf>, field: &str, variables: &[&str]| match flag {
        Some(path) => absolute(path).map(Some),
        None if variables.iter().any(|name| variable(name).is_some()) => {
            Ok(report[field].as_str().map(Into::into))
        }
        None => Ok(None),
    };
    Ok((
        chosen(&common.user_config, "user_file", &["XDG_CONFIG_HOME"])?,
        chosen(&common.state_dir, "state_dir", &["SUREFILE_STATE_DIR", "XDG_STATE_HOME"])?,
    ))
}

pub(crate) fn absolute(path: &Path) -> Outcome<PathBuf> {
    std::path::absolute(path).map_err(|error| format!("cannot use the path {path:?}: {error}."))
}

/// A path as text that no host takes for one of its variables.
fn literal(path: &Path) -> Outcome<String> {
    let text =
        path.to_str().ok_or(format!("the path {path:?} is not Unicode, which hosts need. Rename it."))?;
    match ["${", "{env:", "{file:"].iter().find(|start| text.contains(**start)) {
        Some(start) => Err(format!("hosts would read the `{start}` in {text} as a variable. Rename it.")),
        None => Ok(text.into()),
    }
}
