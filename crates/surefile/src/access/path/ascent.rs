//! Finding a series of directories again, from the deepest up.

use std::path::Path;

use super::{Location, Roots, if_still_there};
use crate::base::refusal::Refusal;
use crate::disk::Dir;

/// Keeps the directories that one walk opened, so that those above its end need no walk of their own. A walk for each
/// would take quadratic time in a deep tree.
pub(crate) struct Ascent<'a> {
    roots: &'a Roots,
    /// From a root down to the directory that was found last.
    open: Vec<Dir>,
}

impl<'a> Ascent<'a> {
    pub(crate) fn new(roots: &'a Roots) -> Self {
        Self { roots, open: Vec::new() }
    }

    /// Like [`Roots::find_dir_again`]. It closes the directories below this one, so that Windows can remove them.
    pub(crate) fn find(&mut self, resolved: &Path) -> Result<Option<&Dir>, Refusal> {
        // The paths are compared as bytes, since `Path` would compare them name by name.
        match self.open.iter().rposition(|dir| dir.path().as_os_str() == resolved.as_os_str()) {
            Some(index) => self.open.truncate(index + 1),
            None => {
                self.open.clear();
                let found = if_still_there(self.roots.find_again(resolved))?.filter(Location::is_directory);
                self.open.extend(found.iter().flat_map(Location::dirs).cloned());
            }
        }
        Ok(self.open.last())
    }
}
