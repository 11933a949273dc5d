"""An edit from Python and from Node.js beside the same call in Rust, and the time of `import surefile`."""

import compileall
import contextlib
import importlib
import itertools
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Row
from servers import CHECKOUT, RELEASE, Bench

TURNS, EDITS_A_TURN = 100, 10
TEXT = "<0>\n" + "some ordinary text, as a line of forty.\n" * 500

# Each call gives some times, in nanoseconds.
Side = Callable[[], list[int]]


def compare(what: str, ours: Side, against: str, theirs: Side, turns: int, goal: float) -> Row:
    times: tuple[list[int], list[int]] = ([], [])
    for _ in range(turns):
        for side, spent in zip((ours, theirs), times, strict=True):
            spent += side()
    first, second = (statistics.median(spent) / 1e6 for spent in times)
    return Row(what, first, against, second, goal)


def python_side(side: Path, sync: bool) -> Side:
    surefile, numbers = importlib.import_module("surefile"), itertools.count()
    tools = surefile.Workspace(side / "root", state_dir=side / "state", mode="allow", sync=sync).tools()
    tools.read("a.txt")

    def edit() -> list[int]:
        times = []
        for number in itertools.islice(numbers, EDITS_A_TURN):
            old, new = f"<{number}>", f"<{number + 1}>"
            start = time.perf_counter_ns()
            tools.edit("a.txt", old, new)
            times.append(time.perf_counter_ns() - start)
        return times

    return edit


@contextlib.contextmanager
def program_side(command: list[str | Path], side: Path, sync: bool) -> Iterator[Side]:
    words = [*command, side / "root", side / "state", str(sync).lower()]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:

        def edit() -> list[int]:
            assert program.stdout
            print(EDITS_A_TURN, file=program.stdin, flush=True)
            return list(map(int, program.stdout.readline().split()))

        yield edit


def compare_edits(base: Path, language: str, sync: bool) -> Row:
    ours, theirs = base / f"{language}-{sync}", base / f"{language}-{sync}-rust"
    for side in (ours, theirs):
        (side / "root").mkdir(parents=True)
        (side / "root/a.txt").write_text(TEXT)
    if language == "Python":
        binding = contextlib.nullcontext(python_side(ours, sync))
    else:
        binding = program_side(["node", CHECKOUT / "node/test/timed-edits.mjs"], ours, sync)
    with binding as in_binding, program_side([RELEASE / "examples/rust_edit"], theirs, sync) as in_rust:
        what = f"Edit 20 KB from {language}{'' if sync else ', unsynced'}"
        row = compare(what, in_binding, "the Rust call", in_rust, TURNS, 1.2)
    if (ours / "root/a.txt").read_text() != (theirs / "root/a.txt").read_text():
        sys.exit("The two sides did not make the same edits.")
    return row


def importing(module: str, site: Path) -> Side:
    source = (
        f"import time; start = time.perf_counter_ns(); import {module}; print(time.perf_counter_ns() - start)"
    )
    return lambda: [int(subprocess.check_output([sys.executable, "-S", "-c", source], cwd=site))]


def run(bench: Bench) -> Iterator[Row]:
    site = bench.base / "site"
    for package in ("surefile", "_surefile"):
        shutil.copytree(CHECKOUT / "python" / package, site / package, ignore=shutil.ignore_patterns("*.so"))
    shutil.copy(RELEASE / "libsurefile_python.so", site / "_surefile/native.abi3.so")
    compileall.compile_dir(site, quiet=1)
    sys.path.insert(0, str(site))
    subprocess.run([CHECKOUT / "scripts/build-node", RELEASE], check=True, stdout=sys.stderr)
    for language, sync in itertools.product(("Python", "Node.js"), (True, False)):
        yield compare_edits(bench.base, language, sync)
    ours, theirs = importing("surefile", site), importing("asyncio", site)
    yield compare("`import surefile`", ours, "`import asyncio`", theirs, 41, 1.0)
