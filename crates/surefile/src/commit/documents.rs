//! The text of documents that are deleted, copied or put back, for a person's diff and for the ledger.
//!
//! An edit of a document is planned on its text, and so needs none of this.

use surefile_text::{Document, Encoding, RangeSet, carry_over, changed_lines};

use crate::access::Access;
use crate::base::limits::{LARGEST_KEPT, LARGEST_MEDIA};
use crate::change::ChangeSet;
use crate::change::step::FileChange;
use crate::format::Formats;
use crate::store::ledger::Entry;

/// Each document takes a worker and a parse, so a change of a whole folder shows the text of only this many.
const MOST_DESCRIBED: usize = 20;

/// Gives each document in the change a diff of its text.
pub(super) fn describe(changes: &mut ChangeSet, formats: Formats<'_>, access: Access<'_>) {
    let whole_files = changes.files_mut().filter(|file| file.plan().is_none());
    let documents = whole_files.filter_map(|file| Some((texts(file, formats)?, file)));
    for ([old, new], file) in documents.take(MOST_DESCRIBED) {
        let hider = access.hider(&[file.path()]);
        file.show_texts(&old, &new, hider.as_ref());
    }
}

/// What the agent knows of a document that an undo has put back. `entry` is what it knew just before.
pub(super) fn entry_after(file: &FileChange, entry: Option<&Entry>, formats: Formats<'_>) -> Option<Entry> {
    let [old, new] = texts(file, formats)?.map(|text| Document::new(text.into_bytes(), Encoding::Utf8));
    let mut seen = RangeSet::default();
    if let Some(entry) = entry.filter(|_| file.before().is_some()) {
        let blocks = changed_lines(old.text(), new.text());
        seen = carry_over(&entry.seen, &old, &new, &blocks);
        // The agent had seen the lines that it replaced.
        for block in blocks.into_iter().filter(|block| entry.seen.covers(block.old.clone())) {
            seen.add_bytes(block.new);
        }
    }
    let content = (new.byte_len() as u64 <= LARGEST_KEPT).then(|| new.into_bytes());
    Some(Entry::new(file.after()?, Encoding::Utf8, content, seen))
}

/// What the agent knows of a document that was copied from a template, which has other bytes but the same text.
/// `original` is what it knows of the template.
pub(super) fn entry_of_copy(file: &FileChange, original: &Entry, formats: Formats<'_>) -> Option<Entry> {
    let known = original.content.as_ref().filter(|_| !original.needs_read)?;
    let [_, text] = texts(file, formats)?;
    let fingerprint = file.after()?;
    (text.as_bytes() == known.as_slice())
        .then(|| Entry::new(fingerprint, Encoding::Utf8, Some(text.into_bytes()), original.seen.clone()))
}

/// The text before and after, if the file is a document that can be read. It is empty where there is no file.
fn texts(file: &FileChange, formats: Formats<'_>) -> Option<[String; 2]> {
    let text_of = |bytes: &[u8]| formats.readable_document_text(file.path(), bytes);
    let old = match file.before() {
        Some(before) => text_of(before.bytes)?,
        None => String::new(),
    };
    let new = match (file.after(), file.splices().iter().next()) {
        (None, _) => String::new(),
        // A new file is one splice, so a file that is no document is not copied to find that out.
        (Some(_), Some((_, bytes))) if file.before().is_none() => text_of(bytes)?,
        (Some(_), _) => text_of(&file.new_bytes(LARGEST_MEDIA)?)?,
    };
    Some([old, new])
}
