//! From flags to settings.

use surefile::{Mode, Settings, SetupError, Workspace};

use crate::args::Common;
use crate::output;

/// The user's own file, then `--config`, then `--set`.
pub(crate) fn settings(common: &Common, default_mode: Mode) -> Result<Settings, SetupError> {
    let settings = Settings::new().with_mode(default_mode).load_user()?;
    let settings = common.configs.iter().try_fold(settings, Settings::load)?;
    common.settings.iter().try_fold(settings, |settings, (key, value)| settings.set(key, value))
}

/// Whoever wrote such a file must not be left to think that its rules hold.
#[allow(clippy::disallowed_methods, reason = "no file is touched")]
pub(crate) fn warn_of_unread_settings(workspace: &Workspace) {
    for path in workspace.roots().iter().map(|root| root.join(".surefile.toml")).filter(|path| path.exists())
    {
        output::to_stderr(&format!(
            "surefile: warning: {path:?} is ignored: a project's own settings are not read"
        ));
    }
}
