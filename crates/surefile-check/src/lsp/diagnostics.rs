//! Errors as servers report them, and which of them are new.

use std::collections::HashMap;
use std::hash::Hash;

use serde_json::Value;

use crate::line_map::LineMap;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Diagnostic {
    /// From 0.
    pub(super) line: usize,
    pub(super) code: String,
    pub(super) message: String,
}

/// The errors among the protocol's diagnostics. One without a severity counts as an error.
pub(super) fn errors_in(list: &Value) -> Vec<Diagnostic> {
    let errors = items(list).filter(|item| item["severity"].as_u64().is_none_or(|severity| severity == 1));
    errors
        .filter_map(|item| read(item["range"]["start"]["line"].as_u64()?, &item["code"], &item["message"]))
        .collect()
}

/// The errors among diagnostics in the form of TypeScript's own server.
pub(super) fn tsserver_errors_in(list: &Value) -> Vec<Diagnostic> {
    let errors = items(list).filter(|item| item["category"] == "error");
    errors
        .filter_map(|item| {
            read(item["start"]["line"].as_u64()?.checked_sub(1)?, &item["code"], &item["text"])
        })
        .collect()
}

/// The errors in `new` that match none in `old`. If the old errors are unknown, the errors on changed lines.
pub(super) fn introduced(old: Option<&[Diagnostic]>, new: &[Diagnostic], map: &LineMap) -> Vec<Diagnostic> {
    let Some(old) = old else { return new.iter().filter(|error| map.is_new(error.line)).cloned().collect() };
    let moved = |error: &Diagnostic| Diagnostic { line: map.follow(error.line), ..error.clone() };
    let (mut old, mut new) = (old.iter().map(moved).collect(), new.to_vec());
    cancel_pairs(&mut old, &mut new, Diagnostic::clone);
    // A message may name another line, which has moved too.
    cancel_pairs(&mut old, &mut new, |error| (error.line, without_line_numbers(&error.message)));
    // The code that has the error may have moved.
    cancel_pairs(&mut old, &mut new, |error| (error.code.clone(), error.message.clone()));
    new
}

/// Removes from both lists the errors that have a partner with the same key.
fn cancel_pairs<K: Hash + Eq>(
    old: &mut Vec<Diagnostic>,
    new: &mut Vec<Diagnostic>,
    key: impl Fn(&Diagnostic) -> K,
) {
    let mut unpaired = HashMap::<K, Vec<Diagnostic>>::new();
    old.drain(..).for_each(|error| unpaired.entry(key(&error)).or_default().push(error));
    new.retain(|error| unpaired.get_mut(&key(error)).and_then(Vec::pop).is_none());
    old.extend(unpaired.into_values().flatten());
}

fn without_line_numbers(message: &str) -> String {
    let pieces = message.split_inclusive(':').flat_map(|piece| piece.split_inclusive("line "));
    pieces.map(|piece| piece.trim_start_matches(|character: char| character.is_ascii_digit())).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn read(line: u64, code: &Value, message: &Value) -> Option<Diagnostic> {
    let code = match code {
        Value::String(code) => code.clone(),
        Value::Number(code) => code.to_string(),
        _ => String::new(),
    };
    let message = Vec::from_iter(message.as_str()?.split_whitespace()).join(" ");
    Some(Diagnostic { line: u32::try_from(line).ok()? as usize, code, message })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_ones(texts: [&str; 2], old: Option<&[(usize, &str)]>, new: &[(usize, &str)]) -> Vec<usize> {
        let list = |errors: &[(usize, &str)]| {
            let error = |&(line, message): &(usize, &str)| Diagnostic {
                line,
                code: String::new(),
                message: message.into(),
            };
            Vec::from_iter(errors.iter().map(error))
        };
        let found = introduced(old.map(list).as_deref(), &list(new), &LineMap::new(texts[0], texts[1]));
        found.into_iter().map(|error| error.line).collect()
    }

    #[test]
    fn an_old_error_is_known_wherever_it_goes() {
        let above = ["a\nb\n", "new\na\nb\n"];
        assert_eq!(new_ones(above, Some(&[(1, "x")]), &[(0, "x"), (2, "x")]), [0]);
        assert_eq!(new_ones(above, Some(&[(1, "as on line 1")]), &[(2, "as on line 2")]), [0; 0]);
        assert_eq!(new_ones(above, Some(&[(1, "no name v1")]), &[(2, "no name v2")]), [2]);
        assert_eq!(new_ones(["a\nb\nc\n", "b\nc\na\n"], Some(&[(0, "x")]), &[(2, "x")]), [0; 0]);
        assert_eq!(new_ones(above, None, &[(0, "x"), (2, "y")]), [0]);
    }
}
