//! What a name will hold once some steps have been taken.

use std::path::{Path, PathBuf};

use super::steps::{Step, Version};
use crate::base::refusal::Refusal;

/// What a name holds.
#[derive(Clone, Debug)]
pub(crate) enum Node {
    Nothing,
    File(Version),
    Directory {
        is_empty: bool,
    },
    Link(PathBuf),
    /// Something that cannot be read whole.
    Other,
}

/// Says what a name holds now.
pub(crate) type OnDisk<'a> = &'a dyn Fn(&Path) -> Result<Node, Refusal>;

pub(super) fn node_after<'a>(
    steps: impl DoubleEndedIterator<Item = &'a Step>,
    path: &Path,
    on_disk: OnDisk<'_>,
) -> Result<Node, Refusal> {
    let mut path = path.to_owned();
    for step in steps.rev() {
        match step {
            Step::Files(files) if let Some(file) = files.iter().find(|file| file.path == path) => {
                return Ok(file.after.clone().map_or(Node::Nothing, Node::File));
            }
            Step::Files(files)
                if files.iter().any(|file| file.after.is_some() && file.path.starts_with(&path)) =>
            {
                return Ok(Node::Directory { is_empty: false });
            }
            Step::Move { to, .. } if to.starts_with(&path) && *to != path => {
                return Ok(Node::Directory { is_empty: false });
            }
            // A directory that was made only for a file goes with it.
            Step::Move { from, spare_dirs, .. }
                if from.ancestors().skip(1).take(*spare_dirs).any(|dir| dir == path) =>
            {
                return Ok(Node::Nothing);
            }
            Step::Files(files)
                if files.iter().any(|file| {
                    file.after.is_none()
                        && file.path.ancestors().skip(1).take(file.spare_dirs).any(|dir| dir == path)
                }) =>
            {
                return Ok(Node::Nothing);
            }
            Step::Move { from, to, .. } if let Ok(within) = path.strip_prefix(to) => {
                path = from.components().chain(within.components()).collect()
            }
            Step::Move { from, .. } if path.starts_with(from) => return Ok(Node::Nothing),
            Step::Directory { path: made, is_made, .. } if *made == path => {
                return Ok(if *is_made { Node::Directory { is_empty: true } } else { Node::Nothing });
            }
            Step::Link { path: made, target, is_made, .. } if *made == path => {
                return Ok(if *is_made { Node::Link(target.clone()) } else { Node::Nothing });
            }
            _ => {}
        }
    }
    on_disk(&path)
}
