//! Fitting pictures and unnumbered text into a reply.

use surefile_media::Limits;
use surefile_text::Budget;

use crate::base::content::Picture;
use crate::base::lookalikes::escaped_lines;

/// The most bytes that a reply's pictures have together. In base64 this stays under the megabyte at which some hosts
/// drop a result.
pub(crate) const PICTURE_BYTES: usize = 700_000;
/// Models' APIs shrink any larger picture themselves.
pub(super) const LONGEST_SIDE: u32 = 1568;
/// Some APIs lower their size limit for pictures when a request has more than this many.
pub(super) const MOST_PICTURES: usize = 20;
const PIXELS_PER_TOKEN: u64 = 750;

/// The limits for one of `count` pictures that share these tokens and a reply's bytes.
pub(super) fn picture_limits(tokens: u64, count: usize) -> Limits {
    Limits {
        side: LONGEST_SIDE,
        pixels: (tokens / count as u64).saturating_mul(PIXELS_PER_TOKEN),
        bytes: PICTURE_BYTES / count,
    }
}

pub(super) fn tokens_of(pictures: &[Picture]) -> u64 {
    pictures
        .iter()
        .map(|picture| (u64::from(picture.width) * u64::from(picture.height)).div_ceil(PIXELS_PER_TOKEN))
        .sum()
}

pub(super) fn fit_one_reply(pictures: &[Picture]) -> bool {
    pictures.len() <= MOST_PICTURES
        && pictures.iter().map(|picture| picture.data.len()).sum::<usize>() <= PICTURE_BYTES
}

/// The start of `text` that fits, cut at a line's end if one is near. It is never empty, so that paging advances.
pub(super) fn first_part(text: &str, room: Budget) -> &str {
    let fitting = room.less("\n").prefix(text);
    let whole_lines = fitting
        .rfind('\n')
        .map(|at| at + 1)
        .filter(|&end| fitting.len() < text.len() && end > fitting.len() / 2);
    &text[..whole_lines.unwrap_or(fitting.len()).max(text.ceil_char_boundary(1))]
}

/// Like [`first_part`], but the part still fits after [`escaped_lines`] has lengthened it.
pub(super) fn first_part_to_escape(text: &str, room: Budget) -> &str {
    let part = first_part(text, room);
    match escaped_lines(part).len() - part.len() {
        0 => part,
        added => first_part(part, room.less(&"\\".repeat(added)).less_tokens(added as u64)),
    }
}

/// The text with an LF at its end, unless it is empty.
pub(super) fn ended(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.into() } else { format!("{text}\n") }
}
