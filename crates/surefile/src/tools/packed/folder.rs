//! A directory in an archive, as far as the rules let an agent see it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use surefile_documents::archive::{Archive, Member, MemberKind};
use surefile_text::names::nearest;

use super::layers::Nesting;
use crate::access::path::{Location, Roots};
use crate::base::content::DirectoryEntry;
use crate::base::refusal::{Problem, Refusal};
use crate::tools::read::Opened;

/// A folder with at most this many members is listed whole, which saves a call for each level.
const MAX_LISTED_WHOLE: usize = 200;

/// An open archive, or a directory in one.
pub(in crate::tools) struct Folder {
    pub(super) file: Opened,
    pub(super) archive: Rc<Archive>,
    /// Its path in the archive. It is empty for the top.
    pub(super) directory: String,
    pub(super) nesting: Nesting,
}

/// A member that no rule hides.
pub(in crate::tools) struct Visible<'a> {
    /// Its path from the folder.
    pub(in crate::tools) within: &'a str,
    pub(in crate::tools) member: &'a Member,
    pub(in crate::tools) location: Location,
}

impl Folder {
    pub(in crate::tools) fn path(&self) -> PathBuf {
        self.file.location().path().components().chain(Path::new(&self.directory).components()).collect()
    }

    /// The regular files below it, in the order in which they are fastest to read.
    pub(in crate::tools) fn files<'a>(&'a self, roots: &'a Roots) -> impl Iterator<Item = Visible<'a>> {
        let mut files = Vec::from_iter(
            self.archive.members_below(&self.directory).filter(|(_, member)| member.kind == MemberKind::File),
        );
        files.sort_by_key(|(_, member)| member.position);
        files.into_iter().filter_map(|found| self.if_visible(found, roots))
    }

    /// What `read` lists: every member of a small folder, or the first level of a large one.
    pub(in crate::tools) fn entries(&self, roots: &Roots) -> Vec<DirectoryEntry> {
        let visible =
            self.archive.members_below(&self.directory).filter_map(|found| self.if_visible(found, roots));
        let mut entries = Vec::from_iter(visible.map(|Visible { within, member, location }| {
            let has_size = member.kind == MemberKind::File && !location.asks_to_read;
            (within, member.kind == MemberKind::Directory, has_size.then_some(member.size))
        }));
        // A directory needs no entry of its own if one of its members has one.
        let has_members = |name: &str| {
            let prefix = format!("{name}/");
            entries
                .get(entries.partition_point(|(other, ..)| **other < *prefix))
                .is_some_and(|(other, ..)| other.starts_with(&prefix))
        };
        entries = entries
            .iter()
            .copied()
            .filter(|&(name, is_directory, _)| !is_directory || !has_members(name))
            .collect();
        if entries.len() > MAX_LISTED_WHOLE {
            // Most archives keep everything in one top directory, which would make a listing of one line.
            let shared = shared_directories(entries[0].0, entries[entries.len() - 1].0);
            for entry in &mut entries {
                if let Some(len) = entry.0[shared..].find('/') {
                    *entry = (&entry.0[..shared + len], true, None);
                }
            }
            entries.dedup();
        }
        entries
            .into_iter()
            .map(|(name, is_directory, size)| DirectoryEntry { name: name.into(), is_directory, size })
            .collect()
    }

    /// The refusal for a path that the archive lacks, with the members that may have been meant.
    pub(super) fn not_found(&self, wanted: &str, roots: &Roots) -> Refusal {
        let paths = Vec::from_iter(self.files(roots).map(|file| file.within));
        let name_of = |path: &str| path.rsplit('/').next().unwrap_or_default().to_lowercase();
        let mut near = Vec::from_iter(paths.iter().copied().filter(|path| name_of(path) == name_of(wanted)));
        if near.is_empty() {
            near = nearest(wanted, paths.iter().copied());
        }
        let archive = self.file.location().path();
        let near = near.into_iter().take(3).map(|path| archive.join(path)).collect();
        Problem::NotFound { path: &archive.join(wanted), missing_dir: None, near, within: archive }.into()
    }

    fn if_visible<'a>(&self, (within, member): (&'a str, &'a Member), roots: &Roots) -> Option<Visible<'a>> {
        let is_directory = member.kind == MemberKind::Directory;
        let location = roots.locate_member(self.file.location(), member.path.as_ref(), is_directory).ok()?;
        Some(Visible { within, member, location })
    }
}

/// The length of the directories that two paths start with, including the last slash.
fn shared_directories(a: &str, b: &str) -> usize {
    let equal = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    a.as_bytes()[..equal].iter().rposition(|&byte| byte == b'/').map_or(0, |at| at + 1)
}
