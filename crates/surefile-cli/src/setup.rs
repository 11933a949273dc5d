//! From flags to settings and a workspace.

use std::io::IsTerminal;
use std::path::PathBuf;

use serde_json::{Value, json};
use surefile::{Answer, Mode, Question, Settings, SetupError, Workspace, WorkspaceBuilder};

use crate::args::Common;
use crate::{output, progress, render, terminal};

/// The user's own file, then `--config`, then `--set`.
pub(crate) fn settings(common: &Common, default_mode: Mode) -> Result<Settings, SetupError> {
    let settings = Settings::new().with_mode(default_mode);
    let settings = match &common.user_config {
        Some(path) if path.try_exists().is_ok_and(|exists| !exists) => settings,
        Some(path) => settings.load(path)?,
        None => settings.load_user()?,
    };
    let settings = common.configs.iter().try_fold(settings, Settings::load)?;
    common.settings.iter().try_fold(settings, |settings, (key, value)| settings.set(key, value))
}

/// Begins a workspace on these roots, with the state directory that the flags choose.
pub(crate) fn builder(roots: Vec<PathBuf>, common: &Common) -> WorkspaceBuilder {
    let builder = render::in_child_process(Workspace::builder(roots));
    match &common.state_dir {
        Some(dir) => builder.state_dir(dir),
        None => builder,
    }
}

/// The library's report, with the user's file that the flags choose.
pub(crate) fn settings_report(workspace: &Workspace, common: &Common) -> Value {
    let mut report = workspace.settings_report();
    if let Some(path) = &common.user_config {
        report["user_file"] = json!(path.display().to_string());
    }
    report
}

/// For every command but `serve`.
pub(crate) fn workspace(mut common: Common, yes: bool) -> Result<Workspace, SetupError> {
    // With no terminal, the caller is a host that confirms commands itself.
    let has_terminal = std::io::stderr().is_terminal();
    let settings = settings(&common, if has_terminal { Mode::Ask } else { Mode::Allow })?;
    if common.roots.is_empty() {
        common.roots.push(".".into());
    }
    let builder = builder(common.roots.clone(), &common).settings(settings).one_shot(true);
    let builder = if has_terminal { builder.progress(progress::bar()) } else { builder };
    let builder = match (yes, has_terminal) {
        (true, _) => builder.approver(|_: &Question| Answer::Once),
        (false, true) => builder.approver(terminal::ask),
        (false, false) => builder,
    };
    builder.build().inspect(print_warnings)
}

pub(crate) fn print_warnings(workspace: &Workspace) {
    workspace
        .warnings()
        .iter()
        .for_each(|warning| output::to_stderr(&format!("surefile: warning: {warning}")));
}
