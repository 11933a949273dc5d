//! The requests that tools accept. Every front end and every dialect turns its input into a [`Request`].

#[macro_use]
mod parameter;

mod arguments;
pub(crate) mod dialects;
mod json;
pub(crate) mod native;
mod sets;
mod shapes;
mod tool;

pub use arguments::{Argument, Arguments};
pub(crate) use arguments::{FromArgument, FromArguments};
pub use json::{JsonError, parse_json};
pub(crate) use native::*;
pub use parameter::{Kind, Parameter};
pub(crate) use sets::Served;
#[cfg(all(test, unix))]
pub(crate) use sets::every_tool;
pub use sets::{is_patch_tool, set_names};
pub(crate) use tool::Invocation;
use tool::{AGENT, Effect};
pub use tool::{Tool, ToolDefinition};

/// The most edits in one call.
pub(crate) const MOST_EDITS: usize = 10_000;

/// The start of a refusal, which says which edit it is about if there are several.
pub(crate) fn heading(index: usize, count: usize) -> String {
    if count > 1 {
        format!("edit {} of {count} failed, so none was made: ", index + 1)
    } else {
        String::new()
    }
}

/// The files that a request may touch. Calls whose claims conflict run in the order in which they arrived.
#[cfg(feature = "tokio")]
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    /// Files and directories. `None` if they are not known until the call runs.
    pub(crate) paths: Option<std::collections::BTreeSet<std::path::PathBuf>>,
    pub(crate) is_read_only: bool,
}

#[cfg(feature = "tokio")]
impl Claim {
    pub(crate) const ANY_READ: Self = Self { paths: None, is_read_only: true };
    pub(crate) const ANY_CHANGE: Self = Self { paths: None, is_read_only: false };

    pub(crate) fn to_read<'a>(paths: impl IntoIterator<Item = &'a std::path::PathBuf>) -> Self {
        Self { paths: Some(paths.into_iter().cloned().collect()), is_read_only: true }
    }

    pub(crate) fn to_change<'a>(paths: impl IntoIterator<Item = &'a std::path::PathBuf>) -> Self {
        Self { is_read_only: false, ..Self::to_read(paths) }
    }
}
