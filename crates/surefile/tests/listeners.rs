//! A host's own listeners.

#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, mpsc};

use surefile::{
    EditRequest, FileTools, Mode, Notice, ReadRequest, Settings, Workspace, WorkspaceBuilder, WriteRequest,
};

struct Project {
    root: PathBuf,
    tools: FileTools,
    _dir: tempfile::TempDir,
}

fn project(add: impl FnOnce(WorkspaceBuilder) -> WorkspaceBuilder) -> Project {
    let dir = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(dir.path()).unwrap().join("app");
    std::fs::create_dir(&root).unwrap();
    let builder = Workspace::builder([&root]).settings(Settings::new().with_mode(Mode::Allow));
    let tools = add(builder.state_dir(dir.path().join("state"))).build().unwrap().tools();
    Project { root, tools, _dir: dir }
}

fn write(tools: &FileTools, name: &str, text: &str) -> Vec<String> {
    tools.write(WriteRequest::new(name, text)).unwrap().warnings().to_vec()
}

fn read(tools: &FileTools, name: &str) -> Vec<String> {
    tools.read(ReadRequest::new(name)).unwrap().warnings().to_vec()
}

/// Makes `large.txt`, and reads its first line, which is `<0>`.
fn large_file(root: &Path, tools: &FileTools, len: usize) {
    let line = "a".repeat(1023) + "\n";
    std::fs::write(root.join("large.txt"), format!("<0>\n\n\n\n\n\n{}", line.repeat(len / 1024))).unwrap();
    tools.read(ReadRequest::new("large.txt").limit(1)).unwrap();
}

/// A project whose listener writes down each event, and a way to take those lines.
fn logged(patterns: &[&str]) -> (Project, impl Fn() -> Vec<String> + use<>) {
    let log = Arc::new(Mutex::new(Vec::new()));
    let writer = log.clone();
    let listener = move |notice: Notice| {
        let name = |path: &Path| {
            path.strip_prefix(&notice.roots()[0]).unwrap().display().to_string().replace('\\', "/")
        };
        for event in notice.events() {
            let mut words = vec![format!("{:?}", event.action())];
            words.extend(event.source().map(name));
            words.push(name(event.path()) + if event.is_directory() { "/" } else { "" });
            words.extend(event.old_text().map(|text| format!("-{text:?}")));
            words.extend(event.new_text().map(|text| format!("+{text:?}")));
            writer.lock().unwrap().push(words.join(" "));
        }
    };
    let project = project(|builder| builder.listener(patterns.iter().copied(), listener));
    (project, move || std::mem::take(&mut *log.lock().unwrap()))
}

#[test]
fn every_kind_of_change_and_its_undo_is_heard() {
    let (Project { tools, .. }, heard) = &logged(&["*"]);
    write(tools, "d/a.txt", "1");
    tools.edit(EditRequest::new("d/a.txt", "1", "2")).unwrap();
    write(tools, "d/a.txt", "3");
    tools.move_path("d/a.txt", "d/b.txt").unwrap();
    tools.move_path("d", "e").unwrap();
    tools.delete("e/b.txt").unwrap();
    tools.delete("e").unwrap();
    assert_eq!(
        heard(),
        [
            r#"Create d/a.txt +"1""#,
            r#"Edit d/a.txt -"1" +"2""#,
            r#"Overwrite d/a.txt -"2" +"3""#,
            "Move d/a.txt d/b.txt",
            "Move d e/",
            r#"Delete e/b.txt -"3""#,
            "Delete e/",
        ]
    );
    (0..7).for_each(|_| drop(tools.undo(None).unwrap()));
    assert_eq!(
        heard(),
        [
            "Create e/",
            r#"Create e/b.txt +"3""#,
            "Move e d/",
            "Move d/b.txt d/a.txt",
            r#"Edit d/a.txt -"3" +"2""#,
            r#"Edit d/a.txt -"2" +"1""#,
            r#"Delete d/a.txt -"1""#,
        ]
    );
}

#[test]
fn only_saved_changes_to_matching_files_are_heard() {
    let (Project { tools, .. }, heard) = &logged(&["/src/*.txt", "!skip.txt"]);
    for name in ["a.txt", "src/skip.txt", "src/a.txt", "src/a.txt"] {
        write(tools, name, "1");
    }
    tools.edit(EditRequest::new("src/a.txt", "1", "2").dry_run(true)).unwrap();
    tools.edit(EditRequest::new("src/a.txt", "7", "2")).unwrap_err();
    tools.move_path("a.txt", "b.txt").unwrap();
    tools.move_path("src/a.txt", "c.txt").unwrap();
    assert_eq!(heard(), [r#"Create src/a.txt +"1""#, "Move src/a.txt c.txt"]);
}

#[test]
fn text_is_decoded_and_a_large_file_comes_without() {
    let (Project { tools, root, .. }, heard) = &logged(&["*"]);
    std::fs::write(root.join("a.txt"), b"\xFF\xFEa\0\r\0\n\0").unwrap();
    read(tools, "a.txt");
    tools.edit(EditRequest::new("a.txt", "a", "é")).unwrap();
    large_file(root, tools, 9 << 20);
    tools.edit(EditRequest::new("large.txt", "<0>", "<1>")).unwrap();
    assert_eq!(heard(), [r#"Edit a.txt -"a\n" +"é\n""#, "Edit large.txt"]);
}

#[test]
fn a_panic_is_one_warning_and_stops_nothing() {
    // `panic!` may first print a backtrace, which on a busy machine outlasts the reply's wait.
    let boom = |_| std::panic::resume_unwind(Box::new("boom"));
    let project =
        project(|builder| builder.listener(["*"], boom).listener(["b.txt"], |notice| notice.warn("fine")));
    assert_eq!(write(&project.tools, "a.txt", "1"), ["the change is saved, but a listener failed: boom"]);
    assert_eq!(write(&project.tools, "b.txt", "1"), ["fine"]);
}

#[test]
fn a_late_warning_goes_to_the_next_reply_of_that_agent_alone() {
    let (sender, kept) = mpsc::channel();
    let project = project(|builder| {
        builder.listener(["*"], move |notice| {
            notice.warn("in time");
            sender.send(notice).unwrap();
        })
    });
    let (author, other) = (project.tools.agent("author"), project.tools.agent("other"));
    assert_eq!(write(&author, "a.txt", "1"), ["in time"]);
    let notice = kept.recv().unwrap();
    notice.warn(format!("late for {}", notice.agent()));
    std::fs::write(project.root.join("binary"), [0, 1, 0, 0, 0, 2, 255, 0, 0]).unwrap();
    author.read(ReadRequest::new("binary")).unwrap_err();
    assert_eq!(read(&other, "a.txt"), [""; 0]);
    assert_eq!(read(&author, "a.txt"), ["after an earlier change: late for author"]);
    assert_eq!(read(&author, "a.txt"), [""; 0]);
}

#[test]
fn a_listener_that_hangs_is_left_behind_with_one_warning() {
    let gate = Arc::new(Mutex::new(()));
    let (_closed, waiter) = (gate.lock().unwrap(), gate.clone());
    let project = project(|builder| builder.listener(["*"], move |_| drop(waiter.lock())));
    large_file(&project.root, &project.tools, 7 << 20);
    let edit = |turn: usize| {
        let request = EditRequest::new("large.txt", format!("<{turn}>"), format!("<{}>", turn + 1));
        project.tools.edit(request).unwrap().warnings().to_vec()
    };
    let warnings: Vec<_> = (0..7).flat_map(edit).collect();
    assert_eq!(warnings, ["a listener is far behind, and misses changes until it catches up"]);
}

#[test]
fn warnings_are_few_short_single_lines_without_secrets() {
    let password = ["Zk3", "9vQ2", "mX7pL"].concat();
    let quoted = password.clone();
    let project = project(|builder| {
        builder.listener(["*"], move |notice| {
            notice.warn(format!("unknown word {quoted}"));
            notice.warn("two\nlines\u{1b}");
            notice.warn("é".repeat(9000));
            (0..50).for_each(|number| notice.warn(format!("number {number}")));
        })
    });
    let warnings = write(&project.tools, "a.txt", &format!("postgres://app:{password}@db/main"));
    assert_eq!(warnings[1..3], ["unknown word ****", "two\\nlines\\u001b"]);
    assert_eq!(warnings[3], "é".repeat(248) + "…");
    assert_eq!(warnings[20..], ["number 16", "and 33 more"]);
}

#[test]
fn a_listener_can_make_a_change_itself() {
    let own_tools = Arc::new(OnceLock::<FileTools>::new());
    let slot = own_tools.clone();
    let (finished, wait_for_listener) = mpsc::channel();
    let project = project(|builder| {
        builder.listener(["*"], move |notice| {
            if notice.agent().is_empty() {
                write(slot.get().unwrap(), "log.txt", "seen");
                notice.warn("logged");
                finished.send(()).unwrap();
            }
        })
    });
    own_tools.set(project.tools.agent("logger")).unwrap();
    let mut warnings = write(&project.tools, "a.txt", "1");
    // On a slow machine the reply stops waiting for the listener, and the next one carries its warning.
    wait_for_listener.recv().unwrap();
    warnings.extend(read(&project.tools, "log.txt"));
    assert!(matches!(&warnings[..], [only] if only.ends_with("logged")), "{warnings:?}");
}

#[test]
fn a_bad_pattern_is_named() {
    let error = Workspace::builder(["."]).listener(["[a"], drop).build().unwrap_err().to_string();
    assert!(error.starts_with("a listener has a bad pattern") && error.contains("[a"), "{error}");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a Unix shell and a named pipe")]
fn a_language_server_ends_with_its_workspace() {
    let lsp = r#"[{command = ["sh", "-c", "exec sleep 600 3>alive"], extensions = ["x"]}]"#;
    let settings = Settings::new().with_mode(Mode::Allow).set("lsp", lsp).unwrap();
    let Project { root, tools, _dir } = project(|builder| builder.settings(settings));
    assert!(std::process::Command::new("mkfifo").arg(root.join("alive")).status().unwrap().success());
    write(&tools, "a.x", "1");
    // Opening waits for the server to start, and reading for it to end.
    let alive = std::fs::File::open(root.join("alive")).unwrap();
    drop(tools);
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || sender.send(std::io::read_to_string(alive).unwrap()));
    assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(30)).as_deref(), Ok(""));
}
