//! `surefile completions`.

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use surefile::Workspace;

use crate::args::Cli;
use crate::{Usage, output};

pub(crate) fn run(shell: Shell) -> Result<ExitCode, Usage> {
    let workspace = Workspace::builder([""; 0]).build()?;
    let tools = Vec::from_iter(workspace.tool_definitions().iter().map(|tool| tool.name().to_owned()));
    let report = workspace.settings_report();
    let settings = report["settings"].as_array().into_iter().flatten();
    let keys = Vec::from_iter(settings.filter_map(|setting| Some(format!("{}=", setting["key"].as_str()?))));
    let with_words = |arg: Arg| match arg.get_id().as_str() {
        "tool" => arg.value_parser(PossibleValuesParser::new(&tools)),
        "settings" => arg.value_parser(PossibleValuesParser::new(&keys)),
        _ => arg,
    };
    let copy = |command: &Command| {
        let own_flags =
            command.get_arguments().filter(|arg| !["help", "version"].contains(&arg.get_id().as_str()));
        let about = command.get_about().cloned().unwrap_or_default();
        Command::new(command.get_name().to_owned()).about(about).args(own_flags.cloned().map(with_words))
    };

    // Make a new command, because the generators would offer hidden ones too.
    let mut whole = Cli::command().disable_help_subcommand(true);
    whole.build();
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).map(copy);
    let mut top = copy(&whole).version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    // Generate into memory, because the generators panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut top, "surefile", &mut script);
    output::bytes_to_stdout(&script)?;
    Ok(ExitCode::SUCCESS)
}
