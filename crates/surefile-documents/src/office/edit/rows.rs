//! Changing, adding and removing the rows of a table.

use std::borrow::Cow;

use super::{Editor, NewParagraph, Obstacle, Old};
use crate::office::map::{PARAGRAPH_BREAK, Row, TokenKind};

/// A line break that is typed into a cell breaks its row's line in two. This makes it a paragraph break in the cell.
pub(super) fn join_broken_rows<'t>(old: &[Old], new: &[&'t str]) -> Vec<Cow<'t, str>> {
    let label = old.iter().find(|old| old.row.is_some()).map(Old::label);
    let starts_row =
        |line: &str| label.is_some_and(|label| line.strip_prefix(label).unwrap_or(line).starts_with('|'));
    let mut lines = Vec::new();
    let mut rest = new;
    while let Some(&first) = rest.first() {
        let is_broken = starts_row(first) && !old.iter().any(|old| old.text == first);
        let last = if is_broken { rest.iter().position(|line| line.ends_with('|')) } else { None };
        let (line, after) = rest.split_at(last.unwrap_or(0) + 1);
        lines.push(if line.len() == 1 { first.into() } else { line.join(PARAGRAPH_BREAK).into() });
        rest = after;
    }
    lines
}

/// The text of each cell in a line such as `| a | b |`, which must have as many as `row`.
fn split_cells(line: &str, row: &Row) -> Result<Vec<String>, Obstacle> {
    let inside = line.trim_end().strip_prefix('|').ok_or(Obstacle::AcrossCells)?;
    let mut cells = Vec::new();
    let mut start = 0;
    for (bar, _) in inside.match_indices('|').filter(|&(bar, _)| !inside[..bar].ends_with('\\')) {
        let cell = &inside[start..bar];
        let cell = cell.strip_prefix(' ').unwrap_or(cell);
        cells.push(cell.strip_suffix(' ').unwrap_or(cell).replace("\\|", "|"));
        start = bar + 1;
    }
    if start == inside.len() && cells.len() == row.cells.len() {
        Ok(cells)
    } else {
        Err(Obstacle::AcrossCells)
    }
}

impl Editor<'_> {
    pub(super) fn rewrite_row(&mut self, row: &Row, line: &str) -> Result<(), Obstacle> {
        for (cell, new) in row.cells.iter().zip(split_cells(line, row)?) {
            let texts: Vec<String> =
                cell.shown.iter().map(|shown| [&*shown.marker, &shown.body].concat()).collect();
            if texts.join(PARAGRAPH_BREAK) == new {
                continue;
            }
            if texts.is_empty() {
                return Err(Obstacle::MergedCell);
            }
            let old = texts.iter().zip(&cell.shown).map(|(text, shown)| Old {
                text,
                shown: Some(shown),
                row: None,
            });
            let has_typed_break = matches!(&texts[..], [only] if only.contains(PARAGRAPH_BREAK));
            let new = if has_typed_break { vec![new.as_str()] } else { new.split(PARAGRAPH_BREAK).collect() };
            self.replace_lines(&old.collect::<Vec<_>>(), 0..texts.len(), &new, true)?;
        }
        Ok(())
    }

    pub(super) fn remove_row(&mut self, row: &Row) -> Result<(), Obstacle> {
        let source = &self.parts[row.part].xml;
        let properties = &source[row.properties.clone()];
        let is_tracked = self.map.is_tracking && !self.revisions.is_own(properties);
        if !row.is_plain || (is_tracked && row.has_revision) {
            return Err(Obstacle::SpecialRow);
        }
        let count = self.row_counts.entry((row.part, row.table)).or_default();
        *count = count.checked_sub(1).filter(|&left| left > 0).ok_or(Obstacle::LastRow)?;

        let mut markers = String::new();
        for cell in &row.cells {
            cell.shown.iter().for_each(|shown| self.expect(&shown.body, ""));
            for index in cell.paragraphs.clone() {
                self.empty(index)?;
                self.change(index).joins_next = is_tracked;
                let paragraph = &self.map.paragraphs[index];
                if paragraph.tokens.iter().any(|token| matches!(token.kind, TokenKind::Object(_))) {
                    return Err(Obstacle::Hidden);
                }
                markers.push_str(&self.markers(paragraph));
            }
        }
        if is_tracked {
            let prefix = row.prefix;
            let header = if row.is_header { format!("<{prefix}tblHeader/>") } else { String::new() };
            let deletion = self.revisions.mark(prefix, "del");
            let properties =
                format!("<{prefix}trPr>{}{header}{deletion}</{prefix}trPr>", row.shared_properties);
            self.splices.replace(row.part, row.properties.clone(), &properties);
        } else {
            self.splices.replace(row.part, row.xml.clone(), &markers);
        }
        Ok(())
    }

    /// Adds a row between two others, in the format of one of them.
    pub(super) fn insert_row(
        &mut self,
        previous: Option<&Row>,
        next: Option<&Row>,
        line: &str,
    ) -> Result<(), Obstacle> {
        let is_same_table =
            |row: &&Row| previous.is_none_or(|other| (other.part, other.table) == (row.part, row.table));
        let next = next.filter(is_same_table);
        let offset =
            previous.map(|row| row.xml.end).or(next.map(|row| row.xml.start)).ok_or(Obstacle::NoPlace)?;
        // The first row is often a header, whether or not it is marked as one.
        let follows_header = previous.is_some_and(|row| row.is_header || row.is_first);
        let models = if follows_header { [next, previous] } else { [previous, next] };
        let mut obstacle = Obstacle::SpecialRow;
        for model in models.into_iter().flatten().filter(|model| model.is_plain) {
            match split_cells(line, model) {
                Ok(cells) => {
                    let xml = self.row_like(model, &cells)?;
                    self.splices.insert(model.part, offset, &xml);
                    *self.row_counts.entry((model.part, model.table)).or_default() += 1;
                    return Ok(());
                }
                Err(mismatch) => obstacle = mismatch,
            }
        }
        Err(obstacle)
    }

    fn row_like(&mut self, model: &Row, cells: &[String]) -> Result<String, Obstacle> {
        let prefix = model.prefix;
        let mut xml = if self.is_word() {
            let insertion =
                if self.map.is_tracking { self.revisions.mark(prefix, "ins") } else { String::new() };
            format!("<{prefix}tr><{prefix}trPr>{}{insertion}</{prefix}trPr>", model.shared_properties)
        } else {
            self.parts[model.part].xml[model.head.clone()].to_owned()
        };
        for (cell, text) in model.cells.iter().zip(cells) {
            self.refuse_labels(text)?;
            let first = cell.shown.first();
            let lock = first.and_then(|first| self.map.paragraphs[first.paragraphs.start].scope.lock);
            if !text.is_empty() && (first.is_none() || lock == Some(Obstacle::MergedCell)) {
                return Err(Obstacle::MergedCell);
            }
            xml.push_str(cell.head);
            if let Some(first) = first {
                for text in text.split(PARAGRAPH_BREAK) {
                    let text = super::markers::without_marker(&first.marker, text);
                    self.expect("", text);
                    let paragraph = NewParagraph { text: text.to_owned(), ..self.copy_of(first) };
                    xml.push_str(&self.new_paragraph(prefix, &paragraph));
                }
            }
            xml.push_str(cell.tail);
        }
        Ok(xml + &format!("</{prefix}tr>"))
    }
}
