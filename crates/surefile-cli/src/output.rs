//! Printing. On a terminal, text from a file must stay text.

use std::io::{self, IsTerminal, Write};

use surefile_text::names::escaped;

pub(crate) fn to_stdout(text: &str) -> io::Result<()> {
    styled_to_stdout(&safe_for(&io::stdout(), text))
}

/// For text that is escaped already. A reader that has had enough, such as `head`, is no error.
pub(crate) fn styled_to_stdout(text: &str) -> io::Result<()> {
    match print(io::stdout().lock(), text) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

pub(crate) fn to_stderr(text: &str) {
    let _ = print(io::stderr().lock(), &safe_for(&io::stderr(), text));
}

fn safe_for<'a>(stream: &impl IsTerminal, text: &'a str) -> std::borrow::Cow<'a, str> {
    if stream.is_terminal() { escaped(text, &['\n', '\t']) } else { text.into() }
}

fn print(mut stream: impl Write, text: &str) -> io::Result<()> {
    stream.write_all(format!("{text}\n").as_bytes())?;
    stream.flush()
}
