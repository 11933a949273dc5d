"""surefile and its two peers, behind one small MCP client."""

import itertools
import json
import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE = CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
BINARY = Path(os.environ.get("SUREFILE_BIN", RELEASE / "surefile"))
PEERS = Path(os.environ.get("PEERS", CHECKOUT / "target/peers"))
OFFICIAL, RUST = "the official server", "rust-mcp-filesystem"


class Server:
    def __init__(self, command: list[str | Path], root: Path, env: dict[str, str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, cwd=root, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        self.ids = itertools.count()
        client = {"name": "bench", "version": "1"}
        self.greeting = self.request(
            "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client
        )
        self.send(method="notifications/initialized")

    def send(self, **message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, **params: object) -> Any:
        assert self.process.stdout
        self.send(id=next(self.ids), method=method, params=params)
        while "result" not in (answer := json.loads(self.process.stdout.readline())):
            if "error" in answer:
                return {"isError": True, "content": [{"text": answer["error"]["message"]}]}
        return answer["result"]

    def attempt(self, tool: str, **arguments: object) -> tuple[bool, str]:
        """Whether the call succeeded, and its text."""
        result = self.request("tools/call", name=tool, arguments=arguments)
        return not result.get("isError"), "\n".join(block.get("text", "") for block in result["content"])

    def call(self, tool: str, refused: bool = False, **arguments: object) -> str:
        """A benchmark of the wrong outcome would be worthless, so that ends the run."""
        is_done, text = self.attempt(tool, **arguments)
        if is_done == refused:
            raise SystemExit(f"{tool} did not do as expected: {text[:500]}")
        return text

    def call_until_done(self, tool: str, **arguments: object) -> None:
        """For a call that is refused once, and succeeds when it is repeated."""
        if not self.attempt(tool, **arguments)[0]:
            self.call(tool, False, **arguments)

    def call_at_once(self, tool: str, calls: list[dict[str, str]]) -> None:
        """Sends every call before it reads an answer. All must succeed."""
        assert self.process.stdout
        for arguments in calls:
            self.send(id=next(self.ids), method="tools/call", params={"name": tool, "arguments": arguments})
        for _ in calls:
            if (result := json.loads(self.process.stdout.readline())["result"]).get("isError"):
                raise SystemExit(f"{tool} failed: {result}")

    def read(self, path: Path) -> str:
        return self.call("read_text_file", path=str(path))

    def edit(self, path: Path, old: str, new: str, refused: bool = False) -> str:
        return self.call("edit_file", refused, path=str(path), edits=[{"oldText": old, "newText": new}])

    def mebibytes(self, field: str = "VmHWM") -> float:
        """Its peak memory, or with `VmRSS` what it has now."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024

    def open_files(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def close(self) -> None:
        with self.process:
            self.process.kill()


class Surefile(Server):
    def read(self, path: Path, **arguments: object) -> str:
        return self.call("read", False, file_path=str(path), **arguments)

    def edit(self, path: Path, old: str, new: str, refused: bool = False, **arguments: object) -> str:
        return self.call("edit", refused, file_path=str(path), old_string=old, new_string=new, **arguments)


class Bench:
    """A root to work in, with none of the user's own settings or state."""

    def __init__(self, base: Path, cleanup: ExitStack) -> None:
        self.base, self.root, self.cleanup = base, base / "app", cleanup
        self.root.mkdir()

    def file(self, name: str, text: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def env(self, state: str = "state") -> dict[str, str]:
        return {**os.environ, "XDG_CONFIG_HOME": str(self.base), "SUREFILE_STATE_DIR": str(self.base / state)}

    def surefile(self, *settings: str, state: str = "state") -> Surefile:
        flags = [f"--set={setting}" for setting in settings]
        server = Surefile([BINARY, "serve", self.root, *flags], self.root, self.env(state))
        self.cleanup.callback(server.close)
        return server

    def peer(self, name: str) -> Server:
        commands: dict[str, list[str | Path]] = {
            OFFICIAL: [PEERS / "npm/node_modules/.bin/mcp-server-filesystem"],
            RUST: [PEERS / "rust/bin/rust-mcp-filesystem", "--allow-write"],
        }
        server = Server([*commands[name], self.root], self.root, self.env())
        self.cleanup.callback(server.close)
        return server

    def command(self, *words: str, state: str = "state") -> None:
        subprocess.run([BINARY, *words], cwd=self.root, env=self.env(state), capture_output=True, check=True)
