"""What ten times as much of something costs, and the memory for the largest file that can be changed."""

import json
from collections.abc import Callable, Iterator
from functools import partial

from calls import editor
from measure import Row, Work, code, compare
from servers import Bench

# Ten times, and some room for what no longer fits the processor's caches.
MOST_GROWTH = 14
EQUAL = "    same(line);\n"

# For a size in bytes: a file, an `old_string`, and whether the edit is refused.
HARD_EDITS: dict[str, Callable[[int], tuple[str, str, bool]]] = {
    "a near miss": lambda size: (
        code(size),
        "def step_0_400(value, factor):\n    return factor + 400\n",
        True,
    ),
    "a miss in known words": lambda size: (
        code(size),
        "def step_0_400(scale, value):\n    return 400\n",
        True,
    ),
    "a miss of 5,000 lines": lambda size: (code(size), code(100_000).replace("+ 900\n", "- 900\n"), True),
    "a repair": lambda size: (
        code(size),
        "  def step_0_400(value, scale):\n      return value * scale + 400",
        False,
    ),
    "a miss in one long line": lambda size: (
        code(size).replace("\n", "’"),
        "step_0_400(scale, value):'",
        True,
    ),
    "equal lines": lambda size: (EQUAL * (size // 16), EQUAL * 5000, True),
    "equal lines, shifted": lambda size: (EQUAL * (size // 16), f"    {EQUAL}" * 5000, True),
    "equal lines, ragged": lambda size: (EQUAL * (size // 16), EQUAL * 4999 + EQUAL[2:], True),
}


def run(bench: Bench) -> Iterator[Row]:
    def tenfold(what: str, small: int, work: Callable[[Bench, int], Work], rounds: int = 7) -> Row:
        large = work(bench, 10 * small)
        return compare(
            what.format(f"{10 * small:,}"), large, "a tenth", work(bench, small), MOST_GROWTH, rounds
        )

    yield tenfold("An edit in {} MB", 1, edit)
    yield tenfold("An edit in {} MB", 10, edit)
    for name, case in HARD_EDITS.items():
        yield tenfold(f"In {{}} MB, {name}", 1, partial(hard_edit, name, case))
    yield tenfold("{} edits of one file in a call", 1000, edits_of_one_file)
    yield tenfold(
        "The same with {} edits, in a file that grows with them", 1000, partial(edits_of_one_file, grows=True)
    )
    yield compare(
        "2,000 edits in 2.4 MB with one CRLF line",
        edits_below_line(bench, "\r\n"),
        "without it",
        edits_below_line(bench, "\n"),
        1.5,
        7,
    )
    yield tenfold("Edits of {} files in a call", 100, edits_of_many_files, 3)
    yield tenfold("`replace_all` with {} matches", 100_000, replace_all)
    yield tenfold("A read with {} files in the ledger", 1000, read_with_ledger, 101)
    yield tenfold("The same from the command line, with {}", 1000, command_with_ledger, 21)
    yield largest_edit(bench, "LF", "\n")
    yield largest_edit(bench, "CRLF", "\r\n")


def edit(bench: Bench, megabytes: int) -> Work:
    half = code(500_000) * megabytes
    return editor(bench.surefile(), bench.file(f"edit{megabytes}.txt", f"{half}MARK = 0\n{half}"))


def hard_edit(name: str, case: Callable[[int], tuple[str, str, bool]], bench: Bench, megabytes: int) -> Work:
    text, old, refused = case(megabytes * 1_000_000)
    server, path = bench.surefile("read_guard=off"), bench.file(f"{name}{megabytes}", text)
    return lambda _: server.edit(path, old, "  gone", refused, dry_run=True)


def marks(count: int, turn: int) -> Iterator[dict[str, str]]:
    return ({"old_string": f"<{n} {turn}>", "new_string": f"<{n} {turn + 1}>"} for n in range(count))


def edits_of_one_file(bench: Bench, count: int, grows: bool = False) -> Work:
    text = "".join(f"a line of some forty bytes, <{n} 0>\n" for n in range(count if grows else 10_000))
    server, name = bench.surefile("read_guard=off"), bench.file(f"many{count}{grows}", text).name
    return lambda turn: server.call(
        "multi_edit", edits=[{"file_path": name, **it} for it in marks(count, turn)]
    )


def edits_below_line(bench: Bench, ending: str) -> Work:
    filler = "a line of twenty-five ch\n" * 47
    text = "top" + ending + "".join(f"{filler}and one to edit, <{n} 0>\n" for n in range(2000))
    server, name = bench.surefile("read_guard=off"), bench.file(f"below{len(ending)}", text).name
    return lambda turn: server.call(
        "multi_edit", edits=[{"file_path": name, **it} for it in marks(2000, turn)]
    )


def edits_of_many_files(bench: Bench, count: int) -> Work:
    names = [str(bench.file(f"batch{count}/{n}.txt", f"<{n} 0>\n")) for n in range(count)]
    server = bench.surefile("read_guard=off")
    return lambda turn: server.call(
        "multi_edit",
        edits=[{"file_path": name, **it} for name, it in zip(names, marks(count, turn), strict=True)],
    )


def replace_all(bench: Bench, count: int) -> Work:
    server, path = (
        bench.surefile("read_guard=off"),
        bench.file(f"all{count}", "a line with <0> in it\n" * count),
    )
    return lambda turn: server.edit(path, f"<{turn}>", f"<{turn + 1}>", replace_all=True)


def read_with_ledger(bench: Bench, count: int) -> Work:
    server = bench.surefile()
    for n in range(count):
        server.read(bench.file(f"known{count}/{n}", code(500, n)))
    return lambda turn: server.read(bench.file(f"known{count}/new{turn}", code(500, turn)))


def command_with_ledger(bench: Bench, count: int) -> Work:
    """For the files that `read_with_ledger` made."""
    state = f"ledger{count}"
    for first in range(0, count, 100):
        paths = json.dumps({"paths": [f"known{count}/{n}" for n in range(first, first + 100)]})
        bench.command(
            "call",
            "read_multiple_files",
            paths,
            "--set=max_bytes=999999",
            "--set=max_tokens=999999",
            state=state,
        )
    return lambda turn: bench.command("read", f"known{count}/new{turn}", state=state)


def largest_edit(bench: Bench, name: str, ending: str) -> Row:
    server, path = bench.surefile(), bench.root / "largest"
    block = code(1 << 20).replace("\n", ending).encode()
    with path.open("wb") as file:
        file.write(f"MARK = 0{ending}".encode())
        file.writelines([block] * (((1 << 30) - 100) // len(block)))
    server.read(path, limit=1)
    server.edit(path, "MARK = 0\n", "MARK = 1000\n")
    size = path.stat().st_size / (1 << 20)
    path.unlink()
    return Row(f"Peak memory of an edit in 1 GiB, {name}", server.mebibytes(), "the file", size, 1.5, "MiB")
