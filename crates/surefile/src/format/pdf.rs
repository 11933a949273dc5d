//! PDF, whose pages are shown as text and as pictures.

use std::borrow::Cow;
use std::sync::Arc;

use surefile_media::worker::{Request, Response};
use surefile_media::{Limits, Media, Page, PageDefect, sniff};
use surefile_text::Budget;

use super::extracted::Extracted;
use super::layout::{
    LONGEST_SIDE, ended, first_part, first_part_to_escape, fit_one_reply, picture_limits, tokens_of,
};
use super::page_set::PageSet;
use super::renderer::Renderer;
use super::view::Stored;
use super::{
    Contents, Format, Label, Probe, ReadRequest, SearchCost, Section, Shown, Snapshot, Source, TextScan,
};
use crate::base::content::{Content, Next, Pages, PdfPage, Picture};
use crate::base::limits::LARGEST_MEDIA;
use crate::base::lookalikes::{ESCAPE_REMARK, escaped_lines, has_lookalike};
use crate::base::refusal::{Code, Problem, Refusal};

/// The longest side of a page's picture when several pages are wanted. That is about 110 dots to the inch, at which
/// footnotes can still be read.
const SIDE_AMONG_SEVERAL: u32 = 1280;

/// Follows each page in the cached text of a PDF.
const PAGE_END: &str = "\0";

#[derive(Debug)]
pub(super) struct Pdf;

impl Format for Pdf {
    fn recognises(&self, probe: &Probe<'_>) -> bool {
        sniff(probe.head, probe.extension) == Some(Media::Pdf)
    }

    /// Each page is a section.
    fn search<'a>(&self, source: &Source<'a>) -> Result<Vec<Section<'a>>, Refusal> {
        let extracted = text_of(source)?;
        let text = String::from_utf8_lossy(&extracted.text);
        let pages = Vec::from_iter(text.split_terminator(PAGE_END));
        if pages.iter().all(|page| page.trim().is_empty()) {
            return Err(source.binary("a PDF without text"));
        }
        let section = |(page, number): (&&str, u64)| Section {
            label: Some(Label { offset: number, heading: format!("[Page {number} of {}]", pages.len()) }),
            text: TextScan::of_text((*page).into(), source),
        };
        Ok(pages.iter().zip(1..).map(section).collect())
    }

    fn is_missing_text(&self, page: &Section<'_>) -> bool {
        page.text.index.total_bytes() == 0
    }

    fn view(&self, _: &Source<'_>, stored: Stored) -> Result<Contents, Refusal> {
        Ok(Contents::Opaque { bytes: stored.bytes, what: "a PDF", can_be_read: true })
    }

    fn search_cost(&self) -> SearchCost {
        if cfg!(feature = "pdf") { SearchCost::Decode } else { SearchCost::Nothing }
    }

    fn read(&self, source: &Source<'_>, request: &ReadRequest, room: Budget) -> Result<Shown, Refusal> {
        let path = source.path();
        if request.uses_outline() {
            return Err(Refusal::no_outline_of_parts(path, "pages"));
        }
        let Stored { bytes, fingerprint } = source.whole()?;
        let (mut renderer, total) = open(source, bytes)?;
        // Without `pages`, `offset` and `limit` count pages, as they count lines and cells elsewhere.
        let first = request.first_of(total);
        let is_counted = request.pages.trim().is_empty();
        let to_the_end = format!("{first}-");
        let wanted = PageSet::parse(if is_counted { &to_the_end } else { &request.pages }, total)
            .ok_or(Problem::BadPages { path, total })?;
        let most = if is_counted { request.most() } else { u64::MAX };

        let next_call = |number: u64, column: u64| {
            let column = if column > 1 { format!(", column={column}") } else { String::new() };
            format!(
                "[Next: pages={}{column}{}]\n",
                wanted.starting_at(number),
                if request.text_only { ", text_only=true" } else { "" }
            )
        };
        let room = room.less(&format!("{total},{}", next_call(0, u32::MAX.into())));
        let is_one_page = most == 1 || wanted.numbers().nth(1).is_none();
        let limits = Limits {
            side: if is_one_page { LONGEST_SIDE } else { SIDE_AMONG_SEVERAL },
            pixels: picture_limits(room.tokens() / 5 * 3, 1).pixels,
            ..picture_limits(0, if is_one_page { 1 } else { 2 })
        };

        let (mut text, mut pages, mut pictures, mut next) =
            (String::new(), Vec::<PdfPage>::new(), Vec::new(), None);
        for number in wanted.numbers() {
            if pages.len() as u64 == most {
                next = Some((number, 1));
                break;
            }
            let is_first = pages.is_empty();
            // A page's picture is sent only with the first part of its text.
            let is_continued = is_first && request.column > 1;
            let is_drawn = source.formats.settings.images && !request.text_only && !is_continued;
            let mut page = match renderer.ask(Request::Page(number as usize - 1, is_drawn.then_some(limits)))
            {
                Ok(Response::Page(page)) => page,
                Ok(_) => return Err(renderer.died()),
                Err(refusal) if refusal.code() == Code::Cancelled => return Err(refusal),
                Err(refusal) if is_first => return Err(refusal.and(&other_ways(number, total, is_drawn))),
                // The pages so far are good, and the next call will say what is wrong with this one.
                Err(_) => {
                    next = Some((number, 1));
                    break;
                }
            };
            // The picture would show what the text hides.
            let mut lost_picture = false;
            if let Some(Cow::Owned(hidden)) = source.hider.as_ref().map(|hider| hider.hide(&page.text)) {
                page.text = hidden;
                lost_picture = page.picture.take().is_some();
            }
            let heading = heading(&page, number, total, pictures.len() + 1, lost_picture);
            let picture_index = page.picture.is_some().then_some(pictures.len());
            pictures.extend(page.picture.map(Picture::new));
            let left = room.less(&text).less_tokens(tokens_of(&pictures));
            let all = if is_first { request.past_column(&page.text) } else { &page.text };
            let fits = fit_one_reply(&pictures) && left.fits(&format!("{heading}{}", escaped_lines(all)));
            if !is_first && !fits {
                pictures.truncate(picture_index.unwrap_or(pictures.len()));
                next = Some((number, 1));
                break;
            }
            let heading = ended(first_part(&heading, if is_first { left.share(2) } else { left }));
            let part = if is_first { first_part_to_escape(all, left.less(&heading)) } else { all };
            text.extend([heading, ended(&escaped_lines(part))]);
            pages.push(PdfPage { number, text: part.into(), picture_index });
            if part.len() < all.len() {
                next = Some((number, request.column.max(1) + part.chars().count() as u64));
                break;
            }
        }
        text.extend(next.map(|(number, column)| next_call(number, column)));
        let next = next.map(|(number, column)| Next {
            region: None,
            offset: None,
            column: Some(column),
            pages: Some(wanted.starting_at(number).to_string()),
        });
        Ok(Shown {
            text,
            content: Content::Pages(Pages { pages, total_pages: total, next }),
            pictures,
            snapshot: Some(Snapshot::opaque(fingerprint)),
        })
    }
}

/// Starts a worker on the file, and returns it with the number of pages.
fn open<'a>(source: &Source<'a>, bytes: Vec<u8>) -> Result<(Renderer<'a>, u64), Refusal> {
    let mut renderer = Renderer::start(source)?;
    match renderer.ask(Request::OpenPdf(bytes))? {
        Response::Opened(total) => Ok((renderer, total as u64)),
        Response::Failed(fault) => Err(Problem::Undecodable { path: source.path(), fault }.into()),
        _ => Err(renderer.died()),
    }
}

/// The text of all pages. It is cached, since a search first counts a file's matches and then shows them.
fn text_of(source: &Source<'_>) -> Result<Arc<Extracted>, Refusal> {
    let Stored { bytes, fingerprint } = source.whole()?;
    if let Some(extracted) = source.formats.texts.get(fingerprint) {
        return Ok(extracted);
    }
    let (mut renderer, total) = open(source, bytes)?;
    let mut text = String::new();
    for index in 0..total as usize {
        let Response::Page(page) = renderer.ask(Request::Page(index, None))? else {
            return Err(renderer.died());
        };
        if !page.text.trim().is_empty() {
            text.push_str(&page.text.replace(PAGE_END, " "));
        }
        text.push_str(PAGE_END);
        if text.len() as u64 > LARGEST_MEDIA {
            return Err(Problem::MediaTooLarge { path: source.path() }.into());
        }
    }
    let text = Arc::new(text.into_bytes());
    let extracted = Extracted { format: &Pdf, text, headings: Vec::new(), notes: Vec::new() };
    Ok(source.formats.texts.put(fingerprint, extracted))
}

fn heading(page: &Page, number: u64, total: u64, picture_number: usize, lost_picture: bool) -> String {
    let picture = if page.picture.is_some() { format!(", picture {picture_number}") } else { String::new() };
    let defects = page.defects.iter().map(|defect| match defect {
        PageDefect::NoCjkFont => {
            " The picture lacks CJK characters: their font is not embedded, and no CJK font is installed."
        }
        PageDefect::UnmappedText => " Some text could not be extracted, and is only in the picture.",
        PageDefect::GuessedText => {
            " Some text was guessed from a font that names no characters: symbols may be wrong."
        }
        PageDefect::BrokenContent => " It is damaged: what it draws could not be decoded.",
        PageDefect::BrokenImage => " The picture lacks an image that could not be decoded.",
    });
    let no_text = page.text.is_empty()
        && !page
            .defects
            .iter()
            .any(|defect| matches!(defect, PageDefect::UnmappedText | PageDefect::BrokenContent));
    let secret = lost_picture.then_some(" Its picture is left out, because it would show a secret.");
    let mut remarks: String = defects
        .chain(secret)
        .chain(no_text.then_some(" It has no text: it is blank, a drawing or a scan."))
        .collect();
    if has_lookalike(&page.text) {
        remarks.extend([" ", ESCAPE_REMARK]);
    }
    format!("[Page {number} of {total}{picture}{}{remarks}]\n", if remarks.is_empty() { "" } else { "." })
}

fn other_ways(number: u64, total: u64, was_drawn: bool) -> String {
    let text_only = if was_drawn { " text_only=true may still work for it." } else { "" };
    let others =
        if number < total { format!(" To go on, use pages={}-{total}.", number + 1) } else { String::new() };
    format!("That was on page {number}.{text_only}{others}")
}
