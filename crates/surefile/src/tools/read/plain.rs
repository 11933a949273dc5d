//! A text file as it is, with no line numbers and no remarks, for callers that may write it back.

use surefile_text::{Budget, Window};

use super::text::past_last_column;
use crate::api::call::Call;
use crate::base::fingerprint::Fingerprint;
use crate::base::refusal::Refusal;
use crate::config::settings::Dedup;
use crate::reply::Reading;
use crate::reply::content::Content;
use crate::store::ledger::Mark;
use crate::tools::request::ReadRequest;
use crate::tools::text_scan::{TextScan, survey_and_lay_out};

impl Call<'_> {
    /// A text that stops before the file does ends in a notice. With `is_head` it does so only if the budget cut it.
    pub(in crate::tools) fn read_plain(
        &self,
        request: &ReadRequest,
        is_head: bool,
        room: Budget,
    ) -> Result<Reading, Refusal> {
        let readable = self.access.readable(&request.path)?;
        let location = readable.location();
        let (path, (file, status)) = (location.path(), self.open(&readable)?);
        let before = self.ledger.entry(path).unwrap_or_default();
        let lines = if request.limit == 0 { u64::MAX } else { request.limit };
        let lay_out = |text_scan: &TextScan| {
            let (start, total) = (text_scan.start_of(request), text_scan.index.total_lines());
            if start.line > total {
                return Ok(Err(text_scan.past_last_line(self.tool_names, start)));
            }
            let page_in = |budget| text_scan.page(&file, Window { start, lines, budget, is_numbered: false });
            let page = match page_in(room)? {
                Ok(page) if page.next.line <= total => {
                    page_in(room.less(&text_scan.longest_notice(self.tool_names, request, start)))?
                }
                page => page,
            };
            Ok(page.map_err(|len| past_last_column(start, len)))
        };
        let requested = request.requested_encoding()?;
        let text_scan = || self.text_scan_as(location, &file, status, before.as_ref(), requested);
        let (text_scan, page) = survey_and_lay_out(location, text_scan, lay_out)?;
        let (start, total) = (text_scan.start_of(request), text_scan.index.total_lines());

        let mut text = match &page {
            Ok(page) => page.rows.clone(),
            Err(_) if total == 0 => String::new(),
            Err(notice) => notice.clone(),
        };
        let mut page = page.ok();
        if let Some(page) = &page {
            let is_cut = page.next.line <= total && page.next.line - start.line < lines;
            if is_cut {
                self.ledger.set_mark(Mark::WasCutShort, path);
            }
            match text_scan.way_on(self.tool_names, request, start, page).filter(|_| is_cut || !is_head) {
                Some(way_on) => text += &format!("[{way_on}]"),
                None if is_head || text_scan.index.lacks_final_break() => drop(text.pop()),
                None => {}
            }
        }
        let content = Content::Lines(text_scan.lines(start, page.as_mut(), status));
        let entry = text_scan.into_entry_after(page.as_ref());
        // Reading must work without a ledger. A change will say what is wrong with it.
        let _ = self.ledger.record_read(path, entry, Fingerprint::of(b""), Dedup::Off);
        Ok(Reading { text, path: path.into(), content, pictures: Vec::new(), warnings: Vec::new() })
    }
}
