//! `read`. A file's content decides how it is shown.

mod blob;
mod directory;
mod image;
mod notebook;
mod page_set;
mod pdf;
mod plain;
mod text;

use std::ffi::OsStr;

use surefile_media::notebook::may_be_notebook;
use surefile_media::{Limits, Media, sniff};
use surefile_text::{Budget, Encoding};
pub(super) use text::{encoding_trait, endings_trait};

use super::arguments::{Kind, Parameter};
use super::frame::Frame;
use super::write::encoding_named;
use super::{Effect, Tool};
use crate::access::path::{Location, Readable};
use crate::api::call::Call;
use crate::base::dialect::Dialect;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::{LARGEST_KEPT, LARGEST_MEDIA};
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::config::settings::Dedup;
use crate::disk::{File, Status};
use crate::reply::content::{Content, Picture};
use crate::reply::lookalikes::escaped_lines;
use crate::reply::{Reading, Reply};
use crate::store::ledger::Entry;
use crate::tools::request::ReadRequest;

pub(super) const TOOL: Tool = Tool {
    name: "read",
    description: "Show a file, each line after its number and a tab, or an image, PDF, notebook or directory.",
    parameters: &[
        Parameter::required("file_path", Kind::Path, ""),
        Parameter::optional("offset", Kind::Integer, "Negative: from the end."),
        Parameter::optional("limit", Kind::Count, ""),
        Parameter::optional("column", Kind::Count, ""),
        Parameter::optional("pages", Kind::Name, "Of a PDF: 1,4-6"),
        Parameter::optional("text_only", Kind::Flag, "No PDF pictures or cell outputs."),
        Parameter::optional("encoding", Kind::Name, "Only if text is garbled."),
    ],
    effect: Effect::Reads,
    run: |call, mut arguments| {
        let request = ReadRequest::new(arguments.take_text("file_path").unwrap_or_default())
            .offset(arguments.integer("offset"))
            .limit(arguments.integer("limit").unsigned_abs())
            .column(arguments.integer("column").unsigned_abs())
            .pages(arguments.take_text("pages").unwrap_or_default())
            .encoding(arguments.take_text("encoding").unwrap_or_default())
            .text_only(arguments.flag("text_only"));
        call.read(&request).map(Reply::Reading)
    },
};

const DEFAULT_LIMIT: u64 = 2000;
/// A stub for less would save nothing once the agent asks again now and then.
const SMALLEST_STUBBED: usize = 400;
/// Models' APIs shrink anything larger themselves.
const LONGEST_SIDE: u32 = 1568;
const PIXELS_PER_TOKEN: u64 = 750;
/// Of all the pictures in a reply. In base64 that is under the megabyte at which some hosts drop a result.
const PICTURE_BYTES: usize = 700_000;
/// Beyond this many, some APIs accept only smaller pictures.
const MOST_PICTURES: usize = 20;

/// What was found in a file, before it is known whether a stub will do instead.
struct Shown {
    /// Lines that each end with an LF, made to fit the frame.
    text: String,
    content: Content,
    pictures: Vec<Picture>,
    /// The file as it is now, with what `text` shows of it as seen.
    entry: Entry,
}

/// A file that is open for a read.
struct Source<'a> {
    location: &'a Location,
    file: File,
    status: Status,
    /// What the ledger had of it.
    before: Option<Entry>,
    request: &'a ReadRequest,
    room: Budget,
}

impl Call<'_> {
    pub(crate) fn read(&self, request: &ReadRequest) -> Result<Reading, Refusal> {
        self.read_approved(&self.access.readable(&request.path)?, request)
    }

    fn read_approved(&self, readable: &Readable, request: &ReadRequest) -> Result<Reading, Refusal> {
        let location = readable.location();
        if location.is_directory() {
            return self.list(location, request);
        }
        let path = location.path();
        let (file, status) = self.open(readable)?;
        let pending = self.workspace.take_warnings();
        let before = self.ledger.entry(path);
        let unrecorded =
            before.as_ref().err().map(|refusal| format!("this read was not recorded. {refusal}"));
        let mut frame =
            Frame::new(self.settings.budget(), pending.iter().cloned().chain(unrecorded).collect());
        // Programs read what the filesystem dialect says, so there it is only ever the file.
        let is_bare = self.tool_names.dialect == Dialect::Filesystem;
        let skills = if is_bare { Vec::new() } else { self.skills_near(location) };
        let skill_lines: String = skills.iter().map(|skill| skill.line.as_str()).collect();
        let source = Source {
            location,
            file,
            status,
            before: before.unwrap_or_default(),
            request,
            room: frame.room().less(frame.room().share(4).prefix(&skill_lines)),
        };
        let Shown { text, content, pictures, entry } =
            self.show(&source).inspect_err(|_| self.workspace.add_warnings(pending))?;

        let is_worth_a_stub = !is_bare && (text.len() >= SMALLEST_STUBBED || !pictures.is_empty());
        let dedup = if is_worth_a_stub { self.settings.dedup } else { Dedup::Off };
        // A ledger that cannot be used was warned of already, and reading must work without it.
        let is_repeat =
            self.ledger.record_read(path, entry, Fingerprint::of(text.as_bytes()), dedup).unwrap_or(false);
        let (mut text, content, pictures) = if is_repeat {
            let again = if dedup == Dedup::Once { " Repeat the call if you need it again." } else { "" };
            frame.line(&format!(
                "[This part of {} is unchanged since you read it.{again}]",
                display_path(path)
            ));
            (String::new(), Content::Unchanged, Vec::new())
        } else {
            (text, content, pictures)
        };
        if !skills.is_empty() {
            text += &self.announce(&skills, frame.room().less(&text));
        }
        let (text, warnings) = frame.finish_with(text);
        Ok(Reading { text, path: path.into(), content, pictures, warnings })
    }

    fn open(&self, location: &Readable) -> Result<(File, Status), Refusal> {
        location.open()?.ok_or_else(|| {
            // The agent now knows that the file is gone, so writing it is not stale.
            let _ = self.ledger.put(location.path(), None);
            self.roots.not_found(location.location())
        })
    }

    fn show(&self, source: &Source<'_>) -> Result<Shown, Refusal> {
        let mut head = [0; 1024];
        let len = source.file.read_at(0, &mut head).map_err(|error| source.location.cannot_read(error))?;
        let extension = source.location.path().extension().and_then(OsStr::to_str).unwrap_or_default();
        let is_small = source.status.len <= LARGEST_KEPT;
        match sniff(&head[..len], extension) {
            Some(Media::Image) => self.show_image(source),
            Some(Media::Pdf) => self.show_pdf(source),
            None if self.tool_names.has_cells && may_be_notebook(&head[..len], extension, is_small) => {
                self.show_notebook(source)?.map_or_else(|| self.show_text(source), Ok)
            }
            None => self.show_text(source),
        }
    }
}

impl Source<'_> {
    fn whole(&self) -> Result<Vec<u8>, Refusal> {
        let bytes = self
            .file
            .read_all(self.status.len, LARGEST_MEDIA)
            .map_err(|error| self.location.cannot_read(error))?;
        bytes.ok_or_else(|| Problem::MediaTooLarge { path: self.location.path() }.into())
    }
}

impl ReadRequest {
    fn requested_encoding(&self) -> Result<Option<Encoding>, Refusal> {
        if self.encoding.is_empty() {
            return Ok(None);
        }
        Ok(Some(encoding_named(&self.encoding)?.0))
    }

    /// The number of the first line, cell or entry to show.
    pub(super) fn first_of(&self, total: u64) -> u64 {
        if self.offset < 0 {
            (total + 1).saturating_sub(self.offset.unsigned_abs()).max(1)
        } else {
            self.offset.unsigned_abs().max(1)
        }
    }

    fn most(&self) -> u64 {
        if self.limit == 0 { DEFAULT_LIMIT } else { self.limit }
    }

    /// The text from `column` on.
    fn past_column<'a>(&self, text: &'a str) -> &'a str {
        let skipped = usize::try_from(self.column.saturating_sub(1)).unwrap_or(usize::MAX);
        &text[text.char_indices().nth(skipped).map_or(text.len(), |(at, _)| at)..]
    }
}

/// The limits for one of `count` pictures that share these tokens and a reply's bytes.
fn picture_limits(tokens: u64, count: usize) -> Limits {
    Limits {
        side: LONGEST_SIDE,
        pixels: (tokens / count as u64).saturating_mul(PIXELS_PER_TOKEN),
        bytes: PICTURE_BYTES / count,
    }
}

fn tokens_of(pictures: &[Picture]) -> u64 {
    pictures
        .iter()
        .map(|picture| (u64::from(picture.width) * u64::from(picture.height)).div_ceil(PIXELS_PER_TOKEN))
        .sum()
}

fn fit_one_reply(pictures: &[Picture]) -> bool {
    pictures.len() <= MOST_PICTURES
        && pictures.iter().map(|picture| picture.data.len()).sum::<usize>() <= PICTURE_BYTES
}

/// The start of `text` that fits, ending at a line's end if one is near. It is never empty, so paging ends.
fn first_part(text: &str, room: Budget) -> &str {
    let fitting = room.less("\n").prefix(text);
    let whole_lines = fitting
        .rfind('\n')
        .map(|at| at + 1)
        .filter(|&end| fitting.len() < text.len() && end > fitting.len() / 2);
    &text[..whole_lines.unwrap_or(fitting.len()).max(text.ceil_char_boundary(1))]
}

/// Like [`first_part`], but the part still fits after [`escaped_lines`] has lengthened it.
fn first_part_to_escape(text: &str, room: Budget) -> &str {
    let part = first_part(text, room);
    match escaped_lines(part).len() - part.len() {
        0 => part,
        added => first_part(part, room.less(&"\\".repeat(added)).less_tokens(added as u64)),
    }
}

/// The text as whole lines.
fn ended(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.into() } else { format!("{text}\n") }
}
