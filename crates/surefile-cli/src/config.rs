//! `surefile config`.

use std::process::ExitCode;

use serde_json::{Value, json};
use surefile_text::names::escaped;

use crate::args::Common;
use crate::{Usage, output, setup};

/// Where the comments begin, unless a value is longer.
const COMMENT_COLUMN: usize = 32;

pub(crate) fn run(common: Common, as_json: bool) -> Result<ExitCode, Usage> {
    let report = setup::settings_report(&setup::workspace(common.clone(), false)?, &common);
    let text = in_toml(&report);
    if as_json {
        output::json_to_stdout(&output::success("settings", &text, report))?;
    } else {
        output::to_stdout(&text)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn in_toml(report: &Value) -> String {
    let mut lines = Vec::new();
    for (title, field) in [
        ("Root", "roots"),
        ("State directory", "state_dir"),
        ("Your settings file", "user_file"),
        ("Also denied: what is named in", "ignore_files"),
    ] {
        let colon = if title.contains(':') { "" } else { ":" };
        lines.extend(
            items(&report[field]).iter().filter_map(plain).map(|path| format!("# {title}{colon} {path}")),
        );
    }
    lines.push(String::new());
    for entries in items(&report["settings"]).chunk_by(|a, b| a["key"] == b["key"]) {
        let key = entries[0]["key"].as_str().unwrap_or_default();
        if let [entry] = entries {
            lines.push(sourced(&format!("{key} = {}", value_in_toml(&entry["value"])), entry));
            continue;
        }
        lines.push(format!("{key} = ["));
        for entry in entries {
            let line = |item| sourced(&format!("  {},", value_in_toml(item)), entry);
            lines.extend(items(&entry["value"]).iter().map(line));
        }
        lines.push("]".into());
    }
    lines.join("\n")
}

fn sourced(line: &str, entry: &Value) -> String {
    let source = if entry["source"] == "set" { "--set" } else { "default" };
    format!("{line:COMMENT_COLUMN$} # {}", plain(&entry["path"]).unwrap_or(source.into()))
}

/// JSON's strings, numbers and booleans are valid TOML, except for one control character that JSON leaves unescaped.
fn value_in_toml(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(value_in_toml)).join(", ")),
        Value::Object(fields) if !fields.is_empty() => {
            let pair = |(key, value)| format!("{} = {}", value_in_toml(&json!(key)), value_in_toml(value));
            format!("{{ {} }}", Vec::from_iter(fields.iter().map(pair)).join(", "))
        }
        _ => value.to_string().replace('\u{7F}', "\\u007F"),
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A path must not be able to end its comment.
fn plain(path: &Value) -> Option<String> {
    Some(escaped(path.as_str()?, &[]).into())
}
