//! Where an edit that found no match was probably aimed, and how it differs. The result is only shown, and never
//! applied.

mod differences;
mod regions;
mod score;

use std::ops::Range;

pub use differences::Difference;

/// The part of a text that is most like a string.
#[derive(Debug)]
pub struct Hint {
    /// Whole lines, unless they are very long.
    pub nearest: Range<usize>,
    /// How the string differs from them, in order. Empty if no line is like any other: they only share words.
    pub differences: Vec<Difference>,
    /// Another place that is nearly as similar.
    pub runner_up: Option<Range<usize>>,
}

/// The part of the text most similar to `wanted`, unless nothing is close. It takes time linear in both lengths.
pub fn hint(text: &str, wanted: &str) -> Option<Hint> {
    let (best, runner_up) = score::best_windows(text, &regions::worth_scoring(text, wanted), wanted)?;
    let (nearest, differences) = differences::align(text, best, wanted);
    let runner_up = runner_up.filter(|other| other.end <= nearest.start || other.start >= nearest.end);
    Some(Hint { nearest, differences, runner_up })
}
