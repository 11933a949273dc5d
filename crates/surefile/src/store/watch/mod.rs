//! The files through which editors hear of every process's changes, and say which files have unsaved changes.

mod board;
mod guard;
mod registration;

pub(crate) use board::{FeedLine, Name, remove_dead};
pub(crate) use guard::{announce, require_saved};
pub(crate) use registration::Registration;
