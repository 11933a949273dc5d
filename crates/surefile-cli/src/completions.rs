//! `surefile completions`.

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory};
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
    let with_words = |command: Command| {
        command.mut_args(|arg| match arg.get_id().as_str() {
            "tool" => arg.value_parser(PossibleValuesParser::new(&tools)),
            "settings" => arg.value_parser(PossibleValuesParser::new(&keys)),
            _ => arg,
        })
    };

    // Build a new command, because the generators would offer hidden ones too.
    let whole = Cli::command();
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned().map(with_words);
    let top = Command::new("surefile").version(env!("CARGO_PKG_VERSION")).args(whole.get_arguments());
    // Generate into memory, because the generators panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut with_words(top).subcommands(shown), "surefile", &mut script);
    output::bytes_to_stdout(&script)?;
    Ok(ExitCode::SUCCESS)
}
