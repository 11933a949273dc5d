//! Writing a reply within its budget, and recording in the ledger what it shows.
//!
//! Only this folder tells the ledger that something was shown, so what counts as seen is always in a reply.

use std::ops::Range;
use std::path::Path;

use surefile_text::Budget;

use super::Reading;
use super::skills::Skill;
use crate::base::content::Content;
use crate::base::dialect::ToolNames;
use crate::base::fingerprint::Fingerprint;
use crate::base::refusal::display_path;
use crate::base::request::ReadRequest;
use crate::config::settings::{Dedup, Settings};
use crate::format::{Shown, Snapshot};
use crate::store::ledger::{Entry, Ledger, Mark, or_logged};

/// A shorter read is always shown again. A stub would save little, and the agent may ask once more anyway.
const SMALLEST_STUBBED: usize = 400;

/// Warnings that arose between an agent's calls, and wait for its next reply.
pub(crate) trait PendingWarnings: Sync {
    fn take(&self, agent: &Ledger) -> Vec<String>;

    /// Keeps these for the next reply, since the one that took them was never sent.
    fn put_back(&self, agent: &Ledger, warnings: Vec<String>);
}

/// Creates the [`Writer`] for each reply to one agent.
#[derive(Clone, Copy)]
pub(crate) struct Replies<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) ledger: &'a Ledger,
    pub(crate) pending: &'a dyn PendingWarnings,
}

/// A reply's text, written line by line. The warnings come last, but room is kept for them from the start.
pub(crate) struct Writer<'a> {
    replies: Replies<'a>,
    text: String,
    room: Budget,
    warnings: Vec<String>,
    /// How many of `warnings`, at its end, were pending.
    pending_count: usize,
    warning_lines: String,
    /// How many files of a change have not been named yet.
    unnamed_files: usize,
    /// Whether a file's line did not fit. Only the count of the unnamed files may follow then.
    is_full: bool,
}

impl<'a> Replies<'a> {
    /// Starts a reply, which will end with the pending warnings.
    pub(crate) fn writer(self) -> Writer<'a> {
        self.writer_with(Vec::new())
    }

    /// Like [`Replies::writer`], for a call that has warnings of its own.
    pub(crate) fn writer_with(self, mut warnings: Vec<String>) -> Writer<'a> {
        let pending = self.pending.take(self.ledger);
        let pending_count = pending.len();
        warnings.extend(pending);
        let mut writer = self.bare_writer(self.settings.budget(), warnings);
        writer.pending_count = pending_count;
        writer
    }

    /// Starts a reply that leaves the pending warnings for a later one, because a program may parse it.
    pub(crate) fn bare_writer(self, budget: Budget, warnings: Vec<String>) -> Writer<'a> {
        let all: String = warnings.iter().map(|warning| format!("warning: {warning}\n")).collect();
        let mut warning_lines = budget.share(2).less("…\n").prefix(&all).to_owned();
        if warning_lines.len() < all.len() {
            warning_lines += "…\n";
        }
        Writer {
            replies: self,
            text: String::new(),
            room: budget.less(&warning_lines),
            warnings,
            pending_count: 0,
            warning_lines,
            unnamed_files: 0,
            is_full: false,
        }
    }
}

impl Writer<'_> {
    pub(crate) fn room(&self) -> Budget {
        self.room
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Adds lines that were made to fit [`Writer::room`], each ended by an LF.
    pub(crate) fn push(&mut self, lines: &str) {
        self.room = self.room.less(lines);
        self.text += lines;
    }

    /// Adds a line, cut short if it does not fit.
    pub(crate) fn line(&mut self, line: &str) {
        let kept = self.room.less("\n").prefix(line);
        if !kept.is_empty() {
            self.push(&format!("{kept}\n"));
        }
    }

    /// Like [`Writer::push`], for numbered lines of a file that the agent has just changed. `shown` are their bytes.
    pub(crate) fn numbered(&mut self, path: &Path, of: Fingerprint, lines: &str, shown: &[Range<usize>]) {
        self.push(lines);
        self.replies.ledger.record_shown(path, of, shown);
    }

    /// Like [`Writer::push`], for lines that a search found in a file. With a snapshot, they count as a read.
    pub(crate) fn found(&mut self, path: &Path, lines: &str, snapshot: Option<Snapshot>) {
        self.push(lines);
        if let Some(snapshot) = snapshot {
            self.record_read(path, snapshot, "", Dedup::Off);
        }
    }

    /// Names as many of the skills as fit `room`, unless the agent knows them. The others are named another time.
    pub(crate) fn skills(&mut self, skills: &[Skill], mut room: Budget) {
        let ledger = self.replies.ledger;
        for skill in skills {
            if !ledger.has_mark(Mark::KnowsSkill, &skill.path) && room.take(&skill.line) {
                ledger.set_mark(Mark::KnowsSkill, &skill.path);
                self.push(&skill.line);
            }
        }
    }

    /// Begins a list of `count` files, and keeps room to say how many of them did not fit.
    pub(crate) fn expect_files(&mut self, count: usize) {
        if count > 1 {
            self.unnamed_files = count;
            self.room = self.room.less(&more_files(count));
        }
    }

    /// Adds the line that names the next file. In a list of several files, it is either whole or left out.
    pub(crate) fn file_line(&mut self, line: &str) {
        if self.unnamed_files == 0 {
            self.line(line);
        } else if self.room.less("\n").fits(line) {
            self.line(line);
            self.unnamed_files -= 1;
        } else {
            self.is_full = true;
            self.room = self.room.at_most(0);
        }
    }

    /// Adds as many rows as leave room for a line as long as `notice`, and returns how many that was.
    pub(crate) fn rows(&mut self, rows: impl Iterator<Item = String>, notice: &str) -> usize {
        let mut room = self.room.less(notice).less("\n");
        let mut count = 0;
        for row in rows.map(|row| row + "\n") {
            if room.take(&row) {
                self.push(&row);
                count += 1;
            } else if count == 0 {
                // Show at least the start of the first row, so that paging advances under any budget.
                self.push(&format!("{}…\n", room.less("…\n").prefix(row.trim_end())));
                return 1;
            } else {
                break;
            }
        }
        count
    }

    /// Adds the rows of a list that `request` asks for, as far as they fit, and returns how many that was. If there
    /// are more, a notice says how to get them.
    pub(crate) fn entries(
        &mut self,
        total: usize,
        rows: impl Iterator<Item = String>,
        request: &ReadRequest,
        tool_names: ToolNames,
    ) -> usize {
        let total = total as u64;
        let first = request.first_of(total);
        if first > total.max(1) {
            self.line(&format!("[{} is past the last entry, {total}.]", tool_names.window(first, 1, None)));
            return 0;
        }
        let notice = |next: u64| {
            format!("[Entries {first}-{} of {total}. Next: {}]", next - 1, tool_names.window(next, 1, None))
        };
        let most = usize::try_from(request.limit).ok().filter(|&most| most > 0).unwrap_or(usize::MAX);
        let count = self.rows(rows.skip(first as usize - 1).take(most), &notice(total + 1));
        if first + count as u64 <= total {
            self.line(&notice(first + count as u64));
        }
        count
    }

    /// Adds the diff of what `stale = "merge"` let through, if anything.
    pub(crate) fn outside_change(&mut self, diff: Option<String>) {
        if let Some(diff) = diff {
            self.line("Someone else had changed the file after you read it. That change is kept:");
            self.line(diff.trim_end());
        }
    }

    /// Ends the reply to a read with what a format laid out. If the agent was shown the same before and `dedup`
    /// allows it, a stub takes its place.
    pub(crate) fn finish_read(
        mut self,
        path: &Path,
        shown: Shown,
        dedup: Dedup,
        skills: &[Skill],
    ) -> Reading {
        let Shown { mut text, mut content, mut pictures, snapshot } = shown;
        let is_worth_a_stub = text.len() >= SMALLEST_STUBBED || !pictures.is_empty();
        let dedup = if is_worth_a_stub { dedup } else { Dedup::Off };
        if snapshot.is_some_and(|snapshot| self.record_read(path, snapshot, &text, dedup)) {
            let again = if dedup == Dedup::Once { " Repeat the call if you need it again." } else { "" };
            self.line(&format!(
                "[This part of {} is unchanged since you read it.{again}]",
                display_path(path)
            ));
            content = Content::Unchanged;
            pictures.clear();
        } else if skills.is_empty() {
            // Nothing follows the page, so skip `push`, which would count its tokens again.
            text.insert_str(0, &self.text);
            self.text = text;
        } else {
            self.push(&text);
        }
        self.skills(skills, self.room);
        Reading { pictures, ..self.into_reading(path, content) }
    }

    pub(crate) fn into_reading(self, path: &Path, content: Content) -> Reading {
        let (text, warnings) = self.finish();
        Reading { text, path: path.into(), content, pictures: Vec::new(), warnings }
    }

    /// Returns the text, and the warnings in full.
    pub(crate) fn finish(mut self) -> (String, Vec<String>) {
        if self.is_full {
            self.text += &more_files(self.unnamed_files);
        }
        self.text += &self.warning_lines;
        self.text.pop();
        self.pending_count = 0;
        (std::mem::take(&mut self.text), std::mem::take(&mut self.warnings))
    }

    /// Returns whether a stub will do for `text`. Reading must work without a ledger, so a failure is only logged.
    fn record_read(&self, path: &Path, snapshot: Snapshot, text: &str, dedup: Dedup) -> bool {
        let reply = Fingerprint::of(text.as_bytes());
        or_logged(self.replies.ledger.record_read(path, Entry::from(snapshot), reply, dedup), path)
    }
}

/// A call that is refused after its reply was begun must not lose the pending warnings.
impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if self.pending_count > 0 {
            self.replies.pending.put_back(
                self.replies.ledger,
                self.warnings.split_off(self.warnings.len() - self.pending_count),
            );
        }
    }
}

fn more_files(count: usize) -> String {
    format!("[and {count} more]\n")
}
