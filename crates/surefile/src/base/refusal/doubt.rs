//! The refusal for a change that is probably a mistake. The same call succeeds if it is sent again.

use surefile_text::Budget;

use super::{Code, Refusal};

const LEFT_OUT: &str = "[and more]\n";
const MOST_BYTES: usize = 3000;

/// A reason to think that a change is a mistake, and so to refuse it once.
#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    /// [`Code::Confirm`], unless the slip has a code of its own.
    pub(crate) code: Code,
    /// A sentence that names the file and what would be lost.
    pub(crate) loss: String,
    /// Lines of the file that show the loss, each without a line break. As many as fit are shown.
    pub(crate) lines: Vec<String>,
    /// A sentence that says what to send if it was a slip.
    pub(crate) remedy: String,
}

impl Refusal {
    /// Names every doubt, since repeating the call confirms them all. `doubts` must not be empty.
    pub(crate) fn once(doubts: &[&Doubt], budget: Budget) -> Self {
        let first = doubts[0];
        let refusal = Self::new((
            first.code,
            format!("nothing was changed: {}", first.loss),
            format!("{} If that is meant, send the same call again.", first.remedy),
        ));
        let room = refusal.room(budget).at_most(MOST_BYTES).less(LEFT_OUT);
        let mut body = String::new();
        for (index, doubt) in doubts.iter().enumerate() {
            let mut share = room.less(&body).share(doubts.len() - index);
            if index > 0 {
                let also = format!("Also, {}\n", doubt.loss);
                if !room.less(&body).fits(&also) {
                    body += LEFT_OUT;
                    break;
                }
                share = share.less(&also);
                body += &also;
            }
            for line in doubt.lines.iter().map(|line| format!("{line}\n")) {
                if !share.take(&line) {
                    body += LEFT_OUT;
                    break;
                }
                body += &line;
            }
        }
        refusal.with_body(body)
    }
}
