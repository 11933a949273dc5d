"""The package in its process: the GIL, signals, forks, the exit, the renderer, and the command."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import surefile
from conftest import PATIENCE, code_of, paper, picture, run, script, text

COMMAND = [sys.executable, "-m", "surefile"]
on_unix = pytest.mark.skipif(os.name != "posix", reason="it needs flock, signals or fork")


@contextmanager
def locked():
    """Holds every lock that a change has used so far, as a busy surefile would."""
    import fcntl

    with ExitStack() as held:
        for path in Path(os.environ["SUREFILE_STATE_DIR"], "locks").iterdir():
            fcntl.flock(held.enter_context(path.open()), fcntl.LOCK_EX)
        yield


def test_importing_leaves_asyncio_and_the_sdks_alone():
    source = """
        import sys, surefile.anthropic, surefile.openai
        print({"asyncio", "anthropic", "openai"} & {*sys.modules})
    """
    assert run(script(source)).stdout == "set()\n"


@on_unix
def test_other_threads_run_while_a_call_waits_and_can_cancel_it(tools):
    tools.write("b.txt", "one")
    started, stop = threading.Event(), threading.Event()
    stoppable = tools.with_cancel(lambda: started.set() or stop.is_set())
    with ThreadPoolExecutor() as pool, locked():
        waiting = pool.submit(code_of, stoppable.edit, "b.txt", "one", "1")
        assert started.wait(PATIENCE)
        tools.read("a.txt")
        stop.set()
        assert waiting.result(PATIENCE) == "cancelled"
    assert text("b.txt") == "one"


@on_unix
def test_ctrl_c_stops_a_call_that_waits(tools):
    tools.write("b.txt", "one")
    polls = []

    def interrupt():
        # By the second poll the call is waiting for the lock, and the signal comes while it is not in Python.
        polls.append(None)
        if len(polls) == 2:
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
        return False

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with locked(), pytest.raises(KeyboardInterrupt):
            tools.with_cancel(interrupt).edit("b.txt", "one", "1")
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert text("b.txt") == "one"


@on_unix
def test_a_signal_handler_runs_while_a_call_waits(tools):
    """Only the handler releases the lock, so the edit succeeds only if the call lets it run."""
    tools.write("b.txt", "one")
    with ExitStack() as held:
        held.enter_context(locked())
        earlier = signal.signal(signal.SIGALRM, lambda *_: held.close())
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            tools.edit("b.txt", "one", "1")
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, earlier)
    assert text("b.txt") == "1"


def test_threads_share_one_agent():
    heard = []
    tools = surefile.Workspace(
        ".", approver=lambda question: True, listeners=[heard.append], sync=False
    ).tools()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: tools.write(f"{n}.md", str(n)), range(40)))
    assert [text(f"{n}.md") for n in range(40)] == list(map(str, range(40))) and heard


@on_unix
def test_a_forked_process_needs_a_workspace_of_its_own():
    done = run(
        script("""
            import asyncio, os, surefile
            tools = surefile.Workspace(".").async_tools()
            asyncio.run(tools.read("a.txt"))
            if os.fork():
                os.wait()
            else:
                try:
                    tools.blocking.read("a.txt")
                except RuntimeError as error:
                    print(error)
                print(asyncio.run(surefile.Workspace(".").async_tools().read("a.txt")).content.lines)
        """)
    )
    assert done.stdout.endswith("make one in each process\n['one', 'two']\n"), done.stderr


@pytest.mark.parametrize("work", ["time.sleep(0.001)", "time.sleep(1000)"])
def test_the_interpreter_exits_cleanly_while_a_listener_and_an_approver_never_end(work):
    done = run(
        script(f"""
            import asyncio, threading, time, surefile
            running = threading.Semaphore(0)
            def endless(anything):
                running.release()
                while True:
                    {work}
            async def main():
                tools = surefile.Workspace(".", approver=endless, listeners=[endless]).async_tools()
                asked = asyncio.create_task(tools.write("b.txt", ""))
                await tools.with_approver(lambda question: True).write("c.txt", "")
                running.acquire(), running.acquire()
            asyncio.run(main())
            blocking = surefile.Workspace(".", approver=endless).tools()
            threading.Thread(target=blocking.write, args=("d.txt", ""), daemon=True).start()
            running.acquire()
        """)
    )
    assert (done.returncode, done.stderr, sorted(os.listdir())) == (0, "", ["a.txt", "c.txt"])


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the renderer in /proc")
def test_a_renderer_that_dies_is_only_a_refusal(tools):
    """Whatever a document does to the decoder happens in a child process."""
    paper()
    children = Path(f"/proc/self/task/{threading.get_native_id()}/children")
    if not children.exists():
        pytest.skip("this kernel does not list children")
    before = set(children.read_text().split())

    def kill_the_renderer():
        for child in set(children.read_text().split()) - before:
            os.kill(int(child), signal.SIGKILL)
        # Makes the next poll due at once, so that one comes before the page does.
        threading.Event().wait(0.06)
        return False

    assert code_of(tools.with_cancel(kill_the_renderer).read, "paper.pdf") == "corrupt"
    assert "The first page" in tools.read("paper.pdf").text


def test_the_renderer_imports_nothing_from_the_agent_s_directory(tools, monkeypatch, root):
    for name in ("os.py", "_surefile.py", "sitecustomize.py"):
        Path(name).write_text("raise SystemExit(1)")
    monkeypatch.setenv("PYTHONPATH", str(root))
    picture()
    assert tools.read("red.png").pictures


def test_a_frozen_program_is_not_started_as_the_renderer(monkeypatch):
    monkeypatch.setattr(sys, "executable", "absent/python")
    picture()
    assert code_of(surefile.Workspace(".").tools().read, "red.png") == "io"
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert surefile.Workspace(".").tools().read("red.png").pictures
    assert code_of(surefile.Workspace(".", renderer="absent/surefile").tools().read, "red.png") == "io"


def test_the_command_and_its_exit_status():
    paper()
    assert run([*COMMAND, "--version"]).stdout == f"surefile {surefile.__version__}\n"
    assert "The second page" in run([*COMMAND, "read", "paper.pdf", "--pages", "2"]).stdout
    assert (run([*COMMAND, "write", "b.txt"], input="é", encoding="utf-8").returncode, text("b.txt")) == (
        0,
        "é",
    )
    assert run([*COMMAND, "edit", "a.txt", "--old", "one", "--new", "1"]).returncode == 1
    usage = run([*COMMAND, "read"])
    assert usage.returncode == 2 and "Usage: surefile read" in usage.stderr


def test_the_command_that_install_gives_a_host_can_read_a_pdf(monkeypatch):
    paper()
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("data").resolve()))
    assert run([*COMMAND, "install", "cursor", "--project"]).returncode == 0
    entry = json.loads(text(".cursor/mcp.json"))["mcpServers"]["surefile"]
    command = [entry["command"], *entry["args"][: entry["args"].index("serve")]]
    assert "The second page" in run([*command, "read", "paper.pdf", "--pages", "2"]).stdout
    assert "already" in run([*command, "install", "cursor", "--project"]).stdout


@on_unix
def test_the_command_serves_mcp_until_ctrl_c():
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    with subprocess.Popen(
        [*COMMAND, "serve", "."],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            file=server.stdin,
            flush=True,
        )
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "surefile"
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE) == -signal.SIGINT


def test_the_log_is_turned_on_by_its_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("SUREFILE_LOG", "debug")
    source = f"""
        import surefile
        surefile.Workspace([{str(tmp_path)!r}], mode="allow").tools().write("logged.txt", "a private line")
    """
    log = run(script(source)).stderr
    assert "logged.txt" in log and "private" not in log
