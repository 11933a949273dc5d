//! From Python's arguments to a request, by the kinds of the tool's own parameters.

use std::sync::Mutex;

use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use serde_json::Value;
use surefile::host::{Argument, Arguments, Kind, Parameter, Tool};

use crate::lock_anyway;
use crate::objects::Object;

/// It can be used for one call only, so that a large text is not copied again.
#[pyclass(frozen, module = "_surefile.native")]
pub(crate) struct Request(Mutex<Option<Work>>);

pub(crate) enum Work {
    /// From a typed method.
    Typed(surefile::Request),
    /// A tool's name and arguments, as a model sent them.
    Json(String, Value),
}

#[pymethods]
impl Request {
    /// Unlike a model's JSON, these arguments are read strictly. `None` means that one is left out.
    #[staticmethod]
    fn typed(tool: &str, given: &Bound<'_, PyDict>) -> PyResult<Self> {
        let tool =
            Tool::named(tool).ok_or_else(|| PyValueError::new_err(format!("there is no tool {tool}")))?;
        let request = tool.request(arguments(&tool.parameters(), given)?);
        Ok(Work::Typed(request.map_err(|refusal| PyValueError::new_err(refusal.to_string()))?).into())
    }

    /// The engine parses the JSON, and refuses it unless it is an object.
    #[staticmethod]
    fn call(tool: String, arguments: Option<String>) -> Self {
        Work::Json(tool, arguments.into()).into()
    }
}

impl Request {
    pub(crate) fn take(&self) -> PyResult<Work> {
        lock_anyway(&self.0).take().ok_or_else(|| PyRuntimeError::new_err("the request was used before"))
    }
}

impl From<Work> for Request {
    fn from(work: Work) -> Self {
        Self(Mutex::new(Some(work)))
    }
}

pub(crate) fn count(name: &str, number: i64) -> PyResult<u64> {
    number.try_into().map_err(|_| PyValueError::new_err(format!("{name} must be 0 or more, not {number}")))
}

fn arguments(parameters: &[&Parameter], given: &Bound<'_, PyDict>) -> PyResult<Arguments> {
    for key in given.keys() {
        let name: &str = key.extract()?;
        if parameters.iter().all(|parameter| parameter.name != name) {
            return Err(PyTypeError::new_err(format!("{name:?} is none of {}", names(parameters))));
        }
    }
    let mut arguments = Arguments::default();
    for parameter in parameters {
        let name = parameter.name;
        match given.get_item(name)? {
            None if parameter.is_required => return Err(PyTypeError::new_err(format!("{name} is missing"))),
            Some(value) if parameter.is_required || !value.is_none() => {
                let argument =
                    argument(name, parameter.kind, &value).map_err(|error| named(name, error, value.py()))?;
                arguments.insert(parameter, argument);
            }
            _ => {}
        }
    }
    Ok(arguments)
}

fn argument(name: &str, kind: Kind, value: &Object<'_>) -> PyResult<Argument> {
    let list = |item: &dyn Fn(&Object<'_>) -> PyResult<Argument>| {
        value.try_iter()?.map(|each| item(&each?)).collect::<PyResult<_>>().map(Argument::List)
    };
    Ok(match kind {
        Kind::Path => Argument::Path(value.extract()?),
        Kind::Text | Kind::Name => Argument::Text(value.extract()?),
        Kind::Integer => Argument::Integer(value.extract()?),
        Kind::Flag | Kind::Switch => Argument::Flag(value.extract()?),
        Kind::Count | Kind::Place => {
            let number = value.extract()?;
            count(name, number)?;
            Argument::Integer(number)
        }
        Kind::Number => {
            let number: f64 = value.extract()?;
            if !number.is_finite() {
                return Err(PyValueError::new_err(format!("{name} must be finite, not {number}")));
            }
            Argument::Number(number)
        }
        Kind::Choice(words) => {
            let word: String = value.extract()?;
            if !words.contains(&word.as_str()) {
                return Err(PyValueError::new_err(format!("{name} must be one of {words:?}, not {word:?}")));
            }
            Argument::Text(word)
        }
        Kind::Paths => list(&|item| argument(name, Kind::Path, item))?,
        Kind::Names => list(&|item| argument(name, Kind::Name, item))?,
        Kind::Integers => list(&|item| argument(name, Kind::Integer, item))?,
        Kind::List(members) => {
            let members = Parameter::each(members);
            list(&|item| object(&members, item))?
        }
    })
}

/// An item of a list is a dict, or a tuple of its members in their order.
fn object(members: &[&Parameter], item: &Object<'_>) -> PyResult<Argument> {
    if let Ok(given) = item.cast::<PyDict>() {
        return arguments(members, given).map(Argument::Object);
    }
    let is_sequence = item.is_instance_of::<PyTuple>() || item.is_instance_of::<PyList>();
    if !is_sequence || item.len()? > members.len() {
        let wanted = format!("each item must be a dict or a tuple of {}", names(members));
        return Err(PyTypeError::new_err(format!("{wanted}, not {:.80}", item.repr()?.to_string())));
    }
    let given = PyDict::new(item.py());
    for (member, value) in members.iter().zip(item.try_iter()?) {
        given.set_item(member.name, value?)?;
    }
    arguments(members, &given).map(Argument::Object)
}

fn names(parameters: &[&Parameter]) -> String {
    format!("({})", Vec::from_iter(parameters.iter().map(|parameter| parameter.name)).join(", "))
}

/// Says which argument has the wrong type.
fn named(name: &str, error: PyErr, py: Python<'_>) -> PyErr {
    if error.is_instance_of::<PyTypeError>(py) {
        PyTypeError::new_err(format!("{name}: {}", error.value(py)))
    } else {
        error
    }
}
