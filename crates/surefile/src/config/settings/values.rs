//! Reading the value of a setting. An error says what the value must be.

use surefile_text::Encoding;
use toml::Value;

use super::ForcedEncoding;
use crate::base::request::Served;
use crate::config::patterns::Patterns;

/// One of these words, each with its meaning.
pub(super) struct Choice<T: 'static>(pub(super) &'static [(&'static str, T)]);

/// `true` or `false`.
pub(super) struct Flag;

/// A whole number that is at least this.
pub(super) struct AtLeast(pub(super) i64);

/// Whatever this function accepts.
pub(super) struct Parsed<T>(pub(super) fn(&Value) -> Result<T, String>);

/// A kind of value, which is read as a `T`.
pub(super) trait ValueKind<T> {
    fn read(&self, value: &Value) -> Result<T, String>;

    /// The words that are accepted, if there is a fixed list.
    fn choices(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// The smallest number that is accepted.
    fn least(&self) -> Option<i64> {
        None
    }
}

impl<T: Copy> ValueKind<T> for Choice<T> {
    fn read(&self, value: &Value) -> Result<T, String> {
        let given = value.as_str().unwrap_or_default().trim();
        match self.0.iter().find(|(word, _)| given.eq_ignore_ascii_case(word)) {
            Some((_, meaning)) => Ok(*meaning),
            None => Err(format!("must be one of \"{}\"", self.choices().join("\", \""))),
        }
    }

    fn choices(&self) -> Vec<&'static str> {
        self.0.iter().map(|(word, _)| *word).collect()
    }
}

impl ValueKind<bool> for Flag {
    fn read(&self, value: &Value) -> Result<bool, String> {
        value.as_bool().ok_or_else(|| "must be true or false, without quotes".to_owned())
    }
}

impl<T: TryFrom<i64>> ValueKind<T> for AtLeast {
    fn read(&self, value: &Value) -> Result<T, String> {
        let number = value.as_integer().filter(|&number| number >= self.0);
        number
            .and_then(|number| number.try_into().ok())
            .ok_or_else(|| format!("must be a whole number, at least {}, without quotes or a unit", self.0))
    }

    fn least(&self) -> Option<i64> {
        Some(self.0)
    }
}

impl<T> ValueKind<T> for Parsed<T> {
    fn read(&self, value: &Value) -> Result<T, String> {
        self.0(value)
    }
}

/// The strings of a list. A single string counts as a list of one.
pub(super) fn strings(value: &Value) -> Option<Vec<&str>> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(Value::as_str).collect()
}

pub(super) fn tools(value: &Value) -> Result<Served, String> {
    let lists = strings(value).ok_or("must be a list of tools and sets, such as [\"patch\", \"grep\"]")?;
    Served::named(lists.into_iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty()))
}

pub(super) fn pattern_lines(value: &Value) -> Result<Vec<&str>, &'static str> {
    strings(value).ok_or("must be a list of patterns, such as [\"*.conf\"]")
}

pub(super) fn patterns(value: &Value) -> Result<Patterns, String> {
    Patterns::new(pattern_lines(value)?).map_err(bad_pattern)
}

pub(super) fn rules<T>(value: &Value, parse: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    let texts = strings(value).ok_or("must be a list of rules, such as [\"FileRead(.env)\"]")?;
    texts.into_iter().map(parse).collect()
}

pub(super) fn encodings(value: &Value) -> Result<Vec<ForcedEncoding>, String> {
    const WANTED: &str = "must map patterns to encodings, such as { \"*.csv\" = \"shift_jis\" }";
    let mut rows = Vec::from_iter(value.as_table().ok_or(WANTED)?);
    rows.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.len()));
    let read = |(pattern, label): (&String, &Value)| {
        let label = label.as_str().ok_or(WANTED)?;
        let unknown = || {
            format!("names an unknown encoding, \"{label}\"; use a name such as \"gbk\" or \"windows-1251\"")
        };
        Ok((
            Patterns::new([pattern.as_str()]).map_err(bad_pattern)?,
            Encoding::for_label(label).ok_or_else(unknown)?,
        ))
    };
    rows.into_iter().map(read).collect()
}

pub(super) fn aliases(value: &Value) -> Result<Vec<(String, String)>, String> {
    let pair = |(seen, real): (&String, &Value)| {
        Some((seen.clone(), real.as_str().filter(|_| !seen.is_empty())?.to_owned()))
    };
    let pairs = value.as_table().and_then(|table| table.iter().map(pair).collect());
    pairs.ok_or_else(|| {
        "must map text as the model sees it to text in files, such as { \"<r>\" = \"<result>\" }".into()
    })
}

fn bad_pattern(cause: String) -> String {
    format!("holds a bad pattern: {cause}")
}
