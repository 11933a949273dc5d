//! `read`.

use std::io;

use surefile_text::{CHUNK, Detector, Encoding, Endings, Form, LineIndex, Page, Position, RangeSet, Window};

use super::Tool;
use super::arguments::{Kind, Parameter};
use super::frame::Frame;
use crate::call::Call;
use crate::disk::{File, Status};
use crate::fingerprint::{Fingerprint, Hasher};
use crate::ledger::{Entry, LARGEST_KEPT};
use crate::path::Location;
use crate::refusal::{Problem, Refusal, counted, shown};
use crate::reply::{Content, Lines, Reading, Reply};
use crate::request::ReadRequest;
use crate::settings::Dedup;

pub(super) const TOOL: Tool = Tool {
    name: "read",
    description: "Show a text file, or list a directory. Each line comes as its number, a tab, then its text; the number \
        and tab are not in the file. A reply that stops early ends with the arguments to go on from. \
        Read a file before you change it; the part that you will change is enough for edit.",
    parameters: &[
        Parameter::required("file_path", Kind::Path, super::PATH),
        Parameter::optional(
            "offset",
            Kind::Integer,
            "First line to show, from 1. A negative one counts from the end.",
        ),
        Parameter::optional("limit", Kind::Count, "Most lines to show. Default 2000."),
        Parameter::optional(
            "column",
            Kind::Count,
            "First character to show, to go on within a very long line.",
        ),
        // These choose parts of a PDF or a notebook, and mean nothing for text.
        Parameter::unlisted("pages", Kind::Name),
        Parameter::unlisted("text_only", Kind::Flag),
    ],
    is_read_only: true,
    run: |call, mut arguments| {
        let request = ReadRequest::new(arguments.take_text("file_path").unwrap_or_default())
            .offset(arguments.integer("offset"))
            .limit(arguments.integer("limit").unsigned_abs())
            .column(arguments.integer("column").unsigned_abs());
        call.read(&request).map(Reply::Reading)
    },
};

const DEFAULT_LIMIT: u64 = 2000;
/// A stub for less would save nothing once the agent asks again now and then.
const SMALLEST_STUBBED: usize = 400;

/// What one pass over a file finds.
struct Survey {
    fingerprint: Fingerprint,
    index: LineIndex,
    form: Form,
    /// The content, unless the file is too large to keep.
    content: Option<Vec<u8>>,
}

impl Call<'_> {
    pub(crate) fn read(&self, request: &ReadRequest) -> Result<Reading, Refusal> {
        let location = self.roots.permit_read(&request.path, self.settings)?;
        if location.is_directory() {
            return self.list(&location, request);
        }
        let Some((file, status)) = location.open()? else {
            // The agent now knows that the file is gone, so writing it is not stale.
            let _ = self.ledger.put(location.path(), None);
            return Err(self.roots.not_found(&location));
        };
        let before = self.ledger.entry(location.path());
        let survey = self.survey(&location, &file, status, before.as_ref().ok().and_then(Option::as_ref))?;
        let mut warnings = self.workspace.take_warnings();
        warnings.extend(before.err().map(|refusal| format!("this read was not recorded. {refusal}")));
        let mut frame = Frame::new(self.settings.budget(), warnings);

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
                let budget = frame.room().less(&survey.longest_notice(request, start));
                let page = survey.page(&file, Window { start, lines: request.most(), budget });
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
        let lines = survey.lines(start, page.as_ref(), status);
        let content = if self.record(&location, survey, page.as_ref()) {
            let again = if self.settings.dedup == Dedup::Once {
                " Repeat the call if you need the text again."
            } else {
                ""
            };
            frame.line(&format!(
                "[These lines of {} are unchanged since you read them.{again}]",
                shown(location.path())
            ));
            Content::Unchanged
        } else {
            page.iter().for_each(|page| frame.push(&page.numbered));
            frame.line(&notice);
            Content::Lines(lines)
        };
        let (text, warnings) = frame.finish();
        Ok(Reading { text, path: location.path().into(), content, warnings })
    }

    /// Says whether a stub will do.
    fn record(&self, location: &Location, survey: Survey, page: Option<&Page>) -> bool {
        let entry = Entry::new(survey.fingerprint, survey.form.encoding, survey.content, RangeSet::default());
        let dedup = if page.is_some_and(|page| page.numbered.len() >= SMALLEST_STUBBED) {
            self.settings.dedup
        } else {
            Dedup::Off
        };
        let shown = page.map_or(0..0, |page| page.bytes.clone());
        // A ledger that cannot be used was warned of already, and reading must work without it.
        self.ledger.record_read(location.path(), entry, shown, dedup).unwrap_or(false)
    }

    fn survey(
        &self,
        location: &Location,
        file: &File,
        status: Status,
        before: Option<&Entry>,
    ) -> Result<Survey, Refusal> {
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

impl ReadRequest {
    /// The number of the first line or entry to show.
    pub(super) fn first_of(&self, total: u64) -> u64 {
        if self.offset < 0 {
            (total + 1).saturating_sub(self.offset.unsigned_abs()).max(1)
        } else {
            self.offset.unsigned_abs().max(1)
        }
    }

    pub(super) fn most(&self) -> u64 {
        if self.limit == 0 { DEFAULT_LIMIT } else { self.limit }
    }
}

/// `None` for plain UTF-8.
pub(super) fn encoding_trait(form: Form) -> Option<String> {
    match (form.encoding, form.bom_len) {
        (Encoding::Utf8, 0) => None,
        (Encoding::Utf8, _) => Some("a UTF-8 BOM".into()),
        (encoding, _) => Some(format!("encoding {encoding}")),
    }
}

/// `None` for LF.
pub(super) fn endings_trait(endings: Endings) -> Option<&'static str> {
    match endings {
        Endings::Lf => None,
        Endings::Crlf => Some("CRLF line ends"),
        Endings::Cr => Some("CR line ends"),
        Endings::Mixed => Some("mixed LF and CRLF"),
    }
}
