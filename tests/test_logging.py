"""`SUREFILE_LOG`: what it reports, and what it must not."""

import subprocess

import pytest


def test_the_server_logs_paths_but_no_content(site):
    site.env["SUREFILE_LOG"] = "trace"
    site.file("notes.py", "stored = 'private-1'\n")
    server = site.serve(stderr=subprocess.PIPE)
    server.call("read", file_path="notes.py")
    server.call("grep", pattern="private-.", output_mode="content")
    assert "private-1" in server.call(
        "edit", file_path="notes.py", old_string="stored = 'private-2'", new_string="x"
    )
    server.call("edit", file_path="notes.py", old_string="'private-1'", new_string="('private-3'")
    server.call("write", file_path="notes.py", content=["private-4"])
    server.send(b'{"private-5": ')
    assert "error" in server.receive()
    server.call("undo")
    _, log = server.process.communicate()
    assert b"surefile started" in log and b"notes.py" in log
    assert b"private" not in log and b"rmcp" not in log


@pytest.mark.parametrize(
    ("value", "is_logged"),
    [("", False), ("off", False), ("warn", False), ("DEBUG", True), ("1", True), ("yes", True)],
)
def test_the_level_is_taken_from_the_variable(site, value, is_logged):
    done = site.run("write", "a.txt", input="text\n", env={**site.env, "SUREFILE_LOG": value})
    assert done.returncode == 0 and "surefile started" not in done.stdout
    assert ("a.txt" in done.stderr) if is_logged else (done.stderr == "")
