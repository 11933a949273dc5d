//! One refusal for all the edits of a call that failed.

use surefile_text::Budget;

use super::Replies;
use crate::base::refusal::{Code, Refusal};
use crate::change::{Miss, ShownLines};

/// A heading names this many edits, and counts the rest.
const MOST_NAMED: usize = 4;
const SEND_THE_REST: &str = "If the call has edits that are still to be made, send only those.";

impl Replies<'_> {
    /// The refusal for a call of `count` edits. The lines that it quotes then count as seen.
    pub(crate) fn refuse(self, misses: Vec<Miss>, count: usize) -> Refusal {
        let (refusal, shown) = join_misses(misses, count, self.settings.budget());
        for ShownLines { path, fingerprint, bytes } in shown {
            self.ledger.record_shown(&path, fingerprint, &bytes);
        }
        refusal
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
