//! `read` of text.

use surefile_text::{Encoding, Endings, Form, Page, Position, Window};

use super::{Shown, Source, ended};
use crate::api::call::Call;
use crate::base::dialect::ToolNames;
use crate::base::refusal::{Refusal, counted};
use crate::disk::Status;
use crate::reply::content::{Content, Lines, Next};
use crate::tools::request::ReadRequest;
use crate::tools::text_scan::{TextScan, survey_and_lay_out};

const MARKERS: &str = "[Secrets are hidden. To keep one in this file, send its marker as it is.]\n";

impl Call<'_> {
    pub(super) fn show_text(&self, source: &Source<'_>) -> Result<Shown, Refusal> {
        let Source { location, file, request, room, .. } = source;
        let requested = request.requested_encoding()?;
        let lay_out = |text_scan: &TextScan| {
            let start = text_scan.start_of(request);
            if start.line > text_scan.index.total_lines() {
                return Ok((Err(text_scan.past_last_line(self.tool_names, start)), false));
            }
            let budget = room
                .less(&text_scan.longest_notice(self.tool_names, request, start))
                .less(&text_scan.ignored(requested));
            let page_in = |budget| {
                text_scan.page(file, Window { start, lines: request.most(), budget, is_numbered: true })
            };
            let (page, explains_markers) = match page_in(budget)? {
                Ok(page) if page.hidden > 0 && budget.share(4).fits(MARKERS) => {
                    (page_in(budget.less(MARKERS))?, true)
                }
                page => (page, false),
            };
            Ok((page.map_err(|len| past_last_column(start, len)), explains_markers))
        };
        let text_scan =
            || self.text_scan_as(location, file, source.status, source.before.as_ref(), requested);
        let (text_scan, (page, explains_markers)) = survey_and_lay_out(location, text_scan, lay_out)?;
        let start = text_scan.start_of(request);
        let notice = page
            .as_ref()
            .map_or_else(String::clone, |page| text_scan.notice(self.tool_names, request, start, page));
        let ignored = text_scan.ignored(requested);
        let mut page = page.ok();
        let content = Content::Lines(text_scan.lines(start, page.as_mut(), source.status));
        let entry = text_scan.into_entry_after(page.as_ref());
        let mut text = page.map(|page| page.rows).unwrap_or_default();
        if explains_markers {
            text += MARKERS;
        }
        text += &ignored;
        text += &ended(&notice);
        Ok(Shown { text, content, pictures: Vec::new(), entry })
    }
}

impl TextScan {
    pub(super) fn start_of(&self, request: &ReadRequest) -> Position {
        Position { line: request.first_of(self.index.total_lines()), column: request.column.max(1) }
    }

    pub(super) fn past_last_line(&self, tool_names: ToolNames, start: Position) -> String {
        match self.index.total_lines() {
            0 => "[The file is empty.]".into(),
            total => format!(
                "[{} is past the end: the file has {}.]",
                tool_names.window(start.line, 1, None),
                counted(total, "line")
            ),
        }
    }

    /// The line that says that the call's encoding was not used. It is empty if there is nothing to say.
    fn ignored(&self, requested: Option<Encoding>) -> String {
        match requested {
            Some(named) if named.for_reading() != self.form.encoding.for_reading() => {
                format!("[encoding={named} was ignored, since it does not fit this file.]\n")
            }
            _ => String::new(),
        }
    }

    /// It takes the page's text.
    pub(super) fn lines(&self, start: Position, mut page: Option<&mut Page>, status: Status) -> Lines {
        Lines {
            text: page.as_mut().map(|page| std::mem::take(&mut page.text)).unwrap_or_default(),
            first_line: start.line,
            total_lines: self.index.total_lines(),
            total_bytes: self.index.total_bytes(),
            read_bytes: page.as_ref().map_or(0, |page| page.bytes.end - page.bytes.start),
            modified: status.modified,
            encoding: self.form.encoding.name(),
            next: page
                .filter(|page| page.next.line <= self.index.total_lines())
                .map(|page| Next::at((page.next.line, page.next.column))),
        }
    }

    /// What is unusual about the lines, and how to go on. Empty if there is nothing to say.
    fn notice(&self, tool_names: ToolNames, request: &ReadRequest, start: Position, page: &Page) -> String {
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
        sentences.extend(self.way_on(tool_names, request, start, page));
        if sentences.is_empty() { String::new() } else { format!("[{}]", sentences.join(" ")) }
    }

    /// Where the page stopped and how to go on, unless the file ends there.
    pub(super) fn way_on(
        &self,
        tool_names: ToolNames,
        request: &ReadRequest,
        start: Position,
        page: &Page,
    ) -> Option<String> {
        let (total, Position { line, column }) = (self.index.total_lines(), page.next);
        let rest = Some(request.limit.saturating_sub(line - start.line)).filter(|&rest| rest > 0);
        let next = tool_names.window(line, column, rest);
        (line <= total).then(|| match column {
            1 => format!("Lines {}-{} of {total}. Next: {next}", start.line, line.saturating_sub(1)),
            _ => format!("Line {line} of {total} is cut. Next: {next}"),
        })
    }

    /// At least as long as any notice for this request, so that room can be kept for it.
    pub(super) fn longest_notice(
        &self,
        tool_names: ToolNames,
        request: &ReadRequest,
        start: Position,
    ) -> String {
        let (total, bytes) = (self.index.total_lines(), self.index.total_bytes());
        let encoding = encoding_trait(self.form).unwrap_or_default();
        format!(
            "[File has {encoding}, mixed LF and CRLF, {bytes} invalid bytes shown as \u{FFFD}. \
             Line {total} of {total} is cut. Next: {}]\n",
            tool_names.window(total, bytes.max(start.column).max(2), Some(request.limit.max(1)))
        )
    }
}

/// `len` is the length of the line.
pub(super) fn past_last_column(start: Position, len: u64) -> String {
    format!(
        "[column={} is past the end: line {} has {}.]",
        start.column,
        start.line,
        counted(len, "character")
    )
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
