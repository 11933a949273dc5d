//! Putting a reply together within its budget.

use std::path::Path;

use surefile_text::Budget;

use crate::base::dialect::ToolNames;
use crate::reply::Reading;
use crate::reply::content::Content;
use crate::tools::request::ReadRequest;

/// A reply's text, written line by line. The warnings come last but are given their room first.
pub(super) struct Frame {
    text: String,
    warnings: Vec<String>,
    warning_lines: String,
    room: Budget,
    /// How many files of a change have not been named yet.
    unnamed_files: usize,
    /// Whether a file's line did not fit. Nothing but the count of the unnamed files may then follow.
    is_full: bool,
}

impl Frame {
    pub(super) fn new(budget: Budget, warnings: Vec<String>) -> Self {
        let all: String = warnings.iter().map(|warning| format!("warning: {warning}\n")).collect();
        let mut warning_lines = budget.share(2).less("…\n").prefix(&all).to_owned();
        if warning_lines.len() < all.len() {
            warning_lines += "…\n";
        }
        let room = budget.less(&warning_lines);
        Self { text: String::new(), room, warnings, warning_lines, unnamed_files: 0, is_full: false }
    }

    pub(super) fn room(&self) -> Budget {
        self.room
    }

    /// Adds lines that were made to fit [`Frame::room`], each ended by an LF.
    pub(super) fn push(&mut self, lines: &str) {
        self.room = self.room.less(lines);
        self.text += lines;
    }

    /// Adds a line, cut short if need be.
    pub(super) fn line(&mut self, line: &str) {
        let kept = self.room.less("\n").prefix(line);
        if !kept.is_empty() {
            self.push(&format!("{kept}\n"));
        }
    }

    /// Begins a list of `count` files, and keeps room to say how many of them did not fit.
    pub(super) fn expect_files(&mut self, count: usize) {
        if count > 1 {
            self.unnamed_files = count;
            self.room = self.room.less(&more_files(count));
        }
    }

    /// Adds the line that names the next file. In a list of several it is whole or left out.
    pub(super) fn file_line(&mut self, line: &str) {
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

    /// Adds as many rows as leave room for a line as long as `notice`, and says how many that was.
    pub(super) fn rows(&mut self, rows: impl Iterator<Item = String>, notice: &str) -> usize {
        let (mut room, mut count) = (self.room.less(notice).less("\n"), 0);
        for row in rows.map(|row| row + "\n") {
            match room.take(&row) {
                true => self.push(&row),
                // So that paging ends, whatever the budget.
                false if count == 0 => {
                    self.push(&format!("{}…\n", room.less("…\n").prefix(row.trim_end())));
                    return 1;
                }
                false => break,
            }
            count += 1;
        }
        count
    }

    /// Adds the rows of a list that `request` asks for, as far as they fit, and says how many that was. If more
    /// follow, so does the way to them.
    pub(super) fn entries(
        &mut self,
        total: usize,
        rows: impl Iterator<Item = String>,
        request: &ReadRequest,
        tool_names: ToolNames,
    ) -> usize {
        let (total, first) = (total as u64, request.first_of(total as u64));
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
    pub(super) fn outside_change(&mut self, diff: Option<String>) {
        if let Some(diff) = diff {
            self.line("Someone else had changed the file after you read it. That change is kept:");
            self.line(diff.trim_end());
        }
    }

    pub(super) fn into_reading(self, path: &Path, content: Content) -> Reading {
        let (text, warnings) = self.finish();
        Reading { text, path: path.into(), content, pictures: Vec::new(), warnings }
    }

    /// Ends with lines that were made to fit, and spares the cost of counting them again.
    pub(super) fn finish_with(mut self, mut lines: String) -> (String, Vec<String>) {
        lines.insert_str(0, &self.text);
        self.text = lines;
        self.finish()
    }

    /// The text, and the warnings in full.
    pub(super) fn finish(mut self) -> (String, Vec<String>) {
        if self.is_full {
            self.text += &more_files(self.unnamed_files);
        }
        self.text += &self.warning_lines;
        self.text.pop();
        (self.text, self.warnings)
    }
}

fn more_files(count: usize) -> String {
    format!("[and {count} more]\n")
}
