"""The benchmark. `scripts/bench` sets it up and runs it. It fails if a ratio misses its goal."""

import argparse
import importlib
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import chart
from measure import Row
from servers import Bench

GROUPS = [
    "work",
    "calls",
    "growth",
    "bulk",
    "endurance",
    "tokens",
    "everyday",
    "search",
    "archives",
    "hiding",
    "media",
    "documents",
    "history",
    "package",
]


def run(group: str) -> list[Row]:
    print(f"\n## {group}\n\n{Row.HEADING}", flush=True)
    rows = []
    with tempfile.TemporaryDirectory() as base, ExitStack() as cleanup:
        for row in importlib.import_module(group).run(Bench(Path(base).resolve(), cleanup)):
            print(row, flush=True)
            rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "--chart", type=Path, metavar="FILE", help="draw the groups `work` and `calls` as SVG"
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)} (default: all)")
    options = parser.parse_args()
    groups = options.groups or GROUPS
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"{unknown.pop()} is none of {', '.join(GROUPS)}")
    if options.chart and not {"work", "calls"} <= set(groups):
        parser.error("the chart needs the groups `work` and `calls`")
    results = {group: run(group) for group in groups}
    if options.chart:
        options.chart.write_text(chart.draw(results["work"] + results["calls"]), encoding="utf-8")
    if missed := [row for rows in results.values() for row in rows if row.misses_goal]:
        sys.exit("\nThese miss their goals:\n" + "\n".join(map(str, missed)))
    print("\nEvery ratio meets its goal.")


main()
