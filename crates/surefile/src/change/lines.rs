//! Planning changes that go by whole lines: an insertion, an addition at the end, and the chunks of a patch.

use surefile_text::patch::{self, Chunk, Misfit};
use surefile_text::{Endings, Replacement, count_lines, line_range, line_span};

use super::Miss;
use super::draft::Draft;
use crate::base::refusal::{Problem, ToolProblem};

impl Draft<'_> {
    /// Puts `new`, as whole lines, after the line with this number. It must be the draft's only edit.
    pub(super) fn insert(&mut self, after_line: usize, new: &str) -> Result<(), Vec<Miss>> {
        let text = self.document.text();
        let at = match line_range(text, after_line) {
            Some(line) => line.end,
            None if after_line == 0 => 0,
            None => {
                return Err(self.current.refuse(ToolProblem::NoSuchLine { total: count_lines(text) }).into());
            }
        };
        // Inserting at the top or the end needs no shown line. Elsewhere, the line above or below must have been shown.
        if at > 0 && at < text.len() {
            let below = self.document.to_bytes(std::iter::once(at..text.ceil_char_boundary(at + 1))).next();
            if !below.is_some_and(|bytes| self.current.seen.covers(bytes)) {
                self.must_be_seen.push((at - 1..at, 0));
            }
        }
        let new = self.document.as_text(new);
        let lines = new.strip_suffix('\n').unwrap_or(&new);
        let is_unended = at > 0 && !text[..at].ends_with('\n');
        let text = if is_unended { format!("\n{lines}") } else { format!("{lines}\n") };
        self.apply(vec![Replacement { range: at..at, text: text.into() }]);
        Ok(())
    }

    /// Adds text at the end, on a line of its own. It must be the draft's only edit.
    pub(super) fn append(&mut self, new: &str) {
        let text = self.document.text();
        let new = self.document.as_text(new.strip_prefix('\u{FEFF}').unwrap_or(new));
        let needs_break = !text.ends_with('\n') && !new.is_empty() && !new.starts_with('\n');
        let mut new = if needs_break { format!("\n{new}").into() } else { new };
        // Only a file that ends in a CR is taken to have CRs for line endings.
        if self.document.endings() == Endings::Cr && !new.is_empty() && !new.ends_with('\n') {
            new.to_mut().push('\n');
        }
        let at = self.place_to_append(&new);
        self.apply(vec![Replacement { range: at..at, text: new }]);
    }

    /// The offset at which `new` goes if it is added to the end of the file.
    pub(super) fn place_to_append(&self, new: &str) -> usize {
        let text = self.document.text();
        self.current.view().map_or(text.len(), |view| view.format.place_to_append(text, new))
    }

    /// Applies each section of a patch to the result of those before it.
    pub(super) fn patch(&mut self, sections: &[&[Chunk]]) -> Result<(), Vec<Miss>> {
        for (index, chunks) in sections.iter().enumerate() {
            if index + 1 == sections.len() {
                self.begin_last_edit();
            }
            let with_markers = |chunk: &Chunk| Chunk {
                anchors: chunk.anchors.iter().map(|anchor| self.with_markers(anchor).into()).collect(),
                old: self.with_markers(&chunk.old).into(),
                ..chunk.clone()
            };
            let chunks = Vec::from_iter(chunks.iter().map(with_markers));
            let mut placed = patch::place(self.document, self.text.text(), &chunks, self.tolerance())
                .map_err(|(chunk, misfit)| self.misfit(&chunks[chunk], misfit).of_edits(vec![index]))?;
            self.quoted.extend(placed.places.into_iter().map(|place| self.text.to_original(place)));
            self.places += chunks.iter().filter(|chunk| chunk.old != chunk.new).count();
            self.slips.append(&mut placed.slips);
            self.apply(placed.replacements);
        }
        Ok(())
    }

    fn misfit(&self, chunk: &Chunk, misfit: Misfit) -> Miss {
        let first_line = |start: usize| *line_span(self.text.text(), start..start).start();
        let miss = match misfit {
            Misfit::Unsigned(line) => return Problem::MalformedPatch(line).into(),
            Misfit::Judged(verdict) => {
                self.missed(verdict, &self.document.as_text(&chunk.old), &self.document.as_text(&chunk.new))
            }
            Misfit::NoAnchor(text) => self.showing(ToolProblem::NoAnchor { text: &text }, Vec::new(), 0),
            Misfit::OutOfOrder(place) => {
                self.showing(ToolProblem::OutOfOrder { line: first_line(place.start) }, Vec::new(), 0)
            }
            Misfit::NotAtEnd(place) => {
                self.showing(ToolProblem::NotAtEnd { line: first_line(place.start) }, self.ends_of(place), 2)
            }
        };
        miss.headed(&format!("nothing was changed, for line {} of the patch: ", chunk.line))
    }
}
