"""Changes of many files under a low limit on open files. macOS starts a process with 256."""

import resource

import pytest

FOLDERS = 200


def serve(site, limit, *flags):
    return site.serve(
        ".",
        "--set",
        "sync=false",
        *flags,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
    )


def contents(site):
    return [path.read_text() for path in sorted(site.root.rglob("*")) if path.is_file()]


def read_all(site, server, names):
    for name in names:
        (site.root / name).parent.mkdir(parents=True)
        (site.root / name).write_text("old\n")
        server.call("read", file_path=name)


@pytest.mark.parametrize("pattern", ["{}/a.txt", "{}/src/deep/a.txt"])
def test_a_multi_edit_in_many_folders_and_its_undo(site, pattern):
    server, names = serve(site, 256), [pattern.format(n) for n in range(FOLDERS)]
    read_all(site, server, names)
    reply = server.call(
        "multi_edit", edits=[{"file_path": n, "old_string": "old", "new_string": "new"} for n in names]
    )
    assert contents(site) == ["new\n"] * FOLDERS, reply
    reply = server.call("undo")
    assert contents(site) == ["old\n"] * FOLDERS, reply


def test_a_multi_edit_that_makes_many_folders_and_its_undo(site):
    server = serve(site, 256)
    edits = [{"file_path": f"{n}/a.txt", "old_string": "", "new_string": "new\n"} for n in range(FOLDERS)]
    reply = server.call("multi_edit", edits=edits)
    assert contents(site) == ["new\n"] * FOLDERS, reply
    reply = server.call("undo")
    assert list(site.root.iterdir()) == [], reply


def test_a_patch_that_moves_files_out_of_many_folders(site):
    server = serve(site, 256, "--tools", "apply_patch,read")
    read_all(site, server, [f"{n}/a.txt" for n in range(FOLDERS)])
    body = "".join(
        f"*** Update File: {n}/a.txt\n*** Move to: to{n}/b.txt\n-old\n+new\n" for n in range(FOLDERS)
    )
    reply = server.call("apply_patch", input=f"*** Begin Patch\n{body}*** End Patch")
    assert contents(site) == ["new\n"] * FOLDERS, reply
    assert len(list(site.root.glob("to*/b.txt"))) == FOLDERS


def test_running_out_is_named_as_the_cause_and_changes_nothing(site):
    server, names = serve(site, 64), [f"{n}/a.txt" for n in range(FOLDERS)]
    read_all(site, server, names)
    reply = server.call(
        "multi_edit", edits=[{"file_path": n, "old_string": "old", "new_string": "new"} for n in names]
    )
    assert "ulimit -n" in reply and "state directory" not in reply
    assert contents(site) == ["old\n"] * FOLDERS


def test_replaced_files_do_not_stay_open(site):
    server = site.serve(".", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)))
    server.call("write", file_path="a.txt", content="<0>\n")
    for n in range(200):
        reply = server.call("edit", file_path="a.txt", old_string=f"<{n}>", new_string=f"<{n + 1}>")
        assert contents(site) == [f"<{n + 1}>\n"], reply
