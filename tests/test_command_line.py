"""The commands, their flags, their output and their exit status."""

import json
import os
import pty
from concurrent.futures import ThreadPoolExecutor


def test_the_ledger_lasts_between_commands_for_each_agent(site):
    path = site.file("a.txt", "-x\r\n")
    edit = ["edit", "a.txt", "--old", "-x", "--new", "-y"]
    assert site.run("read", "a.txt", "--offset", "-1").stdout.startswith("1\t-x\n")
    for other in (site.run(*edit, "--agent", "b"), site.run(*edit, env={**site.env, "SUREFILE_AGENT": "b"})):
        assert (other.returncode, other.stdout) == (1, "") and other.stderr.startswith("error[not_read]: ")
    assert site.run(*edit, "--dry-run").returncode == 0
    assert site.run(*edit, "--replace-all", "--agent", "cli/helper").returncode == 0
    assert path.read_bytes() == b"-y\r\n"
    assert (
        site.run("write", "b.txt", "--encoding", "latin1", "--line-ending", "crlf", input="é\n").returncode
        == 0
    )
    assert (site.root / "b.txt").read_bytes() == b"\xe9\r\n"
    assert all(path.stat().st_mode & 0o077 == 0 for path in [site.state, *site.state.rglob("*")])


def test_json_carries_the_facts(site):
    def run(*words):
        return json.loads(site.run(*words, "--json").stdout)

    path = site.file("a.txt", "one\ntwo\n")
    reading = run("read", "a.txt", "--limit", "1")
    assert abs(reading.pop("modified") - path.stat().st_mtime) < 0.001
    assert reading == {
        "is_error": False,
        "text": "1\tone\n[Lines 1-1 of 2. Next: offset=2]",
        "kind": "lines",
        "lines": ["one"],
        "first_line": 1,
        "total_lines": 2,
        "total_bytes": 8,
        "read_bytes": 4,
        "encoding": "UTF-8",
        "next": {"offset": 2, "column": 1},
        "path": str(path),
        "pictures": [],
        "warnings": [],
    }
    [file] = run("call", "edit", '{"file_path": "a.txt", "old_string": "one", "new_string": "1"}')["files"]
    assert (file["path"], file["action"]) == (str(path), "edit")
    assert file["hunks"][0]["lines"][1] == {
        "kind": "added",
        "old_number": None,
        "new_number": 1,
        "text": "1\n",
        "changed_words": [[0, 1]],
    }
    assert run("read", ".")["entries"] == [{"name": "a.txt", "is_directory": False, "size": 6}]
    assert (run("read", "nothing")["code"], run("call", "read", "{")["code"]) == (
        "not_found",
        "bad_arguments",
    )


def test_edit_takes_the_tools_own_names_as_flags(site):
    path = site.file("a.txt", "x\n")
    site.run("read", "a.txt")
    assert site.run("edit", "a.txt", "--old-string", "x", "--new-string", "y").returncode == 0
    assert path.read_text() == "y\n"


def test_bad_usage_is_status_2_and_names_its_cause(site):
    for words, cause in [
        (["edit", "a.txt"], "--old"),
        (["read", ".", "--set", "colour=red"], "no setting `colour`"),
        (["read", ".", "--set", "sync"], "KEY=VALUE"),
        (["read", ".", "--config", "none.toml"], "none.toml"),
        (["serve", "missing"], "missing as a root"),
    ]:
        result = site.run(*words)
        assert result.returncode == 2 and cause in result.stderr


def test_settings_come_from_the_user_then_config_then_set(site):
    def code(*words):
        return json.loads(site.run(*words, "--json", input="x").stdout).get("code")

    (site.base / "config/surefile").mkdir(parents=True)
    (site.base / "config/surefile/config.toml").write_bytes(b'\xef\xbb\xbfmode = "read-only"\r\n')
    config = site.file("ask.toml", 'mode = "ask"')
    assert code("write", "a", "--yes") == "read_only"
    assert code("write", "a", "--config", config) == "needs_approval"
    assert code("--set", "mode=allow", "write", "a", "--config", config, "--set", "sync=false") is None


def test_a_projects_own_settings_are_not_ignored_in_silence(site):
    site.file(".surefile.toml", 'mode = "read-only"')
    assert ".surefile.toml" in site.run("read", ".").stderr


def test_relative_paths_start_at_the_first_root_and_a_tilde_at_home(site):
    site.file("one/a.txt", "1\n")
    site.file("two/a.txt", "2\n")
    assert site.run("--root", "two", "read", "a.txt", "--root", "one").stdout == "1\t2\n"
    assert site.run("--root", "two", "read", "~/app/one/a.txt", "--root", "~/app/one").stdout == "1\t1\n"


def test_a_name_need_not_be_unicode_but_input_must(site):
    assert site.run("write", b"caf\xe9.txt", input="x\n").returncode == 0
    assert site.run("edit", "caf\ufffd.txt", "--old", "x", "--new", "y").returncode == 0
    assert b"not UTF-8" in site.run("write", "b.txt", input=b"caf\xe9", text=False).stderr
    assert os.listdir(bytes(site.root)) == [b"caf\xe9.txt"]
    assert site.run("write", "b.txt", input="é".encode("utf-16"), text=False).returncode == 0
    assert (site.root / "b.txt").read_bytes() == "é".encode()


def test_on_a_terminal_text_stays_text_and_yes_skips_the_question(site):
    def on_terminal(*words):
        leader, follower = pty.openpty()
        status = site.run(*words, stdout=follower, stderr=follower).returncode
        os.close(follower)
        with open(leader, "rb", buffering=0) as screen:
            return status, screen.read(4096).decode()

    site.file("a.txt", "\x1b[2Jx\u202e\n")
    assert on_terminal("read", "a.txt") == (0, "1\t\\u001b[2Jx\\u202e\r\n")
    shown = json.loads(on_terminal("read", "a.txt", "--json")[1])
    assert shown["lines"] == ["\x1b[2Jx\u202e"]
    assert on_terminal("edit", "a.txt", "--old", "x", "--new", "y", "--yes")[0] == 0


def test_a_closed_pipe_is_no_error(site):
    reader, writer = os.pipe()
    os.close(reader)
    result = site.run("read", ".", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


def test_commands_at_once_lose_neither_an_edit_nor_a_read(site):
    path = site.file("a.txt", "".join(f"<{n}>\n" for n in range(24)))

    def work(n):
        # An edit by the same agent in between can leave the read outdated.
        for _ in range(100):
            site.run("read", "a.txt", "--offset", str(n + 1), "--limit", "1")
            if site.run("edit", "a.txt", "--old", f"<{n}>", "--new", f"[{n}]").returncode == 0:
                return

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(24)))
    assert path.read_text() == "".join(f"[{n}]\n" for n in range(24))


def test_without_usable_state_reads_work_and_changes_say_why_not(site):
    site.file("a.txt", "x\n")

    def check(cause, **options):
        reading, change = site.run("read", "a.txt", **options), site.run("write", "a.txt", **options)
        assert reading.returncode == 0 and reading.stdout.startswith("1\tx\nwarning: ")
        assert (
            change.stderr.startswith("error[io]")
            and cause in change.stderr
            and "SUREFILE_STATE_DIR" in change.stderr
        )

    check("cannot be written", env={**site.env, "SUREFILE_STATE_DIR": str(site.root / "a.txt/state")})
    site.run("read", "a.txt")
    ledger = site.state / "data/ledger.sqlite3"
    ledger.write_bytes(b"damaged" * 1000)
    assert site.run("write", "a.txt", input="y").stderr.startswith("error[not_read]")
    assert site.run("read", "a.txt").stdout == "1\tx\n"
    assert site.run("write", "a.txt", input="y").returncode == 0


def test_grep_shows_a_person_the_lines_and_takes_the_flags_of_ripgrep(site):
    site.file("a.txt", "one\nTwo\nthree\n")
    site.file("sub/b.md", "two\n-x\n")
    assert site.run("grep", "two").stdout.splitlines()[:2] == ["sub/b.md:", "1\ttwo"]
    assert site.run("grep", "-i", "-B1", "two", "a.txt").stdout.splitlines()[:3] == [
        "a.txt:",
        "1\tone",
        "2\tTwo",
    ]
    counted = site.run("grep", "two", "--ignore-case", "--output-mode=count", "--json")
    assert json.loads(counted.stdout)["total_lines"] == 2
    assert "2\t-x" in site.run("grep", "--", "-x").stdout
    assert (site.run("grep", "--no-such-flag").returncode, site.run("grep", "(").returncode) == (2, 1)
    assert site.run("glob", "*.md", "sub").stdout == "sub/b.md\n[1 file.]\n"


def test_write_leaves_the_executable_bit_unless_it_is_named(site):
    def is_executable_after(content, *flags):
        site.run("write", "run.sh", *flags, input=content, check=True)
        return bool((site.root / "run.sh").stat().st_mode & 0o100)

    assert is_executable_after("1\n", "--executable") and is_executable_after("2\n")
    assert not is_executable_after("3\n", "--executable=false")


def test_json_marks_the_changed_words_by_character(site):
    site.file("a.txt", "größe ist 80\n")
    site.run("read", "a.txt")
    [file] = json.loads(site.run("edit", "a.txt", "--old", "80", "--new", "81", "--json").stdout)["files"]
    assert [line["changed_words"] for line in file["hunks"][0]["lines"]] == [[[10, 12]], [[10, 12]]]
