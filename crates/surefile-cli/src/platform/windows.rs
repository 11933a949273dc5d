//! The process and its console, on Windows.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
pub(crate) use std::os::windows::io::AsHandle as Stream;

pub(crate) fn prepare_process() {}

pub(crate) fn confine_process(most_memory: u64) {
    if let Err(error) = surefile_windows::confine_this_process(most_memory.try_into().unwrap_or(usize::MAX)) {
        tracing::warn!(%error, "could not limit the process's memory");
    }
}

/// Standard input if that is the console, because only it is read as Unicode.
#[allow(clippy::disallowed_methods, reason = "it is no file of the user's")]
pub(crate) fn keyboard() -> io::Result<Box<dyn Read>> {
    Ok(if io::stdin().is_terminal() { Box::new(io::stdin()) } else { Box::new(File::open("CONIN$")?) })
}

pub(crate) fn width(stream: &impl Stream) -> Option<u16> {
    terminal_size::terminal_size_of(stream).map(|(width, _)| width.0)
}

/// A console prints escape sequences as they are until it is told otherwise. Other terminals set `TERM`.
pub(crate) fn shows_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && (anstyle_query::windows::enable_ansi_colors() == Some(true) || std::env::var_os("TERM").is_some())
}

pub(crate) fn is_pipe(stream: &impl Stream) -> bool {
    let kind = |handle| winapi_util::file::typ(File::from(handle));
    stream.as_handle().try_clone_to_owned().and_then(kind).is_ok_and(|kind| kind.is_pipe())
}
