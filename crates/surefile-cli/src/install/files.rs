//! Reading a host's settings file, and saving it through the library, as an agent's change is saved.

#![allow(clippy::disallowed_methods, reason = "this only looks at files; the library does all the writing")]

use std::io;
use std::path::{Path, PathBuf};

use surefile::{Answer, Code, FileTools, Mode, Question, Settings, SetupError, Workspace, WriteRequest};
use surefile_text::{Document, Encoding};

use super::Outcome;
use super::hosts::ENTRY;

/// Claude Code's file also holds its state, and grows to megabytes.
const LARGEST_FILE: u64 = 64 << 20;

/// A file as it was read.
#[derive(Clone)]
pub(super) struct Original {
    bytes: Vec<u8>,
    /// The name that `write` has for its encoding.
    encoding: &'static str,
    /// With LF, and without a byte-order mark.
    pub(super) text: String,
}

/// How files are saved.
pub(super) struct Saver {
    pub(super) state_dir: Option<PathBuf>,
    /// Whether only the user may read a new file. Hosts later put keys into theirs.
    pub(super) is_private: bool,
    pub(super) keeps_history: bool,
}

pub(crate) fn exists(path: &Path) -> bool {
    path.exists()
}

pub(crate) fn mentions_surefile(path: &Path) -> bool {
    matches!(read(path), Ok(Some(file)) if file.text.contains(ENTRY))
}

/// `None` if there is no such file.
pub(super) fn read(path: &Path) -> Outcome<Option<Original>> {
    let name = path.display();
    let Some(bytes) = read_bytes(path).map_err(|error| format!("cannot read {name}: {error}."))? else {
        return Ok(None);
    };
    let label = match bytes.as_slice() {
        [0xEF, 0xBB, 0xBF, ..] => "utf-8-bom",
        [0xFF, 0xFE, ..] => "utf-16le",
        [0xFE, 0xFF, ..] => "utf-16be",
        _ => "utf-8",
    };
    let encoding = Encoding::for_label(label).map_or(Encoding::Utf8, |(encoding, _)| encoding);
    let document = Document::new(bytes.clone(), encoding);
    if document.invalid() > 0 || document.text().contains('\0') {
        return Err(format!("{name} is not text in UTF-8. Save it in that encoding, and try again."));
    }
    Ok(Some(Original { bytes, encoding: label, text: document.text().into() }))
}

fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match std::fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(status) if !status.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(status) if status.len() > LARGEST_FILE => Err(io::Error::other("it is over 64 MiB")),
        Ok(_) => std::fs::read(path).map(Some),
    }
}

/// The path with every link resolved, even if the file or the last link's target does not exist yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    match (dunce::canonicalize(path), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (Err(error), Some(dir), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            match std::fs::read_link(path) {
                Ok(target) => real_path(&dir.join(target)),
                Err(_) => real_path(dir).join(name),
            }
        }
        _ => path.into(),
    }
}

/// The directories that a save of this file would make, the deepest first.
pub(super) fn missing_dirs(path: &Path) -> Vec<PathBuf> {
    real_path(path).ancestors().skip(1).take_while(|dir| !dir.exists()).map(PathBuf::from).collect()
}

/// The nearest directory above a resolved path that exists.
pub(super) fn existing_parent(real: &Path) -> &Path {
    real.ancestors().skip(1).find(|dir| dir.exists()).unwrap_or(real)
}

impl Saver {
    /// Gives the file this text in its own encoding and line endings, or with `None` deletes it.
    /// It is refused if the file no longer holds `old`.
    pub(super) fn save(&self, path: &Path, old: Option<&Original>, new: Option<&str>) -> Outcome<()> {
        let real = real_path(path);
        let (watched, expected) = (real.clone(), old.map(|old| old.bytes.clone()));
        // The library asks after it has read the file, and from then on it notices a change by itself.
        let if_unchanged = move |_: &Question| match read_bytes(&watched) {
            Ok(bytes) if bytes == expected => Answer::Once,
            _ => Answer::No(Some("another program changed it meanwhile. Run the command again".into())),
        };
        let failed = |cause: &str| format!("could not save {}: {cause}", path.display());
        let tools =
            self.tools(&real).map_err(|error| failed(&error.to_string()))?.with_approver(if_unchanged);
        let saved = self.with_umask(|| match new {
            Some(text) => {
                tools.write(WriteRequest::new(&real, text).encoding(old.map_or("utf-8", |old| old.encoding)))
            }
            None => tools.delete(&real),
        });
        saved.map(drop).map_err(|refusal| match refusal.code() {
            Code::ReadOnly => failed("it is read-only. Make it writable, or copy the diff into whatever makes it."),
            Code::Denied => failed(&format!(
                "{}\nThat advice is for agents. You can lift the rule, or make the change in the diff by hand.",
                refusal.text()
            )),
            _ => failed(refusal.text()),
        })
    }

    /// Removes a directory if it is empty. One that stays does no harm.
    pub(super) fn remove_empty_dir(&self, dir: &Path) {
        if std::fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none())
            && let Ok(tools) = self.tools(dir)
            && let Err(refusal) = tools.with_approver(|_: &Question| Answer::Once).delete(dir)
        {
            tracing::warn!(?dir, code = ?refusal.code(), "could not remove an empty directory");
        }
    }

    /// The user's own settings are for agents, so they play no part here.
    fn tools(&self, real: &Path) -> Result<FileTools, SetupError> {
        let mut settings =
            Settings::new().with_mode(Mode::Ask).set("history", &self.keeps_history.to_string())?;
        // These settings only catch an agent's mistakes or add to its replies.
        settings = settings.set("read_guard", "off")?;
        for key in ["confirm", "secrets.hide", "syntax_check", "skills"] {
            settings = settings.set(key, "false")?;
        }
        let mut builder = Workspace::builder([existing_parent(real)]).settings(settings);
        if let Some(dir) = &self.state_dir {
            builder = builder.state_dir(dir);
        }
        Ok(builder.build()?.tools())
    }

    #[cfg(unix)]
    fn with_umask<T>(&self, save: impl FnOnce() -> T) -> T {
        use rustix::fs::Mode;
        use rustix::process::umask;

        if !self.is_private {
            return save();
        }
        let usual = umask(Mode::RWXG | Mode::RWXO);
        let saved = save();
        umask(usual);
        saved
    }

    /// On Windows a new file is as private as its folder.
    #[cfg(not(unix))]
    fn with_umask<T>(&self, save: impl FnOnce() -> T) -> T {
        let _ = self.is_private;
        save()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_since_it_was_read_is_left_alone() {
        let base = tempfile::tempdir().unwrap();
        let path = base.path().join("settings.json");
        let saver =
            Saver { state_dir: Some(base.path().join("state")), is_private: false, keeps_history: false };
        std::fs::write(&path, "{}").unwrap();
        let old = read(&path).unwrap();
        std::fs::write(&path, "{\"new\": 1}").unwrap();

        for (old, new) in [(old.as_ref(), Some("{\"a\": 1}")), (old.as_ref(), None), (None, Some("{}"))] {
            assert!(saver.save(&path, old, new).unwrap_err().contains("changed it meanwhile"));
            assert_eq!(std::fs::read(&path).unwrap(), b"{\"new\": 1}");
        }
    }
}
