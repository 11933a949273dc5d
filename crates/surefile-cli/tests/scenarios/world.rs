//! Carrying out a scenario's steps in a directory of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use surefile_text::{Encoding, Target, encode_new, estimate_tokens};

use crate::drivers::{Driver, Face, state_dir};
use crate::script;

pub(crate) struct World {
    face: Face,
    settings: Vec<String>,
    driver: Option<Driver>,
    reply: String,
    root: PathBuf,
    _dir: tempfile::TempDir,
}

impl World {
    pub(crate) fn new(face: Face) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(dir.path()).unwrap().join("app");
        fs::create_dir(&root).unwrap();
        Self { face, settings: Vec::new(), driver: None, reply: String::new(), root, _dir: dir }
    }

    pub(crate) fn run(&mut self, source: &str) -> Result<(), String> {
        let source = source.replace("$ROOT", &neutral(self.root.to_str().unwrap()));
        if let Some(setting) = source.strip_prefix("set ") {
            assert!(self.driver.is_none(), "settings come first");
            self.settings.push(setting.into());
            return Ok(());
        }
        let raw = script::words(&source);
        let owned: Vec<_> = raw.iter().map(|word| String::from_utf8_lossy(word)).collect();
        let words: Vec<&str> = owned.iter().map(AsRef::as_ref).collect();
        let bytes = || match words.get(3) {
            Some(label) => {
                encode_new(words[2], Target { encoding: Encoding::for_label(label), crlf: None }).unwrap()
            }
            None => raw[2].clone(),
        };
        let path = self.root.join(words.get(1).unwrap_or(&""));
        match words[..] {
            ["file", ..] => put(&path, &bytes()),
            ["lines", _, count] => {
                put(
                    &path,
                    (1..=count.parse().unwrap())
                        .map(|n: u32| format!("line {n}.\n"))
                        .collect::<String>()
                        .as_bytes(),
                );
            }
            ["seen", name, ..] => {
                put(&path, &bytes());
                return self.call("read", json!({"file_path": name}), &[]);
            }
            ["symlink", _, target] => symlink(target, &path),
            ["hardlink", _, target] => fs::hard_link(self.root.join(target), path).unwrap(),
            ["mode", _, mode] => set_mode(&path, u32::from_str_radix(mode, 8).unwrap()),
            ["unix"] => {}
            ["remove", _] => fs::remove_file(path).unwrap(),
            ["touch", _] => set_modified(&path, SystemTime::now() + Duration::from_secs(999)),
            ["read", name, ref rest @ ..] => return self.call("read", json!({"file_path": name}), rest),
            ["edit", name, old, new, ref rest @ ..] => {
                return self.call(
                    "edit",
                    json!({"file_path": name, "old_string": old, "new_string": new}),
                    rest,
                );
            }
            ["write", name, content, ref rest @ ..] => {
                return self.call("write", json!({"file_path": name, "content": content}), rest);
            }
            ["call", tool, arguments, ref rest @ ..] => {
                return self.call(tool, serde_json::from_str(arguments).unwrap(), rest);
            }
            ["patch", body, ref rest @ ..] => {
                return self.call(
                    "apply_patch",
                    json!({"input": format!("*** Begin Patch\n{body}*** End Patch")}),
                    rest,
                );
            }
            ["editor", command, name, ref rest @ ..] => {
                return self.call(
                    "str_replace_based_edit_tool",
                    json!({"command": command, "path": name}),
                    rest,
                );
            }
            ["glob" | "grep", pattern, ref rest @ ..] => {
                return self.call(words[0], json!({"pattern": pattern}), rest);
            }
            ["reply", text] => return self.expect(neutral(&self.reply) == neutral(text)),
            ["says", ref phrases @ ..] => {
                return self
                    .expect(phrases.iter().all(|phrase| neutral(&self.reply).contains(&neutral(phrase))));
            }
            ["hides", ref phrases @ ..] => {
                return self
                    .expect(!phrases.iter().any(|phrase| neutral(&self.reply).contains(&neutral(phrase))));
            }
            ["holds", ..] => {
                let held = fs::read(path).map_err(|error| error.to_string())?;
                return if held == bytes() {
                    Ok(())
                } else {
                    Err(format!("it holds \"{:.400}\"", held.escape_ascii().to_string()))
                };
            }
            ["tree", ref names @ ..] => {
                let tree = self.tree();
                let found: Vec<_> = tree
                    .keys()
                    .filter_map(|path| path.strip_prefix(&self.root).ok()?.to_str().map(neutral))
                    .skip(1)
                    .collect();
                return if found == names { Ok(()) } else { Err(format!("the tree is {found:?}")) };
            }
            _ => panic!("not a step: {source}"),
        }
        Ok(())
    }

    fn call(&mut self, tool: &str, mut arguments: Value, rest: &[&str]) -> Result<(), String> {
        let (options, code) = match rest {
            [options @ .., "=>", code] => (options, Some(code)),
            options => (options, None),
        };
        for (name, value) in options.iter().map(|option| option.split_once('=').unwrap()) {
            arguments[name] = serde_json::from_str(value).unwrap_or_else(|_| value.into());
        }
        let changes_nothing = ["read", "glob", "grep"].contains(&tool)
            || code.is_some()
            || arguments.get("dry_run").is_some_and(|flag| flag == true);
        let may_remove = ["apply_patch", "move_file", "move", "delete", "undo"].contains(&tool)
            || arguments["command"] == "undo_edit";
        let before = self.tree();
        let driver = self.driver.get_or_insert_with(|| Driver::start(self.face, &self.root, &self.settings));
        let (is_refused, reply) = driver.call(tool, arguments);
        self.reply = reply;
        let after = self.tree();

        self.expect(
            is_refused == code.is_some()
                && code.is_none_or(|code| self.reply.starts_with(&format!("error[{code}]: "))),
        )?;
        let setting = |key: &str| {
            self.settings.iter().find_map(|setting| setting.strip_prefix(key)?.parse::<u64>().ok())
        };
        let fits = self.reply.len() as u64 <= setting("max_bytes=").unwrap_or(40_000)
            && estimate_tokens(&self.reply) <= setting("max_tokens=").unwrap_or(20_000);
        match () {
            () if !fits => Err(format!("the reply is over budget: {} bytes", self.reply.len())),
            () if changes_nothing && before != after => Err("the files changed".into()),
            () if after.keys().any(|path| path.to_string_lossy().contains(".surefile-")) => {
                Err("a temporary file was left".into())
            }
            () if before
                .iter()
                .any(|(path, (mode, _))| after.get(path).map_or(!may_remove, |now| now.0 != *mode)) =>
            {
                Err("a mode or link was lost".into())
            }
            () => Ok(()),
        }
    }

    fn expect(&self, holds: bool) -> Result<(), String> {
        if holds { Ok(()) } else { Err(format!("the reply is {:.1500}", format!("{:?}", self.reply))) }
    }

    /// The mode and content of everything in and beside the root.
    fn tree(&self) -> BTreeMap<PathBuf, ((fs::FileType, fs::Permissions), Vec<u8>)> {
        let (mut tree, mut dirs) = (BTreeMap::new(), vec![self.root.parent().unwrap().to_owned()]);
        while let Some(dir) = dirs.pop() {
            for path in fs::read_dir(dir)
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .filter(|path| *path != state_dir(&self.root))
            {
                let metadata = fs::symlink_metadata(&path).unwrap();
                dirs.extend(metadata.is_dir().then(|| path.clone()));
                let content = if metadata.is_file() { fs::read(&path).unwrap() } else { Vec::new() };
                tree.insert(path, ((metadata.file_type(), metadata.permissions()), content));
            }
        }
        tree
    }
}

fn put(path: &Path, bytes: &[u8]) {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
    modified.into_iter().for_each(|time| set_modified(path, time));
}

fn set_modified(path: &Path, time: SystemTime) {
    fs::File::options().read(true).write(cfg!(windows)).open(path).unwrap().set_modified(time).unwrap();
}

/// Scenarios write paths with slashes.
fn neutral(text: &str) -> String {
    if cfg!(windows) { text.replace('\\', "/") } else { text.into() }
}

/// Windows allows them only in Developer Mode or to an administrator. Wine reports success and makes nothing.
pub(crate) fn can_make_symlinks() -> bool {
    #[cfg(unix)]
    return true;
    #[cfg(windows)]
    {
        let dir = tempfile::tempdir().unwrap();
        let link = dir.path().join("link");
        std::os::windows::fs::symlink_file("target", &link).is_ok() && link.is_symlink()
    }
}

fn symlink(target: &str, path: &Path) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, path).unwrap();
    #[cfg(windows)]
    match (target.replace('/', "\\"), path.with_file_name(target).is_dir()) {
        (target, true) => std::os::windows::fs::symlink_dir(target, path).unwrap(),
        (target, false) => std::os::windows::fs::symlink_file(target, path).unwrap(),
    }
}

fn set_mode(path: &Path, mode: u32) {
    let mut permissions = fs::metadata(path).unwrap().permissions();
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(windows)]
    permissions.set_readonly(mode & 0o222 == 0);
    fs::set_permissions(path, permissions).unwrap();
}
