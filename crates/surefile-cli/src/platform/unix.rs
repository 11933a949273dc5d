//! The process and its terminal, on Linux and macOS.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
pub(crate) use std::os::fd::AsFd as Stream;

use rustix::fs::{FileType, OFlags};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The most open files that macOS allows. It starts a process with 256, and Linux usually with 1,024.
const OPEN_FILES: u64 = 10_240;

pub(crate) fn prepare_process() {
    // The library never writes past the file-size limit, but SQLite or a redirected output may.
    if let Err(error) = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default()) {
        tracing::warn!(%error, "could not handle SIGXFSZ");
    }
    // A change of many files holds their locks and directories open.
    set_limit(Resource::Nofile, |own| own.max(OPEN_FILES));
}

/// macOS does not enforce the limit on memory.
pub(crate) fn confine_process(most_memory: u64) {
    set_limit(Resource::As, |own| own.min(most_memory));
    // A crash is expected now and then, and must leave no core file in the user's directory.
    set_limit(Resource::Core, |_| 0);
}

/// The input of the terminal that standard error goes to.
#[allow(clippy::disallowed_methods, reason = "it is no file of the user's")]
pub(crate) fn keyboard() -> io::Result<Box<dyn Read>> {
    let is_readable = rustix::fs::fcntl_getfl(io::stderr()).is_ok_and(|flags| flags.contains(OFlags::RDWR));
    Ok(Box::new(if is_readable {
        File::from(io::stderr().as_fd().try_clone_to_owned()?)
    } else {
        File::open("/dev/tty")?
    }))
}

pub(crate) fn width(stream: &impl Stream) -> Option<u16> {
    rustix::termios::tcgetwinsize(stream).ok().map(|size| size.ws_col)
}

pub(crate) fn shows_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
}

pub(crate) fn is_pipe(stream: &impl Stream) -> bool {
    let kind = rustix::fs::fstat(stream).map(|stat| FileType::from_raw_mode(stat.st_mode));
    matches!(kind, Ok(FileType::Fifo | FileType::Socket))
}

fn set_limit(resource: Resource, change: impl FnOnce(u64) -> u64) {
    let limit = getrlimit(resource);
    let wanted = change(limit.current.unwrap_or(u64::MAX)).min(limit.maximum.unwrap_or(u64::MAX));
    if let Err(error) = setrlimit(resource, Rlimit { current: Some(wanted), ..limit }) {
        tracing::warn!(?resource, %error, "could not set a resource limit");
    }
}
