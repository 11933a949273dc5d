//! Putting a reply together within its budget.

use surefile_text::Budget;

/// A reply's text, written line by line. The warnings come last but are given their room first.
pub(super) struct Frame {
    text: String,
    warnings: Vec<String>,
    warning_lines: String,
    room: Budget,
}

impl Frame {
    pub(super) fn new(budget: Budget, warnings: Vec<String>) -> Self {
        let all: String = warnings.iter().map(|warning| format!("warning: {warning}\n")).collect();
        let mut warning_lines = budget.share(2).less("…\n").prefix(&all).to_owned();
        if warning_lines.len() < all.len() {
            warning_lines += "…\n";
        }
        Self { text: String::new(), room: budget.less(&warning_lines), warnings, warning_lines }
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

    /// Adds the diff of what `stale = "merge"` let through, if anything.
    pub(super) fn outside_change(&mut self, diff: Option<String>) {
        if let Some(diff) = diff {
            self.line("Someone else had changed the file after you read it. That change is kept:");
            self.line(diff.trim_end());
        }
    }

    /// The text, and the warnings in full.
    pub(super) fn finish(mut self) -> (String, Vec<String>) {
        self.text += &self.warning_lines;
        self.text.pop();
        (self.text, self.warnings)
    }
}
