//! The tools that change files.

use std::path::Path;

use surefile_text::{Budget, git_diff};

use crate::api::call::Call;
use crate::base::refusal::{Refusal, display_path};
use crate::base::request::{MoveRequest, MultiEditRequest, WriteRequest};
use crate::change::Plan;
use crate::reply::{Change, Edited, Rearranged, Writer};

const CONTEXT: usize = 4;
const CUT: &str = "[The rest of the diff is left out.]";

pub(crate) fn write_file(call: &Call<'_>, request: &WriteRequest) -> Result<Change, Refusal> {
    Ok(restated(
        call,
        call.reporter().write(call.editor().write(request)?),
        1,
        &format!("wrote to {}", display_path(&request.path)),
    ))
}

pub(crate) fn create_directory(call: &Call<'_>, path: &Path) -> Result<Change, Refusal> {
    let made = call.editor().make_directory("create_directory", path)?;
    let headline = format!("Successfully created directory {}", display_path(path));
    Ok(call.reporter().rearranged(Rearranged { headline, ..made }))
}

pub(crate) fn move_file(call: &Call<'_>, request: &MoveRequest) -> Result<Change, Refusal> {
    let headline = format!(
        "Successfully moved {} to {}",
        display_path(&request.source),
        display_path(&request.destination)
    );
    Ok(call.reporter().rearranged(Rearranged { headline, ..call.editor().rename(request)? }))
}

pub(crate) fn edit_file(call: &Call<'_>, request: &MultiEditRequest) -> Result<Change, Refusal> {
    let planned = call.editor().plan_edits(request)?;
    let diff = String::from_iter(planned.plans().iter().map(|plan| diff_of(plan, call.settings.budget())));
    Ok(match call.editor().save(planned)? {
        Edited::Saved(committed) => call.reporter().each_file(committed, |frame, _| fence(frame, &diff)),
        dry_run => {
            let change = call.reporter().edits(dry_run);
            let mut frame = call.replies().bare_writer(call.settings.budget(), change.warnings);
            fence(&mut frame, &diff);
            let (text, warnings) = frame.finish();
            Change { text, warnings, ..change }
        }
    })
}

fn diff_of(plan: &Plan, budget: Budget) -> String {
    let path = display_path(plan.file().path());
    // With room to spare, so that `fence` can tell that the diff is too long.
    let hunks = git_diff(plan.old_view(), plan.passages(), CONTEXT, budget.bytes().saturating_add(1 << 16));
    format!("Index: {path}\n{}\n--- {path}\toriginal\n+++ {path}\tmodified\n{hunks}", "=".repeat(67))
}

/// Two empty lines end it, of which the frame takes the last one away.
fn fence(frame: &mut Writer<'_>, diff: &str) {
    let longest_run = diff.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).clamp(3, 40));
    let room = frame.room().less(&format!("{fence}diff\n{fence}\n\n\n"));
    // A part of the room is left for what is said of the edit.
    let fitting = if room.fits(diff) { diff } else { room.less(CUT).share(2).prefix(diff) };
    let kept = &diff[..fitting.rfind('\n').map_or(0, |at| at + 1)];
    let cut = if kept.len() < diff.len() { CUT } else { "" };
    frame.push(frame.room().prefix(&format!("{fence}diff\n{kept}{fence}\n{cut}\n\n")));
}

/// The change with this server's sentence in place of its own first lines. Notes and warnings stay.
fn restated(call: &Call<'_>, change: Change, own_lines: usize, done: &str) -> Change {
    let rest = String::from_iter(change.text.lines().skip(own_lines).flat_map(|line| ["\n", line]));
    let sentence = format!("Successfully {done}");
    let text = call.settings.budget().less(&rest).prefix(&sentence).to_owned() + &rest;
    Change { text, ..change }
}
