//! A settings file while it is edited in memory, and the changes that were made to it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files::{self, Original};
use super::layout::{self, Repair};
use super::{Outcome, json_text, toml_text};

/// Each step changes the text and the value side by side, and fails unless the text then parses to that value.
#[derive(Clone)]
pub(crate) struct Draft {
    pub(super) path: PathBuf,
    /// `None` if the file does not exist.
    pub(super) original: Option<Original>,
    pub(super) text: String,
    value: Value,
    pub(super) changes: Vec<Change>,
}

/// One thing that `install` did to a file. This is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Change {
    /// A key was new. An object or a list is recorded as empty, and each thing in it as a further change.
    Created {
        keys: Vec<String>,
        value: Value,
    },
    Replaced {
        keys: Vec<String>,
        before: Value,
        value: Value,
    },
    /// An item was put at the end of a list.
    Added {
        keys: Vec<String>,
        value: Value,
    },
}

/// One step from an old list to a new one. Its index assumes that the earlier steps are done.
pub(super) enum ListEdit<'a> {
    Insert(usize, &'a Value),
    Replace(usize, &'a Value),
    Remove(usize),
}

impl Draft {
    /// A file that does not exist is taken as empty.
    pub(crate) fn open(path: &Path) -> Outcome<Self> {
        let mut draft = Self { original: files::read(path)?, ..Self::empty(path) };
        if let Some(original) = &draft.original {
            draft.text = original.text.clone();
        }
        draft.value = draft.parse(&draft.text).map_err(|cause| {
            format!("cannot parse {}: {cause}. Mend the file, and try again.", path.display())
        })?;
        Ok(draft)
    }

    pub(super) fn empty(path: &Path) -> Self {
        Self { path: path.into(), original: None, text: String::new(), value: json!({}), changes: Vec::new() }
    }

    pub(crate) fn get(&self, keys: &[impl AsRef<str>]) -> Option<&Value> {
        keys.iter().try_fold(&self.value, |value, key| value.get(key.as_ref()))
    }

    pub(super) fn is_changed(&self) -> bool {
        self.text != self.original.as_ref().map_or("", |original| &original.text)
    }

    /// Sets a key, and makes the objects that lead to it.
    pub(super) fn set(&mut self, keys: &[&str], value: Value) -> Outcome<()> {
        if self.get(keys) == Some(&value) {
            return Ok(());
        }
        for depth in 1..keys.len() {
            match self.get(&keys[..depth]) {
                Some(Value::Object(_)) => {}
                Some(Value::Null) => self.set(&keys[..depth], json!({}))?,
                Some(_) => return Err(self.wrong_type(&keys[..depth], "an object")),
                None => self.changes.push(Change::Created { keys: owned(&keys[..depth]), value: json!({}) }),
            }
        }
        self.changes.push(match self.get(keys) {
            Some(before) => {
                Change::Replaced { keys: owned(keys), before: before.clone(), value: value.clone() }
            }
            None => Change::Created { keys: owned(keys), value: value.clone() },
        });
        self.write(keys, Some(value))
    }

    /// Sets a key unless the user has chosen a value for it.
    pub(super) fn set_default(&mut self, keys: &[&str], value: Value) -> Outcome<()> {
        if self.get(keys).is_some() { Ok(()) } else { self.set(keys, value) }
    }

    /// Puts an item at the end of a list, unless it is there.
    pub(super) fn add(&mut self, keys: &[&str], item: Value) -> Outcome<()> {
        if self.get(keys).is_none_or(Value::is_null) {
            self.set(keys, json!([]))?;
        }
        let mut items =
            self.get(keys).and_then(Value::as_array).ok_or(self.wrong_type(keys, "a list"))?.clone();
        if items.contains(&item) {
            return Ok(());
        }
        items.push(item.clone());
        self.changes.push(Change::Added { keys: owned(keys), value: item });
        self.write(keys, Some(items.into()))
    }

    pub(super) fn add_all(&mut self, keys: &[&str], items: &[&str]) -> Outcome<()> {
        items.iter().try_for_each(|item| self.add(keys, json!(item)))
    }

    /// Takes changes back, the latest first. One that the user has since altered stays, except in an `entry` that
    /// the changes created: a host would not start with half an entry, so that goes whole.
    pub(super) fn undo(&mut self, changes: &[Change], entry: &[&str]) -> Outcome<()> {
        let created_entry = changes.iter().any(|change| change.creates(entry));
        for change in changes.iter().rev() {
            let keys = Vec::from_iter(change.keys().iter().map(String::as_str));
            let Some(now) = self.get(&keys) else { continue };
            match change {
                _ if created_entry && keys == entry => self.write(&keys, None)?,
                _ if created_entry && keys.starts_with(entry) => {}
                Change::Created { value, .. } if now == value && !self.holds_comment(&keys) => {
                    self.write(&keys, None)?
                }
                Change::Replaced { before, value, .. } if now == value => {
                    self.write(&keys, Some(before.clone()))?
                }
                Change::Added { value, .. } => {
                    let mut items = now.as_array().cloned().unwrap_or_default();
                    if let Some(index) = items.iter().rposition(|item| item == value) {
                        items.remove(index);
                        self.write(&keys, Some(items.into()))?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Applies the repairs, unless that would change what the file means.
    pub(super) fn repair(&mut self, repairs: &[Repair]) {
        let text = layout::repaired(&self.text, repairs);
        if text != self.text && self.parse(&text).is_ok_and(|value| pruned(&value) == pruned(&self.value)) {
            self.text = text;
        }
    }

    /// Sets a key in the text, or with `None` removes it.
    pub(super) fn write(&mut self, keys: &[&str], value: Option<Value>) -> Outcome<()> {
        let Some((last, parents)) = keys.split_last() else { return Ok(()) };
        let edited = if self.is_toml() {
            toml_text::write(&self.text, keys, self.get(keys), value.as_ref())
        } else {
            json_text::write(&self.text, keys, self.get(keys), value.as_ref())
        };
        let parent = parents.iter().fold(&mut self.value, |value, key| &mut value[key]);
        match value {
            Some(value) => parent[last] = value,
            None => drop(parent.as_object_mut().map(|object| object.shift_remove(*last))),
        }
        let checked = edited.and_then(|text| Some((self.parse(&text).ok()?, text)));
        let Some((value, text)) = checked.filter(|(value, _)| pruned(value) == pruned(&self.value)) else {
            return Err(format!(
                "cannot change `{}` in {} safely. If one of those keys stands twice, merge the two, and try again.",
                keys.join("."),
                self.path.display()
            ));
        };
        let repairs = if self.is_toml() { toml_text::repairs(&self.text) } else { Vec::new() };
        (self.value, self.text) = (value, text);
        self.repair(&repairs);
        Ok(())
    }

    fn holds_comment(&self, keys: &[&str]) -> bool {
        !self.is_toml() && json_text::holds_comment(&self.text, keys)
    }

    fn parse(&self, text: &str) -> Outcome<Value> {
        if self.is_toml() { toml_text::parse(text) } else { json_text::parse(text) }
    }

    fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "toml")
    }

    pub(super) fn wrong_type(&self, keys: &[&str], wanted: &str) -> String {
        format!(
            "`{}` in {} is not {wanted}. Mend the file, and try again.",
            keys.join("."),
            self.path.display()
        )
    }
}

impl Change {
    pub(super) fn keys(&self) -> &[String] {
        let (Self::Created { keys, .. } | Self::Replaced { keys, .. } | Self::Added { keys, .. }) = self;
        keys
    }

    pub(super) fn value(&self) -> &Value {
        let (Self::Created { value, .. } | Self::Replaced { value, .. } | Self::Added { value, .. }) = self;
        value
    }

    pub(super) fn creates(&self, wanted: &[&str]) -> bool {
        matches!(self, Self::Created { keys, .. } if keys == wanted)
    }
}

/// A list is changed item by item, so that the items that stay keep their comments and spelling.
pub(super) fn list_edits<'a>(old: &[Value], new: &'a [Value]) -> Vec<ListEdit<'a>> {
    let mut edits = Vec::new();
    let (mut old, mut index) = (old, 0);
    while !old.is_empty() || index < new.len() {
        let remaining = new.len() - index;
        if old.first() == new.get(index) || old.len() == remaining {
            if old[0] != new[index] {
                edits.push(ListEdit::Replace(index, &new[index]));
            }
            old = &old[1..];
            index += 1;
        } else if old.len() > remaining {
            edits.push(ListEdit::Remove(index));
            old = &old[1..];
        } else {
            edits.push(ListEdit::Insert(index, &new[index]));
            index += 1;
        }
    }
    edits
}

/// `value`, inside an object for each of these keys.
pub(super) fn nested(keys: &[&str], value: &Value) -> Value {
    keys.iter().rev().fold(value.clone(), |inner, key| json!({*key: inner}))
}

/// The value without its empty objects and lists. TOML does not write a table that only contains other tables.
fn pruned(value: &Value) -> Value {
    let Value::Object(fields) = value else { return value.clone() };
    let fields = fields.iter().map(|(key, value)| (key.clone(), pruned(value)));
    Value::Object(fields.filter(|(_, value)| *value != json!({}) && *value != json!([])).collect())
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|&key| key.into()).collect()
}
