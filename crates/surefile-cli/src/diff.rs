//! `surefile diff`: the net change in history, as a patch.

use std::io::{self, IsTerminal};

use surefile::{Diff, FileDiff};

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

fn as_text(file: &FileDiff) -> String {
    let text = String::from_utf8_lossy(&file.patch);
    match text.split_once("\n--- ") {
        Some((header, hunks)) if hunks.contains('\0') => format!("{header}\nBinary files differ\n"),
        _ => text.into_owned(),
    }
}
