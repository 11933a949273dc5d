//! Deciding which old paragraph or row each new line stands for, and where the new ones go.

use std::ops::Range;

use surefile_text::{Block, changed_runs};

use super::markers::{New, Surroundings, is_list};
use super::{Editor, NewParagraph, Obstacle, Old, pairing, rows};
use crate::office::map::{Look, Shown};

/// How many old lines may be passed over to find one that looks like a new line.
const LOOKAHEAD: usize = 8;

/// A run of changed lines.
struct Gap<'t> {
    all: &'t [Old<'t>],
    surroundings: Surroundings<'t>,
    is_in_cell: bool,
    /// New lines that would go before this old line were typed at its start, and so belong with it.
    first_edited: usize,
}

impl Editor<'_> {
    /// Turns the lines `range` of `all` into `new`.
    pub(super) fn replace_lines(
        &mut self,
        all: &[Old],
        range: Range<usize>,
        new: &[&str],
        is_in_cell: bool,
    ) -> Result<(), Obstacle> {
        let old = &all[range.clone()];
        let joined = rows::join_broken_rows(old, new);
        let new: Vec<&str> = joined.iter().map(AsRef::as_ref).collect();
        let texts: Vec<&str> = old.iter().map(|old| old.text).collect();
        for block in changed_runs(&texts, &new) {
            let replaced = range.start + block.old.start..range.start + block.old.end;
            let surroundings = Surroundings::new(all, replaced.clone(), self.is_word(), is_in_cell);
            let gap = Gap { all, surroundings, is_in_cell, first_edited: range.start };
            if let Some(fixed) = replaced.clone().find(|&at| all[at].shown.is_none() && all[at].row.is_none())
            {
                self.reach(&gap, fixed);
                return Err(Obstacle::Description);
            }
            self.reach(&gap, replaced.start);
            let lines = new[block.new].iter().map(|line| gap.surroundings.parse(line));
            self.fill(&gap, replaced, &lines.collect::<Result<Vec<New>, _>>()?)?;
        }
        Ok(())
    }

    fn reach(&mut self, gap: &Gap, line: usize) {
        if !gap.is_in_cell {
            self.line = line.min(gap.all.len().saturating_sub(1));
        }
    }

    fn fill(&mut self, gap: &Gap, replaced: Range<usize>, new: &[New]) -> Result<(), Obstacle> {
        let old = &gap.all[replaced.clone()];
        let is_all_rows = old.iter().all(|old| old.row.is_some()) && new.iter().all(|new| new.is_row);
        let groups = if is_all_rows && old.len() == new.len() {
            Vec::new()
        } else {
            let old_bodies: Vec<&str> = old.iter().map(Old::body).collect();
            pairing::related(&old_bodies, &new.iter().map(|new| new.body).collect::<Vec<_>>())
        };
        let mut done = (0, 0);
        for Block { old: from, new: to } in groups {
            let old_rows = old[from.clone()].iter().filter(|old| old.row.is_some()).count();
            let new_rows = new[to.clone()].iter().filter(|new| new.is_row).count();
            let is_pair_of_rows = [from.len(), to.len(), old_rows, new_rows] == [1; 4];
            if old_rows + new_rows > 0 && !is_pair_of_rows {
                continue;
            }
            self.unrelated(
                gap,
                replaced.start + done.0..replaced.start + from.start,
                &new[done.1..to.start],
            )?;
            self.reach(gap, replaced.start + from.start);
            done = (from.end, to.end);
            self.rewrite(gap, &old[from], &new[to])?;
        }
        self.unrelated(gap, replaced.start + done.0..replaced.end, &new[done.1..])
    }

    /// Lines that share no text take each other's place in order, where they look alike.
    fn unrelated(&mut self, gap: &Gap, mut old: Range<usize>, mut new: &[New]) -> Result<(), Obstacle> {
        let loses_rows = gap.all[old.clone()].iter().any(|old| old.row.is_some());
        let keeps_text = gap.all[old.clone()].iter().any(|old| old.shown.is_some());
        if loses_rows && !keeps_text && new.iter().any(|new| !new.is_row && !new.body.is_empty()) {
            self.reach(gap, old.start);
            return Err(Obstacle::AcrossCells);
        }
        // A tracked change of look is clearer than a paragraph that is deleted beside one that is inserted.
        let is_tracking = self.map.is_tracking;
        let fits = |old: &Old, new: &New| match old.shown {
            _ if !new.has_label(old.label()) => false,
            Some(shown) => !new.is_row && (is_tracking || new.looks_like(shown)),
            None => new.is_row,
        };
        while !old.is_empty() || !new.is_empty() {
            self.reach(gap, old.start);
            let ahead = &gap.all[old.start..old.end.min(old.start + LOOKAHEAD)];
            let unmatched = new.iter().take_while(|new| !ahead.iter().any(|old| fits(old, new))).count();
            if unmatched > 0 {
                self.insert(gap, old.start, &new[..unmatched], !old.is_empty())?;
                new = &new[unmatched..];
                continue;
            }
            match (new.first(), ahead[0]) {
                (Some(first), line) if fits(&line, first) => {
                    self.rewrite(gap, &ahead[..1], &new[..1])?;
                    new = &new[1..];
                }
                (_, Old { row: Some(row), .. }) => self.remove_row(row)?,
                (_, Old { shown, .. }) => shown.into_iter().try_for_each(|shown| self.remove(shown))?,
            }
            old.start += 1;
        }
        Ok(())
    }

    /// Turns one row into another, or paragraphs into paragraphs.
    fn rewrite(&mut self, gap: &Gap, old: &[Old], new: &[New]) -> Result<(), Obstacle> {
        if let Some(row) = old[0].row {
            return self.rewrite_row(row, new[0].body);
        }
        let old: Vec<&Shown> = old.iter().filter_map(|old| old.shown).collect();
        let first = old[0];
        // The later parts of a paragraph that is split may leave its label out.
        let is_labelled =
            |line: &New| line.label.is_empty() || (line.label == first.label && !first.is_slide_title());
        if !new[0].has_label(&first.label) || !new[1..].iter().all(is_labelled) {
            return Err(if old.len() > 1 { Obstacle::AcrossParts } else { Obstacle::Label });
        }
        let mut styles = Vec::new();
        for (index, line) in new.iter().enumerate() {
            // Splitting a list item makes two items, as in an office program.
            let goes_on = index > 0 && line.look == Look::Plain && is_list(first.look);
            let style = if line.looks_like(first) || goes_on {
                None
            } else {
                Some(self.like(gap, line, first)?.style)
            };
            styles.push(style);
        }
        let bodies: Vec<&str> = new.iter().map(|new| new.body).collect();
        self.rewrite_paragraphs(&old, &bodies, styles)
    }

    /// Adds lines before the old line `at`. `replaces_next` says that they take that line's place.
    fn insert(&mut self, gap: &Gap, at: usize, new: &[New], replaces_next: bool) -> Result<(), Obstacle> {
        let previous = at.checked_sub(1).map(|index| gap.all[index]);
        let next = gap.all.get(at).copied();
        let mut goes_before_next = replaces_next || at == gap.first_edited;
        let mut continues_list = new.iter().all(|line| line.marker.is_empty());
        let mut is_past_previous = false;
        for line in new {
            if line.is_row {
                let [previous, next] = [previous, next].map(|old| old.and_then(|old| old.row));
                self.insert_row(previous.filter(|_| !is_past_previous), next, line.body)?;
                continue;
            }
            // Deleting a row without its line break leaves a blank line, which a table cannot hold.
            if line.body.is_empty() && replaces_next && next.is_some_and(|next| next.row.is_some()) {
                continue;
            }
            // The better neighbour is in the same note or text box, then has the same marker, and then was edited.
            let score = |old: Option<Old>, is_after: bool| {
                let shown = old?.shown?;
                let is_same_story =
                    shown.label == line.label || (shown.is_slide_title() && line.label.is_empty());
                let is_possible = self.can_add_beside(shown, is_after).is_ok();
                let has_same_marker = line.look != Look::Plain && line.look == shown.look;
                Some((is_possible, is_same_story, has_same_marker, is_after != goes_before_next))
            };
            let is_after = !is_past_previous && score(previous, true) > score(next, false);
            let host =
                if is_after { previous } else { next }.and_then(|old| old.shown).ok_or(Obstacle::NoPlace)?;
            self.can_add_beside(host, is_after)?;
            if !line.label.is_empty() && (line.label != host.label || host.is_slide_title()) {
                return Err(Obstacle::Label);
            }
            // A line below the body's last table must not land in the footnote or footer that is shown next.
            let starts_story = !host.label.is_empty() && previous.is_none_or(|old| old.label() != host.label);
            if !is_after && !replaces_next && line.label.is_empty() && starts_story {
                return Err(Obstacle::NoPlace);
            }
            // Once a line has gone to the next paragraph, the rest must follow it there to keep their order.
            is_past_previous |= !is_after;
            goes_before_next |= !is_after;

            continues_list &= !line.body.is_empty();
            let inherits =
                line.look == Look::Plain && (!self.is_word() || (continues_list && is_list(host.look)));
            let paragraph = if inherits { self.copy_of(host) } else { self.like(gap, line, host)? };
            let text = line.body.to_owned();
            let line = [line.label, line.marker, line.body].concat();
            self.add_beside(host, is_after, NewParagraph { text, line, ..paragraph })?;
        }
        Ok(())
    }

    /// An empty paragraph that looks as `line` asks, to stand by `host`.
    fn like(&self, gap: &Gap, line: &New, host: &Shown) -> Result<NewParagraph, Obstacle> {
        let host_paragraph = &self.map.paragraphs[host.paragraphs.start];
        // Properties can refer to other parts, by IDs that hold only inside one part.
        let is_in_part =
            |shown: &Shown| self.map.paragraphs[shown.paragraphs.start].part == host_paragraph.part;
        let can_be_copied = |shown: &Shown| {
            let is_locked = self.map.paragraphs[shown.paragraphs.start].scope.lock.is_some();
            line.looks_like(shown) && shown.look != Look::Title && !is_locked && is_in_part(shown)
        };
        let is_blank_line = line.look == Look::Plain && line.body.is_empty();
        if can_be_copied(host) && (!host.body.is_empty() || is_blank_line || !self.is_word()) {
            return Ok(self.copy_of(host));
        }
        let model = line.model.filter(|model| is_in_part(model));
        let prefix = host_paragraph.prefix;
        if is_list(line.look) {
            let model = model.ok_or(Obstacle::ListLevel)?;
            let copy = self.copy_of(model);
            if line.looks_like(model) {
                return Ok(copy);
            }
            let level = (line.marker.len() - line.marker.trim_start().len()).div_ceil(2);
            return Ok(NewParagraph { style: self.at_level(&copy.style, prefix, level)?, ..copy });
        }
        if !self.is_word() {
            let style = format!(r#"<{prefix}pPr marL="0" indent="0"><{prefix}buNone/></{prefix}pPr>"#);
            return Ok(NewParagraph { style, ..self.copy_of(host) });
        }
        let is_model =
            |shown: &Shown| can_be_copied(shown) && shown.label == host.label && !shown.body.is_empty();
        if let Some(model) =
            model.filter(|model| is_model(model)).or_else(|| gap.surroundings.nearest(is_model))
        {
            return Ok(self.copy_of(model));
        }
        Ok(match line.look {
            Look::Heading(level) => self.new_heading(prefix, level),
            Look::Title => self.new_heading(prefix, 1),
            _ if host.look == Look::Plain => self.copy_of(host),
            _ => NewParagraph::default(),
        })
    }
}
