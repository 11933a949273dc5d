//! `surefile man`: one page for all the commands, made from their help.

use std::process::ExitCode;

use clap::{Arg, Command, CommandFactory};
use roff::{Inline, Roff, bold, italic, roman};

use crate::args::Cli;
use crate::{Usage, output};

const CLOSING_SECTIONS: [(&str, &[(&str, &str)]); 3] = [
    (
        "EXIT STATUS",
        &[("0", "Done."), ("1", "Refused. Nothing was changed."), ("2", "Bad usage or settings.")],
    ),
    (
        "ENVIRONMENT",
        &[
            ("SUREFILE_AGENT", "The default for --agent."),
            ("SUREFILE_LOG", "Logs to standard error at this level: warn, debug or trace."),
            ("SUREFILE_STATE_DIR", "The state directory."),
            ("XDG_CONFIG_HOME, XDG_STATE_HOME", "In place of ~/.config and ~/.local/state."),
            ("NO_COLOR", "Turns colour off."),
        ],
    ),
    (
        "FILES",
        &[
            ("~/.config/surefile/config.toml", "Your settings. The config command lists the keys."),
            ("~/.local/state/surefile", "Locks, journals, history and the ledgers of what was read."),
            ("~/.local/share/surefile-install", "What install did to each host's settings, for uninstall."),
            (".surefile.toml, .surefileignore", "In a root: more rules, which can only restrict."),
        ],
    ),
];

pub(crate) fn run() -> Result<ExitCode, Usage> {
    let mut whole = Cli::command().disable_help_subcommand(true);
    whole.build();
    let mut page = Roff::new();
    page.control("TH", ["SUREFILE", "1", "\"\"", concat!("surefile ", env!("CARGO_PKG_VERSION"))]);
    page.control("SH", ["NAME"]).text([roman(format!("surefile - {}", about(&whole)))]);
    page.control("SH", ["SYNOPSIS"]).text([roman(usage(&mut whole))]);
    page.control("SH", ["OPTIONS"]).text([roman("These go before a command's name or after it.")]);
    whole.get_arguments().for_each(|arg| describe(&mut page, arg));

    page.control("SH", ["COMMANDS"]);
    for mut command in whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned() {
        page.control("SS", [usage(&mut command).as_str()]);
        for (index, paragraph) in about(&command).split("\n\n").enumerate() {
            if index > 0 {
                page.control("PP", []);
            }
            page.text([roman(format!("{}.", paragraph.trim_end_matches('.')))]);
        }
        let is_own = |arg: &&Arg| whole.get_arguments().all(|common| common.get_id() != arg.get_id());
        command.get_arguments().filter(is_own).for_each(|arg| describe(&mut page, arg));
        page.control("PP", []).control("nf", []);
        for line in command.get_after_help().map(ToString::to_string).unwrap_or_default().lines() {
            page.text([roman(line)]);
        }
        page.control("fi", []);
    }

    for (title, terms) in CLOSING_SECTIONS {
        page.control("SH", [title]);
        for &(term, meaning) in terms {
            page.control("TP", []).text([bold(term)]).text([roman(meaning)]);
        }
    }
    output::bytes_to_stdout(page.render().as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn about(command: &Command) -> String {
    command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default()
}

fn usage(command: &mut Command) -> String {
    command.render_usage().to_string().trim_start_matches("Usage: ").into()
}

fn describe(page: &mut Roff, arg: &Arg) {
    let Some(mut help) = arg.get_help().filter(|_| !arg.is_hide_set()).map(ToString::to_string) else {
        return;
    };
    let mut term: Vec<Inline> = Vec::from_iter(arg.get_long().map(|long| bold(format!("--{long}"))));
    if arg.get_action().takes_values() {
        term.extend((!term.is_empty()).then(|| roman(" ")));
        term.extend(arg.get_value_names().into_iter().flatten().map(|name| italic(name.as_str())));
        let choices =
            Vec::from_iter(arg.get_possible_values().iter().map(|value| value.get_name().to_owned()));
        help.extend((!choices.is_empty()).then(|| format!(": {}", choices.join(", "))));
        help.extend(arg.get_default_values().iter().map(|value| format!(" [default: {}]", value.display())));
    }
    page.control("TP", []).text(term).text([roman(help)]);
}
