//! Finding the one place that an edit means.
//!
//! An exact match is taken as it is. Only if there is none do the tolerances apply, and then all at once: a place
//! counts if any combination of them reaches it, and the edit goes on only if that gives one place. So no
//! tolerance ever outranks another, and nothing here measures similarity.
//!
//! | step | module |
//! |---|---|
//! | Undo what may have mangled the strings on their way | `mangling` |
//! | Search with look-alikes folded and layout left out | `fold`, `skeleton` |
//! | Keep the candidates whose edges and indentation fit | `needle`, `indent` |
//! | Put what is new into the file's own text | `merge`, `kept`, `quotes` |
//!
//! A block that is named by its two ends is found by `span`, with `closing` for an end such as `}`.

mod closing;
pub(crate) mod exact;
pub(crate) mod fold;
mod indent;
mod kept;
pub(crate) mod mangling;
mod merge;
mod needle;
mod quotes;
mod skeleton;
mod span;
mod tolerant;

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem::{self, Finder};
pub use span::{Anchor, EndMiss};

use crate::{Replacement, marker};

/// How many places an ambiguous verdict lists.
pub(crate) const CANDIDATES: usize = 20;
/// Fewer characters than this, blanks aside, may well be in a file by chance.
const SHORTEST_PROOF: usize = 20;

/// An edit, with LF for its line breaks. `old` must not be empty.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// The text to find.
    pub old: &'a str,
    /// The text to put there.
    pub new: &'a str,
    /// Whether every place is meant.
    pub all: bool,
    /// `None` for exact matching.
    pub tolerance: Option<Tolerance<'a>>,
}

/// The settings of tolerant matching.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance<'a> {
    /// Text as the model sees it, and as it is in files.
    pub aliases: &'a [(String, String)],
    /// Which new quotes become curly where curly ones were matched.
    pub curling: Curling,
}

/// See [`Tolerance::curling`]. Those between backticks or in a tag never do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Curling {
    /// None.
    #[default]
    Never,
    /// All but those in what may be code: indented blocks, front matter, braces and links.
    Prose,
    /// All.
    Always,
}

/// What a text has to say to a [`Query`].
#[derive(Debug)]
pub enum Verdict<'a> {
    /// The edit can be made.
    Matched(Matched<'a>),
    /// It fits more than one place.
    Ambiguous {
        /// How many, overlapping ones included.
        count: usize,
        /// Whether the search stopped early, so that there may be more.
        or_more: bool,
        /// The first few.
        first: Vec<Range<usize>>,
    },
    /// Its result stands here already.
    AlreadyApplied(Range<usize>),
    /// It fits this place after a change of indentation, but the new text cannot safely be given the same.
    Obstructed(Range<usize>, Obstacle),
    /// It fits with a tolerance, but the text would grow past 1 GiB. That is known before any of it is built.
    TooLarge,
    /// It fits nowhere, or finding out would take too long.
    Nothing,
}

/// Why the new text cannot be re-indented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// One of its lines has less indentation than must be taken away.
    TooShallow,
    /// It is indented as the file is, so it may not need the shift that the old text needs.
    AlreadyFits,
    /// Every place is meant and others fit, but no one shift gives the indentation of this one.
    Ragged,
}

/// A slip that was forgiven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names are those of the manual")]
pub enum Slip {
    Quotes,
    Dashes,
    Spaces,
    FullWidth,
    NormalForm,
    TrailingWhitespace,
    BlankLines,
    Indentation,
    Aliases,
    Entities,
    LiteralNewlines,
    UnicodeEscapes,
    LineNumbers,
    LostSign,
}

/// The places of an edit, in order and without overlap. Nothing is built until it is asked for.
#[derive(Debug)]
pub struct Matched<'a>(Places<'a>);

#[derive(Debug)]
enum Places<'a> {
    Exact { old: &'a str, new: &'a str, starts: Vec<usize> },
    Tolerant(tolerant::Repair<'a>),
}

impl<'a> Query<'a> {
    /// Looks for the edit's place.
    pub fn judge(self, text: &'a str) -> Verdict<'a> {
        self.judge_on(text, &[])
    }

    /// Like [`Query::judge`], but among several matches the one on these lines is taken, if there is only one.
    pub fn judge_on(self, text: &'a str, lines: &[Range<usize>]) -> Verdict<'a> {
        let finder = Finder::new(self.old);
        // A secret's marker is one unit: `80` must not match the digits of its ID.
        let is_whole = |at: &usize| !marker::is_cut_by(text, &(*at..at + self.old.len()));
        let starts: Vec<_> = if self.all {
            finder.find_iter(text.as_bytes()).filter(is_whole).collect()
        } else {
            let mut places = exact::overlapping(text.as_bytes(), &finder).filter(is_whole);
            let first: Vec<_> = places.by_ref().take(CANDIDATES).collect();
            let place_at = |at: usize| at..at + self.old.len();
            let all = || exact::overlapping(text.as_bytes(), &finder).filter(is_whole).map(place_at);
            if first.len() <= 1 {
                first
            } else if let Some(picked) = pick(text, all(), lines) {
                vec![picked.start]
            } else {
                let count = first.len() + places.count();
                return Verdict::Ambiguous {
                    count,
                    or_more: false,
                    first: first.into_iter().map(place_at).collect(),
                };
            }
        };
        match self.tolerance {
            _ if !starts.is_empty() => self.matched_at(starts),
            Some(tolerance) => match tolerant::judge(text, self, tolerance, false, lines) {
                Verdict::Matched(matched)
                    if matched.places().iter().any(|place| marker::is_cut_by(text, place)) =>
                {
                    Verdict::Nothing
                }
                verdict => verdict,
            },
            None => memmem::find(text.as_bytes(), self.new.as_bytes())
                .map(|at| at..at + self.new.len())
                .filter(|place| is_proof(self.old, self.new, text, place))
                .map_or(Verdict::Nothing, Verdict::AlreadyApplied),
        }
    }

    /// Where the old text stands with other look-alikes or another layout, apart from the exact matches at `places`.
    /// An exact `replace_all` leaves those alone, and its caller may not know that they differ.
    pub fn near_matches(self, text: &'a str, places: &[Range<usize>]) -> Vec<Range<usize>> {
        let old = self.old.trim();
        let may_differ = old.contains('\n')
            || !old.is_ascii()
            || old.contains(|character: char| !character.is_alphanumeric() && character != '_')
                && !text.is_ascii();
        if self.all && self.tolerance.is_some() && may_differ {
            tolerant::near_matches(text, self, places)
        } else {
            Vec::new()
        }
    }

    /// The verdict for exact matches that begin at these offsets.
    pub(crate) fn matched_at(self, starts: Vec<usize>) -> Verdict<'a> {
        Verdict::Matched(Matched(Places::Exact { old: self.old, new: self.new, starts }))
    }

    /// Like [`Query::judge`] for whole lines only, which are known not to be there exactly.
    pub(crate) fn judge_lines(self, text: &'a str, tolerance: Tolerance<'a>) -> Verdict<'a> {
        tolerant::judge(text, self, tolerance, true, &[])
    }
}

impl<'a> Matched<'a> {
    /// The ranges of the text that were matched.
    pub fn places(&self) -> Vec<Range<usize>> {
        match &self.0 {
            Places::Exact { old, starts, .. } => {
                starts.iter().map(|&start| start..start + old.len()).collect()
            }
            Places::Tolerant(repair) => repair.places(),
        }
    }

    /// Whether nothing had to be forgiven.
    pub fn is_exact(&self) -> bool {
        matches!(self.0, Places::Exact { .. })
    }

    /// The least that must change, and what was forgiven.
    pub fn into_replacements(self) -> (Vec<Replacement<'a>>, BTreeSet<Slip>) {
        match self.0 {
            Places::Exact { old, new, starts } => (Replacement::minimal(old, new, starts), BTreeSet::new()),
            Places::Tolerant(repair) => repair.replacements(),
        }
    }
}

/// The only place whose visible text begins on one of `lines`, or if none does, the only one that reaches into one.
fn pick(
    text: &str,
    places: impl Iterator<Item = Range<usize>>,
    lines: &[Range<usize>],
) -> Option<Range<usize>> {
    let end = lines.iter().map(|line| line.end).max()?;
    let touches =
        |range: &Range<usize>| lines.iter().any(|line| range.start < line.end && range.end > line.start);
    let (mut beginning, mut reaching) = (Vec::new(), Vec::new());
    for place in places.take_while(|place| place.start < end).filter(touches) {
        let visible = span::visible_part(text, place.clone());
        if lines.iter().any(|line| line.contains(&visible.start)) {
            beginning.push(place);
        } else if touches(&visible) {
            reaching.push(place);
        }
    }
    let mut picked = if beginning.is_empty() { reaching } else { beginning };
    picked.pop().filter(|_| picked.is_empty())
}

/// Whether finding `new` at this place shows that the edit was made. A part of `old` was there before, too: it
/// counts only if it is from the middle, and what stood on both sides of it is gone.
fn is_proof(old: &str, new: &str, text: &str, place: &Range<usize>) -> bool {
    let ink = |text: &str| {
        fold::fold(text).chars().filter(|character| !character.is_whitespace()).collect::<String>()
    };
    let (old, new) = (ink(old), ink(new));
    let is_unwrapped = |(before, after): (&str, &str)| {
        let above = ink(&text[text.floor_char_boundary(place.start.saturating_sub(200))..place.start]);
        let below = ink(&text[place.end..text.floor_char_boundary(place.end + 200)]);
        !above.ends_with(&before[before.floor_char_boundary(before.len().saturating_sub(4))..])
            && !below.starts_with(&after[..after.ceil_char_boundary(4)])
    };
    new.chars().count() >= SHORTEST_PROOF && (old == new || old.split_once(&new).is_none_or(is_unwrapped))
}
