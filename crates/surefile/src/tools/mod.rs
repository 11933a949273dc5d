//! What each tool does. Their arguments are in `base::request`.

pub(crate) mod dialects;
mod edit;
mod glob;
mod grep;
mod insert;
mod listing;
mod notebook_edit;
mod patch;
mod read;
mod rearrange;
mod report;
pub(crate) mod undo;
mod write;

pub(crate) use read::Reader;
