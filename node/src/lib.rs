//! The native half of the npm package. Values cross as JSON, in the engine's own shapes, and `lib/` gives them types.

mod arguments;
mod history;
mod host;
mod names;
mod tools;
mod workspace;
