"""Names that cannot be printed as they are: whatever lists one gives a spelling that every tool takes."""

import json
import os

NAME = os.fsdecode(b"caf\xe9\t1.txt")
PRINTED = "caf\\xe9\\t1.txt"


def test_the_native_tools(site):
    site.file(NAME, "one\n")
    server = site.serve(".")
    assert server.call("read", file_path=".").split("\n")[1].split("\t")[0] == f"{PRINTED} (4 B)"
    assert server.call("glob", pattern="*").split("\n")[0].split("\t")[0] == PRINTED
    assert server.call("grep", pattern="one", path=PRINTED).startswith(PRINTED)
    assert server.call("read", file_path=PRINTED) == "1\tone"
    assert PRINTED in server.call("edit", file_path=PRINTED, old_string="one", new_string="two")
    assert server.call("delete", file_path=PRINTED).startswith("Deleted") and not site.tree()
    server.call("undo", file_path=PRINTED)
    assert server.call("move", source=PRINTED, destination="plain.txt").startswith("Moved")
    assert list(site.tree()) == ["plain.txt"] and (site.root / "plain.txt").read_text() == "two\n"


def test_the_filesystem_tools(site):
    site.file(NAME, "one\n")
    server = site.serve(".", "--tools", "filesystem")
    assert server.call("list_directory", path=".") == f"[FILE] {PRINTED}"
    assert json.loads(server.call("directory_tree", path="."))[0]["name"] == PRINTED
    assert server.call("read_text_file", path=server.call("search_files", path=".", pattern="*")) == "one\n"


def test_json(site):
    site.file(NAME, "one\n")
    assert json.loads(site.run("read", ".", "--json").stdout)["entries"][0]["name"] == PRINTED
