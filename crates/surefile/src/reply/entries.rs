//! The replies to changes of whole files and directories, and to undos.

use super::changes::{MORE, MOST_FILES_SHOWN, name_step};
use super::{Change, Reporter};
use crate::access::path::Location;
use crate::base::changed_file::Action;
use crate::commit::Committed;
use crate::commit::undo::Undone;

/// The most bytes of diff that an undo shows of one file.
const LONGEST_DIFF: usize = 4000;

/// A completed change of whole files or directories, such as a move, a copy or a deletion.
pub(crate) struct Rearranged {
    /// One sentence that says what was done.
    pub(crate) headline: String,
    pub(crate) committed: Committed,
    /// Where to look for skills.
    pub(crate) near: Location,
}

impl Reporter<'_> {
    pub(crate) fn rearranged(&self, Rearranged { headline, committed, near }: Rearranged) -> Change {
        self.change(committed, |writer, _, files| {
            writer.line(&headline);
            writer.skills(&self.skills_near(&near), writer.room());
            files
        })
    }

    /// Names each file, with the diff of those that were edited. The lines of a diff do not count as seen.
    pub(crate) fn undone(&self, Undone { heading, committed }: Undone) -> Change {
        self.change(committed, |writer, _, files| {
            writer.line(&heading);
            // Names come before diffs, so room is set aside for them first.
            let mut spare = writer.room().less(&format!("[and {} more]\n", files.len()));
            let names = files.iter().take(MOST_FILES_SHOWN).map(name_step);
            let names = Vec::from_iter(names.take_while(|name| spare.take(&format!("{name}\n{MORE}\n"))));
            let shown = names.len();
            for (index, (file, name)) in files.iter().zip(&names).enumerate() {
                writer.line(name);
                if file.action == Action::Edit {
                    let mut room = spare.share(shown - index + 1).at_most(LONGEST_DIFF);
                    let mut diff = String::new();
                    let is_whole =
                        file.passages.iter().all(|passage| passage.write_diff(&mut diff, 1, &mut room));
                    spare = spare.less(&diff);
                    writer.push(&diff);
                    writer.line(if is_whole && !file.is_abridged { "" } else { MORE });
                }
            }
            if shown < files.len() {
                writer.line(&format!("[and {} more]", files.len() - shown));
            }
            files
        })
    }
}
