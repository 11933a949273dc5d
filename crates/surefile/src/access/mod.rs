//! Resolving the paths that callers send, and deciding what they may read or change.

pub(crate) mod approval;
pub(crate) mod path;
pub(crate) mod search;
pub(crate) mod secrets;

use std::path::Path;

use approval::Approval;
use path::{Location, Readable, Roots};
use surefile_text::{Hider, MarkerKey};

use crate::base::cancel::Cancel;
use crate::base::progress::Progress;
use crate::base::refusal::Refusal;
use crate::config::settings::Settings;

/// What one agent may reach: the roots, the rules, and the person who can be asked.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub(crate) roots: &'a Roots,
    pub(crate) settings: &'a Settings,
    pub(crate) marker_key: &'a MarkerKey,
    pub(crate) approval: Approval<'a>,
    pub(crate) cancel: &'a Cancel,
    pub(crate) progress: &'a Progress,
}

impl Access<'_> {
    /// Resolves a path for reading, and asks a person if a rule says so.
    pub(crate) fn readable(&self, asked: &Path) -> Result<Readable, Refusal> {
        self.approve_read(self.roots.locate(asked)?)
    }

    /// Like [`Access::readable`], for a path that is resolved already.
    pub(crate) fn approve_read(&self, location: Location) -> Result<Readable, Refusal> {
        location.into_readable(&self.approval)
    }

    /// The [`Hider`] for a file's secrets, or `None` if they are shown. `names` has the file's resolved path first, and
    /// then the paths of the links that led to it.
    pub(crate) fn hider(&self, names: &[impl AsRef<Path>]) -> Option<Hider> {
        secrets::hider(names, self.roots, self.settings, self.marker_key)
    }
}
