//! Taking an edit out of a file that has been changed again since.

use surefile_text::{Document, Hints, Passage, detect, revert_lines, revert_passages, revert_reformatted};

use super::version::Version;
use crate::base::fingerprint::Fingerprint;

/// Comparing the lines of a larger file would take too much memory.
const LARGEST_MERGED: usize = 64 << 20;

/// A recorded change of one file, which the file's content does not match. `None` stands for no file.
#[derive(Clone)]
pub(super) struct Mismatch {
    pub(super) old: Option<Fingerprint>,
    pub(super) new: Option<Fingerprint>,
    pub(super) known: Known,
}

/// What is known of the lines that a change touched.
#[derive(Clone)]
pub(super) enum Known {
    /// All of the file, before and after.
    Versions {
        old: Vec<u8>,
        new: Vec<u8>,
    },
    /// Only the changed lines with their context, since another program has changed the file.
    Passages(Vec<Passage>),
    Nothing,
}

/// Adds an earlier change to a file's list of mismatches, which has the latest first.
///
/// Changes that together lead back to the same content, such as an edit and its undo, cancel out and are dropped.
pub(super) fn add(mismatches: &mut Vec<Mismatch>, earlier: Mismatch) {
    let start = earlier.old;
    let mut content = start;
    mismatches.push(earlier);
    for (index, change) in mismatches.iter().enumerate().rev() {
        if change.old != content {
            break;
        }
        content = change.new;
        if content == start {
            mismatches.truncate(index);
            break;
        }
    }
}

/// The file without that change, or `None` for a conflict.
///
/// With `is_for_diff` the result is never saved, so it may also lack what a formatter has done to the change's lines.
pub(super) fn revert(current: &Version, change: &Mismatch, is_for_diff: bool) -> Option<Version> {
    if current.bytes.len() > LARGEST_MERGED {
        return None;
    }
    // The parts of a binary file depend on each other, so it is never merged.
    let encoding = detect(&current.bytes, Hints::default()).ok()?;
    let bytes = match &change.known {
        Known::Versions { old, new } => revert_lines(old, new, &current.bytes)?,
        Known::Passages(passages) => {
            let document = Document::new(current.bytes.to_vec(), encoding);
            match revert_passages(passages, &document) {
                None if is_for_diff => revert_reformatted(passages, &document)?,
                reverted => reverted?,
            }
        }
        Known::Nothing => return None,
    };
    // If the file has been converted to or from UTF-8 since, the restored lines would be in the wrong encoding.
    let is_utf8 = |bytes: &[u8]| str::from_utf8(bytes).is_ok();
    if let Known::Versions { old, .. } = &change.known
        && !old.is_ascii()
        && !current.bytes.is_ascii()
        && is_utf8(old) != is_utf8(&current.bytes)
    {
        return None;
    }
    Some(current.with_bytes(bytes))
}
