//! Roots that are single files, which an MCP client may name.
//!
//! A file is reached and saved through its directory. So that directory is opened as a root, and everything else in it
//! is refused as if it were outside the roots.

use std::path::{Path, PathBuf};

use super::Roots;
use crate::config::settings::{Settings, SetupError};
use crate::disk::{self, Kind};

impl Roots {
    /// Like [`Roots::open`], but a path may also be a regular file. Directories come before files.
    ///
    /// Rules that cannot be used are no error here. Each call is refused with their cause, until they are mended.
    pub(crate) fn open_with_files(
        paths: &[PathBuf],
        state: Option<&Path>,
        settings: &Settings,
    ) -> Result<Self, SetupError> {
        let (mut dirs, mut files) = (Vec::new(), Vec::new());
        for path in paths {
            match resolved_file(path) {
                Some(file) => files.push(file),
                None => dirs.push(path.clone()),
            }
        }
        let of_dirs = Self::open_without_rules(&dirs, state, settings)?;
        files.retain(|file| !of_dirs.contains(file));
        if files.is_empty() {
            return Ok(of_dirs);
        }
        dirs.extend(files.iter().filter_map(|file| file.parent()).map(PathBuf::from));
        let mut roots = Self::open_without_rules(&dirs, state, settings)?;
        roots.granted = Some([of_dirs.paths(), files].concat());
        Ok(roots)
    }

    /// The directories and files that may be used. Unlike [`Roots::paths`], it has a file in place of its directory.
    pub(crate) fn granted(&self) -> Vec<PathBuf> {
        self.granted.clone().unwrap_or_else(|| self.paths())
    }

    /// Whether the path is in a directory that was opened only because a single file in it is a root.
    pub(super) fn is_beside_file_root(&self, resolved: &Path) -> bool {
        self.granted.as_ref().is_some_and(|granted| {
            self.roots.iter().any(|root| resolved.starts_with(&root.path))
                && !granted.iter().any(|path| resolved.starts_with(path))
        })
    }
}

/// The path with every link resolved, if it leads to a regular file.
fn resolved_file(path: &Path) -> Option<PathBuf> {
    let path = disk::real_path(path).ok()?;
    let status = disk::status_at(&path)?;
    (status.kind == Kind::File).then_some(path)
}
