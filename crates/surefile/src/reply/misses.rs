//! One refusal for all the edits of a call that failed.

use std::path::Path;

use surefile_text::Budget;

use super::Replies;
use crate::base::dialect::ToolNames;
use crate::base::refusal::{Code, Refusal, ToolProblem};
use crate::change::{Miss, ShownLines};

/// A heading names this many edits, and counts the rest.
const MOST_NAMED: usize = 4;
const SEND_THE_REST: &str = "If the call has edits that are still to be made, send only those.";

impl Replies<'_> {
    /// The refusal for a call of `count` edits. The lines that it quotes then count as seen.
    pub(crate) fn refuse(self, misses: Vec<Miss>, count: usize) -> Refusal {
        let (refusal, shown) = join_misses(misses, count, self.settings.budget());
        shown.into_iter().for_each(|lines| self.record(lines));
        refusal
    }

    /// The refusal for an edit across files, from the name and the miss of each file that failed. If all that is wrong
    /// is that matches were not shown, it shows as many as fit.
    pub(crate) fn refuse_across(self, mut misses: Vec<(String, Miss)>, tool_names: ToolNames) -> Refusal {
        let shows_matches = |miss: &Miss| miss.refusal.code() == Code::Unseen && miss.shown.is_some();
        if let Some(at) = misses.iter().position(|(_, miss)| !shows_matches(miss)) {
            return self.refuse(vec![misses.swap_remove(at).1.headed("no file was changed: ")], 1);
        }
        let files = misses.len();
        let words =
            |is_complete| tool_names.refuse(Path::new(""), ToolProblem::UnseenMatches { files, is_complete });
        let mut room = words(false).room(self.settings.budget());
        let mut body = String::new();
        let mut is_complete = true;
        for (name, lines) in misses.into_iter().filter_map(|(name, miss)| Some((name, miss.shown?))) {
            let part = format!("{name}\n{}", lines.numbered);
            let fits = room.take(&part);
            is_complete &= fits && lines.is_complete;
            if fits {
                body += &part;
                self.record(*lines);
            }
        }
        words(is_complete).with_body(body)
    }

    fn record(self, ShownLines { path, fingerprint, bytes, entry, .. }: ShownLines) {
        if let Some(entry) = entry {
            self.ledger.catch_up(&path, &entry);
        }
        self.ledger.record_shown(&path, fingerprint, &bytes);
    }
}

/// Joins misses, of which there must be at least one, as far as they fit the budget, and counts the others. Returns
/// the lines that the refusal quotes as well.
pub(crate) fn join_misses(mut misses: Vec<Miss>, count: usize, budget: Budget) -> (Refusal, Vec<ShownLines>) {
    misses.sort_by_key(|miss| miss.edits.first().copied());
    let was_made = misses.iter().any(|miss| miss.refusal.code() == Code::AlreadyApplied);
    let first = misses.remove(0);
    let mut shown = Vec::from_iter(first.shown.map(|lines| *lines));
    let mut refusal = first.refusal;
    if count == 1 {
        return (refusal, shown);
    }
    refusal = refusal.headed(&format!("{} of {count} failed, so none was made: ", numbers(&first.edits)));

    let closing_words = format!("{}\n{SEND_THE_REST}\n", left_out_line(&[count; 2 * MOST_NAMED]));
    let mut room = refusal.room(budget).less(&closing_words);
    let mut left_out = Vec::new();
    for miss in misses {
        let text = format!("{} failed too, with {}", numbers(&miss.edits), miss.refusal);
        if room.take(&format!("{text}\n")) {
            refusal = refusal.and(&text);
            shown.extend(miss.shown.map(|lines| *lines));
        } else {
            left_out.extend(miss.edits);
        }
    }
    if !left_out.is_empty() {
        left_out.sort_unstable();
        refusal = refusal.and(&left_out_line(&left_out));
    }
    (if was_made { refusal.and(SEND_THE_REST) } else { refusal }, shown)
}

fn left_out_line(edits: &[usize]) -> String {
    format!("[{} failed too; a repeat says why.]", numbers(edits))
}

/// Such as "edit 2" or "edits 2, 5, 6, 7 and 9 more".
fn numbers(indices: &[usize]) -> String {
    let named =
        Vec::from_iter(indices.iter().take(MOST_NAMED).map(|index| (index + 1).to_string())).join(", ");
    match indices.len() {
        1 => format!("edit {named}"),
        ..=MOST_NAMED => format!("edits {named}"),
        count => format!("edits {named} and {} more", count - MOST_NAMED),
    }
}
