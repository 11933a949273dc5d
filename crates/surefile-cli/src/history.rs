//! A person's commands: `history`, `show`, `diff`, `undo` and `rewind`.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use surefile::{Answer, Change, History, PastChange, Question, Refusal, Reply};
use surefile_text::names::{escaped, printable};

use crate::args::{Common, HistoryCommand};
use crate::{Usage, diff, output, setup, terminal};

/// How many names a row of `history` has room for.
const MOST_NAMES: usize = 3;

pub(crate) fn run(mut command: HistoryCommand, common: Common) -> Result<ExitCode, Usage> {
    let flags = std::mem::take(command.flags());
    let yes = matches!(command, HistoryCommand::Rewind { yes: true, .. });
    let only_prints = matches!(
        command,
        HistoryCommand::Show { .. }
            | HistoryCommand::Diff { .. }
            | HistoryCommand::Rewind { dry_run: true, .. }
            | HistoryCommand::History { clear: false, .. }
    );
    if let HistoryCommand::Undo { file, id, .. } = &mut command
        && let Some(number) = id_in(file.as_deref())?
    {
        *id = Some(number);
    }
    let workspace = setup::workspace(common.followed_by(flags.common), yes)?;
    if let HistoryCommand::Diff { id, stat: false, before: None, after: None, .. } = command
        && !flags.json
    {
        return match workspace.history().diff(id) {
            Ok(diff) => Ok(diff::print(&diff).map(|()| ExitCode::SUCCESS)?),
            Err(refusal) => {
                output::to_stderr(refusal.text());
                Ok(ExitCode::FAILURE)
            }
        };
    }
    let mut history = workspace.history();
    if !yes && io::stderr().is_terminal() {
        history = history.with_approver(terminal::confirm);
    }
    let (printed, status) = match perform(&history, command) {
        Ok((_, value)) if flags.json => (output::json_to_stdout(&value), ExitCode::SUCCESS),
        Ok((text, value)) if value["kind"] == "past_text" => (print_whole(&text), ExitCode::SUCCESS),
        Ok((text, _)) => (output::styled_to_stdout(text.trim_end()), ExitCode::SUCCESS),
        Err(refusal) if flags.json => (output::json_to_stdout(&refused(refusal)), ExitCode::FAILURE),
        Err(refusal) => {
            output::to_stderr(refusal.text());
            (Ok(()), ExitCode::FAILURE)
        }
    };
    match printed {
        Err(error) if only_prints => return Err(error.into()),
        // A failure would be taken to mean that nothing was done, and a second try would undo a second change.
        Err(error) => output::to_stderr(&format!("surefile: could not print the reply: {error}")),
        Ok(()) => {}
    }
    Ok(status)
}

/// The path from the current directory, if it lies below that.
pub(crate) fn short_name(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}

/// A refusal as JSON, with the files that stand in the way of a rewind.
fn refused(refusal: Refusal) -> Value {
    let conflicts = json!(Vec::from_iter(refusal.conflicts().iter().map(|path| printable(path.as_os_str()))));
    let has_conflicts = !refusal.conflicts().is_empty();
    let mut value = json!(Reply::Refusal(refusal));
    if has_conflicts {
        value["conflicts"] = conflicts;
    }
    value
}

/// The ID that the argument of `undo` spells, unless it names a file.
#[allow(clippy::disallowed_methods, reason = "it only looks whether the name is taken")]
fn id_in(argument: Option<&Path>) -> Result<Option<u64>, Usage> {
    let Some(argument) = argument else { return Ok(None) };
    let id = argument.to_str().and_then(|word| word.strip_prefix('#').unwrap_or(word).parse::<u64>().ok());
    match id {
        Some(id) if argument.symlink_metadata().is_ok_and(|found| !found.is_dir()) => {
            let file = argument.display();
            Err(Usage(format!("{file} is both an ID and a file; write --id {id} or ./{file}")))
        }
        id => Ok(id),
    }
}

/// Nothing is added for a pipe or a file, not even a line break.
fn print_whole(text: &str) -> io::Result<()> {
    if io::stdout().is_terminal() {
        return output::to_stdout(text.strip_suffix('\n').unwrap_or(text));
    }
    output::bytes_to_stdout(text.as_bytes())
}

/// The result as text and as JSON. The text is safe for a terminal, unless it is a file's own.
fn perform(history: &History, command: HistoryCommand) -> Result<(String, Value), Refusal> {
    let done = |kind: &str, text: String, details: Value| {
        let json = output::success(kind, &text, details);
        (text, json)
    };
    let changed =
        |change: Change| (escaped(change.text(), &['\n', '\t']).into_owned(), json!(Reply::Change(change)));
    Ok(match command {
        HistoryCommand::History { file, clear: true, .. } => {
            let count = history.clear(file.as_deref())?;
            done("cleared", format!("Changes erased: {count}"), json!({"count": count}))
        }
        HistoryCommand::History { file, limit, .. } => {
            let mut changes = history.list(file.as_deref(), limit.saturating_add(1))?;
            let has_more = changes.len() > limit;
            changes.truncate(limit);
            let scope = if file.is_some() { "for that file" } else { "under these roots" };
            let mut text: String = changes.iter().map(row).collect();
            text += &match (changes.is_empty(), has_more) {
                (true, false) => format!("No changes are recorded {scope}."),
                (true, true) => format!("[Changes are recorded {scope}. Raise --limit to see them.]"),
                (false, true) => "[There are earlier ones. Raise --limit to see them.]".into(),
                (false, false) => String::new(),
            };
            done("history", text, json!({"changes": changes, "has_earlier": has_more}))
        }
        HistoryCommand::Show { id, before: Some(file), .. } => {
            done("past_text", history.text_before(id, &file)?, json!({"id": id}))
        }
        HistoryCommand::Show { id, after: Some(file), .. } => {
            done("past_text", history.text_after(id, &file)?, json!({"id": id}))
        }
        HistoryCommand::Show { id, .. } => {
            let files = history.show(id)?;
            done("past_change", terminal::diffs(&files, &io::stdout()), json!({"id": id, "files": files}))
        }
        HistoryCommand::Diff { id, before: Some(file), .. } => {
            done("past_text", history.diff_texts(id, &file)?.0, json!({"id": id}))
        }
        HistoryCommand::Diff { id, after: Some(file), .. } => {
            done("past_text", history.diff_texts(id, &file)?.1, json!({"id": id}))
        }
        HistoryCommand::Diff { id, stat: true, .. } => {
            let (text, details) = diff::stat(history.diff(id)?);
            done("diff", text, details)
        }
        HistoryCommand::Diff { id, .. } => {
            let diff = history.diff(id)?;
            done("diff", diff::text_of(&diff), json!(diff))
        }
        HistoryCommand::Undo { id: Some(id), .. } => changed(history.undo_change(id)?),
        HistoryCommand::Undo { file, .. } => changed(history.undo(file.as_deref())?),
        HistoryCommand::Rewind { id, skip, only, dry_run, plan, .. } => {
            let previewed = Arc::new(OnceLock::<Question>::new());
            let history = match plan {
                Some(plan) => {
                    history.with_approver(move |question: &Question| yes_if_planned(question, &plan))
                }
                None if dry_run => {
                    let previewed = previewed.clone();
                    history.with_approver(move |question: &Question| {
                        previewed.get_or_init(|| question.clone());
                        Answer::No(None)
                    })
                }
                None => history.clone(),
            };
            let result = match only {
                Some(file) => history.rewind_file(id, &file),
                None => history.rewind_except(id, &skip),
            };
            match previewed.get() {
                Some(question) => {
                    let details = json!({"plan": question.id(), "files": question.files()});
                    done("rewind_plan", terminal::diffs(question.files(), &io::stdout()), details)
                }
                None => changed(result?),
            }
        }
    })
}

fn yes_if_planned(question: &Question, plan: &str) -> Answer {
    if question.id() == plan {
        Answer::Once
    } else {
        Answer::No(Some("the files have changed since the dry run".into()))
    }
}

fn row(change: &PastChange) -> String {
    let age = match change.time.elapsed().unwrap_or_default().as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    };
    let mut names = touched_names(change);
    if names.len() > MOST_NAMES {
        let more = names.split_off(MOST_NAMES).len();
        names.push(format!("and {more} more"));
    }
    if change.is_partial {
        names.push("and more outside these roots".into());
    }
    let agent = if change.agent.is_empty() { "-" } else { &change.agent };
    let line = format!(
        "{:<6} {age:>7} ago  {agent:<10} {:<13} {}{}",
        change.id,
        change.tool,
        names.join(", "),
        if change.is_undone { "  (undone)" } else { "" }
    );
    format!("{}\n", escaped(&line, &[]))
}

/// Each move as `old -> new`, and then the other names. A directory stands for all that it holds.
fn touched_names(change: &PastChange) -> Vec<String> {
    let short = |path: &PathBuf| short_name(path);
    let moved: HashSet<_> = change.moves.iter().flat_map(|(from, to)| [from, to]).collect();
    let moves = change.moves.iter().map(|(from, to)| format!("{} -> {}", short(from), short(to)));
    let all: HashSet<_> = change.paths.iter().map(PathBuf::as_path).collect();
    let is_inner = |path: &Path| path.parent().is_some_and(|parent| all.contains(parent));
    moves
        .chain(change.paths.iter().filter(|path| !moved.contains(path) && !is_inner(path)).map(short))
        .collect()
}
