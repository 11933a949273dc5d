//! Reading the arguments of a typed method. Unlike a model's, they must have exactly the declared names and types.

use serde_json::Value;
use surefile::host::{Argument, Arguments, Kind, Parameter};

use crate::names::camel_case;

/// Takes an object whose keys are the parameters' names in camel case. An error says what is wrong.
pub(crate) fn read(parameters: &[&Parameter], object: Value) -> Result<Arguments, String> {
    let Value::Object(mut object) = object else { return Err("the arguments must be an object".into()) };
    let mut arguments = Arguments::default();
    for parameter in parameters {
        let name = camel_case(parameter.name);
        match object.swap_remove(&name) {
            None | Some(Value::Null) if parameter.is_required => return Err(format!("`{name}` is missing")),
            None | Some(Value::Null) => {}
            Some(value) => arguments.insert(parameter, argument(&name, parameter.kind, value)?),
        }
    }
    match object.keys().next() {
        Some(unknown) => Err(format!("there is no option `{unknown}`")),
        None => Ok(arguments),
    }
}

fn argument(name: &str, kind: Kind, value: Value) -> Result<Argument, String> {
    let wrong = |wanted: &str| format!("`{name}` must be {wanted}");
    let list = |value, item: &dyn Fn(Value) -> Result<Argument, String>| match value {
        Value::Array(items) => items.into_iter().map(item).collect::<Result<_, _>>().map(Argument::List),
        _ => Err(wrong("an array")),
    };
    match (kind, value) {
        (Kind::Path, Value::String(path)) => Ok(Argument::Path(path.into())),
        (Kind::Text | Kind::Name, Value::String(text)) => Ok(Argument::Text(text)),
        (Kind::Path | Kind::Text | Kind::Name, _) => Err(wrong("a string")),
        (Kind::Choice(words), Value::String(word)) if words.contains(&&*word) => Ok(Argument::Text(word)),
        (Kind::Choice(words), _) => Err(wrong(&format!("one of {words:?}"))),
        (Kind::Integer, value) => value.as_i64().map(Argument::Integer).ok_or_else(|| wrong("an integer")),
        (Kind::Count | Kind::Place, value) => {
            let count = value.as_i64().filter(|count| *count >= 0);
            count.map(Argument::Integer).ok_or_else(|| wrong("an integer that is not negative"))
        }
        (Kind::Number, value) => value.as_f64().map(Argument::Number).ok_or_else(|| wrong("a number")),
        (Kind::Flag | Kind::Switch, value) => {
            value.as_bool().map(Argument::Flag).ok_or_else(|| wrong("true or false"))
        }
        (Kind::Paths, value) => list(value, &|item| argument(name, Kind::Path, item)),
        (Kind::Names, value) => list(value, &|item| argument(name, Kind::Name, item)),
        (Kind::Integers, value) => list(value, &|item| argument(name, Kind::Integer, item)),
        (Kind::List(members), value) => {
            let members = Parameter::each(members);
            list(value, &|item| read(&members, item).map(Argument::Object))
        }
    }
}
