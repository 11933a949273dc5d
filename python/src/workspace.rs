//! A workspace, from Python's keywords.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use surefile::{Settings, SetupError};

use crate::calls::Owner;
use crate::history::History;
use crate::listeners;
use crate::objects::{Object, to_python};
use crate::tools::Tools;

#[pyclass(frozen, module = "_surefile.native")]
pub(crate) struct Workspace {
    workspace: surefile::Workspace,
    owner: Owner,
}

#[pymethods]
impl Workspace {
    /// The values of `settings` are in TOML. `renderer` is a program and its first arguments.
    #[new]
    #[allow(clippy::too_many_arguments, reason = "PyO3 names the one that is wrong")]
    fn new(
        py: Python<'_>,
        roots: Vec<PathBuf>,
        user_config: bool,
        config: Vec<PathBuf>,
        settings: Vec<(String, String)>,
        state_dir: Option<PathBuf>,
        renderer: Option<Vec<OsString>>,
        listeners: Vec<(Vec<String>, Py<PyAny>)>,
    ) -> PyResult<Self> {
        let build = || {
            let base = if user_config { Settings::new().load_user()? } else { Settings::new() };
            let loaded = config.iter().try_fold(base, Settings::load)?;
            let settings = settings.iter().try_fold(loaded, |all, (key, value)| all.set(key, value))?;
            let mut builder = surefile::Workspace::builder(roots).settings(settings);
            if let Some(dir) = state_dir {
                builder = builder.state_dir(dir);
            }
            if let Some((program, args)) = renderer.as_deref().and_then(<[_]>::split_first) {
                builder = builder.renderer(program, args);
            }
            for (patterns, hear) in listeners {
                builder = builder.listener(patterns, move |notice| listeners::tell(&hear, notice));
            }
            builder.build()
        };
        let owner = Owner::this_process();
        Ok(Self { workspace: owner.detach(py, build)?.map_err(unusable)?, owner })
    }

    fn tools(&self, py: Python<'_>) -> PyResult<Tools> {
        Ok(Tools { tools: self.owner.detach(py, || self.workspace.tools())?, owner: self.owner })
    }

    fn stored_tools(&self, py: Python<'_>, agent: &str) -> PyResult<Tools> {
        Ok(Tools { tools: self.owner.detach(py, || self.workspace.stored_tools(agent))?, owner: self.owner })
    }

    fn history(&self, py: Python<'_>) -> PyResult<History> {
        Ok(History { history: self.owner.detach(py, || self.workspace.history())?, owner: self.owner })
    }

    fn tool_definitions<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        to_python(py, &self.workspace.tool_definitions())
    }

    fn warnings(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.owner.detach(py, || self.workspace.warnings())
    }

    fn roots(&self, py: Python<'_>) -> PyResult<Vec<PathBuf>> {
        self.owner.detach(py, || self.workspace.roots())
    }

    fn set_roots(&self, py: Python<'_>, roots: Vec<PathBuf>) -> PyResult<()> {
        self.owner.detach(py, || self.workspace.set_roots(roots))?.map_err(unusable)
    }
}

fn unusable(error: SetupError) -> PyErr {
    PyValueError::new_err(error.to_string())
}
