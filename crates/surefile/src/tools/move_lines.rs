//! `move` and `copy` of lines rather than of a file.

use std::collections::HashMap;
use std::path::Path;

use surefile_text::Target;

use super::editor::{Editor, Inodes, require_none_above_another, require_visible};
use crate::access::path::Writable;
use crate::base::permission::Act;
use crate::base::refusal::{Problem, Refusal, counted};
use crate::base::request::LinesRequest;
use crate::change::{Block, ChangeSet, Miss, Operation, TakenLines};
use crate::commit::Committed;

/// Lines that were moved or copied.
pub(crate) struct Transferred {
    /// Says which lines they were.
    pub(crate) heading: String,
    pub(crate) committed: Committed,
}

impl Editor<'_> {
    /// Takes lines out of one file and puts them into another, or elsewhere in the same one, as one change.
    pub(crate) fn move_lines(&self, request: LinesRequest<'_>) -> Result<Transferred, Refusal> {
        let refuse = |misses: Vec<Miss>| self.replies.refuse(misses, 1);
        let block = block_of(request)?;
        let source = self.access.roots.writable(request.source, Act::Edit)?;
        let mut destination = self.destination_of_lines(request)?;
        self.guard.approve_reading(&mut destination, paste("", request.before))?;
        let paths = HashMap::from([&source, &destination].map(|file| (file.path().to_owned(), ())));
        require_none_above_another(&paths)?;
        let locks = self.committer.lock(&Vec::from_iter(paths.keys().map(AsRef::<Path>::as_ref)))?;

        let is_within_file = paths.len() == 1;
        let operation = if is_within_file {
            Operation::Relocate { block, before: request.before }
        } else {
            Operation::Cut(block)
        };
        let mut inodes = Inodes::default();
        let mut plans = vec![inodes.admit(self.guard.plan(source, operation).map_err(refuse)?)?];
        let lines = plans[0].take_lines().expect("a plan that cuts lines keeps them");
        if !is_within_file {
            if plans[0].extracted().is_some() {
                plans[0].warn("only the text was moved, without its formatting and links.".into());
            }
            let plan = self.guard.plan(destination, paste(&lines.text, request.before)).map_err(refuse)?;
            plans.push(inodes.admit(plan)?);
        }
        let committed = self.committer.commit("move", ChangeSet::from_plans(plans), locks)?;
        Ok(Transferred { heading: heading("Moved", &lines), committed })
    }

    /// The source needs no read, and may be read-only.
    pub(crate) fn copy_lines(&self, request: LinesRequest<'_>) -> Result<Transferred, Refusal> {
        let block = block_of(request)?;
        let destination = self.destination_of_lines(request)?;
        let source = self.access.readable(request.source)?;
        let lines = self.guard.lines_of(&source, block).map_err(|misses| self.replies.refuse(misses, 1))?;
        let committed = self.change_one("copy", destination, paste(&lines.text, request.before))?;
        Ok(Transferred { heading: heading("Copied", &lines), committed })
    }

    fn destination_of_lines(&self, request: LinesRequest<'_>) -> Result<Writable, Refusal> {
        let file = self.access.roots.writable(request.destination, Act::Edit)?;
        if file.location().status().is_some() {
            return Ok(file);
        }
        self.access.roots.writable(request.destination, Act::Write)
    }
}

fn block_of(request: LinesRequest<'_>) -> Result<Block<'_>, Refusal> {
    let from = request
        .from
        .ok_or(Problem::BadValue { name: "from", wanted: "the first line, if until or before is sent" })?;
    for (name, text) in [("from", request.from), ("until", request.until), ("before", request.before)] {
        require_visible(name, text)?;
    }
    Ok(Block { from, until: request.until })
}

fn paste<'a>(text: &'a str, before: Option<&'a str>) -> Operation<'a> {
    match before {
        Some(before) => Operation::Paste { text, before },
        None => Operation::Append { text, target: Target::default() },
    }
}

fn heading(verb: &str, TakenLines { numbers, .. }: &TakenLines) -> String {
    let count = counted(numbers.end() - numbers.start() + 1, "line");
    format!("{verb} {count}, from line {}.", numbers.start())
}
