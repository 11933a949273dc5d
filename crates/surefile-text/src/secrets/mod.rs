//! Finding secrets in a file, and hiding them behind markers in a way that can be reversed.
//!
//! | step | module |
//! |---|---|
//! | Find tokens, private keys and URLs' passwords, in any file | `known` |
//! | Find the values of names such as `DB_PASSWORD`, in a file of credentials | `credentials`, `names`, `values` |
//! | Put a marker in place of each | `hide`, `marker` |
//! | Put the values back after a change | `mask` |
//!
//! The finders work on bytes, because all that they look for is ASCII. Whether something is a secret depends on no
//! more than [`CONTEXT`] bytes before it and on the rest of its line, so one page of a huge file can be hidden without
//! reading the whole file.

mod credentials;
mod hide;
mod known;
pub mod marker;
mod mask;
mod names;
mod redact;
mod values;

use std::ops::Range;

pub use hide::{Hider, MarkerKey};
pub use mask::{Mask, RevealError};
pub use names::is_credentials_file;
pub use redact::redact;

/// The most bytes from the first line of a private key to the end of its body.
pub(crate) const CONTEXT: usize = 32 << 10;

/// A secret. Each line of a private key counts as one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Secret {
    /// Its description, such as "a GitHub token".
    pub kind: &'static str,
    /// The secret itself.
    pub value: String,
}

/// Where a finder saw a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Found {
    range: Range<usize>,
    kind: &'static str,
}

/// The tokens, private keys and URLs' passwords in the text. With `is_credentials`, also the values of secret names.
pub fn find_secrets(text: &str, is_credentials: bool) -> Vec<Secret> {
    let secret = |found: Found| Secret { kind: found.kind, value: text[found.range].into() };
    find(text.as_bytes(), is_credentials).into_iter().map(secret).collect()
}

/// Finds the secrets, in order and without overlap. In UTF-8, no range splits a character.
fn find(bytes: &[u8], is_credentials: bool) -> Vec<Found> {
    let mut found = known::find(bytes, is_credentials);
    if is_credentials {
        found.extend(credentials::find(bytes));
        found = merged(found);
        let copies = credentials::copies(bytes, &found);
        found.extend(copies);
    }
    if memchr::memchr(0, bytes).is_some() {
        found.extend(find_between_nuls(bytes, is_credentials));
    }
    merged(found)
}

/// PowerShell's `>>` appends UTF-16 to a file in any encoding, which leaves a NUL after each character.
fn find_between_nuls(bytes: &[u8], is_credentials: bool) -> Vec<Found> {
    let text = Vec::from_iter(bytes.iter().copied().filter(|byte| *byte != 0));
    let mut offsets = (0..bytes.len()).filter(|&at| bytes[at] != 0).enumerate().peekable();
    let mut offset_of = |index: usize| {
        while offsets.next_if(|(passed, _)| *passed < index).is_some() {}
        offsets.peek().map_or(bytes.len(), |(_, offset)| *offset)
    };
    let in_bytes =
        |Found { range, kind }| Found { range: offset_of(range.start)..offset_of(range.end - 1) + 1, kind };
    find(&text, is_credentials).into_iter().map(in_bytes).collect()
}

fn merged(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_key(|found| found.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    found
}

/// How many bytes at the start satisfy `belongs`.
fn run_len(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !belongs(byte)).unwrap_or(bytes.len())
}

/// Whether it has at least two of lower case, upper case and digits, as random text does and a word does not.
fn is_mixed(bytes: &[u8]) -> bool {
    let classes = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
    classes.into_iter().filter(|class| bytes.iter().any(class)).count() >= 2
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
