//! A file that is open in a server, with the errors that it had before the last change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::diagnostics::{Diagnostic, introduced};
use crate::line_map::LineMap;

/// Errors that a server finds later than this after a change probably have another cause.
const BASELINE_LIFETIME: Duration = Duration::from_secs(60);
const MAX_ERRORS_PER_FILE: usize = 10;

/// A file's size and modification time, which show whether someone else has changed it.
pub(super) type FileStamp = Option<(u64, SystemTime)>;
/// A reply waits until every clone is dropped.
pub(super) type ReplyHold = Rc<dyn Send>;
pub(super) type Warn = Arc<dyn Fn(&str) + Send + Sync>;

pub(super) struct Document {
    pub(super) path: PathBuf,
    pub(super) text: Arc<str>,
    pub(super) version: i64,
    pub(super) stamp: FileStamp,
    /// The errors in `text`, once the server has reported them.
    pub(super) errors: Option<Vec<Diagnostic>>,
    pub(super) baseline: Option<Baseline>,
    /// The replies that are waiting for the server's next report on this file.
    pub(super) holds: Vec<ReplyHold>,
    pub(super) pull: Option<Pull>,
}

/// The state before a change, and where to send warnings about that change.
pub(super) struct Baseline {
    text: Arc<str>,
    version: i64,
    errors: Option<Vec<Diagnostic>>,
    reported: HashSet<Diagnostic>,
    warn: Warn,
    since: Instant,
}

/// The requests for a document's errors that are still unanswered.
pub(super) struct Pull {
    pub(super) ids: Vec<i64>,
    pub(super) errors: Vec<Diagnostic>,
    pub(super) since: Instant,
    /// How often the server has asked for the request to be repeated.
    pub(super) retries: u32,
    /// When to repeat the request, if the server has asked for that.
    pub(super) retry_at: Option<Instant>,
}

#[allow(clippy::disallowed_methods, reason = "it reads no content, and a failure only closes a document")]
pub(super) fn stamp(path: &Path) -> FileStamp {
    let status = std::fs::metadata(path).ok()?;
    Some((status.len(), status.modified().ok()?))
}

impl Document {
    pub(super) fn new(path: PathBuf, text: Arc<str>, version: i64) -> Self {
        Self { path, text, version, stamp: None, errors: None, baseline: None, holds: Vec::new(), pull: None }
    }

    /// Whether the server has not yet reported on the last change.
    pub(super) fn is_unanswered(&self) -> bool {
        self.baseline.is_some() && (self.errors.is_none() || self.pull.is_some())
    }

    /// Records the current state, so that new errors are attributed to the coming change. If the server has not
    /// reported on an earlier change yet, that one's baseline stays.
    pub(super) fn set_baseline(&mut self, warn: &Warn, is_changed: bool) {
        let (warn, since, is_unanswered) = (warn.clone(), Instant::now(), self.is_unanswered());
        match &mut self.baseline {
            Some(baseline) if is_unanswered && is_changed => (baseline.warn, baseline.since) = (warn, since),
            Some(_) if is_unanswered => {}
            _ => {
                let (text, version, errors) = (self.text.clone(), self.version, self.errors.clone());
                self.baseline =
                    Some(Baseline { text, version, errors, reported: HashSet::new(), warn, since });
            }
        }
    }

    /// Gives a file that the change created a baseline without errors. Any other file has a baseline already.
    pub(super) fn set_empty_baseline(&mut self, warn: &Warn) {
        let (errors, reported, since) = (Some(Vec::new()), HashSet::new(), Instant::now());
        self.baseline.get_or_insert_with(|| Baseline {
            text: "".into(),
            version: 0,
            errors,
            reported,
            warn: warn.clone(),
            since,
        });
    }

    /// Records a late report on an earlier version, if that is the baseline's.
    pub(super) fn record_earlier_errors(&mut self, version: i64, errors: Vec<Diagnostic>) {
        if let Some(baseline) = self.baseline.as_mut().filter(|baseline| baseline.version == version) {
            baseline.errors.get_or_insert(errors);
        }
    }

    /// Records the errors of the current text, and warns about the new ones.
    pub(super) fn record_errors(&mut self, errors: Vec<Diagnostic>, server: &str) {
        if let Some(baseline) = self
            .baseline
            .as_mut()
            .filter(|baseline| !errors.is_empty() && baseline.since.elapsed() < BASELINE_LIFETIME)
        {
            let map = LineMap::new(&baseline.text, &self.text);
            let mut new = introduced(baseline.errors.as_deref(), &errors, &map);
            // A syntax error hides other errors from many servers, so those that appear when one goes may be old.
            let has_fixed_one = !map.changes().is_empty()
                && baseline.errors.as_ref().is_some_and(|old| old.len() > errors.len() - new.len());
            new.retain(|error| baseline.reported.insert(error.clone()));
            new.sort_by_key(|error| error.line);
            let path = self.path.display();
            for Diagnostic { line, code, message } in new.iter().take(MAX_ERRORS_PER_FILE) {
                let source = format!("{server} {code}");
                let age = if has_fixed_one && !map.is_new(*line) { "new or uncovered" } else { "new" };
                (baseline.warn)(&format!(
                    "{age} error in {path}, line {} ({}): {message}",
                    line + 1,
                    source.trim_end()
                ));
            }
            if new.len() > MAX_ERRORS_PER_FILE {
                (baseline.warn)(&format!(
                    "new errors in {path} ({server}): {} more",
                    new.len() - MAX_ERRORS_PER_FILE
                ));
            }
        }
        self.errors = Some(errors);
    }
}
