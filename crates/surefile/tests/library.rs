//! What only the library's own interface shows. The tools' behaviour is in `surefile-cli`'s scenarios.

#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use surefile::{
    Action, CellType, Code, Content, EditRequest, FileTools, GlobRequest, GrepRequest, LineEnding, LineKind,
    Mode, MultiEditRequest, NotebookEditRequest, OutputMode, ReadRequest, Settings, TextEdit, Workspace,
    WriteRequest,
};

struct Project {
    root: PathBuf,
    workspace: Workspace,
    dir: tempfile::TempDir,
}

fn project() -> Project {
    let dir = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(dir.path()).unwrap().join("app");
    fs::create_dir(&root).unwrap();
    fs::write(root.join("a.txt"), (1..=80).map(|n| format!("line {n}.\n")).collect::<String>()).unwrap();
    let builder = Workspace::builder([&root]).settings(Settings::new().with_mode(Mode::Allow));
    Project { workspace: builder.state_dir(dir.path().join("state")).build().unwrap(), root, dir }
}

fn read(tools: &FileTools) -> Content {
    tools.read(ReadRequest::new("a.txt")).unwrap().content().clone()
}

fn edit(tools: &FileTools, line: u32) -> Result<(), Code> {
    let request = EditRequest::new("a.txt", format!("line {line}."), format!("LINE {line}."));
    tools.edit(request).map(drop).map_err(|refusal| refusal.code())
}

#[test]
fn a_search_gives_its_facts() {
    let project = project();
    let tools = project.workspace.tools();
    let request =
        GrepRequest::new(r"line 7\d").output_mode(OutputMode::Content).context(1, 0).offset(2).head_limit(1);
    let Content::Found(found) = tools.grep(request).unwrap().content().clone() else { panic!() };
    assert_eq!(
        (found.total_files, found.total_lines, found.next.as_ref().unwrap().offset),
        (1, Some(10), Some(3))
    );
    let lines = found.files[0].lines.iter().map(|line| (line.number, line.text.as_str()));
    assert_eq!(Vec::from_iter(lines), [(71, "line 71."), (72, "line 72.")]);
    assert_eq!((edit(&tools, 71), edit(&tools, 10)), (Ok(()), Err(Code::Unseen)));
    let Content::Found(found) = tools.glob(GlobRequest::new("*.txt")).unwrap().content().clone() else {
        panic!()
    };
    assert_eq!(found.files[0].path, project.root.join("a.txt"));
}

#[test]
fn a_read_gives_its_facts() {
    let project = project();
    let reading = project.workspace.tools().read(ReadRequest::new("a.txt").offset(3).limit(2)).unwrap();
    let Content::Lines(lines) = reading.content() else { panic!("{reading:?}") };
    let metadata = fs::metadata(reading.path()).unwrap();
    assert_eq!(Vec::from_iter(lines.iter()), ["line 3.", "line 4."]);
    assert_eq!(
        (
            lines.first_line,
            lines.total_lines,
            lines.next.as_ref().and_then(|next| next.offset.zip(next.column)),
            lines.encoding
        ),
        (3, 80, Some((5, 1)), "UTF-8")
    );
    assert_eq!(
        (lines.read_bytes, lines.total_bytes, lines.modified),
        (16, metadata.len(), metadata.modified().ok())
    );
}

#[test]
fn a_change_gives_its_hunks() {
    let project = project();
    let tools = project.workspace.tools();
    read(&tools);
    let change = tools.edit(EditRequest::new("a.txt", "0.\n", "0.\nnew\n").replace_all(true)).unwrap();
    let hunks = change.files()[0].hunks();
    let added: Vec<_> = hunks[1]
        .lines
        .iter()
        .filter(|line| line.kind == LineKind::Added)
        .map(|line| line.new_number)
        .collect();
    assert_eq!((hunks.len(), hunks[1].old_start, hunks[1].new_start, added), (8, 18, 19, vec![Some(22)]));
    assert_eq!(change.files()[0].action(), Action::Edit);

    let change = tools
        .write(WriteRequest::new("b.txt", "é\n").encoding("latin1").line_ending(LineEnding::Crlf))
        .unwrap();
    assert!(
        change.files()[0].action() == Action::Create && change.files()[0].hunks()[0].lines[0].text == "é\n"
    );
    assert_eq!(fs::read(project.root.join("b.txt")).unwrap(), b"\xE9\r\n");
}

#[test]
fn a_preview_gives_the_hunks_of_the_change_and_leaves_no_trace() {
    let project = project();
    let tools = project.workspace.tools();
    let edits = [TextEdit::new("line 5.", "line five."), TextEdit::new("  line 70.\n", "  row 70.\n")];
    let hunks = tools.preview("a.txt", &edits).unwrap();
    let words = hunks
        .iter()
        .flat_map(|hunk| &hunk.lines)
        .flat_map(|line| line.changed_words.iter().map(|word| &line.text[word.clone()]));
    assert_eq!(words.collect::<Vec<_>>(), ["5", "five", "line", "row"]);
    assert_eq!(tools.preview("a.txt", &[TextEdit::new("line 1", "x")]).unwrap_err().code(), Code::Ambiguous);
    assert_eq!(edit(&tools, 1), Err(Code::NotRead));

    read(&tools);
    let request =
        edits.into_iter().fold(MultiEditRequest::new(), |request, edit| request.edit("a.txt", edit));
    assert_eq!(tools.multi_edit(request).unwrap().files()[0].hunks(), hunks);
}

#[cfg(feature = "pdf")]
#[test]
fn a_pdf_is_drawn_on_a_thread_unless_a_renderer_is_named() {
    let project = project();
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 40 20] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        "<< /Length 31 >>\nstream\nBT /F 9 Tf 2 5 Td (Hello) Tj ET\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ];
    let body: String = objects
        .iter()
        .zip(1..)
        .map(|(object, number)| format!("{number} 0 obj\n{object}\nendobj\n"))
        .collect();
    fs::write(project.root.join("a.pdf"), format!("%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n"))
        .unwrap();

    let reading = project.workspace.tools().read(ReadRequest::new("a.pdf").pages("1")).unwrap();
    let Content::Pages(pdf) = reading.content() else { panic!("{reading:?}") };
    assert_eq!(
        (pdf.pages[0].text.as_str(), pdf.pages[0].picture_index, reading.pictures()[0].width),
        ("Hello\n", Some(0), 120)
    );
    let builder = Workspace::builder([&project.root]).state_dir(project.dir.path().join("state"));
    let missing = builder.renderer(project.root.join("no such program"), &[]).build().unwrap();
    assert_eq!(missing.tools().read(ReadRequest::new("a.pdf")).unwrap_err().code(), Code::Io);
}

#[test]
fn a_new_cell_is_known_by_the_id_that_its_change_gives() {
    let project = project();
    let tools = project.workspace.tools();
    tools
        .write(WriteRequest::new(
            "a.ipynb",
            r#"{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}"#,
        ))
        .unwrap();
    let change = tools.notebook_edit(NotebookEditRequest::insert("a.ipynb", None, "x = 1")).unwrap();
    let id = change.files()[0].cell_id().unwrap();
    tools
        .notebook_edit(NotebookEditRequest::replace("a.ipynb", id, "# x").cell_type(CellType::Markdown))
        .unwrap();
    let reading = tools.read(ReadRequest::new("a.ipynb")).unwrap();
    let Content::Cells(notebook) = reading.content() else { panic!("{reading:?}") };
    assert_eq!(
        (notebook.cells[0].cell_type.as_str(), notebook.cells[0].source.as_str()),
        ("markdown", "# x")
    );
    tools.notebook_edit(NotebookEditRequest::delete("a.ipynb", id)).unwrap();
}

#[test]
fn nothing_is_changed_until_the_host_says_how() {
    let project = project();
    let tools = Workspace::builder([&project.root])
        .state_dir(project.dir.path().join("state"))
        .build()
        .unwrap()
        .tools();
    read(&tools);
    assert_eq!(edit(&tools, 1), Err(Code::NeedsApproval));
}

#[test]
fn a_fork_is_a_snapshot_and_a_clone_is_the_same_agent() {
    let project = project();
    for parent in [project.workspace.tools(), project.workspace.stored_tools("lead")] {
        let early = parent.fork();
        read(&parent.clone());
        let child = parent.fork();
        assert_eq!(edit(&early, 1), Err(Code::NotRead));
        child.write(WriteRequest::new("a.txt", "the child's")).unwrap();
        assert_eq!(edit(&parent, 1), Err(Code::Stale));
        fs::write(project.root.join("a.txt"), "line 1.\n").unwrap();
    }
}

#[test]
fn a_host_can_clear_the_ledger_or_only_its_stubs() {
    let project = project();
    for (line, tools) in [(1, project.workspace.tools()), (2, project.workspace.stored_tools("lead"))] {
        read(&tools);
        tools.clear_dedup().unwrap();
        assert!(matches!(read(&tools), Content::Lines(_)));
        assert_eq!(read(&tools), Content::Unchanged);
        tools.clear_dedup().unwrap();
        assert_eq!(edit(&tools, line), Ok(()));
        tools.clear_ledger().unwrap();
        assert_eq!(edit(&tools, 3), Err(Code::NotRead));
    }
}

#[test]
fn threads_lose_no_update() {
    let project = project();
    let tools = project.workspace.tools();
    read(&tools);
    std::thread::scope(|scope| {
        for share in 1..=4 {
            let tools = &tools;
            scope.spawn(move || (share..=80).step_by(4).for_each(|line| edit(tools, line).unwrap()));
        }
    });
    assert_eq!(fs::read_to_string(project.root.join("a.txt")).unwrap().matches("LINE").count(), 80);
}

#[test]
fn tools_describe_themselves_and_are_called_by_name() {
    let project = project();
    let described: Vec<_> = (project.workspace.tool_definitions().iter())
        .map(|tool| {
            (tool.name().to_owned(), tool.is_read_only(), tool.is_concurrency_safe(), tool.is_destructive())
        })
        .collect();
    assert_eq!(described[..2], [("read".into(), true, true, false), ("edit".into(), false, false, true)]);
    let has_agent = |workspace: &Workspace| {
        workspace.tool_definitions()[0].input_schema()["properties"].get("agent").is_some()
    };
    let listing =
        Workspace::builder([&project.root]).settings(Settings::new().set("agent_argument", "true").unwrap());
    assert!(
        !has_agent(&project.workspace)
            && has_agent(&listing.state_dir(project.dir.path().join("state")).build().unwrap())
    );
    let reply = project.workspace.tools().call("Read", json!({}));
    assert!(
        reply.is_error()
            && reply
                .text()
                .starts_with("error[bad_arguments]: there is no tool `Read`. Use one of: read, edit")
    );
}

#[test]
fn roots_can_change_and_the_state_directory_is_never_in_them() {
    let project = project();
    let tools = project.workspace.tools();
    read(&tools);
    assert!(
        project
            .workspace
            .set_roots([project.root.join("a.txt")])
            .unwrap_err()
            .to_string()
            .contains("a.txt as a root")
    );
    project.workspace.set_roots([project.root.as_path(), project.dir.path()]).unwrap();
    assert_eq!(edit(&tools, 1), Ok(()));
    assert!(!tools.read(ReadRequest::new("..")).unwrap().text().contains("state"));
    assert!(!tools.read(ReadRequest::new("../stat")).unwrap_err().text().contains("state"));
    assert_eq!(tools.read(ReadRequest::new("../state/locks")).unwrap_err().code(), Code::Denied);
    assert_eq!(tools.write(WriteRequest::new("../STATE/x", "x")).unwrap_err().code(), Code::Denied);
    project.workspace.set_roots([""; 0]).unwrap();
    assert_eq!(edit(&tools, 2), Err(Code::OutsideRoots));
}

#[test]
#[cfg(unix)]
fn a_root_may_be_made_anew_but_not_turned_into_a_link() {
    let project = project();
    let (tools, moved) = (project.workspace.tools(), project.dir.path().join("moved"));
    fs::rename(&project.root, &moved).unwrap();
    std::os::unix::fs::symlink(project.dir.path(), &project.root).unwrap();
    assert_eq!(tools.read(ReadRequest::new("a.txt")).unwrap_err().code(), Code::Io);
    fs::remove_file(&project.root).unwrap();
    fs::create_dir(&project.root).unwrap();
    tools.write(WriteRequest::new("b.txt", "x")).unwrap();
}

#[test]
fn a_change_is_limited_to_a_gibibyte_before_and_after() {
    let project = project();
    let tools = project.workspace.tools();
    tools.write(WriteRequest::new("b.txt", "x".repeat(1 << 16))).unwrap();
    let blown_up = EditRequest::new("b.txt", "x", "y".repeat((1 << 14) + 1)).replace_all(true);
    assert_eq!(tools.edit(blown_up).unwrap_err().code(), Code::TooLarge);
    fs::File::create(project.root.join("b.txt")).unwrap().set_len((1 << 30) + 1).unwrap();
    assert_eq!(tools.write(WriteRequest::new("b.txt", "x")).unwrap_err().code(), Code::TooLarge);
}

#[test]
fn a_bad_setting_names_its_file_line_and_cause() {
    let project = project();
    let path = project.root.join("config.toml");
    let load = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        Settings::new().load(&path).map_err(|error| error.to_string().replace(path.to_str().unwrap(), "FILE"))
    };
    let utf16: Vec<u8> = "\u{FEFF}mode = 'allow'\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&b"\xEF\xBB\xBFmode = 'allow'\r\n"[..], b"# caf\xE9\nmode = 'allow'", &utf16] {
        let builder = Workspace::builder([&project.root]).settings(load(bytes).unwrap());
        let state = tempfile::tempdir().unwrap();
        let tools = builder.state_dir(state.path()).build().unwrap().tools();
        tools.write(WriteRequest::new(format!("{}.txt", bytes.len()), "allowed")).unwrap();
    }
    assert_eq!(
        load(b"\nmax_token = 5").unwrap_err(),
        "FILE, line 2: there is no setting `max_token`; did you mean `max_tokens`?"
    );
    assert_eq!(
        load(b"stale = 'x'").unwrap_err(),
        "FILE, line 1: `stale` must be one of \"refuse\", \"merge\""
    );
    assert!(load(b"\n\nmode = allow").unwrap_err().starts_with("FILE, line 3: "));
    assert!(
        load(b"in_place = ['[a']").unwrap_err().starts_with("FILE, line 1: `in_place` holds a bad pattern")
    );
    assert!(load(b"[encodings]\n'*' = 'x'").unwrap_err().contains("unknown encoding"));
    assert!(Settings::new().set("in_place", "[a").unwrap_err().to_string().contains("not TOML"));
}

/// The snapshot of the published surface cannot see these traits, since nothing declares them.
#[test]
fn what_a_host_holds_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Workspace, surefile::WorkspaceBuilder, Settings, surefile::SetupError)>();
    is_shareable::<(FileTools, surefile::History, surefile::Watcher, surefile::CancelToken)>();
    is_shareable::<(surefile::Reply, surefile::Question, surefile::Notice, surefile::ToolDefinition)>();
}

#[cfg(all(feature = "tokio", unix))]
#[tokio::test]
async fn async_calls_on_one_file_keep_their_order_under_any_spelling() {
    let project = project();
    std::os::unix::fs::symlink("b.txt", project.root.join("link")).unwrap();
    let tools = surefile::AsyncFileTools::new(project.workspace.tools());
    let first = tools.write(WriteRequest::new("b.txt", "<0>"));
    let step = |n: usize| {
        tools.edit(EditRequest::new(["b.txt", "link"][n % 2], format!("<{n}>"), format!("<{}>", n + 1)))
    };
    let edits: Vec<_> = (0..40).map(step).collect();
    assert!(tools.call("read", json!({"file_path": "b.txt"})).await.text().starts_with("1\t<40>"));
    first.await.unwrap();
    for edit in edits {
        edit.await.unwrap();
    }
}

#[tokio::test]
async fn async_moves_deletions_and_undos_keep_their_order() {
    let project = project();
    let tools = surefile::AsyncFileTools::new(project.workspace.tools());
    let written = tools.write(WriteRequest::new("b.txt", "b"));
    let moved = tools.move_path("b.txt".into(), "c.txt".into());
    let deleted = tools.delete("c.txt".into());
    let undone = tools.undo(None);
    assert_eq!(undone.await.unwrap().files()[0].action(), Action::Create);
    assert_eq!(deleted.await.unwrap().files()[0].action(), Action::Delete);
    assert_eq!(moved.await.unwrap().files()[0].source(), Some(project.root.join("b.txt").as_path()));
    written.await.unwrap();
    assert_eq!(fs::read_to_string(project.root.join("c.txt")).unwrap(), "b");
}

#[test]
fn a_hosts_terms_reach_the_formats() {
    const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    let project = project();
    fs::write(project.root.join("dot.gif"), GIF).unwrap();
    let pictures = |drops_pictures| {
        let terms = surefile::host::HostTerms { drops_pictures, ..Default::default() };
        project
            .workspace
            .tools()
            .with_host_terms(terms)
            .read(ReadRequest::new("dot.gif"))
            .unwrap()
            .pictures()
            .len()
    };
    assert_eq!([pictures(false), pictures(true)], [1, 0]);
}
