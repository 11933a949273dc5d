//! A tool's parameters: their schema, and a lenient reading of what a model sends for them.

use serde_json::{Map, Value, json};
use surefile_text::names::nearest;

use super::edit::{MOST_EDITS, heading};
use crate::base::refusal::{Problem, Refusal};

/// Every tool takes it, whether or not its schema says so.
pub(super) const AGENT: Parameter = Parameter::optional(
    "agent",
    Kind::Name,
    "Your name, if several agents share these tools. A sub-agent named parent/child starts with what parent has read.",
);

/// What other file tools call the same things, with case and separators taken out.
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

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) is_required: bool,
    is_listed: bool,
    /// Empty if the name says it all. Every word is paid for in each of a model's turns.
    description: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Path,
    /// Text that may be empty.
    Text,
    /// Text that means nothing when empty.
    Name,
    Choice(&'static [&'static str]),
    Integer,
    /// An integer that is not negative.
    Count,
    /// The same, where zero means something.
    Place,
    Flag,
    Paths,
    Names,
    Integers,
    /// Objects with these parameters. A tool has at most one list.
    List(&'static [Parameter]),
}

/// Values that have the kinds of their parameters. One that means nothing is left out.
#[derive(Debug)]
pub(super) struct Arguments {
    values: Vec<(&'static Parameter, Value)>,
    /// The objects of the list.
    pub(super) items: Vec<Arguments>,
}

impl Parameter {
    pub(super) const fn required(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, kind, is_required: true, is_listed: true, description }
    }

    pub(super) const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, kind, is_required: false, is_listed: true, description }
    }

    /// One that is not in the schema, but that models send or a reply names.
    pub(super) const fn unlisted(name: &'static str, kind: Kind) -> Self {
        Self { is_listed: false, ..Self::optional(name, kind, "") }
    }

    fn read(&self, value: Value) -> Result<Option<Value>, Refusal> {
        let word = value.as_str().map(str::trim);
        let is_idle_zero = value == 0 && !self.is_required && !matches!(self.kind, Kind::Place);
        if value.is_null() || !matches!(self.kind, Kind::Text) && (word == Some("") || is_idle_zero) {
            return Ok(None);
        }
        let (read, wanted) = match self.kind {
            // A whole number is the only other value whose text is certain.
            Kind::Path | Kind::Text | Kind::Name if value.is_i64() => {
                return Ok(Some(value.to_string().into()));
            }
            Kind::Path | Kind::Text | Kind::Name => (value.is_string().then_some(value), "a string".into()),
            Kind::Choice(words) => {
                let chosen =
                    words.iter().find(|choice| word.is_some_and(|word| word.eq_ignore_ascii_case(choice)));
                (chosen.map(|&choice| choice.into()), format!("one of: {}", words.join(", ")))
            }
            Kind::Integer => (integer(&value).map(Value::from), "a whole number".into()),
            Kind::Count => (
                integer(&value).filter(|&count| count >= 0).map(Value::from),
                "a whole number, 1 or more".into(),
            ),
            Kind::Place => (
                integer(&value).filter(|&place| place >= 0).map(Value::from),
                "a whole number, 0 or more".into(),
            ),
            Kind::Paths | Kind::Names => (strings(value), "a list of strings".into()),
            Kind::Integers => (integers(value), "a list of whole numbers".into()),
            Kind::List(_) => (list(value), "a list of objects".into()),
            Kind::Flag => (flag(&value).map(Value::from), "true or false".into()),
        };
        read.map(Some).ok_or_else(|| Problem::BadValue { name: self.name, wanted: &wanted }.into())
    }
}

impl Arguments {
    pub(super) fn parse(tool: &str, parameters: &'static [Parameter], value: Value) -> Result<Self, Refusal> {
        let object = match value {
            Value::Object(object) => object,
            Value::Null => Map::new(),
            Value::String(text) => serde_json::from_str(&text).map_err(|error| {
                // Those are serde_json's words for half of a surrogate pair.
                match error.to_string().contains("hex escape") {
                    true => Problem::NotUnicode,
                    false => Problem::NotAnObject { tool },
                }
            })?,
            _ => return Err(Problem::NotAnObject { tool }.into()),
        };
        let mut values = Vec::new();
        for (name, value) in object {
            let known = parameters.iter().chain([&AGENT]).find(|parameter| parameter.name == name);
            let parameter = known.ok_or_else(|| unknown(tool, &name, parameters))?;
            values.extend(parameter.read(value)?.map(|value| (parameter, value)));
        }
        let mut arguments = Self { values, items: Vec::new() };
        for (parameter, value) in &mut arguments.values {
            if let (Kind::List(parameters), Some(items)) = (parameter.kind, value.as_array_mut()) {
                let count = items.len();
                if count > MOST_EDITS {
                    return Err(Problem::TooManyEdits { count }.into());
                }
                let parse = |(index, item)| {
                    Self::parse("an edit", parameters, item)
                        .map_err(|refusal| refusal.headed(&heading(index, count)))
                };
                arguments.items = items.drain(..).enumerate().map(parse).collect::<Result<_, _>>()?;
            }
        }
        match parameters
            .iter()
            .find(|parameter| parameter.is_required && arguments.get(parameter.name).is_none())
        {
            Some(missing) => Err(Problem::MissingArgument { tool, name: missing.name }.into()),
            None => Ok(arguments),
        }
    }

    /// Takes a text out, so that a large one is not copied.
    pub(super) fn take_text(&mut self, name: &str) -> Option<String> {
        match self.values.iter_mut().find(|(parameter, _)| parameter.name == name)?.1.take() {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// Zero if it was left out.
    pub(super) fn integer(&self, name: &str) -> i64 {
        self.get(name).and_then(Value::as_i64).unwrap_or_default()
    }

    /// Zero if it was left out.
    pub(super) fn count(&self, name: &str) -> u64 {
        self.integer(name).unsigned_abs()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub(super) fn texts(&self, name: &str) -> Vec<&str> {
        self.list(name).filter_map(Value::as_str).collect()
    }

    pub(super) fn integers(&self, name: &str) -> Vec<i64> {
        self.list(name).filter_map(Value::as_i64).collect()
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.get(name).and_then(Value::as_bool).unwrap_or_default()
    }

    pub(super) fn agent(&self) -> Option<&str> {
        self.text(AGENT.name)
    }

    #[cfg(feature = "tokio")]
    pub(super) fn paths(&self) -> std::collections::BTreeSet<std::path::PathBuf> {
        let paths = self.values.iter().flat_map(|(parameter, value)| match parameter.kind {
            Kind::Path => Vec::from_iter(value.as_str()),
            Kind::Paths => self.texts(parameter.name),
            _ => Vec::new(),
        });
        paths.map(Into::into).chain(self.items.iter().flat_map(Self::paths)).collect()
    }

    fn list(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.get(name).and_then(Value::as_array).into_iter().flatten()
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|(parameter, _)| parameter.name == name).map(|(_, value)| value)
    }
}

/// Flat, because clients and model APIs each reject some other part of JSON Schema.
pub(super) fn schema(parameters: Vec<&Parameter>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for parameter in parameters.into_iter().filter(|parameter| parameter.is_listed) {
        let mut property = match parameter.kind {
            Kind::Path | Kind::Text | Kind::Name => json!({"type": "string"}),
            Kind::Choice(words) => json!({"type": "string", "enum": words}),
            Kind::Integer | Kind::Count | Kind::Place => json!({"type": "integer"}),
            Kind::Paths | Kind::Names => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Integers => json!({"type": "array", "items": {"type": "integer"}}),
            Kind::List(parameters) => json!({"type": "array", "items": schema(parameters.iter().collect())}),
            Kind::Flag => json!({"type": "boolean"}),
        };
        if !parameter.description.is_empty() {
            property["description"] = parameter.description.into();
        }
        properties.insert(parameter.name.into(), property);
        required.extend(parameter.is_required.then_some(parameter.name));
    }
    json!({"type": "object", "properties": properties, "required": required})
}

fn unknown(tool: &str, name: &str, parameters: &'static [Parameter]) -> Refusal {
    let listed = parameters.iter().filter(|parameter| parameter.is_listed);
    let known: Vec<_> = listed.map(|parameter| parameter.name).collect();
    let plain = name.to_ascii_lowercase().replace(['_', '-'], "");
    let elsewhere = OTHER_NAMES
        .iter()
        .find(|(ours, others)| known.contains(ours) && others.split(' ').any(|other| other == plain));
    let near =
        elsewhere.map(|(ours, _)| *ours).or_else(|| nearest(name, known.iter().copied()).first().copied());
    Problem::UnknownArgument { tool, name, near, known }.into()
}

/// Models also send a list as a string of JSON, and a list of one as that one.
fn list(value: Value) -> Option<Value> {
    match value {
        Value::Array(_) => Some(value),
        Value::Object(_) => Some(Value::Array(vec![value])),
        Value::String(text) => {
            serde_json::from_str(&text).ok().filter(|inner: &Value| !inner.is_string()).and_then(list)
        }
        _ => None,
    }
}

fn strings(value: Value) -> Option<Value> {
    let items = list(value.clone()).unwrap_or_else(|| Value::Array(vec![value]));
    items.as_array()?.iter().all(Value::is_string).then_some(items)
}

fn integers(value: Value) -> Option<Value> {
    list(value)?.as_array()?.iter().map(integer).collect()
}

fn integer(value: &Value) -> Option<i64> {
    let number = || value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    value.as_i64().or_else(|| number().filter(|number| number.fract() == 0.0).map(|number| number as i64))
}

fn flag(value: &Value) -> Option<bool> {
    let from_word = || value.as_str()?.trim().to_ascii_lowercase().parse().ok();
    value
        .as_bool()
        .or_else(from_word)
        .or_else(|| integer(value).filter(|number| (0..=1).contains(number)).map(|number| number == 1))
}
