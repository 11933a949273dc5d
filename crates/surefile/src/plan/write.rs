//! Planning to create a file, or to replace all of it.

use surefile_text::{Encoding, Passage, RangeSet, Splices, Target, encode_new, with_lf};

use super::{Outcome, Plan, require_within_limit};
use crate::ledger::Unchanged;
use crate::refusal::{Problem, Refusal};
use crate::settings::Settings;

impl Unchanged {
    pub(crate) fn write(
        self,
        content: &str,
        mut target: Target,
        settings: &Settings,
    ) -> Result<Plan, Refusal> {
        require_within_limit(&self, content.len())?;
        let old = self.original().map(|old| &old.document);
        let old_len = old.map_or(0, |old| old.bytes().len());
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
        let splices = splices.map_err(|cause| Problem::Unencodable { path: self.file().path(), cause })?;
        let mut seen = RangeSet::default();
        seen.add_bytes(0..splices.new_len(old_len));
        let text = with_lf(content.strip_prefix('\u{FEFF}').unwrap_or(content));
        let passages = Passage::between(old.map_or("", |old| old.text()), &text);
        let encoding = target.encoding.map_or(encoding, |(encoding, _)| encoding);
        Plan::new(self, Outcome { splices, encoding, seen, passages, changed: Vec::new(), places: 1 })
    }
}
