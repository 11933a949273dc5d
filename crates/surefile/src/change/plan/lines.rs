//! Planning changes that go by whole lines: an insertion after a numbered line, and the chunks of a patch.

use surefile_text::patch::{self, Chunk, Misfit, Placed};
use surefile_text::{Replacement, count_lines, line_span};

use super::edit::{Draft, tolerance};
use super::miss::{EditContext, Miss};
use crate::base::refusal::{Problem, Refusal, ToolProblem};
use crate::base::request::TextEdit;

impl<'a> Draft<'a> {
    /// Puts `edit.new`, as whole lines, after the line with this number.
    pub(crate) fn insert(&mut self, edit: &'a TextEdit, line: usize) -> Result<(), Miss> {
        self.add(edit, |draft, _| {
            let context = draft.context("")?;
            let (text, total) = (context.document.text(), count_lines(context.document.text()));
            if line > total {
                return Err(draft.base.refuse(ToolProblem::NoSuchLine { total }).into());
            }
            let at: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
            // The top and the end are places that need no look. Elsewhere one of the two neighbours does.
            if at > 0 && at < text.len() {
                let sides = [at - 1..at, at..text.ceil_char_boundary(at + 1)];
                let [above, below] = sides.map(|side| context.require_seen(draft.base.seen(), &[side]));
                below.or(above)?;
            }
            let new = context.document.as_text(&edit.new);
            let lines = new.strip_suffix('\n').unwrap_or(&new);
            let is_unended = at > 0 && !text[..at].ends_with('\n');
            let text = if is_unended { format!("\n{lines}") } else { format!("{lines}\n") };
            let insertion = Replacement { range: at..at, text: text.into() };
            Ok(context.made(draft.base.seen(), &[insertion], Default::default())?)
        })
    }

    /// Applies one section of a patch, for which `edit` stands.
    pub(crate) fn patch(&mut self, edit: &'a TextEdit, chunks: &[Chunk]) -> Result<(), Miss> {
        self.add(edit, |draft, earlier| {
            let context = draft.context(UNCHANGED)?;
            let with_markers = |chunk: &Chunk| Chunk {
                anchors: chunk.anchors.iter().map(|anchor| context.with_markers(anchor).into()).collect(),
                old: context.with_markers(&chunk.old).into(),
                ..chunk.clone()
            };
            let chunks = &Vec::from_iter(chunks.iter().map(with_markers));
            let placed = patch::place(context.document, chunks, tolerance(&draft.base, draft.settings));
            let Placed { replacements, places, slips } = placed.map_err(|(index, misfit)| {
                let heading = format!("nothing was changed, for line {} of the patch: ", chunks[index].line);
                EditContext { heading: &heading, ..context }.misfit(&chunks[index], misfit)
            })?;
            // To have sent a line is to have seen it.
            let mut seen = earlier.map_or(draft.base.seen(), |earlier| &earlier.seen).clone();
            context.document.to_bytes(places.iter().cloned()).for_each(|bytes| seen.add_bytes(bytes));
            let (mut outcome, undo) = context.made(&seen, &replacements, slips)?;
            outcome.places = chunks.iter().filter(|chunk| chunk.old != chunk.new).count();
            Ok((outcome, undo))
        })
    }
}

/// What a refusal of a patch begins with.
pub(crate) const UNCHANGED: &str = "nothing was changed: ";

impl EditContext<'_> {
    fn misfit(&self, chunk: &Chunk, misfit: Misfit) -> Miss {
        let first_line = |start: usize| *line_span(self.document.text(), start..start).start();
        match misfit {
            Misfit::Judged(verdict) => {
                self.missed(verdict, &self.document.as_text(&chunk.old), &self.document.as_text(&chunk.new))
            }
            Misfit::Unsigned(line) => Refusal::from(Problem::MalformedPatch(line)).into(),
            Misfit::NoAnchor(text) => self.showing(ToolProblem::NoAnchor { text: &text }, Vec::new(), 0),
            Misfit::OutOfOrder(place) => {
                self.showing(ToolProblem::OutOfOrder { line: first_line(place.start) }, Vec::new(), 0)
            }
            Misfit::NotAtEnd(place) => {
                self.showing(ToolProblem::NotAtEnd { line: first_line(place.start) }, self.outline(place), 2)
            }
        }
    }
}
