//! `surefile reference`, a hidden command: what this release offers, as JSON.
//!
//! The manual's reference pages and Python's typed methods are generated from it.

use std::process::ExitCode;

use serde_json::json;
use surefile::host::{Tool, set_names};
use surefile::{Code, Settings};

use crate::{Usage, output};

pub(crate) fn run() -> Result<ExitCode, Usage> {
    output::json_to_stdout(&json!({
        "codes": Vec::from_iter(Code::ALL.iter().map(|(code, _)| code)),
        "settings": Settings::reference(),
        "sets": set_names(),
        "tools": Tool::native(),
    }))?;
    Ok(ExitCode::SUCCESS)
}
