//! A person's view of the changes.

use std::path::PathBuf;
use std::sync::Arc;

use napi::Result;
use napi_derive::napi;
use serde::Deserialize;

use crate::host::{self, Callback, misuse, tell};
use crate::tools::RUNTIME;

#[napi]
pub(crate) struct History(pub(crate) surefile::History);

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "camelCase")]
enum Method {
    Changes { path: Option<PathBuf>, limit: usize },
    Show { id: u64 },
    TextBefore { id: u64, path: PathBuf },
    TextAfter { id: u64, path: PathBuf },
    Undo { path: Option<PathBuf> },
    UndoChange { id: u64 },
    Diff { since: Option<u64> },
    Rewind { id: u64, skip: Vec<PathBuf> },
    Clear { path: Option<PathBuf> },
}

#[napi]
impl History {
    /// Starts a method. The callback gets its `Result`.
    #[napi]
    pub fn start(&self, json: String, has_approver: bool, callback: Callback) -> Result<()> {
        let method = serde_json::from_str(&json).map_err(misuse)?;
        let callback = Arc::new(callback);
        let history = if has_approver {
            self.0.with_approver(host::approver(callback.clone()))
        } else {
            self.0.clone()
        };
        RUNTIME.spawn_blocking(move || match method {
            Method::Changes { path, limit } => tell(&callback, &history.list(path.as_deref(), limit)),
            Method::Show { id } => tell(&callback, &history.show(id)),
            Method::TextBefore { id, path } => tell(&callback, &history.text_before(id, &path)),
            Method::TextAfter { id, path } => tell(&callback, &history.text_after(id, &path)),
            Method::Undo { path } => tell(&callback, &history.undo(path.as_deref())),
            Method::UndoChange { id } => tell(&callback, &history.undo_change(id)),
            Method::Diff { since } => tell(&callback, &history.diff(since)),
            Method::Rewind { id, skip } => tell(&callback, &history.rewind_except(id, &skip)),
            Method::Clear { path } => tell(&callback, &history.clear(path.as_deref())),
        });
        Ok(())
    }
}
