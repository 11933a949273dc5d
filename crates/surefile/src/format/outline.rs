//! Showing a text by its structure: its outline, or the definitions and sections that a name picks out.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use surefile_syntax::{Definition, Heading, Outline};
use surefile_text::{Budget, Document, Page};

use super::layout::ended;
use super::lines::{MARKERS, Pager};
use super::{ReadRequest, Shown, Source, TextScan};
use crate::access::secrets::mask_of;
use crate::base::content::{self, Content, Next};
use crate::base::refusal::{Refusal, counted};

/// A larger text is not outlined, since all of it would have to be in memory.
const LARGEST_OUTLINED: u64 = 64 << 20;
/// A larger text gets an outline only if the call asks for one.
pub(super) const LARGEST_OUTLINED_UNASKED: u64 = 2 << 20;
/// The outline below a page that was cut gets at most the reply's room divided by this.
const PARTS_PER_REST: usize = 5;

const REST: &str = "[The rest, in outline. symbol=NAME reads one part:]\n";
const PART_OF_REST: &str =
    "[Some of the rest, in outline. symbol=NAME reads one part, and outline=true lists all:]\n";
const NOT_SHOWN: &str = "[No room for these. Read them by their lines:]\n";

impl TextScan<'_> {
    /// A fast, approximate outline of the lines up to `last_line`, which names the definitions around a search's
    /// matches.
    pub(crate) fn quick_outline(&self, path: &Path, last_line: u64) -> io::Result<Option<Outline>> {
        self.outline_with(path, LARGEST_OUTLINED_UNASKED, |text| {
            let end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(last_line.saturating_sub(1) as usize);
            surefile_syntax::quick_outline(path, &text[..end.unwrap_or(text.len())])
        })
    }

    /// `None` if the language is unknown, or if the text has more than `limit` bytes.
    pub(super) fn outline(&self, path: &Path, limit: u64) -> io::Result<Option<Outline>> {
        self.outline_with(path, limit, |text| surefile_syntax::outline(path, text))
    }

    /// Secrets are hidden first, so that no name or signature holds a part of one.
    fn outline_with(
        &self,
        path: &Path,
        limit: u64,
        outline: impl FnOnce(&str) -> Option<Outline>,
    ) -> io::Result<Option<Outline>> {
        let hide = |text| self.hider.as_ref().map_or(Cow::Borrowed(text), |hider| hider.hide(text));
        if let Some(headings) = &self.headings {
            let hidden =
                headings.iter().map(|heading| Heading { title: hide(&heading.title).into(), ..*heading });
            return Ok(Some(Outline::from_headings(hidden, self.index.total_lines())));
        }
        if !surefile_syntax::has_outline(path) || self.index.total_bytes() > limit {
            return Ok(None);
        }
        let mut bytes = vec![0; self.index.total_bytes() as usize];
        let len = self.read_at(0, &mut bytes)?;
        bytes.truncate(len);
        let mask = mask_of(&bytes, self.form.encoding, self.hider.as_ref());
        let shown = if mask.is_empty() { bytes } else { mask.hide(&bytes) };
        Ok(outline(Document::new(shown, self.form.encoding).text()))
    }
}

/// Answers a request that has `outline`, `symbol` or both.
pub(super) fn read(
    source: &Source<'_>,
    scan: TextScan<'_>,
    request: &ReadRequest,
    room: Budget,
) -> Result<Shown, Refusal> {
    let path = source.path();
    let failed = |error| source.cannot_read(error);
    let total_lines = scan.index.total_lines();
    let Some(outline) = scan.outline(path, LARGEST_OUTLINED).map_err(failed)? else {
        let is_too_large = surefile_syntax::has_outline(path);
        return Err(Refusal::no_outline(path, total_lines, is_too_large));
    };
    let named = outline.find(&request.symbol);
    if request.has_symbol() && named.is_empty() {
        return Err(Refusal::no_such_symbol(path, &request.symbol, &outline.suggest(&request.symbol)));
    }
    if request.outline {
        let is_wanted = |definition: &&Definition| {
            let index = named.partition_point(|outer| *outer.lines.end() < definition.line);
            named.is_empty() || named.get(index).is_some_and(|outer| outer.line <= definition.line)
        };
        let wanted = Vec::from_iter(outline.definitions().iter().filter(is_wanted));
        return Ok(list(&wanted, total_lines, request, room));
    }
    let lay_out = |keeps_room_for_list| {
        let mut symbols =
            Symbols { source, scan: &scan, request, room, text: String::new(), pages: Vec::new() };
        let next = symbols.write(&outline, &named, keeps_room_for_list).map_err(failed)?;
        Ok::<_, Refusal>((symbols.text, symbols.pages, next))
    };
    let (mut text, mut pages, mut next) = lay_out(false)?;
    if pages.len() < named.len() {
        (text, pages, next) = lay_out(true)?;
    }
    let mut definitions = Vec::from_iter(named.into_iter().map(describe));
    let mut shown = Vec::new();
    for (definition, page) in definitions.iter_mut().zip(pages) {
        definition.text = page.text;
        shown.push(page.bytes);
    }
    let content = Content::Outline(content::Outline { definitions, total_lines, next });
    Ok(Shown { text, content, pictures: Vec::new(), snapshot: scan.into_snapshot(shown) })
}

/// Shortens a page that was cut, to make room for an outline of the lines from its end up to `last_line`. Returns the
/// shorter page and the outline's text, which together fit `room`.
pub(super) fn with_rest(
    cut: Page,
    outline: &Outline,
    last_line: u64,
    room: Budget,
    page_in: impl Fn(Budget) -> io::Result<Result<Page, String>>,
) -> io::Result<(Page, String)> {
    let share = room.share(PARTS_PER_REST);
    let Ok(shortest) = page_in(room.less_share(share))? else { return Ok((cut, String::new())) };
    let is_after = |definition: &Definition, page: &Page| {
        *definition.lines.end() >= page.next.line && definition.line <= last_line
    };
    let all =
        Vec::from_iter(outline.definitions().iter().filter(|definition| is_after(definition, &shortest)));
    let mut rows = outer_levels(&all, share.less(PART_OF_REST));
    let heading = if rows.len() == all.len() { REST } else { PART_OF_REST };
    let text_of =
        |rows: &[&Definition]| heading.to_owned() + &String::from_iter(rows.iter().copied().map(row));
    let Ok(page) = page_in(room.less(&text_of(&rows)))? else { return Ok((cut, String::new())) };
    rows.retain(|definition| is_after(definition, &page));
    // An outline says nothing new if all of its rows began on the page, as in a file that is one long line.
    if rows.iter().all(|definition| definition.line < page.next.line + u64::from(page.next.column > 1)) {
        return Ok((cut, String::new()));
    }
    Ok((page, text_of(&rows)))
}

/// The rows of the outline that start in the requested lines, as far as they fit.
fn list(definitions: &[&Definition], total_lines: u64, request: &ReadRequest, mut room: Budget) -> Shown {
    let first = request.first_of(total_lines);
    let end = if request.limit == 0 { u64::MAX } else { first.saturating_add(request.limit) };
    let wanted =
        Vec::from_iter(definitions.iter().filter(|definition| (first..end).contains(&definition.line)));
    let notice = |next: Option<u64>| {
        let continuation = match next {
            Some(next) if request.limit == 0 => format!(" Next: the same call with offset={next}"),
            Some(next) => {
                format!(" Next: the same call with offset={next}, limit={}", end.saturating_sub(next))
            }
            None if wanted.is_empty() => String::new(),
            None => " symbol=NAME reads one part.".into(),
        };
        let what =
            if wanted.is_empty() { "Nothing to outline. The file has" } else { "Outline of a file of" };
        format!("[{what} {}.{continuation}]\n", counted(total_lines, "line"))
    };
    room = room.less(&notice(Some(total_lines))).less(&request.limit.to_string());
    let mut text = String::new();
    let mut count = 0;
    for row in wanted.iter().map(|definition| row(definition)) {
        if room.take(&row) {
            text += &row;
        } else if count == 0 {
            text = ended(room.less("\n").prefix(&row));
            room = room.at_most(0);
        } else {
            break;
        }
        count += 1;
    }
    // The next page starts on a later line, so that paging ends even if one line has more definitions than fit.
    let next = wanted.get(count).map(|next| next.line.max(wanted[0].line + 1)).filter(|&next| next < end);
    let next = next.filter(|&next| next <= total_lines);
    text += &notice(next);
    let definitions = wanted[..count].iter().map(|definition| describe(definition)).collect();
    let content =
        Content::Outline(content::Outline { definitions, total_lines, next: next.map(Next::after) });
    Shown { text, content, pictures: Vec::new(), snapshot: None }
}

/// Lays out the lines of the definitions that `symbol` names.
struct Symbols<'a> {
    source: &'a Source<'a>,
    scan: &'a TextScan<'a>,
    request: &'a ReadRequest,
    room: Budget,
    text: String,
    /// One for each definition that is shown.
    pages: Vec<Page>,
}

impl Symbols<'_> {
    /// A single definition is cut if it does not fit. Of several, those that do not fit whole are only listed.
    /// Returns where a cut one goes on.
    fn write(
        &mut self,
        outline: &Outline,
        named: &[&Definition],
        keeps_room_for_list: bool,
    ) -> io::Result<Option<Next>> {
        let whole_request = ReadRequest::new("").limit(self.scan.index.total_lines());
        let whole_file = Pager::new(self.source, self.scan, &whole_request);
        let mut room = self.room.less(&whole_file.longest_notice());
        let explains_markers = self.scan.hider.is_some() && room.share(4).fits(MARKERS);
        if explains_markers {
            room = room.less(MARKERS);
        }
        let list_room = room.share(PARTS_PER_REST);
        if keeps_room_for_list {
            room = room.less_share(list_room);
        }
        let mut continuation = None;
        let mut next = None;
        for definition in named {
            let (first, last) = definition.lines.clone().into_inner();
            let request = ReadRequest::new("").offset(first as i64).limit(last + 1 - first);
            let pager = Pager::new(self.source, self.scan, &request);
            let name = format!("[Symbol {}]\n", definition.name);
            let is_as_asked = named.len() == 1 && definition.name == self.request.symbol;
            let heading = if is_as_asked || !room.share(2).fits(&name) { "" } else { &name };
            let page_in = |room: Budget| pager.page(request.limit, room, true);
            let Ok(mut page) = page_in(room.less(heading))? else { break };
            let is_cut = page.next.line <= last;
            if named.len() > 1 && (is_cut || !room.less(heading).fits(&page.rows)) {
                break;
            }
            let mut rest = String::new();
            if is_cut {
                (page, rest) = with_rest(page, outline, last, room.less(heading), page_in)?;
                continuation = pager.continuation(&page);
                next = Some(Next::at((page.next.line, page.next.column)));
            }
            let lines = [heading, &page.rows, &rest].concat();
            room = room.less(&lines);
            self.text += &lines;
            self.pages.push(page);
        }
        self.list_others(
            &named[self.pages.len()..],
            if self.pages.is_empty() { self.room } else { list_room },
        );
        if explains_markers && self.pages.iter().any(|page| page.hidden > 0) {
            self.text += MARKERS;
        }
        if let Some(page) = self.pages.last() {
            self.text += &whole_file.notice(page, continuation);
        }
        Ok(next)
    }

    fn list_others(&mut self, others: &[&Definition], mut room: Budget) {
        let more = |count| format!("[{count} more; add outline=true]\n");
        if others.is_empty() || !room.take(&more(others.len())) {
            return;
        }
        if room.take(NOT_SHOWN) {
            self.text += NOT_SHOWN;
        }
        for (index, other) in others.iter().enumerate() {
            let row = format!("{}-{} {}\n", other.lines.start(), other.lines.end(), other.name);
            if !room.take(&row) {
                self.text += &more(others.len() - index);
                break;
            }
            self.text += &row;
        }
    }
}

/// The definitions down to the deepest level at which they all fit. If the top level does not fit, as many as do.
fn outer_levels<'d>(definitions: &[&'d Definition], room: Budget) -> Vec<&'d Definition> {
    let down_to =
        |depth: usize| definitions.iter().copied().filter(move |definition| definition.depth <= depth);
    let fitting = |depth| {
        let mut room = room;
        Vec::from_iter(down_to(depth).take_while(|definition| room.take(&row(definition))))
    };
    let deepest = definitions.iter().map(|definition| definition.depth).max().unwrap_or(0);
    for depth in (1..=deepest).rev() {
        let rows = fitting(depth);
        if rows.len() == down_to(depth).count() {
            return rows;
        }
    }
    // In a file that is one large class, the class alone would say nothing.
    fitting((0..deepest).find(|&depth| down_to(depth).nth(1).is_some()).unwrap_or(deepest))
}

fn row(definition: &Definition) -> String {
    format!("{definition}\n")
}

fn describe(definition: &Definition) -> content::Definition {
    content::Definition {
        name: definition.name.clone(),
        signature: definition.signature.clone(),
        depth: definition.depth,
        first_line: *definition.lines.start(),
        last_line: *definition.lines.end(),
        text: String::new(),
    }
}
