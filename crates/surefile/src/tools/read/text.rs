//! `read` of text.

use std::io;

use surefile_text::{CHUNK, Detector, Encoding, Endings, Form, LineIndex, Page, Position, RangeSet, Window};

use super::{Shown, Source, ended};
use crate::call::Call;
use crate::content::{Content, Lines};
use crate::disk::{File, Status};
use crate::fingerprint::{Fingerprint, Hasher};
use crate::ledger::{Entry, LARGEST_KEPT};
use crate::refusal::{Problem, Refusal, counted};
use crate::request::ReadRequest;

/// What one pass over a file finds.
struct Survey {
    fingerprint: Fingerprint,
    index: LineIndex,
    form: Form,
    /// The content, unless the file is too large to keep.
    content: Option<Vec<u8>>,
}

impl Call<'_> {
    pub(super) fn show_text(&self, source: &Source<'_>) -> Result<Shown, Refusal> {
        let Source { location, file, request, room, .. } = source;
        let survey = self.survey(source)?;
        let total = survey.index.total_lines();
        let start = Position { line: request.first_of(total), column: request.column.max(1) };
        let page = match total {
            0 => Err("[The file is empty.]".to_owned()),
            _ if start.line > total => Err(format!(
                "[offset={} is past the end: the file has {}.]",
                start.line,
                counted(total, "line")
            )),
            _ => {
                let budget = room.less(&survey.longest_notice(request, start));
                let page = survey.page(file, Window { start, lines: request.most(), budget });
                let too_short = |len| {
                    format!(
                        "[column={} is past the end: line {} has {}.]",
                        start.column,
                        start.line,
                        counted(len, "character")
                    )
                };
                page.map_err(|error| location.cannot_read(error))?.map_err(too_short)
            }
        };
        let notice = page.as_ref().map_or_else(String::clone, |page| survey.notice(request, start, page));
        let page = page.ok();
        let content = Content::Lines(survey.lines(start, page.as_ref(), source.status));
        let seen = RangeSet::from_iter(page.as_ref().map(|page| page.bytes.clone()));
        let mut text = page.map(|page| page.numbered).unwrap_or_default();
        text += &ended(&notice);
        let entry = Entry::new(survey.fingerprint, survey.form.encoding, survey.content, seen);
        Ok(Shown { text, content, pictures: Vec::new(), entry })
    }

    fn survey(&self, source: &Source<'_>) -> Result<Survey, Refusal> {
        let (location, file, status, before) =
            (source.location, &source.file, source.status, source.before.as_ref());
        let failed = |error| location.cannot_read(error);
        let binary = |binary: surefile_text::Binary| Problem::Binary {
            path: location.path(),
            what: binary.0,
            len: status.len,
        };
        if let Some(content) = file.read_all(status.len, LARGEST_KEPT).map_err(failed)? {
            let fingerprint = Fingerprint::of(&content);
            let hints = location.hints(self.settings, Entry::encoding_of(before, fingerprint));
            let encoding = surefile_text::detect(&content, hints).map_err(binary)?;
            let index = LineIndex::of(&content, encoding);
            return Ok(Survey { fingerprint, form: index.form(encoding), index, content: Some(content) });
        }
        // Only as far as the file reached at the start, or a busy log would never end.
        let end = file.status().map_err(failed)?.len;
        let mut buffer = vec![0; CHUNK];
        let mut count = file.read_at(0, &mut buffer).map_err(failed)?;
        let mut detector =
            Detector::new(&buffer[..count], location.hints(self.settings, None)).map_err(binary)?;
        let (mut index, mut hasher) = (LineIndex::new(detector.provisional()), Hasher::default());
        while count > 0 {
            self.cancel.check()?;
            let chunk = &buffer[..count];
            detector.feed(chunk);
            index.feed(chunk);
            hasher.feed(chunk);
            let left =
                if count < CHUNK { 0 } else { end.saturating_sub(index.total_bytes()).min(CHUNK as u64) };
            count = file.read_at(index.total_bytes(), &mut buffer[..left as usize]).map_err(failed)?;
        }
        let fingerprint = hasher.finish();
        let form = index.form(detector.finish(Entry::encoding_of(before, fingerprint)));
        Ok(Survey { fingerprint, index, form, content: None })
    }
}

impl Survey {
    /// A large file may change between the survey and this. Then the ledger's hash is old, and a change is `stale`.
    fn page(&self, file: &File, window: Window) -> io::Result<Result<Page, u64>> {
        let read = |offset: u64, len: usize| match &self.content {
            Some(content) => {
                Ok(content.get(offset as usize..offset as usize + len).unwrap_or_default().to_vec())
            }
            None => {
                let mut bytes = Vec::with_capacity(len);
                file.read_into(offset, len as u64, &mut bytes).map(|()| bytes)
            }
        };
        Page::read(read, &self.index, self.form, window)
    }

    fn lines(&self, start: Position, page: Option<&Page>, status: Status) -> Lines {
        let rows = page.iter().flat_map(|page| page.numbered.split_terminator('\n'));
        Lines {
            lines: rows.map(|row| row.split_once('\t').map_or(row, |(_, text)| text).to_owned()).collect(),
            first_line: start.line,
            total_lines: self.index.total_lines(),
            total_bytes: self.index.total_bytes(),
            read_bytes: page.map_or(0, |page| page.bytes.end - page.bytes.start),
            modified: status.modified,
            encoding: self.form.encoding.name(),
            next: page
                .filter(|page| page.next.line <= self.index.total_lines())
                .map(|page| (page.next.line, page.next.column)),
        }
    }

    /// What is unusual about the lines, and how to go on. Empty if there is nothing to say.
    fn notice(&self, request: &ReadRequest, start: Position, page: &Page) -> String {
        let total = self.index.total_lines();
        let mut traits = Vec::from_iter(encoding_trait(self.form));
        traits.extend(endings_trait(page.endings).map(str::to_owned));
        if page.invalid > 0 {
            traits.push(format!("{} shown as \u{FFFD}", counted(page.invalid, "invalid byte")));
        }
        if page.next.line > total && self.index.lacks_final_break() {
            traits.push("no final newline".into());
        }
        let mut sentences =
            Vec::from_iter((!traits.is_empty()).then(|| format!("File has {}.", traits.join(", "))));
        if page.next.line <= total {
            let Position { line, column } = page.next;
            let rest = request.limit.saturating_sub(line - start.line);
            let limit = if rest > 0 { format!(", limit={rest}") } else { String::new() };
            sentences.push(match column {
                1 => format!(
                    "Lines {}-{} of {total}. Next: offset={line}{limit}",
                    start.line,
                    line.saturating_sub(1)
                ),
                _ => format!("Line {line} of {total} is cut. Next: offset={line}, column={column}{limit}"),
            });
        }
        if sentences.is_empty() { String::new() } else { format!("[{}]", sentences.join(" ")) }
    }

    /// At least as long as any notice for this request, so that room can be kept for it.
    fn longest_notice(&self, request: &ReadRequest, start: Position) -> String {
        let (total, bytes) = (self.index.total_lines(), self.index.total_bytes());
        let encoding = encoding_trait(self.form).unwrap_or_default();
        format!(
            "[File has {encoding}, mixed LF and CRLF, {bytes} invalid bytes shown as \u{FFFD}. \
             Line {total} of {total} is cut. Next: offset={total}, column={}, limit={}]\n",
            bytes.max(start.column),
            request.limit
        )
    }
}

/// `None` for plain UTF-8.
pub(in crate::tools) fn encoding_trait(form: Form) -> Option<String> {
    match (form.encoding, form.bom_len) {
        (Encoding::Utf8, 0) => None,
        (Encoding::Utf8, _) => Some("a UTF-8 BOM".into()),
        (encoding, _) => Some(format!("encoding {encoding}")),
    }
}

/// `None` for LF.
pub(in crate::tools) fn endings_trait(endings: Endings) -> Option<&'static str> {
    match endings {
        Endings::Lf => None,
        Endings::Crlf => Some("CRLF line ends"),
        Endings::Cr => Some("CR line ends"),
        Endings::Mixed => Some("mixed LF and CRLF"),
    }
}
