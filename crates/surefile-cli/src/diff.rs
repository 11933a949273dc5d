//! `surefile diff`: the net change in history, as a patch.

use std::io::{self, IsTerminal};

use serde_json::{Value, json};
use surefile::{Diff, FileDiff};
use surefile_text::names::escaped;

use crate::history::short_name;
use crate::output;

/// A pipe or a file gets the patch's exact bytes. A terminal gets text, without the content of binary files.
pub(crate) fn print(diff: &Diff) -> io::Result<()> {
    for path in &diff.conflicts {
        let path = path.display();
        output::to_stderr(&format!(
            "surefile: {path} is left out: another program has changed the same lines."
        ));
    }
    if !io::stdout().is_terminal() {
        return output::bytes_to_stdout(&diff.patch());
    }
    diff.files.iter().try_for_each(|file| output::to_stdout(as_text(file).trim_end_matches('\n')))
}

/// The patch for reading, which `git apply` may not take.
pub(crate) fn text_of(diff: &Diff) -> String {
    diff.files.iter().map(as_text).collect()
}

/// One line for each file, and the same as JSON, without the patches.
pub(crate) fn stat(mut diff: Diff) -> (String, Value) {
    let mut lines = Vec::from_iter(diff.files.iter().map(stat_line));
    lines.extend(diff.conflicts.iter().map(|path| format!("{:<24}  {}", "conflict", short_name(path))));
    if lines.is_empty() {
        lines.push("No file differs.".into());
    }
    for file in &mut diff.files {
        file.patch.clear();
    }
    (lines.iter().map(|line| escaped(line, &[]).into_owned() + "\n").collect(), json!(diff))
}

fn stat_line(file: &FileDiff) -> String {
    let counts = if file.is_binary { "binary".into() } else { format!("+{} -{}", file.added, file.removed) };
    let source = file.source.as_deref().map(|source| short_name(source) + " -> ").unwrap_or_default();
    let mode = match file.executable {
        Some(true) => "  (executable)",
        Some(false) => "  (no longer executable)",
        None => "",
    };
    format!("{:<8} {counts:>15}  {source}{}{mode}", file.action.as_str(), short_name(&file.path))
}

fn as_text(file: &FileDiff) -> String {
    let text = String::from_utf8_lossy(&file.patch);
    match text.split_once("\n--- ") {
        Some((header, hunks)) if hunks.contains('\0') => format!("{header}\nBinary files differ\n"),
        _ => text.into_owned(),
    }
}
