//! Planning to create a file, to replace all of it, or to add to its end.

use std::borrow::Cow;

use surefile_media::notebook::Notebook;
use surefile_text::{
    Document, Encoding, Endings, Passage, RangeSet, Splices, Target, Undo, count_lines, encode_new, with_lf,
};

use super::current::{CurrentFile, Knowledge};
use super::encoding::unencodable;
use super::{Miss, Operation, Outcome, draft, losses, office_files, secrets};
use crate::base::refusal::{Problem, Refusal};
use crate::format::View;

/// A larger write gets no undo in the ledger, which would have no room for it.
const LARGEST_UNDONE: usize = 256 << 10;

pub(super) fn plan(current: &CurrentFile<'_>, content: &str, target: Target) -> Result<Outcome, Refusal> {
    if current.is_container() {
        return Err(Problem::TextAsDocument { path: current.file.path() }.into());
    }
    let mut outcome = rewritten(current, content, target)?;
    outcome.is_whole = true;
    let sent = content.strip_prefix('\u{FEFF}').unwrap_or(content);
    let new = current.document().map_or(Cow::Borrowed(sent), |old| old.as_text(sent));
    outcome.doubts.extend(losses::of_write(current, &new));
    if let Some(view) = current.view() {
        // What `read` shows of a notebook is its cells, and those must not replace its JSON.
        if !view.format.has_lines() && Notebook::parse(&new).is_none() {
            return Err(Problem::IsANotebook { path: current.file.path() }.into());
        }
        let old = view.document.text();
        outcome.old_lines = Some(count_lines(old));
        outcome.doubts.extend(secrets::lost_values(current, &new));
        if old.len() + new.len() <= LARGEST_UNDONE {
            outcome.own_edits = current.own_edits.after(None, &[], vec![Undo::between(old, &new)]);
        }
    }
    Ok(outcome)
}

/// Plans to add `text` at the end of the file, which need not exist.
pub(super) fn append(current: &CurrentFile<'_>, text: &str, target: Target) -> Result<Outcome, Vec<Miss>> {
    let mut outcome = match current
        .view()
        .filter(|view| view.container.is_some() || !view.document.text().is_empty())
    {
        None => plan(current, text, target)?,
        Some(View { document, .. }) => {
            let converts = target.encoding.is_some_and(|(encoding, _)| encoding != document.form().encoding)
                || target.crlf.is_some_and(|crlf| crlf != (document.endings() == Endings::Crlf));
            if converts {
                let wanted = "left out to convert a file, since appended text takes the file's encoding and line endings";
                return Err(Refusal::from(Problem::BadValue { name: "append", wanted }).into());
            }
            draft::plan(current, Operation::Append { text, target }, |draft| {
                draft.append(text);
                Ok(())
            })?
        }
    };
    outcome.warnings.extend(office_files::warning_about_appending(current.text()));
    outcome.is_whole = false;
    outcome.appended_lines = Some(count_lines(text));
    // Appending to an unread file does not make it count as read.
    outcome.enters_ledger = current.knowledge != Knowledge::Unknown || current.text().is_empty();
    Ok(outcome)
}

/// The outcome of replacing all of the file's text with `content`.
pub(super) fn rewritten(
    current: &CurrentFile<'_>,
    content: &str,
    requested: Target,
) -> Result<Outcome, Refusal> {
    current.require_within_limit(content.len())?;
    let settings = current.settings();
    let old_len = current.document().map_or(0, Document::byte_len);
    let mut target = requested;
    let (splices, encoding) = match current.document() {
        Some(old) if !settings.write_verbatim => (old.rewrite(content, target), old.form().encoding),
        _ => {
            // In any other encoding, the file would not read back as it was sent.
            if !settings.write_verbatim {
                target.encoding = target.encoding.or(current.file.forced_encoding(settings));
            }
            (encode_new(content, target).map(|bytes| Splices::whole(old_len, bytes)), Encoding::Utf8)
        }
    };
    let splices = splices.map_err(|cause| unencodable(current, cause))?;
    let mut seen = RangeSet::default();
    seen.add_bytes(0..splices.new_len(old_len));
    let text = with_lf(content.strip_prefix('\u{FEFF}').unwrap_or(content));
    Ok(Outcome {
        passages: Passage::between(current.text(), &text),
        requested,
        ..Outcome::new(splices, target.encoding.map_or(encoding, |(encoding, _)| encoding), seen)
    })
}
