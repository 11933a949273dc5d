//! Printing. On a terminal, text from a file must stay text.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use serde_json::{Value, json};
use surefile_text::names::escaped;

pub(crate) fn to_stdout(text: &str) -> io::Result<()> {
    styled_to_stdout(&safe_for(&io::stdout(), text))
}

/// Prints one line of JSON.
pub(crate) fn json_to_stdout(value: &impl Serialize) -> io::Result<()> {
    to_stdout(&serde_json::to_string(value)?)
}

/// What `--json` prints for a command that succeeded and is no tool. `details` is an object of further fields.
pub(crate) fn success(kind: &str, text: &str, details: Value) -> Value {
    let mut all = json!({"is_error": false, "text": text, "kind": kind});
    if let (Value::Object(all), Value::Object(details)) = (&mut all, details) {
        all.extend(details);
    }
    all
}

/// For text that is escaped already.
pub(crate) fn styled_to_stdout(text: &str) -> io::Result<()> {
    bytes_to_stdout(format!("{text}\n").as_bytes())
}

/// It is no error if the reader has exited, as `head` does.
pub(crate) fn bytes_to_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// A failure is ignored, since there is nowhere left to report it.
pub(crate) fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(format!("{}\n", safe_for(&io::stderr(), text)).as_bytes());
}

fn safe_for<'a>(stream: &impl IsTerminal, text: &'a str) -> std::borrow::Cow<'a, str> {
    if stream.is_terminal() { escaped(text, &['\n', '\t']) } else { text.into() }
}
