"""Tests the tests: breaks each guard in turn, in a copy of the latest commit, and sees a test fail.

python3 scripts/break_guards.py [WORD...]    only the guards whose names hold one of these words
python3 scripts/break_guards.py --check      only sees that each snippet still stands once in its file
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]
WORK = CHECKOUT / "target/guards"
SCENARIOS = "through_the_library"


class Guard(NamedTuple):
    name: str
    # Below crates/surefile/src.
    file: str
    whole: str
    broken: str
    # Part of the name of a test that must notice.
    test: str


# fmt: off
GUARDS = [
    Guard("ledger: not read", "change/guard.rs",
          "None if is_guarded && !is_empty =>", "None if false && !is_empty =>", "model"),
    Guard("ledger: stale", "change/guard.rs",
          "Some(entry) if is_known =>", "Some(entry) if is_guarded =>", "model"),
    Guard("ledger: deleted since", "change/guard.rs",
          "if entry.is_some() && is_guarded", "if false && is_guarded", SCENARIOS),
    Guard("ledger: unseen lines", "change/miss.rs", "!current.seen.covers(bytes.clone())", "false", "model"),
    Guard("ledger: unseen in a write", "change/guard.rs",
          "current.require_all_seen()?;", "", "model"),
    Guard("ledger: seen after an outside change", "store/ledger/mod.rs",
          "seen = carry_over(&self.seen, &old, &new, &blocks)", "seen = self.seen.clone()", "model"),
    Guard("ledger: undo of a changed file", "change/revert/mod.rs", "if now == *new {", "if true {", "model"),
    Guard("matching: one place", "../../surefile-text/src/patch/place.rs",
          "take(if alone { CANDIDATES } else { 1 })", "take(1)", SCENARIOS),
    Guard("path: links", "disk/unix/handle.rs", "FollowSymlinks::No", "FollowSymlinks::Yes", "confinement"),
    Guard("path: state directory", "access/path/walk.rs",
          "if self.roots.is_state(&path)", "if false", "confinement"),
    Guard("path: letter case", "config/restriction_patterns.rs",
          "folded_relative = folded(relative)", "folded_relative = relative.to_owned()", "confinement"),
    Guard("path: hidden names", "access/path/walk_rules.rs",
          "self.has_denials &&", "false &&", "confinement"),
    Guard("save: sync of the file", "txn/save.rs",
          "context.sync_files(&unsynced)", "context.sync_files(&[])", "a_cut_leaves"),
    Guard("save: sync of the directory", "txn/mod.rs",
          "dirs.into_iter().try_for_each(Dir::sync)", "Ok(())", "a_cut_leaves"),
    Guard("save: sync of the journal", "txn/journal.rs",
          "self.writer.iter().try_for_each(File::sync)?;", "", "a_cut_leaves"),
    Guard("save: sync of the old content", "txn/mod.rs",
          "self.sync_files(&copies)", "self.sync_files(&[])", "a_cut_leaves"),
    Guard("save: commit point", "txn/save.rs", "self.note(Event::Committed)?;", "", "faults"),
    Guard("save: metadata", "txn/stage.rs",
          "file.copy_metadata(&model, &old.status)", "Ok(())", "faults"),
    Guard("save: look after the swap", "txn/install.rs",
          "Ok(Replaced::Swapped) => return self.check_displaced(index, temp, old),",
          "Ok(Replaced::Swapped) => return Ok(()),", "races"),
    Guard("save: a new file replaces none", "txn/install.rs",
          "dir.rename_to_new(temp, job.file.name())", "dir.rename(temp, job.file.name())", "races"),
    Guard("save: look before writing in place", "txn/install.rs",
          "if !matches!(ready, Ok(true))", "if ready.is_err()", "races"),
    Guard("save: roll back", "txn/save.rs",
          "if let Err(also) = rollback_files(", "if false && let Err(also) = rollback_files(", "faults"),
    Guard("save: take steps back", "txn/rollback_steps.rs",
          "(0..=last).rev()", "(last..=last).rev()", "faults"),
    Guard("save: no litter", "txn/rollback_files.rs", "self.remove_temp(notes)?;", "", "faults"),
    Guard("save: locks", "txn/lock.rs",
          "while !file.try_lock().map_err(unusable)?", "while false", "a_live_save"),
]
# fmt: on


def cargo_test(*words: str) -> "subprocess.CompletedProcess[str]":
    targets = ["--test", "scenarios"] if SCENARIOS in words else ["--lib"]
    return subprocess.run(
        ["cargo", "test", "--workspace", "--locked", *targets, "--", *words],
        cwd=WORK / "tree",
        env={**os.environ, "CARGO_TARGET_DIR": str(WORK / "build"), "RUST_BACKTRACE": "0"},
        capture_output=True,
        text=True,
    )


def outcome(guard: Guard) -> str:
    path = WORK / "tree/crates/surefile/src" / guard.file
    text = path.read_text()
    if text.count(guard.whole) != 1:
        return "OUT OF DATE"
    path.write_text(text.replace(guard.whole, guard.broken))
    try:
        done = cargo_test(guard.test)
    finally:
        path.write_text(text)
    if "test result: FAILED" in done.stdout:
        return "caught"
    return "MISSED" if done.returncode == 0 else f"DOES NOT BUILD\n{done.stderr[-1500:]}"


def require_current() -> None:
    """The full run is slow, so `scripts/test` runs this to notice at once when a guard is rewritten."""
    lost = []
    for guard in GUARDS:
        path = CHECKOUT / "crates/surefile/src" / guard.file
        if not path.exists() or path.read_text().count(guard.whole) != 1:
            lost.append(guard.name)
    if lost:
        sys.exit(f"Update these guards in scripts/break_guards.py: {', '.join(lost)}")


def main() -> None:
    require_current()
    if sys.argv[1:] == ["--check"]:
        return
    guards = [guard for guard in GUARDS if any(word in guard.name for word in sys.argv[1:] or [""])]
    if not guards:
        sys.exit("No guard has such a name.")
    (WORK / "tree").mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", "HEAD"], cwd=CHECKOUT)
    subprocess.run(["tar", "-xm"], input=archive, cwd=WORK / "tree", check=True)
    for test in sorted({guard.test for guard in guards}):
        if cargo_test(test).returncode != 0:
            sys.exit(f"`{test}` fails with every guard whole.")
    caught = 0
    for guard in guards:
        print(f"{guard.name}: {(result := outcome(guard))}", flush=True)
        caught += result == "caught"
    print(f"tried: {len(guards)} broken guards, of which tests caught {caught}")
    sys.exit(caught < len(guards))


if __name__ == "__main__":
    main()
