//! The arguments of a call, by name. Each front end fills them in, and [`Tool`](super::Tool) turns them into a request.

use std::path::PathBuf;

use super::{Kind, Parameter};

/// The values of a call's arguments. Each matches the [`Kind`] of its parameter.
#[derive(Debug, Default)]
pub struct Arguments(Vec<(&'static str, Argument)>);

/// The value of one argument.
#[derive(Debug)]
pub enum Argument {
    /// For [`Kind::Path`].
    Path(PathBuf),
    /// For [`Kind::Text`], [`Kind::Name`] and [`Kind::Choice`].
    Text(String),
    /// For [`Kind::Integer`], [`Kind::Count`] and [`Kind::Place`].
    Integer(i64),
    /// For [`Kind::Number`].
    Number(f64),
    /// For [`Kind::Flag`] and [`Kind::Switch`].
    Flag(bool),
    /// For the kinds that are lists.
    List(Vec<Argument>),
    /// An item of a [`Kind::List`].
    Object(Arguments),
}

/// The type of a field of a request.
pub(crate) trait FromArgument: Sized {
    /// The kind of its parameter, unless the declaration names another.
    const KIND: Kind;

    /// `None` if the argument is of another kind.
    fn from_argument(argument: Argument) -> Option<Self>;
}

/// A request, or a part of one. The `request!` macro implements this.
pub(crate) trait FromArguments: Sized {
    const PARAMETERS: &'static [Parameter];

    /// Builds the request by removing its arguments. A field whose argument is missing gets its type's default.
    fn from_arguments(arguments: &mut Arguments) -> Self;

    /// The request with every field at its default, for a constructor to fill in.
    fn blank() -> Self {
        Self::from_arguments(&mut Arguments::default())
    }
}

impl Arguments {
    /// Adds an argument, unless its value is one that counts as left out.
    pub fn insert(&mut self, parameter: &Parameter, value: Argument) {
        let is_left_out = match (parameter.kind, &value) {
            (Kind::Name, Argument::Text(text)) => text.trim().is_empty(),
            (Kind::Integer | Kind::Count, Argument::Integer(0)) => !parameter.is_required,
            _ => false,
        };
        if !is_left_out {
            self.0.push((parameter.name, value));
        }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(given, _)| *given == name)
    }

    /// Takes an argument out, so that a large text is not copied. A missing one gives the type's default.
    pub(crate) fn take<T: FromArgument + Default>(&mut self, name: &str) -> T {
        let index = self.0.iter().position(|(given, _)| *given == name);
        index.and_then(|index| T::from_argument(self.0.swap_remove(index).1)).unwrap_or_default()
    }
}

macro_rules! from_argument {
    ($($type:ty, $kind:ident: $pattern:pat => $value:expr;)*) => {$(
        impl FromArgument for $type {
            const KIND: Kind = Kind::$kind;

            fn from_argument(argument: Argument) -> Option<Self> {
                if let $pattern = argument { $value } else { None }
            }
        }
    )*};
}

from_argument! {
    PathBuf, Path: Argument::Path(path) => Some(path);
    String, Name: Argument::Text(text) => Some(text);
    i64, Integer: Argument::Integer(number) => Some(number);
    u64, Count: Argument::Integer(number) => number.try_into().ok();
    f64, Number: Argument::Number(number) => Some(number);
    bool, Flag: Argument::Flag(flag) => Some(flag);
}

impl<T: FromArgument> FromArgument for Option<T> {
    const KIND: Kind = match T::KIND {
        Kind::Flag => Kind::Switch,
        kind => kind,
    };

    fn from_argument(argument: Argument) -> Option<Self> {
        Some(T::from_argument(argument))
    }
}

impl<T: FromArgument> FromArgument for Vec<T> {
    const KIND: Kind = match T::KIND {
        Kind::Path => Kind::Paths,
        Kind::Name => Kind::Names,
        Kind::Integer => Kind::Integers,
        Kind::List(members) => Kind::List(members),
        _ => panic!("no parameter is a list of this kind"),
    };

    fn from_argument(argument: Argument) -> Option<Self> {
        let Argument::List(items) = argument else { return None };
        items.into_iter().map(T::from_argument).collect()
    }
}

/// A request is an argument only as an item of a list.
impl<T: FromArguments> FromArgument for T {
    const KIND: Kind = Kind::List(T::PARAMETERS);

    fn from_argument(argument: Argument) -> Option<Self> {
        let Argument::Object(mut arguments) = argument else { return None };
        Some(T::from_arguments(&mut arguments))
    }
}
