//! `surefile serve`.

use std::path::PathBuf;
use std::process::ExitCode;

use surefile::Mode;
use surefile_mcp::RootSource;

use crate::args::Common;
use crate::{Usage, output, setup};

const NO_DEFAULT: &str = "the current directory is / or the home directory, which is never a root by default; \
    name the project's directory, as in `surefile serve DIR`";

pub(crate) fn run(mut dirs: Vec<PathBuf>, tools: &[String], mut common: Common) -> Result<ExitCode, Usage> {
    common.settings.extend((!tools.is_empty()).then(|| ("tools".into(), tools.join(","))));
    // The host confirms tool calls itself.
    let settings = setup::settings(&common, Mode::Allow)?;
    dirs.append(&mut common.roots);
    if surefile::host::serves_filesystem_tools(&settings) {
        skip_missing(&mut dirs);
    }
    let source =
        if dirs.is_empty() { RootSource::Client { fallback: default_root() } } else { RootSource::Given };
    if matches!(source, RootSource::Client { fallback: None }) {
        output::to_stderr(&format!("surefile: only the client's roots can be used: {NO_DEFAULT}"));
    }
    let workspace = setup::builder(dirs, &common).settings(settings).build()?;
    setup::print_warnings(&workspace);
    let had_roots = surefile_mcp::serve(workspace, source)?;
    Ok(if had_roots { ExitCode::SUCCESS } else { ExitCode::from(2) })
}

/// The official filesystem server starts as long as one of its directories exists, and users' settings rely on that.
#[allow(clippy::disallowed_methods, reason = "no file is touched")]
fn skip_missing(dirs: &mut Vec<PathBuf>) {
    let is_missing = |dir: &PathBuf| {
        let in_home = dir.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        !in_home.as_ref().unwrap_or(dir).is_dir()
    };
    let (missing, present): (Vec<_>, Vec<_>) = dirs.iter().cloned().partition(is_missing);
    if present.is_empty() {
        return;
    }
    for dir in missing {
        output::to_stderr(&format!("surefile: warning: {dir:?} is no directory, so it is skipped"));
    }
    *dirs = present;
}

/// Hosts often start a server in `/` or the home directory, which nobody means to hand over whole.
#[allow(clippy::disallowed_methods, reason = "no file is touched")]
pub(crate) fn default_root() -> Option<PathBuf> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    // Resolve both paths, since Windows gives them in different forms.
    let dir = std::env::current_dir().and_then(|dir| dir.canonicalize()).ok()?;
    // On Windows, a host with no working directory starts a server in the system directory.
    let system = std::env::var_os("SystemRoot").filter(|_| cfg!(windows));
    let system = system.and_then(|path| PathBuf::from(path).canonicalize().ok());
    let is_too_wide = dir.parent().is_none()
        || home.is_some_and(|home| home.starts_with(&dir))
        || system.is_some_and(|system| dir.starts_with(system));
    (!is_too_wide).then_some(dir)
}
