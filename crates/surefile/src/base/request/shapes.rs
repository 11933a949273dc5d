//! Shapes of arguments that no schema lists, but that models send and whose meaning is certain.

use std::path::Path;

use serde_json::{Map, Value};

use super::{Arguments, ReadRequest, json};
use crate::base::refusal::{Problem, Refusal};

/// The extensions of files whose content is one JSON value.
const JSON_EXTENSIONS: [&str; 7] = ["json", "jsonc", "json5", "geojson", "webmanifest", "ipynb", "avsc"];
/// A decimal number with at most this many digits survives being stored as an `f64`.
const EXACT_DIGITS: usize = 15;

/// Turns `start_line` and `end_line` into `offset` and `limit`. An `end_line` of -1 is the end of the file.
pub(super) fn line_range(
    mut request: ReadRequest,
    arguments: &mut Arguments,
) -> Result<ReadRequest, Refusal> {
    let bad = |name, wanted| Err(Problem::BadValue { name, wanted }.into());
    if let Some(start) = arguments.take::<Option<i64>>("start_line") {
        if request.offset != 0 && request.offset != start {
            return bad("start_line", "left out if offset is sent");
        }
        request.offset = start;
    }
    match arguments.take::<Option<i64>>("end_line") {
        None | Some(-1) => Ok(request),
        Some(_) if request.offset < 0 => bad("end_line", "left out if the start counts from the end"),
        Some(end) if end < request.offset.max(1) => {
            bad("end_line", "no less than the first line, or -1 for the end")
        }
        Some(end) => {
            let count = end.abs_diff(request.offset.max(1)) + 1;
            if request.limit != 0 && request.limit != count {
                return bad("end_line", "left out if limit is sent");
            }
            Ok(request.limit(count))
        }
    }
}

/// Gives a `file_path` that was sent for all of a `multi_edit` to each edit that has none.
pub(super) fn shared_path(arguments: &mut Map<String, Value>) -> Result<(), Refusal> {
    let Some(path) = arguments.remove("file_path") else { return Ok(()) };
    if let Some(edits) = arguments.get_mut("edits").filter(|edits| !edits.is_null()) {
        let mut items = json::list(edits.take());
        for edit in items.iter_mut().filter_map(Value::as_object_mut) {
            let own = edit.entry("file_path").or_insert(Value::Null);
            if own.is_null() || own == "" {
                *own = path.clone();
            }
        }
        *edits = items.into();
    }
    Ok(())
}

/// Takes the `#` off an `id` that was copied from a row of `history`.
pub(super) fn listed_id(arguments: &mut Map<String, Value>) -> Result<(), Refusal> {
    if let Some(id) = arguments.get_mut("id")
        && let Some(number) = id.as_str().and_then(|text| text.trim().strip_prefix('#')?.parse::<u64>().ok())
    {
        *id = number.into();
    }
    Ok(())
}

/// Lets a `write` leave `content` out if it only makes a directory or sets the executable bit, and takes JSON as text.
pub(super) fn write_content(arguments: &mut Map<String, Value>) -> Result<(), Refusal> {
    let is_sent = |name| arguments.get(name).is_some_and(|value| !value.is_null());
    let is_directory =
        arguments.get("file_path").and_then(Value::as_str).is_some_and(|path| path.ends_with('/'));
    if !is_sent("content") && (is_directory || is_sent("executable")) {
        arguments.insert("content".into(), "".into());
        arguments.insert("append".into(), true.into());
    }
    json_content(arguments)
}

/// Turns an object or array that was sent as the `content` of a JSON file into its text.
fn json_content(arguments: &mut Map<String, Value>) -> Result<(), Refusal> {
    let path = Path::new(arguments.get("file_path").and_then(Value::as_str).unwrap_or_default());
    let extension = path.extension().unwrap_or_default();
    let is_json_file = JSON_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    if let Some(content @ (Value::Object(_) | Value::Array(_))) = arguments.get_mut("content")
        && is_json_file
    {
        if may_be_rounded(content) {
            let wanted =
                "a string, since it has a number with too many digits to pass through JSON unchanged";
            return Err(Problem::BadValue { name: "content", wanted }.into());
        }
        *content = format!("{content:#}\n").into();
    }
    Ok(())
}

/// Whether parsing may have changed a number in the value.
fn may_be_rounded(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(members) => members.values().any(may_be_rounded),
        Value::Number(number) if number.is_f64() => {
            let number = number.as_f64().unwrap_or_default();
            let digits =
                format!("{number:e}").chars().take_while(|&c| c != 'e').filter(char::is_ascii_digit).count();
            // An integer that is too large for 64 bits has become an `f64` too.
            digits > EXACT_DIGITS || number.abs() >= i64::MAX as f64
        }
        _ => false,
    }
}
