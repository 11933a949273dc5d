//! Showing a page of a text's lines, with a notice of how to go on.

use std::io;
use std::path::Path;

use surefile_text::{Budget, Encoding, Endings, Form, Page, Position, Window};

use super::layout::ended;
use super::outline::{self, LARGEST_OUTLINED_UNASKED};
use super::{ReadRequest, Shown, Source, TextScan};
use crate::base::content::{Content, Lines, Next};
use crate::base::dialect::{Dialect, ToolNames};
use crate::base::refusal::{Refusal, counted};

pub(super) const MARKERS: &str =
    "[Secrets are hidden. To keep one in this file, send its marker as it is.]\n";

/// Lays out one page of a scanned text.
pub(super) struct Pager<'a> {
    path: &'a Path,
    scan: &'a TextScan<'a>,
    request: &'a ReadRequest,
    tool_names: ToolNames,
    start: Position,
    total: u64,
}

/// A reply's text, and the page in it. There is no page if the request starts past the end.
struct LaidOut {
    text: String,
    page: Option<Page>,
}

/// Shows numbered lines of the text that `scan` gives.
pub(super) fn read<'a>(
    source: &Source<'a>,
    scan: impl Fn() -> Result<TextScan<'a>, Refusal>,
    request: &ReadRequest,
    room: Budget,
) -> Result<Shown, Refusal> {
    let requested = request.requested_encoding()?;
    if request.uses_outline() {
        return outline::read(source, scan()?, request, room);
    }
    show(source, scan, request, |pager| pager.numbered(room, requested))
}

/// Shows a text file as it is, without line numbers or remarks, for a caller that may write it back.
///
/// If the text stops before the file does, it ends in a notice. With `is_head`, stopping at the limit needs no notice.
/// The returned flag is true if the text was cut to fit `room`.
pub(crate) fn read_plain(
    source: &Source<'_>,
    request: &ReadRequest,
    is_head: bool,
    room: Budget,
) -> Result<(Shown, bool), Refusal> {
    let requested = request.requested_encoding()?;
    let mut is_cut = false;
    let lay_out = |pager: &Pager<'_>| {
        let laid_out = pager.plain(room, is_head)?;
        is_cut = laid_out.page.as_ref().is_some_and(|page| pager.is_cut(page));
        Ok(laid_out)
    };
    let scan = || {
        // A document has no text but its extracted one, and its edits quote that.
        let format = source.format()?;
        if format.is_document()
            && let Some(section) = format.search(source)?.pop()
        {
            return Ok(section.text);
        }
        TextScan::of_file(source, requested)
    };
    let shown = show(source, scan, request, lay_out)?;
    Ok((shown, is_cut))
}

/// Describes an encoding for a reply. `None` for plain UTF-8.
pub(crate) fn describe_encoding(form: Form) -> Option<String> {
    match (form.encoding, form.bom_len) {
        (Encoding::Utf8, 0) => None,
        (Encoding::Utf8, _) => Some("a UTF-8 BOM".into()),
        (encoding, _) => Some(format!("encoding {encoding}")),
    }
}

/// Describes line endings for a reply. `None` for LF.
pub(crate) fn describe_endings(endings: Endings) -> Option<&'static str> {
    match endings {
        Endings::Lf => None,
        Endings::Crlf => Some("CRLF line ends"),
        Endings::Cr => Some("CR line ends"),
        Endings::Mixed => Some("mixed LF and CRLF"),
    }
}

/// Scans a text and lays out a page of it. If the file shrinks in between, as a log does when it is rotated, both
/// are done again.
fn show<'a>(
    source: &Source<'a>,
    scan: impl Fn() -> Result<TextScan<'a>, Refusal>,
    request: &ReadRequest,
    mut lay_out: impl FnMut(&Pager<'_>) -> io::Result<LaidOut>,
) -> Result<Shown, Refusal> {
    let mut tries_left = 3;
    loop {
        let mut scan = scan()?;
        let pager = Pager::new(source, &scan, request);
        let Pager { start, total, .. } = pager;
        tries_left -= 1;
        let LaidOut { text, page } = match lay_out(&pager) {
            Ok(laid_out) => laid_out,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && tries_left > 0 => continue,
            Err(error) => return Err(source.cannot_read(error)),
        };
        let mut lines = Lines {
            text: String::new(),
            first_line: start.line,
            total_lines: total,
            total_bytes: scan.index.total_bytes(),
            read_bytes: 0,
            modified: source.status.modified,
            encoding: scan.form.encoding.name(),
            next: None,
        };
        let bytes = page.as_ref().map(|page| page.bytes.clone());
        if let Some(page) = page {
            scan.index.mark_end_of(&page);
            lines.read_bytes = page.bytes.end - page.bytes.start;
            lines.next = (page.next.line <= total).then(|| Next::at((page.next.line, page.next.column)));
            lines.text = page.text;
        }
        let snapshot = scan.into_snapshot(bytes);
        return Ok(Shown { text, content: Content::Lines(lines), pictures: Vec::new(), snapshot });
    }
}

impl<'a> Pager<'a> {
    pub(super) fn new(source: &Source<'a>, scan: &'a TextScan<'a>, request: &'a ReadRequest) -> Self {
        let total = scan.index.total_lines();
        let start = Position { line: request.first_of(total), column: request.column.max(1) };
        Self { path: source.path(), scan, request, tool_names: source.formats.tool_names, start, total }
    }

    fn numbered(&self, room: Budget, requested: Option<Encoding>) -> io::Result<LaidOut> {
        let ignored = match requested {
            Some(named) if named.for_reading() != self.scan.form.encoding.for_reading() => {
                format!("[encoding={named} was ignored, since it does not fit this file.]\n")
            }
            _ => String::new(),
        };
        let room = room.less(&self.longest_notice()).less(&ignored);
        let page_in = |room| self.page(self.request.most(), room, true);
        let mut page = match page_in(room)? {
            Ok(page) => page,
            Err(notice) => return Ok(LaidOut { text: ignored + &ended(&notice), page: None }),
        };
        let markers = if page.hidden > 0 && room.share(4).fits(MARKERS) { MARKERS } else { "" };
        let room = room.less(markers);
        if !markers.is_empty()
            && !room.fits(&page.rows)
            && let Ok(shorter) = page_in(room)?
        {
            page = shorter;
        }
        let mut rest = String::new();
        // Only the native `read` takes the arguments that an outline leads to.
        let wants_rest = self.tool_names.dialect == Dialect::Native && !self.request.names_a_range();
        if wants_rest
            && page.next.line <= self.total
            && let Some(outline) = self.scan.outline(self.path, LARGEST_OUTLINED_UNASKED)?
        {
            (page, rest) = outline::with_rest(page, &outline, self.total, room, page_in)?;
        }
        let mut text = std::mem::take(&mut page.rows);
        text.extend([markers, &ignored, &rest, &self.notice(&page, self.continuation(&page))]);
        Ok(LaidOut { text, page: Some(page) })
    }

    fn plain(&self, room: Budget, is_head: bool) -> io::Result<LaidOut> {
        let page_in = |room| self.page(self.plain_limit(), room, false);
        let page = match page_in(room)? {
            Ok(page) if page.next.line <= self.total => page_in(room.less(&self.longest_notice()))?,
            page => page,
        };
        let mut page = match page {
            Ok(page) => page,
            Err(_) if self.total == 0 => return Ok(LaidOut { text: String::new(), page: None }),
            Err(notice) => return Ok(LaidOut { text: ended(&notice), page: None }),
        };
        // The writer drops a reply's last LF, so a file that ends in a line break needs one more.
        let mut text = std::mem::take(&mut page.rows);
        match self.continuation(&page) {
            Some(continuation) if !is_head || self.is_cut(&page) => text += &format!("[{continuation}]\n"),
            _ if is_head || self.scan.index.lacks_final_break() => {}
            _ => text.push('\n'),
        }
        Ok(LaidOut { text, page: Some(page) })
    }

    fn plain_limit(&self) -> u64 {
        if self.request.limit == 0 { u64::MAX } else { self.request.limit }
    }

    /// Whether a plain page has fewer lines than were asked for, because they did not fit.
    fn is_cut(&self, page: &Page) -> bool {
        page.next.line <= self.total && page.next.line - self.start.line < self.plain_limit()
    }

    /// The page, or the notice that the request starts past the end.
    pub(super) fn page(
        &self,
        lines: u64,
        budget: Budget,
        is_numbered: bool,
    ) -> io::Result<Result<Page, String>> {
        let Position { line, column } = self.start;
        if self.total == 0 {
            return Ok(Err("[The file is empty.]".into()));
        }
        if line > self.total {
            let window = self.tool_names.window(line, 1, None);
            return Ok(Err(format!(
                "[{window} is past the end: the file has {}.]",
                counted(self.total, "line")
            )));
        }
        let page = self.scan.page(Window { start: self.start, lines, budget, is_numbered })?;
        Ok(page.map_err(|len| {
            format!("[column={column} is past the end: line {line} has {}.]", counted(len, "character"))
        }))
    }

    /// The line that says what is unusual about the page, and how to go on. Empty if there is nothing to say.
    pub(super) fn notice(&self, page: &Page, continuation: Option<String>) -> String {
        let mut traits = Vec::from_iter(describe_encoding(self.scan.form));
        traits.extend(describe_endings(page.endings).map(str::to_owned));
        if page.invalid > 0 {
            traits.push(format!("{} shown as \u{FFFD}", counted(page.invalid, "invalid byte")));
        }
        if page.next.line > self.total && self.scan.index.lacks_final_break() {
            traits.push("no final newline".into());
        }
        let mut sentences = Vec::new();
        if !traits.is_empty() {
            sentences.push(format!("File has {}.", traits.join(", ")));
        }
        sentences.extend(continuation);
        if sentences.is_empty() { String::new() } else { format!("[{}]\n", sentences.join(" ")) }
    }

    /// The sentence that says where the page stopped and which arguments read on. `None` at the end of the file.
    pub(super) fn continuation(&self, page: &Page) -> Option<String> {
        let Self { total, start, .. } = *self;
        let Position { line, column } = page.next;
        let rest = Some(self.request.limit.saturating_sub(line - start.line)).filter(|&rest| rest > 0);
        let next = self.tool_names.window(line, column, rest);
        (line <= total).then(|| match column {
            1 => format!("Lines {}-{} of {total}. Next: {next}", start.line, line.saturating_sub(1)),
            _ => format!("Line {line} of {total} is cut. Next: {next}"),
        })
    }

    /// A text that is at least as long as any notice for this request, so that room can be kept for it.
    pub(super) fn longest_notice(&self) -> String {
        let total = self.total;
        let bytes = self.scan.index.total_bytes();
        let encoding = describe_encoding(self.scan.form).unwrap_or_default();
        format!(
            "[File has {encoding}, mixed LF and CRLF, {bytes} invalid bytes shown as \u{FFFD}. \
             Line {total} of {total} is cut. Next: {}]\n",
            self.tool_names.window(
                total,
                bytes.max(self.start.column).max(2),
                Some(self.request.limit.max(1))
            )
        )
    }
}
