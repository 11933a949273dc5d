//! Showing matching lines and their context. What is shown goes into the ledger, as after a `read`.

use std::io;
use std::ops::Range;

use surefile_text::{Budget, Encoding, Hider, LineIndex, Page, Position, RangeSet, Window};

use super::finder::{FURTHER_PART, Hit, LONGEST_ROW};
use super::notebook::CellText;
use super::scanner::{Scanner, notebook_texts};
use crate::api::call::Call;
use crate::base::fingerprint::Fingerprint;
use crate::base::refusal::{Problem, Refusal};
use crate::config::settings::Dedup;
use crate::reply::content::{FoundFile, FoundLine};
use crate::tools::request::GrepRequest;

const CUTS: &str = "……";

/// The text so far, and the room that is left.
struct Sheet {
    text: String,
    room: Budget,
}

/// The part of the sheet that one file, or one text of a notebook, has.
struct Rows<'a> {
    page: &'a dyn Fn(Window) -> io::Result<Result<Page, u64>>,
    total_lines: u64,
    rows: Vec<Row>,
    room: Budget,
}

struct Row {
    line: FoundLine,
    /// Follows the line in the reply, if some of its matches are not shown.
    note: String,
    /// The bytes of the file that it shows.
    bytes: Vec<Range<u64>>,
}

impl Call<'_> {
    /// Shows the matches with the indices `wanted`, counted through all of `files`, as far as they fit. Says how
    /// many did, and keeps only their files.
    pub(super) fn show_matches(
        &self,
        mut scanner: Scanner<'_>,
        request: &GrepRequest,
        files: &mut Vec<FoundFile>,
        mut wanted: Range<u64>,
        room: Budget,
    ) -> Result<(String, u64), Refusal> {
        let (mut sheet, mut shown) = (Sheet { text: String::new(), room }, 0);
        for file in files.iter_mut() {
            let count = file.count.unwrap_or_default();
            let own = wanted.start..wanted.end.min(count);
            // A file that has changed or gone since it was counted is passed over, so that paging goes on.
            let left_out = self.show_file(&mut scanner, request, file, own.clone(), &mut sheet).unwrap_or(0);
            self.cancel.check()?;
            shown += own.end - own.start - left_out;
            if left_out > 0 {
                break;
            }
            wanted = 0..wanted.end.saturating_sub(count);
        }
        files.retain(|file| !file.lines.is_empty());
        Ok((sheet.text, shown))
    }

    /// Says for how many of the matches there was no room.
    fn show_file(
        &self,
        scanner: &mut Scanner<'_>,
        request: &GrepRequest,
        found: &mut FoundFile,
        wanted: Range<u64>,
        sheet: &mut Sheet,
    ) -> Result<u64, Refusal> {
        let location = self.roots.locate(&found.path)?;
        let readable =
            location.readable_without_asking().ok_or(Problem::ChangedSince { path: &found.path })?;
        let location = readable.location();
        let path = location.path();
        let (file, status) = readable.open()?.ok_or(Problem::ChangedSince { path })?;
        let failed = |error| location.cannot_read(error);
        let hider = scanner.hider(self, path, &found.path);
        let mut head = [0; 1024];
        let head_len = file.read_at(0, &mut head).map_err(failed)?;
        if let Some(texts) =
            notebook_texts(self, path, &head[..head_len], (&file, status.len), hider.as_ref())
        {
            return self.show_cells(scanner, request, found, &texts, wanted, sheet).map_err(failed);
        }
        let mut text_scan =
            self.text_scan(location, &file, status, self.ledger.entry(path).unwrap_or_default().as_ref())?;
        // A file that has no secret under its own name may have some under the name of a link to it.
        if text_scan.hider.is_some() || hider.as_ref().is_some_and(Hider::is_credentials) {
            text_scan.hider = hider;
        }
        let hits = scanner
            .hits(
                self,
                (&file, text_scan.index.total_bytes(), text_scan.form),
                text_scan.hider.clone(),
                wanted.clone(),
            )
            .map_err(failed)?;

        let is_first = sheet.text.is_empty();
        let heading = sheet.heading(&format!("{}:", self.row_for(&found.path)));
        let mut rows = Rows {
            page: &|window| text_scan.page(&file, window),
            total_lines: text_scan.index.total_lines(),
            rows: Vec::new(),
            room: sheet.room.less(&heading),
        };
        let fitted = rows.lay_out(&hits, request, is_first).map_err(failed)?;
        if fitted > 0 {
            let mut seen = RangeSet::default();
            for row in sheet.add(&heading, rows) {
                found.lines.push(row.line);
                row.bytes.into_iter().for_each(|bytes| seen.add(bytes));
            }
            // Searching must work without a ledger, as reading does.
            let _ =
                self.ledger.record_read(path, text_scan.into_entry(seen), Fingerprint::of(b""), Dedup::Off);
        }
        Ok(if fitted == hits.len() { 0 } else { wanted.end - wanted.start - fitted as u64 })
    }

    /// Like `show_file`, for a notebook. Nothing counts as seen, since a cell is replaced as a whole.
    fn show_cells(
        &self,
        scanner: &mut Scanner<'_>,
        request: &GrepRequest,
        found: &mut FoundFile,
        texts: &[CellText],
        mut wanted: Range<u64>,
        sheet: &mut Sheet,
    ) -> io::Result<u64> {
        for text in texts {
            let (count, hits) = scanner.search_cell(text, wanted.clone(), self.cancel);
            if !hits.is_empty() {
                let is_first = sheet.text.is_empty();
                let name =
                    if found.lines.is_empty() { self.row_for(&found.path) + ":\n" } else { String::new() };
                let heading = sheet.heading(&(name + &text.heading));
                let bytes = text.document.text().as_bytes();
                let index = LineIndex::of(bytes, Encoding::Utf8);
                let read = |at: u64, len: usize| {
                    Ok(bytes.get(at as usize..at as usize + len).unwrap_or_default().to_vec())
                };
                let mut rows = Rows {
                    page: &|window| Page::read(read, &index, index.form(Encoding::Utf8), None, window),
                    total_lines: index.total_lines(),
                    rows: Vec::new(),
                    room: sheet.room.less(&heading),
                };
                let fitted = rows.lay_out(&hits, request, is_first)?;
                if fitted > 0 {
                    let rows = sheet.add(&heading, rows).into_iter();
                    found.lines.extend(rows.map(|row| FoundLine { number: text.cell_number, ..row.line }));
                }
                if fitted < hits.len() {
                    return Ok(wanted.end - wanted.start - fitted as u64);
                }
            }
            wanted = wanted.start.saturating_sub(count)..wanted.end - count;
            if wanted.is_empty() {
                break;
            }
        }
        Ok(0)
    }
}

impl Sheet {
    /// The heading with its line break. The first of a reply is cut, if need be, to leave room for a line.
    fn heading(&self, text: &str) -> String {
        format!("{}\n", if self.text.is_empty() { self.room.share(2).prefix(text) } else { text })
    }

    fn add(&mut self, heading: &str, rows: Rows<'_>) -> Vec<Row> {
        self.room = rows.room;
        self.text += heading;
        self.text.extend(rows.rows.iter().map(Row::printed));
        rows.rows
    }
}

impl Row {
    fn printed(&self) -> String {
        format!("{}\t{}{}\n", self.line.number, self.line.text, self.note)
    }
}

impl Rows<'_> {
    /// Says how many of the hits fitted. The first of a reply always does, if need be without its context.
    fn lay_out(&mut self, hits: &[Hit], request: &GrepRequest, is_first: bool) -> io::Result<usize> {
        for (index, hit) in hits.iter().enumerate() {
            let line = hit.line;
            let (kept, room, is_forced) = (self.rows.len(), self.room, is_first && index == 0);
            let above = self
                .rows
                .last()
                .map_or(1, |last| last.line.number + 1)
                .max(line.saturating_sub(request.before));
            let next_hit = hits.get(index + 1).map_or(self.total_lines + 1, |next| next.line);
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
            let Ok(page) = (self.page)(window)? else { return Ok(true) };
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
        let row =
            Row { line: FoundLine { number: line, text }, note: note(more_at).unwrap_or_default(), bytes };
        let fits = self.room.take(&row.printed()) || is_forced;
        if fits {
            self.rows.push(row);
        }
        Ok(fits)
    }
}
