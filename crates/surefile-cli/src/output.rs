//! Printing. On a terminal, text from a file must stay text.

use std::io::{self, IsTerminal, Write};

use surefile_text::names::escaped;

/// A reader that has had enough, such as `head`, is no error.
pub(crate) fn to_stdout(text: &str) -> io::Result<()> {
    match print(io::stdout().lock(), text) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

pub(crate) fn to_stderr(text: &str) {
    let _ = print(io::stderr().lock(), text);
}

fn print(mut stream: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    let text = if stream.is_terminal() { escaped(text, &['\n', '\t']) } else { text.into() };
    stream.write_all(format!("{text}\n").as_bytes())?;
    stream.flush()
}
