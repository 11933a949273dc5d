//! Checks on a planned change, before it is committed.

pub(crate) mod confirm;
pub(crate) mod encoding;
pub(crate) mod losses;
pub(crate) mod plan;
pub(crate) mod secrets;
