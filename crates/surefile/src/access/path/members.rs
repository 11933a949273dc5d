//! Paths that lead into a file, as `a.zip/docs/x.md` does. The rules apply to the whole path.
#![cfg_attr(not(feature = "documents"), allow(dead_code))]

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::{Location, Readable, Roots};
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal};
use crate::disk::Kind;

impl Roots {
    /// Splits a path such as `a.zip/x.md` into the regular file on disk and the rest. `None` if it has no such file, or
    /// if a `..` in the rest leads out of the file again.
    pub(crate) fn split_at_file(&self, asked: &Path) -> Option<(Location, PathBuf)> {
        let whole: PathBuf = asked.components().collect();
        let mut starts = Vec::from_iter(whole.ancestors().filter(|start| !start.as_os_str().is_empty()));
        starts.reverse();
        let (start, file) = starts.into_iter().find_map(|start| {
            let location = self.locate(start).ok()?;
            (location.status?.kind == Kind::File).then_some((start, location))
        })?;
        let mut rest = PathBuf::new();
        for component in whole.strip_prefix(start).ok()?.components() {
            match component {
                Component::Normal(name) => {
                    rest.push(surefile_text::names::from_printable(name).unwrap_or_else(|| name.into()))
                }
                Component::ParentDir if rest.pop() => {}
                _ => return None,
            }
        }
        Some((file, rest))
    }

    /// Checks the rules for a path inside an archive. The result names the member, but cannot open it.
    pub(crate) fn locate_member(
        &self,
        archive: &Location,
        inner: &Path,
        is_dir: bool,
    ) -> Result<Location, Refusal> {
        self.check_member(archive, archive.below(inner, is_dir))
    }

    /// Like [`Roots::locate_member`], for the file inside a compressed one. A rule about `a/b` applies to `a/b.gz` too.
    pub(crate) fn locate_decompressed(&self, compressed: &Location, name: &str) -> Result<Location, Refusal> {
        let mut inner = compressed.below(name.as_ref(), false);
        inner.names.push(compressed.path.clone());
        inner.names.push(compressed.path.with_file_name(name));
        self.check_member(compressed, inner)
    }

    fn check_member(&self, container: &Location, mut member: Location) -> Result<Location, Refusal> {
        member.need = self.check_rules(Act::Read, &member.names())?.or_else(|| container.need.clone());
        member.asks_to_read = member.need.is_some();
        Ok(member)
    }
}

impl Location {
    /// Refuses a file that needs approval. This is for searches, which never ask.
    pub(crate) fn readable_or_skipped(self) -> Result<Readable, Refusal> {
        if self.asks_to_read {
            Err(Problem::NeedsApproval { path: &self.path, why: self.need.as_ref().map(|need| &need.why) }
                .into())
        } else {
            Ok(Readable(self))
        }
    }

    /// Extends the approval for one path to another that contains it or lies in it, as an archive and its member do.
    pub(crate) fn readable_along(self, approved: &Readable) -> Result<Readable, Refusal> {
        let Readable(approved) = approved;
        let is_related = approved.path.starts_with(&self.path) || self.path.starts_with(&approved.path);
        if approved.asks_to_read && is_related { Ok(Readable(self)) } else { self.readable_or_skipped() }
    }

    fn below(&self, inner: &Path, is_dir: bool) -> Self {
        let join = |outer: &PathBuf| outer.components().chain(inner.components()).collect();
        Self {
            path: join(&self.path),
            dir: self.dir.clone(),
            above: self.above.clone(),
            rest: self.rest.iter().cloned().chain(inner.iter().map(OsString::from)).collect(),
            status: None,
            relative: self.relative.iter().map(join).collect(),
            names: self.names.iter().map(join).collect(),
            is_dir,
            need: None,
            asks_to_read: false,
        }
    }
}
