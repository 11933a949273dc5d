//! How a tool's parameters are declared, and the JSON Schema that follows from that.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

/// Declares a request whose fields are a tool's parameters.
///
/// The one declaration gives the struct, its setters, the parameters and the conversion from [`Arguments`]. The schema,
/// the JSON parser, the command line's flags and Python's keywords all follow from the parameters.
///
/// A field is written `ROLE field as "name": Type = Kind`, under a doc comment that describes it to models and people.
/// The name defaults to the field's, and the [`Kind`] to that of the type. The roles are:
///
/// - `required`: the constructor takes it.
/// - `optional`: it has a setter, and its type's default stands for "left out".
/// - `without_setter`: like `optional`, but Rust callers set it through methods that are written by hand.
/// - `unlisted`: like `without_setter`, and the schema leaves it out.
/// - `flattened`: the field is a request itself, and its parameters count as this one's.
///
/// [`Arguments`]: super::Arguments
macro_rules! request {
    (
        $(#[$attribute:meta])*
        pub struct $request:ident {
            $(
                $(#[doc = $doc:literal])*
                $role:ident $field:ident $(as $name:literal)? : $type:ident $(<$inner:tt>)? $(= $kind:ident)?,
            )*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug)]
        #[must_use]
        pub struct $request {
            $(pub(crate) $field: $type $(<$inner>)?,)*
        }

        impl $request {
            $(request!(@setter $role $(#[doc = $doc])* $field: $type $(<$inner>)?);)*
        }

        impl $crate::base::request::FromArguments for $request {
            const PARAMETERS: &'static [$crate::base::request::Parameter] = &[$(
                request!(@parameter $role, request!(@name $field $($name)?), concat!($($doc),*),
                    $type $(<$inner>)?, $($kind)?),
            )*];

            fn from_arguments(arguments: &mut $crate::base::request::Arguments) -> Self {
                Self { $($field: request!(@take $role, arguments, request!(@name $field $($name)?)),)* }
            }
        }
    };

    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $name:literal) => { $name };

    (@kind $type:ty,) => { <$type as $crate::base::request::FromArgument>::KIND };
    (@kind $type:ty, $kind:ident) => { $crate::base::request::Kind::$kind };

    (@parameter flattened, $name:expr, $doc:expr, $type:ty,) => {
        $crate::base::request::Parameter::all_of::<$type>()
    };
    (@parameter unlisted, $name:expr, $doc:expr, $type:ty, $($kind:ident)?) => {
        $crate::base::request::Parameter::unlisted($name, request!(@kind $type, $($kind)?))
    };
    (@parameter required, $name:expr, $doc:expr, $type:ty, $($kind:ident)?) => {
        $crate::base::request::Parameter::required($name, request!(@kind $type, $($kind)?), $doc)
    };
    (@parameter $role:ident, $name:expr, $doc:expr, $type:ty, $($kind:ident)?) => {
        $crate::base::request::Parameter::optional($name, request!(@kind $type, $($kind)?), $doc)
    };

    (@take flattened, $arguments:ident, $name:expr) => {
        $crate::base::request::FromArguments::from_arguments($arguments)
    };
    (@take $role:ident, $arguments:ident, $name:expr) => { $arguments.take($name) };

    (@setter optional $(#[$doc:meta])* $field:ident: String) => {
        request!(@method $(#[$doc])* $field: impl Into<String> => $field.into());
    };
    (@setter optional $(#[$doc:meta])* $field:ident: Option<String>) => {
        request!(@method $(#[$doc])* $field: impl Into<String> => Some($field.into()));
    };
    (@setter optional $(#[$doc:meta])* $field:ident: Option<PathBuf>) => {
        request!(@method $(#[$doc])* $field: impl Into<PathBuf> => Some($field.into()));
    };
    (@setter optional $(#[$doc:meta])* $field:ident: Option<$inner:ty>) => {
        request!(@method $(#[$doc])* $field: $inner => Some($field));
    };
    (@setter optional $(#[$doc:meta])* $field:ident: $type:ty) => {
        request!(@method $(#[$doc])* $field: $type => $field);
    };
    (@setter $($other:tt)*) => {};

    (@method $(#[$doc:meta])* $field:ident: $input:ty => $value:expr) => {
        $(#[$doc])*
        pub fn $field(mut self, $field: $input) -> Self {
            self.$field = $value;
            self
        }
    };
}

/// Makes an enum the type of a parameter, with a word for each variant.
macro_rules! choice {
    ($type:ident { $($word:literal => $variant:ident),* $(,)? }) => {
        impl $crate::base::request::FromArgument for $type {
            const KIND: $crate::base::request::Kind = $crate::base::request::Kind::Choice(&[$($word),*]);

            fn from_argument(argument: $crate::base::request::Argument) -> Option<Self> {
                match String::from_argument(argument)?.as_str() {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

/// One parameter of a tool.
#[derive(Debug, Serialize)]
pub struct Parameter {
    /// Its name in JSON.
    pub name: &'static str,
    /// The values that it takes.
    pub kind: Kind,
    /// Whether a call must have it.
    pub is_required: bool,
    /// Whether the schema has it. Others are accepted because models send them, or because a reply names them.
    pub is_listed: bool,
    /// What it means, for a model or a person.
    pub description: &'static str,
    /// If this is not empty, the entry is only a placeholder for these parameters of a flattened request.
    #[serde(skip)]
    members: &'static [Parameter],
}

/// The values that a parameter takes.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The path of a file or directory.
    Path,
    /// Text that may be empty.
    Text,
    /// Text that counts as left out when it is empty.
    Name,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Any integer. Zero counts as left out.
    Integer,
    /// An integer that is not negative. Zero counts as left out.
    Count,
    /// An integer that is not negative, where zero has a meaning.
    Place,
    /// Any finite number, zero included.
    Number,
    /// True or false.
    Flag,
    /// True or false, where leaving it out means neither.
    Switch,
    /// A list of paths.
    Paths,
    /// A list of strings.
    Names,
    /// A list of integers.
    Integers,
    /// A list of objects with these parameters.
    List(#[serde(serialize_with = "each_member")] &'static [Parameter]),
}

impl Parameter {
    /// Each parameter of a list, including those that a flattened request brings.
    pub fn each(list: &'static [Parameter]) -> Vec<&'static Parameter> {
        let mut all = Vec::with_capacity(list.len());
        for parameter in list {
            match parameter.members {
                [] => all.push(parameter),
                members => all.extend(Self::each(members)),
            }
        }
        all
    }

    pub(crate) const fn required(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { is_required: true, ..Self::optional(name, kind, description) }
    }

    pub(crate) const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Self {
        // A doc comment begins with a space.
        let description = description.trim_ascii_start();
        Self { name, kind, is_required: false, is_listed: true, description, members: &[] }
    }

    pub(crate) const fn unlisted(name: &'static str, kind: Kind) -> Self {
        Self { is_listed: false, ..Self::optional(name, kind, "") }
    }

    /// Stands for all the parameters of a request.
    pub(crate) const fn all_of<T: super::FromArguments>() -> Self {
        Self { members: T::PARAMETERS, ..Self::unlisted("", Kind::Flag) }
    }
}

fn each_member<S: Serializer>(members: &&'static [Parameter], serializer: S) -> Result<S::Ok, S::Error> {
    Parameter::each(members).serialize(serializer)
}

/// The schema is flat and uses few keywords, because clients and model APIs each reject some part of JSON Schema.
///
/// Descriptions are given for the outermost `described_levels` of objects.
pub(super) fn schema(parameters: Vec<&Parameter>, described_levels: usize) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for parameter in parameters.into_iter().filter(|parameter| parameter.is_listed) {
        let mut property = match parameter.kind {
            Kind::Path | Kind::Text | Kind::Name => json!({"type": "string"}),
            Kind::Choice(words) => json!({"type": "string", "enum": words}),
            Kind::Integer | Kind::Count | Kind::Place => json!({"type": "integer"}),
            Kind::Number => json!({"type": "number"}),
            Kind::Paths | Kind::Names => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Integers => json!({"type": "array", "items": {"type": "integer"}}),
            Kind::List(members) => {
                let items = schema(Parameter::each(members), described_levels.saturating_sub(1));
                Value::from_iter([("type", "array".into()), ("items", items)])
            }
            Kind::Flag | Kind::Switch => json!({"type": "boolean"}),
        };
        if described_levels > 0 && !parameter.description.is_empty() {
            property["description"] = parameter.description.into();
        }
        properties.insert(parameter.name.into(), property);
        if parameter.is_required {
            required.push(parameter.name);
        }
    }
    // `json!` would copy the properties, and a server builds every schema as it starts.
    Value::from_iter([
        ("type", "object".into()),
        ("properties", Value::Object(properties)),
        ("required", required.into()),
    ])
}
