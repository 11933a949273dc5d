"""The history, ledger, journals and watchers of every release still work. A later one's are left alone."""

import fcntl
import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from stored_state import DATABASES, ROOT, STORED, call, edit, load, make_watched_changes, watch

# The record of `install` is not in the state directory, and test_install.py opens its fixtures.
FIXTURES = sorted(path for path in STORED.iterdir() if not path.name.startswith("install-"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def trees(site, request):
    # The changes are as old as their release, and the directories have the modes of this umask.
    site.file("../config/surefile/config.toml", "history_days = 100000")
    site.stack.callback(os.umask, os.umask(0o022))
    return load(site, request.param)


def test_this_release_has_a_fixture(site):
    assert (STORED / site.run("--version").stdout.split()[1]).is_dir(), "run tests/stored_state.py"


def test_the_journals_are_rolled_back(site, trees):
    assert site.tree() != trees[-1]
    reply = site.run("read", ".", check=True).stdout
    assert site.tree() == trees[-1] and not list(site.state.glob("journals/*"))
    for name in ("batch", "in-place", "steps"):
        assert re.search(rf"warning: .*/{name}/a\.txt was rolled back", reply), reply


@pytest.mark.parametrize("undo", [["undo"], call("undo")], ids=["by a person", "by its agent"])
def test_each_change_can_be_undone(site, trees, undo):
    for before in reversed(trees[:-1]):
        assert site.run(*undo).stderr == "" and site.tree() == before
    assert site.run(*undo).stderr.startswith("error[nothing_to_undo]")


def test_history_can_be_shown_and_rewound(site, trees):
    changes = json.loads(site.run("history", "--json").stdout)["changes"]
    first, undone = changes[-1], [change["paths"] for change in changes if change["is_undone"]]
    assert (first["agent"], first["tool"], first["paths"]) == ("writer", "edit", [str(site.root / "a.sh")])
    assert undone == [[str(site.root / "undone.txt")]]
    assert re.search(r"- x\n.*\+ y\n", site.run("show", str(first["id"])).stdout)
    assert site.run("rewind", str(first["id"])).stderr == "" and site.tree() == trees[0]


def test_old_changes_outlast_the_upgrade_and_another_projects_bounds(site, trees):
    with closing(sqlite3.connect(site.state / "data/history.sqlite3")) as database, database:
        database.execute("UPDATE changes SET at = strftime('%s') - 2 * 86400")
        stored = database.execute("SELECT count(*) FROM changes").fetchone()[0]
    other = site.file("../other/a.txt", "").parent
    bounds = ["--set", "history_bytes=0", "--set", "history_days=1"]
    site.run("write", "a.txt", "--root", str(other), *bounds, input="a", check=True)
    assert len(json.loads(site.run("history", "--json").stdout)["changes"]) == stored


@pytest.mark.parametrize("trees", [STORED / "history-2"], indirect=True)
def test_a_deleted_files_attributes_are_still_known(site, trees):
    site.run("rewind", "1", check=True)
    assert os.getxattr(site.root / "a.sh", "user.note") == b"kept"


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def stored_watcher(site, request) -> dict[str, str]:
    """The text of a watcher's report and feed, by their suffixes."""
    files = (request.param / "watchers").iterdir()
    return {path.suffix: path.read_text().replace(ROOT, str(site.root)) for path in files}


def pose_as_watcher(site, report: str) -> Path:
    """Returns the watcher's feed."""
    site.file("../state/watchers/editor.json", report)
    lock = site.stack.enter_context(site.file("../state/watchers/editor.lock", "").open())
    fcntl.flock(lock, fcntl.LOCK_EX)
    return site.file("../state/watchers/editor.feed", "")


def test_a_releases_watcher_is_obeyed_and_told_in_its_own_format(site, stored_watcher):
    feed = pose_as_watcher(site, stored_watcher[".json"])
    assert site.run("write", "draft.txt").stderr.startswith("error[unsaved]")
    make_watched_changes(site)
    assert feed.read_text() == stored_watcher[".feed"]


def test_a_watcher_hears_a_releases_changes(site, stored_watcher):
    watcher = watch(site, [])
    [path] = site.state.glob("watchers/*.feed")
    with path.open("a") as feed:
        feed.write(stored_watcher[".feed"])
    heard = [watcher.receive() for _ in range(5)]
    kinds = [(1, "create"), (2, "edit"), (3, "overwrite"), (4, "move"), (None, "delete")]
    assert [(line["id"], line["kind"]) for line in heard] == kinds
    assert (heard[3]["source"], heard[3]["path"]) == (
        str(site.root / "seen.txt"),
        str(site.root / "moved.txt"),
    )


def test_a_newer_watcher_is_refused(site, stored_watcher):
    pose_as_watcher(site, stored_watcher[".json"].replace('"version":1', '"version":1000'))
    assert "editor.json is from a newer surefile" in site.run("write", "a.txt").stderr


def test_a_read_still_counts(site, trees):
    def refusal(*words):
        return site.run(*call("edit", **edit(*words), dry_run=True)).stderr

    assert refusal("part.txt", "one", "1") == ""
    assert refusal("own.txt", "old", "old and new").startswith("error[already_applied]")
    assert refusal("part.txt", "three", "3").startswith("error[unseen]")
    site.file("part.txt", "one\n2\nthree\n")
    assert re.match(r"(?s)error\[stale\].*now:\n2\t2\nIf", refusal("part.txt", "one", "1"))


def assert_is_refused_for(site, path):
    before = site.tree()["batch/b.txt"]
    refusal = site.run(*call("edit", **edit("batch/b.txt", "old", "newer"))).stderr
    assert refusal.startswith(f"error[io]: {path} is from a newer surefile") and "upgrade" in refusal
    assert site.run("read", "part.txt").stdout.startswith("1\tone") and site.tree()["batch/b.txt"] == before


@pytest.mark.parametrize("name", DATABASES)
def test_a_newer_database_is_refused_and_left_alone(site, trees, name):
    path = site.state / f"data/{name}.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 1000")
    before = path.read_bytes()
    assert_is_refused_for(site, path)
    assert path.read_bytes() == before


def test_a_newer_journal_is_refused_and_left_alone(site, trees):
    [path] = [path for path in site.state.glob("journals/*.jsonl") if "batch/b.txt" in path.read_text()]
    newer = re.sub(r'"version":\d+', '"version":1000,"more":{}', path.read_text())
    path.write_text(newer)
    assert_is_refused_for(site, path)
    assert path.read_text() == newer and (site.root / "batch/a.txt").read_text() == "new\n"
