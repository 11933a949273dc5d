//! The replies to changes.

use std::path::Path;

use surefile_text::git_diff;

use crate::base::refusal::display_path;
use crate::base::request::MoveRequest;
use crate::change::Plan;
use crate::commit::Committed;
use crate::reply::{Change, Edited, Rearranged, Reporter, Writer};

/// The unchanged lines on each side of a hunk, as in the official server's diffs.
const CONTEXT: usize = 4;
const CUT: &str = "[The rest of the diff is left out.]";

pub(crate) fn wrote(reporter: &Reporter<'_>, committed: Committed, asked: &Path) -> Change {
    reporter.each_file(committed, |writer, _| {
        writer.line(&format!("Successfully wrote to {}", display_path(asked)))
    })
}

pub(crate) fn made_directory(reporter: &Reporter<'_>, made: Rearranged, asked: &Path) -> Change {
    let headline = format!("Successfully created directory {}", display_path(asked));
    reporter.rearranged(Rearranged { headline, ..made })
}

pub(crate) fn moved(reporter: &Reporter<'_>, moved: Rearranged, request: &MoveRequest) -> Change {
    let headline = format!(
        "Successfully moved {} to {}",
        display_path(&request.source),
        display_path(&request.destination)
    );
    reporter.rearranged(Rearranged { headline, ..moved })
}

/// `diff` is what [`diff`] made of the plans.
pub(crate) fn edited(reporter: &Reporter<'_>, edited: Edited, diff: &str) -> Change {
    match edited {
        Edited::Saved(committed) => reporter.each_file(committed, |writer, _| fence(writer, diff)),
        Edited::DryRun(plans) => reporter.dry_run_with(&plans, |writer| fence(writer, diff)),
    }
}

/// The diff of each plan, under the official server's header.
pub(crate) fn diff(reporter: &Reporter<'_>, plans: &[Plan]) -> String {
    // This is more than a reply holds, so that `fence` can tell when the diff is too long.
    let most_bytes = reporter.replies.settings.budget().bytes().saturating_add(1 << 16);
    let of_plan = |plan: &Plan| {
        let path = display_path(plan.file().path());
        let hunks = git_diff(plan.old_view(), plan.passages(), CONTEXT, most_bytes);
        format!("Index: {path}\n{}\n--- {path}\toriginal\n+++ {path}\tmodified\n{hunks}", "=".repeat(67))
    };
    plans.iter().map(of_plan).collect()
}

/// Writes the diff as a Markdown code block. Two empty lines follow, of which the writer drops the last.
fn fence(writer: &mut Writer<'_>, diff: &str) {
    let longest_run = diff.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).clamp(3, 40));
    let room = writer.room().less(&format!("{fence}diff\n{fence}\n\n\n"));
    // A diff that is cut leaves half of the room for the notes that follow it.
    let fitting = if room.fits(diff) { diff } else { room.less(CUT).share(2).prefix(diff) };
    let kept = &diff[..fitting.rfind('\n').map_or(0, |at| at + 1)];
    let cut = if kept.len() < diff.len() { CUT } else { "" };
    writer.push(writer.room().prefix(&format!("{fence}diff\n{kept}{fence}\n{cut}\n\n")));
}
