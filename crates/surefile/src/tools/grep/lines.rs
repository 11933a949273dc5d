//! Showing matching lines and their context. What is shown goes into the ledger, as after a `read`.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use surefile_syntax::Outline;
use surefile_text::{Budget, Position, Window};

use super::finder::{FURTHER_PART, Hit, LONGEST_ROW};
use super::scanner::Scanner;
use crate::base::content::{FoundFile, FoundLine};
use crate::base::refusal::Refusal;
use crate::base::request::GrepRequest;
use crate::format::{Section, Snapshot, TextScan};
use crate::reply::Writer;
use crate::tools::Reader;
use crate::tools::listing::row_for;
use crate::tools::packed::{Target, Unpacker};

const CUTS: &str = "……";

/// Writes the matching lines of the files on a page.
pub(super) struct Matches<'a, 'w> {
    pub(super) reader: &'a Reader<'a>,
    pub(super) scanner: Scanner<'a>,
    pub(super) unpacker: Unpacker<'a>,
    /// See [`Results::scans`](super::results::Results::scans).
    pub(super) scans: &'a HashMap<PathBuf, Snapshot>,
    pub(super) request: &'a GrepRequest,
    pub(super) writer: &'a mut Writer<'w>,
    /// Room is kept for this text at the end of the reply.
    pub(super) notice: &'a str,
}

/// The rows of one section of a file.
struct Rows<'a> {
    text: &'a TextScan<'a>,
    outline: Option<Outline>,
    rows: Vec<Row>,
    room: Budget,
}

struct Row {
    /// A line above it, if it is in another definition than the row before.
    heading: String,
    line: FoundLine,
    /// Follows the line in the reply, if some of its matches are not shown.
    note: String,
    /// The bytes of the file that it shows.
    bytes: Vec<Range<u64>>,
}

impl Matches<'_, '_> {
    /// Shows the matches with the indices `wanted`, counted through all of `files`, as far as they fit. Returns how
    /// many did, and keeps only their files.
    pub(super) fn show(mut self, files: &mut Vec<FoundFile>, mut wanted: Range<u64>) -> Result<u64, Refusal> {
        let mut shown = 0;
        for file in files.iter_mut() {
            let count = file.count.unwrap_or_default();
            let own = wanted.start..wanted.end.min(count);
            // A file that has changed or gone since it was counted is passed over, so that paging goes on.
            let left_out = self.show_file(file, own.clone()).unwrap_or_else(|refusal| {
                tracing::debug!(path = ?file.path, code = %refusal.code(), "a file's matches cannot be shown");
                0
            });
            self.reader.access.cancel.check()?;
            shown += own.end - own.start - left_out;
            if left_out > 0 {
                break;
            }
            wanted = 0..wanted.end.saturating_sub(count);
        }
        files.retain(|file| !file.lines.is_empty());
        Ok(shown)
    }

    /// Returns for how many of the wanted matches there was no room.
    fn show_file(&mut self, found: &mut FoundFile, mut wanted: Range<u64>) -> Result<u64, Refusal> {
        let access = self.reader.access;
        let Target::File(opened) = self.unpacker.open(&found.path)? else { return Ok(0) };
        let mut source = self.reader.source(&opened);
        if let Some(scan) = self.scans.get(source.path()) {
            source.before = Some(scan);
        }
        if source.unpacked.is_none() {
            // A file that has no secret under its own name may have some under the name of a link to it.
            source.hider = self.scanner.hider(access, source.path(), &found.path);
        }
        let failed = |error| source.cannot_read(error);
        for mut section in source.format()?.search(&source)? {
            section.text.expect_many_pages();
            self.scanner.start_text(&section.text, wanted.clone()).map_err(failed)?;
            let hits =
                self.scanner.next_hits(&section.text, self.request.after, access.cancel).map_err(failed)?;
            let mut fitted = 0;
            if !hits.is_empty() {
                fitted = self.show_section(source.path(), found, section, hits).map_err(failed)? as u64;
            }
            let count = self.scanner.matching_lines();
            if fitted < count.min(wanted.end).saturating_sub(wanted.start) {
                return Ok(wanted.end - wanted.start - fitted);
            }
            wanted = wanted.start.saturating_sub(count)..wanted.end - count;
            if wanted.is_empty() {
                break;
            }
        }
        Ok(0)
    }

    /// Shows these first hits, and those that the scanner finds after them. Returns how many fitted.
    fn show_section(
        &mut self,
        path: &Path,
        found: &mut FoundFile,
        Section { label, text }: Section<'_>,
        mut hits: Vec<Hit>,
    ) -> io::Result<usize> {
        let room = self.writer.room().less(self.notice);
        let is_first = self.writer.is_empty();
        let mut headings = Vec::new();
        if found.lines.is_empty() {
            headings.push(row_for(self.reader.access.roots, &found.path) + ":");
        }
        headings.extend(label.as_ref().map(|label| label.heading.clone()));
        let heading = headings.join("\n");
        // The first heading of a reply is cut, if need be, to leave room for a line.
        let mut lines = format!("{}\n", if is_first { room.share(2).prefix(&heading) } else { &heading });

        let last_line = hits.last().map_or(0, |hit| hit.line.saturating_add(self.request.after));
        let outline = if label.is_none() { text.quick_outline(path, last_line)? } else { None };
        let mut rows = Rows { text: &text, outline, rows: Vec::new(), room: room.less(&lines) };
        let mut fitted = 0;
        while !hits.is_empty() {
            let count = rows.lay_out(&hits, self.request, is_first && fitted == 0)?;
            fitted += count;
            if count < hits.len() {
                break;
            }
            hits = self.scanner.next_hits(&text, self.request.after, self.reader.access.cancel)?;
        }
        if fitted > 0 {
            let mut shown = Vec::new();
            for row in rows.rows {
                lines += &row.printed();
                shown.extend(row.bytes);
                let number = label.as_ref().map_or(row.line.number, |label| label.offset);
                found.lines.push(FoundLine { number, ..row.line });
            }
            self.writer.found(path, &lines, text.into_snapshot(shown));
        }
        Ok(fitted)
    }
}

impl Row {
    fn printed(&self) -> String {
        format!("{}{}\t{}{}\n", self.heading, self.line.number, self.line.text, self.note)
    }
}

impl Rows<'_> {
    /// Returns how many of the hits fitted. A reply's first hit is always shown, without its context if necessary.
    fn lay_out(&mut self, hits: &[Hit], request: &GrepRequest, is_first: bool) -> io::Result<usize> {
        for (index, hit) in hits.iter().enumerate() {
            let line = hit.line;
            let (kept, room, is_forced) = (self.rows.len(), self.room, is_first && index == 0);
            let above = self
                .rows
                .last()
                .map_or(1, |last| last.line.number + 1)
                .max(line.saturating_sub(request.before));
            let next_hit = hits.get(index + 1).map_or(self.text.index.total_lines() + 1, |next| next.line);
            let below = line + 1..line.saturating_add(request.after).saturating_add(1).min(next_hit);
            if !(self.add_all(above..line)? && self.add(hit, false)?) {
                self.rows.truncate(kept);
                self.room = room;
                if !is_forced {
                    return Ok(index);
                }
                self.add(hit, true)?;
            }
            if !self.add_all(below)? {
                if is_forced {
                    return Ok(1);
                }
                self.rows.truncate(kept);
                self.room = room;
                return Ok(index);
            }
        }
        Ok(hits.len())
    }

    /// The heading that a line needs, and the name of the definition that holds it.
    fn place(&self, number: u64, text: &str) -> (String, Option<String>) {
        let Some(outline) = &self.outline else { return Default::default() };
        let holder = outline.holder(number);
        let name = holder.map(|holder| holder.name.clone());
        // Blank lines get no heading, and do not count as the previous line.
        let mut above =
            self.rows.iter().rev().map(|row| &row.line).filter(|line| !line.text.trim().is_empty());
        let previous = above.next();
        let follows_signature = previous.zip(holder).is_some_and(|(line, holder)| line.number == holder.line);
        let is_same = previous.and_then(|line| line.definition.as_ref()) == name.as_ref();
        let heading = match &name {
            _ if is_same || follows_signature || text.trim().is_empty() => String::new(),
            Some(name) => format!("[in {name}]\n"),
            None => "[at the top level]\n".into(),
        };
        (heading, name)
    }

    fn add_all(&mut self, lines: Range<u64>) -> io::Result<bool> {
        for line in lines {
            if !self.add(&Hit { line, columns: vec![1], more_at: None }, false)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds the parts of a line if they fit, or with `is_forced`, as much of the first as does.
    fn add(&mut self, &Hit { line, ref columns, mut more_at }: &Hit, is_forced: bool) -> io::Result<bool> {
        let note = |column: Option<u64>| column.map(|column| format!(" [more matches from column={column}]"));
        let mut columns = columns.as_slice();
        let mut room = Budget::new(usize::MAX, u64::MAX);
        if is_forced {
            more_at = columns.get(1).copied();
            columns = &columns[..columns.len().min(1)];
            room = self.room.less(&format!("{line}\t{CUTS}{}", note(more_at).unwrap_or_default()));
        }
        let mut text = String::new();
        let mut bytes = Vec::new();
        // Where the line goes on after the previous part, or 1 if it is shown to its end.
        let mut next_column = 1;
        for (index, &column) in columns.iter().enumerate() {
            if index > 0 && next_column == 1 {
                break;
            }
            let column = column.max(next_column);
            let len = if index == 0 { LONGEST_ROW } else { FURTHER_PART };
            let start = Position { line, column };
            let window = Window { start, lines: 1, budget: room.at_most(len + 1), is_numbered: false };
            let Ok(page) = self.text.page(window)? else { return Ok(true) };
            if column > next_column {
                text.push('…');
            }
            text += page.rows.trim_end_matches('\n');
            next_column = page.next.column;
            bytes.push(page.bytes);
        }
        if next_column > 1 {
            text.push('…');
        }
        let (heading, definition) = self.place(line, &text);
        let line = FoundLine { number: line, text, definition };
        let mut row = Row { heading, line, note: note(more_at).unwrap_or_default(), bytes };
        if is_forced && !self.room.fits(&row.printed()) {
            row.heading.clear();
        }
        let fits = self.room.take(&row.printed()) || is_forced;
        if fits {
            self.rows.push(row);
        }
        Ok(fits)
    }
}
