//! `undo`, for an agent or a person, and a person's `rewind`.

use std::path::Path;

use crate::api::call::Call;
use crate::base::refusal::Refusal;
use crate::commit::undo::Undone;
use crate::reply::name_steps;
use crate::reply::{Change, Replies};

impl Call<'_> {
    pub(crate) fn undo(&self, path: Option<&Path>) -> Result<Change, Refusal> {
        let undone = self.committer().undo(self.rules().actor, path)?;
        Ok(report(self.replies(), undone))
    }
}

/// The reply to an undo or a rewind.
pub(crate) fn report(replies: Replies<'_>, Undone { heading, committed }: Undone) -> Change {
    let mut frame = replies.writer_with(committed.warnings);
    frame.line(&heading);
    name_steps(&mut frame, &committed.others);
    committed.notes.iter().for_each(|note| frame.line(note));
    let (text, warnings) = frame.finish();
    Change { text, files: committed.others, is_dry_run: false, warnings }
}
