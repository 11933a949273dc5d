//! The setting `lsp`.

use surefile_check::ServerConfig;
use surefile_text::names::nearest;
use toml::Value;

const WANTED: &str =
    "must be \"auto\", or a list such as [{ command = [\"ruff\", \"server\"], extensions = [\"py\"] }]";
const FIELDS: [&str; 3] = ["command", "extensions", "options"];

#[derive(Clone, Debug)]
pub(crate) enum Lsp {
    Auto,
    Named(Vec<ServerConfig>),
}

pub(super) fn read(value: &Value) -> Result<Lsp, String> {
    match value {
        Value::String(word) if word.trim().eq_ignore_ascii_case("auto") => Ok(Lsp::Auto),
        Value::Array(servers) => servers.iter().map(server).collect::<Result<_, _>>().map(Lsp::Named),
        Value::Table(_) => Ok(Lsp::Named(vec![server(value)?])),
        _ => Err(format!("{WANTED}, or [] for none")),
    }
}

fn server(value: &Value) -> Result<ServerConfig, String> {
    let table = value.as_table().ok_or(WANTED)?;
    if let Some(unknown) = table.keys().find(|key| !FIELDS.contains(&key.as_str())) {
        return Err(match nearest(unknown, FIELDS).first() {
            Some(near) => format!("has no field `{unknown}`; did you mean `{near}`?"),
            None => format!("has no field `{unknown}`; the fields are {}", FIELDS.join(", ")),
        });
    }
    let words = |field: &str, example: &str| {
        let is_word = |word: &&str| !word.trim().is_empty();
        let value =
            table.get(field).filter(|value| !value.as_str().is_some_and(|text| text.contains([' ', ','])));
        let words = value.and_then(super::values::strings).filter(|words| words.first().is_some_and(is_word));
        words.ok_or_else(|| format!("needs `{field}` for each server, as a list such as {example}"))
    };
    let (command, extensions) =
        (words("command", "[\"ruff\", \"server\"]")?, words("extensions", "[\"py\"]")?);
    let options = table.get("options").map(serde_json::to_value).transpose();
    let options = options.map_err(|error| format!("has `options` that JSON cannot hold: {error}"))?;
    Ok(ServerConfig::new(command[0], &command[1..], &extensions, options))
}
