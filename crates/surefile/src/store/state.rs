//! The state directory: locks, journals and stored ledgers, private to the user.

use std::io;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::base::STATE_VARIABLE;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::{self, Dir};

/// Nothing is created until it is needed, so that reading works without it.
#[derive(Clone, Debug)]
pub(crate) struct StateDir(Option<PathBuf>);

impl StateDir {
    pub(crate) fn new(chosen: Option<PathBuf>) -> Self {
        let from_environment =
            || std::env::var_os(STATE_VARIABLE).filter(|value| !value.is_empty()).map(PathBuf::from);
        let usual = || {
            let platform = etcetera::choose_base_strategy().ok()?;
            Some(platform.state_dir().unwrap_or_else(|| platform.cache_dir()).join("surefile"))
        };
        Self(
            chosen
                .or_else(from_environment)
                .or_else(usual)
                .map(|path| disk::real_path(&path).unwrap_or(path)),
        )
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.0.as_deref()
    }

    /// Opens a subdirectory, and creates it if it is missing.
    pub(crate) fn subdir(&self, name: &str) -> Result<Dir, Refusal> {
        let path =
            self.path().ok_or_else(|| self.unusable(io::Error::other("there is no home directory")))?;
        Dir::private_at(&path.join(name)).map_err(|error| self.unusable(error))
    }

    /// Opens a subdirectory if it is there.
    pub(crate) fn existing_subdir(&self, name: &str) -> Option<Dir> {
        Dir::at(&self.path()?.join(name)).ok()
    }

    pub(crate) fn unusable(&self, error: io::Error) -> Refusal {
        Problem::StateUnusable { dir: self.path(), error }.into()
    }
}
