//! What must hold of surefile's parsers for any input. See `README.md`.
//!
//! Each module's `check` panics if a property fails, and returns whether the input got as far as its last property.

pub mod archive;
pub mod decoding;
pub mod framing;
pub mod markup;
pub mod matching;
pub mod notebook;
pub mod office;
pub mod outline;
pub mod pages;
pub mod patch;
pub mod rules;
pub mod sheets;

use surefile_text::Replacement;

const SEPARATOR: &[u8] = b"\n%%\n";

/// An input's parts. Those that it lacks are empty, and the last takes all that is left.
fn fields<const N: usize>(mut input: &[u8]) -> [&[u8]; N] {
    std::array::from_fn(|index| {
        let end = memchr::memmem::find(input, SEPARATOR).filter(|_| index + 1 < N).unwrap_or(input.len());
        let field = &input[..end];
        input = input.get(end + SEPARATOR.len()..).unwrap_or_default();
        field
    })
}

fn texts<const N: usize>(input: &[u8]) -> [String; N] {
    fields(input).map(|field| String::from_utf8_lossy(field).into_owned())
}

/// The text with the replacements made, which must be in order.
fn replaced(text: &str, replacements: &[Replacement<'_>]) -> String {
    assert!(replacements.is_sorted_by(|a, b| a.range.end <= b.range.start), "{replacements:?}");
    Replacement::apply(replacements, text)
}
