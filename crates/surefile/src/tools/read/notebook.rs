//! `read` of a notebook.

use std::ops::Range;

use surefile_media::notebook::{Cell, Notebook, Output};
use surefile_text::names::escaped;
use surefile_text::{Budget, Document, RangeSet};

use super::{
    MOST_PICTURES, Shown, Source, ended, first_part, first_part_to_escape, fit_one_reply, picture_limits,
    tokens_of,
};
use crate::access::secrets::mask_of;
use crate::api::call::Call;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_KEPT;
use crate::base::refusal::{Code, Refusal, counted};
use crate::change::plan::cell_memory;
use crate::format::renderer::Renderer;
use crate::reply::content::{Cells, Content, Next, NotebookCell, Picture};
use crate::reply::lookalikes::{ESCAPE_REMARK, escaped_lines, has_lookalike};
use crate::store::ledger::Entry;

/// Of one cell's outputs together, unless it is the only cell that was asked for.
const OUTPUT_BYTES: usize = 3000;
const MOST_OUTPUTS: usize = 10;

/// Writes one cell after another into a reply.
struct Writer<'a> {
    call: &'a Call<'a>,
    source: &'a Source<'a>,
    room: Budget,
    text: String,
    pictures: Vec<Picture>,
    /// Started for the first image.
    renderer: Option<Renderer<'a>>,
}

impl Call<'_> {
    /// `None` if it does not parse, and so is text.
    pub(super) fn show_notebook(&self, source: &Source<'_>) -> Result<Option<Shown>, Refusal> {
        let (request, bytes) = (source.request, source.whole()?);
        let fingerprint = Fingerprint::of(&bytes);
        let hints =
            source.location.hints(self.settings, Entry::encoding_of(source.before.as_ref(), fingerprint));
        let Ok(encoding) = surefile_text::detect(&bytes, hints) else { return Ok(None) };
        let mask = mask_of(&bytes, encoding, self.access.hider(source.location.names().all).as_ref());
        let (view, stored) = if mask.is_empty() { (bytes, None) } else { (mask.hide(&bytes), Some(bytes)) };
        let document = Document::new(view, encoding);
        let Some(notebook) = Notebook::parse(document.text()) else { return Ok(None) };

        let total = notebook.cells.len() as u64;
        let first = request.first_of(total);
        let next_call = |number: u64, column: u64| {
            let column = if column > 1 { format!(", column={column}") } else { String::new() };
            let rest = request.limit.saturating_sub(number.saturating_sub(first));
            let limit = if rest > 0 { format!(", limit={rest}") } else { String::new() };
            format!(
                "[Next: offset={number}{column}{limit}{}]\n",
                if request.text_only { ", text_only=true" } else { "" }
            )
        };
        let room = source.room.less(&format!("{total}{}", next_call(0, u32::MAX.into())));
        let text = ended(first_part(&title(&notebook, first), room.share(3)));
        let mut writer = Writer { call: self, source, room, text, pictures: Vec::new(), renderer: None };

        let (mut cells, mut next) = (Vec::new(), None);
        let mut seen = Vec::from_iter((total == 0).then(|| 0..document.text().len()));
        for (index, cell) in notebook.cells.iter().enumerate().skip(first as usize - 1) {
            self.cancel.check()?;
            let written = if (cells.len() as u64) < request.most() {
                writer.write(cell, index, cells.is_empty())?
            } else {
                None
            };
            let Some((written, part)) = written else {
                next = Some((index as u64 + 1, 1));
                break;
            };
            cells.push(written);
            seen.push(seen_of(&notebook, index, &part));
            if part.end < cell.source.len() {
                next = Some((index as u64 + 1, cell.source[..part.end].chars().count() as u64 + 1));
                break;
            }
        }
        // Whoever has seen the cells' new positions is not repeating a deletion by mistake.
        if let Some(mut entry) =
            source.before.clone().filter(|entry| cell_memory::ends_in_deletion(&entry.own_edits))
        {
            entry.own_edits = entry.own_edits.only_recent();
            let _ = self.ledger.put(source.location.path(), Some(entry));
        }
        let Writer { mut text, pictures, .. } = writer;
        text.extend(next.map(|(number, column)| next_call(number, column)));
        let mut in_bytes = RangeSet::default();
        let whole_characters = |range: Range<usize>| {
            document.text().floor_char_boundary(range.start)..document.text().floor_char_boundary(range.end)
        };
        document.to_bytes(seen.into_iter().map(whole_characters)).for_each(|range| in_bytes.add_bytes(range));
        let content = Some(stored.unwrap_or_else(|| document.into_bytes()))
            .filter(|bytes| bytes.len() as u64 <= LARGEST_KEPT);
        let mut entry = Entry::new(fingerprint, encoding, content, mask.set_to_stored(in_bytes));
        // Jupyter saves a notebook whenever a cell runs. The next insert must still follow the agent's last one.
        entry.own_edits =
            source.before.as_ref().map(|before| before.own_edits.clone().only_recent()).unwrap_or_default();
        Ok(Some(Shown {
            text,
            content: Content::Cells(Cells {
                cells,
                first_cell: first,
                total_cells: total,
                next: next.map(Next::at),
            }),
            pictures,
            entry,
        }))
    }
}

impl Writer<'_> {
    /// Gives the part of the source that was written. The first cell is cut to fit; a later one is whole or not there.
    fn write(
        &mut self,
        cell: &Cell<'_>,
        index: usize,
        is_first: bool,
    ) -> Result<Option<(NotebookCell, Range<usize>)>, Refusal> {
        let (request, earlier_pictures) = (self.source.request, self.pictures.len());
        let room = self.room.less(&self.text);
        let heading =
            format!("[Cell {}, id {}, {}]\n", index + 1, escaped(&cell.id, &[]), escaped(&cell.kind, &[]));
        let heading = if is_first { ended(first_part(&heading, room.share(2))) } else { heading };
        let rest = if is_first { request.past_column(&cell.source) } else { &cell.source };
        let part = if is_first { first_part_to_escape(rest, room.less(&heading)) } else { rest };
        let mut text = heading + &ended(&escaped_lines(part));
        let has_outputs = !request.text_only && part.len() == rest.len();
        let outputs = if has_outputs {
            self.outputs(cell, if is_first { room.less(&text) } else { self.room })?
        } else {
            String::new()
        };
        text += &outputs;
        let fits = fit_one_reply(&self.pictures) && room.less_tokens(tokens_of(&self.pictures)).fits(&text);
        if !is_first && !fits {
            self.pictures.truncate(earlier_pictures);
            return Ok(None);
        }
        self.text += &text;
        let start = cell.source.len() - rest.len();
        let picture_indices = earlier_pictures..self.pictures.len();
        Ok(Some((
            NotebookCell {
                id: cell.id.clone(),
                cell_type: cell.kind.clone(),
                source: part.into(),
                outputs,
                picture_indices,
            },
            start..start + part.len(),
        )))
    }

    /// The text of a cell's outputs. With its pictures, which are added, it fits `room`.
    fn outputs(&mut self, cell: &Cell<'_>, room: Budget) -> Result<String, Refusal> {
        let (mut outputs, is_only_cell) = (cell.outputs(), self.source.request.limit == 1);
        // The last ones matter most: that is where an error is.
        let skipped = if is_only_cell { 0 } else { outputs.len().saturating_sub(MOST_OUTPUTS) };
        outputs.drain(outputs.len().min(MOST_OUTPUTS / 2)..outputs.len().min(MOST_OUTPUTS / 2 + skipped));
        let images =
            outputs.iter().filter(|output| matches!(output, Output::Image(_))).count().min(MOST_PICTURES);
        let texts =
            outputs.iter().filter(|output| matches!(output, Output::Text(..))).count().clamp(1, MOST_OUTPUTS);
        let mut left = if images > 0 { room.share(2) } else { room }.at_most(if is_only_cell {
            usize::MAX
        } else {
            2 * OUTPUT_BYTES
        });
        let each = left.at_most(if is_only_cell { usize::MAX } else { OUTPUT_BYTES }).share(texts);
        let more = |count: usize| format!("[{} left out]\n", counted(count, "more output"));
        let has_room_to_say = left.take(&more(outputs.len()));
        let (count, mut text, mut drawn) = (outputs.len(), String::new(), 0);
        for (index, output) in outputs.into_iter().enumerate() {
            let notice = format!("[{} left out; limit=1 shows more]\n", counted(skipped, "output"));
            text.extend((skipped > 0 && index == MOST_OUTPUTS / 2 && left.take(&notice)).then_some(notice));
            let earlier_pictures = self.pictures.len();
            let piece = match output {
                Output::Text(label, output) => format!(
                    "[{label}]\n{}",
                    shortened(
                        &escaped_lines(&output),
                        each.less(&more(count)).less("[stdout]\n"),
                        is_only_cell
                    )
                ),
                Output::Other(media_type) => format!("[{} output, not shown]\n", escaped(&media_type, &[])),
                Output::Image(_) if !self.call.settings.images || drawn == images => {
                    "[image, not shown]\n".into()
                }
                Output::Image(bytes) => {
                    drawn += 1;
                    self.image(bytes, room.tokens() / 2, images)?
                }
            };
            if !left.take(&piece) {
                self.pictures.truncate(earlier_pictures);
                text.extend(has_room_to_say.then(|| more(count - index)));
                break;
            }
            text += &piece;
        }
        Ok(text)
    }

    /// A bad image costs only itself.
    fn image(&mut self, bytes: Vec<u8>, tokens: u64, count: usize) -> Result<String, Refusal> {
        let mut renderer = self
            .renderer
            .take()
            .map_or_else(|| Renderer::start(self.call, self.source.location.path()), Ok)?;
        let decoded = match renderer.image(bytes, Some(picture_limits(tokens, count))) {
            Err(refusal) if refusal.code() == Code::Cancelled => return Err(refusal),
            Err(_) => None,
            Ok(decoded) => {
                self.renderer = Some(renderer);
                decoded.ok()
            }
        };
        Ok(match decoded.map(|image| image.picture) {
            Some(Some(picture)) => {
                self.pictures.push(Picture::new(picture));
                format!("[picture {}]\n", self.pictures.len())
            }
            Some(None) => "[image, with no room to show it]\n".into(),
            None => "[image that cannot be decoded]\n".into(),
        })
    }
}

fn title(notebook: &Notebook<'_>, first: u64) -> String {
    let language =
        notebook.language.as_deref().map(|name| format!(", {}", escaped(name, &[]))).unwrap_or_default();
    let past_end = if first > notebook.cells.len().max(1) as u64 {
        format!(". offset={first} is past the end.")
    } else {
        String::new()
    };
    let is_escaped = past_end.is_empty() && notebook.cells.iter().any(|cell| has_lookalike(&cell.source));
    let remark = if is_escaped { format!(". {ESCAPE_REMARK}") } else { past_end };
    format!("[Notebook, {}{language}{remark}]\n", counted(notebook.cells.len(), "cell"))
}

/// The start and the end, which is where a traceback or a log has its point.
fn shortened(output: &str, room: Budget, is_only_cell: bool) -> String {
    let whole = ended(output);
    if room.fits(&whole) {
        return whole;
    }
    let notice = |count| {
        format!("[… {count} characters cut{}]\n", if is_only_cell { "" } else { "; limit=1 shows more" })
    };
    let half = room.less(&notice(output.len())).share(2);
    let start = first_part(output, half);
    let mut end =
        &output[output.ceil_char_boundary(output.len().saturating_sub(half.bytes()).max(start.len()))..];
    while !end.is_empty() && !half.less("\n").fits(end) {
        end = &end[end.ceil_char_boundary(end.len() / 8 + 1)..];
    }
    end = end
        .split_once('\n')
        .map(|(_, lines)| lines)
        .filter(|lines| lines.len() > end.len() / 2)
        .unwrap_or(end);
    // The cut may have made the middle of a line into the start of one.
    if let Some(first_line) = end.lines().next().filter(|line| has_lookalike(line) && !line.starts_with('\\'))
    {
        end = end[first_line.len()..].trim_start_matches(['\r', '\n']);
    }
    [ended(start), notice(output[start.len()..output.len() - end.len()].chars().count()), ended(end)].concat()
}

/// What counts as seen of the text. A part of a source stands for no more of its JSON than its own length.
fn seen_of(notebook: &Notebook<'_>, index: usize, part: &Range<usize>) -> Range<usize> {
    let (cell, share) = (&notebook.cells[index], notebook.share_of(index));
    let start = if part.start == 0 { share.start } else { cell.source_span.start + part.start };
    start..if part.end == cell.source.len() { share.end } else { cell.source_span.start + part.end }
}
