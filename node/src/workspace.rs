//! A workspace, from the options of its constructor.

use std::path::PathBuf;

use napi::Result;
use napi_derive::napi;
use serde::Deserialize;
use serde_json::json;
use surefile::{Notice, Settings, SetupError};

use crate::history::History;
use crate::host::{self, Callback, misuse, to_json};
use crate::tools::Tools;

#[napi]
pub(crate) struct Workspace(surefile::Workspace);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    roots: Vec<PathBuf>,
    user_config: bool,
    config: Vec<PathBuf>,
    /// Each key with its value in TOML.
    settings: Vec<(String, String)>,
    state_dir: Option<PathBuf>,
    renderer: PathBuf,
    /// The patterns of each listener.
    listened: Vec<Vec<String>>,
}

#[napi]
impl Workspace {
    #[napi(constructor)]
    pub fn new(options: String, listeners: Vec<Callback<true>>) -> Result<Self> {
        surefile_cli::init_logging();
        build(serde_json::from_str(&options).map_err(misuse)?, listeners).map(Self).map_err(misuse)
    }

    /// With a name, the ledger is kept in the state directory.
    #[napi]
    pub fn tools(&self, stored_as: Option<String>) -> Tools {
        Tools(stored_as.map_or_else(|| self.0.tools(), |agent| self.0.stored_tools(&agent)))
    }

    #[napi]
    pub fn history(&self) -> History {
        History(self.0.history())
    }

    #[napi]
    pub fn tool_definitions(&self) -> String {
        to_json(&self.0.tool_definitions())
    }

    #[napi]
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    #[napi]
    pub fn roots(&self) -> Vec<String> {
        texts(&self.0.roots())
    }

    #[napi]
    pub fn set_roots(&self, roots: Vec<String>) -> Result<()> {
        self.0.set_roots(roots).map_err(misuse)
    }
}

fn build(
    options: Options,
    listeners: Vec<Callback<true>>,
) -> std::result::Result<surefile::Workspace, SetupError> {
    let mut settings = if options.user_config { Settings::new().load_user()? } else { Settings::new() };
    for file in options.config {
        settings = settings.load(file)?;
    }
    for (key, value) in options.settings {
        settings = settings.set(&key, &value)?;
    }
    let mut builder =
        surefile::Workspace::builder(options.roots).settings(settings).renderer(options.renderer, &[]);
    if let Some(dir) = options.state_dir {
        builder = builder.state_dir(dir);
    }
    for (patterns, listener) in options.listened.into_iter().zip(listeners) {
        builder = builder.listener(patterns, move |notice: Notice| {
            let facts =
                json!({"events": notice.events(), "agent": notice.agent(), "roots": texts(notice.roots())});
            let warnings: Vec<String> = host::ask(&listener, &facts).unwrap_or_default();
            warnings.iter().for_each(|warning| notice.warn(warning));
        });
    }
    builder.build()
}

fn texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into()).collect()
}
