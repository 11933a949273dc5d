//! The native half of the npm package. Values cross as JSON, in the engine's own shapes, and `lib/` gives them types.

#![cfg_attr(test, allow(dead_code, reason = "napi registers nothing in a test build"))]

mod arguments;
mod history;
mod host;
mod names;
mod tools;
mod workspace;
