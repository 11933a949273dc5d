//! Planning to create a file, or to replace all of it.

use std::borrow::Cow;

use surefile_media::notebook::Notebook;
use surefile_text::{Document, Encoding, Passage, RangeSet, Splices, Target, Undo, encode_new, with_lf};

use super::{Outcome, Plan, require_within_limit};
use crate::base::refusal::{Problem, Refusal};
use crate::change::encoding::unencodable;
use crate::change::{losses, secrets};
use crate::config::settings::Settings;
use crate::store::ledger::Unchanged;

/// Beyond this, what a write replaced would not fit the ledger's record of it anyway.
const LARGEST_UNDONE: usize = 256 << 10;

impl Unchanged {
    pub(crate) fn write(self, content: &str, target: Target, settings: &Settings) -> Result<Plan, Refusal> {
        let old = self.original().map(|old| &old.document);
        let mut outcome = self.rewritten(old, content, target, settings)?;
        outcome.is_whole = true;
        let sent = content.strip_prefix('\u{FEFF}').unwrap_or(content);
        let new = old.map_or(Cow::Borrowed(sent), |old| old.as_text(sent));
        outcome.doubts.extend(losses::of_write(&self, &new, settings));
        if let Some(old) = old {
            // What `read` shows of a notebook is not its text.
            if self.original().is_some_and(|old| old.is_notebook) && Notebook::parse(&new).is_none() {
                return Err(Problem::IsANotebook { path: self.file().path() }.into());
            }
            outcome.doubts.extend(secrets::lost_values(&self, &new));
            if old.text().len() + new.len() <= LARGEST_UNDONE {
                outcome.own_edits = self.own_edits().after(&[], vec![Undo::between(old.text(), &new)]);
            }
        }
        Plan::new(self, outcome, settings)
    }

    /// The outcome of replacing `old`, a version of this file, with `content`.
    pub(super) fn rewritten(
        &self,
        old: Option<&Document>,
        content: &str,
        mut target: Target,
        settings: &Settings,
    ) -> Result<Outcome, Refusal> {
        require_within_limit(self, content.len())?;
        let requested = target;
        let old_len = old.map_or(0, |old| old.byte_len());
        let (splices, encoding) = match old {
            Some(old) if !settings.write_verbatim => (old.rewrite(content, target), old.form().encoding),
            _ => {
                // Otherwise the file would not read back as it was sent.
                if !settings.write_verbatim {
                    target.encoding = target.encoding.or(self.file().forced_encoding(settings));
                }
                (encode_new(content, target).map(|bytes| Splices::whole(old_len, bytes)), Encoding::Utf8)
            }
        };
        let splices = splices.map_err(|cause| unencodable(self, cause))?;
        let mut seen = RangeSet::default();
        seen.add_bytes(0..splices.new_len(old_len));
        let text = with_lf(content.strip_prefix('\u{FEFF}').unwrap_or(content));
        let passages = Passage::between(old.map_or("", Document::text), &text);
        Ok(Outcome {
            passages,
            requested,
            ..Outcome::new(splices, target.encoding.map_or(encoding, |(encoding, _)| encoding), seen)
        })
    }
}
