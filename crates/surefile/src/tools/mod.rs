//! What each tool does. Their arguments are in `base::request`.

pub(crate) mod dialects;
mod edit;
mod edit_across;
mod editor;
mod glob;
mod grep;
mod history;
mod listing;
mod move_lines;
mod packed;
mod patch;
mod read;
mod rearrange;

pub(crate) use editor::Editor;
pub(crate) use read::Reader;
