//! A cell's outputs, each in the one form that is of most use to a model.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::{Cell, Members, get, json, multiline, object};

/// The output types, by their names in nbformat 4 and 3, in order of preference.
const IMAGES: [&str; 6] = ["image/png", "image/jpeg", "image/gif", "image/webp", "png", "jpeg"];
const TEXTS: [&str; 8] =
    ["text/markdown", "text/plain", "text", "text/latex", "latex", "application/json", "text/html", "html"];

/// What running a cell gave.
#[derive(Debug, PartialEq, Eq)]
pub enum Output {
    /// Text, under a label: `stdout`, `stderr`, `result` or `error`.
    Text(String, String),
    /// An image file. It is empty if its base64 is broken.
    Image(Vec<u8>),
    /// Something of this media type, which has no use as text.
    Other(String),
}

impl Cell<'_> {
    /// Its outputs, and for a Markdown cell the images attached to it.
    pub fn outputs(&self) -> Vec<Output> {
        let attachments = object(&self.members, "attachments").unwrap_or_default();
        let mut outputs: Vec<_> =
            attachments.values().filter_map(|raw| best_form(&json::members(raw)?)).collect();
        let stored = self.members.get("outputs").and_then(|raw| json::items(raw)).unwrap_or_default();
        for next in stored.into_iter().filter_map(|raw| read(&json::members(raw)?)) {
            match (outputs.last_mut(), next) {
                (Some(Output::Text(label, text)), Output::Text(same, more))
                    if *label == same && same.starts_with("std") =>
                {
                    *text += &more
                }
                (_, next) => outputs.push(next),
            }
        }
        for output in &mut outputs {
            if let Output::Text(_, text) = output {
                *text = as_on_screen(text);
            }
        }
        outputs
    }
}

fn read(output: &Members<'_>) -> Option<Output> {
    match get::<String>(output, "output_type")?.as_str() {
        "stream" => {
            let is_error = get::<String>(output, "name")
                .or_else(|| get(output, "stream"))
                .is_some_and(|name| name == "stderr");
            Some(Output::Text(
                if is_error { "stderr" } else { "stdout" }.into(),
                multiline(output.get("text")?)?,
            ))
        }
        "error" | "pyerr" => {
            let [name, value] = ["ename", "evalue"].map(|key| get::<String>(output, key).unwrap_or_default());
            let mut lines = get::<Vec<String>>(output, "traceback").unwrap_or_default();
            lines
                .extend((!lines.iter().any(|line| line.contains(&name))).then(|| format!("{name}: {value}")));
            Some(Output::Text("error".into(), lines.join("\n")))
        }
        // nbformat 3 has no `data` object, and stores the forms directly in the output.
        _ => best_form(object(output, "data").as_ref().unwrap_or(output)),
    }
}

fn best_form(forms: &Members<'_>) -> Option<Output> {
    if let Some(encoded) = IMAGES.iter().find_map(|name| multiline(forms.get(*name)?)) {
        let encoded: Vec<_> = encoded.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        return Some(Output::Image(STANDARD_PAD_INDIFFERENT.decode(encoded).unwrap_or_default()));
    }
    let mut texts = TEXTS
        .iter()
        .filter_map(|name| forms.get(*name))
        .map(|raw| multiline(raw).unwrap_or_else(|| (*raw).into()));
    // Such as `<IPython.core.display.HTML object>`, which only stands for another form.
    let is_stand_in = |text: &String| {
        text.starts_with("<IPython.") || text.starts_with("<Figure") || text.starts_with("<matplotlib.figure")
    };
    let other =
        forms.keys().find(|name| (name.contains('/') || *name == "svg") && !TEXTS.contains(&name.as_str()));
    match (texts.clone().find(|text| !is_stand_in(text)), other) {
        (None, Some(other)) => Some(Output::Other(other.clone())),
        (text, _) => text.or_else(|| texts.next()).map(|text| Output::Text("result".into(), text)),
    }
}

/// The text as a terminal would show it: without colour codes, and with only the last state of a progress bar.
fn as_on_screen(text: &str) -> String {
    let mut pieces = text.split('\u{1B}');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        plain += match piece.as_bytes().first() {
            Some(b'[') => {
                piece[1..].split_once(|last| ('@'..='~').contains(&last)).map_or("", |(_, rest)| rest)
            }
            // A link, which ends at a bell or at the next escape.
            Some(b']') => piece.split_once('\u{7}').map_or("", |(_, rest)| rest),
            _ => piece.strip_prefix('\\').unwrap_or(piece),
        };
    }
    let last_state = |line| str::rsplit(line, '\r').find(|state| !state.is_empty()).unwrap_or_default();
    plain.trim_end().split('\n').map(last_state).collect::<Vec<_>>().join("\n")
}
