//! Working out what a call changes, and checking it. Nothing here writes to the disk.
//!
//! The [`Guard`] turns an [`Operation`] on one file into a [`Plan`], or into a [`Miss`] for each part that fails.
//! Plans, and the moves and deletions of [`entries`], make up a [`ChangeSet`], which is what a commit takes.

mod blocks;
mod cell;
pub(crate) mod confirm;
mod current;
mod draft;
mod encoding;
pub(crate) mod entries;
mod guard;
mod lines;
mod losses;
mod merge;
mod miss;
pub(crate) mod net;
mod office_files;
mod operation;
mod plan;
mod rehearsal;
mod repack;
pub(crate) mod revert;
mod secrets;
mod set;
mod sheet;
mod simulation;
pub(crate) mod step;
pub(crate) mod tree;
pub(crate) mod version;
mod write;

pub(crate) use blocks::{Block, TakenLines};
pub(crate) use guard::Guard;
pub(crate) use miss::{Miss, ShownLines};
pub(crate) use office_files::require_fitting_new_name;
pub(crate) use operation::Operation;
pub(crate) use plan::{OldFile, Outcome, Plan, Saved};
pub(crate) use set::ChangeSet;
