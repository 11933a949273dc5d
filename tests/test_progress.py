"""The progress bar of a long command, on a pseudo-terminal."""

import os
import pty
import subprocess
import sys
import termios
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")

FILES = 30


def rewind_after_a_wait(site, screen):
    """Rewinds the creation of some files. It must wait for a lock first, so that it counts as long."""
    edits = [{"file_path": f"{n}.txt", "old_string": "", "new_string": "a"} for n in range(FILES)]
    site.serve(".").call("multi_edit", edits=edits)
    assert len(os.listdir(site.root)) == FILES
    command = [site.binary, "rewind", "1", "--yes"]
    options = {"cwd": site.root, "env": {**site.env, "TERM": "xterm"}, "stdout": subprocess.PIPE}
    with site.locked():
        process = subprocess.Popen(command, stderr=screen, **options)
        # It has begun to count the time once it has opened its history.
        while process.poll() is None and not has_history_open(process):
            time.sleep(0.01)
        time.sleep(0.6)
    return process


def has_history_open(process):
    folder = f"/proc/{process.pid}/fd"
    return any("history" in os.path.realpath(f"{folder}/{name}") for name in os.listdir(folder))


def read_to_end(leader):
    shown = b""
    try:
        while chunk := os.read(leader, 4096):
            shown += chunk
    except OSError:  # Linux reports the end of a terminal as an error.
        pass
    os.close(leader)
    return shown.decode()


def test_a_long_rewind_draws_a_bar_and_wipes_it(site):
    leader, follower = pty.openpty()
    termios.tcsetwinsize(follower, (24, 60))
    with rewind_after_a_wait(site, follower) as process:
        os.close(follower)
        shown = read_to_end(leader)
        assert process.stdout.read().startswith(b"Rewound")
    assert "Checking [" in shown and f"] 0/{FILES}" in shown
    assert shown.endswith("\r\x1b[2K") and "\n" not in shown
    assert os.listdir(site.root) == []


def test_a_pipe_gets_no_bar(site):
    printed, errors = rewind_after_a_wait(site, subprocess.PIPE).communicate()
    assert printed.startswith(b"Rewound") and errors == b""
