"""The blocking tools, their arguments, and the facts in their replies."""

import json
import os
import pickle
import sys
import typing
from pathlib import Path
from types import MappingProxyType

import nbformat
import pytest
import surefile
from conftest import code_of, paper, picture, text
from surefile import types


def test_read_edit_and_write(tools, root):
    assert code_of(tools.edit, "a.txt", "two", "2") == "not_read"
    reading = tools.read("a.txt")
    assert (reading.text, reading.path) == ("1\tone\n2\ttwo", root / "a.txt")
    assert (reading.is_error, reading.code, reading.pictures, reading.warnings) == (False, None, [], [])
    assert reading.content == types.Lines(
        lines=["one", "two"],
        first_line=1,
        total_lines=2,
        total_bytes=8,
        read_bytes=8,
        modified=pytest.approx(os.stat("a.txt").st_mtime, abs=1e-3),
        encoding="UTF-8",
        next=None,
    )
    assert tools.edit("a.txt", "two", "2", dry_run=True).is_dry_run and text() == "one\ntwo\n"
    [file] = tools.edit(Path("a.txt"), "o", "0", replace_all=True).files
    assert (file.path, file.action, text()) == (root / "a.txt", "edit", "0ne\ntw0\n")
    assert (
        tools.write("b/c.txt", "é\n", line_ending="crlf", encoding="windows-1252").files[0].action == "create"
    )
    assert Path("b/c.txt").read_bytes() == b"\xe9\r\n"


def test_parts_of_a_file_and_of_a_directory(tools):
    assert tools.read("a.txt", limit=1).content.next == {"offset": 2, "column": 1}
    assert tools.read("a.txt", offset=-1, column=2).content.lines == ["wo"]
    assert tools.read(".").content.entries == [types.DirectoryEntry(name="a.txt", is_directory=False, size=8)]


def test_a_refusal_is_an_exception_and_a_reply(tools):
    with pytest.raises(Exception, match=r"^error\[not_found\]: ") as raised:
        tools.read("b.txt")
    returned, copied = tools.call("read", {"file_path": "b.txt"}), pickle.loads(pickle.dumps(raised.value))
    for refusal in (raised.value, returned, copied):
        assert isinstance(refusal, surefile.Refusal) and isinstance(refusal, surefile.Reply)
        assert (refusal.is_error, refusal.code, refusal.text) == (True, "not_found", str(raised.value))


@pytest.mark.parametrize(
    "arguments",
    ['{"file_path": "a.txt", "limit": "1"}', MappingProxyType({"file_path": Path("a.txt"), "limit": 1})],
)
def test_call_takes_json_or_a_mapping(tools, arguments):
    assert tools.call("read", arguments).content.lines == ["one"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("reed", {}),
        ("re\ud800ad", {}),
        ("read", None),
        ("read", '{"file_path": "a.t'),
        ("read", [1]),
        ("read", {"file_path": "a.txt", "limit": float("nan")}),
        ("read", {"file_path": "a\0b"}),
        ("read", "[" * 100_000),
        ("write", {"file_path": "b.txt", "content": "\ud83d"}),
        ("write", {"file_path": "b.txt", "content": "\\\ud83d"}),
        ("write", '{"file_path": "b.txt", "content": "\\ud83d"}'),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_nothing_that_a_model_sends_raises(tools, tool, arguments):
    assert tools.call(tool, arguments).code == "bad_arguments"
    assert os.listdir() == ["a.txt"]


@pytest.mark.parametrize("half", ["\ud83d", "\ud83d.", "\ud83d\ud83d", "\udc00"], ids=ascii)
def test_half_a_surrogate_pair_is_named(tools, half):
    assert "surrogate" in tools.call("write", {"file_path": "b.txt", "content": half}).text


def test_empty_arguments_are_none(tools):
    assert tools.call("undo", "").code == tools.call("undo").code == "nothing_to_undo"


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "PathLike", lambda tools: tools.read(None)),
        (TypeError, "int", lambda tools: tools.read("a.txt", limit="1")),
        (ValueError, "limit must be 0 or more", lambda tools: tools.read("a.txt", limit=-1)),
        (TypeError, "bytes", lambda tools: tools.write("b.txt", b"bytes")),
        (UnicodeEncodeError, "surrogate", lambda tools: tools.write("b.txt", "\ud83d")),
        (ValueError, '"lf", "crlf"', lambda tools: tools.write("b.txt", "", line_ending="\n")),
        (TypeError, "bool", lambda tools: tools.edit("a.txt", "o", "0", replace_all="no")),
        (TypeError, "each item must be", lambda tools: tools.multi_edit(("abc", "one", "two"))),
        (TypeError, "new_string is missing", lambda tools: tools.multi_edit([("a.txt", "one")])),
        (
            TypeError,
            '"old" is none of',
            lambda tools: tools.multi_edit([{"file_path": "a.txt", "old": "one"}]),
        ),
        (ValueError, "needs `new_source`", lambda tools: tools.notebook_edit("a.ipynb", cell_id="x")),
        (ValueError, "output_mode", lambda tools: tools.grep("a", output_mode="lines")),
        (TypeError, "must be JSON", lambda tools: tools.call("read", {"file_path": object()})),
    ],
)
def test_a_host_s_mistake_is_a_plain_exception(tools, error, words, call):
    with pytest.raises(error, match=words):
        call(tools)
    assert os.listdir() == ["a.txt"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only Unicode names")
def test_a_name_that_is_not_unicode_comes_back_as_it_went(tools, root):
    name = os.fsdecode(b"caf\xe9.txt")
    assert tools.write(name, "x").files[0].path == tools.read(name).path == root / name


def test_several_edits_are_all_or_nothing(tools):
    tools.read("a.txt")
    edits = [("a.txt", "o", "0", True), {"file_path": "b.txt", "old_string": "", "new_string": "new\n"}]
    assert code_of(tools.multi_edit, [*edits, ("a.txt", "absent", "x")]) == "no_match"
    assert (text(), os.listdir()) == ("one\ntwo\n", ["a.txt"])
    assert [file.action for file in tools.multi_edit(iter(edits)).files] == ["edit", "create"]
    assert (text(), text("b.txt")) == ("0ne\ntw0\n", "new\n")


def test_move_delete_and_undo(tools, root):
    tools.read("a.txt")
    assert tools.move("a.txt", "b.txt").files[0].source == root / "a.txt"
    assert tools.delete("b.txt").files[0].action == "delete" and os.listdir() == []
    tools.undo("b.txt")
    tools.undo()
    assert (os.listdir(), text()) == (["a.txt"], "one\ntwo\n")


def test_glob_and_grep(tools, root):
    Path("b.py").write_bytes(b"zero\nOne\ntwo\nthree\n")
    assert [file.path for file in tools.glob("*.py").content.files] == [root / "b.py"]
    assert tools.glob("*", ".", offset=1).content.total_files == 2
    assert tools.grep("one", ignore_case=True, output_mode="count").content.total_lines == 2
    assert tools.grep("two", glob="*.txt").content.total_files == 1
    assert tools.grep("two", head_limit=1).content.next == {"offset": 1}
    [found] = tools.grep(
        r"One\ntwo", type="py", output_mode="content", context=(1, 0), multiline=True
    ).content.files
    assert [(line.number, line.text) for line in found.lines] == [(1, "zero"), (2, "One"), (3, "two")]
    tools.edit("b.py", "One", "one")


def test_context_alone_asks_grep_for_lines(tools):
    assert [line.text for line in tools.grep("two", context=2).content.files[0].lines] == ["one", "two"]
    assert tools.grep("two", context=2, output_mode="files_with_matches").content.files[0].lines == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no executable bit")
def test_write_leaves_the_executable_bit_unless_it_is_named(tools):
    for content, keywords, expected in [
        ("1", {"executable": True}, 1),
        ("2", {}, 1),
        ("3", {"executable": False}, 0),
    ]:
        tools.write("run.sh", content, **keywords)
        assert bool(os.stat("run.sh").st_mode & 0o100) == expected


def test_each_conversation_has_its_own_agents(tools):
    tools.conversation("first").agent("lead").read("a.txt")
    assert code_of(tools.conversation("second").agent("lead").edit, "a.txt", "one", "1") == "not_read"
    tools.conversation("first").agent("lead").edit("a.txt", "one", "1")
    assert text() == "1\ntwo\n"


def test_preview_marks_words_by_character(tools):
    Path("a.txt").write_bytes("größe ist 猫 und 犬 hier\n".encode())
    [hunk] = tools.preview("a.txt", [("猫", "klein"), ("hier", "dort", True)])
    words = [(line.kind, [line.text[start:end] for start, end in line.changed_words]) for line in hunk.lines]
    assert words == [("removed", ["猫", "hier"]), ("added", ["klein", "dort"])]
    assert code_of(tools.edit, "a.txt", "猫", "x") == "not_read"
    assert code_of(tools.preview, "a.txt", [("absent", "x")]) == "no_match"


def test_images_and_pdf(tools):
    picture(), paper()
    image = tools.read("red.png")
    assert image.content == types.ImageInfo(format="PNG", width=40, height=30, is_animated=False, next=None)
    assert image.pictures[0].data.startswith(b"\x89PNG") and image.pictures[0].media_type == "image/png"
    pdf = tools.read("paper.pdf", pages=2)
    assert (pdf.content.total_pages, len(pdf.pictures)) == (2, 1)
    assert [(page.number, page.text.strip(), page.picture_index) for page in pdf.content.pages] == [
        (2, "The second page", 0)
    ]
    assert tools.read("paper.pdf", pages="1-2", text_only=True).pictures == []
    Path("cut.png").write_bytes(Path("red.png").read_bytes()[:50])
    assert code_of(tools.read, "cut.png") == "corrupt"


def test_notebooks(tools):
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("x = 1")]), "a.ipynb")
    [cell] = tools.read("a.ipynb").content.cells
    tools.notebook_edit("a.ipynb", "x = 2", cell_id=cell.id)
    added = tools.notebook_edit("a.ipynb", "# Hi", cell_id=cell.id, cell_type="markdown", edit_mode="insert")
    cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text("a.ipynb"))["cells"]]
    assert cells == [("code", "x = 2"), ("markdown", "# Hi")]
    tools.notebook_edit("a.ipynb", cell_id=added.files[0].cell_id, edit_mode="delete")
    assert len(json.loads(text("a.ipynb"))["cells"]) == 1


def test_the_first_cell_can_be_deleted_again(tools):
    cells = [{"cell_type": "raw", "metadata": {}, "source": source} for source in "abcd"]
    Path("a.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    for _ in range(2):
        tools.read("a.ipynb")
        tools.notebook_edit("a.ipynb", cell_id="cell-0", edit_mode="delete")
    tools.notebook_edit("a.ipynb", "c", cell_id="cell-0", edit_mode="delete")
    assert json.loads(text("a.ipynb"))["cells"] == cells[3:]


def test_each_agent_has_its_own_ledger(workspace, tools):
    early = tools.fork()
    tools.agent("lead").read("a.txt")
    assert code_of(tools.edit, "a.txt", "one", "1") == "not_read"
    tools.agent("lead/aide").edit("a.txt", "one", "1")
    tools.read("a.txt")
    assert code_of(early.edit, "a.txt", "two", "2") == "not_read"
    tools.fork().edit("a.txt", "two", "2")
    assert code_of(tools.edit, "a.txt", "1", "one") == "stale"
    workspace.stored_tools("kept").read("a.txt")
    surefile.Workspace(".", mode="allow").stored_tools("kept").edit("a.txt", "1", "one")
    assert text() == "one\n2\n"


def test_clearing(tools):
    Path("long.txt").write_text("a line of text\n" * 200)
    tools.read("long.txt")
    tools.clear_dedup()
    assert isinstance(tools.read("long.txt").content, types.Lines)
    assert tools.read("long.txt").content == types.Unchanged()
    tools.clear_ledger()
    assert code_of(tools.write, "long.txt", "") == "not_read"


def test_history(workspace, tools, root):
    tools.agent("lead").write("b.txt", "first\n")
    tools.agent("lead").edit("b.txt", "first", "second")
    history = workspace.history()
    edit, write = history.changes()
    assert (edit.tool, edit.agent, edit.paths, edit.is_undone) == ("edit", "lead", [root / "b.txt"], False)
    assert (history.changes(limit=1), history.changes("a.txt")) == ([edit], [])
    assert [line.text for line in history.show(edit.id)[0].hunks[0].lines] == ["first\n", "second\n"]
    assert (history.text_before(edit.id, "b.txt"), history.text_after(edit.id, "b.txt")) == (
        "first\n",
        "second\n",
    )
    history.undo()
    assert text("b.txt") == "first\n"
    assert code_of(history.rewind, write.id, approver=lambda question: False) == "rejected"
    history.rewind(write.id)
    assert os.listdir() == ["a.txt"]
    assert history.clear() >= 2 and code_of(history.show, edit.id) == "nothing_to_undo"


def test_the_async_tools_take_the_same_arguments_and_frameworks_can_read_them():
    for name in (name for name in dir(surefile.AsyncFileTools) if name[0] != "_" and name != "blocking"):
        blocking, asynchronous = getattr(surefile.FileTools, name), getattr(surefile.AsyncFileTools, name)
        hints = [{**typing.get_type_hints(method), "return": None} for method in (blocking, asynchronous)]
        assert hints[0] == hints[1]
        assert blocking.__defaults__ == asynchronous.__defaults__
        assert blocking.__kwdefaults__ == asynchronous.__kwdefaults__


def test_every_native_tool_is_a_method_with_its_arguments(workspace):
    for tool in workspace.tool_definitions():
        parameters = set(typing.get_type_hints(getattr(surefile.AsyncFileTools, tool.name))) - {"return"}
        assert {name.rstrip("_") for name in parameters} == set(tool.input_schema["properties"]), tool.name


def test_copying_listing_and_undoing_by_id(workspace, tools, root):
    tools.write("dir/run.sh", "one\ntwo\n")
    assert tools.write("dir/run.sh", "1\ntwo\n", executable=True).files[0].executable is True
    tools.edit("dir/run.sh", "two", "2")
    assert [file.path for file in tools.copy("dir", "twin").files] == [root / "twin", root / "twin/run.sh"]
    assert code_of(tools.delete, "twin", recursive=True) == "confirm"
    tools.delete("twin", recursive=True)
    listed = tools.history(limit=4).content
    assert [change.tool for change in listed.changes] == [
        "delete",
        "copy",
        "edit",
        "write",
    ] and listed.has_earlier
    tools.undo(id=listed.changes[3].id)
    assert (root / "dir/run.sh").read_text() == "one\n2\n"

    history = workspace.history()
    assert history.diff().patch.endswith(b"+++ b/dir/run.sh\n@@ -0,0 +1,2 @@\n+one\n+2\n")
    history.undo_change(listed.changes[1].id - 1)
    tools.write("kept.txt", "kept\n")
    history.rewind(1, skip=["kept.txt"])
    assert (root / "kept.txt").exists() and not (root / "dir").exists()
