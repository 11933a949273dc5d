"""`surefile watch`, beside changes that other processes make."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from conftest import Server

OLD = "one\n"


class Watch(Server):
    def __init__(self, site, *words, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": site.root, "env": site.env, **pipes, **options}
        process = site.stack.enter_context(subprocess.Popen([site.binary, "watch", *words], **options))
        site.stack.callback(process.kill)
        super().__init__(process, None, None)
        if process.stdin:
            assert self.changes() == []

    def unsaved(self, *paths):
        self.send({"unsaved": [str(path) for path in paths], "ack": "set"})
        while "ack" not in (line := self.receive()):
            pass
        assert line == {"ack": "set", "error": None}

    def changes(self):
        """All that were finished before now."""
        self.send({"ack": "listed"})
        return list(iter(self.receive, {"ack": "listed", "error": None}))

    def summary(self, base):
        return [(line["kind"], os.path.relpath(line["path"], base)) for line in self.changes()]

    def warnings(self):
        self.process.stdin.close()
        return self.process.stderr.read().decode().splitlines()


def agent_that_read(site, *names, words=(), **options):
    agent = site.serve(*words, **options)
    for name in names:
        site.file(name, OLD)
        assert OLD.strip() in agent.call("read", file_path=name)
    return agent


def edit(agent, name, old="one", new="two"):
    return agent.call("edit", file_path=name, old_string=old, new_string=new)


def tree(site):
    return {path: path.is_file() and path.read_bytes() for path in site.root.rglob("*")}


def is_unsaved(text):
    return text.startswith("error[unsaved]: ")


def test_every_kind_of_change_is_printed_with_its_number_in_history(site):
    watch, agent = Watch(site), agent_that_read(site, "a.txt", "b.txt")
    edits = [{"file_path": name, "old_string": "one", "new_string": "two"} for name in ("a.txt", "b.txt")]
    agent.call("multi_edit", edits=edits, agent="planner")
    agent.call("multi_edit", edits=edits, dry_run=True)
    assert watch.changes() == []

    agent.call("multi_edit", edits=edits)
    agent.call("write", file_path="a.txt", content="three\n")
    site.run("write", "dir/c.txt", "--agent", "coder", input="new\n")
    agent.call("move", source="dir", destination="moved")
    agent.call("delete", file_path="b.txt")
    site.run("undo")
    site.run("rewind", "6")
    lines = watch.changes()
    assert [(line["id"], line["tool"], line["kind"], line["path"]) for line in lines] == [
        (number, tool, kind, str(site.root / name))
        for number, tool, kind, name in [
            (1, "multi_edit", "edit", "a.txt"),
            (1, "multi_edit", "edit", "b.txt"),
            (2, "write", "overwrite", "a.txt"),
            (3, "write", "create", "dir/c.txt"),
            (4, "move", "move", "moved"),
            (5, "delete", "delete", "b.txt"),
            (6, "undo", "create", "b.txt"),
            (7, "rewind", "delete", "b.txt"),
        ]
    ]
    assert (lines[3]["agent"], lines[3]["source"]) == ("coder", None)
    assert lines[4]["source"] == str(site.root / "dir")


CALLS = {
    "edit": {"file_path": "dir/a.txt", "old_string": "one", "new_string": "two"},
    "write": {"file_path": "dir/a.txt", "content": "two\n"},
    "multi_edit": {
        "edits": [
            {"file_path": name, "old_string": "one", "new_string": "2"} for name in ("b.txt", "dir/a.txt")
        ]
    },
    "delete": {"file_path": "dir/a.txt"},
    "move file": {"source": "dir/a.txt", "destination": "c.txt"},
    "move directory": {"source": "dir", "destination": "other"},
}


@pytest.mark.parametrize("history", ["true", "false"])
@pytest.mark.parametrize("name", CALLS)
def test_an_unsaved_file_stops_each_tool_until_it_is_saved(site, name, history):
    watch = Watch(site)
    agent = agent_that_read(site, "dir/a.txt", "b.txt", words=("--set", f"history={history}"))
    watch.unsaved("dir/a.txt")
    before = tree(site)
    assert agent.call(name.split()[0], **CALLS[name]) == (
        f"error[unsaved]: {site.root}/dir/a.txt has unsaved changes in the user's editor;"
        " nothing was written. Ask the user to save or revert it, then read it again and repeat the call."
    )
    assert (tree(site), watch.changes()) == (before, [])

    watch.unsaved("di", "dir2/a.txt", "a.txt")
    assert not agent.call(name.split()[0], **CALLS[name]).startswith("error")
    assert {line["id"] for line in watch.changes()} == {1 if history == "true" else None}


@pytest.mark.parametrize("words", [("undo",), ("rewind", "1"), ("call", "undo", "{}")])
def test_it_stops_undo_and_rewind_and_they_work_afterwards(site, words):
    watch = Watch(site)
    site.run("write", "a.txt", input=OLD)
    watch.unsaved(site.root / "a.txt")
    assert is_unsaved(site.run(*words).stderr)
    watch.unsaved()
    assert site.run(*words).returncode == 0
    assert tree(site) == {}


def test_a_buffer_whose_file_is_missing_keeps_its_name_free(site):
    watch, agent = Watch(site), agent_that_read(site, "dir/a.txt")
    watch.unsaved("new/a.txt")
    assert is_unsaved(agent.call("write", file_path="new/a.txt", content=OLD))
    assert is_unsaved(agent.call("move", source="dir/a.txt", destination="new/a.txt"))
    assert is_unsaved(agent.call("move", source="dir", destination="new"))
    assert not agent.call("write", file_path="new/b.txt", content=OLD).startswith("error")


def test_a_file_that_becomes_unsaved_during_the_question_is_spared_and_then_nobody_is_asked(site):
    watch = Watch(site)
    agent = agent_that_read(site, "a.txt", words=("--set", "mode=ask"), capabilities={"elicitation": {}})
    agent.send(agent.tool_call("edit", file_path="a.txt", old_string="one", new_string="two"))
    question = agent.receive()
    assert question["method"] == "elicitation/create"
    watch.unsaved("a.txt")
    agent.send({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}})
    assert is_unsaved(agent.text())
    assert is_unsaved(edit(agent, "a.txt"))
    assert (site.root / "a.txt").read_text() == OLD


def test_links_lead_to_the_same_guard(site):
    watch, agent = Watch(site), agent_that_read(site, "dir/a.txt")
    (site.base / "shortcut").symlink_to(site.root)
    (site.root / "first").symlink_to("second/../dir/a.txt")
    (site.root / "second").symlink_to("dir")
    (site.root / "loop").symlink_to("loop")
    watch.unsaved("loop", site.base / "shortcut/first")
    assert is_unsaved(edit(agent, "dir/a.txt"))
    assert is_unsaved(agent.call("delete", file_path="first"))
    assert is_unsaved(agent.call("delete", file_path="second"))

    watch.unsaved("dir/a.txt")
    assert is_unsaved(edit(agent, "first"))
    assert not agent.call("delete", file_path="first").startswith("error")

    os.link(site.root / "dir/a.txt", site.base / "twin.txt")
    watch.unsaved(site.base / "twin.txt")
    refusal = edit(agent, "dir/a.txt")
    assert is_unsaved(refusal) and "twin" not in refusal
    assert not agent.call("move", source="dir/a.txt", destination="b.txt").startswith("error")


@pytest.mark.parametrize("name", ['a b\n"c".txt', "\u202e\u2028\x9b.txt", "résumé 😀.txt", "caf\udce9.txt"])
def test_odd_names(site, name):
    watch, displayed = Watch(site), str(site.root / name).replace("\udce9", "\ufffd")
    watch.unsaved(displayed)
    assert is_unsaved(site.run("write", name, input=OLD).stderr)
    watch.unsaved()
    assert site.run("write", name, input=OLD).returncode == 0
    line = watch.process.stdout.readline().decode()
    assert json.loads(line)["path"] == displayed and line[:-1].isprintable()


def test_each_watcher_guards_its_own_files_and_a_killed_one_leaves_nothing(site):
    first, second, agent = Watch(site), Watch(site), agent_that_read(site, "a.txt", "b.txt")
    first.unsaved("a.txt")
    second.unsaved("b.txt")
    assert is_unsaved(edit(agent, "a.txt")) and is_unsaved(edit(agent, "b.txt"))
    first.process.kill()
    first.process.wait()
    assert not edit(agent, "a.txt").startswith("error") and is_unsaved(edit(agent, "b.txt"))
    assert second.summary(site.root) == [("edit", "a.txt")]

    second.process.stdin.close()
    assert second.process.wait() == 0
    assert list((site.state / "watchers").iterdir()) == []


def test_a_stopped_watcher_holds_up_nothing_and_catches_up_in_order(site):
    names = [f"{'long' * 60}/" * 3 + str(number) for number in range(130)]
    watch, agent = Watch(site), agent_that_read(site, *names, words=("--set", "sync=false"))
    for number in range(2):
        watch.process.send_signal(signal.SIGSTOP)
        for turn in range(10):
            old, new = ("one", "two") if turn % 2 == 0 else ("two", "one")
            edits = [{"file_path": name, "old_string": old, "new_string": new} for name in names]
            assert not agent.call("multi_edit", edits=edits).startswith("error")
        [feed] = (site.state / "watchers").glob("*.feed")
        assert feed.stat().st_size > 1 << 20
        watch.process.send_signal(signal.SIGCONT)
        assert [line["id"] for line in watch.changes()] == [
            10 * number + turn + 1 for turn in range(10) for _ in names
        ]
        assert feed.stat().st_size == 0


def test_the_count_of_changes_tells_that_history_was_erased(site):
    def count():
        watch.changes()
        watch.send({"ack": 1, "count": True})
        return watch.receive()["count"]

    watch = Watch(site)
    assert count() == 0
    site.run("write", "a.txt", input=OLD)
    assert count() == 1
    site.run("history", "--clear", check=True)
    assert count() == 0


def test_nothing_outside_its_roots_or_denied_is_named(site):
    agent = agent_that_read(site, "in/a.txt", "in/.env", "out/b.txt")
    watch = Watch(site, "--root", "in", "--set", 'deny=["FileRead(.env)"]')
    edit(agent, "in/.env")
    edit(agent, "out/b.txt")
    agent.call("move", source="in/a.txt", destination="out/a.txt")
    agent.call("move", source="out/b.txt", destination="in/b.txt")
    assert [(line["kind"], line["path"], line["source"]) for line in watch.changes()] == [
        ("delete", str(site.root / "in/a.txt"), None),
        ("create", str(site.root / "in/b.txt"), None),
    ]


def test_a_bad_line_is_a_warning_and_the_guard_stays(site):
    watch, agent = Watch(site), agent_that_read(site, "a.txt", "b.txt")
    watch.send(b'\xef\xbb\xbf{"unsaved": ["a.txt"]}\r')
    bad = {
        b"a.txt": "not JSON",
        b'{"unsaved": ["\xff"]}': "not JSON",
        b"[" * 1000: "not JSON",
        b'["b.txt"]': "not an object",
        b'{"unsaved": "b.txt"}': "not a list",
        b'{"unsafed": []}': "`unsafed` is ignored",
        b'{"unsaved": ["' + b"x" * (17 << 20) + b'"]}': "16 MiB",
    }
    for line in [*bad, b""]:
        watch.send(line)
    assert watch.changes() == []
    assert is_unsaved(edit(agent, "a.txt"))

    watch.send({"unsaved": [7, "", "a\0", "file:///a.txt", "b.txt"], "ack": 1})
    assert watch.receive() == {"ack": 1, "error": "entry 1 of `unsaved` is not a plain path, and is ignored"}
    assert is_unsaved(edit(agent, "b.txt"))
    for number, (warning, words) in enumerate(zip(watch.warnings()[:-1], bad.values(), strict=True), 3):
        assert f"input line {number}: " in warning and words in warning


def test_the_guard_comes_back_after_the_state_directory_is_cleared(site):
    watch = Watch(site)
    watch.unsaved("a.txt")
    watch.process.send_signal(signal.SIGSTOP)
    os.waitpid(watch.process.pid, os.WUNTRACED)
    shutil.rmtree(site.state)
    watch.process.send_signal(signal.SIGCONT)
    assert watch.changes() == []
    assert is_unsaved(site.run("write", "a.txt", input=OLD).stderr)


@pytest.mark.parametrize(("notice", "words"), [('{"version": 2}', "newer surefile"), ("{", "is damaged")])
def test_a_notice_that_cannot_be_understood_stops_changes_while_its_watcher_lives(site, notice, words):
    watch = Watch(site)
    [path] = (site.state / "watchers").glob("*.json")
    path.write_text(notice)
    refusal = site.run("write", "a.txt", input=OLD).stderr
    assert words in refusal and str(path) in refusal
    watch.process.kill()
    watch.process.wait()
    assert site.run("write", "a.txt", input=OLD).returncode == 0


def test_with_no_input_it_runs_until_its_reader_leaves(site):
    listed = site.file("list.jsonl", '{"unsaved": ["a.txt"], "ack": 1}')
    watch = Watch(site, stdin=site.stack.enter_context(listed.open()))
    assert watch.receive()["ack"] == 1
    site.run("write", "b.txt", input=OLD)
    assert watch.receive()["kind"] == "create"
    assert is_unsaved(site.run("write", "a.txt", input=OLD).stderr)
    watch.process.stdout.close()
    site.run("write", "c.txt", input=OLD)
    assert watch.process.wait() == 0


def test_an_unusable_state_directory_is_named(site):
    site.state.write_text("")
    result = site.run("watch")
    assert result.returncode == 1 and "SUREFILE_STATE_DIR" in result.stderr
