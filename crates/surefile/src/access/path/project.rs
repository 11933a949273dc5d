//! The restrictions in a project's own files: the ignore files and `.surefile.toml` of each of its folders.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::base::lock_ignoring_poison;
use crate::config::protected::{IGNORE_FILES, PROJECT_SETTINGS_FILE};
use crate::config::rules::{Restriction, Restrictions};
use crate::config::settings::{self, LONGEST_FILE, SetupError};
use crate::config::text::decode;
use crate::disk::{self, Kind};

/// The rules of the folders that calls have reached.
///
/// Each call reads a folder's files once, so that a new rule applies at once. They are parsed only if they have
/// changed.
#[derive(Debug)]
pub(super) struct ProjectRules {
    /// A refusal names an ignore file by its path from here, if it lies below.
    first_root: PathBuf,
    cache: Mutex<Cache>,
}

/// What the rule files of one folder say about everything below it.
#[derive(Debug, Default)]
pub(super) struct FolderRules {
    pub(super) dir: PathBuf,
    pub(super) restrictions: Restrictions,
    pub(super) warnings: Vec<String>,
    pub(super) given: Vec<settings::Given>,
    pub(super) files: Vec<RuleFile>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct RuleFile {
    pub(super) path: PathBuf,
    /// Where it leads, if it is a symbolic link.
    pub(super) target: Option<PathBuf>,
    bytes: Vec<u8>,
}

#[derive(Debug, Default)]
struct Cache {
    /// Counts the calls. A folder that was read under an earlier number must be read again.
    generation: u64,
    folders: HashMap<PathBuf, (u64, Option<Arc<FolderRules>>)>,
}

impl ProjectRules {
    pub(super) fn new(first_root: PathBuf) -> Self {
        Self { first_root, cache: Mutex::default() }
    }

    /// Makes the next lookup of any folder read its rule files again.
    pub(super) fn expire(&self) {
        let mut cache = lock_ignoring_poison(&self.cache);
        cache.generation += 1;
        cache.folders.retain(|_, (_, rules)| rules.is_some());
    }

    /// Whether a rule file that has been read so far is a link, and `is_wanted` holds for its target.
    pub(super) fn any_link_target(&self, is_wanted: impl Fn(&Path) -> bool) -> bool {
        let cache = lock_ignoring_poison(&self.cache);
        let files = cache.folders.values().flat_map(|(_, rules)| rules).flat_map(|rules| &rules.files);
        files.filter_map(|file| file.target.as_deref()).any(is_wanted)
    }

    /// The rules of the folder at this path, or `None` if it has no rule files or does not exist.
    pub(super) fn at(&self, dir: &Path) -> Result<Option<Arc<FolderRules>>, SetupError> {
        let cache = lock_ignoring_poison(&self.cache);
        let generation = cache.generation;
        let earlier = match cache.folders.get(dir) {
            Some((read_in, rules)) if *read_in == generation => return Ok(rules.clone()),
            Some((_, rules)) => rules.clone(),
            None => None,
        };
        drop(cache);
        let files = read_rule_files(dir)?;
        let rules = match earlier {
            _ if files.is_empty() => None,
            Some(earlier) if earlier.files == files => Some(earlier),
            _ => Some(Arc::new(self.parse(dir, files)?)),
        };
        lock_ignoring_poison(&self.cache).folders.insert(dir.into(), (generation, rules.clone()));
        Ok(rules)
    }

    fn parse(&self, dir: &Path, files: Vec<RuleFile>) -> Result<FolderRules, SetupError> {
        let mut rules = FolderRules { dir: dir.into(), ..FolderRules::default() };
        for file in &files {
            if file.path.ends_with(PROJECT_SETTINGS_FILE) {
                (rules.given, rules.warnings) =
                    settings::add_project_file(&file.path, &file.bytes, &mut rules.restrictions)?;
                continue;
            }
            let name = file.path.strip_prefix(&self.first_root).unwrap_or(&file.path);
            let restriction = Restriction::of_ignore_file(&name.to_string_lossy(), &decode(&file.bytes));
            rules.restrictions.deny.push(restriction.map_err(|bad| {
                let place = format!("{}, line {}", file.path.display(), bad.index + 1);
                // A link may lead to a file that nobody meant to show, so none of its text is quoted.
                SetupError(match file.target {
                    Some(_) => format!("{place}: the pattern would match nothing: {}", bad.mistake.advice),
                    None => format!("{place}: {bad}"),
                })
            })?);
        }
        rules.restrictions.set_folder(dir);
        Ok(FolderRules { files, ..rules })
    }
}

/// Whether a name is that of a rule file. Some disks ignore letter case.
pub(super) fn is_rule_file(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        && rule_file_names().any(|known| name.eq_ignore_ascii_case(known))
}

fn rule_file_names() -> impl Iterator<Item = &'static str> {
    IGNORE_FILES.into_iter().chain([PROJECT_SETTINGS_FILE])
}

fn read_rule_files(dir: &Path) -> Result<Vec<RuleFile>, SetupError> {
    let mut files = Vec::new();
    for name in rule_file_names() {
        let path = dir.join(name);
        let file = read_rule_file(&path);
        files.extend(file.map_err(|error| SetupError(format!("cannot read {}: {error}", path.display())))?);
    }
    Ok(files)
}

fn read_rule_file(path: &Path) -> io::Result<Option<RuleFile>> {
    let target = match disk::kind_at(path) {
        Ok(Kind::File) => None,
        Ok(Kind::Symlink) => Some(disk::real_path(path)?),
        Err(error) if !is_unreachable(&error) => return Err(error),
        _ => return Ok(None),
    };
    match disk::read_if_regular(path, LONGEST_FILE)? {
        None if target.is_some() => Err(io::Error::other("it is a link that leads to no file")),
        bytes => Ok(bytes.map(|bytes| RuleFile { path: path.into(), target, bytes })),
    }
}

/// Whether the file is missing, or its folder is. A folder that cannot be entered needs no rules either.
fn is_unreachable(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound, PermissionDenied};
    matches!(error.kind(), NotFound | NotADirectory | PermissionDenied | InvalidFilename)
}
