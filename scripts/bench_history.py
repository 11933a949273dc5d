"""Times edits with and without history, in turn within one run.

After `scripts/test` and `cargo build --release`: target/venv/bin/python scripts/bench_history.py
"""

import itertools
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from bench_media import BINARY, compare

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from conftest import Site

COPIES = """
    WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 100000)
    INSERT INTO changes (at, agent, owner, tool, total, size, is_saved, steps)
    SELECT at, agent, owner, tool, total + n * size, size, 1, steps FROM copies, changes WHERE id = 1;
    INSERT INTO paths SELECT id, path FROM changes, paths WHERE change = 1 AND id > 1;
    INSERT INTO old_bytes SELECT id, part, bytes FROM changes, old_bytes WHERE change = 1 AND id > 1;
"""


def editor(stack: ExitStack, size: int, *words: str) -> tuple[Site, Callable[[], None]]:
    """A site with one change made, and a way to make the next."""
    site = Site(Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve(), stack)
    site.binary = str(BINARY)
    site.file("a.txt", "<0>\n" + "some ordinary text, as a line of forty.\n" * (size // 40))
    server, numbers = site.serve(".", *words), itertools.count()
    server.call("read", file_path="a.txt")

    def edit() -> None:
        number = next(numbers)
        reply = server.call("edit", file_path="a.txt", old_string=f"<{number}>", new_string=f"<{number + 1}>")
        if not reply.startswith("Edited"):
            raise SystemExit(reply)

    edit()
    return site, edit


def repeated(work: Callable[[], None], times: int) -> Callable[[], object]:
    return lambda: [work() for _ in range(times)]


def main(stack: ExitStack) -> bool:
    (fresh, edit), (full, edit_full) = editor(stack, 20_000), editor(stack, 20_000)
    with closing(sqlite3.connect(full.state / "data/history.sqlite3")) as database:
        database.executescript(COPIES)
    with_history, without = (
        repeated(edit, 50),
        repeated(editor(stack, 20_000, "--set", "history=false")[1], 50),
    )
    results = [
        compare(
            "`history` with 100,000 changes, against one",
            lambda: full.run("history"),
            lambda: fresh.run("history"),
            2,
        ),
        compare("50 edits of 20 KB, against no history", with_history, without, 1.25),
        compare("The same with 100,000 changes, against few", repeated(edit_full, 50), with_history, 2),
    ]
    large, edit_large = editor(stack, 20_000_000)
    repeated(edit_large, 99)()
    stored = sum(path.stat().st_size for path in (large.state / "data").iterdir())
    print(f"100 edits of 20 MB store {stored / 20_000_000:.2f} copies, goal 1")
    return all(results) and stored < 20_000_000


if __name__ == "__main__":
    with ExitStack() as cleanup:
        sys.exit(not main(cleanup))
