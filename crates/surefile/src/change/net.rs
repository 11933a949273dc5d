//! The net effect of a series of changes, as a patch in git's format.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use surefile_text::{Hints, Passage, bytes_as_text, detect, git_diff, text_as_bytes};

use super::simulation::{Node, Simulation};
use super::version::decode;
use crate::access::path::Roots;
use crate::base::changed_file::Action;
use crate::base::names::moved_path;
use crate::base::refusal::{Problem, Refusal};
use crate::base::serialize;
use crate::config::git_repository::repository_top;
use crate::disk::is_executable;
use crate::format::Formats;

const CONTEXT: usize = 3;
const FILE_MODE: &str = "100644";
const EXECUTABLE_MODE: &str = "100755";
const LINK_MODE: &str = "120000";

/// The net change of the files since some point in [`History`](crate::History).
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diff {
    /// The files that differ, by name.
    pub files: Vec<FileDiff>,
    /// The files that are left out, because another program has changed the same lines since.
    #[serde(serialize_with = "serialize::paths")]
    pub conflicts: Vec<PathBuf>,
}

/// One file of a [`Diff`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileDiff {
    /// The absolute path. For a move, the new one.
    #[serde(serialize_with = "serialize::path")]
    pub path: PathBuf,
    /// What happened to it. A file that was moved and also edited is a move.
    pub action: Action,
    /// For a move, where it was.
    #[serde(serialize_with = "serialize::optional_path")]
    pub source: Option<PathBuf>,
    /// How many lines were added. It is 0 for a binary file.
    pub added: usize,
    /// How many lines were removed. It is 0 for a binary file.
    pub removed: usize,
    /// Whether it is neither text nor a document, before or after.
    pub is_binary: bool,
    /// Whether the file can be run now, if that has changed.
    pub executable: Option<bool>,
    /// Its part of the patch. It has the file's own bytes, so no secret is hidden and it need not be UTF-8. For
    /// an Office document it is a diff of the text, which is for reading and does not apply.
    #[serde(serialize_with = "serialize::bytes")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub patch: Vec<u8>,
}

impl Diff {
    /// One patch for `git apply`. Its names start from the top of the repository, or else from the first root.
    pub fn patch(&self) -> Vec<u8> {
        self.files.iter().flat_map(|file| &file.patch).copied().collect()
    }
}

/// The files as they were before a series of changes.
#[derive(Clone)]
pub(super) struct Past<'a> {
    pub(super) files: Simulation<'a>,
    /// Each move that was taken back, from the later name to the earlier, the latest move first.
    pub(super) moves: Vec<(PathBuf, PathBuf)>,
}

/// The name of a file or a link in the past, and its name now. `None` stands for no file.
pub(super) type Names = (Option<PathBuf>, Option<PathBuf>);

impl Past<'_> {
    /// The current path of the file that had this path in the past.
    pub(super) fn name_now(&self, path: &Path) -> PathBuf {
        let follow = |path: PathBuf, (later, earlier): &(PathBuf, PathBuf)| {
            moved_path(&path, earlier, later).unwrap_or(path)
        };
        self.moves.iter().rev().fold(path.into(), follow)
    }

    /// The files and links that may differ from the disk, by name.
    fn pairs(&self, roots: &Roots, conflicts: &[PathBuf]) -> Result<Vec<Names>, Refusal> {
        let now = Simulation::new(roots);
        let is_wanted = |path: &Path| {
            let name_now = self.name_now(path);
            let is_conflict =
                conflicts.iter().any(|conflict| path.starts_with(conflict) || name_now.starts_with(conflict));
            !is_conflict && !roots.hides(path, false) && !roots.hides(&name_now, false)
        };
        let mut old_names = self.files.leaves(self.files.changed_names())?;
        let mut new_names = now.leaves(self.files.changed_names())?;
        old_names.retain(|path| is_wanted(path));
        new_names.retain(|path| is_wanted(path));

        let mut pairs = Vec::new();
        let mut added: BTreeSet<_> = new_names.difference(&old_names).cloned().collect();
        for old in &old_names {
            let new =
                if new_names.contains(old) { Some(old.clone()) } else { added.take(&self.name_now(old)) };
            pairs.push((Some(old.clone()), new));
        }
        pairs.extend(added.into_iter().map(|new| (None, Some(new))));
        pairs.sort_by_key(|(old, new)| new.clone().or(old.clone()));
        Ok(pairs)
    }

    /// The names of the file that has this name now, or had it in the past. `None` if it was never touched.
    pub(super) fn names_of(&self, roots: &Roots, path: &Path) -> Result<Option<Names>, Refusal> {
        let has_name = |(old, new): &Names| [old, new].iter().any(|name| name.as_deref() == Some(path));
        Ok(self.pairs(roots, &[])?.into_iter().find(has_name))
    }

    /// A file's text in the past and now. It is empty where there is no file, and a link's text is its target.
    pub(super) fn texts(
        &self,
        roots: &Roots,
        formats: Formats<'_>,
        (old, new): &Names,
    ) -> Result<(String, String), Refusal> {
        let text_of = |files: &Simulation<'_>, path: Option<&Path>| -> Result<String, Refusal> {
            let Some(path) = path else { return Ok(String::new()) };
            Ok(match files.node(path)? {
                Node::File(file) => match formats.document_text(path, &file.bytes)? {
                    Some(text) => text,
                    None => {
                        let binary = Problem::Binary { path, what: "binary", len: file.bytes.len() as u64 };
                        decode(&file.bytes).ok_or(binary)?.into_owned()
                    }
                },
                Node::Link(target) => target.display().to_string(),
                _ => String::new(),
            })
        };
        Ok((text_of(&self.files, old.as_deref())?, text_of(&Simulation::new(roots), new.as_deref())?))
    }

    /// Compares the past with the disk.
    pub(super) fn diff(
        &self,
        roots: &Roots,
        formats: Formats<'_>,
        conflicts: Vec<PathBuf>,
    ) -> Result<Diff, Refusal> {
        let now = Simulation::new(roots);
        let pairs = self.pairs(roots, &conflicts)?;
        let base = base_of(roots, pairs.iter().flat_map(|(old, new)| old.iter().chain(new)));
        let mut files = Vec::new();
        for (old, new) in &pairs {
            let old = old
                .as_deref()
                .map(|path| Blob::read(&self.files, path, &base, formats))
                .transpose()?
                .flatten();
            let new =
                new.as_deref().map(|path| Blob::read(&now, path, &base, formats)).transpose()?.flatten();
            match (&old, &new) {
                // Git has no patch that turns a file into a link.
                (Some(old), Some(new)) if (old.mode == LINK_MODE) != (new.mode == LINK_MODE) => {
                    files.extend(file_diff(Some(old), None));
                    files.extend(file_diff(None, Some(new)));
                }
                _ => files.extend(file_diff(old.as_ref(), new.as_ref())),
            }
        }
        let conflicts = conflicts.iter().filter(|path| !roots.hides(path, false)).cloned().collect();
        Ok(Diff { files, conflicts })
    }
}

/// A file or a link, as git sees it.
#[derive(PartialEq, Eq)]
struct Blob<'a> {
    path: &'a Path,
    /// The path from the base, with slashes.
    name: Vec<u8>,
    mode: &'static str,
    /// Each character stands for one byte.
    content: String,
    /// The text of a document, which is shown in place of its bytes.
    document: Option<String>,
    is_binary: bool,
}

impl<'a> Blob<'a> {
    fn read(
        files: &Simulation<'_>,
        path: &'a Path,
        base: &Path,
        formats: Formats<'_>,
    ) -> Result<Option<Self>, Refusal> {
        let node = files.node(path)?;
        let document = match &node {
            // A damaged document is compared by its bytes, like any other file.
            Node::File(file) => formats.readable_document_text(path, &file.bytes),
            _ => None,
        };
        let is_binary = document.is_none()
            && matches!(&node, Node::File(file) if detect(&file.bytes, Hints::default()).is_err());
        let (mode, content) = match node {
            Node::File(file) if cfg!(unix) && file.mode.is_some_and(is_executable) => {
                (EXECUTABLE_MODE, bytes_as_text(&file.bytes))
            }
            Node::File(file) => (FILE_MODE, bytes_as_text(&file.bytes)),
            Node::Link(target) => (LINK_MODE, bytes_as_text(target.as_os_str().as_encoded_bytes())),
            _ => return Ok(None),
        };
        let parts = path.strip_prefix(base).unwrap_or(path).iter().map(|part| part.as_encoded_bytes());
        Ok(Some(Self { path, name: Vec::from_iter(parts).join(&b'/'), mode, content, document, is_binary }))
    }

    /// The name after a prefix, in quotes and with escapes if it needs them.
    fn label(&self, prefix: &str) -> String {
        let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
        let spell =
            |byte: &u8| if is_plain(byte) { char::from(*byte).to_string() } else { format!("\\{byte:03o}") };
        let name: String = self.name.iter().map(spell).collect();
        if self.name.iter().all(is_plain) { format!("{prefix}{name}") } else { format!("\"{prefix}{name}\"") }
    }
}

/// `None` if nothing differs.
fn file_diff(old: Option<&Blob<'_>>, new: Option<&Blob<'_>>) -> Option<FileDiff> {
    if old == new {
        return None;
    }
    let (first, last) = (old.or(new)?, new.or(old)?);
    let mut patch = format!("diff --git {} {}\n", first.label("a/"), last.label("b/"));
    // Without these lines, `git apply -R` in git 2.47 brings a deleted link or script back as a plain file.
    if first.mode != last.mode || new.is_none() && first.mode != FILE_MODE {
        patch += &format!("old mode {}\nnew mode {}\n", first.mode, last.mode);
    }
    let is_document = first.document.is_some() && last.document.is_some();
    // The patch of a document's text must never apply, or it would create a text file under the document's name.
    let is_new_document = is_document && old.is_none();
    let (action, header) = match (old, new) {
        _ if is_new_document => (Action::Create, String::new()),
        (None, _) => (Action::Create, format!("new file mode {}\n", last.mode)),
        (_, None) => (Action::Delete, format!("deleted file mode {}\n", first.mode)),
        _ if first.path == last.path => (Action::Edit, String::new()),
        _ => (Action::Move, format!("rename from {}\nrename to {}\n", first.label(""), last.label(""))),
    };
    patch += &header;
    let [old_text, new_text] = [old, new].map(|blob| match blob {
        Some(Blob { document: Some(text), .. }) if is_document => bytes_as_text(text.as_bytes()).into(),
        Some(blob) => Cow::Borrowed(blob.content.as_str()),
        None => Cow::Borrowed(""),
    });
    let [old_text, new_text] = [&*old_text, &*new_text];
    let mut hunks = String::new();
    if old_text == new_text && is_document && old.map(|old| &old.content) != new.map(|new| &new.content) {
        patch += &format!("Binary files {} and {} differ\n", first.label("a/"), last.label("b/"));
    } else if old_text != new_text {
        let old = if is_new_document { new } else { old };
        for (sign, prefix, blob) in [("---", "a/", old), ("+++", "b/", new)] {
            let label = blob.map_or("/dev/null".into(), |blob| blob.label(prefix));
            // A tab tells where a name with spaces ends.
            patch += &format!("{sign} {label}{}\n", if label.contains(' ') { "\t" } else { "" });
        }
        hunks = git_diff(old_text, &Passage::between(old_text, new_text), CONTEXT, usize::MAX);
    }
    patch += &hunks;
    let is_binary = first.is_binary || last.is_binary;
    let count =
        |sign: char| if is_binary { 0 } else { hunks.lines().filter(|line| line.starts_with(sign)).count() };
    let source = (action == Action::Move).then(|| first.path.into());
    Some(FileDiff {
        path: last.path.into(),
        action,
        source,
        added: count('+'),
        removed: count('-'),
        is_binary,
        executable: (first.mode != last.mode).then_some(last.mode == EXECUTABLE_MODE),
        patch: text_as_bytes(&patch),
    })
}

/// The directory that names start from. Git ignores a name that does not start from the top of its repository.
fn base_of<'a>(roots: &Roots, paths: impl Iterator<Item = &'a PathBuf>) -> PathBuf {
    let first_root = roots.paths().into_iter().next().unwrap_or_default();
    let mut base = repository_top(&first_root).unwrap_or(&first_root).to_owned();
    for path in paths {
        while !path.starts_with(&base) && base.pop() {}
    }
    base
}
