"""A person's `undo ID`, `rewind` and `diff` among edits by hand, and the executable bit."""

import json
import os
import random
import stat
import subprocess

import pytest

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def done(server, tool, **arguments):
    reply = server.call(tool, **arguments)
    if reply.startswith("error[confirm]"):
        reply = server.call(tool, **arguments)
    assert not reply.startswith("error["), reply
    return reply


def edit(server, name, old, new):
    server.call("read", file_path=name)
    return done(server, "edit", file_path=name, old_string=old, new_string=new)


def by_hand(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def git(cwd, *words, patch=None):
    subprocess.run(["git", *words], cwd=cwd, input=patch, check=True, stdout=subprocess.DEVNULL)


def patch_of(site, *words, cwd=None):
    saved = site.root.parent / "net.patch"
    with saved.open("wb") as out:
        result = site.run("diff", *words, stdout=out, cwd=cwd or site.root)
    assert result.returncode == 0
    return saved.read_bytes()


def as_git_sees(root):
    """Each file's bytes and whether it can be run, and each link's target."""
    found = {}
    for path in root.rglob("*"):
        if path.is_symlink():
            found[path] = os.readlink(path)
        elif path.is_file() and ".git" not in path.parts:
            found[path] = (path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return found


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_undo_takes_an_id_or_a_file_and_never_guesses(site):
    path, server = site.file("a.txt", LINES), site.serve(".")
    edit(server, "a.txt", "line 3\n", "three\n")
    edit(server, "a.txt", "line 4\n", "four\n")
    assert "-three\n+line 3" in site.run("undo", "1").stdout
    assert path.read_text() == LINES.replace("line 4\n", "four\n")
    done(server, "write", file_path="2", content="named like an id\n")
    assert site.run("undo", "2").returncode == 2
    assert site.run("undo", "--id", "2").returncode == 0 and path.read_text() == LINES
    assert site.run("undo", "./2").returncode == 0 and not (site.root / "2").exists()
    assert "no change 99" in site.run("undo", "99").stderr


def test_a_rewind_keeps_edits_by_hand_on_other_lines(site):
    path, server = site.file("dir/a.txt", LINES), site.serve(".")
    edit(server, "dir/a.txt", "line 3\n", "three\n")
    by_hand(path, "line 5\n", "mine\n")
    done(server, "move", source="dir", destination="moved")
    edit(server, "moved/a.txt", "line 15\n", "")
    by_hand(site.root / "moved/a.txt", "line 1\n", "top\nline 1\n")
    assert site.run("rewind", "1").stdout.startswith("Rewound 3 changes:")
    assert path.read_text() == "top\n" + LINES.replace("line 5\n", "mine\n")


def test_a_rewind_passes_over_what_is_back_as_it_was(site):
    first, second, third = (site.file(name, "old\n") for name in "abc")
    server = site.serve(".")
    for name in "abc":
        edit(server, name, "old", "new")
    done(server, "undo")
    second.write_text("old\n")
    third.write_text("all mine\n")
    assert site.run("rewind", "1").stdout.startswith("Rewound 2 changes:")
    assert [path.read_text() for path in (first, second, third)] == ["old\n", "old\n", "all mine\n"]


def test_a_rewind_names_every_conflict_and_can_skip_them(site):
    site.file("dir/a.txt", "old\n")
    other, server = site.file("b.txt", "old\n"), site.serve(".")
    edit(server, "dir/a.txt", "old", "new")
    edit(server, "b.txt", "old", "new")
    done(server, "move", source="dir", destination="moved")
    done(server, "write", file_path="made/", content="")
    done(server, "write", file_path="made/c.txt", content="new\n")
    for name in ["moved/a.txt", "made/c.txt"]:
        by_hand(site.root / name, "new", "mine")
    before = site.tree()
    refusal = site.run("rewind", "1").stderr
    assert "error[stale]" in refusal and "moved/a.txt\n" in refusal and "made/c.txt\n" in refusal
    assert "2 files" in refusal
    assert "error[not_found]" in site.run("rewind", "1", "--skip", "moevd/a.txt").stderr
    assert site.tree() == before
    assert site.run("rewind", "1", "--skip", "moved/a.txt", "--skip", "made/c.txt").stderr == ""
    assert other.read_text() == "old\n"
    assert (site.root / "dir/a.txt").read_text() == (site.root / "made/c.txt").read_text() == "mine\n"
    assert site.run("undo").stderr == "" and site.tree() == before


def test_git_applies_the_diff_in_both_directions(site):
    git(site.root, "init", "-q")
    site.file("crlf.txt", b"one\r\ntwo\r\nno end")
    site.file("latin.txt", b"caf\xe9 cr\xe8me br\xfbl\xe9e\nx\n")
    site.file("wide.txt", "\ufeffone\ntwo\n".encode("utf-16le"))
    site.file("old/font.bin", bytes(range(256)) * 3)
    site.file("old/empty", "")
    site.file('dir/sp ace "é".txt', LINES)
    site.file("dir/with space.txt", LINES)
    site.file("run.sh", "true\n")
    site.file("was a file", "x\n")
    (site.root / "old/link").symlink_to("../run.sh")
    first, server = as_git_sees(site.root), site.serve(".")
    edit(server, "crlf.txt", "two\nno end", "2\nend\n")
    edit(server, "latin.txt", "x", "y")
    edit(server, "wide.txt", "two", "2")
    done(server, "copy", source="old", destination="new copy")
    done(server, "delete", file_path="old", recursive=True)
    done(server, "move", source="dir", destination="far/")
    edit(server, "far/dir/with space.txt", "line 7\n", "")
    done(server, "write", file_path="run.sh", executable=True)
    done(server, "delete", file_path="was a file", recursive=True)
    done(server, "write", file_path="was a file/now.txt", content="y")
    last, patch = as_git_sees(site.root), patch_of(site)
    assert b"rename to far/dir/with space.txt" in patch
    git(site.root, "apply", "-R", patch=patch)
    assert as_git_sees(site.root) == first
    git(site.root, "apply", patch=patch)
    assert as_git_sees(site.root) == last


@pytest.mark.parametrize("seed", range(6))
def test_the_diff_since_any_change_leads_back_to_the_tree_before_it(site, seed):
    git(site.root, "init", "-q")
    rng, server, names = random.Random(seed), site.serve("."), ["a", "b", "d", "d/a", "d/b", "e/f/a"]
    site.file("a", "first\n")
    before = {}
    for step in range(40):
        name, tree = rng.choice(names), as_git_sees(site.root)
        server.call("read", file_path=name)
        tool, arguments = rng.choice(
            [
                ("write", {"file_path": name, "content": f"{step}\n", "executable": step % 3 == 0}),
                ("write", {"file_path": name, "content": f"{step}\n"}),
                ("move", {"source": name, "destination": rng.choice(names)}),
                ("copy", {"source": name, "destination": rng.choice(names)}),
                ("delete", {"file_path": name, "recursive": True}),
                ("undo", {"id": rng.choice([1, *before])}),
            ]
        )
        if server.call(tool, **arguments).startswith("error[confirm]"):
            server.call(tool, **arguments)
        if latest := server.call("history", limit=1).partition(" ")[0].lstrip("#").strip("You"):
            before.setdefault(int(latest), tree)
    kept = [change["id"] for change in json.loads(site.run("history", "--json").stdout)["changes"]]
    since = rng.choice(kept)
    last, patch = as_git_sees(site.root), patch_of(site, str(since))
    site.run("rewind", str(since))
    assert as_git_sees(site.root) == before[since]
    git(site.root, "apply", "--allow-empty", patch=patch)
    assert as_git_sees(site.root) == last


def test_the_diff_has_only_the_agents_lines_and_names_what_it_leaves_out(site):
    git(site.root, "init", "-q")
    kept, lost = site.file("sub/a.txt", LINES), site.file("sub/b.txt", "old\n")
    server = site.serve("sub")
    edit(server, "a.txt", "line 3\n", "three\n")
    edit(server, "b.txt", "old", "new")
    by_hand(kept, "line 18\n", "mine\n")
    by_hand(lost, "new", "mine")
    assert f"{lost} is left out" in site.run("diff").stderr
    assert json.loads(site.run("diff", "--json").stdout)["conflicts"] == [str(lost)]
    git(kept.parent, "apply", "-R", patch=patch_of(site, cwd=kept.parent))
    assert kept.read_text() == LINES.replace("line 18\n", "mine\n") and lost.read_text() == "mine\n"


def test_the_diff_keeps_a_file_whose_changed_lines_were_formatted(site):
    git(site.root, "init", "-q")
    original = LINES + "\nx = f('a')\n\n" + LINES.replace("line", "row")
    path, server = site.file("a.txt", original), site.serve(".")
    edit(server, "a.txt", "x = f('a')", "x=g('a','b')")
    by_hand(path, "x=g('a','b')", 'x = g(\n    "a",\n    "b",\n)')
    edit(server, "a.txt", '"b"', '"c"')
    assert json.loads(site.run("diff", "--json").stdout)["conflicts"] == []
    git(site.root, "apply", "-R", patch=patch_of(site))
    assert path.read_text() == original


def test_empty_content_beside_executable_keeps_the_text(site):
    path, server = site.file("run.sh", "true\n"), site.serve(".")
    server.call("read", file_path="run.sh")
    for name in "run.sh", "new.sh":
        done(server, "write", file_path=name, content="", executable=True)
        assert mode(site.root / name) & 0o100
    assert path.read_text() == "true\n"


def test_the_executable_bit_is_set_cleared_and_undone(site):
    path, server = site.file("tool", b"\x7fELF\0\0"), site.serve(".")
    path.chmod(0o640)
    assert "now executable" in done(server, "write", file_path="tool", executable=True)
    assert mode(path) == 0o750 and path.read_bytes() == b"\x7fELF\0\0"
    assert "already" in done(server, "write", file_path="tool", executable=True)
    path.chmod(0o754)
    assert "no longer executable" in done(server, "undo") and mode(path) == 0o644
    script = site.root / "run.sh"
    assert "executable" in done(server, "write", file_path="run.sh", content="true\n", executable=True)
    done(server, "write", file_path="run.sh", content="false\n")
    assert mode(script) & 0o100
    done(server, "write", file_path="run.sh", content="false\n", executable=False)
    assert not mode(script) & 0o111
    assert "(no longer executable)" in site.run("show", "5").stdout
    done(server, "undo")
    assert mode(script) & 0o100


def test_a_copy_is_no_more_open_than_its_original_and_can_be_changed(site):
    site.file("dir/private", "x\n").chmod(0o400)
    site.file("dir/tool", "x\n").chmod(0o4755)
    (site.root / "dir").chmod(0o750)
    done(site.serve("."), "copy", source="dir", destination="twin")
    assert [mode(site.root / name) for name in ["twin", "twin/private", "twin/tool"]] == [0o750, 0o600, 0o755]


def test_a_rewind_leaves_alone_what_was_deleted_and_brought_back(site):
    kept, server = site.file("dir/a.txt", "a\n"), site.serve(".")
    done(server, "write", file_path="new.txt", content="new\n")
    done(server, "delete", file_path="dir", recursive=True)
    done(server, "undo")
    assert "a.txt" not in site.run("history").stdout
    assert site.run("rewind", "1").stdout == f"Rewound 1 change:\nDeleted {site.root / 'new.txt'}\n"
    assert kept.read_text() == "a\n"


def as_json(site, *words):
    return json.loads(site.run(*words, "--json").stdout)


def test_a_review_counts_lines_and_gives_both_texts_of_a_moved_file(site):
    site.file("dir/a.txt", LINES)
    site.file("font.bin", bytes(range(256)) * 3)
    site.file("run.sh", "true\n")
    server = site.serve(".")
    edit(server, "dir/a.txt", "line 3\n", "three\n+\n")
    done(server, "move", source="dir", destination="moved")
    done(server, "delete", file_path="font.bin")
    done(server, "write", file_path="run.sh", executable=True)
    by_hand(site.root / "moved/a.txt", "line 18\n", "mine\n")
    assert [line.split() for line in site.run("diff", "--stat").stdout.splitlines()] == [
        ["delete", "binary", "font.bin"],
        ["move", "+2", "-1", "dir/a.txt", "->", "moved/a.txt"],
        ["edit", "+0", "-0", "run.sh", "(executable)"],
    ]
    assert site.run("diff", "1", "--before", "moved/a.txt").stdout == LINES.replace("line 18\n", "mine\n")
    assert site.run("diff", "1", "--after", "moved/a.txt").stdout == (site.root / "moved/a.txt").read_text()
    assert "error[binary]" in site.run("diff", "--before", "font.bin").stderr
    assert "error[" in site.run("diff", "--before", "moved/a.txt", "--set", "deny=FileRead(a.txt)").stderr


def test_one_file_at_a_time_leads_back_to_the_start(site):
    for name in ["dir/a.txt", "dir/b.txt", "gone/c.txt", "d.txt"]:
        site.file(name, LINES)
    (site.root / "link").symlink_to("d.txt")
    first, server = as_git_sees(site.root), site.serve(".")
    edit(server, "dir/a.txt", "line 3\n", "three\n")
    done(server, "move", source="dir", destination="moved")
    done(server, "delete", file_path="gone", recursive=True)
    done(server, "delete", file_path="link")
    done(server, "write", file_path="new/deep/e.txt", content="e\n")
    edit(server, "d.txt", "line 3\n", "three\n")
    left = [file["path"] for file in as_json(site, "diff", "--stat")["files"]]
    assert len(left) == 6
    while left:
        assert site.run("rewind", "1", "--only", left.pop()).stderr == ""
        assert [file["path"] for file in as_json(site, "diff", "--stat")["files"]] == left
    assert as_git_sees(site.root) == first and not (site.root / "new").exists()
    assert "error[nothing_to_undo]" in site.run("rewind", "1", "--only", "d.txt").stderr


def test_a_dry_run_changes_nothing_and_its_plan_holds_only_while_the_files_do(site):
    path, server = site.file("a.txt", LINES), site.serve(".")
    edit(server, "a.txt", "line 3\n", "three\n")
    done(server, "write", file_path="b.txt", content="token = ghp_" + "a1B2c3" * 6 + "\n")
    before, preview = site.tree(), as_json(site, "rewind", "1", "--dry-run")
    assert [file["action"] for file in preview["files"]] == ["edit", "delete"] and site.tree() == before
    done(server, "write", file_path="late.txt", content="new\n")
    assert "changed since the dry run" in site.run("rewind", "1", "--plan", preview["plan"]).stderr
    by_hand(site.root / "late.txt", "new", "mine")
    assert as_json(site, "rewind", "1", "--dry-run")["conflicts"] == [str(site.root / "late.txt")]
    assert "error[stale]" in site.run("rewind", "1", "--only", "late.txt").stderr
    assert site.run("rewind", "1", "--plan", preview["plan"], "--skip", "late.txt").stderr == ""
    assert path.read_text() == LINES and (site.root / "late.txt").read_text() == "mine\n"


def test_a_person_sees_and_rewinds_the_part_of_a_change_that_is_under_the_roots(site):
    here, there = site.file("here/a.txt", "old\n"), site.file("there/b.txt", "old\n")
    server = site.serve(".")
    done(server, "write", file_path="here/earlier.txt", content="1\n")
    for path in (here, there):
        server.call("read", file_path=str(path))
    edits = [{"file_path": str(path), "old_string": "old", "new_string": "new"} for path in (here, there)]
    done(server, "multi_edit", edits=edits)
    latest = as_json(site, "history", "--root=here")["changes"][0]
    assert latest["is_partial"] and latest["paths"] == [str(here)]
    for words in [("show", "2"), ("diff",), ("undo",)]:
        assert "b.txt" not in site.run(*words, "--root=here", "--json").stdout
    assert "error[outside_roots]" in site.run("undo", "--root=here").stderr
    assert site.run("show", "2", "--before", str(here), "--root=here").stdout == "old\n"
    assert "outside these folders" in site.run("rewind", "2", "--root=here").stdout
    assert (here.read_text(), there.read_text()) == ("old\n", "new\n")
    assert (site.root / "here/earlier.txt").exists()


def test_a_person_is_pointed_to_a_move_and_never_told_to_ask_the_user(site):
    server = site.serve(".")
    done(server, "write", file_path="dir/a.txt", content="1\n")
    done(server, "move", source="dir", destination="moved")
    for chosen in ["1", "dir/a.txt", "moved/a.txt"]:
        assert "change 2 has since moved" in site.run("undo", chosen).stderr
    refusal = site.run("undo", "--set", "deny=FileEdit(a.txt)").stderr
    assert refusal.startswith("error[denied]: a rule") and "user" not in refusal.replace(str(site.root), "")


def test_history_tells_folders_links_and_modes_from_files(site):
    site.file("dir/run.sh", "true\n")
    (site.root / "dir/link").symlink_to("run.sh")
    server = site.serve(".")
    done(server, "write", file_path="dir/run.sh", executable=True)
    done(server, "delete", file_path="dir", recursive=True)
    deletion, chmod = as_json(site, "history")["changes"]
    assert chmod["mode_changes"] == [str(site.root / "dir/run.sh")]
    assert deletion["directories"] == [str(site.root / "dir")]
    assert deletion["links"] == [str(site.root / "dir/link")]
