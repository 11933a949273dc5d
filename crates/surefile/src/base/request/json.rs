//! Reading a model's JSON as arguments. It is lenient wherever the meaning is certain.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use surefile_text::names::nearest;

use super::{AGENT, Argument, Arguments, Kind, MOST_EDITS, Parameter, heading};
use crate::base::refusal::{Problem, Refusal};

/// `serde_json` refuses to nest this deep.
const DEPTH_LIMIT: usize = 128;

/// What other file tools call our parameters, in lower case and without separators.
const OTHER_NAMES: [(&str, &str); 10] = [
    ("notebook_path", "file filepath"),
    ("file_path", "file filename targetfile absolutepath"),
    ("old_string", "old oldtext search find"),
    ("new_string", "new newtext replace replacement"),
    ("path", "file filepath filename directory dir"),
    ("oldText", "old oldstring oldstr"),
    ("newText", "new newstring newstr"),
    ("file_text", "content text"),
    ("pattern", "query regex"),
    ("input", "patch diff"),
];

/// Why a text could not be parsed as JSON.
#[derive(Debug)]
pub enum JsonError {
    /// It is well-formed, but nested too deeply.
    TooDeep,
    /// It is well-formed, but a string in it is not Unicode, as with half of a surrogate pair.
    NotUnicode,
    /// It is malformed, or has a number that is out of range. This holds the parser's explanation.
    Invalid(String),
}

/// Parses JSON, and tells apart the failures that call for different advice.
pub fn parse_json(json: &[u8]) -> Result<Value, JsonError> {
    serde_json::from_slice(json).map_err(|error| {
        // Skipping over a value checks only its form: not its depth, nor what its strings and numbers hold.
        match serde_json::from_slice::<IgnoredAny>(json) {
            Ok(_) => first_fault(json).unwrap_or_else(|| JsonError::Invalid(error.to_string())),
            Err(malformed) => JsonError::Invalid(malformed.to_string()),
        }
    })
}

/// Finds the first string that is not Unicode, or the first value that is nested too deeply, in well-formed JSON.
fn first_fault(json: &[u8]) -> Option<JsonError> {
    let mut depth = 0;
    let mut at = 0;
    while let Some(&byte) = json.get(at) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b'"' => {
                let mut strings = serde_json::Deserializer::from_slice(&json[at..]).into_iter::<String>();
                if !matches!(strings.next(), Some(Ok(_))) {
                    return Some(JsonError::NotUnicode);
                }
                at += strings.byte_offset() - 1;
            }
            _ => {}
        }
        if depth >= DEPTH_LIMIT {
            return Some(JsonError::TooDeep);
        }
        at += 1;
    }
    None
}

/// The arguments of a call as a JSON object. Some hosts send a string of JSON instead, or nothing.
pub(super) fn object(tool: &str, value: Value) -> Result<Map<String, Value>, Refusal> {
    match value {
        Value::Object(object) => Ok(object),
        Value::Null => Ok(Map::new()),
        Value::String(text) if text.trim().is_empty() => Ok(Map::new()),
        Value::String(text) => match parse_json(text.trim_start_matches('\u{FEFF}').as_bytes()) {
            Ok(inner) => object(tool, inner),
            Err(JsonError::TooDeep) => Err(Problem::JsonTooDeep.into()),
            Err(JsonError::NotUnicode) => Err(Problem::NotUnicode.into()),
            Err(JsonError::Invalid(cause)) => Err(Problem::NotJson { cause }.into()),
        },
        _ => Err(Problem::NotAnObject { tool }.into()),
    }
}

/// Reads each member of the object as the parameter of its name.
pub(super) fn arguments(
    tool: &str,
    parameters: &[&'static Parameter],
    object: Map<String, Value>,
) -> Result<Arguments, Refusal> {
    let mut arguments = Arguments::default();
    for (name, value) in object {
        let known = parameters.iter().copied().chain([&AGENT]).find(|parameter| parameter.name == name);
        let parameter = known.ok_or_else(|| unknown(tool, &name, parameters))?;
        if !is_left_out(parameter, &value) {
            arguments.insert(parameter, argument(parameter, value)?);
        }
    }
    match parameters.iter().find(|parameter| parameter.is_required && !arguments.has(parameter.name)) {
        Some(missing) => Err(Problem::MissingArgument { tool, name: missing.name }.into()),
        None => Ok(arguments),
    }
}

/// Models that must fill in every argument send `null`, `""` or `0` for those that they do not want.
fn is_left_out(parameter: &Parameter, value: &Value) -> bool {
    let is_blank = value.as_str().is_some_and(|text| text.trim().is_empty());
    match parameter.kind {
        Kind::Text => value.is_null(),
        Kind::Place | Kind::Number | Kind::Switch => value.is_null() || is_blank,
        _ => value.is_null() || is_blank || (*value == 0 && !parameter.is_required),
    }
}

fn argument(parameter: &Parameter, value: Value) -> Result<Argument, Refusal> {
    let path = |value| text(value).map(|text| Argument::Path(text.into()));
    let not_negative = |value| integer(&value).filter(|&number| number >= 0).map(Argument::Integer);
    let (argument, wanted) = match parameter.kind {
        Kind::Path => (path(value), "a string"),
        // Models send `region` and `pages` as lists of numbers too.
        Kind::Name
            if let Some(numbers) = value.as_array().filter(|items| items.iter().all(Value::is_number)) =>
        {
            (Some(Argument::Text(Vec::from_iter(numbers.iter().map(Value::to_string)).join(","))), "a string")
        }
        Kind::Text | Kind::Name => (text(value).map(Argument::Text), "a string"),
        Kind::Integer => (integer(&value).map(Argument::Integer), "a whole number"),
        Kind::Count => (not_negative(value), "a whole number, 1 or more"),
        Kind::Place => (not_negative(value), "a whole number, 0 or more"),
        Kind::Number => (number(&value).map(Argument::Number), "a number"),
        Kind::Flag | Kind::Switch => (flag(&value).map(Argument::Flag), "true or false"),
        Kind::Paths => (list_of(value, path), "a list of strings"),
        Kind::Names => (list_of(value, |item| text(item).map(Argument::Text)), "a list of strings"),
        Kind::Integers => {
            (list_of(value, |item| integer(&item).map(Argument::Integer)), "a list of whole numbers")
        }
        Kind::List(members) => (objects(parameter.name, members, list(value))?, "a list of objects"),
        Kind::Choice(words) => {
            let sent = value.as_str().unwrap_or_default().trim();
            let Some(&word) = words.iter().find(|word| word.eq_ignore_ascii_case(sent)) else {
                let wanted = format!("one of: {}", words.join(", "));
                return Err(Problem::BadValue { name: parameter.name, wanted: &wanted }.into());
            };
            return Ok(Argument::Text(word.into()));
        }
    };
    argument.ok_or_else(|| Problem::BadValue { name: parameter.name, wanted }.into())
}

/// `None` if an item is neither an object nor a string of JSON.
fn objects(
    name: &str,
    members: &'static [Parameter],
    items: Vec<Value>,
) -> Result<Option<Argument>, Refusal> {
    let count = items.len();
    if count > MOST_EDITS {
        return Err(Problem::TooManyEdits { count }.into());
    }
    let members = Parameter::each(members);
    let noun = format!("an item of `{name}`");
    let mut objects = Vec::with_capacity(count);
    for (index, item) in items.into_iter().enumerate() {
        if !item.is_object() && !item.as_str().is_some_and(|text| text.trim_start().starts_with('{')) {
            return Ok(None);
        }
        let read = object(&noun, item).and_then(|object| arguments(&noun, &members, object));
        objects.push(Argument::Object(read.map_err(|refusal| refusal.headed(&heading(index, count)))?));
    }
    Ok(Some(Argument::List(objects)))
}

fn unknown(tool: &str, name: &str, parameters: &[&'static Parameter]) -> Refusal {
    let listed = parameters.iter().filter(|parameter| parameter.is_listed);
    let known: Vec<_> = listed.map(|parameter| parameter.name).collect();
    let plain = name.to_ascii_lowercase().replace(['_', '-'], "");
    let synonym = OTHER_NAMES
        .iter()
        .find(|(ours, others)| known.contains(ours) && others.split(' ').any(|other| other == plain));
    let near = match synonym {
        Some((ours, _)) => Some(*ours),
        None => nearest(name, known.iter().copied()).first().copied(),
    };
    Problem::UnknownArgument { tool, name, near, known }.into()
}

/// Models also send a list as a string of JSON, and a list of one item as just that item.
pub(super) fn list(value: Value) -> Vec<Value> {
    let parsed = value.as_str().and_then(|text| serde_json::from_str(text).ok());
    match parsed.filter(|inner: &Value| inner.is_array() || inner.is_object()).unwrap_or(value) {
        Value::Array(items) => items,
        item => vec![item],
    }
}

fn list_of(value: Value, item: impl Fn(Value) -> Option<Argument>) -> Option<Argument> {
    list(value).into_iter().map(item).collect::<Option<_>>().map(Argument::List)
}

/// Accepts a string, or a whole number, since that can be written as text in only one way.
fn text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        other => other.as_i64().map(|number| number.to_string()),
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

fn integer(value: &Value) -> Option<i64> {
    value
        .as_i64()
        .or_else(|| number(value).filter(|number| number.fract() == 0.0).map(|number| number as i64))
}

fn flag(value: &Value) -> Option<bool> {
    match integer(value) {
        Some(number @ (0 | 1)) => Some(number == 1),
        _ => value.as_bool().or_else(|| value.as_str()?.trim().to_ascii_lowercase().parse().ok()),
    }
}
