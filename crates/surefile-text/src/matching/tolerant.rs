//! The verdict on an edit that has no exact match.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem::Finder;

use super::exact::overlapping;
use super::fold::{indents, is_blank};
use super::indent::{Shift, step_of};
use super::mangling::{Reading, readings};
use super::merge::merge;
use super::needle::{Candidate, Context, Needle, Place};
use super::quotes::Curler;
use super::skeleton::Skeleton;
use super::{CANDIDATES, Curling, Matched, Obstacle, Places, Query, Slip, Tolerance, Verdict, is_proof};
use crate::Replacement;

const LONGEST_RESULT: usize = 1 << 30;

/// The places of an edit, each with the reading of it that fits there.
#[derive(Debug)]
pub(super) struct Repair<'a> {
    text: &'a str,
    readings: Vec<Reading<'a>>,
    places: Vec<(Place, usize)>,
    curling: Curling,
}

/// A text to search, folded only once a search needs that.
struct Haystack<'a> {
    text: &'a str,
    whole_lines: bool,
    skeleton: OnceCell<Skeleton>,
}

struct Search {
    places: Vec<Place>,
    /// Where the same lines stand with indentation that does not fit.
    ragged: Vec<Range<usize>>,
    /// False if it was given up.
    is_complete: bool,
}

pub(super) fn judge<'a>(
    text: &'a str,
    query: Query<'a>,
    tolerance: Tolerance<'a>,
    whole_lines: bool,
    lines: &[Range<usize>],
) -> Verdict<'a> {
    let haystack = Haystack { text, whole_lines, skeleton: OnceCell::new() };
    let readings: Vec<_> =
        readings(query.old, query.new, tolerance.aliases).into_iter().map(without_shared_end).collect();
    let (mut places, mut ragged, mut is_complete) = (Vec::new(), Vec::new(), true);
    for (index, reading) in readings.iter().enumerate() {
        let search = haystack.search(&reading.old, reading, query.all);
        places.extend(search.places.into_iter().map(|place| (place, index)));
        ragged.extend(search.ragged);
        is_complete &= search.is_complete;
    }
    // Where several readings fit one place, the one with the fewest repairs stands.
    places.sort_by_key(|(place, reading)| (place.ink.start, *reading));
    places.dedup_by(|(later, _), (earlier, _)| {
        later.ink == earlier.ink || query.all && later.range.start < earlier.range.end
    });
    if let Some(picked) = super::pick(text, places.iter().map(|(place, _)| place.ink.clone()), lines) {
        places.retain(|(place, _)| place.ink == picked);
    }
    let Some(first) = places.first().map(|(place, _)| place.ink.clone()) else {
        return if is_complete { haystack.find_result(&readings) } else { Verdict::Nothing };
    };

    let mut repair = Repair { text, readings, places, curling: tolerance.curling };
    let done = repair.results_around(&haystack);
    if let Some(Some(result)) = done.first().filter(|_| is_complete && done.iter().all(Option::is_some)) {
        return Verdict::AlreadyApplied(result.clone());
    }
    if repair.places.len() > 1 && !query.all {
        let first = repair.places.iter().take(CANDIDATES).map(|(place, _)| place.ink.clone()).collect();
        return Verdict::Ambiguous { count: repair.places.len(), or_more: !is_complete, first };
    }
    if !is_complete {
        return Verdict::Nothing;
    }
    if query.all {
        let places = repair.places();
        if let Some(left_out) = ragged.into_iter().find(|range| !overlaps_any(range, &places)) {
            return Verdict::Obstructed(left_out, Obstacle::Ragged);
        }
    }
    let mut done = done.iter();
    repair.places.retain(|_| done.next().is_some_and(Option::is_none));
    if repair.result_len() > LONGEST_RESULT {
        return Verdict::TooLarge;
    }
    if let Some((place, obstacle)) = repair
        .places
        .iter()
        .find_map(|(place, reading)| Some((place, repair.strings(place, *reading).err()?)))
    {
        return Verdict::Obstructed(place.ink.clone(), obstacle);
    }
    if repair.results(&mut BTreeSet::new()).all(|(range, result)| text[range] == result) {
        // Unless all that the edit would change is a look-alike that the model cannot see.
        let is_as_sent = repair.readings[repair.places[0].1]
            .new
            .lines()
            .all(|line| text[first.clone()].contains(line.trim()));
        return if is_as_sent { Verdict::AlreadyApplied(first) } else { Verdict::Nothing };
    }
    Verdict::Matched(Matched(Places::Tolerant(repair)))
}

/// Where `wanted` stands with other look-alikes or whitespace, but not with other indentation.
pub(super) fn look_alikes(text: &str, wanted: &str) -> Vec<Range<usize>> {
    let haystack = Haystack { text, whole_lines: false, skeleton: OnceCell::new() };
    let reading = Reading { old: wanted.into(), new: wanted.into(), slips: Vec::new() };
    let search = haystack.search(wanted, &reading, false);
    // A place that would need a shift may be the one that is meant, so then no other is certain.
    if !search.is_complete || search.places.iter().any(|place| place.shift.is_some()) {
        return Vec::new();
    }
    search.places.into_iter().map(|place| place.range).collect()
}

/// See [`Query::near_matches`].
pub(super) fn near_matches(text: &str, query: Query<'_>, exact: &[Range<usize>]) -> Vec<Range<usize>> {
    // An edit that changes only look-alikes or layout tells the places apart on purpose.
    if Skeleton::of(query.old).text == Skeleton::of(query.new).text {
        return Vec::new();
    }
    let haystack = Haystack { text, whole_lines: false, skeleton: OnceCell::new() };
    let reading = Reading { old: query.old.into(), new: query.new.into(), slips: Vec::new() };
    let search = haystack.search(query.old, &reading, true);
    let mut near = Vec::from_iter(search.places.into_iter().map(|place| place.ink).chain(search.ragged));
    near.retain(|range| !overlaps_any(range, exact));
    near.sort_by_key(|range| range.start);
    near
}

impl<'a> Repair<'a> {
    pub(super) fn places(&self) -> Vec<Range<usize>> {
        self.places.iter().map(|(place, _)| place.range.clone()).collect()
    }

    pub(super) fn replacements(&self) -> (Vec<Replacement<'a>>, BTreeSet<Slip>) {
        let (mut replacements, mut slips) = (Vec::new(), BTreeSet::new());
        for (range, result) in self.results(&mut slips) {
            let minimal = Replacement::minimal(&self.text[range.clone()], &result, [range.start]);
            replacements.extend(minimal.into_iter().map(Replacement::into_owned));
        }
        (replacements, slips)
    }

    /// About how long the whole text becomes. Each place, and each line's new indentation, multiplies what was sent.
    fn result_len(&self) -> usize {
        let lines = Vec::from_iter(self.readings.iter().map(|reading| indents(&reading.new).count()));
        self.places.iter().fold(self.text.len(), |len, (place, reading)| {
            let indentation = place.shift.as_ref().map_or(0, Shift::growth).saturating_mul(lines[*reading]);
            (len - place.range.len())
                .saturating_add(self.readings[*reading].new.len())
                .saturating_add(indentation)
        })
    }

    /// What each place becomes.
    fn results(&self, slips: &mut BTreeSet<Slip>) -> impl Iterator<Item = (Range<usize>, String)> {
        let mut curler = Curler::new(self.text, self.curling == Curling::Prose);
        self.places.iter().filter_map(move |(place, reading)| {
            let (old, new) = self.strings(place, *reading).ok()?;
            slips.extend(&self.readings[*reading].slips);
            slips.extend(place.shift.as_ref().map(|_| Slip::Indentation));
            let merged = merge(self.text, place.range.clone(), &old, &new, slips);
            Some((
                place.range.clone(),
                if self.curling != Curling::Never {
                    curler.curl(place.range.clone(), &old, merged)
                } else {
                    merged.text
                },
            ))
        })
    }

    /// The old and new strings, indented as the file is at this place.
    fn strings(&self, place: &Place, reading: usize) -> Result<(Cow<'_, str>, Cow<'_, str>), Obstacle> {
        let Reading { old, new, .. } = &self.readings[reading];
        let Some(shift) = &place.shift else { return Ok((old.as_ref().into(), new.as_ref().into())) };
        let [in_file, in_old, in_new] =
            [&self.text[place.range.clone()], old, new].map(|text| indents(text).next());
        // One line cannot show whether the model counts from its own first line or from the file's.
        let later_lines_fit = || {
            let shallowest = indents(new).skip(1).map(|indent| indent.len()).min();
            let is_too_shallow = in_old
                .as_ref()
                .zip(in_file.as_ref())
                .is_some_and(|(old, file)| old.len() < file.len() && file.ends_with(old.as_ref()));
            indents(old).count() == 1
                && is_too_shallow
                && shallowest >= in_file.as_ref().map(|indent| indent.len())
        };
        if in_new == in_file && in_new != in_old || later_lines_fit() {
            return Err(Obstacle::AlreadyFits);
        }
        let shifted = |text| shift.apply(text).map(Cow::Owned).ok_or(Obstacle::TooShallow);
        Ok((shifted(old)?, shifted(new)?))
    }

    /// For each place, where the new text already stands around it.
    fn results_around(&self, haystack: &Haystack<'_>) -> Vec<Option<Range<usize>>> {
        let results: Vec<OnceCell<Search>> = self.readings.iter().map(|_| OnceCell::new()).collect();
        let around = |(place, index): &(Place, usize)| {
            let reading = &self.readings[*index];
            let results =
                &results[*index].get_or_init(|| haystack.search(&reading.new, reading, false)).places;
            let result =
                results[..results.partition_point(|result| result.ink.start <= place.ink.start)].last()?;
            // If the two differ only in what is forgiven, each matches wherever the other does. Then the new one
            // must be there as it was sent, or at least with its own indentation while the old one is not.
            let covers = result.shift.is_none() && result.range.start <= place.range.start;
            let is_verbatim =
                || result.range.end >= place.range.end && self.text[result.range.clone()] == *reading.new;
            let is_certain = result.ink != place.ink || covers && (place.shift.is_some() || is_verbatim());
            (result.ink.end >= place.ink.end && is_certain).then(|| result.ink.clone())
        };
        self.places.iter().map(around).collect()
    }
}

impl Haystack<'_> {
    /// With `skip_overlaps`, a place that overlaps the one before is left out.
    fn search(&self, wanted: &str, reading: &Reading<'_>, skip_overlaps: bool) -> Search {
        let mut search = Search { places: Vec::new(), ragged: Vec::new(), is_complete: true };
        // Else a row of a real table would match with its first column ignored.
        let context = Context {
            whole_lines: self.whole_lines || reading.slips.contains(&Slip::LineNumbers),
            step: step_of([reading.old.as_ref(), &reading.new]),
            changes_lines: indents(&reading.new).count() != 1,
        };
        let needle = Needle::new(wanted, context);
        let Some(needle) = needle.filter(|needle| needle.may_be_in(self.text)) else { return search };
        let skeleton = self.skeleton.get_or_init(|| Skeleton::of(self.text));
        // Candidates can overlap without end, as in a file of equal lines. Disjoint ones never add up to this.
        let most_work = 2 * self.text.len() + (1 << 18);
        let mut work = 0;
        for at in overlapping(skeleton.text.as_bytes(), &Finder::new(&needle.skeleton)) {
            let in_text = |at| skeleton.to_source(self.text, at);
            let Some((start, end)) = in_text(at).zip(in_text(at + needle.skeleton.len())) else { continue };
            if skip_overlaps && search.places.last().is_some_and(|last| start < last.range.end) {
                continue;
            }
            if work > most_work || !skip_overlaps && search.places.len() == 50 * CANDIDATES {
                search.is_complete = false;
                break;
            }
            match needle.fit(self.text, start..end, &mut work) {
                Some(Candidate::Fits(place)) => search.places.push(place),
                Some(Candidate::Ragged) => search.ragged.push(start..end),
                None => {}
            }
        }
        search
    }

    /// The verdict when the old text is nowhere.
    fn find_result(&self, readings: &[Reading<'_>]) -> Verdict<'static> {
        let result = readings.iter().find_map(|reading| {
            let first = self.search(&reading.new, reading, false).places.into_iter().next();
            first.filter(|place| is_proof(&reading.old, &reading.new, self.text, &place.ink))
        });
        result.map_or(Verdict::Nothing, |place| Verdict::AlreadyApplied(place.ink))
    }
}

/// `places` must be in order, and must not overlap each other.
fn overlaps_any(range: &Range<usize>, places: &[Range<usize>]) -> bool {
    places
        .get(places.partition_point(|place| place.end <= range.start))
        .is_some_and(|place| place.start < range.end)
}

/// Both strings may end with the start of the next line's indentation, which is then neither matched nor changed.
fn without_shared_end(mut reading: Reading<'_>) -> Reading<'_> {
    let last_line = |text: &str| {
        text.rsplit_once('\n').map(|(_, last)| last).filter(|last| is_blank(last)).map(str::to_owned)
    };
    if let Some(shared) = last_line(&reading.old)
        .filter(|last| !last.is_empty() && last_line(&reading.new).as_ref() == Some(last))
    {
        for text in [reading.old.to_mut(), reading.new.to_mut()] {
            text.truncate(text.len() - shared.len());
        }
    }
    reading
}
