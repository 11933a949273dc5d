//! Working out what a call changes, and checking it. Nothing here writes to the disk.

pub(crate) mod confirm;
pub(crate) mod encoding;
pub(crate) mod entries;
pub(crate) mod losses;
pub(crate) mod plan;
pub(crate) mod revert;
pub(crate) mod secrets;
mod set;
mod simulation;
pub(crate) mod step;
pub(crate) mod version;

pub(crate) use set::ChangeSet;
