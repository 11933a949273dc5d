//! The kinds of file, and how each is shown, searched and changed.

pub(crate) mod renderer;
