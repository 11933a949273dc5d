//! The commands and their flags.
//!
//! `defer` builds the flags of only the command that runs, which shortens every start. A doc comment on a struct of
//! flags would then replace that command's own description, so those structs have plain comments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};

use crate::examples;
use crate::install::Host;
use crate::tool_flags::NativeCommand;

/// Read, edit and write files for an AI agent, without blind changes or lost work.
#[derive(Debug, Parser)]
#[command(name = "surefile", version, after_help = examples::TOP)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) common: Common,
}

// Flags that go with every command, before its name or after.
#[derive(Clone, Debug, Default, Args)]
pub(crate) struct Common {
    /// A directory that may be used; repeat for more. Relative paths start at the first [default: the current one]
    #[arg(long = "root", value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) roots: Vec<PathBuf>,
    /// A settings file, applied after the user's own
    #[arg(long = "config", value_name = "FILE")]
    pub(crate) configs: Vec<PathBuf>,
    /// One setting, applied last. VALUE is in TOML; a bare word is a string
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub(crate) settings: Vec<(String, String)>,
    /// The user's own settings file, which need not exist [default: surefile/config.toml in $XDG_CONFIG_HOME]
    #[arg(long, value_name = "FILE")]
    pub(crate) user_config: Option<PathBuf>,
    /// Where locks, journals, history and ledgers are kept [default: $SUREFILE_STATE_DIR, else the platform's place]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) state_dir: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Serve the tools over MCP, on standard input and output
    #[command(after_help = examples::SERVE)]
    Serve {
        /// The roots [default: the client's, else the current directory]
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        dirs: Vec<PathBuf>,
        /// Sets and single tools, separated by commas. The sets: native, filesystem, text-editor, patch [default: native]
        #[arg(long, value_name = "LIST")]
        tools: Vec<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Add surefile to a host's settings, and keep all else in them
    ///
    /// Any --root, --config, --set, --user-config and --state-dir go into the host's entry.
    #[command(after_help = examples::INSTALL)]
    Install {
        /// Turn the host's own file tools off
        #[arg(long, requires = "host")]
        exclusive: bool,
        /// Let the host run surefile's tools without asking
        #[arg(long, requires = "host")]
        trust: bool,
        #[command(flatten)]
        flags: HostFlags,
    },
    /// Take out of a host's settings what install put in
    #[command(after_help = examples::UNINSTALL)]
    Uninstall {
        #[command(flatten)]
        flags: HostFlags,
    },
    /// Start the server as each host would, try a read and an edit, and report what is in force
    #[command(after_help = examples::DOCTOR)]
    Doctor {
        /// Print the report as one line of JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        common: Common,
    },
    #[command(flatten)]
    Tool(ToolCommand),
    #[command(flatten)]
    History(HistoryCommand),
    /// Print each change under the roots as a JSON line, and guard an editor's unsaved files
    ///
    /// Each input line {"unsaved": [PATH, ...]} replaces the list of files that no change may touch while this runs.
    #[command(after_help = examples::WATCH)]
    Watch {
        #[command(flatten)]
        common: Common,
    },
    /// Print the settings in force, and where each came from
    #[command(after_help = examples::CONFIG)]
    Config {
        /// Print them as one line of JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Print the script that makes a shell complete this command
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = examples::MAN)]
    Man,
    /// Print the tools, settings and refusal codes of this release as JSON
    #[command(hide = true)]
    Reference,
    /// Decode images and PDF for another surefile process of the same release
    #[command(hide = true)]
    Render {
        #[arg(value_parser = [surefile_media::worker::PROTOCOL])]
        protocol: String,
    },
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum ToolCommand {
    #[command(flatten)]
    Native(NativeCommand),
    /// Apply a patch in the format of OpenAI's apply_patch, all or nothing
    #[command(after_help = examples::APPLY_PATCH)]
    ApplyPatch {
        /// The text of the patch [default: standard input]
        patch: Option<String>,
        #[command(flatten)]
        flags: ToolFlags,
    },
    /// Run any tool as a model would, with its arguments in JSON
    #[command(after_help = examples::CALL)]
    Call {
        /// Its name, such as multi_edit, move, copy or delete
        tool: String,
        /// The arguments [default: standard input]
        #[arg(value_name = "JSON")]
        arguments: Option<String>,
        #[command(flatten)]
        flags: ToolFlags,
    },
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum HistoryCommand {
    /// List the changes that agents made under the roots, the latest first
    #[command(after_help = examples::HISTORY)]
    History {
        /// Only the changes of this file, or with --clear of this folder
        file: Option<PathBuf>,
        /// The most changes to list
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: usize,
        /// Erase the changes, and every copy of those files' content in the state directory
        #[arg(long, conflicts_with = "limit")]
        clear: bool,
        #[command(flatten)]
        flags: HistoryFlags,
    },
    /// Show the diff of a change in history
    #[command(after_help = examples::SHOW)]
    Show {
        /// Its number in `surefile history`
        id: u64,
        /// Print all of this file's text as it was before the change, instead
        #[arg(long, value_name = "FILE", conflicts_with = "after")]
        before: Option<PathBuf>,
        /// The same as it was after the change
        #[arg(long, value_name = "FILE")]
        after: Option<PathBuf>,
        #[command(flatten)]
        flags: HistoryFlags,
    },
    /// Print the net change as one patch for `git apply`
    #[command(after_help = examples::DIFF)]
    Diff {
        /// The first change to include, instead of all of history
        id: Option<u64>,
        /// List the files with their counts of added and removed lines, instead
        #[arg(long, conflicts_with_all = ["before", "after"])]
        stat: bool,
        /// Print all of this file's text as it was before the changes, instead
        #[arg(long, value_name = "FILE", conflicts_with = "after")]
        before: Option<PathBuf>,
        /// The same as it is now
        #[arg(long, value_name = "FILE")]
        after: Option<PathBuf>,
        #[command(flatten)]
        flags: HistoryFlags,
    },
    /// Take back one change of any agent, by default the latest
    #[command(after_help = examples::UNDO)]
    Undo {
        /// The number of a change in `surefile history`, or a file for its latest change
        #[arg(value_name = "ID|FILE")]
        file: Option<PathBuf>,
        /// The number of a change, even if a file has that name
        #[arg(long, conflicts_with = "file")]
        id: Option<u64>,
        /// Changes nothing, as an undo never asks
        #[arg(long = "yes", hide = true)]
        _yes: bool,
        #[command(flatten)]
        flags: HistoryFlags,
    },
    /// Take back a change and every later one
    #[command(after_help = examples::REWIND)]
    Rewind {
        /// Its number in `surefile history`
        id: u64,
        /// Leave this file or folder as it is; may be repeated
        #[arg(long, value_name = "FILE")]
        skip: Vec<PathBuf>,
        /// Take back only this file
        #[arg(long, value_name = "FILE", conflicts_with = "skip")]
        only: Option<PathBuf>,
        /// Show what would happen to each file, and change nothing
        #[arg(long, conflicts_with = "plan")]
        dry_run: bool,
        /// Do not ask, but go on only if this is still the `plan` that --dry-run --json gave
        #[arg(long)]
        plan: Option<String>,
        /// Do not ask first, as it otherwise does on a terminal
        #[arg(long)]
        yes: bool,
        #[command(flatten)]
        flags: HistoryFlags,
    },
}

impl HistoryCommand {
    pub(crate) fn flags(&mut self) -> &mut HistoryFlags {
        let (Self::History { flags, .. }
        | Self::Show { flags, .. }
        | Self::Diff { flags, .. }
        | Self::Undo { flags, .. }
        | Self::Rewind { flags, .. }) = self;
        flags
    }
}

#[derive(Debug, Default, Args)]
pub(crate) struct HistoryFlags {
    /// Print the result as one line of JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) common: Common,
}

// Flags of `install` and `uninstall`.
#[derive(Debug, Args)]
pub(crate) struct HostFlags {
    /// The host; leave it out to list those that are found
    pub(crate) host: Option<Host>,
    /// Use the project's settings, not your own
    #[arg(long)]
    pub(crate) project: bool,
    /// Show the diff and save nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) common: Common,
}

// Flags of the commands that run a tool.
#[derive(Debug, Default, Args)]
pub(crate) struct ToolFlags {
    /// Whose ledger of reads to use; a/b starts with what a has read [default: cli]
    #[arg(long, value_name = "NAME", env = "SUREFILE_AGENT")]
    pub(crate) agent: Option<String>,
    /// Print the result as one line of JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// Approve the change
    #[arg(long)]
    pub(crate) yes: bool,
    #[command(flatten)]
    pub(crate) common: Common,
}

impl ToolCommand {
    pub(crate) fn flags(&mut self) -> &mut ToolFlags {
        match self {
            Self::Native(NativeCommand { flags, .. })
            | Self::ApplyPatch { flags, .. }
            | Self::Call { flags, .. } => flags,
        }
    }
}

impl Common {
    /// Clap's global flags would let those after the command's name replace those before it.
    pub(crate) fn followed_by(mut self, later: Self) -> Self {
        self.roots.extend(later.roots);
        self.configs.extend(later.configs);
        self.settings.extend(later.settings);
        self.user_config = later.user_config.or(self.user_config);
        self.state_dir = later.state_dir.or(self.state_dir);
        self
    }
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE, such as stale=merge")?;
    Ok((key.into(), value.into()))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn a_command_keeps_its_description_when_its_flags_are_added() {
        for mut command in Cli::command().get_subcommands().cloned() {
            let listed = command.get_about().cloned();
            command.build();
            assert!(listed.is_some() && command.get_about() == listed.as_ref(), "{}", command.get_name());
        }
    }
}
