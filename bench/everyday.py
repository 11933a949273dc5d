"""Jobs for which an agent would otherwise turn to the shell: the calls, bytes and tokens that each takes."""

import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measure import Row, code
from servers import BINARY, Bench
from tokens import compact, count

MOST_BYTES = 400


class Agent:
    """A server of its own, and a record of each call that counts towards the job."""

    def __init__(self, bench: Bench) -> None:
        self.server = bench.surefile()
        self.sent: list[str] = []

    def attempt(self, tool: str, **arguments: object) -> tuple[bool, str]:
        self.sent.append(compact({"name": tool, "arguments": arguments}))
        return self.server.attempt(tool, **arguments)

    def insist(self, tool: str, **arguments: object) -> str:
        """Repeats a call for as long as it is refused, as the refusals that show lines advise."""
        for _ in range(5):
            is_done, text = self.attempt(tool, **arguments)
            if is_done:
                return text
        raise SystemExit(f"{tool} is still refused: {text[:500]}")

    def calls(self, what: str, allowed: int) -> Row:
        return Row(f"{what}: calls", len(self.sent), "an allowance", allowed, 1.0, "")

    def bytes_sent(self) -> Row:
        return Row(
            "Bytes sent for that", len("".join(self.sent).encode()), "an allowance", MOST_BYTES, 1.0, ""
        )


def run(bench: Bench) -> Iterator[Row]:
    for job in (read_a_method, move_a_function, rename_a_word, edit_after_a_formatter, outline):
        yield from job(bench)


def read_a_method(bench: Bench) -> Iterator[Row]:
    methods = [f"    def sell_{n}(self, item):\n" + statements(n, 28, " " * 8) + "\n" for n in range(100)]
    path = bench.file("shop.py", "class Shop:\n" + "".join(methods))
    agent = Agent(bench)
    reply = agent.insist("read", file_path=path.name, symbol="Shop.sell_70")
    require(all(line in reply for line in methods[70].splitlines()), "the method was not shown whole")
    yield agent.calls("Find and read a method in 3,000 lines", 1)

    pages = [agent.server.read(path)]
    while offset := re.search(r"Next: offset=(\d+)[^\n]*$", pages[-1]):
        pages.append(agent.server.read(path, offset=int(offset[1])))
    yield Row("Tokens of its reply", count([reply])[0], "a whole read", sum(count(pages)), 0.1, "")


def move_a_function(bench: Bench) -> Iterator[Row]:
    function = "func restock(item Item) {\n" + statements(0, 98, "\t") + "}\n"
    rest = "func open() {\n\tunlock()\n}\n"
    source = bench.file("shop.go", f"package shop\n\n{function}\n{rest}")
    destination = bench.file("stock.go", "package shop\n\n")
    agent = Agent(bench)
    agent.server.read(source, symbol="restock")
    ends = {"from": "func restock(item Item) {", "until": "}"}
    agent.insist("move", source=source.name, destination=destination.name, **ends)
    require(function in destination.read_text() and "restock" not in source.read_text(), "it did not move")
    yield agent.calls("Move a function of 100 lines to another file", 1)
    yield agent.bytes_sent()


def rename_a_word(bench: Bench) -> Iterator[Row]:
    text = "def show(link):\n" + statements(0, 40, "    ") + "    return display_url(link)\n"
    paths = [bench.file(f"links/part_{n}/view.py", text) for n in range(30)]
    agent = Agent(bench)
    strings = {"old_string": "display_url", "new_string": "short_url"}
    agent.insist("edit", file_path="links", glob="*.py", replace_all=True, **strings)
    require(all(path.read_text() == text.replace(*strings.values()) for path in paths), "it was not renamed")
    yield agent.calls("Rename a word in 30 files", 2)
    yield agent.bytes_sent()


def edit_after_a_formatter(bench: Bench) -> Iterator[Row]:
    lines = [f"limit_{n} = {n}\n" for n in range(200)]
    path = bench.file(
        "limits.py", "".join(line if n % 20 else line.replace(" ", "") for n, line in enumerate(lines))
    )
    agent = Agent(bench)
    agent.server.read(path)
    path.write_text("".join(lines))
    agent.insist("edit", file_path=path.name, old_string="limit_101 = 101", new_string="limit_101 = 0")
    require("limit_101 = 0\n" in path.read_text(), "the edit was not made")
    yield agent.calls("An edit after a formatter ran", 2)


def outline(bench: Bench) -> Iterator[Row]:
    """The sides take turns, and each is the fastest of fifteen. No text is outlined twice."""
    paths = [bench.file(f"steps_{turn}.py", code(200_000, turn)) for turn in range(15)]
    server = bench.surefile()

    def time_of(path: Path) -> float:
        start = time.perf_counter()
        server.read(path, outline=True)
        return (time.perf_counter() - start) * 1000

    rounds = [(min(map(time_of, paths[at : at + 3])), parsing_time(paths[at])) for at in range(0, 15, 3)]
    ours, parsing = map(min, zip(*rounds, strict=True))
    yield Row("An outline of 200 KB, over MCP", ours, "parsing alone", parsing, 1.2)


def parsing_time(path: Path) -> float:
    """The fastest of three, in milliseconds."""
    program = BINARY.parent / "examples/measure_outlines"
    report = subprocess.check_output([program], input=f"{path}\n", text=True)
    return float(re.findall(r"parsed in ([\d.]+) ms", report)[0])


def statements(salt: int, number: int, indent: str) -> str:
    return "".join(f"{indent}record(item, {salt}, {line})\n" for line in range(number))


def require(holds: bool, failure: str) -> None:
    """A benchmark of the wrong outcome would be worthless, so that ends the run."""
    if not holds:
        raise SystemExit(failure)
