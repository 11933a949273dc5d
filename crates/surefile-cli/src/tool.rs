//! The commands that run one tool.

use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use serde_json::json;
use surefile::host::{Argument, is_patch_tool};
use surefile::{Code, FileTools, Reply};
use surefile_text::{Document, Encoding, Hints};

use crate::args::{Common, ToolCommand};
use crate::tool_flags::NativeCommand;
use crate::{Usage, output, pictures, setup, terminal};

const DEFAULT_AGENT: &str = "cli";

/// Input that never reached a tool, refused as a tool would.
struct BadInput(Code, String);

pub(crate) fn run(mut command: ToolCommand, common: Common) -> Result<ExitCode, Usage> {
    let flags = std::mem::take(command.flags());
    let picture = if let ToolCommand::Native(native) = &command { native.picture } else { None };
    let mut common = common.followed_by(flags.common);
    if is_patch(&command) {
        // Whoever sends a patch here reads through the shell, so the ledger cannot know what it has read.
        common.settings.insert(0, ("tools".into(), "patch".into()));
    }
    let workspace = setup::workspace(common, flags.yes)?;
    let tools = match flags.agent.filter(|name| !name.is_empty()) {
        // No text is shown, so none may count as seen, and a stub would have no picture.
        _ if picture.is_some() => workspace.tools(),
        Some(name) => workspace.stored_tools(&name),
        None => workspace.stored_tools(DEFAULT_AGENT).for_any_conversation(),
    };

    let outcome =
        call(&tools, command).map_err(|BadInput(code, words)| (code, format!("error[{code}]: {words}")));
    let is_done = outcome.as_ref().is_ok_and(|reply| !reply.is_error());
    let printed = match &outcome {
        Ok(reply) if is_done && let Some(number) = picture => return pictures::print(reply, number),
        Ok(reply) if flags.json => output::json_to_stdout(reply),
        Err((code, text)) if flags.json => {
            output::json_to_stdout(&json!({"is_error": true, "kind": "refusal", "code": code, "text": text}))
        }
        Ok(Reply::Change(change)) if change.is_dry_run() && io::stdout().is_terminal() => {
            change.warnings().iter().for_each(|warning| output::to_stderr(&format!("warning: {warning}")));
            output::styled_to_stdout(&format!(
                "{}Dry run: nothing was saved.",
                terminal::diffs(change.files(), &io::stdout())
            ))
        }
        Ok(reply) if is_done => output::to_stdout(&pictures::described(reply)),
        refused => {
            output::to_stderr(refused.as_ref().map_or_else(|(_, text)| text.as_str(), Reply::text));
            Ok(())
        }
    };
    // The status still tells whether the call was carried out.
    if let Err(error) = printed {
        output::to_stderr(&format!("surefile: could not print the reply: {error}"));
    }
    Ok(if is_done { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn call(tools: &FileTools, command: ToolCommand) -> Result<Reply, BadInput> {
    let given_or_read = |given: Option<String>| given.map_or_else(|| read_input(128 << 20, "128 MiB"), Ok);
    Ok(match command {
        ToolCommand::Native(NativeCommand { tool, mut arguments, input, .. }) => {
            if let Some(parameter) = input {
                arguments.insert(parameter, Argument::Text(read_input(1 << 30, "1 GiB")?));
            }
            tool.request(arguments).map_or_else(Reply::Refusal, |request| tools.execute(request))
        }
        ToolCommand::ApplyPatch { patch, .. } => {
            tools.call("apply_patch", json!({"input": given_or_read(patch)?}))
        }
        // The library parses arguments that come as a string.
        ToolCommand::Call { tool, arguments, .. } => tools.call(&tool, given_or_read(arguments)?.into()),
    })
}

fn is_patch(command: &ToolCommand) -> bool {
    match command {
        ToolCommand::Native(_) => false,
        ToolCommand::ApplyPatch { .. } => true,
        ToolCommand::Call { tool, .. } => is_patch_tool(tool),
    }
}

/// UTF-8, or the UTF-16 with a byte-order mark that PowerShell saves. Anything else would be a guess.
fn read_input(most: u64, limit: &str) -> Result<String, BadInput> {
    let mut bytes = Vec::new();
    let read = io::stdin().lock().take(most + 1).read_to_end(&mut bytes);
    read.map_err(|error| {
        BadInput(Code::Io, format!("could not read standard input: {error}. Pipe the text in."))
    })?;
    if bytes.len() as u64 > most {
        return Err(BadInput(
            Code::TooLarge,
            format!("standard input is over the limit of {limit}. Send less at a time."),
        ));
    }
    String::from_utf8(bytes).or_else(|error| {
        let offset = error.utf8_error().valid_up_to();
        let bytes = error.into_bytes();
        let is_marked = |encoding: &Encoding| {
            matches!(encoding, Encoding::Wide { .. }) && bytes.starts_with(encoding.bom())
        };
        let marked = surefile_text::detect(&bytes, Hints::default()).ok().filter(is_marked);
        let document =
            marked.map(|encoding| Document::new(bytes, encoding)).filter(|document| document.invalid() == 0);
        document.map(|document| document.text().to_owned()).ok_or_else(|| {
            BadInput(
                Code::BadArguments,
                format!("standard input is not UTF-8, at byte {offset}. Convert it first, as with `iconv`."),
            )
        })
    })
}
