//! `surefile serve`.

use std::path::PathBuf;
use std::process::ExitCode;

use surefile::{Mode, Workspace};
use surefile_mcp::RootSource;

use crate::args::Common;
use crate::{Usage, output, render, setup};

const NO_DEFAULT: &str = "the current directory is / or the home directory, which is never a root by default; \
    name the project's directory, as in `surefile serve DIR`";

pub(crate) fn run(mut dirs: Vec<PathBuf>, common: Common) -> Result<ExitCode, Usage> {
    // The host confirms tool calls itself.
    let settings = setup::settings(&common, Mode::Allow)?;
    dirs.extend(common.roots);
    let source =
        if dirs.is_empty() { RootSource::Client { fallback: default_root() } } else { RootSource::Given };
    if matches!(source, RootSource::Client { fallback: None }) {
        output::to_stderr(&format!("surefile: only the client's roots can be used: {NO_DEFAULT}"));
    }
    let workspace = Workspace::builder(dirs).settings(settings).renderer(render::own_program()).build()?;
    setup::print_warnings(&workspace);
    surefile_mcp::serve(workspace.clone(), source)?;
    Ok(if workspace.roots().is_empty() { ExitCode::from(2) } else { ExitCode::SUCCESS })
}

/// Hosts often start a server in `/` or the home directory, which nobody means to hand over whole.
#[allow(clippy::disallowed_methods, reason = "no file is touched")]
fn default_root() -> Option<PathBuf> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    std::env::current_dir()
        .ok()
        .filter(|dir| dir.parent().is_some() && !home.is_some_and(|home| home.starts_with(dir)))
}
