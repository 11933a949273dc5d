//! Finding a definition by name, in any of the ways that a caller may write it.

use super::{Definition, MAX_LABEL_BYTES, Outline};

const MAX_SUGGESTIONS: usize = 8;
/// Names that are less similar than this, on a scale from 0 to 1, are not suggested.
const MIN_SIMILARITY: f64 = 0.5;

impl Outline {
    /// The definitions that `symbol` names, in order. One that lies inside another of them is left out.
    ///
    /// `symbol` is a dotted name or its last parts: `Shop.open` or `open`. If nothing has exactly that name, then
    /// `Shop::open`, `open()`, `def open(self)` and `## Install` are understood too. Last, case and punctuation are ignored.
    pub fn find(&self, symbol: &str) -> Vec<&Definition> {
        let symbol = symbol.trim();
        let dotted = as_dotted_name(symbol);
        let simplified = simplify(symbol);
        let simplified_dotted = dotted.to_lowercase().replace(['_', '-'], "");
        let tests: [&dyn Fn(&Definition) -> bool; 5] = [
            &|definition| ends_with_name(&definition.name, symbol),
            &|definition| definition.signature == symbol,
            &|definition| ends_with_name(&definition.name, &dotted),
            &|definition| !simplified.is_empty() && simplify(definition.own_name()) == simplified,
            &|definition| {
                ends_with_name(&definition.name.to_lowercase().replace(['_', '-'], ""), &simplified_dotted)
            },
        ];
        let matches = |test: &dyn Fn(&Definition) -> bool| {
            Vec::from_iter(self.definitions.iter().filter(|definition| test(definition)))
        };
        let mut found = tests.into_iter().map(matches).find(|found| !found.is_empty()).unwrap_or_default();
        found.dedup_by(|inner, outer| inner.lines.end() <= outer.lines.end());
        found
    }

    /// The names that are most like `symbol`, the best first, for when [`Outline::find`] finds nothing.
    pub fn suggest(&self, symbol: &str) -> Vec<&str> {
        let dotted = as_dotted_name(&symbol[..symbol.floor_char_boundary(MAX_LABEL_BYTES)]).to_lowercase();
        let last_part = |name: &str| name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let wanted = last_part(&dotted);
        let mut scored = Vec::new();
        for definition in &self.definitions {
            let name = last_part(&definition.name);
            let mut score = strsim::normalized_damerau_levenshtein(&name, &wanted);
            if wanted.len() >= 3 && name.contains(&wanted) {
                score = score.max(MIN_SIMILARITY);
            }
            if score >= MIN_SIMILARITY {
                // Among equal names, the one whose owner is most like the requested one comes first.
                let whole = strsim::normalized_levenshtein(&definition.name.to_lowercase(), &dotted);
                scored.push((score + whole / 10.0, definition.name.as_str()));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        scored.dedup_by_key(|(_, name)| *name);
        scored.into_iter().take(MAX_SUGGESTIONS).map(|(_, name)| name).collect()
    }
}

impl Definition {
    fn own_name(&self) -> &str {
        &self.name[self.own_name_start..]
    }
}

/// Whether `symbol` is all of `name`, or the part after one of its dots.
fn ends_with_name(name: &str, symbol: &str) -> bool {
    !symbol.is_empty()
        && name.strip_suffix(symbol).is_some_and(|owner| owner.is_empty() || owner.ends_with('.'))
}

/// Turns `Shop::open`, `Shop#open`, `Shop.open()` and `def Shop.open` into `Shop.open`.
fn as_dotted_name(symbol: &str) -> String {
    const KEYWORDS: &str =
        "async class const def enum export fn func function impl interface mod pub struct trait type";
    let mut name = symbol.split(['(', '<']).next().unwrap_or_default().trim().trim_end_matches(':');
    while let Some((word, rest)) = name.split_once(' ')
        && KEYWORDS.split(' ').any(|keyword| keyword == word)
    {
        name = rest;
    }
    name.replace("::", ".").replace(".prototype.", ".").replace('#', ".")
}

/// Only the letters and digits, in lower case.
fn simplify(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
