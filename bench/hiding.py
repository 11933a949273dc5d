"""What hiding secrets costs a read and a search of files that have none."""

import subprocess
from collections.abc import Iterator

from calls import reader
from measure import Row, Work, code, compare, race
from search import SEARCHES, copy_sources, surefile
from servers import Bench

SHOWN = "`secrets.hide = false`"


def run(bench: Bench) -> Iterator[Row]:
    copy_sources(bench)
    hiding, showing = bench.surefile("dedup=off"), bench.surefile("dedup=off", "secrets.hide=false")
    sources = sorted((bench.root / "crates").rglob("*.rs"))
    real = [path for path in sources if 15_000 < path.stat().st_size < 25_000][:601]
    # Going first costs a server more than hiding does, so each order gets half of the files.
    halves = [real[:301], real[300:]]
    first = race(300, hiding=reader(hiding, halves[0]), showing=reader(showing, halves[0]))
    second = race(300, showing=reader(showing, halves[1]), hiding=reader(hiding, halves[1]))
    with_hiding, without = ((first[side] + second[side]) / 2 for side in ("hiding", "showing"))
    yield Row("Read 20 KB of real source", with_hiding, SHOWN, without, 1.1)
    large = [bench.file("large.py", code(5_000_000))] * 101
    yield compare("Read a page of 5 MB", reader(hiding, large), SHOWN, reader(showing, large), 1.1, 100)

    def runner(command: list[str]) -> Work:
        return lambda _: subprocess.run(
            command, cwd=bench.root, env=bench.env(), stdout=subprocess.DEVNULL, check=True
        )

    for what, tool, arguments, _ in SEARCHES:
        if tool == "grep":
            command = surefile(tool, arguments)
            yield compare(what, runner(command), SHOWN, runner([*command, "--set=secrets.hide=false"]), 1.1)
