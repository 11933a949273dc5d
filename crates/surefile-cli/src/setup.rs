//! From flags to settings.

use surefile::{Mode, Settings, SetupError};

use crate::args::Common;

/// The user's own file, then `--config`, then `--set`.
pub(crate) fn settings(common: &Common, default_mode: Mode) -> Result<Settings, SetupError> {
    let settings = Settings::new().with_mode(default_mode).load_user()?;
    let settings = common.configs.iter().try_fold(settings, Settings::load)?;
    common.settings.iter().try_fold(settings, |settings, (key, value)| settings.set(key, value))
}
