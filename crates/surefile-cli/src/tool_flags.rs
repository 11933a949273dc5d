//! The commands that are named after a native tool. Their flags are made from the tool's own parameters.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Subcommand, value_parser};
use surefile::host::{Argument, Arguments, Kind, Parameter, Tool};

use crate::args::ToolFlags;
use crate::examples;

/// How a tool appears as a command. A parameter that is not mentioned here becomes a flag of its own name.
struct Layout {
    tool: &'static str,
    about: &'static str,
    examples: &'static str,
    /// The parameters that are given by position, each with its name in the usage line.
    positional: &'static [(&'static str, &'static str)],
    /// Parameters with a shorter flag than their name. An agent that knows the tool tries the name, so that works too.
    renamed: &'static [(&'static str, &'static str)],
    /// Parameters for which a person expects another default than a model does.
    defaults: &'static [(&'static str, &'static str)],
    /// The parameter that is read from standard input.
    input: Option<&'static str>,
    has_pictures: bool,
}

const ON_A_FILE: Layout = Layout {
    tool: "",
    about: "",
    examples: "",
    positional: &[("file_path", "FILE")],
    renamed: &[],
    defaults: &[],
    input: None,
    has_pictures: false,
};
const SEARCH: Layout = Layout { positional: &[("pattern", "PATTERN"), ("path", "PATH")], ..ON_A_FILE };

const LAYOUTS: [Layout; 5] = [
    Layout {
        tool: "read",
        about: "Show text with line numbers, an outline, a document or an image, or list a directory",
        examples: examples::READ,
        has_pictures: true,
        ..ON_A_FILE
    },
    Layout {
        tool: "edit",
        about: "Replace text in a file that was read",
        examples: examples::EDIT,
        renamed: &[("old_string", "old"), ("new_string", "new")],
        ..ON_A_FILE
    },
    Layout {
        tool: "write",
        about: "Create a file from standard input, or replace one that was read in full",
        examples: examples::WRITE,
        input: Some("content"),
        ..ON_A_FILE
    },
    Layout {
        tool: "grep",
        about: "Search the text of files",
        examples: examples::GREP,
        defaults: &[("output_mode", "content")],
        ..SEARCH
    },
    Layout {
        tool: "glob",
        about: "Find files by name, the latest changed first",
        examples: examples::GLOB,
        ..SEARCH
    },
];

const PICTURE: &str = "picture";

/// A parsed command.
#[derive(Debug)]
pub(crate) struct NativeCommand {
    pub(crate) tool: &'static Tool,
    pub(crate) arguments: Arguments,
    /// The parameter that must still be read from standard input.
    pub(crate) input: Option<&'static Parameter>,
    pub(crate) picture: Option<NonZeroUsize>,
    pub(crate) flags: ToolFlags,
}

impl Subcommand for NativeCommand {
    fn augment_subcommands(parent: Command) -> Command {
        parent.subcommands(LAYOUTS.iter().map(Layout::command))
    }

    fn augment_subcommands_for_update(parent: Command) -> Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        LAYOUTS.iter().any(|layout| layout.tool == name)
    }
}

impl FromArgMatches for NativeCommand {
    fn from_arg_matches(parent: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen =
            LAYOUTS.iter().find_map(|layout| Some((layout, parent.subcommand_matches(layout.tool)?)));
        let (layout, matches) = chosen.ok_or_else(|| clap::Error::new(ErrorKind::InvalidSubcommand))?;
        let mut arguments = Arguments::default();
        for parameter in layout.parameters() {
            if let Some(value) = value_of(parameter, matches) {
                arguments.insert(parameter, value);
            }
        }
        let tool = layout.native_tool();
        Ok(Self {
            tool,
            arguments,
            input: tool.parameters().into_iter().find(|parameter| Some(parameter.name) == layout.input),
            picture: if layout.has_pictures { matches.get_one(PICTURE).copied() } else { None },
            flags: ToolFlags::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, parent: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(parent)?;
        Ok(())
    }
}

impl Layout {
    fn native_tool(&self) -> &'static Tool {
        Tool::named(self.tool).expect("each command is named after a native tool")
    }

    /// The parameters that are on the command line. Of those that no schema lists, only ripgrep's short flags are.
    fn parameters(&self) -> impl Iterator<Item = &'static Parameter> {
        let all = self.native_tool().parameters().into_iter();
        all.filter(|parameter| Some(parameter.name) != self.input)
            .filter(|parameter| parameter.is_listed || short_flag(parameter).is_some())
    }

    /// The command's flags are added only if it is used.
    fn command(&self) -> Command {
        Command::new(self.tool).about(self.about).after_help(self.examples).defer(|command| {
            let layout = LAYOUTS.iter().find(|layout| layout.tool == command.get_name());
            layout.expect("the command was named after its layout").with_flags(command)
        })
    }

    fn with_flags(&self, command: Command) -> Command {
        let mut command = command.args(self.parameters().map(|parameter| self.arg(parameter)));
        if self.has_pictures {
            let picture = Arg::new(PICTURE)
                .long(PICTURE)
                .value_name("N")
                .value_parser(value_parser!(NonZeroUsize))
                .conflicts_with("json")
                .help(
                    "Print only the bytes of the reply's picture with this number, to redirect into a file",
                );
            command = command.arg(picture);
        }
        ToolFlags::augment_args(command)
    }

    fn arg(&self, parameter: &'static Parameter) -> Arg {
        let look_up = |table: &[(&str, &'static str)]| {
            table.iter().find(|(name, _)| *name == parameter.name).map(|(_, value)| *value)
        };
        let help = match parameter.description {
            "" => "The file",
            description => description.trim_end_matches('.'),
        };
        let mut arg = typed(Arg::new(parameter.name), parameter).required(parameter.is_required).help(help);
        if let Some(default) = look_up(self.defaults) {
            arg = arg.default_value(default);
        }
        if let Some(value_name) = look_up(self.positional) {
            // A mistyped flag must not be taken for the value.
            return arg.value_name(value_name).allow_hyphen_values(false);
        }
        let own_name = parameter.name.replace('_', "-");
        match (short_flag(parameter), look_up(self.renamed)) {
            (Some(letter), _) => arg.short(letter).hide(true),
            (None, Some(shorter)) => arg.long(shorter).alias(own_name),
            (None, None) => arg.long(own_name),
        }
    }
}

fn short_flag(parameter: &Parameter) -> Option<char> {
    parameter.name.strip_prefix('-')?.parse().ok()
}

fn typed(arg: Arg, parameter: &Parameter) -> Arg {
    let last_word = parameter.name.rsplit('_').next().unwrap_or_default().to_uppercase();
    match parameter.kind {
        Kind::Flag => arg.action(ArgAction::SetTrue),
        Kind::Switch => arg
            .value_name("BOOL")
            .value_parser(value_parser!(bool))
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        Kind::Path => arg.value_name("PATH").value_parser(value_parser!(PathBuf)),
        Kind::Text => arg.value_name("TEXT").allow_hyphen_values(true),
        Kind::Name => arg.value_name(last_word).allow_hyphen_values(true),
        Kind::Choice(words) => arg.value_name(last_word).value_parser(PossibleValuesParser::new(words)),
        Kind::Integer => arg.value_name("N").value_parser(value_parser!(i64)).allow_negative_numbers(true),
        Kind::Count | Kind::Place => arg.value_name("N").value_parser(value_parser!(i64).range(0..)),
        Kind::Number | Kind::Paths | Kind::Names | Kind::Integers | Kind::List(_) => {
            unreachable!(
                "no command has a parameter like `{}`; such tools are run with `call`",
                parameter.name
            )
        }
    }
}

fn value_of(parameter: &Parameter, matches: &ArgMatches) -> Option<Argument> {
    let name = parameter.name;
    match parameter.kind {
        Kind::Flag => Some(Argument::Flag(matches.get_flag(name))),
        Kind::Switch => matches.get_one(name).copied().map(Argument::Flag),
        Kind::Path => matches.get_one(name).cloned().map(Argument::Path),
        Kind::Integer | Kind::Count | Kind::Place => matches.get_one(name).copied().map(Argument::Integer),
        _ => matches.get_one(name).cloned().map(Argument::Text),
    }
}
