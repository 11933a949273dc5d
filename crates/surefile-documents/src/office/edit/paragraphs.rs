//! Changing, adding and removing paragraphs in the map.

use std::ops::Range;

use surefile_text::Block;

use super::write::word_element;
use super::{Editor, NewParagraph, Obstacle, pairing};
use crate::office::map::{Paragraph, Shown, Token, TokenKind};

impl Editor<'_> {
    /// Turns the text of `old` into `new`, of which at most one has several paragraphs. `styles` has the properties
    /// of each new paragraph, where they differ from those of the first old one.
    pub(super) fn rewrite_paragraphs(
        &mut self,
        old: &[&Shown],
        new: &[&str],
        styles: Vec<Option<String>>,
    ) -> Result<(), Obstacle> {
        old.iter().for_each(|old| self.expect(&old.body, ""));
        new.iter().for_each(|new| self.expect("", new));
        for pair in old.windows(2) {
            self.join(pair[0].paragraphs.end - 1, pair[1].paragraphs.start)?;
        }
        let mut styles = styles.into_iter();
        if let Some(style) = styles.next().flatten() {
            let first = old[0].paragraphs.start;
            self.map.paragraphs[first].scope.lock.map_or(Ok(()), Err)?;
            self.change(first).style = Some(style);
        }

        // Each paragraph of the XML, with the place of its text in `old_text`.
        let mut places: Vec<(usize, Range<usize>)> = Vec::new();
        let mut old_text = String::new();
        for (position, shown) in old.iter().enumerate() {
            if position > 0 {
                old_text.push('\n');
            }
            for index in shown.paragraphs.clone() {
                let start = old_text.len();
                old_text.push_str(&self.map.paragraphs[index].text);
                places.push((index, start..old_text.len()));
            }
        }
        let new_text = new.join("\n");
        let words = pairing::changed_words(&old_text, &new_text);
        let blocks = if self.map.is_tracking {
            phrases(words, &old_text, &self.map.paragraphs[places[0].0])
        } else {
            words.into_iter().map(|block| pairing::trimmed(&old_text, &new_text, block)).collect()
        };
        for block in blocks {
            let text = &new_text[block.new];
            let first = places.partition_point(|(_, place)| place.end < block.old.start);
            let mut target = None;
            for (index, place) in places[first..].iter().take_while(|(_, place)| place.start < block.old.end)
            {
                let range = block.old.start.max(place.start) - place.start
                    ..block.old.end.min(place.end) - place.start;
                if !range.is_empty() {
                    let spot = self.delete(*index, range)?;
                    target.get_or_insert((*index, spot));
                }
            }
            if text.is_empty() {
                continue;
            }
            let (index, spot) = match target {
                Some(target) => target,
                None => {
                    let (index, place) = &places[first];
                    (
                        *index,
                        insertion_spot(
                            &mut self.map.paragraphs[*index],
                            block.old.start - place.start,
                            text,
                        )?,
                    )
                }
            };
            self.insert_text(index, spot, text, &mut styles)?;
        }
        Ok(())
    }

    fn join(&mut self, first: usize, second: usize) -> Result<(), Obstacle> {
        let [before, after] = [first, second].map(|index| &self.map.paragraphs[index]);
        let has_section = !before.properties.section.is_empty() || !after.properties.section.is_empty();
        if after.previous != Some(first) || has_section {
            return Err(Obstacle::AcrossParts);
        }
        after.scope.lock.map_or(Ok(()), Err)?;
        self.change(first).joins_next = true;
        self.change(second);
        Ok(())
    }

    /// Deletes a range of a paragraph's text, and says where text that replaces it goes.
    fn delete(&mut self, index: usize, range: Range<usize>) -> Result<Spot, Obstacle> {
        let paragraph = &mut self.map.paragraphs[index];
        let start = split_at(paragraph, range.start)?;
        let end = split_at(paragraph, range.end)?;
        let mut deleted = Vec::new();
        for at in start..end {
            let token = &paragraph.tokens[at];
            // A soft hyphen inside the range goes too.
            let is_inside = token.kind == TokenKind::Character && token.text.start < range.end;
            if token.text.is_empty() && !is_inside {
                continue;
            }
            obstacle_in(token).or(token.scope.lock).map_or(Ok(()), Err)?;
            if !token.text.is_empty() {
                deleted.push(at);
            }
            delete_token(paragraph, at);
        }
        // The new text takes the format of the first word that it replaces, outside a link if there is one.
        let tokens = &paragraph.tokens;
        let rank = |&&at: &&usize| {
            (tokens[at].scope.depth, paragraph.text[tokens[at].text.clone()].trim().is_empty())
        };
        let &model = deleted.iter().min_by_key(rank).ok_or(Obstacle::Unverified)?;
        let is_alike = |&&at: &&usize| self.map.is_tracking && tokens[at].scope == tokens[model].scope;
        let last = deleted.iter().rfind(is_alike).unwrap_or(&model);
        let spot = Spot { position: last + 1, run: tokens[model].run };
        let prompts: Vec<u32> = deleted.iter().filter_map(|&at| tokens[at].scope.prompt).collect();
        prompts.into_iter().for_each(|prompt| self.answer_prompt(index, prompt));
        self.change(index);
        Ok(spot)
    }

    fn insert_text(
        &mut self,
        index: usize,
        spot: Spot,
        text: &str,
        styles: &mut impl Iterator<Item = Option<String>>,
    ) -> Result<(), Obstacle> {
        self.refuse_labels(text)?;
        let paragraph = &mut self.map.paragraphs[index];
        let scope = paragraph.scope_before(spot.position);
        scope.lock.map_or(Ok(()), Err)?;
        if scope.is_unbreakable && text.contains('\n') {
            return Err(Obstacle::Unbreakable);
        }
        let before = paragraph.tokens[..spot.position].last();
        let offset = before.map_or(0, |token| token.text.end);
        let [run_before, run_after] = [before, paragraph.tokens.get(spot.position)].map(|token| token?.run);
        // A run is written anew if the text splits it, or can become a part of it.
        for run in [run_before, run_after].into_iter().flatten() {
            let can_grow = Some(run) == spot.run && !self.map.is_tracking;
            paragraph.runs[run].is_changed |= run_before == run_after || can_grow;
        }
        let token =
            |kind| Token { kind, xml: 0..0, text: offset..offset, run: spot.run, scope, is_deleted: false };
        let mut tokens = Vec::new();
        for (position, line) in text.split('\n').enumerate() {
            if position > 0 {
                tokens.push(token(TokenKind::Break(styles.next().flatten())));
            }
            if !line.is_empty() {
                tokens.push(token(TokenKind::Inserted(line.to_owned())));
            }
        }
        paragraph.tokens.splice(spot.position..spot.position, tokens);
        if let Some(prompt) = scope.prompt {
            self.answer_prompt(index, prompt);
        }
        self.change(index);
        Ok(())
    }

    /// Makes a content control's prompt real text, as typing into it does.
    fn answer_prompt(&mut self, index: usize, number: u32) {
        let prompt = &self.map.prompts[number as usize];
        let paragraph = &mut self.map.paragraphs[index];
        self.splices.replace(paragraph.part, prompt.flag.clone(), "");
        let inside = paragraph.tokens.iter().filter(|token| token.scope.prompt == Some(number));
        for run in inside.filter_map(|token| token.run) {
            paragraph.runs[run].properties = prompt.format;
            paragraph.runs[run].is_changed = true;
        }
    }

    /// Text that is moved or copied with a picture's label or a note's mark in it would lose the real thing.
    pub(super) fn refuse_labels(&self, text: &str) -> Result<(), Obstacle> {
        let is_mark = |rest: &str| {
            rest.split_once(']').is_some_and(|(mark, _)| mark.trim_start_matches('e').parse::<u32>().is_ok())
        };
        let has_notes = self.parts.iter().any(|part| part.role.ends_with("notes"));
        let has_mark = has_notes && text.split("[^").skip(1).any(is_mark);
        if has_mark || text.contains("[picture: ") || text.contains("[picture]") {
            return Err(Obstacle::Label);
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, shown: &Shown) -> Result<(), Obstacle> {
        // A slide, a note or a comment would still be there, though the text no longer showed it.
        let paragraph = &self.map.paragraphs[shown.paragraphs.start];
        let is_in_note = matches!(&*self.parts[paragraph.part].role, "footnotes" | "endnotes" | "comments");
        if shown.is_slide_title() || (is_in_note && paragraph.previous.is_none()) {
            return Err(Obstacle::Label);
        }
        if shown.paragraphs.len() == 1 && !shown.body.is_empty() {
            let line = [&*shown.label, &shown.marker, &shown.body].concat();
            let alike = self.removed.entry((paragraph.part, line)).or_default();
            alike.push((shown.paragraphs.start, shown.body.clone()));
        }
        self.expect(&shown.body, "");
        for index in shown.paragraphs.clone() {
            self.empty(index)?;
            self.change(index).is_removed = true;
        }
        Ok(())
    }

    /// Deletes all that a paragraph shows. Fields and content controls that lie wholly inside it go too.
    pub(super) fn empty(&mut self, index: usize) -> Result<(), Obstacle> {
        let paragraph = &mut self.map.paragraphs[index];
        let outer = paragraph.scope;
        outer.lock.map_or(Ok(()), Err)?;
        let is_balanced = paragraph.scope_before(paragraph.tokens.len()).depth == outer.depth
            && paragraph.tokens.iter().all(|token| token.scope.depth >= outer.depth);
        for at in 0..paragraph.tokens.len() {
            let token = &paragraph.tokens[at];
            match token.kind {
                _ if token.scope.lock == Some(Obstacle::LockedControl) => {
                    return Err(Obstacle::LockedControl);
                }
                TokenKind::Object(obstacle) if !token.text.is_empty() => return Err(obstacle),
                TokenKind::FieldCode if !is_balanced => return Err(Obstacle::Field),
                TokenKind::Text | TokenKind::Character | TokenKind::FieldCode => delete_token(paragraph, at),
                _ => {}
            }
        }
        self.change(index);
        Ok(())
    }

    pub(super) fn can_add_beside(&self, host: &Shown, is_after: bool) -> Result<(), Obstacle> {
        if host.is_slide_title() && !is_after {
            return Err(Obstacle::NoPlace);
        }
        let last = &self.map.paragraphs[host.paragraphs.end - 1];
        let first = &self.map.paragraphs[host.paragraphs.start];
        let scope = if is_after { last.scope_before(last.tokens.len()) } else { first.scope };
        scope.lock.map_or(Ok(()), Err)
    }

    pub(super) fn add_beside(
        &mut self,
        host: &Shown,
        is_after: bool,
        new: NewParagraph,
    ) -> Result<(), Obstacle> {
        self.refuse_labels(&new.text)?;
        self.expect("", &new.text);
        if is_after {
            self.change(host.paragraphs.end - 1).after.push(new);
        } else {
            self.change(host.paragraphs.start).before.push(new);
        }
        Ok(())
    }

    /// An empty paragraph like `model`, with the format that most of its text has.
    pub(super) fn copy_of(&self, model: &Shown) -> NewParagraph {
        let paragraph = &self.map.paragraphs[model.paragraphs.start];
        let mut amounts: Vec<(&str, usize)> = Vec::new();
        for token in &paragraph.tokens {
            let is_plain = token.kind == TokenKind::Text && token.scope == paragraph.scope;
            let Some(run) = token.run.filter(|_| is_plain && token.scope.prompt.is_none()) else { continue };
            let properties = paragraph.runs[run].properties;
            match amounts.iter_mut().rev().take(20).find(|(known, _)| *known == properties) {
                Some((_, amount)) => *amount += token.text.len(),
                None => amounts.push((properties, token.text.len())),
            }
        }
        let usual = amounts.into_iter().rev().max_by_key(|&(_, amount)| amount);
        NewParagraph {
            style: paragraph.properties.shared.clone(),
            mark_format: paragraph.properties.mark_format.clone(),
            run_properties: usual
                .map_or_else(|| self.mark_run_properties(paragraph), |(usual, _)| usual.to_owned()),
            ..NewParagraph::default()
        }
    }

    /// The properties of text that is typed into an empty paragraph.
    pub(super) fn mark_run_properties(&self, paragraph: &Paragraph) -> String {
        let format = &paragraph.properties.mark_format;
        let prefix = paragraph.prefix;
        if self.is_word() && !format.is_empty() {
            format!("<{prefix}rPr>{format}</{prefix}rPr>")
        } else {
            format.clone()
        }
    }

    /// A heading for a document that has none of this level to copy.
    pub(super) fn new_heading(&self, prefix: &str, level: u8) -> NewParagraph {
        if let Some((_, id)) = self.map.heading_styles.iter().find(|(known, _)| *known == level) {
            return NewParagraph {
                style: word_element(prefix, "pStyle", &[("val", id)]),
                ..NewParagraph::default()
            };
        }
        let outline = word_element(prefix, "outlineLvl", &[("val", &(level - 1).to_string())]);
        NewParagraph {
            style: format!("<{prefix}keepNext/>{outline}"),
            run_properties: format!("<{prefix}rPr><{prefix}b/></{prefix}rPr>"),
            ..NewParagraph::default()
        }
    }

    /// The properties of a list item, moved to another level. That works only where the list sets the indentation.
    pub(super) fn at_level(&self, style: &str, prefix: &str, level: usize) -> Result<String, Obstacle> {
        if level > 8 || style.contains(" marL=") || style.contains(&format!("<{prefix}ind ")) {
            return Err(Obstacle::ListLevel);
        }
        if !self.is_word() {
            let has_own_bullet = style.contains(&format!("<{prefix}bu"));
            return if has_own_bullet {
                Err(Obstacle::ListLevel)
            } else {
                Ok(format!(r#"<{prefix}pPr lvl="{level}"/>"#))
            };
        }
        let (before, rest) = style.split_once(&format!("<{prefix}ilvl ")).ok_or(Obstacle::ListLevel)?;
        let (_, after) = rest.split_once("/>").ok_or(Obstacle::ListLevel)?;
        Ok([before, &word_element(prefix, "ilvl", &[("val", &level.to_string())]), after].concat())
    }
}

/// Where new text goes among a paragraph's tokens, and the run whose format it takes.
#[derive(Clone, Copy)]
struct Spot {
    position: usize,
    run: Option<usize>,
}

/// Joins changed words that have only a space between them, so that a tracked change reads as one phrase. Words with
/// different formats stay apart. `text` begins with that of `paragraph`.
fn phrases(words: Vec<Block>, text: &str, paragraph: &Paragraph) -> Vec<Block> {
    let format_at = |offset: usize| {
        let token =
            paragraph.tokens.get(paragraph.tokens.partition_point(|token| token.text.end <= offset))?;
        Some((paragraph.runs[token.run?].properties, token.scope))
    };
    let mut phrases: Vec<Block> = Vec::new();
    for word in words {
        let goes_on = |last: &&mut Block| {
            let format = format_at(last.old.start);
            &text[last.old.end..word.old.start] == " "
                && format.is_some()
                && [last.old.end, word.old.start].iter().all(|&offset| format_at(offset) == format)
        };
        match phrases.last_mut().filter(goes_on) {
            Some(last) => (last.old.end, last.new.end) = (word.old.end, word.new.end),
            None => phrases.push(word),
        }
    }
    phrases
}

/// Where text goes that replaces nothing. It belongs to the word that it touches, or else to the text before it.
fn insertion_spot(paragraph: &mut Paragraph, offset: usize, text: &str) -> Result<Spot, Obstacle> {
    let next = split_at(paragraph, offset)?;
    let tokens = &paragraph.tokens;
    let first =
        tokens[..next].iter().rposition(|token| !token.text.is_empty()).map_or(0, |previous| previous + 1);
    let (before, after) = paragraph.text.split_at(offset);
    let touches = |left: &str, right: &str| {
        left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric)
    };
    let touches_previous = touches(before, text);
    let touches_next = touches(text, after) && !touches_previous;
    let leans_right = touches_next || before.is_empty();

    // Of the places between the two characters, those outside a link or a field are preferred.
    let rank = |position: usize| {
        let scope = paragraph.scope_before(position);
        let is_in_word = (touches_previous && position == first) || (touches_next && position == next);
        let cannot_break = scope.is_unbreakable && text.contains('\n');
        let distance = if leans_right { next - position } else { position - first };
        (scope.lock.is_some(), cannot_break, !is_in_word || text.contains('\n'), scope.depth, distance)
    };
    let position = (first..=next).min_by_key(|&position| rank(position)).unwrap_or(next);

    let scope = paragraph.scope_before(position);
    let is_model = |token: &&Token| {
        let is_alike = token.scope.depth == scope.depth && token.scope.prompt == scope.prompt;
        token.kind == TokenKind::Text && (!token.text.is_empty() || paragraph.text.is_empty()) && is_alike
    };
    let left = || tokens[..position].iter().rfind(is_model);
    let right = || tokens[position..].iter().find(is_model);
    let model = if leans_right { right().or_else(left) } else { left().or_else(right) };
    Ok(Spot { position, run: model.and_then(|token| token.run) })
}

/// The index of the first token that shows text at or after `offset`. A text token that spans `offset` is split.
fn split_at(paragraph: &mut Paragraph, offset: usize) -> Result<usize, Obstacle> {
    let index = paragraph.tokens.partition_point(|token| token.text.end <= offset);
    let Some(token) = paragraph.tokens.get_mut(index).filter(|token| token.text.start < offset) else {
        return Ok(index);
    };
    obstacle_in(token).map_or(Ok(()), Err)?;
    let second = Token { text: offset..token.text.end, ..token.clone() };
    token.text.end = offset;
    paragraph.tokens.insert(index + 1, second);
    Ok(index + 1)
}

/// Why a token cannot be changed, whatever it is inside of.
fn obstacle_in(token: &Token) -> Option<Obstacle> {
    match token.kind {
        TokenKind::Object(obstacle) => Some(obstacle),
        TokenKind::FieldCode => Some(Obstacle::Field),
        _ => None,
    }
}

fn delete_token(paragraph: &mut Paragraph, index: usize) {
    paragraph.tokens[index].is_deleted = true;
    if let Some(run) = paragraph.tokens[index].run {
        paragraph.runs[run].is_changed = true;
    }
}
