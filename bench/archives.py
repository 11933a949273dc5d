"""`grep` in a compressed log, beside `zgrep`."""

import gzip
import json
import random
import subprocess
from collections.abc import Iterator

from measure import Row, Work, compare
from servers import BINARY, Bench

LOG = "app.log.1.gz"
LOG_BYTES = 200_000_000
SEARCHES = [
    ("A word that is nowhere", "xyzzyplugh", "files_with_matches", "-l"),
    ("Counting a common word", "WARN", "count", "-c"),
    ("Lines that are spread over the log", "segfault", "content", "-n"),
]


def write_log(bench: Bench) -> None:
    chance = random.Random(1)
    with gzip.open(bench.root / LOG, "wb", 6) as log:
        while log.tell() < LOG_BYTES:
            lines = (
                f"2026-03-01T10:{chance.randrange(60):02}:{chance.randrange(60):02}"
                f" {chance.choice(['INFO', 'INFO', 'WARN'])}"
                f" GET /orders/{chance.randrange(10**6)} served in {chance.randrange(900)} ms\n"
                for _ in range(100_000)
            )
            log.write("".join(lines).encode() + b"worker died: segfault\n")


def run(bench: Bench) -> Iterator[Row]:
    write_log(bench)

    def runner(command: list[str]) -> Work:
        def work(_: int) -> None:
            done = subprocess.run(command, cwd=bench.root, env=bench.env(), capture_output=True)
            if done.returncode > (1 if command[0] == "zgrep" else 0):
                raise SystemExit(f"{command} failed")

        return work

    def grep(pattern: str, mode: str) -> list[str]:
        return [str(BINARY), "call", "grep", json.dumps({"pattern": pattern, "output_mode": mode})]

    for what, pattern, mode, flag in SEARCHES:
        yield compare(
            what, runner(grep(pattern, mode)), "`zgrep`", runner(["zgrep", flag, pattern, LOG]), 1.0, 5
        )
    command = ["time", "--format=%M", *grep("segfault", "content")]
    peak = subprocess.run(command, cwd=bench.root, env=bench.env(), capture_output=True, check=True).stderr
    yield Row("Peak memory for those lines", int(peak) / 1024, "the limit", 64, 1.0, "MiB")
