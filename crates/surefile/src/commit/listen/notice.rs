//! Carrying a listener's warnings to the agent that made the change.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use surefile_text::names::escaped;
use surefile_text::{Secret, find_secrets, is_credentials_file, redact};

use super::{Event, Mailboxes};
use crate::base::cancel::Cancel;
use crate::base::lock_ignoring_poison;
use crate::store::ledger::Ledger;

const LONGEST_WARNING: usize = 500;
const MOST_WARNINGS: usize = 20;
const CANCEL_POLL: Duration = Duration::from_millis(50);

/// One saved change, for one listener; see [`WorkspaceBuilder::listener`](crate::WorkspaceBuilder::listener).
///
/// The change's reply waits until this is dropped, but for 1.5 s at most. It may be sent to another thread.
pub struct Notice {
    events: Vec<Event>,
    hold: Hold,
}

/// The state that all listeners share for one change: its warnings, and how many listeners the reply still waits for.
pub(super) struct Delivery {
    pub(super) roots: Vec<PathBuf>,
    agent: String,
    owner: String,
    /// The files' old and new texts, each with whether it is a file of credentials.
    texts: Vec<(Arc<str>, bool)>,
    secrets: OnceLock<Vec<Secret>>,
    progress: Mutex<Progress>,
    released: Condvar,
    late: Arc<Mailboxes>,
}

/// Keeps the reply waiting while it lives, if `is_awaited`.
pub(super) struct Hold {
    pub(super) delivery: Arc<Delivery>,
    is_awaited: bool,
}

/// The first few distinct warnings, and a count of the rest.
#[derive(Default)]
pub(super) struct Warnings {
    kept: Vec<String>,
    left_out: usize,
}

struct Progress {
    holds: usize,
    /// `None` once the reply has gone.
    warnings: Option<Warnings>,
}

impl Notice {
    /// What happened to the files that this listener cares about, in order. It is never empty.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The workspace's roots at the time.
    pub fn roots(&self) -> &[PathBuf] {
        &self.hold.delivery.roots
    }

    /// The name of the agent that made the change, which may be empty.
    pub fn agent(&self) -> &str {
        &self.hold.delivery.agent
    }

    /// Sends the agent a warning. It goes into the change's reply, or into the next one if that was already sent.
    ///
    /// The text becomes one line of at most 500 bytes, with secrets hidden. A reply carries 20, and counts the rest.
    pub fn warn(&self, text: impl AsRef<str>) {
        self.hold.delivery.warn(text.as_ref());
    }

    pub(super) fn new(events: Vec<Event>, hold: Hold) -> Self {
        Self { events, hold }
    }

    /// A handle for sending warnings, which does not keep the reply waiting.
    pub(super) fn delivery(&self) -> Arc<Delivery> {
        self.hold.delivery.clone()
    }
}

impl Delivery {
    pub(super) fn new(
        events: &[Event],
        roots: Vec<PathBuf>,
        ledger: &Ledger,
        late: Arc<Mailboxes>,
    ) -> Arc<Self> {
        let texts_of = |event: &Event| {
            Vec::from_iter(event.texts().map(|text| (text.clone(), is_credentials_file(event.path()))))
        };
        Arc::new(Self {
            roots,
            agent: ledger.display_name(),
            owner: ledger.owner(),
            texts: events.iter().flat_map(texts_of).collect(),
            secrets: OnceLock::new(),
            progress: Mutex::new(Progress { holds: 0, warnings: Some(Warnings::default()) }),
            released: Condvar::new(),
            late,
        })
    }

    pub(super) fn hold(self: &Arc<Self>, is_awaited: bool) -> Hold {
        lock_ignoring_poison(&self.progress).holds += usize::from(is_awaited);
        Hold { delivery: self.clone(), is_awaited }
    }

    /// The bytes of text that it keeps alive.
    pub(super) fn size(&self) -> usize {
        self.texts.iter().map(|(text, _)| text.len()).sum()
    }

    pub(super) fn warn(&self, text: &str) {
        self.warn_in_own_words(self.safe_line(text));
    }

    /// Adds a warning of surefile's own, which needs no search for secrets.
    pub(super) fn warn_in_own_words(&self, line: String) {
        match &mut lock_ignoring_poison(&self.progress).warnings {
            _ if line.is_empty() => {}
            Some(warnings) => warnings.add(line),
            None => self.late.add(&self.owner, format!("after an earlier change: {line}")),
        }
    }

    /// The warnings that came in time, and whether every listener has finished.
    pub(super) fn wait(&self, deadline: Instant, cancel: &Cancel) -> (Vec<String>, bool) {
        let mut progress = lock_ignoring_poison(&self.progress);
        while progress.holds > 0
            && cancel.check().is_ok()
            && let Some(left) = deadline.checked_duration_since(Instant::now())
        {
            let woken = self.released.wait_timeout(progress, left.min(CANCEL_POLL));
            progress = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        (progress.warnings.take().map(Warnings::into_lines).unwrap_or_default(), progress.holds == 0)
    }

    /// Hides secrets and shortens the text. The files' own secrets are used too, since a listener may quote only part
    /// of one.
    fn safe_line(&self, text: &str) -> String {
        let in_files = self.secrets.get_or_init(|| {
            self.texts.iter().flat_map(|(text, is_credentials)| find_secrets(text, *is_credentials)).collect()
        });
        let text = &text[..text.floor_char_boundary(16 * LONGEST_WARNING)];
        let masked = redact(&redact(text, &find_secrets(text, false)), in_files);
        let line = escaped(masked.trim(), &[]);
        match line.len() {
            ..=LONGEST_WARNING => line.into_owned(),
            _ => format!("{}…", &line[..line.floor_char_boundary(LONGEST_WARNING - "…".len())]),
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut progress = lock_ignoring_poison(&self.delivery.progress);
        progress.holds -= usize::from(self.is_awaited);
        if progress.holds == 0 {
            self.delivery.released.notify_one();
        }
    }
}

impl Warnings {
    pub(super) fn add(&mut self, warning: String) {
        match self.kept.len() {
            _ if self.kept.contains(&warning) => {}
            ..MOST_WARNINGS => self.kept.push(warning),
            _ => self.left_out += 1,
        }
    }

    pub(super) fn into_lines(mut self) -> Vec<String> {
        self.kept.extend((self.left_out > 0).then(|| format!("and {} more", self.left_out)));
        self.kept
    }
}

impl fmt::Debug for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notice").field("events", &self.events).finish_non_exhaustive()
    }
}
