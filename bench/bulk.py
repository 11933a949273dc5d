"""What ten times as many calls, files or folders cost: queues, batches, undos and rewinds."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

from growth import MOST_GROWTH, edits_of_many_files
from measure import Row, Work, compare
from servers import Bench, Server

# Sets up a job of some size in a folder of its own, and returns the part that is timed.
Job = Callable[[Bench, str, int], Callable[[], object]]


def run(bench: Bench) -> Iterator[Row]:
    jobs: list[tuple[str, int, Job]] = [
        ("{} edits of one file, sent at once", 500, partial(queue, share=0)),
        ("The same with {} edits, two for each file", 500, partial(queue, share=2)),
        ("A rewind of {} files that one call created", 1000, partial(rewind, is_batch=True)),
        ("A rewind of {} files, created one by one", 1000, partial(rewind, is_batch=False)),
        ("A diff of {} files, created one by one", 1000, diff),
        ("Undoing a write {} folders deep", 100, deep_undo),
        ("Copying {} files", 500, partial(tree, tool="copy")),
        ("Deleting {} files", 500, partial(tree, tool="delete")),
        ("Replacing a word in {} files", 100, replace_across),
    ]
    for number, (what, small, job) in enumerate(jobs):
        times: dict[int, list[float]] = {small: [], 10 * small: []}
        for turn in range(3):
            for size, spent in times.items():
                timed = job(bench, f"job{number}-{turn}-{size}", size)
                start = time.perf_counter()
                timed()
                spent.append((time.perf_counter() - start) * 1000)
        tenth, whole = map(statistics.median, times.values())
        yield Row(what.format(f"{10 * small:,}"), whole, "a tenth", tenth, MOST_GROWTH)
    batch = edits_of_many_files(bench, 1000)
    yield compare("Edits of 1,000 files in a call", batch, "1,000 calls", single_edits(bench, 1000), 1.0, 3)


def queue(bench: Bench, folder: str, count: int, share: int) -> Callable[[], object]:
    """Each file gets `share` of the edits. With 0, one file gets them all."""
    paths = [bench.file(f"{folder}/{n}.txt", "v=0;\n") for n in range(count // share if share else 1)]
    server = bench.surefile("sync=false", "read_guard=off", state=folder)
    edits = [
        {"file_path": str(path), "old_string": f"v={turn};", "new_string": f"v={turn + 1};"}
        for turn in range(share or count)
        for path in paths
    ]
    return lambda: server.call_at_once("edit", edits)


def create(bench: Bench, folder: str, count: int, is_batch: bool) -> None:
    """Creates files through a server with a history of its own, so that the first change has the id 1."""
    server = bench.surefile("sync=false", state=folder)
    names = [f"{folder}/{n // 100}/{n}.txt" for n in range(count)]
    if is_batch:
        server.call(
            "multi_edit", edits=[{"file_path": name, "old_string": "", "new_string": name} for name in names]
        )
    else:
        server.call_at_once("write", [{"file_path": name, "content": name} for name in names])
    server.close()


def rewind(bench: Bench, folder: str, count: int, is_batch: bool) -> Callable[[], object]:
    create(bench, folder, count, is_batch)
    return lambda: bench.command("rewind", "1", "--yes", state=folder)


def diff(bench: Bench, folder: str, count: int) -> Callable[[], object]:
    create(bench, folder, count, is_batch=False)
    return lambda: bench.command("diff", state=folder)


def deep_undo(bench: Bench, folder: str, depth: int) -> Callable[[], object]:
    server = bench.surefile(state=folder)
    server.call("write", file_path=f"{folder}/{'d/' * depth}a.txt", content="deep\n")
    return lambda: server.call("undo")


def with_files(bench: Bench, folder: str, count: int, *settings: str) -> Server:
    for n in range(count):
        bench.file(f"{folder}/{n // 20}/{n}.txt", f"word {n}\n")
    return bench.surefile(*settings, state=folder)


def tree(bench: Bench, folder: str, count: int, tool: str) -> Callable[[], object]:
    server = with_files(bench, folder, count)
    if tool == "copy":
        return lambda: server.call("copy", source=folder, destination=f"{folder}-copy")
    return lambda: server.call_until_done("delete", file_path=folder, recursive=True)


def replace_across(bench: Bench, folder: str, count: int) -> Callable[[], object]:
    server = with_files(bench, folder, count, "read_guard=off")
    return lambda: server.call_until_done(
        "edit", file_path=folder, glob="*.txt", old_string="word", new_string="term", replace_all=True
    )


def single_edits(bench: Bench, count: int) -> Work:
    paths = [bench.file(f"single/{n}.txt", f"<{n} 0>\n") for n in range(count)]
    server = bench.surefile("read_guard=off")
    return lambda turn: [
        server.edit(path, f"<{n} {turn}>", f"<{n} {turn + 1}>") for n, path in enumerate(paths)
    ]
