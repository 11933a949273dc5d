//! Reading a settings file: the user's own, or a project's `.surefile.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use surefile_text::line_span;
use surefile_text::names::{escaped, nearest};
use toml::de::DeTable;
use toml::{Spanned, Value};

use super::report::{Given, Source};
use super::{Settings, SetupError, keys};
use crate::config::rules::{Restrictions, is_rule};
use crate::config::text::decode;

/// A repository may come from anyone, so its own file can only restrict.
const PROJECT_KEYS: [&str; 3] = ["deny", "ask", "secrets.block"];

/// Adds a project's restrictions. Returns what the file set, and a warning for each key that a project may not set.
pub(crate) fn add_project_file(
    path: &Path,
    bytes: &[u8],
    restrictions: &mut Restrictions,
) -> Result<(Vec<Given>, Vec<String>), SetupError> {
    let mut settings = Settings { restrictions: std::mem::take(restrictions), ..Settings::new() };
    let mut warnings = Vec::new();
    let mut apply = |key: &str, value: &Value| {
        if PROJECT_KEYS.contains(&key) {
            return keys::apply(&mut settings, key, value, &Source::Project(path.into()));
        }
        if is_misplaced_restriction(key, value) {
            return Err(format!(
                "`{key}` would restrict nothing; write `deny`, `ask` or `secrets.block`, above any [table]"
            ));
        }
        let warning = format!(
            "`{key}` in {} is ignored: a project can set only `deny`, `ask` and `secrets.block`",
            path.display()
        );
        warnings.push(escaped(&warning, &[]).into_owned());
        Ok(())
    };
    for_each_key(path, bytes, |key, value| match value.as_table() {
        Some(table) if key == "secrets" => {
            table.iter().try_for_each(|(inner, value)| apply(&format!("{key}.{inner}"), value))
        }
        _ => apply(key, value),
    })?;
    *restrictions = settings.restrictions;
    Ok((settings.given, warnings))
}

/// Gives each top-level key to `apply`. An error gets the file's name and the line.
pub(super) fn for_each_key(
    path: &Path,
    bytes: &[u8],
    mut apply: impl FnMut(&str, &Value) -> Result<(), String>,
) -> Result<(), SetupError> {
    let text = &*decode(bytes);
    let error_at = |offset: usize, cause: &str| {
        let offset = text.floor_char_boundary(offset);
        SetupError(format!("{}, line {}: {cause}", path.display(), line_span(text, offset..offset).start()))
    };
    if let Some(offset) = text.find('\0') {
        return Err(error_at(offset, "this is not UTF-8 text; save the file as UTF-8"));
    }
    let table: BTreeMap<Spanned<String>, Value> = toml::from_str(text)
        .map_err(|error| error_at(error.span().map_or(0, |span| span.start), error.message()))?;
    let mut apply = |key: &str, value: &Value| {
        if any_string(value, &|text| text.contains('\u{FFFD}')) {
            return Err(format!("`{key}` is not valid UTF-8; save the file as UTF-8"));
        }
        apply(key, value)
    };
    for (key, value) in &table {
        let name = key.get_ref();
        if let Err(cause) = apply(name, value) {
            // A list may run over many lines, so look for the item that has this same fault by itself.
            let fails_alike =
                |item: &Value| apply(name, &Value::Array(vec![item.clone()])).err().as_ref() == Some(&cause);
            let index = value.as_array().and_then(|items| items.iter().position(fails_alike));
            let offset = index.and_then(|index| item_offset(text, name, index));
            return Err(error_at(offset.unwrap_or(key.span().start), &cause));
        }
    }
    Ok(())
}

fn item_offset(text: &str, key: &str, index: usize) -> Option<usize> {
    let table = DeTable::parse(text).ok()?.into_inner();
    Some(table.get(key)?.get_ref().as_array()?.get(index)?.span().start)
}

/// Whether a key that a project may not set was meant as a restriction: misspelled, or inside a table.
fn is_misplaced_restriction(key: &str, value: &Value) -> bool {
    let name = key.rsplit('.').next().unwrap_or(key);
    match value {
        _ if name == "allow" => false,
        Value::Table(table) => table.iter().any(|(inner, value)| is_misplaced_restriction(inner, value)),
        _ => any_string(value, &is_rule) || !nearest(name, ["deny", "ask", "block"]).is_empty(),
    }
}

/// Whether `test` holds for any string in the value, the keys of its tables included.
fn any_string(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_string(item, test)),
        Value::Table(table) => table.iter().any(|(key, value)| test(key) || any_string(value, test)),
        _ => false,
    }
}
