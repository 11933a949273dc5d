//! The whole content of a file of any kind, and the diff between two such contents.

use std::borrow::Cow;
use std::path::Path;
use std::rc::Rc;

use surefile_text::{Document, Encoding, Hider, Hints, Passage, Replacement, changed_lines};

use crate::base::changed_file::{Action, ChangedFile};
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::ABRIDGED_DIFF;
use crate::disk::Metadata;

/// The diff of a larger file is abridged.
const LARGEST_SHOWN: usize = 32 << 20;
/// How much of such a file is decoded to show that it is deleted or created.
const SHOWN_START: usize = 1 << 20;

/// A file at one moment. Clones share the bytes.
#[derive(Clone, Debug)]
pub(crate) struct Version {
    pub(crate) bytes: Rc<Vec<u8>>,
    pub(crate) fingerprint: Fingerprint,
    /// `None` for the default mode.
    pub(crate) mode: Option<u32>,
    /// Needed only for a file that is deleted or brought back.
    pub(crate) metadata: Option<Rc<Metadata>>,
}

impl Version {
    pub(crate) fn new(bytes: Vec<u8>, mode: Option<u32>, metadata: Option<Metadata>) -> Self {
        Self {
            fingerprint: Fingerprint::of(&bytes),
            bytes: bytes.into(),
            mode,
            metadata: metadata.map(Rc::new),
        }
    }

    /// The same file with other content.
    pub(super) fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self { mode: self.mode, metadata: self.metadata.clone(), ..Self::new(bytes, None, None) }
    }
}

/// The text of a file with LF for its line breaks, or `None` if it is binary.
pub(crate) fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let encoding = surefile_text::detect(bytes, Hints::default()).ok()?;
    // Most files are their own text, and need no copy.
    if encoding == Encoding::Utf8
        && let Ok(text) = str::from_utf8(bytes)
        && !text.starts_with('\u{FEFF}')
        && !text.contains('\r')
    {
        return Some(text.into());
    }
    Some(Document::new(bytes.to_vec(), encoding).text().to_owned().into())
}

/// What a person is shown of a change from one version to another, where `None` stands for no file.
pub(super) fn describe(
    path: &Path,
    before: Option<&Version>,
    after: Option<&Version>,
    hider: Option<&Hider>,
) -> ChangedFile {
    let action = match (before, after) {
        (None, _) => Action::Create,
        (_, None) => Action::Delete,
        _ => Action::Edit,
    };
    if before.map(|version| version.fingerprint) == after.map(|version| version.fingerprint) {
        return ChangedFile::new(action, path, Vec::new());
    }
    let is_huge = before.iter().chain(&after).any(|version| version.bytes.len() > LARGEST_SHOWN);
    let only_start = is_huge && action != Action::Edit;
    let [old, new] = [before, after].map(|version| match version {
        None => Some(Cow::Borrowed("")),
        Some(version) if only_start => first_lines(&version.bytes).map(Cow::Owned),
        Some(version) => decode(&version.bytes),
    });
    let passages = old.zip(new).map(|(old, new)| masked_passages(&old, &new, hider)).unwrap_or_default();
    let file = ChangedFile::new(action, path, passages);
    if !is_huge {
        return file;
    }
    let mut abridged = file.abridged(ABRIDGED_DIFF);
    abridged.is_abridged |= only_start && !file.passages.is_empty();
    abridged
}

/// The lines that differ, with markers for their secrets.
pub(super) fn masked_passages(old: &str, new: &str, hider: Option<&Hider>) -> Vec<Passage> {
    let Some(hider) = hider else { return passages_between(old, new) };
    let [old, new] = hider.hide_both([old, new]);
    passages_between(&old, &new)
}

pub(super) fn passages_between(old: &str, new: &str) -> Vec<Passage> {
    let blocks = changed_lines(old, new).into_iter();
    let replacements = blocks.map(|block| Replacement { range: block.old, text: new[block.new].into() });
    Passage::around(old, &Vec::from_iter(replacements))
}

fn first_lines(bytes: &[u8]) -> Option<String> {
    let encoding = surefile_text::detect(bytes, Hints::default()).ok()?;
    let start = Document::new(bytes[..SHOWN_START].to_vec(), encoding);
    // The last line may end in the middle of a secret, which would then not be recognised.
    let end = start.text().rfind('\n').map_or(start.text().len(), |at| at + 1);
    Some(start.text()[..end].to_owned())
}
