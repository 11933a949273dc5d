//! Jupyter notebooks, which are shown and searched as cells. Their view is their JSON.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use surefile_media::notebook::{self, Cell, Output, may_be_notebook};
use surefile_text::names::escaped;
use surefile_text::{Budget, Document, RangeSet};

use super::layout::{
    MOST_PICTURES, ended, first_part, first_part_to_escape, fit_one_reply, picture_limits, tokens_of,
};
use super::renderer::Renderer;
use super::text::Text;
use super::view::Stored;
use super::{
    ChangeKind, Contents, Format, Label, Probe, ReadRequest, Section, Shown, Snapshot, Source, TextScan, View,
};
use crate::base::content::{Cells, Content, Next, NotebookCell, Picture};
use crate::base::limits::LARGEST_KEPT;
use crate::base::lookalikes::{ESCAPE_REMARK, escaped_lines, has_lookalike};
use crate::base::refusal::{Code, Problem, Refusal, counted};

/// The bytes that one cell's outputs get together, unless it is the only cell that was asked for.
const OUTPUT_BYTES: usize = 3000;
const MOST_OUTPUTS: usize = 10;

/// A file that does not parse as a notebook, perhaps because of a merge conflict, is treated as text.
#[derive(Debug)]
pub(super) struct Notebook;

/// Lays out one cell after another.
struct CellPager<'a> {
    source: &'a Source<'a>,
    request: &'a ReadRequest,
    room: Budget,
    text: String,
    pictures: Vec<Picture>,
    /// It is started for the first image.
    renderer: Option<Renderer<'a>>,
}

impl Format for Notebook {
    fn recognises(&self, probe: &Probe<'_>) -> bool {
        probe.tool_names.has_cells && may_be_notebook(probe.head, probe.extension, probe.len <= LARGEST_KEPT)
    }

    /// Each source, output and piece of metadata is a section. The notebook's own metadata goes with the first cell.
    fn search<'a>(&self, source: &Source<'a>) -> Result<Vec<Section<'a>>, Refusal> {
        let Ok(Contents::Text(view)) = source.whole().and_then(|stored| Text.view(source, stored)) else {
            return Text.search(source);
        };
        let Some(notebook) = notebook::Notebook::parse(view.document.text()) else {
            return Text.search(source);
        };
        // Each section hides secrets again, since JSON's escapes may have kept one from being recognised in the view.
        let section = |offset, heading, text| Section {
            label: Some(Label { offset, heading }),
            text: TextScan::of_text(text, source),
        };
        let mut sections = Vec::new();
        for (cell, number) in notebook.cells.iter().zip(1..) {
            let outputs = cell.outputs().into_iter().filter_map(|output| match output {
                Output::Text(label, text) => Some((label, text)),
                _ => None,
            });
            let metadata = cell.metadata().map(|json| ("metadata".into(), json.into()));
            for (label, text) in
                [(cell.kind.clone(), cell.source.clone())].into_iter().chain(outputs).chain(metadata)
            {
                let heading =
                    format!("[Cell {number}, id {}, {}]", escaped(&cell.id, &[]), escaped(&label, &[]));
                sections.push(section(number, heading, text));
            }
        }
        sections.extend(notebook.metadata.map(|json| section(1, "[Notebook metadata]".into(), json.into())));
        Ok(sections)
    }

    fn view(&self, source: &Source<'_>, stored: Stored) -> Result<Contents, Refusal> {
        Ok(match Text.view(source, stored)? {
            Contents::Text(view) if notebook::Notebook::parse(view.document.text()).is_some() => {
                Contents::Text(View { format: &Self, ..view })
            }
            other => other,
        })
    }

    fn allows(&self, path: &Path, change: ChangeKind) -> Result<(), Refusal> {
        match change {
            ChangeKind::Text => Err(Problem::IsANotebook { path }.into()),
            ChangeKind::Sheet => Err(Problem::NotAWorkbook { path }.into()),
            ChangeKind::Cell | ChangeKind::Whole => Ok(()),
        }
    }

    fn has_lines(&self) -> bool {
        false
    }

    fn unseen_parts(&self, path: &Path, view: &Document, seen: &RangeSet) -> Option<Refusal> {
        let notebook = notebook::Notebook::parse(view.text())?;
        let shares = view.to_bytes((0..notebook.cells.len()).map(|index| notebook.share_of(index)));
        let mut unseen =
            shares.zip(1..).filter(|(share, _)| !seen.covers(share.clone())).map(|(_, number)| number);
        let first = unseen.next()?;
        Some(Problem::UnseenCells { path, cells: first..=unseen.last().unwrap_or(first) }.into())
    }

    fn read(&self, source: &Source<'_>, request: &ReadRequest, room: Budget) -> Result<Shown, Refusal> {
        let stored = source.whole()?;
        let fingerprint = stored.fingerprint;
        let Contents::Text(View { document, mask, unmasked, .. }) = Text.view(source, stored)? else {
            return Text.read(source, request, room);
        };
        let Some(notebook) = notebook::Notebook::parse(document.text()) else {
            return Text.read(source, request, room);
        };
        if request.uses_outline() {
            return Err(Refusal::no_outline_of_parts(source.path(), "cells"));
        }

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
        let room = room.less(&format!("{total}{}", next_call(0, u32::MAX.into())));
        let text = ended(first_part(&title(&notebook, first), room.share(3)));
        let mut pager = CellPager { source, request, room, text, pictures: Vec::new(), renderer: None };

        let (mut cells, mut next) = (Vec::new(), None);
        let mut seen = Vec::from_iter((total == 0).then(|| 0..document.text().len()));
        for (index, cell) in notebook.cells.iter().enumerate().skip(first as usize - 1) {
            source.formats.cancel.check()?;
            let written = if (cells.len() as u64) < request.most() {
                pager.write(cell, index, cells.is_empty())?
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
        let CellPager { mut text, pictures, .. } = pager;
        text.extend(next.map(|(number, column)| next_call(number, column)));
        let mut in_bytes = RangeSet::default();
        let whole_characters = |range: Range<usize>| {
            document.text().floor_char_boundary(range.start)..document.text().floor_char_boundary(range.end)
        };
        document.to_bytes(seen.into_iter().map(whole_characters)).for_each(|range| in_bytes.add_bytes(range));
        let encoding = document.form().encoding;
        let bytes = unmasked.unwrap_or_else(|| document.into_bytes());
        let snapshot = Snapshot {
            encoding,
            content: (bytes.len() as u64 <= LARGEST_KEPT).then(|| Arc::new(bytes)),
            seen: mask.set_to_stored(in_bytes),
            ..Snapshot::opaque(fingerprint)
        };
        let cells = Cells { cells, first_cell: first, total_cells: total, next: next.map(Next::at) };
        Ok(Shown { text, content: Content::Cells(cells), pictures, snapshot: Some(snapshot) })
    }
}

impl CellPager<'_> {
    /// Adds a cell, and returns the range of its source that is shown. The first cell is cut to fit. A later one is
    /// either whole or left out.
    fn write(
        &mut self,
        cell: &Cell<'_>,
        index: usize,
        is_first: bool,
    ) -> Result<Option<(NotebookCell, Range<usize>)>, Refusal> {
        let (request, earlier_pictures) = (self.request, self.pictures.len());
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
        let (mut outputs, is_only_cell) = (cell.outputs(), self.request.limit == 1);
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
                Output::Image(_) if !self.source.formats.settings.images || drawn == images => {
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

    /// Adds an output's picture and returns the line that names it. A bad image does not stop the read.
    fn image(&mut self, bytes: Vec<u8>, tokens: u64, count: usize) -> Result<String, Refusal> {
        let mut renderer = self.renderer.take().map_or_else(|| Renderer::start(self.source), Ok)?;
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

fn title(notebook: &notebook::Notebook<'_>, first: u64) -> String {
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

/// Keeps the start and the end of a long output, which matter most in a traceback or a log.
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

/// The range of the JSON that counts as seen once `part` of a cell's source is shown. If the source is cut, the range
/// is no longer than `part`, so it never covers text that was not shown.
fn seen_of(notebook: &notebook::Notebook<'_>, index: usize, part: &Range<usize>) -> Range<usize> {
    let (cell, share) = (&notebook.cells[index], notebook.share_of(index));
    let start = if part.start == 0 { share.start } else { cell.source_span.start + part.start };
    start..if part.end == cell.source.len() { share.end } else { cell.source_span.start + part.end }
}
