//! Internal to surefile: the `surefile` command, as a function that the Python package can carry too.

mod args;
mod completions;
mod config;
mod diff;
mod doctor;
mod examples;
mod history;
mod install;
mod logging;
mod man;
mod output;
mod pictures;
#[cfg_attr(unix, path = "platform/unix.rs")]
#[cfg_attr(windows, path = "platform/windows.rs")]
mod platform;
mod progress;
mod reference;
mod render;
mod serve;
mod setup;
mod terminal;
mod tool;
mod tool_flags;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command};
pub use crate::logging::init_logging;

/// The command could not be understood or set up. Its exit status is 2.
struct Usage(String);

impl<E: std::error::Error> From<E> for Usage {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// Runs the command. It takes over the process: its signals, its standard streams and, on bad usage, its end.
///
/// `args` begin with the command's name. A process that is not the `surefile` binary gives as `own_command` the
/// program and the first arguments that lead here again.
pub fn run(args: Vec<OsString>, own_command: Option<Vec<OsString>>) -> ExitCode {
    if let Some(command) = own_command {
        render::OWN_COMMAND.get_or_init(|| command);
    }
    init_logging();
    platform::prepare_process();

    let Cli { command, common } = Cli::parse_from(args);
    let outcome = match command {
        Command::Serve { dirs, tools, common: later } => serve::run(dirs, &tools, common.followed_by(later)),
        Command::Install { exclusive, trust, flags } => install::install(flags, exclusive, trust, common),
        Command::Uninstall { flags } => install::uninstall(flags, common),
        Command::Doctor { json, common: later } => doctor::run(common.followed_by(later), json),
        Command::History(command) => history::run(command, common),
        Command::Watch { common: later } => watch::run(common.followed_by(later)),
        Command::Config { json, common: later } => config::run(common.followed_by(later), json),
        Command::Completions { shell } => completions::run(shell),
        Command::Man => man::run(),
        Command::Reference => reference::run(),
        Command::Render { .. } => render::run(),
        Command::Tool(command) => tool::run(command, common),
    };
    outcome.unwrap_or_else(|Usage(message)| {
        output::to_stderr(&format!("surefile: {message}"));
        ExitCode::from(2)
    })
}
