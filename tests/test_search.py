"""`grep` and `glob` beside ripgrep, and on trees that are hard to walk."""

import itertools
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
RG = shutil.which("rg") or shutil.which("rg", path=PROJECT / "target/ripgrep/bin")
# What ripgrep needs in order to choose the same files.
SAME_FILES = ["--no-config", "--hidden", "--no-require-git", "--no-ignore-parent", "--no-ignore-dot"]
SAME_FILES += ["--no-ignore-global"]


def rg(site, *words):
    assert RG, "ripgrep is missing; scripts/test installs it"
    command = [RG, *SAME_FILES, *words, "--glob=!.git", "."]
    found = subprocess.run(command, cwd=site.root, capture_output=True, text=True)
    assert found.returncode == 0, found.stderr
    return found.stdout.splitlines()


def pages(site, tool, **arguments):
    """Each file of each page, with its path from the root."""
    rest = {}
    while rest is not None:
        reply = json.loads(site.run("call", tool, json.dumps({**arguments, **rest}), "--json").stdout)
        assert len(reply["text"].encode()) <= 40_000 and (reply["files"] or not rest)
        yield from ({**file, "path": os.path.relpath(file["path"], site.root)} for file in reply["files"])
        rest = reply["next"]


def made_up_source(rng, count):
    """Lines that look like code, in which each of the patterns below has both matches and near misses."""
    words = "Budget budget Ledger Ledgers refusal Refusal entry path café … text line".split()
    shapes = [
        "use {}::{};", "    use {}::{};", "fn {}({}) {{", "    let {} = {}(1);", "}}", "", "// {} {}",
        "impl Default for {} {{", "\t{}\t{}  ", "fn {} ({})",
    ]  # fmt: skip
    return "".join(rng.choice(shapes).format(*rng.choices(words, k=2)) + "\n" for _ in range(count))


@pytest.fixture
def tree(site):
    """A made-up project, with some of it ignored and some of it saved as on Windows."""
    rng = random.Random(1)
    folders = ["docs", "scripts", "core", "core/src", "core/src/save", "core/tests", "surefile-text/src"]
    for folder, number in itertools.product(folders, range(24)):
        extension = ["rs", "md", "py", "toml"][number % 4]
        site.file(f"{folder}/{number}.{extension}", made_up_source(rng, rng.randrange(200)))
    site.file(".gitignore", "/docs/*.md\n!/docs/1.md\ntests/\n")
    site.file("core/.gitignore", "src/save/\n*.toml\n")
    site.file(".git/config", "fn main\n")
    source = made_up_source(rng, 300)
    site.file(".hidden/crlf.rs", source.replace("\n", "\r\n"))
    site.file("wide.rs", source.encode("utf-16"))
    site.file("long.rs", source * 40)
    return site


@pytest.mark.parametrize(
    "arguments, words",
    [
        ({"pattern": r"fn \w+\("}, []),
        ({"pattern": "refusal", "ignore_case": True, "glob": "*.{md,py}", "include_ignored": True},
         ["-i", "--glob=*.{md,py}", "--no-ignore"]),
        ({"pattern": r"^use .*;$", "type": "rust"}, ["--type=rust", "--crlf"]),
        ({"pattern": r"\bLedger\b|…", "glob": "!surefile-text"}, ["--glob=!surefile-text"]),
        ({"pattern": "Budget", "-B": 2, "-A": 1}, ["-B2", "-A1"]),
        ({"pattern": r"impl Default.*?\}", "multiline": True}, ["-U", "--multiline-dotall"]),
    ],
)  # fmt: skip
def test_the_lines_are_those_of_ripgrep(tree, arguments, words):
    expected = set()
    for event in map(json.loads, rg(tree, "--json", *words, "-e", arguments["pattern"])):
        if event["type"] in ("match", "context"):
            path, text = (event["data"][field]["text"] for field in ("path", "lines"))
            lines = enumerate(
                text.replace("\r\n", "\n").removesuffix("\n").split("\n"), event["data"]["line_number"]
            )
            expected |= {(path[2:], number, line) for number, line in lines}
    files = list(pages(tree, "grep", output_mode="content", **arguments))
    assert {
        (file["path"], line["number"], line["text"]) for file in files for line in file["lines"]
    } == expected
    names = [
        file["path"]
        for file in pages(tree, "grep", output_mode="files_with_matches", head_limit=40, **arguments)
    ]
    assert names == sorted({path for path, *_ in expected}, key=Path)


def test_the_counts_are_those_of_ripgrep(tree):
    counts = {
        f"./{file['path']}:{file['count']}" for file in pages(tree, "grep", pattern="e", output_mode="count")
    }
    assert counts == set(rg(tree, "--count", "e"))


def test_glob_lists_the_files_of_ripgrep_the_latest_first(tree):
    for number in range(600):
        tree.file(f"many/{number}.txt", "")
    files = [path for path in sorted(tree.root.rglob("*")) if path.is_file()]
    for path, time in zip(files, random.Random(1).sample(range(10**6), len(files)), strict=True):
        os.utime(path, (time, time))
    listed = [f"./{file['path']}" for file in pages(tree, "glob", pattern="**")]
    assert listed == sorted(rg(tree, "--files"), key=lambda name: -(tree.root / name).stat().st_mtime)


def test_every_root_is_searched_once(site):
    site.file(".gitignore", "inner\n")
    site.file("a.txt", "needle")
    site.file("inner/b.txt", "needle")
    other = site.file("../other/c.txt", "needle").resolve()
    server = site.serve(".", "inner", "../other")
    assert server.call("grep", pattern="needle") == f"a.txt\ninner/b.txt\n{other}\n[3 files.]"


def test_the_state_directory_is_never_searched(site):
    site.env["SUREFILE_STATE_DIR"] = str(site.root / "state")
    server = site.serve(".")
    server.call("write", file_path="a.txt", content="needle")
    assert server.call("glob", pattern="**", include_ignored=True) == "a.txt\n[1 file.]"


def test_pipes_and_names_that_are_not_text_do_not_stop_a_search(site):
    site.file("sub/a.txt", "needle")
    site.file(os.fsdecode(b"caf\xe9.txt"), "needle")
    for name in ("pipe", "sub/.gitignore"):
        os.mkfifo(site.root / name)
    assert site.serve(".").call("grep", pattern="needle") == "caf\\xe9.txt\nsub/a.txt\n[2 files.]"


def test_what_cannot_be_read_is_counted_and_passed_over(site):
    site.file("a.txt", "needle")
    site.file("closed/b.txt", "needle").parent.chmod(0)
    site.file("c.txt", "needle").chmod(0)
    options = {}
    if os.geteuid() == 0:
        site.binary = shutil.copy(site.binary, site.base)
        site.base.chmod(0o777)
        options = {"user": 65534, "group": 65534, "extra_groups": []}
    found = site.run("call", "grep", '{"pattern": "needle"}', **options)
    (site.root / "closed").chmod(0o700)
    assert found.stdout == "a.txt\n[1 file. 2 paths could not be read.]\n"


def test_a_line_far_into_a_large_file_is_found_and_can_be_edited(site):
    filler = "an ordinary line of a log, forty bytes.\r\n" * 250_000
    path = site.file("big.log", f"{filler}the needle\r\n{filler[:82]}".encode("utf-16"))
    server = site.serve(".")
    assert server.call("grep", pattern="needle$", context=1).split("\n")[1:4] == [
        f"250000\t{filler[:39]}",
        "250001\tthe needle",
        f"250002\t{filler[:39]}",
    ]
    assert server.call("edit", file_path="big.log", old_string="needle", new_string="pin").startswith(
        "Edited"
    )
    assert path.read_bytes() == f"{filler}the pin\r\n{filler[:82]}".encode("utf-16")


def test_search_files_follows_a_linked_directory_that_its_pattern_names(site) -> None:
    site.file("guides/setup.md", "x")
    (site.root / "docs").symlink_to("guides")
    server = site.serve(".", "--tools", "filesystem")
    assert server.call("search_files", path=".", pattern="docs/*.md").endswith("/docs/setup.md")
    assert (
        server.call("search_files", path=".", pattern="docs/*.md", excludePatterns=["docs"])
        == "No matches found"
    )
