//! An agent's `history` and `undo`.

use std::path::Path;

use surefile_text::LineKind;
use surefile_text::names::escaped;

use super::Editor;
use crate::base::changed_file::{Action, ChangedFile};
use crate::base::content::{Content, PastChange, PastChanges};
use crate::base::refusal::{Refusal, display_path};
use crate::base::request::{HistoryRequest, UndoRequest};
use crate::commit::undo::Undone;
use crate::reply::Reading;
use crate::store::history::Filter;

const DEFAULT_LIMIT: usize = 20;
/// More rows than this would fit no reply.
const MOST_ROWS: usize = 1000;
/// How many files a row names.
const MOST_NAMES: usize = 3;
/// How many characters a row quotes of the first changed line.
const LONGEST_QUOTE: usize = 60;

impl Editor<'_> {
    pub(crate) fn undo(&self, request: &UndoRequest) -> Result<Undone, Refusal> {
        self.committer.undo(self.guard.rules().actor, request.path.as_deref(), request.id)
    }

    /// Lists the agent's own changes, the latest first.
    pub(crate) fn history(&self, request: &HistoryRequest) -> Result<Reading, Refusal> {
        let limit = match request.limit {
            0 => DEFAULT_LIMIT,
            limit => limit.min(MOST_ROWS as u64) as usize,
        };
        let owner = self.committer.ledger.owner();
        let filter = Filter { owner: Some(&owner), ..Filter::default() };
        let mut changes =
            self.committer.visible().past_changes(request.path.as_deref(), filter, limit + 1)?;
        let listed = changes.len();
        changes.truncate(limit);
        let root = self.access.roots.paths().into_iter().next().unwrap_or_default();
        let rows =
            changes.iter().map(|change| {
                // It may have just expired, or be damaged. An undo of it would report that.
                let files = self.committer.history.files(change.id as i64).unwrap_or_else(|refusal| {
tracing::debug!(id = change.id, code = %refusal.code(), "listing a change without its files"); Vec::new() });
                self.row(change, &files, &root)
            });

        let mut writer = self.replies.writer();
        let shown = writer.rows(rows, "[There are earlier ones. Raise limit, or name a file.]");
        writer.line(match shown {
            0 if !self.access.settings.history => "History is turned off.",
            0 if request.path.is_some() => "You have made no change to that file.",
            0 => "You have made no change.",
            _ if shown < changes.len() => "[There are earlier ones. Name a file to see them.]",
            _ if shown < listed => "[There are earlier ones. Raise limit, or name a file.]",
            _ => "",
        });
        changes.truncate(shown);
        Ok(writer.into_reading(&root, Content::History(PastChanges { changes, has_earlier: shown < listed })))
    }

    /// One line that tells a change from the others, such as `#7 edit src/a.rs:12 +1 -1: let port = 80;`.
    fn row(&self, change: &PastChange, files: &[ChangedFile], root: &Path) -> String {
        let name = |path: &Path| display_path(path.strip_prefix(root).unwrap_or(path));
        // A directory that was copied or deleted stands for all that it holds.
        let is_inner = |path: &Path| path.parent().is_some_and(|parent| change.touches(parent));
        let outer = Vec::from_iter(files.iter().filter(|file| !is_inner(file.path())));
        let mut names = Vec::from_iter(outer.iter().take(MOST_NAMES).map(|file| match file.source() {
            Some(source) => format!("{} -> {}", name(source), name(file.path())),
            None => name(file.path()),
        }));
        if outer.len() > MOST_NAMES {
            names.push(format!("and {} more", outer.len() - MOST_NAMES));
        }
        let undone = if change.is_undone { " (undone)" } else { "" };
        let mut row = format!("#{} {}{undone} {}", change.id, change.tool, names.join(", "));
        // Nothing is quoted from a file that a rule lets the agent read only on request.
        if let [file] = files
            && matches!(file.action, Action::Edit | Action::Overwrite)
            && self.access.roots.locate(file.path()).is_ok_and(|found| !found.asks_to_read)
        {
            row += &summary_of(file);
        }
        row
    }
}

/// Where an edit begins, how many lines it adds and removes, and the first of those.
fn summary_of(file: &ChangedFile) -> String {
    let lines = Vec::from_iter(file.hunks().into_iter().flat_map(|hunk| hunk.lines));
    let of_kind = |kind| lines.iter().filter(move |line| line.kind == kind);
    let mut changed = of_kind(LineKind::Added).chain(of_kind(LineKind::Removed));
    let Some(first) = changed.find(|line| !line.text.trim().is_empty()) else { return String::new() };
    let text = first.text.trim();
    let quote: String = text.chars().take(LONGEST_QUOTE).collect();
    format!(
        ":{} +{} -{}: {}{}",
        first.new_number.or(first.old_number).unwrap_or(1),
        of_kind(LineKind::Added).count(),
        of_kind(LineKind::Removed).count(),
        escaped(&quote, &['\t']),
        if quote.len() < text.len() { "…" } else { "" }
    )
}
