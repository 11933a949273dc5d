"""Real work with default settings: the edits of source files in this repository's own history, made again.

For each file of a commit, an agent reads the file and then makes the commit's changes one at a time.
"""

import time
from collections.abc import Iterator

from measure import Row
from servers import OFFICIAL, RUST, Bench, Server, Surefile
from tasks import Task, changes_between, git

# The commits are counted from the first, so that the work stays the same as history grows.
COMMITS, SOURCES = slice(10, 60), ["*.rs", "*.py", "*.ts"]
# A model takes far longer than this to send its next call.
THINKING_SECONDS = 0.01


def run(bench: Bench) -> Iterator[Row]:
    servers = {
        "ours": bench.surefile(),
        "unsynced": bench.surefile("sync=false", state="unsynced"),
        OFFICIAL: bench.peer(OFFICIAL),
        RUST: bench.peer(RUST),
    }
    tasks = list(from_history())
    if not tasks:
        raise SystemExit("this needs the repository's history; run `git fetch --unshallow`")
    seconds = dict.fromkeys(servers, 0.0)
    for number, task in enumerate(tasks):
        for name, server in servers.items():
            seconds[name] += replay(bench, server, task, f"{name}/{number}")
    count = sum(len(task.changes) for task in tasks)
    mean = {name: 1000 * spent / count for name, spent in seconds.items()}
    what = f"{count:,} real edits of source files"
    yield Row(what, mean["ours"], OFFICIAL, mean[OFFICIAL], 0.7)
    yield Row("The same, `sync = false`", mean["unsynced"], RUST, mean[RUST], 1.0)


def from_history() -> Iterator[Task]:
    for commit in git("rev-list", "--reverse", "HEAD").split()[COMMITS]:
        for name in git(
            "diff", "--name-only", "--diff-filter=M", f"{commit}~", commit, "--", *SOURCES
        ).split():
            text = before = git("show", f"{commit}~:{name}")
            changes = []
            for change in changes_between(before, git("show", f"{commit}:{name}")):
                # The official server takes `$` in the new text for a pattern.
                if text.count(change.old) == 1 and "$" not in change.new:
                    text = text.replace(change.old, change.new)
                    changes.append(change)
            if changes:
                yield Task(commit, name, before, changes)


def replay(bench: Bench, server: Server, task: Task, folder: str) -> float:
    """Returns the seconds that the edits took. The file must come out right."""
    path, text, seconds = bench.file(f"{folder}/{task.name}", task.before), task.before, 0.0
    server.read(path)
    for change in task.changes:
        time.sleep(THINKING_SECONDS)
        start = time.perf_counter()
        if isinstance(server, Surefile):
            # An edit is refused once if it seems a mistake, or lies beyond the page that was read.
            server.call_until_done("edit", file_path=str(path), old_string=change.old, new_string=change.new)
        else:
            server.edit(path, change.old, change.new)
        seconds += time.perf_counter() - start
        text = text.replace(change.old, change.new)
    if path.read_text() != text:
        raise SystemExit(f"{task.name} of {task.commit} came out wrong")
    return seconds
