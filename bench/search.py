"""`grep` and `glob` beside ripgrep, each started anew, on the sources of surefile's dependencies."""

import json
import subprocess
import tempfile
from collections.abc import Iterator

from measure import Row, Work, compare
from servers import BINARY, CHECKOUT, Bench

RG = ["rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-parent", "--no-ignore-dot"]
RG += ["--no-ignore-global", "--glob=!.git"]
UNPACKED = {".bz2", ".docx", ".eml", ".gz", ".ods", ".pdf", ".xls", ".xlsb", ".xlsm", ".xlsx", ".xz", ".zst"}
SEARCHES: list[tuple[str, str, dict[str, object], list[str]]] = [
    ("A word that is nowhere", "grep", {"pattern": "xyzzyplugh"}, ["-l"]),
    ("Files with a common word", "grep", {"pattern": "return"}, ["-l"]),
    ("Counts, ignoring case", "grep", {"pattern": "error", "output_mode": "count", "-i": True}, ["-c", "-i"]),
    ("Lines, with context", "grep", {"pattern": r"fn \w+_mut\(", "context": 2}, ["-n", "-C2"]),
    ("A pattern with no literal", "grep", {"pattern": r"[A-Z]{12}\d"}, ["-l"]),
    ("One type of file", "grep", {"pattern": "unsafe", "type": "rust"}, ["-l", "--type=rust"]),
    (
        "Over several lines",
        "grep",
        {"pattern": r"impl Drop for Guard \{\n +fn", "multiline": True},
        ["-l", "-U"],
    ),
    ("`glob` of all {} files", "glob", {"pattern": "**"}, ["--files", "--sortr=modified"]),
    (
        "`glob` of one extension",
        "glob",
        {"pattern": "**/*.rs"},
        ["--files", "--sortr=modified", "--glob=*.rs"],
    ),
]


def copy_sources(bench: Bench) -> None:
    vendor = ["cargo", "vendor", "--locked", "--respect-source-config", str(bench.root / "crates")]
    subprocess.run(vendor, cwd=CHECKOUT, capture_output=True, check=True)
    subprocess.run(["cp", "-r", f"{CHECKOUT}/target/node/node_modules", bench.root / "npm"], check=True)
    # surefile unpacks and searches these, and ripgrep does not.
    for path in list(bench.root.rglob("*")):
        if path.suffix in UNPACKED and path.is_file():
            path.unlink()
    subprocess.run(["sync"], check=True)


def run(bench: Bench) -> Iterator[Row]:
    copy_sources(bench)
    files = subprocess.check_output([*RG, "--files", "."], cwd=bench.root).count(b"\n")
    if files < 20_000:
        raise SystemExit(f"the tree has only {files} files")

    def runner(command: list[str]) -> Work:
        def work(_: int) -> None:
            # Into /dev/null, ripgrep would stop at the first match.
            with tempfile.TemporaryFile() as output:
                done = subprocess.run(command, cwd=bench.root, env=bench.env(), stdout=output)
            if done.returncode > (1 if command[0] == "rg" else 0):
                raise SystemExit(f"{command} failed")

        return work

    def peak(pattern: str) -> float:
        """By GNU time. A child of Python would start with its parent's peak."""
        command = ["time", "--format=%M", *surefile("grep", {"pattern": pattern, "output_mode": "content"})]
        done = subprocess.run(command, cwd=bench.root, env=bench.env(), capture_output=True, check=True)
        return int(done.stderr) / 1024

    for what, tool, arguments, words in SEARCHES:
        pattern = ["-e", str(arguments["pattern"])] if tool == "grep" else []
        ours, theirs = runner(surefile(tool, arguments)), runner([*RG, *words, *pattern, "."])
        yield compare(what.format(f"{files:,}"), ours, "`rg`", theirs, 1.2, 9)
    yield Row("Peak memory with every line a hit", peak("."), "no hit", peak("xyzzyplugh"), 1.5, "MiB")


def surefile(tool: str, arguments: dict[str, object]) -> list[str]:
    return [str(BINARY), "call", tool, json.dumps(arguments)]
