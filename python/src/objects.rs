//! Turns the engine's results into Python objects, through their `Serialize` implementations.
//!
//! A struct becomes the class of the same name in `surefile.types`, with its fields as keywords. So a field that the
//! class lacks is an error, and is never dropped in silence.

use std::fmt;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use serde::ser::{self, Impossible, Serialize};

pub(crate) type Object<'py> = Bound<'py, PyAny>;

pub(crate) fn to_python<'py>(py: Python<'py>, value: &(impl Serialize + ?Sized)) -> PyResult<Object<'py>> {
    value.serialize(Serializer { py, tag: None }).map_err(|Error(error)| error)
}

/// Like [`to_python`], for an enum whose variant is named in the field `tag`. Python has the class for that instead.
pub(crate) fn variant_to_python<'py>(
    py: Python<'py>,
    value: &impl Serialize,
    tag: &'static str,
) -> PyResult<Object<'py>> {
    value.serialize(Serializer { py, tag: Some(tag) }).map_err(|Error(error)| error)
}

/// A class of `surefile.types`.
pub(crate) fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Object<'py>> {
    static TYPES: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    TYPES.get_or_try_init(py, || py.import("surefile.types").map(Bound::unbind))?.bind(py).getattr(name)
}

#[derive(Clone, Copy)]
struct Serializer<'py> {
    py: Python<'py>,
    tag: Option<&'static str>,
}

struct Sequence<'py> {
    py: Python<'py>,
    items: Vec<Object<'py>>,
}

struct Dictionary<'py> {
    entries: Bound<'py, PyDict>,
    key: Option<Object<'py>>,
}

struct Record<'py> {
    class: Object<'py>,
    fields: Bound<'py, PyDict>,
    tag: Option<&'static str>,
}

#[derive(Debug)]
struct Error(PyErr);

type Outcome<T> = Result<T, Error>;

macro_rules! plain_values {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Outcome<Object<'py>> {
            Ok(value.into_bound_py_any(self.py)?)
        }
    )*};
}

impl<'py> ser::Serializer for Serializer<'py> {
    type Ok = Object<'py>;
    type Error = Error;
    type SerializeSeq = Sequence<'py>;
    type SerializeTuple = Sequence<'py>;
    type SerializeMap = Dictionary<'py>;
    type SerializeStruct = Record<'py>;
    type SerializeTupleStruct = Impossible<Object<'py>, Error>;
    type SerializeTupleVariant = Impossible<Object<'py>, Error>;
    type SerializeStructVariant = Impossible<Object<'py>, Error>;

    plain_values! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
    }

    /// The engine then gives bytes and file names as they are, not spelled out as text.
    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome<Object<'py>> {
        Ok(PyBytes::new(self.py, bytes).into_any())
    }

    fn serialize_none(self) -> Outcome<Object<'py>> {
        Ok(self.py.None().into_bound(self.py))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Object<'py>> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Outcome<Object<'py>> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, name: &'static str) -> Outcome<Object<'py>> {
        Ok(class(self.py, name)?.call0()?)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Outcome<Object<'py>> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Outcome<Object<'py>> {
        let inner = value.serialize(self)?;
        Ok(match name {
            "OsString" => self.py.import("os")?.call_method1("fsdecode", (inner,))?,
            _ => class(self.py, name)?.call1((inner,))?,
        })
    }

    fn serialize_seq(self, len: Option<usize>) -> Outcome<Sequence<'py>> {
        Ok(Sequence { py: self.py, items: Vec::with_capacity(len.unwrap_or_default()) })
    }

    fn serialize_tuple(self, len: usize) -> Outcome<Sequence<'py>> {
        self.serialize_seq(Some(len))
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Dictionary<'py>> {
        Ok(Dictionary { entries: PyDict::new(self.py), key: None })
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Outcome<Record<'py>> {
        Ok(Record { class: class(self.py, name)?, fields: PyDict::new(self.py), tag: self.tag })
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Outcome<Self::SerializeTupleStruct> {
        Err(unsupported(name))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        _: &'static str,
        _: &T,
    ) -> Outcome<Object<'py>> {
        Err(unsupported(name))
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Outcome<Self::SerializeTupleVariant> {
        Err(unsupported(name))
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Outcome<Self::SerializeStructVariant> {
        Err(unsupported(name))
    }
}

impl<'py> ser::SerializeSeq for Sequence<'py> {
    type Ok = Object<'py>;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        self.items.push(to_python(self.py, value)?);
        Ok(())
    }

    fn end(self) -> Outcome<Object<'py>> {
        Ok(PyList::new(self.py, self.items)?.into_any())
    }
}

impl<'py> ser::SerializeTuple for Sequence<'py> {
    type Ok = Object<'py>;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        ser::SerializeSeq::serialize_element(self, value)
    }

    fn end(self) -> Outcome<Object<'py>> {
        Ok(PyTuple::new(self.py, self.items)?.into_any())
    }
}

impl<'py> ser::SerializeMap for Dictionary<'py> {
    type Ok = Object<'py>;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome<()> {
        self.key = Some(to_python(self.entries.py(), key)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        Ok(self.entries.set_item(self.key.take(), to_python(self.entries.py(), value)?)?)
    }

    fn end(self) -> Outcome<Object<'py>> {
        Ok(self.entries.into_any())
    }
}

impl<'py> ser::SerializeStruct for Record<'py> {
    type Ok = Object<'py>;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Outcome<()> {
        if self.tag != Some(name) {
            self.fields.set_item(name, to_python(self.fields.py(), value)?)?;
        }
        Ok(())
    }

    fn end(self) -> Outcome<Object<'py>> {
        Ok(self.class.call((), Some(&self.fields))?)
    }
}

fn unsupported(name: &str) -> Error {
    ser::Error::custom(format_args!("{name} has a shape that Python's types do not have"))
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(PyTypeError::new_err(message.to_string()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
