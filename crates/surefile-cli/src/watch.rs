//! `watch`: changes go out as JSON lines, and an editor's unsaved files come in.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value, json};
use surefile::Watcher;
use surefile_text::names::escaped;

use crate::args::Common;
use crate::{Usage, output, platform, setup};

const PAUSE: Duration = Duration::from_millis(50);
const LONGEST_LINE: u64 = 16 << 20;
const EXAMPLE: &str = r#"{"unsaved": ["/app/a.txt"]}"#;

/// `None` once the command ends.
type Shared = Arc<Mutex<Option<Watcher>>>;

pub(crate) fn run(common: Common) -> Result<ExitCode, Usage> {
    let watcher = match setup::workspace(common, false)?.watch() {
        Ok(watcher) => Arc::new(Mutex::new(Some(watcher))),
        Err(refusal) => {
            output::to_stderr(refusal.text());
            return Ok(ExitCode::FAILURE);
        }
    };
    let (acks, to_print) = mpsc::channel();
    let _kept_open = (!input_has_a_writer()).then(|| acks.clone());
    // On its own thread, so that the guard stays current while nobody reads the output.
    let for_input = watcher.clone();
    std::thread::spawn(move || read_input(&for_input, &acks));

    let mut last_trouble = None;
    let ending = loop {
        let ack = to_print.recv_timeout(PAUSE);
        let changes = locked(&watcher).as_mut().map(Watcher::take_changes).transpose();
        let trouble = changes.as_ref().err().map(ToString::to_string);
        if let Some(trouble) = trouble.as_ref().filter(|_| trouble != last_trouble) {
            output::to_stderr(&format!("surefile: warning: changes may be missed. {trouble}"));
        }
        last_trouble = trouble;
        let is_over = ack == Err(RecvTimeoutError::Disconnected);
        let changes = changes.ok().flatten().unwrap_or_default();
        match changes.iter().map(|change| json!(change)).chain(ack.ok()).try_for_each(print) {
            Ok(()) if !is_over => {}
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => break Err(error.into()),
            _ => break Ok(ExitCode::SUCCESS),
        }
    };
    locked(&watcher).take();
    ending
}

/// If so, the end of the input means that the editor is gone. The end of a file or of `/dev/null` does not.
fn input_has_a_writer() -> bool {
    platform::is_pipe(&io::stdin()) || io::stdin().is_terminal()
}

fn read_input(watcher: &Shared, acks: &Sender<Value>) {
    let mut input = io::stdin().lock();
    for number in 1_u64.. {
        let mut line = Vec::new();
        if !matches!(input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line), Ok(1..)) {
            return;
        }
        let mut wants_count = false;
        let (ack, errors) = if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            if let Err(error) = input.skip_until(b'\n') {
                tracing::warn!(%error, "could not skip the rest of an input line");
            }
            (None, vec!["it is over the limit of 16 MiB, and is ignored".into()])
        } else {
            match parse(&line) {
                Ok(mut fields) => {
                    wants_count = fields.remove("count") == Some(Value::Bool(true));
                    (fields.remove("ack"), obey(fields, watcher))
                }
                Err(error) => (None, vec![error]),
            }
        };
        let error = (!errors.is_empty()).then(|| errors.join("; "));
        if let Some(error) = &error {
            output::to_stderr(&format!("surefile: warning: input line {number}: {error}"));
        }
        let Some(ack) = ack else { continue };
        let mut answer = json!({"ack": ack, "error": error});
        if wants_count {
            let count = locked(watcher).as_ref().map(Watcher::history_count).transpose();
            answer["count"] = json!(count.unwrap_or_else(|refusal| {
                tracing::warn!(code = %refusal.code(), "could not count the changes in history");
                None
            }));
        }
        if acks.send(answer).is_err() {
            tracing::debug!("an acknowledgement was dropped: the output has closed");
        }
    }
}

fn parse(line: &[u8]) -> Result<Map<String, Value>, String> {
    match line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii() {
        [] => Ok(Map::new()),
        text => match serde_json::from_slice(text) {
            Ok(Value::Object(fields)) => Ok(fields),
            Ok(_) => Err(format!("it is not an object, and is ignored. Send one like {EXAMPLE}")),
            Err(error) => Err(format!("it is not JSON ({error}), and is ignored. Send one like {EXAMPLE}")),
        },
    }
}

/// Applies the valid entries, so that a bad one does not leave the other files unguarded. Returns the problems.
fn obey(mut fields: Map<String, Value>, watcher: &Shared) -> Vec<String> {
    let mut errors = Vec::new();
    match fields.remove("unsaved") {
        None => {}
        Some(Value::Array(entries)) => {
            if let Some(index) = entries.iter().position(|entry| as_path(entry).is_none()) {
                errors.push(format!("entry {} of `unsaved` is not a plain path, and is ignored", index + 1));
            }
            let paths = entries.iter().filter_map(as_path);
            let posted = locked(watcher).as_mut().map(|watcher| watcher.set_unsaved(paths));
            errors.extend(posted.and_then(Result::err).map(|refusal| refusal.to_string()));
        }
        Some(_) => errors.push(format!("`unsaved` is not a list, and is ignored. Send it as in {EXAMPLE}")),
    }
    errors.extend(fields.keys().next().map(|key| {
        let key = escaped(&key[..key.floor_char_boundary(100)], &[]);
        format!("`{key}` is ignored. The known keys are `unsaved`, `ack` and `count`")
    }));
    errors
}

fn as_path(entry: &Value) -> Option<&str> {
    entry.as_str().filter(|path| {
        (1..=4096).contains(&path.len()) && !path.contains('\0') && !path.starts_with("file://")
    })
}

/// JSON leaves some control and direction characters as they are, which a terminal or a line splitter would obey.
fn print(value: Value) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", escaped(&value.to_string(), &[]))
}

fn locked(watcher: &Shared) -> MutexGuard<'_, Option<Watcher>> {
    watcher.lock().unwrap_or_else(PoisonError::into_inner)
}
