//! Results in the words of the tools that the dialects imitate. Their arguments are parsed in `base::request`.

pub(crate) mod filesystem;
pub(crate) mod text_editor;
