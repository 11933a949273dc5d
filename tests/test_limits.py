"""Just past each stated limit comes a `too_large` that names it, within a cap on memory and CPU time."""

import io
import json
import os
import resource
import struct
import zlib

import pytest
from PIL import Image

MIB, GIB = 1 << 20, 1 << 30


def capped(data=128 * MIB, cpu_seconds=10):
    """Options for a process. Its children inherit the caps, and passing one kills it."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (data, data))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))

    return {"preexec_fn": cap}


def sparse(site, name, start, size):
    path = site.file(name, start)
    os.truncate(path, size)
    return path


def assert_names(text, limit):
    assert text.startswith("error[too_large]: ") and limit in text, text


def png(width, height):
    """A header that declares this size, before the data of one pixel."""
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "PNG")
    data = file.getvalue()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_a_message(site):
    # All of it is scanned for its id, which an unoptimised build is slow at.
    server = site.serve(".", **capped(384 * MIB, cpu_seconds=50))
    request = server.tool_call("write", file_path="a.txt", content="")
    line = json.dumps(request).encode()
    server.send(line.replace(b'""', b'"%b"' % (b"x" * (128 * MIB + 1 - len(line)))))
    answer = server.receive()
    assert answer["id"] == request["id"]
    assert_names(answer["result"]["content"][0]["text"], "128 MiB")
    assert "empty directory" in server.call("read", file_path=".")


@pytest.mark.parametrize(
    "words, size, limit",
    [(["call", "write"], 128 * MIB, "128 MiB"), (["apply-patch"], 128 * MIB, "128 MiB")]
    + [(["write", "a.txt"], GIB, "1 GiB")],
)
def test_standard_input(site, words, size, limit):
    with sparse(site, "input", "", size + 1).open() as file:
        done = site.run(*words, input=None, stdin=file, **capped(2 * size + 64 * MIB))
    assert_names(done.stderr, limit)


def test_the_edits_of_a_call(site):
    server = site.serve(".", "--tools", "multi_edit,edit_file", **capped())
    native = {"file_path": "a.txt", "old_string": "a", "new_string": "b"}
    for tool, edit, more in [
        ("multi_edit", native, {}),
        ("edit_file", {"oldText": "a", "newText": "b"}, {"path": "a.txt"}),
    ]:
        assert_names(server.call(tool, edits=[edit] * 10_001, **more), "10,000")
        assert server.call(tool, edits=[edit] * 10_000, **more).startswith("error[not_found]")


def test_the_chunks_of_a_patch(site):
    def refusal(count):
        patch = "*** Begin Patch\n*** Update File: a.txt\n" + "@@\n-a\n+b\n" * count + "*** End Patch\n"
        return site.run("apply-patch", input=patch, **capped()).stderr

    assert_names(refusal(10_001), "10,000")
    assert refusal(10_000).startswith("error[not_found]")


def test_the_depth_of_json(site):
    def nested(depth):
        return json.loads("[" * depth + "]" * depth)

    # The message, its params and the arguments are three levels.
    server = site.serve(".", **capped())
    assert_names(server.call("read", file_path=nested(128 - 3)), "128 levels")
    assert server.call("read", file_path=nested(127 - 3)).startswith("error[bad_arguments]")
    assert_names(site.run("call", "read", json.dumps(nested(128)), **capped()).stderr, "128 levels")
    assert site.run("call", "read", json.dumps(nested(127))).stderr.startswith("error[bad_arguments]")


@pytest.mark.parametrize(
    "tool, arguments",
    [
        ("edit", {"file_path": "big.txt", "old_string": "a", "new_string": "b"}),
        ("write", {"file_path": "big.txt", "content": ""}),
        ("delete", {"file_path": "big.txt"}),
        ("notebook_edit", {"notebook_path": "big.txt", "edit_mode": "insert", "new_source": ""}),
        ("update_file", {"path": "big.txt", "diff": "+a"}),
        (
            "str_replace_based_edit_tool",
            {"command": "insert", "path": "big.txt", "insert_line": 0, "new_str": "a"},
        ),
    ],
)
def test_a_file_before_a_change(site, tool, arguments):
    path = sparse(site, "big.txt", "a\n" * 10_000, GIB + 1)
    done = site.run("call", tool, json.dumps(arguments), "--set", "read_guard=off", **capped())
    assert_names(done.stderr, f"history can keep only {GIB} bytes" if tool == "delete" else "1 GiB")
    assert path.stat().st_size == GIB + 1


@pytest.mark.parametrize("encoding, unit", [("utf-8", 1), ("utf-32", 4)])
@pytest.mark.parametrize("old", ["'", "’"], ids=["exact", "tolerant"])
def test_a_file_after_a_change(site, encoding, unit, old):
    places = 1 << 13
    before = ("'" * places + "\n").encode(encoding)
    path, server = site.file("a.txt", before), site.serve(".", "--set", "read_guard=off", **capped())
    new = "b" * (GIB // places // unit)
    assert_names(
        server.call("edit", file_path="a.txt", old_string=old, new_string=new, replace_all=True), "1 GiB"
    )
    assert path.read_bytes() == before


@pytest.mark.parametrize("indent", [" " * (1 << 15), "\t" * (1 << 15)], ids=["spaces", "tabs"])
def test_a_file_after_its_new_lines_are_indented(site, indent):
    site.file("a.txt", f"{indent}a\n{indent}b\n")
    server = site.serve(".", "--tools", "edit,patch", "--set", "read_guard=off", **capped())
    lines = 1 << 15
    assert_names(server.call("edit", file_path="a.txt", old_string="a\nb", new_string="c\n" * lines), "1 GiB")
    patch = "*** Begin Patch\n*** Update File: a.txt\n-a\n-b\n" + "+c\n" * lines + "*** End Patch\n"
    assert_names(server.call("apply_patch", input=patch), "1 GiB")


@pytest.mark.parametrize(
    "name, start", [("a.png", png(1, 1)), ("a.pdf", "%PDF-1.7\n"), ("a.ipynb", '{"cells": [')], ids=range(3)
)
def test_an_image_a_pdf_or_a_notebook(site, name, start):
    sparse(site, name, start, 512 * MIB + 1)
    assert_names(site.run("read", name, **capped()).stderr, "512 MiB")


def test_a_notebook_that_is_changed(site):
    sparse(site, "a.ipynb", '{"cells": [' + " " * 10_000, 512 * MIB + 1)
    server = site.serve(".", "--set", "read_guard=off", **capped())
    assert_names(
        server.call("notebook_edit", notebook_path="a.ipynb", edit_mode="insert", new_source=""), "512 MiB"
    )


def test_the_pixels_of_an_image(site):
    site.file("a.png", png(20_000, 12_501))
    assert_names(site.run("read", "a.png", **capped()).stderr, "250 megapixels")
    site.file("a.png", png(20_000, 12_500))
    assert "megapixels" not in site.run("read", "a.png", **capped()).stderr


def test_a_file_that_is_sent_as_it_is(site):
    server = site.serve(".", "--tools", "filesystem", **capped())
    sparse(site, "a.wav", "RIFF", 700_001)
    assert_names(server.call("read_media_file", path="a.wav"), "700 KB")
    sparse(site, "a.wav", "RIFF", 700_000)
    server.send(server.tool_call("read_media_file", path="a.wav"))
    assert not server.receive()["result"]["isError"]
